//! One running instance of a chart.

mod actions;
mod arbitrate;
mod buffer;
mod chain;
mod collect;
mod cx;
mod data;
mod invoke;
mod keys;
mod reload;
mod route;
mod scratch;
mod sleep;
mod step;
mod summary;
mod timers;
mod transition;
mod tree;

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

pub use self::cx::{Cx, Probe};
use self::data::{MachineData, StateWriter};
pub use self::keys::{EventKey, Payload, SendError, StateKey};
use self::keys::{check_event, check_value, resolve_with};
use self::scratch::Scratch;
use self::step::Step;
use crate::memory::{Life, Memory, Sender};
use crate::{
    Chart, Delivery, Entity, EventId, EventKind, Host, Intervention, Leaves, Literal, MessageNo, Nanos, Observer,
    Problem, Record, Scalar, Shape, Snapshot, StateId, Symbol, Value, VarId, VarKey, Vector, blend,
};

/// One running instance of a [`Chart`]. Machines that share a chart never affect each other.
///
/// Calls that may run the game's code take a [`Host`]; [`Actor`](crate::Actor) supplies one.
/// If that code panics, the machine is left between states: restore it or drop it.
///
/// ```
/// use statescope_core::{Machine, State, ms};
///
/// let chart = State::new("Door")
///     .initial("Shut")
///     .states([State::new("Shut").on("Push", "Open"), State::new("Open").after(ms(500), "Shut")])
///     .build()?;
/// let mut door = Machine::new(&chart);
/// door.dispatch("Push", &mut ())?;
/// assert_eq!(door.paths(), ["Open"]);
/// door.tick(ms(500), &mut ());
/// assert_eq!(door.paths(), ["Shut"]);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[repr(C)] // What every tick reads comes first.
pub struct Machine<O = ()> {
    observer: O,
    chart: Arc<Chart>,
    data: MachineData,
}

impl<O> fmt::Debug for Machine<O> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut parts = f.debug_struct("Machine");
        parts.field("chart", &self.chart.name()).field("life", &self.life()).field("active", &self.paths());
        parts.finish_non_exhaustive()
    }
}

impl<O> AsMut<Self> for Machine<O> {
    fn as_mut(&mut self) -> &mut Self {
        self
    }
}

impl Machine {
    /// A machine that starts with [`start`](Self::start), or with its first tick or dispatch.
    pub fn new(chart: &Arc<Chart>) -> Self {
        Self::of_exactly(chart.latest())
    }

    /// A machine of this very chart, even if it was reloaded.
    pub(crate) fn of_exactly(chart: &Arc<Chart>) -> Self {
        Self { observer: (), chart: Arc::clone(chart), data: MachineData::new(chart) }
    }
}

impl<O: Observer> Machine<O> {
    /// Hands the machine to an observer, such as the recorder's tap. It may already be running.
    pub fn observed<P: Observer>(self, observer: P) -> Machine<P> {
        let mut machine = Machine { observer, chart: self.chart, data: self.data };
        machine.begin();
        machine
    }

