//! The plugin's cost beside a plain loop and bevy_gearbox: `cargo run --release -p statescope-bevy-benchmark`.
//!
//! Each of 10,000 machines is sent an event once in 20 frames and goes back on a timer, so a tenth change state in each
//! frame. The measure is the CPU time of all threads, the recorder's worker included.

mod gearbox;
mod statescope;

use std::time::Duration;

use cpu_time::ProcessTime;

const MACHINES: usize = 10_000;
const FRAME: Duration = Duration::from_millis(16);
const PERIOD: usize = 20;
const ATTACK_TIME: Duration = Duration::from_millis(80);
const FRAMES_PER_TURN: usize = 10 * PERIOD;
const TURNS: usize = 15;

trait Contender {
    /// Plays a frame in which the machines at these positions are sent the event.
    fn frame(&mut self, attackers: &mut dyn Iterator<Item = usize>);

    /// Waits for other threads, and returns how many states have been entered since the last call.
    fn finish_turn(&mut self) -> usize;
}

/// Returns nanoseconds for each machine and frame, and the entries.
fn turn(contender: &mut dyn Contender) -> (f64, usize) {
    let start = ProcessTime::now();
    for frame in 0..FRAMES_PER_TURN {
        contender.frame(&mut (frame % PERIOD..MACHINES).step_by(PERIOD));
    }
    let entries = contender.finish_turn();
    (start.elapsed().as_nanos() as f64 / (FRAMES_PER_TURN * MACHINES) as f64, entries)
}

fn main() {
    let mut contenders: [(&str, Box<dyn Contender>); 3] = [
        ("plain loop, recorded", Box::new(statescope::PlainLoop::new())),
        ("plugin, recorded", Box::new(statescope::PluginApp::new())),
        ("bevy_gearbox", Box::new(gearbox::GearboxApp::new())),
    ];
    let mut times = [const { Vec::new() }; 3];
    // They take turns, so that a change in the computer's load reaches all alike. The first turn warms up.
    for number in 0..=TURNS {
        for ((name, contender), times) in contenders.iter_mut().zip(&mut times) {
            let (time, entries) = turn(&mut **contender);
            if number > 0 {
                assert_eq!(entries, 2 * MACHINES * FRAMES_PER_TURN / PERIOD, "{name} did other work");
                times.push(time);
            }
        }
    }
    for ((name, _), times) in contenders.iter().zip(&mut times) {
        times.sort_by(f64::total_cmp);
        let (median, least, most) = (times[TURNS / 2], times[0], times[TURNS - 1]);
        println!("{name:<22}{median:>8.1} ns of CPU a machine and frame ({least:.1} to {most:.1})");
    }
    let [plain, plugin, gearbox] = times.map(|times| times[TURNS / 2]);
    println!("plugin / plain loop   {:>8.2} (target: at most 1.5)", plugin / plain);
    println!("bevy_gearbox / plugin {:>8.2} (target: at least 10)", gearbox / plugin);
}
