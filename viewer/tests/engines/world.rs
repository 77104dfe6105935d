//! What the emitters give the World view.

use serde_json::{Value, json};

use crate::listener::{Listener, Trace};
use crate::tools::Build;
use crate::transport::{to_file, without_listener};

/// These members of each record of a kind.
pub fn members(trace: &Trace, kind: &str, names: &[&str]) -> Value {
    trace.records(kind).iter().map(|record| names.iter().map(|name| record[name].clone()).collect::<Value>()).collect()
}

fn walls() -> Value {
    json!([[[[0.0, 0.0], [10.0, 0.0], [10.0, 5.5]], [[2.0, 2.0], [3.0, 3.0]]], "-y"])
}

pub fn places_shapes_and_senders_are_recorded(build: Build) {
    let trace = to_file(build, "frame 2, world -");
    assert_eq!(members(&trace, "outline", &["outline", "up"]), json!([[[[[9.0, 9.0], [8.0, 8.0]]], "y"], walls()]));
    assert_eq!(members(&trace, "position", &["x", "y"]), json!([[1.5, -2.0]]));
    assert_eq!(members(&trace, "facing", &["x", "y"]), json!([[0.0, 1.0]]));
    assert_eq!(
        members(&trace, "shape", &["kind", "size", "degrees", "by_guard"]),
        json!([
            ["circle", 4.0, 0.0, false],
            ["label", 0.0, 0.0, false],
            ["cone", 6.0, 45.0, true],
            ["line", 0.0, 0.0, true]
        ])
    );
    assert_eq!(members(&trace, "shape_text", &["text"]), json!([["hearing"], ["here"]]));
    assert_eq!(members(&trace, "shape_at", &["x", "y", "z"]), json!([[1.0, 2.0, 3.0]]));
    assert_eq!(members(&trace, "shape_to", &["x", "y"]), json!([[1.0, 0.0], [8.0, 2.0]]));
    assert_eq!(members(&trace, "reading", &["name", "value"]), json!([["distance", 7]]));

    let lines = trace.lines();
    assert_eq!(lines.iter().filter(|line| line.get("position").is_some()).count(), 1, "only changes are written");
    let events = lines.iter().filter_map(|line| Some(json!([line.get("event")?, line["from"]])));
    assert_eq!(events.collect::<Value>(), json!([["Noise", "boss"], ["Echo", null]]));
    assert_eq!(trace.records("sender").len(), 1);
}

pub fn places_and_the_outline_are_restated_after_a_gap(build: Build) {
    let (mut probe, port) = without_listener(build, 4000);
    probe.call("flood 10, frame 2, world -, frame 3");
    let listener = Listener::once(port);
    probe.exit();
    let trace = listener.finish();
    assert_eq!(members(&trace, "outline", &["outline", "up"]), json!([walls()]));
    let arrival = trace.records("arrive").pop().unwrap();
    let restated = |kind| arrival["restated"].as_array().unwrap().iter().find(|record| record["record"] == kind);
    assert_eq!(restated("position").map(|record| &record["x"]), Some(&json!(1.5)), "{arrival}");
    assert_eq!(restated("facing").map(|record| &record["y"]), Some(&json!(1.0)), "{arrival}");
}
