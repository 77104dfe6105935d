use std::collections::BTreeMap;
use std::process::Command;

use parquet::file::reader::{FileReader, SerializedFileReader};
use parquet::record::RowAccessor;
use serde_json::Value;
use statescope_analysis::{Progress, Trace};
use statescope_export as export;

use crate::wait::stdout_of;
use crate::{Workspace, manual};

fn export(workspace: &Workspace, name: &str) {
    export::save(
        &Trace::open(workspace.path("clean.sstrace")).unwrap(),
        &workspace.path(name),
        export::Overwrite::Reproducible,
    )
    .unwrap();
}

/// By chart and state: the visits and the frames that `stats` counts.
fn counted(workspace: &Workspace) -> BTreeMap<(String, String), (i64, i64)> {
    let stats = workspace.json(0, "stats clean.sstrace").remove(0);
    let text = |value: &Value| value.as_str().unwrap().to_owned();
    let mut counts = BTreeMap::new();
    for chart in stats["charts"].as_array().unwrap() {
        for row in chart["states"].as_array().unwrap().iter().filter(|row| row["visits"] != 0) {
            counts.insert(
                (text(&chart["chart"]), text(&row["state"])),
                (row["visits"].as_i64().unwrap(), row["frames"].as_i64().unwrap()),
            );
        }
    }
    assert!(counts.len() > 20);
    counts
}

#[test]
fn chrome_has_a_slice_for_each_visit_inside_its_parents() {
    let workspace = Workspace::new();
    export(&workspace, "clean.json");
    let file: Value = serde_json::from_str(&workspace.read("clean.json")).unwrap();
    let events = file["traceEvents"].as_array().unwrap();
    let (mut open, mut visits) = (BTreeMap::<_, Vec<&Value>>::new(), 0);
    for event in events.iter().filter(|event| event["cat"] == "state") {
        let stack = open.entry((event["pid"].as_u64(), event["tid"].as_u64())).or_default();
        if event["ph"] == "E" {
            assert_eq!(stack.pop().unwrap()["name"], event["name"]);
            continue;
        }
        let path = event["args"]["path"].as_str().unwrap();
        let parent = path.rsplit_once('/').map_or("", |(parent, _)| parent);
        assert!(stack.last().is_none_or(|outer| outer["args"]["path"] == parent), "{event}");
        visits += i64::from(!path.is_empty());
        stack.push(event);
    }
    assert!(open.values().all(Vec::is_empty));
    assert_eq!(visits, counted(&workspace).values().map(|(visits, _)| visits).sum::<i64>());
    assert!(events.iter().any(|event| event["name"] == "process_name" && event["args"]["name"] == "hero"));
    assert!(events.iter().any(|event| event["ph"] == "C" && event["name"] == "stamina"));
}

#[test]
fn parquet_has_a_row_for_each_visit() {
    let workspace = Workspace::new();
    export(&workspace, "clean.parquet");
    let reader = SerializedFileReader::new(std::fs::File::open(workspace.path("clean.parquet")).unwrap()).unwrap();
    let mut counts = BTreeMap::<_, (i64, i64)>::new();
    for row in reader.get_row_iter(None).unwrap().map(Result::unwrap) {
        let at = |name| row.get_column_iter().position(|(column, _)| column == name).unwrap();
        let text = |name| row.get_string(at(name)).unwrap().clone();
        if text("kind") == "visit" {
            let sum = counts.entry((text("chart"), text("name"))).or_default();
            *sum = (sum.0 + 1, sum.1 + row.get_long(at("frames")).unwrap());
        }
    }
    assert_eq!(counts, counted(&workspace));
}

#[test]
#[ignore = "needs Python with the package duckdb; STATESCOPE_PYTHON names the interpreter"]
fn duckdb_gives_the_numbers_of_stats_for_the_manuals_query() {
    let workspace = Workspace::new();
    export(&workspace, "clean.parquet");
    let query = manual::blocks("analysis.md", "sql").remove(0);
    let python = std::env::var_os("STATESCOPE_PYTHON").unwrap_or_else(|| "python3".into());
    let script = "import duckdb, json, sys; print(json.dumps(duckdb.sql(sys.argv[1]).fetchall()))";
    let output = stdout_of(Command::new(python).args(["-c", script, &query]).current_dir(workspace.path(".")));
    let rows: Vec<(String, String, i64, i64, f64)> = serde_json::from_str(&output).unwrap();

    let stats = workspace.json(0, "stats clean.sstrace").remove(0);
    for (chart, state, .., seconds) in &rows {
        let chart = stats["charts"].as_array().unwrap().iter().find(|table| table["chart"] == **chart).unwrap();
        let row = chart["states"].as_array().unwrap().iter().find(|row| row["state"] == **state).unwrap();
        assert!((row["seconds"].as_f64().unwrap() - seconds).abs() < 1e-6);
    }
    let counts: BTreeMap<_, _> =
        rows.into_iter().map(|(chart, state, visits, frames, _)| ((chart, state), (visits, frames))).collect();
    assert_eq!(counts, counted(&workspace));
}

#[test]
fn a_cancelled_export_leaves_the_older_file() {
    let (workspace, progress) = (Workspace::new(), Progress::default());
    let trace = Trace::open(workspace.path("clean.sstrace")).unwrap().watched(&progress);
    progress.cancel();
    workspace.write("old.parquet", "precious");
    assert!(export::save(&trace, &workspace.path("old.parquet"), export::Overwrite::Reproducible).is_err());
    assert_eq!(workspace.read("old.parquet"), "precious");
    assert!(
        export::save(&trace, &workspace.path("old.csv"), export::Overwrite::Reproducible)
            .unwrap_err()
            .to_string()
            .contains(".sstrace, ")
    );
}
