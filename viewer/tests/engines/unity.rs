//! The code for Unity, compiled against a stand-in for it.

use std::path::PathBuf;
use std::process::Command;

use serde_json::{Value, json};

use crate::listener::Trace;
use crate::tools::{integrations, probes, scratch};
use crate::wait::stdout_of;

/// Compiles a probe as the editor would, and gives the command that runs it.
fn compile(probe: &str, sources: &[PathBuf]) -> Command {
    let built = scratch().join(probe).with_extension("exe");
    let mut mcs = Command::new("mcs");
    mcs.args(["-langversion:7", "-define:UNITY_5_3_OR_NEWER;UNITY_EDITOR", &format!("-out:{}", built.display())]);
    mcs.args(["csharp/Statescope.cs", "unity/UnityScope.cs"].map(|file| integrations().join(file)));
    stdout_of(mcs.args([probe, "UnityEngine.cs"].map(|file| probes().join(file))).args(sources));
    let mut mono = Command::new("mono");
    mono.arg(built);
    mono
}

#[test]
#[ignore = "needs another language's tools"]
fn the_sample_records_every_play_without_a_domain_reload() {
    let manual = include_str!("../../../docs/other-engines.md");
    let sample =
        manual.split("```").find_map(|block| block.strip_prefix("csharp").filter(|code| code.contains("class Guard")));
    let source = scratch().join("Guard.cs");
    std::fs::write(&source, sample.unwrap()).unwrap();

    let plays = [Trace::named("first.jsonl"), Trace::named("second.jsonl")];
    let warnings = stdout_of(compile("UnitySample.cs", &[source]).args(plays.iter().map(|play| &play.path)));
    assert_eq!(warnings, "");
    for play in plays {
        play.check(json!([{"frame": 1, "path": "Patrol"}, {"frame": 3, "path": "Patrol"}]));
    }
}

#[test]
#[ignore = "needs another language's tools"]
fn why_explains_an_animator_by_its_controller() {
    let trace = Trace::named("knight.jsonl");
    stdout_of(compile("AnimatorScene.cs", &[integrations().join("unity/AnimatorTrace.cs")]).arg(&trace.path));
    let controller = probes().join("Knight.controller");
    let question = |frame, state| ["--chart", controller.to_str().unwrap(), "--frame", frame, "--state", state];
    trace.assert_why(&question("15", "Run"), &["`Speed > 0.5` was false", "Speed is 0.5"]);
    // The Animator resets the trigger in the frame in which it was set.
    trace.assert_why(&question("20", "Slash"), &["entered it in frame 20", "Attack is true"]);
}

#[test]
#[ignore = "needs another language's tools"]
fn a_condition_shows_the_fields_that_it_names_and_none_of_its_code_is_run() {
    let trace = Trace::named("fields.jsonl");
    stdout_of(compile("GuardFieldsProbe.cs", &[integrations().join("unity-hfsm/GuardFields.cs")]).arg(&trace.path));
    let found = |candidate: &Value| {
        let values = candidate["values"].as_array().unwrap().iter();
        let values: Value = values.map(|one| (one["name"].as_str().unwrap(), one["value"].clone())).collect();
        json!([candidate["guard"], values])
    };
    let lines = trace.lines();
    let conditions: Value = lines.iter().filter_map(|line| Some(found(&line.get("candidates")?[0]))).collect();
    let sight = json!({"distance": 2.5, "IsAlert": false});
    let expected = json!([
        ["CanSee", sight],
        ["CanSee", sight],
        ["condition", sight],
        ["condition", {"stats.hp": 7, "range": 9, "mood": "Calm"}],
        ["condition", {"leader.distance": "null"}],
    ]);
    assert_eq!(conditions, expected);
}
