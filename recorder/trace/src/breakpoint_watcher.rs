use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use statescope_core::{Chart, Nanos, Record, StateId};
use wildmatch::WildMatch;

use crate::{
    Breakpoint, ChartId, Condition, Frame, Gap, GuardValues, Hit, MachineId, Replica, SnapshotReason, Visitor, When,
    World,
};

/// A [`Visitor`] that finds where breakpoints are met, in a running game or in a recorded trace.
///
/// A machine hits a breakpoint at most once a frame.
#[derive(Clone, Debug, Default)]
pub struct BreakpointWatcher {
    breakpoints: Vec<Breakpoint>,
    patterns: Vec<WildMatch>,
    /// Each with its position, and the value at which it is met.
    conditions: Vec<(usize, Condition, bool)>,
    charts: FxHashMap<ChartId, ResolvedBreakpoints>,
    frame: Frame,
    /// The conditions that were met at the end of the last frame, by position.
    holding: FxHashSet<(MachineId, usize)>,
    guards: GuardValues,
    /// Each expected state, and the last frame for it.
    expected: FxHashMap<MachineId, Vec<(StateId, Frame)>>,
    in_frame: FxHashSet<(MachineId, usize)>,
    hits: Vec<Hit>,
}

/// The breakpoints in the ids of one chart.
#[derive(Clone, Debug)]
struct ResolvedBreakpoints {
    chart: Arc<Chart>,
    /// By position, the state that the breakpoint names, if the chart has it.
    states: Vec<Option<StateId>>,
}

impl BreakpointWatcher {
    /// Watches for these breakpoints.
    pub fn new(breakpoints: Vec<Breakpoint>) -> Self {
        let patterns = breakpoints.iter().map(|breakpoint| WildMatch::new(&breakpoint.machine)).collect();
        let conditions = breakpoints.iter().enumerate().filter_map(|(index, breakpoint)| match &breakpoint.on {
            When::Condition(text) => Some((index, Condition::new(text), true)),
            When::Always(text) => Some((index, Condition::new(text), false)),
            _ => None,
        });
        Self { conditions: conditions.collect(), breakpoints, patterns, ..Self::default() }
    }
    /// What it watches for.
    pub fn breakpoints(&self) -> &[Breakpoint] {
        &self.breakpoints
    }

    /// The hits so far, in order.
    pub fn hits(&self) -> &[Hit] {
        &self.hits
    }

    /// Takes the hits so far.
    pub fn take_hits(&mut self) -> Vec<Hit> {
        std::mem::take(&mut self.hits)
    }

    /// Watches a run that has come as far as `world`. A condition that is met there is not hit.
    pub fn starting_at(breakpoints: Vec<Breakpoint>, world: &World) -> Self {
        let mut watch = Self { frame: world.frame, ..Self::new(breakpoints) };
        watch.end_frame(world);
        Self { hits: Vec::new(), in_frame: FxHashSet::default(), ..watch }
    }

    /// Whether a record can matter to any breakpoint.
    #[inline]
    pub fn is_relevant(record: Record) -> bool {
        use Record::{Checked, Enter, Exit, Expected, Looped, Reading, Sent};
        matches!(
            record,
            Enter { .. } | Exit { .. } | Sent { .. } | Looped | Expected { .. } | Checked { .. } | Reading { .. }
        )
    }

    fn resolve(&mut self, machine: &Replica) {
        let chart = &machine.chart;
        if self.charts.get(&machine.chart_id).is_some_and(|known| Arc::ptr_eq(&known.chart, chart)) {
            return;
        }
        // A game that keeps building charts must not have them all kept.
        if self.charts.len() >= 1024 {
            self.charts.clear();
        }
        let state = |breakpoint: &Breakpoint| match &breakpoint.on {
            When::Enter(path) | When::Exit(path) => chart.find(path).ok(),
            _ => None,
        };
        let states = self.breakpoints.iter().map(state).collect();
        self.charts.insert(machine.chart_id, ResolvedBreakpoints { chart: Arc::clone(chart), states });
    }

