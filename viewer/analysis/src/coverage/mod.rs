//! Which frames of which machines a trace does not show.
//!
//! A late start, an end that was not closed, damage, an unreadable line and an overload all become [`Unseen`] frames.
//! Every answer takes them from here.

mod unseen;

use std::collections::BTreeMap;
use std::ops::RangeInclusive;
use std::sync::Arc;

use statescope_core::Nanos;
use statescope_trace::{ChartId, Frame, Gap, MachineId, Replica, SnapshotReason, UnknownMachine, Visitor, World};

pub use self::unseen::{Unseen, UnseenCause};
pub(crate) use self::unseen::{longest_whole_range, merge};
use crate::Trace;
use crate::facts::Timestamp;

/// A [`Visitor`] that collects what a trace does not show. It can be fed while the trace grows.
///
/// A replay does not reveal how the trace starts and ends, so [`set_ends`](Self::set_ends) adds that.
#[derive(Clone, Debug, Default)]
pub struct Coverage {
    /// Where records of any machine may be missing, even of one that the trace never names.
    gaps: Vec<Unseen>,
    /// The late start and the unclosed end, which also concern any machine.
    ends: Vec<Unseen>,
    /// Only those that were unknown at some time.
    machines: BTreeMap<MachineId, MachineCoverage>,
    first: Option<Timestamp>,
    now: Timestamp,
}

/// When one machine was unknown.
#[derive(Clone, Debug)]
pub struct MachineCoverage {
    /// What the game calls it.
    pub name: Arc<str>,
    /// Its latest chart. None if the trace never shows its state.
    pub chart: Option<ChartId>,
    /// In order.
    pub unseen: Vec<Unseen>,
}

impl Coverage {
    /// What a whole trace does not show.
    pub fn of(trace: &Trace) -> Self {
        let mut coverage = Self::default();
        trace.replay(Frame::ALL, &mut coverage);
        coverage.set_ends(trace);
        coverage
    }

    /// Takes from the trace that was replayed whether it starts late, and whether it was closed.
    pub fn set_ends(&mut self, trace: &Trace) {
        let unseen = |first, last, cause, time| Unseen { first, last, cause, machine: None, time };
        self.ends.clear();
        if trace.lacks_first_blocks() {
            // A segment may begin in the middle of a frame, so the first frame is not whole either.
            let time = self.first.unwrap_or_default().time;
            self.ends.push(unseen(Frame(0), Some(*trace.frames().start()), UnseenCause::LateStart, time));
        }
        if let Some(frame) = trace.unfinished_frame() {
            self.ends.push(unseen(frame, None, UnseenCause::NotClosed, self.now.time));
        }
    }

    /// Whether nothing is missing.
    pub fn is_whole(&self) -> bool {
        self.gaps.is_empty() && self.ends.is_empty() && self.machines.is_empty()
    }

    /// The frames in which any machine may have lived unseen, even one that the trace never names.
    pub fn of_any_machine(&self) -> impl Iterator<Item = &Unseen> + Clone {
        self.ends.iter().chain(&self.gaps)
    }

    /// The frames in which the trace names a machine as unknown, in order.
    pub fn of_machine(&self, machine: MachineId) -> &[Unseen] {
        self.machines.get(&machine).map_or(&[], |machine| &machine.unseen)
    }

    /// The machines that were unknown at some time.
    pub fn machines(&self) -> impl Iterator<Item = (MachineId, &MachineCoverage)> {
        self.machines.iter().map(|(&id, machine)| (id, machine))
    }

    /// The machines that the trace names, but whose state it never shows.
    pub fn never_shown(&self) -> impl Iterator<Item = (MachineId, &MachineCoverage)> {
        self.machines().filter(|(_, machine)| machine.chart.is_none())
    }

    /// Why a machine that the trace does not show at the end of `frame` may exist all the same.
    pub fn hiding(&self, machine: MachineId, frame: Frame) -> Option<&Unseen> {
        self.of_machine(machine).iter().chain(self.of_any_machine()).find(|unseen| unseen.hides_end_of(frame))
    }

