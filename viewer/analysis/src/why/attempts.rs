//! How far one event got, and what became of it.

use statescope_core::memory::EventPlace;
use statescope_core::{Answer, Fate, RuleId, StateId};
use statescope_trace::Frame;

use super::index::EventLife;
use super::{Clause, Question, Reason, ReasonKind};
use crate::Outcome;
use crate::report::{EventReport, FrameReport, Trial, Via};

/// What one event did about one rule.
pub(super) enum Attempt {
    Failed(Reason),
    /// The rule won, so something else explains the answer.
    Won,
}

impl Question<'_> {
    /// The first thing that stopped the rule, in the offer in which the event got furthest.
    pub(super) fn attempt(&self, rule: RuleId, life: &EventLife) -> Option<Attempt> {
        let stages = self.index.stages(life, self.frame);
        let offers = stages
            .iter()
            .flat_map(|(report, events)| events.iter().filter(|event| event.offered).map(move |event| (report, event)));
        let mut best = None::<(Reason, Frame)>;
        for (report, event) in offers.filter(|(report, _)| report.machine.chart_id == self.report.machine.chart_id) {
            let Attempt::Failed(reason) = self.offer(rule, report, event) else { return Some(Attempt::Won) };
            if best.as_ref().is_none_or(|(best, _)| reason.cause <= best.cause) {
                best = Some((reason, report.frame));
            }
        }
        let reason = match best {
            Some((reason, _)) if reason.cause == ReasonKind::Held => self.waiting(life).unwrap_or(reason),
            Some((reason, frame)) => reason.and_maybe(self.later_fate(life, frame)),
            None => self.waiting(life)?,
        };
        Some(Attempt::Failed(reason.and_maybe(self.expiry_margin(rule, life))))
    }

    fn offer(&self, rule: RuleId, report: &FrameReport, event: &EventReport) -> Attempt {
        let (chart, frame, source) = (&*self.chart, report.frame, self.chart.rule(rule).source);
        let name = event.label();
        let link = self.event_link(event, frame);
        let reached = if chart.rule(rule).global {
            format!("{name} came in frame {frame}")
        } else {
            format!("{name} reached {} in frame {frame}", self.name(source))
        };
        let tried = event.tried.iter().find(|tried| tried.rule == rule);
        let candidate = report
            .candidates
            .iter()
            .rfind(|each| each.via == Via::Rule(rule) && each.event.is_some_and(|(id, _)| id == event.id));
        Attempt::Failed(match tried.map(|tried| (tried.result, tried.guard.as_ref())) {
            Some((Trial::Refused, guard)) => self.refusal(rule, guard, &reached, link),
            Some((Trial::NothingToPop, _)) => Reason::nothing_to_pop(&reached).link(link),
            Some((result @ (Trial::Unsure | Trial::NotTaken), _)) => {
                self.unsure(rule, result, &format!("{name} came in frame {frame}"), link)
            }
            Some(_) => match candidate
                .and_then(|candidate| self.loss(report, candidate, &reached))
                .or_else(|| self.awaited_change(rule, frame, &reached, link))
            {
                Some(reason) => reason,
                None => return Attempt::Won,
            },
            None => self.stopped_before(source, report, event),
        })
    }

    /// Why an offer did not get to try a rule of `source`.
    pub(super) fn stopped_before(&self, source: StateId, report: &FrameReport, event: &EventReport) -> Reason {
        let (chart, frame) = (&*self.chart, report.frame);
        let name = event.label();
        let link = self.event_link(event, frame);
        let answer = |wanted| {
            event
                .route
                .iter()
                .find(|&&(state, answer)| answer == wanted && chart.contains(source, state))
                .map(|(state, _)| *state)
        };
        let by = |state: Option<StateId>| {
            let taken = event.tried_at(chart, state).find(|tried| tried.result == Trial::Taken)?;
            Some(format!("the rule `{}`", chart.describe_rule(taken.rule)))
        };
        let was_active = event.route.iter().any(|(state, _)| chart.contains(source, *state))
            || report.before.is_active(chart, source)
            || event.route.is_empty() && report.rounds.iter().any(|round| round.entry_of(source).is_some());
        let came = format!("{name} came in frame {frame}, but ");
        let reason = match (by(None).filter(|_| was_active), answer(Answer::Consumed), event.outcome) {
            (Some(global), ..) => {
                Reason::new(ReasonKind::ConsumedFirst, format!("{came}{global} consumed it before any state saw it"))
            }
            (_, Some(state), _) if state == source => Reason::new(
                ReasonKind::ConsumedFirst,
                format!(
                    "{came}{} consumed it first",
                    by(Some(state)).unwrap_or_else(|| format!(
                        "{}{}",
                        if self.is_native() { "the code of " } else { "" },
                        self.name(state)
                    ))
                ),
            ),
            (_, Some(state), _) => {
                let how = by(Some(state)).map(|rule| format!(", by {rule}"));
                let how = how.or(self.is_native().then(|| ", in code".to_owned())).unwrap_or_default();
                Reason::new(
                    ReasonKind::ConsumedFirst,
                    format!(
                        "{came}{} consumed it first{how}, so it never reached {}",
                        self.name(state),
                        self.name(source)
                    ),
                )
            }
            (_, None, Outcome::Held(holder)) => {
                Reason::new(ReasonKind::Held, format!("{came}{} held it", self.name(holder)))
            }
            _ if !self.is_native() && was_active => Reason::new(
                ReasonKind::Unknown,
                format!(
                    "{name} came in frame {frame} ({}), and the trace cannot tell which rules were tried",
                    event.describe(chart)
                ),
            ),
            _ => {
                let place =
                    event.route.first().map(|(leaf, _)| format!(" to {}", self.name(*leaf))).unwrap_or_default();
                let lead_in = format!("{name} came{place} in frame {frame}, when ");
                self.inactive(source, frame, &lead_in)
            }
        };
        Reason { links: vec![link], ..reason }.and_links(reason.links)
    }

    /// An event that is held or queued, or whose life ended there.
    pub(super) fn waiting(&self, life: &EventLife) -> Option<Reason> {
        let (name, id, first, last) = (self.event_name(life), Some(life.id), life.first(), life.last());
        let memory = &self.report.machine.snapshot.memory;
        let came = self.link(name.clone(), first, id);
        if let Some(event) = memory.event(life.id) {
            let (cause, text) = match event.place {
                EventPlace::Held { holder, since } => (
                    ReasonKind::Held,
                    format!("{} holds it until it exits ({} so far)", self.name(holder), memory.now() - since),
                ),
                EventPlace::Scheduled { due, .. } => {
                    (ReasonKind::Queued, format!("it is due only in {}", due - memory.now()))
                }
                EventPlace::Queued { carried: true } if let Some(limit) = self.chart.describe_buffer(life.kind) => (
                    ReasonKind::Queued,
                    format!("it waits in its input buffer ({} of {limit})", memory.now() - event.born),
                ),
                _ => (ReasonKind::Queued, "it waits in the queue for the next step".to_owned()),
            };
            return Some(
                Reason::new(cause, format!("{name} came in frame {first}, but {text}"))
                    .link(came)
                    .and_maybe(self.later_fate(life, self.frame)),
            );
        }
        let (text, link) = self.ending(life)?;
        let cause =
            if life.outcome == Outcome::Settled(Fate::Expired) { ReasonKind::Expired } else { ReasonKind::Dropped };
        let is_drop = life.outcome.is_cut_short() && last <= self.frame;
        is_drop
            .then(|| Reason::new(cause, format!("{name} came in frame {first}, but {text}")).link(came).and_links(link))
    }

    /// How an event's life ended, if that was after `frame`.
    fn later_fate(&self, life: &EventLife, frame: Frame) -> Option<Clause> {
        let (text, link) = self.ending(life).filter(|_| life.last() > frame)?;
        Some((format!("later {text}"), link))
    }

    fn ending(&self, life: &EventLife) -> Option<Clause> {
        let (frame, report) = (life.last(), self.index.report(life.last())?);
        let event = report.events.iter().rfind(|event| event.id == life.id)?;
        let text = match (event.outcome, report.before.memory.event(life.id).map(|event| event.place)) {
            (Outcome::Settled(Fate::Expired), Some(EventPlace::Held { holder, .. })) => {
                let limit = report
                    .chart()
                    .hold_limit(holder, life.kind)
                    .map(|limit| format!(" past its limit of {limit}"))
                    .unwrap_or_default();
                format!("{} held it{limit}, and it expired in frame {frame}", report.chart().short_path(holder))
            }
            (Outcome::Settled(Fate::Expired), _) if let Some(limit) = report.chart().describe_buffer(life.kind) => {
                format!("it expired in frame {frame}, as {} is past its input buffer's {limit}", event.age)
            }
            (Outcome::Settled(Fate::Expired), _) => format!("it expired in frame {frame}"),
            (Outcome::Settled(Fate::Lost), _) => format!("it lost arbitration in frame {frame}"),
            (Outcome::Settled(_), _) => format!("in frame {frame} it was {}", event.describe(report.chart())),
            _ => return None,
        };
        Some((
            text,
            Some(self.link(format!("{} {}", self.event_name(life), event.outcome.word()), frame, Some(life.id))),
        ))
    }
}
