//! Most ticks of most machines change nothing. A machine that can tell so beforehand sleeps through
//! their steps: until a time, or until a variable crosses a number that an active guard compares it with.

use super::data::{MachineData, Slot};
use super::summary::ActiveSummary;
use crate::expr::{Dependencies, Env, Interval};
use crate::memory::{EventPlace, Life, Memory};
use crate::{Chart, EventId, Nanos, NodeId, StateId, Status, Symbol, VarId};

impl MachineData {
    #[inline(always)]
    pub fn may_skip_polls(&self) -> bool {
        self.memory.now < self.polls_due
    }

    /// After a step. If that left the timers and polled rules as they were, the machine goes back to sleep.
    #[inline]
    pub fn end_step(&mut self) {
        if !self.may_skip_polls() {
            self.wake = Nanos::ZERO;
        } else if self.memory.events.is_empty() && self.memory.requests.is_empty() {
            self.wake = self.polls_due;
        }
    }

    /// Works out until when steps would do nothing and record nothing. Only a tick does, as events may come in runs.
    #[inline]
    pub fn schedule_wake(&mut self, chart: &Chart) {
        self.summary = ActiveSummary::of(self.slots.iter().map(|slot| slot.state));
        let must_poll = self.asked_code && chart.features.watches;
        self.wake = if must_poll { Nanos::ZERO } else { self.next_wake_time(chart).unwrap_or(Nanos::ZERO) };
        self.polls_due = self.wake;
    }

    /// `None` if the next step may have work to do.
    fn next_wake_time(&mut self, chart: &Chart) -> Option<Nanos> {
        let Self { slots, memory, stable_ranges, .. } = self;
        if memory.life != Life::Running || !memory.requests.is_empty() {
            return None;
        }
        let mut wake = Nanos::NEVER;
        for event in &memory.events {
            wake = wake.min(match event.place {
                EventPlace::Scheduled { due, .. } => due,
                EventPlace::Held { holder, since } => {
                    chart.hold_limit(holder, event.kind).map_or(wake, |limit| since + limit)
                }
                EventPlace::Queued { .. } | EventPlace::Raised | EventPlace::Released { .. } => return None,
            });
        }
        let is_running = |&node: &NodeId| matches!(memory.nodes[node.index()].status, None | Some(Status::Running));
        if chart.features.invokes
            && slots.iter().filter_map(Slot::active_state).flat_map(|state| chart.invoked(state)).any(is_running)
        {
            return None;
        }
        if !chart.features.watches {
            return Some(wake);
        }
        stable_ranges.fill(Interval::ALL);
        let mut planner = WakePlanner { chart, slots, memory, stable_ranges, since: Nanos::ZERO, wake };
        slots[..=self.summary.last_slot.into()].iter().try_for_each(|slot| planner.visit_state(slot))?;
        Some(planner.wake)
    }
}

struct WakePlanner<'a> {
    chart: &'a Chart,
    slots: &'a [Slot],
    memory: &'a Memory,
    stable_ranges: &'a mut [Interval],
    /// When the state being visited was entered.
    since: Nanos,
    wake: Nanos,
}

impl WakePlanner<'_> {
    #[inline]
    fn visit_state(&mut self, slot: &Slot) -> Option<()> {
        let Some(state) = slot.active_state() else { return Some(()) };
        let (chart, logic) = (self.chart, &self.chart.logic[state.index()]);
        self.since = slot.since;
        self.wake = self.wake.min(slot.due);
        for &rule in &logic.watched {
            let holds = chart.guard(rule).map_or(Some(true), |guard| guard.holds_tracked(self))?;
            if holds && !chart.is_satisfied(rule, |state| self.is_active(state)) {
                return None;
            }
        }
        Some(())
    }
}

impl Dependencies for WakePlanner<'_> {
    #[inline]
    fn variable(&mut self, var: VarId, stable: Interval) {
        let range = &mut self.stable_ranges[var.index()];
        *range = range.intersection(stable);
    }

    fn time(&mut self, millis: f64) {
        if self.elapsed().as_millis() <= millis {
            // A little early, so that no rounding makes it late.
            self.wake = self.wake.min(self.since + Nanos::from_millis(millis * (1.0 - 1e-9)) - Nanos(1));
        }
    }
}

impl Env for WakePlanner<'_> {
    fn memory(&self) -> &Memory {
        self.memory
    }

    fn event(&self) -> Option<EventId> {
        None
    }

    fn is_active(&self, state: StateId) -> bool {
        self.slots[usize::from(self.chart.row(state).slot)].state == state
    }

    fn elapsed(&self) -> Nanos {
        self.memory.now - self.since
    }

    fn guard(&mut self, _: Symbol) -> bool {
        unreachable!("tracking stops at a guard in code")
    }
}
