//! Causes across machines, the world, ticks, invariants, and what a chart's picture shows.

use serde_json::json;
use statescope_core::file::ChartFile;
use statescope_core::{Machine, ms};
use statescope_recorder::Recorder;

use crate::{Workspace, column};

#[track_caller]
fn assert_has(text: &str, parts: &[&str]) {
    assert!(parts.iter().all(|part| text.contains(part)), "expected {parts:#?} in\n{text}");
}

/// A workspace with `chart.json`, and `run.sstrace` of it. `;` separates the script's lines.
fn run(chart: &str, script: &str) -> Workspace {
    let workspace = Workspace::new();
    workspace.write("chart.json", chart);
    workspace.write("script.txt", script.replace(';', "\n"));
    workspace.run("run chart.json --script script.txt -o run.sstrace");
    workspace
}

fn headline(workspace: &Workspace, state: &str, frame: u32) -> String {
    workspace.expect(0, &format!("why run.sstrace --state {state} --frame {frame}")).lines().next().unwrap().to_owned()
}

fn findings(workspace: &Workspace, trace: &str) -> String {
    workspace.expect(0, &format!("stats {trace} --findings"))
}

#[test]
fn why_follows_a_count_to_each_death_and_names_the_one_that_was_lost() {
    let (workspace, ask) = (Workspace::new(), "why lost-event.sstrace --machine gate --state Open --frame 1045");
    assert_has(&workspace.expect(0, ask), &["the Died of goblin 2 in frame 968 was never delivered"]);
    let machines = |depth| {
        let answer = workspace.json(0, &format!("{ask} --depth {depth}")).remove(0);
        answer["causes"].as_array().map(|chains| {
            chains.iter().flat_map(|chain| chain["causes"].as_array().unwrap().clone()).collect::<Vec<_>>()
        })
    };
    let usual = machines(1).unwrap();
    assert_eq!(column(&usual[..5], "machine"), json!(["gate", "goblin 3", "goblin 3", "goblin 3", "hero"]));
    assert_eq!(column(&usual[..5], "depth"), json!([0, 1, 2, 3, 4]));
    assert!(
        machines(2).unwrap().iter().any(|cause| cause["machine"] == "哨兵")
            && machines(0).unwrap_or_default().is_empty()
    );
    assert_has(
        &findings(&workspace, "lost-event.sstrace"),
        &["Died was never delivered", "`Shut -> Open when guards <= 0` was never true"],
    );
}

