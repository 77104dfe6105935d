//! What XState 5 exits and enters for a set of transitions. It follows `stateUtils.ts` of that package.

use std::collections::{BTreeMap, BTreeSet};

use statescope_core::def::StateKind;
use statescope_core::{Depth, StateId};

use super::definition::{Definition, Effects, Handler, HandlerId, HistoryId, Target};
use crate::build::GrowingChart;

/// The value of each history node that has one.
pub(super) type HistoryValues = BTreeMap<HistoryId, Vec<StateId>>;

/// An actor between two microsteps, as far as it can be known.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(super) struct Configuration {
    pub active: BTreeSet<StateId>,
    pub history: HistoryValues,
    /// The states whose done events may be in the internal queue, sorted.
    pub finished: Vec<StateId>,
    /// Of all actions since the event came.
    pub effects: Effects,
    /// XState stops trying `always` once one has changed nothing.
    pub may_skip_always: bool,
}

#[derive(Clone, Debug, Default)]
pub(super) struct Microstep {
    pub exits: BTreeSet<StateId>,
    pub entries: BTreeSet<StateId>,
    pub next: Configuration,
}

#[derive(Clone, Copy)]
pub(super) struct Semantics<'a> {
    pub chart: &'a GrowingChart,
    pub definition: &'a Definition,
}

impl Semantics<'_> {
    /// The sets that may be left once conflicts are settled. The order of regions decides, and the inspector loses it.
    pub fn possible_winners(self, taken: &[HandlerId], from: &Configuration) -> Option<BTreeSet<Vec<HandlerId>>> {
        const MAX_CONFLICTING: usize = 5;
        let exits: BTreeMap<_, _> = taken.iter().map(|&id| (id, self.exits(id, from))).collect();
        let conflict = |a: HandlerId, b: HandlerId| a != b && !exits[&a].is_disjoint(&exits[&b]);
        let (rivals, alone): (Vec<_>, Vec<_>) = taken.iter().partition(|&&a| taken.iter().any(|&b| conflict(a, b)));
        if rivals.len() > MAX_CONFLICTING {
            return None;
        }
        let source = |id| self.definition.handler(id).source;
        let (mut results, mut stack) = (BTreeSet::new(), vec![(alone, rivals)]);
        while let Some((mut winners, waiting)) = stack.pop() {
            for &next in &waiting {
                let (beaten, mut rest): (Vec<_>, Vec<_>) = winners.iter().partition(|&&other| conflict(next, other));
                if beaten.iter().all(|&other| self.is_inside(source(next), source(other))) {
                    rest.push(next);
                } else {
                    rest.extend(beaten);
                }
                stack.push((rest, waiting.iter().copied().filter(|&other| other != next).collect()));
            }
            if waiting.is_empty() {
                winners.sort_unstable();
                results.insert(winners);
            }
        }
        Some(results)
    }

    /// Takes transitions that do not conflict.
    pub fn microstep(self, winners: &[HandlerId], from: &Configuration) -> Microstep {
        let exits: BTreeSet<_> = winners.iter().flat_map(|&id| self.exits(id, from)).collect();
        let mut next = Configuration { may_skip_always: false, ..from.clone() };
        for (index, node) in self.definition.histories.iter().enumerate() {
            if exits.contains(&node.parent) {
                let is_kept = |&state: &StateId| match node.depth {
                    Depth::Shallow => self.chart.parent(state) == Some(node.parent),
                    Depth::Deep => self.is_inside(state, node.parent) && self.children(state).is_empty(),
                };
                next.history.insert(HistoryId(index), from.active.iter().copied().filter(is_kept).collect());
            }
        }
        let mut entry = EntrySet { semantics: self, history: &next.history, states: BTreeSet::new(), depth: 0 };
        for &id in winners {
            entry.add_transition(self.definition.handler(id));
        }
        let entries = entry.states;
        next.active = &(&from.active - &exits) | &entries;

        let nodes = |states: &BTreeSet<StateId>| -> Vec<_> {
            states.iter().filter_map(|&state| self.definition.node(state)).collect()
        };
        let effects = (nodes(&exits).into_iter().map(|node| node.exit))
            .chain(nodes(&entries).into_iter().map(|node| node.entry))
            .chain(winners.iter().map(|&id| self.definition.handler(id).effects));
        next.effects = effects.fold(next.effects, Effects::and);
        for &state in entries.iter().filter(|&&state| self.kind(state) == StateKind::Final) {
            let above = self.chart.lineage(state).iter().rev().skip(1).copied();
            let finished = above.take_while(|&above| self.is_finished(above, &next.active));
            next.finished.extend(finished.collect::<Vec<_>>());
        }
        next.finished.sort_unstable();
        Microstep { exits, entries, next }
    }

    /// XState can end with a state missing, as when history leads back into a state that exits. Nothing is known after that.
    pub fn is_legal(self, active: &BTreeSet<StateId>) -> bool {
        active.iter().all(|&state| {
            let children = self.children(state);
            let wanted = if self.kind(state) == StateKind::Parallel { children.len() } else { children.len().min(1) };
            let is_cut = self.definition.node(state).is_none_or(|node| node.is_cut);
            self.chart.parent(state).is_none_or(|parent| active.contains(&parent))
                && (is_cut || children.iter().filter(|child| active.contains(child)).count() == wanted)
        })
    }

    pub fn is_finished(self, state: StateId, active: &BTreeSet<StateId>) -> bool {
        let mut children = self.children(state).iter();
        match self.kind(state) {
            StateKind::Final => true,
            StateKind::Parallel => children.all(|&child| self.is_finished(child, active)),
            _ => children.any(|child| active.contains(child) && self.kind(*child) == StateKind::Final),
        }
    }

    pub fn kind(self, state: StateId) -> StateKind {
        self.definition.node(state).map_or(StateKind::Plain, |node| node.kind)
    }

    fn children(&self, state: StateId) -> &[StateId] {
        self.definition.node(state).map_or(&[], |node| &node.children)
    }

    fn is_inside(self, inner: StateId, outer: StateId) -> bool {
        inner != outer && self.chart.contains(outer, inner)
    }

    fn exits(self, id: HandlerId, from: &Configuration) -> BTreeSet<StateId> {
        let handler = self.definition.handler(id);
        if handler.targets.is_empty() {
            return BTreeSet::new();
        }
        let domain = self.domain(handler, &from.history).unwrap_or(StateId::ROOT);
        let exits_domain = handler.reenter && domain == handler.source;
        let exits = |&state: &StateId| self.is_inside(state, domain) || exits_domain && state == domain;
        from.active.iter().copied().filter(exits).collect()
    }

    /// None if the root itself is entered again.
    fn domain(self, handler: &Handler, history: &HistoryValues) -> Option<StateId> {
        let mut states = self.resolve(&handler.targets, history, 0);
        if !handler.reenter && states.iter().all(|&target| self.chart.contains(handler.source, target)) {
            return Some(handler.source);
        }
        states.push(handler.source);
        let mut above = self.chart.lineage(handler.source).iter().rev().copied();
        let common = above.find(|&above| states.iter().all(|&state| self.is_inside(state, above)));
        common.or((!handler.reenter).then_some(StateId::ROOT))
    }

    /// The states that targets stand for.
    fn resolve(self, targets: &[Target], history: &HistoryValues, depth: usize) -> Vec<StateId> {
        let each = |target: &Target| match *target {
            Target::State(state) => vec![state],
            Target::History(_) if depth > MAX_HISTORY_CHAIN => Vec::new(),
            Target::History(id) => self.resolve(&self.recall(id, history), history, depth + 1),
        };
        targets.iter().flat_map(each).collect()
    }

    /// A history node's value, or else its default.
    fn recall(self, id: HistoryId, history: &HistoryValues) -> Vec<Target> {
        let node = &self.definition.histories[id.0];
        match history.get(&id) {
            Some(states) => states.iter().copied().map(Target::State).collect(),
            None if !node.default.is_empty() => node.default.clone(),
            None if self.kind(node.parent) == StateKind::Parallel => vec![Target::State(node.parent)],
            None => Vec::from_iter(self.definition.nodes[node.parent.index()].initial),
        }
    }
}

