//! What systems give to machines: names, places, variables, events, guards and the ends of tasks.

use bevy::prelude::*;
use bevy_ecs::entity_disabling::Disabled;
use statescope_bevy::prelude::*;
use statescope_core::{Events, Value};

use crate::support::{DOOR, TestApp, app, app_with, chart, notes, plugin, transitions};

const GUARD: &str = r#"{"id": "Guard", "initial": "Calm",
    "context": {"health": 1, "attacker": null, "taken": 0},
    "events": {"Damage": {"amount": 0}},
    "on": {"Damage": {"actions": {"set": {"attacker": "event.sender", "taken": "event.amount"}}}},
    "states": {"Calm": {"when": {"guard": "health < 10", "target": "Flee"}}, "Flee": {}}}"#;

#[derive(Component)]
struct Health(i32);

#[derive(Events)]
enum Hit {
    Damage { amount: i32 },
}

#[test]
fn a_machine_has_its_entitys_name_or_else_its_charts() {
    let mut app = app();
    let unnamed = app.spawn(StateMachine::new(&chart(DOOR)));
    let late = app.spawn(StateMachine::new(&chart(DOOR)));
    app.world_mut().entity_mut(late).insert(Name::new("gate"));
    app.update();
    let mut started = transitions(&app.trace());
    started.sort();
    assert_eq!(started, [format!("1 Door {unnamed}: - -> Shut"), "1 gate: - -> Shut".to_owned()]);
}

#[test]
fn a_machine_is_placed_by_its_transform() {
    let place = |app: &mut App, entity| {
        let machine = app.machine(entity);
        (machine.memory().position(), machine.memory().facing())
    };
    let (mut flat, mut solid) = (app_with(plugin().in_2d(), None), app());
    let [in_2d, in_3d] = [&mut flat, &mut solid].map(|app| {
        let entity = app.spawn(Transform::from_xyz(1.0, 2.0, 3.0));
        app.play(2);
        app.world_mut().entity_mut(entity).insert(StateMachine::new(&chart(DOOR)));
        app.update();
        entity
    });
    assert_eq!(place(&mut flat, in_2d), (Some(Value::Vec2([1.0, 2.0])), Some(Value::Vec2([1.0, 0.0]))));
    assert_eq!(place(&mut solid, in_3d), (Some(Value::Vec3([1.0, 2.0, 3.0])), Some(Value::Vec3([0.0, 0.0, -1.0]))));

    let child = flat.spawn((Transform::from_xyz(10.0, 0.0, 0.0), ChildOf(in_2d), StateMachine::new(&chart(DOOR))));
    flat.world_mut().get_mut::<Transform>(in_2d).unwrap().translation.y = 5.0;
    flat.update();
    // The child's global transform is not known before the end of its first frame.
    assert_eq!([in_2d, child].map(|entity| place(&mut flat, entity).0), [Some(Value::Vec2([1.0, 5.0])), None]);
    flat.update();
    assert_eq!(place(&mut flat, child).0, Some(Value::Vec2([11.0, 5.0])));
}

#[test]
fn a_variable_follows_its_component_from_before_the_start() {
    let mut app = app();
    app.add_variable_source("health", |health: &Health| health.0);
    let guard = app.spawn(Health(50));
    app.play(2);
    for _ in 0..2 {
        // The second machine replaces the first.
        app.world_mut().entity_mut(guard).insert(StateMachine::new(&chart(GUARD)));
        app.update();
        assert_eq!(app.machine(guard).paths(), ["Calm"]);
    }
    app.world_mut().get_mut::<Health>(guard).unwrap().0 = 5;
    app.update();
    assert_eq!(app.machine(guard).paths(), ["Flee"]);
}

#[test]
fn a_disabled_entity_rests_and_misses_nothing() {
    let mut app = app();
    app.add_variable_source("health", |health: &Health| health.0);
    let guard = app.spawn((Name::new("guard"), Health(50), StateMachine::new(&chart(GUARD)), Disabled));
    app.play(2);
    app.world_mut().entity_mut(guard).remove::<Disabled>();
    app.update();

    app.world_mut().entity_mut(guard).insert((Health(5), Disabled));
    let trap = r#"{"id": "Trap", "initial": "Sprung", "context": {"victim": null},
        "states": {"Sprung": {"entry": {"send": "Damage", "to": "victim"}}}}"#;
    let trap = app.spawn((Name::new("trap"), StateMachine::new(&chart(trap))));
    app.machine(trap).set_named("victim", to_chart_entity(guard)).unwrap();
    app.play(2);
    app.world_mut().entity_mut(guard).remove::<Disabled>();
    app.update();
    assert_eq!(transitions(&app.trace()), ["3 guard: - -> Calm", "4 trap: - -> Sprung", "6 guard: Calm -> Flee"]);
    assert_eq!(app.machine(guard).get_named("attacker"), Ok(Some(to_chart_entity(trap))));
}

