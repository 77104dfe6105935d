use std::path::PathBuf;

use anyhow::ensure;
use statescope_analysis::clip;
use statescope_analysis::coverage::Coverage;

use super::{ExitStatus, args};
use statescope_export::{format_of, save};

/// Convert a trace, or clip it; a clip keeps its frame numbers
#[derive(Debug, clap::Args)]
#[command(after_help = "Examples:\n  statescope convert run.sstrace run.jsonl\n  \
    statescope convert run.sstrace bug.sstrace --machine hero --frames 400..450")]
pub struct Args {
    /// A trace: .sstrace, JSON Lines, an XState capture or a console log
    #[arg(value_name = "IN")]
    input: PathBuf,
    /// Where to write; its extension picks the format: .sstrace, .jsonl, .json (Perfetto) or .parquet
    #[arg(value_name = "OUT")]
    output: PathBuf,
    #[command(flatten)]
    force: args::ForceArgs,
    #[command(flatten)]
    machines: args::MachineArgs,
    #[command(flatten)]
    frames: args::FrameArgs,
}

pub fn run(args: &Args) -> anyhow::Result<ExitStatus> {
    args::require_other_file(&args.output, &args.input)?;
    format_of(&args.output)?;
    args::with_trace(&args.input, |trace| {
        if args.machines.machine.is_none() && args.frames.frames.is_none() {
            return save(trace, &args.output, args.force.overwrite());
        }
        let machines = args.machines.filter();
        args::require_frames(trace, &args.frames.range())?;
        let clip = clip(trace, args.frames.range(), &machines);
        ensure!(!clip.is_empty(), "those frames are in blocks that are damaged");
        // A machine brings its chart, unless it is unknown throughout.
        if clip.charts().iter().next().is_none() {
            args::require_machine(trace, &machines)?;
            ensure!(!Coverage::of(&clip).is_whole(), "no such machine exists in those frames");
        }
        save(&clip, &args.output, args.force.overwrite())
    })?;
    Ok(ExitStatus::Success)
}
