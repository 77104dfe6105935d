//! Editing a chart in the window.

use std::fs;

use eframe::egui::{Key, Modifiers, ViewportCommand, ViewportEvent, ViewportId};
use statescope::Start;
use statescope_analysis::chart_text::differences;
use statescope_analysis::stage::open_chart;
use statescope_core::{State, ms, to};

use crate::driver::{Window, sample};

const DOOR: &str = r#"{"id": "Door", "initial": "Shut", "context": {"keys": 0}, "states": {
    // Closed at first.
    "Shut": {"on": {"Push": {"guard": "keys > 0", "target": "Open"}}},
    "Open": {"after": {"100": "Shut"}}}}"#;

fn add_state(window: &mut Window, button: &str, name: &str) {
    window.click(button);
    window.type_line(name);
    window.wait_until(name, |window| {
        window.texts().iter().any(|text| text.starts_with("state ") && text.ends_with(name))
    });
}

fn drag_rule(window: &mut Window, from: &str, to: &str) {
    window.drag_to(&format!("new rule of {from}"), &format!("state {to}"));
}

fn choose_trigger(window: &mut Window, kind: &str) {
    window.click("Kind of trigger");
    window.click(kind);
}

#[test]
fn the_readmes_hero_is_built_from_nothing_and_runs() {
    let mut window = Window::start(Start::Page);
    window.click("New chart");
    window.enter("Name", "Hero");
    window.enter("New variable", "hp = 100");
    window.enter("New variable", "stamina = 8");
    add_state(&mut window, "Add a state inside", "Alive");
    add_state(&mut window, "Add one beside", "Dead");
    add_state(&mut window, "Add one beside", "Idle");
    window.drag_to("state Idle", "state Alive");
    window.see(&["state Alive/Idle"]);
    add_state(&mut window, "Add one beside", "Roll");
    add_state(&mut window, "Add one beside", "Hit");
    window.enter("Holds", "Dodge");

    for (from, time) in [("Alive/Hit", "400"), ("Alive/Roll", "300")] {
        drag_rule(&mut window, from, "Alive/Idle");
        choose_trigger(&mut window, "after a time");
        window.enter("Time", time);
    }
    drag_rule(&mut window, "Alive", "Alive/Hit");
    window.type_line("Damage");
    drag_rule(&mut window, "Hero", "Dead");
    choose_trigger(&mut window, "global");
    window.enter("Guard", "hp <= 0");
    drag_rule(&mut window, "Alive/Idle", "Alive/Roll");
    window.type_line("Dodge");
    window.fill("Guard", "stamna > 1");
    window.see(&["did you mean \"stamina\"?"]);
    window.fill("Guard", "sta");
    window.press(Modifiers::NONE, Key::Tab);
    window.type_line(" >= 10");

    window.click("Done");
    window.click("Dodge");
    window.see(&["false: stamina is 8"]);
    window.enter("set, send", "set stamina 10");
    window.click("Dodge");
    window.see(&["exit Idle, enter Roll"]);

    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("hero.json");
    window.click("Save…");
    window.enter("The file's path", path.to_str().unwrap());
    window.see(&["Wrote"]);
    let alive = State::new("Alive").initial("Idle").on("Damage", ".Hit").states([
        State::new("Idle").on("Dodge", to("Roll").guard("stamina >= 10")),
        State::new("Roll").after(ms(300), "Idle"),
        State::new("Hit").defer("Dodge").after(ms(400), "Idle"),
    ]);
    let hero = State::new("Hero").var("hp", 100).var("stamina", 8).global(to(".Dead").guard("hp <= 0"));
    let hero = hero.initial("Alive").states([alive, State::new("Dead")]).build().unwrap();
    assert_eq!(differences(&hero, open_chart(&path).unwrap().drawing()), [""; 0]);
}

fn edited_door() -> (tempfile::TempDir, std::path::PathBuf, Window) {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("door.json");
    fs::write(&path, DOOR).unwrap();
    let mut window = Window::open(&path);
    window.click("Edit");
    window.see(&["Door: as in its file"]);
    window.click("state Open");
    window.enter("Name", "Ajar");
    window.see(&["state Ajar", "Door: edited, not saved"]);
    (folder, path, window)
}

#[test]
fn keys_undo_redo_and_save_and_a_change_on_disk_is_merged() {
    let (_folder, path, mut window) = edited_door();
    window.press(Modifiers::COMMAND, Key::Z);
    window.see(&["state Open", "Door: as in its file"]);
    window.press(Modifiers::COMMAND, Key::Y);
    let theirs = DOOR.replace("// Closed at first.", "\"Locked\": {},");
    fs::write(&path, &theirs).unwrap();
    window.see(&["state Locked", "state Ajar", "not saved"]);
    window.press(Modifiers::COMMAND, Key::S);
    window.see(&["Wrote"]);
    assert_eq!(fs::read_to_string(&path).unwrap(), theirs.replace("Open", "Ajar"));
}

#[test]
fn unsaved_edits_are_not_lost_on_closing() {
    let (_folder, path, mut window) = edited_door();
    window.0.input_mut().viewports.entry(ViewportId::ROOT).or_default().events.push(ViewportEvent::Close);
    window.0.step();
    assert!(window.0.output().viewport_output[&ViewportId::ROOT].commands.contains(&ViewportCommand::CancelClose));
    window.click("Cancel");

    window.click("File");
    window.click("Start page");
    window.click("Save them");
    window.see(&["Open a trace or a chart…"]);
    assert_eq!(fs::read_to_string(&path).unwrap(), DOOR.replace("Open", "Ajar"));
}

#[test]
fn an_edit_of_a_recordings_chart_is_a_what_if_and_is_shown_as_code() {
    let mut window = Window::open(sample("swallowed-event"));
    window.see(&["1 mismatch"]);
    window.press(Modifiers::NONE, Key::E);
    window.see(&["Hero: not edited"]);
    window.click("state Alive/Action");
    window.click("rule Damage reacts");
    window.click("Delete the rule");
    window.see(&["WHAT IF", "fixes the mismatch", "lane hero, what if"]);
    window.click("Show the change");
    window.see(&["// Alive/Action", "- .on(\"Damage\", stay())"]);
}

#[test]
fn saving_takes_what_is_being_typed_and_undoing_a_conflict_reads_the_file() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("door.json");
    fs::write(&path, DOOR).unwrap();
    let mut window = Window::open(&path);
    window.click("Edit");
    window.fill("Name", "Gate");
    window.press(Modifiers::COMMAND, Key::S);
    window.wait_until("the save", |_| fs::read_to_string(&path).unwrap() == DOOR.replace("Door", "Gate"));

    window.enter("Name", "Hatch");
    fs::write(&path, DOOR.replace("Door", "Lid").replace("Open", "Ajar")).unwrap();
    window.see(&["a place that you edited too"]);
    window.press(Modifiers::COMMAND, Key::Z);
    window.see(&["state Ajar"]);
}
