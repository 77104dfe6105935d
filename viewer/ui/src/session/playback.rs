//! Moves the cursor with the clock.

use std::time::Duration;

use egui::Context;
use statescope_core::file::Command;

use super::Session;
use crate::model::{Run, Source, SourceState, within};

/// How long playback shows a frame if the trace has no times, and the longest that it shows any.
const USUAL_FRAME: Duration = Duration::from_nanos(16_666_667);
const LONGEST_FRAME: Duration = Duration::from_millis(500);

impl Session {
    pub(super) fn toggle_playback(&mut self, run: &Run) {
        let cursor = &mut self.cursor;
        self.unplayed = Duration::ZERO;
        match (&self.source, cursor.frame == run.last()) {
            _ if cursor.playing => cursor.playing = false,
            (Source::Chart(_), at_end) => (cursor.playing, cursor.following) = (true, at_end),
            _ if cursor.following => cursor.following = false,
            (source, at_end) => {
                cursor.playing = true;
                if at_end && !source.is_live() {
                    cursor.seek(run, run.first());
                }
            }
        }
    }

    pub(super) fn play(&mut self, ctx: &Context, shared: &mut SourceState) {
        ctx.request_repaint();
        self.unplayed += Duration::from_secs_f32(ctx.input(|input| input.stable_dt).min(0.1) * self.cursor.speed);
        if let Source::Chart(runner) = &mut self.source
            && self.cursor.following
        {
            let ticks = self.unplayed.div_duration_f64(USUAL_FRAME) as u32;
            self.unplayed = self.unplayed.saturating_sub(USUAL_FRAME * ticks);
            return runner.apply((0..ticks).map(|_| Command::Tick(USUAL_FRAME)), shared);
        }
        let Some((run, machine)) = self.run(shared).zip(self.cursor.machine) else { return };
        // Until the breakpoints' hits are known, playback could run past one.
        if !self.breakpoints.are_hits_known() {
            return self.unplayed = Duration::ZERO;
        }
        let here = self.cursor.frame;
        let time = self.frame_cache.get(run, machine, here).1;
        let length = Duration::from(self.frame_cache.get(run, machine, here.plus(1)).1 - time);
        let length = if length.is_zero() { USUAL_FRAME } else { length.min(LONGEST_FRAME) };
        let frames = self.unplayed.div_duration_f64(length) as u32;
        self.unplayed = self.unplayed.saturating_sub(length * frames);

        let goal = here.plus(frames.into());
        match within(self.breakpoints.hits(), &(here.plus(1)..=goal), |hit| hit.frame).first().copied() {
            Some(hit) => self.go_to(run, hit.frame, hit.machine, None),
            None => {
                self.cursor.seek(run, goal);
                if goal >= run.last() {
                    (self.cursor.playing, self.cursor.following) = (false, self.source.is_live());
                }
            }
        }
    }
}
