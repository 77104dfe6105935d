//! Trying an edit on a recording.

use crate::driver::{Window, sample};

#[test]
fn the_short_buffer_opens_on_its_fix_and_dragging_its_number_ends_the_mismatch() {
    let mut window = Window::open(sample("short-buffer"));
    window.show_fixes();
    window.click("try DODGE_BUFFER = ");
    window.see(&["WHAT IF", "fixes the mismatch", "lane hero, what if", "Idle → Roll"]);
    window.drag("tune DODGE_BUFFER", -40.0);
    window.see(&["Nothing in this recording."]);
    assert!(!window.shows("fixes the mismatch"));
    window.drag("tune DODGE_BUFFER", 90.0);
    window.see(&["fixes the mismatch"]);
    window.click("Try a range of values");
    window.see(&["Click to try a value of DODGE_BUFFER."]);
    window.click("Discard");
    assert!(!window.shows("WHAT IF") && !window.shows("lane hero, what if"));
}

#[test]
fn a_number_in_a_states_card_can_be_dragged() {
    let mut window = Window::open(sample("missed-dodge"));
    window.reach(447);
    window.click("state Alive/Action/Attack");
    window.drag("tune the 10 in `stamina >= 10`", -50.0);
    window.see(&["fixes the mismatch", "Hit → Roll"]);
}

#[test]
fn a_press_can_be_moved() {
    let mut window = Window::open(sample("lost-arbitration"));
    window.reach(243);
    window.right_click("event Dodge");
    window.click("1 frame earlier");
    window.see(&["Dodge of frame 243 comes 1 frame earlier", "→ Roll", "fixes the mismatch"]);
}
