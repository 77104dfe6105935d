//! How a machine came to be somewhere else.

use std::cmp::Reverse;

use statescope_core::{Depth, StateId};

use super::entry_plan::EnteredVia;
use super::index::Occurrence;
use super::present::StateChange;
use super::{Question, RankedReason, Reason, ReasonKind, Relevance};

impl Question<'_> {
    /// How the state was last left.
    pub(super) fn last_exit(&self) -> Option<RankedReason> {
        let exit = self.last_state_change(Occurrence::Exited(self.state), self.frame)?;
        let (frame, link) =
            (exit.report.frame, self.link(format!("{} exits", self.name(self.state)), exit.report.frame, exit.event()));
        let entry =
            self.last_state_change(Occurrence::Entered(self.state), frame).filter(|entry| entry.report.frame == frame);
        let values =
            exit.winner().and_then(|winner| winner.guard.as_ref()).map(|guard| format!(", as {}", guard.values()));
        let by = format!("{}{}", exit.describe_cause(), values.unwrap_or_default());
        let (reason, is_attempt) = match entry {
            Some(entry) => {
                let span = if entry.round().step == exit.round().step { "chain" } else { "frame" };
                let text = format!(
                    "{} entered it in frame {frame}, but it was left again in the same {span} by {by}",
                    entry.describe_cause()
                );
                (Reason::new(ReasonKind::PassedThrough, text), self.is_recent(frame))
            }
            None => {
                (Reason::new(ReasonKind::Left, format!("it was left in frame {frame} by {by}")), frame == self.frame)
            }
        };
        let reason = reason.link(link).of_rule(&self.chart, exit.rule()).and_maybe(self.timer_not_restarted(&exit));
        Some(reason.ranked(match () {
            () if self.focus.is_some_and(|(_, from)| from <= frame) && is_attempt => Relevance::Asked,
            () if is_attempt => Relevance::Attempt(Reverse(frame)),
            () if self.is_recent(frame) || !self.is_native() => Relevance::Recent,
            () => Relevance::Remote,
        }))
    }

    /// The deepest active parent of the state chose another child, and no target told it to.
    pub(super) fn other_child_chosen(&self) -> Option<RankedReason> {
        let chart = &*self.chart;
        let parent = chart.lineage(self.state).find(|&above| self.is_active(above))?;
        let chosen = chart.substates(parent).find(|&child| self.is_active(child))?;
        let entry = self.last_state_change(Occurrence::Entered(chosen), self.frame)?;
        let (frame, way) = (entry.report.frame, entry.way()?);
        let mut text = format!(
            "{} led to {} in frame {frame}, through {}",
            entry.describe_cause(),
            self.name(chosen),
            way.describe(chart)?
        );

        let exit = self.last_state_change(Occurrence::Exited(self.state), frame);
        let shallow = self.too_shallow(parent, &entry);
        if let Some(above) = shallow {
            let when = exit.as_ref().map(|exit| format!(" in frame {}", exit.report.frame)).unwrap_or_default();
            text = format!(
                "it was there when {} exited{when}, but that state's history is shallow, so {} restored only {} in frame {frame}, \
                 which started again at {}; deep history would restore {}",
                self.name(above),
                entry.describe_cause(),
                self.name(parent),
                self.name(chosen),
                self.name(self.state),
            );
        }
        let mut reason = Reason::new(ReasonKind::Diverted, text).link(self.link(
            format!("{} is entered", self.name(chosen)),
            frame,
            entry.event(),
        ));
        reason.links.extend(
            exit.filter(|_| shallow.is_some())
                .map(|exit| self.link(format!("{} exits", self.name(self.state)), exit.report.frame, None)),
        );
        let reason = reason.of_rule(chart, entry.rule());

        let surprising = shallow.is_some() || !matches!(way, EnteredVia::Initial(_));
        let by_focus = self.focus.is_some_and(|(id, _)| entry.event() == Some(id));
        match () {
            () if by_focus => Some(reason.ranked(Relevance::Asked)),
            () if entry.round().starts_or_stops() => (frame == self.frame).then(|| reason.ranked(Relevance::Remote)),
            () if frame == self.frame || surprising && self.is_recent(frame) => {
                Some(reason.ranked(Relevance::Attempt(Reverse(frame))))
            }
            () if shallow.is_some() => Some(reason.ranked(Relevance::Waiting)),
            () if self.is_recent(frame) => Some(reason.ranked(Relevance::Recent)),
            () => surprising.then(|| reason.ranked(Relevance::Idle)),
        }
    }

    /// The usual mistake with history: the state was active when one above it exited, which remembers too little.
    fn too_shallow(&self, parent: StateId, entry: &StateChange) -> Option<StateId> {
        let by = entry.round().entry_of(parent)?;
        let way = StateChange { state: parent, report: entry.report.clone(), index: entry.index, by }.way();
        let Some(EnteredVia::History(above, Depth::Shallow)) = way else { return None };
        let leaves = entry.report.machine.snapshot.memory.remembered(above)?;
        leaves.iter().any(|&leaf| self.chart.contains(self.state, leaf)).then_some(above)
    }
}
