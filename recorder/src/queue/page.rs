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

/// What both ends of a page see beside its words.
#[repr(C)] // What every entry reads comes first.
pub(super) struct PageHeader {
    /// The span that was begun last. Only the writer uses it.
    span: AtomicU64,
    queue: QueueId,
    large_sender: Sender<Box<LargeEntry>>,
    large_receiver: Receiver<Box<LargeEntry>>,
}

impl PageHeader {
    /// What the [`Entry::LARGE`] that was just read stands for.
    pub fn take_large(&self) -> Option<Box<LargeEntry>> {
        self.large_receiver.try_recv().ok()
    }
}

/// A page in the pool.
pub(super) struct Page(Buffer<PageHeader, WORDS>);

/// The worker's end of a page.
pub(super) type PageReader = BufferReader<PageHeader, WORDS>;

impl Page {
    pub const BYTES: usize = size_of::<[u64; WORDS]>();

    pub fn new(queue: QueueId) -> Self {
        #[expect(clippy::disallowed_methods, reason = "the queue bounds the bytes of all pages' large entries")]
        let (large_sender, large_receiver) = crossbeam_channel::unbounded();
        Self(Buffer::new(PageHeader { span: AtomicU64::new(0), queue, large_sender, large_receiver }))
    }

    /// A page that has been read to its end, for its next writer.
    pub fn reuse(reader: PageReader) -> Self {
        Self(reader.into_buffer())
    }

    /// Both ends. This allocates nothing.
    pub fn split(self) -> (PageWriter, PageReader) {
        // A page has fewer spans than words.
        static NEXT_SPAN: AtomicU64 = AtomicU64::new(WORDS as u64);
        let (writer, reader) = self.0.split();
        writer.header().span.store(NEXT_SPAN.fetch_add(WORDS as u64, Relaxed), Relaxed);
        (PageWriter(writer), reader)
    }
}

/// A thread's end of a page.
pub(super) struct PageWriter(BufferWriter<PageHeader, WORDS>);

impl PageWriter {
    #[inline(always)]
    pub fn queue(&self) -> QueueId {
        self.0.header().queue
    }

    /// The span that was begun last.
    #[inline(always)]
    pub fn span(&self) -> SpanId {
        SpanId(self.0.header().span.load(Relaxed))
    }

    /// Whether a span's header and any one entry fit.
    pub fn has_room_for_span(&self) -> bool {
        self.0.has_room_for(2)
    }

    /// Adds an entry to the current span. Returns false if there is no room.
    #[inline(always)]
    pub fn push(&mut self, entry: Entry) -> bool {
        self.0.push(entry.0)
    }

    #[inline(always)]
    pub fn begin_span(&mut self, header: SpanHeader) -> Option<SpanId> {
        let span = SpanId(self.span().0 + 1);
        self.push(Entry::span(header)).then(|| {
            self.0.header().span.store(span.0, Relaxed);
            span
        })
    }

    /// Call this before pushing the [`Entry::LARGE`] that stands for it.
    pub fn send_large(&self, entry: Box<LargeEntry>) {
        _ = self.0.header().large_sender.send(entry);
    }
}
