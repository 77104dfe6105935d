//! The lane under the selected machine that shows it with the edit.

use egui::{Align, Rect, Sense, Ui, WidgetInfo, WidgetType};

use super::axis::Axis;
use super::lane::{BAR_HEIGHT, EVENTS_HEIGHT, LanePainter};
use crate::action::{Actions, SessionAction};
use crate::theme::Palette;
use crate::view::View;
use crate::widgets::{bold, muted, paint_in, small};

pub fn exists(view: &View<'_>) -> bool {
    view.what_if
        .other()
        .is_some_and(|other| other.machines.iter().any(|machine| machine.id == view.lane.id && machine.is_edited))
}

pub fn show(ui: &mut Ui, view: &View<'_>, axis: &Axis, rect: Rect, depths: usize, out: &mut Actions) {
    let Some(other) = view.what_if.other() else { return };
    let Some(lane) = other.run.lane(Some(view.lane.id)) else { return };
    let (palette, bottom) = (Palette::of(ui), rect.min.y + depths as f32 * BAR_HEIGHT);
    let names = |y: f32| Rect::from_x_y_ranges(rect.min.x + 6.0..=axis.screen.min - 10.0, y - 9.0..=y + 9.0);
    paint_in(ui.painter(), &mut names(rect.min.y + 8.0), Align::Min, "what if", bold(), palette.warn);
    paint_in(ui.painter(), &mut names(rect.min.y + 26.0), Align::Min, "simulated", small(), palette.muted);

    let painter = ui.painter_at(Rect::from_x_y_ranges(axis.screen, rect.y_range()));
    let painting = LanePainter { painter: &painter, palette, axis, run: &other.run, lane };

    painting.events(bottom + EVENTS_HEIGHT / 2.0 - 1.0, None);
    let machine = other.machines.iter().find(|machine| machine.id == lane.id);
    let unsure_from = machine.and_then(|machine| {
        machine.moments.first().map(|moment| moment.frame.plus(1)).into_iter().chain(machine.unknown_from()).min()
    });
    painting.bars(rect.min.y, depths, unsure_from);
    for x in axis.spread(machine.map_or(&[], |machine| &machine.moments), 3.0, |moment| moment.frame) {
        painter.vline(x, rect.min.y..=bottom, (2.0, palette.warn));
    }

    let response = ui.interact(rect, ui.id().with("what if"), Sense::click());
    response.widget_info(|| WidgetInfo::labeled(WidgetType::Other, true, format!("lane {}, what if", lane.name)));
    if let Some(frame) =
        response.hover_pos().filter(|pointer| pointer.x >= axis.screen.min).map(|pointer| axis.frame_at(pointer.x))
    {
        let certainty = if unsure_from.is_some_and(|first| first <= frame) { "not certain" } else { "exact" };
        let hint = format!("With the edit ({certainty}): {}", painting.describe(frame));
        out.on(response.on_hover_ui_at_pointer(|ui| _ = muted(ui, &hint)), SessionAction::Seek(frame));
    }
}
