//! The start page, and files that are not what they should be.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use eframe::egui::{DroppedFile, Key, Modifiers};
use statescope::Start;
use statescope_analysis::{MachineFilter, Trace, clip};
use statescope_trace::Frame;

use crate::driver::{Window, sample};

#[test]
fn the_start_page_opens_a_built_in_sample() {
    let mut window = Window::start(Start::Page);
    assert_eq!(window.0.state().title(), "Statescope");
    window.click("missed-dodge");
    window.see(&["false: stamina is 8"]);
    assert_eq!(window.frame(), Some(447));
}

#[test]
fn a_missing_empty_or_foreign_file_is_named_with_its_cause() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("empty.sstrace"), "").unwrap();
    fs::write(folder.path().join("photo.sstrace"), b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR").unwrap();
    fs::write(folder.path().join("chart.json"), "{\"states\": {\"A\": {\"on\": {\"go\": \"Bb\"}}, \"B\": {}}}")
        .unwrap();
    for (name, cause) in [
        ("none.sstrace", "os error"),
        ("empty.sstrace", "empty"),
        ("photo.sstrace", "not a"),
        ("chart.json", "did you mean \"B\"?"),
    ] {
        let mut window = Window::open(folder.path().join(name));
        window.see(&["That did not open"]);
        assert!(
            window.texts().iter().any(|text| text.split_once(name).is_some_and(|(_, why)| why.contains(cause))),
            "{:?}",
            window.texts()
        );
        window.click("Close");
        window.see(&["SAMPLES"]);
    }
}

#[test]
fn a_cut_trace_opens_at_the_cut() {
    let folder = tempfile::tempdir().unwrap();
    let (bytes, path) = (fs::read(sample("clean")).unwrap(), folder.path().join("cut.sstrace"));
    fs::write(&path, &bytes[..bytes.len() * 3 / 4]).unwrap();
    let last = statescope_analysis::Trace::open(&path).unwrap().frames().end().0;
    assert!((1..1800).contains(&last));
    let mut window = Window::open(path);
    window.see(&["cut short", "machine hero"]);
    window.reach(last);
}

#[test]
fn a_bad_expectation_file_is_reported_and_read_again_once_mended() {
    let folder = tempfile::tempdir().unwrap();
    let (trace, expectations) = (folder.path().join("run.sstrace"), folder.path().join("run.expect.json"));
    fs::copy(sample("missed-dodge"), &trace).unwrap();
    fs::write(&expectations, r#"{"expect": [{"machine": "hero", "frame": 447, "path": "Rol"}]}"#).unwrap();
    let mut window = Window::open(trace);
    window.see(&["line 1, column 13", "did you mean \"Roll\"?", "machine hero"]);
    fs::write(&expectations, r#"{"expect": [{"machine": "hero", "frame": 447, "path": "Roll"}]}"#).unwrap();
    window.see(&["1 mismatch"]);
    assert!(!window.shows("did you mean"));
    window.press(Modifiers::ALT, Key::ArrowRight);
    assert_eq!(window.frame(), Some(447));
}

#[test]
fn a_followed_log_grows_in_the_window() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("game.jsonl");
    fs::write(&path, "{\"machine\": \"door\", \"frame\": 1, \"active\": \"Shut\"}\n").unwrap();
    let mut window = Window::start(Start::Page);
    window.click("File");
    window.click("Follow a file");
    window.enter("The file's path", path.to_str().unwrap());
    window.see(&["machine door", "tree Shut", "TO SEE MORE"]);
    let mut file = fs::OpenOptions::new().append(true).open(&path).unwrap();
    std::io::Write::write_all(&mut file, b"{\"machine\": \"door\", \"frame\": 9, \"active\": \"Open/Wide\"}\n")
        .unwrap();
    window.see(&["tree Open/Wide", "exit Shut, enter Open, enter Wide"]);
    assert_eq!(window.frame(), Some(9));
    window.press(Modifiers::NONE, Key::ArrowLeft);
    window.wait_until("an estimated time", |window| window.texts().iter().any(|text| text.starts_with('~')));
}

#[test]
fn in_a_gap_a_machine_is_unknown_and_not_said_to_be_unborn() {
    let folder = tempfile::tempdir().unwrap();
    let (mut bytes, path) = (fs::read(sample("clean")).unwrap(), folder.path().join("damaged.sstrace"));
    let in_first_segment = bytes.len() / 3;
    bytes[in_first_segment] ^= 4;
    fs::write(&path, bytes).unwrap();
    let mut window = Window::open(path);
    window.see(&["damaged and were skipped", "gaps hide checks"]);
    window.press(Modifiers::NONE, Key::Home);
    window.see(&["the state of hero is unknown here"]);
}

#[test]
fn a_machine_that_is_unknown_throughout_is_listed() {
    let folder = tempfile::tempdir().unwrap();
    let (lines, path) = (folder.path().join("t.jsonl"), folder.path().join("t.sstrace"));
    let active = |name, frame| format!("{{\"machine\": \"{name}\", \"frame\": {frame}, \"active\": \"Idle\"}}\n");
    let gap = "{\"frame\": 2, \"dropped\": 9}\n".to_owned();
    fs::write(&lines, [active("hero", 0), active("chest", 0), gap, active("hero", 3), active("hero", 9)].concat())
        .unwrap();
    let clip = clip(&Trace::open(lines).unwrap(), Frame(5)..=Frame(9), &MachineFilter::default());
    clip.write(fs::File::create(&path).unwrap()).unwrap();
    let mut window = Window::open(path);
    window.see(&["machine hero", "machine chest"]);
    window.click("Stats");
    window.click("All machines of this chart");
    window.see(&["Not counted: records of chest are missing from frame 5 on"]);
}

#[derive(Debug)]
pub struct Dropped(pub PathBuf);

impl DroppedFile for Dropped {
    fn path(&self) -> &Path {
        &self.0
    }

    fn bytes(&self) -> Result<Vec<u8>, String> {
        fs::read(&self.0).map_err(|error| error.to_string())
    }
}

#[test]
fn a_dropped_trace_opens_and_dropped_expectations_apply_to_it() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("mine.expect.json");
    fs::write(&path, r#"{"expect": [{"machine": "hero", "frame": 5, "path": "Dead"}]}"#).unwrap();
    let mut window = Window::start(Start::Page);
    window.0.input_mut().dropped_files.push(Arc::new(Dropped(sample("clean"))));
    window.see(&["machine hero", "no mismatch"]);
    window.0.input_mut().dropped_files.push(Arc::new(Dropped(path)));
    window.see(&["1 mismatch"]);
    assert_eq!(window.0.state().title(), "clean.sstrace - Statescope");
}

#[test]
fn expectations_that_were_asked_for_and_are_not_there_are_an_error() {
    let mut window = Window::open(sample("missed-dodge"));
    window.see(&["1 mismatch"]);
    window.click("File");
    window.click("Load expectations");
    window.enter("The file's path", "no-such.expect.json");
    window.see(&["cannot read no-such.expect.json", "1 mismatch"]);
}

#[test]
fn an_expectation_of_a_misspelt_machine_is_not_passed_off_as_met() {
    let folder = tempfile::tempdir().unwrap();
    let trace = folder.path().join("run.sstrace");
    fs::copy(sample("clean"), &trace).unwrap();
    let expectations = r#"{"expect": [{"machine": "heor", "frame": 5, "path": "Dead"}]}"#;
    fs::write(folder.path().join("run.expect.json"), expectations).unwrap();
    let mut window = Window::open(trace);
    window.click("bad expectation");
    window.see(&["did you mean \"hero\"?"]);
}
