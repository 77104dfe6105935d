//! The four bugs of a stealth game, found and fixed with the debugger's real panels.

#[path = "../../../../viewer/tests/window/driver/input.rs"]
#[allow(dead_code, reason = "the window's own tests use the rest")]
mod driver;
mod game;
#[path = "../plugin/support.rs"]
#[allow(dead_code, reason = "the plugin's tests use the rest")]
mod support;

use std::fs;
use std::path::{Path, PathBuf};

use bevy::prelude::*;
use statescope_analysis::expect::{self, Expectations};
use statescope_analysis::findings::{Kind, findings};
use statescope_bevy::prelude::*;
use statescope_ui::Viewer;
use tempfile::TempDir;

use self::driver::{Driver, screen};
use self::support::{TestApp, app_with, plugin};

/// By then the thief has passed guard 8 on the way back, and each bug has shown.
const FRAMES: u32 = 800;
/// The thief needs fewer frames than this for a lap.
const LAP: u32 = 1400;

fn source(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/stealth").join(name)
}

/// A folder with the game's charts, in which each of these texts is replaced.
fn assets(edits: &[(&str, &str)]) -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    for name in ["guard.json", "thief.json"] {
        let text = fs::read_to_string(source("assets").join(name)).unwrap();
        let edited = edits.iter().fold(text, |text, (old, new)| text.replace(old, new));
        fs::write(folder.path().join(name), edited).unwrap();
    }
    folder
}

/// Time stands still until the charts have loaded, so that every run has the same frames.
fn start(assets: &TempDir) -> App {
    let mut app = app_with(plugin().in_schedule(FixedUpdate).in_2d(), Some(assets.path()));
    app.add_plugins(game::plugin);
    app.world_mut().resource_mut::<Time<Virtual>>().pause();
    app.update_until(|app| app.world_mut().query::<&StateMachine>().iter(app.world()).count() == 9);
    app.world_mut().resource_mut::<Time<Virtual>>().unpause();
    app
}

/// The window on a recording of the game with all its bugs.
fn open_recording() -> (Driver<Viewer>, TempDir) {
    let folder = assets(&[]);
    let (mut app, path) = (start(&folder), folder.path().join("run.sstrace"));
    app.play(FRAMES);
    app.world().resource::<AppRecorder>().dump(&path).unwrap();
    let mut harness = screen().build_ui_state(|ui, viewer: &mut Viewer| viewer.ui(ui), Viewer::standalone());
    let ctx = harness.ctx.clone();
    harness.state_mut().open_file(&ctx, path);
    (Driver(harness), folder)
}

#[track_caller]
fn ask_why<S>(window: &mut Driver<S>, state: &str) {
    window.right_click(&format!("tree {state}"));
    window.click("Why here, or why not?");
}

#[track_caller]
fn go_to<S>(window: &mut Driver<S>, machine: &str, frame: u64) {
    window.click(&format!("machine {machine}"));
    window.type_frame(frame);
}

#[test]
fn the_lost_alarm_is_traced_to_a_partner_who_had_left() {
    let (mut window, _folder) = open_recording();
    window.click("Findings tab");
    window.see(&["Guard: Alarm was not delivered", "was for guard 4, which was destroyed in frame 100"]);
    window.click("guard 3 (frame 186)");
    window.see(&["Alarm for guard 4 was not delivered"]);

    go_to(&mut window, "guard 9", 190);
    ask_why(&mut window, "Search");
    window.see(&["guard 9 is not in Search", "the Alarm of guard 3 in frame 186", "it was for guard 4"]);

    // It has nothing to do with a guard who was there all along.
    go_to(&mut window, "guard 6", 190);
    ask_why(&mut window, "Search");
    window.see(&["guard 6 is not in Search in frame 190: the event Alarm never came"]);
}

#[test]
fn the_short_buffer_is_found_and_its_least_length_proven() {
    let (mut window, _folder) = open_recording();
    window.click("Findings tab");
    window.click("thief (frame 265)");
    ask_why(&mut window, "Throwing");
    window.see(&["it missed its next offer, in frame 275, by 170 ms"]);
    window.type_frame(275);
    ask_why(&mut window, "Throwing");
    window.see(&["thief is not in Throwing in frame 275"]);
    window.show_fixes();
    window.click("try THROW_BUFFER = 320");
    window.see(&["lane thief, what if", "Sneak → Throwing"]);
}

