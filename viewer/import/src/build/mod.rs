//! What importers build a trace with.

mod chart;
mod machine;
mod trace;
mod warnings;

pub(crate) use self::chart::{GrowingChart, LimitReached, flatten, names};
pub(crate) use self::machine::{ForeignMachine, OfferedEvent, RuleAttempt};
pub(crate) use self::trace::{ChartIndex, PendingSnapshot, TraceBuilder};
pub(crate) use self::warnings::Warnings;
