use std::ops::RangeInclusive;

use statescope_core::{Nanos, Record, Value, VarId};
use statescope_trace::{Frame, Gap, MachineId, Replica, SnapshotReason, Visitor};

use crate::Trace;

/// A variable's value from each frame on in which it changed, and none from where it is unknown.
pub fn series(
    trace: &Trace,
    machine: MachineId,
    var: VarId,
    frames: RangeInclusive<Frame>,
) -> Vec<(Frame, Option<Value>)> {
    struct Series {
        machine: MachineId,
        var: VarId,
        frame: Frame,
        points: Vec<(Frame, Option<Value>)>,
    }

    impl Series {
        fn add(&mut self, value: Option<Value>) {
            self.points.pop_if(|(frame, _)| *frame == self.frame);
            if self.points.last().is_none_or(|(_, last)| *last != value) {
                self.points.push((self.frame, value));
            }
        }
    }

    impl Visitor for Series {
        fn begin_frame(&mut self, frame: Frame, _: Nanos) {
            self.frame = frame;
        }

        fn snapshot(&mut self, machine: &Replica, _: SnapshotReason) {
            if machine.id == self.machine {
                self.add(machine.snapshot.memory.vars().get(self.var.index()).copied());
            }
        }

        #[inline]
        fn record(&mut self, machine: &Replica, record: Record) {
            if let Record::Set { var, value } = record
                && (machine.id, var) == (self.machine, self.var)
            {
                self.add(Some(value));
            }
        }

        fn lost(&mut self, machine: &Replica, _: Gap) {
            if machine.id == self.machine {
                self.add(None);
            }
        }
    }

    let mut series = Series { machine, var, frame: Frame(0), points: Vec::new() };
    trace.replay(frames, &mut series);
    series.points
}
