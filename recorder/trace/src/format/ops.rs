//! The operations other than records, and what writer and reader both track through a segment.

use std::ops::Range;

use statescope_core::Nanos;

use super::trends::{FieldContext, Trends};
use crate::{Frame, MachineId, Replica};

pub(super) const FRAME: u8 = 0;
pub(super) const KEYFRAME: u8 = 1;
pub(super) const SNAPSHOT: u8 = 2;
pub(super) const DESTROYED: u8 = 3;
/// Frees the index of a machine whose next snapshot follows.
pub(super) const REPLACED: u8 = 4;
pub(super) const GAP: u8 = 5;
pub(super) const NOTE: u8 = 6;
/// An operation with a kind and a length, which a reader can skip.
pub(super) const EXTENSION: u8 = 7;
/// The tags from this one up are of records.
pub(super) const FIRST_RECORD: u8 = 8;

/// The kinds of [`EXTENSION`].
pub(super) mod extension {
    /// A machine is unknown.
    pub const UNKNOWN: u64 = 0;
    /// A machine that was unknown is destroyed.
    pub const UNKNOWN_DESTROYED: u64 = 1;
    /// The outline of the level.
    pub const OUTLINE: u64 = 2;
}

/// Set in a tag whose operation first changes the current machine.
pub(super) const MOVE: u8 = 0x80;

/// What operations are written relative to. It starts afresh with each segment.
#[derive(Clone, Debug, Default)]
pub(super) struct SegmentCursor {
    pub frame: Frame,
    pub time: Nanos,
    pub time_step: u64,
    pub is_format_1: bool,
    /// The index of the machine that records are about.
    pub current: usize,
    pub last_added: MachineId,
    last_dt: Nanos,
    pub trends: Trends,
    /// By machine, its part of the trends.
    trend_ranges: Vec<Range<usize>>,
}

impl SegmentCursor {
    pub fn predicted_time(&self) -> u64 {
        self.time.0.wrapping_add(self.time_step)
    }

    pub fn advance(&mut self, frame: Frame, time: Nanos) {
        (self.frame, self.time_step, self.time) = (frame, time.0.wrapping_sub(self.time.0), time);
    }

    /// Gives the next index to a machine whose snapshot follows.
    pub fn add_machine(&mut self, id: MachineId) {
        (self.current, self.last_added) = (self.trend_ranges.len(), id);
        self.trend_ranges.push(0..0);
    }

    /// For a record of the current machine.
    #[inline(always)]
    pub fn context(&mut self, machine: &Replica) -> FieldContext<'_> {
        let memory = &machine.snapshot.memory;
        FieldContext {
            is_format_1: self.is_format_1,
            next_event: memory.next_event(),
            now: memory.now(),
            last_dt: &mut self.last_dt,
            trends: &mut self.trends,
            machine: self.current,
            own: &mut self.trend_ranges[self.current],
        }
    }
}
