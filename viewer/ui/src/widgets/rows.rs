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

/// How many whole rows there is room for, and at least one.
pub fn fitting_rows(ui: &Ui) -> usize {
    ((ui.available_height() / ROW_HEIGHT) as usize).max(1)
}

/// A list of which only the rows in sight cost anything.
pub fn rows(ui: &mut Ui, id: &str, count: usize, reveal: Option<usize>, mut show: impl FnMut(&mut Ui, usize)) {
    ui.scope(|ui| {
        ui.spacing_mut().item_spacing.y = 0.0;
        let area = ScrollArea::vertical().id_salt(id).auto_shrink(false).min_scrolled_height(0.0).animated(false);
        // Whole rows only, so that none is cut unless the user scrolls it there.
        let fitting = fitting_rows(ui);
        area.max_height(fitting as f32 * ROW_HEIGHT).show_rows(ui, ROW_HEIGHT, count, |ui, range| {
            let rect_of = |index: usize| {
                let top = ui.cursor().min + vec2(0.0, (index as f32 - range.start as f32) * ROW_HEIGHT);
                Rect::from_min_size(top, vec2(1.0, ROW_HEIGHT))
            };
            match reveal {
                Some(index) if range.contains(&index) => ui.scroll_to_rect(rect_of(index), None),
                Some(index) => ui.scroll_to_rect(rect_of(index.saturating_sub(fitting / 2)), Some(Align::Min)),
                None => {}
            }
            for index in range {
                show(ui, index);
            }
        });
        // A panel takes the size of what is in it, and would shrink.
        ui.take_available_height();
    });
}
