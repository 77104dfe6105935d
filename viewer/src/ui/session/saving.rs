//! Writing files, off the UI thread.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use eframe::egui::Context;
use statescope_analysis::expect::{self, Expectations};
use statescope_analysis::{MachineFilter, Progress, clip};
use statescope_core::Chart;
use statescope_trace::Frame;

use super::Session;
use super::layout::frame_marks;
use crate::export;
use crate::files::write_atomically;
use crate::picture::{Marks, svg};
use crate::ui::action::Saving;
use crate::ui::job::Task;
use crate::ui::model::{Shared, Source};

type Writing = Box<dyn FnOnce(&Path, &Progress) -> anyhow::Result<()> + Send>;

impl Session {
    pub fn save(&mut self, ctx: &Context, saving: Saving, path: PathBuf) {
        let shared = self.shared.clone();
        let Some(write) = self.writing(&shared.lock(), saving) else { return };
        let advice = match saving {
            Saving::RangeExpectations | Saving::Expectations => {
                ". `statescope check --strict TRACE --expect FILE` holds any recording to it."
            }
            _ => "",
        };
        self.saving.push(Task::spawn(ctx, move |progress| match write(&path, progress) {
            Ok(()) => Ok(format!("Wrote {}{advice}", path.display())),
            Err(error) => Err(format!("{error:#}")),
        }));
    }

    /// Takes what the file needs, as it is now.
    fn writing(&mut self, shared: &Shared, saving: Saving) -> Option<Writing> {
        let (run, lane, chart) = match (self.selection(shared), &self.source) {
            (None, Source::Chart(designer)) if saving == Saving::Picture => {
                return Some(picture(designer.file.drawing().clone(), Marks::default()));
            }
            (selection, _) => selection?,
        };
        let (trace, machine) = (run.trace_now(), lane.id);
        // A running game's last frame is half there.
        let whole_frames = run.growing.then(|| run.first()..=run.last());
        let whole = move |progress: &Progress| {
            let trace = trace.watched(progress);
            whole_frames
                .map_or(trace.clone(), |frames| clip(&trace, frames, &MachineFilter::default()).watched(progress))
        };
        let frames = self.cursor.range.clone().unwrap_or(Frame::ALL);
        Some(match saving {
            Saving::Run => Box::new(move |path, progress| export::save(&whole(progress), path)),
            Saving::Clip | Saving::MachineClip => {
                let only = MachineFilter::new(Some(&*lane.name).filter(|_| saving == Saving::MachineClip));
                Box::new(move |path, progress| {
                    export::save(&clip(&whole(progress), frames, &only).watched(progress), path)
                })
            }
            Saving::RangeExpectations => Box::new(move |path, progress| {
                write_text(
                    path,
                    progress,
                    &Expectations::to_text(&expect::from_range(&whole(progress), machine, frames)),
                )
            }),
            Saving::Expectations => {
                let text = Expectations::to_text(&self.expected.all().cloned().collect::<Vec<_>>());
                Box::new(move |path, progress| write_text(path, progress, &text))
            }
            Saving::Picture => {
                let (moment, _) = self.reading.get(run, machine, self.cursor.frame);
                picture(chart.clone(), frame_marks(moment, &self.cursor, &self.expected).2)
            }
        })
    }
}

fn picture(chart: Arc<Chart>, marks: Marks) -> Writing {
    Box::new(move |path, progress| write_text(path, progress, &svg(&chart, &marks)?))
}

fn write_text(path: &Path, progress: &Progress, text: &str) -> anyhow::Result<()> {
    anyhow::ensure!(!progress.is_cancelled(), "it was cancelled");
    write_atomically(path, |file| Ok(file.write_all(text.as_bytes())?))
}
