use std::ops::{Deref, DerefMut};
use std::sync::Arc;
use std::time::Duration;

use bevy_ecs::prelude::*;
use statescope_core::{Chart, EventId, EventKey, Machine, Problem, SendError, Status};

use crate::entity::to_chart_entity;
use crate::host::{LazyHost, SystemHost};
use crate::lifecycle;
use crate::observer::MachineObserver;

/// A running chart. It dereferences to a [`Machine`], for `send`, `set`, `get`, `is_in` and the rest.
///
/// It starts in its first tick, and stops when it is removed, replaced or despawned. The plugin marks it as changed
/// only in a tick that has something to report, such as an entry.
#[derive(Component, Debug)]
#[require(ChartVersion)]
#[component(on_insert = lifecycle::on_insert, on_discard = lifecycle::on_discard)]
#[repr(C)] // What every tick reads comes first.
pub struct StateMachine {
    pub(crate) host: Option<Box<SystemHost>>,
    machine: Machine<MachineObserver>,
    /// The chart that the oldest unreported output refers to.
    pub(crate) reported_chart: Arc<Chart>,
}

/// Marked as changed when the machine is new, restored or reloaded, so that its inputs are copied again.
#[derive(Component, Default)]
pub(crate) struct ChartVersion;

impl StateMachine {
    /// A machine of a chart that was built in code. For a file, use a [`ChartHandle`](crate::ChartHandle).
    pub fn new(chart: &Arc<Chart>) -> Self {
        let machine = Machine::new(chart).observed(MachineObserver::default());
        Self { host: None, reported_chart: Arc::clone(machine.chart()), machine }
    }

    /// Queues an event for the next tick, and records who sent it. The chart reads that as `event.sender`.
    pub fn send_from(&mut self, sender: Entity, event: impl EventKey) -> Result<EventId, SendError> {
        self.machine.send_from(to_chart_entity(sender), event, &[])
    }

    /// Gives a named guard its answer, from now on. Until then it is false.
    pub fn set_guard(&mut self, name: &str, holds: bool) -> Result<(), Problem> {
        let chart = self.machine.chart();
        let symbol = chart.known_symbol(name).filter(|_| chart.guard_names().any(|guard| guard == name));
        let unknown = || Problem::new(format!("{} has no guard named {name:?}", chart.name()));
        let symbol = symbol.ok_or_else(|| unknown().suggest(name, chart.guard_names()))?;
        let true_guards = &mut self.host.get_or_insert_default().true_guards;
        true_guards.retain(|guard| *guard != symbol);
        true_guards.extend(holds.then_some(symbol));
        Ok(())
    }

    /// Ends a task that has [started](crate::TaskStarted), in the next tick. Returns whether it was running.
    pub fn finish_task(&mut self, name: &str, succeeded: bool) -> bool {
        let symbol = self.machine.chart().known_symbol(name);
        let mut tasks = self.host.iter_mut().flat_map(|host| &mut host.tasks);
        let running = tasks.find(|(task, status)| Some(*task) == symbol && *status == Status::Running);
        running.map(|(_, status)| *status = succeeded.into()).is_some()
    }

    /// Exits every active state of a machine that has started. It then rests until it is [started](Self::start) again.
    pub fn stop(&mut self) {
        self.machine.stop(&mut LazyHost(&mut self.host));
    }

    /// Enters the initial states of a machine that is new or stopped.
    pub fn start(&mut self) {
        self.machine.start(&mut LazyHost(&mut self.host));
    }

    #[inline]
    pub(crate) fn advance(&mut self, dt: Duration) {
        self.machine.tick(dt, &mut LazyHost(&mut self.host));
    }

    #[inline]
    pub(crate) fn has_outputs(&self) -> bool {
        !self.machine.observer().outputs.is_empty()
            || self.host.as_ref().is_some_and(|host| !host.task_changes.is_empty())
    }
}

impl Deref for StateMachine {
    type Target = Machine<MachineObserver>;

    #[inline]
    fn deref(&self) -> &Self::Target {
        &self.machine
    }
}

impl DerefMut for StateMachine {
    #[inline]
    fn deref_mut(&mut self) -> &mut Self::Target {
        &mut self.machine
    }
}

impl AsMut<Machine<MachineObserver>> for StateMachine {
    fn as_mut(&mut self) -> &mut Machine<MachineObserver> {
        &mut self.machine
    }
}
