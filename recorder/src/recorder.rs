use std::fmt;
use std::hash::{BuildHasher, RandomState};
use std::io::{self, Write};
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use crossbeam_channel::bounded;
use statescope_core::Nanos;

use crate::dumps::Triggers;
use crate::error::Errors;
use crate::history::{History, create_new};
use crate::queue::Queue;
use crate::worker::{Jobs, Journal, Unwritten};
use crate::{Dumps, Error, Options, Tap};
use statescope_trace::format::RunInfo;
use statescope_trace::{Frame, MachineId, Transition};

/// How long `flush` and `close` wait for a disk, unless the recorder is lossless.
const DISK_PATIENCE: Duration = Duration::from_secs(5);
/// What a writer is called in an error.
const UNNAMED: &str = "the trace";

/// Records machines into a ring of bounded size, and on request into files and to viewers.
///
/// Clones are handles to the same recorder. Dropping the last one [closes](Self::close) it.
///
/// ```
/// use statescope_core::{Machine, State, ms};
/// use statescope_recorder::Recorder;
///
/// let chart = State::new("Door").initial("Shut").states([State::new("Shut").on("Push", "Open"), State::new("Open")]);
/// let recorder = Recorder::new();
/// let mut door = Machine::new(&chart.build()?).observed(recorder.tap("door"));
///
/// recorder.frame(ms(16));
/// door.dispatch("Push", &mut ())?;
///
/// let last = &recorder.last_transitions(1)[0];
/// assert_eq!(last.to_string(), "     1     0.016s  door: Shut -> Open  (Push #1, a rule of Shut)");
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone)]
pub struct Recorder(pub(crate) Arc<Shared>);

pub(crate) struct Shared {
    pub queue: Arc<Queue>,
    pub jobs: Jobs,
    lossless: bool,
    next_machine: AtomicU32,
    errors: Errors,
}

/// Whether the game should simulate a frame.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Flow {
    /// A new frame has begun.
    Run,
    /// A debugger holds the game in the last frame. Draw, but do not simulate, and ask again next time.
    Paused,
}

/// How a recording is going.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Stats {
    /// The records written since the start.
    pub records: u64,
    /// How often the game wrote faster than the worker could keep up with.
    pub gaps: u64,
    /// How much of the ring is in use.
    pub ring_bytes: usize,
}

impl Recorder {
    /// A recorder with a ring of 32 MiB. It opens no file and no socket.
    pub fn new() -> Self {
        Self::with(Options::default())
    }

    /// A recorder with these options.
    pub fn with(options: Options) -> Self {
        let ((hurry, hurried), errors) = (bounded(1), Errors::default());
        let (queue, merge) = Queue::new(&options, hurry);
        // Within the integers that every JSON reader keeps exact.
        let run = RunInfo { game: clip(&options.game).to_owned(), run: RandomState::new().hash_one(()) >> 11 };
        let (jobs, started) = Jobs::start(Journal::new(&options, run, errors.clone()), merge, hurried);
        started.unwrap_or_else(|error| errors.add(error));
        Self(Arc::new(Shared { queue, jobs, lossless: options.lossless, next_machine: AtomicU32::new(0), errors }))
    }

    /// An observer for one machine: `program.spawn().observed(recorder.tap("hero"))`. Names may repeat.
    pub fn tap(&self, name: impl AsRef<str>) -> Tap {
        let next = self.0.next_machine.update(Relaxed, Relaxed, |id| (id + 1) % u32::MAX);
        Tap::new(Arc::clone(&self.0.queue), MachineId(next), clip(name.as_ref()).into())
    }

    /// Begins the next frame, `dt` after the last. Call it once at the start of each frame of the game.
    pub fn frame(&self, dt: Duration) -> Flow {
        self.advance(|time| time + dt.into())
    }

    /// Like [`frame`](Self::frame), for a game that keeps its own time.
    pub fn frame_at(&self, time: Duration) -> Flow {
        self.advance(|_| time.into())
    }

    fn advance(&self, time: impl FnOnce(Nanos) -> Nanos) -> Flow {
        #[cfg(feature = "live")]
        if self.is_held() {
            return Flow::Paused;
        }
        self.0.queue.advance(time);
        Flow::Run
    }

    /// The frame that was last begun.
    pub fn current_frame(&self) -> Frame {
        self.0.queue.frame()
    }

    /// Adds a remark to the present frame.
    pub fn note(&self, text: impl AsRef<str>) {
        self.0.queue.note(clip(text.as_ref()).to_owned());
    }

    /// The last transitions that the ring holds, oldest first. This replays them, so it is not for every frame.
    pub fn last_transitions(&self, count: usize) -> Vec<Transition> {
        self.history().map_or(Vec::new(), |history| history.last_transitions(count, |_| true))
    }

    /// Like [`last_transitions`](Self::last_transitions), for the machines with this name.
    pub fn last_transitions_of(&self, machine: &str, count: usize) -> Vec<Transition> {
        self.history().map_or(Vec::new(), |history| history.last_transitions(count, |one| &*one.name == machine))
    }

