#![doc = include_str!("README.md")]

mod bits;
mod block;
mod chart_blocks;
mod charts;
mod decoder;
mod encoder;
mod names;
mod number;
mod ops;
mod outline;
mod record_writer;
mod records;
mod splitter;
mod trends;
mod wire;
mod writer;
#[cfg_attr(all(target_family = "wasm", target_os = "unknown"), path = "zstandard_web.rs")]
mod zstandard;

pub use bits::Bits;
pub use block::{Block, BlockKind, FormatError, Header, MARKER, MAX_PAYLOAD, RunInfo, VERSION};
pub use charts::Charts;
pub use decoder::Decoder;
pub use encoder::Encoder;
pub use splitter::{Chunk, Damage, Splitter};
pub use writer::BlockWriter;
