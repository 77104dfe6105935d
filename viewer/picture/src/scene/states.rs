//! Boxes, with their names, signs and notes.

use std::collections::{HashMap, HashSet};

use kurbo::{Point, Rect, Vec2};
use statescope_core::{Depth, StateId};

use super::Scene;
use crate::layout::{Icon, LINE_HEIGHT};
use crate::{Colour, Fold, Font, LineStyle, Shape, StateBox};

const RADIUS: f64 = 7.0;
/// The sizes on the screen that a name is tried in, when its box shows nothing else.
const LARGE_NAMES: [f64; 4] = [11.0, 10.0, 9.0, 8.0];
const LEADING: f64 = 1.05;

impl<'a> Scene<'a, '_> {
    pub(super) fn states(&mut self) {
        let (layout, marks) = (self.layout, self.marks);
        let shown = |state: &StateId| layout.shown(*state).map(|shown| shown.state);
        let active: HashSet<StateId> = marks.active.iter().filter_map(shown).collect();
        let expected: HashSet<StateId> = marks.expected.iter().filter_map(shown).collect();
        let selected = marks.selected.as_ref().and_then(shown);
        let mut heat = HashMap::new();
        for (state, share) in marks.heat.iter().filter_map(|(state, share)| Some((shown(state)?, share.min(1.0)))) {
            let hottest = heat.entry(state).or_insert(0.0);
            *hottest = share.max(*hottest);
        }

        let seen = self.viewport.rect;
        for shown in layout.boxes().iter().filter(|shown| shown.rect.overlaps(seen)) {
            let is_active = active.contains(&shown.state);
            if shown.is_framed() {
                self.frame(shown, is_active, expected.contains(&shown.state));
                if let Some(&heat) = heat.get(&shown.state).filter(|heat| **heat > 0.0) {
                    self.heat(shown, heat);
                }
            }
            if selected == Some(shown.state) {
                let rect = if shown.is_framed() { shown.rect } else { shown.header().inset(-4.0) };
                self.shapes.push(Shape::selection(rect, RADIUS));
            }
            if self.viewport.shows_details() {
                self.title(shown, is_active);
                self.items(&shown.content.notes, shown.notes_start(), shown.fold != Fold::Expanded, Colour::Muted);
            } else if shown.fold != Fold::Expanded {
                self.large_name(shown, is_active);
            }
        }
        if !self.viewport.shows_details() {
            for shown in layout.boxes().iter().filter(|shown| shown.fold == Fold::Expanded && shown.rect.overlaps(seen))
            {
                self.caption(shown, active.contains(&shown.state));
            }
        }
    }

    fn frame(&mut self, shown: &StateBox, active: bool, expected: bool) {
        let (leaf_fill, mut style) = LineStyle::of_leaf(active);
        let fill = match shown.fold {
            Fold::Expanded if active => Colour::AccentBackground,
            Fold::Expanded => Colour::Panel,
            Fold::Leaf | Fold::Collapsed => leaf_fill,
        };
        style.dashed = self.chart.is_region(shown.state);
        let rect = shown.rect;
        let radius = if self.chart.is_history(shown.state) { 17.0 } else { RADIUS };
        let outline = LineStyle::EXPECTED;
        // Zoomed out, it has no expand control, so a second outline shows that there is more inside.
        if shown.fold == Fold::Collapsed && !self.viewport.shows_details() {
            let (rect, style) =
                (rect + Vec2::splat((2.5 / self.viewport.scale).min(10.0)), Some(LineStyle::solid(Colour::Line, 1.1)));
            self.shapes.push(Shape::Box { rect, radius, fill: Some(fill), style });
        }
        self.shapes.push(Shape::Box {
            rect,
            radius,
            fill: Some(fill),
            style: Some(if expected && !active { outline } else { style }),
        });
        if expected && active {
            self.shapes.push(Shape::Box {
                rect: rect.inflate(3.0, 3.0),
                radius: radius + 2.0,
                fill: None,
                style: Some(outline),
            });
        }
    }

    /// A tint, and a bar whose length says the same.
    fn heat(&mut self, shown: &StateBox, heat: f32) {
        let Rect { x0, x1, y1, .. } = shown.rect;
        if shown.fold != Fold::Expanded {
            self.shapes.push(Shape::Tint {
                rect: shown.rect,
                radius: RADIUS,
                colour: Colour::Warn,
                opacity: 0.3 * heat,
            });
        }
        let length = ((x1 - x0 - 2.0 * RADIUS) * f64::from(heat)).max(2.0);
        let rect = Rect::from_origin_size((x0 + RADIUS, y1 - 5.0), (length, 3.0));
        self.shapes.push(Shape::Box { rect, radius: 1.5, fill: Some(Colour::Warn), style: None });
    }

    /// Zoomed out, a name fills its box.
    fn large_name(&mut self, shown: &StateBox, active: bool) {
        let (room, scale) = (shown.rect, self.viewport.scale);
        let lines_in = |font: Font| ((room.height() / font.size / LEADING) as usize).min(3);
        let fonts = LARGE_NAMES.iter().map(|size| Font { size: size / scale, bold: active });
        let broken =
            |font: Font| (font, font.break_name(&shown.content.name, room.width() - 2.0 / scale, lines_in(font)));
        let mut tries = fonts.filter(|&font| lines_in(font) > 0).map(broken);
        let smallest = tries.clone().next_back();
        let whole = tries.find(|(_, lines)| lines.last().is_some_and(|last| !last.ends_with('…')));
        let Some((font, lines)) = whole.or(smallest) else { return };
        let top = room.center() - (0.0, (lines.len() - 1) as f64 * font.size * LEADING / 2.0);
        for (index, line) in lines.into_iter().enumerate() {
            self.shapes.push(Shape::label(top + (0.0, index as f64 * font.size * LEADING), line, font, Colour::Text));
        }
    }

    /// Zoomed out, a container's name lies over its top edge, unless an outer container's is there already.
    fn caption(&mut self, shown: &StateBox, active: bool) {
        let font = Font { size: LARGE_NAMES[1] / self.viewport.scale, bold: true };
        let (Rect { x0, y0, .. }, room) = (shown.rect, shown.rect.width() - 2.0 * RADIUS);
        if room < 3.0 * font.size {
            return;
        }
        let (text, height) = (font.shorten(&shown.content.name, room), 1.2 * font.size);
        // It ends where the header does, so that it hides none of the children.
        let top = (shown.header().y1 + 4.0 - height).min(y0 + 2.0);
        let rect = Rect::from_origin_size((x0 + RADIUS, top), (font.width(&text), height));
        if self.taken.iter().all(|taken| !taken.overlaps(rect)) {
            let fill = (shown.is_framed() && top < y0).then_some(Colour::Panel);
            self.shapes.push(Shape::Box { rect, radius: 0.0, fill, style: None });
            self.shapes.push(Shape::label(
                rect.center(),
                text,
                font,
                if active { Colour::Accent } else { Colour::Muted },
            ));
            self.taken.push(rect);
        }
    }

    fn title(&mut self, shown: &'a StateBox, active: bool) {
        if let Some(toggle) = shown.toggle().filter(|_| self.viewport.controls) {
            let (at, style) = (toggle.center(), LineStyle::solid(Colour::Text, 1.1));
            let rect = Rect::from_center_size(at, (12.0, 12.0));
            self.shapes.push(Shape::Box { rect, radius: 3.0, fill: Some(Colour::Border), style: None });
            // A minus, or a plus.
            let arms = [Vec2::new(3.2, 0.0), Vec2::new(0.0, 3.2)];
            let arms = arms.into_iter().take(if shown.fold == Fold::Expanded { 1 } else { 2 });
            self.shapes.extend(arms.map(|arm| Shape::Line { points: vec![at - arm, at + arm].into(), style }));
        }
        let (content, mut at) = (&shown.content, shown.title_start());
        for &icon in &content.icons {
            self.icon(icon, at + (7.0, 0.0));
            at.x += Icon::WIDTH;
        }
        let (colour, bold) = match (shown.fold == Fold::Expanded, active) {
            (true, true) => (Colour::Accent, true),
            (true, false) => (Colour::Muted, true),
            (false, _) => (Colour::Text, active),
        };
        let (width, font) = (content.name_width(), Font::NAME.with_bold(bold));
        let top = at + (width / 2.0, (1.0 - content.title.len() as f64) * LINE_HEIGHT / 2.0);
        for (index, line) in content.title.iter().enumerate() {
            self.shapes.push(Shape::label(top + (0.0, index as f64 * LINE_HEIGHT), line, font, colour));
        }
        if !content.aside.is_empty() {
            let at = at + (width + 8.0, 0.5);
            self.shapes.push(Shape::Text {
                at,
                centred: false,
                text: content.aside.into(),
                font: Font::LABEL,
                colour: Colour::Muted,
            });
        }
    }

    /// The signs of UML, small enough to stand before a name.
    fn icon(&mut self, icon: Icon, at: Point) {
        let (colour, style) = (Colour::Muted, LineStyle::solid(Colour::Muted, 1.1));
        match icon {
            Icon::Initial => self.shapes.extend([
                Shape::circle(at - (4.0, 0.0), 3.0, Some(colour), None),
                Shape::Line { points: vec![at - (4.0, 0.0), at + (4.0, 0.0)].into(), style },
                Shape::arrowhead(at + (8.5, 0.0), Vec2::new(1.0, 0.0), 5.5, colour),
            ]),
            Icon::Final => {
                self.shapes
                    .extend([Shape::circle(at, 6.0, None, Some(style)), Shape::circle(at, 3.4, Some(colour), None)]);
            }
            Icon::History(depth) => {
                let (text, font) =
                    (if depth == Depth::Deep { "H*" } else { "H" }.into(), Font { size: 10.0, bold: true });
                self.shapes.push(Shape::circle(at, 8.5, None, Some(style)));
                self.shapes.push(Shape::Text { at, centred: true, text, font, colour: Colour::Text });
            }
        }
    }
}
