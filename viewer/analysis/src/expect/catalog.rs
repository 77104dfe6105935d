//! Which expectations are about which machines, so that no machine is compared with them all.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use indexmap::IndexMap;
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;
use statescope_core::Problem;
use statescope_trace::{ChartId, Frame, MachineId, Replica};

use super::Expectation;
use super::bind::Binder;
use crate::MachineFilter;
use crate::coverage::{self, Coverage, Unseen};

/// This many names of machines are enough to suggest one, and a long run's must not pile up.
const NAMES: usize = 1000;

/// Positions among the expectations, or among the groups.
type Positions = SmallVec<[usize; 4]>;

/// The chart is none for machines whose state the trace never shows.
pub(super) type UnseenByChart = Vec<(Option<ChartId>, Vec<Unseen>)>;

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
    invariants: Vec<usize>,
    machines: BTreeSet<MachineId>,
    /// The charts of all machines that it has picked.
    charts: FxHashSet<ChartId>,
    /// Whether it has picked a machine whose state was unknown.
    has_unknown: bool,
}

impl Catalog {
    pub fn new(expectations: &[Expectation]) -> Self {
        let mut groups = IndexMap::<_, Group>::new();
        for (index, Expectation { machine, on, frame, never, always, .. }) in expectations.iter().enumerate() {
            let new = || Group { filter: MachineFilter::new(machine.as_deref()), ..Group::default() };
            let group = groups.entry(machine.clone()).or_insert_with(new);
            group.all.push(index);
            group.nevers.extend((!never.is_empty()).then_some(index));
            group.invariants.extend(always.as_ref().map(|_| index));
            if let Some(event) = on {
                group.on_events.entry(event.clone()).or_default().entry(*frame).or_default().push(index);
            }
        }
        let wide = (0..groups.len()).filter(|&group| groups[group].filter.whole_name().is_none()).collect();
        Self { binders: expectations.iter().cloned().map(Binder::new).collect(), groups, wide, ..Self::default() }
    }

    /// Files a machine under its groups. Returns whether it is new.
    pub fn add_machine(&mut self, machine: &Replica) -> bool {
        let is_new = !self.groups_of.contains_key(&machine.id);
        if is_new {
            self.groups_of.insert(machine.id, self.groups_named(&machine.name));
            self.add_name(&machine.name);
        }
        for &position in &self.groups_of[&machine.id] {
            let group = &mut self.groups[position];
            group.machines.insert(machine.id);
            // A misspelt state is found even if its expectation never applies.
            if group.charts.insert(machine.chart_id) {
                for &index in &group.all {
                    self.binders[index].add_chart(machine);
                }
            }
        }
        is_new
    }

    /// Notes a machine whose state is unknown, so that its name is not taken for a misspelling.
    pub fn add_unknown(&mut self, name: &Arc<str>) {
        for position in self.groups_named(name) {
            self.groups[position].has_unknown = true;
        }
        self.add_name(name);
    }

    fn add_name(&mut self, name: &Arc<str>) {
        if self.names.len() < NAMES {
            self.names.insert(Arc::clone(name));
        }
    }

    fn groups_named(&self, name: &str) -> Positions {
        let named = self.groups.get_index_of(&Some(name.to_owned())).filter(|group| !self.wide.contains(group));
        self.wide.iter().copied().filter(|&group| self.groups[group].filter.matches(name)).chain(named).collect()
    }

    /// For each expectation's `machine`, what the trace does not show of the machines that it names, by their charts.
    pub fn unseen_by_pattern(&self, coverage: &Coverage) -> FxHashMap<&Option<String>, UnseenByChart> {
        let mut groups = FxHashMap::<usize, BTreeMap<Option<ChartId>, Vec<&Unseen>>>::default();
        for (_, machine) in coverage.machines() {
            for group in self.groups_named(&machine.name) {
                groups.entry(group).or_default().entry(machine.chart).or_default().extend(&machine.unseen);
            }
        }
        let merged = groups.into_iter().filter_map(|(group, charts)| {
            let charts = charts.into_iter().map(|(chart, unseen)| (chart, coverage::merge(unseen)));
            Some((self.groups.get_index(group)?.0, charts.collect()))
        });
        merged.collect()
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

    /// A machine's `always` expectations.
    pub fn invariants(&self, machine: MachineId) -> impl Iterator<Item = usize> {
        self.groups_of(machine).flat_map(|group| &group.invariants).copied()
    }

    /// The machines that an expectation is about now.
    pub fn machines(&self, expectation: usize) -> Vec<MachineId> {
        self.group(expectation).machines.iter().copied().collect()
    }

    /// The problem, if an expectation's `machine` has picked none. It comes with a suggestion if `helpful`.
    pub fn unmatched(&self, expectation: usize, helpful: bool) -> Option<Problem> {
        let group = Some(self.group(expectation)).filter(|group| group.charts.is_empty() && !group.has_unknown)?;
        group.filter.require(self.names.iter().take(if helpful { NAMES } else { 0 })).err()
    }
}
