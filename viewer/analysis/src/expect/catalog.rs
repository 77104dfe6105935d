//! Which expectations are about which machines, so that no machine is compared with them all.

use std::collections::BTreeSet;
use std::sync::Arc;

use indexmap::IndexMap;
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;
use statescope_core::Problem;
use statescope_trace::{ChartId, Frame, MachineId, Replica};

use super::Expectation;
use super::bind::Binder;
use crate::MachineFilter;

/// This many names of machines are enough to suggest one, and a long run's must not pile up.
const NAMES: usize = 1000;

/// Positions among the expectations, or among the groups.
type Positions = SmallVec<[usize; 4]>;

#[derive(Clone, Debug, Default)]
pub(super) struct Catalog {
    pub binders: Vec<Binder>,
    /// By `machine`.
    groups: IndexMap<Option<String>, Group>,
    /// The groups that have a pattern, or no `machine`.
    wide: Positions,
    /// The groups of each machine that exists, or was lost in a gap.
    groups_of: FxHashMap<MachineId, Positions>,
    names: BTreeSet<Arc<str>>,
}

/// The expectations that have the same `machine`.
#[derive(Clone, Debug, Default)]
struct Group {
    filter: MachineFilter,
    all: Vec<usize>,
    on_events: FxHashMap<String, FxHashMap<Option<Frame>, Vec<usize>>>,
    nevers: Vec<usize>,
    machines: BTreeSet<MachineId>,
    /// The charts of all machines that it has picked.
    charts: FxHashSet<ChartId>,
}

impl Catalog {
    pub fn new(expectations: &[Expectation]) -> Self {
        let mut groups = IndexMap::<_, Group>::new();
        for (index, Expectation { machine, on, frame, never, .. }) in expectations.iter().enumerate() {
            let new = || Group { filter: MachineFilter::new(machine.as_deref()), ..Group::default() };
            let group = groups.entry(machine.clone()).or_insert_with(new);
            group.all.push(index);
            group.nevers.extend((!never.is_empty()).then_some(index));
            if let Some(event) = on {
                group.on_events.entry(event.clone()).or_default().entry(*frame).or_default().push(index);
            }
        }
        let wide = (0..groups.len()).filter(|&group| groups[group].filter.whole_name().is_none()).collect();
        Self { binders: expectations.iter().cloned().map(Binder::new).collect(), groups, wide, ..Self::default() }
    }

    /// Hears of a machine. Returns whether it is new.
    pub fn meet(&mut self, machine: &Replica) -> bool {
        if self.groups_of.contains_key(&machine.id) {
            return false;
        }
        let named =
            self.groups.get_index_of(&Some(machine.name.to_string())).filter(|group| !self.wide.contains(group));
        let wide = self.wide.iter().copied().filter(|&group| self.groups[group].filter.matches(&machine.name));
        let positions: Positions = wide.chain(named).collect();
        for &position in &positions {
            let group = &mut self.groups[position];
            group.machines.insert(machine.id);
            // A misspelt state is found even if its expectation never applies.
            if group.charts.insert(machine.chart_id) {
                group.all.iter().for_each(|&index| _ = self.binders[index].bind(machine));
            }
        }
        self.groups_of.insert(machine.id, positions);
        if self.names.len() < NAMES {
            self.names.insert(Arc::clone(&machine.name));
        }
        true
    }

    pub fn forget(&mut self, machine: MachineId) {
        for group in self.groups_of.remove(&machine).unwrap_or_default() {
            self.groups[group].machines.remove(&machine);
        }
    }

    fn groups_of(&self, machine: MachineId) -> impl Iterator<Item = &Group> {
        self.groups_of.get(&machine).into_iter().flatten().map(|&group| &self.groups[group])
    }

    fn group(&self, expectation: usize) -> &Group {
        &self.groups[&self.binders[expectation].expectation.machine]
    }

    /// The expectations about a machine's event in a frame.
    pub fn on_event(&self, machine: MachineId, event: &str, frame: Frame) -> Positions {
        let by_frame = self.groups_of(machine).filter_map(|group| group.on_events.get(event));
        let lists = by_frame.flat_map(|by_frame| [by_frame.get(&None), by_frame.get(&Some(frame))]).flatten();
        lists.flatten().copied().collect()
    }

    /// A machine's `never` expectations.
    pub fn nevers(&self, machine: MachineId) -> Positions {
        self.groups_of(machine).flat_map(|group| &group.nevers).copied().collect()
    }

    /// The machines that an expectation is about now.
    pub fn machines(&self, expectation: usize) -> Vec<MachineId> {
        self.group(expectation).machines.iter().copied().collect()
    }

    /// The problem, if an expectation's `machine` has picked none. It comes with a suggestion if `helpful`.
    pub fn unmatched(&self, expectation: usize, helpful: bool) -> Option<Problem> {
        let group = Some(self.group(expectation)).filter(|group| group.charts.is_empty())?;
        group.filter.require(self.names.iter().take(if helpful { NAMES } else { 0 })).err()
    }
}
