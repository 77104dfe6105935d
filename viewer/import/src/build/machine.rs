//! Tells what another engine's machine did as the records that one of ours would write.

use std::sync::Arc;

use serde_json::Value as Json;
use statescope_core::{
    Answer, CandidateNo, EventId, EventKind, Fate, Leaves, Loss, Nanos, Record, RuleId, StateId, Value, VarId, limits,
};
use statescope_trace::{Engine, Frame, MachineId};

use crate::build::flatten;
use crate::build::{ChartIndex, PendingSnapshot, TraceBuilder};

/// One machine of another engine.
#[derive(Debug)]
pub(crate) struct ForeignMachine {
    pub chart: ChartIndex,
    id: MachineId,
    name: Arc<str>,
    engine: Engine,
    /// How many gaps there had been when it last arrived.
    arrived: Option<u32>,
    /// In chart order, the root first.
    active: Leaves,
    vars: Vec<Option<Value>>,
    held: Vec<HeldEvent>,
    next_event: EventId,
    /// The frame of its last step, and its clock.
    last: Option<(Frame, Nanos)>,
    step: StepProgress,
}

#[derive(Debug, Default)]
struct StepProgress {
    candidates: u32,
    /// Told last, as a transition is put down to the winners that no other candidate follows.
    winners: Vec<CandidateNo>,
    /// Whether an event, a candidate or a change has been told in it.
    eventful: bool,
    /// Whether the last of them is a cause that still lacks its change of states.
    has_cause: bool,
    /// A state that the cause leaves even if it is active afterwards.
    reenters: Option<StateId>,
}

#[derive(Debug)]
struct HeldEvent {
    id: EventId,
    kind: EventKind,
    holder: StateId,
    released: Option<Frame>,
}

/// A rule that a machine tried.
#[derive(Debug)]
pub(crate) struct RuleAttempt {
    pub rule: RuleId,
    /// The readings and the result of its guard.
    pub check: Vec<Record>,
    /// None if its guard refused it.
    pub verdict: Option<Result<(), Loss>>,
    /// A state that it leaves and enters again.
    pub reenters: Option<StateId>,
}

/// An event, and what came of it.
#[derive(Debug)]
pub(crate) struct OfferedEvent<'a> {
    pub kind: EventKind,
    pub data: Option<&'a Json>,
    pub route: &'a [(StateId, Answer)],
    pub attempts: &'a [RuleAttempt],
    /// None if the last state of the route holds it.
    pub fate: Option<Fate>,
}

impl ForeignMachine {
    pub fn new(name: Arc<str>, chart: ChartIndex, engine: Engine, to: &mut TraceBuilder) -> Self {
        let (active, vars, held, step) = Default::default();
        let (id, next_event) = (to.new_machine(), EventId(1));
        Self { chart, id, name, engine, arrived: None, active, vars, held, next_event, last: None, step }
    }

    /// The active states in chart order, the root first.
    pub fn active(&self) -> &[StateId] {
        &self.active
    }

    /// Whether a gap has left its states in doubt. Until it is [restated](Self::snapshot), its records go nowhere.
    pub fn is_lost(&self, to: &TraceBuilder) -> bool {
        !self.active.is_empty() && self.arrived != Some(to.gaps())
    }

    /// Says that it is in `states`, without claiming a transition.
    pub fn snapshot(&mut self, states: &[StateId], to: &mut TraceBuilder) {
        let (frame, now) = to.now();
        let mut records = vec![Record::Clock { now, next_event: self.next_event }];
        records.extend((!states.is_empty()).then_some(Record::Start));
        records.extend(states.iter().map(|&state| Record::Enter { state, early: Nanos::ZERO }));
        let set =
            |(index, value): (usize, &Option<Value>)| Some(Record::Set { var: VarId::at(index), value: (*value)? });
        records.extend(self.vars.iter().enumerate().filter_map(set));
        let (id, name, chart, engine) = (self.id, Arc::clone(&self.name), self.chart, self.engine);
        to.snapshot(PendingSnapshot { id, name, chart, engine, records });
        (self.arrived, self.active, self.last) = (Some(to.gaps()), states.into(), Some((frame, now)));
        self.held.clear();
    }

    /// Brings it to the present frame. This comes before all else that it says.
    pub fn advance(&mut self, to: &mut TraceBuilder) {
        if self.active.is_empty() && self.arrived != Some(to.gaps()) {
            self.snapshot(&[], to);
        }
        let (frame, now) = to.now();
        let Some((_, then)) = self.last.filter(|(last, _)| *last != frame) else { return };
        self.last = Some((frame, now.max(then)));
        self.begin_step(Record::Tick { dt: now - then }, to);
        // An engine offers a released event again at once, or never.
        for hold in self.held.extract_if(.., |hold| hold.released.is_some_and(|released| released.plus(1) < frame)) {
            to.record(self.id, Record::Settled { id: hold.id, fate: Fate::Cancelled });
        }
    }

    fn begin_step(&mut self, record: Record, to: &mut TraceBuilder) {
        self.step = StepProgress::default();
        self.record(record, to);
    }

    pub fn record(&self, record: Record, to: &mut TraceBuilder) {
        to.record(self.id, record);
    }

    /// Tells those of the variables that changed. Returns whether any did.
    pub fn set_vars(&mut self, vars: &Json, to: &mut TraceBuilder) -> bool {
        let mut changed = false;
        flatten(&mut String::new(), vars, &mut |name, json| {
            let value = to[self.chart].value(json);
            let Some(var) = to[self.chart].var(name, value) else { return };
            self.vars.resize(self.vars.len().max(var.index() + 1), None);
            if self.vars[var.index()].replace(value) != Some(value) {
                changed = true;
                self.record(Record::Set { var, value }, to);
            }
        });
        changed
    }

