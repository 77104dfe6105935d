use std::sync::Arc;

use statescope_core::{Nanos, Record};
use statescope_trace::{Frame, MachineId, Outline};

use super::entry::MachineSnapshot;

/// Takes what comes out of the queue, in the order of the trace.
pub(crate) trait Sink {
    /// The frame that was begun last.
    fn current_frame(&self) -> Frame;
    fn begin_frame(&mut self, frame: Frame, time: Nanos);
    fn snapshot(&mut self, id: MachineId, snapshot: MachineSnapshot);
    /// Takes at least one of a machine's next records. Those that it leaves are offered again.
    fn records(&mut self, id: MachineId, records: impl Iterator<Item = Record>);
    fn destroyed(&mut self, id: MachineId);
    fn note(&mut self, text: &str);
    fn outline(&mut self, outline: &Outline);
    /// The queue overflowed, so every machine is unknown until its next snapshot.
    fn gap(&mut self);
    /// A machine was created, and its first snapshot was lost.
    fn unknown(&mut self, id: MachineId, name: Arc<str>);
}
