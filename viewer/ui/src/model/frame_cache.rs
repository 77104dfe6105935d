use egui::Context;
use statescope_analysis::{FrameReader, MachineAtFrame};
use statescope_core::Nanos;
use statescope_trace::{Frame, MachineId};

use super::Run;
use crate::task::CachedQuery;

/// Caches the report of one machine in one frame.
#[derive(Default)]
pub struct FrameCache {
    reader: FrameReader,
    ahead: CachedQuery<MachineId, FrameReader>,
    /// The run, its revision, the machine and the frame.
    key: Option<(u64, u64, MachineId, Frame)>,
    read: Option<(MachineAtFrame, Nanos)>,
}

impl FrameCache {
    /// Prepares a machine's frames in the background. Only for a run that does not grow.
    pub fn read_ahead(&mut self, ctx: &Context, run: &Run, machine: MachineId) {
        self.ahead.get(ctx, run, machine, FrameReader::ahead);
    }

    /// The machine in that frame, and the game's time there.
    pub fn get(&mut self, run: &Run, machine: MachineId, frame: Frame) -> &(MachineAtFrame, Nanos) {
        let key = (run.key, run.revision, machine, frame);
        match self.key.replace(key) {
            Some(old) if old == key => {}
            Some((old_run, ..)) if old_run == run.key => self.read = None,
            _ => (self.reader, self.ahead, self.read) = Default::default(),
        }
        self.read.get_or_insert_with(|| {
            let ready = self.ahead.answer().and_then(|ahead| ahead.peek(&run.trace, machine, frame));
            let mut read = ready.unwrap_or_else(|| self.reader.read(&run.trace, machine, frame));
            if let MachineAtFrame::Known(report) = &mut read.0 {
                report.is_unfinished = !run.between_frames && run.trace.unfinished_frame() == Some(frame);
                report.name_entities(|entity| run.overview.lane_of_entity(entity, frame).map(|lane| lane.name.clone()));
            }
            read
        })
    }
}
