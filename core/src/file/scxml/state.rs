use roxmltree::Node;

use super::{ScxmlReader, attribute, tag};
use crate::def::{Action, StateKind, Trigger};
use crate::file::loader::EventScope;
use crate::{BuildError, Depth, Problem, Rule, State, stay};

const STATES: &[&str] = &["state", "parallel", "final", "history"];
const CONTENTS: &[&str] = &["transition", "onentry", "onexit", "initial", "datamodel", "invoke", "donedata", "script"];

pub(super) fn is_state(node: Node<'_, '_>) -> bool {
    STATES.contains(&node.tag_name().name())
}

fn ids<'a>(node: Node<'a, 'a>, name: &str) -> impl Iterator<Item = &'a str> + use<'a> {
    node.attribute(name).unwrap_or_default().split_whitespace()
}

fn targets(node: Node<'_, '_>, name: &str) -> Vec<String> {
    ids(node, name).map(|id| format!("#{id}")).collect()
}

/// `hit`, `hit.` and `hit.*` mean the same.
fn event_prefix(descriptor: &str) -> String {
    let prefix = descriptor.strip_suffix(".*").unwrap_or(descriptor).trim_end_matches('.');
    if prefix.is_empty() { "*" } else { prefix }.to_owned()
}

impl<'a> ScxmlReader<'a> {
    /// A state needs no id in SCXML, but every state has a name here. No id has a space.
    fn name(&self, node: Node<'a, 'a>) -> String {
        let at = self.at(node);
        match tag(node) {
            "scxml" => attribute(node, "name").unwrap_or("Chart").to_owned(),
            kind => attribute(node, "id").map_or_else(|| format!("{kind} {}:{}", at.line, at.column), str::to_owned),
        }
    }

    pub(super) fn state(&mut self, node: Node<'a, 'a>) -> Result<State, BuildError> {
        let mut state = self.loader.open(&self.name(node), self.at(node))?;
        let result = self.state_attributes(&mut state, node);
        self.loader.note_error(result)?;
        for child in self.elements(node) {
            if is_state(child) {
                state.children.push(self.state(child)?);
            } else {
                let result = self.content(&mut state, child);
                self.loader.note_error(result)?;
            }
        }
        // The first child is SCXML's stated default, so it needs no warning.
        if state.initial.is_empty() && state.def.kind == StateKind::Plain {
            let first = state.children.iter().find(|child| !matches!(child.def.kind, StateKind::History(_)));
            state.initial.extend(first.map(|child| child.def.name.clone()));
        }
        self.loader.close();
        Ok(state)
    }

    fn state_attributes(&mut self, state: &mut State, node: Node<'a, 'a>) -> Result<(), Problem> {
        let (kind, known): (_, &[&str]) = match tag(node) {
            "scxml" => {
                self.has_second_value(node, "binding", ["early", "late"])?;
                (StateKind::Plain, &["initial", "name", "version", "datamodel", "binding", "profile", "id"])
            }
            "parallel" => (StateKind::Parallel, &["id"]),
            "final" => (StateKind::Final, &["id"]),
            "history" => {
                let deep = self.has_second_value(node, "type", ["shallow", "deep"])?;
                (StateKind::History(if deep { Depth::Deep } else { Depth::Shallow }), &["id", "type"])
            }
            _ => (StateKind::Plain, &["id", "initial", "src"]),
        };
        self.check_attributes(node, known);
        if node.has_attribute("src") {
            self.loader.unsupported("`src`", "put the states in this file", self.attribute_at(node, "src"));
        }
        state.def.kind = kind;
        state.def.id = attribute(node, "id").map(str::to_owned);
        if kind == StateKind::Plain {
            state.initial = targets(node, "initial");
        }
        Ok(())
    }

    fn content(&mut self, state: &mut State, node: Node<'a, 'a>) -> Result<(), Problem> {
        match tag(node) {
            "transition" if matches!(state.def.kind, StateKind::History(_)) => self.default_transition(state, node)?,
            "transition" => state.rules.push(self.transition(node)?),
            "initial" => {
                let transitions = self.elements(node);
                match transitions[..] {
                    [transition] if tag(transition) == "transition" => self.default_transition(state, transition)?,
                    _ => return Err(self.error(node, "<initial> holds one <transition> and nothing else".into())),
                }
            }
            "onentry" => state.def.entry.extend(self.actions(node, &EventScope::Any)?),
            "onexit" => state.def.exit.extend(self.actions(node, &EventScope::Any)?),
            "datamodel" => self.datamodel(state, node)?,
            "script" => state.def.entry.push(self.script(node)),
            "invoke" => {
                self.loader.unsupported("<invoke>", "put the other chart's states in this one", self.at(node));
                let source = ["src", "id"].into_iter().find_map(|name| attribute(node, name)).unwrap_or_default();
                state.def.entry.push(Action::Call(format!("invoke {source}").trim_end().to_owned()));
            }
            "donedata" => self.payloads.push(("<donedata>".into(), self.at(node))),
            other => self.loader.warn_unknown("element", other, &[STATES, CONTENTS].concat(), self.at(node)),
        }
        Ok(())
    }

    /// The transition in an `<initial>` or a `<history>`.
    fn default_transition(&mut self, state: &mut State, node: Node<'a, 'a>) -> Result<(), Problem> {
        self.check_attributes(node, &["target", "type"]);
        self.required(node, "target")?;
        if !state.initial.is_empty() {
            return Err(self.error(node, "the state already says where it starts".into()));
        }
        state.initial = targets(node, "target");
        state.def.initial_actions = self.actions(node, &EventScope::Any)?;
        Ok(())
    }

    fn transition(&mut self, node: Node<'a, 'a>) -> Result<Rule, Problem> {
        self.check_attributes(node, &["event", "cond", "target", "type"]);
        let mut rule = stay().at(self.at(node));
        let events: Vec<String> = ids(node, "event").map(event_prefix).collect();
        rule.def.trigger = if events.is_empty() { Trigger::Always } else { Trigger::On(events) };
        let events = EventScope::of(&rule.def.trigger);
        rule.def.guard = attribute(node, "cond").map(|cond| self.guard(node, cond, &events));
        rule.def.actions = self.actions(node, &events)?;
        rule.targets = targets(node, "target");
        let internal = self.has_second_value(node, "type", ["external", "internal"])? && self.can_be_internal(node);
        rule.def.reenter = !internal && !rule.targets.is_empty();
        Ok(rule)
    }

    /// `type="internal"` has an effect only on a `<state>` that contains all the targets.
    fn can_be_internal(&self, transition: Node<'a, 'a>) -> bool {
        let Some(source) = transition.parent().filter(|&source| tag(source) == "state") else { return false };
        let inside = |state: &Node<'a, 'a>| *state != source && source.range().contains(&state.range().start);
        ids(transition, "target").all(|id| self.states.get(id).is_some_and(inside))
    }
}
