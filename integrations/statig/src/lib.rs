//! Shows [statig]'s state machines in Statescope: their states, rules, events and conditions.
//!
//! Put [`#[traced]`](traced) above `#[state_machine]`, and hand each machine to [`Scope::machine`].
//! `examples/hero.rs` is a whole program.

#[doc(hidden)]
pub mod hooks;
mod machine;
mod queue;
mod report;
mod scope;

pub use serde_json::json;
pub use statescope_statig_macro::traced;

pub use crate::machine::Traced;
pub use crate::scope::Scope;

/// A machine that has the [`traced`] attribute.
#[diagnostic::on_unimplemented(note = "put `#[statescope_statig::traced]` above the `#[state_machine]` of `{Self}`")]
pub trait Described: statig::blocking::IntoStateMachine {
    #[doc(hidden)]
    const CHART: hooks::Chart;

    #[doc(hidden)]
    fn index_of(state: &Self::State) -> usize;
}
