//! A command replaces only what it could make again, and deletes only what it created.

use std::io::Write;
use std::net::TcpStream;
use std::process::Stdio;

use crate::Workspace;
use crate::wait::{Process, lines};

const CHART: &str = r#"{"id": "Door", "initial": "Shut", "states": {"Shut": {"on": {"Push": "Open"}}, "Open": {}}}"#;

fn with_chart() -> Workspace {
    let workspace = Workspace::new();
    workspace.write("door.json", CHART);
    workspace.write("push.txt", "dispatch Push");
    workspace.write("wait.txt", "tick 5");
    workspace
}

fn bytes(workspace: &Workspace, name: &str) -> Vec<u8> {
    std::fs::read(workspace.path(name)).unwrap()
}

#[track_caller]
fn needs_force(workspace: &Workspace, line: &str, name: &str) {
    let (before, refused) = (bytes(workspace, name), workspace.run(line));
    assert!(
        refused.status == 2 && refused.err.contains(name) && refused.err.contains("--force"),
        "{line}: {}",
        refused.err
    );
    assert!(bytes(workspace, name) == before, "{line} changed {name}");
    workspace.expect(0, &format!("{line} --force"));
    assert!(bytes(workspace, name) != before, "{line} --force left {name} alone");
}

#[test]
fn recordings_charts_expectations_and_other_programs_files_need_force() {
    let workspace = with_chart();
    workspace.write("hero.json", CHART);
    workspace.write("profile.json", r#"{"displayTimeUnit":"ms","traceEvents":[]}"#);
    workspace.write("table.parquet", "PAR1 of another program PAR1");
    workspace.write("logo.svg", r#"<svg xmlns="http://www.w3.org/2000/svg"/>"#);
    workspace.expect(0, "convert clean.sstrace twin.jsonl");
    for (line, name) in [
        ("convert clean.sstrace hero.json", "hero.json"),
        ("convert clean.sstrace missed-dodge.sstrace", "missed-dodge.sstrace"),
        ("convert lost-arbitration.sstrace twin.jsonl", "twin.jsonl"),
        ("convert clean.sstrace profile.json", "profile.json"),
        ("convert clean.sstrace table.parquet", "table.parquet"),
        ("convert clean.sstrace missed-dodge.expect.json", "missed-dodge.expect.json"),
        ("run door.json --script push.txt -o swallowed-event.sstrace", "swallowed-event.sstrace"),
        ("draw door.json -o logo.svg", "logo.svg"),
        ("expect clean.sstrace --frames 1..9 -o clean.expect.json", "clean.expect.json"),
    ] {
        needs_force(&workspace, line, name);
    }
}

#[test]
fn pictures_exports_and_simulated_runs_are_replaced() {
    let workspace = with_chart();
    let run = ["run door.json --script push.txt -o", "run door.json --script wait.txt -o"];
    let convert = ["convert missed-dodge.sstrace", "convert lost-arbitration.sstrace"];
    let draw = ["draw door.json -o", "draw clean.sstrace -o"];
    for ([first, second], name) in
        [(run, "out.sstrace"), (run, "out.jsonl"), (convert, "out.json"), (convert, "out.parquet"), (draw, "out.svg")]
    {
        workspace.expect(0, &format!("{first} {name}"));
        let before = bytes(&workspace, name);
        workspace.expect(0, &format!("{second} {name}"));
        assert!(bytes(&workspace, name) != before, "{name}");
    }
    workspace.write("out.svg", workspace.read("out.svg").replace("<title>", "<title>My "));
    needs_force(&workspace, "draw door.json -o out.svg", "out.svg");
}

#[test]
fn the_same_conversion_can_be_run_again() {
    let workspace = Workspace::new();
    for line in
        ["convert missed-dodge.sstrace twin.jsonl", "convert clean.sstrace clip.sstrace --frames 5..50"].repeat(2)
    {
        workspace.expect(0, line);
    }
}

#[test]
fn a_simulated_run_says_so_in_every_copy() {
    let workspace = with_chart();
    workspace.expect(0, "run door.json --script push.txt -o run.sstrace");
    workspace.expect(0, "convert run.sstrace run.jsonl");
    workspace.expect(0, "convert run.jsonl clip.sstrace --frames 1");
    for (name, simulated) in
        [("run.sstrace", true), ("run.jsonl", true), ("clip.sstrace", true), ("clean.sstrace", false)]
    {
        let said = workspace.run(&format!("log {name}")).err;
        assert_eq!(said.contains(&format!("note: {name} is a simulated run")), simulated, "{name}: {said}");
    }
}

#[cfg(unix)]
#[test]
fn a_replaced_file_keeps_its_mode_and_a_link_stays_a_link() {
    use std::os::unix::fs::{PermissionsExt, symlink};

    let workspace = with_chart();
    workspace.expect(0, "draw clean.sstrace -o real.svg");
    std::fs::set_permissions(workspace.path("real.svg"), PermissionsExt::from_mode(0o640)).unwrap();
    symlink("real.svg", workspace.path("link.svg")).unwrap();
    workspace.expect(0, "draw door.json -o link.svg");
    assert!(workspace.path("link.svg").is_symlink() && workspace.read("real.svg").contains("Door"));
    assert_eq!(workspace.path("real.svg").metadata().unwrap().permissions().mode() & 0o777, 0o640);
}

/// A `listen` that ends when its game has left.
struct Listener {
    process: Process,
    address: String,
    /// The rest of its standard error, which must stay open.
    warnings: Box<dyn Iterator<Item = String>>,
}

fn listener(workspace: &Workspace, options: &str) -> Listener {
    let mut process = Process::start(workspace.command(&format!("listen 0 --once {options}")).stderr(Stdio::piped()));
    let mut warnings = Box::new(lines(process.0.stderr.take().unwrap()));
    let line = warnings.next().unwrap();
    let address = line.strip_prefix("listening on ").unwrap_or_else(|| panic!("{line}")).to_owned();
    Listener { process, address, warnings }
}

/// Sends one line, and returns the listener's exit status.
fn play(Listener { mut process, address, warnings }: Listener, line: &str) -> i32 {
    writeln!(TcpStream::connect(address).unwrap(), "{line}").unwrap();
    for warning in warnings {
        eprintln!("{warning}");
    }
    process.wait().code().unwrap()
}

const FRAME: &str = r#"{"machine": "hero", "frame": 1, "active": "Idle"}"#;
const NO_FRAME: &str = r#"{"game": "quiet"}"#;

#[test]
fn a_second_listener_cannot_take_the_first_ones_file() {
    let workspace = Workspace::new();
    let first = listener(&workspace, "-o run.sstrace");
    workspace.expect(2, "listen 0 -o run.sstrace");
    assert_eq!(play(first, FRAME), 0);
    assert!(workspace.expect(0, "log run.sstrace").contains("Idle"));
}

#[test]
fn a_listener_that_records_nothing_leaves_the_path_as_it_was() {
    let workspace = Workspace::new();
    workspace.write("empty.sstrace", "");
    let clean = bytes(&workspace, "clean.sstrace");
    for options in ["-o new.sstrace", "-o empty.sstrace", "-o clean.sstrace --force"] {
        assert_eq!(play(listener(&workspace, options), NO_FRAME), 0, "{options}");
    }
    assert!(!workspace.path("new.sstrace").exists());
    assert!(workspace.read("empty.sstrace").is_empty() && bytes(&workspace, "clean.sstrace") == clean);

    let idle = listener(&workspace, "-o run.sstrace");
    assert_eq!(play(listener(&workspace, "-o run.sstrace --force"), FRAME), 0);
    assert_eq!(play(idle, NO_FRAME), 0);
    assert!(workspace.expect(0, "log run.sstrace").contains("Idle"));
}

#[test]
fn a_recording_in_the_form_of_an_export_is_kept() {
    let workspace = Workspace::new();
    for name in ["live.json", "live.parquet"] {
        assert_eq!(play(listener(&workspace, &format!("-o {name}")), FRAME), 0);
        assert!(workspace.run(&format!("convert clean.sstrace {name}")).err.contains("--force"), "{name}");
    }
    assert!(serde_json::from_str::<serde_json::Value>(&workspace.read("live.json")).is_ok());
}

#[test]
fn a_simulated_run_stays_so_through_a_listener() {
    let workspace = Workspace::new();
    workspace.expect(0, "replay short-buffer.sstrace --frames 1..5 -o other.jsonl");
    assert_eq!(play(listener(&workspace, "-o heard.sstrace"), workspace.read("other.jsonl").trim_end()), 0);
    assert!(workspace.run("log heard.sstrace").err.contains("simulated"));
}
