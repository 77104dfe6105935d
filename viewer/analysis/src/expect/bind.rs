//! An expectation's names, resolved in each chart that it meets.

use std::sync::Arc;

use smallvec::SmallVec;
use statescope_core::{Chart, Leaves, Problem, StateId, closest};
use statescope_trace::{ChartId, Replica};

use super::Expectation;
use crate::{likeliest, names};

#[derive(Clone, Debug)]
pub(super) struct Bound {
    pub in_state: Option<StateId>,
    pub path: Leaves,
    pub route: Option<Leaves>,
    pub consumed_by: Option<StateId>,
    pub never: Leaves,
}

type Binding = (ChartId, Arc<Chart>, Result<Bound, Problem>);

#[derive(Clone, Debug)]
pub(super) struct Binder {
    pub expectation: Expectation,
    /// In order of their ids. Most expectations meet one chart, and there may be very many of them.
    charts: SmallVec<[Binding; 1]>,
    /// Whether one is of another engine, and so has only the events that its trace happens to show.
    met_foreign: bool,
}

impl Binder {
    pub fn new(expectation: Expectation) -> Self {
        Self { expectation, charts: SmallVec::new(), met_foreign: false }
    }

    /// Its states in a machine's chart, if that has them all.
    pub fn bind(&mut self, machine: &Replica) -> Option<&Bound> {
        let Replica { chart, chart_id, engine, .. } = machine;
        let found = self.charts.binary_search_by_key(chart_id, |(id, ..)| *id);
        let (Ok(index) | Err(index)) = found;
        // A trace that grows may bring a later revision of a chart.
        if found.is_err() || !Arc::ptr_eq(&self.charts[index].1, chart) {
            self.met_foreign |= !engine.is_native();
            let binding = (*chart_id, Arc::clone(chart), self.resolve(chart));
            if found.is_ok() { self.charts[index] = binding } else { self.charts.insert(index, binding) }
        }
        self.charts[index].2.as_ref().ok()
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

    /// The problem, if none of its charts has its event, and a rule names one like it.
    pub fn misspelt_event(&self) -> Option<Problem> {
        let (event, charts) = (self.expectation.on.as_ref()?, || self.charts.iter().map(|(_, chart, _)| &**chart));
        if self.met_foreign || charts().flat_map(names::events).any(|name| name == event) {
            return None;
        }
        let meant = closest(event, charts().flat_map(names::awaited_events))?;
        Some(Problem::new(format!("there is no event named {event:?}")).suggest(event, [meant]))
    }

    /// Why it never applied, if all its names are right.
    pub fn hint(&self) -> String {
        let Expectation { on, in_state, frame, .. } = &self.expectation;
        let Some(event) = on else { return "the trace does not show that machine in that frame".to_owned() };
        let place = in_state.as_ref().map(|state| format!(" in {state}")).unwrap_or_default();
        format!("the trace shows no {event}{place}{}", if frame.is_some() { " in that frame" } else { "" })
    }

    /// Why it fits none of the charts that it met.
    pub fn problem(&self) -> Option<Problem> {
        let problems: Option<Vec<_>> = self.charts.iter().map(|(.., bound)| bound.as_ref().err().cloned()).collect();
        Some(likeliest(problems?)?.at("", self.expectation.position))
    }
}
