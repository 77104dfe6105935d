//! The states of a godot-statecharts chart. Its nodes are told apart by the file names of their scripts.

use rustc_hash::{FxHashMap, FxHashSet};
use statescope_core::def::StateKind;
use statescope_core::{Action, Depth, Literal, Problem, StateId};

use super::scene::{Scene, SectionId};
use super::transitions;
use super::value::Value;
use crate::charts::draft::Draft;
use crate::charts::syntax_error;

pub(super) fn is_chart(scene: &Scene<'_>, node: SectionId) -> bool {
    scene.script(node) == "state_chart.gd" || scene[node].has("initial_expression_properties")
}

/// The nodes of one chart that are states.
pub(super) struct States<'a> {
    pub scene: &'a Scene<'a>,
    /// In chart order.
    nodes: Vec<(SectionId, StateId)>,
    by_node: FxHashMap<SectionId, StateId>,
    /// The methods that each node's signals are connected to.
    handlers: FxHashMap<(SectionId, &'a str), Vec<Action>>,
    /// The nodes that something names as a state.
    targets: FxHashSet<SectionId>,
}

pub(super) fn read(scene: &Scene<'_>, chart: SectionId, draft: &mut Draft) -> Result<(), Problem> {
    for [name, value] in scene[chart].get("initial_expression_properties").entries() {
        // A property can change its type, so a whole number is a float too.
        let first = match value {
            Value::Text(text) => Literal::from(text.to_string()),
            Value::Word("true" | "false") => value.is_true().into(),
            _ if let Some(number) = value.number() => number.into(),
            _ => continue,
        };
        draft.variable(name.text(), first);
    }

    let mut states = States::new(scene);
    let top = scene.children(chart).iter().find_map(|&node| Some((node, states.kind(node)?)));
    let (top, kind) = top.ok_or_else(|| syntax_error(scene[chart].line, "the StateChart has no root state"))?;
    draft.state(StateId::ROOT).kind = kind;
    states.fill(top, StateId::ROOT, draft)?;
    for &(node, state) in &states.nodes {
        states.set_initial(node, state, draft);
        if !matches!(draft.state(state).kind, StateKind::History(_)) {
            draft.state(state).entry = states.handlers(node, "state_entered");
            draft.state(state).exit = states.handlers(node, "state_exited");
            transitions::add(&states, node, state, draft)?;
        }
    }
    Ok(())
}

impl<'a> States<'a> {
    fn new(scene: &'a Scene<'a>) -> Self {
        let (mut handlers, mut targets) = (FxHashMap::<_, Vec<_>>::default(), FxHashSet::default());
        for id in scene.ids() {
            let attribute = |key| scene[id].attribute(key).text();
            if scene[id].tag == "connection"
                && let Some(node) = scene.root.and_then(|root| scene.node_at(root, attribute("from")))
            {
                handlers.entry((node, attribute("signal"))).or_default().push(Action::call(attribute("method")));
            }
            targets.extend(
                ["to", "initial_state", "default_state"]
                    .iter()
                    .filter_map(|key| scene.node_at(id, scene[id].get(key).text())),
            );
        }
        Self { scene, nodes: Vec::new(), by_node: FxHashMap::default(), handlers, targets }
    }

    pub fn handlers(&self, node: SectionId, signal: &'a str) -> Vec<Action> {
        self.handlers.get(&(node, signal)).cloned().unwrap_or_default()
    }

    pub fn is_transition(&self, node: SectionId) -> bool {
        self.scene.script(node) == "transition.gd" || self.scene[node].has("to")
    }

    /// The state at a `NodePath` from a node.
    pub fn at(&self, from: SectionId, path: &str) -> Option<StateId> {
        self.by_node.get(&self.scene.node_at(from, path)?).copied()
    }

    /// What sort of state a node is, if it is one. A game's own script can extend any of the library's.
    fn kind(&self, node: SectionId) -> Option<StateKind> {
        let (scene, section) = (self.scene, &self.scene[node]);
        let is_used = || {
            self.targets.contains(&node)
                || section.has("initial_state")
                || scene.children(node).iter().any(|&child| self.is_transition(child))
        };
        match scene.script(node) {
            "parallel_state.gd" => Some(StateKind::Parallel),
            script if script == "history_state.gd" || section.has("default_state") => {
                Some(StateKind::History(if section.get("deep").is_true() { Depth::Deep } else { Depth::Shallow }))
            }
            "compound_state.gd" | "atomic_state.gd" | "animation_tree_state.gd" | "animation_player_state.gd" => {
                Some(StateKind::Plain)
            }
            _ => is_used().then_some(StateKind::Plain),
        }
    }

    /// The draft's limit on levels bounds the recursion.
    fn add(&mut self, node: SectionId, parent: StateId, draft: &mut Draft) -> Result<(), Problem> {
        let section = &self.scene[node];
        let is_instance = self.scene.resource(section.attribute("instance")).is_some();
        let Some(kind) = self.kind(node) else {
            if !self.is_transition(node) && (section.has("script") || is_instance) {
                let message =
                    format!("the node {:?} is left out, as this file does not show it to be a state", section.name());
                draft.warn(parent, section.line, Problem::new(message));
            }
            return Ok(());
        };
        let state = draft.add_state(parent, section.name(), kind, section.line)?;
        self.fill(node, state, draft)
    }

    fn fill(&mut self, node: SectionId, state: StateId, draft: &mut Draft) -> Result<(), Problem> {
        let (scene, section) = (self.scene, &self.scene[node]);
        let instance = scene.file(section.attribute("instance"));
        if !instance.is_empty() {
            draft.unsupported(
                state,
                section.line,
                &format!("the instance of {instance}"),
                "in Godot, choose Make Local for this node",
            );
        }
        self.nodes.push((node, state));
        self.by_node.insert(node, state);
        scene.children(node).iter().try_for_each(|&child| self.add(child, state, draft))
    }

    fn set_initial(&self, node: SectionId, state: StateId, draft: &mut Draft) {
        let (section, def) = (&self.scene[node], draft.state(state));
        let (key, owner) = match def.kind {
            StateKind::History(_) => ("default_state", def.parent.unwrap_or(state)),
            StateKind::Plain if self.scene.children(node).iter().any(|child| self.by_node.contains_key(child)) => {
                ("initial_state", state)
            }
            _ => return,
        };
        match self.at(node, section.get(key).text()) {
            Some(first) if first != owner && first != state && draft.contains(owner, first) => {
                draft.state(state).initial = vec![first]
            }
            _ => draft.warn(
                state,
                section.line,
                Problem::new(format!("its `{key}` names no state, which is an error in Godot")),
            ),
        }
    }
}
