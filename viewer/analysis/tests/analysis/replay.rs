//! Every way of reading a trace against the random machines that made it.

use std::collections::BTreeMap;

use statescope_analysis::expect::{Standing, check, from_range};
use statescope_analysis::findings::{Kind, findings};
use statescope_analysis::overview::Overview;
use statescope_analysis::report::Trial;
use statescope_analysis::search::{Query, search};
use statescope_analysis::why::{self, ReasonKind};
use statescope_analysis::{FrameReader, MachineFilter, Trace, clip, diff, stats};
use statescope_core::{Machine, Nanos, Record, Snapshot, StateId};
use statescope_trace::format::Encoder;
use statescope_trace::{Engine, Frame, MachineId};

use crate::random::Case;
use crate::rig;

const MACHINES: [MachineId; 2] = [MachineId(0), MachineId(1)];

struct Run {
    trace: Trace,
    /// At the end of every frame, skipped ones too.
    truth: BTreeMap<(MachineId, Frame), Snapshot>,
    records: Vec<(MachineId, Record)>,
}

/// Two machines of two charts. Frames skip numbers, and segments begin anywhere.
fn runs(count: u64) -> impl Iterator<Item = (u64, Run)> {
    (0..count).map(|seed| {
        let (mut rng, mut encoder) = (fastrand::Rng::with_seed(seed), Encoder::default());
        let mut players = MACHINES.map(|id| {
            let mut case = Case::new(2 * seed + u64::from(id.0), 60);
            encoder.snapshot(
                id,
                format!("m{}", id.0).into(),
                &case.chart,
                Engine::Native,
                Snapshot::new(&case.chart),
                statescope_trace::SnapshotReason::Attached,
            );
            let mut machine = Machine::new(&case.chart).observed(Vec::new());
            machine.start(&mut case.host);
            (id, case, machine)
        });
        let (mut frame, mut truth, mut records) = (Frame(0), BTreeMap::new(), Vec::new());
        for input in 0..60 {
            for (id, case, machine) in &mut players {
                case.inputs[input].apply(machine, &mut case.host);
                for record in std::mem::take(machine.observer_mut()) {
                    assert!(encoder.record(*id, record));
                    records.push((*id, record));
                }
                truth.extend((0..3).map(|ahead| ((*id, frame.plus(ahead)), machine.snapshot())));
            }
            if input < 59 {
                frame = frame.plus(rng.choice([0, 1, 1, 1, 3]).unwrap());
                encoder.frame(frame, Nanos(frame.0 * 16_000_000));
            }
            match rng.u8(..10) {
                0 => encoder.cut(),
                1 | 2 => encoder.flush(),
                _ => {}
            }
        }
        truth.retain(|(_, when), _| *when <= frame);
        (seed, Run { trace: rig::finish(encoder), truth, records })
    })
}

fn sorted(states: impl IntoIterator<Item = StateId>) -> Vec<StateId> {
    std::collections::BTreeSet::from_iter(states).into_iter().collect()
}

#[test]
fn the_reader_and_the_overview_show_what_the_machines_were() {
    for (seed, Run { trace, truth, .. }) in runs(60) {
        let (overview, mut reader) = (Overview::of(&trace), FrameReader::default());
        for (&(machine, frame), snapshot) in truth.iter().rev() {
            let (moment, _) = reader.read(&trace, machine, frame);
            let report = moment.report().unwrap();
            assert_eq!(report.machine.snapshot, *snapshot, "seed {seed}, frame {frame}");
            assert!(
                report.candidates.iter().all(|candidate| candidate.verdict.is_some()),
                "seed {seed}, frame {frame}"
            );
            let lane = overview.lane(machine).unwrap();
            let states = overview.states(lane.changes[lane.change_at(frame).unwrap()]).unwrap();
            assert_eq!(sorted(states.to_vec()), sorted(snapshot.states()), "seed {seed}, frame {frame}");
        }
    }
}

