//! Random access to frames, by replaying from the keyframe before.

use std::collections::{BTreeMap, VecDeque};

use statescope_core::{Nanos, Record};
use statescope_recorder::{Arrival, Frame, Gap, MachineId, Replica, Visitor, World};

use crate::report::{FrameReport, Reporter};
use crate::{MachineFilter, Trace};

/// A machine in a frame, or why there is nothing to show.
#[derive(Clone, Debug)]
pub enum Moment {
    /// All that it did.
    Known(Box<FrameReport>),
    /// Records are missing, and it has not been told of since.
    AfterGap,
    /// It has not been created, or was destroyed.
    Absent,
}

impl Moment {
    /// The report, if there is one.
    pub fn report(&self) -> Option<&FrameReport> {
        if let Self::Known(report) = self { Some(report) } else { None }
    }
}

/// One machine's part of a stretch of a trace.
#[derive(Debug)]
enum Item {
    Frame(Frame),
    Arrive(Box<Replica>),
    Record(Record),
    Depart,
    Gap,
}

/// Collects the items of the machines that `wanted` picks.
struct Collector<F> {
    wanted: F,
    now: Frame,
    /// Each machine's items, and the last frame that they name.
    machines: BTreeMap<MachineId, (Option<Frame>, Vec<Item>)>,
    frames: Vec<(Frame, Nanos)>,
}

impl<F: Fn(&Replica) -> bool> Collector<F> {
    fn run(trace: &Trace, frame: Frame, whole_segment: bool, wanted: F) -> Self {
        let mut collector = Self { wanted, now: Default::default(), machines: BTreeMap::new(), frames: Vec::new() };
        trace.replay_blocks(blocks(trace, frame, whole_segment), &mut collector);
        collector
    }

    #[inline]
    fn push(&mut self, machine: &Replica, item: impl FnOnce() -> Item) {
        if (self.wanted)(machine) {
            let (last, items) = self.machines.entry(machine.id).or_default();
            if last.replace(self.now) != Some(self.now) {
                items.push(Item::Frame(self.now));
            }
            items.push(item());
        }
    }
}

impl<F: Fn(&Replica) -> bool> Visitor for Collector<F> {
    fn begin_frame(&mut self, frame: Frame, time: Nanos) {
        self.now = frame;
        self.frames.push((frame, time));
    }

    fn arrive(&mut self, machine: &Replica, _: Arrival) {
        self.push(machine, || Item::Arrive(Box::new(machine.clone())));
    }

    #[inline]
    fn record(&mut self, machine: &Replica, record: Record) {
        self.push(machine, || Item::Record(record));
    }

    fn depart(&mut self, machine: &Replica) {
        self.push(machine, || Item::Depart);
    }

    fn gap(&mut self, world: &World, _: Gap) {
        world.machines().for_each(|machine| self.push(machine, || Item::Gap));
    }
}

/// The blocks for a frame; with `whole_segment`, on to the next keyframe, so that its neighbours need the same ones.
fn blocks(trace: &Trace, frame: Frame, whole_segment: bool) -> std::ops::Range<usize> {
    let blocks = trace.blocks_for(frame..=frame);
    let rest =
        trace.blocks()[blocks.end..].iter().take_while(|block| whole_segment && !block.header().begins_segment());
    blocks.start..blocks.end + rest.count()
}

fn time_of(frames: &[(Frame, Nanos)], frame: Frame) -> Nanos {
    frames[..frames.partition_point(|(other, _)| *other <= frame)].last().map_or(Nanos::ZERO, |(_, time)| *time)
}

/// Plays a machine's items up to the end of `frame`.
fn moment(items: &[Item], frame: Frame, time: Nanos) -> Moment {
    let starts = |limit: Frame| items.iter().position(|item| matches!(item, Item::Frame(other) if *other >= limit));
    let (start, end) = (starts(frame).unwrap_or(items.len()), starts(frame.plus(1)).unwrap_or(items.len()));
    let (mut machine, mut missing) = (None::<Replica>, Moment::Absent);
    for item in &items[..start] {
        match item {
            Item::Frame(..) => {}
            Item::Arrive(arrived) => machine = Some((**arrived).clone()),
            Item::Record(record) => machine.iter_mut().for_each(|machine| machine.apply(*record)),
            Item::Depart => (machine, missing) = (None, Moment::Absent),
            Item::Gap => (machine, missing) = (None, Moment::AfterGap),
        }
    }
    let mut reporter = machine.map(|machine| Reporter::new(machine, frame, time));
    for item in &items[start..end.max(start)] {
        match (item, &mut reporter) {
            (Item::Arrive(arrived), Some(reporter)) => reporter.restate((**arrived).clone()),
            (Item::Arrive(arrived), None) => reporter = Some(Reporter::new((**arrived).clone(), frame, time)),
            (Item::Record(record), Some(reporter)) => reporter.record(*record),
            (Item::Gap, _) => (reporter, missing) = (None, Moment::AfterGap),
            // A machine's last frame still shows what it did.
            _ => {}
        }
    }
    reporter.map_or(missing, |reporter| Moment::Known(Box::new(reporter.finish())))
}

impl Trace {
    /// The named machines that exist in `frame` or were lost in a gap before it, in order of creation.
    pub fn moments(&self, frame: Frame, machines: &MachineFilter) -> Vec<(String, Moment)> {
        let collector = Collector::run(self, frame, false, |machine| machines.matches(&machine.name));
        let time = time_of(&collector.frames, frame);
        let moments = collector.machines.values().filter_map(|(_, items)| {
            let name = items.iter().find_map(|item| {
                if let Item::Arrive(machine) = item { Some(machine.name.to_string()) } else { None }
            })?;
            Some((name, moment(items, frame, time)))
        });
        moments.filter(|(_, moment)| !matches!(moment, Moment::Absent)).collect()
    }
}

/// Reads frames of one machine at a time, and keeps the last few segments so that scrubbing is cheap.
#[derive(Debug, Default)]
pub struct Reader {
    recent: VecDeque<Stretch>,
}

#[derive(Debug)]
struct Stretch {
    /// The machine, the number of the first block, and how many blocks.
    key: (MachineId, u32, usize),
    items: Vec<Item>,
    frames: Vec<(Frame, Nanos)>,
}

impl Reader {
    const KEPT: usize = 64;

    /// A machine in a frame, and the game's time then. Always give one reader the same trace, which may grow.
    pub fn read(&mut self, trace: &Trace, machine: MachineId, frame: Frame) -> (Moment, Nanos) {
        let blocks = blocks(trace, frame, true);
        let key = (machine, trace.blocks().get(blocks.start).map_or(0, |block| block.header().number), blocks.len());
        let index = self.recent.iter().position(|stretch| stretch.key == key).unwrap_or_else(|| {
            let mut collector = Collector::run(trace, frame, true, |replica| replica.id == machine);
            let (_, items) = collector.machines.remove(&machine).unwrap_or_default();
            self.recent.truncate(Self::KEPT - 1);
            self.recent.push_front(Stretch { key, items, frames: collector.frames });
            0
        });
        let stretch = &self.recent[index];
        let time = time_of(&stretch.frames, frame);
        (moment(&stretch.items, frame, time), time)
    }
}
