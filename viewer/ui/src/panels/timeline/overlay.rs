//! What runs across all lanes: gaps, the selection, the signs on the ruler and the playhead.

use std::ops::RangeInclusive;

use egui::{Align2, Color32, Painter, Rect, Shape, Stroke, pos2, vec2};
use statescope_analysis::coverage::UnseenCause;
use statescope_trace::Frame;

use super::RULER_HEIGHT;
use super::axis::Axis;
use crate::theme::Palette;
use crate::view::View;
use crate::widgets::small;

/// Signs closer than this would hide each other.
const APART: f32 = 5.0;

pub fn paint(painter: &Painter, palette: &Palette, axis: &Axis, bars: Rect, view: &View<'_>) {
    let band = |frames: &RangeInclusive<Frame>, colour: Color32| {
        let (from, to) = (axis.x(*frames.start()), axis.x(frames.end().plus(1)));
        let rect = Rect::from_x_y_ranges(from..=to.max(from + 2.0), bars.y_range());
        painter.rect_filled(rect, 0.0, colour.gamma_multiply(0.16));
        painter.extend([rect.min.x, rect.max.x].map(|x| Shape::vline(x, rect.y_range(), (1.0, colour))));
        rect
    };
    let seen = axis.whole_frames();
    let gaps = view.run.overview.coverage.of_any_machine().filter(|unseen| matches!(unseen.cause, UnseenCause::Gap(_)));
    for gap in gaps.filter(|gap| gap.overlaps(&seen)) {
        let rect = band(&(gap.first..=gap.last.unwrap_or(view.run.last())), palette.warn).intersect(bars);
        if rect.width() > 30.0 {
            painter.text(pos2(rect.center().x, bars.max.y - 2.0), Align2::CENTER_BOTTOM, "gap", small(), palette.warn);
        }
    }
    if let Some(range) = &view.cursor.range {
        band(range, palette.accent);
    }

    let y = bars.min.y + RULER_HEIGHT;
    let triangle = |x: f32, base: f32, tip: f32, colour| {
        Shape::convex_polygon(vec![pos2(x - 6.0, base), pos2(x + 6.0, base), pos2(x, tip)], colour, Stroke::NONE)
    };
    for x in axis.spread(&view.run.overview.notes, APART, |(frame, _)| *frame) {
        painter.rect_filled(Rect::from_center_size(pos2(x, y), vec2(5.0, 5.0)), 0.0, palette.accent);
    }
    for x in axis.spread(view.breakpoints.hits(), APART, |hit| hit.frame) {
        painter.circle_filled(pos2(x, y), 3.5, palette.warn);
    }
    for x in axis.spread(&view.expected.results.mismatches, APART, |mismatch| mismatch.frame) {
        painter.add(triangle(x, y + 3.0, y - 6.0, palette.bad));
    }

    let x = axis.x(view.cursor.frame);
    painter.vline(x, bars.y_range(), (1.5, palette.text));
    painter.add(triangle(x, bars.min.y, bars.min.y + 8.0, palette.text));
}
