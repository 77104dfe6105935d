//! Flattens a tree of builders into a definition, and turns the names of targets into ids.

use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::State;
use crate::def::{ChartDef, EventDef};
use crate::{BuildError, Chart, Problem, StateId};

impl State {
    /// Builds the chart whose root this is, or says all that is wrong with it.
    pub fn build(self) -> Result<Arc<Chart>, BuildError> {
        let mut def = ChartDef { matching: self.matching, semantics: self.semantics, ..ChartDef::default() };
        let (mut initials, mut rules, mut fields) = (Vec::new(), Vec::new(), Vec::new());
        // No recursion, so that a tree too deep to accept is still safe to take apart.
        let mut pending = vec![(None, self)];
        while let Some((parent, mut state)) = pending.pop() {
            let id = StateId::at(def.states.len());
            state.def.parent = parent;
            def.states.push(state.def);
            def.vars.extend(state.vars);
            def.guards.extend(state.guards);
            fields.extend(state.events);
            initials.push(state.initial);
            rules.extend(state.rules.into_iter().map(|rule| (id, rule)));
            pending.extend(state.children.into_iter().rev().map(|child| (Some(id), child)));
        }
        merge_declarations(&mut def, fields);

        let mut chart = Chart::tree_only(def)?;
        let mut problems = Vec::new();
        for (index, initial) in initials.iter().enumerate() {
            let state = StateId::at(index);
            let owner = chart.stands_for(state);
            let found =
                initial.iter().map(|target| chart.target(owner, owner, target).map_err(|problem| (target, problem)));
            match found.collect() {
                Ok(initial) => chart.def.states[index].initial = initial,
                Err((target, why)) => problems.push(
                    why.problem(&chart, "`initial` is", target, state)
                        .at(chart.place(state), chart.state(state).position),
                ),
            }
            if problems.len() >= BuildError::MOST {
                break;
            }
        }
        for (source, mut rule) in rules {
            let beside = chart.parent(source).unwrap_or(source);
            for target in &rule.targets {
                match chart.target(source, beside, target) {
                    Ok(target) => rule.def.targets.push(target),
                    Err(why) if problems.len() < BuildError::MOST => {
                        let subject = format!("the rule `{}` targets", rule.def.label());
                        problems.push(
                            why.problem(&chart, &subject, target, source).at(chart.place(source), rule.def.position),
                        );
                    }
                    Err(_) => return Err(BuildError(problems)),
                }
            }
            rule.def.source = source;
            chart.def.rules.push(rule.def);
        }
        BuildError::check(problems)?;
        chart.compile()
    }
}

/// A sub-chart that is mounted twice declares everything twice. Only differing repeats are errors.
fn merge_declarations(def: &mut ChartDef, fields: Vec<EventDef>) {
    let mut vars = FxHashMap::default();
    def.vars.retain(|(name, first)| vars.insert(name.clone(), first.clone()).as_ref() != Some(first));
    let mut guards = FxHashSet::default();
    def.guards.retain(|name| guards.insert(name.clone()));
    let mut events = FxHashMap::default();
    for EventDef { name, fields } in fields {
        let index = *events.entry(name.clone()).or_insert(def.events.len());
        if index == def.events.len() {
            def.events.push(EventDef { name, fields: Vec::new() });
        }
        for field in fields {
            if !def.events[index].fields.contains(&field) {
                def.events[index].fields.push(field);
            }
        }
    }
}

/// Why a target was not found.
enum Missing {
    Child { parent: StateId, name: String },
    Id(String),
    Path(Problem),
}

impl Missing {
    fn problem(self, chart: &Chart, subject: &str, target: &str, source: StateId) -> Problem {
        match self {
            Self::Path(problem) => problem.within(format_args!("{subject} {target:?}")),
            Self::Id(id) => {
                Problem::new(format!("{subject} {target:?}, but no state has that id")).suggest(&id, chart.ids())
            }
            Self::Child { parent, name } => {
                let relation = match chart.parent(source) {
                    Some(own) if own == parent => format!("a sibling of {}", chart.state_name(source)),
                    _ => format!("a child of {}", chart.state_name(parent)),
                };
                let problem = Problem::new(match name == target.trim_start_matches('.') {
                    true => format!("{subject} {target:?}, which is not {relation}"),
                    false => format!("{subject} {target:?}, but {name:?} is not {relation}"),
                });
                let elsewhere = chart.find_near(&name, source).ok().and_then(|state| chart.parent(state));
                match elsewhere {
                    Some(above) if above == source => problem.help(format!("did you mean its child, \".{name}\"?")),
                    Some(above) => problem.help(format!("did you mean \"{}/{name}\"?", chart.state_name(above))),
                    None => problem.suggest(&name, chart.children(parent).iter().map(|&child| chart.state_name(child))),
                }
            }
        }
    }
}

impl Chart {
    /// Resolves a target of `source`. A bare name is looked for among the children of `beside`.
    fn target(&self, source: StateId, beside: StateId, text: &str) -> Result<StateId, Missing> {
        // XState escapes the dots that are part of a name.
        let text = &text.replace("\\.", ".");
        if let Some(state) = self.child(beside, text) {
            Ok(state)
        } else if let Some(below) = text.strip_prefix('.') {
            self.descend(source, Some(below))
        } else if let Some(path) = text.strip_prefix('#') {
            let with_id = |id: &str| self.with_id(id).or((id == self.name()).then_some(StateId::ROOT));
            let (state, below) = longest_head(path, with_id).map_err(Missing::Id)?;
            self.descend(state, below)
        } else if text.contains('/') {
            self.descend(beside, Some(text)).or_else(|_| self.find_near(text, source).map_err(Missing::Path))
        } else {
            self.descend(beside, Some(text))
        }
    }

    fn descend(&self, mut state: StateId, mut below: Option<&str>) -> Result<StateId, Missing> {
        while let Some(path) = below {
            let parent = state;
            (state, below) =
                longest_head(path, |name| self.child(parent, name)).map_err(|name| Missing::Child { parent, name })?;
        }
        Ok(state)
    }
}

/// Finds the longest head of a dotted path, as names may hold dots. Fails with its first name.
fn longest_head(path: &str, find: impl Fn(&str) -> Option<StateId>) -> Result<(StateId, Option<&str>), String> {
    let splits = path.rmatch_indices('.').map(|(at, _)| (&path[..at], Some(&path[at + 1..])));
    let found = std::iter::once((path, None)).chain(splits).find_map(|(head, rest)| Some((find(head)?, rest)));
    found.ok_or_else(|| path.split('.').next().unwrap_or(path).to_owned())
}
