//! A* on the grid that the sides of the obstacles make.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use kurbo::{Point, Rect, Vec2};

const BEND: f64 = 30.0;
const SOLID: f64 = 200.0;
const ALONGSIDE: f64 = 8.0;
const ACROSS: f64 = 1.5;
/// How far from a corner a line must arrive.
const CORNER: f64 = 6.0;
/// The straight run that an arrowhead needs.
pub const APPROACH: f64 = 12.0;
/// In crossings.
const SMALL_GRID: usize = 10_000;
const UNSEEN: u32 = u32::MAX;
/// Right, down, left, up.
const MOVES: [(isize, isize); 4] = [(1, 0), (0, 1), (-1, 0), (0, -1)];

/// An area that costs extra to pass. Nothing is forbidden, so there is always a route.
#[derive(Clone, Copy, Debug)]
pub struct Obstacle {
    pub rect: Rect,
    /// For each unit of a horizontal and of a vertical line.
    penalties: [f64; 2],
}

impl Obstacle {
    pub fn solid(rect: Rect) -> Self {
        Self { rect, penalties: [SOLID; 2] }
    }

    /// Where something is only sometimes drawn.
    pub fn avoided(rect: Rect) -> Self {
        Self { rect, penalties: [ALONGSIDE; 2] }
    }

    pub fn is_solid(&self) -> bool {
        self.penalties == [SOLID; 2]
    }

    /// Strips on both sides of a line: cheap to cross, costly to follow.
    pub fn along(points: &[Point], clearance: f64) -> Vec<Self> {
        let strip = |ends: &[Point]| match Rect::from_points(ends[0], ends[1]) {
            span if span.width() > span.height() => {
                Self { rect: span.inflate(0.0, clearance), penalties: [ALONGSIDE, ACROSS] }
            }
            span => Self { rect: span.inflate(clearance, 0.0), penalties: [ACROSS, ALONGSIDE] },
        };
        points.windows(2).map(strip).collect()
    }

    /// The strips of a box's border.
    pub fn around(Rect { x0, y0, x1, y1 }: Rect, clearance: f64) -> Vec<Self> {
        Self::along(&[(x0, y0), (x1, y0), (x1, y1), (x0, y1), (x0, y0)].map(Point::from), clearance)
    }
}

/// A border to arrive at, square on.
#[derive(Clone, Copy)]
pub struct Goal {
    pub rect: Rect,
    pub from_inside: bool,
}

impl Goal {
    fn is_reached(&self, at: Point, heading: usize) -> bool {
        let Rect { x0, y0, x1, y1 } = self.rect;
        let side = [x0, y0, x1, y1][if self.from_inside { (heading + 2) % 4 } else { heading }];
        let (along, across, low, high) =
            if heading.is_multiple_of(2) { (at.x, at.y, y0, y1) } else { (at.y, at.x, x0, x1) };
        along == side && (low + CORNER..=high - CORNER).contains(&across)
    }

    fn distance(&self, at: Point) -> f64 {
        let Rect { x0, y0, x1, y1 } = self.rect;
        if self.from_inside {
            (at.x - x0).min(x1 - at.x).min(at.y - y0).min(y1 - at.y).max(0.0)
        } else {
            gap(self.rect, Rect::from_points(at, at))
        }
    }
}

/// How far apart two boxes are, along the axes.
pub fn gap(a: Rect, b: Rect) -> f64 {
    (a.x0 - b.x1).max(b.x0 - a.x1).max(0.0) + (a.y0 - b.y1).max(b.y0 - a.y1).max(0.0)
}

struct Grid {
    xs: Vec<f64>,
    ys: Vec<f64>,
    /// By crossing, row by row: the penalties on the way to the next crossing to the right, and below.
    penalties: Vec<[f32; 2]>,
}

