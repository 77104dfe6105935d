//! The few kinds of shape that every picture is made of.

use std::borrow::Cow;

use kurbo::{Point, Rect, Vec2};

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

impl Shape<'_> {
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
