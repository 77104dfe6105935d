//! Every machine's states and events over a whole trace, small enough to keep: what a timeline draws.

mod lane;
mod pace;
mod parts;
mod series;

use std::sync::Arc;

use rustc_hash::FxHashMap;

use statescope_core::memory::EventPlace;
use statescope_core::{Entity, Fate, Leaves, Nanos, Record, StateId};
use statescope_trace::{Frame, Gap, MachineId, ReadingLabels, Replica, SnapshotReason, UnknownMachine, Visitor, World};

pub use self::lane::{Change, Hold, Lane, Mark};
pub use self::pace::{IncrementalLags, Lag};
pub use self::series::{IncrementalSeries, Series};
use crate::coverage::Coverage;
use crate::messages::MessageLog;
use crate::{Outcome, Trace};

/// Of one machine's frame, at least this many of the latest marks are kept, and at most twice as many.
const MARKS_PER_FRAME: usize = 4096;

/// A [`Visitor`] that can be fed while a trace grows.
#[derive(Clone, Debug, Default)]
pub struct Overview {
    lanes: Vec<Lane>,
    lane_of: FxHashMap<MachineId, usize>,
    /// The events between machines, and which machine each entity is.
    pub messages: MessageLog,
    /// The labels of the values that guards in code have reported.
    pub labels: ReadingLabels,
    /// Whether the game has said where any machine is.
    pub has_positions: bool,
    /// Each set of active states is kept once.
    sets: Vec<Leaves>,
    set_ids: FxHashMap<Leaves, u32>,
    /// The lanes that entered or exited a state in this frame.
    changed: Vec<usize>,
    frame: Frame,
    /// What the trace does not show. Only [`of`](Self::of) sets its ends.
    pub coverage: Coverage,
    /// Whether it continues another overview, so that its first keyframe is not a change.
    continues: bool,
    /// Remarks by the game or the recorder.
    pub notes: Vec<(Frame, String)>,
}

impl Overview {
    /// The overview of a whole trace.
    pub fn of(trace: &Trace) -> Self {
        let mut overview = Self::of_parts(trace).unwrap_or_else(|| {
            let mut overview = Self::default();
            trace.replay(Frame::ALL, &mut overview);
            overview
        });
        overview.coverage.set_ends(trace);
        overview
    }

    /// The names of all machines, with those that are unknown throughout and so have no lane.
    pub fn names(&self) -> impl Iterator<Item = &Arc<str>> {
        self.lanes.iter().map(|lane| &lane.name).chain(self.coverage.never_shown().map(|(_, machine)| &machine.name))
    }

    /// Every machine whose state the trace shows, in order of appearance.
    pub fn lanes(&self) -> &[Lane] {
        &self.lanes
    }

    /// A machine's position among the lanes.
    pub fn position(&self, machine: MachineId) -> Option<usize> {
        self.lane_of.get(&machine).copied()
    }

    /// A machine's lane.
    pub fn lane(&self, machine: MachineId) -> Option<&Lane> {
        self.position(machine).map(|index| &self.lanes[index])
    }

    /// The lane of the machine that was an entity last, up to a frame.
    pub fn lane_of_entity(&self, entity: Entity, frame: Frame) -> Option<&Lane> {
        self.lane(self.messages.entities.machine(entity, frame)?.0)
    }

    /// The states that are active after a change, in no order; none if they are unknown.
    pub fn states(&self, change: Change) -> Option<&[StateId]> {
        change.set.map(|set| &self.sets[set as usize][..])
    }

    /// About how much memory it takes.
    pub fn bytes(&self) -> usize {
        let lane = |lane: &Lane| {
            size_of::<Lane>()
                + size_of_val(&lane.changes[..])
                + size_of_val(&lane.marks[..])
                + size_of_val(&lane.holds[..])
        };
        self.lanes.iter().map(lane).sum::<usize>()
            + self.messages.bytes()
            + self.sets.iter().map(|set| 2 * (size_of::<Leaves>() + size_of_val(&set[..]))).sum::<usize>()
    }

    /// Forgets what came before `frame`, when a live trace drops its oldest segments.
    pub fn forget_before(&mut self, frame: Frame) {
        self.close_frame();
        self.lanes.retain(|lane| lane.gone.is_none_or(|gone| gone >= frame));
        self.lane_of = self.lanes.iter().enumerate().map(|(index, lane)| (lane.id, index)).collect();
        self.messages.forget_before(frame, |machine| self.lane_of.contains_key(&machine));
        let old_sets = std::mem::take(&mut self.sets);
        self.set_ids.clear();
        for lane in &mut self.lanes {
            lane.changes.drain(..lane.change_at(frame).unwrap_or(0));
            lane.marks.retain(|mark| mark.frame >= frame);
            lane.closed_holds = 0;
            lane.holds.retain(|hold| hold.to.is_none_or(|to| to >= frame));
            for change in &mut lane.changes {
                change.set = change.set.map(|set| intern(&mut self.sets, &mut self.set_ids, &old_sets[set as usize]));
            }
        }
        self.coverage.forget_before(frame);
        self.notes.retain(|(when, _)| *when >= frame);
    }

    /// Files the changes of the frame so far. Call it before showing a trace that is still growing.
    pub fn close_frame(&mut self) {
        for index in self.changed.drain(..) {
            let lane = &mut self.lanes[index];
            let set = lane.active.as_ref().map(|active| intern(&mut self.sets, &mut self.set_ids, active));
            lane.changes.pop_if(|last| last.frame == self.frame);
            lane.changes.push(Change { frame: self.frame, set });
        }
    }

