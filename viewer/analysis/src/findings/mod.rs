//! What looks wrong in a trace, found with no set-up.

mod collector;
mod design;
mod flapping;
mod observation;
mod resets;
mod restarts;
mod stuck;
mod undelivered;

use rustc_hash::FxHashMap;
use serde::Serialize;
use statescope_core::{RuleId, StateId};
use statescope_trace::ChartId;

use self::collector::FindingCollector;
use crate::facts::{self, FactBuilder};
use crate::stats::Stats;
use crate::{IncrementalDecoder, Link, MachineFilter, Trace};

/// One suspicious thing, however often and in however many machines it happened.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Finding {
    /// What sort of thing.
    pub kind: Kind,
    /// How likely it is a bug.
    pub severity: Severity,
    /// One line, which begins with the chart's name.
    pub title: String,
    /// What it means, and what to look at.
    pub detail: String,
    /// How often it happened; 0 if it follows from the chart alone.
    pub count: u64,
    /// Its first few occurrences, each labelled with its machine's name.
    pub links: Vec<Link>,
    /// The chart that `state` and `rule` are of.
    #[serde(skip)]
    pub chart: Option<ChartId>,
    /// The state that it is about.
    #[serde(skip)]
    pub state: Option<StateId>,
    /// The rule that it is about.
    #[serde(skip)]
    pub rule: Option<RuleId>,
}

/// The sorts of finding, the gravest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    /// A chain did not end, and was cut off.
    Loop,
    /// Events were refused by a full queue.
    QueueFull,
    /// A machine stayed in a state far longer than its peers.
    Stuck,
    /// A machine went back and forth between states every few frames.
    Flapping,
    /// Held events were dropped at their limit.
    Expired,
    /// Events had no effect because their rule lost arbitration.
    LostEvent,
    /// Events for other machines reached none.
    Undelivered,
    /// A state is entered again and again before its timer is due, which has never run out.
    TimerRestarted,
    /// A state sets a variable on entry, and only some of the rules that leave it set that back.
    NotReset,
    /// No machine of a chart ever handled an event that it was sent.
    Unhandled,
    /// A rule was a candidate again and again, and never won.
    AlwaysLoses,
    /// A rule can never be tried, as another always comes first.
    Shadowed,
    /// A rule targets a parent that has no `initial`.
    ParentOnly,
    /// Records are missing.
    Gap,
    /// A guard was false whenever it was tried.
    NeverTrue,
    /// No rule leads to a state.
    Unreachable,
}

/// How likely a finding is a bug, the likeliest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Severity {
    /// The machine did not work as its chart says.
    Error,
    /// Probably not meant.
    Warning,
    /// Worth a look.
    Note,
}

impl Severity {
    /// `error`, `warning` or `note`.
    pub fn word(self) -> &'static str {
        ["error", "warning", "note"][self as usize]
    }
}

impl Finding {
    /// The most occurrences that a finding links to.
    pub const LINKS: usize = 5;

    fn new(kind: Kind, title: String, detail: impl Into<String>) -> Self {
        let severity = match kind {
            Kind::Loop | Kind::QueueFull => Severity::Error,
            Kind::Unreachable | Kind::NeverTrue => Severity::Note,
            _ => Severity::Warning,
        };
        let (count, links, chart, state, rule) = Default::default();
        Self { kind, severity, title, detail: detail.into(), count, links, chart, state, rule }
    }

    fn seen(self, seen: Occurrences) -> Self {
        Self { count: seen.count, links: seen.links, ..self }
    }
}

/// How often something happened, and where first.
#[derive(Clone, Debug, Default)]
struct Occurrences {
    count: u64,
    links: Vec<Link>,
}

impl Occurrences {
    fn add(&mut self, link: impl FnOnce() -> Link) {
        self.count += 1;
        if self.links.len() < Finding::LINKS {
            self.links.push(link());
        }
    }
}

/// The findings of a trace, the gravest first.
pub fn findings(trace: &Trace) -> Vec<Finding> {
    with_stats(trace, &MachineFilter::default()).0
}

/// The findings about some machines, and the statistics of all, in one pass.
pub fn with_stats(trace: &Trace, machines: &MachineFilter) -> (Vec<Finding>, Stats) {
    facts::replay(trace, FindingCollector::new(machines.clone())).finish()
}

/// Keeps up with the findings of a trace that grows.
#[derive(Default)]
pub struct IncrementalFindings(IncrementalDecoder<FactBuilder<FindingCollector>>);

impl IncrementalFindings {
    /// What [`findings`] gives, from reading only what is new. Always give it the same trace.
    pub fn findings(&mut self, trace: &Trace) -> Vec<Finding> {
        let (builder, _) = self.0.catch_up(trace, || FactBuilder::new(FindingCollector::new(MachineFilter::default())));
        let (findings, _) = builder.clone().finish(trace).finish();
        findings
    }
}

/// Groups findings that share a title, as those of several traces or of two builds of one chart do, and ranks them.
pub fn merge(findings: impl IntoIterator<Item = Finding>) -> Vec<Finding> {
    let mut merged = FxHashMap::<String, Finding>::default();
    for finding in findings {
        match merged.get_mut(&finding.title) {
            Some(sum) => {
                sum.count += finding.count;
                sum.links.extend(finding.links.into_iter().take(Finding::LINKS.saturating_sub(sum.links.len())));
            }
            None => _ = merged.insert(finding.title.clone(), finding),
        }
    }
    let mut merged: Vec<Finding> = merged.into_values().collect();
    merged.sort_by(|a, b| (a.severity, a.kind, b.count, &a.title).cmp(&(b.severity, b.kind, a.count, &b.title)));
    merged
}
