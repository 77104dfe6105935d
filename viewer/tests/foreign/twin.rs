//! `.sstrace` to `.jsonl` and back loses nothing.

use std::collections::BTreeSet;

use statescope_analysis::{InputErrorKind, Trace};
use statescope_core::{Machine, Nanos, Record, Snapshot, State, StateId, Value, VarId};
use statescope_import::MultiRunWriter;
use statescope_trace::format::{Encoder, RunInfo};
use statescope_trace::{Engine, Frame, Gap, MachineId, Replica, SnapshotReason, UnknownMachine, Visitor, World};

use crate::random::Case;
use crate::{active, read, sample, show, try_read};

#[derive(Debug, PartialEq)]
enum Item {
    Frame(Frame, Nanos),
    Snapshot(MachineId, String, Engine, Vec<Record>, String, SnapshotReason),
    Record(MachineId, Record),
    Destroyed(MachineId),
    Gap(Gap),
    Unknown(MachineId, String, Gap, Option<Frame>),
    Note(String),
}

/// All that a trace says, without the keyframes that only repeat it.
#[derive(Default)]
struct Contents {
    items: Vec<Item>,
    known: BTreeSet<MachineId>,
}

impl Visitor for Contents {
    fn begin_frame(&mut self, frame: Frame, time: Nanos) {
        self.items.push(Item::Frame(frame, time));
    }

    fn snapshot(&mut self, machine: &Replica, reason: SnapshotReason) {
        if self.known.insert(machine.id) || reason != SnapshotReason::Keyframe {
            let (mut records, chart) = (Vec::new(), format!("{:?}", machine.chart.to_def()));
            machine.snapshot.to_records(|record| records.push(record));
            self.items.push(Item::Snapshot(
                machine.id,
                machine.name.to_string(),
                machine.engine,
                records,
                chart,
                reason,
            ));
        }
    }

    fn record(&mut self, machine: &Replica, record: Record) {
        self.items.push(Item::Record(machine.id, record));
    }

    fn destroyed(&mut self, machine: &Replica) {
        self.known.remove(&machine.id);
        self.items.push(Item::Destroyed(machine.id));
    }

    fn gap(&mut self, _: &World, why: Gap) {
        self.known.clear();
        self.items.push(Item::Gap(why));
    }

    fn lost(&mut self, machine: &Replica, why: Gap) {
        self.known.remove(&machine.id);
        self.items.push(Item::Unknown(machine.id, machine.name.to_string(), why, None));
    }

    fn unknown(&mut self, machine: &UnknownMachine) {
        self.items.push(Item::Unknown(machine.id, machine.name.to_string(), machine.why, Some(machine.since)));
    }

    fn unknown_destroyed(&mut self, machine: &UnknownMachine) {
        self.items.push(Item::Destroyed(machine.id));
    }

    fn note(&mut self, text: &str) {
        self.items.push(Item::Note(text.to_owned()));
    }
}

fn contents(trace: &Trace) -> Vec<Item> {
    let mut contents = Contents::default();
    trace.replay(Frame::ALL, &mut contents);
    contents.items
}

fn twin(trace: &Trace) -> String {
    let mut text = Vec::new();
    trace.write_twin(&mut text).unwrap();
    String::from_utf8(text).unwrap()
}

pub fn assert_survives(trace: &Trace, case: impl std::fmt::Display) {
    let back = read(twin(trace));
    assert_eq!(back.run, trace.run, "{case}");
    let (before, after) = (contents(trace), contents(&back));
    before.iter().zip(&after).for_each(|(before, after)| assert_eq!(before, after, "{case}"));
    assert_eq!(before.len(), after.len(), "{case}");
}

fn finish(mut encoder: Encoder) -> Trace {
    let mut trace = Trace::default();
    trace.run = RunInfo { game: "a \"game\"".into(), run: u64::MAX, simulated: true };
    encoder.flush();
    encoder.take_blocks().for_each(|block| trace.push(block));
    trace.close();
    trace
}

