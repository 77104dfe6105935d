//! All machines of a run at one point of its trace.

use std::collections::BTreeMap;
use std::sync::Arc;

use statescope_core::{Chart, Fate, Nanos, Record, Snapshot, limits};

use crate::{ChartId, Frame, MachineId, Outline};

/// The fields of all events that wait in one machine.
const FIELDS: usize = 256 * limits::EVENTS;

/// A machine as its records show it.
#[derive(Clone, Debug)]
#[repr(C)] // What every record reads comes first.
pub struct Replica {
    /// Which machine.
    pub id: MachineId,
    /// Its chart's number in the trace.
    pub chart_id: ChartId,
    /// Its chart.
    pub chart: Arc<Chart>,
    /// Its state.
    pub snapshot: Snapshot,
    /// What the game calls it.
    pub name: Arc<str>,
    /// What runs it, and so how much its records say.
    pub engine: Engine,
}

impl Replica {
    /// Makes the change that a record describes. The record must fit the chart.
    #[inline(always)]
    pub fn apply(&mut self, record: Record) {
        self.snapshot.apply(&self.chart, record);
        // A real machine settles its events. One that never does must not slow every later record.
        if matches!(record, Record::Sent { .. }) && self.snapshot.memory.events().len() > 2 * limits::EVENTS {
            self.forget_oldest_event();
        }
    }

    /// Whether a record fits the chart, and keeps the machine within the sizes that a real one has.
    #[inline(always)]
    pub(crate) fn admits(&self, record: Record) -> bool {
        let (memory, states) = (&self.snapshot.memory, self.chart.states().len());
        let has_room = match record {
            Record::Field { .. } => memory.fields().len() < FIELDS,
            Record::Requested { .. } => memory.requests().len() < limits::REQUESTS,
            Record::FellBack { .. } => memory.warned().len() <= self.chart.rules().len(),
            Record::Posted { .. } => memory.outbox().len() <= limits::MESSAGES,
            Record::PostedField { .. } => {
                memory.outbox().last().is_some_and(|last| last.no == memory.last_message())
                    && memory.message_fields(memory.last_message()).count() < limits::ACTION_FIELDS
            }
            Record::Pushed { .. } => memory.stack().len() < 2 * limits::STACK,
            Record::Stacked { .. } => memory.stack().last().is_none_or(|(_, leaves)| leaves.len() < states),
            Record::Fading { .. } => memory.fades().last().is_none_or(|fade| fade.outgoing.len() < states),
            Record::Remembered { parent, first: false, .. } => memory.remembered(parent).unwrap_or(&[]).len() < states,
            _ => true,
        };
        has_room && record.fits(&self.chart)
    }

    #[cold]
    fn forget_oldest_event(&mut self) {
        let id = self.snapshot.memory.events()[0].id;
        self.snapshot.apply(&self.chart, Record::Settled { id, fate: Fate::QueueFull });
    }

    /// Moves to a later version of its chart, which has all the ids of the present one.
    pub(crate) fn adopt(&mut self, chart: &Arc<Chart>) {
        self.snapshot.memory.grow_to(chart);
        self.chart = Arc::clone(chart);
    }
}

/// What runs a machine, and so how much its records say.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Engine {
    /// Statescope. The records are complete, so routes and guards' values follow from them.
    #[default]
    Native,
    /// Statescope, recorded in format 1: as complete, but without who gave each input or where a call ends.
    NativeFormat1,
    /// Another engine, which reports what it likes. A route lists every state that it visited.
    Foreign,
    /// Another engine, whose routes and winning rules were inferred from its changes of state.
    Inferred,
}

impl Engine {
    /// Whether Statescope ran the machine.
    pub fn is_native(self) -> bool {
        matches!(self, Self::Native | Self::NativeFormat1)
    }

    /// Whether the records say who gave each input, so that the machine can be run again without the game.
    pub fn records_origins(self) -> bool {
        self == Self::Native
    }
}

/// Why a trace has a machine's whole state.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum SnapshotReason {
    /// A segment begins, and repeats what the records before it gave.
    Keyframe,
    /// The trace begins to follow the machine, which may be running already.
    Attached,
    /// The game loaded a save into the machine, or restored a snapshot.
    Loaded,
    /// The machine was unknown, and is known again.
    Resumed,
    /// The machine moved to another chart.
    ChartChanged,
    /// One of the last four; format 1 does not say which.
    Unrecorded,
}

/// Why records are missing.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Gap {
    /// The game wrote faster than the recorder could keep up with.
    Overload,
    /// Blocks were damaged, or never reached the file or the viewer.
    Missing,
    /// A line of text could not be read.
    Unreadable,
    /// What came before is not in the trace, as when a ring has wrapped.
    NotKept,
}

impl Gap {
    /// The cause in a few words.
    pub fn describe(self) -> &'static str {
        match self {
            Self::Overload => "the recorder could not keep up",
            Self::Missing => "blocks are missing",
            Self::Unreadable => "a line was lost or could not be read",
            Self::NotKept => "earlier frames were not kept",
        }
    }
}

/// A machine that exists, as far as the trace knows, but whose state it lacks.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct UnknownMachine {
    /// Which machine.
    pub id: MachineId,
    /// What the game calls it.
    pub name: Arc<str>,
    /// The first frame of which records of it may be missing.
    pub since: Frame,
    /// Why they are.
    pub why: Gap,
}

