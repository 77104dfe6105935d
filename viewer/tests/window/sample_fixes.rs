//! From each sample's first screen to a proven fix.

use std::fs;

use arena::samples::{SAMPLES, Sample};
use eframe::egui::{Key, Modifiers};
use statescope::Start;

use crate::driver::{Window, sample};

fn open_from_start_page(name: &str) -> Window {
    let mut window = Window::start(Start::Page).small();
    window.click(name);
    window.see(&["1 mismatch"]);
    window
}

#[track_caller]
fn see_proof_and_change(window: &mut Window, change: &str) {
    window.wait_until("the proof", |window| window.has_in_sight("fixes the mismatch"));
    assert!(!window.shows("breaks an expectation"));
    window.click("Show the change");
    window.see(&["The change to make", change]);
}

#[test]
fn the_first_fix_of_a_wrong_number_priority_or_history_is_proven_on_the_recording() {
    for (name, fix, change) in [
        ("missed-dodge", "try `stamina >= 8`", ".guard(\"stamina >= 8\")"),
        ("short-buffer", "try DODGE_BUFFER = 201", ".constant(\"DODGE_BUFFER\", 201)"),
        ("lost-arbitration", "try priority 1", ".priority(1)"),
        ("forgotten-route", "try deep history in Patrol", "Deep"),
    ] {
        let mut window = open_from_start_page(name);
        window.show_fixes();
        window.click(fix);
        see_proof_and_change(&mut window, change);
    }
}

#[test]
fn a_swallowed_event_leads_to_its_rule_in_the_editor() {
    let mut window = open_from_start_page("swallowed-event");
    window.click("Try changing the rule that took Damage");
    window.click("Delete the rule");
    see_proof_and_change(&mut window, "- .on(\"Damage\", stay())");
}

#[test]
fn a_fix_is_proven_in_sight_even_with_a_long_answer_open() {
    let mut window = open_from_start_page("missed-dodge");
    window.right_click("state Alive/Action/Roll");
    window.click("Why here, or why not?");
    window.see(&["Close the answer", "WHAT WROTE STAMINA"]);
    window.show_fixes();
    window.click("try `stamina >= 8`");
    see_proof_and_change(&mut window, "stamina >= 8");
}

#[test]
fn the_window_says_where_an_edit_of_the_chart_is_no_fix() {
    let mut window = open_from_start_page("lost-event");
    window.see(&["The game's code must call ‘Mailbox::collect’"]);
    window.show_fixes();
    window.see(&["None of them delivers the missing event"]);

    let mut window = open_from_start_page("wrong-range");
    window.click("No fix was found");
    window.see(&["The guard calls the game's code: ‘sees_hero’. Only a new recording can prove a change there."]);
}

#[test]
fn a_fix_in_the_games_code_is_proven_by_recording_again() {
    for name in ["missed-dodge", "lost-event", "wrong-range"] {
        let folder = tempfile::tempdir().unwrap();
        let (path, newer) = (folder.path().join("run.sstrace"), folder.path().join("newer.sstrace"));
        fs::copy(sample(name), &path).unwrap();
        fs::copy(sample(name).with_extension("expect.json"), path.with_extension("expect.json")).unwrap();
        let mut window = Window::open(&path);
        window.see(&["1 mismatch"]);

        let mut mended: Sample = *SAMPLES.iter().find(|sample| sample.name == name).unwrap();
        mended.setup.bug = None;
        mended.record(&newer).unwrap();
        fs::rename(newer, path).unwrap();
        window.press(Modifiers::COMMAND, Key::R);
        window.see(&["no mismatch"]);
    }
}

#[test]
fn the_clean_sample_has_nothing_to_fix() {
    let mut window = Window::start(Start::Page).small();
    window.click("clean");
    window.see(&["no mismatch", "state Alive"]);
    assert!(!window.shows("would have worked") && !window.shows("No fix"));
}
