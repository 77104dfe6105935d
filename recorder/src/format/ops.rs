//! The operations other than records, and what writer and reader both track through a segment.

use std::ops::Range;

use statescope_core::Nanos;

use super::wire::{Context, Trend};
use crate::{Frame, MachineId, Replica};

pub(super) const FRAME: u8 = 0;
pub(super) const KEYFRAME: u8 = 1;
pub(super) const STATED: u8 = 2;
pub(super) const DEPART: u8 = 3;
pub(super) const VACATE: u8 = 4;
pub(super) const GAP: u8 = 5;
pub(super) const NOTE: u8 = 6;
/// Set in a tag whose operation first moves to another seat.
pub(super) const MOVE: u8 = 0x80;

/// What operations are written relative to. It starts afresh with each segment.
#[derive(Clone, Debug, Default)]
pub(super) struct Cursor {
    pub frame: Frame,
    pub time: Nanos,
    pub time_step: u64,
    pub seat: usize,
    pub last_arrival: MachineId,
    last_dt: Nanos,
    pub trends: Vec<Trend>,
    /// By seat, its part of the trends.
    shares: Vec<Range<usize>>,
}

impl Cursor {
    pub fn predicted_time(&self) -> u64 {
        self.time.0.wrapping_add(self.time_step)
    }

    pub fn advance(&mut self, frame: Frame, time: Nanos) {
        (self.frame, self.time_step, self.time) = (frame, time.0.wrapping_sub(self.time.0), time);
    }

    /// Gives a machine that arrives the next seat.
    pub fn seat_next(&mut self, id: MachineId) {
        (self.seat, self.last_arrival) = (self.shares.len(), id);
        self.shares.push(self.trends.len()..self.trends.len());
    }

    /// For a record of the machine in the present seat.
    #[inline(always)]
    pub fn context(&mut self, machine: &Replica) -> Context<'_> {
        let memory = &machine.snapshot.memory;
        Context {
            next_event: memory.next_event,
            now: memory.now,
            last_dt: &mut self.last_dt,
            trends: &mut self.trends,
            own: &mut self.shares[self.seat],
        }
    }
}
