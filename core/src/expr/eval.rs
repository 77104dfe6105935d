use std::cmp::Ordering;

use super::branches::Test;
use super::{Arithmetic, Cmp, Expr, Op};
use crate::memory::Memory;
use crate::{EventId, Nanos, StateId, Symbol, Value};

/// What an expression reads: a running machine, or a [`Snapshot`](crate::Snapshot::env).
pub trait Env {
    /// The variables, and the fields of events.
    fn memory(&self) -> &Memory;
    /// The event at hand.
    fn event(&self) -> Option<EventId>;
    /// A field of the event at hand.
    fn field(&self, name: Symbol) -> Option<Value> {
        self.memory().fields_of(self.event()?).find(|field| field.0 == name).map(|(_, value)| value)
    }
    /// The name of the event at hand, as a symbol.
    fn event_name(&self) -> Option<Symbol> {
        None
    }
    /// Answers `In`.
    fn is_active(&self, state: StateId) -> bool;
    /// The time since the expression's state was entered.
    fn elapsed(&self) -> Nanos;
    /// Answers for a guard in code.
    fn guard(&mut self, name: Symbol) -> bool;
    /// What a guard in code reported under this label. Only [`Expr::condition_with`] gives an expression that asks.
    fn reading(&mut self, _label: Symbol) -> Value {
        Value::Float(f64::NAN)
    }
}

impl Cmp {
    /// Compares two values. As in IEEE 754, only `!=` holds for a NaN.
    #[inline(always)]
    pub fn holds(self, left: Value, right: Value) -> bool {
        let ordering = match (left, right) {
            (Value::Int(left), Value::Int(right)) => Some(left.cmp(&right)),
            (Value::Float(left), Value::Float(right)) => left.partial_cmp(&right),
            (Value::Float(left), Value::Int(right)) => left.partial_cmp(&(right as f64)),
            _ => compare_others(left, right),
        };
        // A bit for each of: less, equal, greater, unordered. A `match` would be a jump table.
        const ACCEPTED: [u8; 6] = [0b0010, 0b1101, 0b0001, 0b0011, 0b0100, 0b0110];
        let bit = ordering.map_or(3, |ordering: Ordering| ordering as i8 + 1);
        ACCEPTED[self as usize] >> bit & 1 == 1
    }
}

#[inline(never)]
fn compare_others(left: Value, right: Value) -> Option<Ordering> {
    match left {
        Value::Vec2(_) | Value::Vec3(_) => (left.components() == right.components()).then_some(Ordering::Equal),
        Value::Entity(_) | Value::NoEntity => (left == right).then_some(Ordering::Equal),
        _ => left.as_f64().partial_cmp(&right.as_f64()),
    }
}

impl Expr {
    /// Whether a condition holds.
    #[inline(always)]
    pub fn holds(&self, env: &mut impl Env) -> bool {
        let answer = self.branches.run(|test| {
            Some(match test {
                Test::Within(var, interval) => interval.contains(env.memory().vars[var.index()].as_f64()),
                Test::Other(op) => self.evaluate(op, env).is_true(),
            })
        });
        answer == Some(true)
    }

    /// The expression's value. Integer arithmetic saturates.
    pub fn value(&self, env: &mut impl Env) -> Value {
        self.operand(&self.root, env).widened(self.ty)
    }

    #[inline(always)]
    pub(super) fn operand(&self, op: &Op, env: &mut impl Env) -> Value {
        match *op {
            Op::Constant(value) => value,
            Op::Var(var) => env.memory().vars[var.index()],
            _ => self.evaluate(op, env),
        }
    }

    fn evaluate(&self, op: &Op, env: &mut impl Env) -> Value {
        let mut of = |id| self.operand(self.op(id), env);
        match *op {
            Op::Not(inner) => Value::Bool(!of(inner).is_true()),
            Op::And(left, right) => Value::Bool(of(left).is_true() && of(right).is_true()),
            Op::Or(left, right) => Value::Bool(of(left).is_true() || of(right).is_true()),
            Op::Compare(cmp, left, right) => Value::Bool(cmp.holds(of(left), of(right))),
            Op::Guard(name) => Value::Bool(env.guard(name)),
            Op::Negate(inner) => negate(of(inner)),
            Op::Arithmetic(op, left, right) => calculate(op, of(left), of(right)),
            Op::Choice([test, yes, no], ty) => {
                let chosen = if of(test).is_true() { yes } else { no };
                of(chosen).widened(ty)
            }
            Op::Call(function, operands) => {
                let mut values = [Value::Int(0); 3];
                for (value, operand) in values.iter_mut().zip(operands).take(function.arity()) {
                    *value = of(operand);
                }
                function.call(values)
            }
            Op::Own => env.memory().entity.into(),
            Op::Sender => env.event().and_then(|id| env.memory().event(id)?.sender).map(|sender| sender.entity).into(),
            Op::EventName(none) => env.event_name().map_or(none, Value::Symbol),
            Op::Constant(_) | Op::Var(_) => self.operand(op, env),
            Op::Reading(label) => env.reading(label),
            Op::Field(name, default) => env.field(name).unwrap_or(default),
            Op::In(state) => Value::Bool(env.is_active(state)),
            Op::Elapsed => Value::Float(env.elapsed().as_millis()),
        }
    }
}

pub(super) fn negate(value: Value) -> Value {
    match value {
        Value::Int(value) => Value::Int(value.saturating_neg()),
        Value::Vec2(vector) => Value::Vec2(vector.map(|part| -part)),
        Value::Vec3(vector) => Value::Vec3(vector.map(|part| -part)),
        _ => Value::Float(-value.as_f64()),
    }
}

fn calculate(op: Arithmetic, left: Value, right: Value) -> Value {
    if let (Value::Int(left), Value::Int(right)) = (left, right) {
        match op {
            Arithmetic::Add => return Value::Int(left.saturating_add(right)),
            Arithmetic::Subtract => return Value::Int(left.saturating_sub(right)),
            Arithmetic::Multiply => return Value::Int(left.saturating_mul(right)),
            Arithmetic::Remainder => return Value::Int(left.checked_rem(right).unwrap_or(0)),
            Arithmetic::Divide => {}
        }
    }
    // A number beside a vector stands for each of its components.
    let part = |value: Value, index: usize| value.components().get(index).map_or(value.as_f64(), |&part| part.into());
    let of_parts = |index| calculate_floats(op, part(left, index), part(right, index)) as f32;
    match (left, right) {
        (Value::Vec2(_), _) | (_, Value::Vec2(_)) => Value::Vec2(std::array::from_fn(of_parts)),
        (Value::Vec3(_), _) | (_, Value::Vec3(_)) => Value::Vec3(std::array::from_fn(of_parts)),
        _ => Value::Float(calculate_floats(op, left.as_f64(), right.as_f64())),
    }
}

#[inline]
fn calculate_floats(op: Arithmetic, left: f64, right: f64) -> f64 {
    match op {
        Arithmetic::Add => left + right,
        Arithmetic::Subtract => left - right,
        Arithmetic::Multiply => left * right,
        Arithmetic::Divide => left / right,
        Arithmetic::Remainder => left % right,
    }
}
