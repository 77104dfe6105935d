//! The World view, causes across machines, and the ticks of a frame.

use eframe::egui::{Key, Modifiers};
use statescope::Start;
use statescope_core::{Machine, State, ms};
use statescope_recorder::Recorder;

use crate::driver::Window;

fn open_sample(name: &str, frame: u64) -> Window {
    let mut window = Window::start(Start::Page).small();
    window.click(name);
    window.reach(frame);
    window
}

#[test]
fn the_lost_event_is_explained_by_its_opening_screen() {
    let mut window = open_sample("lost-event", 1045);
    window.see(&[
        "An event never arrived",
        "the Died of goblin 2 in frame 968",
        "on the map, gate: Shut",
        "goblin 3 sent it",
    ]);
    assert!(window.has_in_sight("An event never arrived"));
    window.click("on the map, goblin 1");
    window.see(&["tree Patrol"]);
}

#[test]
fn the_wrong_range_is_explained_by_its_opening_screen_and_its_reading_is_plotted() {
    let mut window = open_sample("wrong-range", 227);
    window.see(&[
        "World view",
        "on the map, hero: Run",
        "distance is ~4.015 → ~3.908",
        "range is 15.272163 (test: < 6.5)",
    ]);
    window.click("Heat");
    window.click("Alert");
    window.see(&["Heat: Alert"]);
    window.click("Plot tab");
    window.click("range");
    window.see(&["6.5"]);
}

#[test]
fn ticks_are_stepped_and_the_selection_follows_a_respawned_machine() {
    let states = [State::new("Off").on("Flip", "On"), State::new("On").after(ms(10), "Off")];
    let (chart, recorder) = (State::new("Lamp").initial("Off").states(states).build().unwrap(), Recorder::new());
    for _ in 0..2 {
        _ = recorder.frame(ms(20));
        let mut lamp = Machine::new(&chart).observed(recorder.tap("lamp"));
        lamp.start(&mut ());
        _ = recorder.frame(ms(20));
        lamp.send("Flip").unwrap();
        lamp.tick(ms(10), &mut ());
        lamp.tick(ms(10), &mut ());
    }
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("run.sstrace");
    recorder.dump(&path).unwrap();

    let mut window = Window::open(path);
    window.reach(2);
    window.press(Modifiers::NONE, Key::Home);
    window.reach(0);
    window.click("Next frame");
    window.click("Next frame");
    window.reach(2);
    window.see(&["THIS FRAME: 2 CALLS"]);
    for (shown, hidden) in [("exit Off, enter On", "exit On, enter Off"), ("exit On, enter Off", "event Flip")] {
        window.press(Modifiers::NONE, Key::Period);
        window.see(&["Showing only call", shown]);
        assert!(!window.texts().iter().any(|text| text == hidden));
    }
    window.press(Modifiers::NONE, Key::End);
    window.reach(4);
    window.see(&["event Flip"]);
    assert!(!window.shows("was destroyed"));
}
