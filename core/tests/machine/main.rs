//! Charts and machines, through the public API.

mod allocations;
mod arbiter;
mod builder;
mod code;
mod events;
mod examples;
mod expressions;
mod handles;
mod hierarchy;
mod language;
mod layers;
mod limits;
mod mailbox;
mod properties;
mod pushdown;
mod random;
mod reload;
mod rig;
#[cfg(feature = "serde")]
mod save;
mod sleep;
mod timers;
mod trees;
#[cfg(feature = "derive")]
mod typed;
