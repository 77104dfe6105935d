//! All machines of a run at one point of its trace.

use std::sync::Arc;

use statescope_core::{Chart, Fate, Nanos, Record, Snapshot, limits};

use crate::{ChartId, Frame, MachineId};

/// The fields of all events that wait in one machine.
const FIELDS: usize = 256 * limits::EVENTS;

/// A machine as its records show it.
#[derive(Clone, Debug)]
pub struct Replica {
    /// Its state.
    pub snapshot: Snapshot,
    /// Its chart.
    pub chart: Arc<Chart>,
    /// That chart's number in the trace.
    pub chart_id: ChartId,
    /// Which machine.
    pub id: MachineId,
    /// What the game calls it.
    pub name: Arc<str>,
    /// How much its records can be trusted to say.
    pub origin: Origin,
}

impl Replica {
    /// Makes the change that a record tells of. The record must fit the chart.
    #[inline(always)]
    pub fn apply(&mut self, record: Record) {
        self.snapshot.apply(&self.chart, record);
        // A real machine settles its events. One that never does must not slow every later record.
        if matches!(record, Record::Sent { .. }) && self.snapshot.memory.events.len() > 2 * limits::EVENTS {
            self.forget_oldest_event();
        }
    }

    /// Whether a record fits the chart, and keeps the machine within the sizes that a real one has.
    #[inline(always)]
    pub(crate) fn admits(&self, record: Record) -> bool {
        let (memory, states) = (&self.snapshot.memory, self.chart.states().len());
        let has_room = match record {
            Record::Field { .. } => memory.fields.len() < FIELDS,
            Record::Requested { .. } => memory.requests.len() < limits::REQUESTS,
            Record::FellBack { .. } => memory.warned.len() <= self.chart.rules().len(),
            Record::Pushed { .. } => memory.stack.len() < 2 * limits::STACK,
            Record::Stacked { .. } => memory.stack.last().is_none_or(|(_, leaves)| leaves.len() < states),
            Record::Fading { .. } => memory.fades.last().is_none_or(|fade| fade.outgoing.len() < states),
            Record::Remembered { parent, first: false, .. } => memory.remembered(parent).unwrap_or(&[]).len() < states,
            _ => true,
        };
        has_room && record.fits(&self.chart)
    }

    #[cold]
    fn forget_oldest_event(&mut self) {
        let id = self.snapshot.memory.events[0].id;
        self.snapshot.apply(&self.chart, Record::Settled { id, fate: Fate::QueueFull });
    }

    /// Moves to a later version of its chart, which has all the ids of the present one.
    pub(crate) fn adopt(&mut self, chart: &Arc<Chart>) {
        let (fresh, memory) = (Snapshot::new(chart).memory, &mut self.snapshot.memory);
        memory.vars.extend(fresh.vars.into_iter().skip(memory.vars.len()));
        memory.nodes.extend(fresh.nodes.into_iter().skip(memory.nodes.len()));
        self.chart = Arc::clone(chart);
    }
}

/// Where a machine's records come from.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Origin {
    /// A Statescope machine. Its records are complete, so routes and guards' values follow from them.
    #[default]
    Native,
    /// Another engine, which tells what it likes. A route lists every state that it visited.
    Foreign,
    /// Another engine, whose routes and winning rules were inferred from its changes of state.
    Inferred,
}

/// Why a machine's whole state is told.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Arrival {
    /// A segment begins, and repeats what the records before it gave.
    Keyframe,
    /// The machine is new to the recorder, was restored, or speaks again after a gap.
    Stated,
}

/// Why records are missing.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Gap {
    /// The game wrote faster than the recorder could keep up with.
    Overload,
    /// Blocks were damaged, or never reached the file or the viewer.
    Missing,
}

/// The frame, and the machines whose state is known.
#[derive(Clone, Debug, Default)]
pub struct World {
    /// The present frame.
    pub frame: Frame,
    /// The game's time in it.
    pub time: Nanos,
    /// At a frame's end: the last frame before the trace's next one, as frames may skip numbers.
    pub until: Frame,
    /// By order of arrival in the segment, which is how the format refers to them.
    pub(crate) seats: Vec<Option<Replica>>,
}

impl World {
    /// The machines whose state is known.
    pub fn machines(&self) -> impl Iterator<Item = &Replica> {
        self.seats.iter().flatten()
    }

    pub(crate) fn adopt(&mut self, id: ChartId, chart: &Arc<Chart>) {
        self.seats
            .iter_mut()
            .flatten()
            .filter(|machine| machine.chart_id == id)
            .for_each(|machine| machine.adopt(chart));
    }
}

/// Hears a trace as it is replayed.
#[allow(unused_variables)]
pub trait Visitor {
    /// A frame begins. Frames only go up, and may skip numbers.
    fn begin_frame(&mut self, frame: Frame, time: Nanos) {}

    /// The frame is over, or the trace ends in it.
    fn end_frame(&mut self, world: &World) {}

    /// A machine's whole state is told. This replaces whatever was known of it.
    fn arrive(&mut self, machine: &Replica, arrival: Arrival) {}

    /// Something happens to a machine, which is shown as it was just before.
    fn record(&mut self, machine: &Replica, record: Record) {}

    /// A machine was destroyed.
    fn depart(&mut self, machine: &Replica) {}

    /// Records are missing from here on. Every machine in `world` is unknown until it arrives again.
    fn gap(&mut self, world: &World, why: Gap) {}

    /// A remark by the game or the recorder, such as that the debugger paused the game.
    fn note(&mut self, text: &str) {}
}

impl Visitor for () {}

/// Both hear everything, in one pass.
impl<A: Visitor, B: Visitor> Visitor for (&mut A, &mut B) {
    fn begin_frame(&mut self, frame: Frame, time: Nanos) {
        self.0.begin_frame(frame, time);
        self.1.begin_frame(frame, time);
    }

    fn end_frame(&mut self, world: &World) {
        self.0.end_frame(world);
        self.1.end_frame(world);
    }

    fn arrive(&mut self, machine: &Replica, arrival: Arrival) {
        self.0.arrive(machine, arrival);
        self.1.arrive(machine, arrival);
    }

    #[inline]
    fn record(&mut self, machine: &Replica, record: Record) {
        self.0.record(machine, record);
        self.1.record(machine, record);
    }

    fn depart(&mut self, machine: &Replica) {
        self.0.depart(machine);
        self.1.depart(machine);
    }

    fn gap(&mut self, world: &World, why: Gap) {
        self.0.gap(world, why);
        self.1.gap(world, why);
    }

    fn note(&mut self, text: &str) {
        self.0.note(text);
        self.1.note(text);
    }
}
