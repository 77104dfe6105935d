use std::fs::File;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use anyhow::{Context, bail, ensure};
use serde_json::json;
use statescope_recorder::live::{DEFAULT_ADDR, Link, LinkEvent};
use statescope_trace::format::{BlockKind, BlockWriter, RunInfo};

use super::output::{self, Output, PLAIN};
use super::{ExitStatus, args, recording, window};
use crate::Start;

/// Attach to a running game
#[derive(Debug, clap::Args)]
#[command(after_help = "Examples:\n  statescope connect\n  statescope connect 127.0.0.1:9000 -o playtest.sstrace")]
pub struct Args {
    /// Where the game serves: a port on this computer, or HOST:PORT
    #[arg(default_value_t = DEFAULT_ADDR.to_string())]
    addr: String,
    /// Record here, without a window, until the game ends or Ctrl+C
    #[arg(short, long, value_name = "TRACE")]
    output: Option<PathBuf>,
    /// The game's token, if it has one
    #[arg(long, env = "STATESCOPE_TOKEN", hide_env_values = true)]
    token: Option<String>,
    /// With -o: how long to keep trying while no game answers
    #[arg(long, value_name = "SECONDS", default_value_t = 2, requires = "output")]
    wait: u32,
    /// With -o: print the summary as JSON
    #[arg(long, requires = "output")]
    json: bool,
}

pub fn run(args: Args, out: &mut Output) -> anyhow::Result<ExitStatus> {
    let addr = args::with_host(&args.addr);
    let Some(path) = &args.output else { return window::open(Start::Game(addr, args.token)) };
    recording::require_new(path)?;
    let (frames, records) = record(&Link::connect(&addr, args.token), path, Duration::from_secs(args.wait.into()))?;
    recording::finish(path, 1)?;
    if args.json {
        out.json(&json!({"trace": path, "last_frame": frames, "records": records}))
    } else {
        out.line(PLAIN, format_args!("{}: {records} records, up to frame {frames}", path.display()))
    }
    Ok(ExitStatus::Success)
}

/// Returns the last frame and the count of records.
fn record(link: &Link, path: &Path, wait: Duration) -> anyhow::Result<(u64, u64)> {
    let cannot_write = || recording::cannot_write(path);
    let (interrupt, interrupted) = crossbeam_channel::bounded(1);
    ctrlc::set_handler(move || _ = interrupt.try_send(())).context("cannot catch Ctrl+C")?;
    let next =
        || crossbeam_channel::select! { recv(link.events()) -> event => event.ok(), recv(interrupted) -> _ => None };
    let (mut open, mut heard, mut totals) = (None::<(RunInfo, BlockWriter<File>)>, Instant::now(), (0, 0));
    while let Some(event) = next() {
        match (event, &mut open) {
            (LinkEvent::Connected(run), None) => {
                let writer = BlockWriter::new(recording::create(path)?, &run).with_context(cannot_write)?;
                open = Some((run, writer));
            }
            (LinkEvent::Connected(run), Some((first, _))) if run != *first => {
                output::warn("the game was restarted, and its new run is not recorded");
                break;
            }
            (LinkEvent::Block(block), Some((_, writer))) => {
                writer.write(&block).with_context(cannot_write)?;
                let header = block.header();
                totals = (totals.0.max(header.last.0), totals.1 + u64::from(header.records));
                if header.kind == BlockKind::END {
                    break;
                }
            }
            (LinkEvent::Silent, _) => {
                output::warn("the game does not answer, and may be stopped in a debugger; waiting for it, or Ctrl+C");
            }
            (LinkEvent::Disconnected(_), _) if heard.elapsed() < wait => continue,
            (LinkEvent::Disconnected(why), None) => {
                bail!(
                    "{why}\nhelp: start the game with `recorder.serve(..)`, or the demo with `arena --serve`; --wait keeps trying for longer"
                )
            }
            (LinkEvent::Disconnected(why), Some(_)) => {
                output::warn(format_args!("the game went away without closing its recording ({why})"));
                break;
            }
            _ => {}
        }
        heard = Instant::now();
    }
    ensure!(open.is_some(), "no game answered, so nothing was recorded");
    Ok(totals)
}
