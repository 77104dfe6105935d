//! A game breaks an expectation where its trace cannot see.

use std::time::Duration;

use statescope_core::Machine;
use statescope_core::file::ChartFile;
use statescope_recorder::{Options, Recorder, Tap};

use crate::Workspace;

const CHART: &str = r#"{"id": "C", "initial": "Idle", "context": {"n": 0}, "states": {"Idle": {"on": {"go": "Bad"}}, "Bad": {"on": {"go": "Idle"}}}}"#;
const NEVER: &str = r#"{"expect": [{"never": "Bad"}]}"#;

fn machine(recorder: &Recorder, name: &str, chart: &str) -> Machine<Tap> {
    let mut machine =
        Machine::new(&ChartFile::from_json(chart).unwrap().runnable().unwrap()).observed(recorder.tap(name));
    machine.start(&mut ());
    machine
}

/// Streams `run.sstrace` and dumps `ring.sstrace`, of 3,000 frames. The machine passes through Bad in one.
fn record(workspace: &Workspace, bad_frame: u64) {
    let recorder = Recorder::with(Options { ring_bytes: 16 << 10, lossless: true, ..Options::default() });
    recorder.stream_to(workspace.path("run.sstrace")).unwrap();
    let (mut hero, mut rng) = (machine(&recorder, "hero", CHART), fastrand::Rng::with_seed(1));
    for frame in 1..=3000 {
        _ = recorder.frame(Duration::from_millis(16));
        hero.set_named("n", rng.i64(..)).unwrap();
        for _ in 0..2 * usize::from(frame == bad_frame) {
            hero.dispatch("go", &mut ()).unwrap();
        }
    }
    recorder.dump(workspace.path("ring.sstrace")).unwrap();
    recorder.close().unwrap();
    workspace.write("never.json", NEVER);
}

#[track_caller]
fn result(workspace: &Workspace, status: i32, arguments: &str) -> String {
    let results = workspace.json(status, &format!("check {arguments} --strict")).remove(0);
    results["expectations"][0]["result"].as_str().unwrap().to_owned()
}

/// The file, and what `convert` makes of it.
fn with_copies(workspace: &Workspace, name: &str) -> [String; 4] {
    let copies = ["copy.sstrace", "copy.jsonl", "hero.jsonl"].map(|ending| format!("{name}.{ending}"));
    for (copy, options) in copies.iter().zip(["", "", "--machine hero"]) {
        workspace.expect(0, &format!("convert {name} {copy} {options}"));
    }
    let [a, b, c] = copies;
    [name.to_owned(), a, b, c]
}

#[test]
fn a_wrapped_ring_is_unseen_and_names_the_frames_that_pass() {
    let workspace = Workspace::new();
    record(&workspace, 5);
    assert_eq!(result(&workspace, 1, "run.sstrace --expect never.json"), "failed");
    let first = statescope_analysis::Trace::open(workspace.path("ring.sstrace")).unwrap().frames().start().0;
    let (starts, frames) = (format!("the trace starts in frame {first}"), format!("--frames {}..3000", first + 1));
    for file in with_copies(&workspace, "ring.sstrace") {
        assert_eq!(
            workspace.expect(1, &format!("check {file} --expect never.json")),
            format!(
                "unseen  Never be in Bad (held once; {starts}: earlier frames were not kept)\nhelp: nothing is unseen with {frames}\n"
            )
        );
        assert_eq!(result(&workspace, 0, &format!("{file} --expect never.json {frames}")), "passed");
        let diff = workspace.expect(1, &format!("diff run.sstrace {file}"));
        assert!(diff.contains(&starts) && diff.contains(&frames) && !diff.contains("no divergence"), "{diff}");
        workspace.expect(0, &format!("diff run.sstrace {file} {frames} --strict"));
        assert!(workspace.expect(0, &format!("stats {file}")).contains(&starts));
        for line in [format!("log {file}"), format!("search {file} bad")] {
            assert!(workspace.run(&line).err.contains(&starts), "{line}");
        }
    }
    workspace.expect(0, "convert ring.sstrace ring.json");
    assert!(workspace.read("ring.json").contains(&starts));
    workspace.expect(2, "check ring.sstrace --expect never.json --frames 1..9");
}

#[test]
fn a_cut_stream_and_a_damaged_last_block_are_unseen() {
    let workspace = Workspace::new();
    record(&workspace, 3000);
    let whole = std::fs::read(workspace.path("run.sstrace")).unwrap();
    let trace = statescope_analysis::Trace::open(workspace.path("run.sstrace")).unwrap();
    let last = trace.blocks().last().unwrap().bytes();
    let start = whole.windows(last.len()).position(|bytes| bytes == last).unwrap();
    let mut flipped = whole.clone();
    flipped[start + last.len() - 3] ^= 1;
    for (name, bytes) in
        [("between.sstrace", &whole[..start]), ("within.sstrace", &whole[..start + 60]), ("flipped.sstrace", &flipped)]
    {
        workspace.write(name, bytes);
        for file in with_copies(&workspace, name) {
            assert_eq!(result(&workspace, 1, &format!("{file} --expect never.json")), "unseen", "{file}");
            assert_eq!(
                workspace.json(1, &format!("diff run.sstrace {file}"))[0]["unseen"]["b"][0]["cause"],
                "not_closed"
            );
        }
    }
}

