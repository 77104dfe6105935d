use statescope_core::memory::Memory;
use statescope_core::{EventId, Literal, MessageNo, Origin, StateId, VarId};
use statescope_trace::steps::{Cause, Winner};

/// One round of a chain: the winners of an arbitration, and what they did together. A load is a round too.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Round {
    /// Which of the frame's steps, from 1.
    pub step: usize,
    /// Positions among the report's candidates. Another engine may name none.
    pub winners: Vec<usize>,
    /// In order, each with what made it exit.
    pub exited: Vec<(StateId, Winner)>,
    /// In order, each with what entered it.
    pub entered: Vec<(StateId, Winner)>,
    /// The machine's memory at the first entry, whose history chose the states.
    pub memory: Option<Box<Memory>>,
}

impl Round {
    /// What made a state exit in this round.
    pub fn exit_of(&self, state: StateId) -> Option<Winner> {
        self.exited.iter().find(|(exited, _)| *exited == state).map(|(_, by)| *by)
    }

    /// What entered a state in this round.
    pub fn entry_of(&self, state: StateId) -> Option<Winner> {
        self.entered.iter().find(|(entered, _)| *entered == state).map(|(_, by)| *by)
    }

    /// Whether it starts or stops the machine.
    pub fn starts_or_stops(&self) -> bool {
        self.exited.iter().chain(&self.entered).any(|(_, by)| matches!(by.cause, Cause::Start | Cause::Stop))
    }
}

impl Author {
    /// Somebody who acted in no round.
    pub(super) fn outside(origin: Origin) -> Self {
        Self { origin, round: None, event: None }
    }
}

/// Who gave an input.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Author {
    /// Who gave the input.
    pub origin: Origin,
    /// The position of the round in which they did, if they did in one.
    pub round: Option<usize>,
    /// The event that `event` code was answering.
    pub event: Option<EventId>,
}

/// A change of a variable.
#[derive(Clone, Debug, PartialEq)]
#[allow(missing_docs)]
pub struct Write {
    pub var: VarId,
    pub from: Literal,
    pub to: Literal,
    pub by: Author,
    /// How many of the frame's rounds had begun.
    pub rounds_before: usize,
}

/// An event that was sent, raised or scheduled in the frame.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub struct SentEvent {
    pub id: EventId,
    pub raised: bool,
    pub scheduled: bool,
    pub by: Author,
}

/// An event that was sent to another machine in the frame.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub struct PostedEvent {
    pub no: MessageNo,
    pub by: Author,
}

/// A transition that code asked for in the frame.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub struct Request {
    pub source: StateId,
    pub target: StateId,
    pub by: Author,
}
