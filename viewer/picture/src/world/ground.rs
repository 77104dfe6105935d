//! What lies under the machines: the grid with its scale, the heat and the level's outline.

use std::collections::BTreeMap;

use kurbo::{Point, Rect};
use statescope_analysis::world;
use statescope_trace::Outline;

use super::Painter;
use crate::{Colour, Font, LineStyle, Shape};

/// Grid lines are at least this far apart.
const LEAST_PITCH: f64 = 50.0;
const HEAT_CELL: f64 = 14.0;

impl Painter<'_> {
    pub(super) fn grid(&mut self) {
        let (scale, area) = (self.view.camera.scale, self.area);
        let exponent = (LEAST_PITCH / scale).log10().floor();
        let steps = [1.0, 2.0, 5.0, 10.0].map(|digit| format!("{digit}e{exponent}").parse().unwrap_or(digit));
        let step: f64 = steps.into_iter().find(|step| step * scale >= LEAST_PITCH).unwrap_or(steps[3]);
        let (pitch, origin) = (step * scale, self.view.camera.place(Point::ZERO, area.size()));
        let stops = |origin: f64, end: f64| {
            (0..=(end / LEAST_PITCH) as u32)
                .map(move |index| origin.rem_euclid(pitch) + f64::from(index) * pitch)
                .filter(move |at| *at < end)
        };
        let down = stops(origin.x, area.x1).map(|x| [(x, 0.0), (x, area.y1)]);
        let across = stops(origin.y, area.y1).map(|y| [(0.0, y), (area.x1, y)]);
        let line = |ends: [(f64, f64); 2], colour, width| Shape::Line {
            points: ends.map(Point::from).to_vec().into(),
            style: LineStyle::solid(colour, width),
        };
        self.shapes.extend(down.chain(across).map(|ends| line(ends, Colour::Panel, 1.0)));

        let (y, text) = (area.y1 - 14.0, format!("{step}   {}", self.view.plane.describe()));
        self.labels.reserve(Rect::new(0.0, y - 10.0, 24.0 + pitch + Font::LABEL.width(&text), area.y1));
        let (at, font, colour) = (Point::new(20.0 + pitch, y), Font::LABEL, Colour::Muted);
        self.labels.shapes.push(line([(12.0, y), (12.0 + pitch, y)], colour, 2.0));
        self.labels.shapes.push(Shape::Text { at, centred: false, text: text.into(), font, colour });
    }

    pub(super) fn heat(&mut self) {
        let origin = self.view.camera.place(Point::ZERO, self.area.size());
        let mut cells = BTreeMap::<(i64, i64), f32>::new();
        for &(at, count) in self.view.heat {
            // Counted from the world's origin, so that cells keep still while the camera pans.
            let cell = ((self.place(at) - origin) / HEAT_CELL).floor();
            *cells.entry((cell.x as i64, cell.y as i64)).or_default() += count;
        }
        let most = cells.values().copied().fold(0.0, f32::max);
        for ((x, y), count) in cells {
            let rect =
                Rect::from_origin_size(origin + (x as f64 * HEAT_CELL, y as f64 * HEAT_CELL), (HEAT_CELL, HEAT_CELL));
            let opacity = 0.1 + 0.65 * (count / most).sqrt();
            self.shapes.extend(rect.overlaps(self.area).then_some(Shape::Tint {
                rect,
                radius: 0.0,
                colour: Colour::Warn,
                opacity,
            }));
        }
    }

    pub(super) fn outline(&mut self) {
        for line in self.tracks.outline(self.view.frame).into_iter().flat_map(Outline::lines) {
            let points: Vec<Point> = line.iter().filter_map(|&at| Some(self.place(world::Point::of(at)?))).collect();
            if self.is_in_sight(&points) {
                self.shapes.push(Shape::Line { points: points.into(), style: LineStyle::solid(Colour::Line, 1.5) });
            }
        }
    }
}
