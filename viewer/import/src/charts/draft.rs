//! A chart's definition while a reader builds it, with the problems found so far.

use rustc_hash::{FxHashMap, FxHashSet};
use statescope_core::def::{ChartDef, RuleDef, StateDef, StateKind};
use statescope_core::expr::written_name;
use statescope_core::file::{ChartFile, MAX_BYTES, MAX_PROBLEMS};
use statescope_core::{BuildError, Literal, Nanos, Problem, ProblemKind, StateId, limits};

use super::{over_limit, position};
use crate::shortened;

pub(super) struct Draft {
    pub def: ChartDef,
    warnings: Vec<Problem>,
    unsupported: Vec<Problem>,
    /// The kinds of warning that are given once a file.
    said: FxHashSet<&'static str>,
    /// How often each parent was given a child of each name.
    children: FxHashMap<(StateId, String), usize>,
    /// Each variable and guard in code, and whether it is a guard.
    names: FxHashMap<String, bool>,
    /// The length of all guards. A reader may repeat a condition in many rules.
    guard_bytes: usize,
}

impl Draft {
    pub fn new(name: &str, kind: StateKind, line: u32) -> Self {
        let name = shortened(if name.is_empty() { "Chart" } else { name }).into_owned();
        let root = StateDef { name, kind, position: position(line), ..StateDef::default() };
        Self {
            def: ChartDef { states: vec![root], ..ChartDef::default() },
            warnings: Vec::new(),
            unsupported: Vec::new(),
            said: FxHashSet::default(),
            children: FxHashMap::default(),
            names: FxHashMap::default(),
            guard_bytes: 0,
        }
    }

    /// Adds a state. One whose name a sibling has gets a number after it.
    pub fn add_state(&mut self, parent: StateId, name: &str, kind: StateKind, line: u32) -> Result<StateId, Problem> {
        over_limit(line, "states", self.def.states.len() + 1, limits::STATES)?;
        over_limit(line, "levels of states", self.lineage(parent).count(), limits::DEPTH)?;
        let wanted = shortened(if name.is_empty() { "(unnamed)" } else { name });
        let mut name = wanted.to_string();
        loop {
            let uses = self.children.entry((parent, name.clone())).or_default();
            *uses += 1;
            if *uses == 1 {
                break;
            }
            name = format!("{name} ({uses})");
        }
        if name != wanted {
            self.warn(parent, line, Problem::new(format!("two states are named {wanted:?}, so one is {name:?} here")));
        }
        let state = StateDef { name, parent: Some(parent), kind, position: position(line), ..StateDef::default() };
        self.def.states.push(state);
        Ok(StateId::at(self.def.states.len() - 1))
    }

    pub fn state(&mut self, state: StateId) -> &mut StateDef {
        &mut self.def.states[state.index()]
    }

    pub fn name(&self, state: StateId) -> &str {
        &self.def.states[state.index()].name
    }

    /// A state, its parent, and so on up to the root.
    pub fn lineage(&self, state: StateId) -> impl Iterator<Item = StateId> {
        std::iter::successors(Some(state), |state| self.def.states[state.index()].parent)
    }

    pub fn contains(&self, outer: StateId, inner: StateId) -> bool {
        self.lineage(inner).any(|state| state == outer)
    }

    /// A state's path, or the root's name.
    pub fn place(&self, state: StateId) -> String {
        if state == StateId::ROOT { self.name(state).to_owned() } else { self.path(state) }
    }

    pub fn path(&self, state: StateId) -> String {
        let mut names: Vec<&str> = self.lineage(state).map(|state| self.name(state)).collect();
        names.pop();
        names.reverse();
        names.join("/")
    }

    pub fn add_rule(&mut self, mut rule: RuleDef, line: u32) -> Result<(), Problem> {
        // A guard in code that stands alone needs no braces.
        let braced = rule.guard.as_ref().and_then(|guard| guard.strip_prefix('{')?.strip_suffix('}'));
        if let Some(name) = braced.filter(|&name| self.names.get(name) == Some(&true)) {
            rule.guard = Some(name.to_owned());
        }
        self.guard_bytes += rule.guard.as_ref().map_or(0, String::len);
        over_limit(line, "rules", self.def.rules.len() + 1, limits::RULES)?;
        over_limit(line, "bytes of conditions", self.guard_bytes, MAX_BYTES)?;
        self.def.rules.push(RuleDef { position: position(line), ..rule });
        Ok(())
    }

    /// Declares a variable unless the name is taken, and returns it as an expression writes it.
    pub fn variable(&mut self, name: &str, first: impl Into<Literal>) -> String {
        if !self.names.contains_key(name) {
            self.names.insert(name.to_owned(), false);
            self.def.vars.push((name.to_owned(), first.into()));
        }
        written_name(name)
    }

    /// Declares a guard in code for what the file does not decide, and returns it as an expression writes it.
    pub fn guard_in_code(&mut self, state: StateId, line: u32, name: &str, why: &str) -> String {
        let mut name = name.replace('{', "(").replace('}', ")");
        while self.names.get(&name) == Some(&false) {
            name = format!("({name})");
        }
        if self.names.insert(name.clone(), true).is_none() {
            self.warn(state, line, Problem::new(format!("{why}, so {:?} is a guard in code", shortened(&name))));
            self.def.guards.push(name.clone());
        }
        written_name(&name)
    }

    /// An expression for whether a state is active.
    pub fn is_active(&mut self, state: StateId) -> String {
        let path = self.path(state);
        if path.is_empty() || path.contains('\'') || path.starts_with('#') {
            return format!("In('{}')", self.state(state).id.insert(format!("state {}", state.index())));
        }
        format!("In('{path}')")
    }

    pub fn warn(&mut self, state: StateId, line: u32, problem: Problem) {
        if self.warnings.len() < MAX_PROBLEMS {
            self.warnings.push(problem.at(self.path(state), position(line)));
        }
    }

    /// Warns of a difference from the other tool, at the first place that has it.
    pub fn warn_once(&mut self, state: StateId, line: u32, message: &'static str) {
        if self.said.insert(message) {
            self.warnings.push(Problem::new(message).at(self.path(state), position(line)));
        }
    }

    /// Notes a construct that can be drawn but not run.
    pub fn unsupported(&mut self, state: StateId, line: u32, construct: &str, help: &str) {
        if self.unsupported.len() < MAX_PROBLEMS {
            let problem = Problem::new(format!("{construct} cannot be run")).with_kind(ProblemKind::Unsupported);
            self.unsupported.push(problem.help(help).at(self.path(state), position(line)));
        }
    }

    pub fn finish(self) -> Result<ChartFile, BuildError> {
        ChartFile::from_def(self.def, self.warnings, self.unsupported)
    }
}

/// The guard that holds when all these do. None of them may have a `||` outside brackets.
pub(super) fn all_of(terms: &[String]) -> Option<String> {
    (!terms.is_empty()).then(|| terms.join(" && "))
}

/// The guard that holds once its state has been active this long.
pub(super) fn elapsed_at_least(secs: f64) -> String {
    // Engines store times as 32-bit floats, whose last digits are noise.
    format!("elapsed >= {}", (Nanos::from_secs(secs).as_millis() * 100.0).round() / 100.0)
}
