//! Other engines' traces that invite a false statement, and lines that cannot be read.

use std::path::{Path, PathBuf};

use serde_json::{Value, json};
use statescope_analysis::why::{ReasonKind, Why, why};
use statescope_analysis::{MachineAtFrame, MachineFilter, Trace, stats};
use statescope_trace::Frame;

use crate::commands::run;
use crate::{active, read, show, transitions, try_read};

pub fn inputs(folder: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/foreign/inputs").join(folder)
}

fn lines(name: &str) -> Trace {
    read(std::fs::read(inputs("json-lines").join(format!("{name}.jsonl"))).unwrap())
}

fn capture(name: &str) -> Trace {
    read(std::fs::read(inputs("xstate").join(format!("{name}.jsonl"))).unwrap())
}

/// Asks about the first machine.
pub fn ask(trace: &Trace, state: &str, frame: u64) -> Why {
    let moments = trace.moments(Frame(frame), &MachineFilter::default());
    let report = moments[0].1.report().unwrap();
    why(trace, report.machine.id, Frame(frame), report.chart().find(state).unwrap())
}

/// The reasons of an answer that must leave nothing in doubt.
pub fn certain(trace: &Trace, state: &str, frame: u64) -> Vec<String> {
    let reasons = ask(trace, state, frame).reasons;
    assert!(reasons.iter().all(|reason| reason.cause != ReasonKind::Unknown), "{reasons:#?}");
    reasons.into_iter().map(|reason| reason.text).collect()
}

/// For each rule that a frame's first event tried: its guard, whether that held, and the result.
fn tried(frame: &Value) -> Value {
    let rules = frame["events"][0]["rules"].as_array().unwrap();
    rules.iter().map(|rule| json!([rule["guard"]["text"], rule["guard"]["holds"], rule["result"]])).collect()
}

fn each(list: &Value, key: &str) -> Value {
    list.as_array().unwrap().iter().map(|item| item[key].clone()).collect()
}

pub fn is_unknown(trace: &Trace, machine: &str, frame: u64) -> bool {
    matches!(trace.moments(Frame(frame), &MachineFilter::new(Some(machine)))[..], [(_, MachineAtFrame::Unknown(_))])
}

#[test]
fn a_torn_line_makes_its_machine_unknown_until_its_next_active() {
    let torn = std::fs::read_to_string(inputs("json-lines").join("torn.jsonl")).unwrap();
    let trace = try_read(active("bat", 0, "Fly") + &torn).unwrap();
    assert_eq!([9, 10, 49, 50].map(|frame| is_unknown(&trace, "hero", frame)), [false, true, true, false]);
    assert_eq!(show(&trace, "bat", 20)["active"], json!(["Fly"]));
    assert_eq!(transitions(&trace), ["0 bat: - -> Fly", "0 hero: - -> Idle"]);
    assert_eq!(run(&inputs("json-lines"), "check --strict torn.jsonl").0, 1);
}

