//! A running machine's state, and the writer through which every change also reaches the observer.

use std::ops::Range;

use smallvec::{SmallVec, smallvec};

use super::SendError;
use super::summary::ActiveSummary;
use crate::def::StateKind;
use crate::expr::Interval;
use crate::memory::{INLINE, Life, Memory, Sender};
use crate::{
    Active, Chart, Delivery, Entity, EventId, EventKind, Fate, Nanos, Observer, Problem, ProblemKind, Record, RuleId,
    Snapshot, StateId, Symbol, Value, VarId, limits,
};

/// Holds one active state; see the chart's topology.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Slot {
    pub state: StateId,
    pub spent: u32,
    pub since: Nanos,
    /// The earliest of its [`due_times`](Self::due_times).
    pub due: Nanos,
}

impl Slot {
    pub const NO_STATE: StateId = ActiveSummary::NO_STATE;
    pub const EMPTY: Self = Self { state: Self::NO_STATE, spent: 0, since: Nanos::ZERO, due: Nanos::NEVER };

    /// When each of the state's timers that is not spent falls due.
    #[inline]
    pub fn due_times(self, chart: &Chart, memory: &Memory) -> impl Iterator<Item = Nanos> {
        let unspent =
            chart.timers(self.state).iter().enumerate().filter(move |(index, _)| self.spent >> index & 1 == 0);
        unspent.map(move |(_, timer)| self.since + timer.delay_in(memory, self.state))
    }

    /// After an entry, or once a timer is spent.
    #[inline]
    pub fn update_due(&mut self, chart: &Chart, memory: &Memory) {
        self.due = self.due_times(chart, memory).fold(Nanos::NEVER, Nanos::min);
    }

    #[inline]
    pub fn active_state(&self) -> Option<StateId> {
        Some(self.state).filter(|&state| state != Self::NO_STATE)
    }
}

#[derive(Clone, Debug)]
#[repr(C)] // What every tick reads comes first.
pub(crate) struct MachineData {
    pub slots: Box<[Slot]>,
    /// A step before this time would do nothing. Zero once anything may have changed that.
    pub wake: Nanos,
    /// Up to date while the machine is asleep, and after the step of a tick.
    pub summary: ActiveSummary,
    /// Whether the last step asked a guard in code. The next is then likely to, and cannot be slept through.
    pub asked_code: bool,
    /// Whether the call under way has made a record since its first, so that it needs an `End`.
    pub call_has_records: bool,
    /// By variable, the values that do not wake the machine.
    pub stable_ranges: SmallVec<[Interval; INLINE]>,
    pub memory: Memory,
    /// No timer or polled rule fires before this time. Unlike `wake`, it outlasts an event that changes nothing for them.
    pub polls_due: Nanos,
    /// The rules of the last chain that was cut off.
    pub cycle: Option<Vec<RuleId>>,
    /// In SCXML, the fields of the chain's latest event, which eventless transitions still see. Empty between steps.
    pub last_fields: Vec<(Symbol, Value)>,
    /// In SCXML, that event itself.
    pub last_event: Option<EventKind>,
    /// The parameters of the named action that is running.
    pub params: Vec<(Symbol, Value)>,
}

impl MachineData {
    pub fn new(chart: &Chart) -> Self {
        let (slots, stable_ranges) =
            (vec![Slot::EMPTY; chart.slots()].into(), smallvec![Interval::ALL; chart.vars().len()]);
        let mut memory = Memory::new(chart);
        // Room for the usual, so that a machine's first event in an hour does not allocate.
        memory.events.reserve(4);
        memory.fields.reserve(if chart.features.fields { 4 } else { 0 });
        memory.history.reserve(if chart.features.memories { 4 } else { 0 });
        Self {
            slots,
            wake: Nanos::ZERO,
            polls_due: Nanos::ZERO,
            stable_ranges,
            memory,
            summary: ActiveSummary::of([].into_iter()),
            asked_code: false,
            call_has_records: false,
            cycle: None,
            last_fields: Vec::new(),
            last_event: None,
            params: Vec::new(),
        }
    }

    /// Whether a step now would do nothing, unless it were given an event.
    #[inline(always)]
    pub fn is_asleep(&self) -> bool {
        self.memory.now < self.wake
    }

