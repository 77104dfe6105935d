//! One thread's entries on their way to the worker.

use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use crossbeam_channel::{Receiver, Sender};

use super::buffer::{Buffer, BufferReader, BufferWriter};
use super::entry::{Entry, LargeEntry, SpanHeader};

const WORDS: usize = 8192;

/// Tells the pages of one recorder from those of another.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct QueueId(pub u64);

/// Tells a span from those of all other threads and recorders.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct SpanId(u64);

impl SpanId {
    /// For a tap that must not write.
    pub const MUTED: Self = Self(0);
    /// For a tap whose next entry needs a new span.
    pub const NONE: Self = Self(1);
}

/// A page in the pool.
pub(super) struct Page {
    words: Buffer<WORDS>,
    large_sender: Sender<Box<LargeEntry>>,
    large_receiver: Receiver<Box<LargeEntry>>,
}

impl Page {
    pub const BYTES: usize = size_of::<[u64; WORDS]>();

    pub fn new() -> Self {
        #[expect(clippy::disallowed_methods, reason = "the queue bounds the bytes of all pages' large entries")]
        let (large_sender, large_receiver) = crossbeam_channel::unbounded();
        Self { words: Buffer::new(), large_sender, large_receiver }
    }

    /// Both ends. This allocates nothing.
    pub fn split(self, queue: QueueId) -> (PageWriter, PageReader) {
        const SPANS_PER_WRITER: u64 = 1 << 32;
        static NEXT_SPAN: AtomicU64 = AtomicU64::new(2);
        let (span, (writer, reader)) = (SpanId(NEXT_SPAN.fetch_add(SPANS_PER_WRITER, Relaxed)), self.words.split());
        let Self { large_sender, large_receiver, .. } = self;
        let writer = PageWriter { words: writer, span, queue, large: large_sender.clone() };
        (writer, PageReader { words: reader, large_sender, large_receiver })
    }
}

/// A thread's end of a page.
pub(super) struct PageWriter {
    words: BufferWriter<WORDS>,
    /// The span that was begun last.
    pub span: SpanId,
    pub queue: QueueId,
    large: Sender<Box<LargeEntry>>,
}

impl PageWriter {
    /// Whether a span's header and any one entry fit.
    pub fn has_room_for_span(&self) -> bool {
        self.words.has_room_for(2)
    }

    /// Adds an entry to the current span. Returns false if there is no room.
    #[inline(always)]
    pub fn push(&mut self, entry: Entry) -> bool {
        self.words.push(entry.0)
    }

    #[inline(always)]
    pub fn begin_span(&mut self, header: SpanHeader) -> Option<SpanId> {
        self.span.0 += 1;
        self.push(Entry::span(header)).then_some(self.span)
    }

    /// Call this before pushing the [`Entry::LARGE`] that stands for it.
    pub fn send_large(&self, entry: Box<LargeEntry>) {
        _ = self.large.send(entry);
    }
}

/// The worker's end of a page.
pub(super) struct PageReader {
    pub words: BufferReader<WORDS>,
    pub large_receiver: Receiver<Box<LargeEntry>>,
    large_sender: Sender<Box<LargeEntry>>,
}

impl PageReader {
    pub fn into_page(self) -> Page {
        Page { words: self.words.into_buffer(), large_sender: self.large_sender, large_receiver: self.large_receiver }
    }
}
