//! Which machine an entity is.

use std::sync::Arc;

use rustc_hash::FxHashMap;
use statescope_core::{Entity, Nanos, Record};
use statescope_trace::{Frame, MachineId, Replica, SnapshotReason, Visitor};

use crate::Trace;
use crate::report::FrameReport;

/// The machine that is an entity.
pub(crate) type EntityMachine = (MachineId, Arc<str>);

/// Gives reports of `frame` the names of the entities that they mention.
pub(super) fn name_entities(trace: &Trace, frame: Frame, reports: Vec<&mut FrameReport>) {
    let machines = trace.entity_machines(frame, reports.iter().flat_map(|report| report.entities()).collect());
    for report in reports {
        report.name_entities(|entity| machines.get(&entity).map(|(_, name)| Arc::clone(name)));
    }
}

impl Trace {
    /// The machines that were these entities in `frame`. One may be gone by then, so this searches back until it has all.
    pub(crate) fn entity_machines(&self, frame: Frame, mut wanted: Vec<Entity>) -> FxHashMap<Entity, EntityMachine> {
        let (mut found, end) = (FxHashMap::default(), self.blocks_for(frame..=frame).end);
        for segment in self.segments().take_while(|segment| segment.start < end).collect::<Vec<_>>().into_iter().rev() {
            if wanted.is_empty() {
                break;
            }
            let mut entities = EntityNames { last: frame, now: Frame(0), names: FxHashMap::default() };
            self.replay_blocks(segment, &mut entities);
            wanted.retain(|entity| {
                entities.names.get(entity).map(|machine| found.insert(*entity, machine.clone())).is_none()
            });
        }
        found
    }
}

/// The machine that was each entity last, up to a frame.
struct EntityNames {
    last: Frame,
    now: Frame,
    names: FxHashMap<Entity, EntityMachine>,
}

impl EntityNames {
    fn add(&mut self, entity: Entity, machine: &Replica) {
        if self.now <= self.last {
            self.names.insert(entity, (machine.id, Arc::clone(&machine.name)));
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
