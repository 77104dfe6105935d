//! A chart file, run by hand.

use std::fs;

use crate::driver::Window;

const DOOR: &str = r#"{"id": "Door", "initial": "Shut", "context": {"keys": 0}, "states": {
    "Shut": {"on": {"Push": {"guard": "keys > 0", "target": "Open"}}},
    "Open": {"after": {"100": "Shut"}}}}"#;

#[test]
fn a_designer_sends_sets_and_ticks_and_a_saved_file_keeps_their_place() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("door.json");
    fs::write(&path, DOOR).unwrap();
    let mut window = Window::open(&path);
    window.click("Push");
    window.see(&["false: keys is 0"]);
    window.enter("set, send", "set keys 1");
    window.click("Push");
    window.see(&["consumed by Shut", "exit Shut, enter Open"]);
    window.click("Tick");
    window.see(&["exit Open, enter Shut"]);

    fs::write(&path, "{").unwrap();
    window.see(&["door.json: line 1", "tree Open"]);
    fs::write(&path, DOOR.replace("Open", "Ajar")).unwrap();
    window.see(&["exit Ajar, enter Shut"]);
    assert_eq!(window.frame(), Some(3));
}

#[test]
fn a_chart_that_cannot_run_still_draws() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("fetch.json");
    fs::write(&path, "{\"initial\": \"Load\", \"states\": {\"Done\": {},\n\"Load\": {\"invoke\": {\"src\": \"get\", \"onDone\": \"Done\"}}}}").unwrap();
    Window::open(path).see(&["state Load", "state Done", "NOT RUN", "line 2", "invoke"]);
}
