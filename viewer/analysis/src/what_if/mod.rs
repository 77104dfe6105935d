//! What an edit of a chart, or of an input, would have changed.
//!
//! The recorded inputs run on the edited chart, with the real engine and without the game. That is certain up to and
//! including the first frame in which the game could have seen a difference; after it the game would have reacted.
//!
//! ```no_run
//! use statescope_analysis::{Trace, what_if::WhatIf};
//!
//! let trace = Trace::open("run.sstrace")?;
//! let mut what_if = WhatIf::default();
//! what_if.set_constant(&trace, "BUFFER", "144")?;
//! for machine in what_if.changes(&trace) {
//!     println!("{}: {} moments change", machine.name, machine.moments.len());
//! }
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod chart_map;
mod edits;
mod fixes;
mod pass;
mod replayed;
mod results;
mod runner;
mod setting;
mod sweep;

use std::collections::BTreeMap;
use std::ops::RangeInclusive;
use std::sync::Arc;

use statescope_core::{Chart, Literal};
use statescope_trace::{Frame, MachineId};

pub use self::fixes::{Fix, fixes};
use self::pass::Pass;
pub use self::results::{MachineChanges, Moment, OpenQuestion};
pub use self::setting::{Change, Setting, Site, edited};
pub use self::sweep::{Sweep, SweepRow};
use crate::trace::first_engines;
use crate::{MachineFilter, Trace, clip};

/// An edit to try on a recording.
#[derive(Clone, Debug)]
pub struct WhatIf {
    /// Each chart of the trace that is edited, and what takes its place. If there is none, every machine runs again as it was.
    pub charts: Vec<(Arc<Chart>, Arc<Chart>)>,
    /// Changes of what the game gave a machine.
    pub inputs: Vec<InputEdit>,
    /// The machines that run again. The others stay as recorded.
    pub machines: MachineFilter,
    /// The edit takes effect in the first of these frames.
    pub frames: RangeInclusive<Frame>,
    /// By name, what a guard in code answers where the recording did not ask it.
    pub assumed: BTreeMap<String, bool>,
}

/// A change of what the game gave one machine in one frame.
#[derive(Clone, Debug, PartialEq)]
#[allow(missing_docs)]
pub struct InputEdit {
    pub machine: MachineId,
    pub frame: Frame,
    pub change: InputChange,
}

/// How an input is changed. To move an event, leave it out of one frame and send it in another.
#[derive(Clone, Debug, PartialEq)]
pub enum InputChange {
    /// The first event of this name that the game sent in the frame is left out.
    Omit(String),
    /// This event is sent before the frame's first call, with these fields.
    Send(String, Vec<(String, Literal)>),
    /// This variable is set before each of the frame's steps.
    Set(String, Literal),
}

impl Default for WhatIf {
    fn default() -> Self {
        Self {
            charts: Vec::new(),
            inputs: Vec::new(),
            machines: MachineFilter::default(),
            frames: Frame::ALL,
            assumed: BTreeMap::new(),
        }
    }
}

impl WhatIf {
    /// Why the machines that a trace begins with cannot run again, if none of them can.
    pub fn refusal(trace: &Trace) -> Option<&'static str> {
        let refusals: Option<Vec<_>> = first_engines(trace).into_iter().map(pass::refusal).collect();
        refusals?.pop()
    }

    /// Every moment that the edit changes, for each of its machines, in order of creation.
    ///
    /// After each difference the machine starts again from its recorded state, so each moment is exact.
    pub fn changes(&self, trace: &Trace) -> Vec<MachineChanges> {
        Pass::new(self, trace, *Frame::ALL.end()).run().0
    }

    /// The other history, as a simulated trace. A note marks the frame from which each machine is no longer certain.
    pub fn history(&self, trace: &Trace) -> Trace {
        let (_, history) = Pass::new(self, trace, *Frame::ALL.start()).with_history().run();
        let history = history.unwrap_or_default();
        if self.frames == Frame::ALL { history } else { clip(&history, self.frames.clone(), &MachineFilter::default()) }
    }
}
