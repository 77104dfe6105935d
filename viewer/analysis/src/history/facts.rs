//! Folds records into the facts that statistics, findings and exports are made of, without allocating for each.

use std::sync::Arc;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use statescope_core::memory::EventPlace;
use statescope_core::{Chart, EventId, EventKind, Loss, Nanos, Record, RuleId, StateId, Value, VarId};
use statescope_trace::{
    ChartId, Engine, Frame, Gap, MachineId, Replica, SnapshotReason, UnknownMachine, Visitor, World,
};

pub use super::timestamp::Timestamp;
use crate::coverage::Coverage;
use crate::messages::MessageLog;
use crate::{Outcome, Trace};
use statescope_trace::steps::{StepDecoders, StepItem};

/// The machine that a fact is about.
#[derive(Clone, Debug)]
pub struct Subject {
    /// Counts from 0 in order of appearance. A machine that changes its chart gets a new one.
    pub index: usize,
    /// Which machine.
    pub id: MachineId,
    /// Its name.
    pub name: Arc<str>,
    /// Its chart.
    pub chart: Arc<Chart>,
    /// That chart's number in the trace.
    pub chart_id: ChartId,
    /// How much its records say.
    pub engine: Engine,
    /// Whether the machine had another chart before, and so an earlier index.
    pub is_reloaded: bool,
}

/// Something that happened to a machine.
#[derive(Clone, Copy, Debug, PartialEq)]
#[allow(missing_docs)]
pub enum Fact {
    /// The machine first appears in the trace.
    Appeared,
    /// A state is entered.
    Entered(StateId),
    /// A stay begins with no entry, as the machine becomes known while it is in the state.
    FoundIn(StateId),
    /// A stay in a state ends: by its exit, or else as the machine becomes unknown.
    Visit { state: StateId, since: Timestamp, exited: bool },
    /// An event is held, kept or settled. `by` is the state that consumed or holds it.
    Event { id: EventId, kind: EventKind, outcome: Outcome, by: Option<StateId> },
    /// A rule was tried. Polled rules whose guard is false leave no record.
    Rule { rule: RuleId, event: Option<EventId>, result: RuleResult },
    /// Code asks for a transition.
    Requested(StateId),
    /// A variable is written, or given by a snapshot.
    Set { var: VarId, value: Value },
    /// A state without an `initial` continued to its first child.
    FellBack { rule: Option<RuleId>, state: StateId },
    /// A chain was cut off. Its rules follow.
    Looped,
    /// A rule of that loop.
    Cycle(RuleId),
}

/// What came of a rule.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RuleResult {
    /// It took effect.
    Won,
    /// It lost, and to this rule if one outranked it.
    Lost(Loss, Option<RuleId>),
    /// Its guard was false.
    Refused,
    /// It may have taken effect; another engine does not say.
    Unknown,
}

impl RuleResult {
    /// `won`, `lost`, `refused` or `unknown`.
    pub fn word(self) -> &'static str {
        match self {
            Self::Won => "won",
            Self::Lost(..) => "lost",
            Self::Refused => "refused",
            Self::Unknown => "unknown",
        }
    }
}

/// Receives the facts of a trace.
#[allow(unused_variables)]
pub trait Listener {
    /// Receives the next fact.
    fn fact(&mut self, at: Timestamp, who: &Subject, fact: Fact);

    /// Receives what the trace does not show, after the last fact.
    fn coverage(&mut self, coverage: Coverage) {}

    /// Receives the events between machines, after the last fact.
    fn messages(&mut self, messages: &MessageLog) {}

    /// A remark by the game or the recorder.
    fn note(&mut self, at: Timestamp, text: &str) {}
}

/// Gives `listener` all facts of a trace, and returns it.
pub fn replay<L: Listener>(trace: &Trace, listener: L) -> L {
    let mut builder = FactBuilder::new(listener);
    trace.replay(Frame::ALL, &mut builder);
    builder.finish(trace)
}

