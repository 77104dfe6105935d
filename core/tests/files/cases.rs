//! Each file in `cases/` has a chart, a script, and every frame that they must give.

use std::path::Path;

use serde_json::Value;
use statescope_core::file::ChartFile;

use crate::{check_each, files, read, run};

#[test]
fn every_case_gives_its_frames() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/files/cases");
    check_each(&files(&folder, &["json"]), |path| {
        let case: Value = serde_json::from_str(&read(path))?;
        let file = ChartFile::from_json(&case["chart"].to_string())?;
        file.runnable()?;
        let script: Vec<String> = serde_json::from_value(case["script"].clone())?;
        let frames = serde_json::to_value(run(&file, &script.join("\n")))?;
        match (&file.warnings[..], frames == case["expect"]) {
            ([], true) => Ok(()),
            ([warning, ..], _) => Err(warning.clone().into()),
            _ => Err(format!("\n  expected {}\n  got      {frames}", case["expect"]).into()),
        }
    });
}

#[test]
fn the_manual_shows_what_its_example_prints() {
    let manual = read(&Path::new(env!("CARGO_MANIFEST_DIR")).join("../docs/chart-files.md"));
    let blocks: Vec<&str> =
        manual.split("```").skip(1).step_by(2).map(|block| block.split_once('\n').unwrap().1).collect();
    let frames = run(&ChartFile::from_json(blocks[0]).unwrap(), blocks[1]);
    let printed: Vec<String> = frames.iter().map(|frame| serde_json::to_string(frame).unwrap()).collect();
    assert_eq!(printed, blocks[2].lines().collect::<Vec<_>>());
}
