//! How many moments change, and how many expectations fail, over a range of the first edited number.

use egui::Ui;
use egui_plot::{Line, Plot, VLine};
use statescope_analysis::what_if::{Change, Setting, SweepRow};

use crate::action::{Actions, SessionAction};
use crate::task::CachedQuery;
use crate::theme::{Palette, Tone};
use crate::view::View;
use crate::widgets::{arrows, link, muted, toned};

const STEPS: u32 = 20;

#[derive(Default)]
pub struct SweepPlot {
    is_open: bool,
    /// By the setting, and the rest of the edit in words.
    rows: CachedQuery<(Setting, String), Vec<SweepRow>>,
}

impl SweepPlot {
    pub fn show(&mut self, ui: &mut Ui, view: &View<'_>, out: &mut Actions) {
        let edit = view.what_if.edit();
        let is_number = |change: &&Change| edit.is_of(view.chart) && !matches!(change.setting, Setting::DeepHistory(_));
        let Some(Change { setting, to }) = edit.changes.first().filter(is_number) else { return };
        self.is_open ^=
            link(ui, if self.is_open { "Hide the range of values" } else { "Try a range of values" }).clicked();
        if !self.is_open {
            return;
        }
        let (chart, expectations) = (view.chart.clone(), view.expected.all().cloned().collect::<Vec<_>>());

        let rest = format!("{:?}", (&edit.changes[1..], &edit.inputs, &edit.assumed, expectations.len()));
        let mut edit = edit.clone();
        self.rows.get(ui.ctx(), view.run, (setting.clone(), rest), move |trace, (setting, _)| {
            let recorded = setting.value(&chart);
            let span = if recorded != 0.0 {
                2.0 * recorded
            } else if setting.is_time() {
                400.0
            } else {
                10.0
            };
            let mut values: Vec<f64> =
                (0..=STEPS).map(|step| setting.round(&chart, span * f64::from(step) / f64::from(STEPS))).collect();
            values.dedup();
            let rows = values.into_iter().filter_map(|to| {
                edit.set(&chart, Change { setting: setting.clone(), to });
                edit.what_if(trace).ok()?.row(trace, to, Some(&expectations)).ok()
            });
            rows.collect()
        });
        let Some(rows) = self.rows.answer_or_progress(ui, "Trying each value") else { return };
        let palette = Palette::of(ui);
        let line = |name, part: fn(&SweepRow) -> usize| {
            Line::new(name, rows.iter().map(|row| [row.value, part(row) as f64]).collect::<Vec<_>>())
        };
        let plot = Plot::new("sweep")
            .height(150.0)
            .include_y(0.0)
            .show_grid(false)
            .allow_drag(false)
            .allow_zoom(false)
            .allow_scroll(false);
        ui.horizontal_wrapped(|ui| {
            toned(ui, "Solid: moments that change.", Tone::Accent) | toned(ui, "Dashed: mismatches.", Tone::Bad)
        });
        let clicked = plot.show(ui, |plot| {
            plot.line(line("moments that change", |row| row.moments).color(palette.accent));
            plot.line(
                line("mismatches", |row| row.failed).color(palette.bad).style(egui_plot::LineStyle::dashed_dense()),
            );
            plot.vline(VLine::new("", *to).color(palette.muted));
            plot.pointer_coordinate().filter(|_| plot.response().clicked())
        });
        muted(ui, &format!("Click to try a value of {}.", arrows(&setting.describe(view.chart))));
        if let Some(point) = clicked.inner {
            out.push(SessionAction::Tune(Change { setting: setting.clone(), to: setting.round(view.chart, point.x) }));
        }
    }
}
