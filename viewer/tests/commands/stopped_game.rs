//! A game in a process of its own is stopped, as by a native debugger, and then killed.

#![cfg(unix)]

use std::path::Path;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use statescope_analysis::Trace;
use statescope_core::{Machine, State, ms};
use statescope_recorder::{Recorder, Serve};

use crate::Workspace;
use crate::wait::{Process, TIMEOUT, lines, stdout_of, until};

/// Set in the process that plays the game, to its folder. That process is this test, started again.
const GAME_FOLDER: &str = "STATESCOPE_TEST_GAME_FOLDER";

fn signal(process: &Process, name: &str) {
    stdout_of(Command::new("sh").arg("-c").arg(format!("kill -{name} {}", process.0.id())));
}

fn play(folder: &Path) {
    let (recorder, start) = (Recorder::new(), Instant::now());
    let path = recorder.keep_on_disk(folder).unwrap();
    let serve = Serve { addr: "127.0.0.1:0".parse().unwrap(), timeout: Duration::from_secs(3), ..Serve::default() };
    eprintln!("{}\n{}", recorder.serve(serve).unwrap(), path.display());
    let states = [State::new("On").after(ms(16), "Off"), State::new("Off").after(ms(16), "On")];
    let chart = State::new("Lamp").initial("On").states(states).build().unwrap();
    let mut lamp = Machine::new(&chart).observed(recorder.tap("lamp"));
    while start.elapsed() < 4 * TIMEOUT {
        recorder.frame(ms(16));
        lamp.tick(ms(16), &mut ());
        std::thread::sleep(ms(16));
    }
}

#[test]
fn connect_outlasts_a_stopped_game_whose_own_file_opens_after_a_kill() {
    if let Some(folder) = std::env::var_os(GAME_FOLDER) {
        return play(folder.as_ref());
    }
    let (workspace, mut again) = (Workspace::new(), Command::new(std::env::current_exe().unwrap()));
    again.args(["--nocapture", "connect_outlasts_a_stopped_game"]).env(GAME_FOLDER, workspace.path("traces"));
    let mut game = Process::start(again.stdout(Stdio::null()).stderr(Stdio::piped()));
    let mut said = lines(game.0.stderr.take().unwrap());
    let (addr, own_file) = (said.next().unwrap(), said.next().unwrap());

    let (mut connect, log) = (workspace.command(&format!("connect {addr} -o run.sstrace")), workspace.path("log"));
    let mut connect = Process::start(connect.stdout(Stdio::null()).stderr(std::fs::File::create(log).unwrap()));
    let last_frame = |path: &Path| Trace::open(path).map_or(0, |trace| trace.frames().end().0);
    until("ten frames are recorded", || last_frame(&workspace.path("run.sstrace")) >= 10);
    signal(&game, "STOP");
    until("the stop is noticed", || workspace.read("log").contains("may be stopped in a debugger"));
    // To 12 s in all, which is past every timeout of either side.
    std::thread::sleep(Duration::from_secs(7));
    assert!(connect.0.try_wait().unwrap().is_none(), "{}", workspace.read("log"));

    let wanted = last_frame(&workspace.path("run.sstrace")) + 30;
    signal(&game, "CONT");
    until("both files grow", || last_frame(&workspace.path("run.sstrace")).min(last_frame(own_file.as_ref())) > wanted);
    drop(game);
    until("the kill is noticed", || workspace.read("log").contains("the link was lost"));
    assert_eq!(connect.wait().code(), Some(2));

    for path in [own_file.as_str(), "run.sstrace"] {
        assert!(!Trace::open(workspace.path(path)).unwrap().is_closed());
        let frames: Vec<_> =
            workspace.json(0, &format!("log \"{path}\"")).iter().map(|line| line["frame"].as_u64()).collect();
        assert!((1..=wanted).all(|frame| frames.contains(&Some(frame))), "{path} lacks a transition");
    }
}
