use eframe::egui::{Align, Ui};
use statescope_recorder::{Frame, MachineId};

use crate::ui::action::{Actions, Deed};
use crate::ui::theme::Palette;
use crate::ui::view::View;
use crate::ui::widgets::{ROW_HEIGHT, body, bold, field, grouped, muted, paint_in, row, rows, section};

/// With no more machines than this, a filter would only take room.
const UNFILTERED: usize = 7;

/// Every machine with its current leaf.
#[derive(Default)]
pub struct Machines {
    filter: String,
    /// The positions of the lanes that pass the filter, and what they were worked out for.
    shown: Vec<usize>,
    key: Option<(u64, usize, String, Option<Frame>)>,
    revealed: Option<MachineId>,
}

impl Machines {
    /// The positions of the lanes that pass the filter, which matches a machine's name or its state.
    pub fn shown(&mut self, view: &View<'_>) -> &[usize] {
        let (lanes, frame) = (view.run.overview.lanes(), view.cursor.frame);
        let filter = self.filter.trim().to_lowercase();
        let key = Some((view.run.key, lanes.len(), filter.clone(), (!filter.is_empty()).then_some(frame)));
        if self.key != key {
            let has = |text: &str| text.to_lowercase().contains(&filter);
            let passes = |&index: &usize| {
                filter.is_empty() || has(&lanes[index].name) || has(&view.run.whereabouts(&lanes[index], frame))
            };
            (self.shown, self.key) = ((0..lanes.len()).filter(passes).collect(), key);
        }
        &self.shown
    }

    /// The height that shows them all, up to a few.
    pub fn wanted_height(view: &View<'_>) -> f32 {
        let count = view.run.overview.lanes().len();
        38.0 + ROW_HEIGHT * count.min(UNFILTERED) as f32
    }

    pub fn show(&mut self, ui: &mut Ui, view: &View<'_>, out: &mut Actions) {
        let (lanes, palette) = (view.run.overview.lanes(), Palette::of(ui));
        if lanes.len() > UNFILTERED || !self.filter.is_empty() {
            section(ui, &format!("Machines ({})", grouped(lanes.len() as u64)));
            field(ui, &mut self.filter, "Filter by name or state", f32::INFINITY);
        } else {
            section(ui, "Machines");
        }
        let moved = self.revealed.replace(view.lane.id) != Some(view.lane.id);
        let shown = self.shown(view);
        if shown.is_empty() {
            muted(ui, "No machine matches.");
        }
        let reveal = moved.then(|| shown.iter().position(|&index| lanes[index].id == view.lane.id)).flatten();
        rows(ui, "machines", shown.len(), reveal, |ui, index| {
            let lane = &lanes[shown[index]];
            let (selected, place) = (lane.id == view.lane.id, view.run.whereabouts(lane, view.cursor.frame));
            let (response, mut room) = row(ui, &format!("machine {}", lane.name), selected);
            let ink = if lane.is_alive(view.cursor.frame) { palette.text } else { palette.muted };
            let shortened =
                paint_in(ui.painter(), &mut room, Align::Min, &lane.name, if selected { bold() } else { body() }, ink)
                    | paint_in(ui.painter(), &mut room, Align::Max, &place, body(), palette.muted);
            let response = if shortened {
                response.on_hover_ui(|ui| _ = muted(ui, &format!("{}: {place}", lane.name)))
            } else {
                response
            };
            out.on(response, Deed::SelectMachine(lane.id));
        });
    }
}
