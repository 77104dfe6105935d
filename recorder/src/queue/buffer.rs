//! Words that one thread appends and another reads.
//!
//! A `ringbuf` in its place costs a dispatch about 5 ns more; `docs/performance.md` has the figures.
//! `recorder/loom` model-checks this file, so it takes its atomics from `sync` and uses nothing else of the crate.

use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};

use super::sync::{Arc, AtomicBool, AtomicU64, AtomicUsize};

/// Set in the first word of a value that has two. Values must leave it clear.
const WIDE: u64 = 1 << 7;

#[repr(C)] // What every push writes comes first.
struct Shared<H, const WORDS: usize> {
    written: AtomicUsize,
    header: H,
    is_writer_gone: AtomicBool,
    words: [AtomicU64; WORDS],
}

/// A buffer that nobody is writing to. Both of its ends can see the header `H`.
pub(super) struct Buffer<H, const WORDS: usize>(Arc<Shared<H, WORDS>>);

impl<H, const WORDS: usize> Buffer<H, WORDS> {
    pub fn new(header: H) -> Self {
        let words = std::array::from_fn(|_| AtomicU64::new(0));
        Self(Arc::new(Shared { written: AtomicUsize::new(0), header, is_writer_gone: AtomicBool::new(false), words }))
    }

    /// Empties it, and returns both ends. This allocates nothing.
    pub fn split(self) -> (BufferWriter<H, WORDS>, BufferReader<H, WORDS>) {
        self.0.written.store(0, Relaxed);
        self.0.is_writer_gone.store(false, Relaxed);
        let writer = BufferWriter { shared: Arc::clone(&self.0) };
        (writer, BufferReader { shared: self.0, next: 0, counted: 0, is_complete: false })
    }
}

/// The writing end, which is a single pointer. Each value can be read as soon as it is pushed.
pub(super) struct BufferWriter<H, const WORDS: usize> {
    shared: Arc<Shared<H, WORDS>>,
}

impl<H, const WORDS: usize> BufferWriter<H, WORDS> {
    #[inline(always)]
    pub fn header(&self) -> &H {
        &self.shared.header
    }

    pub fn has_room_for(&self, values: usize) -> bool {
        self.shared.written.load(Relaxed) + 2 * values <= WORDS
    }

    /// Adds a value, in one word if that holds it. Returns false if there is no room.
    #[inline(always)]
    pub fn push(&mut self, value: u128) -> bool {
        let (next, low, high) = (self.shared.written.load(Relaxed), value as u64, (value >> u64::BITS) as u64);
        let Some([first, second]) = self.shared.words.get(next..next + 2) else { return false };
        let end = if high == 0 {
            first.store(low, Relaxed);
            next + 1
        } else {
            first.store(low | WIDE, Relaxed);
            second.store(high, Relaxed);
            next + 2
        };
        self.shared.written.store(end, Release);

        true
    }
}

impl<H, const WORDS: usize> Drop for BufferWriter<H, WORDS> {
    fn drop(&mut self) {
        self.shared.is_writer_gone.store(true, Release);
    }
}

/// The reading end. It reads only as far as it last counted, as following a writer closely slows that writer.
pub(super) struct BufferReader<H, const WORDS: usize> {
    shared: Arc<Shared<H, WORDS>>,
    next: usize,
    counted: usize,
    /// Whether the writer had gone before the count.
    is_complete: bool,
}

impl<H, const WORDS: usize> BufferReader<H, WORDS> {
    pub fn count(&mut self) {
        // In this order, so that a complete buffer is counted whole.
        self.is_complete = self.shared.is_writer_gone.load(Acquire);
        self.counted = self.shared.written.load(Acquire);
    }

    /// The counted words that are still to be read.
    #[inline]
    pub fn unread(&self) -> usize {
        self.counted - self.next
    }

    #[inline(always)]
    pub fn header(&self) -> &H {
        &self.shared.header
    }

    /// The next counted value.
    #[inline(always)]
    pub fn peek(&self) -> Option<u128> {
        if self.next >= self.counted {
            return None;
        }
        let low = self.shared.words[self.next].load(Relaxed);
        if low & WIDE == 0 {
            return Some(low.into());
        }
        let high = u128::from(self.shared.words[self.next + 1].load(Relaxed));
        Some(high << u64::BITS | u128::from(low & !WIDE))
    }

    /// Moves past the value that [`peek`](Self::peek) gave.
    #[inline(always)]
    pub fn skip(&mut self, value: u128) {
        self.next += if value >> u64::BITS == 0 { 1 } else { 2 };
    }

    /// Lets `read` see all that has been written by now. What it leaves of that waits for a count.
    pub fn uncounted(&mut self, read: impl FnOnce(&mut Self)) {
        let counted = std::mem::replace(&mut self.counted, self.shared.written.load(Acquire));
        read(self);
        self.counted = counted.max(self.next);
    }

    /// Whether the writer has gone and all is read.
    #[inline]
    pub fn is_done(&self) -> bool {
        self.is_complete && self.next == self.counted
    }

    /// Call this only once it [is done](Self::is_done).
    pub fn into_buffer(self) -> Buffer<H, WORDS> {
        Buffer(self.shared)
    }
}
