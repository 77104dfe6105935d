//! What the trace cannot tell, and which data would.

use statescope_trace::{Engine, Frame, MachineId};

use super::index::{HistoryIndex, KnownSince, Occurrence};
use super::{Clause, Question, RankedReason, Reason, ReasonKind, Relevance, Why};
use crate::{Link, MachineAtFrame, Trace};

impl Question<'_> {
    /// What more data would show of the frames before the machine is known.
    pub(super) fn missing_before(&self) -> Option<Clause> {
        let (frame, known_since) = self.index.known_since(self.frame);
        let (text, label) = match known_since {
            KnownSince::Whole => return None,
            KnownSince::SinceGap => (
                format!("records are missing before frame {frame}, which a lossless recording would show"),
                "after the gap",
            ),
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
            (_, false) => "; lines for every candidate and guard's value would show the rest",
        };
        Some(Reason::new(ReasonKind::Unknown, format!("{text}{lacking}")))
    }

    /// The latest events that no known rule accounts for, as another engine's chart may lack the rule.
    pub(super) fn unexplained_events(&self, found: &[RankedReason]) -> Vec<RankedReason> {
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
        let who = first.map_or("the machine", |(_, machine)| &machine.name);
        let reason = |cause, text: String, label: &str, frame| {
            Reason::new(cause, text).link(Link::new(label, frame, machine, None))
        };
        let gap = self.history.gaps().rfind(|(from, _)| *from <= frame);
        let reason = match (self.history.moment(frame), gap, first, self.history.end()) {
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
            (MachineAtFrame::AfterGap, Some((from, back)), ..) => {
                let until = back.map(|back| format!(" until frame {back}")).unwrap_or_default();
                let text =
                    format!("records are missing from frame {from}{until}; a lossless recording would show them");
                let back = back.map(|back| Link::new("known again", back, machine, None));
                reason(ReasonKind::Unknown, text, "the gap", from).and_links(back)
            }
            (.., Some(end)) if end < frame => {
                reason(ReasonKind::NotRunning, format!("it was destroyed in frame {end}"), "destroyed", end)
            }
            (_, _, Some((first, arrived)), _) if frame < first && arrived.snapshot.active.is_empty() => {
                reason(ReasonKind::NotRunning, format!("it is created in frame {first}"), "created", first)
            }
            (_, _, Some((first, _)), _) if frame < first => {
                reason(ReasonKind::Unknown, format!("it first tells of {who} in frame {first}"), "first told of", first)
            }
            _ => Reason::new(ReasonKind::Unknown, "it does not tell of that machine near that frame"),
        };
        match reason.cause {
            ReasonKind::NotRunning => {
                Why::new(Some(false), format!("{who} does not exist in frame {frame}"), vec![reason])
            }
            _ => Why::new(None, format!("The trace cannot tell where {who} is in frame {frame}"), vec![reason]),
        }
    }
}
