//! What the commands say about the samples.

use serde_json::json;

use crate::{Workspace, column};

#[test]
fn log_filters_by_machine_frames_and_count() {
    let workspace = Workspace::new();
    let lines = workspace.json(0, "log missed-dodge.sstrace --machine hero --frames 423..447");
    assert_eq!(
        (column(&lines, "frame"), column(&lines, "to")),
        (json!([423, 447]), json!([["Alive/Action/Attack"], ["Alive/Hit"]]))
    );
    assert_eq!(lines[1]["cause"], "Damage #10, a rule of Alive");
    let all = workspace.json(0, "log missed-dodge.sstrace");
    assert_eq!(workspace.json(0, "log missed-dodge.sstrace --last 3"), all[all.len() - 3..]);
}

#[test]
fn show_prints_each_machine() {
    let machines = Workspace::new().json(0, "show lost-arbitration.sstrace --frame 243");
    let hero = machines.iter().find(|machine| machine["machine"] == "hero").unwrap();
    assert_eq!((machines.len(), &hero["active"]), (6, &json!(["Alive/Hit"])));
    assert_eq!(column(hero["candidates"].as_array().unwrap(), "won"), json!([false, true]));
}

#[test]
fn show_without_a_frame_prints_the_last() {
    let workspace = Workspace::new();
    let last = workspace.json(0, "show lost-arbitration.sstrace --frame 600");
    assert_eq!(workspace.json(0, "show lost-arbitration.sstrace"), last);
}

#[test]
fn check_finds_and_explains_each_samples_bug() {
    let workspace = Workspace::new();
    assert_eq!(workspace.json(0, "check clean.sstrace --strict")[0]["ok"], true);
    for (name, frame, cause) in [
        ("missed-dodge", 447, "guard_false"),
        ("swallowed-event", 387, "consumed_first"),
        ("lost-arbitration", 243, "lost"),
        ("forgotten-route", 428, "diverted"),
    ] {
        let results = workspace.json(1, &format!("check {name}.sstrace")).remove(0);
        let [mismatch] = &results["mismatches"].as_array().unwrap()[..] else { panic!("{results}") };
        assert_eq!((&mismatch["frame"], &mismatch["why"]["reasons"][0]["cause"]), (&json!(frame), &json!(cause)));
    }
}

