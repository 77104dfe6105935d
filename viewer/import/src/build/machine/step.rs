//! Writes a foreign machine's steps: the events that it is offered, the rules that it tries, and its changes of state.

use itertools::{EitherOrBoth, Itertools};
use smallvec::SmallVec;
use statescope_core::{
    Answer, Asker, CandidateNo, Entity, EventId, EventKind, Fate, Leaves, Loss, MessageNo, Nanos, NodeId, Record,
    RuleId, StateId, limits,
};
use statescope_trace::Frame;

use super::{ForeignMachine, Stay};
use crate::build::{GrowingChart, TraceBuilder, flatten};
use crate::json_value::Json;

#[derive(Debug, Default)]
pub(super) struct StepProgress {
    candidates: u32,
    /// The winners that have no change of states yet, each with its number until its `Won` is written.
    winners: SmallVec<[(Option<CandidateNo>, RuleId); 2]>,
    /// The rules that were refused or lost since the last change.
    failed: Vec<RuleId>,
    /// Whether the step has an event, a rule or a change.
    is_used: bool,
    /// The event that the next change of states is put down to, if no rule has won.
    cause: Option<EventKind>,
    last_event: Option<EventKind>,
    /// A state that the next change leaves even if it is active afterwards.
    reenters: Option<StateId>,
}

#[derive(Debug)]
pub(super) struct HeldEvent {
    id: EventId,
    kind: EventKind,
    holder: StateId,
    released: Option<Frame>,
}

/// A rule that a machine tried, or may have.
#[derive(Debug)]
pub(crate) struct RuleAttempt {
    pub rule: RuleId,
    /// The values that its guard looked at, and the shapes that it drew.
    pub readings: Vec<Record>,
    pub outcome: RuleOutcome,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum RuleOutcome {
    Won,
    Lost(Loss),
    Refused,
    Unsure { may_have_won: bool },
}

/// An event, and what came of it.
#[derive(Debug)]
pub(crate) struct OfferedEvent<'a> {
    pub kind: EventKind,
    pub data: Option<&'a Json>,
    pub sender: Option<Entity>,
    pub raised: bool,
    pub route: &'a [(StateId, Answer)],
    pub attempts: &'a [RuleAttempt],
    /// None if the last state of the route holds it.
    pub fate: Option<Fate>,
}

impl OfferedEvent<'_> {
    pub fn new(kind: EventKind, fate: Option<Fate>) -> Self {
        Self { kind, data: None, sender: None, raised: false, route: &[], attempts: &[], fate }
    }
}

impl ForeignMachine {
    /// Nothing after this is put down to an event or a rule before it.
    pub fn begin_step(&mut self, record: Record, to: &mut TraceBuilder) {
        self.record_winners(to);
        self.step = StepProgress::default();
        self.record(record, to);
    }

    pub fn offer(&mut self, event: &OfferedEvent<'_>, to: &mut TraceBuilder) {
        let &OfferedEvent { kind, route, attempts, fate, .. } = event;
        self.record_winners(to);
        let ends_a_wait = matches!(fate, Some(Fate::Expired | Fate::Cancelled));
        let earlier = self.held.iter().position(|held| held.kind == kind && (ends_a_wait || held.released.is_some()));
        let id = match earlier {
            Some(index) => self.held.remove(index).id,
            None => self.send(event, to),
        };
        if !ends_a_wait && fate != Some(Fate::Stopped) {
            // A reader puts the next change down to the latest offer, or to the winners after it.
            self.step.winners.clear();
            self.step.last_event = Some(kind);
            self.step.cause = Some(kind).filter(|_| fate == Some(Fate::Consumed));
            self.record(Record::Offered { id }, to);
            for &(state, answer) in route {
                self.record(Record::Answered { state, answer }, to);
            }
        }
        self.attempt(attempts, to);
        self.step.is_used = true;
        if let Some(fate) = fate {
            return self.record(Record::Settled { id, fate }, to);
        }
        let holder = route.last().map(|(state, _)| state).or(self.active.last()).copied().unwrap_or_default();
        self.record(Record::Held { id, holder }, to);
        self.held.push(HeldEvent { id, kind, holder, released: None });
        if self.held.len() > limits::EVENTS {
            let id = self.held.remove(0).id;
            self.record(Record::Settled { id, fate: Fate::Unknown }, to);
        }
    }

