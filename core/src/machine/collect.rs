//! Turns rules and requests into candidates.

use super::step::Step;
use super::work::{Candidate, Cause, Goal, Work};
use crate::chart::logic::{Motion, Rank};
use crate::memory::Request;
use crate::{CandidateNo, EventId, Host, Loss, Observer, Record, RuleId, StateId};

impl<H: Host, O: Observer> Step<'_, H, O> {
    /// Makes the first rule whose guard holds a candidate. Returns whether there was one.
    #[inline]
    pub fn first_of(&mut self, work: &mut Work, rules: &[RuleId], event: Option<EventId>, cause: Cause) -> bool {
        for &rule in rules {
            if self.passes(rule, event) {
                if self.propose(work, rule, cause) {
                    return true;
                }
            } else if cause != Cause::Other {
                self.emit(Record::Refused { rule });
            }
        }
        false
    }

    #[inline]
    fn passes(&mut self, rule: RuleId, event: Option<EventId>) -> bool {
        let logic = &self.scribe.chart.rules[rule.index()];
        logic.guard.as_ref().is_none_or(|guard| self.holds(guard, logic.source, event))
    }

    /// Fails only for a pop with nowhere to go.
    #[inline]
    fn propose(&mut self, work: &mut Work, rule: RuleId, cause: Cause) -> bool {
        let logic = &self.scribe.chart.rules[rule.index()];
        let domain = match logic.motion {
            Motion::Stay => None,
            Motion::Within(domain) => Some(domain),
            Motion::ToHistory | Motion::Pop => match self.present_domain(work, rule) {
                None => return false,
                domain => domain,
            },
        };
        let no = self.number();
        self.emit(Record::Proposed { no, rule });
        self.add(work, Candidate { rank: logic.rank, no, goal: Goal::Rule(rule), domain, cause });
        true
    }

    #[inline(never)]
    fn present_domain(&mut self, work: &mut Work, rule: RuleId) -> Option<StateId> {
        let (chart, memory) = (self.scribe.chart, self.memory());
        let def = chart.rule(rule);
        if !def.targets.is_empty() {
            return Some(work.planner.domain(chart, memory, def.source, &def.targets, def.reenter));
        }
        let domain = memory.return_from(chart, def.source).map(|index| memory.stack[index].0);
        if domain.is_none() {
            self.emit(Record::NothingToPop { rule });
        }
        domain
    }

    #[inline]
    fn number(&mut self) -> CandidateNo {
        self.next_no.0 += 1;
        CandidateNo(self.next_no.0 - 1)
    }

    #[inline]
    fn add(&mut self, work: &mut Work, candidate: Candidate) {
        work.candidates.push(candidate);
        self.collected = true;
    }

    /// Takes the oldest request. It loses at once if its state has exited.
    pub fn consider_request(&mut self) -> Option<(CandidateNo, Request)> {
        let request @ Request { source, target, forced } = *self.memory().requests.first()?;
        let no = self.number();
        self.emit(Record::Considered { no, source, target, forced });
        Some((no, request))
    }

    #[inline(never)]
    pub fn collect_requests(&mut self, work: &mut Work) {
        let chart = self.scribe.chart;
        while let Some((no, Request { source, target, forced })) = self.consider_request() {
            if self.is_active(source) {
                let domain = Some(work.planner.domain(chart, self.memory(), source, &[target], false));
                let rank = Rank::new(forced, if forced { i32::MAX } else { 0 }, chart.order(source));
                self.add(work, Candidate { rank, no, goal: Goal::Request(target), domain, cause: Cause::Other });
            } else {
                self.emit(Record::Lost { no, why: Loss::SourceLeft });
            }
        }
    }

    /// Due timers and polled conditions. One pass does for both, as only a state's own rules tie.
    #[inline]
    pub fn collect_polled(&mut self, work: &mut Work) {
        let chart = self.scribe.chart;
        self.poll(work, &chart.global_polls);
        let mut index = 0;
        while let Some(&slot) = self.scribe.live.slots.get(index) {
            let logic = &chart.logic[slot.state.index()];
            let elapsed = self.memory().now - slot.since;
            for (timer, due) in logic.timers.iter().enumerate().take_while(|(_, timer)| timer.delay <= elapsed) {
                if slot.spent >> timer & 1 == 0 {
                    self.fire(work, slot.state, timer as u8, &due.rules);
                }
            }
            self.poll(work, &logic.polls);
            index = chart.row(slot.state).next_slot.into();
        }
    }

    #[inline(never)]
    fn fire(&mut self, work: &mut Work, state: StateId, timer: u8, rules: &[RuleId]) {
        if !self.first_of(work, rules, None, Cause::Timer(timer)) {
            self.spend(state, timer);
        }
    }

    pub fn spend(&mut self, state: StateId, timer: u8) {
        self.scribe.live.slots[usize::from(self.scribe.chart.row(state).slot)].spent |= 1 << timer;
        self.emit(Record::Spent { state, timer });
    }

    #[inline(always)]
    fn poll(&mut self, work: &mut Work, rules: &[RuleId]) {
        for &rule in rules {
            if self.passes(rule, None) && self.take_polled(work, rule) {
                break;
            }
        }
    }

    /// Returns whether the rule ends its list.
    #[inline(never)]
    fn take_polled(&mut self, work: &mut Work, rule: RuleId) -> bool {
        let chart = self.scribe.chart;
        let def = chart.rule(rule);
        if !def.targets.is_empty() && def.targets.iter().all(|&target| self.is_active(chart.stands_for(target))) {
            // It shares the number of the candidate after it, and sorts before that one.
            let rank = chart.rules[rule.index()].rank;
            self.add(
                work,
                Candidate { rank, no: self.next_no, goal: Goal::Rule(rule), domain: None, cause: Cause::Satisfied },
            );
            return true;
        }
        self.propose(work, rule, Cause::Poll) && def.moves()
    }
}
