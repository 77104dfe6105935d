use std::sync::Arc;

use statescope_core::{Chart, Literal, ShapeKind, Symbol, Value};
use statescope_trace::replay::GuardReading;
use statescope_trace::{Frame, MachineId};

use super::Point;

/// A shape that a machine's code or the game drew in one frame.
#[derive(Clone, Debug)]
#[allow(missing_docs)]
pub struct DrawnShape {
    pub frame: Frame,
    pub machine: MachineId,
    pub kind: ShapeKind,
    /// A circle's radius, or a cone's range.
    pub size: f32,
    /// A cone's opening.
    pub degrees: f32,
    /// Its centre, start or tip: the point that it names, or else where its machine was when it was drawn.
    pub at: Option<Point>,
    /// A line's end, or a cone's direction: the one that it names, or else the way that its machine faced then.
    pub to: Option<Point>,
    pub(super) chart: Arc<Chart>,
    pub(super) text: Option<Symbol>,
    pub(super) value: Option<Value>,
    pub(super) guard: Option<GuardAnswer>,
}

/// The guard in code that drew a shape.
#[derive(Clone, Debug)]
pub(super) struct GuardAnswer {
    pub name: Symbol,
    pub holds: bool,
    /// The first comparison that failed, or else the last value.
    pub reading: Option<GuardReading>,
}

impl DrawnShape {
    /// What the guard that drew it answered, if a guard did.
    pub fn holds(&self) -> Option<bool> {
        self.guard.as_ref().map(|guard| guard.holds)
    }

    /// Its text and value, and its guard's answer: `can_slam is false: distance 3.48, needs < 3`.
    pub fn caption(&self) -> String {
        let (chart, text) = (&self.chart, |symbol| self.chart.symbol_text(symbol).unwrap_or_default());
        let own = self.text.map(|symbol| text(symbol).to_owned()).into_iter();
        let own = own.chain(self.value.map(|value| chart.literal(rounded(value)).to_string())).collect::<Vec<_>>();
        let guard = self.guard.as_ref().map(|guard| {
            let reading = guard.reading.map(|(label, value, test)| {
                // Rounding must not seem to turn the comparison.
                let keeps_digits =
                    test.is_some_and(|(cmp, to)| cmp.holds(rounded(value), rounded(to)) != cmp.holds(value, to));
                let number = |value| match chart.literal(if keeps_digits { value } else { rounded(value) }) {
                    Literal::Float(number) => number.to_string(),
                    other => other.to_string(),
                };
                let test = test.map(|(cmp, to)| {
                    format!("{} {cmp} {}", if cmp.holds(value, to) { "" } else { ", needs" }, number(to))
                });
                format!(": {} {}{}", text(label), number(value), test.unwrap_or_default())
            });
            format!("{} is {}{}", text(guard.name), guard.holds, reading.unwrap_or_default())
        });
        (!own.is_empty()).then(|| own.join(" ")).into_iter().chain(guard).collect::<Vec<_>>().join("; ")
    }
}

/// A float with two decimals, or three significant digits if it is small.
fn rounded(value: Value) -> Value {
    let Value::Float(number) = value else { return value };
    let text = if number.abs() < 1.0 { format!("{number:.2e}") } else { format!("{number:.2}") };
    Value::Float(text.parse().unwrap_or(number))
}