    /// What is missing in `frames` of the machines whose names are `picked`, in as few items as its causes allow.
    pub fn summary(&self, frames: &RangeInclusive<Frame>, picked: impl Fn(&str) -> bool) -> Vec<Unseen> {
        let named = self.machines.values().filter(|machine| picked(&machine.name)).flat_map(|machine| &machine.unseen);
        merge(self.of_any_machine().chain(named).filter(|unseen| unseen.overlaps(frames)))
    }

    /// Forgets what ended before `frame`, when a live trace drops its oldest segments.
    pub fn forget_before(&mut self, frame: Frame) {
        let is_kept = |unseen: &Unseen| *unseen.frames().end() >= frame;
        self.gaps.retain(is_kept);
        self.machines.retain(|_, machine| {
            machine.unseen.retain(is_kept);
            !machine.unseen.is_empty()
        });
    }

    /// Continues with a later part of the trace, in which nothing is missing.
    pub(crate) fn append_whole(&mut self, later: &Self) {
        self.now = later.now;
    }

    fn begin(&mut self, id: MachineId, name: &Arc<str>, first: Frame, cause: UnseenCause) -> &mut MachineCoverage {
        let new = || MachineCoverage { name: Arc::clone(name), chart: None, unseen: Vec::new() };
        let machine = self.machines.entry(id).or_insert_with(new);
        machine.unseen.push(Unseen { first, last: None, cause, machine: Some(Arc::clone(name)), time: self.now.time });
        machine
    }

    /// Whether a machine is unknown at the point that the replay has reached.
    pub(crate) fn is_unknown(&self, id: MachineId) -> bool {
        self.of_machine(id).last().is_some_and(|unseen| unseen.last.is_none())
    }

    fn end(&mut self, id: MachineId) -> Option<&mut MachineCoverage> {
        let machine = self.machines.get_mut(&id)?;
        machine.unseen.last_mut()?.last.get_or_insert(self.now.frame);
        Some(machine)
    }
}

impl Visitor for Coverage {
    fn begin_frame(&mut self, frame: Frame, time: Nanos) {
        self.now = Timestamp { frame, time };
        self.first.get_or_insert(self.now);
    }

    fn snapshot(&mut self, machine: &Replica, reason: SnapshotReason) {
        // A machine that was created in a gap may not have been named since, as format 1 cannot.
        let is_back = match reason {
            SnapshotReason::Resumed => true,
            SnapshotReason::Unrecorded => !machine.snapshot.active.is_empty(),
            _ => false,
        };
        if let Some(gap) = self.gaps.last_mut() {
            gap.last.get_or_insert(self.now.frame);
            let (first, cause) = (gap.first, gap.cause);
            if is_back && cause != UnseenCause::LateStart && !self.is_unknown(machine.id) {
                self.begin(machine.id, &machine.name, first, cause);
            }
        }
        if let Some(known) = self.end(machine.id) {
            known.chart = Some(machine.chart_id);
        }
    }

    fn gap(&mut self, world: &World, why: Gap) {
        let gap = Unseen { first: world.frame, last: None, cause: why.into(), machine: None, time: world.time };
        if why == Gap::NotKept {
            self.gaps.insert(0, Unseen { first: Frame(0), last: Some(world.frame), ..gap });
        } else if self.gaps.last().is_none_or(|last| last.last.is_some()) {
            self.gaps.push(gap);
        }
    }

    fn lost(&mut self, machine: &Replica, why: Gap) {
        self.begin(machine.id, &machine.name, self.now.frame, why.into()).chart = Some(machine.chart_id);
    }

    fn unknown(&mut self, machine: &UnknownMachine) {
        if !self.is_unknown(machine.id) {
            self.begin(machine.id, &machine.name, machine.since.min(self.now.frame), machine.why.into());
        }
    }

    fn unknown_destroyed(&mut self, machine: &UnknownMachine) {
        self.end(machine.id);
    }
}
