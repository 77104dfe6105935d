//! Machines that go back and forth between two leaves.

use rustc_hash::FxHashMap;
use statescope_core::{Nanos, StateId};
use statescope_trace::Frame;

use crate::facts::Timestamp;

/// A machine flaps if it comes back to a leaf from the same other one this often in a row...
pub(super) const FLAPS: u32 = 5;
/// ...each time within this many frames, and this much time.
pub(super) const FLAP_FRAMES: u64 = 10;
const FLAP_TIME: Nanos = Nanos(250_000_000);

/// One machine's returns to its leaves.
#[derive(Clone, Default)]
pub(super) struct Returns {
    /// The leaf that it exited last.
    pub last_leaf: Option<StateId>,
    /// The last frame in which a timer moved it.
    pub last_timer: Option<Frame>,
    runs: FxHashMap<StateId, Return>,
}

/// A run of quick returns to one leaf.
#[derive(Clone, Default)]
struct Return {
    from: StateId,
    began: Frame,
    last: Timestamp,
    count: u32,
}

impl Returns {
    /// Returns the other leaf and the run's first frame, when a run becomes long enough.
    pub fn enter(&mut self, leaf: StateId, at: Timestamp) -> Option<(StateId, Frame)> {
        // Of the two ways between two leaves, one is enough to watch.
        let from = self.last_leaf.filter(|&from| leaf < from)?;
        let run = self.runs.entry(leaf).or_default();
        // A machine that only dispatches has no time, and a timer's rhythm is meant.
        let quick = at.frame.0 - run.last.frame.0 <= FLAP_FRAMES
            && (Nanos(1)..=FLAP_TIME).contains(&(at.time - run.last.time))
            && self.last_timer.is_none_or(|timer| timer < run.last.frame);
        if run.count > 0 && run.from == from && quick {
            (run.last, run.count) = (at, run.count.saturating_add(1));
        } else {
            *run = Return { from, began: at.frame, last: at, count: 1 };
        }
        (run.count == FLAPS).then_some((from, run.began))
    }
}