    /// An engine offers a released event again at once, or never.
    #[inline]
    pub(super) fn cancel_released_events(&mut self, to: &mut TraceBuilder) {
        let (frame, _) = to.now();
        for held in self.held.extract_if(.., |held| held.released.is_some_and(|released| released.plus(1) < frame)) {
            to.record(self.id, Record::Settled { id: held.id, fate: Fate::Cancelled });
        }
    }

    fn send(&mut self, event: &OfferedEvent<'_>, to: &mut TraceBuilder) -> EventId {
        const MAX_FIELDS: usize = 64;
        let (id, mut fields) = (self.next_event, 0..MAX_FIELDS);
        self.next_event = EventId(id.0.wrapping_add(1));
        self.record(Record::Sent { id, kind: event.kind, raised: event.raised }, to);
        flatten("", event.data.unwrap_or(&Json::Null), &mut |name, json| {
            if fields.next().is_some() {
                let (name, value) = (to[self.chart].text(name), to[self.chart].value(json));
                self.record(Record::Field { name, value }, to);
            }
        });
        if let Some(entity) = event.sender {
            self.record(Record::Sender { entity, message: MessageNo(0) }, to);
        }
        id
    }

    /// Writes who has won so far. Winners come after all other candidates, and before the frame ends.
    #[inline]
    pub fn record_winners(&mut self, to: &mut TraceBuilder) {
        for no in self.step.winners.iter_mut().filter_map(|(no, _)| no.take()) {
            to.record(self.id, Record::Won { no });
        }
    }

    /// Writes the rules that were tried, and the losers among them.
    pub fn attempt(&mut self, attempts: &[RuleAttempt], to: &mut TraceBuilder) {
        let mut losses = Vec::new();
        for &RuleAttempt { rule, ref readings, outcome } in attempts {
            self.step.is_used = true;
            if let RuleOutcome::Unsure { may_have_won } = outcome {
                self.record(Record::Unsure { rule, may_have_won }, to);
                continue;
            }
            for &record in readings {
                self.record(record, to);
            }
            if let Some(guard) = to[self.chart].guard_of(rule) {
                let holds = outcome != RuleOutcome::Refused;
                self.record(Record::Checked { guard, holds, asker: Asker::Rule(rule) }, to);
            }
            if outcome != RuleOutcome::Won {
                self.step.failed.push(rule);
            }
            if outcome == RuleOutcome::Refused {
                self.record(Record::Refused { rule }, to);
                continue;
            }
            let no = CandidateNo(self.step.candidates);
            self.step.candidates = no.0.saturating_add(1);
            self.record(Record::Proposed { no, rule }, to);
            match outcome {
                RuleOutcome::Lost(why) => losses.push(Record::Lost { no, why }),
                _ => self.step.winners.push((Some(no), rule)),
            }
        }
        for record in losses {
            self.record(record, to);
        }
    }

    /// Whether a rule has won whose change of states is still to come.
    pub fn has_winner(&self) -> bool {
        !self.step.winners.is_empty()
    }

    pub fn is_winner(&self, rule: RuleId) -> bool {
        self.step.winners.iter().any(|(_, winner)| *winner == rule)
    }

    /// Whether a rule was refused or lost in this step, since the last change of states.
    pub fn has_failed(&self, rule: RuleId) -> bool {
        self.step.failed.contains(&rule)
    }

    /// The event that the next change of states is put down to, if no rule has won.
    pub fn cause(&self) -> Option<EventKind> {
        self.step.cause
    }

    /// Puts the next change of states down to the last event, even if it is not known to have been consumed.
    pub fn attribute_next_change_to_event(&mut self) {
        self.step.cause = self.step.last_event;
    }

    /// Makes the next change of states leave `state`, even if it is active afterwards.
    pub fn reenter(&mut self, state: StateId) {
        self.step.reenters = Some(state);
    }