/// History nodes whose defaults name each other would go round for ever.
const MAX_HISTORY_CHAIN: usize = 4;

struct EntrySet<'a> {
    semantics: Semantics<'a>,
    history: &'a HistoryValues,
    states: BTreeSet<StateId>,
    /// How many history nodes are being followed.
    depth: usize,
}

impl EntrySet<'_> {
    fn add_transition(&mut self, handler: &Handler) {
        let semantics = self.semantics;
        let domain = semantics.domain(handler, self.history);
        for &target in &handler.targets {
            let stays = target == Target::State(handler.source) && domain == Some(handler.source) && !handler.reenter;
            match target {
                Target::State(state) if stays => self.add_below(state),
                _ => self.add(target),
            }
        }
        let outside = domain.filter(|_| !(handler.source == StateId::ROOT && handler.reenter));
        for state in semantics.resolve(&handler.targets, self.history, 0) {
            let mut above = self.between(state, domain);
            above.extend(domain.filter(|&domain| semantics.kind(domain) == StateKind::Parallel));
            self.add_ancestors(&above, outside);
        }
    }

    /// Adds a target and what it starts with.
    fn add(&mut self, target: Target) {
        match target {
            Target::State(state) => {
                self.states.insert(state);
                self.add_below(state);
            }
            Target::History(_) if self.depth > MAX_HISTORY_CHAIN => {}
            Target::History(id) => {
                self.depth += 1;
                self.add_inside(
                    self.semantics.definition.histories[id.0].parent,
                    &self.semantics.recall(id, self.history),
                );
                self.depth -= 1;
            }
        }
    }

    fn add_inside(&mut self, parent: StateId, targets: &[Target]) {
        for &target in targets {
            self.add(target);
        }
        for &target in targets {
            if let Target::State(state) = target {
                self.add_ancestors(&self.between(state, Some(parent)), None);
            }
        }
    }

    fn add_below(&mut self, state: StateId) {
        let initial = self.semantics.definition.node(state).and_then(|node| node.initial);
        match initial {
            Some(Target::State(inner)) if !self.semantics.is_inside(inner, state) => {}
            Some(initial) => self.add_inside(state, &[initial]),
            None => self.add_regions(state),
        }
    }

    fn add_ancestors(&mut self, ancestors: &[StateId], outside: Option<StateId>) {
        for &state in ancestors {
            if outside.is_none_or(|outside| self.semantics.is_inside(state, outside)) {
                self.states.insert(state);
            }
            self.add_regions(state);
        }
    }

    /// Of a parallel state, adds the regions in which nothing is entered yet.
    fn add_regions(&mut self, state: StateId) {
        let semantics = self.semantics;
        for &region in semantics.children(state).iter().filter(|_| semantics.kind(state) == StateKind::Parallel) {
            if !self.states.iter().any(|&entered| semantics.is_inside(entered, region)) {
                self.add(Target::State(region));
            }
        }
    }

    /// The states above `state` and below `top`, innermost first.
    fn between(&self, state: StateId, top: Option<StateId>) -> Vec<StateId> {
        let upwards = self.semantics.chart.lineage(state).iter().rev().copied();
        upwards.take_while(|&above| Some(above) != top).skip(1).collect()
    }
}
