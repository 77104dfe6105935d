//! Recorded inputs on an edited chart.

use std::sync::Arc;

use statescope_analysis::what_if::{Change, InputChange, InputEdit, Setting, Sweep, WhatIf, edited, fixes};
use statescope_analysis::{MachineFilter, Trace, chart_text, clip};
use statescope_core::{Chart, Literal, Machine, Nanos, Record, Snapshot, State, to};
use statescope_trace::format::Encoder;
use statescope_trace::{Engine, Frame, Replica, SnapshotReason, Visitor};

use crate::random::Case;
use crate::rig::{FIRST, Game, HERO, chart, finish, play};

/// Really runs a case's inputs and code on a chart, one input a frame.
fn record(case: &Case, chart: &Arc<Chart>) -> Trace {
    let (mut machine, mut encoder) = (Machine::new(chart).observed(Vec::new()), Encoder::default());
    encoder.snapshot(FIRST, "m".into(), chart, Engine::Native, Snapshot::new(chart), SnapshotReason::Attached);
    for (frame, input) in (1..).zip(&case.inputs) {
        encoder.frame(Frame(frame), Nanos(frame));
        input.apply(&mut machine, &mut { case.host });
        machine.observer_mut().drain(..).for_each(|record| assert!(encoder.record(FIRST, record)));
        if frame % 25 == 0 {
            encoder.cut();
        }
    }
    finish(encoder)
}

/// Each record in words, as late names may have other ids.
fn told(trace: &Trace) -> Vec<(Frame, String)> {
    struct Teller(Frame, Vec<(Frame, String)>);
    impl Visitor for Teller {
        fn begin_frame(&mut self, frame: Frame, _: Nanos) {
            self.0 = frame;
        }

        fn record(&mut self, machine: &Replica, record: Record) {
            self.1.push((self.0, statescope_analysis::log::describe(&machine.chart, &machine.snapshot, record)));
        }
    }
    let mut teller = Teller(Frame(0), Vec::new());
    trace.replay(Frame::ALL, &mut teller);
    teller.1
}

fn with_chart(trace: &Trace, chart: &Arc<Chart>) -> WhatIf {
    let mut what_if = WhatIf::default();
    what_if.replace_chart(trace, chart).unwrap();
    what_if
}

fn moments(what_if: &WhatIf, trace: &Trace) -> Vec<String> {
    what_if.changes(trace)[0]
        .moments
        .iter()
        .map(|moment| format!("{}..{} {}", moment.frame, moment.last, moment.describe()))
        .collect()
}

#[test]
fn with_no_edit_the_replay_equals_the_recording_from_any_frame() {
    let mut compared = 0;
    for seed in 0..80 {
        let case = Case::new(seed, 80);
        let whole = record(&case, &case.chart);
        if whole.record_count() > 50_000 {
            continue;
        }
        compared += 1;
        for trace in [clip(&whole, Frame(10 + seed % 50)..=Frame(80), &MachineFilter::default()), whole] {
            let changes = WhatIf::default().changes(&trace);
            assert!(changes[0].is_same(), "seed {seed}: {changes:?}");
            assert_eq!(told(&WhatIf::default().history(&trace)), told(&trace), "seed {seed}");
        }
    }
    assert!(compared > 40, "only {compared} seeds were compared");
}

#[test]
fn with_a_random_edit_the_replay_equals_a_real_run_as_far_as_it_says() {
    let (mut diverged, mut exact) = (0, 0);
    for seed in 0..400 {
        let (case, mut rng) = (Case::new(seed, 60), fastrand::Rng::with_seed(seed));
        let chart = &case.chart;
        let of_states = chart.states().iter().flat_map(|&state| Setting::of_state(chart, state));
        let settings: Vec<Setting> = chart
            .rules()
            .flat_map(|rule| Setting::of_rule(chart, rule))
            .chain(of_states)
            .chain([Setting::of_buffer(chart, "a")])
            .collect();
        let change = |setting: &Setting| Change {
            setting: setting.clone(),
            to: (setting.value(chart) * 2.0 + 3.0) * f64::from(rng.u8(..2)),
        };
        let changes: Vec<Change> =
            fastrand::Rng::with_seed(seed).choose_multiple(&settings, 6).into_iter().map(change).collect();
        let Ok(new) = edited(chart, &changes) else { continue };

        let recorded = record(&case, chart);
        // A chart that loops in every step is slow, and shows nothing more.
        if recorded.record_count() > 5_000 {
            continue;
        }
        let real = told(&record(&case, &new));
        let what_if = with_chart(&recorded, &new);
        let (found, simulated) = (what_if.changes(&recorded).remove(0), told(&what_if.history(&recorded)));
        let first = found.moments.first();
        // This code acts by dice that the events' ids seed, so it is another game once it is asked anything new.
        let sure_until = [first.map(|moment| moment.frame), found.unknown_from(), found.assumes_from]
            .into_iter()
            .flatten()
            .min()
            .unwrap_or(Frame(61));
        let until = |told: &[(Frame, String)], end: Frame| {
            told.iter().filter(|(frame, _)| *frame < end).cloned().collect::<Vec<_>>()
        };
        assert_eq!(until(&simulated, sure_until), until(&real, sure_until), "seed {seed}: {changes:?}");
        if let Some(moment) = first.filter(|moment| {
            // In frame 0 only a first value can differ, which is no record.
            moment.frame == sure_until
                && sure_until > Frame(0)
                && found.unknown_from().or(found.assumes_from).is_none_or(|frame| frame > sure_until)
        }) {
            let end = moment.frame.plus(1);
            assert_ne!(until(&real, end), until(&told(&recorded), end), "seed {seed}");
            diverged += 1;
            exact += usize::from(until(&simulated, end) == until(&real, end));
        }
    }
    assert!(diverged > 20 && exact * 2 > diverged, "{exact} of {diverged}");
}

