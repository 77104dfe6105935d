//! What several answers need from a trace's records.

pub mod facts;

mod builder;
mod incremental;
mod machine_history;
mod reader;
mod senders;
mod timestamp;

pub use self::incremental::IncrementalDecoder;
pub(crate) use self::machine_history::{HistoryItem, MachineHistory};
pub use self::reader::{FrameReader, MachineAtFrame};
