use std::sync::Arc;

use statescope_core::{Chart, Leaves, StateId};
use statescope_trace::{Frame, MachineId};

use super::Point;
use super::changes::Changes;

/// Where one machine was, and in which states, over the frames that were read.
#[derive(Debug)]
pub struct Track {
    /// Which machine.
    pub id: MachineId,
    /// Its name.
    pub name: Arc<str>,
    /// The frame in which it was destroyed.
    pub gone: Option<Frame>,
    pub(super) positions: Changes<Option<Point>>,
    pub(super) facings: Changes<Option<Point>>,
    pub(super) states: Changes<ActiveLeaves>,
}

/// A machine's active leaves, in chart order.
#[derive(Clone, Debug)]
#[allow(missing_docs)]
pub struct ActiveLeaves {
    pub chart: Arc<Chart>,
    pub leaves: Leaves,
}

impl Track {
    pub(super) fn new(id: MachineId, name: Arc<str>) -> Self {
        let (gone, positions, facings, states) = Default::default();
        Self { id, name, gone, positions, facings, states }
    }

    /// Where it is at the end of a frame, or was when it was destroyed. None if that is unknown.
    #[inline]
    pub fn position(&self, frame: Frame) -> Option<Point> {
        *self.positions.at(frame)?
    }

    /// Which way it faces.
    pub fn facing(&self, frame: Frame) -> Option<Point> {
        *self.facings.at(frame)?
    }

    /// Its active leaves.
    #[inline]
    pub fn leaves(&self, frame: Frame) -> Option<&ActiveLeaves> {
        self.states.at(frame)
    }

    /// The first of those, whose colour it has.
    #[inline]
    pub fn leaf(&self, frame: Frame) -> Option<StateId> {
        self.leaves(frame)?.leaves.first().copied()
    }

    /// Where it was from frame `last` back to `first`, the latest first, as far as that is known without a break.
    pub fn trail(&self, first: Frame, last: Frame) -> impl Iterator<Item = Point> {
        self.positions.latest_first(first, last).map_while(|point| *point)
    }

    pub(super) fn forget_before(&mut self, frame: Frame) {
        self.positions.forget_before(frame);
        self.facings.forget_before(frame);
        self.states.forget_before(frame);
    }
}

impl ActiveLeaves {
    /// The first few, each with enough of its path to be unique.
    pub fn describe(&self) -> String {
        self.leaves.iter().take(4).map(|&leaf| self.chart.short_path(leaf)).collect::<Vec<_>>().join(", ")
    }
}
