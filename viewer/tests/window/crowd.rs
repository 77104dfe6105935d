//! A game with many short-lived machines.

use eframe::egui::{Key, Modifiers};
use statescope_core::{Machine, State, ms};
use statescope_recorder::{Options, Recorder};

use crate::driver::Window;

/// A turret, and a shot every 100 frames that lasts until the next.
fn barrage() -> Window {
    let chart = |name, state| State::new(name).initial(state).states([State::new(state)]).build().unwrap();
    let (turret, shot) = (chart("Turret", "Firing"), chart("Shot", "Flying"));
    let recorder = Recorder::with(Options { lossless: true, ..Options::default() });
    let mut machines = vec![Machine::new(&turret).observed(recorder.tap("turret"))];
    for frame in 0..3000 {
        _ = recorder.frame(ms(16));
        if frame % 100 == 0 {
            machines.truncate(1);
            machines.push(Machine::new(&shot).observed(recorder.tap(format!("shot {:02}", frame / 100))));
        }
        for machine in &mut machines {
            machine.tick(ms(16), &mut ());
        }
    }
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("barrage.sstrace");
    recorder.dump(&path).unwrap();
    let mut window = Window::open(path);
    window.see(&["machine turret"]);
    window
}

#[test]
fn only_the_machines_near_the_timelines_frames_are_listed() {
    let mut window = barrage();
    window.see(&[" OF 31)", "machine shot 00", "lane shot 00"]);
    window.press(Modifiers::NONE, Key::End);
    window.see(&["machine turret", "machine shot 27"]);
    assert!(!window.shows("shot 00"));
    window.press(Modifiers::NONE, Key::A);
    window.see(&["MACHINES (31)", "lane shot 00"]);
}

#[test]
fn the_filter_finds_any_machine_by_name_and_a_living_one_by_state() {
    let mut window = barrage();
    window.press(Modifiers::NONE, Key::End);
    window.fill("Filter by name or state", "Shot 03");
    window.see(&["MACHINES (1 OF 31)", "machine shot 03"]);
    window.fill("Filter by name or state", "flying");
    window.see(&["MACHINES (1 OF 31)", "machine shot 29"]);
}
