//! The Crowd workload: many enemies as machines, recorded and not, and as a hand-written `match`.

use std::fmt::Debug;

use arena::FRAME;
use benchmarks::{Amount, Target, median, race, report, time};
use statescope_recorder::Recorder;
use statescope_trace::format::{Chunk, Splitter};

use crate::measured::TimedRecorder;
use crate::{bare, by_hand, demo};

const COUNTS: [usize; 2] = [100, 10_000];

/// A crowd. `T` is what a frame has done, on which all contenders must agree.
pub trait Play<T> {
    fn frame(&mut self) -> T;
}

pub fn run() {
    let demo = COUNTS.map(|count| {
        let measured = TimedRecorder::new();
        let tap = || measured.recorder.tap("goblin");
        let (plain, recorded) = (demo::machines(count, || ()), demo::machines(count, tap));
        compare("demo", count, &measured, (by_hand::crowd(count), plain, recorded), [2.5, 1.5].map(Target::AtMost))
    });
    report("demo, a machine of 10,000 / of 100", demo[1], demo[0], Target::AtMost(1.5));
    let bare = COUNTS.map(|count| {
        let measured = TimedRecorder::new();
        let (plain, recorded) =
            (bare::Crowd::new(count, || ()), bare::Crowd::new(count, || measured.recorder.tap("enemy")));
        compare("bare", count, &measured, (bare::HandWritten::new(count), plain, recorded), [Target::None; 2])
    });
    report("bare, a machine of 10,000 / of 100", bare[1], bare[0], Target::None);

    let recorder = Recorder::new();
    let mut crowd = bare::Crowd::new(100, || recorder.tap("enemy"));
    let mut play = || (0..2_000).for_each(|_| _ = (recorder.frame(FRAME), crowd.frame()));
    play();
    recorder.flush().unwrap();
    let allocations = Amount::Count(allocation_counter::measure(play).count_total as f64);
    report("allocations in 2,000 recorded frames", allocations, Amount::Count(0.0), Target::AtMost(1.0));
}

/// Returns the time of an unrecorded machine.
fn compare<T: PartialEq + Debug>(
    name: &str,
    count: usize,
    measured: &TimedRecorder,
    (mut by_hand, mut plain, mut recorded): (impl Play<T>, impl Play<T>, impl Play<T>),
    [target, recorded_target]: [Target; 2],
) -> Amount {
    const TICKS: usize = 50_000;
    const TURNS: usize = 300;
    let last = |frame: &mut dyn FnMut() -> T| (0..TICKS / count).fold(None, |_, _| Some(frame()));
    let times = race(
        TURNS,
        || measured.catch_up(),
        [&mut |_| last(&mut || by_hand.frame()), &mut |_| last(&mut || plain.frame()), &mut |_| {
            last(&mut || (measured.recorder.frame(FRAME), recorded.frame()).1)
        }],
    );
    let [by_hand, plain, recorded] = times.map(|time| Amount::each(time, TICKS));
    report(&format!("{name}, {count} machines / a hand-written match"), plain, by_hand, target);
    report(&format!("{name}, {count} recorded / unrecorded"), recorded, plain, recorded_target);
    measured.report_worker(TURNS * TICKS);
    plain
}

/// At 60 frames a second, with the worker on its own timer and the caches cold.
pub fn keyframes() {
    let measured = TimedRecorder::new();
    let mut crowd = demo::machines(COUNTS[1], || measured.recorder.tap("goblin"));
    let play = |_| {
        std::thread::sleep(FRAME);
        time(|| (measured.recorder.frame(FRAME), crowd.frame())).0
    };
    let times: Vec<_> = (0..400).map(play).collect();
    measured.catch_up();

    let (mut bytes, mut splitter) = (Vec::new(), Splitter::default());
    measured.recorder.dump_into(&mut bytes).unwrap();
    splitter.feed(&bytes);
    let keyed = std::iter::from_fn(|| splitter.next_chunk().unwrap()).filter_map(|piece| match piece {
        Chunk::Block(block) if block.header().begins_segment() => (block.header().first.0 as usize).checked_sub(1),
        _ => None,
    });
    let keyed = median(keyed.map(|index| times[index]).collect());
    report("demo, 10,000: a frame with a keyframe / the median", keyed, median(times), Target::AtMost(2.0));
}
