//! From states to their paths, and from what people type to states.

use std::sync::OnceLock;

use rustc_hash::FxHashSet;

use super::Chart;
use crate::{BuildError, Problem, ProblemKind, StateId};

impl Chart {
    pub(super) fn index_names(&mut self) -> Result<(), BuildError> {
        let mut problems = Vec::new();
        let mut siblings = FxHashSet::default();
        for &state in &self.in_order {
            let def = &self.def.states[state.index()];
            self.by_name.entry(def.name.as_str().into()).or_default().push(state);
            if def.name.is_empty() {
                problems.push((def.parent.unwrap_or(state), state, Problem::new("a state has no name")));
            } else if !siblings.insert((def.parent, &def.name)) {
                let problem = Problem::new(format!("two children are named {:?}", def.name)).help("rename one of them");
                problems.push((def.parent.unwrap_or(state), state, problem));
            }
            if let Some(id) = &def.id
                && self.by_id.insert(id.as_str().into(), state).is_some()
            {
                let problem = Problem::new(format!("another state has the id {id:?} too"));
                problems.push((
                    state,
                    state,
                    problem.help("a sub-chart that is mounted twice must use relative targets"),
                ));
            }
        }
        let placed =
            |(place, state, problem): (_, _, Problem)| problem.at(self.place(place), self.state(state).position);
        BuildError::check(problems.into_iter().take(BuildError::MOST).map(placed).collect())
    }

    /// A state's names from below the root, joined by `/`. The root's path is empty.
    pub fn path(&self, state: StateId) -> String {
        self.names_to(state).join("/")
    }

    pub(crate) fn names_to(&self, state: StateId) -> Vec<&str> {
        let mut names: Vec<&str> = self.lineage(state).map(|state| self.state_name(state)).collect();
        names.pop();
        names.reverse();
        names
    }

    /// A state's path, or the root's name.
    pub fn place(&self, state: StateId) -> String {
        if state == StateId::ROOT { self.name().to_owned() } else { self.path(state) }
    }

    /// The shortest tail of a state's path that names no other state.
    pub fn short_path(&self, state: StateId) -> String {
        self.unique_name(state).to_owned()
    }

    /// The same, borrowed.
    pub fn unique_name(&self, state: StateId) -> &str {
        let all = || vec![OnceLock::new(); self.rows.len()].into();
        match self.named(self.state_name(state)) {
            [_] => self.state_name(state),
            _ => self.short_paths.get_or_init(all)[state.index()].get_or_init(|| self.find_short_path(state).into()),
        }
    }

    fn find_short_path(&self, state: StateId) -> String {
        let mut tail = self.state_name(state).to_owned();
        for above in self.lineage(state).skip(1).take_while(|&above| above != StateId::ROOT) {
            if self.ending_in(&tail).all(|other| other == state || other == StateId::ROOT) {
                break;
            }
            tail = format!("{}/{tail}", self.state_name(above));
        }
        tail
    }

    /// The state with this whole path, or else the only one whose path ends so.
    pub fn find(&self, path: &str) -> Result<StateId, Problem> {
        let whole = |&state: &StateId| self.tail_top(state, path).is_some_and(|top| self.depth(top) == 1);
        match self.ending_in(path).find(whole) {
            Some(state) => Ok(state),
            None => self.only(path, self.ending_in(path)),
        }
    }

    /// The state with this id, or else the one whose path ends so and that is nearest to `from`.
    pub fn find_near(&self, path: &str, from: StateId) -> Result<StateId, Problem> {
        if let Some(state) = self.with_id(path.strip_prefix('#').unwrap_or(path)) {
            return Ok(state);
        }
        // Of two under one ancestor, the shallower is the nearer.
        let shallowest = |above| Some((above, self.ending_within(path, above).map(|state| self.depth(state)).min()?));
        let (above, depth) = self.lineage(from).find_map(shallowest).unwrap_or_default();
        self.only(path, self.ending_within(path, above).filter(|&state| self.depth(state) == depth))
    }

    /// The child or history node of `parent` with this name.
    pub fn child(&self, parent: StateId, name: &str) -> Option<StateId> {
        let (named, children) = (self.named(name), self.children(parent));
        let fewer = if named.len() < children.len() { named } else { children };
        fewer.iter().copied().find(|&state| self.parent(state) == Some(parent) && self.state_name(state) == name)
    }

    pub(crate) fn with_id(&self, id: &str) -> Option<StateId> {
        self.by_id.get(id).copied()
    }

    pub(crate) fn ids(&self) -> impl Iterator<Item = &str> {
        self.def.states.iter().filter_map(|state| state.id.as_deref())
    }

    /// In chart order.
    pub(crate) fn named(&self, name: &str) -> &[StateId] {
        self.by_name.get(name).map_or(&[], Vec::as_slice)
    }

    fn ending_in(&self, path: &str) -> impl Iterator<Item = StateId> {
        self.ending_within(path, StateId::ROOT)
    }

    /// A name may itself hold a `/`, so every tail of `path` is tried as the last name.
    fn ending_within(&self, path: &str, outer: StateId) -> impl Iterator<Item = StateId> {
        let starts = std::iter::once(0).chain(path.match_indices('/').map(|(at, _)| at + 1));
        let named = starts.flat_map(move |start| {
            let named = self.named(path[start..].trim());
            let from_outer = &named[named.partition_point(|&state| self.order(state) < self.order(outer))..];
            from_outer.iter().copied().take_while(move |&state| self.contains(outer, state))
        });
        named.filter(move |&state| self.tail_top(state, path).is_some())
    }

    /// If `path` is a tail of the path of `state`, the state that it starts at.
    fn tail_top(&self, state: StateId, mut path: &str) -> Option<StateId> {
        for above in self.lineage(state) {
            path = path.trim().strip_suffix(self.state_name(above))?.trim_end();
            if path.is_empty() {
                return Some(above);
            }
            path = path.strip_suffix('/')?;
        }
        None
    }

    fn only(&self, path: &str, mut found: impl Iterator<Item = StateId>) -> Result<StateId, Problem> {
        match (found.next(), found.next()) {
            (Some(state), None) => Ok(state),
            (Some(first), Some(second)) => Err(Problem::new(format!("{path:?} names more than one state"))
                .with_kind(ProblemKind::AmbiguousName)
                .help(format!("write more of the path, such as {:?} or {:?}", self.place(first), self.place(second)))),
            (None, _) => {
                let last = path.rsplit('/').next().unwrap_or(path).trim();
                let problem = Problem::new(format!("there is no state {path:?} in {}", self.name()))
                    .with_kind(ProblemKind::UnknownName);
                Err(match self.named(last) {
                    [state, ..] => problem.help(format!("did you mean {:?}?", self.place(*state))),
                    [] => problem.suggest(last, self.states()[1..].iter().map(|&state| self.state_name(state))),
                })
            }
        }
    }
}
