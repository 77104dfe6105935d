//! Each thread's place in its page.

use std::cell::{Cell, RefCell};
use std::mem::{ManuallyDrop, forget};
use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use ringbuf::CachingProd;
use ringbuf::traits::Producer;
use statescope_core::Record;

use super::{Entry, Page, Queue, Stamp, Turn};
use crate::MachineId;

/// Names one turn among all of the process. A tap whose token is its thread's may add to that turn.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Token(u64);

impl Token {
    /// A tap's, while it must not write.
    pub const MUTE: Self = Self(0);
    /// A tap's, when it must take a new turn.
    pub const STALE: Self = Self(1);
    /// A thread's, before its first turn.
    const IDLE: Self = Self(2);

    /// The first of a range that nobody else has.
    fn first() -> Self {
        static RANGES: AtomicU64 = AtomicU64::new(0);
        Self(RANGES.fetch_add(1, Relaxed) << 40 | Self::IDLE.0)
    }
}

/// One thread's means of writing to one recorder.
struct Pen {
    page: Option<CachingProd<Page>>,
    queue: Arc<Queue>,
}

/// The pens for the other recorders that a thread writes to. It also puts away the one in the hand.
#[expect(clippy::vec_box, reason = "they go back into the hand")]
struct Case(RefCell<Vec<Box<Pen>>>);

thread_local! {
    /// Of this thread's latest turn.
    static TOKEN: Cell<Token> = const { Cell::new(Token::IDLE) };
    /// The pen in use. It has no destructor, as every record would have to check whether that has run.
    static HAND: ManuallyDrop<Cell<Option<Box<Pen>>>> = const { ManuallyDrop::new(Cell::new(None)) };
    static CASE: Case = const { Case(RefCell::new(Vec::new())) };
}

#[inline(always)]
fn swap_pen(pen: Option<Box<Pen>>) -> Option<Box<Pen>> {
    HAND.with(|hand| hand.replace(pen))
}

#[inline(always)]
fn next_token() -> Token {
    TOKEN.with(|token| token.update(|token| Token(token.0 + 1)));
    TOKEN.get()
}

/// Adds a record to this thread's turn, if that is the turn of `token` and its page has room.
#[inline(always)]
pub(crate) fn continue_turn(token: Token, record: Record) -> bool {
    if TOKEN.get() != token {
        return false;
    }
    let Some(mut pen) = swap_pen(None) else { return false };
    let wrote = pen.push(Entry::Record(record));
    // The hand is empty, and saying so keeps drop code out of every caller.
    forget(swap_pen(Some(pen)));
    wrote
}

/// Begins a turn and counts it in `turns`, if this thread's page is one of `queue` and has room.
#[inline(always)]
pub(crate) fn begin_turn(queue: &Arc<Queue>, machine: MachineId, turns: &mut u32, stamp: Stamp) -> Token {
    let Some(mut pen) = swap_pen(None) else { return Token::STALE };
    let wrote = Arc::ptr_eq(&pen.queue, queue) && pen.begin_turn(machine, turns, stamp);
    forget(swap_pen(Some(pen)));
    if wrote { next_token() } else { Token::STALE }
}

/// Begins a turn with `entry`, on another page if need be, and counts it in `turns`. Fails if the queue is full.
pub(crate) fn take_turn(
    queue: &Arc<Queue>,
    machine: MachineId,
    turns: &mut u32,
    stamp: Stamp,
    entry: Entry,
) -> Option<Token> {
    if TOKEN.get() == Token::IDLE {
        TOKEN.set(Token::first());
    }
    let held = match swap_pen(None) {
        Some(pen) if Arc::ptr_eq(&pen.queue, queue) => Some(pen),
        other => CASE.try_with(|case| case.exchange(other, queue)).ok().flatten(),
    };
    let mut pen = held.unwrap_or_else(|| Box::new(Pen::new(queue)));
    let wrote = pen.take_turn(machine, turns, stamp, entry);
    // A thread that is ending may still drop a machine that it kept in a thread-local. It keeps no pen.
    swap_pen(CASE.try_with(|_| pen).ok());
    wrote.then_some(next_token())
}

impl Pen {
    fn new(queue: &Arc<Queue>) -> Self {
        queue.join();
        Self { page: None, queue: Arc::clone(queue) }
    }

    /// For an entry that owns nothing. Handing it back would have it built on the stack, at twice the cost.
    #[inline(always)]
    fn push(&mut self, entry: Entry) -> bool {
        let Some(page) = &mut self.page else {
            forget(entry);
            return false;
        };
        page.try_push(entry).map_err(forget).is_ok()
    }

    #[inline(always)]
    fn begin_turn(&mut self, machine: MachineId, turns: &mut u32, stamp: Stamp) -> bool {
        let turn = Turn { machine, number: *turns, frame: stamp.frame(), epoch: stamp.epoch() as u16 };
        let wrote = self.push(Entry::Turn(turn));
        *turns = turns.wrapping_add(wrote.into());
        wrote
    }

    fn take_turn(&mut self, machine: MachineId, turns: &mut u32, stamp: Stamp, mut entry: Entry) -> bool {
        loop {
            if self.begin_turn(machine, turns, stamp)
                && let Some(page) = &mut self.page
            {
                let Err(unwritten) = page.try_push(entry) else { return true };
                entry = unwritten;
            }
            // The full page is left to the worker first, as it may be the only one.
            self.page = None;
            let Some(page) = self.queue.take_page() else {
                if let Entry::Parcel(parcel) = entry {
                    self.queue.release(&parcel);
                }
                return false;
            };
            // Held before the worker hears of it, which would otherwise take it for finished.
            self.page = Some(CachingProd::new(Arc::clone(&page)));
            _ = self.queue.opened.try_send(page);
        }
    }
}

impl Drop for Pen {
    fn drop(&mut self) {
        self.queue.threads.fetch_sub(1, Relaxed);
    }
}

impl Case {
    fn exchange(&self, pen: Option<Box<Pen>>, wanted: &Arc<Queue>) -> Option<Box<Pen>> {
        let mut pens = self.0.borrow_mut();
        pens.extend(pen);
        pens.retain(|pen| !pen.queue.stamp().has(Stamp::CLOSED));
        pens.iter().position(|pen| Arc::ptr_eq(&pen.queue, wanted)).map(|index| pens.swap_remove(index))
    }
}

impl Drop for Case {
    fn drop(&mut self) {
        swap_pen(None);
    }
}
