//! The GDScript emitter in Godot 3. A stand-in takes the place of godot-statecharts, which needs Godot 4.

use std::fs::{self, File};
use std::io::{BufRead, BufReader};
use std::net::TcpListener;
use std::process::Command;

use serde_json::{Value, json};
use tempfile::TempDir;

use crate::listener::{Listener, Trace, bind, free_port};
use crate::tools::{copy_folder, integrations, probes};
use crate::wait::{Process, TIMEOUT, accept};

/// A running copy of the example's project, which also has the probes.
struct Game {
    process: Process,
    folder: TempDir,
}

impl Game {
    fn start(arguments: &[&str], port: u16) -> Self {
        let folder = TempDir::new().unwrap();
        copy_folder(&integrations().join("godot"), folder.path());
        copy_folder(&probes().join("godot"), folder.path());
        let mut godot = Command::new("godot3-server");
        godot.arg("--path").arg(folder.path()).args(arguments).arg(format!("--port={port}"));
        godot.env("XDG_DATA_HOME", folder.path()).stderr(File::create(folder.path().join("errors")).unwrap());
        Self { process: Process::start(&mut godot), folder }
    }

    fn finish(mut self) {
        self.process.succeeds("Godot");
        // A fault in a script does not change Godot's status.
        let errors = fs::read_to_string(self.folder.path().join("errors")).unwrap();
        assert!(!errors.contains("SCRIPT ERROR"), "{errors}");
    }
}

/// Each frame then has one physics frame, however busy the computer is.
const FIXED_STEPS: [&str; 2] = ["--fixed-fps", "60"];

fn record(scene: &str) -> Trace {
    let listener = Listener::once(0);
    Game::start(&[&FIXED_STEPS[..], &[scene]].concat(), listener.port).finish();
    listener.finish()
}

/// The first lines of the next connection, which then ends.
fn accept_lines(socket: &TcpListener, count: usize) -> Vec<Value> {
    let stream = accept(socket);
    stream.set_read_timeout(Some(TIMEOUT)).unwrap();
    BufReader::new(stream).lines().take(count).map(|line| line.unwrap().parse().unwrap()).collect()
}

#[test]
#[ignore = "needs Godot 3"]
fn why_explains_the_wrong_guard_of_a_plain_script() {
    let trace = record("bat.tscn");
    trace.assert_why(
        &["--frame", "36", "--state", "Swoop"],
        &["`hears_player` was false", "distance is 400 (test: < 80)"],
    );
    assert_eq!(trace.records("outline").len(), 1);
}

#[test]
#[ignore = "needs Godot 3"]
fn why_explains_the_wrong_guard_of_a_state_chart() {
    let trace = record("frog.tscn");
    trace.assert_why(
        &["--machine", "Frog", "--frame", "16", "--state", "Air"],
        &["jump #1 reached Ground in frame 15", "`stamina > 10` was false", "stamina is 10"],
    );
    let path = |frame, path| json!({"machine": "Frog", "frame": frame, "path": path});
    trace.check(json!([
        path(9, "Ground/Idle"),
        path(10, "Ground/Walk"),
        path(22, "Ground/Walk"),
        path(29, "Ground/Idle")
    ]));
}

#[test]
#[ignore = "needs Godot 3"]
fn odd_names_and_values_stay_json_and_a_freed_node_is_gone() {
    let trace = record("frog.tscn");
    let odd = trace.show(30).pop().unwrap();
    assert_eq!((&odd["machine"], &odd["active"]), (&json!("a \"b\"\\\u{1} 英雄"), &json!(["根/左", "根/右"])));
    assert_eq!(odd["events"][0]["from"], "Frog", "{odd:#}");
    let variables = &odd["variables"];
    assert_eq!((&variables["close"], &variables["at.z"]), (&json!(0.3000001), &json!(3)), "{odd:#}");
    assert_eq!(trace.show(38).len(), 1);
}

#[test]
#[ignore = "needs Godot 3"]
fn a_listener_that_comes_back_gets_a_gap_the_chart_and_the_machine() {
    let (socket, port) = bind();
    let _game = Game::start(&["frog.tscn", "--endless"], port);
    // Enough for the frames in which the scene does anything.
    let first = accept_lines(&socket, 120);
    let second = accept_lines(&socket, 5);
    assert_eq!(second[0], first[0], "the run is the same");
    assert!(second[1]["dropped"].as_u64() > Some(0) && second[2]["frame"].as_u64() > Some(40), "{second:#?}");
    assert_eq!(second[3], first[1], "the chart");
    assert_eq!((&second[4]["active"], &second[4]["vars"]["stamina"]), (&json!(["/Ground/Idle"]), &json!(10)));
}

#[test]
#[ignore = "needs Godot 3"]
fn a_game_runs_and_ends_without_a_listener() {
    Game::start(&FIXED_STEPS, free_port()).finish();
}
