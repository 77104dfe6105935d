use std::path::PathBuf;

use anyhow::ensure;
use serde_json::json;
use statescope_analysis::expect::{self, Expectations};
use statescope_analysis::overview::Overview;

use super::output::{Output, PLAIN};
use super::{ExitStatus, args};
use statescope_analysis::words::counted;
use statescope_export::{check_overwrite, save_text};

/// Save what happened as expectations, to edit into what should happen
#[derive(Debug, clap::Args)]
#[command(after_help = "Example:\n  statescope expect run.sstrace --machine hero --frames 420..450 -o run.expect.json")]
pub struct Args {
    /// The trace
    trace: PathBuf,
    #[command(flatten)]
    machines: args::MachineArgs,
    #[command(flatten)]
    frames: args::FrameArgs,
    /// Write them here, and not to standard output
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    #[command(flatten)]
    force: args::ForceArgs,
    /// Print them as JSON on one line
    #[arg(long)]
    json: bool,
}

pub fn run(args: &Args, out: &mut Output) -> anyhow::Result<ExitStatus> {
    if let Some(path) = &args.output {
        args::require_other_file(path, &args.trace)?;
        check_overwrite(path, args.force.overwrite())?;
    }
    let (filter, frames) = (args.machines.filter(), args.frames.range());
    let list = args::with_trace(&args.trace, |trace| {
        let overview = Overview::of(trace);
        filter.require(overview.names())?;
        let machines: Vec<_> =
            overview.lanes().iter().filter(|lane| filter.matches(&lane.name)).map(|lane| lane.id).collect();
        let list = expect::from_machines(trace, &machines, frames);
        ensure!(!list.is_empty(), "nothing is known of those frames; the trace has {}", args::span(&trace.frames()));
        Ok(list)
    })?;
    if let Some(path) = &args.output {
        save_text(&Expectations::to_text(&list), path, args.force.overwrite())?;
    }
    match &args.output {
        _ if args.json => out.json(&json!({"expect": list})),
        Some(path) => out.line(
            PLAIN,
            format_args!("wrote {} to {}", counted(list.len(), "expectation", "expectations"), path.display()),
        ),
        None => {
            for line in Expectations::to_text(&list).lines() {
                out.json_text(line);
            }
        }
    }
    Ok(ExitStatus::Success)
}
