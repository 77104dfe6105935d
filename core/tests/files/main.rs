//! Chart files and scripts.

mod cases;
mod engines;
mod json;
mod kinds;
mod language;
mod limits;
mod outside;
mod scripts;
mod scxml;
#[path = "../support/wait.rs"]
mod wait;
mod xstate;

use std::path::{Path, PathBuf};

use statescope_core::Problem;
use statescope_core::file::{ChartFile, FrameSummary, Rehearsal, Script};

/// Every frame of a run, the start included.
fn run(file: &ChartFile, script: &str) -> Vec<FrameSummary> {
    let chart = file.runnable().unwrap();
    let mut rehearsal = Rehearsal::new(&chart, ());
    let mut frames = vec![rehearsal.frame()];
    for (_, command) in &Script::parse(script, &chart).unwrap().commands {
        rehearsal.apply(command).unwrap();
        frames.extend(command.begins_frame().then(|| rehearsal.frame()));
    }
    frames
}

/// The steps of each frame after the start, a frame a string.
fn steps(file: &ChartFile, script: &str) -> Vec<String> {
    run(file, script)[1..].iter().map(|frame| frame.steps.join(" ")).collect()
}

/// Requires one problem for each of `expected`, whose text holds it.
#[track_caller]
fn assert_says(problems: &[Problem], expected: &[&str]) {
    let holds = |(problem, part): (&Problem, &&str)| problem.position.is_some() && problem.to_string().contains(part);
    let fits = problems.len() == expected.len() && problems.iter().zip(expected).all(holds);
    assert!(fits, "expected {expected:#?}\ngot {problems:#?}");
}

/// The files with one of these extensions in a folder and below it, sorted. There must be some.
fn files(folder: &Path, extensions: &[&str]) -> Vec<PathBuf> {
    let (mut found, mut pending) = (Vec::new(), vec![folder.to_owned()]);
    while let Some(path) = pending.pop() {
        if path.is_dir() {
            pending.extend(path.read_dir().unwrap().map(|entry| entry.unwrap().path()));
        } else if extensions.iter().any(|&wanted| path.extension().is_some_and(|extension| extension == wanted)) {
            found.push(path);
        }
    }
    assert!(!found.is_empty(), "nothing to test in {}", folder.display());
    found.sort();
    found
}

fn read(path: &Path) -> String {
    std::fs::read_to_string(path).unwrap()
}

/// Checks every file before it fails, so that one run shows all that is wrong.
fn check_each(paths: &[PathBuf], check: impl Fn(&Path) -> Result<(), Box<dyn std::error::Error>>) {
    let failure = |path: &PathBuf| check(path).err().map(|error| format!("{}: {error}", path.display()));
    let failures: Vec<String> = paths.iter().filter_map(failure).collect();
    assert!(failures.is_empty(), "{} of {} failed:\n{}", failures.len(), paths.len(), failures.join("\n"));
    println!("{} passed", paths.len());
}
