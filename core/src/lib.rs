//! Hierarchical state machines for games, built to be debugged.
//!
//! - [`State`] builds a [`Chart`]: a tree of states and their rules, as plain data.
//! - A [`Machine`] is one running instance of a chart.
//! - [`Code`] binds the game's types and closures to a chart; an [`Actor`] is a machine with them.
//! - An [`Observer`], such as the recorder's tap, receives every [`Record`] of what a machine did.
//!
//! Nothing here reads a clock, a file or a random number: the same inputs give the same run.

#![warn(missing_docs)]

pub mod blend;
mod builder;
mod chart;
mod code;
pub mod def;
mod error;
pub mod expr;
#[cfg(any(feature = "json", feature = "scxml"))]
pub mod file;
mod fit;
mod handle;
mod host;
mod ids;
pub mod limits;
mod machine;
mod mailbox;
pub mod memory;
mod names;
mod observer;
pub mod order;
mod origin;
mod record;
mod save;
mod shape;
mod snapshot;
mod time;
pub mod typed;
mod value;

pub use builder::{Invoke, Rule, State, Tunable, pop, push, stay, to};
pub use chart::{Chart, NodeOp, Timer, TreeNode};
pub use code::{Actor, Behaviour, Checkpoint, Code, Context, Hooks, Program, Table};
pub use def::{Action, Depth, Node};
pub use error::{BuildError, Details, Position, Problem, ProblemKind, closest};
pub use expr::Cmp;
pub use handle::{EventHandle, NameKey, StateHandle, Var, VarKey};
pub use host::Host;
pub use ids::{CandidateNo, Entity, EventId, EventKind, MessageNo, NodeId, RuleId, StateId, Symbol, VarId};
pub use machine::{Cx, EventKey, Machine, Payload, Probe, SendError, StateKey};
pub use mailbox::{DeliveryReport, Mailbox};
pub use memory::{Leaves, Life, Message, Sender, Waiting};
pub use observer::{Intervention, Observer};
pub use origin::{Asker, Callback, Origin};
pub use record::{Answer, Delivery, Fate, Loss, Record, Status, Wait};
pub use save::Saved;
pub use shape::{Shape, ShapeKind, Vector};
pub use snapshot::{Active, Snapshot};
#[cfg(feature = "derive")]
pub use statescope_derive::{Events, States, Symbols, Vars};
pub use time::{Nanos, ms};
pub use value::{Literal, Scalar, Type, Value};

/// The manual's examples are tests. Nothing else reads these files, so the package builds without them.
#[cfg(doctest)]
mod manual {
    #[doc = include_str!("../../docs/guide.md")]
    struct Guide;
    #[doc = include_str!("../../docs/semantics.md")]
    struct Semantics;
    #[doc = include_str!("../../docs/expressions.md")]
    struct Expressions;
}
