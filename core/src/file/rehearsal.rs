//! Runs a chart with no game behind it.

use std::collections::BTreeMap;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::{Command, Script};
use crate::chart::Role;
use crate::{
    Callback, Chart, Cx, Host, Intervention, Machine, NodeOp, Observer, Probe, Problem, Record, SendError, Snapshot,
    StateId, Status, Symbol,
};

/// A machine with stubs for the game's code: a named action only shows in the steps, a guard in
/// code is a switch, false at first, and a task answers what it was told to, success at first. An invoked task
/// runs until it is told.
///
/// ```
/// use statescope_core::file::{Rehearsal, Script};
/// use statescope_core::{State, to};
///
/// let shut = State::new("Shut").on("Push", to("Open").guard("unlocked").run("creak"));
/// let chart = State::new("Door").code_guard("unlocked").initial("Shut").states([shut, State::new("Open")]).build()?;
/// let mut rehearsal = Rehearsal::new(&chart, ());
/// for (_, command) in &Script::parse("set unlocked true\ndispatch Push", &chart)?.commands {
///     rehearsal.apply(command)?;
/// }
/// assert_eq!(rehearsal.frame().steps, ["-Shut", "!creak", "+Open"]);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Debug)]
pub struct Rehearsal<O = ()> {
    machine: Machine<StepCollector<O>>,
    stubs: StubHost,
    frame: u64,
}

/// What happened in a frame.
#[derive(Clone, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
pub struct FrameSummary {
    /// The paths of the active leaves, in chart order.
    pub active: Vec<String>,
    /// The exits (`-`), named actions (`!`) and entries (`+`) in the order they ran, without the root.
    pub steps: Vec<String>,
}

impl<O: Observer> Rehearsal<O> {
    /// Starts a machine, which is frame 0. `observer` gets all its records.
    pub fn new(chart: &Arc<Chart>, observer: O) -> Self {
        let mut stubs = StubHost::default();
        for used in chart.code_uses() {
            match used.role {
                Role::Guard => _ = stubs.switches.insert(used.name, false),
                Role::Task => _ = stubs.tasks.insert(used.name, Status::Success),
                Role::Action => {}
            }
        }
        for node in chart.nodes().iter().filter(|node| node.invoke.is_some()) {
            if let Some(NodeOp::Task(name)) = node.op {
                stubs.tasks.insert(name, Status::Running);
            }
        }
        let mut machine = Machine::new(chart).observed(StepCollector { inner: observer, steps: Vec::new() });
        machine.start(&mut stubs);
        Self { machine, stubs, frame: 0 }
    }

    /// Does one command. A dispatch is a frame even if its event is refused.
    pub fn apply(&mut self, command: &Command) -> Result<(), SendError> {
        let Self { machine, stubs, frame } = self;
        if command.begins_frame() {
            *frame += 1;
            machine.observer_mut().steps.clear();
        }
        match command {
            Command::Set { var, value } => {
                let chart = Arc::clone(machine.chart());
                machine.set_named(chart.var_name(*var), value.clone())?;
            }
            Command::Switch { guard, holds } => _ = stubs.switches.insert(*guard, *holds),
            Command::Task { task, status } => _ = stubs.tasks.insert(*task, *status),
            Command::Send { event, fields } => {
                _ = machine.send_values(*event, &machine.chart().payload(*event, fields)?, None)?
            }
            Command::Dispatch { event, fields } => {
                let sent = machine.send_values(*event, &machine.chart().payload(*event, fields)?, None);
                machine.step(stubs);
                sent?;
            }
            Command::Tick(dt) => machine.tick(*dt, stubs),
        }
        Ok(())
    }
}

impl<O> Rehearsal<O> {
    /// The machine, to read its states and variables.
    pub fn machine(&self) -> &Machine<StepCollector<O>> {
        &self.machine
    }

    /// The observer that it was given.
    pub fn observer(&self) -> &O {
        &self.machine.observer().inner
    }

    /// The observer that it was given.
    pub fn observer_mut(&mut self) -> &mut O {
        &mut self.machine.observer_mut().inner
    }

    /// Each guard in code, and whether it holds.
    pub fn switches(&self) -> impl Iterator<Item = (Symbol, bool)> {
        self.stubs.switches.iter().map(|(&guard, &holds)| (guard, holds))
    }

