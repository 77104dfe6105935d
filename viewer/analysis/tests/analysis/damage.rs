//! Random runs that are cut, damaged, wrapped and overloaded, against the same runs recorded whole.

use fastrand::Rng;
use statescope_analysis::coverage::Coverage;
use statescope_analysis::diff::diff;
use statescope_analysis::expect::{Expectation, Standing, check, check_frames};
use statescope_analysis::overview::Overview;
use statescope_analysis::{MachineFilter, Progress, Trace, clip};
use statescope_core::{Machine, Nanos, Record};
use statescope_trace::format::Encoder;
use statescope_trace::{Engine, Frame, Gap, MachineId, SnapshotReason};

use crate::random::Case;
use crate::rig;

const FRAMES: u64 = 40;

struct Player {
    id: MachineId,
    name: String,
    case: Case,
    machine: Machine<Vec<Record>>,
    life: std::ops::Range<u64>,
}

impl Player {
    fn snapshot(&self, encoder: &mut Encoder, reason: SnapshotReason) {
        let (name, snapshot) = (self.name.as_str().into(), self.machine.snapshot());
        encoder.snapshot(self.id, name, &self.case.chart, Engine::Native, snapshot, reason);
    }
}

/// One machine that lives throughout, and two that come and go.
fn players(seed: u64) -> Vec<Player> {
    let mut rng = Rng::with_seed(seed);
    let player = |id: u32| {
        let case = Case::new(3 * seed + u64::from(id), FRAMES as usize);
        let born = rng.u64(..FRAMES - 5);
        let life = if id == 0 { 0..FRAMES } else { born..born + rng.u64(2..25) };
        Player {
            id: MachineId(id),
            name: format!("m{id}"),
            machine: Machine::new(&case.chart).observed(Vec::new()),
            case,
            life,
        }
    };
    (0..3).map(player).collect()
}

/// The same run for a seed, whether or not records are lost.
fn record(seed: u64, loses_records: bool) -> Trace {
    let (mut players, mut encoder, mut rng) = (players(seed), Encoder::default(), Rng::with_seed(seed));
    for frame in 0..FRAMES {
        encoder.frame(Frame(frame), Nanos(frame * 16_000_000));
        for player in &mut players {
            if frame == player.life.end {
                encoder.destroyed(player.id);
            }
            if !player.life.contains(&frame) {
                continue;
            }
            if frame == player.life.start {
                player.snapshot(&mut encoder, SnapshotReason::Attached);
                player.machine.start(&mut player.case.host);
            } else if encoder.machine(player.id).is_none() && rng.u8(..3) == 0 {
                player.snapshot(&mut encoder, SnapshotReason::Resumed);
            }
            player.case.inputs[frame as usize].apply(&mut player.machine, &mut player.case.host);
            let records = std::mem::take(player.machine.observer_mut());
            let interruption = rng.usize(..=records.len());
            for (index, record) in records.into_iter().enumerate() {
                match rng.u8(..50) {
                    _ if index != interruption => {}
                    0 if loses_records => encoder.gap(Gap::Overload),
                    1 | 2 if loses_records => encoder.unknown(player.id, player.name.as_str().into(), Gap::Unreadable),
                    _ => {}
                }
                encoder.record(player.id, record);
            }
            match rng.u8(..12) {
                0 => encoder.cut(),
                1 | 2 => encoder.flush(),
                _ => {}
            }
        }
    }
    rig::finish(encoder)
}

fn expectations(seed: u64) -> Vec<Expectation> {
    let (mut rng, mut list) = (Rng::with_seed(!seed), Vec::new());
    for Player { name, case: Case { chart, .. }, .. } in players(seed) {
        let states: Vec<_> = chart.states()[1..].iter().filter(|&&state| !chart.is_history(state)).collect();
        for _ in 0..40 {
            let state = chart.path(**rng.choice(&states).unwrap());
            let (on, frame) = (rng.choice(["a", "b", "c", "hit"]).map(String::from), Some(Frame(rng.u64(..FRAMES))));
            let (base, within) =
                (Expectation { machine: Some(name.clone()), ..Expectation::default() }, Some(rng.u32(..6)));
            let event_frame = frame.filter(|_| rng.bool());
            list.push(match rng.u8(..5) {
                0 => Expectation { never: vec![state], ..base },
                1 => Expectation { frame, within, path: vec![state], ..base },
                2 => Expectation { on, frame: event_frame, within, path: vec![state], ..base },
                3 => Expectation { on, frame: event_frame, consumed_by: Some(state), ..base },
                _ => Expectation { on, frame: event_frame, route: Some(vec![state]), ..base },
            });
        }
    }
    list
}

