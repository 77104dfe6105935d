use std::sync::Arc;

use statescope_core::{EventId, EventKind, Leaves};
use statescope_trace::{ChartId, Frame, MachineId};

use crate::Outcome;

/// One machine's life.
#[derive(Clone, Debug)]
pub struct Lane {
    /// Which machine.
    pub id: MachineId,
    /// Its name.
    pub name: Arc<str>,
    /// Its latest chart.
    pub chart: ChartId,
    /// Each frame in which it moved to another chart, with the chart that it left.
    pub reloads: Vec<(Frame, ChartId)>,
    /// The first frame that shows it.
    pub born: Frame,
    /// The frame in which it was destroyed, or found to have been.
    pub gone: Option<Frame>,
    /// The frames in which it took a transition, or became known or unknown.
    pub changes: Vec<Change>,
    /// What came of its events, in order.
    pub marks: Vec<Mark>,
    /// How long each held event was held, in order of release; the end is none while it still is.
    pub holds: Vec<Hold>,
    /// The holds before this position have all ended.
    pub(super) closed_holds: usize,
    /// Its latest active leaves, sorted.
    pub(super) active: Option<Leaves>,
}

/// A machine's states from the end of a frame on.
#[derive(Clone, Copy, Debug)]
pub struct Change {
    /// The frame in which the states changed.
    pub frame: Frame,
    pub(super) set: Option<u32>,
}

/// What came of an event in a frame.
#[derive(Clone, Copy, Debug)]
#[allow(missing_docs)]
pub struct Mark {
    pub frame: Frame,
    pub id: EventId,
    pub kind: EventKind,
    /// What `kind` and `outcome` refer to.
    pub chart: ChartId,
    pub outcome: Outcome,
}

/// The time for which an event was held.
#[derive(Clone, Copy, Debug)]
#[allow(missing_docs)]
pub struct Hold {
    pub id: EventId,
    pub from: Frame,
    pub to: Option<Frame>,
    pub expired: bool,
}

impl Lane {
    /// The position of the change that holds at the end of `frame`.
    pub fn change_at(&self, frame: Frame) -> Option<usize> {
        self.changes.partition_point(|change| change.frame <= frame).checked_sub(1)
    }

    /// Its chart at the end of `frame`.
    pub fn chart_at(&self, frame: Frame) -> ChartId {
        self.reloads.get(self.reloads.partition_point(|(at, _)| *at <= frame)).map_or(self.chart, |(_, left)| *left)
    }

    /// Every chart that it ran, in order.
    pub fn charts(&self) -> impl Iterator<Item = ChartId> {
        self.reloads.iter().map(|&(_, left)| left).chain([self.chart])
    }

    /// Whether the machine exists in `frame`.
    pub fn is_alive(&self, frame: Frame) -> bool {
        self.born <= frame && self.gone.is_none_or(|gone| frame <= gone)
    }

    pub(super) fn move_to(&mut self, chart: ChartId, frame: Frame) {
        let left = std::mem::replace(&mut self.chart, chart);
        self.reloads.extend((left != chart).then_some((frame, left)));
    }

    /// Ends the hold of one event, or of all.
    pub(super) fn end_hold(&mut self, id: Option<EventId>, frame: Frame, expired: bool) {
        let open = self.holds[self.closed_holds..].iter_mut().rev().filter(|hold| hold.to.is_none());
        let ended = open.filter(|hold| id.is_none_or(|id| hold.id == id));
        for hold in ended.take(if id.is_some() { 1 } else { usize::MAX }) {
            (hold.to, hold.expired) = (Some(frame), expired);
        }
        if id.is_none() {
            self.closed_holds = self.holds.len();
        }
    }
}
