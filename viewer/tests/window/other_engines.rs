//! Other engines' logs and thin traces, and the dialogs for them.

use std::net::TcpListener;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use eframe::egui::{Key, Modifiers};
use statescope::Start;

use crate::driver::Window;
use crate::opening::Dropped;

fn input(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/foreign/inputs").join(name)
}

#[test]
fn a_chart_dropped_on_a_thin_trace_joins_it_and_stays_through_a_reload() {
    let mut window = Window::open(input("joined/animator.jsonl"));
    window.see(&["machine Hero", "drop it on the window"]);
    assert!(!window.shows("Combo"));
    window.0.input_mut().dropped_files.push(Arc::new(Dropped(input("joined/animator.json"))));
    window.see(&["tree Base Layer/Combo", "derived from the chart"]);
    assert_eq!(window.0.state().title(), "animator.jsonl - Statescope");
    window.click("File");
    window.click("Read the trace again");
    window.rest();
    window.see(&["tree Base Layer/Combo"]);
}

#[test]
fn a_log_that_does_not_open_gets_a_pattern_with_a_preview() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("game.log");
    std::fs::write(&path, "boot\nhero enters Idle\nhero enters Run\n").unwrap();
    let mut window = Window::open(path);
    window.click("Try a pattern");
    window.see(&["0 of 3 lines matched"]);
    window.fill("The pattern", "enters (");
    window.see(&["unclosed group"]);
    window.fill("The pattern", r"(?<machine>\w+) enters (?<to>\w+)");
    window.see(&["2 of 3 lines matched", "hero: … → Run"]);
    window.press(Modifiers::NONE, Key::Enter);
    window.see(&["machine hero", "tree Run", "2 of 3 lines matched"]);
}

#[test]
fn a_port_alone_is_one_of_this_computer() {
    // It never answers, and keeps the port from any other program.
    let game = TcpListener::bind("127.0.0.1:0").unwrap();
    let addr = game.local_addr().unwrap();
    let mut window = Window::start(Start::Page);
    window.click("File");
    window.click("Connect to a game…");
    window.enter("Address", &addr.port().to_string());
    window.wait_until("the address", |window| window.0.state().title() == format!("{addr} - Statescope"));

    window.click("File");
    window.click("Listen for other engines…");
    window.enter("Address", "0");
    window.see(&["listening on 127.0.0.1:"]);
}
