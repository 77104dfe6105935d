//! A chart file, run by hand.

use std::fs;

use crate::driver::Window;

const DOOR: &str = r#"{"id": "Door", "initial": "Shut", "context": {"keys": 0}, "states": {
    "Shut": {"on": {"Push": {"guard": "keys > 0", "target": "Open"}}},
    "Open": {"after": {"100": "Shut"}}}}"#;

#[test]
fn a_user_sends_sets_and_ticks_and_a_saved_file_repeats_those_inputs() {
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
    fs::write(&path, "{\"initial\": \"Load\", \"states\": {\"Done\": {},\n\"Load\": {\"invoke\": {\"src\": {}, \"onDone\": \"Done\"}}}}").unwrap();
    Window::open(path).see(&["state Load", "state Done", "NOT RUN", "line 2", "invoke"]);
}

#[test]
fn the_run_is_simulated_and_saving_it_replaces_the_chart_only_after_a_warning() {
    let folder = tempfile::tempdir().unwrap();
    let (chart, run) = (folder.path().join("door.json"), folder.path().join("door.sstrace"));
    fs::write(&chart, DOOR).unwrap();
    let mut window = Window::open(&chart);
    window.see(&["simulated"]);
    let save_to = |window: &mut Window, path: &std::path::Path| {
        window.click("File");
        window.click("Save or export this run");
        window.enter("The file's path", path.to_str().unwrap());
    };
    for frame in [1, 2] {
        window.click("Tick");
        save_to(&mut window, &run);
        window.see(&["Wrote"]);
        window.click("Dismiss");
        let saved = statescope_analysis::Trace::open(&run).unwrap();
        assert_eq!((saved.run.simulated, saved.frames().end().0), (true, frame));
    }

    save_to(&mut window, &chart);
    window.see(&["could not make it again"]);
    assert_eq!(fs::read_to_string(&chart).unwrap(), DOOR);
    window.click("Replace");
    // Reading it any sooner could keep Windows from replacing it. The window may already say that it is no chart.
    window.wait_until("the export", |window| window.shows("Wrote") || window.shows("no chart"));
    assert!(fs::read_to_string(&chart).unwrap().contains("traceEvents"));
}
