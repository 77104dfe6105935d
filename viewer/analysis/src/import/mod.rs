//! Other engines' machines, and the text twin of our own traces.
//!
//! | Format | Reader |
//! |---|---|
//! | JSON Lines in three tiers, see `docs/json-lines.md` | `tiers` |
//! | a whole trace as JSON Lines | [`jsonl`] |
//! | what XState's inspector sends | `xstate` |
//! | console logs with `[HFSM] Idle -> Run @ 8123000000` | `console` |
//!
//! [`Trace::open`](crate::Trace::open) reads them from a file, [`follow`] from a file that grows, and [`listen`] from
//! sockets. All of them become ordinary blocks, so nothing after this module needs a second path.

mod atom;
mod backlog;
mod console;
mod follow;
mod importer;
mod intake;
mod journal;
pub mod jsonl;
mod listen;
mod missing;
mod outlet;
mod outline;
mod runs;
mod speaker;
mod text;
mod tiers;
mod warnings;
mod xstate;

use std::borrow::Cow;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::time::Duration;

use statescope_trace::format::{Block, BlockKind, Header};

pub use self::follow::follow;
pub(crate) use self::intake::Intake;
pub use self::journal::Journal;
pub use self::listen::{Listen, listen};
pub use self::missing::missing;
pub(crate) use self::runs::Runs;

/// What a machine is called if its lines give no name.
const UNNAMED: &str = "machine";
/// How often a live source closes a block. A line waits one or two of these for any that it has overtaken.
const PAUSE: Duration = Duration::from_millis(100);

/// The start of a text that may be of any length.
fn brief(text: &str) -> Cow<'_, str> {
    const LONGEST: usize = 200;
    text.char_indices().nth(LONGEST).map_or(text.into(), |(end, _)| format!("{}…", &text[..end]).into())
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
