use std::sync::Arc;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use statescope_core::expr::{Env, Expr};
use statescope_core::memory::Memory;
use statescope_core::{Chart, EventId, Nanos, Problem, StateId, Symbol, Value};

use crate::{ChartId, Frame, GuardValues, ReadingLabels, Replica};

/// With more guards in code that have not run, their combinations are not tried.
const MOST_OPEN_GUARDS: usize = 6;
/// A game that keeps building charts must not have them all kept.
const MOST_CHARTS: usize = 1024;

/// An expression that a user asks of machines: in a search, a breakpoint or an expectation.
///
/// Besides a chart's own names it can use the labels of the values that its guards in code report.
#[derive(Clone, Debug)]
pub struct Condition {
    text: String,
    charts: FxHashMap<ChartId, Parsed>,
}

#[derive(Clone, Debug)]
struct Parsed {
    chart: Arc<Chart>,
    /// How many symbols and labels there were, as the text may mention one that turns up later.
    names: (usize, usize),
    expr: Result<Expr, Problem>,
    has_ever_failed: bool,
}

impl Condition {
    /// It is parsed for each chart that it meets.
    pub fn new(text: impl Into<String>) -> Self {
        Self { text: text.into(), charts: FxHashMap::default() }
    }

    /// The expression for a machine's chart, or why it does not fit.
    pub fn parse(&mut self, machine: &Replica, labels: &ReadingLabels) -> Result<&Expr, &Problem> {
        let chart = &machine.chart;
        let names = (chart.name_counts().1, labels.count());
        let earlier = self.charts.get(&machine.chart_id);
        if !earlier.is_some_and(|parsed| parsed.names == names && Arc::ptr_eq(&parsed.chart, chart)) {
            let expr = Expr::condition_with(&self.text, chart, labels.of(chart));
            let has_ever_failed = expr.is_err() || earlier.is_some_and(|parsed| parsed.has_ever_failed);
            if self.charts.len() >= MOST_CHARTS {
                self.charts.clear();
            }
            self.charts.insert(machine.chart_id, Parsed { chart: Arc::clone(chart), names, expr, has_ever_failed });
        }
        self.charts[&machine.chart_id].expr.as_ref()
    }

    /// Whether it was asked before one of its labels had turned up. It had no answer then, so ask again from the start.
    pub fn was_asked_too_early(&self, labels: &ReadingLabels) -> bool {
        self.charts.values().filter(|parsed| parsed.has_ever_failed).any(|Parsed { chart, .. }| {
            Expr::condition_with(&self.text, chart, labels.of(chart)).is_ok()
                && Expr::condition(&self.text, chart).is_err()
        })
    }

    /// Whether it holds while `event` is offered. None if it does not fit the chart, or depends on a guard in code that
    /// has not run in or after the frame `since`.
    pub fn holds(
        &mut self,
        machine: &Replica,
        event: Option<EventId>,
        values: &GuardValues,
        since: Frame,
    ) -> Option<bool> {
        let expr = self.parse(machine, &values.labels).ok()?;
        let open: SmallVec<[Symbol; 4]> =
            expr.guards().filter(|&guard| values.answer(machine.id, guard, since).is_none()).collect();
        let assuming = |bits: u32| {
            let assumed = |guard| open.iter().position(|&other| other == guard).is_some_and(|bit| bits >> bit & 1 == 1);
            let mut env = ConditionEnv::new(machine, event, values, since, assumed);
            let holds = expr.holds(&mut env);
            (!env.lacks_reading).then_some(holds)
        };
        let holds = assuming(0).filter(|_| open.len() <= MOST_OPEN_GUARDS)?;
        (1..1 << open.len()).all(|bits| assuming(bits) == Some(holds)).then_some(holds)
    }

    /// What an expression of a condition sees. A guard that has not run counts as false, and a missing value as NaN.
    pub fn env<'a>(machine: &'a Replica, values: &'a GuardValues, since: Frame) -> impl Env + 'a {
        ConditionEnv::new(machine, None, values, since, |_| false)
    }
}

struct ConditionEnv<'a, E> {
    inner: E,
    readings: (&'a Replica, &'a GuardValues, Frame),
    lacks_reading: bool,
}

impl<'a> ConditionEnv<'a, ()> {
    fn new(
        machine: &'a Replica,
        event: Option<EventId>,
        values: &'a GuardValues,
        since: Frame,
        assumed: impl Fn(Symbol) -> bool + 'a,
    ) -> ConditionEnv<'a, impl Env + 'a> {
        let answer = move |guard| values.answer(machine.id, guard, since).unwrap_or_else(|| assumed(guard));
        let inner = machine.snapshot.env(&machine.chart, StateId::ROOT, event, answer);
        ConditionEnv { inner, readings: (machine, values, since), lacks_reading: false }
    }
}

impl<E: Env> Env for ConditionEnv<'_, E> {
    fn memory(&self) -> &Memory {
        self.inner.memory()
    }

    fn event(&self) -> Option<EventId> {
        self.inner.event()
    }

    fn event_name(&self) -> Option<Symbol> {
        self.inner.event_name()
    }

    fn is_active(&self, state: StateId) -> bool {
        self.inner.is_active(state)
    }

    fn elapsed(&self) -> Nanos {
        self.inner.elapsed()
    }

    fn guard(&mut self, name: Symbol) -> bool {
        self.inner.guard(name)
    }

    fn reading(&mut self, label: Symbol) -> Value {
        let (machine, values, since) = self.readings;
        let value = values.reading(machine.id, label, since);
        self.lacks_reading |= value.is_none();
        value.unwrap_or(Value::Float(f64::NAN))
    }
}
