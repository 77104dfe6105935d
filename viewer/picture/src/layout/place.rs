//! Turns the chosen arrangements into one picture, and finishes the edges that cross containers.

use std::collections::HashMap;

use itertools::{Itertools, iproduct};
use kurbo::{Affine, Line, ParamCurveNearest, Point, Rect, Size, Vec2};
use statescope_core::{Chart, StateId};

use super::alike::first_alike;
use super::arrange::{Arrangement, cost, edge_cost};
use super::content::text_width;
use super::links::{VisibleChart, VisibleState, crossed};
use super::previous::{MIRRORS, Mirror};
use super::router::gap;
use super::{Edge, PANEL, PreviousLayout, Router, StateBox};

type Geometry = (Vec<StateBox>, Vec<Edge>);

/// What two lines crossing costs, as a length of line.
const CROSSING: f64 = 300.0;
/// What the lines into a container must save for it to be mirrored, which hides the order of its children.
const MIRRORING: f64 = 25.0;
/// What moving a state from where it was costs, for each unit of distance.
const MOVING: f64 = 10.0;

/// Half an edge, which the engine routed only as far as a container's border or a free point.
struct UnroutedEnd {
    edge: usize,
    level: StateId,
    is_head: bool,
}

/// The best of the root's arrangements, once all their edges are routed.
pub(super) fn best(
    chart: &Chart,
    visible: &VisibleChart,
    previous: &PreviousLayout,
    arrangements: &[Vec<Arrangement>],
    panel: Size,
) -> Geometry {
    let place = |choice_at_root, reroute| place(chart, visible, previous, arrangements, choice_at_root, reroute);
    if arrangements[0].len() == 1 {
        return place(0, false);
    }
    let scored = iproduct!(0..arrangements[0].len(), [false, true]).map(|(choice_at_root, reroute)| {
        let picture = place(choice_at_root, reroute);
        (score(&picture, panel) + arrangements[0][choice_at_root].movement, picture)
    });
    scored.min_by(|a, b| a.0.total_cmp(&b.0)).unwrap_or_default().1
}

fn score((boxes, edges): &Geometry, panel: Size) -> f64 {
    let lines = || edges.iter().flat_map(|edge| [&edge.tail[..], &edge.head]);
    let pieces: Vec<_> =
        lines().flat_map(|line| line.windows(2)).map(|ends| Rect::from_points(ends[0], ends[1])).collect();
    let crossings =
        pieces.iter().array_combinations().filter(|[a, b]| a.x0 < b.x1 && b.x0 < a.x1 && a.y0 < b.y1 && b.y0 < a.y1);
    // Nothing is gained by being much smaller than the panel.
    let size = boxes[0].rect.size().max(panel.min(PANEL) * 0.8);
    cost(size, edge_cost(lines()) + CROSSING * crossings.count() as f64, panel.aspect_ratio_width())
}

