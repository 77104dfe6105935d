//! What the trace cannot tell, and which data would.

use statescope_core::{Fate, RuleId};
use statescope_trace::{Engine, Frame, MachineId};

use super::index::{HistoryIndex, KnownSince, Occurrence};
use super::{Clause, Question, RankedReason, Reason, ReasonKind, Relevance, Why};
use crate::coverage::Unseen;
use crate::report::{FrameReport, Trial};
use crate::{Link, MachineAtFrame, Outcome, Trace};

impl Question<'_> {
    /// What more data would show of the frames before the machine is known.
    pub(super) fn missing_before(&self) -> Option<Clause> {
        let (frame, known_since) = self.index.known_since(self.frame);
        let (text, label) = match known_since {
            KnownSince::Whole => return None,
            KnownSince::Gap(cause) => {
                (format!("records are missing before frame {frame}, as {}", cause.describe()), "after the gap")
            }
            KnownSince::LargeFrame => {
                (format!("frame {frame} is so large that only its end was searched"), "the large frame")
            }
            KnownSince::Reloaded => {
                let text = format!("its chart was reloaded in frame {frame}, so ask again before that");
                return Some((text, Some(self.link("before the reload", frame.plus(-1), None))));
            }
            KnownSince::Attached => (format!("the game began to record it in frame {frame}"), "first recorded"),
            KnownSince::Joined if frame.plus(self.reach) <= self.frame => {
                (format!("frames before {frame} were not searched, so ask again there"), "ask again here")
            }
            KnownSince::Joined => (
                format!("it has nothing before frame {frame}, which a larger ring or a file would keep"),
                "the trace begins",
            ),
        };
        Some((text, Some(self.link(label, frame, None))))
    }

    /// What another engine's trace leaves out.
    pub(super) fn missing_detail(&self) -> Option<Reason> {
        let machine = Some(&self.report.machine).filter(|machine| !machine.engine.is_native())?;
        let text = "the trace cannot tell all causes, as another engine reports only what it chooses";
        let lacking = match (machine.engine, self.index.events.is_empty()) {
            (_, true) => "; lines for its events, candidates and guards' values would show the rest",
            (Engine::Inferred, false) if self.chart.rules().len() > 0 => "; its routes and winners here are inferred",
            (Engine::Inferred, false) => "; its definition did not arrive whole",
            (_, false) => "; lines for every candidate and guard's value would show the rest",
        };
        Some(Reason::new(ReasonKind::Unknown, format!("{text}{lacking}")))
    }

    /// A rule of another engine whose guard's result is unknown. `subject` says what may have tried it.
    pub(super) fn unsure(&self, rule: RuleId, result: Trial, subject: &str, link: Link) -> Reason {
        let text = match (result, self.chart.guard(rule)) {
            (Trial::NotTaken, Some(guard)) => format!(
                "{subject}, but the rule was not taken: either the guard `{}` was false, or another state took or \
                 forbade the event first",
                guard.text()
            ),
            (Trial::NotTaken, None) => format!("{subject}, but another state took or forbade the event first"),
            _ => format!("{subject}, and the trace cannot tell whether the rule was taken"),
        };
        Reason::new(ReasonKind::Unknown, text).link(link)
    }

    /// A rule that won in another engine, which has not reported its change of state since.
    pub(super) fn awaited_change(&self, rule: RuleId, frame: Frame, subject: &str, link: Link) -> Option<Reason> {
        let def = self.chart.rule(rule);
        let target = *def.targets.first().filter(|_| !self.is_native())?;
        let since = |occurrence| self.index.last(occurrence, self.frame).is_some_and(|last| last >= frame);
        let has_moved = since(Occurrence::Exited(def.source)) || since(Occurrence::Entered(target));
        if has_moved || self.is_active(target) || frame < self.index.known_since(self.frame).0 {
            return None;
        }
        let entry = self.index.next(Occurrence::Entered(target), self.frame).map(|entry| {
            let name = self.name(target);
            (format!("{name} is entered in frame {entry}"), Some(self.link(format!("{name} is entered"), entry, None)))
        });
        let text = format!("{subject} and the rule won, but its change of state is still to come");
        Some(Reason::new(ReasonKind::Queued, text).link(link).and_maybe(entry))
    }

    /// The rules that may have made a change in one of a frame's steps.
    pub(super) fn possible_rules(&self, report: &FrameReport, step: usize) -> Option<Clause> {
        // A change with no known cause has a step of its own.
        let unsure =
            report.candidates.iter().filter(|each| each.verdict.is_none() && step.wrapping_sub(each.step) <= 1);
        let rules: Vec<_> =
            unsure.filter_map(|each| Some(format!("`{}`", self.chart.describe_rule(each.rule()?)))).collect();
        let text = match &rules[..] {
            [] => return None,
            [only] => format!("the trace cannot tell whether {only} ran"),
            _ => format!("the trace cannot tell which of these ran: {}", rules.join(", ")),
        };
        Some((text, None))
    }

    /// The latest events that no known rule accounts for, as another engine's chart may lack the rule.
    pub(super) fn unexplained_events(&self, found: &[RankedReason], has_rules: bool) -> Vec<RankedReason> {
        let latest = self.index.events.iter().filter_map(|life| life.latest(self.frame)).max();
        let Some(report) = latest.filter(|&frame| self.is_fresh(frame)).and_then(|frame| self.index.report(frame))
        else {
            return Vec::new();
        };
        // What did lead there, before or after, is the best hint at the rule.
        let entered = Occurrence::Entered(self.state);
        let limits = [Some(self.frame), self.index.next(entered, self.frame)];
        let entries: Vec<_> =
            limits.into_iter().flatten().filter_map(|limit| self.last_state_change(entered, limit)).collect();
        let precedent = |kind| {
            entries.iter().filter(|entry| entry.report.frame != report.frame).find_map(|entry| {
                let mut events = entry.report.events.iter();
                let event = events.find(|event| Some(event.id) == entry.event() && event.kind == kind)?;
                let (name, frame) = (event.label(), entry.report.frame);
                let text = format!("{name} did in frame {frame} ({})", event.describe(entry.report.chart()));
                Some((text, Some(self.event_link(event, frame))))
            })
        };
        let links = found.iter().flat_map(|found| &found.reason.links);
        let events = report.events.iter().filter(|event| !links.clone().any(|link| link.event == Some(event.id)));
        events
            .filter_map(|event| {
                let (chart, frame, precedent) = (report.chart(), report.frame, precedent(event.kind));
                // With rules that lead there, only an event that took an unknown rule is in doubt.
let took_unknown_rule = event.tried.is_empty() && !matches!(event.outcome, Outcome::Settled(Fate::Ignored | Fate::Crashed | Fate::Stopped));
if has_rules && !took_unknown_rule && precedent.is_none() { return None; }
let route = event.route_words(chart);
                let route = if route.is_empty() { route } else { format!(" by the route {route}") };
                let (name, outcome) = (event.label(), event.describe(chart));
                let text = format!(
                    "{name} came in frame {frame}{route} ({outcome}), and the trace cannot tell whether it could have led there"
                );
                let reason = Reason::new(ReasonKind::Unknown, text).link(self.event_link(event, frame));
                (frame == self.frame || precedent.is_some()).then(|| reason.and_maybe(precedent).ranked(Relevance::Waiting))
            })
            .collect()
    }
}

