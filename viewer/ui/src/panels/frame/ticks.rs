//! The game's calls within the frame, and how the machine's clock differs from the game's.

use egui::{Align, Ui};

use super::events::{MOST_SHOWN, show_rest};
use crate::action::{Actions, SessionAction};
use crate::theme::{Palette, Tone};
use crate::view::View;
use crate::widgets::{body, column, link, paint_in, row, section, toned, with_full_text};

pub fn show(ui: &mut Ui, view: &View<'_>, out: &mut Actions) {
    let Some(whole) = view.moment.report() else { return };
    if let Some(clock) = whole.describe_clock() {
        ui.add_space(8.0);
        toned(ui, &format!("{} was {clock}.", view.lane.name), Tone::Warn);
    }
    if whole.ticks.is_empty() {
        return;
    }
    let palette = Palette::of(ui);
    section(ui, &format!("This frame: {} calls", whole.ticks.len()));
    ui.scope(|ui| {
        ui.spacing_mut().item_spacing.y = 0.0;
        for (index, tick) in whole.ticks.iter().enumerate().take(MOST_SHOWN) {
            let (title, summary, is_selected) =
                (format!("{} {}", index + 1, tick.call), tick.summary(), view.cursor.tick == Some(index));
            let (response, mut room) = row(ui, &format!("call {title}: {summary}"), is_selected);
            paint_in(ui.painter(), &mut column(&mut room, 112.0), Align::Min, &title, body(), palette.muted);
            let colour = if tick.is_eventful() { palette.text } else { palette.muted };
            let is_cut = paint_in(ui.painter(), &mut room, Align::Min, &summary, body(), colour);
            out.on(
                with_full_text(response, is_cut, &summary),
                SessionAction::SelectTick((!is_selected).then_some(index)),
            );
        }
    });
    show_rest(ui, whole.ticks.len());
    if let Some(index) = view.cursor.tick {
        ui.horizontal_wrapped(|ui| {
            toned(ui, &format!("Showing only call {}.", index + 1), Tone::Accent);
            out.on(link(ui, "Show the whole frame"), SessionAction::SelectTick(None));
        });
    }
}
