//! Events between machines, as arrows from the sender's lane to the receiver's.

use egui::{Align, Painter, Rect, Shape, Stroke, pos2, vec2};
use statescope_analysis::messages::{Message, MessageFate};
use statescope_trace::MachineId;

use super::axis::Axis;
use crate::theme::Palette;
use crate::view::View;
use crate::widgets::{paint_in, small, width_of};

/// With more in sight than this, only the selected machine's and the lost ones are drawn, and no more than this.
const MOST_ARROWS: usize = 150;
/// No more than this many are looked at in one UI frame.
const MOST_SCANNED: usize = 20_000;
/// An arrow stops this far from the event's mark.
const CLEARANCE: f32 = 5.0;
/// It begins this far from the middle of the sender's row, clear of the names there.
const NAME_CLEARANCE: f32 = 8.0;

/// `events_y` gives the height of a machine's row of events, if it has a lane.
pub fn paint(
    painter: &Painter,
    palette: &Palette,
    axis: &Axis,
    view: &View<'_>,
    events_y: impl Fn(MachineId) -> Option<f32>,
) {
    let log = &view.run.overview.messages;
    let seen = log.sent_in(axis.whole_frames());
    let ends = |message: &Message| [log.sender(message).map(|(id, _)| *id), log.receiver(message)];
    let is_own = |message: &Message| ends(message).contains(&Some(view.lane.id));
    let is_wanted = |message: &&Message| seen.len() <= MOST_ARROWS || is_own(message) || log.failure(message).is_some();
    let mut labels: Vec<Rect> = Vec::new();
    for message in seen.iter().take(MOST_SCANNED).filter(is_wanted).take(MOST_ARROWS) {
        let [from, to] = ends(message).map(|machine| events_y(machine?));
        let Some((from, to)) = from.or(to).zip(to.or(from)) else { continue };
        let (from, to) = (pos2(axis.x(message.sent), from), pos2(axis.x(message.ended), to));
        let is_in_sight = |end: egui::Pos2| painter.clip_rect().y_range().contains(end.y);
        if !is_in_sight(from) && !is_in_sight(to) {
            continue;
        }
        if log.failure(message).is_some() {
            let stroke = Stroke::new(1.5, palette.bad);
            // A lane far out of sight would cost thousands of dashes.
            let ends = [from, to].map(|end| painter.clip_rect().expand(20.0).clamp(end));
            painter.extend(Shape::dashed_line(&ends, stroke, 4.0, 3.0));
            painter.extend([4.0, -4.0].map(|y| Shape::line_segment([to - vec2(4.0, y), to + vec2(4.0, y)], stroke)));
            let words = format!("{}, never delivered", message.name());
            let size = vec2(width_of(painter, &words, small()) + 6.0, 15.0);
            let sides =
                [-1.0, 1.0].map(|side| Rect::from_center_size(to + vec2(side * (size.x / 2.0 + 7.0), 0.0), size));
            let is_free =
                |room: &Rect| axis.screen.contains(room.min.x) && labels.iter().all(|label| !label.intersects(*room));
            if let Some(mut room) = sides.into_iter().find(is_free) {
                labels.push(room);
                painter.rect_filled(room, 2.0, palette.panel);
                paint_in(painter, &mut room, Align::Center, &words, small(), palette.bad);
            }
        } else if matches!(message.fate, MessageFate::Delivered(_)) && from.y != to.y {
            let colour = if is_own(message) { palette.text } else { palette.line };
            let heading = (to - from).normalized();
            let from = from + heading * NAME_CLEARANCE;
            let (tip, side) = (to - heading * CLEARANCE, heading.rot90() * 3.0);
            let base = tip - heading * 6.0;
            painter.line_segment([from, base], (1.0, colour));
            painter.circle_filled(from, 1.8, colour);
            painter.add(Shape::convex_polygon(vec![tip, base + side, base - side], colour, Stroke::NONE));
        }
    }
}
