//! An expectation's names, resolved in each chart that it meets.

use std::sync::Arc;

use rustc_hash::FxHashSet;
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
    has_foreign_chart: bool,
    /// The first machine that it is about, but whose chart lacks one of its states.
    unfit: Option<Problem>,
}

impl Binder {
    pub fn new(expectation: Expectation) -> Self {
        Self { expectation, charts: SmallVec::new(), has_foreign_chart: false, unfit: None }
    }

    /// Its states in a machine's chart, if that has them all.
    pub fn bind(&mut self, machine: &Replica) -> Option<&Bound> {
        let index = self.add_chart(machine);
        let Expectation { never, in_state, .. } = &self.expectation;
        // Another engine's chart may lack a state only because the machine never got there.
        let is_in = |path: &String| {
            machine.chart.find(path).is_ok_and(|state| machine.snapshot.is_active(&machine.chart, state))
        };
        if self.charts[index].2.is_err() && never.is_empty() && in_state.as_ref().is_none_or(is_in) {
            self.note_unfit(machine, index);
        }
        self.charts[index].2.as_ref().ok()
    }

    /// Whether it could apply to a machine of this chart.
    pub fn fits(&self, chart: ChartId) -> bool {
        self.expectation.machine.is_some() || !self.charts.iter().any(|(id, _, bound)| *id == chart && bound.is_err())
    }

    fn note_unfit(&mut self, machine: &Replica, index: usize) {
        if let (None, Some(pattern), Err(problem)) = (&self.unfit, &self.expectation.machine, &self.charts[index].2) {
            self.unfit = Some(problem.clone().within(format_args!("{pattern:?} picks {}", machine.name)));
        }
    }

    /// Resolves its states in a machine's chart, and returns that chart's position.
    pub fn add_chart(&mut self, machine: &Replica) -> usize {
        let Replica { chart, chart_id, engine, .. } = machine;
        let found = self.charts.binary_search_by_key(chart_id, |(id, ..)| *id);
        let (Ok(index) | Err(index)) = found;
        // A trace that grows may bring a later revision of a chart.
        if found.is_err() || !Arc::ptr_eq(&self.charts[index].1, chart) {
            self.has_foreign_chart |= !engine.is_native();
            let binding = (*chart_id, Arc::clone(chart), self.resolve(chart));
            if found.is_ok() {
                self.charts[index] = binding
            } else {
                self.charts.insert(index, binding)
            }
            if engine.is_native() {
                self.note_unfit(machine, index);
            }
        }
        index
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
        if self.has_foreign_chart || charts().flat_map(names::events).any(|name| name == event) {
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

    /// Why it cannot be checked: its states are in none of its charts, or not in that of a machine which it is about.
    pub fn problem(&self) -> Option<Problem> {
        let problems = || self.charts.iter().map(|(_, chart, bound)| (chart, bound.as_ref().err()));
        let in_none = || likeliest(problems().map(|(_, problem)| problem.cloned()).collect::<Option<_>>()?);
        // Charts of one name are builds of one chart, so a state that only some have was renamed.
        let renamed = || {
            let fitting: FxHashSet<&str> =
                problems().filter(|(_, problem)| problem.is_none()).map(|(chart, _)| chart.name()).collect();
            let problem = problems().find_map(|(chart, problem)| problem.filter(|_| fitting.contains(chart.name())))?;
            (!self.has_foreign_chart).then(|| problem.clone().within("the trace has several versions of the chart"))
        };
        Some(in_none().or_else(|| self.unfit.clone()).or_else(renamed)?.at("", self.expectation.position))
    }
}
