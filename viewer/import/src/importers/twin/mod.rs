//! The text twin of a trace: every record on a line of its own, with names for ids. Nothing is lost either way.

mod fields;
mod machine_table;
mod names;
mod read;
mod records;
mod write;

pub(super) use self::read::TwinReader;
pub use self::write::TwinWriter;

/// The version in a twin's first line.
const VERSION: u64 = 2;
