//! The plugin's cost beside a plain loop and bevy_gearbox:
//! `cargo run --release -p statescope-bevy-benchmark --features gearbox`.
//!
//! Each of 10,000 machines is sent an event once in 20 frames and goes back on a timer, so a tenth change state in each
//! frame. CPU time is that of all threads, the recorder's included. Wall time is what the frame takes: the recorder catches
//! up between frames, as it does while a game waits for the screen.

#[cfg(feature = "gearbox")]
mod gearbox;
mod statescope;

use std::time::{Duration, Instant};

use cpu_time::ProcessTime;

use self::statescope::{Crowd, PlainLoop, PluginApp};

const MACHINES: usize = 10_000;
const FRAME: Duration = Duration::from_millis(16);
const PERIOD: usize = 20;
const ATTACK_TIME: Duration = Duration::from_millis(80);
const FRAMES_PER_TURN: usize = 10 * PERIOD;
const TURNS: usize = 9;

trait Contender {
    /// Plays a frame in which the machines at these positions are sent the event.
    fn frame(&mut self, attackers: &mut dyn Iterator<Item = usize>);

    /// Waits for other threads, and returns how many states have been entered since the last call.
    fn finish_frame(&mut self) -> usize;
}

struct Row {
    name: &'static str,
    contender: Box<dyn Contender>,
    cpu_times: Vec<Duration>,
    wall_times: Vec<Duration>,
}

impl Row {
    fn new(name: &'static str, contender: impl Contender + 'static) -> Self {
        let mut row = Self { name, contender: Box::new(contender), cpu_times: Vec::new(), wall_times: Vec::new() };
        // The machines start, and the caches warm up.
        row.play();
        row
    }

    /// Returns the frames' wall time, and the entries.
    fn play(&mut self) -> (Duration, usize) {
        let (mut wall, mut entries) = (Duration::ZERO, 0);
        for frame in 0..FRAMES_PER_TURN {
            let start = Instant::now();
            self.contender.frame(&mut (frame % PERIOD..MACHINES).step_by(PERIOD));
            wall += start.elapsed();
            entries += self.contender.finish_frame();
        }
        (wall, entries)
    }

    fn measure(&mut self) {
        let cpu = ProcessTime::now();
        let (wall, entries) = self.play();
        self.cpu_times.push(cpu.elapsed());
        self.wall_times.push(wall);
        assert_eq!(entries, 2 * MACHINES * FRAMES_PER_TURN / PERIOD, "{} did other work", self.name);
    }
}

/// The median, the least and the most, in nanoseconds for each machine and frame.
fn summary(times: &[Duration]) -> [f64; 3] {
    let mut times = times.to_vec();
    times.sort();
    [TURNS / 2, 0, TURNS - 1].map(|rank| times[rank].as_nanos() as f64 / (FRAMES_PER_TURN * MACHINES) as f64)
}

fn compare(row: &Row, other: &Row, target: &str) {
    let cpu = summary(&row.cpu_times)[0] / summary(&other.cpu_times)[0];
    let wall = summary(&row.wall_times)[0] / summary(&other.wall_times)[0];
    println!("{} / {}: CPU {cpu:.2}, wall {wall:.2} (target: {target})", row.name, other.name);
}

fn main() {
    let mut rows = [
        Row::new("plain loop", PlainLoop::new(Crowd::Still)),
        Row::new("plugin", PluginApp::new(Crowd::Still)),
        Row::new("plain loop, moving", PlainLoop::new(Crowd::Moving)),
        Row::new("plugin, moving", PluginApp::new(Crowd::Moving)),
        #[cfg(feature = "gearbox")]
        Row::new("bevy_gearbox", gearbox::GearboxApp::new()),
    ];
    // They take turns, so that a change in the computer's load reaches all alike.
    for _ in 0..TURNS {
        rows.iter_mut().for_each(Row::measure);
    }
    println!("ns for each machine and frame: median (least to most)");
    for row in &rows {
        let [cpu, wall] = [&row.cpu_times, &row.wall_times]
            .map(|times| summary(times))
            .map(|[median, least, most]| format!("{median:>7.1} ({least:.1} to {most:.1})"));
        println!("{:<20}CPU {cpu:<28}wall {wall}", row.name);
    }
    compare(&rows[1], &rows[0], "at most 1.5");
    compare(&rows[3], &rows[2], "at most 1.5");
    #[cfg(feature = "gearbox")]
    compare(&rows[4], &rows[1], "at least 10");
}
