//! A game in a process of its own is stopped, as by a native debugger, and then killed.

#![cfg(unix)]

use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use statescope_analysis::Trace;
use statescope_core::{Machine, State, ms};
use statescope_recorder::{Recorder, Serve};

use crate::Workspace;

/// Set in the process that plays the game, to its folder. That process is this test, started again.
const GAME_FOLDER: &str = "STATESCOPE_TEST_GAME_FOLDER";
const TIMEOUT: Duration = Duration::from_secs(60);

/// Killed when the test ends, however it does.
struct Process(Child);

impl Process {
    fn signal(&self, name: &str) {
        assert!(Command::new("sh").arg("-c").arg(format!("kill -{name} {}", self.0.id())).status().unwrap().success());
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        _ = self.0.kill().and_then(|()| self.0.wait());
    }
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

#[track_caller]
fn wait_until(is_done: impl Fn() -> bool) {
    let start = Instant::now();
    while !is_done() {
        assert!(start.elapsed() < TIMEOUT, "it never happened");
        std::thread::sleep(ms(20));
    }
}

#[test]
fn connect_outlasts_a_stopped_game_whose_own_file_opens_after_a_kill() {
    if let Some(folder) = std::env::var_os(GAME_FOLDER) {
        return play(folder.as_ref());
    }
    let (workspace, mut again) = (Workspace::new(), Command::new(std::env::current_exe().unwrap()));
    again.args(["--nocapture", "connect_outlasts_a_stopped_game"]).env(GAME_FOLDER, workspace.path("traces"));
    let mut game = Process(again.stdout(Stdio::null()).stderr(Stdio::piped()).spawn().unwrap());
    let mut said = BufReader::new(game.0.stderr.take().unwrap()).lines().map(Result::unwrap);
    let (addr, own_file) = (said.next().unwrap(), said.next().unwrap());

    let (mut connect, log) = (workspace.command(&format!("connect {addr} -o run.sstrace")), workspace.path("log"));
    let mut connect =
        Process(connect.stdout(Stdio::null()).stderr(std::fs::File::create(log).unwrap()).spawn().unwrap());
    let last_frame = |path: &Path| Trace::open(path).map_or(0, |trace| trace.frames().end().0);
    wait_until(|| last_frame(&workspace.path("run.sstrace")) >= 10);
    game.signal("STOP");
    wait_until(|| workspace.read("log").contains("may be stopped in a debugger"));
    // To 12 s in all, which is past every timeout of either side.
    std::thread::sleep(Duration::from_secs(7));
    assert!(connect.0.try_wait().unwrap().is_none(), "{}", workspace.read("log"));

    let wanted = last_frame(&workspace.path("run.sstrace")) + 30;
    game.signal("CONT");
    wait_until(|| last_frame(&workspace.path("run.sstrace")).min(last_frame(own_file.as_ref())) > wanted);
    drop(game);
    wait_until(|| workspace.read("log").contains("the link was lost"));
    assert_eq!(connect.0.wait().unwrap().code(), Some(2));

    for path in [own_file.as_str(), "run.sstrace"] {
        assert!(!Trace::open(workspace.path(path)).unwrap().is_closed());
        let frames: Vec<_> =
            workspace.json(0, &format!("log \"{path}\"")).iter().map(|line| line["frame"].as_u64()).collect();
        assert!((1..=wanted).all(|frame| frames.contains(&Some(frame))), "{path} lacks a transition");
    }
}
