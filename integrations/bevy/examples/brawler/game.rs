//! The systems around the three charts: they move the minions, pick targets, and freeze time after a hit.

#[path = "../../../../recorder/examples/brawler/types.rs"]
#[allow(dead_code, reason = "components take the place of some")]
pub mod types;

use std::time::Duration;

use bevy::prelude::*;
use statescope_bevy::prelude::*;

use self::types::{Boss, BossState, Input, MinionState, PlayerState, Stance};

pub const CHARTS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../recorder/examples/brawler");
pub const STEP: Duration = Duration::from_millis(16);
/// The bot presses attack once in this many steps.
const ATTACK_PERIOD: u32 = 17;
/// The share of its distance to the player that a minion covers in a second.
const MINION_PACE: f32 = 1.5;

#[derive(States, Reflect, Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Phase {
    #[default]
    Loading,
    Fight,
    Won,
    Lost,
}

#[derive(Resource)]
pub struct Charts {
    pub player: Handle<ChartAsset>,
    pub boss: Handle<ChartAsset>,
    pub minion: Handle<ChartAsset>,
}

/// Virtual time stands still until this much real time has passed.
#[derive(Resource, Default)]
struct HitStop(Duration);

#[derive(Component)]
struct Player;
#[derive(Component, PartialEq)]
struct Weapon(Stance);
#[derive(Component, PartialEq)]
struct Target(Option<Entity>);
#[derive(Component, Default, PartialEq)]
struct TargetPosition(Vec2);
#[derive(Component)]
struct Summoner(Entity);
#[derive(Component, Clone)]
struct Chasing;
#[derive(Component, Clone)]
struct Hittable;
#[derive(Component, Clone)]
struct WindingUp;

pub fn plugin(app: &mut App) {
    let assets = app.world().resource::<AssetServer>();
    let [player, boss, minion] = ["player.json", "boss.json", "minion.json"].map(|path| assets.load(path));
    app.insert_resource(Charts { player, boss, minion })
        .insert_resource(Time::<Fixed>::from_duration(STEP))
        .init_resource::<HitStop>()
        .init_state::<Phase>()
        .record_state::<Phase>()
        .add_variable_source("position", |transform: &Transform| transform.translation.truncate())
        .add_variable_source("target", |target: &Target| target.0.map(to_chart_entity))
        .add_variable_source("target_position", |position: &TargetPosition| position.0)
        .add_variable_source("boss", |summoner: &Summoner| Some(to_chart_entity(summoner.0)))
        .add_variable_source("stance", |weapon: &Weapon| weapon.0)
        .add_systems(Update, (await_charts.run_if(in_state(Phase::Loading)), end_hit_stop))
        .add_systems(OnEnter(Phase::Fight), spawn_fighters)
        .add_systems(FixedUpdate, (chase, aim, press_buttons).chain().before(MachineSystems))
        .add_systems(FixedUpdate, begin_hit_stop.after(MachineSystems));
}

fn await_charts(charts: Res<Charts>, assets: Res<Assets<ChartAsset>>, mut phase: ResMut<NextState<Phase>>) {
    if [&charts.player, &charts.boss, &charts.minion].into_iter().all(|chart| assets.contains(chart)) {
        phase.set(Phase::Fight);
    }
}

fn spawn_fighters(mut commands: Commands, charts: Res<Charts>) {
    let aim = (Weapon(Stance::Sword), Target(None), TargetPosition::default());
    commands
        .spawn((Name::new("player"), ChartHandle(charts.player.clone()), Transform::default(), Player, aim))
        .observe(|entered: On<StateEntered>, mut phase: ResMut<NextState<Phase>>| {
            if entered.state.is(PlayerState::Dead) {
                phase.set(Phase::Lost);
            }
        });
    let markers = StateMarkers::new().with("Alive", Hittable).with(BossState::Windup, WindingUp);
    let place = (Transform::from_xyz(1.5, 0.0, 0.0), TargetPosition::default());
    commands.spawn((Name::new("boss"), ChartHandle(charts.boss.clone()), markers, place)).observe(summon).observe(
        |entered: On<StateEntered>, mut phase: ResMut<NextState<Phase>>| {
            if entered.state.is(BossState::Slain) {
                phase.set(Phase::Won);
            }
        },
    );
}

