//! What a machine did. Each type is both an entity event, for observers, and a message, for systems.

use std::fmt;
use std::sync::Arc;

use bevy_ecs::prelude::*;
use statescope_core::typed::Field;
use statescope_core::{Chart, StateId, StateKey, Symbol, Value};

/// A machine entered a state. Parents come before their children.
#[derive(EntityEvent, Message, Clone, Debug)]
pub struct StateEntered {
    /// The entity with the machine.
    pub entity: Entity,
    /// The state that it entered.
    pub state: ChartState,
}

/// A machine exited a state. Children come before their parents.
#[derive(EntityEvent, Message, Clone, Debug)]
pub struct StateExited {
    /// The entity with the machine.
    pub entity: Entity,
    /// The state that it exited.
    pub state: ChartState,
}

/// A machine ran a named action.
#[derive(EntityEvent, Message, Clone, Debug)]
pub struct ActionCalled {
    /// The entity with the machine.
    pub entity: Entity,
    pub(crate) name: ChartText,
    pub(crate) params: Vec<(Symbol, Value)>,
}

/// A machine started a task, which runs until [`finish_task`](crate::StateMachine::finish_task) or until it is halted.
#[derive(EntityEvent, Message, Clone, Debug)]
pub struct TaskStarted {
    /// The entity with the machine.
    pub entity: Entity,
    pub(crate) name: ChartText,
}

/// A machine abandoned a task that was running.
#[derive(EntityEvent, Message, Clone, Debug)]
pub struct TaskHalted {
    /// The entity with the machine.
    pub entity: Entity,
    pub(crate) name: ChartText,
}

impl ActionCalled {
    /// The action's name.
    pub fn name(&self) -> &str {
        self.name.as_str()
    }

    /// Its parameter of this name and type, if it has one.
    pub fn param<T: Field>(&self, name: &str) -> Option<T> {
        let symbol = self.name.chart.known_symbol(name)?;
        let (_, value) = self.params.iter().find(|(param, _)| *param == symbol)?;
        T::from_chart(*value, &self.name.chart)
    }
}

impl TaskStarted {
    /// The task's name.
    pub fn name(&self) -> &str {
        self.name.as_str()
    }
}

impl TaskHalted {
    /// The task's name.
    pub fn name(&self) -> &str {
        self.name.as_str()
    }
}

/// A state, with the chart that it is of.
#[derive(Clone)]
pub struct ChartState {
    chart: Arc<Chart>,
    id: StateId,
}

impl ChartState {
    pub(crate) fn new(chart: &Arc<Chart>, id: StateId) -> Self {
        Self { chart: Arc::clone(chart), id }
    }

    /// Whether it is this state: a path, the tail of one, a handle or a derived enum. False if its chart has no such state.
    pub fn is(&self, state: impl StateKey) -> bool {
        state.state(&self.chart, Some(self.id)).is_ok_and(|state| state == self.id)
    }

    /// Its name, such as `Roll`. The root has the chart's name.
    pub fn name(&self) -> &str {
        self.chart.state_name(self.id)
    }

    /// Its path, such as `Alive/Roll`.
    pub fn path(&self) -> String {
        self.chart.path(self.id)
    }

    /// The chart, as it was then.
    pub fn chart(&self) -> &Arc<Chart> {
        &self.chart
    }

    /// Its id in that chart.
    pub fn id(&self) -> StateId {
        self.id
    }
}

impl fmt::Debug for ChartState {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.chart.place(self.id).fmt(f)
    }
}

/// Text that a chart holds, without a copy of it.
#[derive(Clone)]
pub(crate) struct ChartText {
    chart: Arc<Chart>,
    symbol: Symbol,
}

impl ChartText {
    pub fn new(chart: &Arc<Chart>, symbol: Symbol) -> Self {
        Self { chart: Arc::clone(chart), symbol }
    }

    fn as_str(&self) -> &str {
        self.chart.symbol_text(self.symbol).unwrap_or_default()
    }
}

impl fmt::Debug for ChartText {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.as_str().fmt(f)
    }
}