    #[inline(always)]
    fn begin(&mut self) -> StateWriter<'_, O> {
        self.observer.begin(&self.chart, || self.data.snapshot());
        StateWriter { chart: &self.chart, data: &mut self.data, observer: &mut self.observer }
    }

    /// Enters the initial states and finishes their chain. Does nothing if any state is active.
    pub fn start(&mut self, host: &mut impl Host) {
        self.follow_reloads(host);
        self.start_in_present_chart(host);
    }

    #[inline(never)]
    fn start_in_present_chart(&mut self, host: &mut impl Host) {
        if matches!(self.life(), Life::New | Life::Stopped) {
            Scratch::with(|scratch| Step::new(self.begin(), host, Nanos::ZERO).start(scratch));
        }
    }

    /// Exits every active state and drops the waiting events. Variables and history stay.
    pub fn stop(&mut self, host: &mut impl Host) {
        self.follow_reloads(host);
        if matches!(self.life(), Life::Running | Life::Done) {
            Step::new(self.begin(), host, Nanos::ZERO).stop();
        }
    }

    /// Advances the clock, takes one step, then updates each active state in chart order.
    #[inline]
    pub fn tick(&mut self, dt: Duration, host: &mut impl Host) {
        self.follow_reloads(host);
        if self.prepare(host) {
            Step::new(self.begin(), host, dt.into()).tick();
        } else if !self.data.memory.fades.is_empty() {
            // The fade into a final state plays out, although the root is done.
            self.begin().emit(Record::Tick { dt: dt.into() });
        }
    }

    /// Takes one step, with no time passing and no update.
    pub fn step(&mut self, host: &mut impl Host) {
        self.follow_reloads(host);
        if self.prepare(host) {
            Step::new(self.begin(), host, Nanos::ZERO).step();
        }
    }

    /// Sends an event and takes one step, with no time passing and no update.
    ///
    /// The step is taken even if a full queue refuses the event.
    #[inline]
    pub fn dispatch(&mut self, event: impl EventKey, host: &mut impl Host) -> Result<EventId, SendError> {
        self.follow_reloads(host);
        let mut fields = Payload::new();
        let kind = event.resolve(&self.chart, &mut fields)?;
        self.dispatch_checked(kind, &fields, host)
    }

    /// Like [`dispatch`](Self::dispatch), with a payload.
    pub fn dispatch_with(
        &mut self,
        event: impl EventKey,
        fields: &[(&str, Literal)],
        host: &mut impl Host,
    ) -> Result<EventId, SendError> {
        self.follow_reloads(host);
        let mut payload = Payload::new();
        let kind = resolve_with(&self.chart, event, fields, &mut payload)?;
        self.dispatch_checked(kind, &payload, host)
    }

    #[inline(always)]
    fn dispatch_checked(
        &mut self,
        kind: EventKind,
        fields: &[(Symbol, Value)],
        host: &mut impl Host,
    ) -> Result<EventId, SendError> {
        let is_running = self.prepare(host);
        let mut writer = self.begin();
        let sent = writer.send(kind, fields, false, None);
        if is_running {
            Step::new(writer, host, Nanos::ZERO).step();
        }
        sent
    }

    /// Returns whether a step can follow.
    #[inline(always)]
    fn prepare(&mut self, host: &mut impl Host) -> bool {
        if self.life() == Life::New {
            self.start_in_present_chart(host);
        }
        while let Some(intervention) = self.observer.intervention() {
            self.intervene(intervention);
        }
        self.life() == Life::Running
    }

    /// Does what a debugger asks, and records that it was the debugger.
    ///
    /// What does not fit the chart is dropped, as a debugger must not crash the game.
    #[cold]
    pub fn intervene(&mut self, intervention: Intervention) {
        if !intervention.fits(&self.chart) {
            return log::warn!("{}: the debugger's {intervention:?} does not fit the chart", self.chart.name());
        }
        let mut writer = self.begin();
        if matches!(intervention, Intervention::Force(_)) && writer.may_request().is_err() {
            return;
        }
        writer.emit(Record::Intervened);
        // The debugger sees a refused event in the trace.
        match intervention {
            Intervention::Send(kind, fields) => _ = writer.send(kind, &fields, false, None),
            Intervention::Set(var, value) => writer.emit(Record::Set { var, value }),
            Intervention::Force(target) => _ = writer.request_from_outside(target, true),
        }
    }

    /// Says which entity of the game this machine is, so that the debugger can link events and values to it.
    pub fn set_entity(&mut self, entity: Entity) {
        if self.data.memory.entity != Some(entity) {
            self.begin().emit(Record::Identity { entity });
        }
    }

    /// Says where the machine is, for the debugger's World view.
    #[inline]
    pub fn set_position(&mut self, position: impl Vector) {
        let at = position.into();
        if self.data.memory.position != Some(at) {
            self.begin().emit(Record::Position { at });
        }
    }

    /// Says which way the machine faces, for the debugger's World view.
    #[inline]
    pub fn set_facing(&mut self, direction: impl Vector) {
        let direction = direction.into();
        if self.data.memory.facing != Some(direction) {
            self.begin().emit(Record::Facing { direction });
        }
    }

    /// Shows a shape in the debugger's World view, for this frame.
    pub fn draw(&mut self, shape: Shape) {
        if self.observer.is_listening() {
            let mut writer = self.begin();
            shape.to_records(writer.chart, false, |record| writer.emit(record));
        }
    }

    /// Queues an event for the next step. The chart need not mention it.
    pub fn send(&mut self, event: impl EventKey) -> Result<EventId, SendError> {
        let mut fields = Payload::new();
        let kind = event.resolve(&self.chart, &mut fields)?;
        self.begin().send(kind, &fields, false, None)
    }

    /// Queues an event with a payload: `send_with("Damage", &[("amount", 25.into())])`.
    pub fn send_with(&mut self, event: impl EventKey, fields: &[(&str, Literal)]) -> Result<EventId, SendError> {
        let mut payload = Payload::new();
        let kind = resolve_with(&self.chart, event, fields, &mut payload)?;
        self.begin().send(kind, &payload, false, None)
    }

    /// Like [`send_with`](Self::send_with), and records who sent the event.
    pub fn send_from(
        &mut self,
        sender: Entity,
        event: impl EventKey,
        fields: &[(&str, Literal)],
    ) -> Result<EventId, SendError> {
        let mut payload = Payload::new();
        let kind = resolve_with(&self.chart, event, fields, &mut payload)?;
        self.begin().send(kind, &payload, false, Some(Sender { entity: sender, message: MessageNo(0) }))
    }

    /// Queues an event by id, with a payload that [`Chart::payload`] has made.
    pub fn send_values(
        &mut self,
        kind: EventKind,
        fields: &[(Symbol, Value)],
        sender: Option<Sender>,
    ) -> Result<EventId, SendError> {
        check_event(&self.chart, kind, fields)?;
        self.begin().send(kind, fields, false, sender)
    }

    /// Takes an event out of the [outbox](Memory::outbox), and records what came of it. A [`Mailbox`](crate::Mailbox) calls this.
    pub fn settle_message(&mut self, no: MessageNo, delivery: Delivery) {
        if self.data.memory.outbox.iter().any(|message| message.no == no) {
            self.begin().emit(Record::Delivered { no, delivery });
        }
    }

    /// Asks for a transition in the next step, from the deepest active state at or above the target.
    pub fn request(&mut self, target: impl StateKey) -> Result<(), Problem> {
        let target = target.state(&self.chart, None)?;
        self.begin().request_from_outside(target, false)
    }

    /// Writes a variable.
    #[inline]
    pub fn set<K: VarKey>(&mut self, var: K, value: K::Value) {
        if let Some((var, value)) = var.checked(&self.chart, value) {
            self.write(var, value);
        }
    }

    /// Writes a variable by name.
    pub fn set_named(&mut self, name: &str, value: impl Into<Literal>) -> Result<(), Problem> {
        let var = self.chart.find_var(name)?;
        self.chart.value_for(var, &value.into()).map(|value| self.write(var, value))
    }

    /// Writes a variable by id, for tools that do not know its Rust type.
    pub fn set_value(&mut self, var: VarId, value: Value) -> Result<(), Problem> {
        check_value(&self.chart, var, value).map(|()| self.write(var, value))
    }

    #[inline(always)]
    fn write(&mut self, var: VarId, value: Value) {
        if self.data.differs(var, value) {
            self.begin().emit(Record::Set { var, value });
        }
    }

    /// Changes the weight of a layer, the child of a parallel state.
    pub fn set_weight(&mut self, layer: impl StateKey, weight: f32) -> Result<(), Problem> {
        let layer = layer.state(&self.chart, None)?;
        let mut writer = self.begin();
        if writer.weight_differs(layer, weight)? {
            writer.emit(Record::Weight { layer, weight });
        }
        Ok(())
    }

    /// Records that `state` should be active at the end of this frame, or of one of the next `within`.
    /// The debugger reports a mismatch if it is not; the machine runs no differently.
    pub fn expect_path(&mut self, state: impl StateKey, within: u32) -> Result<(), Problem> {
        let state = state.state(&self.chart, None)?;
        self.begin().emit(Record::Expected { state, within });
        Ok(())
    }

    /// Records the states that an event should visit, the leaf first. Call it in the frame that sends the event.
    pub fn expect_route<K: StateKey + Copy>(&mut self, id: EventId, route: &[K]) -> Result<(), Problem> {
        let states = route.iter().map(|key| key.state(&self.chart, None)).collect::<Result<Leaves, _>>()?;
        let mut writer = self.begin();
        for state in states {
            writer.emit(Record::ExpectedRoute { id, state });
        }
        Ok(())
    }

    /// Becomes the machine that a snapshot shows, for rollback. No `enter` or `exit` is called.
    pub fn restore(&mut self, snapshot: &Snapshot) -> Result<(), Problem> {
        snapshot.check(&self.chart)?;
        // A snapshot of one machine may be restored into another, which stays the entity that it is. A save has no position.
        let Memory { entity, position, facing, .. } = self.data.memory;
        self.data.copy_from(&self.chart, snapshot);
        let memory = &mut self.data.memory;
        memory.entity = entity.or(memory.entity);
        (memory.position, memory.facing) = (memory.position.or(position), memory.facing.or(facing));

        self.observer.restored();
        self.begin();
        Ok(())
    }
}

