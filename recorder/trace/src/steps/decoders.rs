use rustc_hash::FxHashMap;
use statescope_core::Record;

use super::{StepDecoder, StepItem};
use crate::{MachineId, Replica};

/// A [`StepDecoder`] for each machine of a trace. It leaves out [`StepItem::Polled`].
#[derive(Clone, Debug, Default)]
pub struct StepDecoders {
    /// Of the machine that made the last record. Most calls end before another machine's begins.
    current: (MachineId, StepDecoder),
    interrupted: FxHashMap<MachineId, StepDecoder>,
}

impl StepDecoders {
    /// Decodes a machine's next record. `machine` is as it was just before that.
    #[inline(always)]
    pub fn decode(&mut self, machine: &Replica, record: Record, mut emit: impl FnMut(StepItem<'_>)) {
        if self.current.0 != machine.id {
            if !(self.current.1.is_idle() && self.interrupted.is_empty()) {
                self.switch_to(machine.id);
            }
            self.current.0 = machine.id;
        }
        self.current.1.decode(machine, record, &mut |item| {
            if !matches!(item, StepItem::Polled) {
                emit(item);
            }
        });
    }

    #[inline(never)]
    fn switch_to(&mut self, machine: MachineId) {
        let next = self.interrupted.remove(&machine).unwrap_or_default();
        let last = std::mem::replace(&mut self.current.1, next);
        if !last.is_idle() {
            self.interrupted.insert(self.current.0, last);
        }
    }

    /// Forgets the call under way in a machine that was replaced, lost or destroyed.
    pub fn forget(&mut self, machine: MachineId) {
        if self.current.0 == machine {
            self.current.1 = StepDecoder::default();
        } else if !self.interrupted.is_empty() {
            self.interrupted.remove(&machine);
        }
    }
}
