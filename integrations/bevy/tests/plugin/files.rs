//! Crash traces and the socket.

use std::net::TcpListener;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;

use bevy::prelude::*;
use statescope_analysis::Trace;
use statescope_bevy::prelude::*;
use statescope_recorder::Serve;
use statescope_recorder::live::{Link, LinkEvent};

use crate::support::{DOOR, TIMEOUT, TestApp, app_with, chart, notes, plugin, transitions};

fn open(folder: &Path, prefix: &str) -> Trace {
    let mut files = std::fs::read_dir(folder).unwrap().map(Result::unwrap);
    let name = |file: &std::fs::DirEntry| file.file_name().into_string().unwrap();
    Trace::open(files.find(|file| name(file).starts_with(prefix) && name(file).ends_with(".sstrace")).unwrap().path())
        .unwrap()
}

#[test]
fn a_panic_in_a_system_leaves_a_dump_and_a_run_that_counts_as_a_crash() {
    let folder = tempfile::tempdir().unwrap();
    let mut app = app_with(plugin().with_crash_traces(folder.path()), None);
    let door = app.spawn((Name::new("door"), StateMachine::new(&chart(DOOR))));
    app.update();
    app.machine(door).send("Push").unwrap();
    app.add_systems(PostUpdate, || -> () { panic!("the hinge broke") });
    catch_unwind(AssertUnwindSafe(move || app.play(1))).unwrap_err();

    let dump = open(folder.path(), "dump-");
    assert_eq!(transitions(&dump), ["1 door: - -> Shut", "2 door: Shut -> Open/Swinging"]);
    assert!(notes(&dump)[0].contains("the hinge broke"));
    assert!(!open(folder.path(), "run-").is_closed());
}

#[test]
fn an_exit_closes_the_trace_before_the_app_is_dropped() {
    let folder = tempfile::tempdir().unwrap();
    let mut app = app_with(plugin().with_crash_traces(folder.path()), None);
    app.spawn((Name::new("door"), StateMachine::new(&chart(DOOR))));
    app.world_mut().write_message(AppExit::Success);
    app.update();
    let run = open(folder.path(), "run-");
    assert!(run.is_closed());
    assert_eq!(transitions(&run), ["1 door: - -> Shut"]);
}

#[test]
fn a_folder_or_a_port_that_cannot_be_had_does_not_stop_the_game() {
    let (file, taken) = (tempfile::NamedTempFile::new().unwrap(), TcpListener::bind("127.0.0.1:0").unwrap());
    let serve = Serve { addr: taken.local_addr().unwrap(), ..Serve::default() };
    let mut app = app_with(plugin().with_crash_traces(file.path()).serve_with(serve), None);
    app.update();
    let notes = notes(&app.trace());
    assert!(notes[0].starts_with("no crash traces are kept: cannot write") && notes[1].starts_with("cannot serve on"));
}

#[test]
fn a_debugger_connects_to_the_socket() {
    let app = app_with(plugin().serve_with(Serve { addr: "127.0.0.1:0".parse().unwrap(), ..Serve::default() }), None);
    let link = Link::connect(&app.world().resource::<AppRecorder>().addr().unwrap().to_string(), None);
    assert!(matches!(link.events().recv_timeout(TIMEOUT), Ok(LinkEvent::Connected(_))));
}
