//! What a Statescope trace is, for the recorder that writes one and for everything that reads one.
//!
//! - [`format`](mod@format) turns records into blocks, and blocks into calls on a [`Visitor`].
//! - [`steps`] reads the causes out of a machine's records.
//! - [`replay`] runs a machine again on the inputs in its records.
//! - [`Transitions`] and [`BreakpointWatcher`] are visitors that the recorder and the debugger share.
//!
//! Nothing here starts a thread, reads a clock or opens a file.

#![warn(missing_docs)]

mod breakpoint;
mod breakpoint_watcher;
mod condition;
pub mod format;
mod guard_values;
mod ids;
mod outline;
mod reading_labels;
pub mod replay;
pub mod steps;
mod transitions;
mod world;

pub use breakpoint::{Breakpoint, Hit, When};
pub use breakpoint_watcher::BreakpointWatcher;
pub use condition::Condition;
pub use guard_values::GuardValues;
pub use ids::{ChartId, Frame, MachineId};
pub use outline::{Outline, Up};
pub use reading_labels::ReadingLabels;
pub use steps::Cause;
pub use transitions::{Transition, Transitions};
pub use world::{Engine, Gap, Replica, SnapshotReason, UnknownMachine, Visitor, World};
