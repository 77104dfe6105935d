//! Small pieces that several panels use. All of them make users' text printable and keep it inside its room.

mod rows;
mod text;

use egui::text::{CCursor, CCursorRange};
use egui::{
    Align2, Button, Frame, Key, Painter, Pos2, Response, RichText, Sense, Stroke, TextEdit, Ui, UiBuilder, Vec2,
    WidgetInfo, WidgetType, vec2,
};

pub use self::rows::*;
pub use self::text::*;
use crate::fonts;
use crate::theme::{Palette, SMALL_SIZE, Tone};

const BADGE_RADIUS: f32 = 9.0;

/// A word or two on a rounded, tinted fill.
pub fn pill(ui: &mut Ui, text: impl Into<String>, tone: Tone) -> Response {
    let (colour, fill) = Palette::of(ui).tone(tone);
    let galley = ui.painter().layout_no_wrap(text.into(), fonts::bold(SMALL_SIZE), colour);
    let (rect, response) = ui.allocate_exact_size(galley.size() + vec2(16.0, 2.0), Sense::hover());
    response.widget_info(|| WidgetInfo::labeled(WidgetType::Label, true, galley.text()));
    ui.painter().rect_filled(rect, rect.height() / 2.0, fill);
    ui.painter().galley(rect.center() - galley.size() / 2.0, galley, colour);
    response
}

/// A state's number on a route. The consumer's is filled.
pub fn badge(ui: &mut Ui, number: usize, filled: bool) -> Response {
    let (rect, response) = ui.allocate_exact_size(Vec2::splat(2.0 * BADGE_RADIUS + 2.0), Sense::hover());
    response.widget_info(|| WidgetInfo::labeled(WidgetType::Label, true, number));
    paint_badge(ui.painter(), Palette::of(ui), rect.center(), number, filled);
    response
}

/// Paints a [`badge`] without taking room for it.
pub fn paint_badge(painter: &Painter, palette: &Palette, centre: Pos2, number: usize, filled: bool) {
    let (fill, ring, colour) = if filled {
        (palette.good, palette.good, palette.canvas)
    } else {
        (palette.panel, palette.muted, palette.text)
    };
    painter.circle(centre, BADGE_RADIUS - 0.5, fill, Stroke::new(1.3, ring));
    painter.text(centre, Align2::CENTER_CENTER, number, fonts::bold(SMALL_SIZE), colour);
}

/// The title of a part of a panel, in small capitals.
pub fn section(ui: &mut Ui, title: &str) {
    ui.add_space(10.0);
    let title = RichText::new(title.to_uppercase()).font(fonts::bold(11.0)).extra_letter_spacing(0.3);
    ui.label(title.color(Palette::of(ui).muted));
    ui.add_space(1.0);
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
    styled_field(ui, TextEdit::singleline(value), hint, width)
}

/// A [`field`] that hides what is typed.
pub fn secret_field(ui: &mut Ui, value: &mut String, hint: &str, width: f32) -> Response {
    styled_field(ui, TextEdit::singleline(value).password(true), hint, width)
}

fn styled_field(ui: &mut Ui, line: TextEdit<'_>, hint: &str, width: f32) -> Response {
    let response = ui
        .scope(|ui| {
            ui.visuals_mut().widgets.inactive.bg_stroke = Stroke::new(1.0, Palette::of(ui).border);
            ui.add(line.hint_text(hint).desired_width(width).margin(vec2(6.0, 3.0)))
        })
        .inner;
    ui.ctx().accesskit_node_builder(response.id, |node| node.set_label(hint));
    response
}

/// Gives a field the keyboard, with the characters in `selected` marked.
pub fn focus(field: &Response, selected: std::ops::Range<usize>) {
    let mut state = TextEdit::load_state(&field.ctx, field.id).unwrap_or_default();
    state.cursor.set_char_range(Some(CCursorRange::two(CCursor::new(selected.start), CCursor::new(selected.end))));
    state.store(&field.ctx, field.id);
    field.request_focus();
}

/// Whether Enter was pressed in a field.
pub fn entered(field: &Response) -> bool {
    field.lost_focus() && field.ctx.input(|input| input.key_pressed(Key::Enter))
}

/// A small button that removes or closes something.
pub fn cross(ui: &mut Ui, label: &str) -> Response {
    let response = ui.add(Button::new("×").small().frame_when_inactive(false)).on_hover_text(label);
    response.widget_info(|| WidgetInfo::labeled(WidgetType::Button, true, label));
    response
}

/// A button in the corner of a picture.
pub fn tool(name: &str) -> Button<'static> {
    Button::new(RichText::new(name).small())
}
