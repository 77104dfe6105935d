//! A part of a trace that stands alone.

use std::ops::RangeInclusive;
use std::sync::Arc;

use statescope_core::{Nanos, Record};
use statescope_trace::format::Encoder;
use statescope_trace::{Frame, Gap, Outline, Replica, SnapshotReason, UnknownMachine, Visitor, World};

use crate::facts::Timestamp;
use crate::{MachineFilter, Trace};

/// Some frames of some machines, as a trace of their own that keeps its frame numbers and machines' ids.
///
/// It is whole for its frames, except where the trace is not. It is [empty](Trace::is_empty) if the trace has none of those frames.
pub fn clip(trace: &Trace, frames: RangeInclusive<Frame>, machines: &MachineFilter) -> Trace {
    let mut clipper = Clipper {
        frames: frames.clone(),
        machines,
        encoder: Encoder::default(),
        inside: false,
        latest: None,
        before: Vec::new(),
        unknown_before: Vec::new(),
        open_gap: (trace.lacks_first_blocks() && frames.start() <= trace.frames().start()).then_some(Gap::NotKept),
    };
    trace.replay(frames.clone(), &mut clipper);
    trace.rewritten(clipper.encoder, *frames.end())
}

impl Trace {
    /// What `encoder` wrote of this run up to frame `last`, as a trace. It is closed unless this one breaks off by then.
    pub(crate) fn rewritten(&self, mut encoder: Encoder, last: Frame) -> Self {
        encoder.flush();
        let mut trace = Self::new(self.run.clone());
        encoder.take_blocks().for_each(|block| trace.push(block));
        if let Some(error) = encoder.take_error() {
            self.warn(error.to_string());
        }
        if self.is_closed() || last < *self.frames().end() {
            trace.close();
        }
        trace
    }
}

struct Clipper<'a> {
    frames: RangeInclusive<Frame>,
    machines: &'a MachineFilter,
    encoder: Encoder,
    inside: bool,
    latest: Option<Timestamp>,
    /// The machines as the last frame before the clip leaves them.
    before: Vec<Replica>,
    unknown_before: Vec<UnknownMachine>,
    /// A gap that the clip begins in.
    open_gap: Option<Gap>,
}

impl Clipper<'_> {
    fn begin(&mut self, frame: Frame, time: Nanos) {
        self.encoder.frame(frame, time);
        if let Some(why) = self.open_gap.take() {
            self.encoder.gap(why);
        }
        for machine in std::mem::take(&mut self.before) {
            self.add_snapshot(&machine, SnapshotReason::Keyframe);
        }
        for machine in std::mem::take(&mut self.unknown_before) {
            self.add_unknown(&machine);
        }
    }

    fn add_unknown(&mut self, machine: &UnknownMachine) {
        if self.machines.matches(&machine.name) {
            self.encoder
                .unknown_since(UnknownMachine { since: machine.since.max(*self.frames.start()), ..machine.clone() });
        }
    }

    fn add_snapshot(&mut self, machine: &Replica, reason: SnapshotReason) {
        if self.machines.matches(&machine.name) {
            let Replica { id, name, chart, engine, snapshot, .. } = machine;
            self.encoder.snapshot(*id, Arc::clone(name), chart, *engine, snapshot.clone(), reason);
        }
    }
}

impl Visitor for Clipper<'_> {
    fn begin_frame(&mut self, frame: Frame, time: Nanos) {
        let (now, first, last) = (Timestamp { frame, time }, *self.frames.start(), *self.frames.end());
        // An end of the clip may be a frame that the trace skips.
        if let Some(before) = self.latest.replace(now).filter(|_| first <= last) {
            for end in [first, last].into_iter().filter(|&end| before.frame < end && end < frame) {
                self.begin(end, before.time_between(now, end));
            }
        }
        self.inside = self.frames.contains(&frame);
        if self.inside {
            self.begin(frame, time);
        }
    }

    fn end_frame(&mut self, world: &World) {
        let first = *self.frames.start();
        if world.frame < first && first <= world.until.plus(1) {
            self.before = world.machines().cloned().collect();
            self.unknown_before = world.unknown_machines().cloned().collect();
        }
    }

    fn snapshot(&mut self, machine: &Replica, reason: SnapshotReason) {
        self.open_gap = None;
        if self.inside && (reason != SnapshotReason::Keyframe || self.encoder.machine(machine.id).is_none()) {
            self.add_snapshot(machine, reason);
        }
    }

    #[inline]
    fn record(&mut self, machine: &Replica, record: Record) {
        // The encoder passes over the machines that have had no snapshot.
        if self.inside {
            self.encoder.record(machine.id, record);
        }
    }

    fn destroyed(&mut self, machine: &Replica) {
        if self.inside {
            self.encoder.destroyed(machine.id);
        }
    }

    fn gap(&mut self, _: &World, why: Gap) {
        if self.inside {
            self.encoder.gap(why);
        } else if why != Gap::NotKept {
            self.open_gap = Some(why);
        }
    }

    fn lost(&mut self, machine: &Replica, why: Gap) {
        if self.inside && self.machines.matches(&machine.name) {
            self.encoder.unknown(machine.id, Arc::clone(&machine.name), why);
        }
    }

    fn unknown(&mut self, machine: &UnknownMachine) {
        if self.inside {
            self.add_unknown(machine);
        }
    }

    fn unknown_destroyed(&mut self, machine: &UnknownMachine) {
        if self.inside {
            self.encoder.destroyed(machine.id);
        }
    }

    fn note(&mut self, text: &str) {
        if self.inside {
            self.encoder.note(text);
        }
    }

    fn outline(&mut self, outline: &Outline) {
        if self.latest.is_none_or(|now| now.frame <= *self.frames.end()) {
            self.encoder.outline(outline);
        }
    }
}
