//! What reads only the new part of a live run gives what a whole replay does.

use statescope_analysis::Trace;
use statescope_analysis::findings::{IncrementalFindings, Kind, findings};
use statescope_analysis::overview::IncrementalSeries;
use statescope_analysis::search::{IncrementalSearch, Query, with_unseen};
use statescope_analysis::stats::{IncrementalStats, stats};

use crate::rig::{HERO, play};

/// Calls `check` after each block of a run that has a gap, and whose start is dropped on the way.
fn while_growing(mut check: impl FnMut(&Trace)) -> Trace {
    let round =
        "send Damage; tick 16; send Dodge; tick 16 30; send Sneeze; set stamina 3; tick 16; set stamina 50; cut;";
    let (whole, mut growing) = (play(HERO, &format!("{0} gap; tick 16; back; {0}", round.repeat(3))), Trace::default());
    whole.charts().blocks().for_each(|chart| growing.push(chart.clone()));
    for (index, block) in whole.blocks().iter().enumerate() {
        growing.push(block.clone());
        if index == 3 {
            assert!(growing.keep_within(growing.bytes() / 2));
        }
        check(&growing);
    }
    growing
}

#[test]
fn findings_and_stats() {
    let (mut finder, mut counter, all) =
        (IncrementalFindings::default(), IncrementalStats::default(), Default::default());
    let trace = while_growing(|trace| {
        assert_eq!(finder.findings(trace), findings(trace));
        assert_eq!(format!("{:?}", counter.stats(trace).tables(&all)), format!("{:?}", stats(trace).tables(&all)));
    });
    let kinds: Vec<Kind> = finder.findings(&trace).iter().map(|finding| finding.kind).collect();
    assert_eq!(kinds, [Kind::Expired, Kind::Unhandled, Kind::Gap]);
}

#[test]
fn a_series() {
    let (mut reader, machine) = (IncrementalSeries::default(), statescope_trace::MachineId(0));
    let read_at_once =
        |trace: &statescope_analysis::Trace| IncrementalSeries::default().series(trace, machine, "stamina");
    let trace = while_growing(|trace| assert_eq!(reader.series(trace, machine, "stamina"), read_at_once(trace)));
    assert!(read_at_once(&trace).points.len() > 1);
}

#[test]
fn searches() {
    for (text, most) in [("state:Hit", 99), ("state:Hit", 2), ("event:Dodge outcome:expired", 99), ("In('Hit')", 99)] {
        let (mut searcher, query) = (IncrementalSearch::default(), Query::parse(text).unwrap());
        let trace = while_growing(|trace| {
            assert_eq!(searcher.search(trace, &query, most).unwrap().0, with_unseen(trace, &query, most).0, "{text}");
        });
        let found = searcher.search(&trace, &query, most).unwrap();
        assert!(found.0.len() >= 2 && (most == 2 || found == with_unseen(&trace, &query, most)), "{text}: {found:?}");
    }
}
