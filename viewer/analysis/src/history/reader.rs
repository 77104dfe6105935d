//! Random access to frames, by replaying from the keyframe before.

use std::collections::{BTreeMap, VecDeque};
use std::ops::Range;

use statescope_core::Nanos;
use statescope_trace::format::Decoder;
use statescope_trace::{Frame, MachineId, Replica};

use super::builder::{HistoryBuilder, HistoryCollector};
use super::entities::name_entities;
use super::machine_history::MachineHistory;
use crate::coverage::Unseen;
use crate::report::FrameReport;
use crate::{MachineFilter, Trace};

/// A machine in a frame, or why there is nothing to show.
#[derive(Clone, Debug)]
pub enum MachineAtFrame {
    /// All that it did.
    Known(Box<FrameReport>),
    /// Records are missing, so its state is unknown, or whether it exists.
    Unknown(Unseen),
    /// It has not been created, or was destroyed.
    Absent,
}

impl MachineAtFrame {
    /// The report, if there is one.
    pub fn report(&self) -> Option<&FrameReport> {
        if let Self::Known(report) = self { Some(report) } else { None }
    }
}

impl Trace {
    /// The named machines that exist in `frame` or are unknown in it, in order of creation.
    pub fn moments(&self, frame: Frame, machines: &MachineFilter) -> Vec<(String, MachineAtFrame)> {
        let mut histories = MachineHistory::collect(self, self.blocks_for(frame.plus(-1)..=frame), |machine, _| {
            machines.matches(&machine.name)
        });
        let shown = histories.machines.iter().filter_map(|(&id, history)| Some((id, &history.first()?.1.name)));
        let unknown = histories.blank.coverage().never_shown().map(|(id, machine)| (id, &machine.name));
        let named = shown.chain(unknown).filter(|(_, name)| machines.matches(name));
        let names: BTreeMap<MachineId, String> = named.map(|(id, name)| (id, name.to_string())).collect();
        let moments = names.into_iter().map(|(id, name)| (name, histories.take(id).moment(frame)));
        let mut moments: Vec<_> = moments.filter(|(_, moment)| !matches!(moment, MachineAtFrame::Absent)).collect();
        let reports = moments.iter_mut().filter_map(|(_, moment)| match moment {
            MachineAtFrame::Known(report) => Some(report),
            _ => None,
        });
        let mut reports: Vec<&mut FrameReport> = reports.map(|report| &mut **report).collect();
        for report in reports.iter_mut().filter(|_| self.unfinished_frame() == Some(frame)) {
            report.is_unfinished = true;
            report.remarks.insert(0, FrameReport::UNFINISHED.to_owned());
        }
        name_entities(self, frame, reports);
        moments
    }
}

/// Reads frames of one machine at a time, and keeps the last few segments so that scrubbing is cheap.
#[derive(Debug, Default)]
pub struct FrameReader {
    recent: VecDeque<(CacheKey, MachineHistory)>,
    last: Option<PartialDecode>,
}

/// A decoding that can go on when its segment grows, as that of a live game does many times a second.
#[derive(Debug)]
struct PartialDecode {
    key: CacheKey,
    /// Later records may need a later revision of a chart than the builder has.
    chart_replacements: u64,
    replay: Decoder,
    builder: HistoryBuilder,
}

/// A machine, the number of the first block, and how many blocks.
type CacheKey = (MachineId, u32, usize);

/// The blocks of a frame and the one before, on to the next keyframe so that its neighbours need the same ones.
fn blocks_around(trace: &Trace, frame: Frame) -> Range<usize> {
    let blocks = trace.blocks_for(frame.plus(-1)..=frame);
    let rest = trace.blocks()[blocks.end..].iter().take_while(|block| !block.header().begins_segment());
    blocks.start..blocks.end + rest.count()
}

fn key(trace: &Trace, machine: MachineId, blocks: &Range<usize>) -> CacheKey {
    (machine, trace.blocks().get(blocks.start).map_or(0, |block| block.header().number), blocks.len())
}

/// Takes up `last` if that was of the same machine and the first of the same blocks, and leaves this one there.
fn decode(
    trace: &Trace,
    machine: MachineId,
    blocks: Range<usize>,
    last: &mut Option<PartialDecode>,
) -> (CacheKey, MachineHistory) {
    let key @ (_, first, count) = key(trace, machine, &blocks);
    let chart_replacements = trace.charts().replacements();
    let continues = |last: &PartialDecode| {
        (last.key.0, last.key.1, last.chart_replacements) == (machine, first, chart_replacements) && last.key.2 <= count
    };
    let (done, mut replay, mut builder) =
        last.take().filter(continues).map(|last| (last.key.2, last.replay, last.builder)).unwrap_or_default();
    let mut collector =
        HistoryCollector { builder: &mut builder, wanted: |replica: &Replica, _| replica.id == machine };
    trace.blocks()[blocks][done..].iter().for_each(|block| trace.feed(&mut replay, block, &mut collector));
    let mut histories =
        last.insert(PartialDecode { key, chart_replacements, replay, builder }).builder.clone().finish();
    (key, histories.take(machine))
}

impl FrameReader {
    const KEPT: usize = 64;
    /// The most records and frames that are read ahead, which is a few megabytes.
    const AHEAD: usize = 250_000;

    /// A reader that has one machine's part of the trace ready, from the start and as far as a few megabytes go.
    ///
    /// In a crowd that part is tiny, while finding one frame of it means replaying everybody's segment.
    pub fn ahead(trace: &Trace, machine: MachineId) -> Self {
        let (mut reader, mut size) = (Self::default(), 0);
        for blocks in trace.segments() {
            let (key, history) = decode(trace, machine, blocks, &mut None);
            size += history.size();
            if size > Self::AHEAD || trace.is_cancelled() {
                break;
            }
            reader.recent.push_back((key, history));
        }
        reader
    }

    /// What [`read`](Self::read) gives, if that needs no replay.
    pub fn peek(&self, trace: &Trace, machine: MachineId, frame: Frame) -> Option<(MachineAtFrame, Nanos)> {
        let key = key(trace, machine, &blocks_around(trace, frame));
        let (_, history) = self.recent.iter().find(|(other, _)| *other == key)?;
        Some((history.moment(frame), history.time(frame)))
    }

    /// A machine in a frame, and the game's time then. Always give one reader the same trace, which may grow.
    pub fn read(&mut self, trace: &Trace, machine: MachineId, frame: Frame) -> (MachineAtFrame, Nanos) {
        self.peek(trace, machine, frame).unwrap_or_else(|| {
            let (key, history) = decode(trace, machine, blocks_around(trace, frame), &mut self.last);
            let read = (history.moment(frame), history.time(frame));

            self.recent.truncate(Self::KEPT - 1);
            self.recent.push_front((key, history));
            read
        })
    }
}