#[test]
fn random_machines_survive() {
    for seed in 0..30 {
        let (mut rng, mut encoder) = (fastrand::Rng::with_seed(seed), Encoder::default());
        let cases = [0, 1, 2].map(|index| Case::new(3 * seed + index, 60));
        let mut machines = cases.each_ref().map(|case| Machine::new(&case.chart).observed(Vec::new()));
        for step in 0..60 {
            encoder.frame(Frame(3 * step as u64 + rng.u64(..3)), Nanos(rng.u64(..)));
            match rng.u8(..30) {
                0 => encoder.gap(if rng.bool() { Gap::Overload } else { Gap::Missing }),
                1 => encoder.note("a \"note\"\n\u{0}"),
                2 => encoder.destroyed(MachineId(rng.u32(..3))),
                3 => encoder.cut(),
                4 | 5 => encoder.unknown(MachineId(rng.u32(..5)), "twin".into(), Gap::Unreadable),
                _ => {}
            }
            for (id, (machine, case)) in (0..).map(MachineId).zip(machines.iter_mut().zip(&cases)) {
                if rng.u8(..if encoder.machine(id).is_none() { 2 } else { 40 }) == 0 {
                    let reason =
                        [SnapshotReason::Attached, SnapshotReason::Loaded, SnapshotReason::Resumed][rng.usize(..3)];
                    let name = ["twin", "twin", "哨兵"][id.0 as usize];
                    encoder.snapshot(id, name.into(), &case.chart, Engine::Native, machine.snapshot(), reason);
                }
                case.inputs[step].apply(machine, &mut { case.host });
                for record in machine.observer_mut().drain(..) {
                    assert_eq!(encoder.record(id, record), encoder.machine(id).is_some());
                }
            }
        }
        assert_survives(&finish(encoder), seed);
    }
}

#[test]
fn the_samples_survive() {
    for name in ["clean", "forgotten-route", "lost-arbitration", "missed-dodge", "swallowed-event"] {
        assert_survives(&Trace::open(sample(&format!("{name}.sstrace"))).unwrap(), name);
    }
}

#[test]
fn odd_values_and_names_survive() {
    let children = [State::new("A").states([State::new("B")]), State::new("A/B")];
    let chart = State::new("Odd").var("x", 0.0).states(children).build().unwrap();

    let mut encoder = Encoder::default();
    encoder.snapshot(
        MachineId(7),
        "".into(),
        &chart,
        Engine::Inferred,
        Snapshot::new(&chart),
        SnapshotReason::Attached,
    );
    let floats =
        [-0.0, 1.0, 1e300, 5e-324, f64::NAN, -f64::NAN, f64::NEG_INFINITY, 9007199254740992.0].map(Value::Float);
    let others = [Value::Int(i64::MIN), Value::Int(i64::MAX), Value::Symbol(chart.symbol("NaN").unwrap())];
    let sets = floats.into_iter().chain(others).map(|value| Record::Set { var: VarId(0), value });
    let entries = (0..4).map(|state| Record::Enter { state: StateId(state), early: Nanos(u64::MAX) });
    sets.chain(entries).for_each(|record| assert!(encoder.record(MachineId(7), record)));
    assert_survives(&finish(encoder), "odd");
}

