//! The manual's first example, run as a program.

use std::path::Path;
use std::process::{Child, Command};
use std::time::Instant;

use statescope_analysis::Trace;
use statescope_core::ms;

use crate::support::{TIMEOUT, transitions};

const MANUAL: &str = include_str!("../../../../docs/bevy.md");
const PROGRAM: &str = include_str!("../../examples/lamp.rs");
const CHART: &str = include_str!("../../assets/lamp.json");

/// The game never ends by itself.
struct KillOnDrop(Child);

impl Drop for KillOnDrop {
    fn drop(&mut self) {
        _ = self.0.kill();
        _ = self.0.wait();
    }
}

/// Without their frames, which depend on the computer. There are none before the game has begun its file.
fn recorded_transitions(traces: &Path) -> Option<Vec<String>> {
    let mut paths = std::fs::read_dir(traces).ok()?.flatten().map(|file| file.path());
    let trace = Trace::open(paths.find(|path| path.extension().is_some_and(|it| it == "sstrace"))?).ok()?;
    Some(transitions(&trace).iter().map(|line| line.split_once(' ').unwrap().1.to_owned()).collect())
}

#[test]
fn the_first_example_is_short_and_records_its_lamp() {
    let blocks: Vec<_> = MANUAL.split("```").skip(1).step_by(2).map(|it| it.split_once('\n').unwrap().1).collect();
    assert_eq!(blocks[1..3], [PROGRAM, CHART]);
    assert!(blocks[..3].concat().lines().count() < 20);

    let game = tempfile::tempdir().unwrap();
    let program = std::env::current_exe().unwrap().parent().unwrap().with_file_name("examples").join("lamp");
    let started = Command::new(program).current_dir(&game).env("BEVY_ASSET_ROOT", env!("CARGO_MANIFEST_DIR")).spawn();
    let _running = KillOnDrop(started.expect("`cargo test` builds the example only if no target is named"));

    let deadline = Instant::now() + TIMEOUT;
    loop {
        let recorded = recorded_transitions(&game.path().join("traces")).unwrap_or_default();
        if recorded.len() >= 3 {
            return assert_eq!(recorded[..3], ["lamp: - -> Off", "lamp: Off -> On", "lamp: On -> Off"]);
        }
        assert!(Instant::now() < deadline, "the game has recorded only {recorded:?}");
        std::thread::sleep(ms(200));
    }
}
