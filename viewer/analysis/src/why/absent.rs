//! What keeps a machine out of a state.

use statescope_core::def::{StackOp, Trigger};
use statescope_core::{Life, Loss, RuleId, StateId};
use statescope_trace::Frame;

use super::entry_plan::EntryPlan;
use super::index::Occurrence;
use super::{Lead, Question, RankedReason, Reason, ReasonKind, Relevance};
use crate::Link;
use crate::report::{Candidate, FrameReport, GuardReport, Verdict};
use statescope_trace::steps::answers_events;

/// What happened up to this many frames ago counts as an attempt that the question may be about.
const RECENT: u64 = 60;
/// Reasons past this many are left out.
const MOST: usize = 30;
const NEVER_HOLDS: &str = "it holds in no other frame that was searched";

impl Question<'_> {
    pub(super) fn is_recent(&self, frame: Frame) -> bool {
        self.frame.0.saturating_sub(frame.0) <= RECENT
    }

    /// Whether what failed in `frame` is still relevant: it is recent, and the state has not been active since.
    pub(super) fn is_fresh(&self, frame: Frame) -> bool {
        self.is_recent(frame)
            && self.index.last(Occurrence::Exited(self.state), self.frame).is_none_or(|left| left <= frame)
    }

    pub(super) fn obstacles(&self) -> Vec<Reason> {
        let mut reasons: Vec<Reason> =
            self.ranked_obstacles(true).into_iter().take(MOST).map(|found| found.reason).collect();
        // The headline has only the first reason, and a lost event that lies behind it is the better half of the answer.
        if let [first, second, ..] = &mut reasons[..]
            && (second.cause, second.rule) == (ReasonKind::Undelivered, first.rule)
        {
            first.text =
                format!("{}; {}", first.text.trim_end_matches(NEVER_HOLDS).trim_end_matches("; "), second.text);
        }
        reasons
    }

    /// A state with an `always` rule is only passed, so what failed to get there failed to get here.
    fn obstacle_on_the_way(&self, rule: RuleId) -> Option<RankedReason> {
        let def =
            Some(self.chart.rule(rule)).filter(|def| def.trigger == Trigger::Always && !self.is_active(def.source))?;
        let first = Question { state: def.source, ..self.clone() }.ranked_obstacles(false).into_iter().next()?;
        let is_relevant = first.rank < Relevance::Waiting && first.reason.cause > ReasonKind::Diverted;
        let later_fate = (format!("that way leads on by `{}`", self.chart.describe_rule(rule)), None);
        is_relevant.then(|| first.reason.and(later_fate).ranked(first.rank))
    }

    fn ranked_obstacles(&self, with_passages: bool) -> Vec<RankedReason> {
        let (chart, memory) = (&*self.chart, &self.report.machine.snapshot.memory);
        let mut found: Vec<RankedReason> = self.last_exit().into_iter().chain(self.other_child_chosen()).collect();
        let ended = match memory.life() {
            Life::New if self.report.machine.snapshot.active.is_empty() => Some("it has not been started"),
            Life::Done => Some("its root is done, so it takes no more steps"),
            Life::Stopped => Some("it was stopped"),
            Life::Crashed => Some("it has crashed, so it takes no more steps"),
            _ => None,
        };
        found.extend(ended.map(|text| Reason::new(ReasonKind::NotRunning, text).ranked(Relevance::Waiting)));

        let (mut leads, mut is_unexplained) = (0, false);
        for rule in chart.rules().filter(|&rule| !chart.contains(self.state, chart.rule(rule).source)) {
            let way = EntryPlan::of_rule(chart, memory, rule)
                .and_then(|plan| plan.for_engine(self.report.machine.engine).via(self.state));
            let def = chart.rule(rule);
            let is_empty_pop = def.stack == Some(StackOp::Pop)
                && self.is_active(def.source)
                && memory.return_from(chart, def.source).is_none();
            if way.is_none() && !is_empty_pop {
                continue;
            }
            leads += 1;
            found.extend(with_passages.then(|| self.obstacle_on_the_way(rule)).flatten());
            let obstacle =
                if answers_events(chart, rule) { self.event_obstacle(rule) } else { self.eventless_obstacle(rule) };
            is_unexplained |= obstacle.is_none() && self.is_active(def.source);
            let undelivered = obstacle.as_ref().and_then(|obstacle| self.undelivered(rule, obstacle));
            found.extend(obstacle.into_iter().chain(undelivered).map(|RankedReason { reason, rank }| {
                let mut reason = reason.of_rule(chart, Some(rule));
                reason
                    .title
                    .extend(way.as_ref().and_then(|way| way.describe(chart)).map(|way| format!(", through {way}")));
                reason.ranked(rank)
            }));
        }
        found.extend(self.requests());
        if !self.is_native() {
            found.extend(self.unexplained_events(&found, leads > 0));
            found.extend(
                self.missing_detail()
                    .filter(|_| leads == 0 || is_unexplained)
                    .map(|reason| reason.ranked(Relevance::Idle)),
            );
        } else if leads == 0 {
            let text =
                format!("no rule leads to {} as things stand, so only code can ask for it", self.name(self.state));
            found.push(Reason::new(ReasonKind::NoRule, text).ranked(Relevance::Idle));
        }
        if self.index.known_since(self.frame).0.0.saturating_add(RECENT) >= self.frame.0 {
            found.extend(self.missing_before().map(|(text, link)| {
                let text = format!("the trace cannot tell what came earlier, as {text}");
                Reason::new(ReasonKind::Unknown, text).and_links(link).ranked(Relevance::Idle)
            }));
        }

        found.sort_by_key(|found| (found.rank, found.reason.cause));
        found
    }

    /// A candidate that did not win. `subject` says what it was: `Dodge #7 reached Attack in frame 12`.
    pub(super) fn loss(&self, report: &FrameReport, candidate: &Candidate, subject: &str) -> Option<Reason> {
        let Some(Verdict::Lost { why, reason, to }) = &candidate.verdict else { return None };
        let (cause, text) = match (why, to) {
            (Loss::Locked(_), Some(lock)) => (ReasonKind::Locked, format!("{reason} by {lock}")),
            (Loss::Locked(_), None) => (ReasonKind::Locked, reason.clone()),
            (_, Some(winner)) => (ReasonKind::Lost, format!("it lost to {winner}: {reason}")),
            (_, None) => (ReasonKind::Lost, format!("it lost: {reason}")),
        };
        let link = self.link(
            if cause == ReasonKind::Lost { "it loses" } else { "the lock holds" },
            report.frame,
            candidate.event.map(|(id, _)| id),
        );
        let margin = if let Loss::Locked(state) = why { self.lock_margin(report, *state) } else { None };
        let lock = if let Loss::Locked(state) = why { self.chart.lock(*state) } else { None };
        let leads = lock.into_iter().flat_map(|lock| lock.vars()).map(|var| Lead::Variable(var, report.frame));
        Some(Reason::new(cause, format!("{subject}, but {text}")).link(link).and_maybe(margin).and_leads(leads))
    }

    /// A guard that was false in `frame`, and the nearest frame in which it is not.
    pub(super) fn refusal(&self, rule: RuleId, guard: Option<&GuardReport>, subject: &str, link: Link) -> Reason {
        let (chart, frame) = (&*self.chart, link.frame);
        let words = guard.map_or_else(
            || "its guard was false".to_owned(),
            |guard| match guard.values() {
                values if values.is_empty() => format!("the guard `{}` was false", guard.text),
                values => format!("the guard `{}` was false ({values})", guard.text),
            },
        );
        let nearest = chart.guard(rule).filter(|_| self.is_native()).map(|guard| {
            match self.index.nearest_hold(guard, chart.rule(rule).source, |kind| self.takes(rule, kind), frame) {
                Some(held) if held < frame => {
                    let change =
                        self.last_change(rule, held).filter(|(.., when)| *when == held && self.ends_false(rule, held));
                    let change = change
                        .map(|(change, ..)| format!(", where {}", change.trim_end_matches(',')))
                        .unwrap_or_default();
                    (format!("it last held in frame {held}{change}"), Some(self.link("the guard holds", held, None)))
                }
                Some(held) => {
                    (format!("it next holds in frame {held}"), Some(self.link("the guard holds", held, None)))
                }
                None => (NEVER_HOLDS.to_owned(), None),
            }
        });
        let vars =
            guard.zip(chart.guard(rule)).map(|(report, expr)| report.decisive_vars(expr, chart)).unwrap_or_default();
        let leads =
            vars.into_iter().map(|var| Lead::Variable(var, frame)).chain(link.event.map(|id| Lead::Event(id, frame)));
        Reason::new(ReasonKind::GuardFalse, format!("{subject}, but {words}"))
            .and_leads(leads)
            .link(link)
            .and_maybe(nearest)
    }

    fn ends_false(&self, rule: RuleId, frame: Frame) -> bool {
        self.index
            .report(frame)
            .and_then(|report| report.guard_now(rule))
            .is_some_and(|guard| guard.holds == Some(false))
    }

    /// A rule's state is not active in `frame`: where the machine is instead, and when the state last was.
    pub(super) fn inactive(&self, source: StateId, frame: Frame, lead_in: &str) -> Reason {
        let name = self.name(source);
        let exit = self.last_state_change(Occurrence::Exited(source), frame).map(|exit| {
            let link = self.link(format!("{name} exits"), exit.report.frame, exit.event());
            (format!("it exited in frame {} by {}", exit.report.frame, exit.describe_cause()), Some(link))
        });
        let next = || {
            let entry = self.index.next(Occurrence::Entered(source), frame)?;
            Some((
                format!("it is next entered in frame {entry}"),
                Some(self.link(format!("{name} is entered"), entry, None)),
            ))
        };
        Reason::new(ReasonKind::SourceInactive, format!("{lead_in}{name} was not active")).and_maybe(exit.or_else(next))
    }
}
