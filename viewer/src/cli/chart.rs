use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Context, bail};
use statescope_analysis::overview::Overview;
use statescope_analysis::stage::{is_chart, open_machine};
use statescope_analysis::{InputError, Trace, chart_text};
use statescope_core::Chart;

use super::{ExitStatus, args, output};

/// Write the chart of a trace, or of any chart file, as JSON or Mermaid
#[derive(Debug, clap::Args)]
#[command(
    after_help = "Examples:\n  statescope chart run.sstrace --machine hero -o hero.json\n  statescope chart door.scxml -o door.mmd\n  statescope chart frog.tscn --machine AnimationTree -o frog.json"
)]
pub struct Args {
    /// A trace or a chart
    file: PathBuf,
    /// Where to write it: .json, or .mmd for Mermaid
    #[arg(short, long, value_name = "OUT")]
    output: PathBuf,
    #[command(flatten)]
    machines: args::MachineArgs,
    #[command(flatten)]
    force: args::ForceArgs,
}

pub fn run(args: &Args) -> anyhow::Result<ExitStatus> {
    let is_json = match args
        .output
        .extension()
        .and_then(|extension| extension.to_str())
        .map(str::to_ascii_lowercase)
        .as_deref()
    {
        Some("json") => true,
        Some("mmd") => false,
        _ => bail!("{} must end in .json, or in .mmd for Mermaid", args.output.display()),
    };
    args::require_other_file(&args.output, &args.file)?;
    let chart = if is_chart(&args.file) {
        let file = open_machine(&args.file, args.machines.machine.as_deref())?;
        output::warn_all(&args.file, &file.warnings);
        // A chart that only draws has labels in place of its expressions.
        if is_json {
            file.runnable().map_err(InputError::of(&args.file))?
        } else {
            output::warn_all(&args.file, &file.unsupported);
            Arc::clone(file.drawing())
        }
    } else {
        args::with_trace(&args.file, |trace| of_trace(trace, args))?
    };
    let text = if is_json {
        output::warn_all(&args.file, &chart_text::json_losses(&chart));
        format!("{:#}\n", chart_text::json(&chart))
    } else {
        chart_text::mermaid(&chart)
    };
    statescope_export::save_text(&text, &args.output, args.force.overwrite())?;
    Ok(ExitStatus::Success)
}

/// The chart that the chosen machines ran last, which must be one.
fn of_trace(trace: &Trace, args: &Args) -> anyhow::Result<Arc<Chart>> {
    let (overview, filter) = (Overview::of(trace), args.machines.filter());
    filter.require(overview.names())?;
    let mut lanes = overview.lanes().iter().filter(|lane| filter.matches(&lane.name));
    let first = lanes.next().context("the trace shows no such machine's chart")?;
    if let Some(other) = lanes.find(|lane| lane.chart != first.chart) {
        bail!("{} and {} have different charts\nhelp: name one with --machine", first.name, other.name);
    }
    trace.charts().get(first.chart).cloned().context("the trace lacks that chart")
}
