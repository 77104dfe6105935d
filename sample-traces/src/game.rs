//! A world under a recorder. This file is all that recording asks of a game.

use anyhow::{Result, ensure};
use statescope_recorder::{Flow, Options, Outline, Recorder, Tap, Up};

use crate::hero::Input;
use crate::{FRAME, Setup, World};

/// A recorded run.
pub struct Game {
    /// What is played.
    pub world: World<Tap>,
    /// The frames played so far.
    pub frames: u64,
    /// What records it.
    pub recorder: Recorder,
    is_intact: bool,
}

impl Game {
    /// A recorder for this game. A lossless one makes the game wait for it, which suits tools but not play.
    pub fn recorder(lossless: bool) -> Recorder {
        Recorder::with(Options { game: "arena".into(), lossless, ..Options::default() })
    }

    /// Starts every machine, in frame 0.
    pub fn new(setup: Setup, recorder: Recorder) -> Result<Self> {
        let world = World::new(setup, |name| recorder.tap(name))?;
        recorder.set_outline(Outline::new([world.floor.walls()]).up(Up::NegativeY));
        Ok(Self { world, frames: 0, recorder, is_intact: true })
    }

    /// Plays the next frame with `player`'s input, unless a debugger has paused the game.
    pub fn frame(&mut self, player: impl FnOnce(&World<Tap>) -> Input) -> Result<Flow> {
        let flow = self.recorder.frame(FRAME);
        if flow == Flow::Run {
            let input = player(&self.world);
            self.world.tick(input, |name| self.recorder.tap(name))?;
            self.frames += 1;
        }
        // A full disk is no reason to stop playing, but the player should hear of it now.
        if let Some(error) = self.recorder.take_error() {
            eprintln!("warning: {error}");
            self.is_intact = false;
        }
        Ok(flow)
    }

    /// Ends the trace, with every machine still in it.
    pub fn finish(self) -> Result<()> {
        self.recorder.close()?;
        ensure!(self.is_intact, "the trace is incomplete");
        Ok(())
    }
}