#[derive(Clone)]
pub(crate) struct FactBuilder<L> {
    listener: L,
    now: Timestamp,
    machines: Vec<TrackedMachine>,
    index: FxHashMap<MachineId, usize>,
    steps: StepDecoders,
    coverage: Coverage,
    messages: MessageLog,
}

#[derive(Clone)]
struct TrackedMachine {
    who: Subject,
    /// In chart order.
    visits: SmallVec<[(StateId, Timestamp); 4]>,
    /// Whether its variables have been reported since it appeared, or since the last gap.
    known: bool,
}

impl TrackedMachine {
    fn find_visit(&self, chart: &Chart, state: StateId) -> Result<usize, usize> {
        self.visits.binary_search_by_key(&chart.order(state), |&(other, _)| chart.order(other))
    }

    #[inline(always)]
    fn fact(&mut self, machine: &Replica, item: StepItem<'_>, now: Timestamp) -> Option<Fact> {
        let rule_fact = |rule, event: Option<(EventId, EventKind)>, result| Fact::Rule {
            rule,
            event: event.map(|(id, _)| id),
            result,
        };
        Some(match item {
            StepItem::Set { var, value, .. } => Fact::Set { var, value },
            StepItem::Entered { state, .. } => {
                self.visits.insert(self.find_visit(&machine.chart, state).err()?, (state, now));
                Fact::Entered(state)
            }
            StepItem::Exited { state, .. } => {
                let (_, since) = self.visits.remove(self.find_visit(&machine.chart, state).ok()?);
                Fact::Visit { state, since, exited: true }
            }
            StepItem::Refused { rule, event } => rule_fact(rule, event, RuleResult::Refused),
            StepItem::Unsure { rule, event, may_have_won: true } => rule_fact(rule, event, RuleResult::Unknown),
            StepItem::Won(winner) => rule_fact(winner.rule()?, winner.event, RuleResult::Won),
            StepItem::Lost { candidate, why, to } => {
                rule_fact(candidate.rule()?, candidate.event, RuleResult::Lost(why, to.and_then(|to| to.rule())))
            }
            StepItem::Requested { target, .. } => Fact::Requested(target),
            StepItem::Outcome { event: (id, kind), outcome, route } if outcome != Outcome::Waiting => {
                let holder = match (outcome, machine.snapshot.memory.event(id)?.place) {
                    (Outcome::Held(holder), _) | (_, EventPlace::Held { holder, .. }) => Some(holder),
                    _ => None,
                };
                Fact::Event { id, kind, outcome, by: route.and_then(|route| route.consumers().next()).or(holder) }
            }
            _ => return None,
        })
    }
}

impl<L: Listener> FactBuilder<L> {
    pub fn new(listener: L) -> Self {
        Self {
            listener,
            now: Timestamp::default(),
            machines: Vec::new(),
            index: FxHashMap::default(),
            steps: StepDecoders::default(),
            coverage: Coverage::default(),
            messages: MessageLog::default(),
        }
    }

    /// Ends the stays that are under way.
    pub fn finish(mut self, trace: &Trace) -> L {
        (0..self.machines.len()).for_each(|index| self.end_visits(index, |_| true));
        self.coverage.set_ends(trace);
        self.listener.coverage(self.coverage);
        self.listener.messages(&self.messages);
        self.listener
    }

    fn end_visits(&mut self, index: usize, ends: impl Fn(StateId) -> bool) {
        let TrackedMachine { who, visits, .. } = &mut self.machines[index];
        for &(state, since) in visits.iter().rev().filter(|(state, _)| ends(*state)) {
            self.listener.fact(self.now, who, Fact::Visit { state, since, exited: false });
        }
        visits.retain(|(state, _)| !ends(*state));
    }

    fn end_all_visits(&mut self, machine: &Replica) {
        self.steps.forget(machine.id);
        if let Some(&index) = self.index.get(&machine.id) {
            self.end_visits(index, |_| true);
            self.machines[index].known = false;
        }
    }

