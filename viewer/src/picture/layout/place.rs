//! Turns the chosen arrangements into one picture, and finishes the edges that cross containers.

use kurbo::{Line, ParamCurveNearest, Point, Rect, Vec2};
use statescope_core::{Chart, StateId};

use super::arrange::Arrangement;
use super::links::Outline;
use super::{Edge, Router, StateBox};

/// Half an edge, which the engine led only as far as a container or a point in the open.
struct Loose {
    edge: usize,
    level: StateId,
    is_head: bool,
}

pub(super) fn place(chart: &Chart, outline: &Outline, arrangements: &[Vec<Arrangement>]) -> (Vec<StateBox>, Vec<Edge>) {
    let (mut boxes, mut edges, mut loose) = (Vec::new(), Vec::new(), Vec::new());
    let mut router = Router::new(chart);
    let mut pending = vec![(StateId::ROOT, 0, Point::ZERO)];
    while let Some((state, choice, corner)) = pending.pop() {
        let (part, arrangement) = (&outline.parts[state.index()], &arrangements[state.index()][choice]);
        let rect = Rect::from_origin_size(corner, arrangement.size);
        let placed = StateBox { state, rect, fold: part.fold, content: part.content.clone() };
        router.add_box(&placed);
        boxes.push(placed);

        let shift = corner.to_vec2() + arrangement.offset;
        let children = part.children.iter().zip(&arrangement.choices).zip(&arrangement.inside.nodes);
        pending.extend(children.rev().map(|((&child, &choice), rect)| (child, choice, rect.origin() + shift)));

        let links = part.links.iter().zip(&arrangement.labels).zip(&arrangement.inside.edges);
        for ((link, phrases), (points, label)) in links {
            let points: Vec<Point> = points.iter().map(|&point| point + shift).collect();
            let label = *label + shift;
            let (tail, head) = split(&points, label);
            router.add_label(state, label);
            for (end, half, is_head) in [(link.source, &tail, false), (link.target, &head, true)] {
                if end == StateId::ROOT || chart.parent(end) == Some(state) {
                    router.add_line(state, half);
                } else {
                    loose.push(Loose { edge: edges.len(), level: state, is_head });
                }
            }
            edges.push(Edge { source: link.source, target: link.target, tail, head, label, phrases: phrases.clone() });
        }
    }

    for Loose { edge, level, is_head } in loose {
        let edge = &mut edges[edge];
        let (after, before) = (edge.head[0], edge.tail[edge.tail.len() - 1]);
        if is_head {
            edge.head = router.lead(level, after, after - before, edge.target);
        } else {
            edge.tail = router.lead(level, before, before - after, edge.source);
            edge.tail.reverse();
        }
    }
    (boxes, edges)
}

/// The parts of a line before and after its label.
fn split(points: &[Point], label: Rect) -> (Vec<Point>, Vec<Point>) {
    let distance = |at: usize| Line::new(points[at], points[at + 1]).nearest(label.center(), 0.1).distance_sq;
    let at = (0..points.len() - 1).min_by(|&a, &b| distance(a).total_cmp(&distance(b))).unwrap_or(0);
    let (from, to) = (points[at], points[at + 1]);
    let along = to - from;
    let half = match along.x.abs() > along.y.abs() {
        // The text is narrower than its room, and is painted over the line.
        true => Vec2::new((label.width() / 2.0 - 4.0).copysign(along.x), 0.0),
        false => Vec2::new(0.0, (label.height() / 2.0).copysign(along.y)),
    };
    let span = Rect::from_points(from, to);
    let on_line = |point: Point| Point::new(point.x.clamp(span.x0, span.x1), point.y.clamp(span.y0, span.y1));
    let tail = [&points[..=at], &[on_line(label.center() - half)]].concat();
    let head = [&[on_line(label.center() + half)], &points[at + 1..]].concat();
    (tail, head)
}
