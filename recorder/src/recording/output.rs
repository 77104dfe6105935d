//! A thread that writes blocks to one file or viewer, so that it alone waits when that is slow.

use std::io;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicUsize};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use crossbeam_channel::{Receiver, Sender, bounded};
use statescope_trace::format::Block;

use crate::destination::{Destination, begins_segment};
use crate::error::Error;
use crate::history::History;
use crate::thread::spawn;

/// How far behind an output may fall before it loses blocks.
const MAX_BACKLOG_BYTES: usize = 8 << 20;
const MAX_BACKLOG_BATCHES: usize = 2048;
const POLL_INTERVAL: Duration = Duration::from_millis(1);

/// The worker's end of such a thread.
pub(crate) struct Output {
    batches: Sender<Vec<Block>>,
    backlog: Arc<Backlog>,
}

/// What an output has yet to write.
#[derive(Debug, Default)]
pub(crate) struct Backlog {
    bytes: AtomicUsize,
    /// Blocks were dropped, so the rest of their segment is of no use.
    is_skipping: AtomicBool,
    /// The trace must not be marked as closed.
    is_cut_short: AtomicBool,
    has_ended: AtomicBool,
    /// When the write that is under way began.
    writing_since: Mutex<Option<Instant>>,
}

impl Output {
    /// Starts a thread that calls `open`, writes `history` and then all that it is sent, and calls `on_end`.
    pub fn start<D: Destination>(
        thread_name: &str,
        open: impl FnOnce() -> io::Result<D> + Send + 'static,
        history: History,
        on_end: impl FnOnce(io::Result<()>) + Send + 'static,
    ) -> Result<Self, Error> {
        let (batches, to_write) = bounded(MAX_BACKLOG_BATCHES);
        // One byte stands for the history.
        let backlog = Arc::new(Backlog { bytes: AtomicUsize::new(1), ..Backlog::default() });
        let shared = Arc::clone(&backlog);
        spawn(thread_name, move || {
            on_end(shared.timed(open).and_then(|destination| shared.write_all(destination, history, &to_write)));
            shared.has_ended.store(true, Relaxed);
        })?;
        Ok(Self { batches, backlog })
    }

    pub fn backlog(&self) -> Arc<Backlog> {
        Arc::clone(&self.backlog)
    }

    pub fn has_ended(&self) -> bool {
        self.backlog.has_ended.load(Relaxed)
    }

    /// Whether it has caught up after losing blocks, and needs a keyframe to go on from.
    pub fn awaits_segment(&self) -> bool {
        self.backlog.is_skipping.load(Relaxed) && self.backlog.bytes.load(Relaxed) == 0
    }

    /// Whether waiting would keep the next batch from beginning a gap.
    pub fn needs_time(&self) -> bool {
        self.is_full() && !self.has_ended() && !self.backlog.is_skipping.load(Relaxed)
    }

    /// Sends a data block and its charts. Returns true if they are the first of a stretch that has to be dropped.
    pub fn send_data(&self, batch: &[Block]) -> bool {
        let was_skipping = self.backlog.is_skipping.load(Relaxed);
        let is_skipping = was_skipping && !begins_segment(batch) || !self.send(batch);
        self.backlog.is_skipping.store(is_skipping, Relaxed);
        is_skipping && !was_skipping
    }

    /// Returns whether there was room.
    pub fn send(&self, batch: &[Block]) -> bool {
        let has_room = !self.is_full();
        if has_room {
            self.backlog.bytes.fetch_add(footprint(batch), Relaxed);
            _ = self.batches.try_send(batch.to_vec());
        }
        has_room
    }

    /// Lets the thread write what it has and end. The trace is marked as closed only if the run `ended_properly`.
    pub fn close(self, ended_properly: bool) -> Arc<Backlog> {
        self.backlog.is_cut_short.store(!ended_properly, Relaxed);
        // This byte stands for the end.
        self.backlog.bytes.fetch_add(1, Relaxed);
        self.backlog
    }

    fn is_full(&self) -> bool {
        self.batches.is_full() || self.backlog.bytes.load(Relaxed) >= MAX_BACKLOG_BYTES
    }
}

impl Backlog {
    /// Waits until all is written, or writing has failed. Returns false if it gives up first:
    /// at the deadline, or once a single write has taken longer than `stall`.
    pub fn wait(&self, stall: Duration, deadline: Option<Instant>) -> bool {
        while self.bytes.load(Relaxed) > 0 && !self.has_ended.load(Relaxed) {
            let since = *self.writing_since.lock().unwrap_or_else(PoisonError::into_inner);
            if since.is_some_and(|since| since.elapsed() > stall) || deadline.is_some_and(|at| Instant::now() > at) {
                return false;
            }
            std::thread::sleep(POLL_INTERVAL);
        }
        true
    }

    fn write_all(&self, mut to: impl Destination, history: History, batches: &Receiver<Vec<Block>>) -> io::Result<()> {
        for batch in history.batches() {
            self.timed(|| to.write_batch(batch))?;
        }
        drop(history);
        self.bytes.fetch_sub(1, Relaxed);
        for batch in batches {
            self.timed(|| to.write_batch(&batch))?;
            self.bytes.fetch_sub(footprint(&batch), Relaxed);
        }
        // No later block would show a reader that skipped ones are missing, so the trace must look cut.
        self.timed(|| to.end(!self.is_skipping.load(Relaxed) && !self.is_cut_short.load(Relaxed)))
    }

    /// Lets other threads see how long a write has taken so far.
    fn timed<T>(&self, write: impl FnOnce() -> T) -> T {
        let mark = |since| *self.writing_since.lock().unwrap_or_else(PoisonError::into_inner) = since;
        mark(Some(Instant::now()));
        let result = write();
        mark(None);
        result
    }
}

fn footprint(batch: &[Block]) -> usize {
    batch.iter().map(Block::footprint).sum()
}
