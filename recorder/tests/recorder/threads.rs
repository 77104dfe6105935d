//! Several threads, nested calls and several recorders.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::sync::Barrier;
use std::thread;

use statescope_core::{Cx, Host, Machine, Record};
use statescope_recorder::{Options, Recorder, Tap};
use statescope_trace::{Frame, MachineId};

use crate::game::{DT, Game, chart};
use crate::support::{Trace, dump, lossless, states};
use crate::wait::in_time;

const _: fn() = || {
    fn is_shareable<T: Send + Sync>() {}
    is_shareable::<(Recorder, Machine<Tap>)>();
};

fn tight() -> Recorder {
    Recorder::with(Options { lossless: true, queue_bytes: 1, ..Options::default() })
}

#[test]
fn machines_that_move_between_threads_within_a_frame_keep_their_order() {
    in_time(|| {
        let (recorder, mut rng, mut truth) = (tight(), fastrand::Rng::with_seed(1), BTreeMap::new());
        let mut game = Game::new(&recorder, 40);
        for _ in 0..100 {
            game.play(1);
            for _ in 0..3 {
                rng.shuffle(&mut game.guards);
                thread::scope(|scope| {
                    for share in game.guards.chunks_mut(10) {
                        let noise = rng.i32(..);
                        scope.spawn(move || {
                            for guard in share.iter_mut() {
                                (0..30).for_each(|step| guard.set_named("noise", noise ^ step).unwrap());
                                guard.tick(DT, &mut ());
                            }
                        });
                    }
                });
                game.guards[0].tick(DT, &mut ());
            }
            truth.insert(recorder.current_frame(), states(&game.guards));
        }
        let trace = Trace::read(&dump(&recorder));
        assert!(trace.gaps.is_empty() && trace.frames.into_iter().skip(1).eq(truth));
    });
}

#[test]
fn a_machine_that_threads_pass_around_loses_no_record_while_frames_go_by() {
    in_time(|| {
        let recorder = tight();
        let shared = std::sync::Mutex::new((Game::new(&recorder, 1).guards.remove(0), 0));
        thread::scope(|scope| {
            scope.spawn(|| (0..5000).for_each(|_| _ = recorder.frame(DT)));
            for _ in 0..4 {
                scope.spawn(|| {
                    for _ in 0..10_000 {
                        let (guard, count) = &mut *shared.lock().unwrap();
                        *count += 1;
                        guard.set_named("noise", *count).unwrap();
                        thread::yield_now();
                    }
                });
            }
        });
        let written = Trace::read(&dump(&recorder)).records.into_iter().filter_map(|(_, _, record)| match record {
            Record::Set { value, .. } => Some(value.as_f64() as u32),
            _ => None,
        });
        assert!(written.eq(1..=40_000));
    });
}

/// Waits twice in the middle of a step.
struct SlowHost<'a>(&'a Barrier);

impl Host for SlowHost<'_> {
    fn update(&mut self, cx: &mut Cx<'_>) {
        if cx.chart().is_leaf(cx.state()) {
            self.0.wait();
            self.0.wait();
        }
    }
}

#[test]
fn a_thread_that_is_stuck_in_a_step_holds_up_no_other() {
    in_time(|| {
        let (recorder, barrier) = (tight(), Barrier::new(2));
        let mut game = Game::new(&recorder, 3);
        let mut slow = game.guards.remove(0);
        let trace = thread::scope(|scope| {
            scope.spawn(|| slow.tick(DT, &mut SlowHost(&barrier)));
            barrier.wait();
            game.play(5000);
            (Trace::read(&dump(&recorder)), barrier.wait()).0
        });
        assert_eq!(trace.frames[&Frame(5000)], states(game.guards.iter().chain([&slow])));
    });
}

/// Ticks another machine on entering a state.
struct Captain(Machine<Tap>);

impl Host for Captain {
    fn enter(&mut self, _: &mut Cx<'_>) {
        self.0.tick(DT, &mut ());
    }
}

#[test]
fn a_call_within_a_step_of_another_machine_is_recorded_where_it_happened() {
    let recorder = lossless();
    let mut captain = Captain(Game::new(&recorder, 1).guards.remove(0));
    recorder.frame(DT);
    Machine::new(&chart()).observed(recorder.tap("captain")).start(&mut captain);
    let records = Trace::read(&dump(&recorder)).records;
    let machines: Vec<_> = records.iter().filter(|record| record.0 == Frame(1)).map(|record| record.1.0).collect();
    assert_eq!(machines, [1, 1, 0, 1, 0, 1, 0, 1]);
}

#[test]
fn recorders_on_one_thread_keep_apart_and_give_the_same_records_each_time() {
    let mut games = [lossless(), tight(), lossless()].map(|recorder| Game::new(&recorder, 5));
    (0..2000).for_each(|_| games.iter_mut().for_each(|game| game.play(1)));
    let [a, b, c] = games.each_ref().map(|game| Trace::read(&dump(&game.recorder)));
    assert!(a == b && b == c && a.frames[&Frame(2000)] == states(&games[0].guards));
}

#[test]
fn a_machine_in_a_thread_local_is_destroyed_when_its_thread_ends() {
    thread_local!(static KEPT: RefCell<Vec<Machine<Tap>>> = const { RefCell::new(Vec::new()) });
    let recorder = lossless();
    let shared = recorder.clone();
    let keep = move || KEPT.with_borrow_mut(|kept| *kept = Game::new(&shared, 1).guards);
    in_time(|| thread::Builder::new().name("keeper".into()).spawn(keep).unwrap().join().unwrap());
    assert_eq!(Trace::read(&dump(&recorder)).destroyed, [(Frame(0), MachineId(0))]);
}