#[test]
fn a_line_that_may_be_of_any_machine_makes_all_unknown_and_other_output_none() {
    let damaged = [r#"{"mach"#, r#"ve":"Bad"}"#, r#"{"mac{"machine":"a","frame":3,"active":"Y"}"#, "\0\0\0"];
    let harmless = ["Loading {level: 3}", r#"[info] {"fps":60}"#, r#"{"level":"info","time":"noon"}"#];
    for (line, is_gap) in damaged.map(|line| (line, true)).into_iter().chain(harmless.map(|line| (line, false))) {
        let trace = try_read(format!("{}{}{line}\n{}", active("a", 1, "X"), active("b", 2, "X"), active("a", 9, "X")));
        assert_eq!(is_unknown(&trace.unwrap(), "b", 9), is_gap, "{line}");
    }
}

#[test]
fn variables_that_a_lost_line_may_have_set_are_unknown_until_they_are_set_again() {
    let trace = try_read(
        r#"{"machine":"m","frame":1,"active":"A","vars":{"hp":9,"mana":5}}
        {"machine":"m","frame":2,"vars":{"hp":1,5}}
        {"machine":"m","frame":3,"active":"A","vars":{"mana":4}}"#,
    );
    assert_eq!(show(&trace.unwrap(), "m", 3)["variables"], json!({"hp": "unknown", "mana": 4}));
}

#[test]
fn a_bare_nan_or_infinity_is_a_number() {
    assert_eq!(transitions(&lines("nan"))[1], "10 hero: Idle -> Bad");
    assert_eq!(run(&inputs("json-lines"), "check nan.jsonl").0, 1);
    let trace = read(r#"{"active": "NaN \" inf", "vars": {"a": -Infinity, "b": inf, "c": -nan(ind)}}"#);
    let moments = trace.moments(Frame(0), &MachineFilter::default());
    let report = moments[0].1.report().unwrap();
    let numbers = report.machine.snapshot.memory.vars();
    assert_eq!(format!("{numbers:?} {}", report.paths()[0]), r#"[Float(-inf), Float(inf), Float(NaN)] NaN " inf"#);
}

#[test]
fn numbers_keep_their_digits_and_may_change_their_type() {
    let values = [0, 1, 2].map(|frame| show(&lines("numbers"), "h", frame)["variables"].clone());
    assert_eq!(values[0], json!({"id": 9007199254740993u64, "t": 1700000000.0, "big": 123456792.0, "f": 16777216}));
    assert_eq!(values[1], json!({"id": 1.5, "t": 1700000128.0, "big": 123456792.0, "f": "x"}));
    assert_eq!([&values[2]["id"], &values[2]["f"]], [3, 2147483648u64]);
}

#[test]
fn a_list_or_an_object_that_is_replaced_leaves_no_old_values() {
    let trace = read(
        r#"{"frame":1,"active":"A","vars":{"items":["a","b"],"target":{"hp":5},"at":{"x":1,"y":2}}}
        {"frame":2,"vars":{"items":["c"],"target":null,"at":{"x":3}}}"#,
    );
    let expected = json!({
        "items.length": 1, "items.0": "c", "items.1": "undefined", "target.hp": "undefined", "at.x": 3, "at.y": 2,
        "target": "null",
    });
    assert_eq!(show(&trace, "*", 2)["variables"], expected);
}

#[test]
fn a_polled_rule_that_was_refused_did_not_hold() {
    let reason = "`Fight -> Flee when hp < 0.3` was tried in frame 2, but the guard `hp < 0.3` was false (hp is 20 (test: < 0.3))";
    assert_eq!(certain(&lines("polled"), "Flee", 2), [reason]);
}

#[test]
fn a_rule_without_a_source_is_the_roots() {
    let trace = lines("any-state");
    assert_eq!(transitions(&trace)[2], "3 g: Run -> Dead (hp <= 0, a rule of g)");
    let table = &stats::stats(&trace).tables(&MachineFilter::default())[0];
    assert_eq!((table.states.len(), table.rules.len(), table.rules[0].counts.refused), (4, 1, 1));
}

#[test]
fn the_only_declared_rule_that_fits_has_run() {
    let table = &stats::stats(&lines("coverage")).tables(&MachineFilter::default())[0];
    assert_eq!((table.rules_run(), table.rules.len()), (1, 1));
}

#[test]
fn a_winner_or_a_held_event_waits_on_the_games_clock() {
    let won = "Parry #1 reached Swing in frame 10 and the rule won, but its change of state is still to come; \
               Block is entered in frame 30";
    assert_eq!(certain(&lines("exit-time"), "Block", 15), [won]);
    assert!(certain(&lines("pending"), "Block", 15)[0].contains("Swing holds it until it exits (83"));
}

#[test]
fn a_winner_does_not_explain_a_change_to_elsewhere() {
    let trace = read(active("m", 1, "A") + r#"{"machine":"m","frame":2,"candidates":[{"target":"B"}],"active":"C"}"#);
    assert_eq!(transitions(&trace)[1..], ["2 m: A -> C"]);
}

#[test]
fn a_refused_guard_shows_without_a_route() {
    let (_, text) = run(&inputs("json-lines"), "show no-route.jsonl --frame 2");
    assert!(text.contains("Calm: [near] false"), "{text}");
}

#[test]
fn a_parent_may_start_with_any_child() {
    let reason = &ask(&lines("initial"), "Chase", 9).reasons[0];
    assert_eq!((reason.cause, reason.text.contains("`near`")), (ReasonKind::GuardFalse, true));
}

#[test]
fn a_bystander_is_no_cause() {
    let trace = lines("bystander");
    assert_eq!(transitions(&trace)[1], "2 g: Idle -> Dead");
    let answer = ask(&trace, "Dead", 2);
    assert!(answer.headline.contains("whether `Idle -> Dead when hp <= 0` ran"), "{answer:#?}");
    assert!(!format!("{answer:?}").contains("Footstep"));
}

#[test]
fn an_event_names_its_sender_even_if_that_is_gone() {
    let trace = read(
        r#"{"machine":"boss","frame":1,"active":"Calm"}
        {"machine":"imp","frame":1,"active":"Dead","destroyed":true}
        {"machine":"boss","frame":5000,"event":"Died","from":"imp"}
        {"machine":"boss","frame":5000,"event":"Tick"}"#,
    );
    assert_eq!(each(&show(&trace, "boss", 5000)["events"], "from"), json!(["imp", null]));
    crate::twin::assert_survives(&trace, "from");
}

#[test]
fn of_two_guards_with_one_target_either_may_have_held() {
    let trace = capture("two-guards");
    let frame = show(&trace, "door", 1);
    assert_eq!(tried(&frame), json!([["admin", null, "unknown"], ["owner", null, "unknown"]]));
    assert_eq!(each(&frame["candidates"], "won"), json!([null, null]));
    assert_eq!(transitions(&trace)[1], "1 door: Shut -> Ajar (Open #1)");
    assert!(ask(&trace, "Ajar", 1).headline.contains("which of these ran: `Shut -> Ajar on Open [admin]`, `Shut"));
}

#[test]
fn a_guard_whose_rule_changes_nothing_is_unknown() {
    let (gun, trace) = (show(&capture("action-only"), "gun", 1), capture("self-guard"));
    assert_eq!((tried(&gun), &gun["events"][0]["status"]), (json!([["armed", null, "unknown"]]), &json!("unknown")));
    assert_eq!(tried(&show(&trace, "m", 1)), json!([["ammo", null, "unknown"]]));
    assert_eq!(transitions(&trace)[1..], ["2 m: A -> Dead (Hit #2, a rule of A)"]);
    assert_eq!(tried(&show(&trace, "m", 2))[0], json!(["alive", false, "guard false"]));
}

#[test]
fn states_that_must_have_been_passed_through_are_shown() {
    let expected = ["1 m: A -> B (Go #1 [ready], a rule of A)", "1 m: B -> C (Next #2, a rule of B)"];
    assert_eq!(transitions(&capture("raised"))[1..], expected);
    let choice = capture("choice");
    let expected = ["1 pay: Cart -> Check (Buy #1, a rule of Cart)", "1 pay: Check -> Cart (always, a rule of Check)"];
    assert_eq!(transitions(&choice)[1..], expected);
    assert!(certain(&choice, "Paid", 1)[0].contains("the guard `ok` was false"));
}

#[test]
fn a_forbidden_event_moves_nothing() {
    let trace = capture("forbidden");
    let frame = show(&trace, "m", 1);
    assert_eq!((&frame["events"][0]["route"], &frame["candidates"]), (&json!(["A"]), &json!([])));
    assert!(certain(&trace, "Hurt", 1)[0].contains("A consumed it first"));
}

#[test]
fn a_timer_is_waited_for_whatever_else_comes() {
    assert_eq!(
        certain(&capture("timer"), "Load", 1),
        ["the timer of Wait (5000 ms) has not taken the rule since frame 0"]
    );
}

#[test]
fn context_that_is_cleared_is_gone() {
    let variables = &show(&capture("stale"), "m", 1)["variables"];
    assert_eq!(["error", "target.hp", "items.0", "items.1"].map(|name| &variables[name]), ["undefined"; 4]);
}

#[test]
fn an_event_with_no_snapshot_is_a_crash_once_the_app_goes_on() {
    let event = &show(&capture("guard-throws"), "c", 2)["events"][0];
    assert!(event["name"] == "Go" && event["outcome"].as_str().unwrap().contains("crashed on it, or"), "{event}");

    let text = std::fs::read_to_string(inputs("xstate").join("guard-throws.jsonl")).unwrap();
    let later =
        json!({"type": "@xstate.event", "event": {"type": "Ping"}, "sessionId": "x:1", "createdAt": "1800000000000"});
    let trace = read(format!("{text}{later}\n"));
    let frames = [2, 3].map(|frame| show(&trace, "c", frame));
    assert_eq!(
        json!(frames.map(|frame| json!([frame["crashed"], frame["events"][0]["status"]]))),
        json!([[true, "crashed"], [true, "dropped"]])
    );
}

#[test]
fn a_rejection_crashes_the_child_and_then_its_parent() {
    let trace = capture("rejects");
    let (child, parent) = (show(&trace, "load", 3), show(&trace, "m", 4));
    assert_eq!([&child["crashed"], &parent["crashed"], &show(&trace, "m", 3)["crashed"]], [true, true, false]);
    assert_eq!([&parent["events"][0]["status"], &parent["events"][0]["from"]], ["crashed", "load"]);
    assert!(certain(&trace, "C", 4).iter().any(|reason| reason.contains("it has crashed")));
}

#[test]
fn what_the_inspector_cut_or_cannot_see_is_unknown() {
    let deep = capture("deep");
    assert_eq!(
        [1, 2, 3].map(|frame| show(&deep, "m", frame)["events"][0]["status"].clone()),
        ["unknown", "unknown", "consumed"]
    );
    let ping = &show(&capture("callback"), "cb", 3)["events"][0];
    assert_eq!([&ping["name"], &ping["status"], &ping["from"]], ["Ping", "unknown", "m"]);
}

#[test]
fn a_child_finishes_before_its_parent_hears_of_it() {
    let changes = transitions(&capture("child-done"));
    assert!(changes[2].starts_with("2 kid: W -> F") && changes[3].starts_with("3 m: A -> B"), "{changes:?}");
}

#[test]
fn a_damaged_message_makes_actors_unknown_until_their_next_snapshot() {
    let mut messages: Vec<String> = crate::xstate::door().lines().map(str::to_owned).collect();
    messages[10].truncate(40);
    let trace = try_read(messages.join("\n")).unwrap();
    assert!(is_unknown(&trace, "door", 4));
    assert_eq!(transitions(&trace), ["0 door: - -> shut"]);
}
