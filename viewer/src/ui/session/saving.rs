//! Writing files, off the UI thread.

use std::io::Write;
use std::path::{Path, PathBuf};

use eframe::egui::Context;
use statescope_analysis::expect::{self, Expectations};
use statescope_analysis::{MachineFilter, clip};
use statescope_recorder::Frame;

use super::Session;
use super::layout::frame_marks;
use crate::export;
use crate::files::write_atomically;
use crate::picture::svg;
use crate::ui::action::Saving;
use crate::ui::job::Task;

impl Session {
    pub fn save(&mut self, ctx: &Context, saving: Saving, path: PathBuf) {
        let shared = self.shared.clone();
        let shared = shared.lock();
        let Some((run, lane, chart)) = self.selection(&shared) else { return };
        let (trace, chart, machine) = (run.trace_now(), chart.clone(), lane.id);
        // A running game's last frame is half there, and a saved file would pass it off as whole.
        let whole_frames = run.growing.then(|| run.first()..=run.last());
        let only = MachineFilter::new(Some(&*lane.name).filter(|_| saving == Saving::MachineClip));
        let frames = self.cursor.range.clone().unwrap_or(Frame::ALL);
        let (moment, _) = self.reading.get(run, machine, self.cursor.frame);
        let (_, _, marks) = frame_marks(moment, &self.cursor, &self.expected);
        let in_force: Vec<_> = self.expected.all().cloned().collect();

        self.saving.push(Task::spawn(ctx, move |progress| {
            let trace = whole_frames
                .map_or(trace.clone(), |frames| clip(&trace.watched(progress), frames, &MachineFilter::default()));
            let trace = trace.watched(progress);
            let write_text = |path: &Path, text: &str| {
                anyhow::ensure!(!progress.is_cancelled(), "it was cancelled");
                write_atomically(path, |file| Ok(file.write_all(text.as_bytes())?))
            };
            let written = match saving {
                Saving::Run => export::save(&trace, &path),
                Saving::Clip | Saving::MachineClip => {
                    export::save(&clip(&trace, frames, &only).watched(progress), &path)
                }
                Saving::RangeExpectations => {
                    write_text(&path, &Expectations::to_text(&expect::from_range(&trace, machine, frames)))
                }
                Saving::Expectations => write_text(&path, &Expectations::to_text(&in_force)),
                Saving::Picture => {
                    svg(&chart, &marks).map_err(Into::into).and_then(|picture| write_text(&path, &picture))
                }
            };
            written.map(|()| format!("Wrote {}", path.display())).map_err(|error| format!("{error:#}"))
        }));
    }
}
