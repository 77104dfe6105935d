//! Why an event did not take the route, or find the consumer, that was expected.

use statescope_core::{Answer, StateId};

use super::{Question, Reason, ReasonKind, Why};
use crate::expect::{Match, Mismatch};
use crate::report::{EventReport, FrameReport, Trial};

impl Question<'_> {
    pub(super) fn route(&self, mismatch: &Mismatch) -> Why {
        let life = self.focus.and_then(|(id, frame)| self.index.life(id, frame));
        let event = life.map_or_else(|| "the event".to_owned(), |life| self.event_name(life));
        // A route is that of the first offer, and a consumer that of the last.
        let stages = life.map(|life| self.index.stages(life, life.last())).unwrap_or_default();
        let mut offers = stages
            .iter()
            .flat_map(|(report, events)| events.iter().filter(|event| event.offered).map(move |event| (report, event)));
        let offer = if mismatch.of_consumer { offers.next_back() } else { offers.next() };

        let missing = mismatch.levels.iter().find(|(_, how)| *how == Match::Missing).map(|(state, _)| *state);
        let state =
            if mismatch.of_consumer { mismatch.wanted } else { missing.or(mismatch.wanted) }.unwrap_or_default();
        let claim = match (mismatch.of_consumer, missing) {
            (true, _) => format!("{} did not consume {event}", self.name(state)),
            (false, Some(_)) => format!("The route lacks {}", self.name(state)),
            (false, None) => format!("The route of {event} has more states than expected"),
        };
        let reason = match offer {
            Some((report, offer)) if offer.route.iter().any(|(visited, _)| *visited == state) => {
                Some(self.passed_on(state, report, offer))
            }
            Some((report, offer)) => Some(self.stopped_before(state, report, offer)),
            None => life.and_then(|life| self.waiting(life)),
        };
        let reason =
            reason.unwrap_or_else(|| Reason::new(ReasonKind::Unknown, "the trace cannot tell what became of it"));
        Why::new(None, claim, [reason].into_iter().chain(self.missing_detail()).collect())
    }

    /// What a state did with an event that reached it.
    fn passed_on(&self, state: StateId, report: &FrameReport, event: &EventReport) -> Reason {
        let reached = format!("it reached {} in frame {}", self.name(state), report.frame);
        let link = self.event_link(event, report.frame);
        let answer = event.route.iter().find(|(visited, _)| *visited == state).map(|(_, answer)| *answer);
        let (cause, text) = match (answer, event.tried_at(&self.chart, Some(state)).next()) {
            (Some(Answer::Consumed), _) => {
                let route = event.route_words(&self.chart);
                (ReasonKind::ConsumedFirst, format!("{reached}, which consumed it, but by the route {route}"))
            }
            (_, Some(tried)) if tried.result == Trial::Refused => {
                return self
                    .refusal(tried.rule, tried.guard.as_ref(), &reached, link)
                    .of_rule(&self.chart, Some(tried.rule));
            }
            (_, Some(_)) => return Reason::nothing_to_pop(&reached).link(link),
            (Some(Answer::Pending), _) => (ReasonKind::Held, format!("{reached}, which only held it")),
            _ if self.is_native() => (ReasonKind::NoRule, format!("{reached}, which has no rule for {}", event.name)),
            _ => (ReasonKind::Unknown, format!("{reached}, which ignored it")),
        };
        Reason::new(cause, text).link(link)
    }
}
