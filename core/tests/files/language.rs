//! Constants, buffers, enums, payloads, vectors, entities and invoked tasks in chart files.

use statescope_core::file::{ChartFile, Rehearsal, Script};
use statescope_core::{Action, Literal, Nanos, Type, ms};

use crate::{assert_says, steps};

fn json(body: &str) -> ChartFile {
    ChartFile::from_json(&format!(r#"{{"initial": "A", {body}}}"#)).unwrap()
}

fn scxml(transition: &str) -> ChartFile {
    let text = format!(
        r#"<scxml xmlns="http://www.w3.org/2005/07/scxml" xmlns:g="urn:game"><state id="A">{transition}</state><state id="B"/></scxml>"#
    );
    ChartFile::from_scxml(&text).unwrap()
}

/// The variables after a script.
fn vars(file: &ChartFile, script: &str) -> String {
    let chart = file.runnable().unwrap();
    let mut rehearsal = Rehearsal::new(&chart, ());
    Script::parse(script, &chart).unwrap().commands.iter().for_each(|(_, command)| rehearsal.apply(command).unwrap());
    let values = rehearsal.machine().memory().vars().iter().map(|&value| chart.literal(value).to_string());
    values.collect::<Vec<_>>().join(" ")
}

#[test]
fn a_constant_stands_wherever_a_number_or_a_time_does() {
    let file = json(
        r#""states": {"A": {"defer": {"x": "T"}, "tree": {"repeat": "N", "do": {"wait": "T"}},
        "entry": {"send": "y", "delay": "T"}, "after": {"T": {"target": "B", "guard": "hp == N", "priority": "N", "fade": "T"}}}, "B": {}},
        "context": {"hp": "N"}, "constants": {"N": 3}, "delays": {"T": 50}"#,
    );
    assert_says(&file.warnings, &[]);
    assert_eq!(steps(&file, "tick 49\ntick 1"), ["", "-A +B"]);
    let def = file.runnable().unwrap().to_def();
    assert_eq!(
        (def.rules[0].priority, def.rules[0].fade, def.states[1].defer[0].limit),
        (3, ms(50).into(), Some(Nanos::from(ms(50))))
    );
}

#[test]
fn a_delay_of_xstate_may_share_its_name_with_a_variable() {
    let file = json(
        r#""context": {"wait": 1, "mode": "SHORT"}, "delays": {"wait": 50, "SHORT": 9}, "states": {"A": {"after": {"wait": "B"}}, "B": {}}"#,
    );
    assert_eq!(
        (steps(&file, "tick 49\ntick 1"), vars(&file, "")),
        (vec![String::new(), "-A +B".into()], "1 'SHORT'".into())
    );
}

