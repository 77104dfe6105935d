//! Runs a chart file with no game, and records it.

use std::path::Path;
use std::sync::Arc;

use statescope_core::file::{ChartFile, Command, Rehearsal};
use statescope_core::{Chart, Record, SendError, Snapshot};
use statescope_import::InputErrorKind;
use statescope_import::charts::{ChartFormat, ChartOptions, project_clips};
use statescope_trace::format::{Block, Encoder, RunInfo};
use statescope_trace::{Engine, Frame, MachineId};

use crate::{InputError, read_text};

/// Whether a file's name says that it is a chart, and not a trace.
pub fn is_chart(path: &Path) -> bool {
    ["json", "scxml", "xml"].iter().any(|ending| has_extension(path, ending)) || ChartFormat::of(path).is_some()
}

fn has_extension(path: &Path, ending: &str) -> bool {
    path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case(ending))
}

/// Loads a chart file in the format that its name says, and else as JSON.
pub fn open_chart(path: &Path) -> Result<ChartFile, InputError> {
    open_machine(path, None)
}

/// The same, and from a file that holds several state machines, the one with this name.
pub fn open_machine(path: &Path, machine: Option<&str>) -> Result<ChartFile, InputError> {
    if let Some(format) = ChartFormat::of(path) {
        let text = read_text(path).map_err(|mut error| {
            if error.kind == InputErrorKind::NotText && !error.why.starts_with("line ") {
                error.why = format.not_text().to_string();
            }
            error
        })?;
        let name = path.file_stem().unwrap_or_default().to_string_lossy();
        let options = ChartOptions { name: &name, machine, clips: &|guids| project_clips(path, guids) };
        return format.read(&text, &options).map_err(InputError::of(path));
    }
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