#[test]
fn a_random_chart_written_as_json_runs_alike() {
    let mut compared = 0;
    for seed in 0..200 {
        let mut case = Case::new(seed, 60);
        // JSON cannot name an entity, and every random chart has one as a first value.
        let mut def = case.chart.to_def();
        def.vars.iter_mut().find(|(name, _)| name == "target").unwrap().1 = Literal::NoEntity;
        case.chart = Chart::new(def).unwrap();
        let json = chart_text::json(&case.chart);
        if !chart_text::json_losses(&case.chart).is_empty() {
            continue;
        }
        compared += 1;
        let file = statescope_core::file::ChartFile::from_json(&json.to_string()).and_then(|file| file.runnable());
        let loaded = file.unwrap_or_else(|error| panic!("seed {seed}: {error}\n{json}"));
        assert_eq!(chart_text::differences(&case.chart, &loaded), [""; 0], "seed {seed}");
        let trace = record(&case, &case.chart);
        assert_eq!(moments(&with_chart(&trace, &loaded), &trace), [""; 0], "seed {seed}\n{json}");
    }
    assert!(compared > 50, "only {compared} seeds were compared");
}

#[test]
fn an_entity_variable_whose_type_json_would_lose_is_reported() {
    let losses = |guard: &str| {
        let states = [State::new("A").on("go", to("B").guard(guard)), State::new("B")];
        let root = State::new("R").var("target", Literal::NoEntity).initial("A").states(states);
        chart_text::json_losses(&root.build().unwrap())
    };
    assert_eq!(losses("target != null"), [""; 0]);
    assert_eq!(
        losses("elapsed > 1"),
        ["target is an entity, but no expression uses it as one, so the file gives it another type"]
    );
}

