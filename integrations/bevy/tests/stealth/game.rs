//! A thief walks round a yard, past guards who stand in pairs and alert each other.
//!
//! It has four bugs. A guard's alarm goes to a partner who has left. In the charts, `SIGHT` and `THROW_BUFFER` are too
//! small, and an alarm during `Investigate` leaves `distracted` set.

use std::time::Duration;

use bevy::prelude::*;
use statescope_bevy::prelude::*;

pub const STEP: Duration = Duration::from_millis(16);
const PACE: f32 = 6.0;
const ROUTE: [Vec2; 4] = [Vec2::new(52.0, 0.0), Vec2::new(52.0, 12.0), Vec2::new(0.0, 12.0), Vec2::ZERO];
/// Where each pair stands: one guard by the way out, and one by the way back.
const POSTS: [[Vec2; 2]; 4] = [
    [Vec2::new(8.0, 2.0), Vec2::new(8.0, 10.0)],
    [Vec2::new(20.0, 2.0), Vec2::new(20.0, 10.0)],
    [Vec2::new(32.0, 3.5), Vec2::new(32.0, 10.0)],
    [Vec2::new(44.0, 2.0), Vec2::new(44.0, 10.0)],
];
/// The step of each lap in which the bot presses a button.
const PRESSES: [(u32, Input); 6] = [
    (5, Input::Throw),
    (250, Input::Vault),
    (255, Input::Throw),
    (330, Input::Vault),
    (350, Input::Throw),
    (410, Input::Throw),
];
/// In this step, another guard takes the place of guard 4.
const RELIEF_STEP: u32 = 100;

#[derive(Clone, Copy, statescope_core::Events)]
enum Input {
    Vault,
    Throw,
}

#[derive(statescope_core::Events)]
enum Sound {
    Noise,
}

#[derive(Component, Default)]
struct Thief {
    corner: usize,
    step: u32,
}

#[derive(Component)]
struct Partner(Entity);

#[derive(Component, PartialEq)]
struct DistanceToThief(f32);

/// With this, a guard is told who has replaced its partner.
#[derive(Resource)]
pub struct UpdatePartners;

#[derive(Resource)]
struct Charts {
    guard: Handle<ChartAsset>,
    thief: Handle<ChartAsset>,
}

pub fn plugin(app: &mut App) {
    let assets = app.world().resource::<AssetServer>();
    let [guard, thief] = ["guard.json", "thief.json"].map(|path| assets.load(path));
    app.insert_resource(Charts { guard, thief })
        .insert_resource(Time::<Fixed>::from_duration(STEP))
        .add_variable_source("distance", |distance: &DistanceToThief| distance.0)
        .add_variable_source("partner", |partner: &Partner| Some(to_chart_entity(partner.0)))
        .add_systems(Startup, spawn)
        .add_systems(FixedUpdate, (play, relieve_guard, look).chain().before(MachineSystems))
        .add_systems(FixedUpdate, throw_coins.after(MachineSystems));
}

fn guard(number: usize, place: Vec2, charts: &Charts) -> impl Bundle {
    let (name, transform) = (Name::new(format!("guard {number}")), Transform::from_translation(place.extend(0.0)));
    (name, transform, ChartHandle(charts.guard.clone()), DistanceToThief(f32::MAX))
}

fn spawn(mut commands: Commands, charts: Res<Charts>) {
    commands.spawn((Name::new("thief"), Thief::default(), Transform::default(), ChartHandle(charts.thief.clone())));
    for (pair, places) in POSTS.iter().enumerate() {
        let [one, other] = [0, 1].map(|side| commands.spawn(guard(2 * pair + side + 1, places[side], &charts)).id());
        commands.entity(one).insert(Partner(other));
        commands.entity(other).insert(Partner(one));
    }
}

fn play(mut commands: Commands, thief: Single<(Entity, &mut Thief, &mut Transform), With<StateMachine>>) {
    let (entity, mut thief, mut transform) = thief.into_inner();
    thief.step += 1;
    let corner = ROUTE[thief.corner].extend(0.0);
    transform.translation = transform.translation.move_towards(corner, PACE * STEP.as_secs_f32());
    if transform.translation == corner {
        thief.corner = (thief.corner + 1) % ROUTE.len();
        if thief.corner == 0 {
            thief.step = 0;
        }
    }
    for (_, input) in PRESSES.into_iter().filter(|(step, _)| *step == thief.step) {
        commands.entity(entity).send_event(input);
    }
}

fn relieve_guard(
    mut commands: Commands,
    thief: Single<&Thief>,
    guards: Query<(Entity, &Name, &Transform, &Partner)>,
    charts: Res<Charts>,
    update_partners: Option<Res<UpdatePartners>>,
) {
    for (entity, name, transform, partner) in &guards {
        if thief.step == RELIEF_STEP && name.as_str() == "guard 4" {
            commands.entity(entity).despawn();
            let relief = commands.spawn((guard(9, transform.translation.truncate(), &charts), Partner(partner.0))).id();
            if update_partners.is_some() {
                commands.entity(partner.0).insert(Partner(relief));
            }
        }
    }
}

fn look(thief: Single<&Transform, With<Thief>>, mut guards: Query<(&Transform, &mut DistanceToThief)>) {
    for (transform, mut distance) in &mut guards {
        distance.set_if_neq(DistanceToThief(transform.translation.distance(thief.translation)));
    }
}

/// A coin lands across the yard, and the nearest guard hears it.
fn throw_coins(
    mut commands: Commands,
    mut actions: MessageReader<ActionCalled>,
    thief: Single<&Transform, With<Thief>>,
    guards: Query<(Entity, &Transform), With<Partner>>,
) {
    for action in actions.read().filter(|action| action.name() == "throw_coin") {
        let distance = |guard: &Transform| guard.translation.distance(thief.translation + 10.0 * Vec3::Y);
        if let Some((guard, _)) = guards.iter().min_by(|a, b| distance(a.1).total_cmp(&distance(b.1))) {
            commands.entity(guard).send_event_from(action.entity, Sound::Noise);
        }
    }
}
