//! Coverage, time in state and event outcomes.
//!
//! A [`Usage`] counts by the ids of one chart. Its [`Table`] has names instead, so tables of many traces can be merged.

mod counts;
mod table;

use std::hash::Hash;
use std::sync::Arc;

use indexmap::IndexMap;
use rustc_hash::FxHashMap;
use statescope_core::{Chart, EventKind, RuleId, StateId};
use statescope_trace::{ChartId, MachineId};

pub use self::counts::{EventCounts, RuleCounts, StateCounts};
pub use self::table::{EventRow, RuleRow, StateRow, Table, merge};
use crate::coverage::Coverage;
use crate::facts::{self, Fact, FactBuilder, Listener, RuleResult, Subject, Timestamp};
use crate::{IncrementalDecoder, MachineFilter, Trace};

/// What every machine of a trace did.
#[derive(Clone, Debug, Default)]
pub struct Stats {
    /// In order of appearance.
    pub machines: Vec<(Subject, Usage)>,
    /// What the trace does not show, and what is therefore not counted.
    pub coverage: Coverage,
    /// The machine that has just been reloaded, while the states that it is found in are listed.
    reloaded: Option<usize>,
}

/// What one or more machines did with their chart. Whatever is not listed never happened.
#[derive(Clone, Debug)]
#[allow(missing_docs)]
pub struct Usage {
    pub chart: Arc<Chart>,
    pub machines: usize,
    pub states: FxHashMap<StateId, StateCounts>,
    pub rules: FxHashMap<RuleId, RuleCounts>,
    pub events: FxHashMap<EventKind, EventCounts>,
    /// How many of each state's visits began in the chart before a reload. The root's are the machines that came so.
    carried_over: FxHashMap<StateId, u64>,
}

/// Counts a whole trace in one pass.
pub fn stats(trace: &Trace) -> Stats {
    facts::replay(trace, Stats::default())
}

/// Keeps up with the counts of a trace that grows.
#[derive(Default)]
pub struct IncrementalStats(IncrementalDecoder<FactBuilder<Stats>>);

impl IncrementalStats {
    /// What [`stats`] gives, from reading only what is new. Always give it the same trace.
    pub fn stats(&mut self, trace: &Trace) -> Stats {
        self.0.catch_up(trace, || FactBuilder::new(Stats::default())).0.clone().finish(trace)
    }
}

impl Stats {
    /// One machine's use of its latest chart.
    pub fn of_machine(&self, machine: MachineId) -> Option<&Usage> {
        self.machines.iter().rfind(|(who, _)| who.id == machine).map(|(_, usage)| usage)
    }

    /// The sum over all machines of a chart.
    pub fn of_chart(&self, chart: ChartId) -> Option<Usage> {
        self.sums(|who| (who.chart_id == chart).then_some(())).pop().map(|(_, usage)| usage)
    }

    /// For each chart, the sum over its machines that `machines` picks.
    pub fn by_chart(&self, machines: &MachineFilter) -> Vec<(ChartId, Usage)> {
        self.sums(|who| machines.matches(&who.name).then_some(who.chart_id))
    }

    /// A table for each name of a chart.
    pub fn tables(&self, machines: &MachineFilter) -> Vec<Table> {
        merge(self.by_chart(machines).iter().map(|(_, usage)| usage.table_to_merge()))
    }

    /// A table for each name of a machine, and of its chart.
    pub fn tables_by_machine(&self, machines: &MachineFilter) -> Vec<Table> {
        let sums = self.sums(|who| machines.matches(&who.name).then(|| (Arc::clone(&who.name), who.chart_id)));
        merge(sums.iter().map(|((name, _), usage)| Table { machine: Some(name.to_string()), ..usage.table_to_merge() }))
    }

    /// Adds up the machines that have the same key, in order of appearance. They must share their chart.
    fn sums<K: Eq + Hash>(&self, key: impl Fn(&Subject) -> Option<K>) -> Vec<(K, Usage)> {
        let mut sums = IndexMap::<K, Usage>::new();
        for (key, usage) in self.machines.iter().filter_map(|(who, usage)| Some((key(who)?, usage))) {
            sums.entry(key).and_modify(|sum| sum.add(usage)).or_insert_with(|| usage.clone());
        }
        sums.into_iter().collect()
    }
}

impl Usage {
    fn add(&mut self, other: &Self) {
        self.machines += other.machines;
        other.carried_over.iter().for_each(|(state, count)| *self.carried_over.entry(*state).or_default() += count);
        other.states.iter().for_each(|(state, counts)| *self.states.entry(*state).or_default() += *counts);
        other.rules.iter().for_each(|(rule, counts)| *self.rules.entry(*rule).or_default() += *counts);
        other.events.iter().for_each(|(kind, counts)| *self.events.entry(*kind).or_default() += *counts);
    }

    /// Each visited leaf's frames, as a share of the most used leaf's. One that was only passed through is barely warm.
    pub fn heat(&self) -> Vec<(StateId, f32)> {
        const LEAST: f32 = 0.05;
        let leaves = self.chart.states().iter().filter(|&&state| self.chart.is_leaf(state));
        let frames = leaves.filter_map(|state| Some((*state, self.states.get(state)?.frames)));
        let most = frames.clone().map(|(_, frames)| frames).max().unwrap_or(0).max(1);
        frames.map(|(state, frames)| (state, (frames as f32 / most as f32).max(LEAST))).collect()
    }
}

impl Listener for Stats {
    #[inline]
    fn fact(&mut self, at: Timestamp, who: &Subject, fact: Fact) {
        self.reloaded.take_if(|_| !matches!(fact, Fact::FoundIn(_)));
        match fact {
            Fact::FoundIn(state) if self.reloaded == Some(who.index) => {
                *self.machines[who.index].1.carried_over.entry(state).or_default() += 1;
            }
            Fact::Appeared => {
                self.reloaded = who.is_reloaded.then_some(who.index);
                let (chart, (states, rules, events, carried_over)) = (Arc::clone(&who.chart), Default::default());
                self.machines.push((who.clone(), Usage { chart, machines: 1, states, rules, events, carried_over }));
            }
            Fact::Visit { state, since, .. } => {
                *self.machines[who.index].1.states.entry(state).or_default() +=
                    StateCounts { visits: 1, frames: at.frame.0 - since.frame.0, time: at.time - since.time };
            }
            Fact::Rule { rule, result, .. } => {
                let counts = self.machines[who.index].1.rules.entry(rule).or_default();
                *match result {
                    RuleResult::Won => &mut counts.won,
                    RuleResult::Lost(..) => &mut counts.lost,
                    RuleResult::Refused => &mut counts.refused,
                    RuleResult::Unknown => &mut counts.unknown,
                } += 1;
            }
            Fact::Event { kind, outcome, .. } => {
                self.machines[who.index].1.events.entry(kind).or_default().count(outcome)
            }
            _ => {}
        }
    }

    fn coverage(&mut self, coverage: Coverage) {
        self.coverage = coverage;
    }
}
