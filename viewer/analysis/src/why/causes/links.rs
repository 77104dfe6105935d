//! From one thing that happened to its cause.

use std::rc::Rc;

use statescope_core::{EventId, Origin, StateId};
use statescope_trace::Frame;

use super::writes::{self, WriteRun};
use super::{Cause, CauseFinder};
use crate::report::{Author, FrameReport};
use crate::why::index::HistoryIndex;
use crate::why::present::StateChange;

/// What is to be explained next.
pub(super) enum Next {
    Writes(WriteRun),
    /// An event that a machine had in a frame.
    Event(Rc<HistoryIndex>, EventId, Frame),
    /// The winner of a round.
    Winner(Rc<HistoryIndex>, StateChange),
}

type Explained = (Cause, Option<Next>);

impl CauseFinder<'_> {
    pub(super) fn explain(&mut self, next: Next) -> Option<Explained> {
        match next {
            Next::Writes(run) => Some(self.explain_writes(&run)),
            Next::Event(index, id, frame) => self.explain_event(&index, id, frame),
            Next::Winner(index, step) => Some(self.explain_winner(index, &step)),
        }
    }

    /// `Died #3 from minion 2`.
    fn event_words(&self, report: &FrameReport, id: EventId) -> String {
        let Some(event) = report.events.iter().find(|event| event.id == id) else { return id.to_string() };
        let sender = event.sender.map(|sender| self.messages.entities.name(sender.entity, report.frame));
        format!("{}{}", event.label(), sender.map(|name| format!(" from {name}")).unwrap_or_default())
    }

    /// Who did something and for which event, and what to explain of that.
    fn author(
        &self,
        index: &Rc<HistoryIndex>,
        report: &Rc<FrameReport>,
        by: Author,
    ) -> (String, Option<EventId>, Option<Next>) {
        let who = by.origin.describe(report.chart());
        let round = by.round.filter(|_| by.origin != Origin::Load);
        let step = round.and_then(|round| StateChange::within(report, round, by.origin, StateId::ROOT));
        // A rule's own words say all of its winning, unless it had a guard.
        let is_plain_rule =
            |step: &&StateChange| matches!(by.origin, Origin::Rule(_)) && step.deciding_vars().is_empty();
        match by.event.or_else(|| step.as_ref().filter(is_plain_rule)?.event()) {
            Some(id) => {
                let words = format!("{who}, for {}", self.event_words(report, id));
                (words, Some(id), Some(Next::Event(Rc::clone(index), id, report.frame)))
            }
            None => (who, None, step.map(|step| Next::Winner(Rc::clone(index), step))),
        }
    }

    fn explain_writes(&self, WriteRun { index, report, write, first, count }: &WriteRun) -> Explained {
        let (who, event, next) = self.author(index, report, write.by);
        let often =
            if *count > 1 { format!(", the last of {count} writes since frame {first}") } else { String::new() };
        let name = report.chart().var_name(write.var);
        (Cause::new(report, event, format!("{name} went from {} to {}, by {who}{often}", write.from, write.to)), next)
    }

    fn explain_winner(&self, index: Rc<HistoryIndex>, step: &StateChange) -> Explained {
        let report = &step.report;
        let values =
            step.winner().and_then(|winner| winner.guard.as_ref()).map(|guard| format!(", as {}", guard.values()));
        let verb = if step.winner().is_some() { "won" } else { "did that" };
        let text = format!("{} {verb}{}", step.describe_cause(), values.unwrap_or_default());
        let last_write = || {
            let runs = step
                .deciding_vars()
                .into_iter()
                .flat_map(|var| writes::latest(&index, var, report.frame, step.index, 1));
            runs.max_by_key(|run| (run.report.frame, run.write.rounds_before)).map(Next::Writes)
        };
        let next = step.event().map(|id| Next::Event(Rc::clone(&index), id, report.frame)).or_else(last_write);
        (Cause::new(report, step.event(), text), next)
    }

    fn explain_event(&mut self, index: &Rc<HistoryIndex>, id: EventId, frame: Frame) -> Option<Explained> {
        let report = index.report(index.life(id, frame)?.sent?)?;
        let label = report.events.iter().find(|event| event.id == id)?.label();
        let Some(message) =
            self.messages.arrival(report.machine.id, id, report.frame).filter(|message| message.ended == report.frame)
        else {
            let sent = report.sent.iter().rfind(|sent| sent.id == id && sent.by.origin != Origin::Unknown)?;
            let (who, _, next) = self.author(index, &report, sent.by);
            let verb = if sent.scheduled {
                "scheduled"
            } else if sent.raised {
                "raised"
            } else {
                "sent"
            };
            return Some((Cause::new(&report, Some(id), format!("{label} was {verb} by {who}")), next));
        };
        let Some((machine, name)) = self.messages.sender(message).cloned() else {
            let text =
                format!("{label} is from {}, which is no machine of this trace", self.messages.sender_name(message));
            return Some((Cause::new(&report, Some(id), text), None));
        };
        let sender = self.index_of(machine, message.sent)?;
        let Some(sending) = sender.report(message.sent) else {
            let text = format!("{label} is from {name}, which the trace does not show in that frame");
            return Some((Cause::new(&report, Some(id), text), None));
        };
        if let Some(posted) = sending.posted.iter().find(|posted| posted.no == message.no) {
            let (who, event, next) = self.author(&sender, &sending, posted.by);
            return Some((Cause::new(&sending, event, format!("{name} sent it, by {who}")), next));
        }
        let chart = sending.chart();
        let leaves: Vec<String> =
            sending.machine.snapshot.leaves(chart).take(4).map(|leaf| chart.short_path(leaf)).collect();
        let place = if leaves.is_empty() { String::new() } else { format!(", which was in {}", leaves.join(", ")) };
        Some((Cause::new(&sending, None, format!("it was sent in the name of {name}{place}")), None))
    }
}
