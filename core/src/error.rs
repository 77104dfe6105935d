//! Errors say where, what is wrong and how to fix it.

use std::fmt;

/// A place in a chart file, counted from 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[allow(missing_docs)]
pub struct Position {
    pub line: u32,
    pub column: u32,
}

/// One mistake in a chart, in the code bound to it, or in a name or value given to a machine.
#[derive(Clone, PartialEq, Eq, thiserror::Error)]
pub struct Problem(Box<Details>);

/// The parts of a [`Problem`].
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Details {
    /// What sort of mistake it is, for code to match on.
    pub kind: ProblemKind,
    /// Where in its file, if it came from one.
    pub position: Option<Position>,
    /// The path of the state concerned, or nothing.
    pub place: String,
    /// What is wrong.
    pub message: String,
    /// How to fix it.
    pub help: Option<String>,
}

/// What sort of mistake a [`Problem`] is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ProblemKind {
    /// Text cannot be parsed.
    Syntax,
    /// A name means nothing here.
    UnknownName,
    /// A name means several things here.
    AmbiguousName,
    /// A value has another type than its place needs.
    WrongType,
    /// A snapshot, a save, an id or a handle belongs to another chart.
    WrongChart,
    /// The chart uses a name to which no code is bound.
    MissingCode,
    /// Something is past one of the [limits](crate::limits).
    OverLimit,
    /// A chart file uses a feature that Statescope does not run.
    Unsupported,
    /// The machine has finished or was stopped.
    Stopped,
    /// Any other mistake.
    Invalid,
}

impl Problem {
    /// A problem with no place and no help yet.
    pub fn new(message: impl Into<String>) -> Self {
        Self(Box::new(Details {
            kind: ProblemKind::Invalid,
            position: None,
            place: String::new(),
            message: message.into(),
            help: None,
        }))
    }

    /// Says what sort of mistake it is.
    pub fn with_kind(mut self, kind: ProblemKind) -> Self {
        self.0.kind = kind;
        self
    }

    /// Says how to fix it.
    pub fn help(mut self, help: impl Into<String>) -> Self {
        self.0.help = Some(help.into());
        self
    }

    /// Suggests the one of `known` that `wrong` is a likely misspelling of, or else lists a few.
    pub fn suggest<S: AsRef<str>>(mut self, wrong: &str, known: impl IntoIterator<Item = S>) -> Self {
        const LISTED: usize = 8;
        self.0.kind = ProblemKind::UnknownName;
        let known: Vec<S> = known.into_iter().collect();
        let known: Vec<&str> = known.iter().map(AsRef::as_ref).collect();
        match closest(wrong, known.iter().copied()) {
            Some(name) => self.help(format!("did you mean {name:?}?")),
            None if (1..=LISTED).contains(&known.len()) => self.help(format!("the choices are {}", known.join(", "))),
            None => self,
        }
    }

    /// Names the state concerned, and its place in a file.
    pub fn at(mut self, place: impl Into<String>, position: Option<Position>) -> Self {
        self.0.place = place.into();
        self.0.position = position.or(self.0.position);
        self
    }

    /// Puts what was being read before the message.
    pub fn within(mut self, what: impl fmt::Display) -> Self {
        self.0.message = format!("{what}: {}", self.0.message);
        self
    }
}

impl std::ops::Deref for Problem {
    type Target = Details;
    fn deref(&self) -> &Details {
        &self.0
    }
}

impl fmt::Display for Problem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(Position { line, column }) = self.position {
            write!(f, "line {line}, column {column}: ")?;
        }
        if !self.place.is_empty() {
            write!(f, "{}: ", self.place)?;
        }
        f.write_str(&self.message)?;
        if let Some(help) = &self.help {
            write!(f, "\nhelp: {help}")?;
        }
        Ok(())
    }
}

/// `unwrap` and `?` in `main` print this, so it reads like the message.
impl fmt::Debug for Problem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

/// Everything that is wrong with a chart, or with the code bound to it. Never empty.
#[derive(Clone, PartialEq, Eq, thiserror::Error)]
pub struct BuildError(pub Vec<Problem>);

impl BuildError {
    /// Past this many problems, looking for more only delays the answer.
    pub(crate) const MOST: usize = 20;

    pub(crate) fn check(mut problems: Vec<Problem>) -> Result<(), Self> {
        problems.truncate(Self::MOST);
        if problems.is_empty() { Ok(()) } else { Err(Self(problems)) }
    }
}

impl From<Problem> for BuildError {
    fn from(problem: Problem) -> Self {
        Self(vec![problem])
    }
}

impl fmt::Display for BuildError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let problems: Vec<String> = self.0.iter().map(Problem::to_string).collect();
        f.write_str(&problems.join("\n"))
    }
}

impl fmt::Debug for BuildError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

/// The one of `known` that `wrong` is a likely misspelling of.
pub fn closest<'a>(wrong: &str, known: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    // Comparing costs the product of the lengths, and nobody mistypes a page of text.
    const LONGEST: usize = 200;
    let wrong = wrong.to_lowercase();
    let allowed = (wrong.chars().count() / 3).max(1);
    known
        .into_iter()
        .filter(|name| name.len().max(wrong.len()) <= LONGEST)
        .map(|name| (strsim::osa_distance(&wrong, &name.to_lowercase()), name))
        .filter(|(distance, _)| *distance <= allowed)
        .min_by_key(|(distance, _)| *distance)
        .map(|(_, name)| name)
}

/// The start of a text that is quoted only to say where a problem is.
pub(crate) fn brief(text: &str) -> String {
    text.char_indices().nth(120).map_or_else(|| text.to_owned(), |(end, _)| format!("{}...", &text[..end]))
}

pub(crate) fn over_limit(what: &str, count: usize, limit: usize) -> Result<(), Problem> {
    if count > limit {
        return Err(Problem::new(format!("too many {what}: the limit is {limit}")).with_kind(ProblemKind::OverLimit));
    }
    Ok(())
}
