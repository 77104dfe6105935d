//! Routes a line of horizontal and vertical segments to a state, around boxes, labels and other lines.

mod grid;

use kurbo::{Point, Rect, Vec2};
use statescope_core::{Chart, StateId};

pub(super) use self::grid::gap;
use self::grid::{Goal, Obstacle};
use super::links::crossed;
use super::{Layout, StateBox};

/// How many of the nearest obstacles a route considers, which bounds the search.
const MOST_OBSTACLES: usize = 120;

pub struct Router<'a> {
    chart: &'a Chart,
    /// By state.
    rects: Vec<Rect>,
    /// By state, its header, and the labels and lines among its children.
    obstacles: Vec<Vec<Obstacle>>,
}

impl<'a> Router<'a> {
    pub(super) fn new(chart: &'a Chart) -> Self {
        let count = chart.states().len();
        Self { chart, rects: vec![Rect::ZERO; count], obstacles: vec![Vec::new(); count] }
    }

    /// A router for lines within `level` of a finished layout.
    pub(super) fn within(chart: &'a Chart, layout: &Layout, level: StateId) -> Self {
        let mut router = Self::new(chart);
        for shown in layout.boxes() {
            router.add_box(shown);
        }
        for edge in layout.edges() {
            router.add_label(level, edge.label);
            router.add_line(level, &edge.tail);
            router.add_line(level, &edge.head);
        }
        router
    }

    pub(super) fn add_box(&mut self, shown: &StateBox) {
        self.rects[shown.state.index()] = shown.rect;
        self.obstacles[shown.state.index()].push(Obstacle::solid(shown.header()));
    }

    pub(super) fn add_label(&mut self, level: StateId, label: Rect) {
        self.obstacles[level.index()].push(Obstacle::solid(label.inflate(3.0, 7.0)));
    }

    pub(super) fn add_line(&mut self, level: StateId, points: &[Point]) {
        self.obstacles[level.index()].extend(Obstacle::along(points, 7.0));
    }

    /// A line from `start`, which is among the children of `level`, to the border of `end`.
    /// It sets off along `heading`, and later lines keep clear of it.
    pub fn route_to(&mut self, level: StateId, start: Point, heading: Vec2, end: StateId) -> Vec<Point> {
        let points = self.search(level, start, heading, end, None);
        for state in self.opened(level, end) {
            self.add_line(state, &points);
        }
        points
    }

    /// A line from the border of one state to that of a different one.
    pub fn connect(&self, source: StateId, target: StateId) -> Vec<Point> {
        if self.chart.contains(source, target) {
            return self.connect(target, source).into_iter().rev().collect();
        }
        let (from, to) = (self.rects[source.index()], self.rects[target.index()]);
        let level = self.chart.common_ancestor(source, target);
        // Found from the source's middle, then back again from where it met the target, to end on both borders.
        let there = self.search(level, from.center(), to.center() - from.center(), target, Some(source));
        let [.., before, arrival] = there[..] else { return there };
        let back = self.search(level, arrival, before - arrival, source, Some(target));
        back.into_iter().rev().collect()
    }

    /// The containers whose insides a line to `end` passes through.
    fn opened(&self, level: StateId, end: StateId) -> Vec<StateId> {
        crossed(self.chart, level, end).chain([level]).collect()
    }

    fn search(&self, level: StateId, start: Point, heading: Vec2, end: StateId, from: Option<StateId>) -> Vec<Point> {
        let mut opened = self.opened(level, end);
        opened.extend(from.iter().flat_map(|&from| self.opened(level, from)).filter(|&state| state != level));
        let bounds = self.rects[level.index()];
        let goal = Goal { rect: self.rects[end.index()], from_inside: end == level };

        let mut obstacles = Vec::new();
        for &state in &opened {
            obstacles
                .extend(Obstacle::around(self.rects[state.index()], if state == StateId::ROOT { 0.0 } else { 7.0 }));
            obstacles.extend(self.obstacles[state.index()].iter().filter(|obstacle| obstacle.rect.overlaps(bounds)));
            let closed = self.chart.children(state).iter().filter(|&child| *child != end && !opened.contains(child));
            obstacles.extend(closed.map(|child| Obstacle::solid(self.rects[child.index()].inflate(7.0, 7.0))));
        }
        if obstacles.len() > MOST_OBSTACLES {
            let span = if goal.from_inside { Rect::from_points(start, start) } else { goal.rect.union_pt(start) };
            let rank = |obstacle: &Obstacle| gap(span, obstacle.rect) + if obstacle.is_solid() { 0.0 } else { 300.0 };
            obstacles.select_nth_unstable_by(MOST_OBSTACLES, |a, b| rank(a).total_cmp(&rank(b)));
            obstacles.truncate(MOST_OBSTACLES);
        }
        let badge = Rect::from_center_size((goal.rect.x1, goal.rect.y0), (22.0, 22.0));
        obstacles.push(Obstacle::avoided(badge));
        obstacles.extend(Obstacle::around(goal.rect, grid::APPROACH));
        obstacles.extend((!goal.from_inside).then(|| Obstacle::solid(goal.rect)));
        grid::cheapest(bounds, &obstacles, start, heading, goal)
    }
}
