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
mod layers;
mod limits;
mod properties;
mod pushdown;
mod random;
mod rig;
#[cfg(feature = "serde")]
mod save;
mod sleep;
mod timers;
mod trees;
