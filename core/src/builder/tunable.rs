use std::time::Duration;

use crate::Nanos;

/// A number or a time, or the name of the [constant](crate::State::constant) that gives it. Both convert to this.
#[derive(Clone, Debug, PartialEq)]
pub struct Tunable<T> {
    pub(crate) value: T,
    pub(crate) name: Option<String>,
}

impl<T: Default> From<&str> for Tunable<T> {
    fn from(name: &str) -> Self {
        name.to_owned().into()
    }
}

impl<T: Default> From<String> for Tunable<T> {
    fn from(name: String) -> Self {
        Self { value: T::default(), name: Some(name) }
    }
}

macro_rules! values {
    ($($from:ty => $to:ty),*) => {$(
        impl From<$from> for Tunable<$to> {
            fn from(value: $from) -> Self {
                Self { value: value.into(), name: None }
            }
        }
    )*};
}

values!(Duration => Nanos, Nanos => Nanos, i32 => i32, u32 => u32, f32 => f32);
