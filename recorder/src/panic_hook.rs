//! Dumps the ring when the game panics.

use std::io::{self, Write};
use std::panic::{self, PanicHookInfo};
use std::sync::{Arc, Mutex, PoisonError, Weak};
use std::time::Duration;

use rustc_hash::FxHashMap;
use statescope_trace::Frame;

use crate::files::{DumpReason, Dumps};
use crate::options::truncate;
use crate::queue::Sink;
use crate::worker::WorkerHandle;

/// How long a panic waits for the worker before it goes on without a dump.
const WORKER_TIMEOUT: Duration = Duration::from_secs(5);

struct PanicHook {
    dumps: Weak<Dumps>,
    worker: WorkerHandle,
    /// By the place in the game's code, the first frame in which a panic there may dump again.
    rest_ends: Arc<Mutex<FxHashMap<String, Frame>>>,
}

/// Adds a hook in front of the present one. It does nothing once `dumps` is dropped.
pub(crate) fn install(dumps: Weak<Dumps>, worker: WorkerHandle) {
    let (hook, earlier) = (PanicHook { dumps, worker, rest_ends: Arc::default() }, panic::take_hook());
    panic::set_hook(Box::new(move |panic| {
        // First, as a crash reporter's hook may end the process.
        hook.dump(panic);
        earlier(panic);
    }));
}

impl PanicHook {
    fn dump(&self, panic: &PanicHookInfo<'_>) {
        let Some(dumps) = self.dumps.upgrade().filter(|_| !WorkerHandle::is_on_worker()) else { return };
        let note = truncate(&panic.to_string()).to_owned();
        let place = panic.location().map(ToString::to_string).unwrap_or_default();
        let (settings, rest_ends) = (Arc::clone(&dumps), Arc::clone(&self.rest_ends));
        let history = self.worker.call_timeout(WORKER_TIMEOUT, move |worker| {
            worker.recording.note(&note);
            let (frame, mut rest_ends) =
                (worker.recording.current_frame(), rest_ends.lock().unwrap_or_else(PoisonError::into_inner));
            let rest_end = rest_ends.entry(place).or_default();
            (frame >= *rest_end).then(|| {
                *rest_end = settings.end_of_rest(frame);
                worker.recording.history()
            })
        });
        let Some(history) = history.transpose() else { return };
        // Beside the panic's own message. A logger may be what panicked, and a hook must not panic again.
        _ = match history.and_then(|history| dumps.save(&history, DumpReason::Panic)) {
            Ok(path) => writeln!(io::stderr(), "the trace is in {}", path.display()),
            Err(error) => writeln!(io::stderr(), "no trace was dumped: {error}"),
        };
    }
}
