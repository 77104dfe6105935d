//! Words that one thread appends and the worker reads.

use std::sync::Arc;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicBool, AtomicU64};

use crossbeam_channel::{Receiver, Sender};

use super::{Entry, Parcel, QueueId};

const WORDS: usize = 8192;
/// Set in the first word of an entry that has two.
const WIDE: u64 = 1 << 7;

/// A place on a page. No other page of the process has it, nor this page when it is used again.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Position(pub u64);

impl Position {
    /// No page has these two.
    pub const NOWHERE: Self = Self(0);
    pub const ELSEWHERE: Self = Self(1);
    /// The positions of one page, its end included.
    const SPAN: u64 = 2 * WORDS as u64;

    #[inline(always)]
    fn index(self) -> usize {
        (self.0 % Self::SPAN) as usize
    }
}

#[repr(C)] // What every write reads comes first.
pub(super) struct Page {
    /// After the last entry.
    end: AtomicU64,
    /// After the entry that began the last turn.
    turn: AtomicU64,
    pub queue: QueueId,
    is_left: AtomicBool,
    parcels: (Sender<Box<Parcel>>, Receiver<Box<Parcel>>),
    words: [AtomicU64; WORDS],
}

impl Page {
    pub const BYTES: usize = size_of::<[AtomicU64; WORDS]>();

    pub fn new(queue: QueueId) -> Arc<Self> {
        #[expect(clippy::disallowed_methods, reason = "the queue bounds the weight of all pages' parcels")]
        let parcels = crossbeam_channel::unbounded();
        let (end, turn, is_left) = Default::default();
        Arc::new(Self { end, turn, queue, is_left, parcels, words: [const { AtomicU64::new(0) }; _] })
    }

    /// Empties the page for its next writer.
    pub fn open(&self) {
        static OPENED: AtomicU64 = AtomicU64::new(Position::SPAN);
        let start = OPENED.fetch_add(Position::SPAN, Relaxed);
        self.end.store(start, Relaxed);
        self.turn.store(start, Relaxed);
        self.is_left.store(false, Relaxed);
    }

    /// Says that nothing more will be written.
    pub fn leave(&self) {
        self.is_left.store(true, Release);
    }

    #[inline(always)]
    fn end(&self) -> Position {
        Position(self.end.load(Relaxed))
    }

    /// Whether a turn and any one entry fit.
    #[inline(always)]
    pub fn has_room_for_turn(&self) -> bool {
        self.end().index() + 4 <= WORDS
    }

    /// Adds an entry if there is room, and returns the position after it.
    #[inline(always)]
    pub fn push(&self, Entry(bits): Entry) -> Option<Position> {
        let (mut end, low, high) = (self.end(), bits as u64, (bits >> u64::BITS) as u64);
        let [first, second] = self.words.get(end.index()..end.index() + 2)? else { return None };
        if high == 0 {
            first.store(low, Relaxed);
            end.0 += 1;
        } else {
            first.store(low | WIDE, Relaxed);
            second.store(high, Relaxed);
            end.0 += 2;
        }
        self.end.store(end.0, Release);
        Some(end)
    }

    /// Like [`push`](Self::push), for the entry that begins a turn.
    #[inline(always)]
    pub fn push_turn(&self, entry: Entry) -> Option<Position> {
        self.push(entry).inspect(|turn| self.turn.store(turn.0, Relaxed))
    }

    #[inline(always)]
    pub fn is_in_turn(&self, turn: Position) -> bool {
        self.turn.load(Relaxed) == turn.0
    }

    /// Adds the parcel for an entry that is about to be pushed.
    pub fn put_parcel(&self, parcel: Box<Parcel>) {
        _ = self.parcels.0.send(parcel);
    }

    pub fn take_parcel(&self) -> Option<Box<Parcel>> {
        self.parcels.1.try_recv().ok()
    }

    pub fn is_left(&self) -> bool {
        self.is_left.load(Acquire)
    }

    /// How many words may be read.
    pub fn written(&self) -> usize {
        Position(self.end.load(Acquire)).index()
    }

    /// The entry that begins at a word, and the word after it.
    #[inline(always)]
    pub fn read(&self, index: usize) -> (Entry, usize) {
        match self.words[index].load(Relaxed) {
            low if low & WIDE == 0 => (Entry(low.into()), index + 1),
            low => {
                let high = u128::from(self.words[index + 1].load(Relaxed));
                (Entry(high << u64::BITS | u128::from(low & !WIDE)), index + 2)
            }
        }
    }
}
