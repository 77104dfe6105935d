//! What an emitter does when the listener is late, gone or slow, and with awkward input.

use std::io::Read;

use serde_json::{Value, json};

use crate::listener::{Listener, Trace, bind, free_port, json_lines};
use crate::probe::{LARGE_BUFFER, Probe};
use crate::tools::{Build, Program};
use crate::wait::{accept, until};

/// A probe that has found nobody at its port.
pub fn without_listener(build: Build, buffer: usize) -> (Probe, u16) {
    build.command(Program::Probe); // Compiles first, so that the port is not left free for long.
    let port = free_port();
    let mut probe = Probe::start(build, port, buffer, "");
    probe.until_problem();
    assert_eq!(probe.problem, format!("cannot reach localhost:{port}: nothing listens there"));
    (probe, port)
}

pub fn to_file(build: Build, calls: &str) -> Trace {
    let trace = Trace::named("a trace.jsonl");
    let mut probe = Probe::start(build, trace.path.display(), LARGE_BUFFER, "secret");
    probe.call(calls);
    assert_eq!((probe.dropped, &*probe.problem), (0, ""));
    probe.exit();
    assert!(!std::fs::read_to_string(&trace.path).unwrap().contains("secret"));
    trace
}

fn paths(trace: &Trace, frame: u32) -> Value {
    trace.show(frame).iter().filter_map(|machine| machine["active"].get(0).cloned()).collect()
}

pub fn late_listener_gets_the_start(build: Build) {
    let (mut probe, port) = without_listener(build, LARGE_BUFFER);
    probe.call("frame 2, active Run");
    let listener = Listener::once(port);
    probe.until_connected();
    probe.call("frame 3, active Idle");
    assert_eq!(probe.dropped, 0);
    probe.exit();
    let expected = json!([{"frame": 1, "path": "Idle"}, {"frame": 2, "path": "Run"}, {"frame": 3, "path": "Idle"}]);
    listener.finish().check(expected);
}

pub fn restarted_listener_gets_every_machine(build: Build) {
    let (mut probe, port) = without_listener(build, LARGE_BUFFER);
    let first = Listener::once(port);
    probe.until_connected();
    probe.call("frame 2, active Run, twin Idle");
    drop(first);
    probe.until_problem();

    probe.call("frame 3");
    let second = Listener::once(port);
    probe.until_connected();
    probe.call("frame 4, active Idle");
    probe.exit();
    let trace = second.finish();
    assert_eq!(paths(&trace, 3), json!(["Run", "Idle"]));
    assert_eq!(trace.show(3)[0]["variables"], json!({"hp": 30}));
    trace.check(json!([{"frame": 4, "path": "Idle"}]));
    assert!(trace.stats().contains("Never"), "the chart is restated, with the state that is never reached");
}

pub fn overflow_is_a_gap_and_the_machines_are_restated(build: Build) {
    let (mut probe, port) = without_listener(build, 4000);
    probe.call("frame 2, flood 10, frame 3, active Run, hp 5, frame 4");
    assert_eq!(probe.dropped, 7 + 4);
    let listener = Listener::once(port);
    // The hero is destroyed before the emitter's last try to connect, and must be restated all the same.
    probe.exit();
    let trace = listener.finish();
    trace.check(json!([{"frame": 1, "path": "Idle"}, {"frame": 4, "path": "Run"}]));
    assert_eq!(paths(&trace, 3), json!([]), "a frame in the gap must not show the stale path");
    assert_eq!(trace.show(4)[0]["variables"]["hp"], 5);
}

pub fn stalled_listener_holds_nothing_up(build: Build) {
    let (socket, port) = bind();
    let flooded = || {
        let mut probe = Probe::start(build, port, LARGE_BUFFER, "");
        let stream = accept(&socket);
        // Far more than the system's buffers take.
        for _ in 0..40 {
            probe.call("flood 1000");
        }
        assert!(probe.dropped > 0);
        (probe, stream)
    };
    let (probe, _unread) = flooded();
    probe.exit();

    // One that wakes up gets whole lines, and an exact count of the rest.
    let (mut probe, mut stream) = flooded();
    probe.call("frame 2, active Run");
    let dropped = probe.dropped;
    let mut text = String::new();
    stream.set_read_timeout(Some(std::time::Duration::from_millis(50))).unwrap();
    until("the hero is restated", || {
        // It ends by timing out, with what was read so far.
        let _ = stream.read_to_string(&mut text);
        text.ends_with("\"active\":\"Run\"}\n")
    });
    let lines = json_lines(&text);
    assert_eq!(lines.iter().filter_map(|line| line["dropped"].as_u64()).sum::<u64>(), dropped);

    // One that goes away in the middle of a flood breaks the pipe.
    probe.call("flood 1000");
    drop((stream, socket));
    probe.call("flood 1000");
    probe.until_problem();
    probe.exit();
}

