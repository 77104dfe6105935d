//! `.sstrace` to `.jsonl` and back loses nothing.

use std::collections::BTreeSet;

use statescope_analysis::Trace;
use statescope_analysis::import::jsonl;
use statescope_core::{Machine, Nanos, Record, Snapshot, State, StateId, Value, VarId};
use statescope_trace::format::{Encoder, RunInfo};
use statescope_trace::{Engine, Frame, Gap, MachineId, Replica, SnapshotReason, Visitor, World};

use crate::random::Case;
use crate::{read, sample, try_read};

#[derive(Debug, PartialEq)]
enum Told {
    Frame(Frame, Nanos),
    Arrive(MachineId, String, Engine, Vec<Record>, String),
    Record(MachineId, Record),
    Depart(MachineId),
    Gap(Gap),
    Note(String),
}

/// All that a trace says, without the keyframes that only repeat it.
#[derive(Default)]
struct Story {
    told: Vec<Told>,
    known: BTreeSet<MachineId>,
}

impl Visitor for Story {
    fn begin_frame(&mut self, frame: Frame, time: Nanos) {
        self.told.push(Told::Frame(frame, time));
    }

    fn snapshot(&mut self, machine: &Replica, arrival: SnapshotReason) {
        if self.known.insert(machine.id) || arrival != SnapshotReason::Keyframe {
            let (mut records, chart) = (Vec::new(), format!("{:?}", machine.chart.to_def()));
            machine.snapshot.to_records(|record| records.push(record));
            self.told.push(Told::Arrive(machine.id, machine.name.to_string(), machine.engine, records, chart));
        }
    }

    fn record(&mut self, machine: &Replica, record: Record) {
        self.told.push(Told::Record(machine.id, record));
    }

    fn destroyed(&mut self, machine: &Replica) {
        self.known.remove(&machine.id);
        self.told.push(Told::Depart(machine.id));
    }

    fn gap(&mut self, _: &World, why: Gap) {
        self.known.clear();
        self.told.push(Told::Gap(why));
    }

    fn note(&mut self, text: &str) {
        self.told.push(Told::Note(text.to_owned()));
    }
}

fn story(trace: &Trace) -> Vec<Told> {
    let mut story = Story::default();
    trace.replay(Frame::ALL, &mut story);
    story.told
}

fn twin(trace: &Trace) -> String {
    let mut text = Vec::new();
    jsonl::write(trace, &mut text).unwrap();
    String::from_utf8(text).unwrap()
}

pub fn assert_survives(trace: &Trace, case: impl std::fmt::Display) {
    let back = read(twin(trace));
    assert_eq!(back.run, trace.run, "{case}");
    let (before, after) = (story(trace), story(&back));
    before.iter().zip(&after).for_each(|(before, after)| assert_eq!(before, after, "{case}"));
    assert_eq!(before.len(), after.len(), "{case}");
}

fn finish(mut encoder: Encoder) -> Trace {
    let mut trace = Trace::default();
    trace.run = RunInfo { game: "a \"game\"".into(), run: u64::MAX };
    encoder.flush();
    encoder.take_blocks().for_each(|block| trace.push(block));
    trace.close();
    trace
}

#[test]
fn random_machines_survive() {
    for seed in 0..100 {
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
                _ => {}
            }
            for (id, (machine, case)) in (0..).map(MachineId).zip(machines.iter_mut().zip(&cases)) {
                if encoder.machine(id).is_none() || rng.u8(..40) == 0 {
                    let name = ["twin", "twin", "哨兵"][id.0 as usize];
                    encoder.snapshot(
                        id,
                        name.into(),
                        &case.chart,
                        Engine::Native,
                        machine.snapshot(),
                        statescope_trace::SnapshotReason::Attached,
                    );
                }
                case.inputs[step].apply(machine, &mut { case.host });
                machine.observer_mut().drain(..).for_each(|record| assert!(encoder.record(id, record)));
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
        statescope_trace::SnapshotReason::Attached,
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
    assert_eq!(text.lines().last(), Some(last));
}

#[test]
fn a_bad_line_costs_only_itself_and_a_newer_twin_is_refused() {
    let trace = Trace::open(sample("clean.sstrace")).unwrap();
    let mut lines: Vec<String> = twin(&trace).lines().map(str::to_owned).collect();
    let last_tick = lines.iter().rposition(|line| line.contains("\"tick\"")).unwrap();
    lines[last_tick] = lines[last_tick].replace("dt_ns", "dt");
    let back = try_read(lines.join("\n")).unwrap();
    let warning = format!("line {}: `dt_ns` is missing, or has a value that the trace does not know", last_tick + 1);
    assert_eq!((back.warnings(), back.record_count()), (vec![warning], trace.record_count() - 1));

    lines[0] = r#"{"statescope": 3}"#.to_owned();
    assert!(try_read(lines.join("\n")).unwrap_err().contains("update Statescope"));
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
            statescope_trace::SnapshotReason::Attached,
        );
        (0..400).for_each(|_| assert!(encoder.record(MachineId(0), Record::Exit { state: StateId(1) })));
    }
    assert_survives(&finish(encoder), "shifter");
}
