//! The tracks around the cursor: read at once where that is quick, and else on a thread.

use std::ops::RangeInclusive;

use egui::Context;
use statescope_analysis::world::{Tracks, WorldReader};
use statescope_trace::Frame;

use crate::model::Run;
use crate::task::BackgroundTask;

/// Up to this many records are read within one UI frame.
const QUICK_RECORDS: u64 = 150_000;

#[derive(Default)]
pub struct TrackCache {
    run: Option<u64>,
    /// The task has it while there is one.
    reader: WorldReader,
    task: Option<BackgroundTask<WorldReader>>,
    /// The last frame of those that the latest task was asked for.
    asked: Frame,
}

impl TrackCache {
    /// Tracks, and the last frame of `frames`; or of those asked for a moment ago, if the reading cannot keep up.
    pub fn get(&mut self, ctx: &Context, run: &Run, frames: RangeInclusive<Frame>) -> Option<(&Tracks, Frame)> {
        if self.run != Some(run.key) {
            *self = Self { run: Some(run.key), ..Self::default() };
        }
        if let Some(task) = &self.task {
            (self.reader, self.task) = (task.poll()?.unwrap_or_default(), None);
            ctx.request_repaint();
            return Some((self.reader.tracks(), self.asked));
        }
        self.asked = *frames.end();
        match self.reader.work_for(&run.trace, &frames) {
            None => {}
            Some(records) if records <= QUICK_RECORDS => self.reader.read(&run.trace, &frames),
            Some(_) => {
                let (mut reader, trace) = (std::mem::take(&mut self.reader), run.trace_now());
                self.task = Some(BackgroundTask::spawn(ctx, move |progress| {
                    reader.read(&trace.watched(progress), &frames);
                    reader
                }));
                return None;
            }
        }
        Some((self.reader.tracks(), self.asked))
    }
}
