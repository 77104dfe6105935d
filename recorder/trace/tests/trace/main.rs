//! The format, the step decoder and the replay, on random charts with code.

mod format;
#[path = "../../../../core/tests/machine/random.rs"]
mod random;
mod replay;
mod steps;
mod support;
