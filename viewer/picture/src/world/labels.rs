//! Text beside things in the world. Each label takes a free spot, or is left out.

use kurbo::{Point, Rect, Size};

use super::clip;
use crate::{Colour, Font, Shape};

const LINE_HEIGHT: f64 = 15.0;
const WIDEST: f64 = 340.0;

/// A line of a label.
pub(super) type Line = (String, Font, Colour);

pub(super) struct Labels {
    area: Rect,
    taken: Vec<Rect>,
    /// What a label covers only if it has no other spot.
    arrows: Vec<[Point; 2]>,
    pub shapes: Vec<Shape<'static>>,
}

impl Labels {
    pub fn new(area: Rect) -> Self {
        Self { area, taken: Vec::new(), arrows: Vec::new(), shapes: Vec::new() }
    }

    /// Keeps labels off this.
    pub fn reserve(&mut self, rect: Rect) {
        self.taken.push(rect);
    }

    /// Keeps labels off this line, where they can be.
    pub fn avoid(&mut self, arrow: [Point; 2]) {
        self.arrows.push(arrow);
    }

    /// Writes lines at least `gap` from one of these points, the first if there is room.
    pub fn add(&mut self, near: &[Point], gap: f64, lines: &[Line]) {
        let widest = WIDEST.min(self.area.width() - 8.0);
        let texts: Vec<String> = lines.iter().map(|(text, font, _)| font.shorten(text, widest)).collect();
        let width = texts.iter().zip(lines).map(|(text, (_, font, _))| font.width(text)).fold(0.0, f64::max);
        let size = Size::new(width + 6.0, lines.len() as f64 * LINE_HEIGHT);
        let sides =
            [(1.0, 0.0), (-1.0, 0.0), (0.0, -1.0), (0.0, 1.0), (1.0, -1.0), (1.0, 1.0), (-1.0, -1.0), (-1.0, 1.0)];
        let around = |at: Point, gap: f64| {
            let (across, down) = (gap + size.width / 2.0, gap + size.height / 2.0);
            sides.map(|(x, y)| Rect::from_center_size(at + (x * across, y * down), size))
        };
        let near = || near.iter().filter(|&&at| self.area.contains(at));
        let spots = [gap, gap + LINE_HEIGHT].into_iter().flat_map(|gap| near().flat_map(move |&at| around(at, gap)));
        let is_free = |spot: &Rect| {
            self.area.contains_rect(*spot) && self.taken.iter().all(|taken| taken.intersect(*spot).is_zero_area())
        };
        let mut free = spots.filter(is_free).peekable();
        let Some(&first) = free.peek() else { return };
        let is_clear = |spot: &Rect| self.arrows.iter().all(|&[from, to]| clip(from, to, *spot).is_none());
        let rect = free.find(is_clear).unwrap_or(first);
        self.taken.push(rect);
        self.shapes.push(Shape::Tint { rect, radius: 3.0, colour: Colour::Canvas, opacity: 0.8 });
        for (index, (text, &(_, font, colour))) in texts.into_iter().zip(lines).enumerate() {
            let at = Point::new(rect.x0 + 3.0, rect.y0 + (index as f64 + 0.5) * LINE_HEIGHT);
            self.shapes.push(Shape::Text { at, centred: false, text: text.into(), font, colour });
        }
    }
}
