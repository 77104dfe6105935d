//! Opening JSON Lines, against typed `serde_json` that only streams the same file.
//!
//! `cargo bench -p statescope-analysis --bench import -- BIG.sstrace` also measures that trace's twin.

use std::fs::File;
use std::hint::black_box;
use std::io::{BufRead, BufReader, BufWriter, Write};
use std::path::Path;
use std::time::Instant;

use serde::Deserialize;
use statescope_analysis::Trace;
use statescope_analysis::import::jsonl;

/// The commonest keys of both kinds of file. Others are skipped.
#[derive(Deserialize)]
#[expect(dead_code, reason = "only the parse is measured")]
struct Line<'a> {
    record: Option<&'a str>,
    frame: Option<u64>,
    time: Option<f64>,
    machine: Option<&'a str>,
    state: Option<&'a str>,
    event: Option<&'a str>,
    var: Option<&'a str>,
    value: Option<serde_json::Value>,
    dt_ns: Option<u64>,
    active: Option<serde_json::Value>,
}

fn stream(path: &Path) -> u64 {
    let (mut file, mut text, mut count) =
        (BufReader::with_capacity(1 << 20, File::open(path).unwrap()), String::new(), 0);
    while file.read_line(&mut text).unwrap() > 0 {
        black_box(serde_json::from_str::<Line<'_>>(&text).unwrap());
        text.clear();
        count += 1;
    }
    count
}

fn race(name: &str, path: &Path) {
    let (mut ours, mut theirs, mut lines) = (f64::MAX, f64::MAX, 0);
    for _ in 0..5 {
        let start = Instant::now();
        lines = stream(path);
        theirs = theirs.min(start.elapsed().as_secs_f64());
        let start = Instant::now();
        assert!(Trace::open(path).unwrap().warnings().is_empty());
        ours = ours.min(start.elapsed().as_secs_f64());
    }
    println!("{name}, {lines} lines: import {ours:.3} s, serde_json {theirs:.3} s, ratio {:.2}", ours / theirs);
}

fn main() -> std::io::Result<()> {
    let folder = tempfile::tempdir()?;
    let path = folder.path().join("lines.jsonl");
    let mut file = BufWriter::new(File::create(&path)?);
    for (frame, goblin) in (0..2_000).flat_map(|frame| (0..1_000).map(move |goblin| (frame, goblin))) {
        let active = ["Patrol/Walk", "Patrol/Look", "Combat/Chase", "Combat/Attack"][(frame + goblin) / 10 % 4];
        let time = frame as f32 / 60.0;
        writeln!(file, r#"{{"machine":"goblin {goblin}","frame":{frame},"time":{time},"active":"{active}"}}"#)?;
    }
    file.flush()?;
    race("tier 1", &path);

    if let Some(trace) = std::env::args().skip(1).find(|arg| !arg.starts_with('-')) {
        jsonl::write(&Trace::open(trace).map_err(std::io::Error::other)?, File::create(&path)?)?;
        race("twin", &path);
    }
    Ok(())
}
