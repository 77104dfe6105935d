//! The charts in `engines/` run as XState or SCXML would run them, or loading says why not.

use std::path::Path;

use statescope_core::file::ChartFile;

use crate::{assert_says, read, run, steps};

/// A chart, and the script of the same name if there is one.
fn load(name: &str) -> (ChartFile, String) {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/files/engines").join(name);
    let file =
        if name.ends_with(".json") { ChartFile::from_json(&read(&path)) } else { ChartFile::from_scxml(&read(&path)) };
    let script = path.with_extension("txt");
    (file.unwrap(), if script.exists() { read(&script) } else { String::new() })
}

#[track_caller]
fn check(name: &str, expected: &[&str], warnings: &[&str]) {
    let (file, script) = load(name);
    assert_eq!(steps(&file, &script), expected, "{name}");
    assert_says(&file.warnings, warnings);
}

fn scxml(body: &str) -> ChartFile {
    ChartFile::from_scxml(&format!("<scxml><datamodel><data id='x' expr='3'/></datamodel>\n{body}</scxml>")).unwrap()
}

#[test]
fn the_timer_that_fell_due_first_wins() {
    check("after-child-vs-parent.json", &["-A -P +R"], &[]);
}

#[test]
fn an_always_rule_that_changes_nothing_runs_once_a_chain() {
    check("always-targetless.json", &["-A +B !aTick", "!aTick"], &["in every tick"]);
    check("always-to-own-child.json", &["!aE -A +B !aIn -B +B !aIn"], &["in every tick"]);
    let counting = r#"{"context": {"n": 0}, "initial": "A", "states": {"A": {"always": {"guard": "n < 3", "actions": [{"set": {"n": "n + 1"}}, "count"]}}}}"#;
    assert_eq!(run(&ChartFile::from_json(counting).unwrap(), "")[0].steps, ["+A", "!count", "!count", "!count"]);
}

#[test]
fn done_events_have_xstates_names() {
    check("done-event-by-name.json", &["-A +F -F -P +Q"], &[]);
    check("stringified-machine.json", &["-Work +Over -Over -Job +Rest", ""], &["stringified XState machine"]);
    let version_4 = r#"{"initial": "P", "on": {"done.state.(machine).P": ".Q"},
        "states": {"P": {"initial": "F", "states": {"F": {"type": "final"}}}, "Q": {}}}"#;
    assert_eq!(run(&ChartFile::from_json(version_4).unwrap(), "")[0].active, ["Q"]);
}

#[test]
fn a_stringified_machine_keeps_its_timers() {
    let text = r##"{"id": "m", "key": "m", "transitions": [], "initial": {"target": ["#m.A"]}, "states": {"B": {"id": "m.B"},
        "A": {"id": "m.A", "entry": [{"type": "in"}, {"type": "xstate.raise"}], "exit": [{"type": "xstate.cancel"}],
              "on": {"xstate.after.100.m.A": [{"target": ["#m.B"], "delay": 100}]}}}}"##;
    assert_eq!(steps(&ChartFile::from_json(text).unwrap(), "tick 99\ntick 1"), ["", "-A +B"]);
}

