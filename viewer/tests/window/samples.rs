//! Finding the samples' bugs, and moving about in them.

use eframe::egui::{Key, Modifiers, vec2};

use crate::driver::{Window, sample};

const NONE: Modifiers = Modifiers::NONE;

fn missed_dodge() -> Window {
    let mut window = Window::open(sample("missed-dodge"));
    window.reach(447);
    window
}

#[test]
fn the_missed_dodge_opens_on_its_frame_and_says_why() {
    let mut window = missed_dodge();
    window.see(&["1 mismatch", "stamina >= 10", "false: stamina is 8", "lost: parent outranks child", "hp is 75 → 50"]);
    window.see(&[
        "Alive: same",
        "Action: missing",
        "Roll: missing",
        "Hit: extra",
        "state Alive/Action/Roll",
        "machine 哨兵",
    ]);
    window.see(&["exit Attack, exit Action, hp = 50, enter Hit"]);
    assert_eq!(window.0.state().title(), "missed-dodge.sstrace - Statescope");
}

#[test]
fn selecting_an_event_numbers_its_route_up_to_its_consumer() {
    let mut window = missed_dodge();
    let badges = |window: &Window| {
        window.texts().into_iter().filter(|text| ["1", "2", "3", "4"].contains(&text.as_str())).collect::<Vec<_>>()
    };
    assert_eq!(badges(&window), ["1", "2", "3", "4"], "nobody takes the dodge, so it reaches the root");
    window.click("event Damage");
    assert_eq!(badges(&window), ["1", "2", "3"]);
    window.see(&["consumed by Alive", "asks for Hit"]);
}

#[test]
fn keys_step_by_frame_event_transition_and_mismatch() {
    let mut window = missed_dodge();
    let mut step = |modifiers, key| {
        window.press(modifiers, key);
        window.frame().unwrap()
    };
    assert_eq!(step(NONE, Key::ArrowLeft), 446);
    assert_eq!(step(Modifiers::SHIFT, Key::ArrowLeft), 423);
    assert_eq!(step(Modifiers::COMMAND, Key::ArrowRight), 447);
    assert_eq!(step(Modifiers::COMMAND, Key::ArrowRight), 465);
    assert_eq!(step(NONE, Key::End), 720);
    assert_eq!(step(Modifiers::ALT, Key::ArrowLeft), 447);
    assert_eq!(step(NONE, Key::Home), 0);
    window.click("Next frame");
    assert_eq!(window.frame(), Some(1));
}

#[test]
fn playback_stops_at_a_breakpoint() {
    let mut window = missed_dodge();
    window.right_click("tree Alive/Move");
    window.click("Break on entry");
    window.press(NONE, Key::Space);
    window.see(&["hero enters Alive/Move: hit here"]);
    window.0.run_steps(10);
    assert_eq!(window.frame(), Some(465));
}

#[test]
fn a_typed_path_and_a_typed_route_are_compared_level_by_level() {
    let mut window = missed_dodge();
    window.click("event Damage");
    window.click("Route");
    window.enter("Type the route", "Attack -> Action");
    window.see(&["2 mismatches", "Attack: same", "Action: same", "Alive: extra"]);
    window.click("Remove this expectation");
    window.see(&["1 mismatch"]);

    window.click("Path");
    window.enter("Type the state", "Rnu");
    window.see(&["did you mean \"Run\"?"]);
    window.enter("Type the state", "Run");
    window.see(&["2 mismatches", "Move: missing", "Run: missing"]);
}

#[test]
fn the_other_samples_open_on_their_bugs() {
    for (name, frame, evidence) in [
        ("swallowed-event", 387, ["consumed by Action", "Alive: missing"]),
        ("lost-arbitration", 243, ["lost: parent outranks child", "Roll: missing"]),
        ("forgotten-route", 428, ["Right: missing", "Left: extra"]),
    ] {
        let mut window = Window::open(sample(name));
        window.reach(frame);
        window.see(&evidence);
    }
}

#[test]
fn why_answers_for_any_state() {
    let mut window = missed_dodge();
    window.right_click("tree Dead");
    window.click("Why here, or why not?");
    window.see(&["Close the answer", "global → Dead when hp <= 0"]);
}

