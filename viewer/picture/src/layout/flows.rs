//! Ways to turn edges round before the engine sees them.
//!
//! The engine puts a source in an earlier layer than its target, so a chain of rules becomes one long row.
//! Turning some edges round folds that row. They are drawn the right way all the same.

use std::collections::VecDeque;

/// By edge, whether it is turned round. The first flow turns none.
pub(super) fn flows(nodes: usize, edges: &[(usize, usize)], thorough: bool) -> Vec<Vec<bool>> {
    let mut flows = vec![vec![false; edges.len()]];
    let mut add = |layer: &dyn Fn(usize) -> (usize, usize)| {
        let flow = edges.iter().map(|&(from, to)| (layer(from), from) > (layer(to), to)).collect();
        if !flows.contains(&flow) {
            flows.push(flow);
        }
    };
    if thorough {
        for start in 0..nodes.min(3) {
            let depths = depths(nodes, &both_ways(edges), start);
            add(&|node| (depths[node], 0));
        }
    }
    let depths = depths(nodes, edges, 0);
    let length = depths.iter().max().map_or(0, |deepest| deepest + 1);
    if length > 4 {
        let side = length.isqrt();
        for row in if thorough { side..side + 3 } else { side..side + 1 } {
            let snake = |depth: usize| if (depth / row).is_multiple_of(2) { depth % row } else { row - depth % row };
            add(&|node| (snake(depths[node]), depths[node]));
        }
    }
    flows
}

/// Whether some nodes have no path between them.
pub(super) fn is_disconnected(nodes: usize, edges: &[(usize, usize)]) -> bool {
    depths(nodes, &both_ways(edges), 0).iter().skip(1).any(|&depth| depth == 0)
}

fn both_ways(edges: &[(usize, usize)]) -> Vec<(usize, usize)> {
    edges.iter().flat_map(|&(from, to)| [(from, to), (to, from)]).collect()
}

/// By node, how many edges it is from `start`, or from the first node of a part that `start` does not reach.
fn depths(nodes: usize, edges: &[(usize, usize)], start: usize) -> Vec<usize> {
    let mut next = vec![Vec::new(); nodes];
    for &(from, to) in edges {
        next[from].push(to);
    }
    let mut depths = vec![None; nodes];
    for first in (start..nodes).chain(0..start) {
        let mut queue = VecDeque::from([(first, 0)]);
        while let Some((node, depth)) = queue.pop_front() {
            if depths[node].is_none() {
                depths[node] = Some(depth);
                queue.extend(next[node].iter().map(|&to| (to, depth + 1)));
            }
        }
    }
    depths.into_iter().flatten().collect()
}
