//! The behaviour trees of a growing chart.

use std::collections::BTreeMap;
use std::ops::Range;

use statescope_core::def::{Node, NodeKind};
use statescope_core::{NodeId, StateId, limits};

use super::{GrowingChart, LimitReached};

#[derive(Debug, Default)]
pub(super) struct Trees {
    /// A chart numbers its nodes in this order, and each tree's depth first.
    by_state: BTreeMap<StateId, Tree>,
    /// Whether a record has a node's number, which must then stay.
    are_numbered: bool,
}

#[derive(Debug)]
struct Tree {
    first: usize,
    names: Vec<String>,
}

impl GrowingChart {
    /// Gives a leaf its tree, unless it has one. `names` are the game's for its nodes, depth first.
    pub fn add_tree(&mut self, state: StateId, tree: Node, mut names: Vec<String>) -> Result<(), LimitReached> {
        if self.trees.by_state.contains_key(&state) {
            return Ok(());
        }
        if !self.children[state.index()].is_empty() || state == StateId::ROOT {
            return Err(LimitReached("only a state without children can have a behaviour tree"));
        }
        let last = self.trees.by_state.last_key_value();
        if self.trees.are_numbered && last.is_some_and(|(last, _)| *last > state) {
            return Err(LimitReached("a chart's trees must be declared before its first `nodes`"));
        }
        let (mut count, mut rest) = (0, vec![&tree]);
        let total = last.map_or(0, |(_, tree)| tree.first + tree.names.len());
        while let Some(node) = rest.pop() {
            let name = if let NodeKind::Task(name) | NodeKind::Condition(name) = &node.kind { name } else { "" };
            self.symbol(name)?;
            count += 1;
            names.extend((names.len() < count).then(|| name.to_owned()));
            rest.extend(node.children.iter().rev());
        }
        if total + count > limits::NAMES {
            return Err(super::NAMES_FULL);
        }
        let before = self.trees.by_state.range(..state).next_back();
        let first = before.map_or(0, |(_, tree)| tree.first + tree.names.len());
        for (_, later) in self.trees.by_state.range_mut(state..) {
            later.first += count;
        }
        self.trees.by_state.insert(state, Tree { first, names });
        (self.def.states[state.index()].tree, self.needs_build) = (Some(tree), true);
        Ok(())
    }

    /// The numbers of the nodes of a state's tree.
    pub fn nodes_of(&self, state: StateId) -> Range<usize> {
        self.trees.by_state.get(&state).map_or(0..0, |tree| tree.first..tree.first + tree.names.len())
    }

    /// The only node with this name or number in the trees of these states.
    pub fn node(&mut self, states: &[StateId], key: &str) -> Option<NodeId> {
        let trees = || states.iter().filter_map(|state| self.trees.by_state.get(state));
        let named = trees().flat_map(|tree| (tree.first..).zip(&tree.names)).filter(|(_, name)| *name == key);
        let mut found: Vec<usize> = named.map(|(index, _)| index).collect();
        if let Ok(number) = key.parse::<usize>()
            && found.is_empty()
        {
            found.extend(trees().filter(|tree| number < tree.names.len()).map(|tree| tree.first + number));
        }
        let [index] = found[..] else { return None };
        self.trees.are_numbered = true;
        Some(NodeId::at(index))
    }
}