impl HistoryIndex {
    /// The answer for a frame that does not show the machine.
    pub fn unseen(&self, trace: &Trace, machine: MachineId, frame: Frame) -> Why {
        let (first, frames) = (self.history.first(), trace.frames());
        let unseen = self.history.unseen().last();
        let name = first.map(|(_, machine, _)| &machine.name).or(unseen.and_then(|unseen| unseen.machine.as_ref()));
        let who = name.map_or("the machine", |name| name);
        let reason = |cause, text: String, label: &str, frame| {
            Reason::new(cause, text).link(Link::new(label, frame, machine, None))
        };
        let gone_by = unseen.and_then(|unseen| unseen.last).filter(|_| self.history.ends_unknown());
        let reason = match (self.history.moment(frame), gone_by, first, self.history.end()) {
            _ if frame < *frames.start() => {
                let text = format!(
                    "it begins at frame {}; a larger ring, or recording to a file, would keep earlier frames",
                    frames.start()
                );
                reason(ReasonKind::Unknown, text, "the trace begins", *frames.start())
            }
            _ if frame > *frames.end() => reason(
                ReasonKind::Unknown,
                format!("it ends at frame {}", frames.end()),
                "the trace ends",
                *frames.end(),
            ),
            (MachineAtFrame::Known(_), ..) => Reason::new(ReasonKind::Unknown, "its chart then has no such state"),
            (MachineAtFrame::Unknown(Unseen { first: from, last, cause, .. }), ..) => {
                let until = last.map(|last| format!(" until frame {last}")).unwrap_or_default();
                let text = format!("records are missing from frame {from}{until}, as {}", cause.describe());
                let back = last.map(|last| Link::new("known again", last, machine, None));
                reason(ReasonKind::Unknown, text, "the gap", from.max(*frames.start())).and_links(back)
            }
            (_, Some(end), ..) if end <= frame => {
                reason(ReasonKind::NotRunning, format!("it was destroyed by frame {end}"), "destroyed", end)
            }
            (.., Some(end)) if end < frame => {
                reason(ReasonKind::NotRunning, format!("it was destroyed in frame {end}"), "destroyed", end)
            }
            (_, _, Some((first, arrived, _)), _) if frame < first && arrived.snapshot.active.is_empty() => {
                reason(ReasonKind::NotRunning, format!("it is created in frame {first}"), "created", first)
            }
            (_, _, Some((first, ..)), _) if frame < first => {
                reason(ReasonKind::Unknown, format!("it first shows {who} in frame {first}"), "first shown", first)
            }
            _ => Reason::new(ReasonKind::Unknown, "it does not show that machine near that frame"),
        };
        match reason.cause {
            ReasonKind::NotRunning => {
                Why::new(Some(false), format!("{who} does not exist in frame {frame}"), vec![reason])
            }
            _ => Why::new(None, format!("The trace cannot tell where {who} is in frame {frame}"), vec![reason]),
        }
    }
}
