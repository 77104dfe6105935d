use std::borrow::Cow;
use std::fmt;

use super::Type;
use crate::Entity;

/// A value that stands without a chart, because a symbol is spelled out.
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize), serde(untagged))]
#[allow(missing_docs)]
pub enum Literal {
    Bool(bool),
    Int(i64),
    Float(#[cfg_attr(feature = "serde", serde(with = "any_float"))] f64),
    Symbol(Cow<'static, str>),
    Vec2(#[cfg_attr(feature = "serde", serde(with = "any_floats"))] [f32; 2]),
    Vec3(#[cfg_attr(feature = "serde", serde(with = "any_floats"))] [f32; 3]),
    Entity(#[cfg_attr(feature = "serde", serde(with = "tagged_entity"))] Entity),
    /// An entity that is absent.
    NoEntity,
}

impl Literal {
    /// The literal's type.
    pub fn ty(&self) -> Type {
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

    /// The number, if it is one.
    pub fn as_number(&self) -> Option<f64> {
        match *self {
            Self::Int(value) => Some(value as f64),
            Self::Float(value) => Some(value),
            _ => None,
        }
    }

    /// Reads a value as a person types it: `true`, `3`, `0.5`, `[1, 2]`, `null` or `entity(7)`. Anything else is a symbol.
    pub fn parse(text: &str) -> Self {
        let text = text.trim();
        let unquoted = ['\'', '"'].iter().find_map(|&q| text.strip_prefix(q)?.strip_suffix(q));
        let float = || text.parse().ok().filter(|float: &f64| float.is_finite());
        (text.parse().ok().map(Self::Bool))
            .or_else(|| text.parse().ok().map(Self::Int))
            .or_else(|| float().map(Self::Float))
            .or_else(|| Self::parse_vector(text))
            .or_else(|| {
                Some(Self::Entity(Entity(text.strip_prefix("entity(")?.strip_suffix(')')?.trim().parse().ok()?)))
            })
            .or_else(|| (text == "null").then_some(Self::NoEntity))
            .unwrap_or_else(|| unquoted.unwrap_or(text).to_owned().into())
    }

    /// Like [`parse`](Self::parse), for a place of this type. Where a symbol is wanted, `null` is one too.
    pub fn parse_as(text: &str, ty: Type) -> Self {
        match (Self::parse(text), ty) {
            (Self::Vec2(_) | Self::Vec3(_) | Self::Entity(_) | Self::NoEntity, Type::Symbol) => {
                text.trim().to_owned().into()
            }
            (Self::Int(number), Type::Entity) if number >= 0 => Self::Entity(Entity(number as u64)),
            (literal, _) => literal,
        }
    }

    /// Zero, false, the empty symbol, or no entity.
    pub(crate) fn zero(ty: Type) -> Self {
        match ty {
            Type::Bool => false.into(),
            Type::Int => 0.into(),
            Type::Float => 0.0.into(),
            Type::Symbol => "".into(),
            Type::Vec2 => [0.0; 2].into(),
            Type::Vec3 => [0.0; 3].into(),
            Type::Entity => Self::NoEntity,
        }
    }

    fn parse_vector(text: &str) -> Option<Self> {
        let parts = text.strip_prefix('[')?.strip_suffix(']')?.split(',');
        match parts.map(|part| part.trim().parse().ok()).collect::<Option<Vec<f32>>>()?[..] {
            [x, y] => Some(Self::Vec2([x, y])),
            [x, y, z] => Some(Self::Vec3([x, y, z])),
            _ => None,
        }
    }
}

impl fmt::Display for Literal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Bool(value) => value.fmt(f),
            Self::Int(value) => value.fmt(f),
            // Widening an f32 adds digits that the game never had. A whole number keeps all of its own.
            Self::Float(value)
                if f64::from(*value as f32) == *value && (value.fract() != 0.0 || value.abs() >= 1e16) =>
            {
                write!(f, "{:?}", *value as f32)
            }
            Self::Float(value) => write!(f, "{value:?}"),
            Self::Symbol(text) => write!(f, "'{text}'"),
            Self::Vec2(vector) => write!(f, "{vector:?}"),
            Self::Vec3(vector) => write!(f, "{vector:?}"),
            Self::Entity(entity) => entity.fmt(f),
            Self::NoEntity => f.write_str("null"),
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

/// A vector is a list of floats, each written as [`any_float`] does.
#[cfg(feature = "serde")]
mod any_floats {
    use serde::{Deserialize, Deserializer, Serialize, Serializer, de::Error};

    #[derive(Serialize, Deserialize)]
    struct Component(#[serde(with = "super::any_float")] f64);

    pub fn serialize<S: Serializer, const N: usize>(vector: &[f32; N], to: S) -> Result<S::Ok, S::Error> {
        to.collect_seq(vector.map(|part| Component(part.into())))
    }

    pub fn deserialize<'de, D: Deserializer<'de>, const N: usize>(from: D) -> Result<[f32; N], D::Error> {
        let parts: Vec<f32> = Vec::<Component>::deserialize(from)?.iter().map(|part| part.0 as f32).collect();
        parts.try_into().map_err(|_| D::Error::custom("a vector has 2 or 3 components"))
    }
}

/// An entity is written as `{"entity": 7}`, so that it is not taken for an integer.
#[cfg(feature = "serde")]
mod tagged_entity {
    use serde::{Deserialize, Deserializer, Serialize, Serializer};

    use crate::Entity;

    #[derive(Serialize, Deserialize)]
    struct Tagged {
        entity: Entity,
    }

    pub fn serialize<S: Serializer>(&entity: &Entity, to: S) -> Result<S::Ok, S::Error> {
        Tagged { entity }.serialize(to)
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(from: D) -> Result<Entity, D::Error> {
        Tagged::deserialize(from).map(|tagged| tagged.entity)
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
