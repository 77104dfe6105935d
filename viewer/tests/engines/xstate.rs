//! The real XState, with the adapter and with Stately's inspector.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::OnceLock;

use serde_json::json;

use crate::listener::{Listener, Trace};
use crate::tools::{copy_folder, integrations, probes, scratch};
use crate::wait::{Process, stdout_of};
use crate::world::members;

/// A copy of `integrations/xstate` with its packages.
fn installed() -> &'static Path {
    static FOLDER: OnceLock<PathBuf> = OnceLock::new();
    FOLDER.get_or_init(|| {
        let folder = scratch().join("xstate");
        copy_folder(&integrations().join("xstate"), &folder);
        let mut npm = Command::new(if cfg!(windows) { "npm.cmd" } else { "npm" });
        stdout_of(npm.args(["install", "--ignore-scripts", "--no-audit", "--no-fund"]).current_dir(&folder));
        folder
    })
}

fn record(program: &str) -> Trace {
    let program = installed().join(program);
    let listener = Listener::once(0);
    Process::start(Command::new("node").arg(program).arg(listener.port.to_string())).succeeds("Node");
    listener.finish()
}

#[test]
#[ignore = "needs Node, and installs the packages"]
fn the_inspector_reaches_a_listener() {
    record("turret.js").check_file(&installed().join("turret.expect.json"));
}

#[test]
#[ignore = "needs Node, and installs the packages"]
fn why_explains_the_wrong_guard() {
    record("archer.js").assert_why(
        &["--frame", "4", "--state", "Shoot"],
        &["Release #4 reached Aim", "`hasArrows` was false", "arrows is 1 (test: > 1)"],
    );
}

#[test]
#[ignore = "needs Node, and installs the packages"]
fn the_adapter_says_what_the_actors_did() {
    let folder = installed();
    std::fs::copy(probes().join("adapter.test.js"), folder.join("adapter.test.js")).unwrap();
    Process::start(Command::new("node").arg("adapter.test.js").current_dir(folder)).succeeds("adapter.test.js");
    let written = |name: &str| {
        let trace = Trace::named(name);
        std::fs::copy(folder.join(name), &trace.path).unwrap();
        trace
    };
    for seed in 1..=10 {
        assert_eq!(written(&format!("random{seed}.jsonl")).warnings(), Vec::<String>::new(), "machine {seed}");
    }
    let answers = members(&written("namesakes.jsonl"), "answered", &["state", "answer"]);
    assert_eq!(answers, json!([["Move/Move", "ignored"], ["Move", "consumed"]]));
}
