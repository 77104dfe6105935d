//! Collects machines' histories from a replay.

use std::sync::Arc;

use rustc_hash::FxHashMap;
use statescope_core::{Nanos, Record};

use statescope_trace::{Frame, Gap, MachineId, Replica, SnapshotReason, UnknownMachine, Visitor, World};

use super::machine_history::{HistoryItem, MachineHistories, MachineHistory};
use super::timestamp::Timestamp;
use crate::coverage::Coverage;

/// Histories that are being collected.
#[derive(Clone, Debug, Default)]
pub(super) struct HistoryBuilder {
    /// Each with whether it is still wanted.
    histories: FxHashMap<MachineId, (MachineHistory, bool)>,
    times: Vec<Timestamp>,
    coverage: Coverage,
}

/// Adds to a builder the machines that `wanted` picks. It is asked at each snapshot, with its frame.
pub(super) struct HistoryCollector<'a, F> {
    pub builder: &'a mut HistoryBuilder,
    pub wanted: F,
}

impl HistoryBuilder {
    pub fn finish(self) -> MachineHistories {
        let blank = MachineHistory::blank(self.times.into(), Arc::new(self.coverage));
        let machines = self.histories.into_iter().map(|(id, (history, _))| (id, history.finish(id, &blank))).collect();
        MachineHistories { machines, blank }
    }

    fn now(&self) -> Frame {
        self.times.last().map_or(Frame(0), |stamp| stamp.frame)
    }

    #[inline]
    fn push(&mut self, machine: MachineId, item: HistoryItem) {
        let now = self.now();
        if let Some((history, true)) = self.histories.get_mut(&machine) {
            history.push(now, item);
        }
    }
}

impl<F: Fn(&Replica, Frame) -> bool> Visitor for HistoryCollector<'_, F> {
    fn begin_frame(&mut self, frame: Frame, time: Nanos) {
        self.builder.times.push(Timestamp { frame, time });
        self.builder.coverage.begin_frame(frame, time);
    }

    fn snapshot(&mut self, machine: &Replica, reason: SnapshotReason) {
        self.builder.coverage.snapshot(machine, reason);
        if (self.wanted)(machine, self.builder.now()) {
            self.builder.histories.entry(machine.id).or_default().1 = true;
            self.builder.push(machine.id, HistoryItem::Snapshot(Box::new(machine.clone()), reason));
        } else if let Some((_, wanted)) = self.builder.histories.get_mut(&machine.id) {
            *wanted = false;
        }
    }

    #[inline]
    fn record(&mut self, machine: &Replica, record: Record) {
        let now = self.builder.now();
        if let Some((history, true)) = self.builder.histories.get_mut(&machine.id) {
            if history.needs_snapshot(record) {
                history.push(now, HistoryItem::Snapshot(Box::new(machine.clone()), SnapshotReason::Keyframe));
            }
            history.push(now, HistoryItem::Record(record));
        }
    }

    fn destroyed(&mut self, machine: &Replica) {
        self.builder.push(machine.id, HistoryItem::Destroyed);
    }

    fn gap(&mut self, world: &World, why: Gap) {
        self.builder.coverage.gap(world, why);
    }

    fn lost(&mut self, machine: &Replica, why: Gap) {
        self.builder.coverage.lost(machine, why);
        self.builder.push(machine.id, HistoryItem::Lost);
    }

    fn unknown(&mut self, machine: &UnknownMachine) {
        self.builder.coverage.unknown(machine);
    }

    fn unknown_destroyed(&mut self, machine: &UnknownMachine) {
        self.builder.coverage.unknown_destroyed(machine);
    }
}
