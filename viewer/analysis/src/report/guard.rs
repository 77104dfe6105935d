//! A guard's values beside its thresholds.

use statescope_core::def::RuleDef;
use statescope_core::expr::{Expr, Term};
use statescope_core::{Asker, Chart, Cmp, EventId, Literal, Snapshot, StateId, Symbol, Value, VarId};
use statescope_trace::{Condition, Frame, GuardValues, Replica};

/// A guard at one point of a trace.
#[derive(Clone, Debug, PartialEq)]
pub struct GuardReport {
    /// As it was written.
    pub text: String,
    /// Its result, unless that depends on code which was not run.
    pub holds: Option<bool>,
    /// What it looked at, left to right.
    pub readings: Vec<Reading>,
}

/// One value that a guard looked at.
#[derive(Clone, Debug, PartialEq)]
pub struct Reading {
    /// What it is the value of.
    pub label: String,
    /// None for a guard in code that was not run.
    pub value: Option<Literal>,
    /// What it was compared with.
    pub threshold: Option<(Cmp, Literal)>,
    /// Whether the guard's text leaves the threshold unsaid.
    pub hidden_threshold: bool,
    /// Whether it is a reason for the guard's result.
    pub decisive: bool,
}

/// One run of a guard in code.
#[derive(Clone, Debug)]
pub(super) struct Check {
    pub guard: Symbol,
    pub asker: Asker,
    pub holds: bool,
    pub readings: Vec<Reading>,
}

impl GuardReport {
    /// Evaluates `expr` for a state and an event. Of the `checks` of one guard in code, the last by `asker` counts; the last of all if that is unknown.
    pub(super) fn new(
        expr: &Expr,
        chart: &Chart,
        snapshot: &Snapshot,
        (asker, state, event): (Asker, StateId, Option<EventId>),
        checks: &[Check],
    ) -> Self {
        let is_asker = |other| other == asker || other == Asker::Unknown || asker == Asker::Unknown;
        let check = |guard| checks.iter().rfind(|check| check.guard == guard && is_asker(check.asker));
        let env =
            |unknown| snapshot.env(chart, state, event, move |guard| check(guard).map_or(unknown, |check| check.holds));
        let (low, high) = (expr.holds(&mut env(false)), expr.holds(&mut env(true)));
        let mut readings = Vec::new();
        for term in expr.explain(&mut env(false)) {
            match term.guard.map(check) {
                Some(Some(check)) if !check.readings.is_empty() => {
                    readings.extend(
                        check.readings.iter().map(|reading| Reading { decisive: term.decisive, ..reading.clone() }),
                    );
                }
                Some(None) => {
                    readings.push(Reading { value: None, decisive: low != high, ..Reading::of(&term, chart) })
                }
                _ if term.left.constant && term.right.is_none() => {}
                _ => readings.push(Reading::of(&term, chart)),
            }
        }
        Self { text: RuleDef::readable_guard(expr.text()).to_owned(), holds: (low == high).then_some(low), readings }
    }

    /// Evaluates a condition on a whole machine.
    pub fn of(expr: &Expr, chart: &Chart, snapshot: &Snapshot) -> Self {
        Self::new(expr, chart, snapshot, (Asker::Unknown, StateId::ROOT, None), &[])
    }

    /// The same for a [`Condition`] whose result is known, with what guards in code have said in or after `since`.
    pub(crate) fn of_condition(
        expr: &Expr,
        holds: bool,
        machine: &Replica,
        values: &GuardValues,
        since: Frame,
    ) -> Self {
        let terms = expr.explain(&mut Condition::env(machine, values, since));
        let has_run =
            |term: &&Term<'_>| term.guard.is_none_or(|guard| values.answer(machine.id, guard, since).is_some());
        let readings = terms.iter().filter(has_run).map(|term| Reading::of(term, &machine.chart)).collect();
        Self { text: expr.text().to_owned(), holds: Some(holds), readings }
    }

    /// The variables of `expr`, which it is a report of, that are part of a value that decided it.
    pub(crate) fn decisive_vars(&self, expr: &Expr, chart: &Chart) -> Vec<VarId> {
        let labels = || self.readings.iter().filter(|reading| reading.decisive).map(|reading| &reading.label);
        let words = || labels().flat_map(|label| label.split(|c: char| !(c.is_alphanumeric() || c == '_')));
        let mut vars: Vec<VarId> = expr.vars().filter(|&var| words().any(|word| word == chart.var_name(var))).collect();
        vars.sort_unstable();
        vars.dedup();
        vars
    }

