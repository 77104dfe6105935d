use smallvec::SmallVec;
use statescope_core::def::Trigger;
use statescope_core::order::Router;
use statescope_core::{Answer, Chart, Leaves, RuleId, StateId};

use super::NamedEvent;
use crate::Replica;

/// One offer of an event, from the leaves up. A held or kept event has several.
#[derive(Clone, Debug, PartialEq)]
pub struct Route {
    /// Which event.
    pub event: NamedEvent,
    /// Whether a global rule took it, before any state saw it.
    pub global: bool,
    /// The states that were active, in chart order. Empty for another engine, which lists the whole route.
    active: Leaves,
    answers: SmallVec<[StateAnswer; 2]>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
struct StateAnswer {
    state: StateId,
    answer: Answer,
    by_rule: bool,
}

/// Whether a rule is tried for events, so that its records belong to the latest offer.
pub fn answers_events(chart: &Chart, rule: RuleId) -> bool {
    matches!(chart.rule(rule).trigger, Trigger::On(_) | Trigger::Done)
}

impl Route {
    pub(super) fn new(machine: &Replica, event: NamedEvent) -> Self {
        let active = if machine.engine.is_native() { machine.snapshot.states().collect() } else { Leaves::new() };
        Self { event, global: false, active, answers: SmallVec::new() }
    }

    pub(super) fn add_answer(&mut self, state: StateId, answer: Answer) {
        self.answers.push(StateAnswer { state, answer, by_rule: false });
    }

    pub(super) fn add_rule(&mut self, chart: &Chart, rule: RuleId) {
        match chart.rule(rule) {
            _ if self.active.is_empty() => {}
            rule if rule.global => self.global = true,
            rule => self.answers.push(StateAnswer { state: rule.source, answer: Answer::Consumed, by_rule: true }),
        }
    }

    /// The states visited, in order, with their answers.
    pub fn states(&self, chart: &Chart) -> Vec<(StateId, Answer)> {
        self.visits(chart).into_iter().map(|visit| (visit.state, visit.answer)).collect()
    }

    /// The states visited whose rules did not take the event, so that their code was asked.
    pub fn asked_code(&self, chart: &Chart) -> impl Iterator<Item = StateId> + use<> {
        self.visits(chart).into_iter().filter(|visit| !visit.by_rule).map(|visit| visit.state)
    }

    fn visits(&self, chart: &Chart) -> Vec<StateAnswer> {
        if self.active.is_empty() || self.global {
            return self.answers.to_vec();
        }
        let mut router = RecordedRouter { chart, active: &self.active, answers: &self.answers, visits: Vec::new() };
        chart.bubble(StateId::ROOT, &mut router);
        router.visits
    }

    /// The states that consumed it, one in each region at most. A global rule counts as the root's.
    pub fn consumers(&self) -> impl Iterator<Item = StateId> {
        let states = self.answers.iter().filter(|each| each.answer == Answer::Consumed).map(|each| each.state);
        self.global.then_some(StateId::ROOT).into_iter().chain(states)
    }
}

/// Gives the recorded answers. The states in between left no record, and ignored the event.
struct RecordedRouter<'a> {
    chart: &'a Chart,
    active: &'a [StateId],
    answers: &'a [StateAnswer],
    visits: Vec<StateAnswer>,
}

impl Router for RecordedRouter<'_> {
    fn innermost(&self, top: StateId) -> StateId {
        let chart = self.chart;
        let from_top = &self.active[self.active.partition_point(|&state| chart.order(state) < chart.order(top))..];
        let mut inside = from_top.iter().copied().take_while(|&state| chart.contains(top, state));
        inside.find(|&state| chart.is_leaf(state) || chart.is_parallel(state)).unwrap_or(top)
    }

    fn ask(&mut self, state: StateId) -> Answer {
        let mut visit = StateAnswer { state, answer: Answer::Ignored, by_rule: false };
        if let [next, rest @ ..] = self.answers
            && next.state == state
        {
            (visit, self.answers) = (*next, rest);
        }
        self.visits.push(visit);
        visit.answer
    }
}
