//! What importers have told and the encoder has not heard yet.
//!
//! Building a chart for each new state would take quadratic time. So records wait here, with the
//! ids that their chart gave, and a chart is built once for many of them.

use std::ops::{Index, IndexMut};
use std::sync::Arc;

use statescope_core::{Nanos, Record, Snapshot};
use statescope_trace::format::{Encoder, RunInfo};
use statescope_trace::{Engine, Frame, Gap, MachineId};

use crate::build::GrowingChart;
use crate::build::Warnings;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct ChartIndex(usize);

#[derive(Debug, Default)]
pub(crate) struct TraceBuilder {
    pub run: RunInfo,
    pub encoder: Encoder,
    pub warnings: Warnings,
    charts: Vec<GrowingChart>,
    ops: Vec<PendingOp>,
    /// How much the last builds took, which as many ops must pay for.
    build_cost: usize,
    now: (Frame, Nanos),
    /// Whether `now` has been told.
    in_frame: bool,
    machines: u32,
    gaps: u32,
}

#[derive(Debug)]
enum PendingOp {
    Frame(Frame, Nanos),
    Snapshot(Box<PendingSnapshot>),
    Record(MachineId, Record),
    Destroyed(MachineId),
    Gap(Gap),
    Note(Box<str>),
}

/// A machine, and the records that turn a new one into it.
#[derive(Debug)]
pub(crate) struct PendingSnapshot {
    pub id: MachineId,
    pub name: Arc<str>,
    pub chart: ChartIndex,
    pub engine: Engine,
    pub records: Vec<Record>,
}

impl TraceBuilder {
    pub fn add_chart(&mut self, chart: GrowingChart) -> ChartIndex {
        self.charts.push(chart);
        ChartIndex(self.charts.len() - 1)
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
            self.ops.push(PendingOp::Frame(frame, time));
        }
    }

    /// Moves on to the next frame, counting from 0.
    pub fn next_frame(&mut self, time: Nanos) {
        self.frame(self.now.0.plus(self.in_frame.into()), time);
    }

    pub fn has_begun(&self) -> bool {
        self.in_frame
    }

    pub fn snapshot(&mut self, arrival: PendingSnapshot) {
        self.ops.push(PendingOp::Snapshot(Box::new(arrival)));
    }

    #[inline]
    pub fn record(&mut self, machine: MachineId, record: Record) {
        self.ops.push(PendingOp::Record(machine, record));
    }

    pub fn destroyed(&mut self, machine: MachineId) {
        self.ops.push(PendingOp::Destroyed(machine));
    }

    pub fn gap(&mut self, why: Gap) {
        self.gaps = self.gaps.wrapping_add(1);
        self.ops.push(PendingOp::Gap(why));
    }

    pub fn note(&mut self, text: &str) {
        self.ops.push(PendingOp::Note(text.into()));
    }

    /// Warns of a limit that the chart met while a line was told.
    pub fn warn_of_overflow(&mut self, chart: ChartIndex, line: u64) {
        if let Some(limit) = self[chart].overflow.take() {
            self.warnings.once(line, limit.0);
        }
    }

    /// Encodes what waits, if there is enough of it.
    #[inline]
    pub fn encode_if_due(&mut self) {
        if self.ops.len() > 4096 + self.charts.len() + 32 * self.build_cost {
            self.encode();
        }
    }

    /// Encodes all that waits.
    pub fn encode(&mut self) {
        self.build_cost = 0;
        for chart in &mut self.charts {
            let earlier = chart.built().cloned();
            let built = chart.build().and_then(|cost| match earlier.zip(chart.built()).filter(|_| cost > 0) {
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
                PendingOp::Frame(frame, time) => self.encoder.frame(frame, time),
                PendingOp::Record(machine, record) => _ = self.encoder.record(machine, record),
                PendingOp::Destroyed(machine) => self.encoder.destroyed(machine),
                PendingOp::Gap(why) => self.encoder.gap(why),
                PendingOp::Note(text) => self.encoder.note(&text),
                PendingOp::Snapshot(arrival) => {
                    let PendingSnapshot { id, name, chart, engine, records } = *arrival;
                    let Some(chart) = self.charts[chart.0].built() else { continue };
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

impl Index<ChartIndex> for TraceBuilder {
    type Output = GrowingChart;

    fn index(&self, id: ChartIndex) -> &GrowingChart {
        &self.charts[id.0]
    }
}

impl IndexMut<ChartIndex> for TraceBuilder {
    fn index_mut(&mut self, id: ChartIndex) -> &mut GrowingChart {
        &mut self.charts[id.0]
    }
}
