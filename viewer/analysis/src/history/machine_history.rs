//! One machine's part of a trace, decoded, so that any of its frames can be played again.

use std::collections::BTreeMap;
use std::ops::{Range, RangeInclusive};
use std::sync::Arc;

use rustc_hash::FxHashMap;
use statescope_core::{Nanos, Record};
use statescope_trace::{ChartId, Frame, MachineId, Replica, SnapshotReason, Visitor};

use super::builder::{HistoryBuilder, HistoryCollector};
use super::timestamp::Timestamp;
use crate::Trace;
use crate::coverage::{Coverage, Unseen};

/// The whole machine is kept again after this many records, so that no frame takes long to reach.
const RECORDS_BETWEEN_SNAPSHOTS: usize = 1024;
/// Of one frame, at least this many of the latest items are kept, and not many more than twice as many.
const ITEMS_PER_FRAME: usize = 65_536;

#[derive(Clone, Debug, Default)]
pub(crate) struct MachineHistory {
    pub(super) id: MachineId,
    pub(super) items: Vec<HistoryItem>,
    /// The frames that have items, each with the position of its first item.
    frames: Vec<(Frame, usize)>,
    /// The positions of the items that do not depend on those before.
    keys: Vec<usize>,
    /// Of every frame that was replayed.
    pub(super) times: Arc<[Timestamp]>,
    /// Of the part that was replayed, without the ends of the trace.
    coverage: Arc<Coverage>,
}

#[derive(Clone, Debug)]
pub(crate) enum HistoryItem {
    Snapshot(Box<Replica>, SnapshotReason),
    Record(Record),
    Destroyed,
    /// The machine is unknown until its next snapshot.
    Lost,
    /// The start of a very large frame is left out, with this many steps. A snapshot follows.
    Omitted(usize),
}

/// The histories of the machines that were found, and a blank one that has only the times and the coverage.
pub(crate) struct MachineHistories {
    pub machines: BTreeMap<MachineId, MachineHistory>,
    pub blank: MachineHistory,
}

impl MachineHistories {
    /// Takes a machine's history, which has no items if the machine was not found.
    pub fn take(&mut self, id: MachineId) -> MachineHistory {
        self.machines.remove(&id).unwrap_or_else(|| MachineHistory::default().finish(id, &self.blank))
    }
}

impl MachineHistory {
    /// The histories of the machines that `wanted` picks. It is asked at each snapshot, with its frame.
    pub fn collect(trace: &Trace, blocks: Range<usize>, wanted: impl Fn(&Replica, Frame) -> bool) -> MachineHistories {
        Self::collect_beside(trace, blocks, wanted, &mut ())
    }

    fn collect_beside(
        trace: &Trace,
        blocks: Range<usize>,
        wanted: impl Fn(&Replica, Frame) -> bool,
        other: &mut impl Visitor,
    ) -> MachineHistories {
        let mut builder = HistoryBuilder::default();
        trace.replay_blocks(blocks, &mut (&mut HistoryCollector { builder: &mut builder, wanted }, other));
        builder.finish()
    }

    /// The histories of several machines in one pass, each of the segments that hold the frames that it is listed with.
    pub fn around(
        trace: &Trace,
        wanted: impl IntoIterator<Item = (MachineId, RangeInclusive<Frame>)>,
    ) -> BTreeMap<MachineId, Self> {
        Self::around_beside(trace, wanted, &mut ())
    }

    /// The same, with another visitor in that pass.
    pub fn around_beside(
        trace: &Trace,
        wanted: impl IntoIterator<Item = (MachineId, RangeInclusive<Frame>)>,
        other: &mut impl Visitor,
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
        let mut histories = Self::collect_beside(trace, trace.blocks_for(first..=last), wanted, other);
        spans.keys().map(|&id| (id, histories.take(id))).collect()
    }

    pub(super) fn blank(times: Arc<[Timestamp]>, coverage: Arc<Coverage>) -> Self {
        Self { times, coverage, ..Self::default() }
    }

    /// Makes it the history of machine `id`, with the times and the coverage of `blank`.
    pub(super) fn finish(self, id: MachineId, blank: &Self) -> Self {
        Self { id, times: Arc::clone(&blank.times), coverage: Arc::clone(&blank.coverage), ..self }
    }

    /// Whether a snapshot should come before the record. One between two steps is preferred.
    #[inline]
    pub(super) fn needs_snapshot(&self, next: Record) -> bool {
        let records = self.keys.last().map_or(0, |key| self.items.len() - key);
        records > RECORDS_BETWEEN_SNAPSHOTS && (next.begins_step() || records > 8 * RECORDS_BETWEEN_SNAPSHOTS)
    }

    pub(super) fn push(&mut self, frame: Frame, item: HistoryItem) {
        if self.frames.last().is_none_or(|(last, _)| *last != frame) {
            self.frames.push((frame, self.items.len()));
        }
        self.keys.extend((!matches!(item, HistoryItem::Record(_))).then_some(self.items.len()));
        self.items.push(item);
        if let Some(&(_, start)) = self.frames.last()
            && self.items.len() - start > 2 * ITEMS_PER_FRAME
        {
            self.omit_from(start);
        }
    }

