//! Where the graph's nodes start out. Nothing is simulated, so they stay still.

use std::collections::{BTreeMap, HashMap};
use std::f64::consts::TAU;

use egui::pos2;
use itertools::Itertools;
use kurbo::{ParamCurve, Point, Rect, Size};
use petgraph::stable_graph::NodeIndex;
use statescope_core::{Chart, StateId};

use super::TransitionCount;
use super::display::{Graph, GraphEdge, StateNode, arc};
use statescope_picture::Shape;

const ROW: f64 = 52.0;
const COLUMN_GAP: f64 = 56.0;
/// How many earlier counts a count keeps clear of.
const NEIGHBOURS: usize = 200;

pub struct GraphLayout {
    pub graph: Graph,
    pub bounds: Rect,
    nodes: HashMap<StateId, NodeIndex>,
}

impl GraphLayout {
    fn new(nodes: impl Iterator<Item = (StateNode, Point)>) -> Self {
        let mut layout = Self { graph: Graph::new(), bounds: Rect::ZERO, nodes: HashMap::new() };
        for (node, at) in nodes {
            // With room for a badge, a word below, or a loop.
            layout.bounds = layout.bounds.union(Rect::from_center_size(at, node.size).inflate(30.0, 44.0));
            layout.nodes.insert(node.state, layout.graph.add_node_with_location(node, pos2(at.x as f32, at.y as f32)));
        }
        layout
    }

    /// A column for each depth and a row for each leaf, because names are wide.
    pub fn tree(chart: &Chart) -> Self {
        let states = chart.states();
        let nodes: Vec<_> = states.iter().map(|&state| StateNode::new(state, chart.state_name(state))).collect();
        let mut widths = BTreeMap::new();
        for node in &nodes {
            let width = widths.entry(chart.depth(node.state)).or_insert(0.0);
            *width = node.size.width.max(*width);
        }
        let lefts = widths.values().scan(0.0, |left, width| Some(std::mem::replace(left, *left + width + COLUMN_GAP)));
        let lefts: Vec<f64> = lefts.collect();

        let (mut ys, mut leaves) = (vec![0.0; states.len()], 0.0);
        for &state in states.iter().rev() {
            ys[state.index()] = match chart.children(state) {
                [] => {
                    leaves += 1.0;
                    ROW * (1.0 - leaves)
                }
                children => f64::midpoint(ys[children[0].index()], ys[children[children.len() - 1].index()]),
            };
        }
        let mut layout = Self::new(nodes.into_iter().map(|node| {
            let at = Point::new(lefts[chart.depth(node.state)] + node.size.width / 2.0, ys[node.state.index()]);
            (node, at)
        }));
        for (parent, child) in states.iter().filter_map(|&child| Some((chart.parent(child)?, child))) {
            layout.link(parent, child, GraphEdge::Branch { parent, child, on_route: false });
        }
        layout
    }

    /// On an ellipse in chart order, so that siblings are neighbours and no edge runs under a node.
    pub fn taken(chart: &Chart, taken: &[TransitionCount]) -> Self {
        let known = |state: &StateId| state.index() < chart.states().len();
        let mut counts: BTreeMap<(StateId, StateId), u32> = BTreeMap::new();
        for &(source, target, count) in taken.iter().filter(|(source, target, _)| known(source) && known(target)) {
            let sum = counts.entry((source, target)).or_default();
            *sum = sum.saturating_add(count);
        }
        let ends = counts.keys().flat_map(|&(source, target)| [source, target]);
        let states = ends.sorted_by_key(|&state| chart.order(state)).dedup();
        let nodes: Vec<_> = states.map(|state| StateNode::new(state, &chart.short_path(state))).collect();
        let around: f64 = nodes.iter().map(|node| node.size.width + 30.0).sum();
        let radius = (around / TAU).max(260.0);
        let step = TAU / nodes.len() as f64;
        let mut layout = Self::new(nodes.into_iter().zip(0..).map(|(node, index)| {
            let (sin, cos) = (f64::from(index) * step).sin_cos();
            (node, Point::new(-cos * radius * 1.2, -sin * radius * 0.8))
        }));

        let most = f64::from(counts.values().copied().max().unwrap_or(1).max(1));
        let mut labels: Vec<Rect> = Vec::new();
        // The busiest come last, and so on top.
        for ((source, target), count) in counts.into_iter().sorted_by_key(|(_, count)| *count) {
            let Some((from, to)) = layout.rect(source).zip(layout.rect(target)) else { continue };
            let spot = |at: f64| {
                Rect::from_center_size(
                    arc(from, to).eval(at),
                    Shape::tag_size(&count.to_string()) + Size::new(4.0, 4.0),
                )
            };
            let is_free = |at: &f64| !labels.iter().rev().take(NEIGHBOURS).any(|label| label.overlaps(spot(*at)));
            let label_at = [0.5, 0.4, 0.6, 0.3, 0.7, 0.2].into_iter().find(is_free).unwrap_or(0.5);
            labels.push(spot(label_at));
            layout.link(source, target, GraphEdge::Taken { count, weight: (f64::from(count) / most).sqrt(), label_at });
        }
        layout
    }

    pub fn rect(&self, state: StateId) -> Option<Rect> {
        let node = self.graph.node(*self.nodes.get(&state)?)?;
        Some(node.payload().rect_at(node.location()))
    }

    fn link(&mut self, from: StateId, to: StateId, link: GraphEdge) {
        self.graph.add_edge(self.nodes[&from], self.nodes[&to], link);
    }
}
