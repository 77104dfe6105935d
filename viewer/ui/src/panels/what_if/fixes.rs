//! The changes with which the machine would have reached a state.

use std::ops::RangeInclusive;

use egui::Ui;
use statescope_analysis::what_if::{Fix, fixes};
use statescope_core::StateId;
use statescope_trace::{Frame, MachineId};

use crate::action::{Actions, SessionAction};
use crate::task::CachedQuery;
use crate::theme::{Palette, Tone};
use crate::view::View;
use crate::widgets::{arrows, bold, card, muted, pill, section, text};

#[derive(Default)]
pub struct FixesPanel(CachedQuery<(MachineId, RangeInclusive<Frame>, StateId), Vec<Fix>>);

impl FixesPanel {
    pub fn show(
        &mut self,
        ui: &mut Ui,
        view: &View<'_>,
        frames: RangeInclusive<Frame>,
        state: StateId,
        out: &mut Actions,
    ) {
        let name = view.lane.name.clone();
        self.0.get(ui.ctx(), view.run, (view.lane.id, frames, state), move |trace, (machine, frames, state)| {
            fixes(trace, (machine, &name), frames, state)
        });
        let Some(fixes) = self.0.answer_or_progress(ui, "Looking for a fix").filter(|fixes| !fixes.is_empty()) else {
            return;
        };
        section(ui, "What would have worked");
        let edit = view.what_if.edit();
        for fix in fixes {
            let is_tried = edit.is_of(view.chart) && edit.changes == fix.changes;
            let response = card(ui, &format!("try {}", fix.title()), is_tried, |ui| {
                text(ui, &arrows(&fix.title()), bold(), Palette::of(ui).text);
                muted(ui, &fix.detail());
                ui.add_space(2.0);
                if is_tried {
                    pill(ui, "Trying", Tone::Accent);
                } else {
                    out.on(
                        ui.add(egui::Button::new("Try").small().fill(Palette::of(ui).panel)),
                        SessionAction::TryChanges(fix.changes.clone()),
                    );
                }
            });
            out.on(response, SessionAction::TryChanges(fix.changes.clone()));
            ui.add_space(2.0);
        }
    }
}
