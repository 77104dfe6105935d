//! The window on a running `arena` process.

use std::net::TcpListener;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::LazyLock;

use eframe::egui::{Key, Modifiers};
use statescope::Start;
use statescope_analysis::Trace;

use crate::driver::{Window, sample};
use crate::wait::{Process, lines, run};

const STATESCOPE: &str = env!("CARGO_BIN_EXE_statescope");

/// Cargo builds it beside our own binary when it tests the workspace, but not for this package alone.
static ARENA: LazyLock<PathBuf> = LazyLock::new(|| {
    let path = Path::new(STATESCOPE).with_file_name("arena").with_extension(std::env::consts::EXE_EXTENSION);
    assert!(
        path.exists(),
        "{} is missing: run `cargo test --workspace`, or `cargo build -p arena` first",
        path.display()
    );
    path
});

struct Game {
    _process: Process,
    addr: String,
}

impl Game {
    fn serve(addr: &str, flags: &[&str]) -> Self {
        let mut command = Command::new(&*ARENA);
        let mut process =
            Process::start(command.args(["--headless", "--serve", addr]).args(flags).stdout(Stdio::piped()));
        let line = lines(process.0.stdout.take().unwrap()).next().unwrap();
        Self { addr: line.trim_start_matches("serving on ").to_owned(), _process: process }
    }

    fn attach(&self) -> Window {
        Window::start(Start::Game(self.addr.clone(), None))
    }
}

fn pause(window: &mut Window) -> u64 {
    window.click("Pause game");
    window.see(&["Resume game"]);
    window.frame().unwrap()
}

#[test]
fn the_window_follows_pauses_steps_and_forces_a_running_game() {
    let game = Game::serve("127.0.0.1:0", &[]);
    let mut window = game.attach();
    window.see(&["live", "machine hero"]);
    window.wait_until("the cursor to follow", |window| window.frame() > Some(20));
    let frame = pause(&mut window);

    window.right_click("tree Paused");
    window.click("Force this state");
    window.see(&["With the next step, hero: force Paused."]);
    window.click("Step game");
    window.reach(frame + 1);
    window.see(&["by the debugger: force Paused", "debugger → Paused"]);
    assert!(!window.shows("With the next step"));

    window.press(Modifiers::NONE, Key::Home);
    window.click("Resume game");
    window.see(&["Pause game"]);
    window.press(Modifiers::NONE, Key::Home);
    window.0.run_steps(20);
    assert_eq!(window.frame(), Some(0), "scrubbing stops the following");
    window.click("Follow the game");
    window.wait_until("the cursor to follow again", |window| window.frame() > Some(frame + 10));
}

#[test]
fn a_restarted_game_is_a_new_run_with_the_same_selection_and_breakpoints() {
    let game = Game::serve("127.0.0.1:0", &[]);
    let (addr, mut window) = (game.addr.clone(), game.attach());
    window.click("machine goblin 2");
    window.right_click("tree Patrol");
    window.click("Break on entry");
    drop(game);
    window.see(&["not connected", "The link was lost before the game closed its recording"]);

    let _game = Game::serve(&addr, &["--wait"]);
    window.see(&["Run 2 of 2", "Stopped in frame", "goblin 2 enters Patrol", "tree Patrol/RouteB"]);
    window.click("Run 2 of 2");
    window.click("Run 1: ");
    window.see(&["Run 1 of 2", "machine goblin 2"]);
}

#[test]
fn with_nobody_listening_the_window_and_the_command_say_so() {
    // Bound, so that no other test is given the port, and then closed.
    let addr = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().to_string();
    Window::start(Start::Game(addr.clone(), None)).see(&[
        "Waiting for the game",
        "no game is listening",
        "arena --serve",
    ]);

    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("run.sstrace");
    let output = run(Command::new(STATESCOPE).args(["connect", &addr, "--wait", "0", "-o"]).arg(&path));
    assert_eq!(output.status.code(), Some(2));
    assert!(String::from_utf8_lossy(&output.stderr).contains(&format!("no game is listening at {addr}")));
    assert!(!path.exists());
}

