//! Events from other machines that would have mattered, and did not arrive.

use std::cmp::Reverse;

use statescope_core::def::Trigger;
use statescope_core::{RuleId, VarId};

use super::index::Occurrence;
use super::{Lead, Question, RankedReason, Reason, ReasonKind, Relevance};
use crate::messages::{Message, MessageFate};
use crate::{Link, names};

impl Question<'_> {
    /// The events of this stay that the rule waits for, or that would have written a variable of its false guard.
    pub(super) fn undelivered(&self, rule: RuleId, obstacle: &RankedReason) -> Option<RankedReason> {
        let (log, reason) = (self.messages, &obstacle.reason);
        let waits_for_event = reason.cause == ReasonKind::NoEvent;
        let matters = |message: &Message| {
            let writes =
                |lead: &Lead| matches!(*lead, Lead::Variable(var, _) if self.is_written_on(var, message.name()));
            let is_awaited = || self.chart.known_event(message.name()).is_some_and(|kind| self.takes(rule, kind));
            if waits_for_event { is_awaited() } else { reason.leads.iter().any(writes) }
        };
        // One for an absent or unknown entity may have been meant for this machine, and so may one for its predecessor.
        let entity = self.report.machine.snapshot.memory.entity();
        let created = entity.and_then(|entity| log.entities.since(entity, self.frame));
        let is_for_it = |message: &Message| {
            log.receiver(message).is_none_or(|machine| machine == self.report.machine.id)
                || log.destroyed_receiver(message).is_some_and(|(_, destroyed)| Some(destroyed) <= created)
        };
        let is_missing = |message: &Message| {
            log.failure(message).is_some() || message.fate == MessageFate::Waiting || message.ended > self.frame
        };
        let since = self.index.last(Occurrence::Entered(self.chart.rule(rule).source), self.frame).unwrap_or_default();
        let sent = log.sent_in(since..=self.frame).iter().filter(|_| waits_for_event || !reason.leads.is_empty());
        let missing: Vec<&Message> =
            sent.filter(|message| is_missing(message) && is_for_it(message) && matters(message)).collect();
        let (&last, earlier) = missing.split_last()?;

        let (event, who) = (last.name(), log.sender_name(last));
        let fate = log.failure(last).filter(|_| last.ended <= self.frame).unwrap_or("had not been delivered yet");
        let more =
            if earlier.is_empty() { String::new() } else { format!(", and {} more did not arrive", earlier.len()) };
        let receiver = log.destroyed_receiver(last);
        let receiver =
            receiver.map(|(name, frame)| format!(" (it was for {name}, which was destroyed in frame {frame})"));
        let text = format!("the {event} of {who} in frame {} {fate}{}{more}", last.sent, receiver.unwrap_or_default());
        let links = missing.iter().rev().take(3).filter_map(|message| {
            let (sender, name) = log.sender(message)?;
            Some(Link::new(format!("{name} sends {}", message.name()), message.sent, *sender, None))
        });
        let rank = if waits_for_event { Relevance::Attempt(Reverse(last.sent)) } else { obstacle.rank };
        let advice = log.failure(last).and(last.fate.advice());
        Some(Reason { advice, ..Reason::new(ReasonKind::Undelivered, text) }.and_links(links).ranked(rank))
    }

    /// Whether a rule for an event of this name writes the variable, or code did so last for such an event.
    fn is_written_on(&self, var: VarId, event: &str) -> bool {
        let by_rule = self.chart.rules().map(|rule| self.chart.rule(rule)).any(|def| {
            matches!(&def.trigger, Trigger::On(events) if events.iter().any(|name| name == event))
                && names::sets(&def.actions, self.chart.var_name(var))
        });
        let last = || self.index.report(self.index.last(Occurrence::Set(var), self.frame)?);
        by_rule
            || last().is_some_and(|report| report.events.iter().any(|offered| offered.offered && offered.name == event))
    }
}
