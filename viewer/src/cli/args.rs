//! What several commands take, and the opening of their trace.

use std::io::IsTerminal;
use std::ops::RangeInclusive;
use std::path::Path;
use std::time::Duration;

use anyhow::{bail, ensure};
use crossbeam_channel::RecvTimeoutError;
use statescope_analysis::overview::Overview;
use statescope_analysis::{MachineFilter, Progress, Trace};
use statescope_recorder::Frame;

use super::output;

/// `A..B`, which includes B; either end may be left out, and `N` is one frame.
pub fn frames(text: &str) -> anyhow::Result<RangeInclusive<Frame>> {
    let (first, last) = text.split_once("..").unwrap_or((text, text));
    let end = |text: &str, open: Frame| if text.trim().is_empty() { Ok(open) } else { frame(text) };
    let range = end(first, *Frame::ALL.start())?..=end(last.trim_start_matches('='), *Frame::ALL.end())?;
    ensure!(!range.is_empty(), "the range ends before it begins");
    Ok(range)
}

pub fn frame(text: &str) -> anyhow::Result<Frame> {
    text.trim().parse().map(Frame).map_err(|_| anyhow::anyhow!("{text:?} is not a frame's number"))
}

/// Opens a trace and works on it, with progress on a terminal. Its warnings come once the work has found them all.
pub fn with_trace<T>(path: &Path, work: impl FnOnce(&Trace) -> anyhow::Result<T>) -> anyhow::Result<T> {
    with_progress(|progress| {
        let trace = Trace::open_watched(path, progress)?.watched(progress);
        let result = work(&trace);
        trace.warnings().iter().for_each(|warning| output::warn(format_args!("{}: {warning}", path.display())));
        result
    })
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