#[test]
fn a_misspelt_constant_or_enum_value_is_refused_at_its_place() {
    let error = ChartFile::from_json(r#"{"constants": {"BUFFER": 1}, "buffer": {"x": "BUFER"}, "states": {"A": {}}}"#)
        .unwrap_err();
    assert_says(&error.0, &["did you mean \"BUFFER\"?"]);
    let file = json(r#""context": {"stun": 1}, "states": {"A": {"after": {"stnu": "A"}}}"#);
    assert_says(&file.unsupported, &["did you mean \"stun\"?"]);
    let file = json(
        r#""context": {"stance": "Bow"}, "enums": {"stance": ["Sword", "Bow"]}, "states": {"A": {"when": {"guard": "stance == 'Swrod'"}}}"#,
    );
    assert_says(&file.unsupported, &["did you mean \"Sword\"?"]);
}

#[test]
fn a_buffered_event_waits_for_a_delay_from_a_variable() {
    let file = json(
        r#""context": {"stun": 30}, "buffer": {"go": 40}, "states": {"A": {"after": {"stun": "B"}}, "B": {"on": {"go": "C"}}, "C": {}}"#,
    );
    assert_eq!(steps(&file, "send go\ntick 30\ntick 10"), ["-A +B", "-B +C"]);
    assert_eq!(steps(&file, "send go\ntick 30\ntick 11"), ["-A +B", ""]);
}

#[test]
fn types_are_inferred_through_functions_choices_and_payloads() {
    let file = json(
        r#""context": {"hp": 9, "at": [1, 2], "foe": null, "gap": null, "half": null, "word": null},
        "states": {"A": {"on": {
            "see": {"guard": "event.who != null && distance(at, event.where) < 9", "actions": [
                {"set": {"foe": "event.who", "gap": "length(event.where - at)", "word": "at.x > 0 ? 'right' : 'left'"}},
                {"raise": "hurt", "data": {"amount": "floor(hp / 2)"}}]},
            "hurt": {"actions": {"set": {"half": "event.amount", "hp": "max(hp - event.amount, 0)"}}}}}}"#,
    );
    assert_eq!(vars(&file, "dispatch see who=7 where=[4, 6]"), "5 [1.0, 2.0] entity(7) 5.0 4 'right'");
}

#[test]
fn a_recipient_is_an_entity() {
    let file = json(
        r#""context": {"boss": null}, "states": {"A": {"entry": {"send": "Died", "to": "boss", "data": {"by": "self"}}}}"#,
    );
    let chart = file.runnable().unwrap();
    assert_eq!(chart.var_type(chart.find_var("boss").unwrap()), Type::Entity);
    let file = json(r#""context": {"boss": 1}, "states": {"A": {"entry": {"send": "Died", "to": "boss"}}}"#);
    assert_says(&file.unsupported, &["`to boss`"]);
}

#[test]
fn a_text_parameter_is_text_unless_it_uses_the_charts_names() {
    let params = r#"{"a": 20, "b": "jump.wav", "c": "LIGHT * 2", "d": "low hp", "e": "'hp'", "f": "it's", "g": "LIGTH", "h": {}, "i": "{hp}"}"#;
    let file = json(&format!(
        r#""constants": {{"LIGHT": 5}}, "context": {{"hp": 1}}, "states": {{"A": {{"entry": {{"type": "hit", "params": {params}}}}}}}"#
    ));
    assert_says(&file.warnings, &["did you mean \"LIGHT\"?", "does not get the parameter \"h\""]);
    let Action::CallWith { params, .. } = &file.runnable().unwrap().to_def().states[1].entry[0] else { panic!() };
    let texts: Vec<_> = params.iter().map(|(_, text)| text.as_str()).collect();
    assert_eq!(texts, ["20", "'jump.wav'", "LIGHT * 2", "'low hp'", "'hp'", "\"it's\"", "'LIGTH'", "'{hp}'"]);
    assert_eq!(file.runnable().unwrap().constant("LIGHT"), Some(&Literal::Int(5)));
}

#[test]
fn an_invoked_task_runs_until_the_script_ends_it() {
    let file = json(
        r#""states": {"A": {"invoke": {"src": "read", "onDone": "B", "onError": "C"}}, "B": {"on": {"again": "A"}}, "C": {}}"#,
    );
    let script = "tick 16\nset read success\ntick 16\ndispatch again\ntick 16\nset read failure\ntick 16";
    assert_eq!(steps(&file, script), ["", "-A +B", "-B +A", "", "-A +C"]);
}

#[test]
fn scxml_has_custom_actions_guard_calls_event_names_and_bare_states() {
    let custom = scxml(r#"<transition event="go" target="B"><g:creak volume="3" sound="door"/></transition>"#);
    assert_eq!(steps(&custom, "dispatch go"), ["-A !creak +B"]);
    assert_eq!(
        custom.runnable().unwrap().to_def().rules[0].actions,
        [Action::call("creak").with("volume", 3).with("sound", "'door'")]
    );
    let call = scxml(r#"<transition event="go" cond="hasKey() &amp;&amp; In(A)" target="B"/>"#);
    assert_eq!(steps(&call, "dispatch go\nset hasKey true\ndispatch go"), ["", "-A +B"]);
    let name = scxml(r#"<transition event="key" cond="_event.name != 'key.esc'" target="B"/>"#);
    assert_eq!(steps(&name, "dispatch key.esc\ndispatch key.a"), ["", "-A +B"]);
}
