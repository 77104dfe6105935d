//! A game that writes faster than the worker reads.

use std::collections::BTreeMap;
use std::thread;
use std::time::Duration;

use statescope_core::{Machine, ms};
use statescope_recorder::{Options, Recorder};
use statescope_trace::{Frame, Gap, MachineId, SnapshotReason};

use crate::game::{DT, Game, chart};
use crate::support::{Trace, dump, states};
use crate::wait::{eventually, in_time};

fn cramped() -> Recorder {
    Recorder::with(Options { queue_bytes: 1, ..Options::default() })
}

#[test]
fn overload_leaves_gaps_but_never_a_wrong_state_and_every_machine_comes_back() {
    in_time(|| {
        let (recorder, mut truth) = (cramped(), BTreeMap::new());
        let mut game = Game::new(&recorder, 12).without_lead();
        for round in 1..=2000 {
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
        assert!(!trace.gaps.is_empty(), "two pages held every burst");
        assert_eq!(
            trace.gaps.iter().filter(|(_, why)| *why == Gap::Overload).count() as u64,
            recorder.stats().unwrap().gaps
        );
        trace.assert_within(&truth, "overload");
        assert_eq!(trace.frames.last_key_value(), truth.last_key_value());
    });
}

#[test]
fn a_crowd_too_large_to_state_at_once_arrives_over_several_frames() {
    let recorder = Recorder::with(Options { queue_bytes: 512 << 10, ..Options::default() });
    let mut game = Game::new(&recorder, 4000).without_lead();
    for _ in 0..12 {
        recorder.flush().unwrap();
        game.play(1);
    }
    let trace = Trace::read(&dump(&recorder));
    assert_eq!(trace.frames[&trace.last_frame()], states(&game.guards));
}

#[test]
fn a_game_that_runs_ahead_of_real_time_waits_and_loses_nothing() {
    for (recorder, guards, frames) in [(Recorder::new(), 1, 36_000), (Recorder::new(), 300, 3000)] {
        let mut game = Game::new(&recorder, guards);
        game.play(frames);
        // More frames than the queue holds, each far cheaper for the game than for the worker.
        for _ in 0..100_000 {
            recorder.frame(DT);
        }
        game.play(1);
        let stats = recorder.stats().unwrap();
        assert!(stats.gaps == 0 && stats.records >= 2 * (guards * frames) as u64, "{stats:?}");
    }
}

/// Plays `scenario` in a frame of its own, in the middle of an overload, and returns the trace.
///
/// The worker ends an overload whenever it gets to run, so this tries until `is_hit` finds that it had not.
fn during_overload(ring_bytes: usize, scenario: impl Fn(&mut Game), is_hit: impl Fn(&Trace) -> bool) -> (Game, Trace) {
    eventually("the scenario falls in an overload", || {
        let recorder = Recorder::with(Options { queue_bytes: 1, ring_bytes, ..Options::default() });
        let mut game = Game::new(&recorder, 3).without_lead();
        game.play(2);
        recorder.flush().unwrap();
        recorder.frame(Duration::ZERO);
        // The worker is still asleep when the two pages are full.
        for noise in 0..20_000 {
            game.guards[0].set_named("noise", i64::MAX - noise).unwrap();
        }
        scenario(&mut game);
        recorder.flush().unwrap();
        let trace = Trace::read(&dump(&recorder));
        (!trace.gaps.is_empty() && is_hit(&trace)).then_some((game, trace))
    })
}

#[test]
fn machines_that_are_not_called_after_an_overload_stay_listed_until_they_are_dropped() {
    let come_and_go = |game: &mut Game| {
        game.guards.remove(2);
        drop(Machine::new(&chart()).observed(game.recorder.tap("spark")));
        game.guards.push(Machine::new(&chart()).observed(game.recorder.tap("late")));
    };
    let (mut game, trace) = during_overload(64 << 10, come_and_go, |trace| trace.snapshots.len() == 3);
    assert_eq!(trace.unknown, ["guard-0", "guard-1", "late"]);
    assert_eq!(trace.names[&MachineId(3)], "spark");
    assert_eq!(trace.destroyed, [(Frame(3), MachineId(2)), (Frame(3), MachineId(3))]);

    let mut idle = game.guards.split_off(1);
    game.step = ms(100);
    game.play(20_000);
    let wrapped = Trace::read(&dump(&game.recorder));
    assert!(wrapped.frames.keys().next() > Some(&Frame(1000)));
    assert_eq!(wrapped.unknown, ["guard-1", "late"]);

    idle.remove(0);
    assert_eq!(Trace::read(&dump(&game.recorder)).unknown, ["late"]);
    idle[0].tick(DT, &mut ());
    let trace = Trace::read(&dump(&game.recorder));
    assert!(trace.unknown.is_empty());
    assert_eq!(trace.snapshots.last(), Some(&(Frame(20_003), MachineId(4), SnapshotReason::Resumed)));
}

#[test]
fn a_load_that_an_overload_hides_is_not_reported_in_a_later_frame() {
    let load = |game: &mut Game| {
        let snapshot = game.guards[2].snapshot();
        game.guards[1].restore(&snapshot).unwrap();
    };
    let (mut game, _) = during_overload(1 << 20, load, |trace| trace.snapshots.len() == 3);
    game.play(1);
    load(&mut game);
    let snapshots = Trace::read(&dump(&game.recorder)).snapshots;
    let reasons: Vec<_> = snapshots.iter().filter(|(_, id, _)| id.0 == 1).map(|(at, _, why)| (at.0, *why)).collect();
    assert_eq!(reasons, [(0, SnapshotReason::Attached), (4, SnapshotReason::Resumed), (4, SnapshotReason::Loaded)]);
}

#[test]
fn through_many_overloads_on_several_threads_exactly_the_live_machines_are_listed() {
    in_time(|| {
        let (recorder, chart) = (cramped(), chart());
        let mut crowds: [Vec<_>; 3] = Default::default();
        for round in 0..60 {
            crowds.rotate_left(1);
            thread::scope(|scope| {
                for (crowd, seed) in crowds.iter_mut().zip(3 * round..) {
                    let (recorder, chart, mut rng) = (&recorder, &chart, fastrand::Rng::with_seed(seed));
                    scope.spawn(move || {
                        for number in 0..200 {
                            crowd.push(Machine::new(chart).observed(recorder.tap(format!("{seed}-{number}"))));
                            let index = rng.usize(..crowd.len());
                            for _ in 0..rng.usize(..200) {
                                crowd[index].set_named("noise", rng.i64(..)).unwrap();
                            }
                            if crowd.len() > 20 {
                                crowd.swap_remove(rng.usize(..crowd.len()));
                            }
                        }
                    });
                }
                for _ in 0..10 {
                    recorder.frame(Duration::ZERO);
                }
            });
        }
        assert!(recorder.stats().unwrap().gaps > 0);
        let trace = Trace::read(&dump(&recorder));
        let (live, known) = (states(crowds.iter().flatten()), &trace.frames[&trace.last_frame()]);
        assert!(known.iter().all(|(id, state)| live.get(id) == Some(state)));
        let mut unknown: Vec<_> = live.keys().filter(|id| !known.contains_key(id)).map(|id| &trace.names[id]).collect();
        unknown.retain(|name| !trace.unknown.contains(name));
        assert_eq!((unknown, known.len() + trace.unknown.len()), (vec![], live.len()));
    });
}
