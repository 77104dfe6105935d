//! Why a machine is, or is not, in a state.
//!
//! An answer joins what the trace says of events' routes, guards' values and arbitration. It looks [`REACH`] frames
//! to either side of the question.

mod absent;
mod events;
mod history;
mod leads;
mod present;
mod routes;
mod unprompted;

use std::rc::Rc;
use std::sync::Arc;

use serde::Serialize;
use statescope_core::{Chart, EventId, RuleId, StateId};
use statescope_recorder::{Frame, MachineId};

use self::history::History;
use crate::expect::{Compared, Mismatch};
use crate::report::FrameReport;
use crate::tape::Tape;
use crate::{Link, Trace};

/// How many frames before and after a question are searched: ten minutes at 60 frames a second.
pub const REACH: i64 = 36_000;

/// An answer.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Why {
    /// Whether the machine is in the state at the end of the frame; none if the trace cannot tell.
    pub active: Option<bool>,
    /// The answer in one sentence.
    pub headline: String,
    /// The most relevant first. For a state that is active, each is the cause of the one before.
    pub reasons: Vec<Reason>,
}

/// One part of an answer.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Reason {
    /// What sort of reason.
    pub cause: Cause,
    /// The rule that it is about, if any.
    #[serde(skip)]
    pub rule: Option<RuleId>,
    /// That rule in words, with how it leads to the state; else empty.
    #[serde(rename = "rule")]
    pub title: String,
    /// The reason in plain words, as a clause without a full stop.
    pub text: String,
    /// The frames that the text speaks of.
    pub links: Vec<Link>,
}

/// The sorts of reason.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Cause {
    /// The state was entered, and left again in the same frame.
    PassedThrough,
    /// The state was active, and was left.
    Left,
    /// Its parent was entered, but `initial`, history or a pop chose another child.
    Diverted,
    /// The rule was a candidate, and lost.
    Lost,
    /// The rule was a candidate, and a lock stopped it.
    Locked,
    /// The rule is a pop, and the stack had nothing for it.
    NothingToPop,
    /// The rule was tried, and its guard was false.
    GuardFalse,
    /// Another state or an earlier rule took the event, or ended the list.
    ConsumedFirst,
    /// The event was held for too long.
    Expired,
    /// The event is held.
    Held,
    /// The event waits for a step, or for its time.
    Queued,
    /// The event was refused or cancelled.
    Dropped,
    /// The rule's timer is not due.
    NotDue,
    /// The rule waits for the next step.
    NotTried,
    /// The rule's event did not come.
    NoEvent,
    /// The rule's state was not active.
    SourceInactive,
    /// No rule leads to the state, or takes the event.
    NoRule,
    /// The machine does not exist, has not started, or has ended.
    NotRunning,
    /// The trace cannot tell.
    Unknown,

    /// The machine started.
    Started,
    /// A rule won.
    Won,
    /// Code or the debugger asked for it.
    Requested,

    /// The event was sent, raised or scheduled.
    Sent,
    /// The event had been held.
    Released,
    /// A variable of the guard changed.
    Changed,
}

impl Cause {
    /// One or two words, for a badge.
    pub fn label(self) -> &'static str {
        match self {
            Self::PassedThrough => "passed through",
            Self::Left => "left",
            Self::Diverted => "diverted",
            Self::Lost => "lost",
            Self::Locked => "locked",
            Self::NothingToPop => "nothing to pop",
            Self::GuardFalse => "guard false",
            Self::ConsumedFirst => "consumed first",
            Self::Expired => "expired",
            Self::Held => "held",
            Self::Queued => "queued",
            Self::Dropped => "dropped",
            Self::NotDue => "not due",
            Self::NotTried => "not tried",
            Self::NoEvent => "no event",
            Self::SourceInactive => "not active",
            Self::NoRule => "no rule",
            Self::NotRunning => "not running",
            Self::Unknown => "cannot tell",
            Self::Started => "started",
            Self::Won => "won",
            Self::Requested => "requested",

            Self::Sent => "sent",
            Self::Released => "released",
            Self::Changed => "changed",
        }
    }
}

impl Reason {
    fn new(cause: Cause, text: impl Into<String>) -> Self {
        Self { cause, rule: None, title: String::new(), text: text.into(), links: Vec::new() }
    }

    fn of_rule(self, chart: &Chart, rule: RuleId) -> Self {
        Self { rule: Some(rule), title: chart.describe_rule(rule), ..self }
    }

    fn link(mut self, link: Link) -> Self {
        if !self.links.iter().any(|other| (other.frame, other.event) == (link.frame, link.event)) {
            self.links.push(link);
        }
        self
    }

    fn and_links(self, links: impl IntoIterator<Item = Link>) -> Self {
        links.into_iter().fold(self, Self::link)
    }

    /// Adds a clause, with the frame that it speaks of.
    fn and(mut self, (clause, link): Clause) -> Self {
        self.text = format!("{}; {clause}", self.text);
        self.and_links(link)
    }

