//! Decides which candidates win.

use super::step::Step;
use super::work::{Candidate, Cause, Claim, Goal, Move, Offer, Work};
use crate::chart::logic::RuleLogic;
use crate::def::StackOp;
use crate::{EventId, Host, Loss, Nanos, Observer, Record, RuleId, StateId, limits};

#[inline]
fn sort(candidates: &mut [Candidate]) {
    if candidates.len() > 1 {
        candidates
            .sort_unstable_by_key(|candidate| (candidate.rank, candidate.no, candidate.cause != Cause::Satisfied));
    }
}

impl<H: Host, O: Observer> Step<'_, H, O> {
    /// Runs the candidates from `first` on, which are one event's reactions, and returns the first.
    #[inline]
    pub fn react(&mut self, work: &mut Work, first: usize, event: EventId) -> Option<Goal> {
        sort(&mut work.candidates[first..]);
        for candidate in &work.candidates[first..] {
            self.emit(Record::Won { no: candidate.no });
            self.run_actions(candidate.goal, Some(event));
        }
        let goal = work.candidates.get(first).map(|reaction| reaction.goal);
        work.candidates.truncate(first);
        goal
    }

    #[inline]
    pub fn run_actions(&mut self, goal: Goal, event: Option<EventId>) {
        if let Goal::Rule(rule) = goal {
            let logic = &self.scribe.chart.rules[rule.index()];
            self.act(&logic.actions, logic.source, event);
        }
    }

    /// Arbitrates and hops. Returns the first winner, if any candidate won.
    #[inline]
    pub fn decide(&mut self, work: &mut Work) -> Option<Goal> {
        if work.candidates.is_empty() { None } else { self.decide_among(work) }
    }

    fn decide_among(&mut self, work: &mut Work) -> Option<Goal> {
        if let [ref only @ Candidate { goal: goal @ Goal::Rule(rule), domain: Some(_), .. }] = work.candidates[..]
            && let rule @ RuleLogic { direct: true, .. } = &self.scribe.chart.rules[rule.index()]
        {
            let (event, early) = self.win(&mut work.offers, only);
            work.candidates.clear();
            self.hop_directly(rule, event, early);
            return Some(goal);
        }
        self.arbitrate(work);
        self.hop(work);
        let first = work.candidates.first().map(|winner| winner.goal);
        work.candidates.clear();
        first
    }

    /// Leaves only the winners among the candidates, and lists their moves.
    #[inline]
    fn arbitrate(&mut self, work: &mut Work) {
        let contested = work.candidates.len() > 1;
        if contested {
            sort(&mut work.candidates);
            work.claims.clear();
            work.claims.resize(self.scribe.live.slots.len(), Claim::default());
        }
        work.moves.clear();
        let (mut winners, mut pushes) = (0, 0);
        for index in 0..work.candidates.len() {
            let candidate = work.candidates[index];
            if candidate.cause == Cause::Satisfied {
                self.keep_targets(work, candidate.goal.rule().filter(|_| contested));
            } else if let Some(why) = self.obstacle(work, &candidate, contested, &mut pushes) {
                self.emit(Record::Lost { no: candidate.no, why });
                if let (Cause::Offer(offer), Loss::Locked(_)) = (candidate.cause, why) {
                    work.offers[usize::from(offer)].locked = true;
                }
            } else {
                let (event, early) = self.win(&mut work.offers, &candidate);
                if let Some(domain) = candidate.domain {
                    let claimed = if contested { self.scribe.chart.row(domain).inner_slots() } else { 0..0 };
                    work.claims[claimed].iter_mut().for_each(|claim| claim.exited_by = Some(candidate.no));
                    work.moves.push(Move { domain, goal: candidate.goal, event, early, entries: 0..0 });
                }
                work.candidates[winners] = candidate;
                winners += 1;
            }
        }
        work.candidates.truncate(winners);
    }

    #[inline(never)]
    fn keep_targets(&self, work: &mut Work, rule: Option<RuleId>) {
        let chart = self.scribe.chart;
        for &target in rule.iter().flat_map(|&rule| &chart.rule(rule).targets) {
            let claim = &mut work.claims[usize::from(chart.row(chart.stands_for(target)).slot)];
            claim.kept_by = claim.kept_by.or(rule);
        }
    }

    /// `pushes` counts the pushes that have won in this round.
    #[inline]
    fn obstacle(&mut self, work: &Work, candidate: &Candidate, contested: bool, pushes: &mut usize) -> Option<Loss> {
        let chart = self.scribe.chart;
        let exits = chart.row(candidate.domain?).inner_slots();
        if contested {
            let claims = &work.claims[exits.clone()];
            if let Some(winner) = claims.iter().find_map(|claim| claim.exited_by) {
                return Some(Loss::Outranked(winner));
            }
            if let Some(rule) = claims.iter().find_map(|claim| claim.kept_by).filter(|_| candidate.cause == Cause::Poll)
            {
                return Some(Loss::Satisfied(rule));
            }
        }
        if chart.uses.locks
            && !candidate.rank.ignores_locks()
            && let Some(state) = self.locked(exits)
        {
            return Some(Loss::Locked(state));
        }
        if chart.uses.memories
            && candidate.goal.rule().is_some_and(|rule| chart.rules[rule.index()].stack == Some(StackOp::Push))
        {
            if self.memory().stack.len() + *pushes >= limits::STACK {
                return Some(Loss::StackFull);
            }
            *pushes += 1;
        }
        None
    }

    #[inline(never)]
    fn locked(&mut self, slots: std::ops::Range<usize>) -> Option<StateId> {
        let chart = self.scribe.chart;
        slots.rev().find_map(|slot| {
            let state = self.scribe.live.slots[slot].occupant()?;
            self.holds(chart.lock(state)?, state, None).then_some(state)
        })
    }

    /// Returns the winner's event, and how long before now the states that it enters count from.
    #[inline(always)]
    fn win(&mut self, offers: &mut [Offer], candidate: &Candidate) -> (Option<EventId>, Nanos) {
        self.emit(Record::Won { no: candidate.no });
        let exits = candidate.domain.map_or(0..0, |domain| self.scribe.chart.row(domain).inner_slots());
        match (candidate.cause, candidate.goal) {
            (Cause::Offer(offer), _) => {
                let offer = &mut offers[usize::from(offer)];
                offer.effective = true;
                offer.moved |= !exits.is_empty();
                (Some(offer.id), Nanos::ZERO)
            }
            (Cause::Timer(timer), Goal::Rule(rule)) => (None, self.win_timer(rule, timer, &exits)),
            _ => (None, Nanos::ZERO),
        }
    }

    #[inline(never)]
    fn win_timer(&mut self, rule: RuleId, timer: u8, exits: &std::ops::Range<usize>) -> Nanos {
        let chart = self.scribe.chart;
        let source = chart.rules[rule.index()].source;
        if !exits.contains(&chart.row(source).slot.into()) {
            self.spend(source, timer);
        }
        let overdue =
            self.scribe.live.elapsed(chart, source) - chart.logic[source.index()].timers[usize::from(timer)].delay;
        if overdue < self.dt { overdue } else { Nanos::ZERO }
    }
}
