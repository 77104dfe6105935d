//! What states and rules do, in the words that the chart, its cards and its tips share.

use itertools::Itertools;
use statescope_core::{Action, Chart, NodeId, RuleId, StateId};

/// ` / hp = 0; flash`, or nothing.
pub fn actions_suffix(actions: &[Action]) -> String {
    if actions.is_empty() { String::new() } else { format!(" / {}", actions.iter().join("; ")) }
}

/// A whole rule with its actions.
pub fn describe_rule(chart: &Chart, rule: RuleId) -> String {
    chart.describe_rule(rule) + &actions_suffix(&chart.rule(rule).actions)
}

/// A line each for its entry, initial and exit actions, and for the tasks that it invokes.
pub fn state_actions(chart: &Chart, state: StateId) -> impl Iterator<Item = String> {
    let def = chart.state(state);
    let lists = [("entry", &def.entry), ("initial", &def.initial_actions), ("exit", &def.exit)];
    let lists = lists.into_iter().filter(|(_, actions)| !actions.is_empty());
    let invoked = def.invoke.iter().map(|invoke| format!("invokes {}", invoke.src));
    lists.map(|(when, actions)| format!("{when}{}", actions_suffix(actions))).chain(invoked)
}

/// The state's behaviour tree, with a node on each of at most `most` lines.
pub fn tree_outline(chart: &Chart, state: StateId, most: usize) -> Vec<String> {
    let mut pending: Vec<(NodeId, usize)> = chart.tree(state).map(|top| (top, 0)).into_iter().collect();
    let mut nodes = Vec::new();
    while let Some((node, depth)) = pending.pop() {
        nodes.push((node, depth));
        pending.extend(chart.nodes()[node.index()].children.iter().rev().map(|&child| (child, depth + 1)));
    }
    let (first, rest) = nodes.split_at(if nodes.len() > most { most - 1 } else { nodes.len() });
    // Programs that show SVG drop spaces at the start of a line.
    let line = |&(node, depth): &(NodeId, usize)| format!("{}{}", "· ".repeat(depth), chart.nodes()[node.index()].kind);
    first.iter().map(line).chain((!rest.is_empty()).then(|| format!("{} more nodes", rest.len()))).collect()
}