    /// Each task, and what it answers.
    pub fn tasks(&self) -> impl Iterator<Item = (Symbol, Status)> {
        self.stubs.tasks.iter().map(|(&task, &status)| (task, status))
    }

    /// A warning for each guard and task that has a stub, at its first use, unless `script` sets it before its first frame.
    pub fn warnings(&self, script: &Script) -> Vec<Problem> {
        let chart = self.machine.chart();
        let mut places = FxHashMap::default();
        for rule in chart.rules() {
            for guard in chart.guard(rule).into_iter().flat_map(|guard| guard.guards()) {
                places.entry((Role::Guard, guard)).or_insert((chart.rule(rule).source, chart.rule(rule).position));
            }
        }
        for used in chart.code_uses() {
            places.entry((used.role, used.name)).or_insert((used.state, chart.state(used.state).position));
        }
        for (_, command) in script.commands.iter().take_while(|(_, command)| !command.begins_frame()) {
            match *command {
                Command::Switch { guard, .. } => _ = places.remove(&(Role::Guard, guard)),
                Command::Task { task, .. } => _ = places.remove(&(Role::Task, task)),
                _ => {}
            }
        }
        let guards = self.switches().map(|(guard, _)| (Role::Guard, guard, "is false", "true"));
        let tasks = self.tasks().map(|(task, status)| match status {
            Status::Running => (Role::Task, task, "runs", "success"),
            _ => (Role::Task, task, "succeeds", "running"),
        });
        let warnings = guards.chain(tasks).filter_map(|(role, symbol, at_first, other)| {
            let (name, &(state, position)) = (chart.symbol_text(symbol)?, places.get(&(role, symbol))?);
            let problem = Problem::new(format!("the {role} {name:?} has no code, so it {at_first} until it is set"));
            let word = if name.contains('#') { format!("'{name}'") } else { name.to_owned() };
            Some(problem.help(format!("write `set {word} {other}`")).at(chart.place(state), position))
        });
        warnings.collect()
    }

    /// The number of the latest frame.
    pub fn frame_number(&self) -> u64 {
        self.frame
    }

    /// The latest frame.
    pub fn frame(&self) -> FrameSummary {
        let chart = self.machine.chart();
        let steps = self.machine.observer().steps.iter().filter_map(|&record| match record {
            Record::Exit { state } if state != StateId::ROOT => Some(format!("-{}", chart.state_name(state))),
            Record::Enter { state, .. } if state != StateId::ROOT => Some(format!("+{}", chart.state_name(state))),
            Record::Called { action } => Some(format!("!{}", chart.symbol_text(action)?)),
            _ => None,
        });
        FrameSummary { active: self.machine.paths(), steps: steps.collect() }
    }
}

#[derive(Debug, Default)]
struct StubHost {
    switches: BTreeMap<Symbol, bool>,
    tasks: BTreeMap<Symbol, Status>,
}

impl Host for StubHost {
    fn guard(&mut self, name: Symbol, _: &mut Probe<'_>) -> bool {
        self.switches.get(&name) == Some(&true)
    }

    fn task(&mut self, name: Symbol, cx: &mut Cx<'_>) -> Status {
        match cx.callback() {
            Some(Callback::Invoke(_)) => Status::Running,
            // An answer ends one run of an invoked task, and the next waits for its own.
            Some(Callback::Task(node)) if cx.chart().nodes()[node.index()].invoke.is_some() => {
                self.tasks.insert(name, Status::Running).unwrap_or(Status::Running)
            }
            _ => self.tasks.get(&name).copied().unwrap_or(Status::Success),
        }
    }
}

/// The observer of a [`Rehearsal`]'s machine: it keeps a frame's steps, and passes everything on.
#[derive(Debug)]
pub struct StepCollector<O> {
    inner: O,
    steps: Vec<Record>,
}

impl<O: Observer> Observer for StepCollector<O> {
    fn record(&mut self, record: Record) {
        if matches!(record, Record::Exit { .. } | Record::Enter { .. } | Record::Called { .. }) {
            self.steps.push(record);
        }
        self.inner.record(record);
    }

    fn begin(&mut self, chart: &Arc<Chart>, snapshot: impl FnOnce() -> Snapshot) {
        self.inner.begin(chart, snapshot);
    }

    fn restored(&mut self) {
        self.inner.restored();
    }

    fn intervention(&mut self) -> Option<Intervention> {
        self.inner.intervention()
    }
}