pub fn absent_listener_holds_nothing_up(build: Build) {
    let (mut probe, _) = without_listener(build, LARGE_BUFFER);
    probe.call("flood 5000");
    assert!((3900..4100).contains(&probe.dropped), "{}", probe.dropped);
    probe.exit();
}

pub fn token_opens_the_listener(build: Build) {
    let listener = Listener::start(0, &["--once", "--token", "open \"sesame\""]);
    let mut stranger = Probe::start(build, listener.port, LARGE_BUFFER, "guess");
    stranger.call("twin Never");
    stranger.until_problem();
    assert!(stranger.problem.contains("token"), "{}", stranger.problem);
    stranger.exit();

    Probe::start(build, listener.port, LARGE_BUFFER, "open \"sesame\"").exit();
    assert_eq!(paths(&listener.finish(), 1), json!(["Idle"]));
}

pub fn unwritable_file_is_reported(build: Build) {
    let trace = Trace::named("missing/hero.jsonl");
    let mut probe = Probe::start(build, trace.path.display(), LARGE_BUFFER, "");
    probe.until_problem();
    assert!(probe.problem.contains("hero.jsonl"), "{}", probe.problem);
    probe.exit();
}

pub fn odd_names_and_numbers_stay_json(build: Build) {
    let trace = to_file(build, "odd -");
    let lines = trace.lines();
    let name = "a \"b\"\\\n\u{1} 英雄😀";
    let odd = || lines.iter().filter(|line| line["machine"] == name);
    let vars: Value =
        odd().filter_map(|line| line["vars"].as_object()).flatten().map(|(k, v)| (k, v.clone())).collect();
    let expected = json!({
        "nan": "NaN", "low": "-Infinity", "tenth": 0.1, "sum": 0.1 + 0.2, "huge": -1e300,
        "odd": 16_777_217, "most": u64::MAX, "flag": 1u64 << 63, "byte": 200, "short": -3, "uint": 4_000_000_001u32,
        "least": i64::MIN, "yes": true, "null": "",
    });
    assert_eq!(vars, expected);
    assert!(lines.contains(&json!({"frame": 1, "time": 0.125})));
    assert!(lines.contains(&json!({"note": "\r\n"})));

    let shown = trace.show(1).pop().unwrap();
    assert_eq!((&shown["machine"], &shown["active"]), (&json!(name), &json!(["根/左\t手", "根/\"右\""])));
    assert_eq!(shown["events"][0]["status"], "pending");
    assert_eq!(
        (&shown["variables"]["odd"], &shown["variables"]["most"]),
        (&json!(16_777_217), &json!("18446744073709551615"))
    );
}

pub fn threads_lose_nothing(build: Build) {
    let trace = to_file(build, "frame 2, crowd -");
    let lines = trace.lines();
    let mut steps: Vec<_> = lines.iter().filter_map(|line| line["data"]["step"].as_u64()).collect();
    steps.sort_unstable();
    assert_eq!(steps, (0..500).flat_map(|step| [step; 4]).collect::<Vec<_>>());
    assert_eq!(lines.iter().filter(|line| line["machine"] == "goblin" && line["active"].is_array()).count(), 2000);
    assert!(trace.transitions().len() >= 4 * 499);
}

pub fn namesakes_stay_apart(build: Build) {
    let trace = to_file(build, "frame 2, twin Run, frame 3, twin gone, frame 4, active Idle, frame 4");
    assert_eq!(paths(&trace, 2), json!(["Idle", "Run"]));
    assert_eq!(paths(&trace, 4), json!(["Idle"]));
    let count = |key: &str, value: Value| trace.lines().iter().filter(|line| line[key] == value).count();
    assert_eq!((count("active", json!("Idle")), count("frame", json!(4))), (1, 1), "repeats are not written");
}

pub fn machine_after_close_is_reported(build: Build) {
    let trace = Trace::named("hero.jsonl");
    let mut probe = Probe::start(build, trace.path.display(), LARGE_BUFFER, "");
    probe.call("close -, frame 2, active Run");
    assert_eq!(probe.problem, "", "calls on the way out are no mistake");
    probe.call("twin Idle");
    assert!(probe.problem.contains("new machines are not recorded"), "{}", probe.problem);
    probe.exit();
}

pub fn self_transition_is_a_transition(build: Build) {
    let trace = to_file(build, "frame 2, take Idle, active Idle, frame 3, active Idle");
    let changes: Vec<_> = trace.transitions().iter().map(|change| json!([change["frame"], change["to"]])).collect();
    assert_eq!(changes, [json!([1, ["Idle"]]), json!([2, ["Idle"]])]);
}

pub fn timer_that_waits_is_written(build: Build) {
    let lines = to_file(build, "wait Run").lines();
    let candidate = json!({"source": "Idle", "target": "Run", "after": 0.5, "waits": "its exit time"});
    assert_eq!(lines.last().unwrap()["candidates"], json!([candidate]));
}
