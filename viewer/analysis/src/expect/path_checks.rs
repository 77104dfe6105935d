//! Paths that should be reached by a deadline.

use std::sync::Arc;

use rustc_hash::FxHashMap;
use statescope_core::Leaves;
use statescope_trace::{Frame, MachineId, Replica};

use super::{Mismatch, Results, align_path};

/// The cases that are open, each with the states that should be active.
#[derive(Clone, Debug, Default)]
pub(super) struct PathChecks(Vec<(Mismatch, Leaves)>);

impl PathChecks {
    pub fn open(&mut self, case: Mismatch, path: Leaves, within: u32) {
        self.0.push((Mismatch { deadline: case.frame.plus(within.into()), ..case }, path));
    }

    /// Drops the cases of some machines, and returns them.
    pub fn remove(&mut self, is_removed: impl Fn(MachineId) -> bool) -> Vec<Mismatch> {
        self.0.extract_if(.., |(case, _)| is_removed(case.machine)).map(|(case, _)| case).collect()
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn cases(&self) -> impl Iterator<Item = &Mismatch> {
        self.0.iter().map(|(case, _)| case)
    }

    /// Judges by the machines at the end of a frame, which stay as they are up to `until`.
    pub fn judge(&mut self, machines: &FxHashMap<MachineId, &Replica>, until: Frame, results: &mut Results) {
        for (mut case, path) in std::mem::take(&mut self.0) {
            let Some(Replica { snapshot, chart, .. }) = machines.get(&case.machine) else {
                results.tallies[case.expectation].undecided += 1;
                continue;
            };
            let Some(&missing) = path.iter().find(|&&state| !snapshot.is_active(chart, state)) else {
                results.judge(case, None);
                continue;
            };
            if case.wanted.is_none() {
                (case.wanted, case.levels) = (Some(missing), align_path(chart, missing, snapshot.leaves(chart)));
                case.chart = Arc::clone(chart);
            }
            if case.deadline <= until {
                let levels = std::mem::take(&mut case.levels);
                results.judge(case, Some(levels));
            } else {
                self.0.push((case, path));
            }
        }
    }
}
