//! The functions that an expression can call.

use crate::{Type, Value};

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Function {
    Abs,
    Min,
    Max,
    Clamp,
    Floor,
    Round,
    Length,
    Distance,
    Dot,
    /// `[x, y]`.
    Vec2,
    /// `[x, y, z]`.
    Vec3,
    /// `.x`, `.y` or `.z`.
    Component(u8),
}

impl Function {
    pub const NAMED: [(&str, Self); 9] = [
        ("abs", Self::Abs),
        ("min", Self::Min),
        ("max", Self::Max),
        ("clamp", Self::Clamp),
        ("floor", Self::Floor),
        ("round", Self::Round),
        ("length", Self::Length),
        ("distance", Self::Distance),
        ("dot", Self::Dot),
    ];

    pub fn arity(self) -> usize {
        match self {
            Self::Abs | Self::Floor | Self::Round | Self::Length | Self::Component(_) => 1,
            Self::Min | Self::Max | Self::Distance | Self::Dot | Self::Vec2 => 2,
            Self::Clamp | Self::Vec3 => 3,
        }
    }

    /// Whether its arguments are vectors, all of one size. Those of the others are numbers.
    pub fn takes_vectors(self) -> bool {
        matches!(self, Self::Length | Self::Distance | Self::Dot | Self::Component(_))
    }

    pub fn result(self, all_integers: bool) -> Type {
        match self {
            Self::Abs | Self::Min | Self::Max | Self::Clamp if all_integers => Type::Int,
            Self::Floor | Self::Round => Type::Int,
            Self::Vec2 => Type::Vec2,
            Self::Vec3 => Type::Vec3,
            _ => Type::Float,
        }
    }

    /// The arguments past its arity are the integer 0.
    pub fn call(self, arguments: [Value; 3]) -> Value {
        if let [Value::Int(a), Value::Int(b), Value::Int(c)] = arguments {
            match self {
                Self::Abs => return Value::Int(a.saturating_abs()),
                Self::Min => return Value::Int(a.min(b)),
                Self::Max => return Value::Int(a.max(b)),
                Self::Clamp => return Value::Int(a.max(b).min(c)),
                Self::Floor | Self::Round => return Value::Int(a),
                _ => {}
            }
        }
        let [a, b, c] = arguments.map(Value::as_f64);
        let (first, second) = (arguments[0].components(), arguments[1].components());
        let sum = |second: &[f32], of: fn(f64, f64) -> f64| -> f64 {
            first.iter().zip(second).map(|(&one, &other)| of(one.into(), other.into())).sum()
        };
        match self {
            Self::Abs => Value::Float(a.abs()),
            Self::Min => Value::Float(a.min(b)),
            Self::Max => Value::Float(a.max(b)),
            // Not `f64::clamp`, which panics if the bounds are the wrong way round.
            Self::Clamp => Value::Float(a.max(b).min(c)),
            Self::Floor => Value::Int(a.floor() as i64),
            Self::Round => Value::Int(a.round() as i64),
            Self::Length => Value::Float(sum(first, |one, other| one * other).sqrt()),
            Self::Distance => Value::Float(sum(second, |one, other| (one - other) * (one - other)).sqrt()),
            Self::Dot => Value::Float(sum(second, |one, other| one * other)),
            Self::Vec2 => Value::Vec2([a as f32, b as f32]),
            Self::Vec3 => Value::Vec3([a as f32, b as f32, c as f32]),
            Self::Component(index) => Value::Float(first.get(usize::from(index)).map_or(0.0, |&part| part.into())),
        }
    }
}
