//! From the game's coordinates to a picture's.

use kurbo::{Point, Rect, Size, Vec2};
use statescope_analysis::world::{self, Tracks};
use statescope_trace::{Frame, Outline, Up};

/// The room that a fitted picture leaves around the world, for labels and buttons.
const MARGIN: Size = Size::new(90.0, 80.0);

/// From where a 3D world is seen.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Viewpoint {
    #[default]
    Top,
    Side,
    Front,
}

/// Which of the game's axes go across and down a picture.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Plane {
    viewpoint: Viewpoint,
    up: Up,
}

impl Plane {
    /// The plane for a frame of these tracks.
    pub fn new(viewpoint: Viewpoint, tracks: &Tracks, frame: Frame) -> Self {
        let up = tracks.outline(frame).map(Outline::up_axis).unwrap_or_default();
        // A 2D world is the one that has only x and y.
        let flat = if up == Up::Z { Viewpoint::Top } else { Viewpoint::Side };
        Self { viewpoint: if tracks.is_spatial() { viewpoint } else { flat }, up }
    }

    /// The axis that goes right, the other one, and whether that goes down.
    fn axes(self) -> (usize, usize, bool) {
        match (self.viewpoint, self.up) {
            (Viewpoint::Top, Up::Z) => (0, 1, false),
            (Viewpoint::Side, Up::Z) => (0, 2, false),
            (Viewpoint::Front, Up::Z) => (1, 2, false),
            (Viewpoint::Top, up) => (0, 2, up == Up::Y),
            (Viewpoint::Side, up) => (0, 1, up != Up::Y),
            (Viewpoint::Front, up) => (2, 1, up != Up::Y),
        }
    }

    /// `x right, z down`.
    pub fn describe(self) -> String {
        let ((across, other, is_down), names) = (self.axes(), ["x", "y", "z"]);
        format!("{} right, {} {}", names[across], names[other], if is_down { "down" } else { "up" })
    }

    /// A point of the game in the plane, whose second axis goes down.
    #[inline]
    pub fn flatten(self, point: world::Point) -> Point {
        let parts = match point {
            world::Point::Spatial(parts) => parts,
            // In a 3D world, a 2D point is on the ground.
            world::Point::Flat([x, z]) if self.viewpoint == Viewpoint::Top && self.up != Up::Z => [x, 0.0, z],
            world::Point::Flat([x, y]) => [x, y, 0.0],
        };
        let (across, other, is_down) = self.axes();
        Point::new(parts[across].into(), f64::from(parts[other]) * if is_down { 1.0 } else { -1.0 })
    }

    /// What holds the outline and every machine of a frame, if there is any.
    pub fn bounds(self, tracks: &Tracks, frame: Frame) -> Option<Rect> {
        let walls = tracks.outline(frame).into_iter().flat_map(Outline::lines).flatten();
        let alive = tracks.all().iter().filter(|track| track.gone.is_none_or(|gone| gone >= frame));
        let points =
            walls.filter_map(|&at| world::Point::of(at)).chain(alive.filter_map(|track| track.position(frame)));
        points.map(|point| Rect::from_origin_size(self.flatten(point), Size::ZERO)).reduce(|all, one| all.union(one))
    }
}

/// Which part of a plane a picture shows.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct WorldCamera {
    /// What is in the middle.
    pub centre: Point,
    /// Points of the picture for each of the game's units.
    pub scale: f64,
}

impl WorldCamera {
    /// Shows all of `bounds` in a picture of this size.
    pub fn fitting(bounds: Rect, size: Size) -> Self {
        let room = (size - MARGIN).max(Size::new(20.0, 20.0));
        let scale = (room.width / bounds.width()).min(room.height / bounds.height());
        // A single point has no size to go by.
        Self { centre: bounds.center(), scale: if scale.is_finite() { scale } else { 20.0 } }
    }

    /// Zooms, and keeps still what is `offset` from the picture's middle.
    pub fn zoom(&mut self, factor: f64, offset: Vec2) {
        let scale = (self.scale * factor).clamp(self.scale.min(1e-6), self.scale.max(1e6));
        self.centre += offset * (1.0 / self.scale - 1.0 / scale);
        self.scale = scale;
    }

    /// Where a point of the plane is in a picture of this size.
    #[inline]
    pub(super) fn place(self, point: Point, size: Size) -> Point {
        ((point - self.centre) * self.scale + size.to_vec2() / 2.0).to_point()
    }
}