    /// Notes a hit for each of the machine's breakpoints that `is_met`.
    fn add_hits(&mut self, machine: &Replica, is_met: impl Fn(&When, Option<StateId>) -> bool) {
        self.resolve(machine);
        for (index, &state) in self.charts[&machine.chart_id].states.iter().enumerate() {
            if is_met(&self.breakpoints[index].on, state)
                && self.patterns[index].matches(&machine.name)
                && self.in_frame.insert((machine.id, index))
            {
                self.hits.push(Hit { frame: self.frame, machine: machine.id, breakpoint: index });
            }
        }
    }

    fn judge_conditions(&mut self, machine: &Replica) {
        for (index, condition, wanted) in &mut self.conditions {
            let key = (machine.id, *index);
            // A guard in code counts with its last answer, however old.
            let is_met = !machine.snapshot.active.is_empty()
                && condition.holds(machine, None, &self.guards, Frame(0)) == Some(*wanted)
                && self.patterns[*index].matches(&machine.name);
            if !is_met {
                self.holding.remove(&key);
            } else if self.holding.insert(key) && self.in_frame.insert(key) {
                self.hits.push(Hit { frame: self.frame, machine: machine.id, breakpoint: *index });
            }
        }
    }

    fn judge_expectations(&mut self, machine: &Replica, until: Frame) {
        let Some(expected) = self.expected.get_mut(&machine.id) else { return };
        expected.retain(|(state, _)| !machine.snapshot.is_active(&machine.chart, *state));
        let missed = expected.extract_if(.., |(_, last)| *last <= self.frame.max(until)).count();
        if expected.is_empty() {
            self.expected.remove(&machine.id);
        }
        if missed > 0 {
            self.add_hits(machine, |on, _| *on == When::MissedExpectation);
        }
    }
}

impl Visitor for BreakpointWatcher {
    fn begin_frame(&mut self, frame: Frame, _: Nanos) {
        self.frame = frame;
        self.in_frame.clear();
    }

    fn end_frame(&mut self, world: &World) {
        if !self.conditions.is_empty() {
            world.machines().for_each(|machine| self.judge_conditions(machine));
        }
        if !self.expected.is_empty() {
            world.machines().for_each(|machine| self.judge_expectations(machine, world.until));
        }
    }

    #[inline]
    fn record(&mut self, machine: &Replica, record: Record) {
        match record {
            _ if self.breakpoints.is_empty() => {}
            Record::Enter { state, .. } => {
                self.add_hits(machine, |on, own| matches!(on, When::Enter(_)) && own == Some(state))
            }
            Record::Exit { state } => {
                self.add_hits(machine, |on, own| matches!(on, When::Exit(_)) && own == Some(state))
            }
            Record::Sent { kind, .. } => {
                let name = machine.chart.event_name(kind);
                self.add_hits(machine, |on, _| matches!(on, When::Event(own) if Some(own.as_str()) == name));
            }
            Record::Looped => self.add_hits(machine, |on, _| *on == When::Loop),
            Record::Expected { state, within } => {
                // A game may repeat an expectation in every frame; the earliest deadline is the one to miss.
                let (expected, last) = (self.expected.entry(machine.id).or_default(), self.frame.plus(within.into()));
                match expected.iter_mut().find(|(own, _)| *own == state) {
                    Some((_, earlier)) => *earlier = last.min(*earlier),
                    None => expected.push((state, last)),
                }
            }
            _ if !self.conditions.is_empty() => self.guards.record(self.frame, machine, record),
            _ => {}
        }
    }

    fn snapshot(&mut self, machine: &Replica, reason: SnapshotReason) {
        // What is kept of the machine has the ids of its old chart.
        if reason == SnapshotReason::ChartChanged {
            self.expected.remove(&machine.id);
            self.guards.forget(machine.id);
        }
    }

    fn destroyed(&mut self, machine: &Replica) {
        self.expected.remove(&machine.id);
        self.guards.forget(machine.id);
        for (index, ..) in &self.conditions {
            self.holding.remove(&(machine.id, *index));
        }
    }

    /// What was not seen is not reported as missed.
    fn lost(&mut self, machine: &Replica, _: Gap) {
        self.destroyed(machine);
    }
}
