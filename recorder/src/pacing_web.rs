//! A page can neither wait nor read a clock. A game that finds the queue full drains it, and so loses nothing.

use std::sync::OnceLock;
use std::time::{Duration, Instant};

pub(crate) struct WaitPolicy {
    drain: OnceLock<Box<dyn Fn() + Send + Sync>>,
}

impl WaitPolicy {
    pub fn new(_is_lossless: bool) -> Self {
        Self { drain: OnceLock::new() }
    }

    pub fn set_drain(&self, drain: impl Fn() + Send + Sync + 'static) {
        _ = self.drain.set(Box::new(drain));
    }

    pub fn frame(&self, _: &mut Lead, _step: Duration) {}

    /// Tries once, and again after draining the queue.
    pub fn retry<T>(&self, mut attempt: impl FnMut() -> Option<T>) -> Option<T> {
        attempt().or_else(|| {
            self.drain.get()?();
            attempt()
        })
    }

    pub fn deadline(&self, _timeout: Duration) -> Option<Instant> {
        None
    }
}

/// Without a clock, a game is never known to be ahead of real time.
#[derive(Default)]
pub(crate) struct Lead {}
