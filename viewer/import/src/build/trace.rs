//! What importers write to.
//!
//! Building a chart for each new state would take quadratic time. So records wait here, with the ids that their
//! [`GrowingChart`] gave, and a chart is built once for many of them.

use std::ops::{Index, IndexMut};
use std::sync::Arc;

use rustc_hash::FxHashMap;
use statescope_core::{Nanos, Record, Snapshot};
use statescope_trace::format::{Encoder, RunInfo};
use statescope_trace::{Engine, Frame, Gap, MachineId, Outline, SnapshotReason};

use super::joining::ChartUse;
use super::{GrowingChart, Warnings};
use crate::ReadOptions;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct ChartIndex(usize);

#[derive(Debug, Default)]
pub(crate) struct TraceBuilder {
    pub run: RunInfo,
    pub encoder: Encoder,
    pub warnings: Warnings,
    pub options: ReadOptions,
    /// By its position in the options, how a chart has been used.
    pub(super) used_charts: FxHashMap<usize, ChartUse>,
    /// Whether its times are made up, so that nothing follows from them.
    pub lacks_times: bool,
    charts: Vec<GrowingChart>,
    ops: Vec<PendingOp>,
    /// The positions in `charts` that can be used again.
    free_charts: Vec<ChartIndex>,
    /// The size of the charts that were last built. The next build waits for records in proportion.
    build_cost: usize,
    now: (Frame, Nanos),

    has_begun: bool,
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
    Unknown(MachineId, Arc<str>),
    RemoveChart(ChartIndex),
    Note(Box<str>),
    Outline(Outline),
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
        let index = self.free_charts.pop().unwrap_or(ChartIndex(self.charts.len()));
        self.charts.resize_with(self.charts.len().max(index.0 + 1), GrowingChart::default);
        self[index] = chart;
        index
    }

    /// Frees a chart that no machine will use again.
    pub fn remove_chart(&mut self, index: ChartIndex) {
        self.ops.push(PendingOp::RemoveChart(index));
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
        if !self.has_begun || frame > self.now.0 {
            (self.now, self.has_begun) = ((frame, time), true);
            self.ops.push(PendingOp::Frame(frame, time));
        }
    }

    /// Moves on to the next frame, counting from 0.
    pub fn next_frame(&mut self, time: Nanos) {
        self.frame(self.now.0.plus(self.has_begun.into()), time);
    }

    pub fn has_begun(&self) -> bool {
        self.has_begun
    }

    pub fn snapshot(&mut self, snapshot: PendingSnapshot) {
        self.ops.push(PendingOp::Snapshot(Box::new(snapshot)));
    }

    /// Changes the engine of a machine's last snapshot. Returns false if that is encoded already.
    pub fn set_engine(&mut self, machine: MachineId, engine: Engine) -> bool {
        let snapshot = self.ops.iter_mut().rev().find_map(|op| match op {
            PendingOp::Snapshot(snapshot) if snapshot.id == machine => Some(snapshot),
            _ => None,
        });
        snapshot.map(|snapshot| snapshot.engine = engine).is_some()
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

    /// Makes one machine unknown, as a line of it could not be read.
    pub fn unknown(&mut self, machine: MachineId, name: Arc<str>) {
        self.ops.push(PendingOp::Unknown(machine, name));
    }

    pub fn note(&mut self, text: &str) {
        self.ops.push(PendingOp::Note(text.into()));
    }

    pub fn outline(&mut self, outline: Outline) {
        self.ops.push(PendingOp::Outline(outline));
    }

    /// Warns of a limit that the chart met on a line, or of a state that it could not place.
    #[inline]
    pub fn warn_of_chart(&mut self, chart: ChartIndex, line: u64) {
        let GrowingChart { remarks, overflow, .. } = &mut self.charts[chart.0];
        if !remarks.is_empty() {
            remarks.drain(..).for_each(|remark| self.warnings.line(line, remark));
        }
        if let Some(limit) = overflow.take() {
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
                PendingOp::Outline(outline) => self.encoder.outline(&outline),
                PendingOp::Note(text) => self.encoder.note(&text),
                PendingOp::Unknown(machine, name) => self.encoder.unknown(machine, name, Gap::Unreadable),
                PendingOp::RemoveChart(index) => {
                    self.charts[index.0] = GrowingChart::default();
                    self.free_charts.push(index);
                }
                PendingOp::Snapshot(snapshot) => {
                    let PendingSnapshot { id, name, chart, engine, records } = *snapshot;
                    let Some(chart) = self.charts[chart.0].built() else {
                        self.encoder.unknown(id, name, Gap::Unreadable);
                        continue;
                    };
                    let mut snapshot = Snapshot::new(chart);
                    for record in records.into_iter().filter(|record| record.fits(chart)) {
                        snapshot.apply(chart, record);
                    }
                    let is_back = self.encoder.world().is_unknown(id);
                    let reason = if is_back { SnapshotReason::Resumed } else { SnapshotReason::Attached };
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
