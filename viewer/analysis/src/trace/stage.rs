//! Runs a chart file with no game, and records it.

use std::path::Path;
use std::sync::Arc;

use statescope_core::file::{ChartFile, Command, Rehearsal};
use statescope_core::{Chart, Record, SendError, Snapshot};
use statescope_trace::format::{Block, Encoder, RunInfo};
use statescope_trace::{Engine, Frame, MachineId};

use crate::{InputError, read_text};

/// Whether a file's name says that it is a chart, and not a trace.
pub fn is_chart(path: &Path) -> bool {
    ["json", "scxml", "xml"].iter().any(|ending| has_extension(path, ending))
}

fn has_extension(path: &Path, ending: &str) -> bool {
    path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case(ending))
}

/// Loads a chart file: SCXML if its name says so, else JSON.
pub fn open_chart(path: &Path) -> Result<ChartFile, InputError> {
    let is_xml = has_extension(path, "scxml") || has_extension(path, "xml");
    let load = if is_xml { ChartFile::from_scxml } else { ChartFile::from_json };
    load(&read_text(path)?).map_err(InputError::of(path))
}

/// A [`Rehearsal`] whose frames become the blocks of a trace.
#[derive(Debug)]
pub struct Stage {
    rehearsal: Rehearsal<Vec<Record>>,
    encoder: Encoder,
}

impl Stage {
    /// The one machine, which is named after its chart.
    pub const MACHINE: MachineId = MachineId(0);

    /// Starts a machine, which is frame 0.
    pub fn new(chart: &Arc<Chart>) -> Self {
        let mut stage = Self { rehearsal: Rehearsal::new(chart, Vec::new()), encoder: Encoder::default() };
        stage.encoder.snapshot(
            Self::MACHINE,
            chart.name().into(),
            chart,
            Engine::Native,
            Snapshot::new(chart),
            statescope_trace::SnapshotReason::Attached,
        );
        stage.end_frame();
        stage
    }

    /// What its trace is of.
    pub fn run_info(&self) -> RunInfo {
        RunInfo { game: self.rehearsal.machine().chart().name().to_owned(), simulated: true, ..RunInfo::default() }
    }

    /// The machine and its stand-ins.
    pub fn rehearsal(&self) -> &Rehearsal<Vec<Record>> {
        &self.rehearsal
    }

    /// Does one command. What comes before a tick or a dispatch belongs to that one's frame.
    pub fn apply(&mut self, command: &Command) -> Result<(), SendError> {
        let applied = self.rehearsal.apply(command);
        if command.begins_frame() {
            self.end_frame();
        }
        applied
    }

    fn end_frame(&mut self) {
        self.encoder.frame(Frame(self.rehearsal.frame_number()), self.rehearsal.machine().memory().now());
        self.rehearsal.observer_mut().drain(..).for_each(|record| _ = self.encoder.record(Self::MACHINE, record));
    }

    /// The blocks of the frames since the last call.
    pub fn take_blocks(&mut self) -> Vec<Block> {
        self.encoder.flush();
        self.encoder.take_blocks().collect()
    }
}
