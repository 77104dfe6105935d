//! A thin trace, joined to the chart that its machines run.

use std::sync::Arc;

use serde_json::json;
use statescope_analysis::why::ReasonKind;
use statescope_analysis::{MachineFilter, Trace, missing_detail, stats, with_seen_transitions};
use statescope_core::file::{ChartFile, Command, Rehearsal};
use statescope_core::{Record, ms};
use statescope_import::{JoinedChart, Listen, ReadOptions};
use statescope_trace::Frame;

use crate::commands::run;
use crate::faults::{ask, certain, inputs};
use crate::files::twin;
use crate::{Heard, active, read, read_with, sample, show, transitions};

fn input(name: &str) -> String {
    std::fs::read_to_string(inputs("joined").join(name)).unwrap()
}

fn options(chart: &str, machine: Option<&str>) -> ReadOptions {
    let chart = Arc::clone(ChartFile::from_json(chart).unwrap().drawing());
    ReadOptions { charts: vec![JoinedChart { chart, machine: machine.map(String::from) }], pattern: None }
}

fn join(lines: &str, chart: &str) -> Trace {
    read_with(lines, &options(chart, None)).unwrap()
}

fn animator() -> Trace {
    let trace = join(&input("animator.jsonl"), &input("animator.json"));
    assert_eq!(trace.warnings(), [""; 0]);
    trace
}

const DOOR: &str = r#"{"id": "Door", "initial": "Shut", "context": {"key": "iron", "force": 0, "jammed": false},
    "events": {"Push": {"strength": 0}}, "guards": ["is_clear"], "states": {
    "Shut": {"on": {"Push": {"guard": "event.strength > 2 && key == 'gold'", "target": "Open"}},
             "when": {"guard": "force > 9 && !jammed && is_clear", "target": "Broken"}},
    "Open": {"on": {"Pull": "Shut"}}, "Broken": {}}}"#;

#[test]
fn each_layers_change_gets_its_rule() {
    let expected = [
        "10 Hero: Base Layer/Move/Idle -> Base Layer/Move/Run (Speed > 0.1, a rule of Idle)",
        "10 Hero: Arms/Rest -> Arms/Aim (Aiming, a rule of Rest)",
        "41 Hero: Base Layer/Move/Run -> Base Layer/Swing (Attack && Grounded && Stamina >= COST, a rule of Move)",
        "71 Hero: Base Layer/Swing -> Base Layer/Move/Idle (after 500 ms, a rule of Swing)",
    ];
    let trace = animator();
    assert_eq!(transitions(&trace)[1..], expected);
    let table = &stats::stats(&trace).tables(&MachineFilter::default())[0];
    assert_eq!((table.rules_run(), table.rules.len()), (4, 8));
    assert!(show(&trace, "Hero", 20)["inferred"] == true && missing_detail(&trace).unwrap().contains("derived"));
    crate::twin::assert_survives(&trace, "joined");
}

#[test]
fn why_an_attack_did_not_start_names_the_value_and_its_threshold() {
    let trace = animator();
    for (state, frame, words) in [
        ("Swing", 15, "was false (Attack is false, Stamina is 12 (test: >= 20))"),
        ("Swing", 25, "was false (Stamina is 12 (test: >= 20))"),
        ("Swing", 40, "the game did not take it then"),
        ("Swing", 41, "as Attack is true, Grounded is true, Stamina is 20 (test: >= 20)"),
        ("Combo", 50, "was false (elapsed is 66.666667 (test: >= 300))"),
        ("Combo", 65, "held in frame 60"),
        ("Idle", 30, "was false (Speed is 2.5 (test: <= 0.1))"),
    ] {
        let answer = ask(&trace, state, frame).headline;
        assert!(answer.contains(words), "{answer}");
    }
}

#[test]
fn a_guard_has_its_values_in_a_frame_with_no_line() {
    let moments = animator().moments(Frame(30), &MachineFilter::default());
    let report = moments[0].1.report().unwrap();
    let rule = report.chart().rules_of(report.chart().find("Move").unwrap())[0];
    assert_eq!(report.guard_now(rule).unwrap().describe(), "false: Stamina is 12 (test: >= 20)");
}

#[test]
fn the_charts_own_values_never_stand_in_for_those_not_reported() {
    let line = |frame, vars| json!({"frame": frame, "active": "Shut", "vars": vars}).to_string() + "\n";
    let trace =
        join(&[line(0, json!({})), line(5, json!({"jammed": 1})), line(9, json!({"jammed": 0}))].concat(), DOOR);
    assert_eq!(show(&trace, "*", 5)["variables"], json!({"jammed": 1}));
    assert!(certain(&trace, "Broken", 5)[0].ends_with("was false (jammed is true)"));
    for frame in [0, 9] {
        let reasons = ask(&trace, "Broken", frame).reasons;
        assert!(reasons.iter().all(|reason| reason.cause == ReasonKind::Unknown), "{reasons:#?}");
    }
}