    /// Kept apart from the visitor's test, which every record passes through.
    #[inline(never)]
    fn mark(&mut self, machine: &Replica, record: Record) {
        let frame = self.frame;
        match record {
            Record::Enter { state, .. } | Record::Exit { state } => {
                let active = self.lane_mut(machine, true).active.get_or_insert_default();
                match (active.binary_search(&state), record) {
                    (Err(position), Record::Enter { .. }) => active.insert(position, state),
                    (Ok(position), Record::Exit { .. }) => _ = active.remove(position),
                    _ => {}
                }
            }

            Record::Released { id } => self.lane_mut(machine, false).end_hold(Some(id), frame, false),
            _ => {
                let Some((id, outcome)) = Outcome::of(record) else { return };
                let Some(event) = machine.snapshot.memory.event(id) else { return };
                let lane = self.lane_mut(machine, false);
                if matches!(event.place, EventPlace::Held { .. }) {
                    lane.end_hold(Some(id), frame, outcome == Outcome::Settled(Fate::Expired));
                }
                if matches!(outcome, Outcome::Held(_)) {
                    lane.holds.push(Hold { id, from: frame, to: None, expired: false });
                }
                // An event that waits for a lock says so every frame.
                if lane.marks.last().is_none_or(|last| (last.id, last.outcome) != (id, outcome)) {
                    lane.marks.push(Mark { frame, id, kind: event.kind, chart: machine.chart_id, outcome });
                }
                if let Some(oldest) = lane.marks.len().checked_sub(2 * MARKS_PER_FRAME)
                    && lane.marks[oldest].frame == frame
                {
                    lane.marks.drain(oldest..oldest + MARKS_PER_FRAME);
                }
            }
        }
    }

    fn lane_mut(&mut self, machine: &Replica, changes: bool) -> &mut Lane {
        let index = *self.lane_of.entry(machine.id).or_insert(self.lanes.len());
        if index == self.lanes.len() {
            let (name, (changes, marks, holds)) = (Arc::clone(&machine.name), Default::default());
            self.lanes.push(Lane {
                id: machine.id,
                name,
                chart: machine.chart_id,
                reloads: Vec::new(),
                born: self.frame,
                gone: None,
                changes,
                marks,
                holds,
                closed_holds: 0,
                active: None,
            });
        }
        if changes && self.changed.last() != Some(&index) {
            self.changed.push(index);
        }
        &mut self.lanes[index]
    }
}

fn intern(sets: &mut Vec<Leaves>, ids: &mut FxHashMap<Leaves, u32>, set: &Leaves) -> u32 {
    ids.get(set).copied().unwrap_or_else(|| {
        sets.push(set.clone());
        *ids.entry(set.clone()).or_insert(sets.len() as u32 - 1)
    })
}

impl Visitor for Overview {
    fn begin_frame(&mut self, frame: Frame, time: Nanos) {
        self.frame = frame;
        self.coverage.begin_frame(frame, time);
        self.messages.begin_frame(frame, time);
    }

    fn end_frame(&mut self, _: &World) {
        self.close_frame();
    }

    fn snapshot(&mut self, machine: &Replica, reason: SnapshotReason) {
        self.coverage.snapshot(machine, reason);
        self.messages.snapshot(machine, reason);
        self.has_positions |= machine.snapshot.memory.position().is_some();
        if reason != SnapshotReason::Keyframe || self.lane(machine.id).is_none_or(|lane| lane.active.is_none()) {
            let frame = self.frame;
            let lane = self.lane_mut(machine, reason != SnapshotReason::Keyframe || !self.continues);
            lane.move_to(machine.chart_id, frame);
            lane.gone = None;
            lane.active.insert(machine.snapshot.states().collect()).sort_unstable();
            lane.end_hold(None, frame, false);
            let held =
                machine.snapshot.memory.events().iter().filter(|event| matches!(event.place, EventPlace::Held { .. }));
            lane.holds.extend(held.map(|event| Hold { id: event.id, from: frame, to: None, expired: false }));
        }
    }

    #[inline(always)]
    fn record(&mut self, machine: &Replica, record: Record) {
        self.messages.record(machine, record);
        match record {
            Record::Position { .. } => self.has_positions = true,
            Record::Reading { label, value } => self.labels.add(machine, label, value.ty()),
            Record::Enter { .. } | Record::Exit { .. } | Record::Released { .. } => self.mark(machine, record),
            _ if Outcome::of(record).is_some() => self.mark(machine, record),
            _ => {}
        }
    }

    fn replaced(&mut self, machine: &Replica) {
        self.messages.replaced(machine);
    }

    fn destroyed(&mut self, machine: &Replica) {
        self.messages.destroyed(machine);
        let frame = self.frame;
        let lane = self.lane_mut(machine, false);
        lane.gone = Some(frame);
        lane.end_hold(None, frame, false);
    }

    fn gap(&mut self, world: &World, why: Gap) {
        self.coverage.gap(world, why);
        self.messages.gap(world, why);
    }

    fn lost(&mut self, machine: &Replica, why: Gap) {
        self.coverage.lost(machine, why);
        self.messages.lost(machine, why);
        let frame = self.frame;
        let lane = self.lane_mut(machine, true);
        lane.active = None;
        lane.end_hold(None, frame, false);
    }

    fn unknown(&mut self, machine: &UnknownMachine) {
        self.coverage.unknown(machine);
    }

    fn unknown_destroyed(&mut self, machine: &UnknownMachine) {
        self.coverage.unknown_destroyed(machine);
        if let Some(index) = self.position(machine.id) {
            self.lanes[index].gone = Some(self.frame);
        }
    }

    fn note(&mut self, text: &str) {
        self.notes.push((self.frame, text.to_owned()));
    }
}
