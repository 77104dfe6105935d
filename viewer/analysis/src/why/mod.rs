//! Why a machine is, or is not, in a state.
//!
//! An answer joins what the trace says of events' routes, guards' values and arbitration. It looks 36,000 frames
//! to either side of the question, or less if more than 20 machines are asked about at once.

mod absent;
mod attempts;
mod causes;
mod elsewhere;
mod entry_plan;
mod eventless;
mod events;
mod index;
mod kind;
mod margins;
mod present;
mod reason;
mod routes;
mod timers;
mod undelivered;
mod unknown;

use std::collections::BTreeMap;
use std::rc::Rc;
use std::sync::Arc;

use rustc_hash::FxHashMap;
use serde::Serialize;
use statescope_core::{Chart, EventId, EventKind, RuleId, StateId};
use statescope_trace::{Frame, MachineId};

use self::causes::CauseFinder;
pub use self::causes::{Cause, CauseChain, Depth};
use self::index::{HistoryIndex, NearestEvents};
pub use self::kind::ReasonKind;
pub use self::reason::Reason;
use self::reason::{Clause, Lead, RankedReason, Relevance};
use crate::expect::{Compared, Mismatch};
use crate::history::MachineHistory;
use crate::messages::MessageLog;
use crate::report::{EventReport, FrameReport};
use crate::{Link, Trace};

/// How many frames before and after a question are searched: ten minutes at 60 frames a second.
const REACH: i64 = 36_000;
/// More machines than this share their reach, as all that is searched is in memory at once...
const AT_FULL_REACH: i64 = 20;
/// ...but none gets less than this.
const LEAST_REACH: i64 = 120;

/// Of the machines of one question, the causes of this many are followed, as that reads the trace again.
const MOST_FOLLOWED: usize = 4;

/// An answer.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Why {
    /// Whether the machine is in the state at the end of the frame; none if the trace cannot tell.
    pub active: Option<bool>,
    /// The answer in one sentence.
    pub headline: String,
    /// The most relevant first. For a state that is active, each is the cause of the one before.
    pub reasons: Vec<Reason>,
    /// Who wrote the variables and sent the events that those speak of, and why, through any machine.
    pub causes: Vec<CauseChain>,
}

/// A question about a frame in which the machine is known.
#[derive(Clone)]
struct Question<'a> {
    trace: &'a Trace,
    messages: &'a MessageLog,
    index: Rc<HistoryIndex>,
    report: Rc<FrameReport>,
    chart: Arc<Chart>,
    frame: Frame,
    /// Found once, as thousands of rules may wait for the same event.
    nearest: Rc<FxHashMap<EventKind, NearestEvents>>,
    /// How many frames to either side were searched.
    reach: i64,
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

    /// A link to an event in a frame, labelled with its name.
    fn event_link(&self, event: &EventReport, frame: Frame) -> Link {
        self.link(event.label(), frame, Some(event.id))
    }

    /// Whether the records are complete, as another engine's are not.
    fn is_native(&self) -> bool {
        self.report.machine.engine.is_native()
    }

    /// The same question of the chart that the machine had before a reload, in the last frame of that.
    fn before_reload(&self) -> Option<Self> {
        let (index, frame) = self.index.earlier()?;
        let (report, nearest) = (index.report(frame)?, Rc::new(index.nearest(frame)));
        let chart = Arc::clone(&report.machine.chart);
        let state = chart.states().iter().copied().find(|&state| chart.path(state) == self.chart.path(self.state))?;
        Some(Self { index, report, chart, frame, nearest, state, focus: None, ..*self })
    }

    /// A loop that goes through the state makes all else about it a matter of where the loop was cut off.
    fn loop_through_state(&self) -> Option<Reason> {
        let touches = |&rule: &RuleId| {
            let def = self.chart.rule(rule);
            let is_near = |&end: &StateId| self.chart.contains(self.state, end) || self.chart.contains(end, self.state);
            def.source == self.state || def.targets.iter().any(is_near)
        };
        self.report.cycle.iter().any(touches).then(|| {
            let cycle = self.chart.describe_cycle(&self.report.cycle);
            let text = format!("a chain looped in frame {}, and ended wherever it was cut off: {cycle}", self.frame);
            Reason::new(ReasonKind::Looped, text).link(self.link("the loop", self.frame, None))
        })
    }

    fn answer(&self, claim: String, reasons: Vec<Reason>) -> Why {
        let reasons = match self.loop_through_state() {
            // The causes of an entry would only go round the loop.
            Some(looped) => [looped].into_iter().chain(reasons.into_iter().take(1)).collect(),
            None => reasons,
        };
        Why::new(Some(self.is_active(self.state)), claim, reasons)
    }
}

impl Why {
    fn new(active: Option<bool>, claim: String, reasons: Vec<Reason>) -> Self {
        let because = reasons.first().map(|reason| format!(": {}", reason.text)).unwrap_or_default();
        Self { active, headline: format!("{claim}{because}."), reasons, causes: Vec::new() }
    }
}

