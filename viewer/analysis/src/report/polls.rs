//! Polled rules that give no candidate leave no record, so they are evaluated again where the machine did it.

use statescope_core::memory::EventPlace;
use statescope_core::{Fate, Loss, Record, Snapshot};

use super::guard::Check;
use super::{FrameReport, GuardReport, Trial, Tried, Via};

/// Finds the point of a step at which its rules were polled.
#[derive(Clone, Debug)]
pub(super) struct Polls {
    /// The machine after its queued events were offered.
    snapshot: Snapshot,
    /// Whether a queued event is still on its route, or running its reactions.
    offering: bool,
    first_check: usize,
    /// How many checks there were when arbitration began.
    last_check: Option<usize>,
}

impl Polls {
    /// Begins with a step.
    pub fn new(report: &FrameReport) -> Self {
        let snapshot = report.machine.snapshot.clone();
        Self { snapshot, offering: false, first_check: report.checks.len(), last_check: None }
    }

    /// Hears a record before `report` does.
    pub fn hear(&mut self, report: &FrameReport, record: Record) {
        if self.last_check.is_some() {
            return;
        }
        let (chart, snapshot) = (report.chart(), &report.machine.snapshot);
        let is_reaction = |no| {
            let event = report.candidate(no).and_then(|index| report.candidates[index].event);
            let mut takers = report.step_candidates().filter(|(_, taker)| taker.event == event);
            event.is_some() && takers.all(|(_, taker)| taker.rule().is_some_and(|rule| !chart.rule(rule).moves()))
        };
        let queued =
            |id| snapshot.memory.event(id).is_some_and(|event| matches!(event.place, EventPlace::Queued { .. }));
        let polled = match record {
            Record::Won { no } => !is_reaction(no),
            Record::Offered { id } => !queued(id),
            Record::Settled { fate, .. } => !matches!(fate, Fate::Expired | Fate::Cancelled | Fate::QueueFull),
            Record::Lost { why, .. } => why != Loss::SourceLeft,
            _ => matches!(record, Record::Kept { .. }),
        };
        if self.offering && (polled || matches!(record, Record::Held { .. })) {
            (self.snapshot, self.offering) = (snapshot.clone(), false);
        }
        self.offering |= matches!(record, Record::Offered { .. });
        self.last_check = polled.then_some(report.checks.len());
    }

    /// The polled rules that gave no candidate, once the step is over.
    pub fn passed_over(self, report: &FrameReport) -> Vec<Tried> {
        let (chart, snapshot) = (report.chart(), &self.snapshot);
        // Without an arbitration to mark the end of the polls, a guard's first run is the poll's.
        let checks: Vec<Check> = match self.last_check {
            Some(last) => report.checks[self.first_check..last].to_vec(),
            None => report.checks[self.first_check..].iter().rev().cloned().collect(),
        };
        let mut passed_over = Vec::new();
        let own = snapshot.states().map(|state| chart.polled_rules(state));
        for list in [chart.global_polled_rules()].into_iter().chain(own) {
            for &rule in list {
                let def = chart.rule(rule);
                if report.step_candidates().any(|(_, candidate)| candidate.via == Via::Rule(rule)) {
                    if def.moves() { break } else { continue }
                }
                // One guard in code may have answered several rules. Unless it is satisfied, this rule got a no.
                let is_there = def.targets.iter().all(|&target| snapshot.is_active(chart, chart.stands_for(target)));
                let guard = chart.guard(rule).map(|guard| {
                    let by = |count| GuardReport::new(guard, chart, snapshot, (def.source, None), &checks[..count]);
                    let counts = (1..=checks.len()).rev().filter(|_| !is_there && guard.guards().next().is_some());
                    counts.map(by).find(|report| report.holds == Some(false)).unwrap_or_else(|| by(checks.len()))
                });
                if guard.as_ref().is_some_and(|guard| guard.holds != Some(true)) {
                    passed_over.push(Tried { rule, guard, result: Trial::Refused });
                } else if !def.targets.is_empty() {
                    passed_over.push(Tried { rule, guard, result: Trial::Satisfied });
                    break;
                }
            }
        }
        passed_over
    }
}
