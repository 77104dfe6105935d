//! The sample traces. Each is a run of the bot, with a seed under which its bug shows exactly once.

use std::path::Path;

use anyhow::{Context, Result};

use crate::headless::{self, Pace};
use crate::{Bot, Bug, Game, Setup};

/// How one sample trace is made.
#[derive(Clone, Copy, Debug)]
pub struct Sample {
    /// Its file is `NAME.sstrace`, and its expectations are in `NAME.expect.json`.
    pub name: &'static str,
    /// The game that is played.
    pub setup: Setup,
    /// For how long.
    pub frames: u64,
}

/// All of them.
pub const SAMPLES: [Sample; 8] = [
    Sample::new("clean", None, 5727, 1800),
    Sample::new("missed-dodge", Some(Bug::MissedDodge), 11951, 720),
    Sample::new("swallowed-event", Some(Bug::SwallowedEvent), 13, 600),
    Sample::new("lost-arbitration", Some(Bug::LostArbitration), 156, 600),
    Sample::new("forgotten-route", Some(Bug::ForgottenRoute), 136, 600),
    Sample::new("short-buffer", Some(Bug::ShortBuffer), 3, 600),
    Sample::new("lost-event", Some(Bug::LostEvent), 115, 1200),
    Sample::new("wrong-range", Some(Bug::WrongRange), 32, 420),
];

impl Sample {
    const fn new(name: &'static str, bug: Option<Bug>, seed: u64, frames: u64) -> Self {
        Self { name, setup: Setup { enemies: 3, seed, bug }, frames }
    }

    /// The name of its trace.
    pub fn file_name(&self) -> String {
        format!("{}.sstrace", self.name)
    }

    /// Plays it, and records to a new file.
    pub fn record(&self, path: &Path) -> Result<()> {
        let recorder = Game::recorder(true);
        recorder.stream_to(path)?;
        headless::play(Game::new(self.setup, recorder)?, Bot::new(self.setup.seed), Some(self.frames), Pace::Unlimited)
    }
}

/// Records every sample into `folder`. An older trace is replaced only by a finished one.
pub fn write_all(folder: &Path) -> Result<()> {
    let failure = || format!("cannot write the samples into {}", folder.display());
    std::fs::create_dir_all(folder).with_context(failure)?;
    let drafts = tempfile::tempdir_in(folder).with_context(failure)?;
    for sample in SAMPLES {
        let draft = drafts.path().join(sample.file_name());
        sample.record(&draft)?;
        std::fs::rename(draft, folder.join(sample.file_name())).with_context(failure)?;
    }
    Ok(())
}
