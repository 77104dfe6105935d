//! What XState's inspector sends.

use std::path::PathBuf;

use serde_json::{Value, json};
use statescope_analysis::Trace;
use statescope_analysis::missing_detail;

use crate::{read, show, transitions};

fn message(kind: &str, session: &str, millis: u64, mut message: Value) -> String {
    (message["type"], message["sessionId"]) = (json!(format!("@xstate.{kind}")), json!(session));
    (message["createdAt"], message["id"]) = (json!((1_800_000_000_000 + millis).to_string()), Value::Null);
    message.to_string() + "\n"
}

/// Its snapshot is taken late, and so may be of any later state.
fn actor(session: &str, millis: u64, name: &str, definition: Value) -> String {
    let snapshot = json!({"status": "active", "value": "late"});
    message("actor", session, millis, json!({"name": name, "definition": definition.to_string(), "snapshot": snapshot}))
}

fn step(session: &str, millis: u64, event: &str, value: Value, keys: u64) -> String {
    let (event, snapshot) =
        (json!({"type": event}), json!({"status": "active", "value": value, "context": {"bag": {"keys": keys}}}));
    message("event", session, millis, json!({"event": event}))
        + &message("snapshot", session, millis, json!({"event": event, "snapshot": snapshot}))
}

pub fn door() -> String {
    let definition = json!({"id": "door", "initial": "shut", "on": {"FIND": {"actions": {"type": "assign"}}}, "states": {
        "broken": {},
        "open": {"after": {"500": "#door.shut"}},
        "shut": {"on": {"PUSH": [{"guard": "hasKey", "target": "open"}, {"guard": {"type": "isWeak"}, "target": "broken"}]}},
    }});
    [
        actor("x:0", 0, "door", definition),
        step("x:0", 0, "xstate.init", json!("shut"), 0),
        step("x:0", 10, "PUSH", json!("shut"), 0),
        step("x:0", 10, "PUSH", json!("shut"), 0),
        step("x:0", 20, "FIND", json!("shut"), 1),
        step("x:0", 30, "PUSH", json!("open"), 1),
        step("x:0", 530, "xstate.after.500.door.open", json!("shut"), 1),
    ]
    .concat()
}

pub const DOOR: [&str; 3] = [
    "0 door: - -> shut",
    "4 door: shut -> open (PUSH #4 [hasKey], a rule of shut)",
    "5 door: open -> shut (after 500 ms, a rule of open)",
];

#[test]
fn routes_and_rules_are_inferred_and_marked() {
    let trace = read(door());
    assert_eq!(transitions(&trace), DOOR);
    let (refused, found) = (show(&trace, "door", 1), show(&trace, "door", 3));
    assert_eq!((&refused["inferred"], &refused["time"]), (&json!(true), &json!(0.01)));
    assert_eq!(
        (&refused["events"][0]["status"], &refused["events"][0]["rules"][0]["result"]),
        (&json!("ignored"), &json!("guard false"))
    );
    assert_eq!(
        (&found["events"][0]["route"], &found["variables"]),
        (&json!(["shut", "door"]), &json!({"bag.keys": 1}))
    );
    assert!(missing_detail(&trace).unwrap().contains("inferred"));
}

#[test]
fn messages_that_are_sent_again_are_dropped() {
    let door = door();
    let first = |count| door.split_inclusive('\n').take(count).collect::<String>();
    for (sent, again) in [(3, 3), (7, 7), (9, 5), (13, 13)] {
        let trace = read(first(sent) + &first(again) + &door[first(sent).len()..]);
        assert_eq!(transitions(&trace), DOOR, "{again} after {sent}");
    }
}

#[test]
fn actors_interleave_and_a_definition_may_be_cut_off() {
    let definition = json!({"id": "npc", "type": "parallel", "states": {
        "arms": "[Object]",
        "legs": {"initial": "stand", "states": {"stand": {"on": {"GO": "walk", "X": "[Object]"}}, "walk": {"states": "[Object]"}}},
    }});
    let (still, moving) = (json!({"arms": {}, "legs": "stand"}), json!({"arms": {}, "legs": {"walk": "slow"}}));
    let trace = read(
        [
            actor("x:1", 0, "ann", definition.clone()),
            actor("x:2", 0, "bob", definition),
            step("x:2", 1, "xstate.init", still.clone(), 0),
            step("x:1", 1, "xstate.init", still, 0),
            step("x:2", 2, "GO", moving.clone(), 0),
            message(
                "snapshot",
                "x:2",
                3,
                json!({"event": {"type": "xstate.stop"}, "snapshot": {"status": "stopped", "value": moving}}),
            ),
            message("actor", "x:3", 4, json!({"name": "fetch", "snapshot": {"status": "active"}})),
        ]
        .concat(),
    );
    let expected = [
        "0 bob: - -> arms, legs/stand",
        "1 ann: - -> arms, legs/stand",
        "2 bob: legs/stand -> legs/walk/slow (GO #1)",
        "4 fetch: - -> active",
    ];
    assert_eq!(transitions(&trace), expected);
    assert_eq!(show(&trace, "bob", 2)["events"][0]["status"], "consumed");
    assert_eq!((trace.charts().iter().count(), show(&trace, "bob", 4)), (2, Value::Null));
}

fn capture(name: &str) -> Trace {
    let outside = PathBuf::from(std::env::var_os("STATESCOPE_OUTSIDE").expect("STATESCOPE_OUTSIDE names a folder"));
    read(std::fs::read(outside.join("xstate-captures").join(name)).unwrap())
}

#[test]
#[ignore = "needs STATESCOPE_OUTSIDE"]
fn a_real_capture_has_the_right_states() {
    let trace = capture("player.jsonl");
    let states: Value = (0..=6).map(|frame| show(&trace, "player", frame)["active"][0].clone()).collect();
    let idle = "alive/idle";
    assert_eq!(states, json!([idle, idle, idle, idle, "alive/roll", idle, "dead"]));
    let statuses: Value = (1..=4).map(|frame| show(&trace, "player", frame)["events"][0]["status"].clone()).collect();
    assert_eq!(statuses, json!(["ignored", "ignored", "consumed", "consumed"]));
    assert_eq!(show(&trace, "player", 3)["variables"]["stamina"], 50);
}

#[test]
#[ignore = "needs STATESCOPE_OUTSIDE"]
fn a_real_capture_that_lost_its_definition_has_its_states_and_every_event() {
    let trace = capture("definition-lost.jsonl");
    let last = show(&trace, "*", trace.frames().end().0);
    assert_eq!((&last["active"], &last["events"][0]["id"]), (&json!(["alive/idle"]), &json!(100)));
    assert!(missing_detail(&trace).unwrap().contains("definition did not arrive"));
}