#[test]
fn the_stuck_flag_is_traced_to_the_way_out_that_leaves_it_set() {
    let (mut window, _folder) = open_recording();
    go_to(&mut window, "guard 8", 730);
    ask_why(&mut window, "Challenge");
    window.see(&["was false (distracted is true)", "by an entry action of Investigate"]);
    window.click("Findings tab");
    window.see(&[
        "distracted stays true on some ways out of Investigate",
        "not set back by ‘Investigate → Search on Alarm’",
    ]);
    window.click("guard 8 (frame 437)");
    window.see(&["event Alarm", "from guard 7", "exit Investigate, enter Search"]);
}

/// Whether guard 5, who stands back from the path, notices the thief during a lap.
fn is_noticed_in_a_lap(app: &mut App) -> bool {
    let mut guards = app.world_mut().query::<(&Name, &StateMachine)>();
    (0..LAP).any(|_| {
        app.update();
        guards.iter(app.world()).any(|(name, guard)| name.as_str() == "guard 5" && guard.is_in("Challenge") == Ok(true))
    })
}

#[test]
fn the_wrong_range_is_fixed_in_the_running_game_and_in_its_file() {
    let folder = assets(&[]);
    let mut app = start(&folder);
    assert!(!is_noticed_in_a_lap(&mut app));
    let frame = |ui: &mut egui::Ui, (app, viewer): &mut (App, Viewer)| {
        app.update();
        viewer.ui(ui);
    };
    let mut window = Driver(screen().build_ui_state(frame, (app, Viewer::standalone())));
    let ctx = window.0.ctx.clone();
    let (app, viewer) = window.0.state_mut();
    viewer.attach(&ctx, app.world().resource::<AppRecorder>());
    window.wait_until("the first lap", |window| window.frame() > Some(LAP.into()));
    window.click("Pause game");
    window.see(&["Resume game"]);

    go_to(&mut window, "guard 5", 330);
    ask_why(&mut window, "Challenge");
    window.see(&["distance is 3.51", "(test: < 3.0)"]);
    window.show_fixes();
    window.click("try SIGHT = 3.6");
    window.see(&["Watch → Challenge", "lane guard 5, what if"]);
    window.click("Send to game");
    window.see(&["With the next step, Guard takes the edited chart."]);
    window.click("Resume game");
    window.see(&["Pause game"]);
    assert!(is_noticed_in_a_lap(&mut window.0.state_mut().0));

    let path = folder.path().join("guard.json");
    let expected = fs::read_to_string(&path).unwrap().replace(r#""SIGHT": 3.0"#, r#""SIGHT": 3.6"#);
    window.click("Save…");
    window.enter("The file's path", path.to_str().unwrap());
    window.see(&["Wrote"]);
    assert_eq!(fs::read_to_string(&path).unwrap(), expected);
}

/// How often each expectation fails, and how many events reach no machine.
fn check(mut app: App) -> (Vec<usize>, u64) {
    app.play(FRAMES);
    let (trace, expectations) = (app.trace(), Expectations::open(source("stealth.expect.json")).unwrap());
    let results = expect::check(&trace, &expectations.list).unwrap();
    let failures: Vec<usize> = results.tallies.iter().map(|tally| tally.failed).collect();
    assert_eq!(results.passed(), failures == [0; 3], "{results}");
    let undelivered = findings(&trace).into_iter().filter(|finding| finding.kind == Kind::Undelivered);
    (failures, undelivered.map(|finding| finding.count).sum())
}

#[test]
fn a_check_fails_on_each_bug_and_passes_once_all_are_fixed() {
    assert_eq!(check(start(&assets(&[]))), (vec![1, 4, 1], 1));

    let fixed = assets(&[
        (r#""SIGHT": 3.0"#, r#""SIGHT": 3.6"#),
        (r#""THROW_BUFFER": 150"#, r#""THROW_BUFFER": 320"#),
        (r#""Investigate": {"#, r#""Investigate": {"exit": {"set": {"distracted": "false"}},"#),
    ]);
    let mut app = start(&fixed);
    app.insert_resource(game::UpdatePartners);
    assert_eq!(check(app), (vec![0; 3], 0));
}
