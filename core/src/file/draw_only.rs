//! A chart that cannot run is still drawn, with its expressions as plain labels.

use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::MAX_PROBLEMS;
use super::loader::{EventScope, ExpressionUse};
use crate::def::{Action, ChartDef, EventDef, Node, NodeKind, StateDef};
use crate::expr::{Scope, lex};
use crate::{BuildError, Chart, Problem, State, Symbol, Type};

/// Builds the chart with each guard taken for the name of code, and each `set` for a named action.
pub(super) fn build(mut root: State) -> Result<Arc<Chart>, BuildError> {
    let taken = root.vars.iter().map(|(name, _)| name.clone()).chain(["elapsed".to_owned()]).collect();
    let mut labels = ExpressionLabeler { taken, guards: Vec::new() };
    labels.state(&mut root);
    root.guards.extend(labels.guards);
    root.build()
}

struct ExpressionLabeler {
    /// Names that a guard in code cannot have.
    taken: FxHashSet<String>,
    guards: Vec<String>,
}

impl ExpressionLabeler {
    fn state(&mut self, state: &mut State) {
        let def = &mut state.def;
        for actions in [&mut def.entry, &mut def.exit, &mut def.initial_actions] {
            self.actions(actions);
        }
        if let Some(lock) = &mut def.lock {
            self.guard(lock);
        }
        if let Some(tree) = &mut def.tree {
            self.node(tree);
        }
        for rule in &mut state.rules {
            if let Some(guard) = &mut rule.def.guard {
                self.guard(guard);
            }
            self.actions(&mut rule.def.actions);
        }
        for child in &mut state.children {
            self.state(child);
        }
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
        for child in &mut node.children {
            self.node(child);
        }
    }
}

/// Checks each expression alone, so that a problem has the line of the expression and not of its state.
pub(super) fn expression_problems(
    drawing: &Chart,
    guards: Vec<String>,
    expressions: &[ExpressionUse],
) -> Result<Vec<Problem>, BuildError> {
    let ChartDef { states, vars, events, .. } = drawing.to_def();
    let bare = |StateDef { name, parent, id, kind, .. }| StateDef { name, parent, id, kind, ..StateDef::default() };
    let states = states.into_iter().map(bare).collect();
    let names = Chart::new(ChartDef { states, vars, events, guards, ..ChartDef::default() })?;
    let events = names.declared_events().iter().map(|event| (event.name.as_str(), event)).collect();
    let problem_in = |expression: &ExpressionUse| {
        let problem = check(&names, &events, expression).err()?.within(match &expression.into {
            Some(var) => format!("`{var} = {}`", excerpt(&expression.text)),
            None => format!("the guard `{}`", excerpt(&expression.text)),
        });
        Some(problem.at(names.place(expression.state), Some(expression.position)))
    };
    Ok(expressions.iter().filter_map(problem_in).take(MAX_PROBLEMS).collect())
}

fn check(chart: &Chart, declared: &FxHashMap<&str, &EventDef>, expression: &ExpressionUse) -> Result<(), Problem> {
    let wanted =
        expression.into.as_ref().map_or(Ok(Type::Bool), |var| chart.find_var(var).map(|var| chart.var_type(var)))?;
    let events: Option<Vec<&EventDef>> = match &expression.events {
        EventScope::Any => None,
        EventScope::Named(names) => {
            Some(names.iter().filter_map(|name| declared.get(name.as_str()).copied()).collect())
        }
    };
    let mut scope = Scope { chart, state: expression.state, events: events.as_deref(), symbol: &mut |_| Ok(Symbol(0)) };
    scope.parse(&expression.text, wanted).map(drop).map_err(|problem| {
        if wanted == Type::Symbol && expression.text.chars().all(lex::is_name_char) {
            problem.help(format!("a symbol goes in quotes: '{}'", expression.text))
        } else {
            problem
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
