use std::sync::Arc;

use statescope_core::Chart;

use crate::Pattern;

/// What the user adds to another engine's trace or log.
#[derive(Clone, Debug, Default)]
pub struct ReadOptions {
    /// The charts that its machines run. A machine joins the first that fits.
    pub charts: Vec<JoinedChart>,
    /// Which lines of a log are transitions. Without one, the content decides the format.
    pub pattern: Option<Pattern>,
}

/// A chart from a file, to join to the machines that run it.
#[derive(Clone, Debug)]
pub struct JoinedChart {
    /// Its states and rules.
    pub chart: Arc<Chart>,
    /// The name of its machines, or of their chart. Without one, it fits each machine that begins in one of its states.
    pub machine: Option<String>,
}
