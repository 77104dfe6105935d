#[cfg(feature = "live")]
mod serving;
#[cfg(test)]
mod tests;
#[cfg(feature = "watch")]
mod watching;

use std::fmt;
use std::hash::{BuildHasher, RandomState};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use crossbeam_channel::bounded;
use statescope_trace::format::{BlockWriter, RunInfo};
use statescope_trace::{Frame, MachineId, Outline, Transition};

use crate::error::{BackgroundErrors, Error};
use crate::files::{self, DiskRing, Dumps};
use crate::history::History;
use crate::options::{Options, truncate};
use crate::pacing::WaitPolicy;
use crate::panic_hook;
use crate::queue::{FrameTime, Queue};
use crate::recording::{Recording, StreamBacklog, Triggers};
use crate::stats::Stats;
use crate::tap::Tap;
use crate::worker::{Worker, WorkerHandle};

/// How long `flush` and `close` wait for a disk, unless the recorder is lossless.
const DISK_TIMEOUT: Duration = Duration::from_secs(5);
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
pub struct Recorder(Arc<Shared>);

struct Shared {
    queue: Arc<Queue>,
    worker: WorkerHandle,
    run: RunInfo,
    ring_bytes: usize,
    waiting: Arc<WaitPolicy>,
    next_machine: AtomicU32,
    errors: BackgroundErrors,
}

/// Whether the game should simulate a frame.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Flow {
    /// A new frame has begun.
    Run,
    /// A debugger has paused the game after the last frame. Draw, but do not simulate, and call again next time.
    Paused,
}

impl Recorder {
    /// A recorder with a ring of 32 MiB. It opens no file and no socket.
    pub fn new() -> Self {
        Self::with(Options::default())
    }

    /// A recorder with these options.
    pub fn with(options: Options) -> Self {
        let Options { game, ring_bytes, queue_bytes, lossless } = options;
        let ((wake, woken), errors) = (bounded(1), BackgroundErrors::default());
        let waiting = Arc::new(WaitPolicy::new(lossless));
        let (queue, reader) = Queue::new(queue_bytes, Arc::clone(&waiting), wake);
        // Within the integers that every JSON reader keeps exact.
        let run =
            RunInfo { game: truncate(&game).to_owned(), run: RandomState::new().hash_one(()) >> 11, simulated: false };
        let recording = Recording::new(run.clone(), ring_bytes, Arc::clone(&waiting), errors.clone());
        let (worker, started) = WorkerHandle::start(Worker::new(recording, reader), woken, &waiting);
        if let Err(error) = started {
            errors.add(error);
        }
        Self(Arc::new(Shared { queue, worker, run, ring_bytes, waiting, next_machine: AtomicU32::new(0), errors }))
    }

    /// An observer for one machine: `program.spawn().observed(recorder.tap("hero"))`. Names may repeat.
    pub fn tap(&self, name: impl AsRef<str>) -> Tap {
        let next = self.0.next_machine.update(Relaxed, Relaxed, |id| (id + 1) % u32::MAX);
        Tap::new(Arc::clone(&self.0.queue), MachineId(next), truncate(name.as_ref()).into())
    }

    /// Begins the next frame, `dt` after the last. Call it once at the start of each frame of the game.
    pub fn frame(&self, dt: Duration) -> Flow {
        self.begin_frame(FrameTime::After(dt))
    }

    /// Like [`frame`](Self::frame), for a game that keeps its own time.
    ///
    /// If that goes back, as when a level restarts, the trace notes it and its own time runs on.
    pub fn frame_at(&self, time: Duration) -> Flow {
        self.begin_frame(FrameTime::At(time))
    }

    fn begin_frame(&self, time: FrameTime) -> Flow {
        #[cfg(feature = "live")]
        if self.is_paused() {
            return Flow::Paused;
        }
        self.0.queue.begin_frame(time);
        self.0.worker.frame_began();
        Flow::Run
    }

    /// The frame that was last begun.
    pub fn current_frame(&self) -> Frame {
        self.0.queue.frame()
    }

    /// Adds a remark to the present frame.
    pub fn note(&self, text: impl AsRef<str>) {
        self.0.queue.note(truncate(text.as_ref()).to_owned());
    }

    /// Gives the debugger's World view the walls of the level, from this frame on.
    pub fn set_outline(&self, outline: Outline) {
        self.0.queue.set_outline(outline);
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
        let history = self.history()?;
        files::write_new(path.as_ref(), |out| history.write(BlockWriter::new(out, &history.run)?))
    }

    /// Like [`dump`](Self::dump), to any writer. To overwrite a file, pass `File::create(path)?`.
    pub fn dump_into(&self, out: impl Write) -> Result<(), Error> {
        let history = self.history()?;
        let written = BlockWriter::new(BufWriter::new(out), &history.run).and_then(|writer| history.write(writer));
        written.map_err(|cause| Error::Write { place: UNNAMED.to_owned(), cause })
    }

