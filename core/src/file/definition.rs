//! Charts that another crate has read from a format whose variables need no declaration.

use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::draw_only::{self, excerpt};
use super::infer::{self, TypeTable, TypedName};
use super::loader::{Destination, Dialect, EventScope, ExpressionUse};
use super::{ChartFile, START};
use crate::def::{ChartDef, RuleDef, StateDef};
use crate::expr::{self, NameUse};
use crate::{BuildError, Chart, Literal, Problem, Type};

impl ChartFile {
    /// Makes a file of what the reader of another format found.
    ///
    /// A name that only the rules' guards use becomes a variable, with its type from use. A guard that is no
    /// expression becomes a guard in code, with a warning.
    pub fn from_def(
        mut def: ChartDef,
        mut warnings: Vec<Problem>,
        unsupported: Vec<Problem>,
    ) -> Result<Self, BuildError> {
        let mut in_code: FxHashSet<String> = def.guards.iter().cloned().collect();
        let guard_of = |(index, rule): (usize, &RuleDef)| {
            let text = rule.guard.clone().filter(|text| !in_code.contains(text))?;
            let (events, position) = (EventScope::of(&rule.trigger), rule.position.unwrap_or(START));
            Some((index, ExpressionUse { text, into: Destination::Guard, events, state: rule.source, position }))
        };
        let (rules, guards): (Vec<usize>, Vec<ExpressionUse>) =
            def.rules.iter().enumerate().filter_map(guard_of).unzip();

        let declared = def.vars.len();
        declare_from_use(&mut def, &guards);
        let names = names_only(&def)?;
        let events = names.declared_events().iter().map(|event| (event.name.as_str(), event)).collect();
        let mut used = FxHashSet::default();
        for (rule, guard) in rules.into_iter().zip(&guards) {
            let Err(problem) = draw_only::check(&names, &events, guard) else {
                used.extend(names_in(&guard.text));
                continue;
            };
            let is_taken = names.known_var(&guard.text).is_some() || names.constant(&guard.text).is_some();
            let name = if is_taken { format!("({})", guard.text) } else { guard.text.clone() };
            if in_code.insert(name.clone()) {
                let message = format!("`{}` is taken for a guard in code: {}", excerpt(&name), problem.message);
                warnings.push(Problem::new(message).at(names.place(guard.state), Some(guard.position)));
                def.guards.push(name.clone());
            }
            def.rules[rule].guard = Some(name);
        }
        let found = def.vars.split_off(declared);
        def.vars.extend(found.into_iter().filter(|(name, _)| used.contains(name.as_str())));
        Ok(Self::new(Chart::new(def)?, warnings, unsupported))
    }
}

/// The names in an expression that could be variables.
fn names_in(text: &str) -> Vec<&str> {
    let names = expr::names(text).into_iter();
    names.filter_map(|name| if let NameUse::Value(name, _) = name { Some(name) } else { None }).collect()
}

/// Adds the variables that the guards use and the definition lacks.
fn declare_from_use(def: &mut ChartDef, guards: &[ExpressionUse]) {
    let mut known: FxHashMap<&str, _> =
        def.vars.iter().chain(&def.constants).map(|(name, value)| (name.as_str(), Some(value.ty()))).collect();
    known.extend(def.guards.iter().map(|name| (name.as_str(), Some(Type::Bool))));
    let mut missing: Vec<&str> = guards.iter().flat_map(|guard| names_in(&guard.text)).collect();
    missing.retain(|&name| !known.contains_key(name) && known.insert(name, None).is_none());

    let mut types = TypeTable::default();
    for (name, ty) in known {
        types.declare(TypedName::Var(name), ty);
    }
    let types = infer::solve(types, guards, Dialect { guard_phrases: true, one_number_type: true });
    let first = |name: &str| (name.to_owned(), Literal::zero(types.of(TypedName::Var(name))));
    let vars: Vec<_> = missing.into_iter().map(first).collect();
    def.vars.extend(vars);
}

/// A chart with the definition's names and nothing to run, to check expressions against.
pub(super) fn names_only(def: &ChartDef) -> Result<Arc<Chart>, BuildError> {
    let bare = |state: &StateDef| StateDef {
        name: state.name.clone(),
        parent: state.parent,
        id: state.id.clone(),
        kind: state.kind,
        position: state.position,
        ..StateDef::default()
    };

    Chart::new(ChartDef {
        states: def.states.iter().map(bare).collect(),
        vars: def.vars.clone(),
        constants: def.constants.clone(),
        enums: def.enums.clone(),
        guards: def.guards.clone(),
        events: def.events.clone(),
        ..ChartDef::default()
    })
}
