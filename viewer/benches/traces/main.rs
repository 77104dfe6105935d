//! Times what is done with a trace, beside typed `serde_json` on its JSON Lines twin.

mod window;

use std::alloc::System;
use std::borrow::Cow;
use std::fs::File;
use std::hint::black_box;
use std::io::{BufRead, BufReader, sink};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use arena::{Bot, Game, Setup};
use serde_json::value::RawValue;
use statescope::export;
use statescope_analysis::expect::{self, Expectations};
use statescope_analysis::overview::Overview;
use statescope_analysis::search::{self, Query};
use statescope_analysis::{MachineFilter, Trace, clip, diff, findings, import, stats, why};
use statescope_recorder::Transitions;

#[global_allocator]
static HEAP: cap::Cap<System> = cap::Cap::new(System, usize::MAX);

/// The demo, played by its bot until it has made this many records.
fn record(folder: &Path, enemies: u32, records: u64) -> anyhow::Result<PathBuf> {
    let (path, recorder) = (folder.join(format!("{records}.sstrace")), Game::recorder(true));
    recorder.stream_to(&path)?;
    let (mut game, mut bot) = (Game::new(Setup { enemies, seed: 7, bug: None }, recorder.clone())?, Bot::new(7));
    while recorder.stats()?.records < records {
        for _ in 0..50 {
            game.frame(|world| bot.play(world))?;
        }
    }
    game.finish().map(|()| path)
}

/// The best of a few runs.
fn time<T>(runs: usize, mut work: impl FnMut() -> T) -> Duration {
    let once = |_| {
        let start = Instant::now();
        black_box(work());
        start.elapsed()
    };
    (0..runs).map(once).min().unwrap_or_default()
}

/// The peer. It borrows its text and leaves values unparsed, which is as fast as `serde_json` goes.
fn parse(twin: &Path) -> usize {
    #[derive(serde::Deserialize)]
    #[expect(dead_code, reason = "only the parsing is timed")]
    struct Line<'a> {
        #[serde(borrow)]
        record: Option<Cow<'a, str>>,
        frame: Option<u64>,
        machine: Option<&'a str>,
        value: Option<&'a RawValue>,
    }
    let (mut from, mut line, mut count) =
        (BufReader::with_capacity(1 << 20, File::open(twin).unwrap()), String::new(), 0);
    while from.read_line(&mut line).unwrap() > 0 {
        black_box(serde_json::from_str::<Line<'_>>(&line).unwrap());
        line.clear();
        count += 1;
    }
    count
}

fn verdict(what: &str, figure: String, target: &str, met: bool) {
    println!("{what:<34} {figure:<44} target {target}: {}", if met { "met" } else { "MISSED" });
}

fn against_the_peer(big: &Path) -> anyhow::Result<()> {
    let (trace, twin) = (Trace::open(big)?, big.with_extension("jsonl"));
    import::jsonl::write(&trace, File::create(&twin)?)?;
    let (records, frames) = (trace.record_count() as f64, trace.frames());
    let each = |bytes: u64| bytes as f64 / records;
    let (ours, theirs) = (each(big.metadata()?.len()), each(zstd::encode_all(File::open(&twin)?, 3)?.len() as u64));
    verdict(
        "Trace size",
        format!("{ours:.2} B a record, zstd -3 {theirs:.2} B: {:.2}x", ours / theirs),
        "0.5x at most",
        ours <= theirs / 2.0,
    );

    let peer = time(3, || parse(&twin));
    println!("{:<34} {peer:.2?} for {records} records, {} MB", "serde_json", twin.metadata()?.len() / 1_000_000);
    let faster = |what: &str, target: f64, took: Duration| {
        let ratio = peer.div_duration_f64(took);
        verdict(what, format!("{took:.1?}: {ratio:.1}x faster"), &format!("{target}x"), ratio >= target);
    };
    let (open, middle) = (|| Trace::open(big).unwrap(), frames.start().plus(frames.end().0 as i64 / 2));
    let expectations =
        Expectations::open(concat!(env!("CARGO_MANIFEST_DIR"), "/../sample-traces/clean.expect.json"))?.list;
    faster("Open and show a frame", 20.0, time(5, || open().moments(middle, &MachineFilter::default())));
    faster("Open in the window", 20.0, window::time_to_open(big));
    faster("stats, with findings", 4.0, time(3, || findings::with_stats(&open(), &MachineFilter::default())));
    faster("check", 4.0, time(3, || expect::check(&open(), &expectations).unwrap()));
    faster("Import JSON Lines", 1.0, time(2, || Trace::open(&twin).unwrap()));
    Ok(())
}

/// Work that grows faster than its trace shows as a time for each record that grows.
fn growth(traces: &[Trace]) {
    println!(
        "\n{:<22}{}",
        "ns a record, of",
        traces.iter().map(|trace| format!("{:>12}", trace.record_count())).collect::<String>()
    );
    let row = |what: &str, work: &dyn Fn(&Trace)| {
        let each = |trace: &Trace| {
            format!("{:>12.1}", time(2, || work(trace)).as_nanos() as f64 / trace.record_count() as f64)
        };
        println!("{what:<22}{}", traces.iter().map(each).collect::<String>());
    };
    let query = Query::parse("hp < 20").unwrap();
    row("replay", &|trace| trace.replay(trace.frames(), &mut ()));
    row("timeline", &|trace| _ = black_box(Overview::of(trace)));
    row("log", &|trace| {
        trace.replay(trace.frames(), &mut Transitions::new(|transition| _ = black_box(transition.to_string())))
    });
    row("stats", &|trace| _ = black_box(stats::stats(trace)));
    row("search", &|trace| _ = black_box(search::search(trace, &query, usize::MAX)));
    row("why", &|trace| {
        let moments = trace.moments(*trace.frames().end(), &MachineFilter::new(Some("hero")));
        let hero = &moments[0].1.report().unwrap().machine;
        black_box(why::why(trace, hero.id, *trace.frames().end(), hero.chart.find("Roll").unwrap()));
    });
    row("diff", &|trace| _ = black_box(diff::diff(trace, trace)));
    row("clip", &|trace| _ = black_box(clip(trace, trace.frames(), &MachineFilter::new(Some("goblin*")))));
    row("to JSON Lines", &|trace| import::jsonl::write(trace, sink()).unwrap());
    row("to Perfetto", &|trace| export::chrome(trace, sink()).unwrap());
    row("to Parquet", &|trace| export::parquet(trace, sink()).unwrap());
}

fn main() -> anyhow::Result<()> {
    let folder = tempfile::tempdir()?;
    let small = record(folder.path(), 3, 10_000)?;
    let (middle, big) = (record(folder.path(), 1000, 1_000_000)?, record(folder.path(), 1000, 10_000_000)?);
    against_the_peer(&big)?;
    window::compare(&small, &big)?;
    growth(&[Trace::open(small)?, Trace::open(middle)?, Trace::open(big)?]);
    Ok(())
}
