//! What holds for every chart and every input.

use std::collections::BTreeSet;

use statescope_core::def::RuleDef;
use statescope_core::{Chart, Fate, Loss, Machine, Record, Snapshot, StateId};

use crate::random::Case;

const INPUTS: usize = 60;

fn cases() -> impl Iterator<Item = (u64, Case)> {
    let count = std::env::var("STATESCOPE_CASES").map_or(300, |count| count.parse().unwrap());
    (0..count).map(|seed| (seed, Case::new(seed, INPUTS)))
}

/// Calls `check` after each input, with the records of that input.
fn run(case: &Case, mut check: impl FnMut(&Machine<Vec<Record>>, &[Record])) {
    let mut machine = Machine::new(&case.chart).observed(Vec::new());
    for input in &case.inputs {
        input.apply(&mut machine, &mut { case.host });
        check(&machine, machine.observer());
        machine.observer_mut().clear();
    }
}

#[test]
fn the_machine_is_always_in_a_legal_state() {
    for (seed, case) in cases() {
        run(&case, |machine, _| {
            assert_eq!(machine.snapshot().check(&case.chart), Ok(()), "seed {seed}");
        });
    }
}

#[test]
fn entries_and_exits_pair_up_and_nest() {
    for (seed, case) in cases() {
        let (chart, mut active) = (&case.chart, BTreeSet::new());
        run(&case, |machine, records| {
            for record in records {
                match *record {
                    Record::Enter { state, .. } => {
                        assert!(chart.parent(state).is_none_or(|parent| active.contains(&parent)), "seed {seed}");
                        assert!(active.insert(state), "seed {seed}: {state:?} entered twice");
                    }
                    Record::Exit { state } => {
                        assert!(active.remove(&state), "seed {seed}: {state:?} was not active");
                        assert!(!chart.substates(state).any(|child| active.contains(&child)), "seed {seed}");
                    }
                    _ => {}
                }
            }
            assert_eq!(active, machine.snapshot().states().collect(), "seed {seed}");
        });
    }
}

#[test]
fn every_event_waits_or_settles_exactly_once() {
    for (seed, case) in cases() {
        let mut waiting = BTreeSet::new();
        run(&case, |machine, records| {
            for record in records {
                let fits = match *record {
                    Record::Sent { id, .. } => waiting.insert(id),
                    Record::Settled { id, .. } => waiting.remove(&id),
                    Record::Offered { id } | Record::Held { id, .. } => waiting.contains(&id),
                    Record::Released { id } | Record::Kept { id, .. } => waiting.contains(&id),
                    _ => true,
                };
                assert!(fits, "seed {seed}: {record:?}");
            }
            assert_eq!(waiting, machine.memory().events().iter().map(|event| event.id).collect(), "seed {seed}");
        });
    }
}

#[test]
fn every_candidate_gets_one_verdict() {
    for (seed, case) in cases() {
        run(&case, |_, records| {
            let mut open = BTreeSet::new();
            for record in records {
                let fits = match *record {
                    Record::Proposed { no, .. } | Record::Considered { no, .. } => open.insert(no),
                    Record::Won { no } | Record::Lost { no, .. } => open.remove(&no),
                    _ => true,
                };
                assert!(fits, "seed {seed}: {record:?}");
            }
            assert!(open.is_empty(), "seed {seed}");
        });
    }
}

#[test]
fn replaying_the_records_gives_the_machine() {
    for (seed, case) in cases() {
        let mut replay = Snapshot::new(&case.chart);
        run(&case, |machine, records| {
            assert!(records.iter().all(|record| record.fits(&case.chart)), "seed {seed}");
            records.iter().for_each(|&record| replay.apply(&case.chart, record));
            assert_eq!(replay, machine.snapshot(), "seed {seed}");
        });
    }
}

#[test]
fn a_restated_snapshot_is_the_same() {
    for (seed, case) in cases() {
        run(&case, |machine, _| {
            let (snapshot, mut copy) = (machine.snapshot(), Snapshot::new(&case.chart));
            snapshot.to_records(|record| copy.apply(&case.chart, record));
            assert_eq!(copy, snapshot, "seed {seed}");
        });
    }
}