#[test]
fn a_reader_keeps_up_with_a_trace_that_grows() {
    for (seed, Run { trace, truth, .. }) in runs(30) {
        let (mut grown, mut reader) = (Trace::default(), FrameReader::default());
        trace.charts().blocks().for_each(|chart| grown.push(chart.clone()));
        for block in trace.blocks() {
            grown.push(block.clone());
            // The last frame may go on in the next block.
            for frame in (block.header().first.0..block.header().last.0).map(Frame) {
                let (moment, _) = reader.read(&grown, MACHINES[0], frame);
                assert_eq!(moment.report().unwrap().machine.snapshot, truth[&(MACHINES[0], frame)], "seed {seed}");
            }
        }
    }
}

#[test]
fn reading_in_parts_and_reading_ahead_change_nothing() {
    let lanes = |overview: &Overview| -> Vec<String> {
        let lanes = overview.lanes().iter().map(|lane| {
            let changes: Vec<_> = lane.changes.iter().map(|&change| (change.frame, overview.states(change))).collect();
            format!("{:?}", (lane.id, lane.born, lane.gone, changes, &lane.marks, &lane.holds))
        });
        lanes.collect()
    };
    let mut parted = 0;
    for (seed, Run { trace, truth, .. }) in runs(150) {
        let mut in_order = Overview::default();
        trace.replay(Frame::ALL, &mut in_order);
        assert_eq!(lanes(&Overview::of(&trace)), lanes(&in_order), "seed {seed}");
        parted += usize::from(trace.segments().count() > 2);

        let ahead = FrameReader::ahead(&trace, MachineId(0));
        let ready = truth
            .iter()
            .filter_map(|(&(machine, frame), snapshot)| Some((ahead.peek(&trace, machine, frame)?.0, snapshot)));
        let compared = ready.inspect(|(moment, snapshot)| {
            assert_eq!(moment.report().unwrap().machine.snapshot, **snapshot, "seed {seed}")
        });
        assert!(compared.count() > 0, "seed {seed}");
    }
    assert!(parted > 50, "only {parted} traces had several segments");
}

/// Polled rules that give no candidate leave no record, so a report works them out. One that it finds
/// true must then have had its targets active, or the machine would have proposed it.
#[test]
fn derived_guards_agree_with_what_the_machines_did() {
    for (seed, Run { trace, truth, .. }) in runs(100) {
        let mut reader = FrameReader::default();
        for &(machine, frame) in truth.keys() {
            let (moment, _) = reader.read(&trace, machine, frame);
            let report = moment
                .report()
                .filter(|report| report.steps == 1 && !report.rounds.iter().any(|round| round.starts_or_stops()));
            let Some(report) = report else { continue };
            for tried in report.passed_over.iter().filter(|tried| tried.result == Trial::Satisfied) {
                let (chart, mut targets) = (report.chart(), report.chart().rule(tried.rule).targets.iter());
                assert!(
                    targets.all(|&target| report.before.is_active(chart, chart.stands_for(target))),
                    "seed {seed}, frame {frame}"
                );
            }
        }
    }
}

#[test]
fn a_clip_stands_alone_and_shows_the_same_frames() {
    for (seed, Run { trace, truth, .. }) in runs(60) {
        let mut rng = fastrand::Rng::with_seed(seed);
        let first = rng.u64(..=trace.frames().end().0);
        let frames = Frame(first)..=Frame(rng.u64(first..=trace.frames().end().0));
        let bytes = clip(&trace, frames.clone(), &MachineFilter::new(Some("m1"))).write(Vec::new()).unwrap();
        let clip = Trace::read(&bytes[..], 0, &Default::default()).unwrap();
        assert_eq!((clip.frames(), clip.warnings()), (frames.clone(), Vec::new()), "seed {seed}");
        for &(machine, frame) in truth.keys().filter(|(_, frame)| frames.contains(frame)) {
            let shown = |trace| {
                let mut json = FrameReader::default().read(trace, machine, frame).0.report()?.to_json();
                // A clip tells the time of its ends, even where the trace skips them.
                json["time_is_estimated"].take();
                // It cannot tell the frame of what was sent before it begins, but only how long ago that was.
                let forget_births = |report: &mut serde_json::Value| {
                    for event in report["events"].as_array_mut().unwrap() {
                        if event["born_frame"].as_u64().is_none_or(|born| born < frame.0) {
                            (event["born"], event["born_frame"]) = Default::default();
                        }
                    }
                };
                forget_births(&mut json);
                json["ticks"].as_array_mut().unwrap().iter_mut().for_each(forget_births);
                Some(json)
            };
            assert_eq!(shown(&clip), shown(&trace).filter(|_| machine.0 == 1), "seed {seed}, frame {frame}");
        }
        let pair = diff::diff(&trace, &clip).machines.into_iter().find(|pair| &*pair.name == "m1").unwrap();
        assert_eq!((pair.divergence, pair.input), (None, None), "seed {seed}");
    }
}

