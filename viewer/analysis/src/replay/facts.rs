//! Folds records into the facts that statistics, findings and exports are made of, without allocating for each.

use std::sync::Arc;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use statescope_core::memory::EventPlace;
use statescope_core::{CandidateNo, Chart, EventId, EventKind, Loss, Nanos, Record, RuleId, StateId, Value, VarId};
use statescope_trace::{ChartId, Engine, Frame, Gap, MachineId, Replica, SnapshotReason, Visitor, World};

pub use super::stamp::Stamp;
use crate::{Offer, Outcome, Trace};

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
}

/// Something that happened to a machine.
#[derive(Clone, Copy, Debug, PartialEq)]
#[allow(missing_docs)]
pub enum Fact {
    /// The trace tells of the machine for the first time.
    Appeared,
    /// A state is entered.
    Entered(StateId),
    /// A stay begins with no entry, as the trace gains sight of a machine that is in the state.
    FoundIn(StateId),
    /// A stay in a state ends: by its exit, or else as the trace loses sight of the machine.
    Visit { state: StateId, since: Stamp, exited: bool },
    /// An event is held, kept or settled. `by` is the state that consumed or holds it.
    Event { id: EventId, kind: EventKind, outcome: Outcome, by: Option<StateId> },
    /// A rule was tried. Polled rules whose guard is false leave no record.
    Rule { rule: RuleId, event: Option<EventId>, result: RuleResult },
    /// Code asks for a transition.
    Requested(StateId),
    /// A variable is written, or told with the machine's whole state.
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
}

impl RuleResult {
    /// `won`, `lost` or `refused`.
    pub fn word(self) -> &'static str {
        match self {
            Self::Won => "won",
            Self::Lost(..) => "lost",
            Self::Refused => "refused",
        }
    }
}

/// Hears the facts of a trace.
#[allow(unused_variables)]
pub trait Listener {
    /// Hears the next fact.
    fn fact(&mut self, at: Stamp, who: &Subject, fact: Fact);

    /// Records are missing from here on.
    fn gap(&mut self, at: Stamp, why: Gap) {}

    /// A remark by the game or the recorder.
    fn note(&mut self, at: Stamp, text: &str) {}
}

/// Tells `listener` all facts of a trace, and returns it.
pub fn tell<L: Listener>(trace: &Trace, listener: L) -> L {
    let mut folder = Folder::new(listener);
    trace.replay(Frame::ALL, &mut folder);
    folder.finish()
}

#[derive(Clone)]
pub(crate) struct Folder<L> {
    listener: L,
    now: Stamp,
    machines: Vec<Followed>,
    index: FxHashMap<MachineId, usize>,
}

#[derive(Clone)]
struct Followed {
    who: Subject,
    /// In chart order.
    visits: SmallVec<[(StateId, Stamp); 4]>,
    /// Whether its variables have been told since it appeared, or since the last gap.
    known: bool,
    offered: Option<EventId>,
    /// The latest candidates. Their numbers start again in each step.
    candidates: SmallVec<[(CandidateNo, RuleId, Option<EventId>); 2]>,
    /// Who consumed each event that has no outcome yet.
    consumers: SmallVec<[(EventId, StateId); 2]>,
}

impl Followed {
    fn consume(&mut self, state: StateId) {
        if let Some(id) = self.offered.filter(|&id| self.consumers.last().is_none_or(|(last, _)| *last != id)) {
            self.consumers.push((id, state));
        }
    }

    fn candidate(&self, no: CandidateNo) -> Option<(RuleId, Option<EventId>)> {
        let (_, rule, event) =
            self.candidates[self.candidates.binary_search_by_key(&no, |candidate| candidate.0).ok()?];
        Some((rule, event))
    }

    fn find_visit(&self, chart: &Chart, state: StateId) -> Result<usize, usize> {
        self.visits.binary_search_by_key(&chart.order(state), |&(other, _)| chart.order(other))
    }

    /// Forgets the candidates that share `no`, or come after it, and so belong to an earlier step.
    fn renumber(&mut self, no: CandidateNo) {
        self.candidates.truncate(self.candidates.partition_point(|candidate| candidate.0 < no));
    }