/// With `reroute`, the engine's bent lines are routed again: it only ever leaves a box by two of its sides.
fn place(
    chart: &Chart,
    visible: &VisibleChart,
    previous: &PreviousLayout,
    arrangements: &[Vec<Arrangement>],
    choice_at_root: usize,
    reroute: bool,
) -> Geometry {
    let (mut boxes, mut edges, mut unrouted) = (Vec::new(), Vec::new(), Vec::new());
    let mut router = Router::new(chart);
    // By container, the states in it that lines come to, and from where.
    let mut incoming: HashMap<StateId, Vec<(StateId, Point)>> = HashMap::new();
    // By container, the first sibling that is like it; and for those, how they were mirrored.
    let (mut models, mut mirrors) = (HashMap::new(), HashMap::new());
    let mut pending = vec![(StateId::ROOT, choice_at_root, Point::ZERO)];
    while let Some((state, choice, corner)) = pending.pop() {
        let (part, arrangement) = (&visible.parts[state.index()], &arrangements[state.index()][choice]);
        let rect = Rect::from_origin_size(corner, arrangement.size);
        let placed = StateBox { state, rect, fold: part.fold, content: part.content.clone() };
        router.add_box(&placed);
        boxes.push(placed);

        let own_incoming = incoming.remove(&state).unwrap_or_default();
        let model = models.get(&state).and_then(|model| mirrors.get(model)).copied();
        let (put, mirror) = orient(chart, part, previous, arrangement, corner, &own_incoming, model);
        mirrors.insert(state, mirror);
        let firsts = part.children.iter().zip(first_alike(chart, visible, state));
        models.extend(firsts.map(|(&child, first)| (child, part.children[first])));
        let children = part.children.iter().zip(&arrangement.choices).zip(&arrangement.inside.nodes);
        pending.extend(
            children.rev().map(|((&child, &choice), rect)| (child, choice, put.transform_rect_bbox(*rect).origin())),
        );

        let links = part.links.iter().zip(&arrangement.labels).zip(&arrangement.inside.edges);
        for ((link, items), (points, label)) in links {
            let points: Vec<Point> = points.iter().map(|&point| put * point).collect();
            let label = put.transform_rect_bbox(*label);
            let text = Size::new(text_width(items) + 8.0, label.height());
            let hole = if link.source == link.target { Size::ZERO } else { text };
            let (tail, head) = split(&points, label, hole);
            router.add_label(state, label);
            for (end, half, is_head) in [(link.source, &tail, false), (link.target, &head, true)] {
                let keep = !reroute || half.len() == 2 || link.source == link.target;
                if end == StateId::ROOT || (chart.parent(end) == Some(state) && keep) {
                    router.add_line(state, half);
                } else {
                    unrouted.push(UnroutedEnd { edge: edges.len(), level: state, is_head });
                    for container in crossed(chart, state, end) {
                        incoming.entry(container).or_default().push((end, label.center()));
                    }
                }
            }
            edges.push(Edge { source: link.source, target: link.target, tail, head, label, items: items.clone() });
        }
    }

    // Short lines have the least choice, so they go first.
    let rects: HashMap<StateId, Rect> = boxes.iter().map(|shown| (shown.state, shown.rect)).collect();
    unrouted.sort_by_cached_key(|unrouted| {
        let edge = &edges[unrouted.edge];
        gap(rects[if unrouted.is_head { &edge.target } else { &edge.source }], edge.label).to_bits()
    });
    for UnroutedEnd { edge, level, is_head } in unrouted {
        let edge = &mut edges[edge];
        let (after, before) = (edge.head[0], edge.tail[edge.tail.len() - 1]);
        if is_head {
            edge.head = router.route_to(level, after, after - before, edge.target);
        } else {
            edge.tail = router.route_to(level, before, before - after, edge.source);
            edge.tail.reverse();
        }
    }
    (boxes, edges)
}

/// Positions a container's children, mirrored if that shortens the edges that come to them from outside.
/// One that has a `model` is mirrored as that is.
fn orient(
    chart: &Chart,
    part: &VisibleState,
    previous: &PreviousLayout,
    arrangement: &Arrangement,
    corner: Point,
    incoming: &[(StateId, Point)],
    model: Option<Mirror>,
) -> (Affine, Mirror) {
    let middle = arrangement.inside.size.to_vec2() / 2.0;
    let mirrored = |(x, y): (f64, f64)| {
        let put = Affine::translate(-middle)
            .then_scale_non_uniform(x, y)
            .then_translate(middle + arrangement.offset + corner.to_vec2());
        let length = |&(end, from): &(StateId, Point)| {
            let child = part.children.iter().position(|&child| chart.contains(child, end))?;
            Some((put * arrangement.inside.nodes[child].center()).distance(from))
        };
        let movement = previous.movement(&part.children, &arrangement.inside.nodes, (x, y));
        let lines = incoming.iter().filter_map(length).sum::<f64>();
        ((put, (x, y)), lines + MIRRORING * (2.0 - x - y) / 2.0 + MOVING * movement)
    };
    let ways = MIRRORS.map(|own| mirrored(model.unwrap_or(own)));
    ways.into_iter().min_by(|a, b| a.1.total_cmp(&b.1)).unwrap_or_default().0
}

/// The parts of a line before and after the hole for its label.
fn split(points: &[Point], label: Rect, hole: Size) -> (Vec<Point>, Vec<Point>) {
    let distance = |at: usize| Line::new(points[at], points[at + 1]).nearest(label.center(), 0.1).distance_sq;
    let at = (0..points.len() - 1).min_by(|&a, &b| distance(a).total_cmp(&distance(b))).unwrap_or(0);
    let (from, to) = (points[at], points[at + 1]);
    let along = to - from;
    let half = if along.x.abs() > along.y.abs() {
        Vec2::new((hole.width / 2.0).copysign(along.x), 0.0)
    } else {
        Vec2::new(0.0, (hole.height / 2.0).copysign(along.y))
    };
    let span = Rect::from_points(from, to);
    let on_line = |point: Point| Point::new(point.x.clamp(span.x0, span.x1), point.y.clamp(span.y0, span.y1));
    let tail = [&points[..=at], &[on_line(label.center() - half)]].concat();
    let head = [&[on_line(label.center() + half)], &points[at + 1..]].concat();
    (tail, head)
}
