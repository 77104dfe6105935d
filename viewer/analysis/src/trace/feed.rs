use crossbeam_channel::Receiver;
use statescope_trace::format::{Block, RunInfo};

/// Traces that arrive over time from another engine. Its source stops once the receiver is dropped.
pub type Feed = Receiver<FeedEvent>;

/// What a [`Feed`] brings.
#[derive(Clone, Debug)]
pub enum FeedEvent {
    /// The next block of a run. Several runs may be under way at once.
    Block(RunInfo, Block),
    /// What the source is doing, in a few words: `listening on 127.0.0.1:8080, 2 games`.
    Status(String),
    /// Something that could not be read, or was refused.
    Warning(String),
}
