//! Lists, and the single lines of text in their rows.

use std::sync::Arc;

use egui::text::{LayoutJob, TextWrapping};
use egui::{
    Align, Align2, Color32, FontId, Galley, Painter, Rect, Response, ScrollArea, Sense, Ui, WidgetInfo, WidgetType,
    vec2,
};

use super::text::{body, mono, muted, with_quotes};
use crate::theme::{Palette, Tone};

pub const ROW_HEIGHT: f32 = 22.0;

/// How wide a line is when nothing shortens it.
pub fn width_of(painter: &Painter, text: &str, font: FontId) -> f32 {
    elided(painter, text, font, Color32::PLACEHOLDER, f32::INFINITY).size().x
}

/// Shows a row's full text on hover, if it was `shortened`.
pub fn with_full_text(row: Response, shortened: bool, text: &str) -> Response {
    if shortened { row.on_hover_ui(|ui| _ = muted(ui, text)) } else { row }
}

/// One line, shortened with an ellipsis to fit `width`.
pub fn elided(painter: &Painter, text: &str, font: FontId, colour: Color32, width: f32) -> Arc<Galley> {
    let mut job = LayoutJob::simple_singleline(with_quotes(text), font, colour);
    job.wrap = TextWrapping::truncate_at_width(width.max(0.0));
    painter.layout_job(job)
}

/// Paints one line at a side of `room`, and takes what it used out of that. Returns whether it was shortened.
pub fn paint_in(painter: &Painter, room: &mut Rect, side: Align, text: &str, font: FontId, colour: Color32) -> bool {
    if room.width() < 10.0 {
        return true;
    }
    let galley = elided(painter, text, font, colour, room.width());
    let rect = Align2([side, Align::Center]).align_size_within_rect(galley.size(), *room);
    match side {
        Align::Max => room.max.x = rect.min.x - 8.0,
        _ => room.min.x = rect.max.x + 8.0,
    }
    let shortened = galley.elided;
    painter.galley(rect.min, galley, colour);
    shortened
}

/// Takes a column off the left of `room`.
pub fn column(room: &mut Rect, width: f32) -> Rect {
    let column = room.with_max_x(room.min.x + width);
    room.min.x += width + 12.0;
    column
}

/// Takes the columns for a frame's number and a machine's name off the left of `room`.
pub fn paint_location(ui: &Ui, room: &mut Rect, frame: &str, machine: &str, colour: Color32) {
    paint_in(ui.painter(), &mut column(room, 56.0), Align::Max, frame, mono(), Palette::of(ui).muted);
    paint_in(ui.painter(), &mut column(room, 110.0), Align::Min, machine, body(), colour);
}

/// A row of a list, as wide as its panel. Returns it with the room for its text.
pub fn row(ui: &mut Ui, label: &str, selected: bool) -> (Response, Rect) {
    let (rect, response) = ui.allocate_exact_size(vec2(ui.available_width(), ROW_HEIGHT), Sense::click());
    response.widget_info(|| WidgetInfo::selected(WidgetType::SelectableLabel, true, selected, label));
    let palette = Palette::of(ui);
    if selected || response.hovered() || response.has_focus() {
        ui.painter().rect_filled(rect, 3.0, if selected { palette.tone(Tone::Muted).1 } else { palette.card });
    }
    (response, rect.shrink2(vec2(8.0, 0.0)))
}

/// A list of which only the rows in sight cost anything.
pub fn rows(ui: &mut Ui, id: &str, count: usize, reveal: Option<usize>, mut show: impl FnMut(&mut Ui, usize)) {
    ui.scope(|ui| {
        ui.spacing_mut().item_spacing.y = 0.0;
        let area = ScrollArea::vertical().id_salt(id).auto_shrink(false).min_scrolled_height(0.0).animated(false);
        area.show_rows(ui, ROW_HEIGHT, count, |ui, range| {
            if let Some(index) = reveal {
                let top = ui.cursor().min + vec2(0.0, (index as f32 - range.start as f32) * ROW_HEIGHT);
                let rect = Rect::from_min_size(top, vec2(1.0, ROW_HEIGHT));
                ui.scroll_to_rect(rect, (!range.contains(&index)).then_some(Align::Center));
            }
            for index in range {
                show(ui, index);
            }
        });
    });
}
