//! Random access to frames, by replaying from the keyframe before.

use std::collections::VecDeque;

use statescope_core::Nanos;
use statescope_recorder::{Frame, MachineId};

use crate::report::FrameReport;
use crate::tape::{Tape, Tapes};
use crate::{MachineFilter, Trace};

/// A machine in a frame, or why there is nothing to show.
#[derive(Clone, Debug)]
pub enum Moment {
    /// All that it did.
    Known(Box<FrameReport>),
    /// Records are missing, and it has not been told of since.
    AfterGap,
    /// It has not been created, or was destroyed.
    Absent,
}

impl Moment {
    /// The report, if there is one.
    pub fn report(&self) -> Option<&FrameReport> {
        if let Self::Known(report) = self { Some(report) } else { None }
    }
}

impl Trace {
    /// The named machines that exist in `frame` or were lost in a gap before it, in order of creation.
    pub fn moments(&self, frame: Frame, machines: &MachineFilter) -> Vec<(String, Moment)> {
        self.moments_by_id(frame, machines).into_iter().map(|(_, name, moment)| (name, moment)).collect()
    }

    /// The same, with each machine's id.
    pub fn moments_by_id(&self, frame: Frame, machines: &MachineFilter) -> Vec<(MachineId, String, Moment)> {
        let tapes = Tape::collect(self, self.blocks_for(frame..=frame), |machine, _| machines.matches(&machine.name));
        let moments = tapes
            .machines
            .iter()
            .filter_map(|(id, tape)| Some((*id, tape.first()?.1.name.to_string(), tape.moment(frame))));
        moments.filter(|(.., moment)| !matches!(moment, Moment::Absent)).collect()
    }
}

/// Reads frames of one machine at a time, and keeps the last few segments so that scrubbing is cheap.
#[derive(Debug, Default)]
pub struct Reader {
    /// By machine, the number of the first block, and how many blocks.
    recent: VecDeque<((MachineId, u32, usize), Tape)>,
}

impl Reader {
    const KEPT: usize = 64;

    /// A machine in a frame, and the game's time then. Always give one reader the same trace, which may grow.
    pub fn read(&mut self, trace: &Trace, machine: MachineId, frame: Frame) -> (Moment, Nanos) {
        // On to the next keyframe, so that the frame's neighbours need the same blocks.
        let mut blocks = trace.blocks_for(frame..=frame);
        blocks.end += trace.blocks()[blocks.end..].iter().take_while(|block| !block.header().begins_segment()).count();
        let key = (machine, trace.blocks().get(blocks.start).map_or(0, |block| block.header().number), blocks.len());
        let index = self.recent.iter().position(|(other, _)| *other == key).unwrap_or_else(|| {
            let Tapes { mut machines, blank } = Tape::collect(trace, blocks, |replica, _| replica.id == machine);
            self.recent.truncate(Self::KEPT - 1);
            self.recent.push_front((key, machines.remove(&machine).unwrap_or(blank)));
            0
        });
        let (_, tape) = &self.recent[index];
        (tape.moment(frame), tape.time(frame))
    }
}
