//! Collects machines' tapes from a replay.

use std::sync::Arc;

use rustc_hash::FxHashMap;
use statescope_core::{Nanos, Record};

use statescope_trace::{Frame, Gap, MachineId, Replica, SnapshotReason, Visitor};

use super::stamp::Stamp;
use super::tape::{Item, Tape, Tapes};

/// Tapes that are being made.
#[derive(Clone, Debug, Default)]
pub(super) struct Reel {
    /// Each with whether it is still wanted.
    tapes: FxHashMap<MachineId, (Tape, bool)>,
    times: Vec<Stamp>,
}

/// Adds to a reel the machines that `wanted` picks. It is asked at each arrival, with its frame.
pub(super) struct Collector<'a, F> {
    pub reel: &'a mut Reel,
    pub wanted: F,
}

impl Reel {
    pub fn finish(self) -> Tapes {
        let times: Arc<[_]> = self.times.into();
        let machines = self.tapes.into_iter().map(|(id, (tape, _))| (id, tape.timed(&times))).collect();
        Tapes { machines, blank: Tape::default().timed(&times) }
    }

    fn now(&self) -> Frame {
        self.times.last().map_or(Frame(0), |stamp| stamp.frame)
    }

    #[inline]
    fn push(&mut self, machine: &Replica, item: Item) {
        let now = self.now();
        if let Some((tape, true)) = self.tapes.get_mut(&machine.id) {
            tape.push(now, item);
        }
    }
}

impl<F: Fn(&Replica, Frame) -> bool> Visitor for Collector<'_, F> {
    fn begin_frame(&mut self, frame: Frame, time: Nanos) {
        self.reel.times.push(Stamp { frame, time });
    }

    fn snapshot(&mut self, machine: &Replica, reason: SnapshotReason) {
        if (self.wanted)(machine, self.reel.now()) {
            self.reel.tapes.entry(machine.id).or_default().1 = true;
            self.reel.push(machine, Item::Arrive(Box::new(machine.clone()), reason));
        } else if let Some((_, wanted)) = self.reel.tapes.get_mut(&machine.id) {
            *wanted = false;
        }
    }

    #[inline]
    fn record(&mut self, machine: &Replica, record: Record) {
        let now = self.reel.now();
        if let Some((tape, true)) = self.reel.tapes.get_mut(&machine.id) {
            if tape.is_due_for_key() {
                tape.push(now, Item::Arrive(Box::new(machine.clone()), SnapshotReason::Keyframe));
            }
            tape.push(now, Item::Record(record));
        }
    }

    fn destroyed(&mut self, machine: &Replica) {
        self.reel.push(machine, Item::Depart);
    }

    fn lost(&mut self, machine: &Replica, _: Gap) {
        self.reel.push(machine, Item::Gap);
    }
}