#[test]
fn an_events_guard_reads_its_payload() {
    let trace = join(
        r#"{"frame": 0, "active": "Shut", "vars": {"key": "tin"}}
        {"frame": 1, "event": "Push", "data": {"strength": 5}, "status": "ignored"}
        {"frame": 2, "event": "Push", "data": {"strength": 3}, "vars": {"key": "gold"}, "active": "Open"}
        {"frame": 3, "event": "Pull", "active": "Shut"}
        {"frame": 4, "event": "Push", "data": {"strength": 3}, "vars": {"key": "none"}, "active": "Open"}"#,
        DOOR,
    );
    assert!(certain(&trace, "Open", 1)[0].contains("was false (key is 'tin' (test: == 'gold'))"));
    assert!(ask(&trace, "Open", 2).headline.contains("event.strength is 3 (test: > 2)"));
    // The key was used up by the transition, which is no refusal.
    assert_eq!(
        show(&trace, "*", 4)["events"][0]["rules"]
            .as_array()
            .unwrap()
            .iter()
            .filter(|rule| rule["guard"]["holds"] == false)
            .count(),
        0
    );
}

#[test]
fn a_change_that_the_values_speak_against_has_no_certain_rule() {
    let trace = join("{\"active\": \"Shut\", \"vars\": {\"force\": 1}}\n{\"active\": \"Broken\"}\n", DOOR);
    assert_eq!(transitions(&trace)[1], "1 machine: Shut -> Broken");
    assert!(ask(&trace, "Broken", 1).headline.contains("cannot tell whether"));
}

#[test]
fn the_games_own_candidate_goes_before_what_is_derived() {
    let trace = join(
        r#"{"frame": 0, "active": "Shut"}
        {"frame": 1, "vars": {"force": 0}, "candidates": [{"target": "Broken", "guard": "CanBreak", "holds": false, "values": {"dents": 2}}]}"#,
        DOOR,
    );
    assert!(certain(&trace, "Broken", 1)[0].ends_with("was false (dents is 2)"));
    assert_eq!(trace.charts().iter().next().unwrap().1.rules().len(), 3);
}

#[test]
fn a_log_joins_too_and_moves_one_region_at_a_time() {
    let trace = join("Idle -> Run\nRest -> Aim\nRun -> Swing\n", &input("animator.json"));
    assert_eq!(show(&trace, "*", 4)["active"], json!(["Base Layer/Swing", "Arms/Aim"]));
    assert!(transitions(&trace).last().unwrap().ends_with("a rule of Move)"));
    assert_eq!(trace.warnings(), [""; 0]);
}

#[test]
fn a_chart_joins_only_the_machines_that_it_fits_and_says_when_in_doubt() {
    let lines =
        [active("gate", 0, "Shut"), active("mouth", 0, "Shut"), active("bat", 0, "Fly"), active("mouth", 1, "Agape")]
            .concat();
    let joined = |trace: &Trace| ["gate", "mouth", "bat"].map(|name| show(trace, name, 0)["inferred"] == true);
    let all = join(&lines, DOOR);
    assert_eq!(joined(&all), [true, true, false]);
    assert!(all.warnings()[0].starts_with("both gate and mouth begin in states of the chart Door"));
    assert!(all.warnings()[1].starts_with("line 4: the chart Door has no state \"Agape\""));

    assert_eq!(joined(&read_with(&lines, &options(DOOR, Some("gate"))).unwrap()), [true, false, false]);
    assert_eq!(joined(&join(&(active("door_1", 0, "Shut") + &lines), DOOR)), [false; 3]);
    assert!(join(&active("bat", 0, "Fly"), DOOR).warnings()[0].starts_with("the chart Door is not used"));
    let native = read_with(std::fs::read(sample("clean.sstrace")).unwrap(), &options(DOOR, None)).unwrap();
    assert_eq!(native.warnings(), ["it has charts of its own, so none is joined to it"]);

    let twice = r#"{"type": "parallel", "states": {"Legs": {"states": {"Idle": {}, "Run": {}}}, "Arms": {"states": {"Idle": {}}}}}"#;
    assert!(join(&active("m", 0, "Idle"), twice).warnings()[0].contains("may be Legs/Idle or Arms/Idle"));
}