#[test]
fn why_names_what_restarted_a_timer_or_did_not() {
    let stunned =
        r#"{"initial": "Calm", "on": {"Ouch": ".Stun"}, "states": {"Calm": {}, "Stun": {"after": {"100": "Calm"}}}}"#;
    let workspace = run(stunned, &"send Ouch;tick 20;".repeat(12));
    assert_has(&headline(&workspace, "Calm", 12), &["(Ouch #12) restarted the timer", "in every frame since 2"]);
    assert_has(&findings(&workspace, "run.sstrace"), &["the timer of Stun is always restarted"]);

    let fuse = r#"{"initial": "Lit", "states": {"Lit": {"after": {"100": "Out"}, "on": {"Blow": RULE}}, "Out": {}}}"#;
    let script = "tick 70;dispatch Blow;tick 70";
    let restarting = run(&fuse.replace("RULE", r#"{"target": "Lit", "reenter": true}"#), script);
    assert_has(&headline(&restarting, "Out", 3), &["(Blow #1) restarted the timer in frame 2"]);
    assert_has(
        &headline(&run(&fuse.replace("RULE", "\"Lit\""), script), "Lit", 3),
        &["(Blow #1) did not restart the timer"],
    );
}

#[test]
fn why_names_an_unfinished_region_a_stale_event_and_a_loop() {
    let part = |event| {
        format!(
            r#"{{"initial": "Busy", "states": {{"Busy": {{"on": {{"{event}": "Over"}}}}, "Over": {{"type": "final"}}}}}}"#
        )
    };
    let loading = format!(
        r#"{{"initial": "Load", "states": {{"Play": {{}}, "Load": {{"type": "parallel", "onDone": "Play", "states": {{"Map": {}, "Sound": {}}}}}}}}}"#,
        part("Mapped"),
        part("Heard")
    );
    assert_has(&headline(&run(&loading, "dispatch Mapped;tick 1"), "Play", 2), &["its region Sound is still in Busy"]);

    let guard =
        r#"{"initial": "Post", "states": {"Post": {"on": {"Shout": "Hunt"}}, "Hunt": {"on": {"Clear": "Post"}}}}"#;
    let why = run(guard, "send Shout;send Clear;tick 1;tick 1").expect(0, "why run.sstrace --state Post --frame 2");
    assert_has(&why, &["Clear #2 was sent in Post", "offered again in Hunt"]);

    let workspace =
        run(r#"{"initial": "Up", "states": {"Up": {"always": "Down"}, "Down": {"always": "Up"}}}"#, "tick 1");
    assert_has(&headline(&workspace, "Down", 1), &["a chain looped"]);
    for (command, says_first) in [("log run.sstrace", 0), ("show run.sstrace --frame 1", 1)] {
        let printed = workspace.expect(0, command);
        assert!(printed.lines().count() < 20 && printed.lines().nth(says_first).unwrap().contains("loop"), "{printed}");
    }
}

const ROLLER: &str = r#"{"id": "Roller", "initial": "Stand", "context": {"safe": false, "hp": 9}, "on": {"Quake": ".Down"}, "states": {
    "Stand": {"on": {"Dodge": "Roll"}, "tree": {"selector": [{"sequence": [{"condition": "hp < 3"}, "flee"]}, "idle"]}},
    "Roll": {"entry": {"set": {"safe": true}}, "exit": "dust", "after": {"50": {"target": "Stand", "actions": {"set": {"safe": false}}}}},
    "Down": {}}}"#;

#[test]
fn a_flag_that_stays_set_is_drawn_found_and_breaks_an_invariant() {
    let workspace = run(ROLLER, "dispatch Dodge;tick 60;dispatch Dodge;dispatch Quake;tick 1");
    workspace.expect(0, "draw chart.json -o chart.svg");
    assert_has(
        &workspace.read("chart.svg"),
        &[">entry / safe = true<", ">exit / dust<", "/ safe = false<", ">· · flee<"],
    );
    assert_has(
        &findings(&workspace, "run.sstrace"),
        &["safe stays true on some ways out of Roll", "not set back by `Roller -> Down on Quake`"],
    );

    workspace.write("run.expect.json", r#"{"expect": [{"always": "!safe || In('Roll')"}]}"#);
    assert_has(
        &workspace.expect(1, "check run.sstrace"),
        &["mismatch in frame 4", "safe is true", "by an entry action of Roll"],
    );
    workspace.expect(0, "check run.sstrace --frames 0..3");
    workspace.write("run.expect.json", r#"{"expect": [{"always": "!saef"}]}"#);
    assert_has(&workspace.run("check run.sstrace").err, &["did you mean \"safe\"?"]);
}

#[test]
fn what_a_guard_in_code_reports_can_be_searched_and_is_drawn_with_its_shape() {
    let workspace = Workspace::new();
    let hits = workspace.json(0, "search wrong-range.sstrace \"range > 15\"");
    assert!(hits.iter().any(|hit| hit["frame"] == 227 && hit["machine"] == "goblin 1"), "{hits:?}");
    workspace.expect(0, "convert wrong-range.sstrace clip.sstrace --frames 227..230");
    workspace.expect(0, "convert clip.sstrace clip.jsonl");
    let picture = |trace| {
        workspace.expect(0, &format!("draw {trace} --world --frame 227 --machine \"goblin 1\" -o world.svg"));
        workspace.read("world.svg")
    };
    let clip = picture("clip.sstrace");
    assert_has(&clip, &[">goblin 1<", ">hero<", "range 15.27, needs &lt; 6.5", "y down"]);
    assert_eq!(picture("clip.jsonl"), clip);
}

const LAMP: &str = r#"{"id": "Lamp", "initial": "Off", "constants": {"GLOW": 20}, "states": {
    "Off": {"on": {"Flip": "On"}}, "On": {"after": {"GLOW": "Off"}}}}"#;

fn chart(text: &str) -> std::sync::Arc<statescope_core::Chart> {
    ChartFile::from_json(text).unwrap().runnable().unwrap()
}

#[test]
fn the_ticks_of_one_frame_are_shown_apart_and_a_slow_clock_says_so() {
    let (workspace, recorder) = (Workspace::new(), Recorder::new());
    let mut lamp = Machine::new(&chart(LAMP)).observed(recorder.tap("lamp"));
    lamp.start(&mut ());
    _ = recorder.frame(ms(40));
    lamp.send("Flip").unwrap();
    lamp.tick(ms(20), &mut ());
    lamp.tick(ms(20), &mut ());
    for frame in 2..=20 {
        _ = recorder.frame(ms(40));
        if frame <= 10 {
            lamp.tick(ms(10), &mut ());
        }
    }
    recorder.dump(workspace.path("run.sstrace")).unwrap();
    let shown = workspace.expect(0, "show run.sstrace --frame 1");
    let (first, second) = shown.split_once("call 2").unwrap();
    assert!(
        first.contains("exit Off, enter On") && second.contains("exit On, enter Off") && !second.contains("Flip"),
        "{shown}"
    );
    assert_has(&workspace.expect(0, "show run.sstrace --frame 5"), &["10 ms", "40 ms"]);
    assert_has(&workspace.expect(0, "show run.sstrace --frame 15"), &["not ticked"]);

    // A recording that was not closed may have lost the ticks of its last frame.
    let whole = std::fs::read(workspace.path("run.sstrace")).unwrap();
    std::fs::write(workspace.path("cut.sstrace"), &whole[..whole.len() - 1]).unwrap();
    let last = workspace.run("show cut.sstrace --frame 20").out;
    assert!(last.contains("breaks off in this frame") && !last.contains("not ticked"), "{last}");
}

#[test]
fn stats_why_and_replay_work_across_a_reload() {
    let (workspace, recorder, old) = (Workspace::new(), Recorder::new(), chart(LAMP));
    let mut lamp = Machine::new(&old).observed(recorder.tap("lamp"));
    lamp.start(&mut ());
    for frame in 1..=20 {
        _ = recorder.frame(ms(10));
        match frame {
            2 | 9 => _ = lamp.send("Flip").unwrap(),
            10 => {
                _ = old
                    .reload(&chart(&LAMP.replace("20", "50").replace("\"Off\": {", "\"Dim\": {}, \"Off\": {")))
                    .unwrap()
            }
            _ => {}
        }
        lamp.tick(ms(10), &mut ());
    }
    recorder.dump(workspace.path("run.sstrace")).unwrap();
    assert_eq!(column(&workspace.json(0, "log run.sstrace"), "frame"), json!([0, 2, 4, 9, 14]));
    let stats = workspace.expect(0, "stats run.sstrace");
    assert!(
        stats.contains("Lamp: 1 machine")
            && stats.lines().any(|line| line.starts_with("       2       7") && line.ends_with(" On")),
        "{stats}"
    );
    assert_has(&headline(&workspace, "Off", 12), &["30 ms of its timer's 50 ms"]);
    assert_has(&headline(&workspace, "On", 12), &["frame 9"]);
    let moments = workspace.json(1, "replay run.sstrace --set GLOW=40").remove(0)["moments"].clone();
    assert_eq!(column(moments.as_array().unwrap(), "frame"), json!([4, 13]));
}
