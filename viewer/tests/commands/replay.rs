//! `replay`, `chart`, and the fixes of `why`.

use serde_json::json;

use crate::brawler::attacks;
use crate::{Workspace, column};

#[test]
fn a_constant_changes_a_moment_and_the_result_is_an_ordinary_trace() {
    let workspace = attacks(&[1, 17]);
    workspace.expect(0, "replay brawler.sstrace");
    workspace.expect(0, "replay brawler.sstrace --set BUFFER=127");
    let found = workspace.json(1, "replay brawler.sstrace --set BUFFER=128 -o other.sstrace");
    assert_eq!(column(&found, "diverges"), json!([24, null]));
    assert_eq!(
        [&found[0]["trace"], &found[0]["was"], &found[0]["now"]],
        [&json!("brawler.sstrace"), &json!(["Alive/Combo/Recover1"]), &json!(["Alive/Combo/Windup2"])]
    );

    let shown = workspace.run("show other.sstrace --frame 24 --machine player");
    assert!(shown.out.contains("Alive/Combo/Windup2") && shown.err.contains("simulated"), "{}{}", shown.out, shown.err);
    assert!(workspace.expect(1, "diff brawler.sstrace other.sstrace").contains("constants BUFFER: 120 -> 128"));
    workspace.expect(0, "replay brawler.sstrace --set BUFFER=128 --frames 30..60");
    let fix = &workspace.json(0, "why brawler.sstrace --frame 24 --state Windup2")[0]["fixes"][0];
    assert_eq!([&fix["what"], &fix["from"], &fix["to"]], [&json!("BUFFER"), &json!(120), &json!(128)]);
}

#[test]
fn a_sweep_has_a_row_for_each_value() {
    let workspace = attacks(&[1, 17]);
    workspace.write("want.json", r#"{"expect": [{"machine": "player", "frame": 24, "path": "Windup2"}]}"#);
    let rows = workspace.json(0, "replay brawler.sstrace --sweep BUFFER=110..140:10 --expect want.json");
    assert_eq!(
        [column(&rows, "value"), column(&rows, "moments"), column(&rows, "failed")],
        [json!([110, 120, 130, 140]), json!([0, 0, 1, 1]), json!([1, 1, 0, 0])]
    );
    workspace.expect(1, "replay brawler.sstrace --expect want.json");
    workspace.expect(0, "replay brawler.sstrace --expect want.json --set BUFFER=130");
}

#[test]
fn a_sweep_judges_expectations_as_a_single_value_does() {
    let workspace = attacks(&[1, 17]);
    workspace.write("typo.json", r#"{"expect": [{"machine": "playr", "frame": 24, "path": "Windup2"}]}"#);
    workspace.write("want.json", r#"{"expect": [{"machine": "player", "frame": 24, "path": "Windup2"}]}"#);
    for (status, options) in [(1, "--expect typo.json"), (0, "--expect want.json --frames 30..60")] {
        workspace.expect(status, &format!("replay brawler.sstrace --set BUFFER=130 {options}"));
        let rows = workspace.json(status, &format!("replay brawler.sstrace --sweep BUFFER=130..130 {options}"));
        assert_eq!(column(&rows, "unknown"), json!([status]), "{options}");
    }
}

#[test]
fn a_chart_built_in_code_is_written_edited_and_tried_on_many_recordings() {
    let workspace = Workspace::new();
    workspace.expect(0, "chart missed-dodge.sstrace --machine hero -o hero.json");
    workspace.expect(0, "replay missed-dodge.sstrace clean.sstrace --chart hero.json");
    workspace.write("hero.json", workspace.read("hero.json").replace("stamina >= 10", "stamina >= 8"));
    let found = workspace.json(1, "replay missed-dodge.sstrace clean.sstrace --chart hero.json --machine hero");
    assert_eq!(column(&found, "diverges"), json!([447, null]));
    assert!(workspace.run("chart missed-dodge.sstrace --machine hero -o hero.json").err.contains("--force"));
}

#[test]
fn names_stay_text_in_mermaid() {
    let workspace = Workspace::new();
    workspace.write("odd.json", r#"{"initial": "<b>\"A", "states": {"<b>\"A": {"on": {"x;\ny": "B"}}, "B": {}}}"#);
    workspace.expect(0, "chart odd.json -o odd.mmd");
    let lines = [
        "stateDiagram-v2",
        "state \"#60;b#62;#34;A\" as s1",
        "state \"B\" as s2",
        "[*] --> s1",
        "s1 --> s2 : x#59;#10;y",
    ];
    assert_eq!(workspace.read("odd.mmd").lines().map(str::trim).collect::<Vec<_>>(), lines);
}

#[test]
fn what_cannot_be_replayed_is_refused_with_the_cause() {
    let workspace = attacks(&[1]);
    workspace.write("other.jsonl", r#"{"machine": "door", "frame": 1, "active": "Open"}"#);
    for (line, cause) in [
        ("replay brawler.sstrace --set BUFER=1", "did you mean \"BUFFER\"?"),
        ("replay brawler.sstrace --set BUFFER=long", "BUFFER is an integer"),
        ("replay brawler.sstrace --set BUFFER=-1", "a time in ms"),
        ("replay brawler.sstrace --machine playr", "did you mean \"player\"?"),
        ("replay brawler.sstrace --assume near=true", "no guard in code"),
        ("replay brawler.sstrace --sweep BUFFER=9..1", "must go up"),
        ("replay other.jsonl", "another engine ran it"),
        ("chart brawler.sstrace -o both.json", "name one with --machine"),
    ] {
        let output = workspace.run(line);
        assert!(output.status == 2 && output.err.contains(cause), "{line}: {}", output.err);
    }
}
