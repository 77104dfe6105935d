//! Other tools' chart files work wherever a chart file does.

use serde_json::json;

use crate::manual::blocks;
use crate::{Workspace, column, repository};

fn workspace_with(input: &str, name: &str) -> Workspace {
    let workspace = Workspace::new();
    std::fs::copy(repository().join("viewer/analysis/tests/charts/inputs").join(input), workspace.path(name)).unwrap();
    workspace
}

#[test]
fn a_controller_is_drawn_run_and_replayed_with_an_edit() {
    let workspace = workspace_with("unity/knight.controller", "knight.controller");
    workspace.expect(0, "draw knight.controller -o knight.svg");
    assert!(workspace.read("knight.svg").contains(">Base Layer<"));

    workspace.write("walk.txt", "set Speed 0.5\ntick 16\n");
    workspace.expect(0, "run knight.controller --script walk.txt -o walk.sstrace");
    workspace.expect(0, "replay walk.sstrace --chart knight.controller");
    workspace.write("slow.controller", workspace.read("knight.controller").replace("Treshold: 0.1", "Treshold: 0.6"));
    let changed = &workspace.json(1, "replay walk.sstrace --chart slow.controller")[0];
    assert_eq!((&changed["was"][0], &changed["now"][0]), (&json!("Base Layer/Move"), &json!("Base Layer/Idle")));

    assert!(workspace.run("chart knight.controller -o knight.json").err.contains("it runs by Unity's rules"));
}

#[test]
fn a_scenes_second_machine_is_written_as_a_chart_file() {
    let workspace = workspace_with("godot/guard.tscn", "guard.tscn");
    workspace.write("swing.txt", "set stamina 10\ntick 16\n");
    for name in ["tree.json", "tree.mmd"] {
        workspace.expect(0, &format!("chart guard.tscn --machine AnimationTree -o {name}"));
        let frames = workspace.json(0, &format!("run {name} --script swing.txt"));
        assert_eq!(column(&frames, "active"), json!([["Stand"], ["Wide Swing"]]));
    }
}

#[test]
fn the_manuals_diagram_runs_as_shown() {
    let workspace = Workspace::new();
    let block = |language| blocks("engine-charts.md", language).remove(0);
    workspace.write("door.mmd", block("mermaid"));
    workspace.write("door.txt", block("text"));
    assert_eq!(workspace.expect(0, "run door.mmd --script door.txt --json"), block("jsonl"));
}
