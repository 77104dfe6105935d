//! A chart that cannot run is still drawn, with its expressions as plain labels.

use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::LISTED;
use super::draft::{AtHand, Usage};
use crate::def::{Action, ChartDef, EventDef, Node, NodeKind, StateDef};
use crate::expr::{Scope, lex};
use crate::{BuildError, Chart, Problem, State, Symbol, Type};

/// Builds the chart with each guard taken for the name of code, and each `set` for a named action.
pub(super) fn build(mut root: State) -> Result<Arc<Chart>, BuildError> {
    let taken = root.vars.iter().map(|(name, _)| name.clone()).chain(["elapsed".to_owned()]).collect();
    let mut labels = Labels { taken, guards: Vec::new() };
    labels.state(&mut root);
    root.guards.extend(labels.guards);
    root.build()
}

struct Labels {
    /// Names that a guard in code cannot have.
    taken: FxHashSet<String>,
    guards: Vec<String>,
}

impl Labels {
    fn state(&mut self, state: &mut State) {
        let def = &mut state.def;
        [&mut def.entry, &mut def.exit, &mut def.initial_actions].into_iter().for_each(|list| self.actions(list));
        def.lock.iter_mut().for_each(|lock| self.guard(lock));
        def.tree.iter_mut().for_each(|tree| self.node(tree));
        for rule in &mut state.rules {
            rule.def.guard.iter_mut().for_each(|guard| self.guard(guard));
            self.actions(&mut rule.def.actions);
        }
        state.children.iter_mut().for_each(|child| self.state(child));
    }

    fn guard(&mut self, text: &mut String) {
        if self.taken.contains(text) {
            *text = format!("({text})");
        }
        self.guards.push(text.clone());
    }

    fn actions(&mut self, actions: &mut [Action]) {
        for action in actions {
            match action {
                Action::Set { var, to } => *action = Action::Call(format!("{var} = {to}")),
                Action::If { branches, otherwise } => {
                    for (test, actions) in branches {
                        self.guard(test);
                        self.actions(actions);
                    }
                    self.actions(otherwise);
                }
                _ => {}
            }
        }
    }

    fn node(&mut self, node: &mut Node) {
        if let NodeKind::Condition(test) = &mut node.kind {
            self.guard(test);
        }
        node.children.iter_mut().for_each(|child| self.node(child));
    }
}

/// Checks each expression alone, so that a fault has the line of the expression and not of its state.
pub(super) fn faults(sketch: &Chart, guards: Vec<String>, usages: &[Usage]) -> Result<Vec<Problem>, BuildError> {
    let ChartDef { states, vars, events, .. } = sketch.to_def();
    let bare = |StateDef { name, parent, id, kind, .. }| StateDef { name, parent, id, kind, ..StateDef::default() };
    let states = states.into_iter().map(bare).collect();
    let names = Chart::new(ChartDef { states, vars, events, guards, ..ChartDef::default() })?;
    let events = names.declared_events().iter().map(|event| (event.name.as_str(), event)).collect();
    let fault = |usage: &Usage| {
        let problem = check(&names, &events, usage).err()?.within(match &usage.into {
            Some(var) => format!("`{var} = {}`", excerpt(&usage.text)),
            None => format!("the guard `{}`", excerpt(&usage.text)),
        });
        Some(problem.at(names.place(usage.state), Some(usage.position)))
    };
    Ok(usages.iter().filter_map(fault).take(LISTED).collect())
}

fn check(chart: &Chart, declared: &FxHashMap<&str, &EventDef>, usage: &Usage) -> Result<(), Problem> {
    let wanted =
        usage.into.as_ref().map_or(Ok(Type::Bool), |var| chart.find_var(var).map(|var| chart.var_type(var)))?;
    let events: Option<Vec<&EventDef>> = match &usage.events {
        AtHand::Any => None,
        AtHand::Named(names) => Some(names.iter().filter_map(|name| declared.get(name.as_str()).copied()).collect()),
    };
    let mut scope = Scope { chart, state: usage.state, events: events.as_deref(), symbol: &mut |_| Ok(Symbol(0)) };
    scope.parse(&usage.text, wanted).map(drop).map_err(|problem| {
        match wanted == Type::Symbol && usage.text.chars().all(lex::is_name_char) {
            true => problem.help(format!("a symbol goes in quotes: '{}'", usage.text)),
            false => problem,
        }
    })
}

/// The start of a text, on one line.
pub(super) fn excerpt(text: &str) -> String {
    const LONGEST: usize = 60;
    let mut line = text.split_whitespace().take(LONGEST).collect::<Vec<_>>().join(" ");
    if let Some((end, _)) = line.char_indices().nth(LONGEST) {
        line.replace_range(end.., "…");
    }
    line
}
