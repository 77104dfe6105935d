//! Records ten million frames, with machines, charts and viewers coming and going, and checks that memory stays flat:
//! `cargo run --release -p statescope-recorder --features live --example soak`.

#[path = "../tests/recorder/game.rs"]
mod game;

use game::{Game, chart};
use statescope_core::Machine;
use statescope_recorder::live::Link;
use statescope_recorder::{Options, Recorder, Serve};

const ROUNDS: usize = 20;
const ROUND_FRAMES: usize = 500_000;
const MIB: f64 = (1 << 20) as f64;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let recorder = Recorder::with(Options { lossless: true, ..Options::default() });
    let addr = recorder.serve(Serve { addr: "127.0.0.1:0".parse()?, ..Serve::default() })?;
    let (mut game, mut charts, mut resident) = (Game::new(&recorder, 8), [chart(), chart()], Vec::new());
    println!("{:>10} {:>12} {:>10} {:>14}", "frame", "records", "ring MiB", "resident MiB");
    for round in 0..ROUNDS {
        // No viewer, one that reads, and one that stalls, in turn.
        let viewer = (round % 3 > 0).then(|| Link::connect(&addr.to_string(), None));
        for spawn in 0..ROUND_FRAMES / 10 {
            if spawn % 1000 == 0 {
                charts[spawn / 1000 % 2] = chart();
            }
            let name = format!("guard-{round}-{spawn}");
            game.guards[spawn % 8] = Machine::new(&charts[spawn % 2]).observed(recorder.tap(name));
            game.play(10);
            if let Some(link) = &viewer
                && round % 3 == 1
            {
                link.events().try_iter().for_each(drop);
            }
        }
        let stats = recorder.stats()?;
        resident.push(memory_stats::memory_stats().ok_or("cannot measure memory here")?.physical_mem as f64 / MIB);
        let (frame, ring) = (recorder.current_frame(), stats.ring_bytes as f64 / MIB);
        println!("{frame:>10} {:>12} {ring:>10.1} {:>14.1}", stats.records, resident[round]);
    }
    let (early, late) = resident.split_at(ROUNDS / 2);
    let [early, late] = [early, late].map(|half| half.iter().copied().fold(0.0, f64::max));
    assert!(late <= 1.1 * early, "memory grew from {early:.1} MiB in the first half to {late:.1} MiB in the second");
    Ok(())
}
