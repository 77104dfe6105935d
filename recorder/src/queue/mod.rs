//! The way from the game's threads to the worker.
//!
//! Each thread writes to a page of its own, and publishes entry by entry, so the worker sees what
//! a hung or panicking step wrote. A thread that fills its page takes another from a pool that all share. If there
//! is none and the game may not wait, the queue has overflowed, and the recording has a gap.

mod buffer;
mod clock;
#[cfg(feature = "live")]
mod debugger_input;
mod entry;
mod lifetimes;
mod outlines;
mod page;
mod reader;
mod sink;
mod state;
mod thread_writer;

/// What `buffer` is built on.
mod sync {
    pub use std::sync::Arc;
    pub use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize};
}

use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed};
use std::sync::atomic::{AtomicU64, AtomicUsize};
use std::sync::{Arc, Mutex, PoisonError};

use crossbeam_channel::{Receiver, Sender, bounded};
use ringbuf::traits::{Observer, Producer, Split};
use ringbuf::{HeapProd, HeapRb};
use statescope_core::Nanos;
use statescope_trace::{Frame, MachineId, Outline};

use self::clock::Clock;
pub(crate) use self::clock::FrameTime;
pub(crate) use self::entry::{Entry, LargeEntry, MachineSnapshot};
use self::lifetimes::{LifetimeEvent, Lifetimes};
use self::outlines::PendingOutlines;
pub(crate) use self::page::SpanId;
use self::page::{Page, PageReader, PageWriter, QueueId};
pub(crate) use self::reader::QueueReader;
pub(crate) use self::sink::Sink;
pub(crate) use self::state::QueueState;
pub(crate) use self::thread_writer::{SpanSequence, continue_span};
use crate::pacing::{Lead, WaitPolicy};

/// Each thread adds a page to the pool, up to this many.
const MAX_THREADS: usize = 1024;
/// For each this many machines the pool may grow by its first size, so that it holds their frames while a keyframe is written.
const MACHINES_PER_POOL: usize = 10_000;
/// The most times its first size that it grows to.
const MAX_SCALE: usize = 32;
/// The frames that the game may be ahead of the worker.
const MAX_FRAMES: usize = 16_384;
/// How many machines the game may create and destroy ahead of an overloaded worker, and still have them listed.
const MAX_LIFETIME_EVENTS: usize = 1 << 19;

#[derive(Clone, Copy)]
struct FrameStart {
    frame: Frame,
    time: Nanos,
    /// As the frame before left it, which places a gap in the frame that had it.
    state_before: QueueState,
}

/// Only callers of `frame` lock this; the worker never does.
struct FrameWriter {
    clock: Clock,
    lead: Lead,
    starts: HeapProd<FrameStart>,
}

/// The writers' end.
pub(crate) struct Queue {
    state: AtomicU64,
    id: QueueId,
    waiting: Arc<WaitPolicy>,
    /// The first size of the pool, and how many times that it may be by now.
    bytes: usize,
    scale: AtomicUsize,
    /// The live machines that the worker has been told of.
    machines: AtomicUsize,
    frames: Mutex<FrameWriter>,
    pool: Receiver<Page>,
    taken_pages: Sender<PageReader>,
    /// How many pages may still be added to the pool.
    pages_to_add: AtomicUsize,
    threads: AtomicUsize,
    peak_threads: AtomicUsize,
    large_bytes: AtomicUsize,
    lifetimes: Sender<LifetimeEvent>,
    outlines: PendingOutlines,
    wake: Sender<()>,
    #[cfg(feature = "live")]
    pub debugger: debugger_input::DebuggerInput,
}

impl Queue {
    /// Stands for the machine in the span of a note.
    const NO_MACHINE: MachineId = MachineId(u32::MAX);