#[test]
fn a_restored_machine_continues_identically() {
    for (seed, case) in cases() {
        let (mut copy, mut inputs) = (Machine::new(&case.chart).observed(Vec::new()), case.inputs.iter());
        run(&case, |machine, records| {
            inputs.next().unwrap().apply(&mut copy, &mut { case.host });
            assert_eq!(copy.observer(), records, "seed {seed}");
            copy = Machine::new(&case.chart).observed(Vec::new());
            copy.restore(&machine.snapshot()).unwrap();
        });
    }
}

#[cfg(feature = "serde")]
#[test]
fn a_saved_machine_loads_as_it_was() {
    for (seed, case) in cases().take(150) {
        run(&case, |machine, _| {
            let bytes = postcard::to_allocvec(&machine.save()).unwrap();
            let mut copy = Machine::new(&case.chart);
            copy.load(&postcard::from_bytes(&bytes).unwrap()).unwrap();
            assert_eq!(copy.snapshot(), machine.snapshot(), "seed {seed}");
        });
    }
}

/// With this rule the machine never sleeps, and every dispatch goes through arbitration.
#[test]
fn a_rule_that_never_holds_changes_nothing() {
    for (seed, case) in cases() {
        let mut def = case.chart.to_def();
        def.rules.push(RuleDef { guard: Some("elapsed + 1 < 0".into()), ..RuleDef::default() });
        let mut other = Machine::new(&Chart::new(def).unwrap()).observed(Vec::new());
        let mut inputs = case.inputs.iter();
        run(&case, |_, records| {
            inputs.next().unwrap().apply(&mut other, &mut { case.host });
            assert_eq!(std::mem::take(other.observer_mut()), records, "seed {seed}");
        });
    }
}

#[test]
fn being_observed_changes_nothing() {
    for (seed, case) in cases() {
        let (mut unobserved, mut inputs) = (Machine::new(&case.chart), case.inputs.iter());
        run(&case, |machine, _| {
            inputs.next().unwrap().apply(&mut unobserved, &mut { case.host });
            assert_eq!(unobserved.snapshot(), machine.snapshot(), "seed {seed}");
        });
    }
}

#[test]
fn the_shares_of_a_machine_without_regions_add_up_to_one() {
    let mut pairs: Vec<(StateId, f32)> = Vec::new();
    for (seed, case) in cases().filter(|(_, case)| !case.chart.states().iter().any(|&s| case.chart.is_parallel(s))) {
        run(&case, |machine, _| {
            machine.blend(&mut pairs);
            let sum: f32 = pairs.iter().map(|(_, share)| share).sum();
            assert!(pairs.is_empty() || (sum - 1.0).abs() < 1e-4, "seed {seed}: {pairs:?}");
        });
    }
}

/// The other properties mean little unless the cases reach the rare outcomes.
#[test]
fn the_cases_reach_the_rare_outcomes() {
    let mut unseen: Vec<fn(&Record) -> bool> = vec![
        |record| matches!(record, Record::Done),
        |record| matches!(record, Record::Looped),
        |record| matches!(record, Record::Released { .. }),
        |record| matches!(record, Record::Fading { .. }),
        |record| matches!(record, Record::Unstacked { popped: true, .. }),
        |record| matches!(record, Record::Unstacked { popped: false, .. }),
        |record| matches!(record, Record::Settled { fate: Fate::Expired, .. }),
        |record| matches!(record, Record::Settled { fate: Fate::Superseded, .. }),
        |record| matches!(record, Record::Settled { fate: Fate::Cancelled, .. }),
        |record| matches!(record, Record::Lost { why: Loss::Satisfied(_), .. }),
        |record| matches!(record, Record::Lost { why: Loss::SourceLeft, .. }),
    ];
    for (_, case) in cases() {
        run(&case, |_, records| unseen.retain(|wanted| !records.iter().any(wanted)));
    }
    assert_eq!(unseen.len(), 0);
}
