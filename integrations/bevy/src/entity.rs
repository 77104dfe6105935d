//! Bevy's entities as charts and traces hold them.

use bevy_ecs::entity::{Entity, EntityGeneration, EntityIndex};

/// An entity in a variable or a field: its generation in the high half, and its index in the low one.
///
/// Unlike `Entity::to_bits`, this shows `7v0` as 7 in the debugger.
pub type ChartEntity = statescope_core::Entity;

/// An entity, for a variable or a field.
pub fn to_chart_entity(entity: Entity) -> ChartEntity {
    statescope_core::Entity(u64::from(entity.generation().to_bits()) << 32 | u64::from(entity.index_u32()))
}

/// The entity that a variable or a field holds, unless no entity can have that number.
pub fn to_bevy_entity(entity: ChartEntity) -> Option<Entity> {
    let (index, generation) = (EntityIndex::from_raw_u32(entity.0 as u32)?, (entity.0 >> 32) as u32);
    Some(Entity::from_index_and_generation(index, EntityGeneration::from_bits(generation)))
}
