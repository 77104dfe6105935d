//! The values of variables and event fields.

use std::borrow::Cow;
use std::fmt;


use crate::Symbol;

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
}

impl Type {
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
        }
    }

    /// The value as a number: a bool is 0 or 1, and a symbol its id.
    #[inline]
    pub fn as_f64(self) -> f64 {
        match self {
            Self::Float(value) => value,
            Self::Int(value) => value as f64,
            Self::Bool(value) => f64::from(value),
            Self::Symbol(symbol) => f64::from(symbol.0),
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
            (Self::Symbol(one), Self::Symbol(other)) => one == other,
            _ => false,
        }
    }
}

impl Eq for Value {}

/// A value that stands without a chart, because a symbol is spelled out.
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize), serde(untagged))]
#[allow(missing_docs)]
pub enum Literal {
    Bool(bool),
    Int(i64),
    Float(#[cfg_attr(feature = "serde", serde(with = "any_float"))] f64),
    Symbol(Cow<'static, str>),
}

impl Literal {
    /// The literal's type.
    pub fn ty(&self) -> Type {
        match self {
            Self::Bool(_) => Type::Bool,
            Self::Int(_) => Type::Int,
            Self::Float(_) => Type::Float,
            Self::Symbol(_) => Type::Symbol,
        }
    }

    /// Reads a value as a person types it. Whatever is no bool or number is a symbol.
    pub fn parse(text: &str) -> Self {
        let text = text.trim();
        let unquoted = ['\'', '"'].iter().find_map(|&q| text.strip_prefix(q)?.strip_suffix(q));
        let float = || text.parse().ok().filter(|float: &f64| float.is_finite());
        (text.parse().ok().map(Self::Bool))
            .or_else(|| text.parse().ok().map(Self::Int))
            .or_else(|| float().map(Self::Float))
            .unwrap_or_else(|| unquoted.unwrap_or(text).to_owned().into())
    }
}

impl fmt::Display for Literal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Bool(value) => value.fmt(f),
            Self::Int(value) => value.fmt(f),
            // Widening an f32 adds digits that the game never had. A whole number keeps all of its own.
Self::Float(value) if f64::from(*value as f32) == *value && (value.fract() != 0.0 || value.abs() >= 1e16) => write!(f, "{:?}", *value as f32),
            Self::Float(value) => write!(f, "{value:?}"),
            Self::Symbol(text) => write!(f, "'{text}'"),
        }
    }
}

/// JSON has no infinity or NaN, so those are written as `{"float": "inf"}`.
#[cfg(feature = "serde")]
mod any_float {
    use serde::{Deserialize, Deserializer, Serialize, Serializer, de::Error};

    #[derive(Serialize, Deserialize)]
    #[serde(untagged)]
    enum Float {
        Finite(f64),
        Spelled { float: String },
    }

    pub fn serialize<S: Serializer>(value: &f64, to: S) -> Result<S::Ok, S::Error> {
        if value.is_finite() { Float::Finite(*value) } else { Float::Spelled { float: value.to_string() } }
            .serialize(to)
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(from: D) -> Result<f64, D::Error> {
        match Float::deserialize(from)? {
            Float::Finite(value) => Ok(value),
            Float::Spelled { float } => float.parse().map_err(D::Error::custom),
        }
    }
}

impl From<&'static str> for Literal {
    fn from(text: &'static str) -> Self {
        Self::Symbol(text.into())
    }
}

impl From<String> for Literal {
    fn from(text: String) -> Self {
        Self::Symbol(text.into())
    }
}

/// A Rust type that a variable can be read and written as.
pub trait Scalar: Copy + Into<Value> {
    /// The type of variable that it stands for.
    const TYPE: Type;

    /// Converts as `as` does, except that integers saturate.
    fn from_value(value: Value) -> Self;
}

macro_rules! scalar {
    ($($rust:ty => $variant:ident, $read:expr;)*) => {$(
        impl Scalar for $rust {
            const TYPE: Type = Type::$variant;
            #[inline]
            fn from_value(value: Value) -> Self {
                $read(value)
            }
        }

        impl From<$rust> for Value {
            #[inline]
            fn from(value: $rust) -> Self {
                Self::$variant(value.into())
            }
        }
    )*};
}

scalar! {
    bool => Bool, Value::is_true;
    i32 => Int, |value: Value| value.as_f64() as i32;
    u32 => Int, |value: Value| value.as_f64() as u32;
    i64 => Int, |value| if let Value::Int(int) = value { int } else { value.as_f64() as i64 };
    f32 => Float, |value: Value| value.as_f64() as f32;
    f64 => Float, Value::as_f64;
    Symbol => Symbol, |value: Value| Symbol(value.as_f64() as u16);
}

macro_rules! literal {
    ($($rust:ty => $variant:ident),*) => {$(
        impl From<$rust> for Literal {
            fn from(value: $rust) -> Self {
                Self::$variant(value.into())
            }
        }
    )*};
}

literal!(bool => Bool, i32 => Int, u32 => Int, i64 => Int, f32 => Float, f64 => Float);

