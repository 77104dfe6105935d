//! One constant over a range of values.

use std::str::FromStr;

use rayon::prelude::*;
use statescope_core::{BuildError, Problem};

use super::{MachineChanges, WhatIf};
use crate::Trace;
use crate::expect::{self, Expectation};

/// More values than this are refused.
const MOST_VALUES: usize = 1_000;
/// With no step, a range has about this many.
const USUAL_STEPS: f64 = 10.0;

/// A constant's name and its values, from `NAME=A..B` or `NAME=A..B:STEP`.
#[derive(Clone, Debug, PartialEq)]
#[allow(missing_docs)]
pub struct Sweep {
    pub name: String,
    pub values: Vec<f64>,
}

/// What one value changes.
#[derive(Clone, Copy, Debug, Default, PartialEq, serde::Serialize)]
pub struct SweepRow {
    /// The value.
    pub value: f64,
    /// How many moments change.
    pub moments: usize,
    /// For how many machines the trace cannot tell what changes, and how many expectations it cannot judge.
    pub unknown: usize,
    /// How often the expectations hold in the other history.
    pub held: usize,
    /// How often they fail.
    pub failed: usize,
}

impl FromStr for Sweep {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let form = || "expected NAME=A..B or NAME=A..B:STEP, such as BUFFER=100..200:20".to_owned();
        let (name, range) = text.split_once('=').ok_or_else(form)?;
        let (range, step) = range.split_once(':').map_or((range, None), |(range, step)| (range, Some(step)));
        let (first, last) = range.split_once("..").ok_or_else(form)?;
        let number = |text: &str| text.trim().parse().ok().filter(|number: &f64| number.is_finite()).ok_or_else(form);
        let is_whole = !range.replace("..", "").contains('.');
        let (first, last) = (number(first)?, number(last)?);
        let usual = (last - first) / USUAL_STEPS;
        let step = step.map_or(Ok(if is_whole || first == last { usual.round().max(1.0) } else { usual }), number)?;
        if last < first || step <= 0.0 {
            return Err("the range must go up, in steps of more than 0".to_owned());
        }
        let steps = ((last - first) / step + 1e-9).floor();
        if steps >= MOST_VALUES as f64 {
            return Err(format!("that is more than {MOST_VALUES} values; take a larger step"));
        }
        // Rounding keeps 0.1 + 0.2 from showing its error.
        let value = |index| format!("{:.9}", first + step * f64::from(index)).parse().unwrap_or(first);
        Ok(Self { name: name.trim().to_owned(), values: (0..=steps as u32).map(value).collect() })
    }
}

impl Sweep {
    /// A row for each value, on top of `base`. It uses all cores.
    pub fn run(
        &self,
        base: &WhatIf,
        trace: &Trace,
        expectations: Option<&[Expectation]>,
    ) -> Result<Vec<SweepRow>, BuildError> {
        let charts = base.charts_for_constant(trace, &self.name)?;
        let rows = self.values.par_iter().map(|&value| {
            let mut what_if = base.clone();
            what_if.set_constant_in(&charts, &self.name, &value.to_string())?;
            what_if.row(trace, value, expectations)
        });
        rows.collect()
    }
}

impl WhatIf {
    /// What this edit changes, as the row of `value`.
    pub fn row(&self, trace: &Trace, value: f64, expectations: Option<&[Expectation]>) -> Result<SweepRow, BuildError> {
        let changes = self.changes(trace);
        if !changes.iter().any(|machine| machine.is_edited || machine.unseen_from.is_some()) {
            return Err(Problem::new(MachineChanges::NONE_EDITED).into());
        }
        let tallies = expectations
            .map(|list| expect::check_frames(&self.history(trace), list, self.frames.clone()))
            .transpose()?
            .map(|results| results.tallies)
            .unwrap_or_default();
        let unknown_machines =
            changes.iter().filter(|machine| machine.unknown_from().is_some() || machine.refusal.is_some());
        let unjudged = tallies.iter().filter(|tally| tally.failed == 0 && !tally.passed());
        Ok(SweepRow {
            value,
            moments: changes.iter().map(|machine| machine.moments.len()).sum(),
            unknown: unknown_machines.count() + unjudged.count(),
            held: tallies.iter().map(|tally| tally.held).sum(),
            failed: tallies.iter().map(|tally| tally.failed).sum(),
        })
    }
}
