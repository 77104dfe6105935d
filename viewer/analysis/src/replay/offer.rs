//! An event's route, worked out from the states that were active and the few that answered.

use smallvec::SmallVec;
use statescope_core::def::Trigger;
use statescope_core::{Answer, Chart, EventId, Leaves, Record, RuleId, StateId};
use statescope_trace::Replica;

/// One journey of an event from the leaves up. A held or kept event makes several.
#[derive(Clone, Debug, PartialEq)]
pub struct Offer {
    /// Which event.
    pub id: EventId,
    /// Whether a global rule took it, before any state saw it.
    pub global: bool,
    /// The states that were active, in chart order; none if the route is told and not derived.
    active: Leaves,
    answers: SmallVec<[(StateId, Answer); 4]>,
}

impl Offer {
    /// Begins at a `Record::Offered`.
    pub fn new(machine: &Replica, id: EventId) -> Self {
        let active = machine.snapshot.states().filter(|_| machine.engine.is_native()).collect();
        Self { id, global: false, active, answers: SmallVec::new() }
    }

    /// Whether a rule is tried for events, so that its records belong to the latest offer.
    pub fn concerns(chart: &Chart, rule: RuleId) -> bool {
        matches!(chart.rule(rule).trigger, Trigger::On(_) | Trigger::Done)
    }

    /// Hears the machine's next record, up to its next offer.
    #[inline]
    pub fn hear(&mut self, machine: &Replica, record: Record) {
        match record {
            Record::Answered { state, answer } => self.answers.push((state, answer)),
            Record::Proposed { rule, .. } if machine.engine.is_native() && Self::concerns(&machine.chart, rule) => {
                match machine.chart.rule(rule) {
                    rule if rule.global => self.global = true,
                    rule => self.answers.push((rule.source, Answer::Consumed)),
                }
            }
            _ => {}
        }
    }

    /// The states visited, in order, with their answers.
    pub fn route(&self, chart: &Chart) -> Vec<(StateId, Answer)> {
        if self.active.is_empty() || self.global {
            return self.answers.to_vec();
        }
        // Children before parents, and regions in order; a state is skipped once one inside it has answered.
        let mut states = self.active.to_vec();
        states.sort_by_key(|&state| {
            (chart.order(state) + chart.subtree(state).len(), std::cmp::Reverse(chart.depth(state)))
        });
        let (mut route, mut answers) = (Vec::new(), self.answers.iter().peekable());
        let mut last_answered = None;
        for state in states {
            if last_answered.is_none_or(|inner| !chart.contains(state, inner)) {
                let answer = answers.next_if(|(answering, _)| *answering == state).map(|(_, answer)| *answer);
                last_answered = answer.map(|_| state).or(last_answered);
                route.push((state, answer.unwrap_or(Answer::Ignored)));
            }
        }
        route
    }

    /// The states that consumed it, one in each region at most. A global rule counts as the root's.
    pub fn consumers(&self) -> impl Iterator<Item = StateId> {
        let states = self.answers.iter().filter(|(_, answer)| *answer == Answer::Consumed).map(|(state, _)| *state);
        self.global.then_some(StateId::ROOT).into_iter().chain(states)
    }
}