fn read(bytes: &[u8]) -> Option<Trace> {
    Trace::read(bytes, 0, &Progress::default()).ok()
}

/// None if nothing of it is left.
fn damaged(seed: u64, rng: &mut Rng) -> Option<Trace> {
    let mut trace = record(seed, rng.u8(..3) == 0);
    if rng.u8(..3) == 0 {
        trace.keep_within(rng.usize(..trace.bytes()));
    }
    if rng.u8(..4) == 0 {
        return with_torn_lines(&trace, rng);
    }
    let mut bytes = trace.write(Vec::new()).unwrap();
    let data = bytes.len() - trace.bytes() - 100..bytes.len();
    for _ in 0..rng.choice([0, 1, 1, 3]).unwrap() {
        bytes[rng.usize(data.clone())] ^= 1 << rng.u8(..8);
    }
    if rng.u8(..4) == 0 {
        bytes.truncate(rng.usize(data));
    }
    read(&bytes)
}

/// The trace as JSON Lines, with some lines cut short, and perhaps the file too.
fn with_torn_lines(trace: &Trace, rng: &mut Rng) -> Option<Trace> {
    let mut bytes = Vec::new();
    trace.write_twin(&mut bytes).unwrap();
    let mut lines: Vec<&[u8]> = bytes.split(|&byte| byte == b'\n').collect();
    let records = 1 + trace.charts().iter().count()..lines.len() - 1;
    for _ in 0..rng.u8(1..4) {
        let line = &mut lines[rng.usize(records.clone())];
        *line = &line[..rng.usize(1..=line.len())];
    }
    if rng.u8(..4) == 0 {
        lines.truncate(rng.usize(records));
    }
    read(&lines.join(&b'\n'))
}

fn converted(trace: &Trace, rng: &mut Rng) -> Option<Trace> {
    let clipped = if rng.bool() { &clip(trace, Frame::ALL, &MachineFilter::default()) } else { trace };
    let mut bytes = Vec::new();
    if rng.bool() {
        clipped.write_twin(&mut bytes).unwrap();
    } else {
        bytes = clipped.write(bytes).unwrap();
    }
    read(&bytes)
}

#[test]
fn check_never_passes_what_the_whole_trace_fails() {
    let (mut hidden_failures, mut passes) = (0, 0);
    // The last seeds hold rare cases: a kept event, a torn start, and a cut in frame 0.
    for seed in (0..40).chain([80, 82, 308]) {
        let (whole, list, mut rng) = (record(seed, false), expectations(seed), Rng::with_seed(seed));
        // A chain that loops takes a thousand rounds in every frame.
        if whole.record_count() > 20_000 {
            continue;
        }
        let truth = check(&whole, &list).unwrap();
        assert!(truth.tallies.iter().all(|tally| tally.unseen.is_empty()), "seed {seed}: {truth}");
        for round in 0..8 {
            let Some(damaged) = damaged(seed, &mut rng) else { continue };
            for trace in converted(&damaged, &mut rng).iter().chain([&damaged]) {
                let results = check(trace, &list).unwrap();
                let has_no_machine = Overview::of(trace).names().next().is_none();
                for (truth, tally) in truth.tallies.iter().zip(&results.tallies) {
                    let context = || {
                        let (warnings, coverage) = (damaged.warnings(), Coverage::of(trace));
                        format!("seed {seed}, round {round}: {truth:?} became {tally:?}\n{warnings:?}\n{coverage:?}")
                    };
                    // Of a file that is cut before its first machine, `check` says that it has no such machine.
                    let is_flagged = matches!(tally.standing(), Standing::Failed | Standing::Unseen)
                        || has_no_machine && tally.mistake.is_some();
                    assert!(truth.failed == 0 || is_flagged, "{}", context());
                    assert!(truth.failed > 0 || tally.failed == 0, "{}", context());
                    hidden_failures += usize::from(truth.failed > 0 && tally.failed == 0);
                    passes += usize::from(tally.standing() == Standing::Passed);
                }
                if let Some(frames) = results.whole_frames {
                    let results = check_frames(trace, &list, frames).unwrap();
                    assert!(results.tallies.iter().all(|tally| tally.unseen.is_empty()), "seed {seed}, round {round}");
                }
                let diff = diff(&whole, trace);
                assert_eq!(diff.first(), None, "seed {seed}, round {round}");
                assert!(!diff.is_same() || trace.record_count() == whole.record_count(), "seed {seed}, round {round}");
            }
        }
    }
    assert!(hidden_failures > 1000 && passes > 1000, "{hidden_failures} hidden failures, {passes} passes");
}
