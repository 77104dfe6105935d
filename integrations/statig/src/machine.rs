use std::any::type_name;
use std::fmt::Debug;
use std::ops::{Deref, DerefMut};

use serde_json::{Value, json};
use statig::blocking::{State, StateMachine, Superstate};

use crate::queue::MachineId;
use crate::{Described, Scope, hooks};

/// A statig machine that reports what it does. It is gone from the trace once dropped.
pub struct Traced<M: Described> {
    machine: StateMachine<M>,
    scope: Scope,
    id: MachineId,
}

impl<M: Described> Traced<M>
where
    M::State: State<M>,
    for<'sub> M::Superstate<'sub>: Superstate<M>,
    for<'event> M::Event<'event>: Debug,
{
    pub(crate) fn new(scope: &Scope, name: &str, machine: StateMachine<M>) -> Self {
        let chart = type_name::<M>().split('<').next().and_then(|path| path.rsplit("::").next()).unwrap_or(name);
        let declaration = || M::CHART.declaration(chart, type_name::<M::Event<'_>>() == "()");
        let id = scope.with_queue(|queue| queue.add_machine(name, chart, declaration)).unwrap_or_default();
        let traced = Self { machine, scope: scope.clone(), id };
        traced.report_state();
        traced
    }

    /// As [`StateMachine::handle`].
    pub fn handle(&mut self, event: &M::Event<'_>)
    where
        for<'context> M: Described<Context<'context> = ()>,
    {
        self.handle_with_context(event, &mut ());
    }

    /// As [`StateMachine::handle_with_context`].
    pub fn handle_with_context(&mut self, event: &M::Event<'_>, context: &mut M::Context<'_>) {
        self.handle_from("", event, context);
    }

    /// The same, for an event that the machine named `sender` has sent.
    pub fn handle_from(&mut self, sender: &str, event: &M::Event<'_>, context: &mut M::Context<'_>) {
        if self.scope.is_off() {
            return self.machine.handle_with_context(event, context);
        }
        self.report_state();
        let dispatch = hooks::record::<M>(|| self.machine.handle_with_context(event, context));
        if let Some(mut line) = M::CHART.step(&format!("{event:?}"), &dispatch, M::index_of(self.machine.state())) {
            if !sender.is_empty() {
                line["from"] = json!(sender);
            }
            self.scope.with_queue(|queue| queue.report(self.id, line));
        }
    }

    /// As [`StateMachine::step`].
    pub fn step(&mut self)
    where
        for<'event, 'context> M: Described<Event<'event> = (), Context<'context> = ()>,
    {
        self.handle_with_context(&(), &mut ());
    }

    /// As [`StateMachine::step_with_context`].
    pub fn step_with_context(&mut self, context: &mut M::Context<'_>)
    where
        for<'event> M: Described<Event<'event> = ()>,
    {
        self.handle_with_context(&(), context);
    }

    fn report_state(&self) {
        self.update("active", json!(M::CHART.states[M::index_of(self.machine.state())]));
    }
}

impl<M: Described> Traced<M> {
    /// A variable. Only changes are written.
    pub fn set(&self, name: &str, value: impl Into<Value>) {
        self.scope.with_queue(|queue| queue.set(self.id, name, value.into()));
    }

    /// Where it is, for the World view: `[x, y]` or `[x, y, z]`.
    pub fn position<const N: usize>(&self, point: [f32; N]) {
        self.update("position", json!(point[..]));
    }

    /// Which way it faces.
    pub fn facing<const N: usize>(&self, direction: [f32; N]) {
        self.update("facing", json!(direction[..]));
    }

    /// Shows a shape in this frame, such as `json!({"circle": 5})`.
    pub fn draw(&self, shape: Value) {
        self.scope.with_queue(|queue| queue.report(self.id, json!({"shapes": shape})));
    }

    fn update(&self, key: &str, value: Value) {
        self.scope.with_queue(|queue| queue.update(self.id, key, value));
    }
}

impl<M: Described> Deref for Traced<M> {
    type Target = StateMachine<M>;

    fn deref(&self) -> &StateMachine<M> {
        &self.machine
    }
}

impl<M: Described> DerefMut for Traced<M> {
    fn deref_mut(&mut self) -> &mut StateMachine<M> {
        &mut self.machine
    }
}

impl<M: Described> Drop for Traced<M> {
    fn drop(&mut self) {
        self.scope.with_queue(|queue| queue.remove_machine(self.id));
    }
}
