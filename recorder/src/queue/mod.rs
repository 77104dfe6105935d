//! The way from the game's threads to the worker.
//!
//! Each thread writes to a page of its own, and publishes entry by entry, so
//! the worker sees what a hung or panicking step wrote. A thread that fills its page takes another from a
//! pool that all share. If there is none, the recording has a gap.

mod entry;
mod merge;
mod page;
mod pen;
mod stamp;

use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed};
use std::sync::atomic::{AtomicU64, AtomicUsize};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use crossbeam_channel::{Receiver, Sender, bounded};
use ringbuf::traits::{Observer, Producer, Split};
use ringbuf::{HeapProd, HeapRb};
use statescope_core::{Chart, Nanos, Snapshot};

pub(crate) use self::entry::Entry;
pub(crate) use self::merge::Merge;
use self::page::Page;
pub(crate) use self::page::Position;
pub(crate) use self::pen::{Speaker, begin_turn, continue_turn, take_turn};
pub(crate) use self::stamp::Stamp;
use crate::Options;
use statescope_trace::{Frame, MachineId};

/// Each thread adds a page to the pool, up to this many.
const THREADS: usize = 1024;
/// The frames that the game may be ahead of the worker.
const FRAMES: usize = 16_384;
/// How long a lossless writer sleeps before it looks for room again.
const NAP: Duration = Duration::from_micros(200);

/// What is too large for an entry, and travels beside the page.
#[expect(clippy::large_enum_variant, reason = "it is always boxed")]
pub(crate) enum Parcel {
    Arrival { name: Arc<str>, chart: Arc<Chart>, snapshot: Snapshot, reason: statescope_trace::SnapshotReason },
    Note(String),
}

impl Parcel {
    /// Roughly its bytes.
    fn weight(&self) -> usize {
        size_of::<Self>()
            + match self {
                Self::Note(text) => text.len(),
                Self::Arrival { name, snapshot: Snapshot { active, memory }, .. } => {
                    let cells = std::mem::size_of_val(memory.vars()) + std::mem::size_of_val(memory.nodes());
                    name.len() + cells + size_of_val(&active[..]) + size_of_val(memory.events())
                }
            }
    }
}

#[derive(Clone, Copy)]
struct FrameStart {
    frame: Frame,
    time: Nanos,
    /// As the frame before left it, which places a gap in the frame that had it.
    before: Stamp,
}

/// Only callers of `frame` lock this; the worker never does.
struct Clock {
    frame: Frame,
    time: Nanos,
    starts: HeapProd<FrameStart>,
}

/// Tells the pages of one recorder from those of another.
#[derive(Clone, Copy, PartialEq)]
struct QueueId(u64);

/// The writers' end.
pub(crate) struct Queue {
    stamp: AtomicU64,
    id: QueueId,
    lossless: bool,
    bytes: usize,
    clock: Mutex<Clock>,
    spare: Receiver<Arc<Page>>,
    opened: Sender<Arc<Page>>,
    /// How many pages may still be made.
    credit: AtomicUsize,
    threads: AtomicUsize,
    most_threads: AtomicUsize,
    parcel_bytes: AtomicUsize,
    hurry: Sender<()>,
    #[cfg(feature = "live")]
    pub remote: crate::live::Remote,
}

impl Queue {
    /// Stands for the machine in the turn of a note.
    const NOBODY: MachineId = MachineId(u32::MAX);

    /// Both ends. `hurry` wakes the worker ahead of its timer.
    pub fn new(options: &Options, hurry: Sender<()>) -> (Arc<Self>, Merge) {
        static QUEUES: AtomicU64 = AtomicU64::new(0);
        let (id, pages) = (QueueId(QUEUES.fetch_add(1, Relaxed)), (options.queue_bytes / Page::BYTES).max(1));
        let ((recycle, spare), (opened, to_read)) = (bounded(pages + THREADS), bounded(pages + THREADS));
        (0..pages).for_each(|_| _ = recycle.send(Page::new(id)));
        let (starts, frames) = HeapRb::new(FRAMES).split();
        let queue = Arc::new(Self {
            stamp: AtomicU64::new(0),
            id,
            lossless: options.lossless,
            bytes: pages * Page::BYTES,
            clock: Mutex::new(Clock { frame: Frame(0), time: Nanos::ZERO, starts }),
            spare,
            opened,
            credit: AtomicUsize::new(0),
            threads: AtomicUsize::new(0),
            most_threads: AtomicUsize::new(0),
            parcel_bytes: AtomicUsize::new(0),
            hurry,
            #[cfg(feature = "live")]
            remote: Default::default(),
        });
        (Arc::clone(&queue), Merge::new(queue, frames, to_read, recycle))
    }

