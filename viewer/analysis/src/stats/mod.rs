//! Coverage, time in state and event outcomes.
//!
//! A [`Usage`] counts by the ids of one chart. Its [`Table`] has names instead, so tables of many traces can be merged.

mod table;

use std::sync::Arc;

use rustc_hash::FxHashMap;
use statescope_core::{Chart, EventKind, Fate, Nanos, RuleId, StateId};
use statescope_recorder::{ChartId, Frame, Gap, MachineId};

pub use self::table::{EventRow, RuleRow, StateRow, Table, merge};
use crate::facts::{self, Fact, Listener, RuleResult, Stamp, Subject};
use crate::{MachineFilter, Outcome, Trace};

/// What every machine of a trace did.
#[derive(Clone, Debug, Default)]
pub struct Stats {
    /// In order of appearance.
    pub machines: Vec<(Subject, Usage)>,
    /// The frames from which records are missing. What happened in a gap is not counted.
    pub gaps: Vec<Frame>,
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
}

/// Defines counts that add up field by field.
macro_rules! counts {
    ($(#[$doc:meta])* $name:ident { $($(#[$field_doc:meta])* $field:ident: $ty:ty,)* }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
        pub struct $name {$($(#[$field_doc])* pub $field: $ty,)*}

        impl std::ops::AddAssign for $name {
            fn add_assign(&mut self, other: Self) {
                $(self.$field = self.$field.plus(other.$field);)*
            }
        }
    };
}

/// A sum that stops at its limit, as a trace may claim any frame and any time.
trait Plus {
    fn plus(self, other: Self) -> Self;
}

impl Plus for u64 {
    fn plus(self, other: Self) -> Self {
        self.saturating_add(other)
    }
}

impl Plus for Nanos {
    fn plus(self, other: Self) -> Self {
        self + other
    }
}

counts! {
    /// How much a state was used.
    StateCounts {
        /// Stays in it, with those that were under way when the trace began.
        visits: u64,
        /// Frames from each entry to its exit.
        frames: u64,
        /// The game's time over those frames.
        time: Nanos,
    }
}

counts! {
    /// What came of a rule.
    RuleCounts {
        /// How often it took effect.
        won: u64,
        /// How often it lost arbitration, or met a lock.
        lost: u64,
        /// How often its guard was false for an event or a timer.
        refused: u64,
    }
}

counts! {
    /// How the events of one name ended.
    EventCounts {
        /// A rule or code took them.
        consumed: u64,
        /// No state wanted them.
        ignored: u64,
        /// Their rules lost arbitration.
        lost: u64,
        /// They were held too long.
        expired: u64,
        /// They were cancelled, superseded or refused.
        dropped: u64,
        /// How often one was held on the way. This is no ending.
        held: u64,
    }
}

impl EventCounts {
    /// How many ended.
    pub fn total(&self) -> u64 {
        self.consumed + self.ignored + self.lost + self.expired + self.dropped
    }

    fn count(&mut self, outcome: Outcome) {
        *match outcome {
            Outcome::Waiting | Outcome::Kept(_) => return,
            Outcome::Held(_) => &mut self.held,
            Outcome::Settled(Fate::Consumed) => &mut self.consumed,
            Outcome::Settled(Fate::Ignored) => &mut self.ignored,
            Outcome::Settled(Fate::Lost) => &mut self.lost,
            Outcome::Settled(Fate::Expired) => &mut self.expired,
            Outcome::Settled(_) => &mut self.dropped,
        } += 1;
    }
}

/// Counts a whole trace in one pass.
pub fn stats(trace: &Trace) -> Stats {
    let mut stats = Stats::default();
    facts::tell(trace, &mut stats);
    stats
}

impl Stats {
    /// One machine's use of its latest chart.
    pub fn of_machine(&self, machine: MachineId) -> Option<&Usage> {
        self.machines.iter().rfind(|(who, _)| who.id == machine).map(|(_, usage)| usage)
    }

    /// The sum over all machines of a chart.
    pub fn of_chart(&self, chart: ChartId) -> Option<Usage> {
        self.by_chart(&MachineFilter::default()).into_iter().find_map(|(id, usage)| (id == chart).then_some(usage))
    }

    /// For each chart, the sum over its machines that `machines` picks.
    pub fn by_chart(&self, machines: &MachineFilter) -> Vec<(ChartId, Usage)> {
        let mut charts = std::collections::BTreeMap::<ChartId, Usage>::new();
        for (who, usage) in self.machines.iter().filter(|(who, _)| machines.matches(&who.name)) {
            charts.entry(who.chart_id).and_modify(|sum| sum.add(usage)).or_insert_with(|| usage.clone());
        }
        charts.into_iter().collect()
    }

    /// A table for each name of a chart.
    pub fn tables(&self, machines: &MachineFilter) -> Vec<Table> {
        merge(self.by_chart(machines).iter().map(|(_, usage)| usage.table()))
    }
}

impl Usage {
    fn add(&mut self, other: &Self) {
        self.machines += other.machines;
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
    fn fact(&mut self, at: Stamp, who: &Subject, fact: Fact) {
        match fact {
            Fact::Appeared => {
                let (chart, (states, rules, events)) = (Arc::clone(&who.chart), Default::default());
                self.machines.push((who.clone(), Usage { chart, machines: 1, states, rules, events }));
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
                } += 1;
            }
            Fact::Event { kind, outcome, .. } => {
                self.machines[who.index].1.events.entry(kind).or_default().count(outcome)
            }
            _ => {}
        }
    }

    fn gap(&mut self, at: Stamp, _: Gap) {
        if self.gaps.last() != Some(&at.frame) {
            self.gaps.push(at.frame);
        }
    }
}
