//! The order in which events bubble and rules are polled. Machines run it, and readers of traces call it too.

use crate::chart::logic::DomainKind;
use crate::{Answer, Chart, RuleId, StateId};

/// What [`Chart::bubble`] needs of a machine.
pub trait Router {
    /// The deepest active state at or below `top` that is not inside a region of its own: a leaf, or a parallel state.
    fn innermost(&self, top: StateId) -> StateId;
    /// Offers the event to one state.
    fn ask(&mut self, state: StateId) -> Answer;
}

/// What [`Chart::poll`] needs of a machine.
pub trait Poller {
    /// Whether a state is active.
    fn is_active(&self, state: StateId) -> bool;
    /// Whether a rule's guard holds.
    fn guard_holds(&mut self, rule: RuleId) -> bool;
    /// The rule's guard holds, and its targets are active already.
    fn satisfied(&mut self, rule: RuleId);
    /// Makes the rule a candidate. Returns false for a pop that has nowhere to go.
    fn propose(&mut self, rule: RuleId) -> bool;
}

impl Chart {
    /// Takes an event from the leaves below `top` up to `top`, until a state answers. Returns the strongest answer.
    #[inline]
    pub fn bubble(&self, top: StateId, router: &mut impl Router) -> Answer {
        let mut state = router.innermost(top);
        if self.is_parallel(state) {
            match self.bubble_in_regions(state, router) {
                Answer::Ignored => {}
                answer => return answer,
            }
        }
        loop {
            match router.ask(state) {
                Answer::Ignored if state != top => state = self.row(state).parent,
                answer => return answer,
            }
        }
    }

    /// Every region gets the event.
    #[inline(never)]
    fn bubble_in_regions(&self, parallel: StateId, router: &mut impl Router) -> Answer {
        self.substates(parallel).map(|region| self.bubble(region, router)).max().unwrap_or(Answer::Ignored)
    }

    /// Tries one list of polled rules, up to the first that is satisfied or asks for a transition.
    ///
    /// A step polls the [global ones](Self::global_polled_rules), and then [each active state's](Self::polled_rules) in chart order.
    #[inline(always)]
    pub fn poll(&self, rules: &[RuleId], poller: &mut impl Poller) {
        for &rule in rules {
            if poller.guard_holds(rule) && self.take_polled(rule, poller) {
                break;
            }
        }
    }

    /// Returns whether the rule ends its list.
    #[inline(never)]
    fn take_polled(&self, rule: RuleId, poller: &mut impl Poller) -> bool {
        if self.is_satisfied(rule, |state| poller.is_active(state)) {
            poller.satisfied(rule);
            return true;
        }
        poller.propose(rule) && self.rules[rule.index()].domain_kind != DomainKind::Stay
    }
}
