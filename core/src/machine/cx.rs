//! What code sees of its machine during a step.

use std::time::Duration;

use super::data::StateWriter;
use super::keys::{check_event, check_message, check_value};
use super::{EventKey, SendError, StateKey};
use crate::expr::Cmp;
use crate::memory::Memory;
use crate::{
    Callback, Chart, Entity, EventId, EventKind, Literal, Nanos, Observer, Origin, Problem, Record, Scalar, Shape,
    StateId, Symbol, Value, VarId, VarKey, Waiting,
};

/// The machine, as seen by the code of one state.
pub struct Cx<'a> {
    pub(super) writer: StateWriter<'a, dyn Observer + 'a>,
    pub(super) state: StateId,
    pub(super) event: Option<EventId>,
    pub(super) next_child: Option<StateId>,
    pub(super) dt: Nanos,
    pub(super) resumed: bool,
    /// Whether the observer wants records, which would take a call to ask.
    pub(super) is_recorded: bool,
    /// Which code is running, unless it is a guard.
    pub(super) callback: Option<Callback>,
    /// Whether a `By` record has named that code.
    pub(super) is_origin_recorded: bool,
}

impl Cx<'_> {
    /// Records which code is running, before its first input.
    #[inline]
    fn record_origin(&mut self) {
        if !std::mem::replace(&mut self.is_origin_recorded, true)
            && let Some(callback) = self.callback
        {
            self.emit(Record::By { origin: Origin::Code(self.state, callback) });
        }
    }

    #[inline(always)]
    fn emit(&mut self, record: Record) {
        self.writer.data.apply(self.writer.chart, record);
        if self.is_recorded {
            self.writer.observer.record(record);
        }
    }

    /// The machine's chart.
    #[inline]
    pub fn chart(&self) -> &Chart {
        self.writer.chart
    }

    /// The state whose code or rule is running.
    #[inline]
    pub fn state(&self) -> StateId {
        self.state
    }

    /// Which of that state's code is running. A guard is none of them.
    pub fn callback(&self) -> Option<Callback> {
        self.callback
    }

    /// The machine's clock, waiting events, history and stack.
    pub fn memory(&self) -> &Memory {
        &self.writer.data.memory
    }

    /// That state's name.
    pub fn state_name(&self) -> &str {
        self.chart().state_name(self.state)
    }

    /// In `enter`: the child that is entered next, which is a parallel state's first region.
    pub fn next_child(&self) -> Option<&str> {
        self.next_child.map(|child| self.chart().state_name(child))
    }

    /// In `enter`: whether a pop returns to the state. In a task: whether it was running in the last update.
    pub fn resumed(&self) -> bool {
        self.resumed
    }

    /// The time of this tick; zero in a dispatch.
    #[inline]
    pub fn dt(&self) -> Duration {
        self.dt.into()
    }

    /// The machine's clock.
    pub fn now(&self) -> Duration {
        self.writer.data.memory.now.into()
    }

    /// The time since the state was entered.
    pub fn elapsed(&self) -> Duration {
        self.writer.data.elapsed(self.chart(), self.state).into()
    }

    /// Whether a state is active. A path, or the tail of one, gives a `Result`; a handle or a derived enum gives a `bool`.
    pub fn is_in<K: StateKey>(&self, state: K) -> K::IsIn {
        state.look_up(self.chart(), Some(self.state), |state| self.writer.data.is_active(self.chart(), state))
    }

    /// The event being offered, or the one that caused this transition.
    pub fn event(&self) -> Option<&Waiting> {
        self.writer.data.memory.event(self.event?)
    }

    /// That event's name.
    pub fn event_name(&self) -> Option<&str> {
        self.chart().event_name(self.event()?.kind)
    }

    /// A field of that event, if it has one of this name and type.
    pub fn field<T: Scalar>(&self, name: &str) -> Option<T> {
        self.find_field(self.writer.data.memory.fields_of(self.event?), name)
    }

    /// The entity that sent that event, if it said.
    pub fn sender(&self) -> Option<Entity> {
        self.event()?.sender.map(|sender| sender.entity)
    }

    /// In a named action: its parameter of this name and type, if it has one.
    pub fn param<T: Scalar>(&self, name: &str) -> Option<T> {
        self.find_field(self.writer.data.params.iter().copied(), name)
    }

    pub(crate) fn param_values(&self) -> &[(Symbol, Value)] {
        &self.writer.data.params
    }

    fn find_field<T: Scalar>(&self, mut fields: impl Iterator<Item = (Symbol, Value)>, name: &str) -> Option<T> {
        let (_, value) = fields.find(|(field, _)| self.chart().symbol_text(*field) == Some(name))?;
        T::TYPE.accepts(value.ty()).then(|| T::from_value(value))
    }

    /// Reads a variable.
    #[inline]
    pub fn get<K: VarKey>(&self, var: K) -> K::Value {
        var.read(self.chart(), &self.writer.data.memory.vars)
    }

    /// Reads a variable by name.
    pub fn get_named<T: Scalar>(&self, name: &str) -> Result<T, Problem> {
        Ok(self.get(self.chart().var::<T>(name)?))
    }

    /// Writes a variable.
    #[inline]
    pub fn set<K: VarKey>(&mut self, var: K, value: K::Value) {
        if let Some((var, value)) = var.checked(self.chart(), value) {
            self.write(var, value);
        }
    }

    /// Writes a variable by name.
    pub fn set_named(&mut self, name: &str, value: impl Into<Literal>) -> Result<(), Problem> {
        let var = self.chart().find_var(name)?;
        self.chart().value_for(var, &value.into()).map(|value| self.write(var, value))
    }

    /// Writes a variable by id, for tools that do not know its Rust type.
    pub fn set_value(&mut self, var: VarId, value: Value) -> Result<(), Problem> {
        check_value(self.chart(), var, value).map(|()| self.write(var, value))
    }

    #[inline(always)]
    fn write(&mut self, var: VarId, value: Value) {
        if self.writer.data.differs(var, value) {
            self.record_origin();
            self.emit(Record::Set { var, value });
        }
    }

    /// Changes a layer's weight.
    pub fn set_weight(&mut self, layer: impl StateKey, weight: f32) -> Result<(), Problem> {
        let layer = layer.state(self.chart(), Some(self.state))?;
        if self.writer.weight_differs(layer, weight)? {
            self.record_origin();
            self.emit(Record::Weight { layer, weight });
        }
        Ok(())
    }

    /// Raises an event. It is offered later in this chain, or from `update` in the next one.
    pub fn raise(&mut self, event: impl EventKey) -> Result<EventId, SendError> {
        self.raise_with(event, &[])
    }

    /// Raises an event with a payload.
    pub fn raise_with(&mut self, event: impl EventKey, fields: &[(&str, Literal)]) -> Result<EventId, SendError> {
        let mut payload = super::Payload::new();
        let kind = super::keys::resolve_with(self.chart(), event, fields, &mut payload)?;
        self.raise_values(kind, &payload)
    }

    /// Raises an event by id, with a payload that [`Chart::payload`] has made.
    pub fn raise_values(&mut self, kind: EventKind, fields: &[(Symbol, Value)]) -> Result<EventId, SendError> {
        check_event(self.chart(), kind, fields)?;
        self.record_origin();
        self.writer.send(kind, fields, true, None)
    }

    /// Sends an event to the machine that is this entity. It waits for the game to call [`Mailbox::deliver`](crate::Mailbox::deliver).
    ///
    /// The event and its fields are those of the other machine's chart.
    pub fn send_to(&mut self, to: impl Into<Option<Entity>>, event: impl EventKey) -> Result<(), Problem> {
        self.send_to_with(to, event, &[])
    }

    /// Like [`send_to`](Self::send_to), with a payload.
    pub fn send_to_with(
        &mut self,
        to: impl Into<Option<Entity>>,
        event: impl EventKey,
        fields: &[(&str, Literal)],
    ) -> Result<(), Problem> {
        let chart = self.chart();
        let named = fields.iter().map(|(name, value)| Ok((chart.symbol(name)?, chart.value(value)?)));
        let mut fields: super::Payload = named.collect::<Result<_, Problem>>()?;
        let kind = event.resolve_message(chart, &mut fields)?;
        self.send_values_to(to.into(), kind, &fields)
    }

    /// Like [`send_to`](Self::send_to), with the names as ids of this machine's chart.
    pub fn send_values_to(
        &mut self,
        to: Option<Entity>,
        kind: EventKind,
        fields: &[(Symbol, Value)],
    ) -> Result<(), Problem> {
        check_message(self.chart(), kind, fields)?;
        self.record_origin();
        self.writer.post(kind, to, fields);
        Ok(())
    }

    /// Shows a shape in the debugger's World view, for this frame.
    #[inline]
    pub fn draw(&mut self, shape: Shape) {
        if self.is_recorded {
            let (chart, by_guard) = (self.writer.chart, self.callback.is_none());
            shape.to_records(chart, by_guard, |record| self.emit(record));
        }
    }

    /// Asks for a transition from this state. It is a candidate the next time that requests are collected.
    pub fn request(&mut self, target: impl StateKey) -> Result<(), Problem> {
        let target = target.state(self.chart(), Some(self.state))?;
        self.writer.may_request()?;
        self.record_origin();
        self.writer.request(self.state, target, false)
    }
}

