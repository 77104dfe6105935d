//! The values of variables and event fields.

mod literal;
mod scalar;

use std::fmt;

pub use self::literal::Literal;
pub use self::scalar::Scalar;
use crate::{Entity, Symbol};

/// The type of a variable, a field or an expression.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Type {
    /// `true` or `false`.
    Bool,
    /// A 64-bit integer.
    Int,
    /// A 64-bit float.
    Float,
    /// One of a set of words, such as `'bow'`.
    Symbol,
    /// Two 32-bit floats.
    Vec2,
    /// Three 32-bit floats.
    Vec3,
    /// An [`Entity`], or none.
    Entity,
}

impl Type {
    /// Whether it is a 2D or a 3D vector.
    pub fn is_vector(self) -> bool {
        matches!(self, Self::Vec2 | Self::Vec3)
    }

    /// Whether arithmetic applies.
    pub fn is_number(self) -> bool {
        matches!(self, Self::Int | Self::Float)
    }

    /// Whether a value of type `other` can be stored here without loss of meaning.
    pub fn accepts(self, other: Self) -> bool {
        self == other || (self, other) == (Self::Float, Self::Int)
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Bool => "a bool",
            Self::Int => "an integer",
            Self::Float => "a float",
            Self::Symbol => "a symbol",
            Self::Vec2 => "a 2D vector",
            Self::Vec3 => "a 3D vector",
            Self::Entity => "an entity",
        })
    }
}

/// A value in a running machine. [`Chart::literal`](crate::Chart::literal) makes it printable.
#[derive(Clone, Copy, Debug)]
#[allow(missing_docs)]
pub enum Value {
    Bool(bool),
    Int(i64),
    Float(f64),
    Symbol(Symbol),
    Vec2([f32; 2]),
    Vec3([f32; 3]),
    Entity(Entity),
    /// An entity that is absent: `null` in an expression.
    NoEntity,
}

impl Value {
    /// The value's type.
    #[inline]
    pub fn ty(self) -> Type {
        match self {
            Self::Bool(_) => Type::Bool,
            Self::Int(_) => Type::Int,
            Self::Float(_) => Type::Float,
            Self::Symbol(_) => Type::Symbol,
            Self::Vec2(_) => Type::Vec2,
            Self::Vec3(_) => Type::Vec3,
            Self::Entity(_) | Self::NoEntity => Type::Entity,
        }
    }

    /// The value as a number: a bool is 0 or 1, a symbol its id, and a vector or an entity 0.
    #[inline(always)]
    pub fn as_f64(self) -> f64 {
        // One `match` over all types would be a jump table, which guards would mispredict.
        match self {
            Self::Float(value) => value,
            Self::Int(value) => value as f64,
            _ => self.other_as_f64(),
        }
    }

    #[inline(never)]
    fn other_as_f64(self) -> f64 {
        match self {
            Self::Bool(value) => f64::from(value),
            Self::Symbol(symbol) => f64::from(symbol.0),
            _ => 0.0,
        }
    }

    /// A vector's components, or none.
    #[inline]
    pub fn components(&self) -> &[f32] {
        match self {
            Self::Vec2(vector) => vector,
            Self::Vec3(vector) => vector,
            _ => &[],
        }
    }

    /// The entity, if the value is one.
    #[inline]
    pub fn entity(self) -> Option<Entity> {
        if let Self::Entity(entity) = self { Some(entity) } else { None }
    }

    /// Bits that tell it from every other value of its type.
    #[inline]
    pub fn to_bits(self) -> u128 {
        match self {
            Self::Bool(value) => value.into(),
            Self::Int(value) => (value as u64).into(),
            Self::Float(value) => value.to_bits().into(),
            Self::Symbol(symbol) => symbol.0.into(),
            Self::Vec2(_) | Self::Vec3(_) => {
                self.components().iter().rfold(0, |bits, part| bits << u32::BITS | u128::from(part.to_bits()))
            }
            Self::Entity(entity) => entity.0.into(),
            Self::NoEntity => u128::MAX,
        }
    }

    /// Whether this is `true`.
    #[inline]
    pub fn is_true(self) -> bool {
        matches!(self, Self::Bool(true))
    }

    /// Turns an integer into a float where a float is wanted.
    #[inline]
    pub(crate) fn widened(self, ty: Type) -> Self {
        match (self, ty) {
            (Self::Int(value), Type::Float) => Self::Float(value as f64),
            _ => self,
        }
    }
}

/// Equality is of type and bits, so a NaN equals itself. Guards compare with [`Cmp::holds`](crate::Cmp::holds) instead.
impl PartialEq for Value {
    #[inline(always)]
    fn eq(&self, other: &Self) -> bool {
        match (*self, *other) {
            (Self::Bool(one), Self::Bool(other)) => one == other,
            (Self::Int(one), Self::Int(other)) => one == other,
            (Self::Float(one), Self::Float(other)) => one.to_bits() == other.to_bits(),
            (one, other) => one.ty() == other.ty() && one.to_bits() == other.to_bits(),
        }
    }
}

impl Eq for Value {}