    #[inline]
    fn fold(&mut self, machine: &Replica, record: Record, now: Stamp) -> Option<Fact> {
        let event_of = |rule| self.offered.filter(|_| Offer::concerns(&machine.chart, rule));
        match record {
            Record::Set { var, value } => return Some(Fact::Set { var, value }),
            Record::Enter { state, .. } => {
                self.visits.insert(self.find_visit(&machine.chart, state).err()?, (state, now));
                return Some(Fact::Entered(state));
            }
            Record::Exit { state } => {
                let (_, since) = self.visits.remove(self.find_visit(&machine.chart, state).ok()?);
                return Some(Fact::Visit { state, since, exited: true });
            }
            Record::Refused { rule } => {
                return Some(Fact::Rule { rule, event: event_of(rule), result: RuleResult::Refused });
            }
            Record::Won { no } => {
                return self.candidate(no).map(|(rule, event)| Fact::Rule { rule, event, result: RuleResult::Won });
            }
            Record::Lost { no, why } => {
                let winner = match why {
                    Loss::Outranked(winner) => self.candidate(winner).map(|(rule, _)| rule),
                    _ => None,
                };
                let result = RuleResult::Lost(why, winner);
                return self.candidate(no).map(|(rule, event)| Fact::Rule { rule, event, result });
            }
            Record::Requested { target, .. } => return Some(Fact::Requested(target)),
            Record::FellBack { rule, state } => return Some(Fact::FellBack { rule, state }),
            Record::Looped => return Some(Fact::Looped),
            Record::Cycle { rule } => return Some(Fact::Cycle(rule)),
            Record::Offered { id } => self.offered = Some(id),
            Record::Answered { state, answer: statescope_core::Answer::Consumed } => self.consume(state),
            Record::Considered { no, .. } => self.renumber(no),
            Record::Proposed { no, rule } => {
                let event = event_of(rule);
                self.renumber(no);
                self.candidates.push((no, rule, event));
                if event.is_some() {
                    self.consume(machine.chart.rule(rule).source);
                }
            }
            _ => {
                let (id, outcome) = Outcome::of(record)?;
                let consumer = self.consumers.iter().position(|(other, _)| *other == id);
                let consumer = consumer.map(|position| self.consumers.remove(position).1);
                let event = machine.snapshot.memory.event(id)?;
                let by = match (outcome, event.place) {
                    (Outcome::Held(holder), _) | (_, EventPlace::Held { holder, .. }) => consumer.or(Some(holder)),
                    _ => consumer,
                };
                return Some(Fact::Event { id, kind: event.kind, outcome, by });
            }
        }
        None
    }
}

impl<L: Listener> Folder<L> {
    pub fn new(listener: L) -> Self {
        Self { listener, now: Stamp::default(), machines: Vec::new(), index: FxHashMap::default() }
    }

    /// Ends the stays that are under way.
    pub fn finish(mut self) -> L {
        (0..self.machines.len()).for_each(|index| self.end_visits(index, |_| true));
        self.listener
    }

    fn end_visits(&mut self, index: usize, ends: impl Fn(StateId) -> bool) {
        let Followed { who, visits, .. } = &mut self.machines[index];
        for &(state, since) in visits.iter().rev().filter(|(state, _)| ends(*state)) {
            self.listener.fact(self.now, who, Fact::Visit { state, since, exited: false });
        }
        visits.retain(|(state, _)| !ends(*state));
    }

    fn lose_sight_of(&mut self, machine: &Replica) {
        if let Some(&index) = self.index.get(&machine.id) {
            self.end_visits(index, |_| true);
            self.machines[index].known = false;
        }
    }

    fn follow(&mut self, machine: &Replica) -> usize {
        self.lose_sight_of(machine);
        let Replica { id, name, chart, chart_id, engine, .. } = machine.clone();
        let who = Subject { index: self.machines.len(), id, name, chart, chart_id, engine };
        self.listener.fact(self.now, &who, Fact::Appeared);
        self.index.insert(id, who.index);
        let (visits, known, offered, candidates, consumers) = Default::default();
        self.machines.push(Followed { who, visits, known, offered, candidates, consumers });
        self.machines.len() - 1
    }
}

impl<L: Listener> Visitor for Folder<L> {
    fn begin_frame(&mut self, frame: Frame, time: Nanos) {
        self.now = Stamp { frame, time };
    }

    fn snapshot(&mut self, machine: &Replica, arrival: SnapshotReason) {
        let index = self.index.get(&machine.id).copied();
        let index = index.filter(|&index| self.machines[index].who.chart_id == machine.chart_id);
        let index = index.unwrap_or_else(|| self.follow(machine));
        if std::mem::replace(&mut self.machines[index].known, true) && arrival == SnapshotReason::Keyframe {
            return;
        }
        self.end_visits(index, |state| !machine.snapshot.is_active(&machine.chart, state));
        let followed = &mut self.machines[index];
        for state in machine.snapshot.states() {
            if let Err(position) = followed.find_visit(&machine.chart, state) {
                followed.visits.insert(position, (state, self.now));
                self.listener.fact(self.now, &followed.who, Fact::FoundIn(state));
            }
        }
        for (var, &value) in machine.chart.vars().zip(machine.snapshot.memory.vars()) {
            self.listener.fact(self.now, &followed.who, Fact::Set { var, value });
        }
    }

    #[inline]
    fn record(&mut self, machine: &Replica, record: Record) {
        if !matches!(record, Record::Tick { .. })
            && let Some(&index) = self.index.get(&machine.id)
            && let Some(fact) = self.machines[index].fold(machine, record, self.now)
        {
            self.listener.fact(self.now, &self.machines[index].who, fact);
        }
    }

    fn destroyed(&mut self, machine: &Replica) {
        self.lose_sight_of(machine);
    }

    fn gap(&mut self, world: &World, why: Gap) {
        world.machines().for_each(|machine| self.lose_sight_of(machine));
        self.listener.gap(self.now, why);
    }

    fn note(&mut self, text: &str) {
        self.listener.note(self.now, text);
    }
}
