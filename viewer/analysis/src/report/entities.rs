//! The entities that a report mentions, by the names of their machines.

use std::sync::Arc;

use statescope_core::{Entity, Literal};

use super::{Effect, EventReport, FrameReport};

fn entity(value: &Literal) -> Option<Entity> {
    if let Literal::Entity(entity) = *value { Some(entity) } else { None }
}

impl FrameReport {
    /// Those in its variables, events and chain, each once.
    pub fn entities(&self) -> Vec<Entity> {
        let vars = self.before.memory.vars().iter().chain(self.machine.snapshot.memory.vars());
        let mut entities: Vec<Entity> = vars.filter_map(|value| value.entity()).collect();
        let of_fields =
            |fields: &'_ [(String, Literal)]| fields.iter().filter_map(|(_, value)| entity(value)).collect::<Vec<_>>();
        for event in &self.events {
            entities.extend(event.sender.map(|sender| sender.entity).into_iter().chain(of_fields(&event.fields)));
        }
        for effect in &self.chain {
            match effect {
                Effect::Set(_, value) => entities.extend(entity(value)),
                Effect::Call(_, params) => entities.extend(of_fields(params)),
                Effect::Send { to, fields, .. } => entities.extend(to.iter().copied().chain(of_fields(fields))),
                _ => {}
            }
        }
        entities.sort_unstable();
        entities.dedup();
        entities
    }

    /// Looks up the machine of each entity. A report is of one machine, so it cannot know them by itself.
    pub fn name_entities(&mut self, name: impl Fn(Entity) -> Option<Arc<str>>) {
        for tick in &mut self.ticks {
            tick.report.name_entities(&name as &dyn Fn(Entity) -> _);
        }
        self.entity_names = self.entities().into_iter().filter_map(|entity| Some((entity, name(entity)?))).collect();
        for remark in &mut self.remarks {
            for (entity, name) in &self.entity_names {
                *remark = remark.replace(&entity.to_string(), name);
            }
        }
    }

    /// The name of the machine that is this entity, if one is.
    pub fn entity_name(&self, entity: Entity) -> Option<&str> {
        let index = self.entity_names.binary_search_by_key(&entity, |(other, _)| *other).ok()?;
        Some(&self.entity_names[index].1)
    }

    /// A value as text, with a machine's name for its entity.
    pub fn value_text(&self, value: &Literal) -> String {
        entity(value).and_then(|entity| self.entity_name(entity)).map_or_else(|| value.to_string(), str::to_owned)
    }

    /// Who sent an event: a machine's name, or else the entity.
    pub fn sender_text(&self, event: &EventReport) -> Option<String> {
        event.sender.map(|sender| self.value_text(&sender.entity.into()))
    }
}