#[test]
fn connect_records_a_whole_game_and_never_overwrites() {
    let folder = tempfile::tempdir().unwrap();
    let (path, game) = (folder.path().join("run.sstrace"), Game::serve("127.0.0.1:0", &["--wait", "--frames", "40"]));
    let connect =
        || run(Command::new(STATESCOPE).args(["connect", &game.addr, "--wait", "30", "-o"]).arg(&path)).status.code();
    assert_eq!(connect(), Some(0));
    assert_eq!(connect(), Some(2));
    let trace = Trace::open(&path).unwrap();
    assert_eq!((trace.frames().start().0, trace.frames().end().0, trace.warnings()), (0, 40, vec![]));
}

#[test]
fn the_odd_one_of_a_thousand_is_found_broken_on_changed_and_made_a_check() {
    let game = Game::serve("127.0.0.1:0", &["--enemies", "1000", "--bug", "odd-one"]);
    let mut window = game.attach();
    window.click("Findings tab");
    window.see(&["goblin 200 (frame"]);
    window.click("goblin 200 (frame");
    window.click("Chart tab");
    window.see(&["machine goblin 200", "lane goblin 200"]);

    window.enter("State to break on", "Dead");
    window.see(&["goblin 200 enters Dead"]);
    window.right_click("hp is");
    window.click("Set this variable");
    window.type_line("0");
    window.see(&["Stopped in frame", "by the debugger: hp = 0", "global → Dead"]);
    assert!(window.shows("enters Dead: hit here") && !window.shows("no hits"));
    let frame = window.frame().unwrap();

    let folder = tempfile::tempdir().unwrap();
    let (clip, expectations) = (folder.path().join("odd.sstrace"), folder.path().join("odd.expect.json"));
    window.right_click("Timeline ruler");
    window.click("Select the frames around the cursor");
    for (item, path) in [("Clip this machine", &clip), ("Save what this machine did", &expectations)] {
        window.right_click("Timeline ruler");
        window.click(item);
        window.enter("The file's path", path.to_str().unwrap());
        window.see(&[&format!("Wrote {}", path.display())]);
    }
    assert_eq!(Trace::open(&clip).unwrap().frames().end().0, frame);
    let check = run(Command::new(STATESCOPE).args(["check", "--strict"]).arg(&clip));
    let said = String::from_utf8_lossy(&check.stdout);
    assert!(check.status.success() && said.contains(&format!("In frame {frame}, be in Dead")), "{said}");
}

#[test]
fn a_missed_dodge_is_found_its_fix_tried_and_sent_and_the_games_hero_takes_the_new_rule() {
    let flags = ["--wait", "--bug", "missed-dodge", "--seed", "11951"];
    let game = Game::serve("127.0.0.1:0", &flags);
    let mut window = game.attach();
    window.see(&["machine hero"]);
    window.click("File");
    window.click("Load expectations");
    window.enter("The file's path", sample("missed-dodge").with_extension("expect.json").to_str().unwrap());
    window.wait_until("the missed dodge", |window| window.frame() > Some(450) && window.shows("mismatch"));
    pause(&mut window);
    window.press(Modifiers::NONE, Key::Home);
    window.click("Go to the next mismatch");
    window.reach(447);
    window.see(&["false: stamina is 8"]);
    window.show_fixes();
    window.click("try `stamina >= 8`");
    window.see(&["fixes the mismatch"]);

    window.click("Send to game");
    window.see(&["With the next step, Hero takes the edited chart."]);
    window.click("Step game");
    window.see(&["A debugger changed the chart", "stamina >= 8"]);
    window.click("Discard");

    // The same moment again: in an attack, with 8 stamina, a dodge and a blow come together.
    let step = |window: &mut Window| {
        let frame = window.frame().unwrap();
        window.click("Step game");
        window.reach(frame + 1);
    };
    window.right_click("tree Alive/Action/Attack");
    window.click("Force this state");
    step(&mut window);
    for command in ["set stamina 8", "send Dodge", "send Damage amount=1"] {
        window.enter("set NAME VALUE", command);
    }
    step(&mut window);
    window.see(&["stamina is 8: asks for Roll", "lost to Attack → Roll", "enter Roll"]);
}

#[test]
fn a_port_alone_connects_and_the_command_box_keeps_the_keyboard() {
    let (game, mut window) = (Game::serve("127.0.0.1:0", &[]), Window::start(Start::Page));
    window.click("Connect to a game");
    window.enter("Address, or a port", game.addr.rsplit(':').next().unwrap());
    pause(&mut window);
    window.enter("set NAME VALUE", "set hp 50");
    window.type_line("set stamina 1");
    window.see(&["hero: hp = 50", "hero: stamina = 1"]);
}
