//! The panels and the overlay inside a game, on its own recorder.

use std::time::{Duration, Instant};

use egui::{Align2, Key, accesskit, vec2};
use egui_kittest::Harness;
use egui_kittest::kittest::{NodeT, Queryable};
use statescope_core::{Machine, State, ms};
use statescope_recorder::{Flow, Recorder, Tap};
use statescope_ui::{Action, Overlay, SessionAction, Viewer};

struct Game {
    recorder: Recorder,
    door: Option<Machine<Tap>>,
    viewer: Option<Viewer>,
    overlay: Option<Overlay>,
}

impl Game {
    fn frame(&mut self) -> Flow {
        let flow = self.recorder.frame(ms(10));
        if let (Flow::Run, Some(door)) = (flow, &mut self.door) {
            door.tick(ms(10), &mut ());
        }
        flow
    }

    fn push(&mut self) {
        self.door.as_mut().unwrap().send("Push").unwrap();
    }

    fn play(&mut self, frames: u32) {
        (0..frames).for_each(|_| assert_eq!(self.frame(), Flow::Run));
    }
}

/// A door that was pushed in frame 3, and is still open in frame 4.
fn game() -> Harness<'static, Game> {
    let states = [State::new("Shut").on("Push", "Open"), State::new("Open").after(ms(30), "Shut")];
    let (chart, recorder) = (State::new("Door").initial("Shut").states(states).build().unwrap(), Recorder::new());
    let door = Some(Machine::new(&chart).observed(recorder.tap("door")));
    let mut game = Game { recorder, door, viewer: None, overlay: None };
    game.play(2);
    game.push();
    game.play(2);
    let show = |ui: &mut egui::Ui, game: &mut Game| {
        if let Some(viewer) = &mut game.viewer {
            viewer.ui(ui);
        }
        if let Some(overlay) = &game.overlay {
            overlay.show(ui.ctx(), ui.max_rect(), Align2::RIGHT_TOP);
        }
    };
    Harness::builder().with_size(vec2(1300.0, 800.0)).build_ui_state(show, game)
}

#[track_caller]
fn wait(harness: &mut Harness<'_, Game>, mut is_done: impl FnMut(&mut Harness<'_, Game>) -> bool) {
    let deadline = Instant::now() + Duration::from_secs(60);
    while !is_done(harness) {
        assert!(Instant::now() < deadline, "the screen shows {:?}", labels(harness));
        std::thread::sleep(Duration::from_millis(5));
        harness.step();
    }
}

fn labels(harness: &Harness<'_, Game>) -> Vec<String> {
    harness.query_all_by_role(accesskit::Role::Label).filter_map(|node| node.value()).collect()
}

fn shown_frame(harness: &Harness<'_, Game>) -> Option<u64> {
    let spinner = harness.query_all_by_role(accesskit::Role::SpinButton).next()?;
    spinner.accesskit_node().numeric_value().map(|frame| frame as u64)
}

#[test]
fn the_panels_show_the_ring_and_steer_the_game_until_they_are_closed() {
    let mut harness = game();
    let (ctx, game) = (harness.ctx.clone(), harness.state_mut());
    game.viewer.insert(Viewer::default()).attach(&ctx, &game.recorder);
    // Frame 4 is still open, so the last whole one is shown.
    wait(&mut harness, |harness| shown_frame(harness) >= Some(3));
    assert!(harness.query_by_label("machine door").is_some() && harness.query_by_label("tree Open").is_some());

    harness.state_mut().viewer.as_mut().unwrap().apply(&ctx, Action::Session(SessionAction::PauseGame(true)));
    wait(&mut harness, |harness| harness.state_mut().frame() == Flow::Paused);
    let paused_in = harness.state().recorder.current_frame().0;
    wait(&mut harness, |harness| shown_frame(harness) == Some(paused_in));

    harness.hover_at(egui::pos2(600.0, 300.0));
    harness.run_steps(2);
    harness.key_press(Key::F10);
    wait(&mut harness, |harness| {
        harness.state_mut().frame() == Flow::Paused && shown_frame(harness) == Some(paused_in + 1)
    });
    assert_eq!(harness.state().recorder.current_frame().0, paused_in + 1);

    harness.state_mut().viewer = None;
    wait(&mut harness, |harness| harness.state_mut().frame() == Flow::Run);
}

#[test]
fn the_overlay_follows_its_machine_to_the_end() {
    let mut harness = game();
    let game = harness.state_mut();
    game.overlay = Some(Overlay::new(&game.recorder, "door"));
    let first = ["door", "Open", "3", "Shut → Open", "Push #1, a rule of Shut", "1", "- → Shut", "start"];
    wait(&mut harness, |harness| labels(harness) == first);

    // The last transition is in a frame that no other follows.
    harness.state_mut().play(2);
    let closed = ["door", "Shut", "6", "Open → Shut", "after 30 ms, a rule of Open"];
    wait(&mut harness, |harness| labels(harness).starts_with(&closed.map(String::from)));
    harness.run_steps(3);
    let cause = harness.get_by_label("after 30 ms, a rule of Open").rect();
    assert!(cause.right() > 1200.0 && cause.right() < 1300.0 && cause.top() < 100.0, "{cause:?}");

    for _ in 0..10 {
        harness.state_mut().push();
        harness.state_mut().play(4);
    }
    harness.state_mut().door = None;
    harness.state_mut().play(1);
    wait(&mut harness, |harness| labels(harness)[1] == "destroyed");
    assert_eq!(labels(&harness)[2..].iter().step_by(3).collect::<Vec<_>>(), ["46", "43", "42", "39", "38"]);

    harness.state().recorder.close().unwrap();
    wait(&mut harness, |harness| labels(harness)[1] == "the recorder is closed");
}

#[test]
fn the_overlay_says_when_no_machine_has_its_name() {
    let mut harness = game();
    let game = harness.state_mut();
    game.overlay = Some(Overlay::new(&game.recorder, "dor"));
    wait(&mut harness, |harness| labels(harness) == ["dor", "no machine has this name"]);
}

#[test]
fn the_overlay_shows_the_newest_machine_of_a_name_with_its_own_transitions() {
    let mut harness = game();
    let game = harness.state_mut();
    let mut newer = Machine::new(game.door.as_ref().unwrap().chart()).observed(game.recorder.tap("door"));
    newer.start(&mut ());
    game.overlay = Some(Overlay::new(&game.recorder, "door"));
    wait(&mut harness, |harness| labels(harness) == ["door", "Shut", "4", "- → Shut", "start"]);
    drop(newer);
    wait(&mut harness, |harness| labels(harness).starts_with(&["door", "Open", "3"].map(String::from)));
}
