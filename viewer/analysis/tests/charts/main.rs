//! Unity's, Godot's and Mermaid's chart files. The inputs were written for these tests, in each tool's format.

mod godot;
mod mermaid;
mod unity;

use std::path::{Path, PathBuf};

use statescope_analysis::stage::{is_chart, open_chart};
use statescope_core::Chart;
use statescope_core::file::{ChartFile, Rehearsal, Script};
use statescope_import::charts::{ChartFormat, ChartOptions};

const INPUTS: [&str; 4] = ["unity/knight.controller", "godot/guard.tscn", "godot/turret.tscn", "mermaid/shop.mmd"];

fn input(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/charts/inputs").join(name)
}

fn text(name: &str) -> String {
    std::fs::read_to_string(input(name)).unwrap().replace("\r\n", "\n")
}

/// An input with one piece of its text replaced.
#[track_caller]
fn edited(name: &str, old: &str, new: &str) -> Result<ChartFile, String> {
    assert!(text(name).contains(old), "{name} lacks {old}");
    read(ChartFormat::of(Path::new(name)).unwrap(), &text(name).replacen(old, new, 1))
}

fn read(format: ChartFormat, text: &str) -> Result<ChartFile, String> {
    format.read(text, &ChartOptions::default()).map_err(|error| error.to_string())
}

/// Runs a script whose lines are divided by `;`, and gives the steps of each frame after the start.
#[track_caller]
fn steps(file: &ChartFile, script: &str) -> Vec<String> {
    let chart = file.runnable().unwrap();
    let (mut rehearsal, mut frames) = (Rehearsal::new(&chart, ()), Vec::new());
    for (_, command) in &Script::parse(&script.replace(';', "\n"), &chart).unwrap().commands {
        rehearsal.apply(command).unwrap();
        if command.begins_frame() {
            frames.push(rehearsal.frame().steps.join(" "));
        }
    }
    frames
}

fn first_states(file: &ChartFile) -> Vec<String> {
    Rehearsal::new(&file.runnable().unwrap(), ()).frame().active
}

fn rules(chart: &Chart) -> Vec<String> {
    chart.rules().map(|rule| chart.describe_rule(rule)).collect()
}

#[track_caller]
fn assert_warns(file: &ChartFile, words: &str) {
    assert!(file.warnings.iter().any(|warning| warning.to_string().contains(words)), "{:#?}", file.warnings);
}

#[test]
fn a_byte_order_mark_and_windows_line_ends_change_nothing() {
    let folder = tempfile::tempdir().unwrap();
    for name in INPUTS {
        let path = folder.path().join(input(name).file_name().unwrap());
        std::fs::write(&path, format!("\u{feff}{}", text(name).replace('\n', "\r\n"))).unwrap();
        let (saved, clean) = (open_chart(&path).unwrap(), open_chart(&input(name)).unwrap());
        assert_eq!((saved.drawing().to_def(), &saved.warnings), (clean.drawing().to_def(), &clean.warnings));
    }
}

#[test]
fn a_file_that_cannot_be_read_says_what_it_is_and_what_to_do() {
    let cases: [(&str, &[u8], &str, &str); 10] = [
        ("a.controller", b"\0\0\x0b\xe4\0\0\x14\xff2019.4.1f1\0", "binary Unity asset", "Force Text"),
        ("b.controller", b"\0\0\0\x112019.4.1f1\0", "binary Unity asset", "Force Text"),
        ("c.controller", b"version https://git-lfs.github.com/spec/v1\n", "Git LFS pointer", "git lfs pull"),
        (
            "d.overrideController",
            b"%YAML 1.1\n--- !u!221 &1\nAnimatorOverrideController:\n  m_Name: d\n",
            "override controller",
            "open the",
        ),
        ("e.controller", b"%YAML 1.1\n--- !u!1107 &1\nStateMachine:\n  m_Name: e\n", "Unity 4", "Unity 5 or later"),
        ("f.controller", b"", "no Animator controller", "%YAML"),
        ("g.scn", b"RSRC\0\0\0\0\xff", "binary Godot", ".tscn or .tres"),
        ("h.tscn", b"[gd_scene format=3]\n[node name=\"A\"]\n", "no StateChart node", "instances"),
        ("i.mmd", b"flowchart TD\n A --> B\n", "no state diagram", "stateDiagram-v2"),
        ("j.mmd", b"stateDiagram\n A --> Caf\xe9\n", "line 2: it is not UTF-8", "save the file"),
    ];
    let folder = tempfile::tempdir().unwrap();
    for (name, bytes, what, advice) in cases {
        let path = folder.path().join(name);
        std::fs::write(&path, bytes).unwrap();
        assert!(is_chart(&path));
        let error = open_chart(&path).unwrap_err().why;
        let (said, help) = error.split_once("\nhelp: ").unwrap_or_else(|| panic!("{name}: {error}"));
        assert!(said.contains(what) && help.contains(advice), "{name}: {error}");
    }
}

#[test]
fn damaged_files_give_an_error_or_a_chart_that_runs() {
    let mut random = fastrand::Rng::with_seed(19);
    for name in INPUTS {
        let (whole, format) = (text(name), ChartFormat::of(Path::new(name)).unwrap());
        let (mut loaded, mut refused) = (0, 0);
        for _ in 0..300 {
            let mut words: Vec<&str> = whole.split_inclusive([' ', '\n', '"', '/']).collect();
            for _ in 0..random.usize(1..4) {
                let (at, other) = (random.usize(..words.len()), random.usize(..words.len()));
                words[at] = if random.bool() { words[other] } else { "" };
            }
            match read(format, &words.concat()) {
                Ok(file) if file.unsupported.is_empty() => loaded += steps(&file, "tick 1000").len(),
                Ok(_) => {}
                Err(error) => {
                    assert!(error.starts_with("line "), "{error}");
                    refused += 1;
                }
            }
        }
        assert!(loaded > 10 && refused > 10, "{name}: {loaded} loaded, {refused} refused");
    }
}

#[test]
#[ignore = "reads other people's charts, from the folder in STATESCOPE_OUTSIDE"]
fn outside_charts_open_and_run() {
    let folder = PathBuf::from(std::env::var_os("STATESCOPE_OUTSIDE").unwrap()).join("engine-charts");
    let cases = [
        (
            "arkham-enemy.controller",
            "set Hit true; tick 16; set Hit at 65% true; tick 16",
            &["-WalkBlend +Hit", "-Hit +WalkBlend"][..],
        ),
        ("celeste.controller", "set dash true; set isDashing true; tick 16", &["-Idle +Dash"]),
        (
            "ninja_frog.tscn",
            "dispatch airborne; tick 200",
            &["-Grounded +Airborne +CoyoteJumpEnabled", "-CoyoteJumpEnabled +CannotJump"],
        ),
        ("ant.tscn", "dispatch initialized", &["-Initializing +Seeking Food +Idle"]),
    ];
    for (name, script, expected) in cases {
        let without_actions =
            |frame: &String| frame.split(' ').filter(|step| !step.starts_with('!')).collect::<Vec<_>>().join(" ");
        let frames = steps(&open_chart(&folder.join(name)).unwrap(), script);
        assert_eq!(frames.iter().map(without_actions).collect::<Vec<_>>(), expected, "{name}");
    }
}