impl<O> Machine<O> {
    /// The chart that it runs.
    pub fn chart(&self) -> &Arc<Chart> {
        &self.chart
    }

    /// Its observer.
    pub fn observer(&self) -> &O {
        &self.observer
    }

    /// Its observer.
    pub fn observer_mut(&mut self) -> &mut O {
        &mut self.observer
    }

    /// Whether it takes steps.
    #[inline]
    pub fn life(&self) -> Life {
        self.data.memory.life
    }

    /// Its clock, waiting events, history and stack.
    pub fn memory(&self) -> &Memory {
        &self.data.memory
    }

    /// Reads a variable.
    #[inline]
    pub fn get<K: VarKey>(&self, var: K) -> K::Value {
        var.read(&self.chart, &self.data.memory.vars)
    }

    /// Reads a variable by name.
    pub fn get_named<T: Scalar>(&self, name: &str) -> Result<T, Problem> {
        Ok(self.get(self.chart.var::<T>(name)?))
    }

    /// Whether a state of its present chart is active. A reload changes ids, so keep a [`StateHandle`](crate::StateHandle) instead.
    #[inline]
    pub fn is_active(&self, state: StateId) -> bool {
        self.data.is_active(&self.chart, state)
    }

    /// Whether a state is active. A path, or the tail of one, gives a `Result`; a handle or a derived enum gives a `bool`.
    #[inline]
    pub fn is_in<K: StateKey>(&self, state: K) -> K::IsIn {
        state.look_up(&self.chart, None, |state| self.is_active(state))
    }

    /// The active leaves, in chart order.
    pub fn leaves(&self) -> impl Iterator<Item = StateId> {
        self.data.leaves(&self.chart, StateId::ROOT)
    }

    /// The paths of the active leaves, in chart order.
    pub fn paths(&self) -> Vec<String> {
        self.leaves().map(|leaf| self.chart.path(leaf)).collect()
    }

    /// Fills `pairs` with each leaf that shows and its weight, for an animation system.
    ///
    /// A layer's weight is shared between its active leaf and those that are still fading out.
    pub fn blend(&self, pairs: &mut Vec<(StateId, f32)>) {
        blend::weighted(&self.chart, &self.data.memory, self.leaves(), pairs);
    }

    /// The rules of the last chain that was cut off as a loop, by name.
    pub fn last_loop(&self) -> Option<String> {
        self.data.cycle.as_ref().map(|cycle| self.chart.describe_cycle(cycle))
    }

    /// All of the machine's state, for [`restore`](Self::restore).
    pub fn snapshot(&self) -> Snapshot {
        self.data.snapshot()
    }
}
