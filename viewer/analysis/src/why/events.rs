//! What stopped a rule that waits for an event.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use statescope_core::def::{StateKind, Trigger};
use statescope_core::{EventKind, Fate, RuleId, StateId, Status, closest};
use statescope_trace::Engine;

use super::attempts::Attempt;
use super::index::{EventLife, KnownSince, NearestEvents};
use super::{Question, RankedReason, Reason, ReasonKind, Relevance};
use crate::Outcome;

impl Question<'_> {
    /// Whether a rule is tried for events of this name.
    pub(super) fn takes(&self, rule: RuleId, kind: EventKind) -> bool {
        let def = self.chart.rule(rule);
        self.chart.event_name(kind).is_some()
            && if def.global { self.chart.global_rules_for(kind) } else { self.chart.rules_for(def.source, kind) }
                .contains(&rule)
    }

    /// `Dodge #7`.
    pub(super) fn event_name(&self, life: &EventLife) -> String {
        format!("{} {}", self.chart.event_name(life.kind).unwrap_or_default(), life.id)
    }

    pub(super) fn event_obstacle(&self, rule: RuleId) -> Option<RankedReason> {
        let focus =
            self.focus.and_then(|(id, frame)| self.index.life(id, frame)).filter(|life| self.takes(rule, life.kind));
        if let Some(life) = focus {
            let Attempt::Failed(reason) = self.attempt(rule, life)? else { return None };
            return Some(reason.ranked(Relevance::Asked));
        }

        // Of the events that came last, the one that got furthest.
        const COMPARED: usize = 8;
        let since = self.index.known_since(self.frame).0;
        let taken: Vec<&NearestEvents> =
            self.nearest.iter().filter(|(kind, _)| self.takes(rule, **kind)).map(|(_, each)| each).collect();
        let latest = taken.iter().filter_map(|each| each.latest).max().filter(|&latest| latest >= since);
        let last =
            taken.iter().filter(|each| each.latest == latest).flat_map(|each| each.last.iter().rev().take(COMPARED));
        let last = BTreeSet::from_iter(last).into_iter().rev().take(COMPARED).map(|&index| &self.index.events[index]);
        let attempt = last.filter_map(|life| self.attempt(rule, life)).min_by_key(|attempt| match attempt {
            Attempt::Won => None,
            Attempt::Failed(reason) => Some(reason.cause),
        });
        let next = taken.iter().filter_map(|each| each.next).min().map(|index| &self.index.events[index]);
        let next = next.map(|life| self.link(format!("{} comes", self.event_name(life)), life.first(), Some(life.id)));
        let source = self.chart.rule(rule).source;
        let found = match (attempt, latest) {
            (Some(Attempt::Failed(reason)), Some(frame)) if self.is_fresh(frame) => {
                return Some(reason.ranked(Relevance::Attempt(Reverse(frame))));
            }
            (Some(Attempt::Won), Some(frame)) if frame == self.frame => return None,
            _ if !self.is_active(source) => {
                return Some(self.inactive(source, self.frame, "").ranked(Relevance::Remote));
            }
            // Another engine may not report its events at all.
            _ if !self.is_native() && self.index.events.is_empty() => return None,
            (Some(Attempt::Failed(before)), Some(frame)) => {
                let reason = Reason::new(
                    ReasonKind::NoEvent,
                    format!("{} since frame {frame}; {}", self.no_event(rule), before.text),
                );
                Reason { links: before.links, ..reason }
            }
            (_, Some(frame)) => {
                Reason::new(ReasonKind::NoEvent, format!("{} since frame {frame}", self.no_event(rule)))
                    .link(self.link("the last one", frame, None))
            }
            (_, None) => self.never_came(rule),
        };
        Some(found.and_links(next).ranked(Relevance::Idle))
    }

    fn no_event(&self, rule: RuleId) -> String {
        // An event that the machine raises shows only where it can be inferred.
        let come = if self.report.machine.engine == Engine::Inferred { "has been seen" } else { "has come" };
        match &self.chart.rule(rule).trigger {
            Trigger::On(names) if names.iter().all(|name| name != "*") => format!("no {} {come}", names.join(" or ")),
            Trigger::Done => self.unfinished(self.chart.rule(rule).source),
            _ => format!("no event {come}"),
        }
    }

    /// That a state has not finished, with the regions that have not.
    fn unfinished(&self, state: StateId) -> String {
        let (chart, snapshot) = (&*self.chart, &self.report.machine.snapshot);
        let is_done = |leaf, region| {
            let mut between = chart.lineage(leaf).skip(2).take_while(|&above| chart.contains(region, above));
            chart.state(leaf).kind == StateKind::Final && between.all(|above| chart.is_parallel(above))
        };
        let waits = |region| {
            let leaf = snapshot.leaves(chart).find(|&leaf| chart.contains(region, leaf) && !is_done(leaf, region))?;
            Some(format!("its region {} is still in {}", chart.state_name(region), chart.state_name(leaf)))
        };
        let regions: Vec<String> =
            chart.substates(state).filter(|_| chart.is_parallel(state)).filter_map(waits).take(4).collect();
        let because = if regions.is_empty() { String::new() } else { format!(" ({})", regions.join(", and ")) };
        format!("{} has not finished{because}", self.name(state))
    }

    fn never_came(&self, rule: RuleId) -> Reason {
        let def = self.chart.rule(rule);
        let text = match (self.index.known_since(self.frame), &def.trigger) {
            ((_, KnownSince::Whole), _) if self.report.machine.engine == Engine::Inferred => self.no_event(rule),
            ((_, KnownSince::Whole), Trigger::On(names)) if names.iter().all(|name| name != "*") => {
                format!("the event {} never came", names.join(" or "))
            }
            ((_, KnownSince::Whole), _) => self.no_event(rule),
            ((since, _), _) => {
                format!("{} since frame {since}, and the trace cannot tell of earlier ones", self.no_event(rule))
            }
        };
        let names = if let Trigger::On(names) = &def.trigger { &names[..] } else { &[] };
        let running = (0..self.chart.fixed_name_counts().0).map(EventKind::at).filter(|&kind| self.takes(rule, kind));
        let task = running
            .filter_map(|kind| self.chart.invoked_task(kind))
            .find(|task| self.report.invoked().any(|invoked| invoked == (task, Status::Running)));
        if let Some(task) = task {
            return Reason::new(ReasonKind::NoEvent, format!("the task {task} is still running"));
        }
        let misspelt = self.index.events.iter().rfind(|life| {
            (life.outcome == Outcome::Settled(Fate::Ignored)
                && life.first() <= self.frame
                && self.is_recent(life.first()))
                && self
                    .chart
                    .event_name(life.kind)
                    .is_some_and(|name| closest(name, names.iter().map(String::as_str)).is_some())
                && !self.chart.rules().any(|rule| self.takes(rule, life.kind))
        });
        Reason::new(ReasonKind::NoEvent, text).and_maybe(misspelt.map(|life| {
            let event = self.event_name(life);
            (
                format!("{event}, which no rule names, came in frame {}", life.first()),
                Some(self.link(event, life.first(), Some(life.id))),
            )
        }))
    }
}