    #[inline]
    pub fn stamp(&self) -> Stamp {
        Stamp(self.stamp.load(Acquire))
    }

    fn restamp(&self, mut change: impl FnMut(Stamp) -> Stamp) {
        self.stamp.update(AcqRel, Acquire, |stamp| change(Stamp(stamp)).0);
    }

    /// Says that something could not be queued.
    pub fn lose(&self) {
        self.restamp(|stamp| stamp.with(Stamp::LOST));
        self.hurry();
    }

    /// Begins the next frame, at the time that `time` makes of the last one's.
    pub fn advance(&self, time: impl FnOnce(Nanos) -> Nanos) {
        let mut clock = self.clock.lock().unwrap_or_else(PoisonError::into_inner);
        (clock.frame, clock.time) = (clock.frame.plus(1), time(clock.time));
        let start = FrameStart { frame: clock.frame, time: clock.time, before: self.stamp() };
        let announced = self.persist(|| clock.starts.try_push(start).ok()).is_some();
        self.restamp(|stamp| stamp.in_frame(start.frame, announced));
        if clock.starts.occupied_len() == FRAMES / 4 {
            self.hurry();
        }
    }

    pub fn frame(&self) -> Frame {
        self.clock.lock().unwrap_or_else(PoisonError::into_inner).frame
    }

    pub fn note(self: &Arc<Self>, text: String) {
        let mut nobody = Speaker { machine: Self::NOBODY, turns: 0, stamp: self.stamp() };
        let write = |parcel| take_turn(self, &mut nobody, Entry::PARCEL, Some(parcel));
        if self.wrap(|| Parcel::Note(text)).and_then(write).is_none() {
            self.lose();
        }
    }

    /// Makes a parcel, unless those in the queue already weigh as much as its pages.
    pub fn wrap(&self, make: impl FnOnce() -> Parcel) -> Option<Box<Parcel>> {
        self.persist(|| (self.parcel_bytes.load(Relaxed) < self.bytes).then_some(()))?;
        let parcel = Box::new(make());
        if self.parcel_bytes.fetch_add(parcel.weight(), Relaxed) > self.bytes / 4 {
            self.hurry();
        }
        Some(parcel)
    }

    /// Takes a parcel's weight off the queue.
    fn release(&self, parcel: &Parcel) {
        self.parcel_bytes.fetch_sub(parcel.weight(), Relaxed);
    }

    /// Counts a thread that writes. An idle one keeps its page, so the pool grows by one for each.
    fn join(&self) {
        let threads = (self.threads.fetch_add(1, Relaxed) + 1).min(THREADS);
        let most = self.most_threads.fetch_max(threads, Relaxed);
        self.credit.fetch_add(threads.saturating_sub(most), Relaxed);
    }

    /// Gives the page to the worker too.
    fn take_page(&self) -> Option<Arc<Page>> {
        let fresh = || self.credit.try_update(Relaxed, Relaxed, |left| left.checked_sub(1)).map(|_| Page::new(self.id));
        let page = self.persist(|| self.spare.try_recv().ok().or_else(|| fresh().ok()))?;
        // A quarter is in use.
        if 4 * self.spare.len() * Page::BYTES < 3 * self.bytes {
            self.hurry();
        }
        page.open();
        _ = self.opened.try_send(Arc::clone(&page));
        Some(page)
    }

    /// Tries once, or in lossless mode until it works or the worker has ended.
    fn persist<T>(&self, mut attempt: impl FnMut() -> Option<T>) -> Option<T> {
        loop {
            let result = attempt();
            if result.is_some() || !self.lossless || self.stamp().has(Stamp::CLOSED) {
                return result;
            }
            self.hurry();
            std::thread::sleep(NAP);
        }
    }

    fn hurry(&self) {
        _ = self.hurry.try_send(());
    }
}