    /// Exits and enters what it takes to be in `states`, which include their ancestors. With none, it stops.
    pub fn activate(&mut self, states: &[StateId], to: &mut TraceBuilder) {
        let (chart, reenters) = (&to[self.chart], self.step.reenters.take());
        let (mut exits, mut entries) = differences(&self.active, states, reenters, chart);
        if exits.is_empty() && entries.is_empty() {
            return self.end_round(to);
        }
        if self.active.is_empty() || states.is_empty() {
            self.begin_step(if states.is_empty() { Record::Stop } else { Record::Start }, to);
            return self.change(exits, entries, to);
        }
        if self.has_winner() {
            let scopes: Leaves = self.step.winners.iter().filter_map(|&(_, rule)| scope(chart, rule, states)).collect();
            let is_explained = |state: &StateId| scopes.iter().any(|&scope| chart.contains(scope, *state));
            let (own_exits, own_entries);
            (own_exits, exits) = exits.into_iter().partition(is_explained);
            (own_entries, entries) = entries.into_iter().partition(is_explained);
            self.change(own_exits, own_entries, to);
        }
        if exits.is_empty() && entries.is_empty() {
            return;
        }
        if self.step.is_used && self.step.cause.is_none() {
            self.begin_step(Record::Step, to);
        }
        self.change(exits, entries, to);
    }

    /// No later change is put down to the winners or the event so far.
    fn end_round(&mut self, to: &mut TraceBuilder) {
        self.record_winners(to);
        self.step.winners.clear();
        self.step.failed.clear();
        self.step.cause = None;
    }

    /// Exits and enters these states, as the work of the winners or the event before.
    pub fn change(&mut self, mut exits: Leaves, mut entries: Leaves, to: &mut TraceBuilder) {
        self.end_round(to);
        if exits.is_empty() && entries.is_empty() {
            return;
        }
        self.step.is_used = true;
        let (chart, (frame, now)) = (&to[self.chart], to.now());
        self.derived.waiting.retain(|&rule| !exits.contains(&chart.rule_def(rule).source));
        // A machine's first report may come long after it entered those states.
        if chart.declares_rules && !self.active.is_empty() {
            let change = self.last_change.0 + 1;
            self.last_change = (change, Some(frame));
            self.stays.retain(|stay| !exits.contains(&stay.state));
            self.stays.extend(entries.iter().map(|&state| Stay { state, since: now, change }));
        }
        let in_chart_order = |states: &mut Leaves| states.sort_unstable_by(|&a, &b| chart.order(a, b));
        in_chart_order(&mut exits);
        in_chart_order(&mut entries);
        self.active.retain(|state| exits.binary_search_by(|&exit| chart.order(exit, *state)).is_err());
        self.active.extend_from_slice(&entries);
        in_chart_order(&mut self.active);
        self.active.dedup();
        for &state in exits.iter().rev() {
            if !self.nodes.is_empty() {
                for node in to[self.chart].nodes_of(state) {
                    self.set_node(NodeId::at(node), None, to);
                }
            }
            self.record(Record::Exit { state }, to);
            for held in self.held.iter_mut().filter(|held| held.holder == state && held.released.is_none()) {
                held.released = Some(to.now().0);
                to.record(self.id, Record::Released { id: held.id });
            }
        }
        for &state in &entries {
            self.record(Record::Enter { state, early: Nanos::ZERO }, to);
        }
    }
}

/// The states to exit and to enter, from two lists in chart order. Those inside `reenters` are among both.
fn differences(
    before: &[StateId],
    after: &[StateId],
    reenters: Option<StateId>,
    chart: &GrowingChart,
) -> (Leaves, Leaves) {
    let (mut exits, mut entries) = (Leaves::new(), Leaves::new());
    for state in before.iter().copied().merge_join_by(after.iter().copied(), |&a, &b| chart.order(a, b)) {
        match state {
            EitherOrBoth::Left(state) => exits.push(state),
            EitherOrBoth::Right(state) => entries.push(state),
            EitherOrBoth::Both(state, _) if reenters.is_some_and(|top| chart.contains(top, state)) => {
                exits.push(state);
                entries.push(state);
            }
            EitherOrBoth::Both(..) => {}
        }
    }
    (exits, entries)
}

/// The state inside which a winning rule explains a change to `states`. None if the machine went elsewhere.
fn scope(chart: &GrowingChart, rule: RuleId, states: &[StateId]) -> Option<StateId> {
    let def = chart.rule_def(rule);
    let Some(target) = def.targets.first().map(|&target| chart.stands_for(target)) else { return Some(StateId::ROOT) };
    let shared = chart.lineage(def.source).iter().zip(chart.lineage(target)).take_while(|(a, b)| a == b);
    shared.last().map(|(state, _)| *state).filter(|_| states.contains(&target))
}
