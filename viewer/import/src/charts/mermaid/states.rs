//! A diagram's nodes as a tree of states, with what `[*]` says of them.

use std::collections::BTreeMap;

use rustc_hash::{FxHashMap, FxHashSet};
use statescope_core::def::{StateDef, StateKind};
use statescope_core::{Problem, StateId};

use super::diagram::{Arrow, Diagram, Scope};
use super::text::unescape;
use super::{Extra, HISTORY_SUFFIX};
use crate::charts::draft::Draft;
use crate::charts::syntax_error;

pub(super) struct States<'a> {
    diagram: &'a Diagram<'a>,
    /// The nodes in each region of each node.
    inside: Vec<BTreeMap<usize, Vec<usize>>>,
    /// The scopes with an arrow from `[*]`.
    with_start: FxHashSet<Scope>,
    of_node: FxHashMap<usize, StateId>,
    of_scope: FxHashMap<Scope, StateId>,
    /// The final state that stands for each scope's `[*]`.
    ends: FxHashMap<Scope, StateId>,
}

impl<'a> States<'a> {
    pub fn read(diagram: &'a Diagram<'a>, draft: &mut Draft) -> Result<Self, Problem> {
        let mut inside = vec![BTreeMap::<_, Vec<_>>::new(); diagram.nodes.len()];
        for (index, node) in diagram.nodes.iter().enumerate().skip(1) {
            inside[node.scope.node].entry(node.scope.region).or_default().push(index);
        }
        // A diagram has no rules or regions of its own, so a root with those is written as the one state `s0`.
        let is_wrapper = |&node: &usize| inside[0].get(&0).is_some_and(|nodes| nodes == &[node]);
        let with_start: FxHashSet<_> =
            diagram.arrows.iter().filter(|arrow| arrow.from.is_none()).map(|arrow| arrow.scope).collect();
        let root = diagram
            .by_id
            .get("s0")
            .copied()
            .filter(is_wrapper)
            .filter(|_| !with_start.contains(&Scope::default()))
            .unwrap_or(0);
        if let Some(title) = diagram.nodes[root].title.filter(|title| !title.trim().is_empty()) {
            draft.state(StateId::ROOT).name = unescape(title);
        }

        let (of_node, of_scope, ends) = Default::default();
        let mut states = Self { diagram, inside, with_start, of_node, of_scope, ends };
        states.fill(root, StateId::ROOT, draft)?;
        if let Some(lost) = (1..diagram.nodes.len()).find(|node| !states.of_node.contains_key(node)) {
            let node = &diagram.nodes[lost];
            return Err(syntax_error(node.line, format!("{} is in a state that is inside itself", node.id)));
        }
        states.apply_extras(draft)?;
        states.add_starts_and_ends(draft)?;
        Ok(states)
    }

    pub fn of_node(&self, node: usize) -> StateId {
        self.of_node[&node]
    }

    pub fn has_children(&self, node: usize) -> bool {
        !self.inside[node].is_empty()
    }

    /// Where an arrow leads. One that only marks its source as final leads nowhere.
    pub fn target(&self, arrow: &Arrow<'_>, draft: &mut Draft) -> Option<StateId> {
        match arrow.to {
            Some(node) => Some(self.of_node(node)),
            None if self.marks_final(arrow, draft) => None,
            None => self.ends.get(&arrow.scope).copied(),
        }
    }

    fn marks_final(&self, arrow: &Arrow<'_>, draft: &mut Draft) -> bool {
        arrow.label.is_empty()
            && arrow.from.is_some_and(|node| draft.state(self.of_node(node)).kind == StateKind::Final)
    }

    /// The state that one of our comments means by a number.
    pub fn numbered(&self, number: StateId, line: u32) -> Result<StateId, Problem> {
        let id = format!("s{}", number.index());
        let state = self.diagram.by_id.get(id.as_str()).map(|&node| self.of_node(node));
        state.or((number == StateId::ROOT).then_some(number)).ok_or_else(|| {
            syntax_error(line, format!("this comment is about {id}, which is not in the diagram"))
                .help("delete the comment")
        })
    }

