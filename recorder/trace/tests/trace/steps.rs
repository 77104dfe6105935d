use statescope_core::{Action, Callback, Code, Machine, Origin, Record, Snapshot, State, StateId, ms, stay, to};
use statescope_trace::steps::{Cause, StepDecoders, StepItem};
use statescope_trace::{ChartId, Engine, Frame, MachineId, Replica, Transitions, Visitor};

use crate::support::{Recording, decode, record};

#[test]
fn every_write_names_who_made_it() {
    let idle = State::new("Idle").exit(Action::set("n", "2")).on("Go", to("Run").set("n", "3").run("bump"));
    let run = State::new("Run").entry(Action::set("n", "5")).on("Poke", stay().set("n", "9"));
    let chart = State::new("Hero").var("n", 0).initial("Idle").states([idle, run]).build().unwrap();
    let code = Code::<()>::new()
        .action("bump", |(), cx| cx.set_named("n", 4).unwrap())
        .enter("Run", |(), cx| cx.set_named("n", 6).unwrap())
        .update("Run", |(), cx| cx.set_named("n", 7).unwrap());
    let mut hero = code.bind(&chart).unwrap().spawn().observed(Vec::new());
    hero.set_named("n", 1).unwrap();
    hero.send("Go").unwrap();
    hero.tick(ms(16), &mut ());
    hero.set_named("n", 8).unwrap();
    hero.dispatch("Poke", &mut ()).unwrap();

    let writes = |engine| {
        let (id, chart_id, snapshot) = (MachineId(0), ChartId(0), Snapshot::new(&chart));
        let mut machine = Replica { snapshot, chart: chart.clone(), chart_id, id, name: "hero".into(), engine };
        let (mut steps, mut writes) = (StepDecoders::default(), Vec::new());
        let is_in_format =
            |record: &&Record| engine == Engine::Native || !matches!(record, Record::By { .. } | Record::End);
        for &record in hero.observer().iter().filter(is_in_format) {
            steps.decode(&machine, record, |item| {
                if let StepItem::Set { value, by, .. } = item {
                    writes.push(format!("{} by {}", value.as_f64(), by.origin.describe(&chart)));
                }
            });
            machine.apply(record);
        }
        writes
    };
    let expected = [
        "1 by the game",
        "2 by an exit action of Idle",
        "3 by the rule `Idle -> Run on Go`",
        "4 by the action bump of Idle",
        "5 by an entry action of Run",
        "6 by the enter code of Run",
        "7 by the update code of Run",
        "8 by the game",
        "9 by the rule `Run on Poke`",
    ];
    assert_eq!(writes(Engine::Native), expected);
    let unknown = Origin::Unknown.describe(&chart);
    assert_eq!(writes(Engine::NativeFormat1), Vec::from_iter((1..=9).map(|n| format!("{n} by {unknown}"))));
}

#[test]
fn a_tick_in_which_nothing_happens_is_one_record() {
    let chart = State::new("Hero").var("n", 0).initial("Idle").states([State::new("Idle").when("n > 0", stay())]);
    let mut hero = Machine::new(&chart.build().unwrap()).observed(Vec::new());
    hero.start(&mut ());
    assert_eq!(hero.observer_mut().drain(..).next_back(), Some(Record::End));
    hero.tick(ms(16), &mut ());
    assert_eq!(hero.observer()[..], [Record::Tick { dt: ms(16).into() }]);
}

#[derive(Default)]
struct Audit {
    steps: StepDecoders,
    changes: usize,
}

impl Visitor for Audit {
    fn record(&mut self, machine: &Replica, record: Record) {
        let chart = &machine.chart;
        self.steps.decode(machine, record, |item| match item {
            StepItem::Exited { state, by } | StepItem::Entered { state, by } => {
                self.changes += 1;
                assert_ne!(by.cause, Cause::Unknown, "{}", chart.place(state));
                if let Cause::Rule(rule) = by.cause {
                    assert!(chart.rule(rule).moves() && state != StateId::ROOT);
                }
            }
            StepItem::Set { by, .. } | StepItem::Sent { by, .. } | StepItem::Requested { by, .. } => match by.origin {
                Origin::Code(_, Callback::Halt(_)) | Origin::Finished(_) => {}
                Origin::Game | Origin::Debugger => assert!(!by.in_round),
                Origin::Code(_, Callback::Update | Callback::Event | Callback::Task(_)) => assert!(!by.in_round),
                origin => assert!(by.in_round && origin != Origin::Unknown, "{origin:?}"),
            },
            _ => {}
        });
    }
}

#[test]
fn on_random_charts_every_change_has_its_winner_and_every_input_its_place() {
    let changes: usize = (0..300).map(|seed| decode(&record(seed, 120), Audit::default()).changes).sum();
    assert!(changes > 10_000, "{changes}");
}

#[test]
fn each_region_is_moved_by_its_own_winner() {
    let region = |name: &str| State::new(name).initial("A").states([State::new("A").on("Go", "B"), State::new("B")]);
    let chart = State::parallel("Body").states([region("Legs"), region("Arms"), region("Head")]).build().unwrap();
    let mut recording = Recording::new(&chart);
    recording.machine.dispatch("Go", &mut ()).unwrap();
    let mut log = Vec::new();
    decode(&recording.finish(), Transitions::new(|change| log.push(change)));
    let log = log.iter().skip(1).map(|change| (change.places(&change.from), change.places(&change.to)));
    assert_eq!(Vec::from_iter(log), ["Legs", "Arms", "Head"].map(|name| (format!("{name}/A"), format!("{name}/B"))));
}

#[test]
fn a_load_is_a_cause_in_the_transition_log() {
    let states = [State::new("Idle").on("Go", "Run"), State::new("Run").on("Halt", "Idle")];
    let mut recording = Recording::new(&State::new("Hero").initial("Idle").states(states).build().unwrap());
    recording.machine.dispatch("Go", &mut ()).unwrap();
    let saved = recording.machine.snapshot();
    recording.machine.dispatch("Halt", &mut ()).unwrap();
    recording.frame(Frame(1));
    recording.load(&saved);
    let mut log = Vec::new();
    decode(&recording.finish(), Transitions::new(|change| log.push(change.to_string())));
    assert_eq!(log.last().unwrap(), "     1     0.000s  m: Idle -> Run  (a load)");
}
