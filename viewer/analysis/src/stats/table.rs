//! Statistics by name.

use std::hash::Hash;

use indexmap::map::{Entry, IndexMap};
use rustc_hash::FxHashMap;
use serde_json::{Value, json};
use statescope_core::{EventKind, RuleId, StateId};

use super::{EventCounts, RuleCounts, StateCounts, Usage};
use crate::names;

/// Every state, rule and event of a chart with its counts, used or not.
#[derive(Clone, Debug, PartialEq)]
pub struct Table {
    /// The chart's name.
    pub chart: String,
    /// The name of its machines, if it is of one name only.
    pub machine: Option<String>,
    /// How many machines were counted.
    pub machines: usize,
    /// In chart order, without the root and history nodes.
    pub states: Vec<StateRow>,
    /// In declared order.
    pub rules: Vec<RuleRow>,
    /// Those that the chart mentions or a machine received.
    pub events: Vec<EventRow>,
    /// The root's counts: for how long the machines ran.
    pub life: StateCounts,
}

/// A state's line. In a merged table, `id` is from the first chart that has the state.
#[derive(Clone, Debug, PartialEq)]
#[allow(missing_docs)]
pub struct StateRow {
    pub id: StateId,
    pub path: String,
    pub counts: StateCounts,
}

/// A rule's line.
#[derive(Clone, Debug, PartialEq)]
#[allow(missing_docs)]
pub struct RuleRow {
    pub id: RuleId,
    /// The path of its state.
    pub source: String,
    /// The rule in words.
    pub rule: String,
    pub counts: RuleCounts,
}

/// The line of the events of one name.
#[derive(Clone, Debug, PartialEq)]
#[allow(missing_docs)]
pub struct EventRow {
    pub name: String,
    pub counts: EventCounts,
}

impl Usage {
    /// Its table without the machines and visits that the chart before a reload has counted.
    pub(super) fn table_to_merge(&self) -> Table {
        let (mut table, carried) = (self.table(), |state| self.carried_over.get(&state).copied().unwrap_or(0));
        table.machines -= carried(StateId::ROOT) as usize;
        table.life.visits -= carried(StateId::ROOT);
        table.states.iter_mut().for_each(|row| row.counts.visits -= carried(row.id));
        table
    }

    /// The counts with names for ids.
    pub fn table(&self) -> Table {
        let chart = &self.chart;
        let of_state = |state| self.states.get(&state).copied().unwrap_or_default();
        let states = chart.states()[1..].iter().filter(|&&state| !chart.is_history(state));
        let rules = chart.rules().map(|id| RuleRow {
            id,
            source: chart.place(chart.rule(id).source),
            rule: chart.describe_rule(id),
            counts: self.rules.get(&id).copied().unwrap_or_default(),
        });
        let events = names::events(chart).enumerate().filter(|(_, name)| *name != "*").map(|(kind, name)| EventRow {
            name: name.to_owned(),
            counts: self.events.get(&EventKind::at(kind)).copied().unwrap_or_default(),
        });
        Table {
            chart: chart.name().to_owned(),
            machine: None,
            machines: self.machines,
            states: states.map(|&id| StateRow { id, path: chart.path(id), counts: of_state(id) }).collect(),
            rules: rules.collect(),
            events: events.collect(),
            life: of_state(StateId::ROOT),
        }
    }
}

impl Table {
    /// How many of its states were visited.
    pub fn states_visited(&self) -> usize {
        self.states.iter().filter(|row| row.counts.visits > 0).count()
    }

    /// How many of its rules won.
    pub fn rules_run(&self) -> usize {
        self.rules.iter().filter(|row| row.counts.won > 0).count()
    }

    /// The part of the machines' frames that they spent in a state, from 0 to 1.
    pub fn share(&self, row: &StateRow) -> f64 {
        row.counts.frames as f64 / self.life.frames.max(1) as f64
    }

    fn add(&mut self, other: Self) {
        self.machines += other.machines;
        self.life += other.life;
        add_rows(&mut self.states, other.states, |row| row.path.clone(), |sum, row| sum.counts += row.counts);
        let rule_key = |row: &RuleRow| (row.source.clone(), row.rule.clone());
        add_rows(&mut self.rules, other.rules, rule_key, |sum, row| sum.counts += row.counts);
        add_rows(&mut self.events, other.events, |row| row.name.clone(), |sum, row| sum.counts += row.counts);
    }

    /// The table as `stats --json` prints it.
    pub fn to_json(&self) -> Value {
        let states = self.states.iter().map(|row| {
            let StateCounts { visits, frames, time } = row.counts;
            json!({"state": row.path, "visits": visits, "frames": frames, "seconds": time.as_secs()})
        });
        let rules = self.rules.iter().map(|RuleRow { source, rule, counts, .. }| {
            let RuleCounts { won, lost, refused, unknown } = counts;
            json!({"source": source, "rule": rule, "won": won, "lost": lost, "refused": refused, "unknown": unknown})
        });
        let events = self.events.iter().map(|row| {
            let EventCounts { consumed, ignored, lost, expired, dropped, unknown, held } = row.counts;
            json!({
                "event": row.name, "total": row.counts.total(), "consumed": consumed, "ignored": ignored,
                "lost": lost, "expired": expired, "dropped": dropped, "unknown": unknown, "held": held,
            })
        });
        json!({
            "chart": self.chart,
            "machine": self.machine,
            "machines": self.machines,
            "coverage": {
                "states": self.states.len(), "states_visited": self.states_visited(),
                "rules": self.rules.len(), "rules_run": self.rules_run(),
            },
            "states": states.collect::<Value>(),
            "rules": rules.collect::<Value>(),
            "events": events.collect::<Value>(),
        })
    }
}

/// Adds up the tables that share their names, matching their lines by name too.
pub fn merge(tables: impl IntoIterator<Item = Table>) -> Vec<Table> {
    let mut merged = IndexMap::<_, Table>::new();
    for table in tables {
        match merged.entry((table.chart.clone(), table.machine.clone())) {
            Entry::Occupied(sum) => sum.into_mut().add(table),
            Entry::Vacant(place) => _ = place.insert(table),
        }
    }
    merged.into_values().collect()
}

/// Rows that share a key, as two rules can, are matched in order.
fn add_rows<R, K: Hash + Eq>(sums: &mut Vec<R>, rows: Vec<R>, key: impl Fn(&R) -> K, add: impl Fn(&mut R, R)) {
    let mut positions = FxHashMap::<K, Vec<usize>>::default();
    sums.iter().enumerate().rev().for_each(|(position, sum)| positions.entry(key(sum)).or_default().push(position));
    for row in rows {
        match positions.get_mut(&key(&row)).and_then(Vec::pop) {
            Some(position) => add(&mut sums[position], row),
            None => sums.push(row),
        }
    }
}
