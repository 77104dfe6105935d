//! The text twin of a trace: every record on a line of its own, with names for ids.
//!
//! [`Trace::open`](crate::Trace::open) reads it back, and nothing is lost on the way.

mod fields;
mod names;
mod read;
mod records;
mod roster;
mod write;

pub(super) use self::read::Twin;
pub use self::write::write;

/// The version in a twin's first line.
const VERSION: u64 = 2;
