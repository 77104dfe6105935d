//! The manual's Unity sample, compiled against a stand-in for Unity.

use std::process::Command;

use serde_json::json;

use crate::listener::Trace;
use crate::process::output;
use crate::tools::{Build, Program, integrations, scratch};

#[test]
#[ignore = "needs another language's tools"]
fn the_sample_records_every_play_without_a_domain_reload() {
    let manual = include_str!("../../../docs/other-engines.md");
    let sample = manual
        .split("```")
        .find_map(|block| block.strip_prefix("csharp").filter(|code| code.contains("class Tracing")));
    let (source, built) = (scratch().join("UnitySample.cs"), scratch().join("UnitySample.exe"));
    assert!(sample.unwrap().contains("Emitter.Connect()"));
    std::fs::write(&source, sample.unwrap().replace("Emitter.Connect()", "Emitter.ToFile(Editor.TracePath)")).unwrap();
    let mut mcs = Command::new("mcs");
    mcs.args(["-langversion:7", "-define:UNITY_5_3_OR_NEWER", &format!("-out:{}", built.display())]).arg(source);
    mcs.arg(Build::CSharp.source(Program::Probe).with_file_name("UnityEditor.cs"));
    output(mcs.arg(integrations().join("csharp/Statescope.cs")));

    let plays = [Trace::named("first.jsonl"), Trace::named("second.jsonl")];
    let warnings = output(Command::new("mono").arg(built).args(plays.iter().map(|play| &play.path)));
    assert_eq!(warnings, "");
    for play in plays {
        play.check(json!([{"frame": 1, "path": "Patrol"}, {"frame": 2, "path": "Patrol"}]));
    }
}
