//! The game's world in one frame: where each machine is, what it drew, and the events between them.

mod arrows;
mod drawn;
mod ground;
mod labels;
mod machines;
mod projection;

use kurbo::{Point, Rect, Size};
use statescope_analysis::messages::MessageLog;
use statescope_analysis::world::{self, Tracks};
use statescope_trace::{Frame, MachineId};

use self::labels::Labels;
pub use self::projection::{Plane, Viewpoint, WorldCamera};
use crate::Shape;

/// A destroyed machine and a lost event stay in the picture for this many frames.
const LINGER: i64 = 120;
/// How many frames a trail covers, unless the user says otherwise.
pub const USUAL_TRAIL: u32 = 120;

/// What to draw.
#[derive(Clone, Copy, Debug)]
#[allow(missing_docs)]
pub struct WorldView<'a> {
    pub frame: Frame,
    pub size: Size,
    pub plane: Plane,
    pub camera: WorldCamera,
    pub selected: Option<MachineId>,
    pub trail_frames: u32,
    pub shows_shapes: bool,
    /// Places, each with how often something happened there.
    pub heat: &'a [(world::Point, f32)],
    /// A part of the picture that labels keep out of.
    pub covered: Rect,
}

/// A picture of the world, in points from its top left corner.
#[derive(Debug, Default)]
pub struct WorldPicture {
    /// From back to front.
    pub shapes: Vec<Shape<'static>>,
    /// The machines that are in sight, and where.
    pub machines: Vec<(MachineId, Point)>,
}

/// The frames that the tracks must hold for a picture of `frame`.
pub fn frames_needed(frame: Frame, trail_frames: u32) -> std::ops::RangeInclusive<Frame> {
    frame.plus(-LINGER.max(trail_frames.into()))..=frame
}

struct Painter<'a> {
    view: &'a WorldView<'a>,
    tracks: &'a Tracks,
    area: Rect,
    shapes: Vec<Shape<'static>>,
    labels: Labels,
}

impl WorldPicture {
    /// Draws it.
    pub fn new(tracks: &Tracks, messages: &MessageLog, view: &WorldView<'_>) -> Self {
        let area = view.size.to_rect();
        let mut painter = Painter { view, tracks, area, shapes: Vec::new(), labels: Labels::new(area) };
        painter.labels.reserve(view.covered);
        painter.grid();
        painter.heat();
        painter.outline();
        let [own_captions, other_captions] = painter.drawn_shapes();
        let all = painter.in_sight();
        let detailed = painter.detailed(&all);
        painter.crowd(&all);
        detailed.iter().for_each(|(track, _)| painter.trail(track));
        let arrow_captions = painter.arrows(messages);
        detailed.iter().rev().for_each(|&machine| painter.disc(machine));

        // Labels that come first get the best spots.
        let (selected, others) =
            detailed.split_at(detailed.partition_point(|(track, _)| Some(track.id) == view.selected));
        selected.iter().for_each(|&machine| painter.name(machine));
        painter.captions(own_captions);
        others.iter().for_each(|&machine| painter.name(machine));
        painter.captions(arrow_captions);
        painter.captions(other_captions);
        painter.shapes.append(&mut painter.labels.shapes);
        Self { shapes: painter.shapes, machines: all.iter().map(|(track, at)| (track.id, *at)).collect() }
    }

    /// As a stand-alone SVG file, in light colours.
    pub fn svg(&self, view: &WorldView<'_>) -> String {
        crate::svg::document(&format!("The world in frame {}", view.frame), view.size.to_rect(), &self.shapes, [])
    }
}

impl Painter<'_> {
    #[inline]
    fn place(&self, point: world::Point) -> Point {
        self.view.camera.place(self.view.plane.flatten(point), self.view.size)
    }

    fn is_in_sight(&self, points: &[Point]) -> bool {
        let boxes = points.iter().map(|&point| Rect::from_origin_size(point, Size::ZERO));
        boxes.reduce(|all, one| all.union(one)).is_some_and(|all| all.overlaps(self.area))
    }
}

/// The part of a line that is in `area`.
fn clip(from: Point, to: Point, area: Rect) -> Option<[Point; 2]> {
    let (mut start, mut end, step) = (0.0f64, 1.0f64, to - from);
    for (at, step, low, high) in [(from.x, step.x, area.x0, area.x1), (from.y, step.y, area.y0, area.y1)] {
        let (a, b) = ((low - at) / step, (high - at) / step);
        (start, end) = (start.max(a.min(b)), end.min(a.max(b)));
    }
    (start <= end).then(|| [start, end].map(|share| from.lerp(to, share)))
}
