//! What machines give to systems: events, messages and markers, to the end of their entities.

use bevy::prelude::*;
use statescope_bevy::prelude::*;

use crate::support::{DOOR, TestApp, app, chart, transitions};

const BOMB: &str = r#"{"id": "Bomb", "initial": "Idle", "context": {"owner": null}, "states": {
    "Idle": {"on": {"Light": {"target": "Lit", "actions": {"type": "hiss", "params": {"volume": 3}}}}},
    "Lit": {"exit": ["explode", {"send": "Push", "to": "owner"}], "after": {"32": "Spent"}},
    "Spent": {}}}"#;

#[derive(Resource, Default)]
struct Log(Vec<String>);

#[derive(Component, Clone, Debug, PartialEq)]
struct Label(&'static str);

#[derive(Component, Clone)]
struct Passable;

/// Its observers log with the entity's name, which they must be able to read.
fn spawn_logged(app: &mut App, bundle: impl Bundle) -> Entity {
    fn log<E: EntityEvent>(describe: fn(&E) -> String) -> impl FnMut(On<E>, Query<&Name>, ResMut<Log>) {
        move |event, names, mut log| {
            log.0.push(format!("{} {}", names.get(event.event_target()).unwrap(), describe(&event)))
        }
    }
    app.init_resource::<Log>();
    let mut entity = app.world_mut().spawn(bundle);
    entity.observe(log(|entered: &StateEntered| format!("+{}", entered.state.name())));
    entity.observe(log(|exited: &StateExited| format!("-{}", exited.state.name())));
    entity.observe(log(|action: &ActionCalled| format!("{} {:?}", action.name(), action.param::<i32>("volume"))));
    entity.id()
}

fn take_log(app: &mut App) -> Vec<String> {
    std::mem::take(&mut app.world_mut().resource_mut::<Log>().0)
}

fn lit_bomb(app: &mut App) -> (Entity, Entity) {
    let door = app.spawn((Name::new("door"), StateMachine::new(&chart(DOOR))));
    let bomb = spawn_logged(
        app,
        (Name::new("bomb"), StateMachine::new(&chart(BOMB)), StateMarkers::new().with("Lit", Passable)),
    );
    app.machine(bomb).set_named("owner", to_chart_entity(door)).unwrap();
    app.machine(bomb).send("Light").unwrap();
    app.update();
    (bomb, door)
}

#[test]
fn observers_hear_exits_actions_and_entries_in_order_and_events_reach_other_machines() {
    let mut app = app();
    let (_, door) = lit_bomb(&mut app);
    assert_eq!(take_log(&mut app), ["bomb +Bomb", "bomb +Idle", "bomb -Idle", "bomb hiss Some(3)", "bomb +Lit"]);
    app.play(2);
    assert_eq!(take_log(&mut app), ["bomb -Lit", "bomb explode None", "bomb +Spent"]);
    assert_eq!(app.machine(door).paths(), ["Shut"]);
    app.update();
    assert_eq!(app.machine(door).paths(), ["Open/Swinging"]);
}

#[test]
fn despawning_runs_the_exits_while_the_entity_is_whole_and_delivers_what_they_send() {
    let mut app = app();
    let (bomb, _) = lit_bomb(&mut app);
    take_log(&mut app);
    app.world_mut().despawn(bomb);
    assert_eq!(take_log(&mut app), ["bomb -Lit", "bomb explode None", "bomb -Bomb"]);
    app.play(2);
    assert_eq!(transitions(&app.trace())[3..], ["1 bomb: Lit -> -", "3 door: Shut -> Open/Swinging"]);
}

#[test]
fn removing_or_replacing_a_machine_stops_it_and_takes_its_markers() {
    let removals: [fn(&mut EntityWorldMut); 2] =
        [|entity| _ = entity.remove::<StateMachine>(), |entity| _ = entity.insert(StateMachine::new(&chart(BOMB)))];
    for remove in removals {
        let mut app = app();
        let (bomb, _) = lit_bomb(&mut app);
        assert!(app.has::<Passable>(bomb));
        remove(&mut app.world_mut().entity_mut(bomb));
        assert!(take_log(&mut app).ends_with(&["bomb -Bomb".to_owned()]) && !app.has::<Passable>(bomb));
    }
}

#[test]
fn an_entity_that_a_markers_observer_despawns_is_still_reported_in_order() {
    let mut app = app();
    app.add_observer(|added: On<Add<Passable>>, mut commands: Commands| commands.entity(added.entity).despawn());
    let (bomb, _) = lit_bomb(&mut app);
    assert!(app.world().get_entity(bomb).is_err());
    assert_eq!(take_log(&mut app)[4..], ["bomb +Lit", "bomb -Lit", "bomb explode None", "bomb -Bomb"]);
}

#[test]
fn markers_follow_the_states_and_a_rollback() {
    let mut app = app();
    let markers =
        StateMarkers::new().with("Open", Passable).with("Open", Label("open")).with("Swinging", Label("moving"));
    let door = app.spawn((StateMachine::new(&chart(DOOR)), markers));
    let next = |app: &mut App| {
        app.update();
        (app.has::<Passable>(door), app.world().get::<Label>(door).map(|label| label.0))
    };
    assert_eq!(next(&mut app), (false, None));
    app.machine(door).send("Push").unwrap();
    assert_eq!([next(&mut app), next(&mut app)], [(true, Some("moving")), (true, Some("open"))]);
    let snapshot = app.machine(door).snapshot();
    assert_eq!([next(&mut app), next(&mut app)], [(true, Some("open")), (false, None)]);
    app.machine(door).restore(&snapshot).unwrap();
    assert_eq!(next(&mut app), (true, Some("open")));

    let late = app.spawn(StateMachine::new(&chart(DOOR)));
    app.update();
    app.world_mut().entity_mut(late).insert(StateMarkers::new().with("Shut", Passable));
    assert!(app.has::<Passable>(late));
    app.world_mut().entity_mut(late).insert(StateMarkers::new().with("Shut", Label("shut")));
    assert!(!app.has::<Passable>(late) && app.has::<Label>(late));
}

#[test]
fn a_crowd_ticked_in_parallel_is_reported_in_one_order_and_only_the_busy_are_changed() {
    #[derive(Resource, Default)]
    struct Seen(Vec<Entity>, usize);
    let mut app = app();
    let see = |mut entries: MessageReader<StateEntered>,
               changed: Query<(), Changed<StateMachine>>,
               mut seen: ResMut<Seen>| {
        *seen = Seen(
            entries.read().filter(|entered| entered.state.is("Open")).map(|entered| entered.entity).collect(),
            changed.count(),
        );
    };
    app.init_resource::<Seen>().add_systems(Update, see.after(MachineSystems));
    let door = chart(DOOR);
    let mut doors: Vec<_> = (0..3000).map(|_| app.spawn(StateMachine::new(&door))).collect();
    doors.sort_by_key(|door| door.index_u32());
    app.update();
    let pushed: Vec<_> = doors.into_iter().step_by(3).collect();
    for &door in pushed.iter().rev() {
        app.machine(door).bypass_change_detection().send("Push").unwrap();
    }
    app.update();
    let Seen(entered, changed) = app.world().resource();
    assert!(*entered == pushed && *changed == 1000);
    assert_eq!(transitions(&app.trace()).len(), 4000);
}