#[test]
fn every_changed_moment_is_listed_from_the_recorded_state() {
    let trace = play(HERO, "set stamina 8; send Dodge; tick 16; tick 16; send Swing; tick 100 6; send Dodge; tick 16");
    let eager = chart(&HERO.replace("stamina >= 10", "stamina >= 8").replace(r#""400""#, r#""200""#));
    assert_eq!(
        moments(&with_chart(&trace, &eager), &trace),
        ["1..1 Alive/Idle -> Alive/Roll", "5..6 Alive/Attack -> Alive/Idle", "9..9 Alive/Idle -> Alive/Roll"]
    );
    assert_eq!(
        chart_text::differences(&chart(HERO), &eager)[0],
        r#"Alive/Idle on Dodge guard: "stamina >= 10" -> "stamina >= 8""#
    );
}

#[test]
fn a_guard_that_the_recording_never_asked_is_unknown_until_it_is_assumed() {
    let trace = play(HERO, "tick 16; send Dodge; tick 16");
    let mut what_if = with_chart(&trace, &chart(&HERO.replace("stamina >= 10", "has_room")));
    let found = what_if.changes(&trace).remove(0);
    assert_eq!(found.questions[0].describe(), "the recording does not say whether has_room holds for Idle in frame 2");
    assert!(found.unknown_from() == Some(Frame(2)) && !found.moments[0].is_exact);
    what_if.assumed.insert("has_room".into(), true);
    assert!(what_if.changes(&trace)[0].is_same());
}

/// [`HERO`], with the stamina that a dodge needs as the constant `COST`.
fn hero_with_cost(cost: u32) -> String {
    let constants = format!(r#""constants": {{"COST": {cost}}}, "global""#);
    HERO.replace(r#""global""#, &constants).replace("stamina >= 10", "stamina >= COST")
}

#[test]
fn an_edit_for_one_machine_also_applies_before_its_chart_was_reloaded() {
    let game = Game::new(&hero_with_cost(10), &["m"]).run("send Dodge; tick 400; tick 400; tick 16");
    let trace = game.change_chart(&hero_with_cost(20)).run("tick 16; cut; tick 16").finish();
    let of_machine = WhatIf { machines: MachineFilter::new(Some("m")), ..WhatIf::default() };
    let (mut with_constant, mut with_file) = (of_machine.clone(), of_machine);
    with_constant.set_constant(&trace, "COST", "60").unwrap();
    with_file.replace_chart(&trace, &chart(&hero_with_cost(60).replace("Hero", "Renamed"))).unwrap();
    for what_if in [with_constant, with_file] {
        assert_eq!(moments(&what_if, &trace), ["1..1 Alive/Roll -> Alive/Idle"]);
    }
}

#[test]
fn a_sweep_of_frames_in_which_no_edited_machine_runs_is_an_error() {
    let trace = play(&hero_with_cost(10), "tick 16; destroy 0; tick 16 4");
    let what_if = WhatIf { frames: Frame(3)..=Frame(4), ..WhatIf::default() };
    let error = "COST=10..20".parse::<Sweep>().unwrap().run(&what_if, &trace, None).unwrap_err().to_string();
    assert!(error.contains("no machine that the edit is of runs in these frames"), "{error}");
}

#[test]
fn a_gap_never_passes() {
    let trace = play(HERO, "tick 16; gap; tick 16 3; back; tick 16");
    let from =
        |first| WhatIf { frames: Frame(first)..=Frame(5), ..WhatIf::default() }.changes(&trace)[0].unknown_from();
    assert_eq!([from(3), from(5)], [Some(Frame(3)), None]);
    assert_eq!(WhatIf::default().changes(&trace)[0].unknown_from(), Some(Frame(1)));
}

#[test]
fn a_press_can_be_moved_and_a_variable_set() {
    let trace = play(HERO, "send Damage; tick 100; send Dodge; tick 100 4");
    let edit = |frame, change| InputEdit { machine: FIRST, frame: Frame(frame), change };
    let moved =
        vec![edit(2, InputChange::Omit("Dodge".into())), edit(3, InputChange::Send("Dodge".into(), Vec::new()))];
    assert_eq!(moments(&WhatIf { inputs: moved, ..WhatIf::default() }, &trace), ["4..4 Alive/Idle -> Alive/Roll"]);
    let set = vec![edit(2, InputChange::Set("hp".into(), 0.into()))];
    assert_eq!(moments(&WhatIf { inputs: set, ..WhatIf::default() }, &trace), ["2..2 Alive/Hit -> Dead"]);
}

#[test]
fn the_least_fix_is_found_even_if_it_takes_two_changes() {
    let best = |script: &str, frame| {
        let trace = play(HERO, script);
        let fix = fixes(&trace, (FIRST, "m"), Frame(frame)..=Frame(frame), chart(HERO).find("Roll").unwrap()).remove(0);
        format!("{}: {}", fix.title(), fix.detail())
    };
    assert_eq!(
        best("set stamina 8; send Dodge; send Damage; tick 16", 1),
        "`stamina >= 8` on Idle -> Roll (was 10), and priority 1 on Idle -> Roll: gets there in frame 1; changes nothing else"
    );
    assert_eq!(
        best("send Damage; tick 100; send Dodge; tick 100 3", 4),
        "200 ms as the limit of Hit for holding Dodge (was 150): gets there in frame 4; changes nothing else"
    );
    assert_eq!(
        best("send Swing; tick 16; send Dodge; tick 16", 2),
        "the lock `elapsed < 16` of Attack (was 100): gets there in frame 2; changes nothing else"
    );
}

#[test]
fn an_expiry_or_a_lock_says_by_how_much_the_press_missed() {
    let headline = |script, frame| {
        statescope_analysis::why::why(&play(HERO, script), FIRST, Frame(frame), chart(HERO).find("Roll").unwrap())
            .headline
    };
    let expired = headline("send Damage; tick 100; send Dodge; tick 100 3", 4);
    assert!(expired.ends_with("it missed its next offer, in frame 4, by 50 ms."), "{expired}");
    let locked = headline("send Swing; tick 20; send Dodge; tick 20 9", 2);
    assert!(locked.contains("Attack exited 80 ms later, in frame 6"), "{locked}");
}
