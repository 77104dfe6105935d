//! A chart that cannot run is still drawn, with its expressions as plain labels.

use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::MAX_PROBLEMS;
use super::definition::names_only;
use super::loader::{Destination, EventScope, ExpressionUse};
use crate::def::{Action, ChartDef, EventDef, Node, NodeKind};
use crate::expr::{Scope, Wanted, lex};
use crate::{BuildError, Chart, Problem, State, Symbol, Type};

/// Builds the chart with each guard taken for the name of code, and each `set` for a named action.
pub(super) fn build(mut root: State) -> Result<Arc<Chart>, BuildError> {
    let taken =
        root.vars.iter().chain(&root.constants).map(|(name, _)| name.clone()).chain(["elapsed".to_owned()]).collect();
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
        let of_tasks = state.invoke.iter_mut().flat_map(|invoke| invoke.on_done.iter_mut().chain(&mut invoke.on_error));
        for rule in state.rules.iter_mut().chain(of_tasks) {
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
                Action::CallWith { .. } | Action::RaiseWith { .. } | Action::SendTo { .. } => {
                    *action = Action::Call(action.to_string())
                }
                Action::Send { data, .. } => data.clear(),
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
    let names = names_only(&ChartDef { guards, ..drawing.to_def() })?;
    let events = names.declared_events().iter().map(|event| (event.name.as_str(), event)).collect();
    let problem_in = |expression: &ExpressionUse| {
        let problem = check(&names, &events, expression).err()?.within(match &expression.into {
            Destination::Var(var) => format!("`{var} = {}`", excerpt(&expression.text)),
            Destination::Field { field: name, .. } | Destination::Named(name) => {
                format!("`{name}: {}`", excerpt(&expression.text))
            }
            Destination::Recipient => format!("`to {}`", excerpt(&expression.text)),
            Destination::Guard => format!("the guard `{}`", excerpt(&expression.text)),
        });
        Some(problem.at(names.place(expression.state), Some(expression.position)))
    };
    Ok(expressions.iter().filter_map(problem_in).take(MAX_PROBLEMS).collect())
}

pub(super) fn check(
    chart: &Chart,
    declared: &FxHashMap<&str, &EventDef>,
    expression: &ExpressionUse,
) -> Result<(), Problem> {
    let wanted = match &expression.into {
        Destination::Guard => Type::Bool.into(),
        Destination::Recipient => Type::Entity.into(),
        Destination::Var(var) => Wanted::Stored(chart.var_type(chart.find_var(var)?), var),
        Destination::Field { event, field } => {
            let default =
                declared.get(event.as_str()).and_then(|event| event.fields.iter().find(|(name, _)| name == field));
            default.map_or(Wanted::Any, |(_, default)| Wanted::Stored(chart.resolved(default).ty(), field))
        }
        Destination::Named(_) => Wanted::Any,
    };
    let events: Option<Vec<&EventDef>> = match &expression.events {
        EventScope::Any => None,
        EventScope::Named(names) => {
            Some(names.iter().filter_map(|name| declared.get(name.as_str()).copied()).collect())
        }
    };
    let mut scope = Scope {
        chart,
        state: expression.state,
        events: events.as_deref(),
        readings: &[],
        symbol: &mut |_| Ok(Symbol(0)),
    };
    scope.parse(&expression.text, wanted).map(drop).map_err(|problem| {
        if matches!(wanted, Wanted::Stored(Type::Symbol, _)) && expression.text.chars().all(lex::is_name_char) {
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
