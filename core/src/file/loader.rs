//! The part of loading that JSON and SCXML share: it collects variables, expressions and problems, and builds the chart.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::line_index::LineIndex;
use super::{ChartFile, MAX_PROBLEMS, differences, draw_only};
use crate::def::{Action, Trigger};
use crate::error::over_limit;
use crate::{BuildError, Literal, Position, Problem, ProblemKind, State, StateId, limits};

/// Where the formats differ in what their expressions mean.
#[derive(Clone, Copy)]
pub(super) struct Dialect {
    /// A guard may be named by a phrase, as the Stately editor allows.
    pub guard_phrases: bool,
    /// As in JavaScript, a variable that starts as `1` may be given a fraction.
    pub one_number_type: bool,
}

/// The events whose fields an expression can read.
#[derive(Clone)]
pub(super) enum EventScope {
    Any,
    Named(Arc<[String]>),
}

impl EventScope {
    pub fn of(trigger: &Trigger) -> Self {
        match trigger {
            Trigger::On(events) if events.iter().any(|event| event == "*") => Self::Any,
            Trigger::On(events) => Self::Named(events.as_slice().into()),
            _ => Self::Named([].into()),
        }
    }
}

/// What is done with an expression's value.
pub(super) enum Destination {
    Guard,
    Var(String),
    /// A field of one of the machine's own events.
    Field {
        event: String,
        field: String,
    },
    /// The machine that an event is sent to.
    Recipient,
    /// A parameter, or a field of an event for another machine, which may have any type.
    Named(String),
}

/// An expression, and its place in the chart and the file.
pub(super) struct ExpressionUse {
    pub text: String,
    pub into: Destination,
    pub events: EventScope,
    pub state: StateId,
    pub position: Position,
}

/// The expression whose value is this text. There are no escapes, so a text with both kinds of quote has none.
pub(super) fn quoted(text: &str) -> Option<String> {
    ['\'', '"'].into_iter().find(|&quote| !text.contains(quote)).map(|quote| format!("{quote}{text}{quote}"))
}

pub(super) struct Loader {
    pub dialect: Dialect,
    /// Those without a first value get a type from their use.
    pub vars: Vec<(String, Option<Literal>)>,
    pub expressions: Vec<ExpressionUse>,
    /// Whether the file uses a key that only version 4 of XState has.
    pub is_xstate_4: bool,
    /// The rules that say whether they exit their source.
    pub explicit_reentry: BTreeSet<Position>,
    lines: LineIndex,
    /// The states being read, the root first.
    open: Vec<(StateId, String)>,
    states: usize,
    errors: Vec<Problem>,
    warnings: Vec<Problem>,
    unsupported: Vec<Problem>,
}

impl Loader {
    pub fn new(text: &str, dialect: Dialect) -> Self {
        Self {
            dialect,
            vars: Vec::new(),
            expressions: Vec::new(),
            is_xstate_4: false,
            explicit_reentry: BTreeSet::default(),
            lines: LineIndex::new(text),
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

    /// Gives a problem the path of the state being read, and a position.
    pub fn place(&self, problem: Problem, at: Position) -> Problem {
        let names = self.open.iter().skip(usize::from(!self.in_root())).map(|(_, name)| name.as_str());
        problem.at(names.collect::<Vec<_>>().join("/"), Some(at))
    }

    /// Notes an error, so that reading can go on and find more. Fails once there are enough.
    pub fn note_error(&mut self, result: Result<(), Problem>) -> Result<(), BuildError> {
        self.errors.extend(result.err());
        if self.errors.len() < BuildError::MOST { Ok(()) } else { Err(BuildError(std::mem::take(&mut self.errors))) }
    }

    pub fn warn(&mut self, problem: Problem, at: Position) {
        if self.warnings.len() < MAX_PROBLEMS {
            self.warnings.push(self.place(problem, at));
        }
    }

    /// Warns of a key, attribute or element that the format does not have.
    pub fn warn_unknown(&mut self, what: &str, name: &str, known: &[&str], at: Position) {
        self.warn(Problem::new(format!("the {what} {name:?} is unknown, and is ignored")).suggest(name, known), at);
    }

    /// Notes a construct that can be drawn but not run.
    pub fn unsupported(&mut self, construct: &str, help: &str, at: Position) {
        if self.unsupported.len() < MAX_PROBLEMS {
            self.unsupported.push(self.place(
                Problem::new(format!("{construct} cannot be run")).with_kind(ProblemKind::Unsupported).help(help),
                at,
            ));
        }
    }

    pub fn guard(&mut self, text: &str, events: &EventScope, at: Position) -> String {
        self.note(text, Destination::Guard, events, at)
    }

    pub fn set(&mut self, var: &str, text: &str, events: &EventScope, at: Position) -> Action {
        Action::set(var, self.note(text, Destination::Var(var.to_owned()), events, at))
    }

    pub fn note(&mut self, text: &str, into: Destination, events: &EventScope, position: Position) -> String {
        let (text, state) = (text.trim().to_owned(), self.open.last().map_or(StateId::ROOT, |(state, _)| *state));
        self.expressions.push(ExpressionUse { text: text.clone(), into, events: events.clone(), state, position });
        text
    }

    /// Builds the chart, or else one that can only be drawn. It is an error only if not even that can be built.
    pub fn finish(mut self, mut root: State) -> Result<ChartFile, BuildError> {
        BuildError::check(std::mem::take(&mut self.errors))?;
        let start = root.def.position;
        let placed = |problem: Problem| {
            let (place, position) = (problem.place.clone(), problem.position.or(start));
            problem.at(place, position)
        };
        self.declare(&mut root).map_err(placed)?;

        let Self { mut warnings, mut unsupported, expressions, is_xstate_4, explicit_reentry, .. } = self;
        let chart = match unsupported.is_empty().then(|| root.clone().build()) {
            Some(Ok(chart)) => {
                let found = differences::find(&chart, is_xstate_4.then_some(&explicit_reentry));
                warnings.extend(found.into_iter().map(placed));
                chart
            }
            attempt => {
                let guards = root.guards.clone();
                let drawing =
                    draw_only::build(root).map_err(|error| BuildError(error.0.into_iter().map(placed).collect()))?;
                unsupported.extend(draw_only::expression_problems(&drawing, guards, &expressions)?);
                if let (true, Some(Err(error))) = (unsupported.is_empty(), attempt) {
                    unsupported.extend(error.0.into_iter().map(placed));
                }
                drawing
            }
        };
        Ok(ChartFile::new(chart, warnings, unsupported))
    }
}