#[test]
fn a_recording_joins_as_its_lines_would() {
    let bystanders = crate::tiers::manual().replace("\"frame\": ", "\"frame\": 1");
    let bystanders: String =
        bystanders.lines().filter(|line| !line.contains("wolf")).map(|line| format!("{line}\n")).collect();
    let (lines, options) = (input("animator.jsonl"), options(&input("animator.json"), Some("Hero")));
    let rejoined = |lines: &str| read_with(read(lines).write(Vec::new()).unwrap(), &options).unwrap();
    assert_eq!(twin(&rejoined(&lines)), twin(&animator()));

    // What the chart has nothing to do with stays as it was.
    let lines = lines + &bystanders.replace("hero", "squire");
    let (plain, again) = (read(&lines), rejoined(&lines));
    for (machine, frame) in [("squire", 141), ("squire", 150), ("squire", 161), ("knight", 163), ("Grik", 175)] {
        assert_eq!(show(&again, machine, frame), show(&plain, machine, frame));
    }
    assert_eq!(crate::space::drawn(&again), crate::space::drawn(&plain));
}

#[test]
fn a_listener_joins_its_games() {
    let read = options(&input("animator.json"), None);
    let listen = Listen { addr: ([127, 0, 0, 1], 0).into(), read, ..Listen::default() };
    let ((addr, feed), mut heard) = (statescope_import::listen(listen).unwrap(), Heard::default());
    crate::listen::send(addr, &input("animator.jsonl"));
    heard.until(&feed, |heard| heard.count() == 5);
    assert_eq!(heard.transitions(), [transitions(&animator())]);
}

#[test]
fn commands_take_a_chart() {
    let folder = inputs("joined");
    let (status, text) = run(&folder, "why animator.jsonl --chart Hero=animator.json --frame 25 --state Swing");
    assert!(status == 0 && text.contains("Stamina is 12 (test: >= 20)") && text.contains("derived"), "{text}");
    let (status, text) = run(&folder, "stats animator.jsonl --chart animator.json");
    assert!(status == 0 && text.contains("4 of 8 rules run"), "{text}");
    let (status, text) = run(&folder, "log animator.jsonl --chart none.json");
    assert!(status == 2 && text.contains("none.json"), "{text}");
}

#[test]
fn without_a_chart_the_transitions_that_were_seen_are_drawn() {
    let trace = read("A -> B on Go\nB -> C\nC -> A\nA -> B on Run\n");
    let chart = with_seen_transitions(&trace, trace.charts().iter().next().unwrap().1).unwrap();
    let rules: Vec<_> = chart.rules().map(|rule| chart.describe_rule(rule)).collect();
    assert_eq!(rules, ["A -> B when Go, Run (seen)", "B -> C when (only seen)", "C -> A when (only seen)"]);
    assert!(with_seen_transitions(&animator(), animator().charts().iter().next().unwrap().1).is_none());
}

/// Our own engine runs the chart, and only its paths and variables are printed.
#[test]
fn no_derived_winner_differs_from_the_one_that_really_ran() {
    let (text, mut derived) = (input("animator.json"), 0);
    let chart = ChartFile::from_json(&text).unwrap().runnable().unwrap();
    for seed in 0..20 {
        let (mut rng, mut game) = (fastrand::Rng::with_seed(seed), Rehearsal::new(&chart, Vec::new()));
        let (mut lines, mut winners) = (String::new(), Vec::new());
        for frame in 0..200_u64 {
            let mut print = |game: &Rehearsal<Vec<Record>>| {
                let values = chart.vars().zip(game.machine().memory().vars());
                let vars: serde_json::Map<_, _> = values
                    .map(|(var, &value)| {
                        (chart.var_name(var).to_owned(), chart.literal(value).to_string().parse().unwrap())
                    })
                    .collect();
                let paths = game.machine().paths();
                lines += &format!(
                    "{}\n",
                    json!({"frame": frame, "time": frame as f64 / 20.0, "vars": vars, "active": paths})
                );
            };
            let (name, value) = match rng.u8(..6) {
                0 => ("Speed", (rng.f64() / 4.0).into()),
                1 => ("Stamina", rng.i64(10..40).into()),
                other => (["Attack", "Attack", "Grounded", "Aiming"][usize::from(other) - 2], rng.bool().into()),
            };
            game.apply(&Command::Set { var: chart.find_var(name).unwrap(), value }).unwrap();
            print(&game);
            game.apply(&Command::Tick(ms(50))).unwrap();
            print(&game);
            let mut proposed = Vec::new();
            for record in game.observer_mut().drain(..) {
                match record {
                    Record::Proposed { rule, .. } => proposed.push(rule),
                    Record::Won { no } => winners.push((frame, chart.describe_rule(proposed[no.0 as usize]))),
                    _ => {}
                }
            }
        }
        let trace = join(&lines, &text);
        trace.replay(
            Frame::ALL,
            &mut statescope_trace::Transitions::new(|change| {
                if let statescope_trace::steps::Cause::Rule(rule) = change.cause {
                    let rule = change.chart.describe_rule(rule);
                    assert!(winners.contains(&(change.frame.0, rule.clone())), "{seed}: {rule} in {}", change.frame);
                    derived += 1;
                }
            }),
        );
    }
    assert!(derived > 500, "{derived}");
}