#[test]
fn a_whole_trace_is_never_doubted() {
    let workspace = Workspace::new();
    record(&workspace, 0);
    workspace.expect(0, "convert ring.sstrace clip.sstrace --frames 2990..2999");
    for file in ["run.sstrace", "clip.sstrace"] {
        for line in
            ["check FILE --expect never.json", "diff FILE FILE", "stats FILE", "log FILE", "show FILE --frame 2995"]
        {
            let output = workspace.run(&line.replace("FILE", file));
            assert!(
                output.status == 0 && output.err.is_empty() && !output.out.contains("unseen"),
                "{line}: {}{}",
                output.out,
                output.err
            );
        }
    }
    assert!(!workspace.expect(0, "why run.sstrace --frame 2995 --state Bad").contains("cannot tell"));
}

#[test]
fn a_torn_line_is_unseen_and_one_with_nan_is_checked() {
    let workspace = Workspace::new();
    for (name, expected) in [("torn", "unseen"), ("nan", "failed")] {
        workspace.copy(&format!("{name}.jsonl"));
        workspace.copy(&format!("{name}.expect.json"));
        for file in with_copies(&workspace, &format!("{name}.jsonl")) {
            assert_eq!(result(&workspace, 1, &format!("{file} --expect {name}.expect.json")), expected, "{file}");
        }
    }
}

#[test]
fn a_machine_whose_chart_lacks_the_state_is_not_passed_over() {
    let workspace = Workspace::new();
    workspace.copy("unreached.jsonl");
    workspace.copy("unreached.expect.json");
    let output = workspace.run("check unreached.jsonl --strict");
    assert!(
        output.status == 2 && output.err.contains(r#""goblin *" picks goblin boss: there is no state "Flee""#),
        "{}",
        output.err
    );
    // Another engine's machine that never reached a state has never been in it.
    workspace.write("e.json", r#"{"expect": [{"machine": "goblin *", "never": ["Idle", "Flee"]}]}"#);
    assert_eq!(result(&workspace, 0, "unreached.jsonl --expect e.json"), "passed");

    let recorder = Recorder::new();
    let _machines = [machine(&recorder, "orc 1", CHART), machine(&recorder, "orc 2", &CHART.replace("Bad", "Worse"))];
    recorder.dump(workspace.path("renamed.sstrace")).unwrap();
    for (expectation, words) in [
        (r#"{"machine": "orc *", "never": "Bad"}"#, r#""orc *" picks orc 2"#),
        (r#"{"never": "Bad"}"#, "several versions of the chart"),
    ] {
        workspace.write("e.json", format!(r#"{{"expect": [{expectation}]}}"#));
        let output = workspace.run("check renamed.sstrace --expect e.json");
        assert!(output.status == 2 && output.err.contains(words), "{}", output.err);
    }
}

#[test]
fn a_machine_that_is_unknown_throughout_is_not_taken_for_a_misspelling() {
    let workspace = Workspace::new();
    workspace.write(
        "t.jsonl",
        [
            r#"{"machine": "hero", "frame": 0, "active": "Idle"}"#,
            r#"{"machine": "chest", "frame": 0, "active": "Shut"}"#,
            r#"{"frame": 2, "dropped": 9}"#,
            r#"{"machine": "hero", "frame": 3, "active": "Idle"}"#,
            r#"{"frame": 9}"#,
            "",
        ]
        .join("\n"),
    );
    workspace.expect(0, "convert t.jsonl t.sstrace --frames 5..9");
    let missing = "records of chest are missing from frame 5 on: the recorder could not keep up";
    assert_eq!(
        workspace.expect(0, "show t.sstrace --frame 7 --machine chest"),
        format!("chest is unknown here: {missing}\n")
    );
    assert!(workspace.expect(0, "stats t.sstrace --machine chest").contains(missing));
    assert!(workspace.json(0, "why t.sstrace --frame 7 --machine chest --state Shut")[0]["active"].is_null());
    for line in ["log t.sstrace --machine chest", "search t.sstrace machine:chest"] {
        let output = workspace.run(line);
        assert!(
            output.status == 0 && output.err.contains(missing) && !output.err.contains("no machine"),
            "{}",
            output.err
        );
    }
    workspace.expect(0, "convert t.sstrace chest.sstrace --machine chest");
}

#[test]
fn a_consumer_that_another_engine_does_not_report_is_unseen() {
    let workspace = Workspace::new();
    let lines = [
        r#"{"machine": "hero", "frame": 0, "active": "Idle"}"#,
        r#"{"machine": "hero", "frame": 1, "event": "Hit"}"#,
        "",
    ];
    workspace.write("t.jsonl", lines.join("\n"));
    workspace.write("t.expect.json", r#"{"expect": [{"on": "Hit", "consumed_by": "Idle"}]}"#);
    assert_eq!(
        workspace.expect(1, "check t.jsonl"),
        "unseen  After Hit, Idle consumes it (not reported by the engine once)\n"
    );
}
