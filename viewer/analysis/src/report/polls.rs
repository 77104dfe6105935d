//! Polled rules that give no candidate leave no record, so the engine's polling runs again on the recorded state.

use statescope_core::order::Poller;
use statescope_core::{Asker, Chart, RuleId, Snapshot, StateId};

use super::guard::Check;
use super::{GuardReport, Trial, Tried};

/// The polled rules of one step that gave no candidate.
///
/// `snapshot` is the machine as they saw it, and `checks` are that step's. `recorded` lists the rules that were
/// proposed, or were a pop with nowhere to go, each with whether it was proposed.
pub(super) fn passed_over(
    chart: &Chart,
    snapshot: &Snapshot,
    checks: &[Check],
    recorded: &[(RuleId, bool)],
) -> Vec<Tried> {
    let mut poller = RecordedPoller { chart, snapshot, checks, recorded, guard: None, passed_over: Vec::new() };
    chart.poll(chart.global_polled_rules(), &mut poller);
    for state in snapshot.states() {
        chart.poll(chart.polled_rules(state), &mut poller);
    }
    poller.passed_over
}

struct RecordedPoller<'a> {
    chart: &'a Chart,
    snapshot: &'a Snapshot,
    checks: &'a [Check],
    recorded: &'a [(RuleId, bool)],
    /// Of the rule that was last asked about.
    guard: Option<GuardReport>,
    passed_over: Vec<Tried>,
}

impl RecordedPoller<'_> {
    fn report(&self, rule: RuleId) -> Option<GuardReport> {
        let (chart, def) = (self.chart, self.chart.rule(rule));
        let guard = chart.guard(rule)?;
        let with =
            |checks| GuardReport::new(guard, chart, self.snapshot, (Asker::Rule(rule), def.source, None), checks);
        if guard.guards().next().is_none() || self.checks.iter().all(|check| check.asker != Asker::Unknown) {
            return Some(with(self.checks));
        }
        // Format 1 does not say which rule asked. One whose targets are not active got a no, or it would be a candidate.
        let is_there = def.targets.iter().all(|&target| self.is_active(chart.stands_for(target)));
        let readings = (1..=self.checks.len()).map(|count| with(&self.checks[..count]));
        let mut readings: Vec<GuardReport> = readings.filter(|reading| reading.holds.is_some()).collect();
        if !is_there {
            readings.retain(|reading| reading.holds == Some(false));
        }
        let all_agree = readings.iter().all(|reading| reading.holds == readings[0].holds);
        Some(readings.into_iter().next().filter(|_| all_agree).unwrap_or_else(|| with(&[])))
    }
}

impl Poller for RecordedPoller<'_> {
    fn is_active(&self, state: StateId) -> bool {
        self.snapshot.is_active(self.chart, state)
    }

    fn guard_holds(&mut self, rule: RuleId) -> bool {
        if self.recorded.iter().any(|(other, _)| *other == rule) {
            return true;
        }
        self.guard = self.report(rule);
        let holds = self.guard.as_ref().is_none_or(|guard| guard.holds == Some(true));
        if !holds {
            self.passed_over.push(Tried { rule, guard: self.guard.take(), result: Trial::Refused });
        }
        holds
    }

    fn satisfied(&mut self, rule: RuleId) {
        self.passed_over.push(Tried { rule, guard: self.guard.take(), result: Trial::Satisfied });
    }

    fn propose(&mut self, rule: RuleId) -> bool {
        self.recorded.contains(&(rule, true))
    }
}
