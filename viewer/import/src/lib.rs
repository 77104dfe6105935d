//! Turns other engines' traces and logs into the blocks of a Statescope trace, so that no reader needs a second path.
//!
//! - [`FileDecoder`] takes the bytes of a file in any format, and does no I/O.
//! - [`follow`] reads a file that grows. With the `listen` feature, `listen` reads from games that connect.
//! - [`charts`] reads the chart files of Unity, Godot and Mermaid.
//! - [`ReadOptions`] give any of them the charts that the machines run, and a [`Pattern`] for a log.
//! - [`TwinWriter`] writes a whole trace as JSON Lines, which [`FileDecoder`] reads back.
//!
//! The formats are listed in `importers/mod.rs`.

#![warn(missing_docs)]

mod build;
pub mod charts;
mod derive;
mod error;
mod feed;
mod file_decoder;
mod follow;
mod importers;
mod json;
mod json_value;
mod lines;
#[cfg(feature = "listen")]
mod listen;
mod multi_run_writer;
mod options;
mod rejoin;
mod scalar;
mod space;
mod text_decoder;

use std::borrow::Cow;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::time::Duration;

use statescope_trace::format::{Block, BlockKind, Header};

pub use self::error::{InputErrorKind, ReadError};
pub use self::feed::{Feed, FeedEvent};
pub use self::file_decoder::FileDecoder;
pub use self::follow::{follow, follow_with};
pub use self::importers::log::{LogPreview, Pattern, PreviewLine};
pub use self::importers::twin::TwinWriter;
#[cfg(feature = "listen")]
pub use self::listen::{Listen, listen, with_host};
pub use self::multi_run_writer::MultiRunWriter;
pub use self::options::{JoinedChart, ReadOptions};
pub use self::rejoin::ChartJoiner;

/// What a machine is called if its lines give no name.
const UNNAMED: &str = "machine";
/// How often a live source closes a block. A line waits one or two of these for earlier lines that come late.
const FLUSH_INTERVAL: Duration = Duration::from_millis(100);

/// The first 200 characters of a text, with `…` if it has more.
pub fn shortened(text: &str) -> Cow<'_, str> {
    const MAX_CHARS: usize = 200;
    text.char_indices().nth(MAX_CHARS).map_or(text.into(), |(end, _)| format!("{}…", &text[..end]).into())
}

fn fingerprint(of: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    of.hash(&mut hasher);
    hasher.finish()
}

/// The block that closes a trace.
fn end_block() -> Option<Block> {
    Block::new(Header::of(BlockKind::END), &[]).ok()
}
