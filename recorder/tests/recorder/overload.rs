//! A game that writes faster than the worker reads.

use std::collections::BTreeMap;
use std::thread;

use statescope_recorder::{Options, Recorder};
use statescope_trace::Gap;

use crate::game::{DT, Game};
use crate::support::{Trace, dump, states};

fn cramped() -> Recorder {
    Recorder::with(Options { queue_bytes: 1, ..Options::default() })
}

#[test]
fn overload_leaves_gaps_but_never_a_wrong_state_and_every_machine_comes_back() {
    let (recorder, mut truth) = (cramped(), BTreeMap::new());
    let mut game = Game::new(&recorder, 12);
    for round in 1.. {
        game.play(1);
        if round % 4 == 0 {
            thread::scope(|scope| {
                for share in game.guards.chunks_mut(6) {
                    scope.spawn(|| (0..6000).for_each(|step| share[step % 6].tick(DT, &mut ())));
                }
            });
        }
        truth.insert(recorder.current_frame(), states(&game.guards));
        if round % 8 == 0 && recorder.stats().unwrap().gaps >= 20 {
            break;
        }
    }
    game.play(1);
    truth.insert(recorder.current_frame(), states(&game.guards));

    let trace = Trace::read(&dump(&recorder));
    assert_eq!(
        trace.gaps.iter().filter(|(_, why)| *why == Gap::Overload).count() as u64,
        recorder.stats().unwrap().gaps
    );
    trace.assert_within(&truth, "overload");
    assert_eq!(trace.frames.last_key_value(), truth.last_key_value());
}

#[test]
fn frames_that_outrun_the_worker_are_a_gap_too() {
    let (recorder, mut truth) = (Recorder::new(), BTreeMap::new());
    let mut game = Game::new(&recorder, 1);
    // Until the worker is caught napping. Each of these frames is far cheaper for the game than for the worker.
    let (file, mut gaps) = (crate::support::Memory::default(), 0);
    recorder.stream_into(file.clone()).unwrap();
    while gaps == 0 {
        for _ in 0..100 {
            game.play(1);
            truth.insert(recorder.current_frame(), states(&game.guards));
            (0..1000).for_each(|_| _ = recorder.frame(DT));
        }
        gaps = recorder.stats().unwrap().gaps;
    }
    for _ in 0..2 {
        game.play(1);
        truth.insert(recorder.current_frame(), states(&game.guards));
        recorder.flush().unwrap();
    }

    let mut trace = Trace::read(&file.bytes());
    assert!(trace.records.iter().all(|(frame, ..)| frame.0 == 0 || truth.contains_key(frame)));
    assert!(trace.times.iter().all(|(frame, time)| time.0 == frame.0 * DT.as_nanos() as u64));
    trace.frames.retain(|frame, _| truth.contains_key(frame));
    trace.assert_within(&truth, "frames");
    assert_eq!(trace.frames.last_key_value(), truth.last_key_value());
}

#[test]
fn a_crowd_too_large_to_state_at_once_arrives_over_several_frames() {
    let recorder = Recorder::with(Options { queue_bytes: 512 << 10, ..Options::default() });
    let mut game = Game::new(&recorder, 4000);
    for _ in 0..12 {
        recorder.flush().unwrap();
        game.play(1);
    }
    let trace = Trace::read(&dump(&recorder));
    assert_eq!(trace.frames[&trace.last_frame()], states(&game.guards));
}
