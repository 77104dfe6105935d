//! What changed, in a frame in which the machine moved to another chart.

use egui::Ui;
use statescope_analysis::chart_text::differences;
use statescope_trace::ChartId;

use super::events::MOST_SHOWN;
use crate::theme::Tone;
use crate::view::View;
use crate::widgets::{arrows, banner, muted, plain, toned};

/// The charts last compared, and their differences.
#[derive(Default)]
pub struct ReloadBanner(Option<(Compared, Vec<String>)>);

/// The key of a run, and two of its charts.
type Compared = (u64, [ChartId; 2]);

impl ReloadBanner {
    pub fn show(&mut self, ui: &mut Ui, view: &View<'_>) {
        let (lane, frame, charts) = (view.lane, view.cursor.frame, view.run.trace.charts());
        let Some(&(_, before)) = lane.reloads.iter().find(|(at, _)| *at == frame) else { return };
        let key = (view.run.key, [before, lane.chart_at(frame)]);
        let [Some(old), Some(new)] = key.1.map(|id| charts.get(id)) else { return };
        self.0.take_if(|(known, _)| *known != key);
        let (_, lines) = self.0.get_or_insert_with(|| (key, differences(old, new)));
        ui.add_space(8.0);
        banner(ui, Tone::Accent, |ui| {
            let who = if new.is_from_debugger() { "A debugger changed the chart" } else { "The chart changed" };
            toned(ui, &format!("{who} in this frame."), Tone::Accent);
            lines.iter().take(MOST_SHOWN).for_each(|line| _ = plain(ui, &arrows(line)));
            if lines.len() > MOST_SHOWN {
                muted(ui, &format!("and {} more", lines.len() - MOST_SHOWN));
            }
        });
    }
}
