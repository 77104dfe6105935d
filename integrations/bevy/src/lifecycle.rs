//! What happens when an entity gains or loses its machine.

use bevy_ecs::lifecycle::HookContext;
use bevy_ecs::prelude::*;
use bevy_ecs::query::QueryEntityError;
use bevy_ecs::world::DeferredWorld;

use crate::entity::to_chart_entity;
use crate::machine::{ChartVersion, StateMachine};
use crate::markers;
use crate::recorder::AppRecorder;
use crate::report::{self, Mail};

/// The entities whose machines have yet to get their taps.
#[derive(Resource, Default)]
pub(crate) struct NewMachines(Vec<Entity>);

pub(crate) fn on_insert(mut world: DeferredWorld, HookContext { entity, .. }: HookContext) {
    if let Some(mut new) = world.get_resource_mut::<NewMachines>() {
        new.0.push(entity);
    } else {
        log::error!("the machine of {entity} will not be recorded, as StatescopePlugin has not been added");
    }
}

/// This waits for the first tick, as a later command may give the entity its name.
pub(crate) fn attach_new_machines(
    mut new: ResMut<NewMachines>,
    mut machines: Query<(&mut StateMachine, &mut ChartVersion, Option<&Name>)>,
    recorder: Res<AppRecorder>,
) {
    new.0.retain(|&entity| {
        let (mut machine, mut version, name) = match machines.get_mut(entity) {
            Ok(found) => found,
            // A disabled entity has its first tick later.
            Err(error) => return matches!(error, QueryEntityError::QueryDoesNotMatch(..)),
        };
        if machine.observer().tap.id().is_none() {
            let name = name.map_or_else(|| format!("{} {entity}", machine.chart().name()), Name::to_string);
            machine.observer_mut().tap = recorder.tap(name);
        }
        machine.set_entity(to_chart_entity(entity));
        version.set_changed();
        false
    });
}

/// Stops the machine while its entity still has all its components.
pub(crate) fn on_discard(mut world: DeferredWorld, HookContext { entity, .. }: HookContext) {
    let Some(mut mail) = world.get_resource_mut::<Mail>() else { return };
    let mut mailbox = std::mem::take(&mut mail.mailbox);
    let mut recipients = Vec::new();
    if let Some(mut machine) = world.get_mut::<StateMachine>(entity) {
        machine.stop();
        recipients.extend(report::recipients(&machine));
        mailbox.collect(&mut *machine);
    }
    let mut mail = world.resource_mut::<Mail>();
    mail.mailbox = mailbox;
    mail.involved.extend(recipients);

    report::report(&mut world, entity, &mut Vec::new());
    world.commands().entity(entity).queue_silenced(|mut entity: EntityWorldMut| markers::update(&mut entity));
}