#[test]
fn what_cannot_run_as_written_draws_and_is_refused_by_line() {
    for (name, states, expected) in [
        ("stringified-assign.json", 2, "an action that the export lost"),
        ("context-in-code.json", 3, "line 1, column 21: m: a `context` in code"),
        ("decrement.scxml", 4, "`--` in `--x`"),
        ("escape.scxml", 4, "the escape in"),
        ("xinclude.scxml", 4, "an XInclude"),
    ] {
        let (file, _) = load(name);
        assert_eq!(file.drawing().states().len(), states, "{name}");
        assert_says(&file.runnable().unwrap_err().0, &[expected]);
    }
    for (action, expected) in [
        ("<assign location='x' expr='010'/>", "line 2, column 17: state 2:1: the octal number"),
        ("<log expr='x++'/>", "a <log> that writes"),
        ("<log expr='x = 1'/>", "a <log> that writes"),
        (r#"<send eventexpr="'\x41'"/>"#, "the escape"),
    ] {
        assert_says(&scxml(&format!("<state><onentry>{action}</onentry></state>")).unsupported, &[expected]);
    }
    assert_says(&scxml(r#"<state><onentry><log expr="'x = ' + (x >= 1)"/></onentry></state>"#).unsupported, &[]);
}

#[test]
fn a_guard_cannot_depend_on_params_that_its_code_does_not_get() {
    for (second, expected) in [(5, &[][..]), (9, &["the guard `below` with other `params`"])] {
        let rule = |hp| serde_json::json!({"guard": {"type": "below", "params": {"hp": hp}}});
        let chart = serde_json::json!({"states": {"A": {"on": {"E": [rule(5), rule(second)]}}}});
        assert_says(&ChartFile::from_json(&chart.to_string()).unwrap().unsupported, expected);
    }
}

#[test]
fn scxml_events_keep_their_order_and_their_data() {
    check("event-after-eventless.scxml", &["-a +b -b +c -c +pass"], &[]);
    check("queued-fifo.scxml", &["-a +b -b -p +pass", ""], &[]);
    check("send-in-long-tick.scxml", &["-a +b -b +pass", ""], &[]);
}

#[test]
fn xstate_is_followed_where_the_manual_allows() {
    check("cross-region.json", &["-C -A +B +D", "-D -M -B -L +L +A +M +C"], &[]);
    check("initial-actions.json", &["-S +P !aInit +A", "-A +A", "-A -P +S", "-S +P +B"], &[]);
    check("dotted-key.json", &["-S +A +B"], &[]);
    check("raise-default-id.json", &["", "", "-A +B"], &[]);
}

#[test]
fn loading_warns_of_each_difference_from_xstate() {
    check("root-parallel-own-rule.json", &["-C -A +B +D", "-B +A"], &["XState restarts every region"]);
    check("root-final-exit.json", &["-A +F"], &["wait for `stop`", "F: XState runs this state's exit actions"]);
    check("root-reenter.json", &["-A +B", "-B +A"], &["the root is never left"]);
    check("wildcard-sees-after.json", &["-A -P +Q"], &["a timer is no event"]);
    for (states, expected) in [
        (r#""A": {"on": {"E": {"cond": "g", "target": "A"}}}"#, &["XState 4 exits"][..]),
        (r#""A": {"on": {"E": {"cond": "g", "target": "A", "internal": true}}}"#, &[]),
        (r#""A": {"type": "parallel", "states": {"2": {}, "1": {}}}"#, &["named by numbers"]),
        (
            r#""A": {"initial": "B", "states": {"B": {"on": {"E": "H"}}, "H": {"type": "history"}}}"#,
            &["do not pair up"],
        ),
        (
            r#""A": {"type": "parallel", "states": {"L": {"initial": {"target": "B", "actions": "a"}, "states": {"B": {}}}}}"#,
            &["XState skips"],
        ),
        (
            r##""A": {"type": "parallel", "states": {"L": {"always": "#b"}, "M": {"always": "#b"}}}, "B": {"id": "b"}"##,
            &["chart order decides"],
        ),
        (r#""A": {"type": "final", "exit": "bye"}, "B": {"defer": ["E"]}"#, &[]),
    ] {
        let file = ChartFile::from_json(&format!(r#"{{"initial": "A", "states": {{{states}}}}}"#)).unwrap();
        assert_says(&file.warnings, expected);
    }
}

#[test]
fn loading_warns_of_each_difference_from_scxml() {
    let regions = "<state id='a'><transition event='hit.head'/></state><state id='b'/>";
    let above = format!("<parallel id='p'><transition event='hit' target='q'/>{regions}</parallel><state id='q'/>");
    assert_says(&scxml(&above).warnings, &["line 2, column 18: p: SCXML also takes this rule"]);
    assert_says(&scxml("<final><onexit><raise event='e'/></onexit></final>").warnings, &["wait for `stop`"]);
    assert_says(&scxml("<state><datamodel><data id='y'/></datamodel></state>").warnings, &["SCXML has no value"]);
}
