//! One machine's part of a trace, decoded, so that any of its frames can be played again.

use std::collections::BTreeMap;
use std::ops::{Range, RangeInclusive};
use std::sync::Arc;

use rustc_hash::FxHashMap;
use statescope_core::{Nanos, Record};
use statescope_trace::{Frame, MachineId, Replica, SnapshotReason};

use super::reel::{Collector, Reel};
use super::stamp::Stamp;
use crate::report::{FrameReport, Reporter};
use crate::{Moment, Trace};

/// The whole machine is kept again after this many records, so that no frame takes long to reach.
const BETWEEN_KEYS: usize = 1024;

#[derive(Clone, Debug, Default)]
pub(crate) struct Tape {
    items: Vec<Item>,
    /// The frames that tell of the machine, each with the position of its first item.
    frames: Vec<(Frame, usize)>,
    /// The positions of the items that do not depend on those before.
    keys: Vec<usize>,
    /// Of every frame that was replayed.
    times: Arc<[Stamp]>,
}

#[derive(Clone, Debug)]
pub(crate) enum Item {
    Arrive(Box<Replica>, SnapshotReason),
    Record(Record),
    Depart,
    Gap,
}

/// Besides the tapes of the machines that were met, one of none, which only knows the time.
pub(crate) struct Tapes {
    pub machines: BTreeMap<MachineId, Tape>,
    pub blank: Tape,
}

impl Tape {
    /// The tapes of the machines that `wanted` picks. It is asked at each arrival, with its frame.
    pub fn collect(trace: &Trace, blocks: Range<usize>, wanted: impl Fn(&Replica, Frame) -> bool) -> Tapes {
        let mut reel = Reel::default();
        trace.replay_blocks(blocks, &mut Collector { reel: &mut reel, wanted });
        reel.finish()
    }

    /// The tapes of several machines in one pass, each of the segments that hold the frames that it is listed with.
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

    pub(super) fn timed(self, times: &Arc<[Stamp]>) -> Self {
        Self { times: Arc::clone(times), ..self }
    }

    #[inline]
    pub(super) fn is_due_for_key(&self) -> bool {
        self.keys.last().is_some_and(|key| self.items.len() - key > BETWEEN_KEYS)
    }

    pub(super) fn push(&mut self, frame: Frame, item: Item) {
        if self.frames.last().is_none_or(|(last, _)| *last != frame) {
            self.frames.push((frame, self.items.len()));
        }
        self.keys.extend((!matches!(item, Item::Record(_))).then_some(self.items.len()));
        self.items.push(item);
    }

    /// How many items and frames it holds.
    pub fn size(&self) -> usize {
        self.items.len() + self.times.len()
    }

    /// The machine as it first arrived.
    pub fn first(&self) -> Option<(Frame, &Replica)> {
        match (self.frames.first()?, self.items.first()?) {
            ((frame, _), Item::Arrive(machine, _)) => Some((*frame, machine)),
            _ => None,
        }
    }

    /// Each gap's frame, and the one in which the machine came back.
    pub fn gaps(&self) -> impl DoubleEndedIterator<Item = (Frame, Option<Frame>)> {
        let gaps = self.keys.iter().filter(|&&position| matches!(self.items[position], Item::Gap));
        gaps.map(|&position| {
            (self.frame_of(position), (position + 1 < self.items.len()).then(|| self.frame_of(position + 1)))
        })
    }

    /// The frame in which the machine was destroyed.
    pub fn end(&self) -> Option<Frame> {
        self.frames.last().filter(|_| matches!(self.items.last(), Some(Item::Depart))).map(|(frame, _)| *frame)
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
    pub fn walk(&self, mut visit: impl FnMut(Frame, Option<&Replica>, &Item)) {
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
                Item::Record(Record::Sent { id, .. }) => {
                    let frame = self.frame_of(position);
                    for index in wanted.remove(id).unwrap_or_default() {
                        report.events[index].sent = Some(Stamp { frame, time: self.time(frame) });
                    }
                }
                Item::Record(_) | Item::Arrive(_, SnapshotReason::Keyframe) => {}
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
        (machine, matches!(self.items[key], Item::Gap))
    }

    /// The machine in a frame.
    pub fn moment(&self, frame: Frame) -> Moment {
        let ((machine, mut hidden), time) = (self.before(frame), self.time(frame));
        let mut reporter = machine.map(|machine| Reporter::new(machine, frame, time));
        for item in &self.items[self.position(|other| other < frame)..self.position(|other| other <= frame)] {
            match (item, &mut reporter) {
                (Item::Arrive(arrived, reason), Some(reporter)) => reporter.replace((**arrived).clone(), *reason),
                (Item::Arrive(arrived, _), None) => reporter = Some(Reporter::new((**arrived).clone(), frame, time)),
                (Item::Record(record), Some(reporter)) => reporter.record(*record),
                // A machine's last frame still shows what it did.
                (Item::Depart, Some(reporter)) => reporter.destroyed(),
                (Item::Gap, _) => (reporter, hidden) = (None, true),
                _ => {}
            }
        }
        match reporter {
            Some(reporter) => {
                let mut report = reporter.finish();
                report.time_is_estimated = self.times.binary_search_by_key(&frame, |stamp| stamp.frame).is_err();
                self.add_sending_times(&mut report);
                Moment::Known(Box::new(report))
            }
            None if hidden => Moment::AfterGap,
            None => Moment::Absent,
        }
    }

    /// The machine's report of a frame, if it is known then.
    pub fn report(&self, frame: Frame) -> Option<FrameReport> {
        if let Moment::Known(report) = self.moment(frame) { Some(*report) } else { None }
    }
}

impl Item {
    #[inline]
    fn apply(&self, machine: &mut Option<Replica>) {
        match self {
            Self::Arrive(arrived, _) => *machine = Some((**arrived).clone()),
            Self::Record(record) => machine.iter_mut().for_each(|machine| machine.apply(*record)),
            Self::Depart | Self::Gap => *machine = None,
        }
    }
}
