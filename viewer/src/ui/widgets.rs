//! Small pieces that several panels use. All of them make users' text printable and keep it inside its room.

use std::sync::Arc;

use eframe::egui::text::{LayoutJob, TextWrapping};
use eframe::egui::{
    Align, Align2, Color32, FontId, Frame, Galley, Key, Label, Painter, Rect, Response, RichText, Sense, Stroke,
    TextEdit, Ui, UiBuilder, WidgetInfo, WidgetType, vec2,
};

use super::fonts;
use super::theme::{BODY_SIZE, Palette, SMALL_SIZE, Tone, heading, pill};
use crate::picture::printable;

pub const ROW_HEIGHT: f32 = 22.0;

pub fn body() -> FontId {
    FontId::proportional(BODY_SIZE)
}

pub fn small() -> FontId {
    FontId::proportional(SMALL_SIZE)
}

pub fn bold() -> FontId {
    fonts::bold(BODY_SIZE)
}

pub fn mono() -> FontId {
    FontId::monospace(12.0)
}

/// A number with its thousands set apart: `1,800`.
pub fn grouped(number: u64) -> String {
    match number {
        ..1000 => number.to_string(),
        _ => format!("{},{:03}", grouped(number / 1000), number % 1000),
    }
}

/// `1 mismatch`, `2 mismatches`.
pub fn counted(count: usize, one: &str, many: &str) -> String {
    format!("{} {}", grouped(count as u64), if count == 1 { one } else { many })
}

/// The analysis writes `->`, which every terminal can show.
pub fn arrows(text: &str) -> String {
    text.replace(" -> ", " → ")
}

/// Messages put code between backticks, which this font sets as accents on the next letter.
fn typeset(text: &str) -> String {
    let mut quotes = ['‘', '’'].into_iter().cycle();
    printable(text).chars().map(|c| if c == '`' { quotes.next().unwrap_or(c) } else { c }).collect()
}

/// Text that wraps. Line breaks in it are kept, as errors have their help on a line of its own.
pub fn text(ui: &mut Ui, text: &str, font: FontId, colour: Color32) -> Response {
    let lines: Vec<String> = text.lines().map(typeset).collect();
    ui.add(Label::new(RichText::new(lines.join("\n")).font(font).color(colour)).wrap())
}

pub fn plain(ui: &mut Ui, words: &str) -> Response {
    text(ui, words, body(), Palette::of(ui).text)
}

pub fn muted(ui: &mut Ui, words: &str) -> Response {
    text(ui, words, body(), Palette::of(ui).muted)
}

pub fn toned(ui: &mut Ui, words: &str, tone: Tone) -> Response {
    text(ui, words, body(), Palette::of(ui).tone(tone).0)
}

pub fn link(ui: &mut Ui, words: &str) -> Response {
    // A link that would break across lines moves to the next one whole.
    let width = elided(ui.painter(), words, body(), Color32::PLACEHOLDER, f32::INFINITY).size().x;
    if ui.layout().main_wrap()
        && width > ui.available_size_before_wrap().x
        && ui.cursor().min.x > ui.max_rect().min.x + 1.0
    {
        ui.end_row();
    }
    ui.link(printable(words))
}

/// One line, shortened with an ellipsis to fit `width`.
pub fn elided(painter: &Painter, text: &str, font: FontId, colour: Color32, width: f32) -> Arc<Galley> {
    let mut job = LayoutJob::simple_singleline(typeset(text), font, colour);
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
pub fn paint_place(ui: &Ui, room: &mut Rect, frame: &str, machine: &str, ink: Color32) {
    paint_in(ui.painter(), &mut column(room, 56.0), Align::Max, frame, mono(), Palette::of(ui).muted);
    paint_in(ui.painter(), &mut column(room, 110.0), Align::Min, machine, body(), ink);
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
        let area = eframe::egui::ScrollArea::vertical()
            .id_salt(id)
            .auto_shrink(false)
            .min_scrolled_height(0.0)
            .animated(false);
        area.show_rows(ui, ROW_HEIGHT, count, |ui, range| {
            if let Some(index) = reveal {
                let top = ui.cursor().min + vec2(0.0, (index as f32 - range.start as f32) * ROW_HEIGHT);
                let rect = Rect::from_min_size(top, vec2(1.0, ROW_HEIGHT));
                ui.scroll_to_rect(rect, (!range.contains(&index)).then_some(Align::Center));
            }
            range.for_each(|index| show(ui, index));
        });
    });
}

