//! What several commands take, and the opening of their trace.

use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};

use anyhow::bail;
use statescope_analysis::coverage::{Unseen, UnseenCause};
pub use statescope_analysis::frames::parse as frame;
use statescope_analysis::overview::Overview;
use statescope_analysis::stage::{is_chart, open_chart};
use statescope_analysis::{MachineFilter, Progress, Trace, frames};
use statescope_export::Overwrite;
pub use statescope_import::with_host;
use statescope_trace::Frame;

use super::output;
use super::progress::with_progress;

#[derive(Debug, clap::Args)]
pub struct MachineArgs {
    /// Only machines of this name; `*` stands for any text
    #[arg(long, value_name = "M")]
    pub machine: Option<String>,
}

impl MachineArgs {
    pub fn filter(&self) -> MachineFilter {
        MachineFilter::new(self.machine.as_deref())
    }
}

#[derive(Debug, clap::Args)]
pub struct FrameArgs {
    /// Only these frames, B included
    #[arg(long, alias = "frame", value_name = "A..B", value_parser = frames::parse_range)]
    pub frames: Option<RangeInclusive<Frame>>,
}

impl FrameArgs {
    pub fn range(&self) -> RangeInclusive<Frame> {
        self.frames.clone().unwrap_or(Frame::ALL)
    }
}

#[derive(Debug, clap::Args)]
pub struct ForceArgs {
    /// Replace the output file even if it is a recording, a chart or anything else that could not be made again
    #[arg(long, requires = "output")]
    force: bool,
}

impl ForceArgs {
    pub fn overwrite(&self) -> Overwrite {
        if self.force { Overwrite::Force } else { Overwrite::Reproducible }
    }
}

/// `frames 0 to 1800`.
pub fn span(frames: &RangeInclusive<Frame>) -> String {
    format!("frames {} to {}", frames.start(), frames.end())
}

/// Opens a trace and works on it, with progress on a terminal.
pub fn with_trace<T>(path: &Path, work: impl FnOnce(&Trace) -> anyhow::Result<T>) -> anyhow::Result<T> {
    with_progress(|progress| with_watched_trace(path, progress, work))
}

/// Opens a trace and works on it. Its warnings come once the work has found them all.
pub fn with_watched_trace<T>(
    path: &Path,
    progress: &Progress,
    work: impl FnOnce(&Trace) -> anyhow::Result<T>,
) -> anyhow::Result<T> {
    let trace = match Trace::open_with(path, super::reading::options(), progress) {
        Err(_) if is_chart(path) && open_chart(path).is_ok() => bail!(
            "{}: it is a chart, and not a trace\nhelp: `statescope run CHART --script FILE -o TRACE` records one",
            path.display()
        ),
        opened => opened?.watched(progress),
    };
    if trace.run.simulated {
        output::note(format_args!("{} is a simulated run, and not a recording of a game", path.display()));
    }
    if let Some(summary) = &trace.summary {
        output::note(format_args!("{}: {summary}", path.display()));
    }
    let result = work(&trace);
    output::warn_all(path, &trace.warnings());
    result
}

/// Fails if writing `output` would replace `input`.
pub fn require_other_file(output: &Path, input: &Path) -> anyhow::Result<()> {
    if output.canonicalize().is_ok_and(|output| input.canonicalize().is_ok_and(|input| input == output)) {
        bail!("{} is the file being read\nhelp: write to another file", output.display());
    }
    Ok(())
}

/// Fails if the trace does not reach `frame`.
pub fn require_frame(trace: &Trace, frame: Frame) -> anyhow::Result<()> {
    let frames = trace.frames();
    if !frames.contains(&frame) {
        bail!("the trace has {}, and not {frame}", span(&frames));
    }
    Ok(())
}

/// Fails if the trace has none of `frames`.
pub fn require_frames(trace: &Trace, frames: &RangeInclusive<Frame>) -> anyhow::Result<()> {
    let known = trace.frames();
    if frames.start() > known.end() || frames.end() < known.start() {
        bail!("the trace has {}, and none of those asked for", span(&known));
    }
    Ok(())
}

/// `--frames 400..450`.
pub fn frames_option(frames: &RangeInclusive<Frame>) -> String {
    format!("--frames {}..{}", frames.start(), frames.end())
}

/// Warns of what a trace does not show. Opening it has warned of an unclosed end already.
pub fn warn_unseen(trace: &Trace, unseen: &[Unseen]) {
    for unseen in unseen.iter().filter(|unseen| unseen.cause != UnseenCause::NotClosed) {
        trace.warn(unseen.to_string());
    }
}

/// Fails, with a suggestion, if no machine of the trace has such a name. Call it when a command has found nothing.
pub fn require_machine(trace: &Trace, machines: &MachineFilter) -> anyhow::Result<()> {
    if *machines != MachineFilter::default() {
        machines.require(Overview::of(trace).names())?;
    }
    Ok(())
}

/// The files that a pattern names, as Windows' shells leave that to the program; else the path itself.
pub fn expand_pattern(path: &Path) -> Vec<PathBuf> {
    let found = path.to_str().filter(|_| !path.exists()).and_then(|pattern| glob::glob(pattern).ok());
    let files: Vec<PathBuf> = found.into_iter().flatten().flatten().collect();
    if files.is_empty() { vec![path.to_owned()] } else { files }
}
