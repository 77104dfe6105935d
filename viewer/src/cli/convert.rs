use std::ops::RangeInclusive;
use std::path::PathBuf;

use anyhow::{bail, ensure};
use statescope_analysis::{MachineFilter, clip};
use statescope_recorder::Frame;

use super::{Verdict, args};
use crate::export::{format_of, save};

/// Convert or clip a trace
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
    /// Keep only the machines of this name; * stands for any text
    #[arg(long, value_name = "M")]
    machine: Option<String>,
    /// Keep only these frames, B included; they keep their numbers
    #[arg(long, value_name = "A..B", value_parser = args::frames)]
    frames: Option<RangeInclusive<Frame>>,
}

pub fn run(args: &Args) -> anyhow::Result<Verdict> {
    let is_same =
        args.output.canonicalize().is_ok_and(|output| args.input.canonicalize().is_ok_and(|input| input == output));
    ensure!(!is_same, "{} is the trace being read\nhelp: write to another file", args.output.display());
    format_of(&args.output)?;
    args::with_trace(&args.input, |trace| {
        if args.machine.is_none() && args.frames.is_none() {
            return save(trace, &args.output);
        }
        let machines = MachineFilter::new(args.machine.as_deref());
        let clip = clip(trace, args.frames.clone().unwrap_or(Frame::ALL), &machines);
        if clip.is_empty() {
            bail!(
                "the trace has frames {} to {}, and none of those asked for",
                trace.frames().start(),
                trace.frames().end()
            );
        }
        // Only a machine brings its chart.
        if clip.charts().iter().next().is_none() {
            args::require_machine(trace, &machines)?;
            bail!("no such machine exists in those frames");
        }
        save(&clip, &args.output)
    })?;
    Ok(Verdict::Fine)
}
