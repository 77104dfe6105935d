//! The circles, lines, cones and labels that the game drew in the frame.

use std::f64::consts::{PI, TAU};

use kurbo::{Point, Vec2};
use statescope_analysis::world::DrawnShape;
use statescope_core::ShapeKind;

use super::{Painter, clip};
use crate::{Colour, Font, Shape};

/// The selected machine's shapes come first among these.
const MOST_SHAPES: usize = 400;
const MOST_CAPTIONS: usize = 24;
const ARC_PIECES: u32 = 64;

/// A shape's caption, and the points beside which it may stand.
pub(super) type Caption = (Vec<Point>, String, Colour);

impl Painter<'_> {
    /// Returns the captions of the selected machine's shapes, and those of others.
    pub(super) fn drawn_shapes(&mut self) -> [Vec<Caption>; 2] {
        let all = if self.view.shows_shapes { self.tracks.shapes(self.view.frame) } else { &[] };
        let (selected, mut captions, mut count) = (self.view.selected, [Vec::new(), Vec::new()], 0);
        let of = |is_selected: bool| all.iter().filter(move |shape| (Some(shape.machine) == selected) == is_selected);
        for shape in of(true).chain(of(false)) {
            let is_selected = Some(shape.machine) == selected;
            let colour = shape.holds().map_or(Colour::Accent, |holds| if holds { Colour::Good } else { Colour::Bad });
            let Some(near) = self.drawn_shape(shape, colour, is_selected) else { continue };
            count += 1;
            // Every machine's guards answer in every frame, which would bury the picture in text.
            if count <= MOST_CAPTIONS && (is_selected || shape.holds().is_none()) {
                let caption = Some(shape.caption()).filter(|caption| !caption.is_empty());
                captions[usize::from(!is_selected)].extend(caption.map(|caption| (near, caption, colour)));
            }
            if count == MOST_SHAPES {
                break;
            }
        }
        captions
    }

    /// Returns the points on it, unless it is out of sight.
    fn drawn_shape(&mut self, shape: &DrawnShape, colour: Colour, is_selected: bool) -> Option<Vec<Point>> {
        let (at, radius) = (self.place(shape.at?), f64::from(shape.size).abs() * self.view.camera.scale);
        if shape.kind != ShapeKind::Line && !(radius.is_finite() && self.area.inflate(radius, radius).contains(at)) {
            return None;
        }
        let arc = |from: f64, angle: f64| {
            (0..=ARC_PIECES).map(move |piece| {
                at + Vec2::from_angle(from + angle * f64::from(piece) / f64::from(ARC_PIECES)) * radius
            })
        };
        let (edge, is_filled): (Vec<Point>, _) = match shape.kind {
            ShapeKind::Label => return Some(vec![at]),
            ShapeKind::Circle => (arc(-PI / 2.0, TAU).collect(), true),
            ShapeKind::Line => (clip(at, self.place(shape.to?), self.area)?.into(), false),
            ShapeKind::Cone => {
                let heading = self.view.plane.flatten(shape.to?).to_vec2();
                let angle = f64::from(shape.degrees).to_radians().abs().min(TAU);
                // Seen along its axis, a cone has no side to draw.
                let rim = arc(heading.atan2() - angle / 2.0, angle).filter(|_| heading != Vec2::ZERO);
                ([at].into_iter().chain(rim).chain([at]).collect(), true)
            }
        };
        let strength = if is_selected { 1.0 } else { 0.35 };
        if is_filled {
            let points = [at].into_iter().chain(edge.iter().copied()).collect();
            self.shapes.push(Shape::Area { points, colour, opacity: 0.09 * strength });
        }
        let near = match shape.kind {
            ShapeKind::Line => vec![edge[0].midpoint(edge[1]), edge[1], edge[0]],
            ShapeKind::Cone => vec![edge[edge.len() / 2], at],
            _ => edge.iter().step_by(ARC_PIECES as usize / 8).copied().chain([at]).collect(),
        };
        self.shapes.push(Shape::FaintLine { points: edge, colour, width: 1.4, opacity: strength });
        Some(near)
    }

    pub(super) fn captions(&mut self, captions: Vec<Caption>) {
        for (near, text, colour) in captions {
            // A guard's answer goes above its values.
            let lines = text.split_inclusive(": ").map(|line| (line.trim_end().to_owned(), Font::LABEL, colour));
            self.labels.add(&near, 3.0, &lines.take(3).collect::<Vec<_>>());
        }
    }
}
