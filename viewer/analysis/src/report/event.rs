//! An event's route, and the rules that were tried on the way.

use statescope_core::{Answer, Chart, EventId, EventKind, Literal, Nanos, RuleId, Sender, StateId};
use statescope_trace::Replica;

use super::GuardReport;
use crate::Outcome;
use crate::facts::Timestamp;

/// An event in a frame.
#[derive(Clone, Debug, PartialEq)]
pub struct EventReport {
    /// Which event.
    pub id: EventId,
    /// Its name's id.
    pub kind: EventKind,
    /// Its name.
    pub name: String,
    /// The game's frame and time when it was sent, unless that was before the records that were read.
    pub sent: Option<Timestamp>,
    /// How long ago that was, by the machine's clock.
    pub age: Nanos,
    /// Who sent it, if they said.
    pub sender: Option<Sender>,

    /// Its payload.
    pub fields: Vec<(String, Literal)>,
    /// Whether it was offered.
    pub offered: bool,
    /// The states that it visited, in order.
    pub route: Vec<(StateId, Answer)>,
    /// The rules that were tried for it, global ones first.
    pub tried: Vec<Tried>,
    /// The states that consumed it. A global rule counts as the root's.
    pub consumers: Vec<StateId>,
    /// What came of it.
    pub outcome: Outcome,
}

/// A rule that was tried.
#[derive(Clone, Debug, PartialEq)]
pub struct Tried {
    /// Which rule.
    pub rule: RuleId,
    /// Its guard's values at that point.
    pub guard: Option<GuardReport>,
    /// What came of it.
    pub result: Trial,
}

/// What came of trying a rule.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Trial {
    /// It became a candidate.
    Taken,
    /// Its guard was false.
    Refused,
    /// The trace cannot tell whether it was taken.
    Unsure,
    /// It was not taken, and the trace cannot tell whether its guard was asked.
    NotTaken,
    /// It is a pop, and the stack has nothing for it.
    NothingToPop,
    /// It is polled and holds, but its targets are active already.
    Satisfied,
}

impl Tried {
    /// What came of it in words: `false: stamina is 8`, or `asks for Hit`.
    pub fn describe(&self, chart: &Chart) -> String {
        match self.result {
            Trial::Taken => {
                chart.rule_goal(self.rule).map_or_else(|| "reacts".to_owned(), |goal| format!("asks for {goal}"))
            }
            Trial::Refused => self.guard.as_ref().map_or_else(|| "false".to_owned(), GuardReport::describe),
            Trial::Unsure => match chart.rule_goal(self.rule) {
                Some(goal) => format!("may have asked for {goal}"),
                None => "may have reacted".to_owned(),
            },
            Trial::NotTaken => "false, or not tried".to_owned(),
            Trial::NothingToPop => "nothing to pop".to_owned(),
            Trial::Satisfied => "holds, and is there already".to_owned(),
        }
    }
}

impl EventReport {
    /// `Dodge #7`.
    pub fn label(&self) -> String {
        format!("{} {}", self.name, self.id)
    }

    /// `Attack -> Action -> Alive`.
    pub(crate) fn route_words(&self, chart: &Chart) -> String {
        self.route.iter().map(|(state, _)| chart.state_name(*state)).collect::<Vec<_>>().join(" -> ")
    }

    /// Its outcome in words, with who consumed it: `consumed by Alive`.
    pub fn describe(&self, chart: &Chart) -> String {
        let by_global = self.tried.iter().any(|tried| tried.result == Trial::Taken && chart.rule(tried.rule).global);
        self.outcome.describe_with(chart, by_global, self.consumers.iter().copied())
    }

    /// The rules that were tried in states that its route lacks, as another engine may report rules and no route.
    pub fn tried_off_route(&self, chart: &Chart) -> impl Iterator<Item = &Tried> {
        self.tried.iter().filter(move |tried| {
            let rule = chart.rule(tried.rule);
            !rule.global && self.route.iter().all(|(state, _)| *state != rule.source)
        })
    }

    /// The rules of `state` that were tried for it; with none, the global ones.
    pub fn tried_at(&self, chart: &Chart, state: Option<StateId>) -> impl Iterator<Item = &Tried> {
        self.tried.iter().filter(move |tried| {
            let rule = chart.rule(tried.rule);
            state == (!rule.global).then_some(rule.source)
        })
    }
}

/// What a state said to an event when it tried no rule.
pub fn describe_answer(machine: &Replica, answer: Answer) -> &'static str {
    match (answer, machine.engine.is_native()) {
        (Answer::Ignored, true) => "no rule",
        (Answer::Ignored, false) => "ignored it",
        (Answer::Pending, _) => "defers it",
        (Answer::Consumed, true) => "consumed it in code",
        (Answer::Consumed, false) => "consumed it",
    }
}
