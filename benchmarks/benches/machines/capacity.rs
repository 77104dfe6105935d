//! How many machines the default recorder holds at 60 Hz, a tenth of them busy in each frame.

use std::time::{Duration, Instant};

use benchmarks::{median, time};

use crate::fighter::{Body, FRAME, Stats, brawler};
use crate::measured::TimedRecorder;

const FRAMES: u32 = 900;
/// The game spawns its machines over this many frames, as a level streams in.
const SPAWNING_FRAMES: usize = 60;

pub fn run() {
    let (program, period) = (brawler::program(), Duration::from_secs(1) / 60);
    for count in [30_000, 50_000, 100_000] {
        let (measured, mut rng, mut body) = (TimedRecorder::new(), fastrand::Rng::with_seed(1), Body::default());
        let (recorder, mut actors, began) = (&measured.recorder, Vec::with_capacity(count), Instant::now());
        let play = |frame| {
            std::thread::sleep((period * frame).saturating_sub(began.elapsed()));
            let (time, ()) = time(|| {
                _ = recorder.frame(period);
                let spawned = (count - actors.len()).min(count.div_ceil(SPAWNING_FRAMES));
                actors.extend((0..spawned).map(|_| program.spawn().observed(recorder.tap("brawler"))));
                for actor in &mut actors {
                    if rng.u8(..10) == 0 {
                        actor.set(Stats::SENSED, rng.f32());
                        actor.send(brawler::event(&mut rng)).unwrap();
                    }
                    actor.tick(FRAME, &mut body);
                }
            });
            time
        };
        let frame = median((0..FRAMES).map(play).collect());
        let (rate, gaps) = (f64::from(FRAMES) / began.elapsed().as_secs_f64(), recorder.stats().unwrap().gaps);
        let worker = measured.worker_time() / FRAMES;
        println!(
            "{count:>7} machines: {gaps} gaps at {rate:.0} Hz; a frame takes the game {frame:.1?}, the worker {worker:.1?}"
        );
    }
}
