//! Finds the strings of a chart file that name states, variables and constants.

use std::ops::Range;

use rustc_hash::FxHashSet;
use statescope_core::def::Action;
use statescope_core::{Chart, StateId};

use super::json_text::{Kind, Node};

/// A string or a key.
pub(super) struct Reference<'a> {
    pub text: &'a str,
    pub span: &'a Range<usize>,
    /// The state that it is written in.
    pub state: StateId,
    pub role: Role<'a>,
}

#[derive(Clone, Copy)]
pub(super) enum Role<'a> {
    /// Of this rule.
    Target(&'a Node),
    /// In this member of its state.
    Initial(&'a Node),
    /// The `in` of a rule of XState 4.
    In,
    Event,
    Expression,
    /// The bare name of a variable or a constant.
    Name,
    /// A value that is a constant's name, and else a symbol.
    Value,
}

pub(super) fn references<'a>(chart: &'a Chart, root: &'a Node) -> Vec<Reference<'a>> {
    let mut params = FxHashSet::default();
    let of_states = chart.states().iter().map(|&state| chart.state(state));
    let of_states = of_states.flat_map(|def| [&def.entry, &def.exit, &def.initial_actions]);
    for actions in of_states.chain(chart.rules().map(|rule| &chart.rule(rule).actions)) {
        add_params(actions, &mut params);
    }
    let mut finder = ReferenceFinder { chart, params, state: StateId::ROOT, found: Vec::new() };
    finder.state(root, StateId::ROOT);
    finder.found
}

/// The loader has decided which parameters are expressions: the others have gained quotes.
fn add_params<'a>(actions: &'a [Action], params: &mut FxHashSet<&'a str>) {
    for action in actions {
        match action {
            Action::CallWith { params: own, .. } => params.extend(own.iter().map(|(_, text)| text.as_str())),
            Action::If { branches, otherwise } => {
                for actions in branches.iter().map(|(_, then)| then).chain([otherwise]) {
                    add_params(actions, params);
                }
            }
            _ => {}
        }
    }
}

struct ReferenceFinder<'a> {
    chart: &'a Chart,
    params: FxHashSet<&'a str>,
    state: StateId,
    found: Vec<Reference<'a>>,
}

impl<'a> ReferenceFinder<'a> {
    /// A string, or each in a list.
    fn strings(&mut self, node: &'a Node, role: Role<'a>) {
        let texts = node.items().iter().filter_map(|item| Some((item.text()?, &item.span)));
        self.found.extend(texts.map(|(text, span)| Reference { text, span, state: self.state, role }));
    }

    fn keys(&mut self, object: &'a Node, role: Role<'a>) {
        let keys = object.children.iter().filter_map(|member| member.key.as_ref());
        self.found.extend(keys.map(|(text, span)| Reference { text, span, state: self.state, role }));
    }

    fn values(&mut self, object: &'a Node, role: Role<'a>) {
        for member in object.children.iter().filter(|member| member.key.is_some()) {
            self.strings(member, role);
        }
    }

    fn state(&mut self, node: &'a Node, state: StateId) {
        for member in &node.children {
            self.state = state;
            match member.name() {
                "states" => {
                    for child in &member.children {
                        if let Some(id) = self.chart.child(state, child.name()) {
                            self.state(child, id);
                        }
                    }
                }
                "initial" => {
                    self.strings(member.get("target").unwrap_or(member), Role::Initial(member));
                    self.actions(member.get("actions"));
                }
                "target" if self.chart.is_history(state) => self.strings(member, Role::Initial(member)),
                "entry" | "exit" | "onEntry" | "onExit" => self.actions(Some(member)),
                key @ ("on" | "after") => {
                    self.keys(member, if key == "on" { Role::Event } else { Role::Name });
                    for rules in &member.children {
                        self.rules(Some(rules));
                    }
                }
                "always" | "when" | "onDone" | "global" => self.rules(Some(member)),
                "invoke" => {
                    for invoke in member.items() {
                        for key in ["onDone", "onError", "onSnapshot"] {
                            self.rules(invoke.get(key));
                        }
                    }
                }
                "defer" | "buffer" => {
                    self.strings(member, Role::Event);
                    self.keys(member, Role::Event);
                    self.values(member, Role::Name);
                }
                "lock" => self.strings(member, Role::Expression),
                "weight" => self.strings(member, Role::Name),
                "tree" => self.tree(member),
                "enums" => self.keys(member, Role::Name),
                "context" => self.values(member, Role::Value),
                "events" => {
                    for event in &member.children {
                        self.values(event, Role::Value);
                    }
                }
                _ => {}
            }
        }
    }

    fn rules(&mut self, rules: Option<&'a Node>) {
        for rule in rules.into_iter().flat_map(Node::items) {
            if rule.kind != Kind::Object {
                self.strings(rule, Role::Target(rule));
            }
            for member in &rule.children {
                match member.name() {
                    "target" | "push" => self.strings(member, Role::Target(rule)),
                    "guard" | "cond" => self.strings(member, Role::Expression),
                    "in" => self.strings(member, Role::In),
                    "event" => self.strings(member, Role::Event),
                    "priority" | "fade" | "delay" => self.strings(member, Role::Name),
                    "actions" => self.actions(Some(member)),
                    _ => {}
                }
            }
        }
    }

    fn actions(&mut self, actions: Option<&'a Node>) {
        for member in actions.into_iter().flat_map(Node::items).flat_map(|action| &action.children) {
            match member.name() {
                "set" => {
                    self.keys(member, Role::Name);
                    self.values(member, Role::Expression);
                }
                "data" => self.values(member, Role::Expression),
                "if" | "to" => self.strings(member, Role::Expression),
                "delay" => self.strings(member, Role::Name),
                "then" | "else" => self.actions(Some(member)),
                "params" => {
                    for param in &member.children {
                        if param.text().is_some_and(|text| self.params.contains(text.trim())) {
                            self.strings(param, Role::Expression);
                        }
                    }
                }
                _ => {}
            }
        }
    }

    fn tree(&mut self, nodes: &'a Node) {
        for member in nodes.items().iter().flat_map(|node| &node.children) {
            match member.name() {
                "condition" => self.strings(member, Role::Expression),
                "wait" | "timeout" | "cooldown" | "repeat" | "retry" => self.strings(member, Role::Name),
                _ => self.tree(member),
            }
        }
    }
}

/// An expression with some of its ranges replaced. They must be in order.
pub(super) fn replace_ranges(text: &str, replacements: Vec<(Range<usize>, String)>) -> String {
    let mut text = text.to_owned();
    for (range, new) in replacements.into_iter().rev() {
        text.replace_range(range, &new);
    }
    text
}
