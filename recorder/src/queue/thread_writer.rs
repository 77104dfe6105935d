//! The pages that each thread is writing to.

use std::cell::{Cell, RefCell};
use std::mem::{ManuallyDrop, forget};
use std::sync::Arc;

use statescope_trace::MachineId;

use super::Queue;
use super::entry::{Entry, LargeEntry, SpanHeader};
use super::page::{PageWriter, SpanId};
use super::state::QueueState;

/// What goes into the header of a machine's next span.
pub(crate) struct SpanSequence {
    /// As the machine's last call found it.
    pub state: QueueState,
    pub machine: MachineId,
    /// How many spans the machine has begun in this epoch.
    pub count: u32,
}

/// One thread's means of writing to one recorder.
struct ThreadWriter {
    /// Empty while its page is the current one, and when the pool had none.
    page: Option<PageWriter>,
    queue: Arc<Queue>,
}

/// This thread's writers, one for each recorder. Dropping it also gives up the current page.
struct ThreadWriters(RefCell<Vec<ThreadWriter>>);

thread_local! {
    /// The page that was written to last. It has no destructor, as every record would have to check whether that has run.
    /// Moving one pointer out of a `Cell` and back is faster than a `RefCell`.
    static CURRENT_PAGE: ManuallyDrop<Cell<Option<PageWriter>>> = const { ManuallyDrop::new(Cell::new(None)) };
    static WRITERS: ThreadWriters = const { ThreadWriters(RefCell::new(Vec::new())) };
}

#[inline(always)]
fn replace_current_page(page: Option<PageWriter>) -> Option<PageWriter> {
    // Unlike `with`, this is always inlined.
    CURRENT_PAGE.try_with(|current| current.replace(page)).unwrap_or(None)
}

#[inline(always)]
fn with_current_page<T>(write: impl FnOnce(&mut PageWriter) -> Option<T>) -> Option<T> {
    let mut page = ManuallyDrop::new(replace_current_page(None)?);
    let result = write(&mut page);
    // What this replaces is `None`, and saying so keeps drop code out of every caller.
    forget(replace_current_page(Some(ManuallyDrop::into_inner(page))));
    result
}

/// Adds an entry to a span, if that is this thread's latest and its page has room.
#[inline(always)]
pub(crate) fn continue_span(span: SpanId, entry: Entry) -> bool {
    with_current_page(|page| (page.span() == span && page.push(entry)).then_some(())).is_some()
}

impl SpanSequence {
    /// Begins a span, if the current page is one of `queue` and has room.
    #[inline(always)]
    pub fn try_begin(&mut self, queue: &Queue) -> Option<SpanId> {
        with_current_page(|page| if page.queue() == queue.id { self.begin_on(page) } else { None })
    }

    /// Begins a span with `entry`, on another page if need be. Fails if the queue is full.
    pub fn begin_with(
        &mut self,
        queue: &Arc<Queue>,
        entry: Entry,
        mut large: Option<Box<LargeEntry>>,
    ) -> Option<SpanId> {
        let mut write = |page: &mut PageWriter| {
            if page.queue() != queue.id || !page.has_room_for_span() {
                return None;
            }
            if let Some(large) = large.take() {
                page.send_large(large);
            }
            self.begin_on(page).filter(|_| page.push(entry))
        };
        let span = with_current_page(&mut write).or_else(|| match WRITERS.try_with(|all| all.switch_to(queue)) {
            Ok(()) => with_current_page(write),
            // A thread that is ending may still drop a machine that it kept in a thread-local.
            Err(_) => write(&mut ThreadWriter::new(queue).take_page_with_room()?),
        });
        if let Some(large) = large {
            queue.release(&large);
        }
        span
    }

    #[inline(always)]
    fn begin_on(&mut self, page: &mut PageWriter) -> Option<SpanId> {
        let Self { state, machine, count } = *self;
        let header = SpanHeader { machine, number: count, frame: state.frame(), epoch: state.epoch() as u16 };
        page.begin_span(header).inspect(|_| self.count = count.wrapping_add(1))
    }
}

impl ThreadWriter {
    fn new(queue: &Arc<Queue>) -> Self {
        queue.add_thread();
        Self { page: None, queue: Arc::clone(queue) }
    }

    fn take_page_with_room(&mut self) -> Option<PageWriter> {
        // A full page is dropped before the next is asked for, as it may be the only one.
        self.page.take().filter(PageWriter::has_room_for_span).or_else(|| self.queue.take_page())
    }
}

impl Drop for ThreadWriter {
    fn drop(&mut self) {
        self.queue.remove_thread();
    }
}

impl ThreadWriters {
    /// Makes a page of `queue` that has room the current one. If the pool is empty, no page is current.
    #[cold]
    fn switch_to(&self, queue: &Arc<Queue>) {
        let mut writers = self.0.borrow_mut();
        writers.retain(|writer| !writer.queue.state().has(QueueState::CLOSED));
        if let Some(page) = replace_current_page(None)
            && let Some(owner) = writers.iter_mut().find(|writer| writer.queue.id == page.queue())
        {
            owner.page = Some(page);
        }
        let writer = match writers.iter().position(|writer| writer.queue.id == queue.id) {
            Some(index) => &mut writers[index],
            None => writers.push_mut(ThreadWriter::new(queue)),
        };
        replace_current_page(writer.take_page_with_room());
    }
}

impl Drop for ThreadWriters {
    fn drop(&mut self) {
        replace_current_page(None);
    }
}
