//! Takes due timers in the order in which they fell due, however long the tick.
//!
//! The first are candidates beside the step's events and polled rules. Later ones get rounds of the chain,
//! so that each sees what the earlier ones did.

use super::data::Slot;
use super::scratch::{CandidateGoal, CandidateSource, Scratch};
use super::step::Step;
use crate::memory::EventPlace;
use crate::{Host, Nanos, Observer, Record, StateId};

/// How far a step has come through its timers, in readings of the machine's clock.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct TimerProgress {
    /// The timers due up to this time have had their turn.
    reached: Option<Nanos>,
    /// When the last of the timers that the step began with fell due.
    last: Option<Nanos>,
}

impl TimerProgress {
    pub fn has_more(self) -> bool {
        self.reached < self.last
    }
}

impl<H: Host, O: Observer> Step<'_, H, O> {
    /// When each due timer that is not spent fell due.
    #[inline]
    fn due_times(&self) -> impl Iterator<Item = Nanos> {
        let (chart, now) = (self.writer.chart, self.memory().now);
        self.writer.data.slots.iter().filter(|slot| slot.active_state().is_some()).flat_map(move |slot| {
            let timers = chart.logic[slot.state.index()].timers.iter().enumerate();
            let due = timers.take_while(move |(_, timer)| timer.delay <= now - slot.since);
            due.filter(|(index, _)| slot.spent >> index & 1 == 0).map(|(_, timer)| slot.since + timer.delay)
        })
    }

    /// The due time of the timers that are candidates at the start of the step, unless a scheduled event precedes them.
    #[inline]
    pub fn begin_timers(&self, scratch: &mut Scratch) -> Option<Nanos> {
        let first = self.due_times().min()?;
        let is_earlier = |place| matches!(place, EventPlace::Scheduled { due, .. } if due < first);
        let reached = (!self.memory().events.iter().any(|event| is_earlier(event.place))).then_some(first);
        scratch.timers = TimerProgress { reached, last: self.due_times().max() };
        reached
    }

    /// The due time of the timers that go next in the chain, before the scheduled event due at `event_due`.
    ///
    /// The timer of a state that this step entered waits for the next step, unless something later would overtake it.
    pub fn next_timers(&self, scratch: &Scratch, event_due: Option<Nanos>) -> Option<Nanos> {
        let TimerProgress { reached, last } = scratch.timers;
        let limit = event_due.or(last.filter(|_| reached < last))?;
        self.due_times().filter(|&due| Some(due) > reached && due <= limit).min()
    }

    /// A round of the chain for the timers that fell due at `due`.
    pub fn take_timers(&mut self, scratch: &mut Scratch, due: Nanos) -> Option<CandidateGoal> {
        scratch.timers.reached = Some(due);
        for index in 0..self.writer.data.slots.len() {
            let slot = self.writer.data.slots[index];
            if slot.active_state().is_some() {
                self.collect_timer(scratch, slot, due);
            }
        }
        self.decide(scratch)
    }

    /// Makes a candidate of the state's timer that fell due at `due`, if it has one.
    #[inline(never)]
    pub fn collect_timer(&mut self, scratch: &mut Scratch, slot: Slot, due: Nanos) {
        let timers = &self.writer.chart.logic[slot.state.index()].timers;
        let is_due = |&index: &usize| slot.spent >> index & 1 == 0 && slot.since + timers[index].delay == due;
        let Some(index) = (0..timers.len()).find(is_due) else { return };
        let cause = CandidateSource::Timer(index as u8);
        match self.first_of(&timers[index].rules, None, cause) {
            Some((no, rule)) => self.add(scratch, no, rule, cause),
            None => self.spend(slot.state, index as u8),
        }
    }

    pub fn spend(&mut self, state: StateId, timer: u8) {
        self.writer.data.slots[usize::from(self.writer.chart.row(state).slot)].spent |= 1 << timer;
        self.emit(Record::Spent { state, timer });
    }

    /// How long before now `due` was, if this tick reached it. What was left over from an earlier step counts from now.
    pub fn early_for(&self, due: Nanos) -> Nanos {
        let overdue = self.memory().now - due;
        if overdue < self.dt { overdue } else { Nanos::ZERO }
    }

    /// How long before now a winner of the present round happened. `otherwise` holds for all but timers.
    #[inline]
    pub fn early_of(&self, scratch: &Scratch, cause: CandidateSource, otherwise: Nanos) -> Nanos {
        match (cause, scratch.timers.reached) {
            (CandidateSource::Timer(_), Some(due)) => self.early_for(due),
            _ => otherwise,
        }
    }
}
