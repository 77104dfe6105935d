//! Events between machines, as arrows from where each was sent to where its receiver is.

use kurbo::Point;
use statescope_analysis::messages::{Message, MessageFate, MessageLog};

use super::drawn::Caption;
use super::{LINGER, Painter, clip};
use crate::{Colour, LineStyle, Shape};

/// An arrow stays for this many frames, unless its event was lost.
const ARROW_FRAMES: i64 = 20;
/// The latest this many are drawn, the selected machine's first.
const MOST_ARROWS: usize = 40;
/// An arrow stops this far from a machine's middle.
const CLEARANCE: f64 = 11.0;

impl Painter<'_> {
    /// Returns their captions.
    pub(super) fn arrows(&mut self, messages: &MessageLog) -> Vec<Caption> {
        let (frame, selected) = (self.view.frame, self.view.selected);
        let ends = |message: &Message| [messages.sender(message).map(|(id, _)| *id), messages.receiver(message)];
        let is_lost = |message: &Message| message.ended <= frame && messages.failure(message).is_some();
        let recent = messages.sent_in(frame.plus(-LINGER)..=frame).iter().rev();
        let recent = recent.filter(|message| message.ended.plus(ARROW_FRAMES) >= frame || is_lost(message));
        let of = |is_selected: bool| {
            recent
                .clone()
                .filter(move |message| (selected.is_some() && ends(message).contains(&selected)) == is_selected)
        };
        let mut captions = Vec::new();
        for message in of(true).chain(of(false)).take(MOST_ARROWS) {
            let [from, to] = ends(message).map(|machine| self.tracks.of(machine?));
            let from = from.and_then(|track| track.position(message.sent));
            let Some((from, to)) = from.zip(to.and_then(|track| track.position(frame))) else { continue };
            let name = message.name();
            let (text, style) = match message.fate {
                _ if is_lost(message) => (format!("{name}, never delivered"), LineStyle::dashed(Colour::Bad, 1.6)),
                MessageFate::Delivered(_) if message.ended == frame => {
                    (name.to_owned(), LineStyle::solid(Colour::Good, 2.0))
                }
                MessageFate::Delivered(_) if message.ended < frame => {
                    (format!("{name}, frame {}", message.ended), LineStyle::solid(Colour::Muted, 1.2))
                }
                _ => (format!("{name}, sent"), LineStyle::dashed(Colour::Warn, 1.4)),
            };
            let is_own = selected.is_none() || ends(message).contains(&selected);
            // Naming what others got in earlier frames would crowd out the machines' names.
            let is_named = is_own || message.ended >= frame || is_lost(message);
            if let Some([from, to]) = self.arrow(self.place(from), self.place(to), style).filter(|_| is_named) {
                captions.push(([0.5, 0.3, 0.7].map(|share| from.lerp(to, share)).into(), text, style.colour));
            }
        }
        captions
    }

    fn arrow(&mut self, from: Point, to: Point, style: LineStyle) -> Option<[Point; 2]> {
        let step = (to - from).normalize() * CLEARANCE.min(from.distance(to) / 4.0);
        let ends = if step.is_finite() { clip(from + step, to - step, self.area)? } else { [from, to] };
        self.shapes.extend(Shape::arrow(ends.into(), style));
        self.labels.avoid(ends);
        Some(ends)
    }
}