/// The frame, and the machines in it.
#[derive(Clone, Debug, Default)]
pub struct World {
    /// The current frame.
    pub frame: Frame,
    /// The game's time in it.
    pub time: Nanos,
    /// At a frame's end: the last frame before the trace's next one, as frames may skip numbers.
    pub until: Frame,
    /// The level, if the game has given one.
    pub outline: Option<Outline>,
    /// In the order of their snapshots in the segment, which is how the format refers to them.
    pub(crate) replicas: Vec<Option<Replica>>,
    pub(crate) unknown: BTreeMap<MachineId, UnknownMachine>,
}

impl World {
    /// The machines whose state is known.
    pub fn machines(&self) -> impl Iterator<Item = &Replica> {
        self.replicas.iter().flatten()
    }

    /// The machines whose state is unknown, by id.
    pub fn unknown_machines(&self) -> impl Iterator<Item = &UnknownMachine> {
        self.unknown.values()
    }

    /// Whether a machine is among those.
    pub fn is_unknown(&self, id: MachineId) -> bool {
        self.unknown.contains_key(&id)
    }

    /// Makes every machine unknown.
    pub(crate) fn lose_all(&mut self, why: Gap) {
        for Replica { id, name, .. } in self.replicas.iter_mut().filter_map(Option::take) {
            self.unknown.insert(id, UnknownMachine { id, name, since: self.frame, why });
        }
    }

    pub(crate) fn adopt(&mut self, id: ChartId, chart: &Arc<Chart>) {
        self.replicas
            .iter_mut()
            .flatten()
            .filter(|machine| machine.chart_id == id)
            .for_each(|machine| machine.adopt(chart));
    }
}

/// Is called with the contents of a trace as it is decoded.
#[allow(unused_variables)]
pub trait Visitor {
    /// A frame begins. Frames only go up, and may skip numbers.
    fn begin_frame(&mut self, frame: Frame, time: Nanos) {}

    /// The frame is over, or the trace ends in it.
    fn end_frame(&mut self, world: &World) {}

    /// The trace gives a machine's whole state. This replaces whatever was known of it.
    fn snapshot(&mut self, machine: &Replica, reason: SnapshotReason) {}

    /// A machine is about to be replaced by a snapshot that is no keyframe. It is shown as it was.
    fn replaced(&mut self, machine: &Replica) {}

    /// Something happens to a machine, which is shown as it was just before.
    fn record(&mut self, machine: &Replica, record: Record) {}

    /// A machine was destroyed.
    fn destroyed(&mut self, machine: &Replica) {}

    /// Records are missing from here on, perhaps of machines that the trace never names.
    /// [`lost`](Self::lost) follows for each machine in `world`.
    fn gap(&mut self, world: &World, why: Gap) {}

    /// A machine is unknown from here until its next snapshot. It is shown as it was last known.
    fn lost(&mut self, machine: &Replica, why: Gap) {}

    /// The trace names a machine that is unknown, and of which this visitor has not been told so by [`lost`](Self::lost).
    fn unknown(&mut self, machine: &UnknownMachine) {}

    /// A machine was destroyed while it was unknown.
    fn unknown_destroyed(&mut self, machine: &UnknownMachine) {}

    /// A remark by the game or the recorder, such as that the debugger paused the game.
    fn note(&mut self, text: &str) {}

    /// The level has this outline from here on. Each keyframe repeats it.
    fn outline(&mut self, outline: &Outline) {}
}

impl Visitor for () {}

/// Both visit everything, in one pass.
impl<A: Visitor, B: Visitor> Visitor for (&mut A, &mut B) {
    fn begin_frame(&mut self, frame: Frame, time: Nanos) {
        self.0.begin_frame(frame, time);
        self.1.begin_frame(frame, time);
    }

    fn end_frame(&mut self, world: &World) {
        self.0.end_frame(world);
        self.1.end_frame(world);
    }

    fn snapshot(&mut self, machine: &Replica, reason: SnapshotReason) {
        self.0.snapshot(machine, reason);
        self.1.snapshot(machine, reason);
    }

    fn replaced(&mut self, machine: &Replica) {
        self.0.replaced(machine);
        self.1.replaced(machine);
    }

    #[inline]
    fn record(&mut self, machine: &Replica, record: Record) {
        self.0.record(machine, record);
        self.1.record(machine, record);
    }

    fn destroyed(&mut self, machine: &Replica) {
        self.0.destroyed(machine);
        self.1.destroyed(machine);
    }

    fn gap(&mut self, world: &World, why: Gap) {
        self.0.gap(world, why);
        self.1.gap(world, why);
    }

    fn lost(&mut self, machine: &Replica, why: Gap) {
        self.0.lost(machine, why);
        self.1.lost(machine, why);
    }

    fn unknown(&mut self, machine: &UnknownMachine) {
        self.0.unknown(machine);
        self.1.unknown(machine);
    }

    fn unknown_destroyed(&mut self, machine: &UnknownMachine) {
        self.0.unknown_destroyed(machine);
        self.1.unknown_destroyed(machine);
    }

    fn note(&mut self, text: &str) {
        self.0.note(text);
        self.1.note(text);
    }

    fn outline(&mut self, outline: &Outline) {
        self.0.outline(outline);
        self.1.outline(outline);
    }
}
