//! Timers that are restarted before they are due.

use smallvec::SmallVec;
use statescope_core::{Chart, StateId};
use statescope_trace::Frame;

use crate::facts::Timestamp;

/// A timer counts as kept from running out after this many restarts in a row, if they span more than its delay.
const RESTARTS: u32 = 5;

/// One machine's states with a timer that are active, or exited in its last frame with an exit.
#[derive(Clone, Default)]
pub(super) struct Restarts(SmallVec<[Streak; 2]>);

#[derive(Clone)]
struct Streak {
    state: StateId,
    began: Timestamp,
    exited: Option<Frame>,
    count: u32,
    is_reported: bool,
}

impl Restarts {
    pub fn exit(&mut self, state: StateId, frame: Frame) {
        if let Some(streak) = self.0.iter_mut().find(|streak| streak.state == state) {
            streak.exited = Some(frame);
        }
    }

    /// Returns the streak's first frame, when it becomes long enough.
    pub fn enter(&mut self, chart: &Chart, state: StateId, at: Timestamp) -> Option<Frame> {
        let timer = chart.timers(state).first().filter(|timer| timer.var.is_none())?;
        self.0.retain(|streak| streak.exited.map_or(streak.state != state, |exited| exited == at.frame));
        let Some(streak) = self.0.iter_mut().find(|streak| streak.state == state) else {
            self.0.push(Streak { state, began: at, exited: None, count: 0, is_reported: false });
            return None;
        };
        (streak.exited, streak.count) = (None, streak.count.saturating_add(1));
        let is_long = streak.count >= RESTARTS && at.time - streak.began.time > timer.delay;
        (is_long && !std::mem::replace(&mut streak.is_reported, true)).then_some(streak.began.frame)
    }
}
