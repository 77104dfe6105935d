//! Charts and machines, through the public API.

mod properties;
mod random;
