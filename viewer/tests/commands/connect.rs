use std::io;
use std::net::{Shutdown, TcpListener, TcpStream};
use std::process::Stdio;

use statescope_core::{Machine, State, ms};
use statescope_recorder::Recorder;
use statescope_recorder::live::Serve;

use crate::wait::{Process, TIMEOUT, accept, until};
use crate::{Workspace, column};

#[test]
fn a_port_is_enough_and_the_files_name_picks_its_format() {
    let (workspace, recorder) = (Workspace::new(), Recorder::new());
    let port = recorder.serve(Serve { addr: "127.0.0.1:0".parse().unwrap(), ..Serve::default() }).unwrap().port();
    workspace.write("run.jsonl", "");
    let mut connect =
        Process::start(workspace.command(&format!("connect {port} --wait 30 -o run.jsonl")).stdout(Stdio::null()));
    assert!(recorder.wait_for_debugger(TIMEOUT));

    let chart = State::new("Door").initial("Shut").states([State::new("Shut").on("Push", "Open"), State::new("Open")]);
    let mut door = Machine::new(&chart.build().unwrap()).observed(recorder.tap("door"));
    door.start(&mut ());
    recorder.frame(ms(16));
    door.dispatch("Push", &mut ()).unwrap();
    recorder.close().unwrap();

    connect.succeeds("connect");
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
    let connect = Process::start(connect.stdout(Stdio::piped()).stderr(Stdio::piped()));
    let (viewer, game) = (accept(&relay), TcpStream::connect(game).unwrap());
    for (from, to) in [(&viewer, &game), (&game, &viewer)] {
        let (mut from, mut to) = (from.try_clone().unwrap(), to.try_clone().unwrap());
        std::thread::Builder::new().name("relay".into()).spawn(move || io::copy(&mut from, &mut to)).unwrap();
    }

    let chart = State::new("Door").states([State::new("Shut")]).build().unwrap();
    let mut door = Machine::new(&chart).observed(recorder.tap("door"));
    door.start(&mut ());
    until("something is recorded", || {
        recorder.frame(ms(16));
        workspace.run("log run.sstrace").out.contains("Shut")
    });
    drop(relay);
    viewer.shutdown(Shutdown::Both).unwrap();

    let output = connect.finish();
    assert_eq!(output.status.code(), Some(2));
    let said = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
    assert!(said.contains(r#""broke_off":true"#) && said.contains("error: the link was lost"), "{said}");
    assert!(workspace.expect(0, "log run.sstrace").contains("Shut"));
}
