use std::path::PathBuf;
use std::time::{Duration, Instant};

use anyhow::{Context, bail};
use serde_json::json;
use statescope_export::RecordingFile;
use statescope_recorder::live::{DEFAULT_ADDR, Link, LinkEvent};
use statescope_trace::format::{BlockKind, BlockWriter, RunInfo};

use super::output::{self, Output, PLAIN};
use super::{ExitStatus, args, window};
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
    #[command(flatten)]
    force: args::ForceArgs,
    /// The game's token, if it has one
    #[arg(long, env = "STATESCOPE_TOKEN", hide_env_values = true)]
    token: Option<String>,
    /// With -o: how long to keep trying while no game answers, at the start or after the link breaks
    #[arg(long, value_name = "SECONDS", default_value_t = 2, requires = "output")]
    wait: u32,
    /// With -o: print the summary as JSON
    #[arg(long, requires = "output")]
    json: bool,
}

pub fn run(args: Args, out: &mut Output) -> anyhow::Result<ExitStatus> {
    let addr = args::with_host(&args.addr);
    let Some(path) = &args.output else { return window::open(Start::Game(addr, args.token)) };
    let mut file = RecordingFile::create(path, args.force.overwrite())?;
    let (interrupt, interrupted) = crossbeam_channel::bounded(1);
    ctrlc::set_handler(move || _ = interrupt.try_send(())).context("cannot catch Ctrl+C")?;
    let link = Link::connect(&addr, args.token);
    let events = std::iter::from_fn(
        || crossbeam_channel::select! { recv(link.events()) -> event => event.ok(), recv(interrupted) -> _ => None },
    );
    let Summary { was_connected, last_frame, records, failure } =
        record(events, &mut file, Duration::from_secs(args.wait.into()))
            .with_context(|| format!("cannot write {}", path.display()))?;
    if !was_connected {
        bail!(
            "{}\nhelp: start the game with `recorder.serve(..)`, or the demo with `arena --serve`; --wait keeps trying for longer",
            failure.as_deref().unwrap_or("no game answered, so nothing was recorded")
        );
    }

    file.finish(1)?;
    if args.json {
        out.json(&json!({"trace": path, "last_frame": last_frame, "records": records, "broke_off": failure.is_some()}));
    } else {
        out.line(PLAIN, format_args!("{}: {records} records, up to frame {last_frame}", path.display()));
    }
    if let Some(why) = failure {
        bail!(
            "the link was lost before the game closed its recording ({why})\n\
             {} is kept; what happened from frame {last_frame} on may be missing",
            path.display()
        );
    }
    Ok(ExitStatus::Success)
}

/// What was recorded, and how it ended.
#[derive(Default)]
struct Summary {
    was_connected: bool,
    last_frame: u64,
    records: u64,
    /// Why the link was down at the end. None if the game closed its recording, or the user stopped a working link.
    failure: Option<String>,
}

/// Records one run, until it ends, the events do, or the link has been down for `wait`.
fn record(
    events: impl Iterator<Item = LinkEvent>,
    file: &mut RecordingFile,
    wait: Duration,
) -> std::io::Result<Summary> {
    let (mut summary, mut file) = (Summary::default(), Some(file));
    let (mut open, mut down_since) = (None::<(RunInfo, BlockWriter<_>)>, None);
    for event in events {
        match (event, &mut open) {
            (LinkEvent::Connected(run), Some((first, _))) if run != *first => {
                summary.failure = Some("the game was restarted, and its new run is not recorded".to_owned());
                break;
            }
            (LinkEvent::Connected(run), _) => {
                if let Some(file) = file.take() {
                    open = Some((run.clone(), BlockWriter::new(file, &run)?));
                }
                (summary.was_connected, summary.failure, down_since) = (true, None, None);
            }
            (LinkEvent::Block(block), Some((_, writer))) => {
                writer.write(&block)?;
                let header = block.header();
                summary.last_frame = summary.last_frame.max(header.last.0);
                summary.records += u64::from(header.records);
                if header.kind == BlockKind::END {
                    break;
                }
            }
            (LinkEvent::Silent, _) => {
                output::warn("the game does not answer, and may be stopped in a debugger; waiting for it, or Ctrl+C");
            }
            (LinkEvent::Disconnected(why), _) => {
                if summary.was_connected && down_since.is_none() && !wait.is_zero() {
                    output::warn(format_args!("the link is down ({why}); trying again for {} s", wait.as_secs()));
                }
                summary.failure = Some(why);
                if down_since.get_or_insert_with(Instant::now).elapsed() >= wait {
                    break;
                }
            }
            _ => {}
        }
    }
    Ok(summary)
}