    /// Dumps the ring on a panic or a trigger from now on, in place of what an earlier call asked for.
    pub fn dump_on(&self, mut dumps: Dumps) -> Result<(), Error> {
        dumps.folder = files::create_folder(&dumps.folder)?;
        let dumps = Arc::new(dumps);
        let for_panics = dumps.on_panic.then(|| Arc::downgrade(&dumps));
        self.0.worker.call(|worker| worker.recording.set_triggers(dumps))??;
        if let Some(dumps) = for_panics {
            panic_hook::install(dumps, self.0.worker.clone());
        }
        Ok(())
    }

    /// Keeps the latest history in a new file in `folder`, so that it survives any crash. Returns the file's path.
    ///
    /// The file is a trace at every moment, and lacks at most the last quarter of a second. A run takes at most twice
    /// [`ring_bytes`](Options::ring_bytes) of disk. Of earlier runs, the folder keeps the last five that crashed and
    /// the last that closed its recording.
    ///
    /// If a write fails later, the file ends there and [`take_error`](Self::take_error) says why.
    pub fn keep_on_disk(&self, folder: impl AsRef<Path>) -> Result<PathBuf, Error> {
        // A recorder that is closed must not delete an old run to make room for an empty one.
        self.0.worker.call(|_| ())?;
        let ring = DiskRing::create(folder.as_ref(), self.0.run.clone(), (self.0.ring_bytes as u64).saturating_mul(2))?;
        let path = ring.path().to_owned();
        let place = path.display().to_string();
        self.0.worker.call(|worker| worker.recording.add_stream(place, || Ok(ring)))??;
        Ok(path)
    }

    /// Writes the ring to a file that does not exist yet, and then all that follows until the recorder closes.
    ///
    /// If a write fails later, the stream ends and [`take_error`](Self::take_error) says why.
    pub fn stream_to(&self, path: impl AsRef<Path>) -> Result<(), Error> {
        self.stream(path.as_ref().display().to_string(), files::create_new(path.as_ref())?)
    }

    /// Like [`stream_to`](Self::stream_to), to any writer. To overwrite a file, pass `File::create(path)?`.
    pub fn stream_into(&self, out: impl Write + Send + 'static) -> Result<(), Error> {
        self.stream(UNNAMED.to_owned(), out)
    }

    fn stream(&self, place: String, out: impl Write + Send + 'static) -> Result<(), Error> {
        let run = self.0.run.clone();
        self.0.worker.call(|worker| worker.recording.add_stream(place, move || BlockWriter::new(out, &run)))?
    }

    /// Waits until all that was recorded has been written to the streams. Fails with the oldest error not yet taken.
    pub fn flush(&self) -> Result<(), Error> {
        let backlogs = self.0.worker.call(|worker| worker.recording.flush_streams());
        self.0.wait_for(backlogs?, self.0.deadline());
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
        self.0.worker.call(|worker| worker.recording.stats())
    }

    fn history(&self) -> Result<History, Error> {
        self.0.worker.call(|worker| worker.recording.history())
    }
}

impl Shared {
    fn deadline(&self) -> Option<Instant> {
        self.waiting.deadline(DISK_TIMEOUT)
    }

    fn wait_for(&self, backlogs: Vec<StreamBacklog>, deadline: Option<Instant>) {
        let stall = if deadline.is_none() { Duration::MAX } else { DISK_TIMEOUT };
        for (place, backlog) in backlogs {
            if !backlog.wait(stall, deadline) {
                let cause = io::Error::new(io::ErrorKind::TimedOut, "it does not keep up, so its end may be missing");
                self.errors.add(Error::Write { place, cause });
            }
        }
    }

    fn close(&self) {
        // A game that a panic is unwinding has not finished its frame, and its files must count as a crash.
        let ended_properly = !std::thread::panicking();
        let closed = self.worker.call(move |worker| {
            worker.is_closing = true;
            worker.recording.end_frame();
            let backlogs =
                (worker.recording.close_streams(ended_properly), worker.recording.triggers.take().map(Triggers::close));
            #[cfg(feature = "live")]
            if let Some(server) = worker.server.take() {
                server.close(&mut worker.recording);
            }
            backlogs
        });
        if let Ok((streams, dumps)) = closed {
            let deadline = self.deadline();
            self.wait_for(streams, deadline);
            let timeout = deadline.map_or(Duration::MAX, |at| at.saturating_duration_since(Instant::now()));
            if let Some(dumps) = dumps {
                _ = dumps.recv_timeout(timeout);
            }
        }
    }
}

impl Drop for Shared {
    fn drop(&mut self) {
        self.close();
        while let Some(error) = self.errors.take() {
            log::error!("{error}");
        }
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