#[test]
fn the_twin_uses_names() {
    let text = twin(&read(r#"{"machine": "hero", "frame": 12, "time": 0.2, "active": "Alive/Run"}"#));
    let last = r#"{"record":"enter","frame":12,"machine":"hero","state":"Alive/Run","early_ns":0}"#;
    assert_eq!(text.lines().rev().take(2).collect::<Vec<_>>(), [r#"{"record":"end","frame":12}"#, last]);
}

fn clean_lines() -> (Trace, Vec<String>) {
    let trace = Trace::open(sample("clean.sstrace")).unwrap();
    let lines = twin(&trace).lines().map(str::to_owned).collect();
    (trace, lines)
}

#[test]
fn a_damaged_line_makes_its_machine_unknown_until_its_next_keyframe() {
    let (trace, lines) = clean_lines();
    let at = lines.iter().position(|line| line.contains(r#""tick","frame":100,"machine":"hero""#)).unwrap();
    for damaged in [lines[at].replace("dt_ns", "dt"), lines[at].replace(r#"_ns":"#, r#"_ns"?"#)] {
        let back = try_read([&lines[..at], &[damaged], &lines[at + 1..]].concat().join("\n")).unwrap();
        assert!(matches!(&back.warnings()[..], [only] if only.starts_with(&format!("line {}: ", at + 1))));
        let losses = contents(&back).into_iter().filter_map(|item| match item {
            Item::Unknown(_, name, Gap::Unreadable, _) => Some(name),
            Item::Gap(_) => Some("all".to_owned()),
            _ => None,
        });
        assert_eq!(losses.collect::<Vec<_>>(), ["hero"]);
        let last = trace.frames().end().0;
        assert!(contents(&back).iter().any(|item| matches!(item, Item::Snapshot(.., SnapshotReason::Resumed))));
        assert!(crate::faults::is_unknown(&back, "hero", 101));
        assert_eq!(show(&back, "hero", last)["variables"], show(&trace, "hero", last)["variables"]);
    }
}

#[test]
fn a_line_that_names_no_machine_is_a_gap() {
    let (_, mut lines) = clean_lines();
    lines[500].truncate(12);
    assert!(contents(&try_read(lines.join("\n")).unwrap()).contains(&Item::Gap(Gap::Unreadable)));
}

#[test]
fn a_twin_that_is_cut_between_lines_is_not_closed() {
    let (_, lines) = clean_lines();
    assert!(read(lines.join("\n")).is_closed());
    assert!(!try_read(lines[..500].join("\n")).unwrap().is_closed());
}

#[test]
fn newer_records_are_skipped_with_one_warning_and_a_newer_version_is_refused() {
    let (trace, mut lines) = clean_lines();
    for at in [600, 500] {
        lines.insert(at, r#"{"record":"hologram","machine":"hero","colour":3}"#.to_owned());
    }
    let back = try_read(lines.join("\n")).unwrap();
    assert_eq!(back.warnings(), ["line 501: records of a newer Statescope were skipped; update to see them"]);
    assert!(contents(&back) == contents(&trace));

    let error = Trace::read(&br#"{"statescope": 3}"#[..], 0, &Default::default()).unwrap_err();
    assert_eq!((error.kind, error.message.contains("update Statescope")), (InputErrorKind::NewerFormat, true));
}

/// What a ring holds once it has wrapped, with a machine that has been unknown since frame 1.
fn wrapped(run: u64) -> Trace {
    let (chart, mut encoder) = (State::new("R").build().unwrap(), Encoder::default());
    encoder.frame(Frame(1), Nanos(1));
    encoder.snapshot(MachineId(0), "a".into(), &chart, Engine::Native, Snapshot::new(&chart), SnapshotReason::Attached);
    encoder.unknown(MachineId(1), "b".into(), Gap::Overload);
    encoder.frame(Frame(9), Nanos(9));
    encoder.flush();
    encoder.take_blocks().for_each(drop);
    encoder.cut();
    encoder.frame(Frame(10), Nanos(10));
    encoder.unknown(MachineId(0), "a".into(), Gap::Unreadable);
    let mut trace = finish(encoder);
    trace.run.run = run;
    trace
}

fn losses(trace: &Trace) -> Vec<Item> {
    contents(trace).into_iter().filter(|item| matches!(item, Item::Gap(_) | Item::Unknown(..))).collect()
}

#[test]
fn a_late_start_and_unknown_machines_survive_the_twin_and_a_merge() {
    let expected = [
        Item::Gap(Gap::NotKept),
        Item::Unknown(MachineId(1), "b".into(), Gap::Overload, Some(Frame(1))),
        Item::Unknown(MachineId(0), "a".into(), Gap::Unreadable, None),
    ];
    let back = read(twin(&wrapped(1)));
    assert_eq!(losses(&back), expected);
    assert_eq!(twin(&back), twin(&wrapped(1)));

    let mut writer = MultiRunWriter::new(Vec::new());
    for trace in [wrapped(1), read(active("c", 20, "Idle"))] {
        trace.charts().blocks().chain(trace.blocks()).for_each(|block| writer.write(&trace.run, block).unwrap());
    }
    let merged = read(writer.finish().unwrap());
    assert_eq!(losses(&merged), expected);
    assert_eq!(show(&merged, "c", 20)["active"][0], "Idle");
}

#[test]
fn a_machine_that_comes_back_with_another_chart_is_read_by_that_chart_at_once() {
    let charts = [["A", "B"], ["B", "A"]].map(|names| State::new("R").states(names.map(State::new)).build().unwrap());
    let mut encoder = Encoder::default();
    // Long enough to be parsed ahead, on other threads.
    for chart in charts.iter().cycle().take(40) {
        encoder.snapshot(
            MachineId(0),
            "shifter".into(),
            chart,
            Engine::Native,
            Snapshot::new(chart),
            SnapshotReason::Attached,
        );
        (0..400).for_each(|_| assert!(encoder.record(MachineId(0), Record::Exit { state: StateId(1) })));
    }
    assert_survives(&finish(encoder), "shifter");
}
