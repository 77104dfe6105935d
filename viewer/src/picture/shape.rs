//! The few kinds of shape that every picture is made of.

use std::borrow::Cow;

use kurbo::{Point, Rect, Size, Vec2};

use super::{Font, Ink};

/// How a line or an outline is drawn.
#[derive(Clone, Copy, Debug, PartialEq)]
#[allow(missing_docs)]
pub struct Pen {
    pub ink: Ink,
    pub width: f64,
    pub dashed: bool,
}

#[allow(missing_docs)]
impl Pen {
    /// The length of a dash, and of the gap after it.
    pub const DASH: [f64; 2] = [5.0, 3.5];

    /// The outline of a state that should have been active.
    pub const EXPECTED: Self = Self::dashed(Ink::Bad, 2.0);

    /// The fill and outline of a state that shows no children.
    pub const fn of_leaf(active: bool) -> (Ink, Self) {
        if active {
            (Ink::AccentFill, Self::solid(Ink::Accent, 2.0))
        } else {
            (Ink::Card, Self::solid(Ink::Border, 1.1))
        }
    }

    pub const fn solid(ink: Ink, width: f64) -> Self {
        Self { ink, width, dashed: false }
    }

    pub const fn dashed(ink: Ink, width: f64) -> Self {
        Self { ink, width, dashed: true }
    }
}

/// Something to paint, in a layout's units.
#[derive(Clone, Debug, PartialEq)]
#[allow(missing_docs)]
pub enum Shape<'a> {
    Box {
        rect: Rect,
        radius: f64,
        fill: Option<Ink>,
        pen: Option<Pen>,
    },
    /// A see-through fill.
    Tint {
        rect: Rect,
        radius: f64,
        ink: Ink,
        opacity: f32,
    },
    Line {
        points: Cow<'a, [Point]>,
        pen: Pen,
    },
    Triangle {
        corners: [Point; 3],
        ink: Ink,
    },
    /// One line. `at` is at half its height: its middle if `centred`, else its left end.
    Text {
        at: Point,
        centred: bool,
        text: Cow<'a, str>,
        font: Font,
        ink: Ink,
    },
}

impl<'a> Shape<'a> {
    /// The height of a [`Shape::badge`].
    pub const BADGE_HEIGHT: f64 = 19.0;

    /// The height of a [`Shape::tag`].
    pub const TAG_HEIGHT: f64 = 16.0;

    /// The room that a [`Shape::tag`] takes.
    pub fn tag_size(text: &str) -> Size {
        Size::new(Font::TAG.width(text) + 12.0, Self::TAG_HEIGHT)
    }

    /// A word or two on a soft fill.
    pub fn tag(rect: Rect, text: String, ink: Ink) -> [Self; 2] {
        let fill = Self::Box { rect, radius: Self::TAG_HEIGHT / 2.0, fill: Some(ink.soft()), pen: None };
        [fill, Self::label(rect.center(), text, Font::TAG, ink)]
    }

    /// Text around a point.
    pub fn label(at: Point, text: impl Into<Cow<'a, str>>, font: Font, ink: Ink) -> Self {
        Self::Text { at, centred: true, text: text.into(), font, ink }
    }

    /// A state's number on a route, and the room that it takes. The consumer's is filled.
    pub fn badge(at: Point, text: String, filled: bool) -> (Rect, [Self; 2]) {
        let size = ((Font::TAG.width(&text) + 9.0).max(Self::BADGE_HEIGHT), Self::BADGE_HEIGHT);
        let (rect, radius) = (Rect::from_center_size(at, size), Self::BADGE_HEIGHT / 2.0);
        let (fill, ring, ink) =
            if filled { (Ink::Good, Ink::Good, Ink::Canvas) } else { (Ink::Panel, Ink::Muted, Ink::Text) };
        let disc = Self::Box { rect, radius, fill: Some(fill), pen: Some(Pen::solid(ring, 1.3)) };
        (rect, [disc, Self::label(at, text, Font::TAG, ink)])
    }

    /// The ring around the box that the user chose.
    pub fn selection(rect: Rect, radius: f64) -> Self {
        Self::Box {
            rect: rect.inflate(4.0, 4.0),
            radius: radius + 3.0,
            fill: None,
            pen: Some(Pen::solid(Ink::Text, 1.4)),
        }
    }

    /// A line with an arrowhead at its end.
    pub fn arrow(mut points: Vec<Point>, pen: Pen) -> Vec<Self> {
        points.dedup_by(|a, b| a.distance(*b) < 0.01);
        let [.., before, tip] = points[..] else { return Vec::new() };
        let (heading, length) = (tip - before, 6.5 + 1.4 * pen.width);
        // The line stops inside the arrowhead, or a wide one would blunt its point.
        while points.len() > 1 && points.pop_if(|point| point.distance(tip) < length - 1.0).is_some() {}
        points.push(tip - heading.normalize() * (length - 1.0));
        vec![Self::Line { points: points.into(), pen }, Self::arrowhead(tip, heading, length, pen.ink)]
    }

    /// A disc, a ring, or both.
    pub fn circle(centre: Point, radius: f64, fill: Option<Ink>, pen: Option<Pen>) -> Self {
        Self::Box { rect: Rect::from_center_size(centre, (2.0 * radius, 2.0 * radius)), radius, fill, pen }
    }

    /// An arrowhead whose point is at `tip`.
    pub fn arrowhead(tip: Point, heading: Vec2, length: f64, ink: Ink) -> Self {
        let back = Vec2::from_angle(heading.atan2()) * -length;
        let side = back.turn_90() * 0.48;
        Self::Triangle { corners: [tip, tip + back - side, tip + back + side], ink }
    }
}
