//! The few kinds of shape that every picture is made of.

use std::borrow::Cow;

use kurbo::{Point, Rect, Size, Vec2};

use super::{Colour, Font};

/// How a line or an outline is drawn.
#[derive(Clone, Copy, Debug, PartialEq)]
#[allow(missing_docs)]
pub struct LineStyle {
    pub colour: Colour,
    pub width: f64,
    pub dashed: bool,
}

#[allow(missing_docs)]
impl LineStyle {
    /// The length of a dash, and of the gap after it.
    pub const DASH: [f64; 2] = [5.0, 3.5];

    /// The outline of a state that should have been active.
    pub const EXPECTED: Self = Self::dashed(Colour::Bad, 2.0);

    /// The fill and outline of a state that shows no children.
    pub const fn of_leaf(active: bool) -> (Colour, Self) {
        if active {
            (Colour::AccentFill, Self::solid(Colour::Accent, 2.0))
        } else {
            (Colour::Card, Self::solid(Colour::Border, 1.1))
        }
    }

    pub const fn solid(colour: Colour, width: f64) -> Self {
        Self { colour, width, dashed: false }
    }

    pub const fn dashed(colour: Colour, width: f64) -> Self {
        Self { colour, width, dashed: true }
    }
}

/// Something to paint, in a layout's units.
#[derive(Clone, Debug, PartialEq)]
#[allow(missing_docs)]
pub enum Shape<'a> {
    Box {
        rect: Rect,
        radius: f64,
        fill: Option<Colour>,
        style: Option<LineStyle>,
    },
    /// A see-through fill.
    Tint {
        rect: Rect,
        radius: f64,
        colour: Colour,
        opacity: f32,
    },
    Line {
        points: Cow<'a, [Point]>,
        style: LineStyle,
    },
    /// A see-through line.
    FaintLine {
        points: Vec<Point>,
        colour: Colour,
        width: f64,
        opacity: f32,
    },
    /// A see-through fill of a polygon, all of which can be seen from its first point.
    Area {
        points: Vec<Point>,
        colour: Colour,
        opacity: f32,
    },
    /// Many small discs.
    Dots {
        dots: Vec<(Point, Colour)>,
        radius: f64,
    },
    Triangle {
        corners: [Point; 3],
        colour: Colour,
    },
    /// One line. `at` is at half its height: its middle if `centred`, else its left end.
    Text {
        at: Point,
        centred: bool,
        text: Cow<'a, str>,
        font: Font,
        colour: Colour,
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
    pub fn tag(rect: Rect, text: String, colour: Colour) -> [Self; 2] {
        let fill = Self::Box { rect, radius: Self::TAG_HEIGHT / 2.0, fill: Some(colour.background()), style: None };
        [fill, Self::label(rect.center(), text, Font::TAG, colour)]
    }

    /// Text around a point.
    pub fn label(at: Point, text: impl Into<Cow<'a, str>>, font: Font, colour: Colour) -> Self {
        Self::Text { at, centred: true, text: text.into(), font, colour }
    }

    /// A state's number on a route, and the room that it takes. The consumer's is filled.
    pub fn badge(at: Point, text: String, filled: bool) -> (Rect, [Self; 2]) {
        let size = ((Font::TAG.width(&text) + 9.0).max(Self::BADGE_HEIGHT), Self::BADGE_HEIGHT);
        let (rect, radius) = (Rect::from_center_size(at, size), Self::BADGE_HEIGHT / 2.0);
        let (fill, ring, colour) = if filled {
            (Colour::Good, Colour::Good, Colour::Canvas)
        } else {
            (Colour::Panel, Colour::Muted, Colour::Text)
        };
        let disc = Self::Box { rect, radius, fill: Some(fill), style: Some(LineStyle::solid(ring, 1.3)) };
        (rect, [disc, Self::label(at, text, Font::TAG, colour)])
    }

    /// A tick for true, or a cross for false.
    pub fn truth(at: Point, holds: bool) -> Vec<Self> {
        if !holds {
            return Self::cross(at, 3.0, LineStyle::solid(Colour::Bad, 1.4)).into();
        }
        let points = [(-3.5, 0.0), (-1.0, 3.0), (4.0, -4.0)].map(|offset| at + offset);
        vec![Self::Line { points: points.to_vec().into(), style: LineStyle::solid(Colour::Good, 1.8) }]
    }

    /// Two diagonal lines, which reach this far from `at` each way.
    pub fn cross(at: Point, reach: f64, style: LineStyle) -> [Self; 2] {
        [reach, -reach].map(|down| Self::Line { points: vec![at - (reach, down), at + (reach, down)].into(), style })
    }

    /// The ring around the box that the user chose.
    pub fn selection(rect: Rect, radius: f64) -> Self {
        Self::Box {
            rect: rect.inflate(4.0, 4.0),
            radius: radius + 3.0,
            fill: None,
            style: Some(LineStyle::solid(Colour::Text, 1.4)),
        }
    }

    /// A line with an arrowhead at its end.
    pub fn arrow(mut points: Vec<Point>, style: LineStyle) -> Vec<Self> {
        points.dedup_by(|a, b| a.distance(*b) < 0.01);
        let [.., before, tip] = points[..] else { return Vec::new() };
        let (heading, length) = (tip - before, 6.5 + 1.4 * style.width);
        // The line stops inside the arrowhead, or a wide one would blunt its point.
        while points.len() > 1 && points.pop_if(|point| point.distance(tip) < length - 1.0).is_some() {}
        points.push(tip - heading.normalize() * (length - 1.0));
        vec![Self::Line { points: points.into(), style }, Self::arrowhead(tip, heading, length, style.colour)]
    }

    /// A disc, a ring, or both.
    pub fn circle(centre: Point, radius: f64, fill: Option<Colour>, style: Option<LineStyle>) -> Self {
        Self::Box { rect: Rect::from_center_size(centre, (2.0 * radius, 2.0 * radius)), radius, fill, style }
    }

    /// An arrowhead whose point is at `tip`.
    pub fn arrowhead(tip: Point, heading: Vec2, length: f64, colour: Colour) -> Self {
        let back = Vec2::from_angle(heading.atan2()) * -length;
        let side = back.turn_90() * 0.48;
        Self::Triangle { corners: [tip, tip + back - side, tip + back + side], colour }
    }
}
