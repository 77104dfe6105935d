//! An expectation's names, resolved in each chart that it meets.

use std::collections::BTreeMap;
use std::sync::Arc;

use statescope_core::{Chart, Leaves, Problem, StateId};
use statescope_recorder::{ChartId, Replica};

use super::Expectation;
use crate::{MachineFilter, likeliest};

#[derive(Clone, Debug)]
pub(super) struct Bound {
    pub in_state: Option<StateId>,
    pub path: Leaves,
    pub route: Option<Leaves>,
    pub consumed_by: Option<StateId>,
    pub never: Leaves,
}

#[derive(Clone, Debug)]
pub(super) struct Binder {
    pub expectation: Expectation,
    pub machines: MachineFilter,
    charts: BTreeMap<ChartId, (Arc<Chart>, Result<Bound, Problem>)>,
}

impl Binder {
    pub fn new(expectation: Expectation) -> Self {
        Self { machines: MachineFilter::new(expectation.machine.as_deref()), expectation, charts: BTreeMap::default() }
    }

    /// Its states in a machine's chart, if it is about that machine.
    pub fn bind(&mut self, machine: &Replica) -> Option<&Bound> {
        if !self.machines.matches(&machine.name) {
            return None;
        }
        if !self.charts.get(&machine.chart_id).is_some_and(|(chart, _)| Arc::ptr_eq(chart, &machine.chart)) {
            self.charts.insert(machine.chart_id, (Arc::clone(&machine.chart), self.resolve(&machine.chart)));
        }
        self.charts[&machine.chart_id].1.as_ref().ok()
    }

    fn resolve(&self, chart: &Chart) -> Result<Bound, Problem> {
        let expectation = &self.expectation;
        let all = |paths: &[String]| paths.iter().map(|path| chart.find(path)).collect::<Result<Leaves, _>>();
        let one = |path: &Option<String>| path.as_deref().map(|path| chart.find(path)).transpose();
        Ok(Bound {
            in_state: one(&expectation.in_state)?,
            path: all(&expectation.path)?,
            route: expectation.route.as_deref().map(all).transpose()?,
            consumed_by: one(&expectation.consumed_by)?,
            never: all(&expectation.never)?,
        })
    }

    /// A likely reason why it never applied. `unmatched` says that no machine has its name.
    pub fn hint(&self, unmatched: Option<Problem>) -> String {
        let misspelt = |event: &String| {
            likeliest(self.charts.values().map(|(chart, _)| chart.event(event).err()).collect::<Option<_>>()?)
        };
        match (unmatched.or_else(|| self.expectation.on.as_ref().and_then(misspelt)), &self.expectation.on) {
            (Some(problem), _) => problem.to_string().replace("\nhelp:", ";"),
            (None, Some(event)) => format!("no such {event} arrived"),
            (None, None) => "the trace does not show that machine in that frame".to_owned(),
        }
    }

    /// Why it fits none of the charts that it met.
    pub fn problem(&self) -> Option<Problem> {
        let problems: Option<Vec<_>> = self.charts.values().map(|(_, bound)| bound.as_ref().err().cloned()).collect();
        Some(likeliest(problems?)?.at("", self.expectation.position))
    }
}
