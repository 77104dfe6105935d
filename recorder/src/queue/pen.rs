//! Each thread's pages.

use std::cell::{Cell, RefCell};
use std::mem::{ManuallyDrop, forget};
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use super::entry::Turn;
use super::{Entry, Page, Parcel, Position, Queue, Stamp};
use statescope_trace::MachineId;

/// Who takes a turn.
pub(crate) struct Speaker {
    /// As its last call found it.
    pub stamp: Stamp,
    pub machine: MachineId,
    /// How many it has taken in this epoch.
    pub turns: u32,
}

/// One thread's means of writing to one recorder.
struct Pen {
    page: Option<Arc<Page>>,
    queue: Arc<Queue>,
}

/// A thread's pens. It also empties the hand when the thread ends.
struct Case(RefCell<Vec<Pen>>);

thread_local! {
    /// The page of the pen that wrote last. It has no destructor, as every record would have to check whether that has run.
    static HAND: ManuallyDrop<Cell<Option<Arc<Page>>>> = const { ManuallyDrop::new(Cell::new(None)) };
    static CASE: Case = const { Case(RefCell::new(Vec::new())) };
}

#[inline(always)]
fn swap_page(page: Option<Arc<Page>>) -> Option<Arc<Page>> {
    // Unlike `with`, this is always inlined.
    HAND.try_with(|hand| hand.replace(page)).unwrap_or(None)
}

#[inline(always)]
fn with_page<T>(write: impl FnOnce(&Page) -> Option<T>) -> Option<T> {
    let page = ManuallyDrop::new(swap_page(None)?);
    let result = write(&page);
    // The hand is empty, and saying so keeps drop code out of every caller.
    forget(swap_page(Some(ManuallyDrop::into_inner(page))));
    result
}

/// Adds an entry to a turn, if that is this thread's latest and its page has room. Returns where the entry ends.
#[inline(always)]
pub(crate) fn continue_turn(turn: Position, entry: Entry) -> Option<Position> {
    with_page(|page| if page.is_in_turn(turn) { page.push(entry) } else { None })
}

/// Begins a turn, if this thread's page is one of `queue` and has room.
#[inline(always)]
pub(crate) fn begin_turn(queue: &Queue, speaker: &mut Speaker) -> Option<Position> {
    with_page(|page| if page.queue == queue.id { speaker.begin_turn(page) } else { None })
}

/// Begins a turn with `entry`, on another page if need be. Fails if the queue is full.
///
/// Returns the turn, and where the entry ends.
pub(crate) fn take_turn(
    queue: &Arc<Queue>,
    speaker: &mut Speaker,
    entry: Entry,
    mut parcel: Option<Box<Parcel>>,
) -> Option<(Position, Position)> {
    let mut write = |page: &Page| {
        (page.queue == queue.id && page.has_room_for_turn()).then_some(())?;
        parcel.take().into_iter().for_each(|parcel| page.put_parcel(parcel));
        Some((speaker.begin_turn(page)?, page.push(entry)?))
    };
    let written = with_page(&mut write).or_else(|| match CASE.try_with(|case| case.take_up(queue)) {
        Ok(()) => with_page(write),
        // A thread that is ending may still drop a machine that it kept in a thread-local. It keeps no pen.
        Err(_) => write(Pen::new(queue).page_with_room()?),
    });
    parcel.inspect(|parcel| queue.release(parcel));
    written
}

impl Speaker {
    #[inline(always)]
    fn begin_turn(&mut self, page: &Page) -> Option<Position> {
        let Self { stamp, machine, turns } = *self;
        let turn = Turn { machine, number: turns, frame: stamp.frame(), epoch: stamp.epoch() as u16 };
        page.push_turn(Entry::turn(turn)).inspect(|_| self.turns = turns.wrapping_add(1))
    }
}

impl Pen {
    fn new(queue: &Arc<Queue>) -> Self {
        queue.join();
        Self { page: None, queue: Arc::clone(queue) }
    }

    fn page_with_room(&mut self) -> Option<&Arc<Page>> {
        if !self.page.as_ref().is_some_and(|page| page.has_room_for_turn()) {
            // The full page is left to the worker first, as it may be the only one.
            self.page.take().inspect(|page| page.leave());
            self.page = self.queue.take_page();
        }
        self.page.as_ref()
    }
}

impl Drop for Pen {
    fn drop(&mut self) {
        self.page.take().inspect(|page| page.leave());
        self.queue.threads.fetch_sub(1, Relaxed);
    }
}

impl Case {
    /// Puts a page of `queue` that has room into the hand, or else empties the hand.
    #[cold]
    fn take_up(&self, queue: &Arc<Queue>) {
        swap_page(None);
        let mut pens = self.0.borrow_mut();
        pens.retain(|pen| !pen.queue.stamp().has(Stamp::CLOSED));
        let pen = match pens.iter().position(|pen| pen.queue.id == queue.id) {
            Some(index) => &mut pens[index],
            None => pens.push_mut(Pen::new(queue)),
        };
        swap_page(pen.page_with_room().cloned());
    }
}

impl Drop for Case {
    fn drop(&mut self) {
        swap_page(None);
    }
}
