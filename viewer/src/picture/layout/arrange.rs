//! Tries several arrangements of each container, from the leaves up, so its parent can choose among shapes.

use std::collections::HashMap;

use kurbo::{Size, Vec2};
use statescope_core::{Chart, StateId};

use super::content::{label, measure};
use super::elk::{Direction, Graph, Placement};
use super::links::{Outline, Part};
use super::{Fold, LayoutError, PANEL, Phrase};
use crate::picture::Font;

/// The most children and links of one container. The engine's time grows faster than their number.
const CROWD: usize = 3_000;
/// With more states and links than this, a chart cannot fit a panel anyway, so fewer shapes are tried.
const SMALL: usize = 250;
const PANEL_ASPECT: f64 = PANEL.width / PANEL.height;
const PADDING: f64 = 14.0;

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
    pub labels: Vec<Vec<Phrase>>,
    /// How long and bent the edges are, with those further in.
    tangle: f64,
}

/// By state, its arrangements. The root has only its best.
pub(super) fn arrange(chart: &Chart, outline: &Outline) -> Result<Vec<Vec<Arrangement>>, LayoutError> {
    let crowd = |part: &Part| part.children.len() + part.links.len();
    if let Some((index, part)) = outline.parts.iter().enumerate().find(|(_, part)| crowd(part) > CROWD) {
        let state = Font::NAME.shorten(&chart.place(StateId::at(index)), 600.0);
        return Err(LayoutError::TooCrowded { state, count: crowd(part), limit: CROWD });
    }
    let small = outline.parts.iter().map(crowd).sum::<usize>() <= SMALL;
    let mut all: Vec<Vec<Arrangement>> = outline.parts.iter().map(|_| Vec::new()).collect();
    for (index, part) in outline.parts.iter().enumerate().rev() {
        all[index] = match part.fold {
            Fold::Expanded => candidates(chart, StateId::at(index), part, &all, small)?,
            Fold::Leaf | Fold::Collapsed => vec![Arrangement { size: part.content.size, ..Arrangement::default() }],
        };
    }
    let best = best_for(&all[0], PANEL_ASPECT);
    all[0] = vec![all[0].swap_remove(best)];
    Ok(all)
}

fn candidates(
    chart: &Chart,
    state: StateId,
    part: &Part,
    all: &[Vec<Arrangement>],
    small: bool,
) -> Result<Vec<Arrangement>, LayoutError> {
    let (aspects, wraps): (&[f64], &[f64]) =
        if small { (&[PANEL_ASPECT, 0.4, 0.8, 2.5, 5.0], &[190.0, 90.0]) } else { (&[PANEL_ASPECT], &[130.0]) };
    let (ends, points) = ends(chart, state, part);
    let (mut tried, mut found) = (Vec::new(), Vec::new());
    for &wrap in wraps {
        let labels: Vec<_> = part.links.iter().map(|link| label(chart, &link.rules, wrap)).collect();
        let edges: Vec<_> = ends.iter().zip(&labels).map(|(&(from, to), label)| (from, to, measure(label))).collect();
        for &aspect in aspects {
            let choices: Vec<_> = part.children.iter().map(|child| best_for(&all[child.index()], aspect)).collect();
            let children = || part.children.iter().zip(&choices).map(|(child, &choice)| &all[child.index()][choice]);
            let nodes: Vec<_> = children().map(|child| child.size).chain(vec![Size::new(2.0, 2.0); points]).collect();
            // Parts with no edges between them are packed into rows, which have a shape of their own.
            let packings: &[f64] = if small && nodes.len() > edges.len() { &[1.6, 0.3, 4.0] } else { &[1.6] };
            for direction in [Direction::Right, Direction::Down] {
                for &aspect in packings {
                    let graph = Graph { nodes: nodes.clone(), edges: edges.clone(), direction, aspect };
                    if !tried.contains(&graph) {
                        let inside = graph.place()?;
                        let tangle = tangle(&inside) + children().map(|child| child.tangle).sum::<f64>();
                        let (size, offset) = frame(state, part, inside.size);
                        let (choices, labels) = (choices.clone(), labels.clone());
                        found.push(Arrangement { size, offset, inside, choices, labels, tangle });
                        tried.push(graph);
                    }
                }
            }
        }
    }
    Ok(found)
}

/// Each link's nodes: the child that holds its end, or else a point of its own. Also the number of such points.
fn ends(chart: &Chart, state: StateId, part: &Part) -> (Vec<(usize, usize)>, usize) {
    let nodes: HashMap<StateId, usize> = part.children.iter().copied().zip(0..).collect();
    let mut points = 0;
    let mut node = |end: StateId| {
        chart.child_towards(state, end).map(|child| nodes[&child]).unwrap_or_else(|| {
            points += 1;
            nodes.len() + points - 1
        })
    };
    let ends = part.links.iter().map(|link| (node(link.source), node(link.target))).collect();
    (ends, points)
}

fn frame(state: StateId, part: &Part, inside: Size) -> (Size, Vec2) {
    let header = part.content.size;
    let padding = if state == StateId::ROOT { 4.0 } else { PADDING };
    let width = header.width.max(inside.width + 2.0 * padding);
    let offset = Vec2::new((width - inside.width) / 2.0, header.height + 6.0);
    (Size::new(width, offset.y + inside.height + padding), offset)
}

fn tangle(placement: &Placement) -> f64 {
    let segments = placement.edges.iter().flat_map(|(points, _)| points.windows(2));
    segments.map(|ends| ends[0].distance(ends[1]) + 30.0).sum()
}

/// The arrangement that needs the smallest room of this shape; of close ones, the tighter and simpler.
fn best_for(arrangements: &[Arrangement], aspect: f64) -> usize {
    let cost = |Arrangement { size, tangle, .. }: &Arrangement| {
        let room = (size.width / aspect.sqrt()).max(size.height * aspect.sqrt());
        room + 0.2 * size.area().sqrt() + tangle.sqrt()
    };
    (0..arrangements.len()).min_by(|&a, &b| cost(&arrangements[a]).total_cmp(&cost(&arrangements[b]))).unwrap_or(0)
}
