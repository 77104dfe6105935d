//! Lists that a step fills and empties, kept between steps so that it does not allocate.

use std::ops::Range;

use crate::chart::logic::Rank;
use crate::chart::plan::{Entry, Planner};
use crate::{Answer, CandidateNo, Chart, EventId, EventKind, Nanos, RuleId, StateId};

#[derive(Debug)]
pub(super) struct Work {
    pub offers: Vec<Offer>,
    pub candidates: Vec<Candidate>,
    pub moves: Vec<Move>,
    pub entries: Vec<Entry>,
    /// By slot, who has first call on the state there. Used only when candidates compete.
    pub claims: Vec<Claim>,
    pub planner: Planner,
    pub shares: Vec<(StateId, f32)>,
    /// The rules of the last loop.
    pub cycle: Vec<RuleId>,
    /// Whether the log has heard of a loop.
    pub looped: bool,
}

impl Work {
    pub fn new(chart: &Chart) -> Self {
        let slots = usize::from(chart.row(StateId::ROOT).slot_end);
        Self {
            offers: Vec::with_capacity(4),
            candidates: Vec::with_capacity(4),
            moves: Vec::with_capacity(1),
            entries: Vec::with_capacity(slots + 1),
            claims: vec![Claim::default(); slots],
            planner: Planner::new(chart),
            shares: Vec::new(),
            cycle: Vec::new(),
            looped: false,
        }
    }
}

/// An event on its route, and what came of it.
#[derive(Clone, Copy, Debug)]
pub(super) struct Offer {
    pub id: EventId,
    pub kind: EventKind,
    /// Whether it has already waited once behind an earlier event.
    pub carried: bool,
    pub answer: Answer,
    /// Whether a candidate of its won, or code consumed it.
    pub effective: bool,
    /// Whether a candidate of its exited a state.
    pub moved: bool,
    /// Whether a lock stopped a candidate of its.
    pub locked: bool,
}

impl Offer {
    #[inline]
    pub fn new(id: EventId, kind: EventKind, carried: bool) -> Self {
        Self { id, kind, carried, answer: Answer::Ignored, effective: false, moved: false, locked: false }
    }
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Candidate {
    pub rank: Rank,
    pub no: CandidateNo,
    pub goal: Goal,
    /// None for a rule without a target.
    pub domain: Option<StateId>,
    pub cause: Cause,
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Goal {
    Rule(RuleId),
    Request(StateId),
}

impl Goal {
    #[inline]
    pub fn rule(self) -> Option<RuleId> {
        if let Self::Rule(rule) = self { Some(rule) } else { None }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Cause {
    /// An event, by its position among the offers.
    Offer(u16),
    /// One of the source's timers.
    Timer(u8),
    Poll,
    /// No candidate, but a polled rule that keeps lower ones from leaving its targets.
    Satisfied,
    /// A request or an `always` rule.
    Other,
}

/// A winner that exits and enters states.
#[derive(Clone, Debug)]
pub(super) struct Move {
    pub domain: StateId,
    pub goal: Goal,
    pub event: Option<EventId>,
    /// How long before now its timer was due.
    pub early: Nanos,
    /// Its part of the work's entries, unless its rule has them ready.
    pub entries: Range<usize>,
}

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Claim {
    pub exited_by: Option<CandidateNo>,
    pub kept_by: Option<RuleId>,
}