    pub fn offer(&mut self, event: &OfferedEvent<'_>, to: &mut TraceBuilder) {
        let &OfferedEvent { kind, data, route, attempts, fate } = event;
        self.record_winners(to);
        let ends_a_wait = matches!(fate, Some(Fate::Expired | Fate::Cancelled));
        let earlier = self.held.iter().position(|hold| hold.kind == kind && (ends_a_wait || hold.released.is_some()));
        let id = match earlier {
            Some(index) => self.held.remove(index).id,
            None => self.send(kind, data, to),
        };
        if !ends_a_wait && fate != Some(Fate::Stopped) {
            self.record(Record::Offered { id }, to);
            route.iter().for_each(|&(state, answer)| self.record(Record::Answered { state, answer }, to));
        }
        self.attempt(attempts, to);
        (self.step.eventful, self.step.has_cause) = (true, fate == Some(Fate::Consumed));
        if let Some(fate) = fate {
            return self.record(Record::Settled { id, fate }, to);
        }
        let holder = route.last().map(|(state, _)| state).or(self.active.last()).copied().unwrap_or_default();
        self.record(Record::Held { id, holder }, to);
        self.held.push(HeldEvent { id, kind, holder, released: None });
        if self.held.len() > limits::EVENTS {
            let id = self.held.remove(0).id;
            self.record(Record::Settled { id, fate: Fate::QueueFull }, to);
        }
    }

    fn send(&mut self, kind: EventKind, data: Option<&Json>, to: &mut TraceBuilder) -> EventId {
        const MAX_FIELDS: usize = 64;
        let (id, mut fields) = (self.next_event, 0..MAX_FIELDS);
        self.next_event = EventId(id.0.wrapping_add(1));
        self.record(Record::Sent { id, kind, raised: false }, to);
        flatten(&mut String::new(), data.unwrap_or(&Json::Null), &mut |name, json| {
            if fields.next().is_some() {
                let (name, value) = (to[self.chart].text(name), to[self.chart].value(json));
                self.record(Record::Field { name, value }, to);
            }
        });
        id
    }

    /// Tells who has won so far. This must come before the frame ends.
    pub fn record_winners(&mut self, to: &mut TraceBuilder) {
        self.step.winners.drain(..).for_each(|no| to.record(self.id, Record::Won { no }));
    }

    /// Tells the rules that were tried, and the losers among them.
    pub fn attempt(&mut self, attempts: &[RuleAttempt], to: &mut TraceBuilder) {
        let mut numbers = (self.step.candidates..=u32::MAX).map(CandidateNo);
        for &RuleAttempt { rule, ref check, verdict, .. } in attempts {
            check.iter().for_each(|&record| self.record(record, to));
            let no = CandidateNo(self.step.candidates);
            self.step.candidates = no.0.saturating_add(verdict.is_some().into());
            self.record(if verdict.is_some() { Record::Proposed { no, rule } } else { Record::Refused { rule } }, to);
            self.step.eventful = true;
        }
        for attempt in attempts {
            match attempt.verdict.and_then(|verdict| Some((verdict, numbers.next()?))) {
                Some((Ok(()), no)) => {
                    (self.step.has_cause, self.step.reenters) = (true, attempt.reenters);
                    self.step.winners.push(no);
                }
                Some((Err(why), no)) => self.record(Record::Lost { no, why }, to),
                None => {}
            }
        }
    }

    /// Makes the next change of states leave `state`, even if it is active afterwards.
    pub fn reenter(&mut self, state: StateId) {
        self.step.reenters = Some(state);
    }

    /// Exits and enters what it takes to be in `states`, which are a closure. With none, it stops.
    pub fn activate(&mut self, states: &[StateId], to: &mut TraceBuilder) {
        self.record_winners(to);
        let reenters = self.step.reenters.take();
        if *self.active == *states && reenters.is_none() {
            self.step.has_cause = false;
            return;
        }
        match (self.active.is_empty(), states.is_empty()) {
            (true, _) => self.begin_step(Record::Start, to),
            (_, true) => self.begin_step(Record::Stop, to),
            // In the same step, the change would be put down to an event that did not cause it.
            _ if self.step.eventful && !self.step.has_cause => self.begin_step(Record::Step, to),
            _ => {}
        }
        (self.step.eventful, self.step.has_cause) = (true, false);

        let chart = &to[self.chart];
        let only_in = |these: &[StateId], others: &[StateId]| -> Leaves {
            let stays = |&state: &StateId| {
                others.binary_search_by(|&other| chart.order(other, state)).is_ok()
                    && !reenters.is_some_and(|top| chart.contains(top, state))
            };
            these.iter().copied().filter(|state| !stays(state)).collect()
        };
        let (exits, entries) = (only_in(&self.active, states), only_in(states, &self.active));
        for &state in exits.iter().rev() {
            self.record(Record::Exit { state }, to);
            for hold in self.held.iter_mut().filter(|hold| hold.holder == state && hold.released.is_none()) {
                hold.released = Some(to.now().0);
                to.record(self.id, Record::Released { id: hold.id });
            }
        }
        entries.iter().for_each(|&state| self.record(Record::Enter { state, early: Nanos::ZERO }, to));
        self.active = states.into();
    }

    /// Says that it was destroyed.
    pub fn destroyed(mut self, to: &mut TraceBuilder) {
        self.record_winners(to);
        if self.arrived.is_some_and(|arrived| arrived != to.gaps()) {
            self.snapshot(&self.active.clone(), to);
        }
        to.destroyed(self.id);
    }
}
