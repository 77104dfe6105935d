//! The inspector tells only states and context. This works out the route and the rules that fit them.

use statescope_core::def::StateKind;
use statescope_core::{Answer, Record, StateId};

use super::config::{Handler, Handlers};
use crate::build::GrowingChart;
use crate::build::RuleAttempt;

/// One step of an actor, seen from outside.
pub(super) struct Step<'a> {
    pub chart: &'a GrowingChart,
    pub handlers: &'a Handlers,
    pub event: &'a str,
    /// The active states, in chart order.
    pub before: &'a [StateId],
    pub after: &'a [StateId],
    pub context_changed: bool,
}

impl Step<'_> {
    /// Offers the event as XState does: in each region from the leaf up, until a state takes it.
    pub fn infer(&self) -> (Vec<(StateId, Answer)>, Vec<RuleAttempt>) {
        let (mut route, mut attempts, mut open) = (Vec::new(), Vec::new(), Vec::new());
        let mut taker = None;
        for next in self.before.iter().copied().map(Some).chain([None]) {
            while let Some(state) = open.pop_if(|state| !next.is_some_and(|next| self.chart.contains(*state, next))) {
                if taker.is_some_and(|taker| self.chart.contains(state, taker)) {
                    continue;
                }
                let took = self.ask(state, &mut attempts);
                taker = if took { Some(state) } else { taker };
                route.push((state, if took { Answer::Consumed } else { Answer::Ignored }));
            }
            open.extend(next);
        }
        (route, attempts)
    }

    fn ask(&self, state: StateId, attempts: &mut Vec<RuleAttempt>) -> bool {
        let all = self.handlers.get(&state).into_iter().flatten();
        let mut tried: Vec<&Handler> = all.filter(|handler| handler.answers(self.event)).collect();
        tried.truncate(tried.iter().position(|handler| handler.guard.is_none()).map_or(usize::MAX, |last| last + 1));
        let winner = (tried.iter().position(|handler| self.shows(state, handler)))
            .or_else(|| tried.iter().position(|handler| self.may_have_passed(state, handler)))
            .or_else(|| tried.iter().position(|handler| handler.guard.is_none()));
        for (index, handler) in tried.iter().enumerate().take(winner.map_or(usize::MAX, |winner| winner + 1)) {
            let holds = winner == Some(index);
            attempts.push(RuleAttempt {
                rule: handler.rule,
                check: Vec::from_iter(handler.guard.map(|guard| Record::Checked {
                    guard,
                    holds,
                    asker: statescope_core::Asker::Unknown,
                })),
                verdict: holds.then_some(Ok(())),
                reenters: handler.target.filter(|&target| handler.reenter && target == state),
            });
        }
        winner.is_some()
    }

    /// Whether the step ended as the rule would have left it.
    fn shows(&self, source: StateId, handler: &Handler) -> bool {
        match handler.target {
            Some(target) => self.after.contains(&target),
            None => self.context_changed && !self.moved(source),
        }
    }

    /// Whether the step can have gone through the rule's target without resting there.
    fn may_have_passed(&self, source: StateId, handler: &Handler) -> bool {
        let is_always = |handler: &Handler| handler.event.is_none();
        let goes_on = |target: StateId| {
            self.chart.kind(target) == StateKind::Final
                || self.handlers.get(&target).is_some_and(|handlers| handlers.iter().any(is_always))
        };
        self.moved(source) && handler.target.is_some_and(goes_on)
    }

    fn moved(&self, source: StateId) -> bool {
        let inside = |state: &&StateId| self.chart.contains(source, **state);
        !self.before.iter().filter(inside).eq(self.after.iter().filter(inside))
    }
}

impl Handler {
    fn answers(&self, event: &str) -> bool {
        self.event.as_deref().is_some_and(|pattern| match pattern.strip_suffix('*') {
            Some(start) => event.starts_with(start) || start.strip_suffix('.') == Some(event),
            None => pattern == event,
        })
    }
}
