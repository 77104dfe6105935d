//! What several answers make of a trace's records.

pub mod facts;

mod pursuit;
mod reader;
mod reel;
mod stamp;
mod tape;

pub use self::pursuit::Pursuit;
pub use self::reader::{Moment, Reader};
pub(crate) use self::tape::{Item, Tape};
