//! Bad input, damaged traces and closed pipes.

use std::process::Stdio;

use crate::Workspace;
use crate::wait::Process;

const READERS: [&str; 9] = [
    "log FILE",
    "show FILE --frame 1",
    "why FILE --frame 1 --state Idle",
    "search FILE idle",
    "check FILE",
    "expect FILE --frames 1..9",
    "diff FILE FILE",
    "stats FILE",
    "draw FILE -o out.svg",
];

#[track_caller]
fn refuses(workspace: &Workspace, line: &str, words: &str) {
    let output = workspace.run(line);
    assert!(
        output.status == 2 && output.out.is_empty() && output.err.contains(words),
        "{line}: {} {}{}",
        output.status,
        output.out,
        output.err
    );
}

#[test]
fn a_file_that_is_no_trace_is_named() {
    let workspace = Workspace::new();
    workspace.write("empty.sstrace", "");
    workspace.write("photo.sstrace", [0xff, 0xd8, 0xff, 0xe0].repeat(500));
    workspace.write("stub.sstrace", &std::fs::read(workspace.path("clean.sstrace")).unwrap()[..100]);
    std::fs::create_dir(workspace.path("folder")).unwrap();
    for file in ["missing.sstrace", "empty.sstrace", "photo.sstrace", "stub.sstrace", "folder"] {
        for line in READERS {
            refuses(&workspace, &line.replace("FILE", file), &format!("error: {file}: "));
        }
    }
    assert!(!workspace.path("out.svg").exists());
}

#[test]
fn a_cut_trace_gives_a_warning_and_passes_no_comparison() {
    let workspace = Workspace::new();
    let whole = std::fs::read(workspace.path("clean.sstrace")).unwrap();
    workspace.write("cut.sstrace", &whole[..whole.len() - 100]);
    for line in READERS {
        let output = workspace.run(&line.replace("FILE", "cut.sstrace"));
        assert!(
            output.status == i32::from(line.starts_with("check") || line.starts_with("diff"))
                && output.err.contains("warning: cut.sstrace: the trace is cut short"),
            "{line}: {}",
            output.err
        );
    }
}

#[test]
fn a_copy_of_a_cut_trace_does_not_pass_its_last_frame_off_as_whole() {
    let workspace = Workspace::new();
    let whole = std::fs::read(workspace.path("clean.sstrace")).unwrap();
    workspace.write("cut.sstrace", &whole[..whole.len() - 100]);
    for (copy, options, is_whole) in [
        ("all.sstrace", "", false),
        ("all.jsonl", "", false),
        ("hero.sstrace", "--machine hero", false),
        ("early.sstrace", "--frames 1..20", true),
        ("early.jsonl", "--frames 1..20", true),
    ] {
        workspace.expect(0, &format!("convert cut.sstrace {copy} {options}"));
        assert_eq!(statescope_analysis::Trace::open(workspace.path(copy)).unwrap().is_closed(), is_whole, "{copy}");
    }
}

#[test]
fn a_wrong_name_or_number_says_what_is_right() {
    let workspace = Workspace::new();
    for (line, words) in [
        ("why clean.sstrace --frame 5 --state Rol", r#"did you mean "Roll"?"#),
        ("why clean.sstrace --frame 5 --state Roll --machine hreo", r#"did you mean "hero"?"#),
        ("why clean.sstrace --frame 9999 --state Roll", "has frames 0 to 1800"),
        ("show clean.sstrace --frame 9999", "has frames 0 to 1800"),
        ("show clean.sstrace --frame soon", "is not a frame's number"),
        ("log clean.sstrace --machine hreo", r#"did you mean "hero"?"#),
        ("lgo clean.sstrace", "did you mean `statescope log`?"),
        ("log clean.sstrace --frames 2-9", "write a range as"),
        ("run clean.sstrace --script clean.sstrace", "not a text file"),
        ("convert clean.sstrace ./clean.sstrace", "is the file being read"),
        ("log clean.sstrace --frames 9..2", "ends before it begins"),
        ("stats clean.sstrace --machine hreo", r#"did you mean "hero"?"#),
        ("expect clean.sstrace --frames 5000..", "has frames 0 to 1800"),
        ("search clean.sstrace stamna<3", r#"did you mean "stamina"?"#),
        ("draw clean.sstrace -o out.png", "must end in .svg"),
        ("draw clean.sstrace -o nowhere/out.svg", "cannot write nowhere/out.svg"),
        ("check clean.sstrace --expect missing.json", "error: missing.json: "),
    ] {
        refuses(&workspace, line, words);
    }
}

#[test]
fn bad_expectations_name_their_line() {
    let workspace = Workspace::new();
    for (text, words) in [
        ("{\"expect\": [\n{\"frame\": 1, \"path\": \"Idel\"}]}", "line 2, column 1: there is no state \"Idel\""),
        ("{\"expect\": [\n\n{\"frame\": 1 \"path\"", "line 3"),
        ("// why\r{\"expect\": [\r{\"frame\": NaN}]}", "line 3, column 11: this is not valid JSON"),
        ("[]", "an object such as"),
        ("", "the file is empty"),
    ] {
        workspace.write("clean.expect.json", text);
        refuses(&workspace, "check clean.sstrace", words);
    }
}

#[test]
fn a_bad_script_leaves_an_older_trace_alone() {
    let workspace = Workspace::new();
    workspace.write("c.json", r#"{"id": "C", "initial": "A", "states": {"A": {}}}"#);
    workspace.write("script", "tick 1\ntock 1");
    workspace.write("old.sstrace", "precious");
    refuses(&workspace, "run c.json --script script -o old.sstrace --force", "script: line 2");
    refuses(&workspace, "run c.json --script script -o c.json", "is the file being read");
    refuses(&workspace, "log c.json", "it is a chart, and not a trace");
    assert_eq!(workspace.read("old.sstrace"), "precious");
}

#[test]
fn a_closed_pipe_ends_a_command_quietly() {
    let workspace = Workspace::new();
    for line in READERS.iter().filter(|line| !line.starts_with("draw")) {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let mut command = workspace.command(&line.replace("FILE", "clean.sstrace"));
        let output = Process::start(command.stdout(writer).stderr(Stdio::piped())).finish();
        assert_eq!((output.status.code(), String::from_utf8_lossy(&output.stderr)), (Some(0), "".into()), "{line}");
    }
}
