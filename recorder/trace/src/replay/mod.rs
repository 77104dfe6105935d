//! Runs a machine again without the game.
//!
//! A [`CallReader`] turns a machine's records into the game's calls, each with what the game's code did during it.
//! [`RecordedCall::make`] makes such a call on another machine, and stands in for that code.

mod call;
mod host;
mod reader;

pub use self::call::{Call, CodeRun, GuardReading, GuardRun, Input, RecordedCall};
pub use self::host::Question;
pub use self::reader::CallReader;
