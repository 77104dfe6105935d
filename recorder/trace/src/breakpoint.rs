use std::fmt;

use serde::{Deserialize, Serialize};
use statescope_core::expr::Expr;
use statescope_core::{Chart, Problem, Type};

use crate::{Frame, MachineId};

/// Something to stop a game or a playback at, or to dump on. It goes by names, so it carries over to another run.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Breakpoint {
    /// The machines' name, in which `*` stands for any text.
    pub machine: String,
    /// What to look for.
    pub on: When,
}

/// What a [`Breakpoint`] looks for. A state is given by its path, or a tail of it.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum When {
    /// This state is entered.
    Enter(String),
    /// This state exits.
    Exit(String),
    /// An event with this name is sent or raised.
    Event(String),
    /// This expression holds at the end of a frame, and did not at the end of the one before.
    Condition(String),
    /// This expression, which should always hold, is false at the end of a frame, and was not at the end of the one before.
    Always(String),
    /// The time for a path that the game expected runs out.
    MissedExpectation,
    /// A chain is cut off as a loop.
    Loop,
}

/// A breakpoint was met.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Hit {
    /// The frame in which it was hit.
    pub frame: Frame,
    /// By which machine.
    pub machine: MachineId,
    /// The breakpoint's position in its list.
    pub breakpoint: usize,
}

impl Breakpoint {
    /// A breakpoint for the machines with this name, in which `*` stands for any text.
    pub fn new(machine: impl Into<String>, on: When) -> Self {
        Self { machine: machine.into(), on }
    }

    /// Why it can never be met by a machine of this chart, if that is so.
    pub fn check(&self, chart: &Chart) -> Result<(), Problem> {
        self.check_with(chart, &[])
    }

    /// The same, for a chart whose guards in code report values under these labels.
    pub fn check_with(&self, chart: &Chart, labels: &[(String, Type)]) -> Result<(), Problem> {
        match &self.on {
            When::Enter(path) | When::Exit(path) => chart.find(path).map(drop),
            When::Condition(text) | When::Always(text) => Expr::condition_with(text, chart, labels).map(drop),
            When::Event(_) | When::MissedExpectation | When::Loop => Ok(()),
        }
    }
}

/// A breakpoint for every machine.
impl From<When> for Breakpoint {
    fn from(on: When) -> Self {
        Self::new("*", on)
    }
}

impl fmt::Display for Breakpoint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", if self.machine == "*" { "any machine" } else { &self.machine }, self.on)
    }
}

impl fmt::Display for When {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Enter(path) => write!(f, "enters {path}"),
            Self::Exit(path) => write!(f, "exits {path}"),
            Self::Event(name) => write!(f, "gets {name}"),
            Self::Condition(text) => write!(f, "meets {text}"),
            Self::Always(text) => write!(f, "violates {text}"),
            Self::MissedExpectation => f.write_str("misses an expected path"),
            Self::Loop => f.write_str("loops"),
        }
    }
}