#[test]
fn a_variable_that_a_reload_adds_is_copied() {
    let mut app = app();
    app.add_variable_source("health", |health: &Health| health.0);
    let door = chart(DOOR);
    let entity = app.spawn((Health(50), StateMachine::new(&door)));
    app.play(2);
    door.reload(&chart(&DOOR.replacen('{', r#"{"context": {"health": 0}, "#, 1))).unwrap();
    app.play(2);
    assert_eq!(app.machine(entity).get_named::<i32>("health"), Ok(50));
}

#[test]
fn each_mistake_is_reported_once_and_stops_nothing() {
    let mut app = app();
    app.add_variable_source("helth", |health: &Health| health.0);
    app.add_variable_source("taken", |health: &Health| health.0 > 0);
    app.add_variable_source("position", |health: &Health| health.0);
    let (guard, rock, gone) = (chart(GUARD), app.spawn(Name::new("rock")), app.spawn(()));
    app.world_mut().despawn(gone);
    for _ in 0..3 {
        app.spawn((Health(1), StateMachine::new(&guard), StateMarkers::new().with("Fle", Name::new("coward"))));
        let door = app.spawn(StateMachine::new(&chart(DOOR)));
        for entity in [door, rock, gone] {
            app.world_mut().commands().entity(entity).send_event(Hit::Damage { amount: 1 });
        }
        app.world_mut().flush();
        app.update();
    }
    let mut notes = notes(&app.trace());
    notes.sort();
    let expected = [
        "Door: an event was refused",
        "Guard: a state marker is never set",
        "Guard: the variable \"helth\" is not copied: the chart lacks it; did you mean \"health\"?",
        "Guard: the variable \"taken\" is not copied: it is",
        "an event of type plugin::inputs::Hit was dropped, as its entity had been despawned",
        "an event was dropped, as rock has no StateMachine",
    ];
    assert!(notes.len() == 6 && notes.iter().zip(expected).all(|(note, start)| note.starts_with(start)), "{notes:#?}");
}

#[test]
fn a_typed_event_carries_its_fields_and_its_sender() {
    let mut app = app();
    let (guard, first) = (app.spawn(StateMachine::new(&chart(GUARD))), app.spawn(()));
    let attacker = Entity::from_index_and_generation(first.index(), first.generation().after_versions(3));
    app.world_mut().commands().entity(guard).send_event_from(attacker, Hit::Damage { amount: 7 });
    app.world_mut().flush();
    app.update();
    let machine = app.machine(guard);
    assert_eq!(machine.get_named::<i32>("taken"), Ok(7));
    assert_eq!(machine.get_named::<Option<ChartEntity>>("attacker").unwrap().and_then(to_bevy_entity), Some(attacker));
}

#[test]
fn systems_answer_guards_and_end_tasks() {
    let saver = r#"{"id": "Saver", "initial": "Idle", "states": {
        "Idle": {"on": {"Save": {"guard": "hasRoom", "target": "Saving"}}},
        "Saving": {"invoke": {"src": "write", "onDone": "Idle", "onError": "Failed"}, "on": {"Cancel": "Idle"}},
        "Failed": {}}}"#;
    let mut app = app();
    let entity = app.spawn(StateMachine::new(&chart(saver)));
    let after = |app: &mut App, event: Option<&str>| {
        event.map(|event| app.machine(entity).send(event).unwrap());
        app.play(2);
        let started = app
            .world_mut()
            .resource_mut::<Messages<TaskStarted>>()
            .drain()
            .map(|task| format!(" +{}", task.name()))
            .collect::<String>();
        let halted = app
            .world_mut()
            .resource_mut::<Messages<TaskHalted>>()
            .drain()
            .map(|task| format!(" -{}", task.name()))
            .collect::<String>();
        app.machine(entity).paths().concat() + &started + &halted
    };
    assert_eq!(after(&mut app, Some("Save")), "Idle");
    let misspelt = app.machine(entity).set_guard("hasRom", true).unwrap_err();
    assert!(misspelt.to_string().contains("did you mean \"hasRoom\""), "{misspelt}");
    app.machine(entity).set_guard("hasRoom", true).unwrap();
    assert_eq!(after(&mut app, Some("Save")), "Saving +write");
    assert_eq!(after(&mut app, Some("Cancel")), "Idle -write");
    assert!(!app.machine(entity).finish_task("write", true));
    for (succeeded, state) in [(true, "Idle"), (false, "Failed")] {
        assert_eq!(after(&mut app, Some("Save")), "Saving +write");
        assert!(app.machine(entity).finish_task("write", succeeded));
        assert_eq!(after(&mut app, None), state);
    }
}
