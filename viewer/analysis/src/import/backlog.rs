//! What importers have told and the encoder has not heard yet.
//!
//! Building a chart for each new state would take quadratic time. So records wait here, with the
//! ids that their outline gave, and a chart is built once for many of them.

use std::ops::{Index, IndexMut};
use std::sync::Arc;

use statescope_core::{Nanos, Record, Snapshot};
use statescope_trace::format::Encoder;
use statescope_trace::{Engine, Frame, Gap, MachineId};

use super::outline::Outline;
use super::warnings::Warnings;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct OutlineId(usize);

#[derive(Debug, Default)]
pub(super) struct Backlog {
    pub encoder: Encoder,
    pub warnings: Warnings,
    outlines: Vec<Outline>,
    ops: Vec<Op>,
    /// How much the last builds took, which as many ops must pay for.
    build_cost: usize,
    now: (Frame, Nanos),
    /// Whether `now` has been told.
    in_frame: bool,
    machines: u32,
    gaps: u32,
}

#[derive(Debug)]
enum Op {
    Frame(Frame, Nanos),
    Arrive(Box<Arrival>),
    Record(MachineId, Record),
    Depart(MachineId),
    Gap,
    Note(Box<str>),
}

/// A machine, and the records that turn a new one into it.
#[derive(Debug)]
pub(super) struct Arrival {
    pub id: MachineId,
    pub name: Arc<str>,
    pub outline: OutlineId,
    pub engine: Engine,
    pub records: Vec<Record>,
}

impl Backlog {
    pub fn add_outline(&mut self, outline: Outline) -> OutlineId {
        self.outlines.push(outline);
        OutlineId(self.outlines.len() - 1)
    }

    pub fn new_machine(&mut self) -> MachineId {
        self.machines = self.machines.wrapping_add(1);
        MachineId(self.machines.wrapping_sub(1))
    }

    pub fn now(&self) -> (Frame, Nanos) {
        self.now
    }

    /// How many gaps there have been.
    pub fn gaps(&self) -> u32 {
        self.gaps
    }

    /// Moves on to a later frame.
    pub fn frame(&mut self, frame: Frame, time: Nanos) {
        if !self.in_frame || frame > self.now.0 {
            (self.now, self.in_frame) = ((frame, time), true);
            self.ops.push(Op::Frame(frame, time));
        }
    }

    /// Moves on to the next frame, counting from 0.
    pub fn next_frame(&mut self, time: Nanos) {
        self.frame(self.now.0.plus(self.in_frame.into()), time);
    }

    pub fn has_begun(&self) -> bool {
        self.in_frame
    }

    pub fn snapshot(&mut self, arrival: Arrival) {
        self.ops.push(Op::Arrive(Box::new(arrival)));
    }

    #[inline]
    pub fn record(&mut self, machine: MachineId, record: Record) {
        self.ops.push(Op::Record(machine, record));
    }

    pub fn destroyed(&mut self, machine: MachineId) {
        self.ops.push(Op::Depart(machine));
    }

    pub fn gap(&mut self) {
        self.gaps = self.gaps.wrapping_add(1);
        self.ops.push(Op::Gap);
    }

    pub fn note(&mut self, text: &str) {
        self.ops.push(Op::Note(text.into()));
    }

    /// Warns of a limit that the outline met while a line was told.
    pub fn check(&mut self, outline: OutlineId, line: u64) {
        if let Some(full) = self[outline].overflow.take() {
            self.warnings.first(line, full.0);
        }
    }

    /// Encodes what waits, if there is enough of it.
    #[inline]
    pub fn keep_up(&mut self) {
        if self.ops.len() > 4096 + self.outlines.len() + 32 * self.build_cost {
            self.encode();
        }
    }

    /// Encodes all that waits.
    pub fn encode(&mut self) {
        self.build_cost = 0;
        for outline in &mut self.outlines {
            let earlier = outline.chart().cloned();
            let built = outline.build().and_then(|cost| match earlier.zip(outline.chart()).filter(|_| cost > 0) {
                Some((earlier, later)) => {
                    self.encoder.revise(&earlier, later).map(|()| cost).map_err(|e| e.to_string())
                }
                None => Ok(cost),
            });
            match built {
                Ok(cost) => self.build_cost += cost,
                Err(why) => self.warnings.add(format_args!("a chart cannot be built, so records are left out: {why}")),
            }
        }
        for op in self.ops.drain(..) {
            match op {
                Op::Frame(frame, time) => self.encoder.frame(frame, time),
                Op::Record(machine, record) => _ = self.encoder.record(machine, record),
                Op::Depart(machine) => self.encoder.destroyed(machine),
                Op::Gap => self.encoder.gap(Gap::Overload),
                Op::Note(text) => self.encoder.note(&text),
                Op::Arrive(arrival) => {
                    let Arrival { id, name, outline, engine, records } = *arrival;
                    let Some(chart) = self.outlines[outline.0].chart() else { continue };
                    let mut snapshot = Snapshot::new(chart);
                    records.into_iter().filter(|record| record.fits(chart)).for_each(|r| snapshot.apply(chart, r));
                    let is_back = self.encoder.world().is_unknown(id);
                    let reason = if is_back {
                        statescope_trace::SnapshotReason::Resumed
                    } else {
                        statescope_trace::SnapshotReason::Attached
                    };
                    self.encoder.snapshot(id, name, chart, engine, snapshot, reason);
                }
            }
        }
    }
}

impl Index<OutlineId> for Backlog {
    type Output = Outline;

    fn index(&self, id: OutlineId) -> &Outline {
        &self.outlines[id.0]
    }
}

impl IndexMut<OutlineId> for Backlog {
    fn index_mut(&mut self, id: OutlineId) -> &mut Outline {
        &mut self.outlines[id.0]
    }
}
