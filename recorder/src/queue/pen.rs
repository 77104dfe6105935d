//! Each thread's place in its page.

use std::cell::RefCell;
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
    /// A pen's, while it has no turn.
    const IDLE: Self = Self(2);

    /// The first of a range that no other pen has.
    fn first() -> Self {
        static RANGES: AtomicU64 = AtomicU64::new(0);
        Self(RANGES.fetch_add(1, Relaxed) << 40 | (Self::IDLE.0 + 1))
    }
}

/// One thread's means of writing to one recorder.
struct Pen {
    token: Token,
    page: Option<CachingProd<Page>>,
    last_token: Token,
    queue: Option<Arc<Queue>>,
}

thread_local! {
    static PEN: RefCell<Pen> = const { RefCell::new(Pen::NONE) };
    /// For the other recorders that this thread writes to.
    static SPARE_PENS: RefCell<Vec<Pen>> = const { RefCell::new(Vec::new()) };
}

/// Adds a record to this thread's turn, if that is the turn of `token` and its page has room.
#[inline(always)]
pub(crate) fn continue_turn(token: Token, record: Record) -> bool {
    let write = |pen: &RefCell<Pen>| match pen.try_borrow_mut().as_deref_mut() {
        // A record owns nothing, and forgetting it keeps the entry's drop code out of every caller.
        Ok(Pen { token: own, page: Some(page), .. }) if *own == token => {
            page.try_push(Entry::Record(record)).map_err(std::mem::forget).is_ok()
        }
        _ => false,
    };
    PEN.try_with(write).unwrap_or(false)
}

/// Begins a turn with `entry`, and counts it in `turns`. Fails if the queue is full.
#[inline]
pub(crate) fn take_turn(
    queue: &Arc<Queue>,
    machine: MachineId,
    turns: &mut u32,
    stamp: Stamp,
    entry: Entry,
) -> Option<Token> {
    let mut entry = Some(entry);
    let mut write = |pen: &mut Pen| {
        if !pen.writes_to(queue) {
            pen.change_to(queue);
        }
        pen.take_turn(machine, turns, stamp, entry.take()?)
    };
    match PEN.try_with(|pen| pen.try_borrow_mut().map(|mut pen| write(&mut pen))) {
        Ok(Ok(token)) => token,
        // The thread is ending, and drops a machine that it kept in a thread-local.
        _ => write(&mut { Pen::NONE }),
    }
}

impl Pen {
    const NONE: Self = Self { token: Token::IDLE, page: None, last_token: Token::IDLE, queue: None };

    #[inline]
    fn writes_to(&self, queue: &Arc<Queue>) -> bool {
        self.queue.as_ref().is_some_and(|own| Arc::ptr_eq(own, queue))
    }

    #[cold]
    fn change_to(&mut self, queue: &Arc<Queue>) {
        let last = std::mem::replace(self, Self::NONE);
        let found = SPARE_PENS.try_with(|pens| {
            let mut pens = pens.borrow_mut();
            pens.push(last);
            pens.retain(|pen| pen.queue.as_ref().is_some_and(|queue| !queue.stamp().has(Stamp::CLOSED)));
            pens.iter().position(|pen| pen.writes_to(queue)).map(|index| pens.swap_remove(index))
        });
        *self = found.ok().flatten().unwrap_or_else(|| {
            queue.join();
            Self { token: Token::IDLE, page: None, last_token: Token::first(), queue: Some(Arc::clone(queue)) }
        });
    }

    #[inline(always)]
    fn take_turn(&mut self, machine: MachineId, turns: &mut u32, stamp: Stamp, mut entry: Entry) -> Option<Token> {
        loop {
            let turn = Turn { machine, number: *turns, frame: stamp.frame(), epoch: stamp.epoch() as u16 };
            if let Some(page) = &mut self.page
                && page.try_push(Entry::Turn(turn)).map_err(std::mem::forget).is_ok()
            {
                *turns = turns.wrapping_add(1);
                let Err(unwritten) = page.try_push(entry) else {
                    self.last_token.0 += 1;
                    self.token = self.last_token;
                    return Some(self.token);
                };
                entry = unwritten;
            }
            entry = self.turn_page(entry)?;
        }
    }

    /// Leaves the page to the worker and takes another. Hands `entry` back if there was one.
    #[cold]
    fn turn_page(&mut self, entry: Entry) -> Option<Entry> {
        (self.token, self.page) = (Token::IDLE, None);
        let queue = self.queue.as_ref()?;
        let Some(page) = queue.take_page() else {
            if let Entry::Parcel(parcel) = entry {
                queue.release(&parcel);
            }
            return None;
        };
        // Held before the worker hears of it, which would otherwise take it for finished.
        self.page = Some(CachingProd::new(Arc::clone(&page)));
        _ = queue.opened.try_send(page);
        Some(entry)
    }
}

impl Drop for Pen {
    fn drop(&mut self) {
        if let Some(queue) = &self.queue {
            queue.threads.fetch_sub(1, Relaxed);
        }
    }
}
