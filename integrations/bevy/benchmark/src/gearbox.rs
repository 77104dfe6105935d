//! The same chart in bevy_gearbox, which is on the Bevy before ours and records nothing.

use bevy::app::{App, TaskPoolPlugin};
use bevy::ecs as bevy_ecs;
use bevy::ecs::prelude::*;
use bevy::reflect::TypePath;
use bevy::time::{TimePlugin, TimeUpdateStrategy};
use bevy_gearbox::GearboxPlugin;
use bevy_gearbox::prelude::*;

use crate::{ATTACK_TIME, Contender, FRAME, MACHINES};

#[derive(Message, Clone, TypePath)]
struct Attack(Entity);

impl GearboxMessage for Attack {
    type Validator = AcceptAll;

    fn target(&self) -> Entity {
        self.0
    }
}

#[derive(Resource, Default)]
struct Entries(usize);

pub struct GearboxApp {
    app: App,
    machines: Vec<Entity>,
}

fn spawn(world: &mut World) -> Entity {
    let machine = world.spawn_empty().id();
    let [idle, attacking] = [(); 2].map(|()| world.spawn(SubstateOf(machine)).id());
    world.spawn((Source(idle), Target(attacking), MessageEdge::<Attack>::default()));
    world.spawn((Source(attacking), Target(idle), AlwaysEdge, Delay::new(ATTACK_TIME)));
    world.entity_mut(machine).insert((StateMachine::new(), InitialState(idle))).id()
}

impl GearboxApp {
    pub fn new() -> Self {
        let mut app = App::new();
        app.add_plugins((TaskPoolPlugin::default(), TimePlugin, GearboxPlugin::default()))
            .insert_resource(TimeUpdateStrategy::ManualDuration(FRAME))
            .init_resource::<Entries>()
            .add_observer(|_: On<EnterState>, mut entries: ResMut<Entries>| entries.0 += 1)
            .register_transition::<Attack>();
        let machines = (0..MACHINES).map(|_| spawn(app.world_mut())).collect();
        Self { app, machines }
    }
}

impl Contender for GearboxApp {
    fn frame(&mut self, attackers: &mut dyn Iterator<Item = usize>) {
        self.app.world_mut().write_message_batch(attackers.map(|index| Attack(self.machines[index])));
        self.app.update();
    }

    fn finish_frame(&mut self) -> usize {
        std::mem::take(&mut self.app.world_mut().resource_mut::<Entries>().0)
    }
}
