use std::sync::Arc;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use statescope_core::Entity;
use statescope_trace::{Frame, MachineId};

/// A machine, with its name.
pub type NamedMachine = (MachineId, Arc<str>);

/// The machines that have been each entity, and from when.
#[derive(Clone, Debug, Default)]
pub struct Entities(FxHashMap<Entity, SmallVec<[(Frame, NamedMachine); 1]>>);

impl Entities {
    pub(super) fn add(&mut self, entity: Entity, since: Frame, (id, name): (MachineId, &Arc<str>)) {
        let machines = self.0.entry(entity).or_default();
        if machines.last().is_none_or(|(_, (last, _))| *last != id) {
            machines.push((since, (id, Arc::clone(name))));
        }
    }

    pub(super) fn append(&mut self, later: &Self) {
        for (&entity, machines) in &later.0 {
            machines.iter().for_each(|(since, (id, name))| self.add(entity, *since, (*id, name)));
        }
    }

    pub(super) fn retain(&mut self, is_kept: impl Fn(MachineId) -> bool) {
        self.0.retain(|_, machines| {
            machines.retain(|(_, (id, _))| is_kept(*id));
            !machines.is_empty()
        });
    }

    /// The machine that was an entity last, up to a frame.
    pub fn machine(&self, entity: Entity, frame: Frame) -> Option<&NamedMachine> {
        self.0.get(&entity)?.iter().rfind(|(since, _)| *since <= frame).map(|(_, machine)| machine)
    }

    /// The first frame that shows that machine as the entity.
    pub fn since(&self, entity: Entity, frame: Frame) -> Option<Frame> {
        self.0.get(&entity)?.iter().map(|(since, _)| *since).rfind(|since| *since <= frame)
    }

    /// That machine's name, or else the entity's number.
    pub fn name(&self, entity: Entity, frame: Frame) -> String {
        self.machine(entity, frame).map_or_else(|| entity.to_string(), |(_, name)| name.to_string())
    }
}
