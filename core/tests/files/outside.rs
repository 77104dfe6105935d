//! Other people's charts and tests, read from the folder in `STATESCOPE_OUTSIDE`.

use std::error::Error;
use std::path::{Path, PathBuf};

use serde_json::Value;
use statescope_core::file::ChartFile;
use statescope_core::{Life, Machine, ms};

use crate::{check_each, files, read};

fn outside(folder: &str) -> PathBuf {
    PathBuf::from(std::env::var_os("STATESCOPE_OUTSIDE").expect("set STATESCOPE_OUTSIDE")).join(folder)
}

fn wait(machine: &mut Machine, millis: u64) {
    (0..millis).for_each(|_| machine.tick(ms(1), &mut ()));
}

fn require(machine: &Machine, expected: &Value, when: &str) -> Result<(), Box<dyn Error>> {
    let mut expected: Vec<String> = serde_json::from_value(expected.clone())?;
    let mut active: Vec<&str> = machine.leaves().map(|leaf| machine.chart().state_name(leaf)).collect();
    expected.sort();
    active.sort();
    if active == expected { Ok(()) } else { Err(format!("{when}: expected {expected:?}, got {active:?}").into()) }
}

fn scion_case(path: &Path) -> Result<(), Box<dyn Error>> {
    let mut machine = Machine::new(&ChartFile::from_scxml(&read(path))?.runnable()?);
    machine.start(&mut ());
    if path.parent().is_some_and(|folder| folder.ends_with("w3c-ecma")) {
        wait(&mut machine, 30_000);
        return require(&machine, &["pass"].into(), "after 30 s");
    }
    let case: Value = serde_json::from_str(&read(&path.with_extension("json")))?;
    // In these two, SCION's own result differs from the W3C algorithm's, which the suite calls legacy.
    let differs = ["more-parallel/test10.scxml", "more-parallel/test10b.scxml"].iter().any(|tail| path.ends_with(tail));
    let case = if differs { &case["legacySemantics"] } else { &case };
    require(&machine, &case["initialConfiguration"], "at the start")?;
    for step in case["events"].as_array().ok_or("no events")? {
        wait(&mut machine, step["after"].as_u64().unwrap_or(0));
        let event = step["event"]["name"].as_str().ok_or("no event")?;
        if machine.life() == Life::Running {
            machine.dispatch(event, &mut ())?;
        }
        require(&machine, &step["nextConfiguration"], event)?;
    }
    Ok(())
}

#[test]
#[ignore = "needs STATESCOPE_OUTSIDE"]
fn the_scion_suite_passes() {
    check_each(&files(&outside("scion"), &["scxml"]), scion_case);
}

#[test]
#[ignore = "needs STATESCOPE_OUTSIDE"]
fn real_charts_draw_and_either_run_or_name_a_line() {
    check_each(&files(&outside("charts"), &["json", "scxml"]), |path| {
        let text = read(path);
        let is_json = path.extension().is_some_and(|extension| extension == "json");
        let file = if is_json { ChartFile::from_json(&text) } else { ChartFile::from_scxml(&text) }?;
        let drawing = file.drawing();
        println!("{}: {} states, {} rules", path.display(), drawing.states().len() - 1, drawing.rules().len());
        file.warnings.iter().chain(file.unsupported.iter().take(3)).for_each(|problem| println!("  {problem}"));

        let edges = drawing.rules().filter(|&rule| drawing.rule(rule).moves()).count();
        assert!(edges >= drawing.states().len() / 2, "{} lost its transitions", path.display());
        assert!(file.unsupported.iter().all(|problem| problem.position.is_some()));
        assert_eq!(file.runnable().is_ok(), file.unsupported.is_empty());
        if let Ok(chart) = file.runnable() {
            let mut machine = Machine::new(&chart);
            wait(&mut machine, 10_000);
            assert!(!machine.paths().is_empty());
        }
        Ok(())
    });
}
