//! The Rust types of values.

use super::{Literal, Type, Value};
use crate::{Entity, Symbol, Vector};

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

impl Scalar for Option<Entity> {
    const TYPE: Type = Type::Entity;

    #[inline]
    fn from_value(value: Value) -> Self {
        value.entity()
    }
}

macro_rules! entity_into {
    ($($ty:ident),*) => {$(
        impl From<Entity> for $ty {
            fn from(entity: Entity) -> Self {
                Self::Entity(entity)
            }
        }

        impl From<Option<Entity>> for $ty {
            fn from(entity: Option<Entity>) -> Self {
                entity.map_or(Self::NoEntity, Self::Entity)
            }
        }
    )*};
}

entity_into!(Value, Literal);

/// For types that convert to and from an array of `f32`.
macro_rules! vectors {
    ($($rust:ty => $variant:ident),*) => {
        scalar! {$(
            $rust => $variant, |value| (if let Value::$variant(vector) = value { vector } else { Default::default() }).into();
        )*}
        literal!($($rust => $variant),*);
        $(impl Vector for $rust {})*
    };
}

vectors!([f32; 2] => Vec2, [f32; 3] => Vec3);
#[cfg(feature = "glam")]
vectors!(glam::Vec2 => Vec2, glam::Vec3 => Vec3, glam::Vec3A => Vec3);
#[cfg(feature = "mint")]
vectors!(mint::Vector2<f32> => Vec2, mint::Point2<f32> => Vec2, mint::Vector3<f32> => Vec3, mint::Point3<f32> => Vec3);
