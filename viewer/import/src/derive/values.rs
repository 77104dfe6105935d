//! What a machine has reported of the names in a guard.

use statescope_core::{Nanos, RuleId, Type, Value};

use super::guard::{Evaluation, Guard, Input};
use crate::build::{ForeignMachine, GrowingChart, TraceBuilder};
use crate::json_value::Json;

/// When a guard is evaluated.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct GuardContext<'a> {
    /// The payload of the event at hand.
    pub data: Option<&'a Json>,
    /// Whether the variables are as they were before this frame.
    pub is_before_frame: bool,
    /// Added to the time in the state.
    pub extra_time: Nanos,
}

/// A rule's guard. One that the game reports by itself is left unknown.
pub(super) fn evaluate(
    rule: RuleId,
    machine: &ForeignMachine,
    context: GuardContext<'_>,
    to: &mut TraceBuilder,
) -> Evaluation {
    let elapsed = machine.elapsed(to[machine.chart].rule_def(rule).source, to);
    let chart = &mut to[machine.chart];
    if chart.rule_def(rule).guard.is_none() {
        return Evaluation { holds: Some(true), ..Evaluation::default() };
    }
    with_guard(rule, chart, |guard, chart| {
        let source = chart.rule_def(rule).source;
        let values = guard.inputs.iter().map(|input| match input {
            Input::Elapsed => elapsed.map(|time| Value::Float((time + context.extra_time).as_millis())),
            Input::Active(path) => chart.find(path, source).map(|state| Value::Bool(machine.active().contains(&state))),
            Input::Field(path) => {
                let field = path.split('.').try_fold(context.data?, |json, key| json.get(key))?;
                Some(chart.value(field))
            }

            Input::Var(name) => variable(name, machine, context, chart),
        });
        let values: Vec<_> = values.collect();
        guard.evaluate(&values, chart)
    })
    .unwrap_or_default()
}

/// Whether a rule's guard may give another answer than before this frame.
pub(super) fn may_have_changed(rule: RuleId, machine: &ForeignMachine, chart: &mut GrowingChart) -> bool {
    let has_changed = |guard: &mut Guard, chart: &mut GrowingChart| {
        guard.inputs.iter().any(|input| match input {
            Input::Var(name) => {
                let before = GuardContext { is_before_frame: true, ..GuardContext::default() };
                variable(name, machine, before, chart) != variable(name, machine, GuardContext::default(), chart)
            }
            _ => true,
        })
    };
    with_guard(rule, chart, has_changed).unwrap_or(false)
}

fn with_guard<T>(
    rule: RuleId,
    chart: &mut GrowingChart,
    work: impl FnOnce(&mut Guard, &mut GrowingChart) -> T,
) -> Option<T> {
    let symbol = chart.guard_of(rule).filter(|_| !chart.reported_rules.contains(&rule))?;
    let parsed = chart.parsed_guards.remove(&symbol);
    let mut guard =
        parsed.unwrap_or_else(|| Box::new(Guard::new(chart.symbol_text(symbol), chart.joined().map(|file| &**file))));
    let result = work(&mut guard, chart);
    chart.parsed_guards.insert(symbol, guard);
    Some(result)
}

fn variable(name: &str, machine: &ForeignMachine, context: GuardContext<'_>, chart: &GrowingChart) -> Option<Value> {
    let reported = |name: &str| machine.variables().get(chart.find_var(name)?, context.is_before_frame, chart);
    // A vector arrives as its components: `at.x`, or `at.0` if it was a list.
    let component = |name: &str, axis: usize| {
        reported(&format!("{name}.{}", ["x", "y", "z"][axis])).or_else(|| reported(&format!("{name}.{axis}")))
    };
    let declared =
        || chart.joined().and_then(|file| Some(file.var_type(file.vars().find(|&var| file.var_name(var) == name)?)));
    match reported(name) {
        // C and C++ print a bool as 0 or 1.
        Some(Value::Int(number @ (0 | 1))) if declared() == Some(Type::Bool) => Some(Value::Bool(number == 1)),
        Some(value) => Some(value),
        None if let Some((vector, axis)) = name.rsplit_once('.') => {
            component(vector, ["x", "y", "z"].iter().position(|other| *other == axis)?)
        }
        None => {
            let part =
                |axis| component(name, axis).filter(|part| part.ty().is_number()).map(|part| part.as_f64() as f32);
            let (x, y) = (part(0)?, part(1)?);
            Some(part(2).map_or(Value::Vec2([x, y]), |z| Value::Vec3([x, y, z])))
        }
    }
}
