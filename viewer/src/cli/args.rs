//! What several commands take, and the opening of their trace.

use std::io::IsTerminal;
use std::path::Path;
use std::time::Duration;

use anyhow::bail;
use crossbeam_channel::RecvTimeoutError;
pub use statescope_analysis::frames::{parse as frame, parse_range as frames};
use statescope_analysis::overview::Overview;
use statescope_analysis::{MachineFilter, Progress, Trace};
use statescope_recorder::Frame;

use super::output;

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
    let trace = Trace::open_watched(path, progress)?.watched(progress);
    let result = work(&trace);
    output::warn_all(path, &trace.warnings());
    result
}

/// Shows a bar on a terminal if the work takes long enough to wonder about.
pub fn with_progress<T>(work: impl FnOnce(&Progress) -> T) -> T {
    let progress = Progress::default();
    if !std::io::stderr().is_terminal() {
        return work(&progress);
    }
    std::thread::scope(|scope| {
        let (_working, ended) = crossbeam_channel::bounded::<()>(0);
        let progress = &progress;
        _ = std::thread::Builder::new().name("progress".into()).spawn_scoped(scope, move || {
            let (mut bar, mut wait) = (None, Duration::from_millis(700));
            while ended.recv_timeout(wait) == Err(RecvTimeoutError::Timeout) {
                let bar = bar.get_or_insert_with(|| {
                    indicatif::ProgressBar::new(100).with_finish(indicatif::ProgressFinish::AndClear)
                });
                bar.set_position((progress.fraction() * 100.0) as u64);
                wait = Duration::from_millis(100);
            }
        });
        work(progress)
    })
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
        bail!("the trace has frames {} to {}, and not {frame}", frames.start(), frames.end());
    }
    Ok(())
}

/// Fails, with a suggestion, if no machine of the trace has such a name. Call it when a command has found nothing.
pub fn require_machine(trace: &Trace, machines: &MachineFilter) -> anyhow::Result<()> {
    if *machines != MachineFilter::default() {
        machines.require(Overview::of(trace).lanes().iter().map(|lane| &lane.name))?;
    }
    Ok(())
}
