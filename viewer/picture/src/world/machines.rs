//! Each machine as a disc in its state's colour, with its trail, facing and name.

use kurbo::{Point, Rect, Vec2};
use statescope_analysis::world::Track;

use super::{LINGER, Painter};
use crate::{Colour, Font, LineStyle, Shape};

/// With more machines in sight than this, only the selected one has a trail, a facing and a name.
const MOST_DETAILED: usize = 150;
const RADIUS: f64 = 7.0;
const CROWD_RADIUS: f64 = 2.5;
/// A trail fades in this many steps.
const TRAIL_PARTS: usize = 4;

/// A machine that is in sight, and where.
pub(super) type Placed<'a> = (&'a Track, Point);

impl<'a> Painter<'a> {
    /// Those that exist in the frame, or did so shortly before.
    pub(super) fn in_sight(&self) -> Vec<Placed<'a>> {
        let frame = self.view.frame;
        let tracks = self.tracks.all().iter().filter(|track| track.gone.is_none_or(|gone| gone.plus(LINGER) >= frame));
        let placed = tracks.filter_map(|track| Some((track, self.place(track.position(frame)?))));
        placed.filter(|(_, at)| self.area.contains(*at)).collect()
    }

    /// Those that are drawn in full, the selected one first.
    pub(super) fn detailed(&self, all: &[Placed<'a>]) -> Vec<Placed<'a>> {
        let is_selected = |(track, _): &&Placed<'_>| Some(track.id) == self.view.selected;
        let others = all.iter().take(if all.len() > MOST_DETAILED { 0 } else { all.len() });
        all.iter().find(is_selected).into_iter().chain(others.filter(|each| !is_selected(each))).copied().collect()
    }

    fn colour(&self, track: &Track) -> Colour {
        track.leaf(self.view.frame).map_or(Colour::Line, Colour::State)
    }

    fn is_gone(&self, track: &Track) -> bool {
        track.gone.is_some_and(|gone| gone < self.view.frame)
    }

    pub(super) fn trail(&mut self, track: &Track) {
        let frame = self.view.frame;
        let trail = track.trail(frame.plus(-i64::from(self.view.trail_frames)), frame);
        let mut points: Vec<Point> = trail.map(|at| self.place(at)).collect();
        points.dedup_by(|later, earlier| later.distance_squared(*earlier) < 4.0);
        let length = points.len().div_ceil(TRAIL_PARTS).max(1);
        for (part, start) in (0..points.len().saturating_sub(1)).step_by(length).enumerate() {
            let points = points[start..points.len().min(start + length + 1)].to_vec();
            let opacity = 0.7 - 0.16 * part as f32;
            self.shapes.push(Shape::FaintLine { points, colour: self.colour(track), width: 2.0, opacity });
        }
    }

    pub(super) fn crowd(&mut self, all: &[Placed<'_>]) {
        if all.len() > MOST_DETAILED {
            let dots =
                all.iter().filter(|(track, _)| !self.is_gone(track)).map(|&(track, at)| (at, self.colour(track)));
            self.shapes.push(Shape::Dots { dots: dots.collect(), radius: CROWD_RADIUS });
        }
    }

    pub(super) fn disc(&mut self, (track, at): Placed<'_>) {
        self.labels.reserve(Rect::from_center_size(at, (2.0 * RADIUS, 2.0 * RADIUS)));
        if Some(track.id) == self.view.selected {
            self.shapes.push(Shape::circle(at, RADIUS + 4.0, None, Some(LineStyle::solid(Colour::Accent, 2.0))));
        }
        if self.is_gone(track) {
            return self.shapes.extend(Shape::cross(at, RADIUS - 1.0, LineStyle::solid(Colour::Bad, 1.8)));
        }
        let facing = track.facing(self.view.frame).map(|facing| self.view.plane.flatten(facing).to_vec2());
        if let Some(heading) = facing.map(Vec2::normalize).filter(|heading| heading.is_finite()) {
            self.shapes.push(Shape::arrowhead(at + heading * (RADIUS + 8.0), heading, 10.0, Colour::Text));
        }
        self.shapes.push(Shape::circle(
            at,
            RADIUS,
            Some(self.colour(track)),
            Some(LineStyle::solid(Colour::Text, 1.0)),
        ));
    }

    pub(super) fn name(&mut self, (track, at): Placed<'_>) {
        let state = match track.gone.filter(|_| self.is_gone(track)) {
            Some(gone) => format!("gone in frame {gone}"),
            None => track.leaves(self.view.frame).map(|leaves| leaves.describe()).unwrap_or_default(),
        };
        let lines =
            [(track.name.to_string(), Font::LABEL.with_bold(true), Colour::Text), (state, Font::LABEL, Colour::Muted)];
        self.labels.add(&[at], RADIUS + 8.0, &lines);
    }
}
