use statescope_core::file::ChartFile;
use statescope_core::{Literal, Type};

use crate::{assert_says, run, steps};

/// A chart of `A`, as given, and `B`. `A` is on line 2.
fn text(root: &str, a: &str) -> String {
    format!("{{\"id\": \"Root\", \"initial\": \"A\", {root} \"states\": {{\n\"A\": {a},\n\"B\": {{}}}}}}")
}

#[track_caller]
fn chart(root: &str, a: &str) -> ChartFile {
    ChartFile::from_json(&text(root, a)).unwrap()
}

#[test]
fn mistakes_are_errors_with_their_place() {
    for (a, expected) in [
        (r#"{"on": {"Go": "b"}}"#, "line 2, column 20: A: the rule `Go` targets \"b\""),
        (r#"{"on": {"Go": "b"}}"#, "did you mean \"B\"?"),
        (r#"{"on": {"Go": "B", "Go": "A"}}"#, "line 2, column 25: A: the key \"Go\" is already on line 2"),
        (r#"{"on": {"走": 5}}"#, "line 2, column 19: A: expected a rule, which is a target or an object, but found 5"),
        (r#"{"type": "paralel"}"#, "did you mean \"parallel\"?"),
        (r#"{"on": {"Go": {"target": "B", "pop": true}}}"#, "only one of `target`, `push` and `pop`"),
        (r#"{"on": {"Go": {"target": "B", "fade": -1}}}"#, "expected a time in ms, 0 or more, but found -1"),
        (r#"{"entry": {"raise": "x", "cancel": "y"}}"#, "both `raise` and `cancel`"),
        (r#"{"context": {}}"#, "only the root can have `context`"),
        (r#"{"initial": "Nope"}"#, "line 2, column 1: A: `initial` is \"Nope\""),
        (r#"{"tree": {"sequense": []}}"#, "did you mean \"sequence\"?"),
        (r#"{"on": {"Go": "B" "Stop": "A"}}"#, "this is not valid JSON"),
    ] {
        assert_says(&ChartFile::from_json(&text("", a)).unwrap_err().0, &[expected]);
    }
    for (text, expected) in [("", "empty"), ("[]", "found a list"), (r#"{"stats": {}}"#, "did you mean \"states\"?")] {
        assert_says(&ChartFile::from_json(text).unwrap_err().0, &[expected]);
    }
}

#[test]
fn all_errors_are_reported_at_once() {
    let error = ChartFile::from_json(&text("", r#"{"weight": "x", "remember": 1}"#)).unwrap_err();
    assert_says(&error.0, &["expected a weight", "expected one of shallow, deep"]);
}

#[test]
fn misspelt_keys_warn_and_metadata_does_not() {
    let a =
        r#"{"description": "x", "meta": {}, "tags": [], "entyr": "a", "on": {"Go": {"target": "B", "gaurd": "x"}}}"#;
    let file = chart(r#""$schema": "x", "types": {},"#, a);
    assert_says(&file.warnings, &["did you mean \"entry\"?", "did you mean \"guard\"?"]);
    assert!(file.runnable().is_ok());
}

#[test]
fn a_file_as_people_save_it_gives_the_same_chart() {
    let clean = text("", r#"{"on": {"Go": "B"}, "entyr": []}"#);
    let load = |text: &str| ChartFile::from_json(text).map(|file| (file.drawing().to_def(), file.warnings)).unwrap();
    assert_eq!(load(&format!("\u{feff}{}\r\n", clean.replace('\n', "\r\n"))), load(&clean));
    assert_eq!(load(&clean.replace('\n', " // why\r")), load(&clean));
    assert_eq!(steps(&chart("", "{on: {Go: 'B',}, /* why */}"), "dispatch Go"), ["-A +B"]);
}

#[test]
fn key_order_is_chart_order() {
    let file =
        ChartFile::from_json(r#"{"type": "parallel", "states": {"z": {}, "10": {}, "a": {}, "2": {}}}"#).unwrap();
    assert_eq!(run(&file, "")[0].active, ["z", "10", "a", "2"]);
}

#[test]
fn what_cannot_run_is_drawn_and_refused_by_line() {
    for (a, expected) in [
        (r#"{"invoke": {"src": {"states": {}}, "onDone": "B"}}"#, "A: an `invoke` that names no task cannot be run"),
        (r#"{"invoke": [{"src": "load", "onSnapshot": {"target": "B"}}]}"#, "`onSnapshot`"),
        (r#"{"invoke": {"src": "load", "onDone": {"guard": "event.output > 1", "target": "B"}}}"#, "needs an event"),
        (r#"{"after": {"SLOW": "B"}}"#, "the delay \"SLOW\" cannot be run"),
        (r#"{"on": {"mouse.*": "B"}}"#, "partial wildcard"),
        (r#"{"onDone": "B"}"#, "`onDone` on a leaf"),
        (r#"{"always": {"guard": "items[0] > 1", "target": "B"}}"#, "line 2, column 27: A: the guard `items[0] > 1`"),
        (r#"{"always": {"guard": "hpp > 1", "target": "B"}}"#, "did you mean \"hp\"?"),
        (r#"{"always": {"guard": "hp", "target": "B"}}"#, "compare it"),
        (r#"{"always": {"guard": null, "target": "B"}}"#, "line 2, column 18: A: a guard that is null cannot be run"),
        (r#"{"always": {"cond": null, "target": "B", "actions": null}}"#, "leave the key out"),
        (r#"{"always": {"guard": "", "target": "B"}}"#, "ends too soon"),
        (r#"{"always": {"guard": "not armed", "target": "B"}}"#, "the guard `not armed`"),
        (r#"{"always": {"guard": "event.x > 1", "target": "B"}}"#, "needs an event"),
        (r#"{"always": "B", "entry": {"set": {"weapon": "bow"}}}"#, "a symbol goes in quotes: 'bow'"),
        (r#"{"always": "B", "entry": {"set": {"hp": "hp / 2"}}}"#, "a float as its first value"),
        (r#"{"always": "B", "entry": {"type": "xstate.assign"}}"#, "the action `xstate.assign`"),
    ] {
        let file = chart(r#""context": {"hp": 1, "armed": true, "weapon": "axe"},"#, a);
        assert_says(&file.runnable().unwrap_err().0, &[expected]);
        let drawing = file.drawing();
        let goals: Vec<_> = drawing.rules().filter_map(|rule| drawing.rule_goal(rule)).collect();
        assert_eq!(goals, ["B"], "{a}");
    }
}

#[test]
fn a_bare_name_is_a_guard_in_code() {
    let a = r#"{"on": {"Go": [{"cond": "canSee"}, {"guard": {"type": "is it safe?"}}, {"guard": "has key"},
        {"guard": "grounded"}, {"guard": "groundd"}, {"guard": "!canSee && hears"}]}}"#;
    let file = chart(r#""context": {"grounded": true}, "guards": ["hears"],"#, a);
    let chart = file.runnable().unwrap();
    let mut guards: Vec<&str> = chart.guard_names().collect();
    guards.sort();
    assert_eq!(guards, ["canSee", "groundd", "has key", "hears", "is it safe?"]);
    assert_says(&file.warnings, &["did you mean the variable \"grounded\"?"]);
}

#[test]
fn fields_get_their_type_from_use() {
    let a = r#"{"on": {
        "Hit": {"guard": "event.power > 0 && !event.blocked && event.kind == 'fire' && event.angle < 90",
                "actions": {"set": {"hp": "hp - event.power"}}},
        "Toggle": {"guard": "(event.power)"},
        "Aim": {"actions": {"set": {"target": "event.who", "speed": "event.speed"}}}},
        "exit": {"if": "event.loud", "then": "shout"}}"#;
    let root = r#""context": {"hp": 9, "target": "", "speed": null}, "events": {"Aim": {"who": "nobody"}},"#;
    let chart = chart(root, a).runnable().unwrap();
    let def = chart.to_def();
    let field = |event: &str, field: &str| {
        let fields = &def.events.iter().find(|declared| declared.name == event).unwrap().fields;
        fields.iter().find(|(name, _)| name == field).unwrap().1.clone()
    };
    assert_eq!(field("Hit", "power"), Literal::Int(0));
    assert_eq!(field("Hit", "blocked"), Literal::Bool(false));
    assert_eq!(field("Hit", "kind"), "".into());
    assert_eq!(field("Hit", "angle"), Literal::Float(0.0));
    assert_eq!(field("Toggle", "power"), Literal::Bool(false));
    assert_eq!(field("Aim", "who"), "nobody".into());
    assert_eq!(field("Aim", "loud"), Literal::Bool(false));
    assert_eq!(chart.var_type(chart.find_var("speed").unwrap()), Type::Float);
}

#[test]
fn a_field_that_resembles_a_declared_one_warns() {
    let file = chart(r#""events": {"Hit": {"damage": 1}},"#, r#"{"on": {"Hit": {"guard": "event.damge > 1"}}}"#);
    assert_says(&file.warnings, &["did you mean \"damage\"?"]);
}

#[test]
fn actions_schedule_cancel_and_branch() {
    let a = r#"{"entry": [{"send": "Late", "delay": 100, "id": "x"}, {"send": "Go", "delay": "SLOW"}],
        "on": {"Stop": {"actions": [{"cancel": "x"}, {"if": "n > 0", "then": ["yes"], "else": [{"type": "no"}]}]},
               "Late": {"actions": "late"}, "Go": "B"}}"#;
    let file = chart(r#""context": {"n": 0}, "delays": {"SLOW": 300},"#, a);
    assert_eq!(steps(&file, "tick 100\ntick 200"), ["!late", "-A +B"]);
    assert_eq!(steps(&file, "dispatch Stop\ntick 100\nset n 1\ndispatch Stop"), ["!no", "", "!yes"]);
}

#[test]
fn xstate_4_and_stately_forms_run() {
    let text = r##"{"initial": {"target": "A", "actions": "boot"}, "on": {"Mute": {"actions": "heard"}}, "states": {
        "A": {"onEntry": "in", "on": [{"event": "Again", "target": "A", "internal": false}, {"event": "Mute"},
            {"event": "Go", "in": "#(machine).A", "actions": {"type": "xstate.raise", "event": {"type": "Now"}}},
            {"event": "Now", "target": "#(machine).B"}]},
        "B": {"on": {"": "C"}},
        "C": {"after": [{"delay": 5, "target": "A"}]}}}"##;
    let file = ChartFile::from_json(text).unwrap();
    assert_says(&file.warnings, &[]);
    assert_eq!(run(&file, "")[0].steps, ["!boot", "+A", "!in"]);
    let script = "dispatch Again\ndispatch Mute\ndispatch Go\ntick 5";
    assert_eq!(steps(&file, script), ["-A +A !in", "", "-A +B -B +C", "-C +A !in"]);
}

#[test]
fn a_behaviour_tree_loads() {
    let a = r#"{"tree": {"reactiveSelector": [{"sequence": [{"condition": "scared"}, "retreat"]},
        {"cooldown": 800, "do": {"retry": 2, "do": {"task": "attack"}}}, {"invert": {"wait": 50}}]}}"#;
    let chart = chart("", a).runnable().unwrap();
    let nodes: Vec<String> = chart.nodes().iter().map(|node| node.kind.to_string()).collect();
    let expected =
        "reactive selector, sequence, if scared, retreat, cooldown 800 ms, retry 2, attack, invert, wait 50 ms";
    assert_eq!(nodes.join(", "), expected);
}
