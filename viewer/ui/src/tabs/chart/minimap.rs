//! A small map in a corner, for when the chart does not all fit.

use std::collections::HashSet;

use egui::{Align2, Sense, Stroke, StrokeKind, Ui, WidgetInfo, WidgetType, vec2};

use crate::canvas::camera::Camera;
use crate::theme::Palette;
use statescope_picture::{Fold, Layout, Marks};

/// A click or a drag on it moves the camera.
pub fn show(ui: &Ui, layout: &Layout, marks: &Marks, camera: &mut Camera) {
    let (panel, picture) = (ui.max_rect(), layout.bounds());
    let seen = camera.seen(panel);
    if seen.intersect(picture).area() > 0.6 * picture.area() {
        return;
    }
    let rect = Align2::RIGHT_BOTTOM.align_size_within_rect(vec2(160.0, 104.0), panel.shrink(8.0));
    let mut whole = Camera::default();
    whole.keep_fitted(rect.shrink(4.0), picture);
    let transform = whole.transform(rect);

    let (palette, painter) = (Palette::of(ui), ui.painter().with_clip_rect(rect));
    painter.rect(rect, 5.0, palette.panel, Stroke::new(1.0, palette.border), StrokeKind::Inside);
    let active: HashSet<_> = marks.active.iter().filter_map(|&state| Some(layout.shown(state)?.state)).collect();
    for shown in &layout.boxes()[1..] {
        let rect = transform.rect(shown.rect);
        match (shown.fold == Fold::Expanded, active.contains(&shown.state)) {
            (false, true) => _ = painter.rect_filled(rect.expand(1.5), 0.0, palette.accent),
            _ if rect.width() < 2.0 => {}
            (false, false) => _ = painter.rect_filled(rect, 0.0, palette.line),
            (true, _) => _ = painter.rect_stroke(rect, 0.0, Stroke::new(1.0, palette.border), StrokeKind::Inside),
        }
    }
    painter.rect_stroke(transform.rect(seen), 1.0, Stroke::new(1.0, palette.text), StrokeKind::Inside);

    let response = ui.interact(rect, ui.id().with("map"), Sense::CLICK | Sense::DRAG);
    response.widget_info(|| WidgetInfo::labeled(WidgetType::Image, true, "Map of the chart"));
    if let Some(pointer) = response.interact_pointer_pos() {
        camera.look_at(transform.locate(pointer));
        ui.ctx().request_repaint();
    }
}