    /// Both ends. `wake` gets a message when the reader should not wait for its timer.
    pub fn new(bytes: usize, waiting: Arc<WaitPolicy>, wake: Sender<()>) -> (Arc<Self>, QueueReader) {
        static NEXT_ID: AtomicU64 = AtomicU64::new(0);
        let (id, pages) = (QueueId(NEXT_ID.fetch_add(1, Relaxed)), (bytes / Page::BYTES).max(1));
        let (to_pool, pool) = bounded(pages * MAX_SCALE + MAX_THREADS);
        let (taken_pages, pages_to_read) = bounded(pages * MAX_SCALE + MAX_THREADS);
        for _ in 0..pages {
            _ = to_pool.send(Page::new(id));
        }
        let (starts, frames) = HeapRb::new(MAX_FRAMES).split();
        #[expect(clippy::disallowed_methods, reason = "`created` bounds it, and a bounded channel allocates it all")]
        let (lifetimes, lifetime_events) = crossbeam_channel::unbounded();
        let queue = Arc::new(Self {
            state: AtomicU64::new(0),
            id,
            waiting,
            bytes: pages * Page::BYTES,
            scale: AtomicUsize::new(1),
            machines: AtomicUsize::new(0),
            frames: Mutex::new(FrameWriter { clock: Clock::default(), lead: Lead::default(), starts }),
            pool,
            taken_pages,
            pages_to_add: AtomicUsize::new(0),
            threads: AtomicUsize::new(0),
            peak_threads: AtomicUsize::new(0),
            large_bytes: AtomicUsize::new(0),
            lifetimes,
            outlines: PendingOutlines::default(),
            wake,
            #[cfg(feature = "live")]
            debugger: Default::default(),
        });
        (Arc::clone(&queue), QueueReader::new(queue, frames, pages_to_read, to_pool, Lifetimes::new(lifetime_events)))
    }

    #[inline]
    pub fn state(&self) -> QueueState {
        QueueState(self.state.load(Acquire))
    }

    fn update_state(&self, mut change: impl FnMut(QueueState) -> QueueState) {
        self.state.update(AcqRel, Acquire, |state| change(QueueState(state)).0);
    }

    /// Says that something could not be queued.
    pub fn overflow(&self) {
        self.update_state(|state| state.with(QueueState::OVERFLOWED));
        self.wake_reader();
    }

    pub fn begin_frame(self: &Arc<Self>, time: FrameTime) {
        let FrameWriter { clock, lead, starts } = &mut *self.frames.lock().unwrap_or_else(PoisonError::into_inner);
        let note = clock.advance(time);
        self.waiting.frame(lead, clock.step.into());
        let start = FrameStart { frame: clock.frame, time: clock.time, state_before: self.state() };
        let is_queued = self.retry(|| starts.try_push(start).ok()).is_some();
        self.update_state(|state| state.in_frame(start.frame, is_queued));
        if starts.occupied_len() == MAX_FRAMES / 4 {
            self.wake_reader();
        }
        if let Some(note) = note {
            self.note(note);
        }
    }

    pub fn frame(&self) -> Frame {
        self.frames.lock().unwrap_or_else(PoisonError::into_inner).clock.frame
    }

    pub fn note(self: &Arc<Self>, text: String) {
        let mut spans = SpanSequence { machine: Self::NO_MACHINE, count: 0, state: self.state() };
        let write = |note| spans.begin_with(self, Entry::LARGE, Some(note));
        if self.reserve_large(|| LargeEntry::Note(text)).and_then(write).is_none() {
            self.overflow();
        }
    }

    pub fn set_outline(&self, outline: Outline) {
        self.outlines.push(self.frame(), outline);
    }

    /// Tells the worker of a new machine, and whether its first snapshot is about to be written.
    /// Returns false if the worker is too far behind to be told.
    pub fn created(&self, id: MachineId, name: Arc<str>, state: QueueState, has_snapshot: bool) -> bool {
        // Snapshots have a bound of their own.
        let is_told = (has_snapshot || self.lifetimes.len() < MAX_LIFETIME_EVENTS)
            && self.lifetimes.send(LifetimeEvent::Created { id, name, state, has_snapshot }).is_ok();
        if is_told {
            self.add_machine();
        }
        is_told
    }

