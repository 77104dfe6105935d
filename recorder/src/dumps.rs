//! Dumps that the recorder writes by itself, on a trigger or a panic, into a folder that it keeps small.

use std::fs;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError, Weak};
use std::time::{Duration, SystemTime};

use crossbeam_channel::{Receiver, Sender, bounded};

use crate::error::Errors;
use crate::history::History;
use crate::recorder::clip;
use crate::worker::{self, Jobs};
use crate::{Error, spawn};
use statescope_trace::{Breakpoint, BreakpointWatcher, Frame, World};

const PREFIX: &str = "dump-";
const EXTENSION: &str = ".sstrace";
/// How long a panic waits for the worker before it goes on without a dump.
const PANIC_PATIENCE: Duration = Duration::from_secs(5);

/// When and where to dump the ring; see [`Recorder::dump_on`](crate::Recorder::dump_on).
#[derive(Clone, Debug)]
pub struct Dumps {
    /// Where. It is created if need be.
    pub folder: PathBuf,
    /// Whether a panic on any thread dumps. On by default.
    pub on_panic: bool,
    /// Each dumps at the end of a frame in which it is met. None by default.
    pub triggers: Vec<Breakpoint>,
    /// How long a trigger rests after it has dumped, as a fault tends to repeat. 3,600 frames by default.
    pub rest_frames: u64,
    /// The oldest dumps are deleted to keep to this many. 20 by default.
    pub most_files: usize,
    /// And to this many bytes, but never the newest. 256 MiB by default.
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

    fn save(&self, history: History, reason: &str) -> Result<PathBuf, Error> {
        // Threads often panic together. Each dump must be whole before the folder is measured.
        static WRITING: Mutex<()> = Mutex::new(());
        let _writing = WRITING.lock().unwrap_or_else(PoisonError::into_inner);
        let now = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default();
        let name = format!("{PREFIX}{}-{reason}-frame-{}{EXTENSION}", now.as_micros(), history.last_frame());
        let path = self.folder.join(name);
        history.save(&path)?;
        self.prune(&path).map_err(|cause| Error::writing(&self.folder, cause))?;
        Ok(path)
    }

    /// Deletes the oldest dumps beyond the limits. A dump that was renamed is no longer one.
    fn prune(&self, newest: &Path) -> io::Result<()> {
        let mut dumps = Vec::new();
        for entry in fs::read_dir(&self.folder)? {
            let entry = entry?;
            if let (Some(time), Ok(about)) = (entry.file_name().to_str().and_then(dump_time), entry.metadata()) {
                dumps.push((entry.path() == newest, time, about.len(), entry.path()));
            }
        }
        dumps.sort_by(|a, b| b.cmp(a));
        let mut total = 0;
        for (index, (is_newest, _, bytes, path)) in dumps.into_iter().enumerate() {
            total += bytes;
            if !is_newest && (index >= self.most_files || total > self.most_bytes) {
                fs::remove_file(path)?;
            }
        }
        Ok(())
    }
}

/// When a dump was written, if this is the name of one.
fn dump_time(name: &str) -> Option<u128> {
    match name.strip_prefix(PREFIX)?.strip_suffix(EXTENSION)?.split('-').collect::<Vec<_>>()[..] {
        [time, "panic" | "trigger", "frame", frame] if frame.parse::<u64>().is_ok() => time.parse().ok(),
        _ => None,
    }
}

/// The worker's part: it watches for the triggers, and has a thread write their dumps.
pub(crate) struct Triggers {
    pub watch: BreakpointWatcher,
    dumps: Arc<Dumps>,
    /// By trigger, the first frame in which it may dump.
    rested: Vec<Frame>,
    histories: Sender<History>,
    /// Disconnects once the thread has written all and ended.
    writing: Receiver<()>,
    errors: Errors,
}

impl Triggers {
    pub fn start(dumps: Dumps, world: &World, errors: Errors) -> Result<Self, Error> {
        let ((histories, to_save), (is_writing, writing)) = (bounded(4), bounded::<()>(0));
        let dumps = Arc::new(dumps);
        let (settings, failures) = (Dumps::clone(&dumps), errors.clone());
        spawn("statescope-dumps", move || {
            let _is_writing = is_writing;
            for history in to_save {
                match settings.save(history, "trigger") {
                    Ok(path) => log::info!("the trace is in {}", path.display()),
                    Err(error) => failures.add(error),
                }
            }
        })?;
        let (watch, rested) =
            (BreakpointWatcher::starting_at(dumps.triggers.clone(), world), vec![Frame(0); dumps.triggers.len()]);
        Ok(Self { watch, dumps, rested, histories, writing, errors })
    }

    /// The triggers that were met and have rested, in words.
    pub fn due(&mut self) -> Option<String> {
        let mut met = Vec::new();
        for hit in self.watch.take_hits() {
            if hit.frame >= self.rested[hit.breakpoint] {
                self.rested[hit.breakpoint] = Frame(hit.frame.0.saturating_add(self.dumps.rest_frames.max(1)));
                met.push(self.dumps.triggers[hit.breakpoint].to_string());
            }
        }
        (!met.is_empty()).then(|| met.join("; "))
    }

    /// Hands a dump to the thread, waiting for it only if `is_patient`.
    pub fn dump(&self, history: History, is_patient: bool) {
        if self.histories.send_timeout(history, if is_patient { Duration::MAX } else { Duration::ZERO }).is_err() {
            let cause = io::Error::new(io::ErrorKind::TimedOut, "it does not keep up, so a dump was left out");
            self.errors.add(Error::writing(&self.dumps.folder, cause));
        }
    }

    /// Returns a channel that disconnects once the last dump is written.
    pub fn close(self) -> Receiver<()> {
        self.writing
    }

    /// Returns what adds the panic hook, if the dumps ask for one. The hook does nothing once these triggers are gone.
    pub fn panic_hook(&self, jobs: Jobs) -> impl FnOnce() + use<> {
        let (wanted, dumps) = (self.dumps.on_panic, Arc::downgrade(&self.dumps));
        move || {
            if wanted {
                let earlier = std::panic::take_hook();
                std::panic::set_hook(Box::new(move |panic| {
                    // First, as a crash reporter's hook may end the process.
                    dump_panic(&dumps, &jobs, &panic.to_string());
                    earlier(panic);
                }));
            }
        }
    }
}

fn dump_panic(dumps: &Weak<Dumps>, jobs: &Jobs, message: &str) {
    let Some(dumps) = dumps.upgrade().filter(|_| std::thread::current().name() != Some(worker::THREAD_NAME)) else {
        return;
    };
    let note = clip(message).to_owned();
    let history = jobs.ask_within(PANIC_PATIENCE, move |worker| {
        worker.journal.note(&note);
        worker.journal.history()
    });
    // Beside the panic's own message. A logger may be what panicked, and a hook must not panic again.
    _ = match history.and_then(|history| dumps.save(history, "panic")) {
        Ok(path) => io::Write::write_fmt(&mut io::stderr(), format_args!("the trace is in {}\n", path.display())),
        Err(error) => io::Write::write_fmt(&mut io::stderr(), format_args!("no trace was dumped: {error}\n")),
    };
}
