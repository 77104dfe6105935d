//! Expressions that should hold at the end of every frame.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;
use statescope_core::{Problem, Record};
use statescope_trace::{ChartId, Condition, Frame, GuardValues, MachineId, ReadingLabels, Replica};

use super::{Compared, Expectation, Mismatch, Results};
use crate::likeliest;
use crate::report::GuardReport;

#[derive(Clone, Debug, Default)]
pub(super) struct Invariants {
    /// By position among the expectations.
    all: BTreeMap<usize, Invariant>,
    values: GuardValues,
}

#[derive(Clone, Debug)]
struct Invariant {
    condition: Condition,
    /// What it came to for each machine at the end of the last frame. A stretch of like frames counts once.
    results: FxHashMap<MachineId, Option<bool>>,
    /// For each chart that it has met, the chart's name and why the expression does not fit it, if it does not.
    charts: BTreeMap<ChartId, (String, Option<Problem>)>,
}

impl Invariants {
    pub fn new(expectations: &[Expectation], labels: ReadingLabels) -> Self {
        let invariant =
            |text| Invariant { condition: Condition::new(text), results: <_>::default(), charts: <_>::default() };
        let all =
            expectations.iter().enumerate().filter_map(|(index, each)| Some((index, invariant(each.always.as_ref()?))));
        Self { all: all.collect(), values: GuardValues::with_labels(labels) }
    }

    /// The labels so far, if frames were passed over for lack of one.
    pub fn late_labels(&self) -> Option<ReadingLabels> {
        let labels = &self.values.labels;
        self.all.values().any(|invariant| invariant.condition.was_asked_too_early(labels)).then(|| labels.clone())
    }

    pub fn is_empty(&self) -> bool {
        self.all.is_empty()
    }

    #[inline]
    pub fn record(&mut self, frame: Frame, machine: &Replica, record: Record) {
        if !self.is_empty() {
            self.values.record(frame, machine, record);
        }
    }

    pub fn forget(&mut self, machine: MachineId) {
        self.values.forget(machine);
        self.all.values_mut().for_each(|invariant| _ = invariant.results.remove(&machine));
    }

    /// Judges the expectation with this position, for a machine as it is at the end of `frame`.
    pub fn judge(&mut self, index: usize, machine: &Replica, frame: Frame, results: &mut Results) {
        let Some(Invariant { condition, results: last, charts }) = self.all.get_mut(&index) else { return };
        let holds = condition.holds(machine, None, &self.values, frame);
        if holds.is_some() && last.get(&machine.id) == Some(&holds) {
            return;
        }
        let expr = condition.parse(machine, &self.values.labels);
        let (_, problem) = charts.entry(machine.chart_id).or_insert_with(|| (machine.chart.name().to_owned(), None));
        if problem.as_ref() != expr.err() {
            *problem = expr.err().cloned();
        }
        if last.insert(machine.id, holds) == Some(holds) {
            return;
        }
        let Ok(expr) = expr else { return };
        let case = Mismatch::case(index, machine, frame, None, Compared::Condition);
        match holds {
            Some(true) => results.judge(case, None),
            Some(false) => {
                let report = GuardReport::of_condition(expr, false, machine, &self.values, frame);
                let vars = report.decisive_vars(expr, &machine.chart);
                results.judge(Mismatch { condition: Some((report, vars)), ..case }, Some(Vec::new()));
            }
            None => results.tallies[index].unanswered += 1,
        }
    }

    /// Why an expression cannot be checked: it fits no chart, or not that of a machine which it names, or not every
    /// version of a chart.
    pub fn problem(&self, index: usize, expectation: &Expectation) -> Option<Problem> {
        let charts = || self.all.get(&index).into_iter().flat_map(|invariant| invariant.charts.values());
        let fits = |name: &str| charts().any(|(other, problem)| other == name && problem.is_none());
        let fits_none = charts().all(|(_, problem)| problem.is_some());
        let counts = |name: &str| fits_none || expectation.machine.is_some() || fits(name);
        let problems = charts().filter(|(name, _)| counts(name)).filter_map(|(_, problem)| problem.clone());
        Some(likeliest(problems.collect())?.within("`always`").at("", expectation.position))
    }
}
