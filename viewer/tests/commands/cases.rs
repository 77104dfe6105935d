use serde_json::Value;

use crate::{Workspace, repository};

/// `run` prints each case's frames, and `show` reads the same states back from the trace.
#[test]
fn every_case_runs_and_is_recorded() {
    let workspace = Workspace::new();
    let files: Vec<_> = std::fs::read_dir(repository().join("core/tests/files/cases"))
        .unwrap()
        .map(|entry| entry.unwrap().path())
        .collect();
    assert!(files.len() > 30);
    for path in files {
        let case: Value = serde_json::from_str(&std::fs::read_to_string(&path).unwrap()).unwrap();
        workspace.write("chart.json", case["chart"].to_string());
        workspace.write("script", serde_json::from_value::<Vec<String>>(case["script"].clone()).unwrap().join("\n"));
        let frames = workspace.json(0, "run chart.json --script script -o case.sstrace");
        assert_eq!(Value::from(frames.clone()), case["expect"], "{}", path.display());
        let last = frames.len() - 1;
        let shown = workspace.json(0, &format!("show case.sstrace --frame {last}"));
        assert_eq!(shown[0]["active"], frames[last]["active"], "{}", path.display());
    }
}
