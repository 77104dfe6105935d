use std::io::{self, Read};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::process::Stdio;
use std::time::{Duration, Instant};

use statescope_core::{Machine, State, ms};
use statescope_recorder::Recorder;
use statescope_recorder::live::Serve;

use crate::{Workspace, column, wait_for};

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

#[test]
fn a_lost_link_is_a_failure_and_what_was_recorded_is_kept() {
    let (workspace, recorder) = (Workspace::new(), Recorder::new());
    let game = recorder.serve(Serve { addr: "127.0.0.1:0".parse().unwrap(), ..Serve::default() }).unwrap();
    // The link goes through a relay, which the test can cut while the game goes on.
    let relay = TcpListener::bind("127.0.0.1:0").unwrap();
    let mut connect =
        workspace.command(&format!("connect {} --wait 0 -o run.sstrace --json", relay.local_addr().unwrap()));
    let mut connect = connect.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    let (viewer, game) = (relay.accept().unwrap().0, TcpStream::connect(game).unwrap());
    for (from, to) in [(&viewer, &game), (&game, &viewer)] {
        let (mut from, mut to) = (from.try_clone().unwrap(), to.try_clone().unwrap());
        std::thread::Builder::new().name("relay".into()).spawn(move || io::copy(&mut from, &mut to)).unwrap();
    }

    let chart = State::new("Door").states([State::new("Shut")]).build().unwrap();
    let mut door = Machine::new(&chart).observed(recorder.tap("door"));
    door.start(&mut ());
    let deadline = Instant::now() + Duration::from_secs(60);
    while !workspace.run("log run.sstrace").out.contains("Shut") {
        assert!(Instant::now() < deadline, "nothing was recorded");
        recorder.frame(ms(16));
    }
    drop(relay);
    viewer.shutdown(Shutdown::Both).unwrap();

    assert_eq!(wait_for(&mut connect), 2);
    let mut said = String::new();
    connect.stdout.take().unwrap().chain(connect.stderr.take().unwrap()).read_to_string(&mut said).unwrap();
    assert!(said.contains(r#""broke_off":true"#) && said.contains("error: the link was lost"), "{said}");
    assert!(workspace.expect(0, "log run.sstrace").contains("Shut"));
}