impl Grid {
    fn new(bounds: Rect, obstacles: &[Obstacle], start: Point, goal: Rect) -> Self {
        let lines = |sides: fn(Rect) -> [f64; 2]| {
            let ([low, high], [near, far]) = (sides(bounds), sides(goal));
            let own =
                [sides(Rect::from_points(start, start))[0], near, far, near + CORNER, far - CORNER, near.midpoint(far)];
            let obstacles =
                obstacles.iter().flat_map(|obstacle| sides(obstacle.rect)).filter(|line| (low..=high).contains(line));
            let mut lines: Vec<f64> = obstacles.chain(own).collect();
            lines.sort_by(f64::total_cmp);
            lines.dedup();
            lines
        };
        let (xs, ys) = (lines(|rect| [rect.x0, rect.x1]), lines(|rect| [rect.y0, rect.y1]));
        let mut penalties = vec![[0.0; 2]; xs.len() * ys.len()];
        let span =
            |lines: &[f64], low, high| lines.partition_point(|&at| at < low)..lines.partition_point(|&at| at < high);
        for Obstacle { rect, penalties: [horizontal, vertical] } in obstacles {
            let columns = span(&xs, rect.x0, rect.x1);
            for row in span(&ys, rect.y0, rect.y1) {
                for column in columns.clone() {
                    // An obstacle's own border costs nothing.
                    let penalty = &mut penalties[row * xs.len() + column];
                    penalty[0] += if ys[row] > rect.y0 { *horizontal as f32 } else { 0.0 };
                    penalty[1] += if xs[column] > rect.x0 { *vertical as f32 } else { 0.0 };
                }
            }
        }
        Self { xs, ys, penalties }
    }

    fn point(&self, crossing: usize) -> Point {
        Point::new(self.xs[crossing % self.xs.len()], self.ys[crossing / self.xs.len()])
    }

    /// The next crossing that way, and what it costs to get there.
    fn step(&self, from: usize, heading: usize) -> Option<(usize, f64)> {
        let (columns, (right, down)) = (self.xs.len(), MOVES[heading]);
        let column = (from % columns).checked_add_signed(right).filter(|&column| column < columns)?;
        let row = (from / columns).checked_add_signed(down).filter(|&row| row < self.ys.len())?;
        let to = row * columns + column;
        let length = (self.xs[column] - self.xs[from % columns] + self.ys[row] - self.ys[from / columns]).abs();
        Some((to, length * (1.0 + f64::from(self.penalties[from.min(to)][heading % 2]))))
    }
}

/// The corners of the cheapest line from `start` to the goal.
pub fn cheapest(bounds: Rect, obstacles: &[Obstacle], start: Point, heading: Vec2, goal: Goal) -> Vec<Point> {
    let grid = Grid::new(bounds, obstacles, start, goal.rect);
    let origin = grid.ys.partition_point(|&y| y < start.y) * grid.xs.len() + grid.xs.partition_point(|&x| x < start.x);
    let heading = if heading.x.abs() > heading.y.abs() {
        2 * usize::from(heading.x < 0.0)
    } else {
        1 + 2 * usize::from(heading.y < 0.0)
    };
    // A place is a crossing and the heading that it was reached with.
    let first = origin * 4 + heading;
    let mut came_from = vec![UNSEEN; grid.penalties.len() * 4];
    // On a large grid, a good line soon is worth more than the best one.
    let heuristic_weight = if grid.penalties.len() > SMALL_GRID { 6.0 } else { 1.0 };
    // The bits of positive floats sort as the floats do.
    let mut open = BinaryHeap::from([Reverse((0, 0f64.to_bits(), first, first))]);
    while let Some(Reverse((_, cost, place, before))) = open.pop() {
        if came_from[place] != UNSEEN {
            continue;
        }
        came_from[place] = before as u32;
        let (crossing, heading) = (place / 4, place % 4);
        if place != first && goal.is_reached(grid.point(crossing), heading) {
            let mut places: Vec<_> =
                std::iter::successors(Some(place), |at| (*at != first).then(|| came_from[*at] as usize)).collect();
            places.dedup_by_key(|place| *place % 4);
            return places.iter().map(|place| grid.point(place / 4)).chain([start]).rev().collect();
        }
        let bend = if goal.distance(grid.point(crossing)) < APPROACH - 0.01 { 4.0 * BEND } else { BEND };
        let turns = if place == first { &[0][..] } else { &[0, 1, 3] };
        for turn in turns {
            let next = (heading + turn) % 4;
            if let Some((to, step)) = grid.step(crossing, next).filter(|(to, _)| came_from[to * 4 + next] == UNSEEN) {
                let cost = f64::from_bits(cost) + step + if *turn == 0 { 0.0 } else { bend };
                open.push(Reverse((
                    (cost + heuristic_weight * goal.distance(grid.point(to))).to_bits(),
                    cost.to_bits(),
                    to * 4 + next,
                    place,
                )));
            }
        }
    }
    vec![start, Point::new(goal.rect.x0, goal.rect.center().y)]
}
