//! Takes due timers in the order in which they fell due, however long the tick.
//!
//! The first are candidates beside the step's events and polled rules. Later ones get rounds of the chain,
//! so that each sees what the earlier ones did.

use super::data::{MachineData, Slot, StateWriter};
use super::scratch::{CandidateGoal, CandidateSource, Scratch};
use super::step::Step;
use crate::memory::EventPlace;
use crate::{Host, Nanos, Observer, Record, StateId, VarId};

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
        let (chart, memory) = (self.writer.chart, self.memory());
        let active =
            self.writer.data.slots.iter().filter(|slot| slot.due <= memory.now && slot.active_state().is_some());
        active.flat_map(move |slot| slot.due_times(chart, memory)).filter(|&due| due <= memory.now)
    }

    /// A variable as a delay. What is negative, or no number, is no time.
    pub fn read_delay(&self, var: VarId) -> Nanos {
        Nanos::from_millis(self.memory().vars[var.index()].as_f64())
    }

    /// Reads the variables that give the delays of a state that was just entered.
    #[inline(never)]
    pub fn read_delays(&mut self, state: StateId) {
        for var in self.writer.chart.timers(state).iter().filter_map(|timer| timer.var) {
            self.emit(Record::Delay { state, var, delay: self.read_delay(var) });
        }
    }

    /// The due time of the timers that are candidates at the start of the step, unless a scheduled event precedes them.
    #[inline]
    pub fn begin_timers(&self, scratch: &mut Scratch) -> Option<Nanos> {
        let MachineData { slots, memory, .. } = &*self.writer.data;
        if slots.iter().all(|slot| slot.due > memory.now) {
            return None;
        }
        let (first, last) =
            self.due_times().fold((Nanos::NEVER, None), |(first, last), due| (first.min(due), last.max(Some(due))));
        last?;
        let is_earlier = |place| matches!(place, EventPlace::Scheduled { due, .. } if due < first);
        let reached = (!self.memory().events.iter().any(|event| is_earlier(event.place))).then_some(first);
        scratch.timers = TimerProgress { reached, last };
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
            if slot.due <= due && slot.active_state().is_some() {
                self.collect_timer(scratch, slot, due);
            }
        }
        self.decide(scratch)
    }

    /// Makes candidates of the state's timers that fell due at `due`.
    #[inline(never)]
    pub fn collect_timer(&mut self, scratch: &mut Scratch, slot: Slot, due: Nanos) {
        for (index, timer) in self.writer.chart.timers(slot.state).iter().enumerate() {
            if slot.spent >> index & 1 == 0 && slot.since + timer.delay_in(self.memory(), slot.state) == due {
                let cause = CandidateSource::Timer(index as u8);
                match self.first_of(&timer.rules, None, cause) {
                    Some((no, rule)) => self.add(scratch, no, rule, cause),
                    None => self.spend(slot.state, index as u8),
                }
            }
        }
    }

    pub fn spend(&mut self, state: StateId, timer: u8) {
        let StateWriter { chart, data, .. } = &mut self.writer;
        let slot = &mut data.slots[usize::from(chart.row(state).slot)];
        slot.spent |= 1 << timer;
        slot.update_due(chart, &data.memory);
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
