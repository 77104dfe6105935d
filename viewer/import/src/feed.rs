use std::time::{Duration, Instant};

use crossbeam_channel::{Receiver, Sender};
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

/// The sending end of a [`Feed`].
#[derive(Clone, Debug)]
pub(crate) struct FeedSender(Sender<FeedEvent>);

/// The feed's receiver was dropped.
#[derive(Clone, Copy, Debug)]
pub(crate) struct FeedClosed;

impl FeedSender {
    pub fn new() -> (Self, Feed) {
        const LENGTH: usize = 256;
        let (sender, feed) = crossbeam_channel::bounded(LENGTH);
        (Self(sender), feed)
    }

    /// Waits while the feed is full.
    pub fn send(&self, event: FeedEvent) -> Result<(), FeedClosed> {
        self.0.send(event).map_err(|_| FeedClosed)
    }

    pub fn status(&self) -> StatusSender<'_> {
        StatusSender { sender: self, text: String::new(), sent: Instant::now() }
    }
}

/// Sends a source's status, without flooding the feed.
pub(crate) struct StatusSender<'a> {
    sender: &'a FeedSender,
    text: String,
    sent: Instant,
}

impl StatusSender<'_> {
    /// Sends a change at once. The same text is repeated now and then, as only sending finds that the feed is gone.
    pub fn set(&mut self, text: String) -> Result<(), FeedClosed> {
        const REPEAT: Duration = Duration::from_millis(500);
        if text == self.text && self.sent.elapsed() < REPEAT {
            return Ok(());
        }
        (self.text, self.sent) = (text.clone(), Instant::now());
        match self.sender.0.try_send(FeedEvent::Status(text)) {
            Err(error) if error.is_disconnected() => Err(FeedClosed),
            _ => Ok(()),
        }
    }
}