    fn track(&mut self, machine: &Replica) -> usize {
        self.end_all_visits(machine);
        let Replica { id, name, chart, chart_id, engine, .. } = machine.clone();
        let is_reloaded = self.index.contains_key(&id);
        let who = Subject { index: self.machines.len(), id, name, chart, chart_id, engine, is_reloaded };
        self.listener.fact(self.now, &who, Fact::Appeared);
        self.index.insert(id, who.index);
        self.machines.push(TrackedMachine { who, visits: SmallVec::new(), known: false });
        self.machines.len() - 1
    }
}

impl<L: Listener> Visitor for FactBuilder<L> {
    fn begin_frame(&mut self, frame: Frame, time: Nanos) {
        self.now = Timestamp { frame, time };
        self.coverage.begin_frame(frame, time);
        self.messages.begin_frame(frame, time);
    }

    fn snapshot(&mut self, machine: &Replica, reason: SnapshotReason) {
        self.coverage.snapshot(machine, reason);
        self.messages.snapshot(machine, reason);
        let index = self.index.get(&machine.id).copied();
        let index = index.filter(|&index| self.machines[index].who.chart_id == machine.chart_id);
        let index = index.unwrap_or_else(|| self.track(machine));
        if std::mem::replace(&mut self.machines[index].known, true) && reason == SnapshotReason::Keyframe {
            return;
        }
        self.end_visits(index, |state| !machine.snapshot.is_active(&machine.chart, state));
        let tracked = &mut self.machines[index];
        for state in machine.snapshot.states() {
            if let Err(position) = tracked.find_visit(&machine.chart, state) {
                tracked.visits.insert(position, (state, self.now));
                self.listener.fact(self.now, &tracked.who, Fact::FoundIn(state));
            }
        }
        for (var, &value) in machine.chart.vars().zip(machine.snapshot.memory.vars()) {
            self.listener.fact(self.now, &tracked.who, Fact::Set { var, value });
        }
    }

    #[inline]
    fn record(&mut self, machine: &Replica, record: Record) {
        self.messages.record(machine, record);
        let Self { listener, now, machines, index, steps, .. } = self;
        let mut report = |fact: &mut dyn FnMut(&mut TrackedMachine) -> Option<Fact>| {
            if let Some(tracked) = index.get(&machine.id).map(|&index| &mut machines[index])
                && let Some(fact) = fact(tracked)
            {
                listener.fact(*now, &tracked.who, fact);
            }
        };
        steps.decode(machine, record, |item| report(&mut |tracked| tracked.fact(machine, item, *now)));
        let warning = match record {
            Record::FellBack { rule, state } => Fact::FellBack { rule, state },
            Record::Looped => Fact::Looped,
            Record::Cycle { rule } => Fact::Cycle(rule),
            _ => return,
        };
        report(&mut |_| Some(warning));
    }

    fn replaced(&mut self, machine: &Replica) {
        self.messages.replaced(machine);
        self.steps.forget(machine.id);
    }

    fn lost(&mut self, machine: &Replica, why: Gap) {
        self.coverage.lost(machine, why);
        self.messages.lost(machine, why);
        self.end_all_visits(machine);
    }

    fn destroyed(&mut self, machine: &Replica) {
        self.messages.destroyed(machine);
        self.end_all_visits(machine);
    }

    fn gap(&mut self, world: &World, why: Gap) {
        self.coverage.gap(world, why);
        self.messages.gap(world, why);
    }

    fn unknown(&mut self, machine: &UnknownMachine) {
        self.coverage.unknown(machine);
    }

    fn unknown_destroyed(&mut self, machine: &UnknownMachine) {
        self.coverage.unknown_destroyed(machine);
    }

    fn note(&mut self, text: &str) {
        self.listener.note(self.now, text);
    }
}