/// The machine as seen by a guard in code: the guard can read it, and report what it looked at.
pub struct Probe<'a>(pub(super) Cx<'a>);

impl Probe<'_> {
    /// Compares, and lets the debugger show the value beside the threshold.
    ///
    /// `probe.compare("distance", distance, Cmp::Lt, 5.0)`
    #[inline]
    pub fn compare<T: Scalar>(&mut self, label: &str, value: T, cmp: Cmp, threshold: T) -> bool {
        self.report_value(label, value.into(), Some((cmp, threshold.into())));
        cmp.holds(value.into(), threshold.into())
    }

    /// Shows a shape in the debugger's World view, with the guard's values and in the colour of its answer.
    #[inline]
    pub fn draw(&mut self, shape: Shape) {
        self.0.draw(shape);
    }

    /// Lets the debugger show a value, and returns it.
    #[inline]
    pub fn report<T: Scalar>(&mut self, label: &str, value: T) -> T {
        self.report_value(label, value.into(), None);
        value
    }

    #[inline]
    fn report_value(&mut self, label: &str, value: Value, threshold: Option<(Cmp, Value)>) {
        if self.0.is_recorded
            && let Ok(label) = self.0.chart().symbol(label)
        {
            self.report_symbol(label, value, threshold);
        }
    }

    /// Lets the debugger show a value, and what it was compared with, under a label that [`Chart::symbol`] has given.
    #[inline]
    pub fn report_symbol(&mut self, label: Symbol, value: Value, threshold: Option<(Cmp, Value)>) {
        self.0.emit(Record::Reading { label, value });
        if let Some((cmp, value)) = threshold {
            self.0.emit(Record::Threshold { cmp, value });
        }
    }
}

impl<'a> std::ops::Deref for Probe<'a> {
    type Target = Cx<'a>;
    fn deref(&self) -> &Cx<'a> {
        &self.0
    }
}
