//! One machine's part of a trace, decoded, so that any of its frames can be played again.

use std::collections::BTreeMap;
use std::ops::{Range, RangeInclusive};
use std::sync::Arc;

use rustc_hash::FxHashMap;
use statescope_core::{Nanos, Record};
use statescope_trace::{Frame, MachineId, Replica, SnapshotReason};

use super::builder::{HistoryBuilder, HistoryCollector};
use super::timestamp::Timestamp;
use crate::report::{FrameReport, Reporter};
use crate::{MachineAtFrame, Trace};

/// The whole machine is kept again after this many records, so that no frame takes long to reach.
const RECORDS_BETWEEN_SNAPSHOTS: usize = 1024;

#[derive(Clone, Debug, Default)]
pub(crate) struct MachineHistory {
    items: Vec<HistoryItem>,
    /// The frames that have items, each with the position of its first item.
    frames: Vec<(Frame, usize)>,
    /// The positions of the items that do not depend on those before.
    keys: Vec<usize>,
    /// Of every frame that was replayed.
    times: Arc<[Timestamp]>,
}

#[derive(Clone, Debug)]
pub(crate) enum HistoryItem {
    Snapshot(Box<Replica>, SnapshotReason),
    Record(Record),
    Destroyed,
    Gap,
}

/// Besides the histories of the machines that were met, one of none, which only knows the time.
pub(crate) struct MachineHistories {
    pub machines: BTreeMap<MachineId, MachineHistory>,
    pub blank: MachineHistory,
}

impl MachineHistory {
    /// The histories of the machines that `wanted` picks. It is asked at each reason, with its frame.
    pub fn collect(trace: &Trace, blocks: Range<usize>, wanted: impl Fn(&Replica, Frame) -> bool) -> MachineHistories {
        let mut builder = HistoryBuilder::default();
        trace.replay_blocks(blocks, &mut HistoryCollector { builder: &mut builder, wanted });
        builder.finish()
    }

    /// The histories of several machines in one pass, each of the segments that hold the frames that it is listed with.
    pub fn around(
        trace: &Trace,
        wanted: impl IntoIterator<Item = (MachineId, RangeInclusive<Frame>)>,
    ) -> BTreeMap<MachineId, Self> {
        let mut spans = FxHashMap::<MachineId, Vec<RangeInclusive<Frame>>>::default();
        for (machine, frames) in wanted {
            let blocks = trace.blocks_for(frames.clone());
            let first = trace.blocks().get(blocks.start).map_or(*frames.start(), |block| block.header().first);
            spans.entry(machine).or_default().push(first..=*frames.end());
        }
        let all = || spans.values().flatten();
        let (Some(first), Some(last)) = (all().map(|span| *span.start()).min(), all().map(|span| *span.end()).max())
        else {
            return BTreeMap::new();
        };
        let wanted =
            |machine: &Replica, frame| spans.get(&machine.id).into_iter().flatten().any(|span| span.contains(&frame));
        Self::collect(trace, trace.blocks_for(first..=last), wanted).machines
    }

    pub(super) fn timed(self, times: &Arc<[Timestamp]>) -> Self {
        Self { times: Arc::clone(times), ..self }
    }

    #[inline]
    pub(super) fn needs_snapshot(&self) -> bool {
        self.keys.last().is_some_and(|key| self.items.len() - key > RECORDS_BETWEEN_SNAPSHOTS)
    }

    pub(super) fn push(&mut self, frame: Frame, item: HistoryItem) {
        if self.frames.last().is_none_or(|(last, _)| *last != frame) {
            self.frames.push((frame, self.items.len()));
        }
        self.keys.extend((!matches!(item, HistoryItem::Record(_))).then_some(self.items.len()));
        self.items.push(item);
    }

    /// How many items and frames it holds.
    pub fn size(&self) -> usize {
        self.items.len() + self.times.len()
    }

    /// The machine as its first snapshot shows it.
    pub fn first(&self) -> Option<(Frame, &Replica)> {
        match (self.frames.first()?, self.items.first()?) {
            ((frame, _), HistoryItem::Snapshot(machine, _)) => Some((*frame, machine)),
            _ => None,
        }
    }

    /// Each gap's frame, and the one in which the machine came back.
    pub fn gaps(&self) -> impl DoubleEndedIterator<Item = (Frame, Option<Frame>)> {
        let gaps = self.keys.iter().filter(|&&position| matches!(self.items[position], HistoryItem::Gap));
        gaps.map(|&position| {
            (self.frame_of(position), (position + 1 < self.items.len()).then(|| self.frame_of(position + 1)))
        })
    }

    /// The frame in which the machine was destroyed.
    pub fn end(&self) -> Option<Frame> {
        self.frames
            .last()
            .filter(|_| matches!(self.items.last(), Some(HistoryItem::Destroyed)))
            .map(|(frame, _)| *frame)
    }

