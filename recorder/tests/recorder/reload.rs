//! A chart file that changes while the game runs.

use std::fs;

use statescope_core::{Code, Machine, ms};
use statescope_recorder::Recorder;

use crate::support::{Trace, dump};
use crate::wait::eventually;

const DOOR: &str = r#"{"id": "Door", "initial": "Open", "context": {"keys": 0}, "states": {
    "Open": {"after": {"3600000": "Shut"}}, "Shut": {}}}"#;

#[test]
fn a_saved_file_moves_the_running_machines_and_a_broken_one_changes_nothing() {
    let (folder, recorder) = (tempfile::tempdir().unwrap(), Recorder::new());
    let path = folder.path().join("door.json");
    fs::write(&path, DOOR).unwrap();
    let chart = recorder.watch_chart(&path).unwrap();
    let _program = Code::<()>::new().bind(&chart).unwrap();
    let mut door = Machine::new(&chart).observed(recorder.tap("door"));
    door.set_named("keys", 3).unwrap();
    let mut frame = || {
        _ = recorder.frame(ms(16));
        door.tick(ms(16), &mut ());
        (door.paths(), door.memory().vars().to_vec())
    };
    let (_, vars) = frame();

    let unbound = DOOR.replace("\"Shut\": {}", "\"Shut\": {\"entry\": \"slam\"}");
    for (text, cause) in [("{", "not valid JSON"), (&unbound, "slam")] {
        fs::write(&path, text).unwrap();
        let error = eventually("an error is reported", || recorder.take_error()).to_string();
        assert!(error.contains("door.json") && error.contains(cause), "{error}");
        assert_eq!(frame().0, ["Open"]);
    }
    fs::write(&path, DOOR.replace("3600000", "16")).unwrap();
    assert_eq!(eventually("the chart is reloaded", || Some(frame()).filter(|(paths, _)| *paths == ["Shut"])).1, vars);
    assert_eq!(
        Trace::read(&dump(&recorder)).notes().iter().filter(|(_, note)| note.starts_with("not reloaded")).count(),
        2
    );
}
