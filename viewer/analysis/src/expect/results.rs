//! What a check found.

use std::fmt;
use std::sync::Arc;

use serde_json::{Value, json};
use statescope_core::{Chart, EventId, StateId};
use statescope_recorder::{Frame, MachineId};

/// The results of a check.
#[derive(Clone, Debug, Default)]
pub struct Results {
    /// One for each expectation in order, and one more if the game recorded any.
    pub tallies: Vec<Tally>,
    /// By frame. Only the first [`Self::KEPT`] are kept; the tallies count all.
    pub mismatches: Vec<Mismatch>,
}

/// How one expectation fared.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Tally {
    /// The expectation in words.
    pub what: String,
    /// How often it held.
    pub held: usize,
    /// How often it did not.
    pub failed: usize,
    /// How often a gap hid whether it did.
    pub unseen: usize,
    /// How often the trace or the machine ended before it could be decided.
    pub undecided: usize,
    /// A likely reason why it never applied.
    pub hint: Option<String>,
}

/// A tally in a word.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Standing {
    /// It applied, and always held.
    Passed,
    /// It failed at least once.
    Failed,
    /// It never failed where the trace shows, but a gap may hide a failure.
    Unseen,
    /// Nothing in the trace put it to the test.
    NeverApplied,
}

/// One time that an expectation failed.
#[derive(Clone, Debug)]
pub struct Mismatch {
    /// Its position among the tallies.
    pub expectation: usize,
    /// The expectation in words.
    pub what: String,
    /// Whose.
    pub machine: MachineId,
    /// That machine's name.
    pub name: Arc<str>,
    /// What the ids refer to.
    pub chart: Arc<Chart>,
    /// The frame that the expectation applied in, which the levels are of.
    pub frame: Frame,
    /// The last frame in which it could have been met.
    pub deadline: Frame,
    /// The event that it applied to.
    pub event: Option<EventId>,
    /// What the levels compare.
    pub compared: Compared,
    /// Whether it is about who consumed the event, and not about its whole route.
    pub of_consumer: bool,
    /// The state that should have been reached, or have consumed the event.
    pub wanted: Option<StateId>,
    /// Expected against actual.
    pub levels: Vec<Level>,
}

/// What a mismatch is about.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Compared {
    /// The active path, from the top down.
    Path,
    /// An event's route, from the leaf up.
    Route,
}

/// One state of an aligned comparison.
pub type Level = (StateId, Match);

/// How a state compares.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Match {
    /// Expected, and there.
    Same,
    /// Expected, but not there.
    Missing,
    /// There, but not expected.
    Extra,
}

impl Match {
    /// `same`, `missing` or `extra`.
    pub fn word(self) -> &'static str {
        ["same", "missing", "extra"][self as usize]
    }
}

/// Aligns two lists of states, level by level.
pub fn align(expected: &[StateId], mut actual: &[StateId]) -> Vec<Level> {
    let mut levels = Vec::new();
    for &state in expected {
        match actual.iter().position(|&other| other == state) {
            Some(at) => {
                levels.extend(actual[..at].iter().map(|&extra| (extra, Match::Extra)).chain([(state, Match::Same)]));
                actual = &actual[at + 1..];
            }
            None => levels.push((state, Match::Missing)),
        }
    }
    levels.extend(actual.iter().map(|&extra| (extra, Match::Extra)));
    levels
}

/// Aligns the path of `expected` with that of the nearest of the active `leaves`. Below a state that is active, nothing is extra.
pub fn align_path(chart: &Chart, expected: StateId, leaves: impl Iterator<Item = StateId>) -> Vec<Level> {
    let path = |state| {
        let mut path: Vec<StateId> = chart.lineage(state).take_while(|&state| state != StateId::ROOT).collect();
        path.reverse();
        path
    };
    let nearest = leaves.min_by_key(|&leaf| std::cmp::Reverse(chart.depth(chart.common_ancestor(leaf, expected))));
    let actual = nearest.map(|leaf| if chart.contains(expected, leaf) { expected } else { leaf });
    align(&path(expected), &actual.map(path).unwrap_or_default())
}

