//! The C++ and C# programs in `integrations/`, as users run them.

use serde_json::json;

use crate::listener::{Listener, Trace};
use crate::tools::{Build, Program};
use crate::wait::Process;

fn verify(build: Build, trace: &Trace) {
    trace.check_file(&build.source(Program::Example).with_extension("expect.json"));
    let (machine, refusal, reading, arbitration, winner, loser) = match build {
        Build::CSharp => (["tower", "yard"], 30, "12.5", 59, "Combat", "Chase"),
        _ => (["hero", "hero"], 45, "7.5", 79, "Alive", "Action"),
    };
    let shown = |frame, name| trace.show(frame).into_iter().find(|shown| shown["machine"] == name).unwrap();

    let refused = shown(refusal, machine[0]);
    assert_eq!(refused["events"][0]["status"], "ignored", "{refused:#}");
    assert!(refused["events"].to_string().contains(reading), "{refused:#}");

    let decided = shown(arbitration, machine[1]);
    let candidates = decided["candidates"].as_array().unwrap();
    let verdicts: Vec<_> = candidates.iter().map(|candidate| json!([candidate["source"], candidate["won"]])).collect();
    assert_eq!(verdicts, [json!([winner, true]), json!([loser, false])], "{decided:#}");
    assert!(candidates[1]["reason"].as_str().unwrap().contains("a parent outranks its child"), "{decided:#}");
}

pub fn example_reaches_a_listener(build: Build) {
    let mut example = build.command(Program::Example);
    let listener = Listener::once(0);
    Process::start(example.arg(listener.port.to_string())).succeeds("the example");
    verify(build, &listener.finish());
}

pub fn example_writes_a_file(build: Build) {
    let trace = Trace::named("example.jsonl");
    Process::start(build.command(Program::Example).arg(&trace.path)).succeeds("the example");
    verify(build, &trace);
}
