//! Tries several arrangements of each container, from the leaves up, so its parent can choose among shapes.

use itertools::{Itertools, iproduct};
use kurbo::{Point, Size, Vec2};
use statescope_core::{Chart, StateId};

use super::alike::{first_alike, flow_alike};
use super::content::{label, label_size};
use super::elk::{FlatGraph, FlowDirection, Placement};
use super::flows::{flows, is_disconnected};
use super::links::{VisibleChart, VisibleState};
use super::thinning::{is_affordable, link_ends};
use super::{Detail, Fold, LabelItem, LayoutError, PreviousLayout};
use crate::Font;

/// The most children of one container.
const MOST_CHILDREN: usize = 3_000;
/// With more states and links than this, a chart cannot fit a panel anyway, so fewer shapes are tried.
const SMALL: usize = 250;
const PADDING: f64 = 14.0;
/// With no more links than this, routing them many times is quick.
const FEW_LINKS: usize = 50;
/// How many of the root's best arrangements are routed and compared.
const MOST_COMPARED: usize = 16;

/// One way to lay out a state.
#[derive(Default)]
pub(super) struct Arrangement {
    pub size: Size,
    /// From the state's corner to that of `inside`.
    pub offset: Vec2,
    /// Its children, then the points where links start or end in the open.
    pub inside: Placement,
    /// By child, which of its arrangements.
    pub choices: Vec<usize>,
    /// By link.
    pub labels: Vec<Vec<LabelItem>>,
    /// How long and bent the edges are, with those further in.
    edge_cost: f64,
    /// How far the states in it are from where the previous layout had them.
    pub movement: f64,
}

impl Arrangement {
    fn cost(&self, aspect: f64) -> f64 {
        cost(self.size, self.edge_cost, aspect) + self.movement
    }
}

/// By state, its arrangements. The root keeps only its best few.
pub(super) fn arrange(
    chart: &Chart,
    visible: &VisibleChart,
    previous: &PreviousLayout,
    panel_aspect: f64,
) -> Result<Vec<Vec<Arrangement>>, LayoutError> {
    let item_count = |part: &VisibleState| part.children.len() + part.links.len();
    if let Some((index, part)) = visible.parts.iter().enumerate().find(|(_, part)| part.children.len() > MOST_CHILDREN)
    {
        let state = Font::NAME.shorten(&chart.place(StateId::at(index)), 600.0);
        return Err(LayoutError::TooCrowded { state, count: part.children.len(), limit: MOST_CHILDREN });
    }
    let small = visible.parts.iter().map(item_count).sum::<usize>() <= SMALL;
    let mut all: Vec<Vec<Arrangement>> = visible.parts.iter().map(|_| Vec::new()).collect();
    for (index, part) in visible.parts.iter().enumerate().rev() {
        all[index] = match part.fold {
            Fold::Expanded => candidates(chart, StateId::at(index), visible, previous, &all, small, panel_aspect)?,
            Fold::Leaf | Fold::Collapsed => vec![Arrangement { size: part.content.size, ..Arrangement::default() }],
        };
    }
    all[0].sort_by(|a, b| a.cost(panel_aspect).total_cmp(&b.cost(panel_aspect)));
    all[0].dedup_by(|a, b| (a.size, a.edge_cost) == (b.size, b.edge_cost));
    let links: usize = visible.parts.iter().map(|part| part.links.len()).sum();
    all[0].truncate(if small && links <= FEW_LINKS { MOST_COMPARED } else { 1 });
    Ok(all)
}

