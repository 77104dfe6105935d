use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};
use statescope_core::expr::Expr;
use statescope_core::{Chart, Nanos, Record, StateId, Symbol};
use wildmatch::WildMatch;

use crate::{Breakpoint, ChartId, Frame, Gap, Hit, MachineId, Replica, Visitor, When, World};

/// A [`Visitor`] that finds where breakpoints are met, in a running game or in a recorded trace.
///
/// A machine hits a breakpoint at most once a frame.
#[derive(Clone, Debug, Default)]
pub struct BreakpointWatcher {
    breakpoints: Vec<Breakpoint>,
    patterns: Vec<WildMatch>,
    has_conditions: bool,
    charts: FxHashMap<ChartId, ResolvedBreakpoints>,
    frame: Frame,
    /// The conditions that held at the end of the last frame, by position.
    holding: FxHashSet<(MachineId, usize)>,
    /// The guards in code whose last answer was yes.
    guards: FxHashSet<(MachineId, Symbol)>,
    /// Each expected state, and the last frame for it.
    expected: FxHashMap<MachineId, Vec<(StateId, Frame)>>,
    in_frame: FxHashSet<(MachineId, usize)>,
    hits: Vec<Hit>,
}

/// The breakpoints in the ids of one chart.
#[derive(Clone, Debug)]
struct ResolvedBreakpoints {
    chart: Arc<Chart>,
    /// How many names the chart had, as a condition may mention one that turns up later.
    names: (usize, usize),
    tests: Vec<ResolvedTarget>,
}

#[derive(Clone, Debug)]
enum ResolvedTarget {
    State(StateId),
    Condition(Expr),
    /// It needs no ids, or the chart lacks them.
    None,
}

impl BreakpointWatcher {
    /// Watches for these breakpoints.
    pub fn new(breakpoints: Vec<Breakpoint>) -> Self {
        let patterns = breakpoints.iter().map(|breakpoint| WildMatch::new(&breakpoint.machine)).collect();
        let has_conditions = breakpoints.iter().any(|breakpoint| matches!(breakpoint.on, When::Condition(_)));
        Self { breakpoints, patterns, has_conditions, ..Self::default() }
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

    /// Watches a run that has come as far as `world`. A condition that holds there is not hit.
    pub fn starting_at(breakpoints: Vec<Breakpoint>, world: &World) -> Self {
        let mut watch = Self { frame: world.frame, ..Self::new(breakpoints) };
        watch.end_frame(world);
        Self { hits: Vec::new(), in_frame: FxHashSet::default(), ..watch }
    }

    /// Whether a record can matter to any breakpoint.
    #[inline]
    pub fn is_relevant(record: Record) -> bool {
        use Record::{Checked, Enter, Exit, Expected, Looped, Sent};
        matches!(record, Enter { .. } | Exit { .. } | Sent { .. } | Looped | Expected { .. } | Checked { .. })
    }

    fn resolve(&mut self, machine: &Replica) {
        let chart = &machine.chart;
        let names = if self.has_conditions { chart.name_counts() } else { (0, 0) };
        if self
            .charts
            .get(&machine.chart_id)
            .is_some_and(|known| Arc::ptr_eq(&known.chart, chart) && known.names == names)
        {
            return;
        }
        // A game that keeps building charts must not have them all kept.
        if self.charts.len() >= 1024 {
            self.charts.clear();
        }
        let test = |breakpoint: &Breakpoint| match &breakpoint.on {
            When::Enter(path) | When::Exit(path) => {
                chart.find(path).map_or(ResolvedTarget::None, ResolvedTarget::State)
            }
            When::Condition(text) => {
                Expr::condition(text, chart).map_or(ResolvedTarget::None, ResolvedTarget::Condition)
            }
            _ => ResolvedTarget::None,
        };
        let tests = self.breakpoints.iter().map(test).collect();
        self.charts.insert(machine.chart_id, ResolvedBreakpoints { chart: Arc::clone(chart), names, tests });
    }

    /// Notes a hit for each of the machine's breakpoints that `is_met`.
    fn add_hits(&mut self, machine: &Replica, is_met: impl Fn(&When, &ResolvedTarget) -> bool) {
        self.resolve(machine);
        for (index, test) in self.charts[&machine.chart_id].tests.iter().enumerate() {
            if is_met(&self.breakpoints[index].on, test)
                && self.patterns[index].matches(&machine.name)
                && self.in_frame.insert((machine.id, index))
            {
                self.hits.push(Hit { frame: self.frame, machine: machine.id, breakpoint: index });
            }
        }
    }

    fn judge_conditions(&mut self, machine: &Replica) {
        self.resolve(machine);
        for (index, test) in self.charts[&machine.chart_id].tests.iter().enumerate() {
            let (ResolvedTarget::Condition(expr), key) = (test, (machine.id, index)) else { continue };
            let guard = |name| self.guards.contains(&(machine.id, name));
            let holds = !machine.snapshot.active.is_empty()
                && expr.holds(&mut machine.snapshot.env(&machine.chart, StateId::ROOT, None, guard))
                && self.patterns[index].matches(&machine.name);
            if !holds {
                self.holding.remove(&key);
            } else if self.holding.insert(key) && self.in_frame.insert(key) {
                self.hits.push(Hit { frame: self.frame, machine: machine.id, breakpoint: index });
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
        if self.has_conditions {
            world.machines().for_each(|machine| self.judge_conditions(machine));
        }
        if !self.expected.is_empty() {
            world.machines().for_each(|machine| self.judge_expectations(machine, world.until));
        }
    }

    #[inline]
    fn record(&mut self, machine: &Replica, record: Record) {
        let is = |test: &ResolvedTarget, state| matches!(test, ResolvedTarget::State(own) if *own == state);
        match record {
            _ if self.breakpoints.is_empty() => {}
            Record::Enter { state, .. } => {
                self.add_hits(machine, |on, test| matches!(on, When::Enter(_)) && is(test, state))
            }
            Record::Exit { state } => self.add_hits(machine, |on, test| matches!(on, When::Exit(_)) && is(test, state)),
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
            Record::Checked { guard, holds, .. } if self.has_conditions => {
                let key = (machine.id, guard);
                _ = if holds { self.guards.insert(key) } else { self.guards.remove(&key) };
            }
            _ => {}
        }
    }

    fn destroyed(&mut self, machine: &Replica) {
        self.expected.remove(&machine.id);
        if self.has_conditions {
            (0..self.breakpoints.len()).for_each(|index| _ = self.holding.remove(&(machine.id, index)));
            let guards = machine.chart.guard_names().filter_map(|name| machine.chart.known_symbol(name));
            guards.for_each(|guard| _ = self.guards.remove(&(machine.id, guard)));
        }
    }

    /// What was not seen is not reported as missed.
    fn lost(&mut self, machine: &Replica, _: Gap) {
        self.destroyed(machine);
    }
}