impl Tally {
    /// The tally in a word.
    pub fn standing(&self) -> Standing {
        match self {
            Self { failed: 1.., .. } => Standing::Failed,
            Self { unseen: 1.., .. } => Standing::Unseen,
            Self { held: 1.., .. } => Standing::Passed,
            _ => Standing::NeverApplied,
        }
    }

    /// The counts in words: `held 3 times, failed once`.
    pub fn counts(&self) -> String {
        let counts = [
            ("held", self.held),
            ("failed", self.failed),
            ("hidden by a gap", self.unseen),
            ("still open at the end", self.undecided),
        ];
        let words = counts.into_iter().filter(|(_, count)| *count > 0).map(|(what, count)| match count {
            1 => format!("{what} once"),
            _ => format!("{what} {count} times"),
        });
        words.chain(self.hint.clone()).collect::<Vec<_>>().join(", ")
    }
}

impl Standing {
    /// `passed`, `failed`, `unseen` or `never applied`.
    pub fn word(self) -> &'static str {
        ["passed", "failed", "unseen", "never applied"][self as usize]
    }
}

impl Mismatch {
    fn names(&self, other_side: Match) -> Vec<&str> {
        self.levels
            .iter()
            .filter(|(_, how)| *how != other_side)
            .map(|(state, _)| self.chart.state_name(*state))
            .collect()
    }

    /// The mismatch with names for ids.
    pub fn to_json(&self) -> Value {
        let levels =
            self.levels.iter().map(|(state, how)| json!({"state": self.chart.state_name(*state), "match": how.word()}));
        json!({
            "frame": self.frame,
            "machine": &*self.name,
            "expectation": self.what,
            "event": self.event,
            "compared": if self.compared == Compared::Path { "path" } else { "route" },
            "expected": self.names(Match::Extra),
            "actual": self.names(Match::Missing),
            "levels": levels.collect::<Value>(),
        })
    }
}

impl fmt::Display for Mismatch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "frame {}, {}: {}", self.frame, self.name, self.what)?;
        self.levels
            .iter()
            .try_for_each(|(state, how)| write!(f, "\n  {:<8}{}", how.word(), self.chart.state_name(*state)))
    }
}

impl Results {
    /// The most mismatches that are kept.
    pub const KEPT: usize = 10_000;

    /// Whether nothing failed, and no gap could hide a failure.
    pub fn passed(&self) -> bool {
        self.tallies.iter().all(|tally| matches!(tally.standing(), Standing::Passed | Standing::NeverApplied))
    }

    /// How often expectations failed.
    pub fn failures(&self) -> usize {
        self.tallies.iter().map(|tally| tally.failed).sum()
    }
}

impl fmt::Display for Results {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.mismatches.iter().try_for_each(|mismatch| writeln!(f, "{mismatch}"))?;
        self.tallies
            .iter()
            .try_for_each(|tally| writeln!(f, "{}: {} ({})", tally.standing().word(), tally.what, tally.counts()))
    }
}

/// Counts a case, which failed if it has levels.
pub(super) fn judge(results: &mut Results, mut case: Mismatch, levels: Option<Vec<Level>>) {
    let tally = &mut results.tallies[case.expectation];
    let Some(levels) = levels else { return tally.held += 1 };
    tally.failed += 1;
    if results.mismatches.len() < Results::KEPT {
        if case.what.is_empty() {
            case.what.clone_from(&tally.what);
        }
        results.mismatches.push(Mismatch { levels, ..case });
    }
}

/// The route that would have ended at the wanted consumer, against the actual one.
pub(super) fn consumer_levels(case: &Mismatch, actual: &[StateId]) -> Vec<Level> {
    let (chart, wanted) = (&case.chart, case.wanted.unwrap_or(StateId::ROOT));
    let leaf = actual.iter().copied().find(|&state| chart.contains(wanted, state)).unwrap_or(wanted);
    let expected: Vec<StateId> = chart.lineage(leaf).take_while(|&state| chart.contains(wanted, state)).collect();
    let mut levels = align(&expected, actual);
    // It may have been visited, but it did not consume.
    levels.iter_mut().filter(|(state, _)| *state == wanted).for_each(|(_, how)| *how = Match::Missing);
    levels
}
