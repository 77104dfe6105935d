//! What went to arbitration, and the verdict in words.

use statescope_core::def::Trigger;
use statescope_core::{CandidateNo, Chart, EventId, EventKind, Loss, RuleId, StateId};

use super::{FrameReport, GuardReport, Via};

/// A rule or a request that went to arbitration.
#[derive(Clone, Debug, PartialEq)]
pub struct Candidate {
    /// Which of the frame's steps, from 1.
    pub step: usize,
    /// Its number in that step.
    pub no: CandidateNo,
    /// The state that it came from.
    pub source: StateId,
    /// What it is.
    pub via: Via,
    /// The event that it answers.
    pub event: Option<(EventId, EventKind)>,
    /// Its guard's values.
    pub guard: Option<GuardReport>,
    /// None if the trace ends before arbitration, or another engine does not say whether it was a candidate at all.
    pub verdict: Option<Verdict>,
}

/// What the arbiter said.
#[derive(Clone, Debug, PartialEq)]
pub enum Verdict {
    /// It took effect.
    Won,
    /// It had no effect.
    Lost {
        /// Why, as recorded.
        why: Loss,
        /// Why, in a few words: `parent outranks child`.
        reason: String,
        /// To whom: the winner, the satisfied rule, or the lock with its values.
        to: Option<String>,
    },
}

impl Candidate {
    /// Its rule, unless it is a request.
    pub fn rule(&self) -> Option<RuleId> {
        if let Via::Rule(rule) = self.via { Some(rule) } else { None }
    }

    /// Whether it took effect.
    pub fn won(&self) -> bool {
        self.verdict == Some(Verdict::Won)
    }

    /// Whose it is: a state's name, `global` or `debugger`.
    pub fn owner<'a>(&self, chart: &'a Chart) -> &'a str {
        match self.via {
            Via::Rule(rule) => chart.rule_owner(rule),
            Via::Request { forced: true, .. } => "debugger",
            Via::Request { .. } => chart.unique_name(self.source),
        }
    }

    /// Where it goes; a reaction goes nowhere.
    pub fn goal(&self, chart: &Chart) -> Option<String> {
        match self.via {
            Via::Rule(rule) => chart.rule_goal(rule),
            Via::Request { target, .. } => Some(chart.short_path(target)),
        }
    }

    /// What made it a candidate: `Damage #89`, `after 400 ms` or `request`.
    pub fn trigger(&self, chart: &Chart) -> String {
        match (self.via, self.event) {
            (Via::Request { .. }, _) => "request".to_owned(),
            (Via::Rule(rule), Some((id, kind))) if chart.rule(rule).trigger != Trigger::Done => {
                format!("{} {id}", chart.event_name(kind).unwrap_or_default())
            }
            (Via::Rule(rule), _) => chart.rule(rule).label(),
        }
    }

    /// `Alive -> Hit (Damage #89)`.
    pub fn describe(&self, chart: &Chart) -> String {
        let goal = self.goal(chart).map(|goal| format!(" -> {goal}")).unwrap_or_default();
        format!("{}{goal} ({})", self.owner(chart), self.trigger(chart))
    }
}

impl Verdict {
    /// A loss in words. `report` is as far as the arbitration.
    pub(super) fn lost(report: &FrameReport, loser: &Candidate, why: Loss) -> Self {
        let chart = report.chart();
        let winner = if let Loss::Outranked(no) = why { report.candidate(no) } else { None };
        let winner = winner.map(|index| &report.candidates[index]);
        let reason = winner.map_or_else(|| describe_loss(chart, why), |winner| precedence(chart, winner, loser).into());
        let to = match why {
            Loss::Satisfied(rule) => Some(chart.describe_rule(rule)),
            Loss::Locked(state) => {
                report.lock_now(state).map(|lock| format!("its lock `{}` ({})", lock.text, lock.values()))
            }
            _ => winner.map(|winner| winner.describe(chart)),
        };
        Self::Lost { why, reason, to }
    }
}

/// Why a candidate lost, in a few words.
pub(crate) fn describe_loss(chart: &Chart, why: Loss) -> String {
    match why {
        Loss::Outranked(_) => "outranked",
        Loss::Satisfied(_) => "a higher rule still holds",
        Loss::Locked(state) => return format!("{} is locked", chart.unique_name(state)),
        Loss::StackFull => "the stack is full",
        Loss::SourceLeft => "its state had exited",
        Loss::Said(text) => chart.symbol_text(text).unwrap_or_default(),
        _ => "it lost",
    }
    .to_owned()
}

/// Which key of the arbiter's order put `winner` before `loser`.
fn precedence(chart: &Chart, winner: &Candidate, loser: &Candidate) -> &'static str {
    let keys = |candidate: &Candidate| match candidate.via {
        Via::Rule(rule) => (chart.rule(rule).global, chart.rule(rule).priority),
        Via::Request { forced, .. } => (forced, 0),
    };
    let is_timer = |candidate: &Candidate| {
        candidate.rule().is_some_and(|rule| matches!(chart.rule(rule).trigger, Trigger::After(_)))
    };
    match (keys(winner), keys(loser)) {
        _ if matches!(winner.via, Via::Request { forced: true, .. }) => "the debugger outranks all",
        ((true, _), (false, _)) => "global outranks all",
        ((_, higher), (_, lower)) if higher > lower => "lower priority",
        _ if winner.source == loser.source => match (winner.event, loser.event) {
            (Some(_), Some(_)) => "an earlier event won",
            (Some(_), None) => "events go first",
            _ if is_timer(winner) && is_timer(loser) => "a shorter timer won",
            _ => "the other was collected first",
        },
        _ if winner.source == StateId::ROOT => "root outranks child",
        _ if chart.contains(winner.source, loser.source) => "parent outranks child",
        _ => "an earlier region won",
    }
}
