//! Dumps that the recorder writes by itself, into a folder that it keeps small.

use std::collections::HashSet;
use std::fs::File;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use statescope_trace::{Breakpoint, Frame};

use super::{list, now_micros, ownership, remove_old, write_new};
use crate::error::Error;
use crate::history::History;

const PREFIX: &str = "dump-";
const EXTENSION: &str = ".sstrace";

/// When and where to dump the ring; see [`Recorder::dump_on`](crate::Recorder::dump_on).
#[derive(Clone, Debug)]
pub struct Dumps {
    /// Where. It is created if need be.
    pub folder: PathBuf,
    /// Whether a panic on any thread dumps. On by default.
    pub on_panic: bool,
    /// Each dumps at the end of a frame in which it is met. None by default.
    pub triggers: Vec<Breakpoint>,
    /// The least time between two dumps by one trigger, or one line that panics, as a fault tends to repeat.
    /// 3,600 frames by default.
    pub rest_frames: u64,
    /// Dumps that were written here are deleted to keep to this many: those of a run's later panics first, and
    /// then the oldest. 20 by default.
    pub most_files: usize,
    /// And to this many bytes, but never the newest, nor that of this run's first panic. 256 MiB by default.
    pub most_bytes: u64,
}

impl Dumps {
    /// Dumps into `folder` on a panic.
    pub fn into_folder(folder: impl Into<PathBuf>) -> Self {
        let folder = folder.into();
        Self { folder, on_panic: true, triggers: Vec::new(), rest_frames: 3600, most_files: 20, most_bytes: 256 << 20 }
    }

    /// Adds a trigger.
    pub fn on(mut self, trigger: impl Into<Breakpoint>) -> Self {
        self.triggers.push(trigger.into());
        self
    }

    /// The first frame in which what dumped in `frame` may dump again.
    pub(crate) fn end_of_rest(&self, frame: Frame) -> Frame {
        Frame(frame.0.saturating_add(self.rest_frames.max(1)))
    }

    pub(crate) fn save(&self, history: &History, reason: DumpReason) -> Result<PathBuf, Error> {
        // Threads often panic together. Each dump must be whole before the folder is measured.
        static WRITING: Mutex<()> = Mutex::new(());
        let _writing = WRITING.lock().unwrap_or_else(PoisonError::into_inner);
        let name = format!("{PREFIX}{}-{}-frame-{}{EXTENSION}", now_micros(), reason.word(), history.last_frame());
        let path = self.folder.join(name);
        write_new(&path, |out| history.write(ownership::begin(out, &history.run, &path)?))?;
        self.prune(&path, history.run.run);
        Ok(path)
    }

    /// Deletes dumps beyond the limits. A dump that was renamed, moved or copied is no longer one.
    fn prune(&self, newest: &Path, this_run: u64) {
        let mut files = list(&self.folder, parse_name);
        files.sort_by_key(|((time, _), _)| *time);
        let (mut dumps, mut panicked_runs) = (Vec::new(), HashSet::new());
        for ((_, reason), path) in files {
            let Ok(file) = File::open(&path) else { continue };
            let (Some(run), Ok(about)) = (ownership::own_run(&file, &path), file.metadata()) else { continue };
            let is_first_panic = (reason == DumpReason::Panic).then(|| panicked_runs.insert(run.run));
            let priority = match (is_first_panic, run.run == this_run) {
                _ if path == newest => Priority::Kept,
                (Some(true), true) => Priority::Kept,
                (Some(false), true) => Priority::LaterPanicOfThisRun,
                (Some(false), false) => Priority::LaterPanicOfAnotherRun,
                _ => Priority::Normal,
            };
            dumps.push((priority, about.len(), path));
        }
        // The sort is stable, so the oldest of each priority go first.
        dumps.sort_by_key(|(priority, ..)| *priority);
        let (mut count, mut total) = (dumps.len(), dumps.iter().map(|(_, bytes, _)| bytes).sum::<u64>());
        for (priority, bytes, path) in dumps {
            if priority != Priority::Kept && (count > self.most_files || total > self.most_bytes) {
                remove_old(&path);
                (count, total) = (count - 1, total - bytes);
            }
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum DumpReason {
    Panic,
    Trigger,
}

impl DumpReason {
    fn word(self) -> &'static str {
        match self {
            Self::Panic => "panic",
            Self::Trigger => "trigger",
        }
    }
}

/// The order in which dumps are deleted. A run's first panic is often the cause of its others.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Priority {
    LaterPanicOfThisRun,
    LaterPanicOfAnotherRun,
    Normal,
    Kept,
}

/// When and why a dump was written, if this is the name of one.
fn parse_name(name: &str) -> Option<(u128, DumpReason)> {
    let mut parts = name.strip_prefix(PREFIX)?.strip_suffix(EXTENSION)?.split('-');
    let (time, word) = (parts.next()?.parse().ok()?, parts.next()?);
    Some((time, [DumpReason::Panic, DumpReason::Trigger].into_iter().find(|reason| reason.word() == word)?))
}
