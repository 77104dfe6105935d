//! What recording costs the game's thread, and the worker's: `cargo bench -p statescope-recorder`.
//!
//! The recorder has its default settings. Each turn is a burst that fits the queue, as a game's frame is, and the
//! worker catches up between turns; its time is shown on its own.

#![allow(dead_code)]

#[path = "../../core/benches/speed/crowd.rs"]
mod crowd;
#[path = "../../core/benches/speed/dispatch.rs"]
mod dispatch;
#[path = "../../core/benches/speed/race.rs"]
mod race;

use std::time::{Duration, Instant};

use cpu_time::{ProcessTime, ThreadTime};
use crowd::{Crowd, FRAME};
use race::{nanos_each, race, report};
use statescope_core::Machine;
use statescope_recorder::format::{Piece, Splitter};
use statescope_recorder::{Recorder, Tap};

fn main() {
    let wanted = std::env::args().skip(1).find(|arg| !arg.starts_with('-')).unwrap_or_default();
    let workloads: [(&str, fn()); _] = [("dispatch", dispatch), ("crowd", crowd), ("keyframes", keyframes)];
    workloads.iter().filter(|(name, _)| name.contains(&wanted)).for_each(|(_, run)| run());
}

/// A recorder, and the CPU time of all threads but the game's since it was made.
struct Measured {
    recorder: Recorder,
    start: (ProcessTime, ThreadTime),
}

impl Measured {
    fn new() -> Self {
        Self { recorder: Recorder::new(), start: (ProcessTime::now(), ThreadTime::now()) }
    }

    fn catch_up(&self) {
        assert_eq!(self.recorder.stats().unwrap().gaps, 0, "records were dropped");
    }

    fn report_worker(&self, items: usize) {
        self.catch_up();
        let (time, records) = (self.start.0.elapsed() - self.start.1.elapsed(), self.recorder.stats().unwrap().records);
        let (each, a_record) = (nanos_each(time, items), nanos_each(time, records as usize));
        println!("{:<48} {each:>9.1} ns, or {a_record:.1} ns a record; nothing dropped", "  the worker's CPU time");
    }
}

fn dispatch() {
    const EVENTS: usize = 1_000_000;
    const TURN: usize = 20_000;
    const TURNS: usize = 500;
    let chart = dispatch::chart();
    let streams = [
        ("random", dispatch::random_events(EVENTS), Some(2.0)),
        ("repeating", dispatch::repeating_events(EVENTS), None),
    ];
    for (stream, events, target) in streams {
        let (kinds, measured) = (dispatch::kinds(&chart, &events), Measured::new());
        let mut recorded = Machine::new(&chart).observed(measured.recorder.tap("hero"));
        let (mut off, mut plain) = (Machine::new(&chart).observed(Tap::off()), Machine::new(&chart));
        recorded.start(&mut ());
        off.start(&mut ());
        plain.start(&mut ());
        let (mut peer, mut best) = (dispatch::Peer::new(), [Duration::MAX; 4]);
        for turn in 0..TURNS {
            let part = || turn * TURN % EVENTS..turn * TURN % EVENTS + TURN;
            let times = race(
                1,
                [
                    &mut |_| peer.run(&events[part()]),
                    &mut |_| dispatch::run(&mut plain, &kinds[part()]),
                    &mut |_| dispatch::run(&mut off, &kinds[part()]),
                    &mut |_| (measured.recorder.frame(FRAME), dispatch::run(&mut recorded, &kinds[part()])).1,
                ],
            );
            best = std::array::from_fn(|index| best[index].min(times[index]));
            measured.catch_up();
        }
        let [peer, plain, off, recorded] = best.map(|time| nanos_each(time, TURN));
        report(&format!("dispatch, {stream}, unrecorded / statig"), plain, peer, target.and(Some(1.5)));
        report(&format!("dispatch, {stream}, tap off / statig"), off, peer, None);
        report(&format!("dispatch, {stream}, recorded / statig"), recorded, peer, target);
        measured.report_worker(TURNS * TURN);
    }
}

fn crowd() {
    const TICKS: usize = 50_000;
    const TURNS: usize = 300;
    for count in [100, 10_000] {
        let measured = Measured::new();
        let recorder = &measured.recorder;
        let (mut plain, mut recorded) = (Crowd::new(count, |_| ()), Crowd::new(count, |_| recorder.tap("enemy")));
        let mut best = [Duration::MAX; 2];
        for turn in 0..TURNS {
            measured.catch_up();
            let mut plain = |_| crowd::frames(TICKS / count, || plain.frame());
            let mut recorded = |_| crowd::frames(TICKS / count, || (recorder.frame(FRAME), recorded.frame()).1);
            let times = race(1, [&mut plain, &mut recorded]);
            // In the first frames all enemies are in the same state, which is too easy.
            if turn >= TURNS / 2 {
                best = std::array::from_fn(|index| best[index].min(times[index]));
            }
        }
        let [plain, recorded] = best.map(|time| nanos_each(time, TICKS));
        report(&format!("crowd of {count}, recorded / unrecorded"), recorded, plain, Some(1.5));
        measured.report_worker(TURNS * TICKS);
    }
}

/// At 60 frames a second, with the worker on its own timer.
fn keyframes() {
    const COUNT: usize = 10_000;
    let measured = Measured::new();
    let mut crowd = Crowd::new(COUNT, |_| measured.recorder.tap("enemy"));
    let play = |_| {
        std::thread::sleep(FRAME);
        let start = Instant::now();
        measured.recorder.frame(FRAME);
        crowd.frame();
        start.elapsed()
    };
    let times: Vec<_> = (0..600).map(play).collect();
    measured.catch_up();

    let (mut bytes, mut splitter) = (Vec::new(), Splitter::default());
    measured.recorder.dump_into(&mut bytes).unwrap();
    splitter.feed(&bytes);
    let keyed = std::iter::from_fn(|| splitter.next_piece().unwrap()).filter_map(|piece| match piece {
        Piece::Block(block) if block.header().begins_segment() => (block.header().first.0 as usize).checked_sub(1),
        _ => None,
    });
    let median = |mut times: Vec<Duration>| (times.sort(), nanos_each(times[times.len() / 2], COUNT)).1;
    let keyed = median(keyed.map(|index| times[index]).collect());
    report("crowd of 10000, frame with a keyframe / median", keyed, median(times), Some(2.0));
}
