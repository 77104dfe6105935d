//! Traces of the demo, and of runs that are unlike it.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use arena::{Bot, FRAME, Game, Setup};
use statescope_core::{Chart, Machine, State, ms, to};
use statescope_recorder::Recorder;

/// One kind of trace, at a usual size and at ten times that.
pub struct TraceKind {
    pub name: &'static str,
    pub paths: [PathBuf; 2],
}

fn record(path: PathBuf, play: impl FnOnce(Recorder)) -> PathBuf {
    let recorder = Game::recorder(true);
    recorder.stream_to(&path).unwrap();
    play(recorder.clone());
    recorder.close().unwrap();
    path
}

/// The demo, played by its bot until it has made this many records.
pub fn demo(folder: &Path, enemies: u32, records: u64) -> PathBuf {
    record(folder.join(format!("demo-{records}.sstrace")), |recorder| {
        let mut game = Game::new(Setup { enemies, seed: 7, bug: None }, recorder.clone()).unwrap();
        let mut bot = Bot::new(7);
        while recorder.stats().unwrap().records < records {
            for _ in 0..50 {
                game.frame(|world| bot.play(world)).unwrap();
            }
        }
        game.finish().unwrap();
    })
}

/// Machines get a random event every few frames, and a value in each. They are replaced after `life` frames.
struct Run {
    chart: Arc<Chart>,
    machines: usize,
    frames: usize,
    life: usize,
}

/// A run at this many times its usual size.
type Scaled = fn(usize) -> Run;

impl Run {
    fn play(&self, recorder: Recorder) {
        let (mut rng, hp, mut born) = (fastrand::Rng::with_seed(1), self.chart.var::<i32>("hp").unwrap(), 0);
        let mut spawn = || {
            born += 1;
            Machine::new(&self.chart).observed(recorder.tap(format!("goblin {born}")))
        };
        let mut machines: Vec<_> = (0..self.machines).map(|_| spawn()).collect();
        for frame in 1..self.frames {
            recorder.frame(FRAME);
            for (number, machine) in machines.iter_mut().enumerate() {
                if (frame + number) % self.life == 0 {
                    *machine = spawn();
                }
                if rng.u8(..10) == 0 {
                    machine.send(["next", "out", "noise"][rng.usize(..3)]).unwrap();
                }
                machine.set(hp, (frame + number) as i32 % 100);
                machine.tick(FRAME, &mut ());
            }
        }
    }
}

fn chart(root: State) -> Arc<Chart> {
    root.var("hp", 100).event("noise").build().unwrap()
}

/// States that each lead to the next on an event.
fn ring(name: &str, event: &str, states: impl ExactSizeIterator<Item = State>) -> State {
    let count = states.len();
    let link = |(n, state): (usize, State)| {
        state.named(format!("{name}{n}")).on(event, to(format!("{name}{}", (n + 1) % count)).guard("hp >= 10"))
    };
    State::new(name).initial(format!("{name}0")).states(states.enumerate().map(link))
}

fn leaves(count: usize) -> State {
    let mut states: Vec<_> = (0..count).map(|_| State::new("")).collect();
    states[1] = State::new("").after(ms(400), "S0");
    ring("S", "next", states.into_iter())
}

/// Groups of ten.
pub fn wide(states: usize) -> Arc<Chart> {
    chart(ring("G", "out", (0..states / 10).map(|_| leaves(9))))
}

pub fn deep(states: usize) -> Arc<Chart> {
    let level = |inner: State, n| State::new("").initial(format!("L{n}")).states([inner.named(format!("L{n}"))]);
    chart(ring("T", "out", (0..10).map(|_| (0..(states / 10 - 4).min(96)).fold(leaves(3), level))))
}

pub fn regions(states: usize) -> Arc<Chart> {
    chart(State::parallel("Root").states((0..states / 4).map(|n| leaves(3).named(format!("R{n}")))))
}

pub fn all(folder: &Path, big: &Path) -> Vec<TraceKind> {
    const FOR_EVER: usize = usize::MAX;
    let runs: [(_, Scaled); _] = [
        ("hours", |size| Run { chart: wide(30), machines: 1, frames: 100_000 * size, life: FOR_EVER }),
        ("short lives", |size| Run { chart: wide(30), machines: 100, frames: 1_000 * size, life: 10 }),
        ("crowd", |size| Run { chart: wide(30), machines: 1_000 * size, frames: 100, life: FOR_EVER }),
        ("wide", |size| Run { chart: wide(100 * size), machines: 10, frames: 10_000, life: FOR_EVER }),
        ("deep", |size| Run { chart: deep(100 * size), machines: 10, frames: 10_000, life: FOR_EVER }),
        ("regions", |size| Run { chart: regions(100 * size), machines: 2, frames: 5_000, life: FOR_EVER }),
    ];
    let shape = |(name, run): (&'static str, Scaled)| {
        let path = |size| record(folder.join(format!("{name}-{size}.sstrace")), |recorder| run(size).play(recorder));
        TraceKind { name, paths: [1, 10].map(path) }
    };
    let demo = TraceKind { name: "demo", paths: [demo(folder, 1000, 1_000_000), big.to_owned()] };
    std::iter::once(demo).chain(runs.map(shape)).collect()
}
