//! Chart files, and changes to them.

use bevy::prelude::*;
use statescope_bevy::prelude::*;

use crate::support::{DOOR, TestApp, app_with, chart, notes, plugin, save};

#[derive(Component, Clone)]
struct Blocking;

fn loaded(name: &str, text: &str) -> (tempfile::TempDir, App, Entity) {
    let folder = tempfile::tempdir().unwrap();
    save(&folder.path().join(name), text);
    let mut app = app_with(plugin(), Some(folder.path()));
    let handle = ChartHandle(app.world().resource::<AssetServer>().load(name.to_owned()));
    let door = app.spawn((handle, StateMarkers::new().with("Shut", Blocking)));
    app.update_until(|app| app.has::<StateMachine>(door));
    (folder, app, door)
}

#[test]
fn json_with_a_bom_and_crlf_and_scxml_both_load() {
    let scxml = r#"<scxml xmlns="http://www.w3.org/2005/07/scxml" version="1.0"><state id="Shut"/></scxml>"#;
    for (name, text) in [("door.json", &*format!("\u{feff}{}", DOOR.replace('\n', "\r\n"))), ("door.scxml", scxml)] {
        let (_folder, mut app, door) = loaded(name, text);
        assert_eq!(app.machine(door).paths(), ["Shut"]);
    }
}

#[test]
fn a_loaded_chart_gives_its_machine_before_the_next_command() {
    let (_folder, mut app, first) = loaded("door.json", DOOR);
    let handle = app.world().get::<ChartHandle>(first).unwrap().clone();
    let second = app.world_mut().commands().spawn(handle).send_event("Push").id();
    app.world_mut().flush();
    app.update();
    assert_eq!(app.machine(second).paths(), ["Open/Swinging"]);
}

#[test]
fn the_clone_of_an_entity_starts_afresh_without_the_originals_markers() {
    #[derive(Component, Clone)]
    struct Passable;
    let (_folder, mut app, door) = loaded("door.json", DOOR);
    app.world_mut().entity_mut(door).insert(StateMarkers::new().with("Open", Passable));
    app.machine(door).send("Push").unwrap();
    app.update();
    let clone = app.world_mut().entity_mut(door).clone_and_spawn();
    app.update();
    assert_eq!(app.machine(clone).paths(), ["Shut"]);
    assert_eq!([door, clone].map(|entity| app.has::<Passable>(entity)), [true, false]);
}

#[test]
fn a_broken_edit_changes_nothing_and_the_next_good_one_moves_the_machine() {
    let (folder, mut app, door) = loaded("door.json", DOOR);
    let path = folder.path().join("door.json");
    save(&path, DOOR.replace(r#""Push": "Open""#, r#""Push": "Opne""#));
    app.update_until(|app| !notes(&app.trace()).is_empty());
    let note = notes(&app.trace()).remove(0);
    assert!(
        note.contains("door.json") && note.contains("\"Opne\"") && note.contains("did you mean \"Open\""),
        "{note}"
    );
    assert!(app.machine(door).paths() == ["Shut"] && app.has::<Blocking>(door));

    save(&path, DOOR.replace("Shut", "Locked"));
    app.update_until(|app| app.machine(door).paths() == ["Locked"]);
    assert!(!app.has::<Blocking>(door));
    // The exit is of a state that only the old chart has.
    let exits: Vec<_> = app.world_mut().resource_mut::<Messages<StateExited>>().drain().collect();
    let entries: Vec<_> = app.world_mut().resource_mut::<Messages<StateEntered>>().drain().collect();
    assert_eq!([exits.last().unwrap().state.name(), entries.last().unwrap().state.name()], ["Shut", "Locked"]);
}

#[test]
fn machines_made_from_each_version_of_an_asset_follow_the_later_ones() {
    let folder = tempfile::tempdir().unwrap();
    let mut app = app_with(plugin(), Some(folder.path()));
    let handle = app.world_mut().resource_mut::<Assets<ChartAsset>>().add(ChartAsset(chart(DOOR)));
    let mut doors = vec![app.spawn(ChartHandle(handle.clone()))];
    for name in ["Locked", "Barred"] {
        app.update();
        let mut assets = app.world_mut().resource_mut::<Assets<ChartAsset>>();
        let machine = StateMachine::new(&assets.get(&handle).unwrap().0);
        assets.insert(&handle, ChartAsset(chart(&DOOR.replace("Shut", name)))).unwrap();
        doors.push(app.spawn(machine));
    }
    app.update();
    for door in doors {
        assert_eq!(app.machine(door).paths(), ["Barred"]);
    }
}
