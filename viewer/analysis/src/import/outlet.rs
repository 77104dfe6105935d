use std::time::{Duration, Instant};

use crossbeam_channel::Sender;

use crate::{Feed, FeedEvent};

/// The sending end of a [`Feed`].
#[derive(Clone, Debug)]
pub(super) struct Outlet(Sender<FeedEvent>);

/// Nobody takes the feed any more.
#[derive(Clone, Copy, Debug)]
pub(super) struct Gone;

impl Outlet {
    pub fn new() -> (Self, Feed) {
        const LENGTH: usize = 256;
        let (sender, feed) = crossbeam_channel::bounded(LENGTH);
        (Self(sender), feed)
    }

    /// Waits while the feed is full.
    pub fn send(&self, event: FeedEvent) -> Result<(), Gone> {
        self.0.send(event).map_err(|_| Gone)
    }

    pub fn status(&self) -> Status<'_> {
        Status { outlet: self, text: String::new(), sent: Instant::now() }
    }
}

/// What a source last said that it is doing.
pub(super) struct Status<'a> {
    outlet: &'a Outlet,
    text: String,
    sent: Instant,
}

impl Status<'_> {
    /// Sends a change at once. The same text is repeated now and then, as only sending finds that the feed is gone.
    pub fn set(&mut self, text: String) -> Result<(), Gone> {
        const REPEAT: Duration = Duration::from_millis(500);
        if text == self.text && self.sent.elapsed() < REPEAT {
            return Ok(());
        }
        (self.text, self.sent) = (text.clone(), Instant::now());
        match self.outlet.0.try_send(FeedEvent::Status(text)) {
            Err(error) if error.is_disconnected() => Err(Gone),
            _ => Ok(()),
        }
    }
}
