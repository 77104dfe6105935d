//! What a loader gathers beside the tree of states, and how the two become a chart.

use std::sync::Arc;

use super::lines::Lines;
use super::{ChartFile, LISTED, sketch};
use crate::def::{Action, Trigger};
use crate::error::over_limit;
use crate::{BuildError, Literal, Position, Problem, State, StateId, limits};

/// Where the formats differ in what their expressions mean.
#[derive(Clone, Copy)]
pub(super) struct Dialect {
    /// A guard may be named by a phrase, as the Stately editor allows.
    pub phrases: bool,
    /// As in JavaScript, a variable that starts as `1` may be given a fraction.
    pub one_number_type: bool,
}

/// The events whose fields an expression can read.
#[derive(Clone)]
pub(super) enum AtHand {
    Any,
    Named(Arc<[String]>),
}

impl AtHand {
    pub fn of(trigger: &Trigger) -> Self {
        match trigger {
            Trigger::On(events) if events.iter().any(|event| event == "*") => Self::Any,
            Trigger::On(events) => Self::Named(events.as_slice().into()),
            _ => Self::Named([].into()),
        }
    }
}

/// An expression, and where it stands.
pub(super) struct Usage {
    pub text: String,
    /// The variable that it is stored in; none for a guard.
    pub into: Option<String>,
    pub events: AtHand,
    pub state: StateId,
    pub position: Position,
}

pub(super) struct Draft {
    pub dialect: Dialect,
    /// Those without a first value get a type from their use.
    pub vars: Vec<(String, Option<Literal>)>,
    pub usages: Vec<Usage>,
    lines: Lines,
    /// The states being read, the root first.
    open: Vec<(StateId, String)>,
    states: usize,
    errors: Vec<Problem>,
    warnings: Vec<Problem>,
    unsupported: Vec<Problem>,
}

impl Draft {
    pub fn new(text: &str, dialect: Dialect) -> Self {
        Self {
            dialect,
            vars: Vec::new(),
            usages: Vec::new(),
            lines: Lines::new(text),
            open: Vec::new(),
            states: 0,
            errors: Vec::new(),
            warnings: Vec::new(),
            unsupported: Vec::new(),
        }
    }

    pub fn position(&self, offset: usize) -> Position {
        self.lines.position(offset)
    }

    /// Begins a state. States must be read in chart order, as that is how the builder numbers them.
    pub fn open(&mut self, name: &str, at: Position) -> Result<State, Problem> {
        over_limit("states", self.states + 1, limits::STATES)
            .and(over_limit("levels of states", self.open.len(), limits::DEPTH))
            .map_err(|problem| problem.at(name, Some(at)))?;
        self.open.push((StateId::at(self.states), name.to_owned()));
        self.states += 1;
        Ok(State::new(name).at(at))
    }

    pub fn close(&mut self) {
        self.open.pop();
    }

    pub fn in_root(&self) -> bool {
        self.open.len() == 1
    }

    /// Puts a problem in the state being read.
    pub fn place(&self, problem: Problem, at: Position) -> Problem {
        let names = self.open.iter().skip(usize::from(!self.in_root())).map(|(_, name)| name.as_str());
        problem.at(names.collect::<Vec<_>>().join("/"), Some(at))
    }

    /// Notes an error, so that reading can go on and find more. Fails once there are enough.
    pub fn survive(&mut self, result: Result<(), Problem>) -> Result<(), BuildError> {
        self.errors.extend(result.err());
        if self.errors.len() < BuildError::MOST { Ok(()) } else { Err(BuildError(std::mem::take(&mut self.errors))) }
    }

    pub fn warn(&mut self, problem: Problem, at: Position) {
        if self.warnings.len() < LISTED {
            self.warnings.push(self.place(problem, at));
        }
    }

    /// Warns of a key, attribute or element that the format does not have.
    pub fn warn_unknown(&mut self, what: &str, name: &str, known: &[&str], at: Position) {
        self.warn(Problem::new(format!("the {what} {name:?} is unknown, and is ignored")).suggest(name, known), at);
    }

    /// Notes a construct that can be drawn but not run.
    pub fn refuse(&mut self, construct: &str, help: &str, at: Position) {
        if self.unsupported.len() < LISTED {
            self.unsupported.push(self.place(Problem::new(format!("{construct} cannot be run")).help(help), at));
        }
    }

    pub fn guard(&mut self, text: &str, events: &AtHand, at: Position) -> String {
        self.note(text, None, events, at)
    }

    pub fn set(&mut self, var: &str, text: &str, events: &AtHand, at: Position) -> Action {
        Action::set(var, self.note(text, Some(var.to_owned()), events, at))
    }

    fn note(&mut self, text: &str, into: Option<String>, events: &AtHand, position: Position) -> String {
        let (text, state) = (text.trim().to_owned(), self.open.last().map_or(StateId::ROOT, |(state, _)| *state));
        self.usages.push(Usage { text: text.clone(), into, events: events.clone(), state, position });
        text
    }

    /// Builds the chart, or else a sketch of it. It is an error only if not even that can be built.
    pub fn finish(mut self, mut root: State) -> Result<ChartFile, BuildError> {
        BuildError::check(std::mem::take(&mut self.errors))?;
        let start = root.def.position;
        let placed = |problem: Problem| {
            let (place, position) = (problem.place.clone(), problem.position.or(start));
            problem.at(place, position)
        };
        self.declare(&mut root).map_err(placed)?;

        let Self { mut warnings, mut unsupported, usages, .. } = self;
        let chart = match unsupported.is_empty().then(|| root.clone().build()) {
            Some(Ok(chart)) => chart,
            attempt => {
                let guards = root.guards.clone();
                let drawing =
                    sketch::build(root).map_err(|error| BuildError(error.0.into_iter().map(placed).collect()))?;
                unsupported.extend(sketch::faults(&drawing, guards, &usages)?);
                if let (true, Some(Err(error))) = (unsupported.is_empty(), attempt) {
                    unsupported.extend(error.0.into_iter().map(placed));
                }
                drawing
            }
        };
        warnings.sort_by_key(|problem| problem.position);
        unsupported.sort_by_key(|problem| problem.position);
        unsupported.truncate(LISTED);
        Ok(ChartFile { refusal: BuildError::check(unsupported.clone()), warnings, unsupported, chart })
    }
}