fn candidates(
    chart: &Chart,
    state: StateId,
    visible: &VisibleChart,
    previous: &PreviousLayout,
    all: &[Vec<Arrangement>],
    small: bool,
    panel_aspect: f64,
) -> Result<Vec<Arrangement>, LayoutError> {
    let part = &visible.parts[state.index()];
    let (ends, count) = link_ends(chart, state, part);
    let points = count - part.children.len();
    let thorough = small && ends.len() <= 30;
    let mut flows = flows(count, &ends, thorough);
    flows.retain(|reversed| {
        let edges =
            ends.iter().zip(reversed).map(|(&(from, to), &reversed)| if reversed { (to, from) } else { (from, to) });
        !reversed.contains(&true) || is_affordable(count, &edges.collect_vec())
    });
    let aspects: &[f64] = if thorough { &[panel_aspect, 0.4, 0.8, 2.5, 5.0] } else { &[panel_aspect] };
    let wraps: &[f64] = if thorough && visible.detail == Detail::Rules { &[190.0, 90.0] } else { &[110.0] };
    // Parts with no edges between them are packed into rows, which have a shape of their own.
    let packings: &[_] = if (thorough || small && visible.detail == Detail::Names) && is_disconnected(count, &ends) {
        &[Some(1.6), Some(0.3), Some(0.8), Some(4.0), None]
    } else {
        &[Some(1.6)]
    };
    let ways = iproduct!(&flows, [FlowDirection::Right, FlowDirection::Down], packings);

    let first_alike = first_alike(chart, visible, state);
    let (mut tried, mut found) = (Vec::new(), Vec::new());
    for (&wrap, &aspect) in iproduct!(wraps, aspects) {
        let labels: Vec<_> = part.links.iter().map(|link| label(chart, &link.rules, wrap, visible.detail)).collect();
        let edges: Vec<_> =
            ends.iter().zip(&labels).map(|(&(from, to), label)| (from, to, label_size(label))).collect();
        let mut choices = Vec::<usize>::new();
        for (child, &first) in part.children.iter().zip(&first_alike) {
            let (own, count) = (&all[child.index()], visible.parts[child.index()].children.len());
            let model = choices.get(first).map(|&choice| &all[part.children[first].index()][choice]);
            choices.push(best_for(own, aspect, |own| model.is_none_or(|model| flow_alike(model, own, count))));
        }
        let children = || part.children.iter().zip(&choices).map(|(child, &choice)| &all[child.index()][choice]);
        let nodes: Vec<_> = children().map(|child| child.size).chain(vec![Size::new(2.0, 2.0); points]).collect();
        if tried.contains(&(nodes.clone(), edges.clone())) {
            continue;
        }
        let inner = |end: StateId, node: usize| {
            let (child, arrangement) = (*part.children.get(node)?, &all[part.children[node].index()][choices[node]]);
            let index = visible.parts[child.index()].children.iter().position(|&inner| chart.contains(inner, end))?;
            Some(arrangement.inside.nodes[index].center().to_vec2() - arrangement.inside.size.to_vec2() / 2.0)
        };
        let end_offsets = part.links.iter().zip(&ends).map(|(link, &(from, to))| {
            inner(link.source, from).unwrap_or_default() + inner(link.target, to).unwrap_or_default()
        });
        let (across, down): (Vec<f64>, Vec<f64>) = end_offsets.map(Into::<(f64, f64)>::into).unzip();
        for (reversed, direction, &packing) in ways.clone() {
            let lanes = if direction == FlowDirection::Down { &across } else { &down };
            let inside = FlatGraph { nodes: &nodes, edges: &edges, reversed, direction, lanes, packing }.place()?;
            let own = edge_cost(inside.edges.iter().map(|(points, _)| &points[..]));
            let edge_cost = own + children().map(|child| child.edge_cost).sum::<f64>();
            let (size, offset) = frame(state, part, inside.size);
            let inner_movement: f64 = children().map(|child| child.movement).sum();
            found.push(Arrangement {
                movement: previous.least_movement(&part.children, &inside.nodes) + inner_movement,
                size,
                offset,
                inside,
                choices: choices.clone(),
                labels: labels.clone(),
                edge_cost,
            });
        }
        tried.push((nodes, edges));
    }
    Ok(found)
}

fn frame(state: StateId, part: &VisibleState, inside: Size) -> (Size, Vec2) {
    let header = part.content.size;
    let padding = if state == StateId::ROOT { 4.0 } else { PADDING + 3.0 * part.crossings.min(4) as f64 };
    let width = header.width.max(inside.width + 2.0 * padding);
    let offset = Vec2::new((width - inside.width) / 2.0, header.height + 6.0);
    (Size::new(width, offset.y + inside.height + padding), offset)
}

/// The length of lines, plus a penalty for each segment.
pub(super) fn edge_cost<'a>(lines: impl Iterator<Item = &'a [Point]>) -> f64 {
    lines.flat_map(|points| points.windows(2)).map(|ends| ends[0].distance(ends[1]) + 30.0).sum()
}

/// Mostly the size of the smallest panel of this aspect that holds `size`. Area and edge cost decide between close
/// ones.
pub(super) fn cost(size: Size, edge_cost: f64, aspect: f64) -> f64 {
    let room = (size.width / aspect.sqrt()).max(size.height * aspect.sqrt());
    room + 0.15 * size.area().sqrt() + 2.0 * edge_cost.sqrt()
}

/// The best of those that are `preferred`, or else of all.
fn best_for(arrangements: &[Arrangement], aspect: f64, preferred: impl Fn(&Arrangement) -> bool) -> usize {
    let costs = arrangements.iter().map(|each| (!preferred(each), each.cost(aspect)));
    costs.position_min_by(|a, b| a.0.cmp(&b.0).then(a.1.total_cmp(&b.1))).unwrap_or(0)
}