    /// Makes a record's change to the memory, and wakes the machine if that may give it something to do.
    #[inline(always)]
    pub fn apply(&mut self, chart: &Chart, record: Record) {
        match record {
            Record::Set { var, value } if self.stable_ranges[var.index()].contains(value.as_f64()) => {}
            Record::Sent { .. } | Record::Requested { .. } => self.wake = Nanos::ZERO,
            Record::Set { .. }
            | Record::Enter { .. }
            | Record::Exit { .. }
            | Record::Identity { .. }
            | Record::Stop
            | Record::Done => (self.wake, self.polls_due) = (Nanos::ZERO, Nanos::ZERO),
            _ => {}
        }
        self.memory.apply(chart, record);
        self.call_has_records = true;
    }

    /// Whether writing a variable would change it.
    #[inline(always)]
    pub fn differs(&self, var: VarId, value: Value) -> bool {
        self.memory.vars[var.index()] != value
    }

    #[inline]
    pub fn slot(&self, chart: &Chart, state: StateId) -> &Slot {
        &self.slots[usize::from(chart.row(state).slot)]
    }

    #[inline]
    pub fn is_active(&self, chart: &Chart, state: StateId) -> bool {
        self.slot(chart, state).state == state
    }

    #[inline]
    pub fn elapsed(&self, chart: &Chart, state: StateId) -> Nanos {
        self.memory.now - self.slot(chart, state).since
    }

    /// The deepest active state of the region in `slot` above any inner regions, where events start.
    #[inline]
    pub fn innermost(&self, chart: &Chart, slot: u16) -> StateId {
        if !chart.features.regions {
            return self.slots.iter().rev().find_map(Slot::active_state).unwrap_or(StateId::ROOT);
        }
        let states = self.slots[usize::from(slot)..].iter().map(|slot| slot.state);
        let mut tips = states.filter(|&state| chart.is_leaf(state) || chart.is_parallel(state));
        tips.next().unwrap_or(StateId::ROOT)
    }

    /// The active states in these slots, in chart order.
    pub fn states(&self, slots: Range<usize>) -> impl Iterator<Item = StateId> {
        self.slots[slots].iter().filter_map(Slot::active_state)
    }

    /// The active leaves in or at `state`, in chart order.
    pub fn leaves(&self, chart: &Chart, state: StateId) -> impl Iterator<Item = StateId> {
        let row = chart.row(state);
        self.states(row.slot.into()..row.slot_end.into()).filter(|&state| chart.is_leaf(state))
    }

    /// Whether a state is final, or all its regions have finished, or its active child is final.
    pub fn has_finished(&self, chart: &Chart, state: StateId) -> bool {
        let row = chart.row(state);
        self.is_active(chart, state)
            && match row.kind {
                StateKind::Parallel => {
                    // Regions finish in order, so from the back the answer is usually the first.
                    !row.is_leaf() && chart.substates(state).rev().all(|region| self.has_finished(chart, region))
                }
                StateKind::Final => true,
                _ => {
                    let child = self.states(row.inner_slots()).next();
                    child.is_some_and(|child| chart.row(child).kind == StateKind::Final)
                }
            }
    }

    /// Becomes the machine that a snapshot of this chart shows.
    pub fn copy_from(&mut self, chart: &Chart, snapshot: &Snapshot) {
        self.slots.fill(Slot::EMPTY);
        for &Active { state, since, spent } in &snapshot.active {
            let slot = &mut self.slots[usize::from(chart.row(state).slot)];
            *slot = Slot { state, since, spent, ..Slot::EMPTY };
            slot.update_due(chart, &snapshot.memory);
        }
        self.memory.clone_from(&snapshot.memory);
        (self.wake, self.polls_due) = (Nanos::ZERO, Nanos::ZERO);
    }

    pub fn snapshot(&self) -> Snapshot {
        let active = self
            .slots
            .iter()
            .filter_map(|slot| Some(Active { state: slot.active_state()?, since: slot.since, spent: slot.spent }));
        Snapshot { active: active.collect(), memory: self.memory.clone() }
    }
}

/// Applies records to a machine and notifies its observer, for the machine's own calls and for code in a step.
pub(crate) struct StateWriter<'a, O: ?Sized> {
    pub chart: &'a Chart,
    pub data: &'a mut MachineData,
    pub observer: &'a mut O,
}