fn summon(
    task: On<TaskStarted>,
    mut commands: Commands,
    mut machines: Query<&mut StateMachine>,
    player: Single<Entity, With<Player>>,
    charts: Res<Charts>,
) -> Result {
    let mut boss = machines.get_mut(task.entity)?;
    for number in 1..=boss.get(Boss::MINIONS) {
        let markers = StateMarkers::new().with(MinionState::Alive, Hittable).with(MinionState::Chase, Chasing);
        let place = (Transform::from_xyz(number as f32, 4.0, 0.0), TargetPosition::default());
        let (name, chart) = (Name::new(format!("minion-{number}")), ChartHandle(charts.minion.clone()));
        commands.spawn((name, chart, markers, place, Summoner(task.entity), Target(Some(*player)))).observe(
            |entered: On<StateEntered>, mut commands: Commands| {
                if entered.state.is(MinionState::Gone) {
                    commands.entity(entered.entity).despawn();
                }
            },
        );
    }
    boss.finish_task(task.name(), true);
    Ok(())
}

fn chase(mut minions: Query<(&mut Transform, &TargetPosition), With<Chasing>>, time: Res<Time>) {
    for (mut transform, target) in &mut minions {
        transform.translation = transform.translation.lerp(target.0.extend(0.0), MINION_PACE * time.delta_secs());
    }
}

/// The player shoots at a living minion, or else swings at the boss. They go for the player.
fn aim(
    player: Single<(&Transform, &mut Target, &mut TargetPosition, &mut Weapon), With<Player>>,
    hittable: Query<(Entity, &Transform, Has<Summoner>), With<Hittable>>,
    mut enemies: Query<&mut TargetPosition, Without<Player>>,
) {
    let (transform, mut target, mut position, mut weapon) = player.into_inner();
    let chosen = hittable.iter().max_by_key(|(entity, _, is_minion)| (*is_minion, entity.index_u32()));
    target.set_if_neq(Target(chosen.map(|(entity, ..)| entity)));
    if let Some((_, transform, is_minion)) = chosen {
        position.set_if_neq(TargetPosition(transform.translation.truncate()));
        weapon.set_if_neq(Weapon(if is_minion { Stance::Bow } else { Stance::Sword }));
    }
    for mut position in &mut enemies {
        position.set_if_neq(TargetPosition(transform.translation.truncate()));
    }
}

fn press_buttons(
    mut commands: Commands,
    player: Single<(Entity, &StateMachine), With<Player>>,
    threats: Query<(), With<WindingUp>>,
    mut steps: Local<u32>,
) {
    let (entity, machine) = *player;
    *steps += 1;
    if machine.is_in(PlayerState::Recover3) && !threats.is_empty() {
        commands.entity(entity).send_event(Input::Dodge);
    } else if steps.is_multiple_of(ATTACK_PERIOD) {
        commands.entity(entity).send_event(Input::Attack);
    }
}

fn begin_hit_stop(
    mut actions: MessageReader<ActionCalled>,
    mut stop: ResMut<HitStop>,
    mut time: ResMut<Time<Virtual>>,
) {
    for action in actions.read().filter(|action| action.name() == "hit_stop") {
        stop.0 = Duration::from_millis(action.param::<u32>("millis").unwrap_or(0).into());
        time.pause();
    }
}

fn end_hit_stop(mut stop: ResMut<HitStop>, real: Res<Time<Real>>, mut time: ResMut<Time<Virtual>>) {
    if !stop.0.is_zero() {
        stop.0 = stop.0.saturating_sub(real.delta());
        if stop.0.is_zero() {
            time.unpause();
        }
    }
}