    /// Adds what is inside a node. The draft's limit on levels bounds the recursion.
    fn fill(&mut self, node: usize, state: StateId, draft: &mut Draft) -> Result<(), Problem> {
        self.of_node.insert(node, state);
        let regions = self.inside[node].clone();
        let is_parallel = regions.len() > 1;
        if is_parallel {
            draft.state(state).kind = StateKind::Parallel;
        }
        for (region, children) in regions {
            let (scope, line) = (Scope { node, region }, self.diagram.nodes[children[0]].line);
            let needs_own_state = is_parallel && (children.len() > 1 || self.with_start.contains(&scope));
            let parent = if needs_own_state {
                draft.add_state(state, &format!("Region {}", region + 1), StateKind::Plain, line)?
            } else {
                state
            };
            self.of_scope.insert(scope, parent);
            for child in children {
                let node = &self.diagram.nodes[child];
                let name = unescape(node.title.unwrap_or(node.id));
                let added = draft.add_state(parent, &name, StateKind::Plain, node.line)?;
                if let "fork" | "join" = node.stereotype {
                    let help = "lead one arrow to or from a state whose regions are divided by `--`";
                    draft.unsupported(added, node.line, &format!("a {}", node.stereotype), help);
                }
                self.fill(child, added, draft)?;
            }
        }
        Ok(())
    }

    fn apply_extras(&self, draft: &mut Draft) -> Result<(), Problem> {
        for (extra, line, _) in &self.diagram.extras {
            let Extra::State(number, extra) = extra else { continue };
            let initial = extra.initial.iter().map(|&first| self.numbered(first, *line)).collect::<Result<_, _>>()?;
            let state = draft.state(self.numbered(*number, *line)?);
            let name = state.name.strip_suffix(HISTORY_SUFFIX).filter(|_| matches!(extra.kind, StateKind::History(_)));
            let kind = if extra.kind == StateKind::Plain { state.kind } else { extra.kind };
            let name = name.unwrap_or(&state.name).to_owned();
            *state = StateDef { name, kind, initial, parent: state.parent, position: state.position, ..extra.clone() };
        }
        Ok(())
    }

    fn add_starts_and_ends(&mut self, draft: &mut Draft) -> Result<(), Problem> {
        let arrows = &self.diagram.arrows;
        let goes_on: FxHashSet<_> = arrows
            .iter()
            .filter(|arrow| arrow.to.is_some() || !arrow.label.is_empty())
            .filter_map(|arrow| arrow.from)
            .collect();
        for arrow in arrows {
            let owner = self.of_scope.get(&arrow.scope).copied().unwrap_or(StateId::ROOT);
            match (arrow.from, arrow.to.map(|node| self.of_node(node))) {
                (None, Some(first))
                    if first != owner && draft.contains(owner, first) && draft.state(owner).initial.is_empty() =>
                {
                    draft.state(owner).initial = vec![first];
                }
                (None, _) => {
                    let problem = Problem::new(
                        "this arrow from `[*]` is left out: a state starts in one of the states inside it",
                    );
                    draft.warn(owner, arrow.line, problem);
                }
                (Some(node), None) => {
                    let state = draft.state(self.of_node(node));
                    if !goes_on.contains(&node)
                        && !self.has_children(node)
                        && state.parent == Some(owner)
                        && state.kind == StateKind::Plain
                    {
                        state.kind = StateKind::Final;
                    }
                    if !self.marks_final(arrow, draft) && !self.ends.contains_key(&arrow.scope) {
                        self.ends.insert(arrow.scope, draft.add_state(owner, "End", StateKind::Final, arrow.line)?);
                    }
                }
                (Some(_), Some(_)) => {}
            }
        }
        Ok(())
    }
}