    fn and_maybe(self, clause: Option<Clause>) -> Self {
        clause.into_iter().fold(self, Self::and)
    }
}

type Clause = (String, Option<Link>);

/// A question about a frame in which the machine is known.
#[derive(Clone)]
struct Question<'a> {
    history: &'a History,
    report: Rc<FrameReport>,
    chart: Arc<Chart>,
    frame: Frame,
    state: StateId,
    /// The event that should have led there.
    focus: Option<(EventId, Frame)>,
}

impl Question<'_> {
    fn name(&self, state: StateId) -> String {
        self.chart.short_path(state)
    }

    fn is_active(&self, state: StateId) -> bool {
        self.report.machine.snapshot.is_active(&self.chart, state)
    }

    fn link(&self, label: impl Into<String>, frame: Frame, event: Option<EventId>) -> Link {
        Link::new(label, frame, self.report.machine.id, event)
    }

    fn answer(&self, claim: String, reasons: Vec<Reason>) -> Why {
        Why::new(Some(self.is_active(self.state)), claim, reasons)
    }
}

impl Why {
    fn new(active: Option<bool>, claim: String, reasons: Vec<Reason>) -> Self {
        let because = reasons.first().map(|reason| format!(": {}", reason.text)).unwrap_or_default();
        Self { active, headline: format!("{claim}{because}."), reasons }
    }
}

/// Why a machine is, or is not, in a state at the end of a frame.
pub fn why(trace: &Trace, machine: MachineId, frame: Frame, state: StateId) -> Why {
    each(trace, &[(machine, state)], frame).remove(0)
}

/// The same for several machines, in one pass over the trace.
pub fn each(trace: &Trace, questions: &[(MachineId, StateId)], frame: Frame) -> Vec<Why> {
    let asked: Vec<_> = questions.iter().map(|&(machine, state)| (machine, frame, state)).collect();
    ask(trace, &asked, |_, question| {
        let (who, place) = (&question.report.machine.name, question.name(question.state));
        match question.is_active(question.state) {
            true => question.answer(format!("{who} is in {place} in frame {frame}"), question.causes()),
            false => question.answer(format!("{who} is not in {place} in frame {frame}"), question.obstacles()),
        }
    })
}

/// Why an expectation failed.
pub fn mismatch(trace: &Trace, mismatch: &Mismatch) -> Why {
    mismatches(trace, std::slice::from_ref(mismatch)).remove(0)
}

/// The same for several, in one pass over the trace.
pub fn mismatches(trace: &Trace, mismatches: &[Mismatch]) -> Vec<Why> {
    let asked: Vec<_> =
        mismatches.iter().map(|each| (each.machine, each.deadline, each.wanted.unwrap_or_default())).collect();
    ask(trace, &asked, |index, question| {
        let Mismatch { name, frame, deadline, event, compared, wanted, levels, .. } = &mismatches[index];
        question.focus = event.map(|id| (id, *frame));
        match (compared, wanted) {
            (Compared::Route, _) => question.route(&mismatches[index]),
            (Compared::Path, Some(_)) => {
                let when = if deadline > frame { "by" } else { "in" };
                let claim = format!("{name} is not in {} {when} frame {deadline}", question.name(question.state));
                question.answer(claim, question.obstacles())
            }
            (Compared::Path, None) => {
                let states: Vec<StateId> = levels.iter().map(|(state, _)| *state).collect();
                let mut entered = question.report.hops.iter().flat_map(|hop| &hop.entered);
                question.state =
                    entered.rfind(|state| states.contains(state)).or(states.last()).copied().unwrap_or_default();
                let names: Vec<String> = states.iter().map(|&state| question.name(state)).collect();
                Why::new(
                    Some(true),
                    format!("{name} was in {} in frame {frame}", names.join(" and ")),
                    question.causes(),
                )
            }
        }
    })
}

fn ask(
    trace: &Trace,
    asked: &[(MachineId, Frame, StateId)],
    answer: impl Fn(usize, &mut Question<'_>) -> Why,
) -> Vec<Why> {
    let spans = asked.iter().map(|&(machine, frame, _)| (machine, frame.plus(-REACH)..=frame.plus(REACH)));
    let tapes = Tape::around(trace, spans);
    let histories: std::collections::BTreeMap<_, _> =
        tapes.into_iter().map(|(id, tape)| (id, History::new(tape))).collect();
    let nothing = History::new(Tape::default());
    let each = asked.iter().enumerate().map(|(index, &(machine, frame, state))| {
        let history = histories.get(&machine).unwrap_or(&nothing);
        match history.report(frame) {
            Some(report) if trace.frames().contains(&frame) && state.index() < report.chart().states().len() => {
                let (chart, state) = (Arc::clone(&report.machine.chart), report.chart().stands_for(state));
                answer(index, &mut Question { history, report, chart, frame, state, focus: None })
            }
            _ => history.unseen(trace, machine, frame),
        }
    });
    each.collect()
}
