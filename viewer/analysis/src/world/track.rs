use std::cell::Cell;
use std::sync::Arc;

use statescope_core::{Chart, Leaves, StateId};
use statescope_trace::{Frame, MachineId};

use super::Point;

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

/// A value from each frame on in which it changed.
#[derive(Debug)]
pub(super) struct Changes<T> {
    list: Vec<(Frame, T)>,
    /// The position of the last answer. Playback asks for the same or the next, which saves a search through cold memory.
    last_read: Cell<usize>,
}

impl<T> Default for Changes<T> {
    fn default() -> Self {
        Self { list: Vec::new(), last_read: Cell::new(0) }
    }
}

impl<T> Changes<T> {
    #[inline]
    pub fn set(&mut self, frame: Frame, value: T) {
        self.list.pop_if(|(last, _)| *last == frame);
        self.list.push((frame, value));
    }

    pub fn last(&self) -> Option<&T> {
        self.list.last().map(|(_, value)| value)
    }

    #[inline]
    fn position(&self, frame: Frame) -> Option<usize> {
        let holds = |index: usize| {
            self.list.get(index).is_some_and(|(from, _)| *from <= frame)
                && self.list.get(index + 1).is_none_or(|(next, _)| *next > frame)
        };
        let near = [0, 1, -1].into_iter().filter_map(|step| self.last_read.get().checked_add_signed(step));
        let search = || self.list.partition_point(|(from, _)| *from <= frame).checked_sub(1);
        near.into_iter().find(|&index| holds(index)).or_else(search).inspect(|&index| self.last_read.set(index))
    }

    #[inline]
    fn at(&self, frame: Frame) -> Option<&T> {
        self.position(frame).map(|index| &self.list[index].1)
    }

    fn forget_before(&mut self, frame: Frame) {
        self.list.drain(..self.position(frame).unwrap_or(0));
    }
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
        let [first, last] = [first, last].map(|frame| self.positions.position(frame));
        let known = last.map_or(&[][..], |last| &self.positions.list[first.unwrap_or(0).min(last)..=last]);
        known.iter().rev().map_while(|(_, point)| *point)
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