    /// Writes the ring, up to this moment, to a file that does not exist yet. The calling thread does the writing.
    pub fn dump(&self, path: impl AsRef<Path>) -> Result<(), Error> {
        self.history()?.save(path.as_ref())
    }

    /// Like [`dump`](Self::dump), to any writer. To overwrite a file, pass `File::create(path)?`.
    pub fn dump_into(&self, out: impl Write) -> Result<(), Error> {
        self.history()?.write(out).map_err(|cause| Error::Write { place: UNNAMED.to_owned(), cause })
    }

    /// Dumps the ring on a panic or a trigger from now on, in place of what an earlier call asked for.
    pub fn dump_on(&self, mut dumps: Dumps) -> Result<(), Error> {
        // The game may change its directory later.
        let folder = std::fs::create_dir_all(&dumps.folder).and_then(|()| std::path::absolute(&dumps.folder));
        dumps.folder = folder.map_err(|cause| Error::writing(&dumps.folder, cause))?;
        let (errors, jobs) = (self.0.errors.clone(), self.0.jobs.clone());
        let hook = self.0.jobs.ask(move |worker| {
            let triggers = Triggers::start(dumps, worker.journal.encoder.world(), errors)?;
            Ok(worker.journal.triggers.insert(triggers).panic_hook(jobs))
        });
        hook.flatten().map(|add_hook| add_hook())
    }

    /// Writes the ring to a file that does not exist yet, and then all that follows until the recorder closes.
    ///
    /// If a write fails later, the stream ends and [`take_error`](Self::take_error) says why.
    pub fn stream_to(&self, path: impl AsRef<Path>) -> Result<(), Error> {
        self.stream(path.as_ref().display().to_string(), create_new(path.as_ref())?)
    }

    /// Like [`stream_to`](Self::stream_to), to any writer. To overwrite a file, pass `File::create(path)?`.
    pub fn stream_into(&self, out: impl Write + Send + 'static) -> Result<(), Error> {
        self.stream(UNNAMED.to_owned(), out)
    }

    fn stream(&self, place: String, out: impl Write + Send + 'static) -> Result<(), Error> {
        self.0.jobs.ask(|worker| worker.journal.stream(place, out))?
    }

    /// Waits until all that was recorded has been written to the streams. Fails with the oldest error not yet taken.
    pub fn flush(&self) -> Result<(), Error> {
        let unwritten = self.0.jobs.ask(|worker| worker.journal.unwritten());
        self.0.wait_for(unwritten?, self.0.deadline());
        self.take_error().map_or(Ok(()), Err)
    }

    /// Ends the recording, for every handle, and finishes its files. Fails with the oldest error not yet taken.
    ///
    /// Machines run on unrecorded.
    pub fn close(&self) -> Result<(), Error> {
        self.0.close();
        self.take_error().map_or(Ok(()), Err)
    }

    /// The oldest failure in the background, such as a full disk. Those that nobody takes are logged at the end.
    pub fn take_error(&self) -> Option<Error> {
        self.0.errors.take()
    }

    /// How the recording is going, once the worker has caught up.
    pub fn stats(&self) -> Result<Stats, Error> {
        self.0.jobs.ask(|worker| worker.journal.stats())
    }

    fn history(&self) -> Result<History, Error> {
        self.0.jobs.ask(|worker| worker.journal.history())
    }
}

impl Shared {
    fn deadline(&self) -> Option<Instant> {
        (!self.lossless).then(|| Instant::now() + DISK_PATIENCE)
    }

    fn wait_for(&self, unwritten: Vec<Unwritten>, deadline: Option<Instant>) {
        let stall = if self.lossless { Duration::MAX } else { DISK_PATIENCE };
        for (place, backlog) in unwritten {
            if !backlog.wait(stall, deadline) {
                let cause = io::Error::new(io::ErrorKind::TimedOut, "it does not keep up, so its end may be missing");
                self.errors.add(Error::Write { place, cause });
            }
        }
    }

    fn close(&self) {
        let closed = self.jobs.ask(|worker| {
            worker.is_closing = true;
            worker.journal.end_frame();
            let unwritten = (worker.journal.close_streams(), worker.journal.triggers.take().map(Triggers::close));
            #[cfg(feature = "live")]
            worker.server.take().into_iter().for_each(|server| server.close(&mut worker.journal));
            unwritten
        });
        if let Ok((streams, dumps)) = closed {
            let deadline = self.deadline();
            self.wait_for(streams, deadline);
            let patience = deadline.map_or(Duration::MAX, |at| at.saturating_duration_since(Instant::now()));
            dumps.into_iter().for_each(|dumps| _ = dumps.recv_timeout(patience));
        }
    }
}

impl Drop for Shared {
    fn drop(&mut self) {
        self.close();
        std::iter::from_fn(|| self.errors.take()).for_each(|error| log::error!("{error}"));
    }
}

impl Default for Recorder {
    fn default() -> Self {
        Self::new()
    }
}

impl fmt::Debug for Recorder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Recorder").field("frame", &self.current_frame()).finish_non_exhaustive()
    }
}

/// As much of a name or a note as is recorded.
pub(crate) fn clip(text: &str) -> &str {
    &text[..text.floor_char_boundary(4096)]
}
