//! Machines in `bevy_ecs`: a component whose context is borrowed from a query, ticked in parallel,
//! and spawned and despawned while the game runs.

use bevy_ecs::prelude::*;
use statescope_core::{Actor, Code, Life, Program, State, Var, context, ms};

#[derive(Component)]
struct Position(f32);

#[derive(Resource, Default)]
struct Castle {
    x: f32,
    /// Those that reached it and are gone.
    visitors: u32,
}

/// What a goblin's code sees: borrowed for one call, never stored.
struct Goblin<'a> {
    position: &'a mut Position,
    castle: &'a Castle,
}
context!(GoblinContext = for<'a> Goblin<'a>);

#[derive(Component)]
struct Brain(Actor<GoblinContext>);

/// What all goblins share.
#[derive(Resource)]
struct Goblins {
    program: Program<GoblinContext>,
    distance: Var<f32>,
}

impl Goblins {
    fn new() -> Result<Self, Box<dyn std::error::Error>> {
        let chart = State::new("Goblin")
            .var("distance", f32::MAX)
            .initial("March")
            .states([
                State::new("March").when("distance < 1", "Knock"),
                State::new("Knock").after(ms(300), "Gone"),
                State::finish("Gone"),
            ])
            .build()?;
        let code = Code::<GoblinContext>::new().update("March", |goblin, cx| {
            goblin.position.0 += (goblin.castle.x - goblin.position.0).signum() * 5.0 * cx.dt().as_secs_f32();
        });
        Ok(Self { program: code.bind(&chart)?, distance: chart.var("distance")? })
    }
}

fn spawn(mut commands: Commands, goblins: Res<Goblins>, mut waves: Local<u32>) {
    if *waves < 20 {
        *waves += 1;
        for index in 0..50 {
            commands.spawn((Position(index as f32 - 25.0), Brain(goblins.program.spawn())));
        }
    }
}

fn think(mut query: Query<(&mut Brain, &mut Position)>, goblins: Res<Goblins>, castle: Res<Castle>) {
    query.par_iter_mut().for_each(|(mut brain, mut position)| {
        brain.0.set(goblins.distance, (castle.x - position.0).abs());
        brain.0.tick(ms(100), &mut Goblin { position: &mut position, castle: &castle });
    });
}

fn despawn(mut commands: Commands, mut query: Query<(Entity, &mut Brain, &mut Position)>, mut castle: ResMut<Castle>) {
    for (entity, mut brain, mut position) in &mut query {
        if brain.0.life() == Life::Done {
            // Dropping a machine runs no code, so stop it first if its exits matter.
            brain.0.stop(&mut Goblin { position: &mut position, castle: &castle });
            commands.entity(entity).despawn();
            castle.visitors += 1;
        }
    }
}

pub fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut world = World::new();
    world.insert_resource(Goblins::new()?);
    world.init_resource::<Castle>();
    let mut schedule = Schedule::default();
    schedule.add_systems((spawn, think, despawn).chain());

    for frame in 1..=80 {
        schedule.run(&mut world);
        if frame % 10 == 0 {
            let alive = world.query::<&Brain>().iter(&world).count();
            println!("frame {frame}: {alive} goblins, {} gone", world.resource::<Castle>().visitors);
        }
    }
    assert_eq!(world.resource::<Castle>().visitors, 1_000);
    Ok(())
}
