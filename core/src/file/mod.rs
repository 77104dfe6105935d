//! Chart files, and scripts that run a chart without a game.
//!
//! Text goes in; the caller reads the file.

mod command;
mod declare;
mod definition;
mod differences;
mod draw_only;
mod infer;
#[cfg(feature = "json")]
mod json;
mod line_index;
mod loader;
mod rehearsal;
mod script;
#[cfg(feature = "scxml")]
mod scxml;
mod terms;

use std::borrow::Cow;
use std::sync::Arc;

pub use self::command::Command;
pub use self::rehearsal::{FrameSummary, Rehearsal, StepCollector};
pub use self::script::Script;
use crate::{BuildError, Chart, Nanos, Position, Problem, ProblemKind};

/// The size of the largest chart file or script, in bytes.
pub const MAX_BYTES: usize = 64 << 20;

/// A list of warnings or of unsupported constructs stops growing at this length.
pub const MAX_PROBLEMS: usize = 100;

/// A loaded chart file. It can always be drawn, and can run unless it holds something unsupported.
#[derive(Clone, Debug)]
pub struct ChartFile {
    /// Likely mistakes that do not stop the chart from running, in the file's order.
    pub warnings: Vec<Problem>,
    /// What stops it from running, in the file's order: scripts, `invoke`, expressions that do not check.
    pub unsupported: Vec<Problem>,
    chart: Arc<Chart>,
    /// A copy of `unsupported`, so that a caller who empties that list still cannot run the chart.
    refusal: Result<(), BuildError>,
}

impl ChartFile {
    fn new(chart: Arc<Chart>, mut warnings: Vec<Problem>, mut unsupported: Vec<Problem>) -> Self {
        for problems in [&mut warnings, &mut unsupported] {
            problems.sort_by_key(|problem| problem.position);
            problems.truncate(MAX_PROBLEMS);
        }
        Self { refusal: BuildError::check(unsupported.clone()), warnings, unsupported, chart }
    }

    /// Loads JSON in the shape of an XState machine config.
    ///
    /// ```
    /// use statescope_core::{Machine, file::ChartFile};
    ///
    /// let text = r#"{"id": "Door", "initial": "Shut", "states": {"Shut": {"on": {"Push": "Open"}}, "Open": {}}}"#;
    /// let mut door = Machine::new(&ChartFile::from_json(text)?.runnable()?);
    /// door.dispatch("Push", &mut ())?;
    /// assert_eq!(door.paths(), ["Open"]);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    #[cfg(feature = "json")]
    pub fn from_json(text: &str) -> Result<Self, BuildError> {
        json::load(&plain_text(text)?)
    }

    /// Loads an SCXML document.
    #[cfg(feature = "scxml")]
    pub fn from_scxml(text: &str) -> Result<Self, BuildError> {
        scxml::load(&plain_text(text)?)
    }

    /// The chart, to look at. If it cannot run, its guards and unsupported actions are only labels.
    pub fn drawing(&self) -> &Arc<Chart> {
        &self.chart
    }

    /// The chart, to run; or the line and construct of what stops it from running.
    pub fn runnable(&self) -> Result<Arc<Chart>, BuildError> {
        self.refusal.clone().map(|()| Arc::clone(&self.chart))
    }
}

const START: Position = Position { line: 1, column: 1 };

/// A file's text without its byte order mark, and with `\n` for every kind of line end. Fails if it is too large.
pub fn plain_text(text: &str) -> Result<Cow<'_, str>, Problem> {
    if text.len() > MAX_BYTES {
        let message = format!("the file is too large: the limit is {} MiB", MAX_BYTES >> 20);
        return Err(Problem::new(message).with_kind(ProblemKind::OverLimit).at("", Some(START)));
    }
    let text = text.strip_prefix('\u{feff}').unwrap_or(text);
    Ok(if text.contains('\r') { text.replace("\r\n", "\n").replace('\r', "\n").into() } else { text.into() })
}

/// A number of milliseconds, 0 or more.
fn millis(text: &str) -> Option<Nanos> {
    text.trim().parse().ok().filter(|millis: &f64| millis.is_finite() && *millis >= 0.0).map(Nanos::from_millis)
}