    /// The values that decided it: `stamina is 8`.
    pub fn values(&self) -> String {
        let decisive = self.readings.iter().filter(|reading| reading.decisive);
        decisive.map(Reading::describe).collect::<Vec<_>>().join(", ")
    }

    /// Its result and the values that decided it: `false: stamina is 8`.
    pub fn describe(&self) -> String {
        let result = self.holds.map_or_else(|| "unknown".to_owned(), |holds| holds.to_string());
        match self.values() {
            values if values.is_empty() => result,
            values => format!("{result}: {values}"),
        }
    }
}

impl Reading {
    pub(super) fn reported(chart: &Chart, label: Symbol, value: Value) -> Self {
        let label = chart.symbol_text(label).unwrap_or_default().to_owned();
        Self { label, value: Some(chart.literal(value)), threshold: None, hidden_threshold: true, decisive: true }
    }

    fn of(term: &Term<'_>, chart: &Chart) -> Self {
        let (subject, threshold) = match term.right {
            // `10 <= stamina` is about stamina.
            Some((cmp, right)) if term.left.constant => {
                let mirrored = match cmp {
                    Cmp::Lt => Cmp::Gt,
                    Cmp::Le => Cmp::Ge,
                    Cmp::Gt => Cmp::Lt,
                    Cmp::Ge => Cmp::Le,
                    Cmp::Eq | Cmp::Ne => cmp,
                };
                (right, Some((mirrored, term.left)))
            }
            right => (term.left, right),
        };
        Self {
            label: subject.text.to_owned(),
            value: Some(chart.literal(subject.value)),
            threshold: threshold.map(|(cmp, operand)| (cmp, chart.literal(operand.value))),
            hidden_threshold: threshold.is_some_and(|(_, operand)| !operand.is_literal),
            decisive: term.decisive,
        }
    }

    /// The value and the threshold as text, with as many digits as it takes to agree with their comparison.
    pub fn texts(&self) -> (Option<String>, Option<String>) {
        let threshold = self.threshold.as_ref().map(|(_, threshold)| threshold);
        let text = |literal: &Literal| match literal {
            Literal::Float(value) if self.needs_all_digits() => format!("{value:?}"),
            _ => literal.to_string(),
        };
        (self.value.as_ref().map(text), threshold.map(text))
    }

    /// Whether the usual text, which gives an `f32` only its own digits, would compare otherwise than the numbers do.
    fn needs_all_digits(&self) -> bool {
        let number = |literal: &Literal| match *literal {
            Literal::Float(value) => Some((value, literal.to_string().parse().unwrap_or(value))),
            Literal::Int(value) => Some((value as f64, value as f64)),
            _ => None,
        };
        let (Some(value), Some((cmp, threshold))) = (&self.value, &self.threshold) else { return false };
        number(value).zip(number(threshold)).is_some_and(|(value, threshold)| {
            let holds = |left, right| cmp.holds(Value::Float(left), Value::Float(right));
            holds(value.0, threshold.0) != holds(value.1, threshold.1)
        })
    }

    /// Why the value has so many digits, if it has: `the f32 nearest to 0.1`.
    pub fn rounding(&self) -> Option<String> {
        let sides = self.value.iter().chain(self.threshold.as_ref().map(|(_, threshold)| threshold));
        let is_rounded =
            |side: &&Literal| matches!(side, Literal::Float(value) if format!("{value:?}") != side.to_string());
        let rounded = sides.filter(|_| self.needs_all_digits()).find(is_rounded)?;
        Some(format!("the f32 nearest to {rounded}"))
    }

    /// `stamina is 8`, or `distance is 7.5 (test: < 5.0)`.
    pub fn describe(&self) -> String {
        let (Some(value), threshold) = self.texts() else { return format!("{} was not run", self.label) };
        let test = self.threshold.as_ref().zip(threshold).filter(|_| self.hidden_threshold);
        let test = test.map(|((cmp, _), threshold)| format!("test: {cmp} {threshold}"));
        let notes: Vec<String> = test.into_iter().chain(self.rounding()).collect();
        if notes.is_empty() {
            format!("{} is {value}", self.label)
        } else {
            format!("{} is {value} ({})", self.label, notes.join(", "))
        }
    }
}