    fn add_machine(&self) {
        let scale = (1 + self.machines.fetch_add(1, Relaxed) / MACHINES_PER_POOL).min(MAX_SCALE);
        let more = scale.saturating_sub(self.scale.fetch_max(scale, Relaxed));
        self.pages_to_add.fetch_add(more * self.bytes / Page::BYTES, Relaxed);
    }

    /// Counts the end of a machine that the worker was told of.
    pub fn remove_machine(&self) {
        self.machines.fetch_sub(1, Relaxed);
    }

    /// Tells the worker of the end of a machine that it was told of, when that cannot be written to a page.
    pub fn destroyed_while_unknown(&self, id: MachineId) {
        _ = self.lifetimes.send(LifetimeEvent::Destroyed { id, state: self.state() });
    }

    /// Makes a large entry, unless those in the queue already take as much memory as its pages.
    pub fn reserve_large(&self, make: impl FnOnce() -> LargeEntry) -> Option<Box<LargeEntry>> {
        self.retry(|| (self.large_bytes.load(Relaxed) < self.bytes * self.scale.load(Relaxed)).then_some(()))?;
        let entry = Box::new(make());
        if self.large_bytes.fetch_add(entry.bytes(), Relaxed) > self.bytes / 4 {
            self.wake_reader();
        }
        Some(entry)
    }

    /// Undoes [`reserve_large`](Self::reserve_large).
    fn release(&self, entry: &LargeEntry) {
        self.large_bytes.fetch_sub(entry.bytes(), Relaxed);
    }

    /// Counts a thread that writes. An idle one keeps its page, so the pool grows by one for each.
    fn add_thread(&self) {
        let threads = (self.threads.fetch_add(1, Relaxed) + 1).min(MAX_THREADS);
        let peak = self.peak_threads.fetch_max(threads, Relaxed);
        self.pages_to_add.fetch_add(threads.saturating_sub(peak), Relaxed);
    }

    fn remove_thread(&self) {
        self.threads.fetch_sub(1, Relaxed);
    }

    /// Takes a page from the pool, and sends its other end to the worker.
    fn take_page(&self) -> Option<PageWriter> {
        let add =
            || self.pages_to_add.try_update(Relaxed, Relaxed, |left| left.checked_sub(1)).map(|_| Page::new(self.id));
        let page = self.retry(|| self.pool.try_recv().ok().or_else(|| add().ok()))?;
        // A quarter is in use.
        if 4 * self.pool.len() * Page::BYTES < 3 * self.bytes {
            self.wake_reader();
        }
        let (writer, reader) = page.split();
        _ = self.taken_pages.try_send(reader);
        Some(writer)
    }

    /// Tries once, and again while the game may wait and the worker has not ended.
    fn retry<T>(&self, mut attempt: impl FnMut() -> Option<T>) -> Option<T> {
        let settled = self.waiting.retry(|| {
            let result = attempt();
            if result.is_some() || self.state().has(QueueState::CLOSED) {
                return Some(result);
            }
            self.wake_reader();
            None
        });
        settled.flatten()
    }

    fn wake_reader(&self) {
        _ = self.wake.try_send(());
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_pool_grows_with_the_machines_that_live_at_once() {
        let (queue, _reader) = Queue::new(3 * Page::BYTES, Arc::new(WaitPolicy::new(false)), bounded(1).0);
        let take_all = || std::iter::from_fn(|| queue.take_page()).count();
        for _ in 0..3 * MACHINES_PER_POOL {
            queue.add_machine();
            queue.remove_machine();
        }
        assert_eq!(take_all(), 3);
        (0..3 * MACHINES_PER_POOL).for_each(|_| queue.add_machine());
        assert_eq!(take_all(), 6);
    }
}