/// Why a machine is, or is not, in a state at the end of a frame.
pub fn why(trace: &Trace, machine: MachineId, frame: Frame, state: StateId) -> Why {
    each(trace, &[(machine, state)], frame, Depth::USUAL).remove(0)
}

/// The same for several machines, in one pass over the trace, and a few more for the causes of the first ones.
pub fn each(trace: &Trace, questions: &[(MachineId, StateId)], frame: Frame, depth: Depth) -> Vec<Why> {
    let asked: Vec<_> = questions.iter().map(|&(machine, state)| (machine, frame, state)).collect();
    ask(trace, &asked, depth, |_, question| {
        let (who, place) = (&question.report.machine.name, question.name(question.state));
        if question.is_active(question.state) {
            question.answer(format!("{who} is in {place} in frame {frame}"), question.causes())
        } else {
            question.answer(format!("{who} is not in {place} in frame {frame}"), question.obstacles())
        }
    })
}

/// Why an expectation failed.
pub fn mismatch(trace: &Trace, mismatch: &Mismatch) -> Why {
    mismatches(trace, std::slice::from_ref(mismatch), Depth::USUAL).remove(0)
}

/// The same for several, in one pass over the trace.
pub fn mismatches(trace: &Trace, mismatches: &[Mismatch], depth: Depth) -> Vec<Why> {
    let asked: Vec<_> =
        mismatches.iter().map(|each| (each.machine, each.deadline, each.wanted.unwrap_or_default())).collect();
    ask(trace, &asked, depth, |index, question| {
        let Mismatch { name, frame, deadline, event, compared, wanted, levels, condition, .. } = &mismatches[index];
        question.focus = event.map(|id| (id, *frame));
        match (compared, wanted) {
            (Compared::Route, _) => question.route(&mismatches[index]),
            (Compared::Condition, _) => {
                let (text, values, vars) = condition
                    .as_ref()
                    .map(|(report, vars)| (&*report.text, report.values(), &vars[..]))
                    .unwrap_or_default();
                let leads = vars.iter().map(|&var| Lead::Variable(var, *frame));
                let mut reasons = vec![Reason::new(ReasonKind::GuardFalse, values).and_leads(leads)];
                if let Some(&(entered, _)) = question.report.rounds.iter().flat_map(|round| &round.entered).next_back()
                {
                    question.state = entered;
                    reasons.extend(question.causes_of_entry(false));
                }
                Why::new(None, format!("`{text}` is false for {name} in frame {frame}"), reasons)
            }
            (Compared::Path, Some(_)) => {
                let when = if deadline > frame { "by" } else { "in" };
                let claim = format!("{name} is not in {} {when} frame {deadline}", question.name(question.state));
                question.answer(claim, question.obstacles())
            }
            (Compared::Path, None) => {
                let states: Vec<StateId> = levels.iter().map(|(state, _)| *state).collect();
                let mut entered =
                    question.report.rounds.iter().flat_map(|round| &round.entered).map(|(state, _)| state);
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
    depth: Depth,
    answer: impl Fn(usize, &mut Question<'_>) -> Why,
) -> Vec<Why> {
    // A history has no holes, so it spans all that is asked of its machine.
    let mut spans = BTreeMap::<MachineId, (Frame, Frame)>::new();
    for &(machine, frame, _) in asked {
        let (first, last) = spans.entry(machine).or_insert((frame, frame));
        (*first, *last) = (frame.min(*first), frame.max(*last));
    }
    let reach = (REACH * AT_FULL_REACH / AT_FULL_REACH.max(spans.len() as i64)).max(LEAST_REACH);
    let spans = spans.into_iter().map(|(machine, (first, last))| (machine, first.plus(-reach)..=last.plus(reach)));
    let mut messages = MessageLog::default();
    let histories = MachineHistory::around_beside(trace, spans, &mut messages);
    let histories: BTreeMap<_, _> = histories.into_iter().map(|(id, history)| (id, Rc::new(history))).collect();
    let (mut indices, mut finder) = (BTreeMap::new(), CauseFinder::new(trace, &messages, depth));

    let each = asked.iter().enumerate().map(|(position, &(machine, frame, state))| {
        let history = &histories[&machine];
        let index = indices.entry((machine, history.chart_at(frame)));
        let index = Rc::clone(index.or_insert_with(|| Rc::new(HistoryIndex::new(Rc::clone(history), frame))));
        let report = index.report(frame).filter(|_| trace.frames().contains(&frame));
        let Some(report) = report.filter(|report| state.index() < report.chart().states().len()) else {
            return index.unseen(trace, machine, frame);
        };
        let (chart, state) = (Arc::clone(&report.machine.chart), report.chart().stands_for(state));
        let (messages, nearest) = (&messages, Rc::new(index.nearest(frame)));
        let mut question =
            Question { trace, messages, index, report, chart, frame, nearest, reach, state, focus: None };
        let mut why = answer(position, &mut question);
        if position < MOST_FOLLOWED {
            why.causes = finder.follow(&question.index, &why.reasons);
        }
        if trace.unfinished_frame() == Some(frame) {
            let text = FrameReport::UNFINISHED;
            why.reasons.push(Reason::new(ReasonKind::Unknown, text));
        }
        why
    });
    each.collect()
}
