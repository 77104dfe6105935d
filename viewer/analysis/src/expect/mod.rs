//! Expected against actual.
//!
//! A game's own tests can check a recording without the window:
//!
//! ```no_run
//! use statescope_analysis::{Trace, expect};
//!
//! let trace = Trace::open("run.sstrace")?;
//! let expectations = expect::Expectations::open("run.expect.json")?;
//! let results = expect::check(&trace, &expectations.list)?;
//! assert!(results.passed(), "{results}");
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod align;
mod bind;
mod capture;
mod catalog;
mod checker;
mod event_checks;
mod file;
mod invariants;
mod path_checks;
mod results;

pub use align::{Level, Match, align, align_path};
pub use capture::{from_machines, from_range};
pub use checker::{IncrementalCheck, check, check_frames};
pub use file::{Expectation, Expectations};
pub use results::{Compared, Mismatch, Results, Standing, Tally};
