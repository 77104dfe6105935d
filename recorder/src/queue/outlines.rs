use std::collections::VecDeque;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Mutex, PoisonError};

use statescope_trace::{Frame, Outline};

/// Of a game that changes its level faster than the worker reads, this many of the latest changes are kept.
const MOST: usize = 16;

/// Outlines go beside the pages, so that an overload cannot lose one that the game gives only once.
#[derive(Default)]
pub(super) struct PendingOutlines {
    has_any: AtomicBool,
    list: Mutex<VecDeque<(Frame, Outline)>>,
}

impl PendingOutlines {
    pub fn push(&self, frame: Frame, outline: Outline) {
        let mut list = self.list.lock().unwrap_or_else(PoisonError::into_inner);
        if list.len() == MOST {
            list.pop_front();
        }
        list.push_back((frame, outline));
        self.has_any.store(true, Relaxed);
    }

    /// Takes those up to `frame`, and returns the last.
    pub fn take(&self, frame: Frame) -> Option<Outline> {
        if !self.has_any.load(Relaxed) {
            return None;
        }
        let mut list = self.list.lock().unwrap_or_else(PoisonError::into_inner);
        let due = std::iter::from_fn(|| list.pop_front_if(|(from, _)| *from <= frame)).last();
        self.has_any.store(!list.is_empty(), Relaxed);
        due.map(|(_, outline)| outline)
    }
}
