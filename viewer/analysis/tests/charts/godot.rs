use statescope_analysis::stage::{open_chart, open_machine};
use statescope_core::file::ChartFile;
use statescope_import::charts::ChartFormat;

use crate::{assert_warns, edited, first_states, input, read, rules, steps};

const GUARD: &str = "godot/guard.tscn";
/// Brings the guard from Yard to Chase, and lets it lose sight.
const CHASE: &str = "set distance 5; set mood angry; tick 0; set distance 9";

fn guard() -> ChartFile {
    open_chart(&input(GUARD)).unwrap()
}

#[test]
fn a_scene_opens_its_state_chart_and_names_its_other_machines() {
    assert_eq!(first_states(&guard()), ["Legs/Patrol/Yard", "Eyes/Open"]);
    assert_warns(&guard(), "this is StateChart, and the file also has AnimationTree");
    let error = open_machine(&input(GUARD), Some("AnimationTre")).unwrap_err().why;
    assert!(error.ends_with("did you mean \"AnimationTree\"?"), "{error}");
}

#[test]
fn guards_become_expressions_and_only_calls_are_left_to_the_game() {
    let sight = "Patrol -> Chase always [!(distance > 5) && (mood == \"angry\" || {target.is_visible()}) && !(In('Eyes/Shut'))]";
    assert_eq!(rules(guard().drawing())[0], sight);
    let script = "dispatch doze; set distance 4.5; set target.is_visible() true; tick 499; tick 1";
    assert_eq!(steps(&guard(), script), ["-Open +Shut", "", "-Shut +Open -Yard -Patrol +Chase !shout"]);
}

#[test]
fn what_godot_computes_differently_is_not_translated() {
    for (theirs, in_code) in
        [("hp / 2 > 3", true), ("hp / 2.0 > 3", false), ("id in [1, 2]", true), ("hp > PI", true), ("distance", true)]
    {
        let file = edited(GUARD, "not distance > 5", theirs).unwrap();
        let names: Vec<_> = file.drawing().guard_names().collect();
        assert_eq!(names.iter().any(|name| name.contains(theirs)), in_code, "{theirs}: {names:?}");
    }
}

#[test]
fn a_delay_can_be_a_property_and_history_resumes() {
    let script = format!("tick 1999; tick 1; {CHASE}; dispatch lost; tick 1000");
    assert_eq!(
        steps(&guard(), &script),
        ["", "-Yard +Wall", "-Wall -Patrol +Chase !shout", "", "-Chase +Patrol +Wall"]
    );
}

#[test]
fn a_pending_transition_keeps_its_time_until_another_replaces_it() {
    let again = steps(&guard(), &format!("{CHASE}; dispatch lost; tick 600; dispatch lost; tick 400"));
    assert_eq!(again[1..], ["", "", "", "-Chase +Patrol +Yard"]);
    let replaced = steps(&guard(), &format!("{CHASE}; dispatch lost; tick 600; dispatch noise; tick 2999; tick 1"));
    assert_eq!(replaced[1..], ["", "", "", "", "-Chase +Chase !shout"]);
}

#[test]
fn what_differs_or_is_missing_is_named() {
    let cases = [
        ("NodePath(\"../../Shut\")", "NodePath(\"../../../Legs/Chase\")", "Godot moves only the region"),
        ("NodePath(\"../../Shut\")", "NodePath(\"../../Gone\")", "\"On Doze\" is left out"),
        ("= \"patience\"", "= \"randf_range(1, 2)\"", "\"Move On is due\" is a guard in code"),
        ("initial_state = NodePath(\"Open\")", "", "Eyes: its `initial_state` names no state"),
    ];
    for (old, new, warning) in cases {
        assert_warns(&edited(GUARD, old, new).unwrap(), warning);
    }
    let instanced =
        edited(GUARD, "name=\"Wall\" type=\"Node\"", "name=\"Wall\" instance=ExtResource(\"1_chart\")").unwrap();
    assert!(instanced.runnable().unwrap_err().to_string().contains("Legs/Patrol/Wall: the instance of res://"));
}

#[test]
fn an_animation_tree_advances_by_conditions_ends_and_travel() {
    let file = open_machine(&input(GUARD), Some("AnimationTree")).unwrap();
    let script = "tick 16; set stamina 10; tick 16; set armed false; tick 399; tick 1; dispatch travel Rest; dispatch travel Rest/End";
    assert_eq!(
        steps(&file, script),
        ["", "-Stand +Wide Swing", "", "-Wide Swing +Stand", "-Stand +Rest +Sit", "-Sit +End"]
    );
}

#[test]
fn a_travel_that_waits_for_the_end_holds_up_the_other_transitions() {
    let file = open_machine(&input(GUARD), Some("AnimationTree")).unwrap();
    let script = "set stamina 10; tick 16; dispatch travel Rest; tick 499; tick 1";
    assert_eq!(steps(&file, script), ["-Stand +Wide Swing", "", "", "-Wide Swing +Rest +Sit"]);
}

/// Godot 3 takes the same transitions in the same frames.
#[test]
fn the_lowest_priority_wins_then_the_later_and_one_that_waits_holds_up_the_rest() {
    let file = open_chart(&input("godot/turret.tscn")).unwrap();
    let script = "tick 100; set sees true; tick 100; set broken true; tick 100; tick 100; tick 100; tick 100; tick 100";
    assert_eq!(steps(&file, script), ["", "-Scan +Fire", "", "", "", "-Fire +Scan", "-Scan +Wreck"]);
}

#[test]
fn a_resource_file_waits_in_start_if_nothing_leaves_it_at_once() {
    let text = r#"[gd_resource type="AnimationNodeStateMachine" format=3]
[sub_resource type="AnimationNodeAnimation" id="a"]
[sub_resource type="AnimationNodeStateMachineTransition" id="t"]
advance_mode = 2
advance_condition = &"go"
[resource]
states/Run/node = SubResource("a")
transitions = ["Start", "Run", SubResource("t")]
"#;
    assert_eq!(steps(&read(ChartFormat::Godot, text).unwrap(), "tick 1; set go true; tick 1"), ["", "-Start +Run"]);
}

#[test]
fn bad_syntax_and_resources_that_contain_themselves_are_refused() {
    let cases = [
        ("length = 0.5", "length = (", "line 31, column 1: expected a value, and found '('"),
        ("method=\"shout\"]", "method=\"shout]", "this string is never closed"),
        ("guard = SubResource(\"asleep\")", "guard = SubResource(\"awake\")", "too many parts in a guard"),
        ("length = 0.5", &format!("length = {}", "[".repeat(100_000)), "too many levels of brackets"),
    ];
    for (old, new, expected) in cases {
        let error = edited(GUARD, old, new).unwrap_err();
        assert!(error.contains(expected), "{error}");
    }
}
