//! Decides which candidates win.

use super::scratch::{Candidate, CandidateGoal, CandidateSource, Claim, OfferedEvent, PlannedTransition, Scratch};
use super::step::Step;
use crate::chart::logic::RuleLogic;
use crate::def::StackOp;
use crate::{Asker, EventId, Host, Loss, Observer, Origin, Record, RuleId, StateId, limits};

#[inline]
fn sort(candidates: &mut [Candidate]) {
    if candidates.len() > 1 {
        candidates.sort_unstable_by_key(|candidate| {
            (candidate.rank, candidate.no, candidate.cause != CandidateSource::Satisfied)
        });
    }
}

impl<H: Host, O: Observer> Step<'_, H, O> {
    /// Runs the candidates from `first` on, which are one event's reactions, and returns the first.
    #[inline]
    pub fn react(&mut self, scratch: &mut Scratch, first: usize, event: EventId) -> Option<CandidateGoal> {
        sort(&mut scratch.candidates[first..]);
        for candidate in &scratch.candidates[first..] {
            self.emit(Record::Won { no: candidate.no });
            self.run_actions(candidate.goal, Some(event));
        }
        let goal = scratch.candidates.get(first).map(|reaction| reaction.goal);
        scratch.candidates.truncate(first);
        goal
    }

    #[inline]
    pub fn run_actions(&mut self, goal: CandidateGoal, event: Option<EventId>) {
        if let CandidateGoal::Rule(rule) = goal {
            let logic = &self.writer.chart.rules[rule.index()];
            self.act(&logic.actions, Origin::Rule(rule), logic.source, event);
        }
    }

    /// Arbitrates, and executes the winners. Returns the first winner, if any candidate won.
    #[inline]
    pub fn decide(&mut self, scratch: &mut Scratch) -> Option<CandidateGoal> {
        if scratch.candidates.is_empty() { None } else { self.decide_among(scratch) }
    }

    fn decide_among(&mut self, scratch: &mut Scratch) -> Option<CandidateGoal> {
        if let [ref only @ Candidate { goal: goal @ CandidateGoal::Rule(rule), domain: Some(_), .. }] =
            scratch.candidates[..]
            && let rule @ RuleLogic { direct: true, .. } = &self.writer.chart.rules[rule.index()]
        {
            self.early = self.early_of(scratch, only.cause, self.early);
            let event = self.win(&mut scratch.offers, only);
            scratch.candidates.clear();
            self.execute_direct(rule, event);
            return Some(goal);
        }
        self.arbitrate(scratch);
        self.execute_transitions(scratch);
        let first = scratch.candidates.first().map(|winner| winner.goal);
        scratch.candidates.clear();
        first
    }

    /// Leaves only the winners among the candidates, and lists their moves.
    #[inline]
    fn arbitrate(&mut self, scratch: &mut Scratch) {
        let contested = scratch.candidates.len() > 1;
        if contested {
            sort(&mut scratch.candidates);
            scratch.claims.clear();
            scratch.claims.resize(self.writer.data.slots.len(), Claim::default());
        }
        scratch.moves.clear();
        let (mut winners, mut pushes) = (0, 0);
        for index in 0..scratch.candidates.len() {
            let candidate = scratch.candidates[index];
            if candidate.cause == CandidateSource::Satisfied {
                self.keep_targets(scratch, candidate.goal.rule().filter(|_| contested));
            } else if let Some(why) = self.obstacle(scratch, &candidate, contested, &mut pushes) {
                self.emit(Record::Lost { no: candidate.no, why });
                if let (CandidateSource::Offer(offer), Loss::Locked(_)) = (candidate.cause, why) {
                    scratch.offers[usize::from(offer)].locked = true;
                }
            } else {
                let event = self.win(&mut scratch.offers, &candidate);
                let early = self.early_of(scratch, candidate.cause, self.early);
                if let Some(domain) = candidate.domain {
                    let claimed = if contested { self.writer.chart.row(domain).inner_slots() } else { 0..0 };
                    scratch.claims[claimed].iter_mut().for_each(|claim| claim.exited_by = Some(candidate.no));
                    scratch.moves.push(PlannedTransition { domain, goal: candidate.goal, event, early, entries: 0..0 });
                }
                scratch.candidates[winners] = candidate;
                winners += 1;
            }
        }
        scratch.candidates.truncate(winners);
    }

    #[inline(never)]
    fn keep_targets(&self, scratch: &mut Scratch, rule: Option<RuleId>) {
        let chart = self.writer.chart;
        for &target in rule.iter().flat_map(|&rule| &chart.rule(rule).targets) {
            let claim = &mut scratch.claims[usize::from(chart.row(chart.stands_for(target)).slot)];
            claim.kept_by = claim.kept_by.or(rule);
        }
    }

    /// `pushes` counts the pushes that have won in this round.
    #[inline]
    fn obstacle(
        &mut self,
        scratch: &Scratch,
        candidate: &Candidate,
        contested: bool,
        pushes: &mut usize,
    ) -> Option<Loss> {
        let chart = self.writer.chart;
        let exits = chart.row(candidate.domain?).inner_slots();
        if contested {
            let claims = &scratch.claims[exits.clone()];
            if let Some(winner) = claims.iter().find_map(|claim| claim.exited_by) {
                return Some(Loss::Outranked(winner));
            }
            if let Some(rule) =
                claims.iter().find_map(|claim| claim.kept_by).filter(|_| candidate.cause == CandidateSource::Poll)
            {
                return Some(Loss::Satisfied(rule));
            }
        }
        if chart.features.locks
            && !candidate.rank.ignores_locks()
            && let Some(state) = self.locked(exits)
        {
            return Some(Loss::Locked(state));
        }
        if chart.features.memories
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
        let chart = self.writer.chart;
        slots.rev().find_map(|slot| {
            let state = self.writer.data.slots[slot].active_state()?;
            self.holds(chart.lock(state)?, Asker::Lock(state), state, None).then_some(state)
        })
    }

    /// Returns the winner's event.
    #[inline(always)]
    fn win(&mut self, offers: &mut [OfferedEvent], candidate: &Candidate) -> Option<EventId> {
        let chart = self.writer.chart;
        self.emit(Record::Won { no: candidate.no });
        let exits = candidate.domain.map_or(0..0, |domain| chart.row(domain).inner_slots());
        match (candidate.cause, candidate.goal) {
            (CandidateSource::Offer(offer), _) => {
                let offer = &mut offers[usize::from(offer)];
                offer.effective = true;
                offer.moved |= !exits.is_empty();
                return Some(offer.id);
            }
            (CandidateSource::Timer(timer), CandidateGoal::Rule(rule)) => {
                let source = chart.rules[rule.index()].source;
                if !exits.contains(&chart.row(source).slot.into()) {
                    self.spend(source, timer);
                }
            }
            _ => {}
        }
        None
    }
}
