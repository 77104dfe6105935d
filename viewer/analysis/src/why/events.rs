//! What stopped a rule that waits for an event.

use std::cmp::Reverse;

use statescope_core::def::Trigger;
use statescope_core::memory::Place;
use statescope_core::{Answer, EventKind, Fate, RuleId, StateId, closest};
use statescope_recorder::{Frame, Origin};

use super::absent::{Rank, Ranked};
use super::history::{Happening, Journey, Sight};
use super::{Cause, Clause, Question, Reason};
use crate::Outcome;
use crate::report::{EventReport, FrameReport, Trial, Via};

/// What one event did about one rule.
enum Attempt {
    Failed(Reason),
    /// The rule won, so something else explains the answer.
    Won,
}

impl Question<'_> {
    /// Whether a rule is tried for events of this name.
    pub(super) fn takes(&self, rule: RuleId, kind: EventKind) -> bool {
        let def = self.chart.rule(rule);
        self.chart.event_name(kind).is_some()
            && if def.global { self.chart.global_rules_for(kind) } else { self.chart.rules_for(def.source, kind) }
                .contains(&rule)
    }

    /// `Dodge #7`.
    pub(super) fn event_name(&self, journey: &Journey) -> String {
        format!("{} {}", self.chart.event_name(journey.kind).unwrap_or_default(), journey.id)
    }

    pub(super) fn event_obstacle(&self, rule: RuleId) -> Option<Ranked> {
        let taken = || self.history.journeys.iter().filter(|journey| self.takes(rule, journey.kind));
        let focus = self
            .focus
            .and_then(|(id, frame)| self.history.journey(id, frame))
            .filter(|journey| self.takes(rule, journey.kind));
        if let Some(journey) = focus {
            let Attempt::Failed(reason) = self.attempt(rule, journey)? else { return None };
            return Some(reason.ranked(Rank::Asked));
        }

        // Of the events that came last, the one that got furthest.
        const COMPARED: usize = 8;
        let since = self.history.sight(self.frame).0;
        let latest = taken().filter_map(|journey| journey.latest(self.frame)).max().filter(|&latest| latest >= since);
        let last =
            taken().rev().filter(|journey| latest.is_some() && journey.latest(self.frame) == latest).take(COMPARED);
        let attempt = last.filter_map(|journey| self.attempt(rule, journey)).min_by_key(|attempt| match attempt {
            Attempt::Won => 0,
            Attempt::Failed(reason) => reason.cause as u8 + 1,
        });
        let next = taken().find(|journey| journey.first() > self.frame);
        let next = next
            .map(|journey| self.link(format!("{} comes", self.event_name(journey)), journey.first(), Some(journey.id)));
        let source = self.chart.rule(rule).source;
        let found = match (attempt, latest) {
            (Some(Attempt::Failed(reason)), Some(frame)) if self.is_fresh(frame) => {
                return Some(reason.ranked(Rank::Attempt(Reverse(frame))));
            }
            (Some(Attempt::Won), Some(frame)) if frame == self.frame => return None,
            _ if !self.is_active(source) => return Some(self.inactive(source, self.frame, "").ranked(Rank::Remote)),
            // Another engine may not report its events at all.
            _ if self.report.machine.origin != Origin::Native && self.history.journeys.is_empty() => return None,
            (Some(Attempt::Failed(before)), Some(frame)) => {
                let reason = Reason::new(
                    Cause::NoEvent,
                    format!("{} since frame {frame}; {}", self.no_event(rule), before.text),
                );
                Reason { links: before.links, ..reason }
            }
            (_, Some(frame)) => Reason::new(Cause::NoEvent, format!("{} since frame {frame}", self.no_event(rule)))
                .link(self.link("the last one", frame, None)),
            (_, None) => self.never_came(rule),
        };
        Some(found.and_links(next).ranked(Rank::Idle))
    }

    fn no_event(&self, rule: RuleId) -> String {
        match &self.chart.rule(rule).trigger {
            Trigger::On(names) if names.iter().all(|name| name != "*") => format!("no {} has come", names.join(" or ")),
            Trigger::Done => format!("{} has not finished", self.name(self.chart.rule(rule).source)),
            _ => "no event has come".to_owned(),
        }
    }

    fn never_came(&self, rule: RuleId) -> Reason {
        let def = self.chart.rule(rule);
        let text = match (self.history.sight(self.frame), &def.trigger) {
            ((_, Sight::Whole), Trigger::On(names)) if names.iter().all(|name| name != "*") => {
                format!("the event {} never came", names.join(" or "))
            }
            ((_, Sight::Whole), _) => self.no_event(rule),
            ((since, _), _) => {
                format!("{} since frame {since}, and the trace cannot tell of earlier ones", self.no_event(rule))
            }
        };
        let names = if let Trigger::On(names) = &def.trigger { &names[..] } else { &[] };
        let misspelt = self.history.journeys.iter().rfind(|journey| {
            (journey.outcome == Outcome::Settled(Fate::Ignored)
                && journey.first() <= self.frame
                && self.is_recent(journey.first()))
                && self
                    .chart
                    .event_name(journey.kind)
                    .is_some_and(|name| closest(name, names.iter().map(String::as_str)).is_some())
                && !self.chart.rules().any(|rule| self.takes(rule, journey.kind))
        });
        Reason::new(Cause::NoEvent, text).and_maybe(misspelt.map(|journey| {
            let event = self.event_name(journey);
            (
                format!("{event}, which no rule names, came in frame {}", journey.first()),
                Some(self.link(event, journey.first(), Some(journey.id))),
            )
        }))
    }

    /// The first thing that stopped the rule, in the offer in which the event got furthest.
    fn attempt(&self, rule: RuleId, journey: &Journey) -> Option<Attempt> {
        let stages = self.history.stages(journey, self.frame);
        let offers = stages
            .iter()
            .flat_map(|(report, events)| events.iter().filter(|event| event.offered).map(move |event| (report, event)));
        let mut best = None::<(Reason, Frame)>;
        for (report, event) in offers.filter(|(report, _)| report.machine.chart_id == self.report.machine.chart_id) {
            let Attempt::Failed(reason) = self.offer(rule, report, event) else { return Some(Attempt::Won) };
            if best.as_ref().is_none_or(|(best, _)| reason.cause as u8 <= best.cause as u8) {
                best = Some((reason, report.frame));
            }
        }
        Some(Attempt::Failed(match best {
            Some((reason, _)) if reason.cause == Cause::Held => self.waiting(journey).unwrap_or(reason),
            Some((reason, frame)) => reason.and_maybe(self.sequel(journey, frame)),
            None => self.waiting(journey)?,
        }))
    }

    fn offer(&self, rule: RuleId, report: &FrameReport, event: &EventReport) -> Attempt {
        let (chart, frame, source) = (&*self.chart, report.frame, self.chart.rule(rule).source);
        let name = format!("{} {}", event.name, event.id);
        let link = self.link(name.clone(), frame, Some(event.id));
        let reached = match chart.rule(rule).global {
            true => format!("{name} came in frame {frame}"),
            false => format!("{name} reached {} in frame {frame}", self.name(source)),
        };
        let tried = event.tried.iter().find(|tried| tried.rule == rule);
        let candidate = report
            .candidates
            .iter()
            .rfind(|each| each.via == Via::Rule(rule) && each.event.is_some_and(|(id, _)| id == event.id));
        Attempt::Failed(match tried.map(|tried| (tried.result, tried.guard.as_ref())) {
            Some((Trial::Refused, guard)) => self.refusal(rule, guard, &reached, link),
            Some((Trial::NothingToPop, _)) => {
                Reason::new(Cause::NothingToPop, format!("{reached}, but the stack had nothing to return to"))
                    .link(link)
            }
            Some(_) => match candidate.and_then(|candidate| self.loss(report, candidate, &reached)) {
                Some(reason) => reason,
                None => return Attempt::Won,
            },
            None => self.short_of(source, report, event),
        })
    }

    /// Why an offer did not get to try a rule of `source`.
    pub(super) fn short_of(&self, source: StateId, report: &FrameReport, event: &EventReport) -> Reason {
        let (chart, frame) = (&*self.chart, report.frame);
        let name = format!("{} {}", event.name, event.id);
        let link = self.link(name.clone(), frame, Some(event.id));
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
            || report.before.is_active(chart, source);
        let came = format!("{name} came in frame {frame}, but ");
        let reason = match (by(None).filter(|_| was_active), answer(Answer::Consumed), event.outcome) {
            (Some(global), ..) => {
                Reason::new(Cause::ConsumedFirst, format!("{came}{global} consumed it before any state saw it"))
            }
            (_, Some(state), _) if state == source => Reason::new(
                Cause::ConsumedFirst,
                format!(
                    "{came}{} consumed it first",
                    by(Some(state)).unwrap_or_else(|| format!("the code of {}", self.name(state)))
                ),
            ),
            (_, Some(state), _) => {
                let how = by(Some(state)).map(|rule| format!(", by {rule}"));
                let how = how
                    .or((report.machine.origin == Origin::Native).then(|| ", in code".to_owned()))
                    .unwrap_or_default();
                Reason::new(
                    Cause::ConsumedFirst,
                    format!(
                        "{came}{} consumed it first{how}, so it never reached {}",
                        self.name(state),
                        self.name(source)
                    ),
                )
            }
            (_, None, Outcome::Held(holder)) => {
                Reason::new(Cause::Held, format!("{came}{} held it", self.name(holder)))
            }
            _ if report.machine.origin != Origin::Native && was_active => Reason::new(
                Cause::Unknown,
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
    pub(super) fn waiting(&self, journey: &Journey) -> Option<Reason> {
        let (name, id, first, last) = (self.event_name(journey), Some(journey.id), journey.first(), journey.last());
        let memory = &self.report.machine.snapshot.memory;
        let came = self.link(name.clone(), first, id);
        if let Some(event) = memory.event(journey.id) {
            let (cause, text) = match event.place {
                Place::Held { holder, since } => (
                    Cause::Held,
                    format!("{} holds it until it exits ({} so far)", self.name(holder), memory.now - since),
                ),
                Place::Scheduled { due, .. } => (Cause::Queued, format!("it is due only in {}", due - memory.now)),
                _ => (Cause::Queued, "it waits in the queue for the next step".to_owned()),
            };
            return Some(
                Reason::new(cause, format!("{name} came in frame {first}, but {text}"))
                    .link(came)
                    .and_maybe(self.sequel(journey, self.frame)),
            );
        }
        let (text, link) = self.ending(journey)?;
        let cause = if journey.outcome == Outcome::Settled(Fate::Expired) { Cause::Expired } else { Cause::Dropped };
        let is_drop = matches!(journey.outcome.word(), "expired" | "dropped") && last <= self.frame;
        is_drop
            .then(|| Reason::new(cause, format!("{name} came in frame {first}, but {text}")).link(came).and_links(link))
    }

    /// How an event's life ended, if that was after `frame`.
    fn sequel(&self, journey: &Journey, frame: Frame) -> Option<Clause> {
        let (text, link) = self.ending(journey).filter(|_| journey.last() > frame)?;
        Some((format!("later {text}"), link))
    }

    fn ending(&self, journey: &Journey) -> Option<Clause> {
        let (frame, report) = (journey.last(), self.history.report(journey.last())?);
        let event = report.events.iter().rfind(|event| event.id == journey.id)?;
        let text = match (event.outcome, report.before.memory.event(journey.id).map(|event| event.place)) {
            (Outcome::Settled(Fate::Expired), Some(Place::Held { holder, .. })) => {
                let limit = report
                    .chart()
                    .hold_limit(holder, journey.kind)
                    .map(|limit| format!(" past its limit of {limit}"))
                    .unwrap_or_default();
                format!("{} held it{limit}, and it expired in frame {frame}", report.chart().short_path(holder))
            }
            (Outcome::Settled(Fate::Expired), _) => format!("it expired in frame {frame}"),
            (Outcome::Settled(Fate::Lost), _) => format!("it lost arbitration in frame {frame}"),
            (Outcome::Settled(_), _) => format!("in frame {frame} it was {}", event.describe(report.chart())),
            _ => return None,
        };
        Some((
            text,
            Some(self.link(
                format!("{} is {}", self.event_name(journey), event.outcome.word()),
                frame,
                Some(journey.id),
            )),
        ))
    }

    /// The latest events that no known rule accounts for, as another engine's chart may lack the rule.
    pub(super) fn told_events(&self, found: &[Ranked]) -> Vec<Ranked> {
        let latest = self.history.journeys.iter().filter_map(|journey| journey.latest(self.frame)).max();
        let Some(report) = latest.filter(|&frame| self.is_fresh(frame)).and_then(|frame| self.history.report(frame))
        else {
            return Vec::new();
        };
        // What did lead there, before or after, is the best hint at the rule.
        let entered = Happening::Entered(self.state);
        let limits = [Some(self.frame), self.history.next(entered, self.frame)];
        let entries: Vec<_> = limits.into_iter().flatten().filter_map(|limit| self.last_move(entered, limit)).collect();
        let precedent = |kind| {
            entries.iter().filter(|entry| entry.report.frame != report.frame).find_map(|entry| {
                let mut events = entry.report.events.iter();
                let event = events.find(|event| Some(event.id) == entry.event() && event.kind == kind)?;
                let (name, frame) = (format!("{} {}", event.name, event.id), entry.report.frame);
                let text = format!("{name} did in frame {frame} ({})", event.describe(entry.report.chart()));
                Some((text, Some(self.link(name, frame, Some(event.id)))))
            })
        };
        let links = found.iter().flat_map(|found| &found.reason.links);
        let events = report.events.iter().filter(|event| !links.clone().any(|link| link.event == Some(event.id)));
        events
            .filter_map(|event| {
                let (chart, frame, precedent) = (report.chart(), report.frame, precedent(event.kind));
                let route: Vec<&str> = event.route.iter().map(|(state, _)| chart.state_name(*state)).collect();
                let route = if route.is_empty() { String::new() } else { format!(" by the route {}", route.join(" -> ")) };
                let (name, outcome) = (format!("{} {}", event.name, event.id), event.describe(chart));
                let text = format!(
                    "{name} came in frame {frame}{route} ({outcome}), and the trace cannot tell whether it could have led there"
                );
                let reason = Reason::new(Cause::Unknown, text).link(self.link(name, frame, Some(event.id)));
                (frame == self.frame || precedent.is_some()).then(|| reason.and_maybe(precedent).ranked(Rank::Waiting))
            })
            .collect()
    }
}
