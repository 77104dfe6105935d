//! Which machine sent an event.

use std::sync::Arc;

use rustc_hash::FxHashMap;
use statescope_core::{Entity, Nanos, Record};
use statescope_trace::{Frame, Replica, SnapshotReason, Visitor};

use crate::Trace;
use crate::report::EventReport;

/// Gives events of `frame` their senders' names. A sender may be gone by then, so this searches back until it has all.
pub(super) fn name_senders(trace: &Trace, frame: Frame, mut events: Vec<&mut EventReport>) {
    events.retain(|event| event.sender.is_some());
    let end = trace.blocks_for(frame..=frame).end;
    for segment in trace.segments().take_while(|segment| segment.start < end).collect::<Vec<_>>().into_iter().rev() {
        if events.is_empty() {
            return;
        }
        let mut entities = EntityNames { last: frame, now: Frame(0), names: FxHashMap::default() };
        trace.replay_blocks(segment, &mut entities);
        events.retain_mut(|event| {
            event.sender_name = event.sender.and_then(|sender| entities.names.get(&sender.entity).cloned());
            event.sender_name.is_none()
        });
    }
}

/// The machine that was each entity last, up to a frame.
struct EntityNames {
    last: Frame,
    now: Frame,
    names: FxHashMap<Entity, Arc<str>>,
}

impl EntityNames {
    fn add(&mut self, entity: Entity, machine: &Replica) {
        if self.now <= self.last || !self.names.contains_key(&entity) {
            self.names.insert(entity, Arc::clone(&machine.name));
        }
    }
}

impl Visitor for EntityNames {
    fn begin_frame(&mut self, frame: Frame, _: Nanos) {
        self.now = frame;
    }

    fn snapshot(&mut self, machine: &Replica, _: SnapshotReason) {
        if let Some(entity) = machine.snapshot.memory.entity() {
            self.add(entity, machine);
        }
    }

    fn record(&mut self, machine: &Replica, record: Record) {
        if let Record::Identity { entity } = record {
            self.add(entity, machine);
        }
    }
}
