//! Writing files, off the UI thread.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use egui::Context;
use statescope_analysis::expect::{self, Expectations};
use statescope_analysis::{MachineFilter, Progress, clip};
use statescope_core::Chart;
use statescope_trace::Frame;

use super::Session;
use super::layout::frame_marks;
use crate::action::SaveKind;
use crate::model::{Source, SourceState};
use crate::task::BackgroundTask;
use statescope_export::{self as export, Overwrite};
use statescope_picture::{Marks, svg};

type WriteFn = Box<dyn FnOnce(&Path, Overwrite, &Progress) -> anyhow::Result<()> + Send>;

impl Session {
    pub fn save(&mut self, ctx: &Context, saving: SaveKind, path: PathBuf, overwrite: Overwrite) {
        let shared = self.shared.clone();
        let Some(write) = self.prepare_write(&shared.lock(), saving) else { return };
        let advice = match saving {
            SaveKind::RangeExpectations | SaveKind::Expectations => {
                ". `statescope check --strict TRACE --expect FILE` holds any recording to it."
            }
            _ => "",
        };
        self.saving.push(BackgroundTask::spawn(ctx, move |progress| match write(&path, overwrite, progress) {
            Ok(()) => Ok(format!("Wrote {}{advice}", path.display())),
            Err(error) => Err(format!("{error:#}")),
        }));
    }

    /// Copies what the file needs now, and returns the work of writing it.
    fn prepare_write(&mut self, shared: &SourceState, saving: SaveKind) -> Option<WriteFn> {
        let (run, lane, chart) = match (self.selection(shared), &self.source) {
            (None, Source::Chart(runner)) if saving == SaveKind::Picture => {
                return Some(picture(runner.file.drawing().clone(), Marks::default()));
            }
            (selection, _) => selection?,
        };
        let (trace, machine) = (run.trace_now(), lane.id);
        // A running game's last frame is incomplete.
        let whole_frames = run.growing.then(|| run.first()..=run.last());
        let whole = move |progress: &Progress| {
            let trace = trace.watched(progress);
            whole_frames
                .map_or(trace.clone(), |frames| clip(&trace, frames, &MachineFilter::default()).watched(progress))
        };
        let frames = self.cursor.range.clone().unwrap_or(Frame::ALL);
        Some(match saving {
            SaveKind::Run => Box::new(move |path, overwrite, progress| export::save(&whole(progress), path, overwrite)),
            SaveKind::Clip | SaveKind::MachineClip => {
                let only = MachineFilter::new(Some(&*lane.name).filter(|_| saving == SaveKind::MachineClip));
                Box::new(move |path, overwrite, progress| {
                    export::save(&clip(&whole(progress), frames, &only).watched(progress), path, overwrite)
                })
            }
            SaveKind::RangeExpectations => Box::new(move |path, overwrite, progress| {
                write_text(
                    path,
                    overwrite,
                    progress,
                    &Expectations::to_text(&expect::from_range(&whole(progress), machine, frames)),
                )
            }),
            SaveKind::Expectations => {
                let text = Expectations::to_text(&self.expected.all().cloned().collect::<Vec<_>>());
                Box::new(move |path, overwrite, progress| write_text(path, overwrite, progress, &text))
            }
            SaveKind::Picture => {
                let (moment, _) = self.frame_cache.get(run, machine, self.cursor.frame);
                picture(chart.clone(), frame_marks(moment, &self.cursor, &self.expected).2)
            }
        })
    }
}

fn picture(chart: Arc<Chart>, marks: Marks) -> WriteFn {
    Box::new(move |path, overwrite, progress| {
        let picture = svg(&chart, &marks)?;
        anyhow::ensure!(!progress.is_cancelled(), "it was cancelled");
        export::save_svg(&picture, path, overwrite)
    })
}

fn write_text(path: &Path, overwrite: Overwrite, progress: &Progress, text: &str) -> anyhow::Result<()> {
    anyhow::ensure!(!progress.is_cancelled(), "it was cancelled");
    export::save_text(text, path, overwrite)
}