#[test]
fn stats_search_and_findings_agree_with_the_records() {
    for (seed, Run { trace, records, .. }) in runs(60) {
        let stats = stats::stats(&trace);
        for machine in MACHINES {
            let count = |test: fn(&Record) -> bool| {
                records.iter().filter(|(id, record)| *id == machine && test(record)).count() as u64
            };
            let usage = stats.of_machine(machine).unwrap();
            let visits: u64 = usage.states.values().map(|counts| counts.visits).sum();
            assert_eq!(visits, count(|record| matches!(record, Record::Enter { .. })), "seed {seed}");
            let entries =
                search(&trace, &Query::parse(&format!("machine:m{} state:*", machine.0)).unwrap(), usize::MAX);
            assert_eq!(entries.len() as u64, visits, "seed {seed}");
            let ended: u64 = usage.events.values().map(|counts| counts.total()).sum();
            assert_eq!(ended, count(|record| matches!(record, Record::Settled { .. })), "seed {seed}");
            let verdicts: u64 = usage.rules.values().map(|counts| counts.won + counts.lost).sum();
            assert_eq!(verdicts, count(|record| matches!(record, Record::Proposed { .. })), "seed {seed}");
        }
        let loops: u64 =
            findings(&trace).iter().filter(|finding| finding.kind == Kind::Loop).map(|finding| finding.count).sum();
        assert_eq!(
            loops as usize,
            records.iter().filter(|(_, record)| *record == Record::Looped).count(),
            "seed {seed}"
        );
    }
}

#[test]
fn captured_expectations_pass_on_their_trace() {
    let mut captured = 0;
    for (seed, Run { trace, .. }) in runs(40) {
        let list = from_range(&trace, MACHINES[0], Frame(0)..=Frame(30));
        let results = check(&trace, &list).unwrap();
        assert!(results.tallies.iter().all(|tally| tally.standing() == Standing::Passed), "seed {seed}: {results}");
        // A machine may be stopped throughout.
        captured += usize::from(!list.is_empty());
    }
    assert!(captured > 35, "{captured}");
}

#[test]
fn every_question_about_a_whole_trace_gets_a_true_and_definite_answer() {
    // A loop takes a thousand rounds in every frame, so only the first few runs may have one.
    for (seed, Run { trace, truth, .. }) in runs(40).filter(|(seed, run)| *seed < 4 || run.records.len() < 5000) {
        for (&(machine, frame), snapshot) in truth.iter().step_by(7) {
            let chart = trace.charts().iter().nth(machine.0 as usize).unwrap().1;
            let questions: Vec<_> = chart
                .states()
                .iter()
                .filter(|&&state| !chart.is_history(state))
                .map(|&state| (machine, state))
                .collect();
            for (why, (_, state)) in
                why::each(&trace, &questions, frame, statescope_analysis::why::Depth::USUAL).iter().zip(questions)
            {
                let context =
                    || format!("seed {seed}, machine {}, frame {frame}, {}: {why:#?}", machine.0, chart.place(state));
                assert_eq!(why.active, Some(snapshot.is_active(chart, state)), "{}", context());
                assert!(
                    !why.reasons.is_empty() && why.reasons.iter().all(|reason| reason.cause != ReasonKind::Unknown),
                    "{}",
                    context()
                );
                let mut links = why.reasons.iter().flat_map(|reason| &reason.links);
                assert!(links.all(|link| trace.frames().contains(&link.frame)), "{}", context());
            }
        }
    }
}
