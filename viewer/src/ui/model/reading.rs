use statescope_analysis::{Moment, Reader};
use statescope_core::Nanos;
use statescope_recorder::{Frame, MachineId};

use super::Run;

/// A machine in a frame, read again only when one of them changes.
#[derive(Default)]
pub struct Reading {
    reader: Reader,
    /// The run, its revision, the machine and the frame.
    key: Option<(u64, u64, MachineId, Frame)>,
    read: Option<(Moment, Nanos)>,
}

impl Reading {
    /// With the game's time in that frame.
    pub fn get(&mut self, run: &Run, machine: MachineId, frame: Frame) -> &(Moment, Nanos) {
        let key = (run.key, run.revision, machine, frame);
        match self.key.replace(key) {
            Some(old) if old == key => {}
            Some((old_run, ..)) if old_run == run.key => self.read = None,
            _ => (self.reader, self.read) = Default::default(),
        }
        self.read.get_or_insert_with(|| self.reader.read(&run.trace, machine, frame))
    }
}
