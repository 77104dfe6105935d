//! Declares what a file only uses: guards in code, fields of events, and variables with no first value.

use rustc_hash::{FxHashMap, FxHashSet};

use super::infer::{self, TypeTable, TypedName};
use super::loader::{Destination, Loader};
use crate::def::{EventDef, Trigger};
use crate::error::over_limit;
use crate::expr::lex::{self, Token};
use crate::{Literal, Position, Problem, State, Type, closest, limits};

/// Looking for misspellings costs the product of two counts of names, so it stops here.
const MAX_COMPARISONS: usize = 1_000_000;

impl Loader {
    pub(super) fn declare(&mut self, root: &mut State) -> Result<(), Problem> {
        over_limit("variables", self.vars.len(), limits::NAMES)?;
        self.declare_guards(root);

        let mut known = TypeTable::default();
        let constants: FxHashMap<&str, Type> =
            root.constants.iter().map(|(name, value)| (name.as_str(), value.ty())).collect();
        let type_of = |value: &Literal| match value {
            Literal::Symbol(name) => constants.get(&**name).copied().unwrap_or(Type::Symbol),
            _ => value.ty(),
        };
        for (name, &ty) in &constants {
            known.declare(TypedName::Var(name), Some(ty));
        }
        for (name, first) in &self.vars {
            let of_enum = || root.enums.iter().any(|(other, _)| other == name).then_some(Type::Symbol);
            known.declare(TypedName::Var(name), first.as_ref().map(type_of).or_else(of_enum));
        }
        for event in &root.events {
            for (field, default) in &event.fields {
                known.declare(TypedName::Field { event: Some(&event.name), field }, Some(type_of(default)));
            }
        }
        let types = infer::solve(known, &self.expressions, self.dialect);

        let vars = self.vars.iter().map(|(name, first)| match (first, types.of(TypedName::Var(name))) {
            (Some(Literal::Int(whole)), Type::Float) => (name.clone(), Literal::Float(*whole as f64)),
            (first, ty) => (name.clone(), first.clone().unwrap_or_else(|| zero(root, name, ty))),
        });
        let (vars, fields) = (vars.collect(), fields(root, &types)?);
        let warnings = self.misspelt_fields(root, &types);
        for (problem, at) in warnings {
            self.warn(problem, at);
        }
        root.vars = vars;
        root.events.extend(fields);
        Ok(())
    }

    fn misspelt_fields(&self, root: &State, types: &TypeTable<'_>) -> Vec<(Problem, Position)> {
        let declared = root.events.iter().map(|event| event.fields.len() + 1).sum::<usize>().max(1);
        let warning = |&(typed, at): &(TypedName<'_>, Position)| {
            let TypedName::Field { event, field } = typed else { return None };
            let events = root.events.iter().filter(|declared| event.is_none_or(|event| event == declared.name));
            let meant = closest(field, events.flat_map(|event| &event.fields).map(|(name, _)| name.as_str()))?;
            let problem = Problem::new(format!("`events` does not declare the field {field:?}"));
            Some((problem.help(format!("did you mean {meant:?}?")), at))
        };
        types.found().iter().take(MAX_COMPARISONS / declared).filter_map(warning).collect()
    }

    /// A guard that is only a name, and not a variable's, is a guard in code. So is any `name()`.
    fn declare_guards(&mut self, root: &mut State) {
        let constants = root.constants.iter().map(|(name, _)| name.as_str());
        let vars: FxHashSet<&str> = self.vars.iter().map(|(name, _)| name.as_str()).chain(constants).collect();
        let mut seen = FxHashSet::default();
        root.guards.retain(|name| !vars.contains(name.as_str()) && seen.insert(name.clone()));
        let mut warnings = Vec::new();
        for expression in self.expressions.iter().filter(|expression| expression.text.contains('(')) {
            for call in lex::tokens(&expression.text).unwrap_or_default().windows(3) {
                if let [(Token::Name(name), _), (Token::Operator("("), _), (Token::Operator(")"), _)] = *call
                    && !vars.contains(name)
                    && seen.insert(name.to_owned())
                {
                    root.guards.push(name.to_owned());
                }
            }
        }
        for expression in self.expressions.iter().filter(|expression| matches!(expression.into, Destination::Guard)) {
            let name = &expression.text;
            if !is_guard_name(name, &vars, self.dialect.guard_phrases) || !seen.insert(name.clone()) {
                continue;
            }
            root.guards.push(name.clone());
            if seen.len() * vars.len() <= MAX_COMPARISONS
                && let Some(var) = closest(name, self.vars.iter().map(|(name, _)| name.as_str()))
            {
                let problem = Problem::new(format!("{name:?} is no variable, so it is taken for a guard in code"));
                warnings.push((problem.help(format!("did you mean the variable {var:?}?")), expression.position));
            }
        }
        for (problem, at) in warnings {
            self.warn(problem, at);
        }
    }
}

fn is_guard_name(text: &str, vars: &FxHashSet<&str>, guard_phrases: bool) -> bool {
    let means_something = vars.contains(text) || matches!(text, "true" | "false" | "elapsed");
    if means_something || text.starts_with("event.") || !text.starts_with(|c: char| !c.is_ascii_digit()) {
        return false;
    }
    // `armed and ready` is a mistyped expression if those are variables.
    let words = || text.split_whitespace();
    let logic = words().any(|word| matches!(word, "and" | "or" | "not")) && words().any(|word| vars.contains(word));
    let arithmetic = text.split('-').any(|term| vars.contains(term.trim()));
    text.chars().all(lex::is_name_char)
        || guard_phrases
            && !logic
            && !arithmetic
            && !text.contains(['<', '>', '=', '!', '&', '|', '(', '[', '+', '*', '/', '%'])
}

/// A field that is read where any event may be the current one is given to every event that a rule names.
fn fields(root: &State, types: &TypeTable<'_>) -> Result<Vec<EventDef>, Problem> {
    let mut events = Vec::new();
    named_events(root, &mut events);
    let mut seen = FxHashSet::default();
    events.retain(|event| *event != "*" && seen.insert(*event));

    let mut fields = Vec::new();
    for &(typed, _) in types.found() {
        let TypedName::Field { event, field } = typed else { continue };
        let lacks = |event: &&str| !types.has(TypedName::Field { event: Some(event), field });
        let owners = event.map_or_else(|| events.iter().copied().filter(lacks).collect(), |event| vec![event]);
        let declared = vec![(field.to_owned(), zero(root, field, types.of(typed)))];
        fields.extend(owners.into_iter().map(|event| EventDef { name: event.to_owned(), fields: declared.clone() }));
        over_limit("fields of events", fields.len(), limits::NAMES)?;
    }
    Ok(fields)
}

fn named_events<'a>(state: &'a State, events: &mut Vec<&'a str>) {
    for rule in &state.rules {
        if let Trigger::On(names) = &rule.def.trigger {
            events.extend(names.iter().map(String::as_str));
        }
    }
    for child in &state.children {
        named_events(child, events);
    }
}

/// The first value of a variable or field that has none.
fn zero(root: &State, name: &str, ty: Type) -> Literal {
    let values = root.enums.iter().find(|(other, _)| other == name && ty == Type::Symbol).map(|(_, values)| values);
    values.and_then(|values| values.first()).map_or_else(|| Literal::zero(ty), |first| first.clone().into())
}
