//! Turns rules and requests into candidates.

use super::step::Step;
use super::work::{Candidate, Cause, Goal, Work};
use crate::chart::logic::{Motion, Rank, RuleLogic};
use crate::memory::Request;
use crate::{CandidateNo, EventId, Host, Loss, Observer, Record, RuleId, StateId};

impl<'a, H: Host, O: Observer> Step<'a, H, O> {
    /// Proposes the first rule whose guard holds.
    #[inline(always)]
    pub fn first_of(
        &mut self,
        rules: &[RuleId],
        event: Option<EventId>,
        cause: Cause,
    ) -> Option<(CandidateNo, &'a RuleLogic)> {
        let chart = self.scribe.chart;
        for &id in rules {
            let rule = &chart.rules[id.index()];
            if self.passes(rule, event) {
                if let Some(no) = self.propose(rule) {
                    return Some((no, rule));
                }
            } else if cause != Cause::Other {
                self.emit(Record::Refused { rule: id });
            }
        }
        None
    }

    #[inline(always)]
    pub fn passes(&mut self, rule: &RuleLogic, event: Option<EventId>) -> bool {
        match &rule.guard {
            Some(guard) => self.holds(guard, rule.source, event),
            None => true,
        }
    }

    /// Fails only for a pop with nowhere to go.
    #[inline(always)]
    fn propose(&mut self, rule: &RuleLogic) -> Option<CandidateNo> {
        if rule.motion == Motion::Pop && self.memory().return_from(self.scribe.chart, rule.source).is_none() {
            self.emit(Record::NothingToPop { rule: rule.id });
            return None;
        }
        Some(self.nominate(rule.id))
    }

    #[inline(always)]
    pub fn nominate(&mut self, rule: RuleId) -> CandidateNo {
        let no = self.number();
        self.emit(Record::Proposed { no, rule });
        no
    }

    /// Lists a proposed rule for arbitration.
    #[inline]
    pub fn add(&mut self, work: &mut Work, no: CandidateNo, rule: &RuleLogic, cause: Cause) {
        let (chart, memory) = (self.scribe.chart, self.memory());
        let domain = match rule.motion {
            Motion::Stay => None,
            Motion::Within(domain) => Some(domain),
            Motion::Pop => memory.return_from(chart, rule.source).map(|index| memory.stack[index].0),
            Motion::ToHistory => {
                let def = chart.rule(rule.id);
                Some(work.planner.domain(chart, memory, def.source, &def.targets, def.reenter))
            }
        };
        work.candidates.push(Candidate { rank: rule.rank, no, goal: Goal::Rule(rule.id), domain, cause });
    }

    #[inline(always)]
    pub fn number(&mut self) -> CandidateNo {
        self.next_no.0 += 1;
        CandidateNo(self.next_no.0 - 1)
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
                work.candidates.push(Candidate { rank, no, goal: Goal::Request(target), domain, cause: Cause::Other });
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
        match self.first_of(rules, None, Cause::Timer(timer)) {
            Some((no, rule)) => self.add(work, no, rule, Cause::Timer(timer)),
            None => self.spend(state, timer),
        }
    }

    pub fn spend(&mut self, state: StateId, timer: u8) {
        self.scribe.live.slots[usize::from(self.scribe.chart.row(state).slot)].spent |= 1 << timer;
        self.emit(Record::Spent { state, timer });
    }

    #[inline(always)]
    fn poll(&mut self, work: &mut Work, rules: &[RuleId]) {
        for &rule in rules {
            let rule = &self.scribe.chart.rules[rule.index()];
            if self.passes(rule, None) && self.take_polled(work, rule) {
                break;
            }
        }
    }

    /// Returns whether the rule ends its list.
    #[inline(never)]
    fn take_polled(&mut self, work: &mut Work, rule: &RuleLogic) -> bool {
        if self.scribe.chart.is_satisfied(rule.id, |state| self.is_active(state)) {
            // It shares the number of the candidate after it, and sorts before that one.
            let (rank, no, goal) = (rule.rank, self.next_no, Goal::Rule(rule.id));
            work.candidates.push(Candidate { rank, no, goal, domain: None, cause: Cause::Satisfied });
            return true;
        }
        let Some(no) = self.propose(rule) else { return false };
        self.add(work, no, rule, Cause::Poll);
        rule.motion != Motion::Stay
    }
}
