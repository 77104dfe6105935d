//! Says which of a trace's charts an edit is of.

use std::collections::BTreeSet;
use std::sync::Arc;

use statescope_core::{BuildError, Chart, Literal, Problem, ProblemKind};
use statescope_trace::ChartId;

use super::WhatIf;
use crate::overview::{Lane, Overview};
use crate::{MachineFilter, Trace};

impl WhatIf {
    /// The charts that the chosen machines run. If those include all that are wanted, the others may be left out.
    fn recorded_charts(
        &self,
        trace: &Trace,
        is_wanted: impl Fn(&Arc<Chart>) -> bool,
    ) -> Result<Vec<Arc<Chart>>, Problem> {
        if self.machines == MachineFilter::default() {
            return Ok(trace.charts().iter().map(|(_, chart)| Arc::clone(chart)).collect());
        }
        let chart_ids = |overview: &Overview| -> BTreeSet<ChartId> {
            overview.lanes().iter().filter(|lane| self.machines.matches(&lane.name)).flat_map(Lane::charts).collect()
        };
        let mut ids: BTreeSet<_> =
            trace.charts().iter().filter(|(_, chart)| is_wanted(chart)).map(|(id, _)| id).collect();
        // The last segment usually settles it, which saves reading the whole trace.
        let mut end = Overview::default();
        trace.replay_blocks(trace.segments().last().unwrap_or_default(), &mut end);
        if ids.is_empty() || !ids.is_subset(&chart_ids(&end)) {
            let whole = Overview::of(trace);
            self.machines.require(whole.names())?;
            ids = chart_ids(&whole);
        }
        Ok(ids.into_iter().filter_map(|id| trace.charts().get(id).cloned()).collect())
    }

    /// Puts `chart` in the place of the charts that have its name, or else of the only one that the machines run.
    pub fn replace_chart(&mut self, trace: &Trace, chart: &Arc<Chart>) -> Result<(), Problem> {
        let mut recorded = self.recorded_charts(trace, |other| other.name() == chart.name())?;
        // A machine whose chart was reloaded has run several charts of one name.
        let is_reloaded = self.machines != MachineFilter::default()
            && recorded.first().is_some_and(|first| recorded.iter().all(|other| other.name() == first.name()));
        if recorded.len() != 1 && !is_reloaded {
            let names: Vec<String> = recorded.iter().map(|chart| chart.name().to_owned()).collect();
            recorded.retain(|other| other.name() == chart.name());
            if recorded.is_empty() {
                let problem = Problem::new(format!(
                    "no chart of the trace is named {:?}; it has {}",
                    chart.name(),
                    names.join(", ")
                ));
                return Err(problem
                    .with_kind(ProblemKind::UnknownName)
                    .help("give the file's root that `id`, or name a machine"));
            }
        }
        self.charts = recorded.into_iter().map(|old| (old, Arc::clone(chart))).collect();
        Ok(())
    }

    /// Gives a constant another value, as people type one, in each of the machines' charts that has it.
    pub fn set_constant(&mut self, trace: &Trace, name: &str, value: &str) -> Result<(), BuildError> {
        let charts = self.charts_for_constant(trace, name)?;
        self.set_constant_in(&charts, name, value)
    }

    /// The recorded charts in which to look for a constant. Finding them may read the whole trace.
    pub(super) fn charts_for_constant(&self, trace: &Trace, name: &str) -> Result<Vec<Arc<Chart>>, Problem> {
        let has_constant = |recorded: &Arc<Chart>| {
            let edited = self.charts.iter().find(|(other, _)| Arc::ptr_eq(other, recorded));
            edited.map_or(recorded, |(_, edited)| edited).constant(name).is_some()
        };
        self.recorded_charts(trace, has_constant)
    }

    pub(super) fn set_constant_in(&mut self, charts: &[Arc<Chart>], name: &str, value: &str) -> Result<(), BuildError> {
        let (mut known, mut is_set) = (Vec::new(), false);
        for recorded in charts {
            let position = self.charts.iter().position(|(other, _)| Arc::ptr_eq(other, recorded));
            let mut def = position.map_or(recorded, |position| &self.charts[position].1).to_def();
            known.extend(def.constants.iter().map(|(name, _)| name.clone()));
            let Some((_, old)) = def.constants.iter_mut().find(|(other, _)| other == name) else { continue };
            *old = match (Literal::parse_as(value, old.ty()), &*old) {
                (Literal::Int(whole), Literal::Float(_)) => Literal::Float(whole as f64),
                (new, _) if new.ty() == old.ty() || new.ty().is_number() && old.ty().is_number() => new,
                (new, _) => {
                    return Err(Problem::new(format!("{name} is {}, but {value} is {}", old.ty(), new.ty()))
                        .with_kind(ProblemKind::WrongType)
                        .into());
                }
            };
            let edited = Chart::new(def)?;
            match position {
                Some(position) => self.charts[position].1 = edited,
                None => self.charts.push((Arc::clone(recorded), edited)),
            }
            is_set = true;
        }
        if is_set {
            Ok(())
        } else {
            Err(Problem::new(format!("there is no constant named {name:?}")).suggest(name, known).into())
        }
    }

    /// Fails if no chart that would run has a guard in code of an assumed name.
    pub fn check_assumptions(&self, trace: &Trace) -> Result<(), Problem> {
        let charts = || self.charts.iter().map(|(_, chart)| chart).chain(trace.charts().iter().map(|(_, chart)| chart));
        let guards = || charts().flat_map(|chart| chart.guard_names());
        match self.assumed.keys().find(|name| guards().all(|guard| guard != *name)) {
            Some(name) => {
                Err(Problem::new(format!("there is no guard in code named {name:?}")).suggest(name, guards()))
            }
            None => Ok(()),
        }
    }
}
