//! What stopped a timer, a polled or `always` rule, or a request by code.

use std::cmp::Reverse;

use statescope_core::RuleId;
use statescope_core::def::Trigger;

use statescope_trace::Frame;

use super::entry_plan::EntryPlan;
use super::index::Occurrence;
use super::{Question, RankedReason, Reason, ReasonKind, Relevance};
use crate::Link;
use crate::report::{FrameReport, Trial, Via};

impl Question<'_> {
    pub(super) fn eventless_obstacle(&self, rule: RuleId) -> Option<RankedReason> {
        let (chart, source) = (&*self.chart, self.chart.rule(rule).source);
        let (is_timer, is_active) = (matches!(chart.rule(rule).trigger, Trigger::After(_)), self.is_active(source));

        // A timer has one chance in each stay. Any other rule of an active state is tried again in every step.
        let entered = self.index.last(Occurrence::Entered(source), self.frame).unwrap_or_default();
        let last_try = self.index.last(Occurrence::Tried(rule), self.frame);
        let tried = last_try.filter(|&frame| {
            // Another engine need not report every try, so its last one of this stay counts.
            let is_of_this_stay = if is_timer { frame > entered } else { !self.is_native() && frame >= entered };
            if is_active { frame == self.frame || is_of_this_stay } else { self.is_fresh(frame) }
        });
        if let Some(report) = tried.and_then(|frame| self.index.report(frame)) {
            match self.failed_try(rule, &report) {
                Some(reason) => {
                    let reason = reason.and_maybe(self.earlier_loss(rule, report.frame));
                    return Some(reason.ranked(Relevance::Attempt(Reverse(report.frame))));
                }
                None if report.frame == self.frame => return None,
                None => {}
            }
        }
        let passed_over = self.report.passed_over.iter().rfind(|tried| tried.rule == rule);
        if !is_active && passed_over.is_none() {
            return Some(self.inactive(source, self.frame, "").ranked(Relevance::Remote));
        }
        if !self.is_native() {
            let Trigger::After(delay) = chart.rule(rule).trigger else { return None };
            let since = entered.max(last_try.unwrap_or_default()).max(self.index.known_since(self.frame).0);
            let text =
                format!("the timer of {} ({delay}) has not taken the rule since frame {since}", self.name(source));
            return Some(Reason::new(ReasonKind::NotDue, text).ranked(Relevance::Waiting));
        }

        let (snapshot, owner) = (&self.report.machine.snapshot, self.name(source));
        let here = self.link(format!("frame {}", self.frame), self.frame, None);
        if let (Some((timer, delay)), Some(active)) =
            (chart.rule_timer(&snapshot.memory, rule), snapshot.get(chart, source))
        {
            let elapsed = snapshot.memory.now() - active.since;
            let next = self.index.next(Occurrence::Tried(rule), self.frame);
            let next = next
                .filter(|&due| self.index.next(Occurrence::Exited(source), self.frame).is_none_or(|exit| due <= exit));
            let next =
                next.map(|due| (format!("it is due in frame {due}"), Some(self.link("the timer is due", due, None))));
            let reason = match (elapsed < delay, active.spent >> timer & 1 == 1) {
                (true, _) => self.timer_not_due(source, elapsed, delay).and_maybe(next),
                (false, true) => Reason::new(
                    ReasonKind::ConsumedFirst,
                    format!("the timer of {owner} is spent, and comes again only with its next entry"),
                ),
                (false, false) => self.not_tried(rule),
            };
            return Some(reason.ranked(Relevance::Waiting));
        }

        let subject = if chart.rule(rule).global {
            "a global rule leads there".to_owned()
        } else {
            format!("{owner} was active")
        };
        let guard = passed_over.map_or_else(|| self.report.guard_now(rule), |tried| tried.guard.clone());
        let reason = match passed_over.map(|tried| tried.result) {
            Some(Trial::Satisfied) => Reason::new(
                ReasonKind::Diverted,
                "the rule holds, but its target is active already and is not entered again",
            )
            .link(here),
            _ if guard.as_ref().is_some_and(|guard| guard.holds == Some(false)) => {
                self.refusal(rule, guard.as_ref(), &subject, here)
            }
            _ => self.not_tried(rule).link(here),
        };
        Some(reason.ranked(if is_active { Relevance::Waiting } else { Relevance::Recent }))
    }

    /// In another engine, a recent frame before `refused` in which the rule held and was not taken, as a missed trigger is.
    fn earlier_loss(&self, rule: RuleId, refused: Frame) -> Option<(String, Option<Link>)> {
        let held = self.index.last(Occurrence::Proposed(rule), refused).filter(|_| !self.is_native())?;
        let report = self.index.report(held).filter(|_| held < refused && self.is_fresh(held))?;
        Some((self.failed_try(rule, &report)?.text, Some(self.link("it held", held, None))))
    }

    /// None if the rule won.
    fn failed_try(&self, rule: RuleId, report: &FrameReport) -> Option<Reason> {
        let (def, frame) = (self.chart.rule(rule), report.frame);
        let subject = |verb: &str| match self.chart.rule_timer(&report.before.memory, rule) {
            Some((_, delay)) => {
                format!("the timer of {} ({delay}) was due in frame {frame}", self.name(def.source))
            }
            _ => format!("`{}` {verb} in frame {frame}", self.chart.describe_rule(rule)),
        };
        let link = self.link("it is tried", frame, None);
        if let Some(candidate) = report.candidates.iter().rfind(|candidate| candidate.via == Via::Rule(rule)) {
            if candidate.verdict.is_none() && !self.is_native() {
                return Some(self.unsure(rule, Trial::Unsure, &subject("may have been tried"), link));
            }
            let subject = subject("held");
            return self.loss(report, candidate, &subject).or_else(|| self.awaited_change(rule, frame, &subject, link));
        }
        let tried = report.passed_over.iter().rfind(|tried| tried.rule == rule)?;
        Some(match tried.result {
            Trial::NothingToPop => Reason::nothing_to_pop(&subject("held")).link(link),
            Trial::NotTaken => self.unsure(rule, tried.result, &subject("may have been tried"), link),
            _ => self.refusal(rule, tried.guard.as_ref(), &subject("was tried"), link),
        })
    }

    /// A rule whose state is active and whose guard may hold, and which was still no candidate.
    fn not_tried(&self, rule: RuleId) -> Reason {
        let (chart, report, def) = (&*self.chart, &self.report, self.chart.rule(rule));
        let rivals = report.candidates.iter().filter_map(|candidate| candidate.rule());
        let satisfied =
            report.passed_over.iter().filter(|tried| tried.result == Trial::Satisfied).map(|tried| tried.rule);
        let rival = rivals.chain(satisfied).find(|&other| {
            let rival = chart.rule(other);
            let same_list = (rival.source, rival.global) == (def.source, def.global) && rival.moves();
            other != rule
                && rival.trigger == def.trigger
                && (same_list || def.trigger == Trigger::Always && chart.contains(def.source, rival.source))
        });
        match rival {
            _ if report.steps == 0 => Reason::new(
                ReasonKind::NotTried,
                format!("the game did not tick or dispatch the machine in frame {}", self.frame),
            ),
            Some(rival) if report.before.is_active(chart, def.source) => Reason::new(
                ReasonKind::ConsumedFirst,
                format!("`{}` held too, and comes first", chart.describe_rule(rival)),
            ),
            _ if !report.before.is_active(chart, def.source) => Reason::new(
                ReasonKind::NotTried,
                format!(
                    "{} was entered in frame {}, and its rule waits for the next step",
                    self.name(def.source),
                    self.frame
                ),
            ),
            _ => Reason::new(
                ReasonKind::NotTried,
                "the rule was no candidate in this frame's step, and waits for the next",
            ),
        }
    }

    /// The latest request for the state, if it failed or still waits.
    pub(super) fn requests(&self) -> Option<RankedReason> {
        let (chart, memory) = (&*self.chart, &self.report.machine.snapshot.memory);
        let leads_there =
            |source, target| EntryPlan::new(chart, memory, source, &[target], false).via(self.state).is_some();
        if let Some(request) = memory.requests().iter().find(|request| leads_there(request.source, request.target)) {
            let text = format!(
                "{} asked for {}, which waits for the next step",
                self.name(request.source),
                self.name(request.target)
            );
            let reason = Reason::new(ReasonKind::Queued, text).link(self.link("the request", self.frame, None));
            return Some(reason.ranked(Relevance::Attempt(Reverse(self.frame))));
        }
        let targets = chart.lineage(self.state).chain(chart.subtree(self.state).iter().copied());
        let frame = targets.filter_map(|target| self.index.last(Occurrence::Requested(target), self.frame)).max()?;
        let report = self.index.report(frame).filter(|_| self.is_fresh(frame))?;
        report.candidates.iter().rev().find_map(|candidate| {
            let Via::Request { target, .. } = candidate.via else { return None };
            let subject = format!(
                "the request of {} for {} was a candidate in frame {frame}",
                candidate.owner(chart),
                self.name(target)
            );
            let reason = self.loss(&report, candidate, &subject).filter(|_| leads_there(candidate.source, target))?;
            Some(reason.ranked(Relevance::Attempt(Reverse(frame))))
        })
    }
}
