//! How far the file of `keep_on_disk` is behind the game, which is what a crash would lose.

use std::fs::File;
use std::io::Read;
use std::time::{Duration, Instant};

use benchmarks::median;
use statescope_recorder::Recorder;
use statescope_trace::format::{Chunk, Splitter};

use crate::fighter::{Body, FRAME, brawler};

const FRAMES: u32 = 300;

pub fn run() {
    let (program, period) = (brawler::program(), Duration::from_secs(1) / 60);
    for count in [10, 10_000] {
        let (folder, recorder, mut body) = (tempfile::tempdir().unwrap(), Recorder::new(), Body::default());
        let mut file = File::open(recorder.keep_on_disk(folder.path()).unwrap()).unwrap();
        let mut actors: Vec<_> = (0..count).map(|_| program.spawn().observed(recorder.tap("brawler"))).collect();
        let (mut splitter, mut stored, began) = (Splitter::default(), 0, Instant::now());
        let play = |frame: u32| {
            recorder.frame(period);
            for actor in &mut actors {
                actor.tick(FRAME, &mut body);
            }
            std::thread::sleep((period * frame).saturating_sub(began.elapsed()));
            let mut bytes = Vec::new();
            file.read_to_end(&mut bytes).unwrap();
            splitter.feed(&bytes);
            while let Some(Chunk::Block(block)) = splitter.next_chunk().unwrap() {
                stored = stored.max(block.header().last.0 as u32);
            }
            period * (frame - stored)
        };
        let lags: Vec<Duration> = (1..=FRAMES).map(play).collect();
        let most = *lags.iter().max().unwrap();
        println!("{count:>7} machines: the file is {:.0?} behind, and {most:.0?} at most", median(lags));
    }
}
