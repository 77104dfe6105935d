//! What several answers need from a trace's records.

pub mod facts;

mod builder;
mod entities;
mod incremental;
mod machine_history;
mod moment;
mod reader;

mod timestamp;

pub use self::incremental::IncrementalDecoder;
pub(crate) use self::machine_history::{HistoryItem, MachineHistory};
pub use self::reader::{FrameReader, MachineAtFrame};
