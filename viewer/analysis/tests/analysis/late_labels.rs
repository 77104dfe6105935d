//! Conditions on a value that a guard in code first reports in the middle of a run.

use std::sync::Arc;

use statescope_analysis::Trace;
use statescope_analysis::expect::{Expectations, IncrementalCheck, Standing, check};
use statescope_analysis::search::{IncrementalSearch, Query, search};
use statescope_core::{Chart, Cmp, Code, Nanos, Snapshot, State, ms, to};
use statescope_trace::format::Encoder;
use statescope_trace::{Engine, Frame, SnapshotReason};

use crate::rig::{FIRST, finish};

fn archer() -> Arc<Chart> {
    let states = [State::new("Rest").after(ms(30), "Aim"), State::new("Aim").when("sees", to("Rest"))];
    State::new("Archer").var("hp", 1).code_guard("sees").initial("Rest").states(states).build().unwrap()
}

/// Six frames. `hp` is 0 in the second, and `gap` is 7 from the third on. If it `reloads`, a seventh has a new version of the chart.
fn record(reloads: bool) -> Encoder {
    let (chart, mut encoder) = (archer(), Encoder::default());
    let code = Code::<()>::new().guard("sees", |(), probe| probe.compare("gap", 7.0, Cmp::Lt, 5.0));
    let mut actor = code.bind(&chart).unwrap().spawn().observed(Vec::new());
    encoder.frame(Frame(1), Nanos::ZERO);
    encoder.snapshot(FIRST, "m".into(), &chart, Engine::Native, Snapshot::new(&chart), SnapshotReason::Attached);
    for frame in 1..=6 {
        encoder.frame(Frame(frame), Nanos(frame));
        actor.set_named("hp", i32::from(frame != 2)).unwrap();
        actor.tick(ms(10), &mut ());
        for record in actor.observer_mut().drain(..) {
            assert!(encoder.record(FIRST, record));
        }
    }
    if reloads {
        encoder.frame(Frame(7), Nanos(7));
        encoder.snapshot(FIRST, "m".into(), &archer(), Engine::Native, actor.snapshot(), SnapshotReason::ChartChanged);
    }
    encoder
}

fn standing(trace: &Trace, condition: &str) -> Standing {
    let list =
        Expectations::parse(&format!(r#"{{"expect": [{{"machine": "m", "always": "{condition}"}}]}}"#)).unwrap().list;
    let standing = check(trace, &list).unwrap().tallies[0].standing();
    let (results, problem) = IncrementalCheck::new(list).results(trace, false);
    assert_eq!((results.tallies[0].standing(), problem), (standing, None));
    standing
}

#[test]
fn the_frames_before_the_first_report_are_checked_too() {
    let trace = finish(record(false));
    assert_eq!(standing(&trace, "gap > 6"), Standing::Unseen);
    assert_eq!(standing(&trace, "hp > 0 && (In('Rest') || gap > 6)"), Standing::Failed);
    assert_eq!(standing(&trace, "hp >= 0 || gap > 6"), Standing::Passed);
}

#[test]
fn a_label_is_known_in_a_version_of_the_chart_that_never_reports_it() {
    let trace = finish(record(true));
    assert_eq!(standing(&trace, "hp >= 0 || gap > 6"), Standing::Passed);
    assert_eq!(standing(&trace, "hp == 0 || elapsed < 30 || gap > 6"), Standing::Unseen);
}

#[test]
fn the_frames_before_the_first_report_are_searched_too() {
    let query = Query::parse("hp == 0 || gap < 5").unwrap();
    let frames: Vec<Frame> = search(&finish(record(false)), &query, 9).iter().map(|hit| hit.link.frame).collect();
    assert_eq!(frames, [Frame(2)]);

    let (mut encoder, mut growing) = (record(false), Trace::default());
    encoder.flush();
    encoder.take_blocks().for_each(|block| growing.push(block));
    let (hits, _) = IncrementalSearch::default().search(&growing, &query, 9).unwrap();
    assert_eq!(hits.iter().map(|hit| hit.link.frame).collect::<Vec<_>>(), frames);
}
