//! Flattens a tree of builders into a definition, and turns the names of targets into ids.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::{Invoke, State};
use crate::def::{ChartDef, EventDef, InvokeDef, Semantics, Trigger};
use crate::{BuildError, Chart, Problem, ProblemKind, StateId};

impl State {
    /// Builds the chart whose root this is, or says all that is wrong with it.
    pub fn build(self) -> Result<Arc<Chart>, BuildError> {
        let mut def = ChartDef { matching: self.matching, semantics: self.semantics, ..ChartDef::default() };
        let (mut initials, mut rules, mut fields) = (Vec::new(), Vec::new(), Vec::new());
        // No recursion, so that a tree past the depth limit cannot overflow the stack before it is refused.
        let (mut pending, mut invoke_ids) = (vec![(None, self)], FxHashMap::default());
        while let Some((parent, mut state)) = pending.pop() {
            let id = StateId::at(def.states.len());
            state.def.parent = parent;
            for invoke in std::mem::take(&mut state.invoke) {
                add_invoke(&mut state, invoke, &mut invoke_ids);
            }
            def.states.push(state.def);
            def.constants.extend(state.constants);
            def.enums.extend(state.enums);
            def.buffers.extend(state.buffers);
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
            match initial.iter().map(|target| chart.find_initial(state, target)).collect() {
                Ok(initial) => chart.def.states[index].initial = initial,
                Err(problem) => problems.push(problem.at(chart.place(state), chart.state(state).position)),
            }
            if problems.len() >= BuildError::MOST {
                break;
            }
        }
        for (source, mut rule) in rules {
            for target in &rule.targets {
                match chart.rule_target(source, target) {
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
            if let Trigger::On(events) = &mut rule.def.trigger {
                for event in events {
                    if let Some(finished) = chart.xstate_done_state(event) {
                        *event = chart.done_event(finished);
                    }
                }
            }
            rule.def.source = source;
            chart.def.rules.push(rule.def);
        }
        BuildError::check(problems)?;
        chart.compile()
    }
}

/// `ids` counts the uses of each id, so that a task which several states invoke gets another event for each.
fn add_invoke(state: &mut State, Invoke { src, id, on_done, on_error }: Invoke, ids: &mut FxHashMap<String, usize>) {
    let id = id.unwrap_or_else(|| src.clone());
    let uses = ids.entry(id.clone()).and_modify(|uses| *uses += 1).or_insert(1);
    let def = InvokeDef { src, id: if *uses == 1 { id } else { format!("{id}:{uses}") } };
    for (event, rules) in def.events().into_iter().zip([on_done, on_error]) {
        for mut rule in rules {
            rule.def.trigger = Trigger::On(vec![event.clone()]);
            state.rules.push(rule);
        }
    }
    state.def.invoke.push(def);
}

fn remove_repeats<T: Clone + PartialEq>(list: &mut Vec<T>, name: impl Fn(&T) -> &String) {
    let mut seen = FxHashMap::default();
    list.retain(|item| seen.insert(name(item).clone(), item.clone()).as_ref() != Some(item));
}

/// A sub-chart that is mounted twice declares everything twice. Only differing repeats are errors.
fn merge_declarations(def: &mut ChartDef, fields: Vec<EventDef>) {
    remove_repeats(&mut def.vars, |(name, _)| name);
    remove_repeats(&mut def.constants, |(name, _)| name);
    remove_repeats(&mut def.enums, |(name, _)| name);
    remove_repeats(&mut def.buffers, |buffer| &buffer.event);
    remove_repeats(&mut def.guards, |name| name);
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
enum TargetError {
    Child { parent: StateId, name: String },
    Id(String),
    Path(Problem),
}

impl TargetError {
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
                let message = if name == target.trim_start_matches('.') {
                    format!("{subject} {target:?}, which is not {relation}")
                } else {
                    format!("{subject} {target:?}, but {name:?} is not {relation}")
                };
                let problem = Problem::new(message).with_kind(ProblemKind::UnknownName);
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
    /// The state that a rule of `source` means by this target.
    pub fn find_target(&self, source: StateId, text: &str) -> Result<StateId, Problem> {
        self.rule_target(source, text).map_err(|why| why.problem(self, "the target is", text, source))
    }

    /// The state that the `initial` of `state`, or the default of a history node, means by this text.
    pub fn find_initial(&self, state: StateId, text: &str) -> Result<StateId, Problem> {
        let owner = self.stands_for(state);
        self.target(owner, owner, text).map_err(|why| why.problem(self, "`initial` is", text, state))
    }

    fn rule_target(&self, source: StateId, text: &str) -> Result<StateId, TargetError> {
        let scope = self.parent(source).unwrap_or(source);
        self.xstate_target(source, scope, text).map_or_else(|| self.target(source, scope, text), Ok)
    }

    /// The state whose end XState announces with this event: `xstate.done.state.ID`, or `done.state.ID` in version 4.
    fn xstate_done_state(&self, event: &str) -> Option<StateId> {
        let id = event.strip_prefix("xstate.").unwrap_or(event).strip_prefix("done.state.")?;
        let state = self.target(StateId::ROOT, StateId::ROOT, &format!("#{id}")).ok();
        state.filter(|_| self.def.semantics == Semantics::Native)
    }

    /// A rule's target as XState reads it, where every dot that is not escaped separates two names.
    fn xstate_target(&self, source: StateId, scope: StateId, text: &str) -> Option<StateId> {
        if self.def.semantics != Semantics::Native || text.contains('\\') {
            return None;
        }
        let mut names = text.split('.');
        let start = match names.next()? {
            "" if !text.is_empty() => source,
            first => match first.strip_prefix('#') {
                Some(id) => self.with_id(id)?,
                None => self.child(scope, first)?,
            },
        };
        names.try_fold(start, |parent, name| self.child(parent, name))
    }

    /// Resolves a target of `source`. A bare name is looked for among the children of `scope`.
    fn target(&self, source: StateId, scope: StateId, text: &str) -> Result<StateId, TargetError> {
        // XState escapes the dots that are part of a name.
        let text = &text.replace("\\.", ".");
        if let Some(state) = self.child(scope, text) {
            Ok(state)
        } else if let Some(below) = text.strip_prefix('.') {
            self.descend(source, Some(below))
        } else if let Some(path) = text.strip_prefix('#') {
            let with_id = |id: &str| self.with_id(id).or((id == self.name()).then_some(StateId::ROOT));
            let (state, below) = longest_prefix(path, with_id).map_err(TargetError::Id)?;
            self.descend(state, below)
        } else if text.contains('/') {
            self.descend(scope, Some(text)).or_else(|_| self.find_near(text, source).map_err(TargetError::Path))
        } else {
            self.descend(scope, Some(text))
        }
    }

    fn descend(&self, mut state: StateId, mut below: Option<&str>) -> Result<StateId, TargetError> {
        while let Some(path) = below {
            let parent = state;
            (state, below) = longest_prefix(path, |name| self.child(parent, name))
                .map_err(|name| TargetError::Child { parent, name })?;
        }
        Ok(state)
    }
}

/// Finds the longest prefix of a dotted path that names a state, as names may hold dots. Fails with its first name.
fn longest_prefix(path: &str, find: impl Fn(&str) -> Option<StateId>) -> Result<(StateId, Option<&str>), String> {
    let splits = path.rmatch_indices('.').map(|(at, _)| (&path[..at], Some(&path[at + 1..])));
    let found = std::iter::once((path, None)).chain(splits).find_map(|(head, rest)| Some((find(head)?, rest)));
    found.ok_or_else(|| path.split('.').next().unwrap_or(path).to_owned())
}