#[test]
fn a_search_lists_its_results_and_steps_through_them() {
    let mut window = missed_dodge();
    window.press(NONE, Key::Home);
    window.enter("Search states", "machine:hero event:Dodge outcome:ignored");
    window.see(&["1 result"]);
    window.reach(447);
    window.enter("Search states", "event:Dogde");
    window.see(&["did you mean \"Dodge\"?"]);
}

#[test]
fn the_tabs_show_the_selected_machine() {
    let mut window = missed_dodge();
    window.click("Log tab");
    window.see(&["447: guard false: Attack -> Roll on Dodge [stamina >= 10]"]);
    window.click("Graph tab");
    window.see(&["node Alive/Action/Roll"]);
    window.click("Stats tab");
    window.see(&["1 machine visited", "Alive/Action/Roll: "]);
    window.click("stamina is 8");
    window.see(&["stamina over the frames"]);
    window.click("machine goblin 1");
    window.click("Behaviour tab");
    window.see(&["The behaviour tree of Combat, after this frame's update.", "attack: success", "defend: not run"]);
}

#[test]
fn a_comparison_jumps_to_the_first_divergence() {
    let mut window = missed_dodge();
    window.click("File");
    window.click("Compare with another run");
    window.enter("The file's path", sample("clean").to_str().unwrap());
    window.see(&[
        "6 of 7 machines diverged",
        "goblin 1 diverges in frame 20",
        "variable distance: 12.675728 here",
        "clean.sstrace",
    ]);
    window.reach(20);
}

#[test]
fn a_window_at_rest_asks_for_no_repaint() {
    let mut window = missed_dodge();
    window.see(&["state Alive/Hit", "Findings tab", "Every way there"]);
    window.rest();
    for tab in ["Graph tab", "Log tab", "Plot tab", "Findings tab", "Stats tab"] {
        window.click(tab);
        window.rest();
    }
}

#[test]
fn a_state_has_the_same_menu_in_the_chart_and_the_graph_as_in_the_tree() {
    let mut window = missed_dodge();
    window.right_click("state Dead");
    window.click("Break on entry");
    window.see(&["hero enters Dead"]);
    window.click("Graph tab");
    window.right_click("node Paused");
    window.click("Break on exit");
    window.see(&["hero exits Paused"]);
}

#[test]
fn a_small_window_says_what_was_expected_without_a_scroll() {
    let mut window = Window::open(sample("missed-dodge")).small();
    window.wait_until("the expected path", |window| window.has_in_sight("expected Action / Roll, but in"));
    assert!(window.has_in_sight("false: stamina is 8") && window.has_in_sight("consumed by Alive"));
    window.see(&["2 changes would have worked"]);
    assert!(window.has_in_sight("ARBITRATION") && window.has_in_sight("lost: parent outranks child"));
    assert!(!window.shows("try `") && !window.shows("WHAT IF"));

    window.press(NONE, Key::Questionmark);
    window.wait_until("the last of the keys", |window| window.has_in_sight("Right-click a state"));
}

#[test]
fn what_was_expected_is_shortened_where_the_tabs_leave_little_room() {
    let mut window = Window::open(sample("wrong-range")).small();
    window.wait_until("the expected state", |window| window.has_in_sight("expected Alert, but in"));
}

#[test]
fn a_key_gives_the_chart_the_whole_window() {
    let mut window = missed_dodge();
    window.press(NONE, Key::M);
    window.see(&["state Alive/Hit"]);
    assert!(!window.shows("machine hero") && !window.shows("ARBITRATION"));
    window.click("Panels");
    window.see(&["machine hero", "ARBITRATION"]);
}

#[test]
fn the_panels_give_way_when_the_window_shrinks() {
    let mut window = missed_dodge();
    window.0.set_size(vec2(960.0, 540.0));
    window.0.run_steps(5);
    let rows = window.texts().into_iter().filter(|text| text.starts_with("tree ")).count();
    assert!(rows >= 6, "the tree has {rows} rows");
    window.press(NONE, Key::Questionmark);
    window
        .wait_until("the whole dialog", |window| window.has_in_sight("Keys and mouse") && window.has_in_sight("Close"));
}
