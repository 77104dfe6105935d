//! The bot plays, with no window.

use std::time::Instant;

use anyhow::Result;

use crate::{Bot, FRAME, Game};

/// How fast a headless game runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pace {
    /// As fast as it can.
    Unlimited,
    /// At 60 frames a second, for someone to watch.
    RealTime,
}

/// Plays `frames` frames, or for ever, and ends the trace.
pub fn play(mut game: Game, mut bot: Bot, frames: Option<u64>, pace: Pace) -> Result<()> {
    let mut due = Instant::now();
    while frames.is_none_or(|frames| game.frames < frames) {
        game.frame(|world| bot.play(world))?;
        if pace == Pace::RealTime {
            // After a stall it carries on from now, and does not race to catch up.
            due = (due + FRAME).max(Instant::now());
            std::thread::sleep(due.saturating_duration_since(Instant::now()));
        }
    }
    game.finish()
}
