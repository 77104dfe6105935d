use std::io;
use std::sync::Arc;

use crossbeam_channel::{Receiver, Sender, bounded};
use statescope_trace::{BreakpointWatcher, Frame, World};

use crate::error::{BackgroundErrors, Error};
use crate::files::{DumpReason, Dumps};
use crate::history::History;
use crate::pacing::WaitPolicy;
use crate::thread::spawn;

/// How many dumps may wait for the disk.
const MAX_WAITING: usize = 4;

/// Watches for the triggers of [`Dumps`], and has a thread write their dumps.
pub(crate) struct Triggers {
    pub(super) watcher: BreakpointWatcher,
    dumps: Arc<Dumps>,
    /// By trigger, the first frame in which it may dump.
    rest_ends: Vec<Frame>,
    histories: Sender<History>,
    /// Disconnects once the thread has written all and ended.
    thread_alive: Receiver<()>,
    errors: BackgroundErrors,
}

impl Triggers {
    pub(super) fn start(dumps: Arc<Dumps>, world: &World, errors: BackgroundErrors) -> Result<Self, Error> {
        let ((histories, to_save), (alive, thread_alive)) = (bounded(MAX_WAITING), bounded::<()>(0));
        let (settings, failures) = (Dumps::clone(&dumps), errors.clone());
        spawn("statescope-dumps", move || {
            let _alive = alive;
            for history in to_save {
                match settings.save(&history, DumpReason::Trigger) {
                    Ok(path) => log::info!("the trace is in {}", path.display()),
                    Err(error) => failures.add(error),
                }
            }
        })?;
        let watcher = BreakpointWatcher::starting_at(dumps.triggers.clone(), world);
        Ok(Self { watcher, rest_ends: vec![Frame(0); dumps.triggers.len()], dumps, histories, thread_alive, errors })
    }

    /// The triggers that were met and have rested, in words.
    pub(super) fn take_due(&mut self) -> Option<String> {
        let mut met = Vec::new();
        for hit in self.watcher.take_hits() {
            if hit.frame >= self.rest_ends[hit.breakpoint] {
                self.rest_ends[hit.breakpoint] = self.dumps.end_of_rest(hit.frame);
                met.push(self.dumps.triggers[hit.breakpoint].to_string());
            }
        }
        (!met.is_empty()).then(|| met.join("; "))
    }

    /// Hands a dump to the thread.
    pub(super) fn dump(&self, history: History, waiting: &WaitPolicy) {
        waiting.retry(|| (!self.histories.is_full()).then_some(()));
        if self.histories.try_send(history).is_err() {
            let cause = io::Error::new(io::ErrorKind::TimedOut, "it does not keep up, so a dump was left out");
            self.errors.add(Error::writing(&self.dumps.folder, cause));
        }
    }

    /// Returns a channel that disconnects once the last dump is written.
    pub fn close(self) -> Receiver<()> {
        self.thread_alive
    }
}
