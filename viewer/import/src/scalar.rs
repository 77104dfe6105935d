//! One JSON value, read without copying, and taken as loosely as hand-written printers need.

use std::borrow::Cow;
use std::fmt;

use serde::de::{Deserialize, Deserializer, Error, IgnoredAny, MapAccess, SeqAccess, Visitor};

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Scalar<'a> {
    Null,
    Bool(bool),
    /// Not negative.
    Whole(u64),
    Negative(i64),
    Float(f64),
    Text(Cow<'a, str>),
    /// A list or an object.
    Nested,
}

/// The key under which a float that JSON cannot spell keeps its bits.
pub(crate) const BITS: &str = "bits";

impl<'a> Scalar<'a> {
    #[inline]
    pub fn text(&self) -> Option<&str> {
        if let Self::Text(text) = self { Some(text) } else { None }
    }

    /// Takes `12`, and also `12.0` and `"12"`, as languages with one type of number print it.
    #[inline]
    pub fn whole(&self) -> Option<u64> {
        match self {
            Self::Whole(number) => Some(*number),
            _ => self.float().filter(|number| number.fract() == 0.0 && *number >= 0.0).map(|number| number as u64),
        }
    }

    pub fn float(&self) -> Option<f64> {
        match self {
            Self::Whole(number) => Some(*number as f64),
            Self::Negative(number) => Some(*number as f64),
            Self::Float(number) => Some(*number),
            Self::Text(text) => text.trim().parse().ok(),
            _ => None,
        }
    }

    /// Text, or a number that serves as a name.
    #[inline]
    pub fn into_name(self) -> Option<Cow<'a, str>> {
        match self {
            Self::Text(text) => Some(text),
            Self::Whole(number) => Some(number.to_string().into()),
            Self::Negative(number) => Some(number.to_string().into()),
            Self::Float(number) => Some(number.to_string().into()),
            _ => None,
        }
    }
}

impl<'de: 'a, 'a> Deserialize<'de> for Scalar<'a> {
    #[inline]
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        from.deserialize_any(ScalarVisitor)
    }
}

struct ScalarVisitor;

macro_rules! visits {
    ($($method:ident($($value:ident: $ty:ty)?) => $scalar:expr;)*) => {$(
        #[inline]
        fn $method<E: Error>(self $(, $value: $ty)?) -> Result<Self::Value, E> {
            Ok($scalar)
        }
    )*};
}
pub(crate) use visits;

impl<'de> Visitor<'de> for ScalarVisitor {
    type Value = Scalar<'de>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a value")
    }

    visits! {
        visit_unit() => Scalar::Null;
        visit_bool(value: bool) => Scalar::Bool(value);
        visit_u64(value: u64) => Scalar::Whole(value);
        visit_i64(value: i64) => Scalar::Negative(value);
        visit_f64(value: f64) => Scalar::Float(value);
        visit_borrowed_str(value: &'de str) => Scalar::Text(value.into());
        visit_str(value: &str) => Scalar::Text(value.to_owned().into());
    }

    fn visit_seq<A: SeqAccess<'de>>(self, list: A) -> Result<Self::Value, A::Error> {
        IgnoredAny.visit_seq(list).map(|_| Scalar::Nested)
    }

    fn visit_map<A: MapAccess<'de>>(self, mut object: A) -> Result<Self::Value, A::Error> {
        let mut scalar = Scalar::Nested;
        while let Some(entry) = object.next_entry::<Scalar<'de>, Scalar<'de>>()? {
            if let (Some(BITS), Scalar::Whole(bits)) = (entry.0.text(), &entry.1) {
                scalar = Scalar::Float(f64::from_bits(*bits));
            }
        }
        Ok(scalar)
    }
}
