//! A game's own enums and structs as the states, events and variables of a chart.
//!
//! Derive these traits with the `derive` feature, and check each type against a chart with [`Chart::bind`]. A chart
//! looks up a type's names once, and keeps the ids.

mod access;
mod binding;
mod check;

use std::marker::PhantomData;

pub use self::access::{is_in, resolve_event, resolve_state, symbol_from_value, symbol_to_value};
pub(crate) use self::binding::Bindings;
use crate::{Chart, Literal, Scalar, Type, Value};

/// A type that a chart can be [bound](Chart::bind) to.
pub trait Described: 'static {
    /// Its name, for errors.
    const NAME: &'static str;
    /// What it stands for in a chart.
    const DESCRIPTION: Description;
}

/// The names that a type has in a chart, in the order of its variants or fields.
#[derive(Clone, Copy, Debug)]
#[allow(missing_docs)]
pub enum Description {
    /// Each is a state's path, or the tail of one.
    States(&'static [&'static str]),
    Symbols(&'static [&'static str]),
    Events(&'static [(&'static str, &'static [FieldDescription])]),
    Vars(&'static [FieldDescription]),
}

/// A variable, or a field of an event.
#[derive(Clone, Copy, Debug)]
pub struct FieldDescription {
    name: &'static str,
    ty: Type,
    symbols: &'static [&'static str],
}

impl FieldDescription {
    /// One of this name and Rust type.
    pub const fn of<T: Field>(name: &'static str) -> Self {
        Self { name, ty: T::TYPE, symbols: T::SYMBOLS }
    }
}

/// An enum whose variants hold nothing.
pub trait PlainEnum: Described + Copy {
    /// Its variants, in order.
    const ALL: &'static [Self];

    /// Its position in [`ALL`](Self::ALL).
    fn index(self) -> usize;
}

/// An enum of a chart's states. It has every leaf, and the parents that the game asks about.
pub trait States: PlainEnum {}

/// An enum of a chart's events, whose variants hold their fields.
pub trait Events: Described + Sized {
    /// Its variant's position.
    fn index(&self) -> usize;

    /// Gives each field's value, in order.
    fn write(self, chart: &Chart, put: &mut impl FnMut(Value));

    /// Makes the variant at `index` from its fields' values.
    fn read(index: usize, chart: &Chart, next: &mut impl FnMut() -> Option<Value>) -> Option<Self>;
}

/// A struct of a chart's variables, or of an action's parameters.
pub trait Vars: Described + Sized {
    /// Gives each field's value, in order.
    fn write(self, put: &mut impl FnMut(Literal));

    /// Makes it from its fields' values.
    fn read(chart: &Chart, next: &mut impl FnMut() -> Option<Value>) -> Option<Self>;
}

/// What a variable or an event's field can be.
#[diagnostic::on_unimplemented(
    message = "a chart cannot hold a `{Self}`",
    label = "not a type of variable or field",
    note = "use bool, i32, u32, i64, f32, f64, a vector, `Option<Entity>`, or an enum that derives `Symbols`"
)]
pub trait Field: Copy {
    /// Its type in a chart.
    const TYPE: Type;
    /// The names of an enum's variants.
    const SYMBOLS: &'static [&'static str] = &[];

    /// Zero, false, no entity, or the first variant.
    fn zero() -> Self;

    /// As a value of this chart.
    fn to_value(self, chart: &Chart) -> Value;

    /// As the first value of a variable.
    fn to_literal(self) -> Literal;

    /// Nothing if the value has another type, or is no variant of the enum.
    fn from_chart(value: Value, chart: &Chart) -> Option<Self>;
}

#[diagnostic::do_not_recommend]
impl<T: Scalar + Into<Literal>> Field for T {
    const TYPE: Type = <T as Scalar>::TYPE;

    fn zero() -> Self {
        T::from_value(Value::Int(0))
    }

    #[inline]
    fn to_value(self, _: &Chart) -> Value {
        Into::<Value>::into(self)
    }

    fn to_literal(self) -> Literal {
        Into::<Literal>::into(self)
    }

    #[inline]
    fn from_chart(value: Value, _: &Chart) -> Option<Self> {
        <T as Scalar>::TYPE.accepts(value.ty()).then(|| T::from_value(value))
    }
}

/// The field of `V` that is a `T`. Deriving [`Vars`] makes one constant for each field, such as `Hero::HP`.
#[derive(Debug)]
pub struct TypedVar<V, T> {
    index: usize,
    types: PhantomData<fn() -> (V, T)>,
}

impl<V, T> TypedVar<V, T> {
    #[doc(hidden)]
    pub const fn at(index: usize) -> Self {
        Self { index, types: PhantomData }
    }
}

impl<V, T> Clone for TypedVar<V, T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<V, T> Copy for TypedVar<V, T> {}
