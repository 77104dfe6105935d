//! What follows from a machine's chart and from the states, events and variables that its game reports.

mod change;
mod guard;
mod poll;
mod values;

use rustc_hash::FxHashMap;
use statescope_core::{Record, RuleId};

pub(crate) use self::change::{explain_change, refusals};
pub(crate) use self::guard::Guard;
pub(crate) use self::poll::poll;

/// What is remembered of one machine's rules.
#[derive(Debug, Default)]
pub(crate) struct DerivedState {
    /// The rules that the game chose, and whose changes of state are still to come.
    pub waiting: Vec<RuleId>,
    /// The rule whose guard held for the last event, and the values that it read.
    pub event_guard: Option<(RuleId, Vec<Record>)>,
    polled: FxHashMap<RuleId, poll::PollResult>,
}
