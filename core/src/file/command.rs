use std::time::Duration;

use crate::{EventKind, Literal, Status, Symbol, VarId};

/// One line of a [`Script`](super::Script), or one thing that a designer does. Its ids are of one chart.
#[derive(Clone, Debug, PartialEq)]
#[allow(missing_docs)]
pub enum Command {
    /// Writes a variable.
    Set { var: VarId, value: Literal },
    /// Chooses what a guard in code answers.
    Switch { guard: Symbol, holds: bool },
    /// Chooses what a task of a behaviour tree answers.
    Task { task: Symbol, status: Status },
    /// Queues an event.
    Send { event: EventKind, fields: Vec<(String, Literal)> },
    /// Sends an event and takes a step.
    Dispatch { event: EventKind, fields: Vec<(String, Literal)> },
    /// Lets time pass and takes a step.
    Tick(Duration),
}

impl Command {
    /// Whether it is the next frame, as a tick or a dispatch is. The others only prepare that frame.
    pub fn begins_frame(&self) -> bool {
        matches!(self, Self::Dispatch { .. } | Self::Tick(_))
    }
}