#[test]
fn only_strict_fails_an_expectation_that_never_applied() {
    let workspace = Workspace::new();
    workspace.write("e.json", r#"{"expect": [{"on": "Dodge", "in": "Paused", "path": "Roll"}]}"#);
    assert!(workspace.expect(0, "check clean.sstrace --expect e.json").contains("never applied"));
    workspace.expect(1, "check clean.sstrace --expect e.json --strict");
}

#[test]
fn a_check_that_could_check_nothing_does_not_pass() {
    let workspace = Workspace::new();
    for (expectation, help) in [
        (r#"{"machine": "Hero", "never": "Dead"}"#, r#"did you mean "hero"?"#),
        (r#"{"machine": "gobiln*", "frame": 1, "path": "Idle"}"#, "no machine named"),
        (r#"{"on": "Dodeg", "path": "Roll"}"#, r#"did you mean "Dodge"?"#),
    ] {
        workspace.write("e.json", format!("{{\"expect\": [\n{expectation}]}}"));
        let output = workspace.run("check clean.sstrace --expect e.json");
        assert!(output.status == 2 && output.out.contains("never applied"), "{}", output.out);
        assert!(
            output.err.starts_with("error: e.json: line 2, column 1: ") && output.err.contains(help),
            "{}",
            output.err
        );
        assert_eq!(workspace.json(2, "check clean.sstrace --expect e.json")[0]["ok"], false);
    }
    workspace.write("bare.jsonl", r#"{"active": "Idle"}"#);
    let output = workspace.run("check bare.jsonl");
    assert!(output.status == 2 && output.err.contains("bare.expect.json does not exist"), "{}", output.err);
}

#[test]
fn why_covers_the_machines_that_have_the_state() {
    let answers = Workspace::new().json(0, "why forgotten-route.sstrace --frame 428 --state Right");
    assert_eq!(column(&answers, "machine"), json!(["goblin 1", "goblin 2"]));
    assert_eq!((&answers[0]["active"], &answers[0]["state"]), (&json!(false), &json!("Patrol/RouteB/Right")));
    assert_eq!(column(answers[0]["reasons"][0]["links"].as_array().unwrap(), "frame"), json!([428, 316]));
}

#[test]
fn saved_expectations_pass_and_are_not_overwritten() {
    let workspace = Workspace::new();
    let line = "expect missed-dodge.sstrace --frames 400..450 -o mine.json";
    workspace.expect(0, line);
    workspace.expect(0, "check missed-dodge.sstrace --expect mine.json --strict");
    workspace.expect(1, "check clean.sstrace --expect mine.json");
    workspace.write("mine.json", "edited");
    workspace.expect(2, line);
    assert_eq!(workspace.read("mine.json"), "edited");
    workspace.expect(0, &format!("{line} --force"));
}

#[test]
fn diff_has_a_status_for_each_result() {
    let workspace = Workspace::new();
    workspace.write("c.json", r#"{"id": "C", "initial": "A", "context": {"n": 0}, "states": {"A": {"when": {"guard": "n > 5", "target": "B"}}, "B": {}}}"#);
    for n in [1, 2, 9] {
        workspace.write("script", format!("tick 1\nset n {n}\ntick 1"));
        workspace.expect(0, &format!("run c.json --script script -o {n}.sstrace"));
    }
    workspace.expect(0, "diff 1.sstrace 1.sstrace --strict");
    workspace.expect(0, "diff 1.sstrace 2.sstrace");
    workspace.expect(1, "diff 1.sstrace 2.sstrace --strict");
    let machine = workspace.json(1, "diff 1.sstrace 9.sstrace")[0]["machines"][0].clone();
    assert_eq!(machine["divergence"], json!({"frame": 2, "what": "states", "a": "A", "b": "B"}));
    assert_eq!(machine["input"], json!({"frame": 2, "what": "variable n", "a": "1", "b": "9"}));
}

#[test]
fn stats_adds_up_many_files_and_survives_a_bad_one() {
    let workspace = Workspace::new();
    let visits = |status, files| {
        workspace.json(status, &format!("stats {files} --machine hero"))[0]["charts"][0]["states"][2]["visits"]
            .as_u64()
            .unwrap()
    };
    let sum = visits(0, "clean.sstrace") + visits(0, "lost-arbitration.sstrace");
    assert_eq!(visits(0, "clean.sstrace lost-arbitration.sstrace"), sum);
    assert_eq!(visits(2, "clean.sstrace missing.sstrace lost-arbitration.sstrace"), sum);
    assert_eq!(visits(0, "cl*.sstrace lost-a*.sstrace"), sum);
    let findings = &workspace.json(0, "stats clean.sstrace lost-arbitration.sstrace")[0]["findings"];
    assert_eq!(
        (&findings[0]["kind"], &findings[0]["links"][0]["label"]),
        (&json!("lost_event"), &json!("lost-arbitration.sstrace: hero"))
    );
    let tables = workspace.json(0, "stats missed-dodge.sstrace --by-machine --machine goblin*").remove(0);
    assert_eq!(tables["charts"][1]["machine"], "goblin 2");
}

#[test]
fn search_takes_its_query_in_one_argument_or_many() {
    let workspace = Workspace::new();
    let hits = workspace.json(0, "search missed-dodge.sstrace event:Dodge outcome:ignored");
    assert_eq!(hits, [json!({"frame": 447, "machine": "hero", "event": 9, "text": "Dodge #9: ignored"})]);
    assert_eq!(workspace.json(0, r#"search missed-dodge.sstrace "event:Dodge stamina < 10""#), hits);
}

#[test]
fn a_search_that_finds_nothing_names_a_misspelling() {
    let workspace = Workspace::new();
    for (query, meant) in [("state:Rol", "Roll"), ("event:Dodeg", "Dodge"), ("machine:hreo state:roll", "hero")] {
        let output = workspace.run(&format!("search clean.sstrace {query}"));
        assert!(output.status == 0 && output.err.ends_with(&format!("did you mean {meant:?}?\n")), "{}", output.err);
    }
    assert_eq!(workspace.run("search clean.sstrace event:dodge outcome:dropped").err, "warning: nothing matches\n");
}

#[test]
fn run_warns_of_commands_that_no_frame_shows() {
    let workspace = Workspace::new();
    workspace.write("c.json", r#"{"id": "C", "initial": "A", "states": {"A": {"on": {"Go": "B"}}, "B": {}}}"#);
    workspace.write("script", "tick 1\nsend Go\nsend Go");
    assert!(
        workspace
            .run("run c.json --script script")
            .err
            .starts_with("warning: script: line 2, column 1: no frame shows")
    );
}

#[test]
fn draw_marks_the_machine_with_the_mismatch() {
    let workspace = Workspace::new();
    assert_eq!(workspace.json(0, "draw forgotten-route.sstrace -o marked.svg --frame 428")[0]["machine"], "goblin 1");
    workspace.expect(0, "draw forgotten-route.sstrace -o plain.svg --machine goblin*");
    workspace.expect(0, "draw forgotten-route.sstrace -o heat.svg --machine goblin* --heat");
    let [marked, plain, heat] = ["marked.svg", "plain.svg", "heat.svg"].map(|name| workspace.read(name));
    assert!(plain.contains(">RouteB<") && marked.contains("expected") && !plain.contains("expected") && heat != plain);
}

#[test]
fn every_command_has_an_example() {
    let workspace = Workspace::new();
    for command in ["log", "show", "why", "search", "check", "expect", "diff", "stats", "draw", "run"] {
        let help = workspace.expect(0, &format!("{command} --help"));
        assert!(help.contains(&format!("  statescope {command} ")) && help.contains("--json"), "{help}");
    }
    for command in ["connect", "listen", "convert", "completions"] {
        assert!(workspace.expect(0, &format!("{command} --help")).contains(&format!("  statescope {command} ")));
    }
    assert!(workspace.expect(0, "completions powershell").contains("--by-machine"));
    assert_eq!(workspace.expect(0, "--version"), format!("statescope {}\n", env!("CARGO_PKG_VERSION")));
}

#[test]
fn a_bool_that_another_engines_machine_has_not_told_is_unknown() {
    let workspace = Workspace::new();
    let line = |machine: &str, rest: &str| {
        format!("{{\"machine\": \"{machine}\", \"chart\": \"Door\", \"frame\": 1, \"active\": \"Shut\"{rest}}}\n")
    };
    workspace.write("doors.jsonl", line("front", r#", "vars": {"locked": true}"#) + &line("back", ""));
    let shown = workspace.json(0, "show doors.jsonl --frame 1");
    assert_eq!(
        [&shown[0]["variables"]["locked"], &shown[1]["variables"]["locked"]],
        [&serde_json::json!(true), &serde_json::json!("unknown")]
    );
}
