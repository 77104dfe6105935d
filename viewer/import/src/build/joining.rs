//! Which of the user's charts a machine runs.

use std::collections::hash_map::Entry;
use std::sync::Arc;

use super::chart::states_meant;
use super::{ChartIndex, LimitReached, TraceBuilder, kind_of};
use crate::JoinedChart;

/// Why a chart fits a machine, the best reason first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Fit {
    Asked,
    Name,
    States,
}

#[derive(Debug, PartialEq)]
pub(super) enum ChartUse {
    /// A machine or its chart has its name, so that it fits no other.
    ByName,
    /// The machines of this kind were the first to begin in one of its states.
    ByStates(String),
    /// The user has been told that it is used in doubt, or not at all.
    Warned,
}

impl TraceBuilder {
    /// Joins a chart of the options to this one, if one fits the `machine` or the first `paths` that it names.
    pub fn join<'a>(
        &mut self,
        index: ChartIndex,
        machine: &str,
        paths: impl Iterator<Item = &'a str> + Clone,
    ) -> Result<(), LimitReached> {
        if self.options.charts.is_empty() || self[index].is_matched || paths.clone().next().is_none() {
            return Ok(());
        }
        self[index].is_matched = true;
        let names = [machine, kind_of(machine), self[index].name(Default::default())];
        let is_named = |name: &str| names.iter().any(|other| other.eq_ignore_ascii_case(name));
        let fit = |at, JoinedChart { chart, machine }: &JoinedChart| match machine {
            Some(machine) => is_named(machine).then_some(Fit::Asked),
            None if is_named(chart.name()) => Some(Fit::Name),
            None if self.used_charts.get(&at) == Some(&ChartUse::ByName) => None,
            None => paths.clone().any(|path| !states_meant(chart, path).is_empty()).then_some(Fit::States),
        };
        let fitting = self.options.charts.iter().enumerate().filter_map(|(at, chart)| Some((fit(at, chart)?, at)));
        let Some((fit, at)) = fitting.min() else { return Ok(()) };
        let kind = names[2].to_owned();
        let now = match self.used_charts.remove(&at) {
            Some(ChartUse::ByStates(first)) => {
                self.warnings.add(format_args!(
                    "both {first} and {kind} begin in states of the chart {}, and are joined to it; \
                     if only one runs it, give it as MACHINE=FILE",
                    self.options.charts[at].chart.name()
                ));
                ChartUse::Warned
            }
            _ if fit != Fit::States => ChartUse::ByName,
            earlier => earlier.unwrap_or(ChartUse::ByStates(kind)),
        };
        self.used_charts.insert(at, now);
        let chart = Arc::clone(&self.options.charts[at].chart);
        self[index].join(&chart)
    }

    /// Warns of each chart of the options that no machine has joined, once.
    pub fn warn_of_unused_charts(&mut self) {
        for (at, JoinedChart { chart, machine }) in self.options.charts.iter().enumerate() {
            if let Entry::Vacant(unused) = self.used_charts.entry(at) {
                unused.insert(ChartUse::Warned);
                let why = match machine {
                    Some(machine) => format!("no machine is named {machine:?}"),
                    None => "no machine has its name or begins in one of its states; give it as MACHINE=FILE".into(),
                };
                self.warnings.add(format_args!("the chart {} is not used, as {why}", chart.name()));
            }
        }
    }
}
