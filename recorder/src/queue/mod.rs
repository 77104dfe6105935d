//! The way from the game's threads to the worker.
//!
//! Each thread writes to a page of its own, a single-producer ring, and publishes entry by entry, so
//! the worker sees what a hung or panicking step wrote. A thread that fills its page takes another from a
//! pool that all share. If there is none, the recording has a gap.

mod merge;
mod pen;
mod stamp;

use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed};
use std::sync::atomic::{AtomicU64, AtomicUsize};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use crossbeam_channel::{Receiver, Sender, bounded};
use ringbuf::traits::{Observer, Producer, Split};
use ringbuf::{HeapProd, HeapRb, StaticRb};
use statescope_core::memory::NodeMemory;
use statescope_core::{Chart, Nanos, Record, Snapshot, Value};

pub(crate) use self::merge::Merge;
pub(crate) use self::pen::{Token, begin_turn, continue_turn, take_turn};
use self::stamp::ShortFrame;
pub(crate) use self::stamp::Stamp;
use crate::{Frame, MachineId, Options};

/// A constant, so that a push needs no division.
const PAGE_ENTRIES: usize = 4096;
/// Each thread adds a page to the pool, up to this many.
const THREADS: usize = 1024;
/// The frames that the game may be ahead of the worker.
const FRAMES: usize = 16_384;
/// How long a lossless writer sleeps before it looks for room again.
const NAP: Duration = Duration::from_micros(200);

type Page = Arc<StaticRb<Entry, PAGE_ENTRIES>>;

/// What a page holds.
pub(crate) enum Entry {
    Record(Record),
    /// Whose entries follow.
    Turn(Turn),
    Parcel(Box<Parcel>),
    Depart,
}

const _: () = assert!(size_of::<Entry>() == size_of::<Record>());

/// Begins a run of entries by one machine, in one frame, on one page.
#[derive(Clone, Copy, Debug)]
#[repr(Rust, packed(2))] // To fit beside a record's tag.
pub(crate) struct Turn {
    machine: MachineId,
    /// Counts the machine's turns in the epoch, which orders them when it moves between threads.
    number: u32,
    frame: ShortFrame,
    epoch: u16,
}

/// What is too large for an entry.
#[expect(clippy::large_enum_variant, reason = "it is always boxed")]
pub(crate) enum Parcel {
    Arrival { name: Arc<str>, chart: Arc<Chart>, snapshot: Snapshot },
    Note(String),
}

impl Parcel {
    /// Roughly its bytes.
    fn weight(&self) -> usize {
        size_of::<Self>()
            + match self {
                Self::Note(text) => text.len(),
                Self::Arrival { name, snapshot: Snapshot { active, memory }, .. } => {
                    let cells = memory.vars.len() * size_of::<Value>() + memory.nodes.len() * size_of::<NodeMemory>();
                    name.len() + cells + size_of_val(&active[..]) + size_of_val(&memory.events[..])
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

/// The writers' end.
pub(crate) struct Queue {
    stamp: AtomicU64,
    lossless: bool,
    bytes: usize,
    clock: Mutex<Clock>,
    spare: Receiver<Page>,
    opened: Sender<Page>,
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
        let pages = (options.queue_bytes / (PAGE_ENTRIES * size_of::<Entry>())).max(1);
        let ((recycle, spare), (opened, to_read)) = (bounded(pages + THREADS), bounded(pages + THREADS));
        (0..pages).for_each(|_| _ = recycle.send(Page::default()));
        let (starts, frames) = HeapRb::new(FRAMES).split();
        let queue = Arc::new(Self {
            stamp: AtomicU64::new(0),
            lossless: options.lossless,
            bytes: pages * PAGE_ENTRIES * size_of::<Entry>(),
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
        let (stamp, mut turns) = (self.stamp(), 0);
        let write = |entry| take_turn(self, Self::NOBODY, &mut turns, stamp, entry);
        if self.wrap(|| Parcel::Note(text)).and_then(write).is_none() {
            self.lose();
        }
    }

    /// Makes a parcel, unless those in the queue already weigh as much as its pages.
    pub fn wrap(&self, make: impl FnOnce() -> Parcel) -> Option<Entry> {
        self.persist(|| (self.parcel_bytes.load(Relaxed) < self.bytes).then_some(()))?;
        let parcel = Box::new(make());
        if self.parcel_bytes.fetch_add(parcel.weight(), Relaxed) > self.bytes / 4 {
            self.hurry();
        }
        Some(Entry::Parcel(parcel))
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

    fn take_page(&self) -> Option<Page> {
        let fresh = || self.credit.try_update(Relaxed, Relaxed, |left| left.checked_sub(1)).map(|_| Page::default());
        let page = self.persist(|| self.spare.try_recv().ok().or_else(|| fresh().ok()))?;
        // A quarter is in use.
        if 4 * self.spare.len() * PAGE_ENTRIES * size_of::<Entry>() < 3 * self.bytes {
            self.hurry();
        }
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
