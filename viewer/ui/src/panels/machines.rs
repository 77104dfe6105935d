use egui::{Align, Ui};

use super::machine_rows::{FEW, MachineRows, SelectionScroller};
use crate::action::{Actions, SessionAction};
use crate::theme::Palette;
use crate::view::View;
use crate::widgets::{ROW_HEIGHT, body, bold, field, muted, paint_in, row, rows, section, with_full_text};
use statescope_analysis::words::grouped;

/// The machines, each with its current leaf.
#[derive(Default)]
pub struct MachinesPanel {
    filter: String,
    scroller: SelectionScroller,
}

impl MachinesPanel {
    pub fn filter(&self) -> &str {
        &self.filter
    }

    /// The height that shows as many whole rows as fit in `most`.
    pub fn wanted_height(view: &View<'_>, most: f32) -> f32 {
        let above = if view.run.overview.lanes().len() > FEW { 60.0 } else { 33.0 };
        let fitting = ((most - above) / ROW_HEIGHT).max(1.0) as usize;
        above + ROW_HEIGHT * view.run.overview.names().take(fitting).count() as f32
    }

    pub fn show(&mut self, ui: &mut Ui, view: &View<'_>, machine_rows: &MachineRows, out: &mut Actions) {
        let (lanes, palette) = (view.run.overview.lanes(), Palette::of(ui));
        if lanes.len() > FEW || !self.filter.is_empty() {
            let [shown, all] = [machine_rows.lanes.len(), lanes.len()].map(|count| grouped(count as u64));
            section(
                ui,
                &if shown == all { format!("Machines ({all})") } else { format!("Machines ({shown} of {all})") },
            );
            field(ui, &mut self.filter, "Filter by name or state", f32::INFINITY)
                .on_hover_text("Without a filter, machines that do not exist near the timeline's frames are left out.");
        } else {
            section(ui, "Machines");
        }
        // A machine whose state the trace never shows has no chart to select, and comes last.
        let (filter, never_shown) = (self.filter.trim().to_lowercase(), view.run.overview.coverage.never_shown());
        let unknown: Vec<&str> = never_shown
            .map(|(_, machine)| &*machine.name)
            .filter(|name| name.to_lowercase().contains(&filter))
            .collect();
        let count = machine_rows.lanes.len() + unknown.len();
        if count == 0 {
            muted(ui, "No machine matches.");
        }
        let reveal = self.scroller.reveal(ui, view, machine_rows);
        rows(ui, "machines", count, reveal, |ui, index| {
            let Some(lane) = machine_rows.lanes.get(index).map(|&position| &lanes[position]) else {
                let name = unknown[index - machine_rows.lanes.len()];
                let (response, mut room) = row(ui, &format!("machine {name}"), false);
                paint_in(ui.painter(), &mut room, Align::Min, name, body(), palette.muted);
                paint_in(ui.painter(), &mut room, Align::Max, "unknown", body(), palette.muted);
                response.on_hover_text(format!("The trace names {name}, but has none of its records."));
                return;
            };
            let (selected, place) = (lane.id == view.lane.id, view.run.describe_state(lane, view.cursor.frame));
            self.scroller.in_sight |= selected;
            let (response, mut room) = row(ui, &format!("machine {}", lane.name), selected);
            let colour = if lane.is_alive(view.cursor.frame) { palette.text } else { palette.muted };
            let shortened = paint_in(
                ui.painter(),
                &mut room,
                Align::Min,
                &lane.name,
                if selected { bold() } else { body() },
                colour,
            ) | paint_in(ui.painter(), &mut room, Align::Max, &place, body(), palette.muted);
            out.on(
                with_full_text(response, shortened, &format!("{}: {place}", lane.name)),
                SessionAction::SelectMachine(lane.id),
            );
        });
    }
}
