//! Turns rules and requests into candidates.

use super::scratch::{Candidate, CandidateGoal, CandidateSource, Scratch};
use super::step::Step;
use crate::chart::logic::{DomainKind, Rank, RuleLogic};
use crate::memory::Request;
use crate::order::Poller;
use crate::{Asker, CandidateNo, EventId, Host, Loss, Observer, Record, RuleId, StateId};

impl<'a, H: Host, O: Observer> Step<'a, H, O> {
    /// Proposes the first rule whose guard holds.
    #[inline(always)]
    pub fn first_of(
        &mut self,
        rules: &[RuleId],
        event: Option<EventId>,
        cause: CandidateSource,
    ) -> Option<(CandidateNo, &'a RuleLogic)> {
        let chart = self.writer.chart;
        for &id in rules {
            let rule = &chart.rules[id.index()];
            if self.passes(rule, event) {
                if let Some(no) = self.propose(rule) {
                    return Some((no, rule));
                }
            } else if cause != CandidateSource::Other {
                self.emit(Record::Refused { rule: id });
            }
        }
        None
    }

    #[inline(always)]
    pub fn passes(&mut self, rule: &RuleLogic, event: Option<EventId>) -> bool {
        match &rule.guard {
            Some(guard) => self.holds(guard, Asker::Rule(rule.id), rule.source, event),
            None => true,
        }
    }

    /// Fails only for a pop with nowhere to go.
    #[inline(always)]
    fn propose(&mut self, rule: &RuleLogic) -> Option<CandidateNo> {
        if rule.domain_kind == DomainKind::Pop && self.memory().return_from(self.writer.chart, rule.source).is_none() {
            self.emit(Record::NothingToPop { rule: rule.id });
            return None;
        }
        let no = self.number();
        self.emit(Record::Proposed { no, rule: rule.id });
        Some(no)
    }

    /// Lists a proposed rule for arbitration.
    #[inline]
    pub fn add(&mut self, scratch: &mut Scratch, no: CandidateNo, rule: &RuleLogic, cause: CandidateSource) {
        let domain = scratch.planner.rule_domain(self.writer.chart, self.memory(), rule);
        scratch.candidates.push(Candidate { rank: rule.rank, no, goal: CandidateGoal::Rule(rule.id), domain, cause });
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
    pub fn collect_requests(&mut self, scratch: &mut Scratch) {
        let chart = self.writer.chart;
        while let Some((no, Request { source, target, forced })) = self.consider_request() {
            if self.is_active(source) {
                let domain = Some(scratch.planner.domain(chart, self.memory(), source, &[target], false));
                let rank = Rank::new(forced, if forced { i32::MAX } else { 0 }, chart.order(source));
                scratch.candidates.push(Candidate {
                    rank,
                    no,
                    goal: CandidateGoal::Request(target),
                    domain,
                    cause: CandidateSource::Other,
                });
            } else {
                self.emit(Record::Lost { no, why: Loss::SourceLeft });
            }
        }
    }

    /// The timers that fell due first, and polled conditions. One pass does for both, as only a state's own rules tie.
    #[inline]
    pub fn collect_polled(&mut self, scratch: &mut Scratch) {
        let chart = self.writer.chart;
        let due = self.begin_timers(scratch);
        self.poll(scratch, &chart.global_polls);
        let mut index = 0;
        while let Some(&slot) = self.writer.data.slots.get(index) {
            if let Some(due) = due.filter(|&due| slot.due <= due) {
                self.collect_timer(scratch, slot, due);
            }
            self.poll(scratch, &chart.logic[slot.state.index()].polls);
            index = chart.row(slot.state).next_slot.into();
        }
    }

    #[inline(always)]
    fn poll(&mut self, scratch: &mut Scratch, rules: &[RuleId]) {
        self.writer.chart.poll(rules, &mut StepPoller { step: self, scratch });
    }
}

struct StepPoller<'p, 'a, H, O> {
    step: &'p mut Step<'a, H, O>,
    scratch: &'p mut Scratch,
}

impl<H: Host, O: Observer> Poller for StepPoller<'_, '_, H, O> {
    fn is_active(&self, state: StateId) -> bool {
        self.step.is_active(state)
    }

    #[inline(always)]
    fn guard_holds(&mut self, rule: RuleId) -> bool {
        self.step.passes(&self.step.writer.chart.rules[rule.index()], None)
    }

    fn satisfied(&mut self, rule: RuleId) {
        // It shares the number of the candidate after it, and sorts before that one.
        let (rank, no) = (self.step.writer.chart.rules[rule.index()].rank, self.step.next_no);
        let (goal, cause) = (CandidateGoal::Rule(rule), CandidateSource::Satisfied);
        self.scratch.candidates.push(Candidate { rank, no, goal, domain: None, cause });
    }

    fn propose(&mut self, rule: RuleId) -> bool {
        let rule = &self.step.writer.chart.rules[rule.index()];
        let Some(no) = self.step.propose(rule) else { return false };
        self.step.add(self.scratch, no, rule, CandidateSource::Poll);
        true
    }
}
