use serde_json::{Value, json};
use statescope_analysis::log::{Query, Topic, rows};
use statescope_analysis::{FrameReader, MachineAtFrame};
use statescope_trace::Frame;

use crate::rig::{FIRST, HERO, play};

/// The last frame, as `show --json` prints it.
fn last(chart: &str, script: &str) -> Value {
    let trace = play(chart, script);
    FrameReader::default().read(&trace, FIRST, *trace.frames().end()).0.report().unwrap().to_json()
}

fn column(list: &Value, key: &str) -> Value {
    list.as_array().unwrap().iter().map(|item| item[key].clone()).collect()
}

#[test]
fn routes_and_verdicts() {
    let frame = last(HERO, "send Dodge; send Damage; send Noise; tick 16");
    assert_eq!(column(&frame["events"], "route"), json!([["Idle"], ["Idle", "Alive"], ["Idle", "Alive", "Hero"]]));
    assert_eq!(column(&frame["events"], "status"), json!(["consumed", "consumed", "ignored"]));
    assert_eq!(column(&frame["candidates"], "won"), json!([false, true]));
    assert_eq!(frame["candidates"][0]["reason"], "parent outranks child");
    assert_eq!(frame["chain"], json!(["exit Idle", "enter Hit"]));
}

#[test]
fn each_region_has_its_part_of_the_route() {
    let chart = r#"{"id": "C", "type": "parallel", "states": {"L": {"states": {"A": {}}}, "R": {"on": {"go": {}}, "states": {"B": {}}}}}"#;
    assert_eq!(last(chart, "dispatch go")["events"][0]["route"], json!(["A", "L", "B", "R"]));
    assert_eq!(last(chart, "dispatch no")["events"][0]["route"], json!(["A", "L", "B", "R", "C"]));
}

#[test]
fn a_guard_shows_the_value_that_it_saw_and_not_the_frames_last() {
    let chart = r#"{"id": "C", "context": {"n": 3}, "states": {
        "A": {"on": {"go": {"guard": "2 < n", "target": "B", "actions": {"set": {"n": 0}}}}, "when": {"guard": "n == 0", "target": "B"}}, "B": {}}}"#;
    let frame = last(chart, "dispatch go");
    assert_eq!(
        frame["candidates"][0]["guard"]["values"],
        json!([{"name": "n", "value": 3, "op": ">", "threshold": 2}])
    );
    assert_eq!(frame["passed_over"][0]["guard"]["values"][0]["value"], 3);
    assert_eq!(frame["variables"]["n"], 0);
}

#[test]
fn a_held_event_has_an_age_and_then_a_second_offer() {
    let script = "dispatch Damage; tick 200; dispatch Dodge; tick 40";
    assert_eq!(last(HERO, script)["held"], json!([{"id": 2, "name": "Dodge", "holder": "Hit", "age_ms": 40.0}]));
    let released = last(HERO, &format!("{script}; tick 60"));
    assert_eq!(released["chain"], json!(["exit Hit", "enter Idle", "exit Idle", "enter Roll"]));
    assert_eq!(column(&released["events"], "consumed_by"), json!([["Idle"]]));
}

#[test]
fn a_machine_is_unknown_in_a_gap_and_absent_after_its_end() {
    let trace = play(HERO, "tick 1; gap; tick 1 2; back; tick 1; destroy 0; tick 1");
    let word = |frame| match FrameReader::default().read(&trace, FIRST, Frame(frame)).0 {
        MachineAtFrame::Known(_) => "known",
        MachineAtFrame::Unknown(_) => "gap",
        MachineAtFrame::Absent => "absent",
    };
    assert_eq!([0, 1, 2, 3, 4, 5].map(word), ["known", "gap", "gap", "known", "known", "absent"]);
}

#[test]
fn the_log_collapses_what_repeats() {
    let trace = play(HERO, "set hp 9; tick 1; set hp 8; tick 1; set hp 7; tick 1; dispatch Swing");
    let topics = vec![Topic::Variables, Topic::States];
    let query = Query { frames: Frame(1)..=Frame(4), machine: None, topics, text: String::new(), most: 9 };
    let rows: Vec<_> = rows(&trace, &query).into_iter().map(|row| (row.text, row.count, row.last)).collect();
    assert_eq!(
        rows,
        [("hp = 9".into(), 3, Some("hp = 7".into())), ("exit Idle".into(), 1, None), ("enter Attack".into(), 1, None)]
    );
}