    /// Drops the older items of the last frame, which begins at `start`, so that memory does not grow with a frame.
    #[cold]
    fn omit_from(&mut self, start: usize) {
        let is_cut = |&key: &usize| {
            self.items.len() - key >= ITEMS_PER_FRAME && matches!(self.items[key], HistoryItem::Snapshot(..))
        };
        let Some(cut) = self.keys.iter().copied().rev().take_while(|&key| key > start + 1).find(is_cut) else { return };
        let steps = self.items[start..cut].iter().map(|item| match item {
            HistoryItem::Record(record) => usize::from(record.begins_step()),
            HistoryItem::Omitted(steps) => *steps,
            _ => 0,
        });
        let omitted = HistoryItem::Omitted(steps.sum());
        self.items.splice(start..cut, [omitted]);
        let [first, kept] = [start, cut].map(|position| self.keys.partition_point(|&key| key < position));
        for key in &mut self.keys[kept..] {
            *key -= cut - start - 1;
        }
        self.keys.splice(first..kept, [start]);
    }

    /// How many items and frames it holds.
    pub fn size(&self) -> usize {
        self.items.len() + self.times.len()
    }

    /// The machine's first snapshot, with its frame and its reason.
    pub fn first(&self) -> Option<(Frame, &Replica, SnapshotReason)> {
        self.keys.iter().find_map(|&key| match &self.items[key] {
            HistoryItem::Snapshot(machine, reason) => Some((self.frame_of(key), &**machine, *reason)),
            _ => None,
        })
    }

    /// The machine's chart at the end of a frame, with the frame in which it moved to that from another.
    pub fn chart_at(&self, frame: Frame) -> Option<(ChartId, Option<Frame>)> {
        let end = self.position(|other| other <= frame);
        let mut snapshots =
            self.keys.iter().rev().filter(|&&key| key < end).filter_map(|&key| match &self.items[key] {
                HistoryItem::Snapshot(machine, _) => Some((key, machine.chart_id)),
                _ => None,
            });
        let (mut first, chart) = snapshots.next()?;
        let had_another = snapshots.any(|(key, other)| {
            first = if other == chart { key } else { first };
            other != chart
        });
        Some((chart, had_another.then(|| self.frame_of(first))))
    }

    /// What the replayed part of the trace does not show.
    pub fn coverage(&self) -> &Coverage {
        &self.coverage
    }

    /// The frames in which the trace names the machine as unknown, in order.
    pub fn unseen(&self) -> &[Unseen] {
        self.coverage.of_machine(self.id)
    }

    /// The last frame up to `limit` whose start is left out.
    pub fn last_shortened_frame(&self, limit: Frame) -> Option<Frame> {
        let omissions = self.keys.iter().filter(|&&key| matches!(self.items[key], HistoryItem::Omitted(_)));
        omissions.map(|&key| self.frame_of(key)).rfind(|&frame| frame <= limit)
    }

    /// The frame in which the machine was destroyed.
    pub fn end(&self) -> Option<Frame> {
        self.frames
            .last()
            .filter(|_| matches!(self.items.last(), Some(HistoryItem::Destroyed)))
            .map(|(frame, _)| *frame)
    }

    pub(super) fn frame_of(&self, position: usize) -> Frame {
        self.frames[self.frames.partition_point(|(_, start)| *start <= position) - 1].0
    }

    /// The position of the first item that is not of one of the frames that are `before`.
    pub(super) fn position(&self, before: impl Fn(Frame) -> bool) -> usize {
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

    /// The machine at the start of a frame, if it is known then.
    pub(super) fn before(&self, frame: Frame) -> Option<Replica> {
        let start = self.position(|other| other < frame);
        let key = *self.keys[..self.keys.partition_point(|&key| key < start)].last()?;
        let mut machine = None;
        for item in &self.items[key..start] {
            item.apply(&mut machine);
        }
        machine
    }

    /// Why the machine may exist at the end of a frame that does not show it.
    pub(super) fn hiding(&self, frame: Frame) -> Option<&Unseen> {
        let unseen = self.coverage.hiding(self.id, frame)?;
        // A gap that does not name the machine says nothing against its recorded creation or end.
        let is_created_later = self.first().is_some_and(|(first, machine, reason)| {
            frame < first && reason == SnapshotReason::Attached && machine.engine.is_native()
        });
        let is_gone =
            self.end().or(self.unseen().last().and_then(|unseen| unseen.last).filter(|_| self.ends_unknown()));
        (unseen.machine.is_some() || !is_created_later && is_gone.is_none_or(|end| frame < end)).then_some(unseen)
    }

    /// Whether the machine has had no snapshot since it became unknown.
    pub fn ends_unknown(&self) -> bool {
        matches!(self.items.last(), None | Some(HistoryItem::Lost))
    }
}

impl HistoryItem {
    #[inline]
    fn apply(&self, machine: &mut Option<Replica>) {
        match self {
            Self::Snapshot(snapshot, _) => *machine = Some((**snapshot).clone()),
            Self::Record(record) => {
                if let Some(machine) = machine {
                    machine.apply(*record);
                }
            }
            Self::Destroyed | Self::Lost | Self::Omitted(_) => *machine = None,
        }
    }
}
