//! Decides which links of a dense container are drawn as edges. The others are written in their source states.
//!
//! The layout engine puts states in layers, and adds a node for every layer that an edge passes. In a densely linked
//! container that is links × states nodes, and the picture is a tangle that nobody could follow.

use std::collections::{HashMap, VecDeque};

use itertools::Itertools;
use statescope_core::{Chart, StateId};

use super::links::{MergedRules, VisibleState};

/// The most links of one container that are all drawn. The engine's time grows with the square of their number.
const MOST_EDGES: usize = 1_000;
/// The most edges that leave one state of a dense container. Memory grows with the square of their number.
const MOST_LEAVING: usize = 100;

/// Removes and returns the links of a container that get no edge.
pub(super) fn take_undrawn(chart: &Chart, state: StateId, container: &mut VisibleState) -> Vec<MergedRules> {
    let mut undrawn = take_links_to_hubs(&mut container.links);
    let (ends, nodes) = link_ends(chart, state, container);
    if ends.len() > MOST_EDGES || !is_affordable(nodes, &ends) {
        let mut in_forest = spanning_forest(nodes, &ends).into_iter();
        undrawn.extend(container.links.extract_if(.., |_| in_forest.next() == Some(false)));
    }
    undrawn
}

/// In a crowded container, edges to the few states that many others lead to, such as an error page, would hide the rest.
fn take_links_to_hubs(links: &mut Vec<MergedRules>) -> Vec<MergedRules> {
    const CROWDED: usize = 40;
    const HUB_LINKS: usize = 8;
    const MOST_HUBS: usize = 4;
    if links.len() <= CROWDED {
        return Vec::new();
    }
    let busy = links.iter().counts_by(|link| link.target).into_iter().filter(|(_, count)| *count >= HUB_LINKS);
    let hubs = busy.k_largest_by_key(MOST_HUBS, |&(state, count)| (count, state)).map(|(state, _)| state).collect_vec();
    links.extract_if(.., |link| hubs.contains(&link.target)).collect()
}

/// Each link's two nodes, and the number of nodes. The children come first; an end in none of them gets its own node.
pub(super) fn link_ends(chart: &Chart, state: StateId, container: &VisibleState) -> (Vec<(usize, usize)>, usize) {
    let children: HashMap<StateId, usize> = container.children.iter().copied().zip(0..).collect();
    let mut nodes = children.len();
    let mut node = |end: StateId| {
        chart.child_towards(state, end).map(|child| children[&child]).unwrap_or_else(|| {
            nodes += 1;
            nodes - 1
        })
    };
    let ends = container.links.iter().map(|link| (node(link.source), node(link.target))).collect();
    (ends, nodes)
}

/// Whether the engine's work on these edges stays in proportion to their number.
pub(super) fn is_affordable(nodes: usize, edges: &[(usize, usize)]) -> bool {
    layers_passed(nodes, edges) <= 3_000 + 4 * edges.len()
}

/// An estimate of how many layers the edges pass in all. Like the engine, it breaks cycles depth first.
fn layers_passed(nodes: usize, edges: &[(usize, usize)]) -> usize {
    let mut targets = vec![Vec::new(); nodes];
    for &(from, to) in edges {
        targets[from].push(to);
    }
    let (mut visited, mut finished) = (vec![false; nodes], Vec::with_capacity(nodes));
    for root in 0..nodes {
        let mut stack = Vec::from_iter((!visited[root]).then(|| (root, targets[root].iter())));
        while let Some((node, rest)) = stack.last_mut() {
            visited[*node] = true;
            match rest.find(|&&target| !visited[target]) {
                Some(&target) => stack.push((target, targets[target].iter())),
                None => finished.extend(stack.pop().map(|(node, _)| node)),
            }
        }
    }
    // Every edge runs from the end that finished later to the other, once those that close a cycle are reversed.
    let mut rank = vec![0; nodes];
    for (position, &node) in finished.iter().rev().enumerate() {
        rank[node] = position;
    }
    let acyclic = edges.iter().map(|&(from, to)| (rank[from].min(rank[to]), rank[from].max(rank[to])));
    let acyclic = acyclic.filter(|(from, to)| from != to).sorted_unstable().collect_vec();
    let mut layer = vec![0; nodes];
    for &(from, to) in &acyclic {
        layer[to] = layer[to].max(layer[from] + 1);
    }
    acyclic.iter().map(|&(from, to)| layer[to] - layer[from] - 1).sum()
}

/// By edge, whether it is the first to reach its target in a breadth-first search, which starts at the initial state.
fn spanning_forest(nodes: usize, edges: &[(usize, usize)]) -> Vec<bool> {
    let mut leaving = vec![Vec::new(); nodes];
    for (index, &(from, to)) in edges.iter().enumerate() {
        leaving[from].push((index, to));
    }
    let (mut reached, mut kept) = (vec![false; nodes], vec![false; edges.len()]);
    for root in 0..nodes {
        let mut queue = VecDeque::from_iter((!reached[root]).then_some(root));
        reached[root] = true;
        while let Some(node) = queue.pop_front() {
            let mut count = 0;
            for &(index, to) in &leaving[node] {
                if count < MOST_LEAVING && !std::mem::replace(&mut reached[to], true) {
                    count += 1;
                    kept[index] = true;
                    queue.push_back(to);
                }
            }
        }
    }
    kept
}
