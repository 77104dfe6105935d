//! Loads, late machines and guards in code, as every command shows them.

use std::time::Duration;

use serde_json::json;
use statescope_core::file::ChartFile;
use statescope_core::{Host, Machine, Probe, Symbol};
use statescope_recorder::{Recorder, Tap};

use crate::{Workspace, column};

const CHART: &str = r#"{"id": "C", "initial": "Idle", "context": {"hp": 9}, "states": {"Idle": {"on": {"go": "Run"}}, "Run": {"on": {"go": "Idle"}}}}"#;
const FRAME: Duration = Duration::from_millis(100);

fn machine(recorder: &Recorder, name: &str, chart: &str) -> Machine<Tap> {
    let mut machine =
        Machine::new(&ChartFile::from_json(chart).unwrap().runnable().unwrap()).observed(recorder.tap(name));
    machine.start(&mut ());
    machine
}

/// Run in frame 1, Idle in frame 2, and in frame 3 perhaps a load of the save of Run.
fn record(workspace: &Workspace, file: &str, loads: bool) {
    let recorder = Recorder::new();
    let mut hero = machine(&recorder, "hero", CHART);
    let mut saves = Vec::new();
    for _ in 0..2 {
        _ = recorder.frame(FRAME);
        hero.dispatch("go", &mut ()).unwrap();
        saves.push(hero.save());
    }
    _ = recorder.frame(FRAME);
    if loads {
        hero.load(&saves[0]).unwrap();
    }
    for _ in 0..2 {
        _ = recorder.frame(FRAME);
        hero.tick(FRAME, &mut ());
    }
    recorder.dump(workspace.path(file)).unwrap();
}

#[test]
fn a_load_is_a_cause_in_every_view() {
    let workspace = Workspace::new();
    record(&workspace, "load.sstrace", true);
    record(&workspace, "other.sstrace", false);
    workspace.expect(0, "convert load.sstrace load.jsonl");
    for file in ["load.sstrace", "load.jsonl"] {
        let last = workspace.json(0, &format!("log {file} --last 1")).remove(0);
        assert_eq!(
            [&last["frame"], &last["from"], &last["to"], &last["cause"]],
            [&json!(3), &json!(["Idle"]), &json!(["Run"]), &json!("a load")]
        );
        for state in ["Run", "Idle"] {
            let why = workspace.expect(0, &format!("why {file} --frame 4 --state {state}"));
            let headline = why.lines().next().unwrap();
            assert!(headline.contains("load") && headline.contains("frame 3") && !why.contains("cannot tell"), "{why}");
        }
        assert!(workspace.expect(0, &format!("show {file} --frame 3")).contains("chain     load Run"));
        let states = workspace.json(0, &format!("stats {file}"))[0]["charts"][0]["states"].clone();
        assert_eq!(
            ["visits", "frames"].map(|key| column(states.as_array().unwrap(), key)),
            [json!([2, 2]), json!([2, 3])]
        );
        assert_eq!(
            column(&workspace.json(0, &format!("search {file} state:Run")), "text"),
            json!(["enter Run", "load Run"])
        );
        let input = &workspace.json(1, &format!("diff {file} other.sstrace"))[0]["machines"][0]["input"];
        assert_eq!(*input, json!({"frame": 3, "what": "loads", "a": "load Run", "b": "none"}));
    }
}

#[test]
fn an_event_of_a_machine_made_later_has_the_games_frame_and_time() {
    let (workspace, recorder) = (Workspace::new(), Recorder::new());
    for _ in 0..100 {
        _ = recorder.frame(FRAME);
    }
    let mut late = machine(&recorder, "late", CHART);
    late.send("go").unwrap();
    _ = recorder.frame(FRAME);
    late.tick(FRAME, &mut ());
    recorder.dump(workspace.path("late.sstrace")).unwrap();
    let event = &workspace.json(0, "show late.sstrace --frame 101")[0]["events"][0];
    assert_eq!([&event["born_frame"], &event["born"]], [&json!(100), &json!(10.0)]);
}

struct CanSlam(bool);

impl Host for CanSlam {
    fn guard(&mut self, _: Symbol, _: &mut Probe<'_>) -> bool {
        self.0
    }
}

#[test]
fn a_guard_in_code_is_searched_where_the_game_ran_it() {
    let (workspace, recorder) = (Workspace::new(), Recorder::new());
    let _hero = machine(&recorder, "hero", CHART);
    let mut boss = machine(&recorder, "boss", include_str!("inputs/boss.json"));
    for frame in 1..=25 {
        _ = recorder.frame(FRAME);
        boss.tick(FRAME, &mut CanSlam(frame >= 20));
    }
    recorder.dump(workspace.path("boss.sstrace")).unwrap();
    let search = |query: &str| workspace.run(&format!("search boss.sstrace {query}"));
    assert_eq!(search("machine:boss when:can_slam").out, "    20  boss: becomes true: can_slam is true\n");
    // It is first run once 1,500 ms have passed, and what it would have said before is unknown.
    assert_eq!(search("!can_slam").out, "    16  boss: is true, and was unknown before: can_slam is false\n");
    for (query, word) in [
        ("machine:boss can_slam && zzzz", "zzzz"),
        ("machine:hero when:can_slam", "can_slam"),
        ("when:can_slan", "can_slan"),
    ] {
        assert!(search(query).err.contains(&format!("named {word:?}")), "{query}: {}", search(query).err);
    }
}