    fn frame_of(&self, position: usize) -> Frame {
        self.frames[self.frames.partition_point(|(_, start)| *start <= position) - 1].0
    }

    /// The position of the first item that is not of one of the frames that are `before`.
    fn position(&self, before: impl Fn(Frame) -> bool) -> usize {
        let index = self.frames.partition_point(|(frame, _)| before(*frame));
        self.frames.get(index).map_or(self.items.len(), |(_, start)| *start)
    }

    /// The game's time in a frame, which is estimated if the trace skips it.
    pub fn time(&self, frame: Frame) -> Nanos {
        let (earlier, later) = self.times.split_at(self.times.partition_point(|stamp| stamp.frame <= frame));
        match (earlier.last(), later.first()) {
            (Some(last), Some(&next)) => last.time_between(next, frame),
            (last, _) => last.map_or(Nanos::ZERO, |last| last.time),
        }
    }

    /// Shows each item with its frame, and the machine just before it if that is known.
    pub fn walk(&self, mut visit: impl FnMut(Frame, Option<&Replica>, &HistoryItem)) {
        let mut machine = None;
        let ends = self.frames.iter().skip(1).map(|(_, start)| *start).chain([self.items.len()]);
        for (&(frame, start), end) in self.frames.iter().zip(ends) {
            for item in &self.items[start..end] {
                visit(frame, machine.as_ref(), item);
                item.apply(&mut machine);
            }
        }
    }

    /// Finds the frame in which each of a report's events was sent, as far back as the records are unbroken.
    fn add_sending_times(&self, report: &mut FrameReport) {
        let mut wanted = FxHashMap::<_, Vec<usize>>::default();
        for (index, event) in report.events.iter().enumerate() {
            wanted.entry(event.id).or_default().push(index);
        }
        let end = self.position(|other| other <= report.frame);
        for (position, item) in self.items[..end].iter().enumerate().rev() {
            match item {
                _ if wanted.is_empty() => break,
                HistoryItem::Record(Record::Sent { id, .. }) => {
                    let frame = self.frame_of(position);
                    for index in wanted.remove(id).unwrap_or_default() {
                        report.events[index].sent = Some(Timestamp { frame, time: self.time(frame) });
                    }
                }
                HistoryItem::Record(_) | HistoryItem::Snapshot(_, SnapshotReason::Keyframe) => {}
                // Ids come again after a load.
                _ if self.frame_of(position) < report.frame => break,
                _ => {}
            }
        }
    }

    /// The machine at the start of a frame, and whether a gap hides it.
    fn before(&self, frame: Frame) -> (Option<Replica>, bool) {
        let start = self.position(|other| other < frame);
        let Some(&key) = self.keys[..self.keys.partition_point(|&key| key < start)].last() else {
            return (None, false);
        };
        let mut machine = None;
        self.items[key..start].iter().for_each(|item| item.apply(&mut machine));
        (machine, matches!(self.items[key], HistoryItem::Gap))
    }

    /// The machine in a frame.
    pub fn moment(&self, frame: Frame) -> MachineAtFrame {
        let ((machine, mut hidden), time) = (self.before(frame), self.time(frame));
        let mut reporter = machine.map(|machine| Reporter::new(machine, frame, time));
        for item in &self.items[self.position(|other| other < frame)..self.position(|other| other <= frame)] {
            match (item, &mut reporter) {
                (HistoryItem::Snapshot(snapshot, reason), Some(reporter)) => {
                    reporter.replace((**snapshot).clone(), *reason)
                }
                (HistoryItem::Snapshot(snapshot, _), None) => {
                    reporter = Some(Reporter::new((**snapshot).clone(), frame, time))
                }
                (HistoryItem::Record(record), Some(reporter)) => reporter.record(*record),
                // A machine's last frame still shows what it did.
                (HistoryItem::Destroyed, Some(reporter)) => reporter.destroyed(),
                (HistoryItem::Gap, _) => (reporter, hidden) = (None, true),
                _ => {}
            }
        }
        match reporter {
            Some(reporter) => {
                let mut report = reporter.finish();
                report.time_is_estimated = self.times.binary_search_by_key(&frame, |stamp| stamp.frame).is_err();
                self.add_sending_times(&mut report);
                MachineAtFrame::Known(Box::new(report))
            }
            None if hidden => MachineAtFrame::AfterGap,
            None => MachineAtFrame::Absent,
        }
    }

    /// The machine's report of a frame, if it is known then.
    pub fn report(&self, frame: Frame) -> Option<FrameReport> {
        if let MachineAtFrame::Known(report) = self.moment(frame) { Some(*report) } else { None }
    }
}

impl HistoryItem {
    #[inline]
    fn apply(&self, machine: &mut Option<Replica>) {
        match self {
            Self::Snapshot(snapshot, _) => *machine = Some((**snapshot).clone()),
            Self::Record(record) => machine.iter_mut().for_each(|machine| machine.apply(*record)),
            Self::Destroyed | Self::Gap => *machine = None,
        }
    }
}
