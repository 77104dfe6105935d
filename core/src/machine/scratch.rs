//! Lists that a step fills and empties. They hold nothing between steps, so all machines on a
//! thread share them: a machine stays small, and a step does not allocate.

use std::cell::Cell;
use std::ops::Range;

use super::timers::TimerProgress;
use crate::chart::logic::Rank;
use crate::chart::plan::{PlannedEntry, Planner};
use crate::{Answer, CandidateNo, EventId, EventKind, Nanos, RuleId, StateId, Value};

#[derive(Debug, Default)]
pub(super) struct Scratch {
    pub offers: Vec<OfferedEvent>,
    pub candidates: Vec<Candidate>,
    pub moves: Vec<PlannedTransition>,
    pub entries: Vec<PlannedEntry>,
    /// By slot, which winner exits the state there, or which satisfied rule keeps it. Used only when candidates compete.
    pub claims: Vec<Claim>,
    pub planner: Planner,
    pub shares: Vec<(StateId, f32)>,
    /// The winners of the last rounds of a long chain.
    pub cycle: Vec<RuleId>,
    pub timers: TimerProgress,
    /// Queued events from this id on were sent during the step, and wait for the next.
    pub first_new_event: EventId,
    /// The active states and the variables before a round of `always` rules.
    pub states_before: Vec<StateId>,
    pub vars_before: Vec<Value>,
    /// There are several once one machine's code has stepped another.
    next_spare: Option<Box<Scratch>>,
}

thread_local! {
    static SPARE: Cell<Option<Box<Scratch>>> = const { Cell::new(None) };
}

impl Scratch {
    /// Runs `body` with no offers and no candidates.
    #[inline]
    pub fn with<R>(body: impl FnOnce(&mut Self) -> R) -> R {
        // A thread that is ending has no spares, but may still stop its machines.
        let mut scratch = SPARE.try_with(Cell::take).ok().flatten().unwrap_or_default();
        if let Some(next) = scratch.next_spare.take() {
            SPARE.set(Some(next));
        }
        scratch.offers.clear();
        scratch.timers = TimerProgress::default();
        scratch.first_new_event = EventId::default();
        let result = body(&mut scratch);
        _ = SPARE.try_with(|spare| {
            scratch.next_spare = spare.take();
            spare.set(Some(scratch));
        });
        result
    }
}

/// An event on its route, and what came of it.
#[derive(Clone, Copy, Debug)]
pub(super) struct OfferedEvent {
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

impl OfferedEvent {
    #[inline]
    pub fn new(id: EventId, kind: EventKind, carried: bool) -> Self {
        Self { id, kind, carried, answer: Answer::Ignored, effective: false, moved: false, locked: false }
    }
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Candidate {
    pub rank: Rank,
    pub no: CandidateNo,
    pub goal: CandidateGoal,
    /// None for a rule without a target.
    pub domain: Option<StateId>,
    pub cause: CandidateSource,
}

#[derive(Clone, Copy, Debug)]
pub(super) enum CandidateGoal {
    Rule(RuleId),
    Request(StateId),
}

impl CandidateGoal {
    #[inline]
    pub fn rule(self) -> Option<RuleId> {
        if let Self::Rule(rule) = self { Some(rule) } else { None }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum CandidateSource {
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
pub(super) struct PlannedTransition {
    pub domain: StateId,
    pub goal: CandidateGoal,
    pub event: Option<EventId>,
    /// How long before now its timer was due.
    pub early: Nanos,
    /// Its part of the step's entries, unless its rule has them ready.
    pub entries: Range<usize>,
}

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Claim {
    pub exited_by: Option<CandidateNo>,
    pub kept_by: Option<RuleId>,
}
