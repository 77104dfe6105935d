//! What a check found.

use std::fmt;
use std::ops::RangeInclusive;
use std::sync::Arc;

use serde_json::{Value, json};
use statescope_core::{Chart, EventId, Problem, StateId, VarId};
use statescope_trace::{Frame, MachineId, Replica};

use super::{Level, Match};
use crate::coverage::Unseen;
use crate::report::GuardReport;

/// The results of a check.
#[derive(Clone, Debug, Default)]
pub struct Results {
    /// One for each expectation in order, and one more if the game recorded any.
    pub tallies: Vec<Tally>,
    /// By frame. Only the first 10,000 are kept; the tallies count all.
    pub mismatches: Vec<Mismatch>,
    /// If any is [unseen](Standing::Unseen): the longest run of frames in which none would be.
    pub whole_frames: Option<RangeInclusive<Frame>>,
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
    /// Where missing records may hide a failure.
    pub unseen: Vec<Unseen>,
    /// How often another engine did not say what came of the event.
    pub unreported: usize,
    /// How often its event was already waiting at a snapshot, and may have been first offered before that.
    pub unsure: usize,
    /// How often its expression depended on a guard in code that did not run in that frame.
    pub unanswered: usize,
    /// Whether its frame is outside those that were checked.
    pub skipped: bool,
    /// How often the trace or the machine ended before it could be decided.
    pub undecided: usize,
    /// A likely reason why it never applied.
    pub hint: Option<String>,
    /// Why it could not apply: the trace has no such machine, or its event looks misspelt.
    pub mistake: Option<Problem>,
}

/// A tally in a word.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Standing {
    /// It applied, and always held.
    Passed,
    /// It failed at least once.
    Failed,
    /// It never failed where the trace shows, but missing records may hide a failure.
    Unseen,
    /// Nothing in the trace put it to the test.
    NeverApplied,
    /// Its frame is outside those that were checked.
    Skipped,
}

/// One time that an expectation failed.
#[derive(Clone, Debug)]
pub struct Mismatch {
    /// Its position among the tallies.
    pub expectation: usize,
    /// The expectation in words.
    pub what: String,
    /// The machine that failed the expectation.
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
    /// An expression that should have held, with its values and the variables that decided it.
    pub condition: Option<(GuardReport, Vec<VarId>)>,
}

/// What a mismatch is about.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Compared {
    /// The active path, from the top down.
    Path,
    /// An event's route, from the leaf up.
    Route,
    /// An expression that should always hold. There are no levels.
    Condition,
}

impl Tally {
    /// The tally in a word.
    pub fn standing(&self) -> Standing {
        match self {
            Self { failed: 1.., .. } => Standing::Failed,
            Self { unseen, .. } if unseen.len() + self.unknown() > 0 => Standing::Unseen,
            Self { held: 1.., .. } => Standing::Passed,
            Self { skipped: true, .. } => Standing::Skipped,
            _ => Standing::NeverApplied,
        }
    }

    pub(crate) fn passed(&self) -> bool {
        matches!(self.standing(), Standing::Passed | Standing::NeverApplied | Standing::Skipped)
            && self.mistake.is_none()
    }

    /// How often the records are there, and still do not settle it.
    pub fn unknown(&self) -> usize {
        self.unreported + self.unsure + self.unanswered
    }

    /// The counts in words: `held 3 times, failed once`.
    pub fn counts(&self) -> String {
        let counts = [
            ("held", self.held),
            ("failed", self.failed),
            ("not reported by the engine", self.unreported),
            ("perhaps first offered where the trace does not show", self.unsure),
            ("unknown, as a guard in code did not run,", self.unanswered),
            ("still open at the end", self.undecided),
        ];
        let words = counts.into_iter().filter(|(_, count)| *count > 0).map(|(what, count)| match count {
            1 => format!("{what} once"),
            _ => format!("{what} {count} times"),
        });
        let counts = words.chain(self.hint.clone()).collect::<Vec<_>>().join(", ");
        let unseen = match &self.unseen[..] {
            [] => return counts,
            [only] => only.to_string(),
            [first, second] => format!("{first}; {second}"),
            [first, rest @ ..] => format!("{first}; and in {} more places", rest.len()),
        };
        if counts.is_empty() { unseen } else { format!("{counts}; {unseen}") }
    }
}

impl Standing {
    /// `passed`, `failed`, `unseen`, `never applied` or `skipped`.
    pub fn word(self) -> &'static str {
        ["passed", "failed", "unseen", "never applied", "skipped"][self as usize]
    }
}

impl Mismatch {
    /// A mismatch to be, which lacks its words and its levels.
    pub(super) fn case(
        expectation: usize,
        machine: &Replica,
        frame: Frame,
        event: Option<EventId>,
        compared: Compared,
    ) -> Self {
        Self {
            expectation,
            what: String::new(),
            machine: machine.id,
            name: Arc::clone(&machine.name),
            chart: Arc::clone(&machine.chart),
            frame,
            deadline: frame,
            event,
            compared,
            of_consumer: false,
            wanted: None,
            levels: Vec::new(),
            condition: None,
        }
    }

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
                   "compared": (["path", "route", "condition"][self.compared as usize]),
        "condition": self.condition.as_ref().map(|(report, _)| report.to_json()),
                   "expected": self.names(Match::Extra),
                   "actual": self.names(Match::Missing),
                   "levels": levels.collect::<Value>(),
               })
    }
}

impl fmt::Display for Mismatch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "frame {}, {}: {}", self.frame, self.name, self.what)?;
        if let Some((report, _)) = &self.condition {
            write!(f, "\n  {}", report.describe())?;
        }
        self.levels
            .iter()
            .try_for_each(|(state, how)| write!(f, "\n  {:<8}{}", how.word(), self.chart.state_name(*state)))
    }
}

impl Results {
    /// The most mismatches that are kept.
    const KEPT: usize = 10_000;

    /// Whether nothing failed, no missing record could hide a failure, and no expectation has a [mistake](Tally::mistake).
    pub fn passed(&self) -> bool {
        self.tallies.iter().all(Tally::passed)
    }

    /// Counts a case, which failed if it has levels.
    pub(super) fn judge(&mut self, mut case: Mismatch, levels: Option<Vec<Level>>) {
        let tally = &mut self.tallies[case.expectation];
        let Some(levels) = levels else { return tally.held += 1 };
        tally.failed += 1;
        if self.mismatches.len() < Self::KEPT {
            if case.what.is_empty() {
                case.what.clone_from(&tally.what);
            }
            self.mismatches.push(Mismatch { levels, ..case });
        }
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
            .try_for_each(|tally| writeln!(f, "{}: {} ({})", tally.standing().word(), tally.what, tally.counts()))?;
        if let Some(frames) = &self.whole_frames {
            writeln!(f, "nothing is unseen in frames {} to {}", frames.start(), frames.end())?;
        }
        Ok(())
    }
}