impl<O: Observer + ?Sized> StateWriter<'_, O> {
    /// A copy to pass to a rare call, so that the original can stay in registers.
    #[inline(always)]
    pub fn reborrow(&mut self) -> StateWriter<'_, O> {
        StateWriter { chart: self.chart, data: self.data, observer: self.observer }
    }

    #[inline(always)]
    pub fn emit(&mut self, record: Record) {
        self.data.apply(self.chart, record);
        self.observer.record(record);
    }

    /// Whether a layer's weight would change. Fails if it cannot have this one.
    pub fn weight_differs(&self, layer: StateId, weight: f32) -> Result<bool, Problem> {
        if !self.chart.is_region(layer) || !weight.is_finite() {
            let problem = Problem::new(format!("it cannot have the weight {weight}")).at(self.chart.place(layer), None);
            return Err(problem.help("a weight is a finite number, and belongs to a child of a parallel state"));
        }
        Ok(crate::blend::weight(self.chart, &self.data.memory, layer) != weight)
    }

    /// Queues or raises an event. Its declared fields that are not `given` get their defaults.
    #[inline]
    pub fn send(
        &mut self,
        kind: EventKind,
        given: &[(Symbol, Value)],
        raised: bool,
        sender: Option<Sender>,
    ) -> Result<EventId, SendError> {
        let id = self.data.memory.next_event;
        self.emit(Record::Sent { id, kind, raised });
        if self.chart.fields.get(kind.index()).is_some_and(|declared| !declared.is_empty()) {
            self.add_fields(kind, given);
        }
        if let Some(Sender { entity, message }) = sender {
            self.emit(Record::Sender { entity, message });
        }
        let memory = &self.data.memory;
        if memory.events.len() > limits::EVENTS || matches!(memory.life, Life::Done | Life::Stopped | Life::Crashed) {
            return Err(self.refuse(id));
        }
        Ok(id)
    }

    #[inline(never)]
    fn add_fields(&mut self, kind: EventKind, given: &[(Symbol, Value)]) {
        for (name, value) in self.chart.all_fields(kind, given) {
            self.emit(Record::Field { name, value });
        }
    }

    #[cold]
    fn refuse(&mut self, id: EventId) -> SendError {
        let (fate, error) = match self.data.memory.life {
            Life::Done | Life::Stopped | Life::Crashed => (Fate::Stopped, SendError::Stopped),
            Life::New | Life::Running => (Fate::QueueFull, SendError::QueueFull),
        };
        self.emit(Record::Settled { id, fate });
        error
    }

    /// Puts an event for another machine in the outbox.
    pub fn post(&mut self, kind: EventKind, to: Option<Entity>, fields: &[(Symbol, Value)]) {
        let Some(to) = to else { return self.emit(Record::Unaddressed { kind }) };
        self.emit(Record::Posted { kind, to });
        for &(name, value) in fields {
            self.emit(Record::PostedField { name, value });
        }
        if self.data.memory.outbox.len() > limits::MESSAGES {
            self.emit(Record::Delivered { no: self.data.memory.last_message, delivery: Delivery::OutboxFull });
        }
    }

    pub fn may_request(&self) -> Result<(), Problem> {
        if matches!(self.data.memory.life, Life::Done | Life::Stopped | Life::Crashed) {
            return Err(Problem::new(SendError::Stopped.to_string()).with_kind(ProblemKind::Stopped));
        }
        crate::error::over_limit("requests before one step", self.data.memory.requests.len() + 1, limits::REQUESTS)
    }

    pub fn request(&mut self, source: StateId, target: StateId, forced: bool) -> Result<(), Problem> {
        self.may_request()?;
        self.emit(Record::Requested { source, target, forced });
        Ok(())
    }

    /// A request from outside comes from the deepest active state at or above its target, so it exits no more than it must.
    pub fn request_from_outside(&mut self, target: StateId, forced: bool) -> Result<(), Problem> {
        let source = self.chart.lineage(target).find(|&state| self.data.is_active(self.chart, state));
        self.request(source.unwrap_or(StateId::ROOT), target, forced)
    }
}
