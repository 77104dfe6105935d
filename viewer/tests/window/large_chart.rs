//! Finding one's way in someone else's chart, which is large and cannot run, on a small screen.

use std::fs;
use std::path::Path;

use eframe::egui::{Key, Modifiers};
use serde_json::{Map, Value, json};

use crate::driver::Window;

/// Ten flows of ten pages. Each page leads to the next, and a flow's last page to the next flow.
fn write_kiosk(path: &Path, flows: usize) {
    let page = |flow: usize, at: usize| {
        let next = if at < 9 { format!("Page{flow}{}", at + 1) } else { format!("#flow{}", (flow + 1) % flows) };
        (format!("Page{flow}{at}"), json!({"on": {"Next": next}, "invoke": {"src": "load", "onSnapshot": {}}}))
    };
    let flow = |flow: usize| {
        let pages: Map<String, Value> = (0..10).map(|at| page(flow, at)).collect();
        (
            format!("Flow{flow}"),
            json!({"id": format!("flow{flow}"), "initial": format!("Page{flow}0"), "states": pages}),
        )
    };
    let chart = json!({"id": "Kiosk", "initial": "Flow0", "states": (0..flows).map(flow).collect::<Map<_, _>>()});
    fs::write(path, format!("{chart:#}")).unwrap();
}

fn kiosk() -> (Window, tempfile::TempDir) {
    let folder = tempfile::tempdir().unwrap();
    write_kiosk(&folder.path().join("kiosk.json"), 10);
    let mut window = Window::open(folder.path().join("kiosk.json")).small();
    window.see(&["state Flow9", "tree Flow9"]);
    (window, folder)
}

#[track_caller]
fn arrive(window: &mut Window, path: &str) {
    window.see(&[&format!("selected {path}")]);
    window.wait_until(path, |window| window.has_in_sight(&format!("state {path}")));
}

#[test]
fn a_state_is_found_by_name_and_its_rules_are_followed_there_and_back() {
    let (mut window, _folder) = kiosk();
    window.press(Modifiers::COMMAND, Key::F);
    window.type_line("page79");
    arrive(&mut window, "Flow7/Page79");
    window.click("→ Flow8");
    window.see(&["selected Flow8", "Reached by 1 rule", "Left from inside by 1 rule", "→ Flow9"]);
    window.press(Modifiers::NONE, Key::Backspace);
    arrive(&mut window, "Flow7/Page79");
    window.click("← Page78");
    arrive(&mut window, "Flow7/Page78");
}

#[test]
fn the_tree_starts_folded_and_a_click_in_it_opens_the_chart_there() {
    let (mut window, _folder) = kiosk();
    assert!(!window.shows("Page34"));
    window.click("Unfold Flow3");
    window.click("tree Flow3/Page34");
    arrive(&mut window, "Flow3/Page34");
    window.click("Fold Flow3");
    assert!(!window.shows("tree Flow3/"));
}

#[test]
fn one_cause_for_not_running_is_told_once_with_links_to_its_states() {
    let (mut window, _folder) = kiosk();
    assert_eq!(window.texts().iter().filter(|text| text.contains("cannot be run")).count(), 1);
    window.click("line ");
    arrive(&mut window, "Flow0/Page00");
}

#[test]
fn a_saved_chart_without_the_selected_state_selects_none() {
    let (mut window, folder) = kiosk();
    window.enter("Find a state", "Page15");
    window.see(&["selected Flow1/Page15"]);
    write_kiosk(&folder.path().join("kiosk.json"), 1);
    window.see(&["None. Click a state"]);
}

#[test]
fn it_is_saved_as_a_picture() {
    let (mut window, folder) = kiosk();
    window.click("File");
    window.click("Save the chart as a picture");
    window.press(Modifiers::NONE, Key::Enter);
    window.see(&["Wrote "]);
    assert!(fs::read_to_string(folder.path().join("kiosk.svg")).unwrap().contains(">Page99<"));
}
