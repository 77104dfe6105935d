//! The one reading of a step: which event a rule answered, which winner made each exit and entry, who gave each input.
//!
//! Records say these things only by their order. The transition log, frame reports, facts, searches, expectations and
//! `why` all take them from here.

mod decoder;
mod decoders;
mod outcome;
mod route;

use statescope_core::{CandidateNo, Entity, EventId, EventKind, Loss, Origin, RuleId, StateId, Symbol, Value, VarId};

pub use self::decoder::StepDecoder;
pub use self::decoders::StepDecoders;
pub use self::outcome::Outcome;
pub use self::route::{Route, answers_events};

/// An event, with its name.
pub type NamedEvent = (EventId, EventKind);

/// One thing that happened, with its cause.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
#[allow(missing_docs)]
pub enum StepItem<'a> {
    /// A variable is written.
    Set { var: VarId, value: Value, by: Source },
    /// An event is sent, raised or scheduled.
    Sent { event: NamedEvent, raised: bool, by: Source },
    /// An event is sent to another machine, unless the entity is absent.
    Posted { kind: EventKind, to: Option<Entity>, by: Source },
    /// Code asks for a transition.
    Requested { source: StateId, target: StateId, by: Source },
    /// An event starts on its route.
    Offered(NamedEvent),
    /// It has reached the end of that route.
    Routed(&'a Route),
    /// An event is held, kept or settled. It has a route if this step offered it.
    Outcome { event: NamedEvent, outcome: Outcome, route: Option<&'a Route> },
    /// The queued events have been offered, and the machine is as its polled rules see it.
    Polled,
    /// A rule's guard was false, for an event or for a timer.
    Refused { rule: RuleId, event: Option<NamedEvent> },
    /// Another engine may have tried a rule. Unless it `may_have_won`, it was not taken.
    Unsure { rule: RuleId, event: Option<NamedEvent>, may_have_won: bool },
    /// A pop was passed over, as the stack has nothing for it.
    NothingToPop { rule: RuleId, event: Option<NamedEvent> },
    /// A rule or a request goes to arbitration.
    Candidate(Candidate),
    /// A round begins: the winners of one arbitration, with their exits, actions and entries.
    RoundBegan,
    /// A candidate wins.
    Won(Candidate),
    /// A candidate loses, and to this one if it was outranked.
    Lost { candidate: Candidate, why: Loss, to: Option<Candidate> },
    /// A state exits.
    Exited { state: StateId, by: Winner },
    /// A named action runs.
    Called(Symbol),
    /// A state is entered.
    Entered { state: StateId, by: Winner },
}

/// Who gave an input, and at what point of a step.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Source {
    /// Who gave the input.
    pub origin: Origin,
    /// Whether it is part of the latest round. Where the origin is unknown, that round may also have ended just before.
    pub in_round: bool,
}

/// A rule or a request that goes to arbitration.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Candidate {
    /// Its number in the step.
    pub no: CandidateNo,
    /// The state that it comes from.
    pub source: StateId,
    /// What it is.
    pub via: Via,
    /// The event that it answers.
    pub event: Option<NamedEvent>,
}

/// What a candidate is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Via {
    Rule(RuleId),
    Request { target: StateId, forced: bool },
}

/// What made a state exit or be entered.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Winner {
    /// What caused the transition.
    pub cause: Cause,
    /// The candidate, if it was one.
    pub no: Option<CandidateNo>,
    /// The event that it answered.
    pub event: Option<NamedEvent>,
}

/// Why a transition was taken.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Cause {
    /// The machine started.
    Start,
    /// The machine was stopped.
    Stop,
    /// A rule won.
    Rule(RuleId),
    /// It was requested from this state.
    Request(StateId),
    /// The debugger forced it.
    Forced,
    /// The game loaded a save or restored a snapshot, so no state exited or was entered.
    Load,
    /// The machine moved to another chart.
    ChartChange,
    /// Another engine did not say.
    Unknown,
}

impl Candidate {
    /// Its rule, unless it is a request.
    pub fn rule(&self) -> Option<RuleId> {
        if let Via::Rule(rule) = self.via { Some(rule) } else { None }
    }
}

impl From<Candidate> for Winner {
    fn from(candidate: Candidate) -> Self {
        let cause = match candidate.via {
            Via::Rule(rule) => Cause::Rule(rule),
            Via::Request { forced: true, .. } => Cause::Forced,
            Via::Request { .. } => Cause::Request(candidate.source),
        };
        Self { cause, no: Some(candidate.no), event: candidate.event }
    }
}
