//! Siblings whose children have the same names are laid out the same way round.

use std::collections::HashMap;

use itertools::Itertools;
use statescope_core::{Chart, StateId};

use super::Fold;
use super::arrange::Arrangement;
use super::links::VisibleChart;

/// For each child of a state, the position of the first that is like it, which may be its own.
pub(super) fn first_alike(chart: &Chart, visible: &VisibleChart, state: StateId) -> Vec<usize> {
    let mut firsts = HashMap::new();
    let children = visible.parts[state.index()].children.iter().map(|child| &visible.parts[child.index()]);
    let first = |(position, part): (usize, &super::links::VisibleState)| {
        let names = part.children.iter().map(|&child| chart.state_name(child)).collect_vec();
        if part.fold == Fold::Expanded { *firsts.entry(names).or_insert(position) } else { position }
    };
    children.enumerate().map(first).collect()
}

/// Whether each of the first `count` children lies on the same side of the one before it in both.
pub(super) fn flow_alike(a: &Arrangement, b: &Arrangement, count: usize) -> bool {
    let sides = |arrangement: &Arrangement| {
        let steps = arrangement.inside.nodes.iter().take(count).tuple_windows();
        let side = |(from, to): (&kurbo::Rect, &kurbo::Rect)| {
            let step = to.center() - from.center();
            if step.x.abs() > step.y.abs() { (true, step.x > 0.0) } else { (false, step.y > 0.0) }
        };
        steps.map(side).collect_vec()
    };
    sides(a) == sides(b)
}
