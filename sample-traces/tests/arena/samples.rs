use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use arena::samples::{SAMPLES, Sample, write_all};
use arena::{Bug, CROWD, Setup};
use statescope_analysis::Trace;
use statescope_analysis::expect::{self, Expectations, Results, Standing};
use statescope_analysis::findings::{Kind, findings};
use statescope_core::def::StateKind;
use statescope_core::{Fate, Record};

use crate::story::Story;

fn shipped(file: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(file)
}

#[test]
fn the_shipped_traces_are_what_the_game_records() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("clean.sstrace"), "an older trace").unwrap();
    write_all(folder.path()).unwrap();
    assert_eq!(std::fs::read_dir(&folder).unwrap().count(), SAMPLES.len());

    for sample in SAMPLES {
        let file = sample.file_name();
        let (old, new) = (Story::of_file(&shipped(&file)), Story::of_file(&folder.path().join(&file)));
        let stale = format!("{file} is out of date: run `cargo run -p arena -- --write-samples sample-traces`");
        assert_eq!(new.last_frame.0, sample.frames);
        assert_eq!(old.records.iter().zip(&new.records).find(|(old, new)| old != new), None, "{stale}");
        assert_eq!((old.records.len(), &old.departures), (new.records.len(), &new.departures), "{stale}");
        for (_, name, chart) in &new.arrivals {
            assert_eq!(old.chart_of(name).to_def(), chart.to_def(), "{stale}");
        }
    }
}

#[test]
fn the_clean_run_enters_every_state_and_consumes_every_event() {
    let story = Story::of_file(&shipped("clean.sstrace"));
    let mut unseen = BTreeSet::new();
    for (_, _, chart) in &story.arrivals {
        let real = chart.states().iter().filter(|state| !matches!(chart.state(**state).kind, StateKind::History(_)));
        unseen.extend(real.map(|&state| (chart.name(), chart.place(state))));
    }
    assert_eq!(unseen.len(), 43);
    for (frame, machine, record) in &story.records {
        let chart = story.chart_of(machine);
        match *record {
            Record::Enter { state, .. } => _ = unseen.remove(&(chart.name(), chart.place(state))),
            Record::Settled { fate, .. } => assert_eq!(fate, Fate::Consumed, "{machine}, frame {frame}"),
            Record::FellBack { .. } | Record::Looped => panic!("{machine}, frame {frame}: {record:?}"),
            _ => {}
        }
    }
    // The run of `lost-event` opens the gate, once its bug is gone.
    assert_eq!(unseen, BTreeSet::from([("Gate", "Open".to_owned())]));
}

fn check(sample: Sample, trace: &Path) -> Results {
    let expectations = Expectations::open(Expectations::path_beside(&shipped(&sample.file_name()))).unwrap();
    expect::check(&Trace::open(trace).unwrap(), &expectations.list).unwrap()
}

#[test]
fn each_bug_gives_exactly_one_mismatch() {
    let found = SAMPLES.map(|sample| {
        let results = check(sample, &shipped(&sample.file_name()));
        let one_line = |mismatch: &_| format!("{mismatch}").split_whitespace().collect::<Vec<_>>().join(" ");
        results.mismatches.iter().map(one_line).collect::<Vec<_>>().join("; ")
    });
    let no_roll = "be in Alive/Action/Roll same Alive missing Action missing Roll extra Hit";
    let expected = [
        "",
        &format!("frame 447, hero: After Dodge in Attack, {no_roll}"),
        "frame 387, hero: After Damage in Attack, the route is Attack -> Action -> Alive same Attack same Action missing Alive",
        &format!("frame 243, hero: After Dodge in Move, {no_roll}"),
        "frame 428, goblin 1: In frame 428, be in Patrol/RouteB/Right same Patrol same RouteB missing Right extra Left",
        "frame 322, hero: After Dodge in Hit, be in Alive/Action/Roll within 30 frames same Alive missing Action missing Roll extra Hit",
        "frame 1045, gate: In frame 1045, be in Open missing Open extra Shut",
        "frame 227, goblin 1: In frame 227, be in Alert missing Alert extra Patrol extra RouteB extra Right",
    ];
    assert_eq!(found, expected);
}

#[test]
fn without_its_bug_each_run_meets_every_expectation() {
    let folder = tempfile::tempdir().unwrap();
    for sample in SAMPLES {
        let path = folder.path().join(sample.file_name());
        Sample { setup: Setup { bug: None, ..sample.setup }, ..sample }.record(&path).unwrap();
        let results = check(sample, &path);
        assert!(results.tallies.iter().all(|tally| tally.standing() == Standing::Passed), "{}: {results}", sample.name);
    }
}

#[test]
fn the_clean_run_has_only_a_note_that_the_gate_stays_shut() {
    let titles: Vec<_> =
        findings(&Trace::open(shipped("clean.sstrace")).unwrap()).into_iter().map(|finding| finding.title).collect();
    assert_eq!(titles, ["Gate: the guard of `Shut -> Open when guards <= 0` was never true"]);
}

#[test]
fn in_a_crowd_the_debugger_finds_the_odd_one_stuck_and_nothing_else() {
    let found = |bug| {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("crowd.sstrace");
        Sample { name: "crowd", setup: Setup { enemies: CROWD, seed: 1, bug }, frames: 1800 }.record(&path).unwrap();
        let found = findings(&Trace::open(path).unwrap());
        found.iter().map(|finding| (finding.kind, finding.count, finding.links[0].label.clone())).collect::<Vec<_>>()
    };
    assert_eq!(found(None), []);
    assert_eq!(found(Some(Bug::OddOne)), [(Kind::Stuck, 1, "goblin 20".to_owned())]);
}
