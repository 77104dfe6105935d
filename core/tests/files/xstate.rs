//! Seeded random charts run here as they do in the real `xstate` package, unless loading warns.

use std::path::Path;
use std::process::Command;

use serde_json::Value;
use statescope_core::file::ChartFile;

use crate::run;
use crate::wait::stdout_of;

const CHARTS: usize = 10_000;

#[test]
#[ignore = "needs node, with xstate in NODE_PATH"]
fn random_charts_run_as_in_xstate() {
    let generator = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/files/random_xstate.cjs");
    let output = stdout_of(Command::new("node").arg(generator).arg(CHARTS.to_string()));

    let (mut compared, mut failures) = (0, Vec::new());
    for line in output.lines() {
        let case: Value = serde_json::from_str(line).unwrap();
        let (chart, script) = (case["chart"].as_str().unwrap(), case["script"].as_str().unwrap());
        let file = ChartFile::from_json(chart).unwrap_or_else(|error| panic!("{error}\n{chart}"));
        let applies = |message: &str| script.contains("tick") || !message.contains("in every tick");
        if file.warnings.iter().any(|warning| applies(&warning.message)) {
            continue;
        }
        compared += 1;
        let frames = run(&file, script).into_iter().map(|frame| serde_json::to_value(frame).unwrap());
        let mut pairs = frames.zip(case["frames"].as_array().unwrap()).enumerate();
        if let Some((frame, (ours, theirs))) = pairs.find(|(_, (ours, theirs))| ours != *theirs) {
            failures.push(format!("{chart}\n{script:?}\nframe {frame}\n  here   {ours}\n  XState {theirs}"));
        }
    }
    println!("compared {compared} of {CHARTS} charts");
    failures.sort_by_key(String::len);
    assert!(
        failures.is_empty(),
        "{} differ, such as:\n{}",
        failures.len(),
        failures[..failures.len().min(6)].join("\n\n")
    );
    assert!(compared > CHARTS / 4, "only {compared} charts were compared");
}
