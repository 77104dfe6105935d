use std::path::PathBuf;
use std::sync::Arc;

use egui::{Align, Context, Frame, Panel, Ui, vec2};
use statescope_analysis::diff::{self, Difference, Pair};
use statescope_analysis::report::FrameReport;
use statescope_analysis::{InputError, Trace};
use statescope_picture::Marks;

use crate::action::{Action, Actions, SessionAction};
use crate::dialogs::Dialog;
use crate::model::{FrameCache, Run, file_name};
use crate::tabs::chart::ChartView;
use crate::task::{BackgroundTask, CachedQuery};
use crate::theme::{Palette, Tone};
use crate::view::{MarkedChart, View};
use crate::widgets::{
    ROW_HEIGHT, arrows, body, bold, link, muted, paint_in, paint_location, plain, row, rows, text, toned,
};
use statescope_analysis::words::counted;

/// This run beside another, on the one cursor.
#[derive(Default)]
pub struct DiffTab {
    name: String,
    loading: Option<BackgroundTask<Result<Run, InputError>>>,
    other: Option<Result<Arc<Run>, String>>,
    /// The query is the other run's key.
    differences: CachedQuery<u64, diff::Diff>,
    frame_cache: FrameCache,
    charts: [ChartView; 2],
    jumped: bool,
}

impl DiffTab {
    pub fn is_open(&self) -> bool {
        self.loading.is_some() || self.other.is_some()
    }

    pub fn fit(&mut self) {
        for chart in &mut self.charts {
            chart.fit();
        }
    }

    pub fn compare_with(&mut self, ctx: &Context, path: Option<PathBuf>) {
        *self = Self::default();
        let Some(path) = path else { return };
        self.name = file_name(&path);
        self.loading = Some(BackgroundTask::spawn(ctx, move |progress| {
            Trace::open_watched(&path, progress).map(|trace| Run::read(trace, progress))
        }));
    }

    pub fn show(&mut self, ui: &mut Ui, view: &View<'_>, out: &mut Actions) {
        match self.loading.as_ref().map(|task| (task.poll(), task)) {
            Some((Some(result), _)) => {
                (self.other, self.loading) =
                    (Some(result.and_then(|run| run.map(Arc::new).map_err(|error| error.to_string()))), None)
            }
            Some((None, task)) if task.show(ui, "Opening the other run") => out.push(SessionAction::Compare(None)),
            _ => {}
        }
        let other = match &self.other {
            Some(Ok(other)) => other,
            Some(Err(error)) => {
                toned(ui, error, Tone::Bad);
                return out.on(ui.button("Choose another…"), Dialog::Compare);
            }
            None => return,
        };
        let theirs = other.clone();
        self.differences.get(ui.ctx(), view.run, other.key, move |ours, _| diff::diff(ours, &theirs.trace));
        let Some(differences) = self.differences.answer_or_progress(ui, "Comparing") else { return };
        if !std::mem::replace(&mut self.jumped, true)
            && let Some(action) = differences.first().and_then(|(pair, first)| jump(pair, first))
        {
            out.push(action);
        }
        show_list(ui, view, differences, out);

        let pair = differences.machines.iter().find(|pair| pair.ids[0] == Some(view.lane.id));
        if let Some(pair) = pair {
            show_pair(ui, pair, out);
        }
        let lane = pair.and_then(|pair| other.lane(pair.ids[1]));
        let in_reach = (other.first()..=other.last()).contains(&view.cursor.frame);
        let report = lane
            .filter(|_| in_reach)
            .and_then(|lane| self.frame_cache.get(other, lane.id, view.cursor.frame).0.report());
        let [ours, theirs] = &mut self.charts;
        let half = Panel::left(ui.id().with("ours"))
            .resizable(false)
            .exact_size(ui.available_width() / 2.0)
            .frame(Frame::new());
        half.show(ui, |ui| {
            caption(ui, "This run", view.report());
            ours.show(ui, view.marked(), out);
        });
        let simulated = if other.trace.run.simulated { " (simulated)" } else { "" };
        caption(ui, &format!("{}{simulated}", self.name), report);
        if let Some(chart) =
            lane.and_then(|lane| report.map(|report| &report.machine.chart).or(other.chart(lane, view.cursor.frame)))
        {
            let marks = report.map(|report| Marks::of_frame(report, (!report.events.is_empty()).then_some(0), &[]));
            let mut asked = Actions::default();
            theirs.show(ui, MarkedChart { chart, marks: &marks.unwrap_or_default(), view: None }, &mut asked);
            // Its states are another chart's, so a click selects nothing.
            out.0.extend(
                asked.0.into_iter().filter(|action| !matches!(action, Action::Session(SessionAction::SelectState(_)))),
            );
        }
    }
}

fn jump(pair: &Pair, difference: &Difference) -> Option<SessionAction> {
    Some(SessionAction::GoTo(difference.frame, pair.ids[0]?, None))
}

fn show_list(ui: &mut Ui, view: &View<'_>, differences: &diff::Diff, out: &mut Actions) {
    let palette = Palette::of(ui);
    let diverging = &differences.machines[..differences.machines.partition_point(|pair| pair.divergence.is_some())];
    ui.horizontal_wrapped(|ui| {
        let all = counted(differences.machines.len(), "machine", "machines");
        muted(
            ui,
            &match differences.frames {
                None => "The runs have no frame in common.".to_owned(),
                Some(_) => format!(
                    "{} of {all} diverged{}.",
                    diverging.len(),
                    if differences.is_whole() { "" } else { " in the frames that both traces show, which are not all" }
                ),
            },
        );
        out.on(ui.button("Stop comparing"), SessionAction::Compare(None));
    });
    let size = vec2(ui.available_width(), ROW_HEIGHT * diverging.len().min(3) as f32);
    ui.allocate_ui(size, |ui| {
        rows(ui, "diverging", diverging.len(), None, |ui, index| {
            let pair = &diverging[index];
            let Some(difference) = &pair.divergence else { return };
            let (response, mut room) = row(
                ui,
                &format!("{} diverges in frame {}", pair.name, difference.frame),
                pair.ids[0] == Some(view.lane.id),
            );
            paint_location(ui, &mut room, &difference.frame.to_string(), &pair.name, palette.text);
            paint_in(ui.painter(), &mut room, Align::Min, &words(difference), body(), palette.muted);
            out.on(response, jump(pair, difference).unwrap_or(SessionAction::Seek(difference.frame)));
        });
    });
}

fn words(difference: &Difference) -> String {
    arrows(&format!("{}: {} here, {} there", difference.what, difference.a, difference.b))
}

fn show_pair(ui: &mut Ui, pair: &Pair, out: &mut Actions) {
    pair.chart.iter().take(20).for_each(|difference| _ = muted(ui, &format!("Chart: {difference}")));
    for (title, difference) in [("First divergence", &pair.divergence), ("First input that differs", &pair.input)] {
        if let Some((difference, action)) =
            difference.as_ref().and_then(|difference| Some((difference, jump(pair, difference)?)))
        {
            ui.horizontal_wrapped(|ui| {
                out.on(link(ui, &format!("{title}, frame {}", difference.frame)), action);
                plain(ui, &words(difference));
            });
        }
    }
}

fn caption(ui: &mut Ui, name: &str, report: Option<&FrameReport>) {
    let palette = Palette::of(ui);
    ui.horizontal_wrapped(|ui| {
        ui.add_space(6.0);
        text(ui, name, bold(), palette.text);
        text(
            ui,
            &report.map_or_else(|| "not in this frame".to_owned(), |report| report.paths().join(", ")),
            body(),
            palette.accent,
        );
    });
}
