//! Traces that skip frames, and tell little of the others.

use serde_json::json;

use crate::{Workspace, column};

fn workspace() -> Workspace {
    let workspace = Workspace::new();
    let lines = |last| {
        [(0, 0, "Idle"), (60, 1, "Run"), (180, 4, last)]
            .map(|(frame, time, state)| {
                json!({"machine": "hero", "frame": frame, "time": time, "active": state}).to_string()
            })
            .join("\n")
    };
    workspace.write("t.jsonl", lines("Idle"));
    workspace.write("u.jsonl", lines("Roll"));
    workspace
}

#[test]
fn a_skipped_frame_has_a_time_between_its_neighbours() {
    let workspace = workspace();
    let shown: Vec<_> =
        [60, 100].iter().flat_map(|frame| workspace.json(0, &format!("show t.jsonl --frame {frame}"))).collect();
    assert_eq!(
        (column(&shown, "time"), column(&shown, "time_is_estimated")),
        (json!([1.0, 2.0]), json!([false, true]))
    );
    assert_eq!(workspace.expect(0, "show t.jsonl --frame 100"), "hero: Run  frame 100, about 2.000 s\n");

    workspace.expect(0, "convert t.jsonl clip.sstrace --frames 100..140");
    for (frame, time) in [(100, 2.0), (140, 3.0)] {
        let shown = workspace.json(0, &format!("show clip.sstrace --frame {frame}")).remove(0);
        assert_eq!((&shown["time"], &shown["active"]), (&json!(time), &json!(["Run"])));
    }
}

#[test]
fn what_is_lacking_is_noted_where_it_changes_the_answer() {
    let workspace = workspace();
    workspace.write("event.json", r#"{"expect": [{"on": "Go", "path": "Run"}]}"#);
    workspace.write("path.json", r#"{"expect": [{"frame": 60, "path": "Run"}]}"#);
    for (line, is_noted) in [
        ("log t.jsonl", true),
        ("log t.jsonl --frames 0", false),
        ("show t.jsonl --frame 60 --json", true),
        ("stats t.jsonl", true),
        ("search t.jsonl event:Go", true),
        ("search t.jsonl hp<3", true),
        ("search t.jsonl state:Run", false),
        ("check t.jsonl --expect event.json", true),
        ("check t.jsonl --expect path.json", false),
        ("diff t.jsonl u.jsonl", true),
        ("diff t.jsonl t.jsonl", false),
        ("log clean.sstrace", false),
    ] {
        let output = workspace.run(line);
        assert_eq!(output.err.contains("note: This trace has only states"), is_noted, "{line}: {}", output.err);
    }
}

#[test]
fn a_state_that_is_not_found_may_never_have_been_reached() {
    let workspace = workspace();
    workspace.write("t.expect.json", r#"{"expect": [{"never": "Roll"}]}"#);
    for line in ["why t.jsonl --frame 60 --state Roll", "check t.jsonl"] {
        let output = workspace.run(line);
        assert!(
            output.status == 2 && output.err.contains("only the states that were reached"),
            "{line}: {}",
            output.err
        );
    }
}
