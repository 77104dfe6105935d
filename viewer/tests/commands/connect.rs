use std::process::Stdio;
use std::time::Duration;

use statescope_core::{Machine, State, ms};
use statescope_recorder::Recorder;
use statescope_recorder::live::Serve;

use crate::{Workspace, column};

#[test]
fn a_port_is_enough_and_the_files_name_picks_its_format() {
    let (workspace, recorder) = (Workspace::new(), Recorder::new());
    let port = recorder.serve(Serve { addr: "127.0.0.1:0".parse().unwrap(), ..Serve::default() }).unwrap().port();
    workspace.write("run.jsonl", "");
    let mut connect =
        workspace.command(&format!("connect {port} --wait 30 -o run.jsonl")).stdout(Stdio::null()).spawn().unwrap();
    assert!(recorder.wait_for_debugger(Duration::from_secs(30)));

    let chart = State::new("Door").initial("Shut").states([State::new("Shut").on("Push", "Open"), State::new("Open")]);
    let mut door = Machine::new(&chart.build().unwrap()).observed(recorder.tap("door"));
    door.start(&mut ());
    recorder.frame(ms(16));
    door.dispatch("Push", &mut ()).unwrap();
    recorder.close().unwrap();

    assert!(connect.wait().unwrap().success());
    assert!(workspace.read("run.jsonl").starts_with(r#"{"statescope":2"#));
    assert_eq!(column(&workspace.json(0, "log run.jsonl"), "to"), serde_json::json!([["Shut"], ["Open"]]));
}
