//! After the tick: machines' events go to each other, and what they did goes to the game.

use std::sync::Arc;

use bevy_app::App;
use bevy_ecs::change_detection::MaybeLocation;
use bevy_ecs::entity::EntityHashSet;
use bevy_ecs::entity_disabling::Disabled;
use bevy_ecs::event::EntityTrigger;
use bevy_ecs::prelude::*;
use bevy_ecs::world::DeferredWorld;
use statescope_core::Mailbox;

use crate::entity::to_bevy_entity;
use crate::events::{ActionCalled, ChartState, ChartText, StateEntered, StateExited, TaskHalted, TaskStarted};
use crate::host::TaskChange;
use crate::machine::{ChartVersion, StateMachine};
use crate::markers;
use crate::observer::Output;

/// The entities whose machines have something to report, in order.
#[derive(Resource, Default)]
pub(crate) struct BusyMachines(pub Vec<BusyMachine>);

/// What the tick found out while it had the machine at hand.
pub(crate) struct BusyMachine {
    pub entity: Entity,
    pub has_mail: bool,
    pub has_markers: bool,
}

#[derive(Resource, Default)]
pub(crate) struct Mail {
    pub mailbox: Mailbox,
    /// The senders and recipients of the next delivery, so that it need not visit every machine.
    pub involved: EntityHashSet,
}

pub(crate) fn build(app: &mut App) {
    app.init_resource::<BusyMachines>().init_resource::<Mail>();
    app.add_message::<StateEntered>().add_message::<StateExited>().add_message::<ActionCalled>();
    app.add_message::<TaskStarted>().add_message::<TaskHalted>();
}

pub(crate) fn recipients(machine: &StateMachine) -> impl Iterator<Item = Entity> {
    machine.memory().outbox().iter().filter_map(|message| to_bevy_entity(message.to))
}

pub(crate) fn deliver_mail(
    mut machines: Query<&mut StateMachine, Allow<Disabled>>,
    busy: Res<BusyMachines>,
    mut mail: ResMut<Mail>,
) {
    let Mail { mailbox, involved } = &mut *mail;
    for &BusyMachine { entity, has_mail, .. } in &busy.0 {
        if has_mail && let Ok(machine) = machines.get(entity) {
            involved.extend(recipients(machine).chain([entity]));
        }
    }
    mailbox.deliver(machines.iter_many_unique_mut(&*involved).flatten().map(Mut::into_inner));
    involved.clear();
}

pub(crate) fn report_all(world: &mut World, mut spare: Local<Vec<Output>>) {
    let mut busy = std::mem::take(&mut world.resource_mut::<BusyMachines>().0);
    // An observer may despawn any of them.
    for BusyMachine { entity, has_markers, .. } in busy.drain(..) {
        if has_markers && let Ok(mut entity) = world.get_entity_mut(entity) {
            markers::update(&mut entity);
        }
        report(&mut world.into(), entity, &mut spare);
        world.flush();
    }
    world.resource_mut::<BusyMachines>().0 = busy;
}

/// Tells observers and message readers all that a machine has done since its last report.
///
/// The machine gets the empty list `spare` in exchange for its own, so that neither has to allocate.
pub(crate) fn report(world: &mut DeferredWorld, entity: Entity, spare: &mut Vec<Output>) {
    let Some(mut machine) = world.get_mut::<StateMachine>(entity) else { return };
    std::mem::swap(spare, &mut machine.observer_mut().outputs);
    let task_changes = machine.host.as_mut().map(|host| std::mem::take(&mut host.task_changes));
    let mut chart = Arc::clone(&machine.reported_chart);
    if !Arc::ptr_eq(&chart, machine.chart()) {
        machine.reported_chart = Arc::clone(machine.chart());
    }

    let mut unread = spare.drain(..).peekable();
    while let Some(output) = unread.next() {
        match output {
            Output::Entered(id) => emit(world, StateEntered { entity, state: ChartState::new(&chart, id) }),
            Output::Exited(id) => emit(world, StateExited { entity, state: ChartState::new(&chart, id) }),
            Output::Called(symbol) => {
                let mut params = Vec::new();
                while let Some(Output::Param(name, value)) = unread.next_if(|next| matches!(next, Output::Param(..))) {
                    params.push((name, value));
                }
                emit(world, ActionCalled { entity, name: ChartText::new(&chart, symbol), params });
            }
            Output::Replaced(next) => {
                chart = next;
                if let Some(mut version) = world.get_mut::<ChartVersion>(entity) {
                    version.set_changed();
                }
            }
            Output::Param(..) | Output::Posted => {}
        }
    }
    for (symbol, change) in task_changes.into_iter().flatten() {
        let name = ChartText::new(&chart, symbol);
        match change {
            TaskChange::Started => emit(world, TaskStarted { entity, name }),
            TaskChange::Halted => emit(world, TaskHalted { entity, name }),
        }
    }
}

/// `DeferredWorld::trigger` would run the observers later, when an entity that is being despawned is gone.
fn emit<E>(world: &mut DeferredWorld, mut event: E)
where
    E: Message + for<'a> EntityEvent<Trigger<'a> = EntityTrigger>,
{
    if let Some(key) = world.event_key::<E>() {
        #[expect(unsafe_code, reason = "Bevy has no safe way to trigger at once from a hook")]
        // SAFETY: `key` is this world's key for `E`.
        unsafe {
            world.trigger_raw(key, &mut event, &mut EntityTrigger, MaybeLocation::caller());
        }
    }
    world.write_message(event);
}