/// In a wrapping line: text that takes at least `width`, so that lines form columns.
pub fn cell(ui: &mut Ui, words: &str, font: FontId, colour: Color32, width: f32) -> Response {
    let response = text(ui, words, font, colour);
    ui.add_space((width - response.rect.width()).max(0.0));
    response
}

/// In a wrapping line: moves on so that something `width` wide ends at the right edge, on the next line if it must.
fn make_way(ui: &mut Ui, width: f32) {
    if width >= ui.available_size_before_wrap().x {
        ui.end_row();
    }
    ui.add_space((ui.available_size_before_wrap().x - width - 1.0).max(0.0));
}

/// In a wrapping line: text at the right edge.
pub fn trailing(ui: &mut Ui, words: &str, font: FontId, colour: Color32) -> Response {
    make_way(ui, elided(ui.painter(), words, font.clone(), colour, f32::INFINITY).size().x);
    text(ui, words, font, colour)
}

/// In a wrapping line: a pill at the right edge, or plain text if no pill would fit.
pub fn trailing_pill(ui: &mut Ui, words: &str, tone: Tone) -> Response {
    let width =
        elided(ui.painter(), words, fonts::bold(SMALL_SIZE), Color32::PLACEHOLDER, f32::INFINITY).size().x + 16.0;
    make_way(ui, width);
    if width < ui.max_rect().width() { pill(ui, printable(words), tone) } else { toned(ui, words, tone) }
}

/// A heading with the usual room around it.
pub fn section(ui: &mut Ui, title: &str) -> Response {
    ui.add_space(10.0);
    let response = heading(ui, title);
    ui.add_space(1.0);
    response
}

/// A box as wide as its panel, which can be clicked.
pub fn card(ui: &mut Ui, label: &str, selected: bool, show: impl FnOnce(&mut Ui)) -> Response {
    let palette = Palette::of(ui);
    let stroke = Stroke::new(1.0, if selected { palette.accent } else { palette.card });
    let scope = ui.scope_builder(UiBuilder::new().sense(Sense::click()), |ui| {
        Frame::new().fill(palette.card).stroke(stroke).corner_radius(6).inner_margin(vec2(10.0, 6.0)).show(ui, |ui| {
            ui.set_width(ui.available_width());
            ui.spacing_mut().item_spacing.y = 1.0;
            show(ui);
        });
    });
    scope.response.widget_info(|| WidgetInfo::selected(WidgetType::SelectableLabel, true, selected, label));
    scope.response
}

/// A tinted box as wide as its panel.
pub fn banner(ui: &mut Ui, tone: Tone, show: impl FnOnce(&mut Ui)) {
    Frame::new().fill(Palette::of(ui).tone(tone).1).corner_radius(4).inner_margin(vec2(10.0, 3.0)).show(ui, |ui| {
        ui.set_width(ui.available_width());
        show(ui);
    });
}

/// A line to type in, named by its hint.
pub fn field(ui: &mut Ui, value: &mut String, hint: &str, width: f32) -> Response {
    let response = ui
        .scope(|ui| {
            ui.visuals_mut().widgets.inactive.bg_stroke = Stroke::new(1.0, Palette::of(ui).border);
            ui.add(TextEdit::singleline(value).hint_text(hint).desired_width(width).margin(vec2(6.0, 3.0)))
        })
        .inner;
    ui.ctx().accesskit_node_builder(response.id, |node| node.set_label(hint));
    response
}

/// Whether Enter was pressed in a field.
pub fn entered(field: &Response) -> bool {
    field.lost_focus() && field.ctx.input(|input| input.key_pressed(Key::Enter))
}

/// A small button that removes or closes something.
pub fn cross(ui: &mut Ui, label: &str) -> Response {
    let response = ui.add(eframe::egui::Button::new("×").small().frame_when_inactive(false)).on_hover_text(label);
    response.widget_info(|| WidgetInfo::labeled(WidgetType::Button, true, label));
    response
}
