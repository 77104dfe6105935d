//! What importers build a trace with.

mod chart;
mod joining;
mod machine;
mod trace;
mod variables;
mod warnings;

pub(crate) use self::chart::{GrowingChart, LimitReached, flatten, has_names, kind_of, names};
pub(crate) use self::machine::{ForeignMachine, OfferedEvent, RuleAttempt, RuleOutcome};
pub(crate) use self::trace::{ChartIndex, PendingSnapshot, TraceBuilder};
pub(crate) use self::warnings::Warnings;

pub(crate) use self::variables::{VarUpdate, Variables};
