//! A machine's move to a reloaded chart: the exits in the old one, the switch, and the entries in the new one.

use std::sync::Arc;

use super::Machine;
use super::data::MachineData;
use super::scratch::Scratch;
use super::step::Step;
use crate::def::StateKind;
use crate::host::Internal;
use crate::memory::Life;
use crate::{Chart, Host, Nanos, Observer, Record, StateId, save};

impl<O: Observer> Machine<O> {
    #[inline(always)]
    pub(super) fn follow_reloads(&mut self, host: &mut impl Host) {
        if !host.follows_reloads_itself(Internal) && self.chart.reload.next.get().is_some() {
            self.move_to_latest(host);
        }
    }

    #[cold]
    fn move_to_latest(&mut self, host: &mut impl Host) {
        while let Some(next) = self.chart.reload.next.get().cloned() {
            self.leave_for(&next, host);
            self.enter_reloaded(host);
        }
    }

    /// Exits what `next` lacks, and switches to it. `host` has the code of the old chart.
    pub(crate) fn leave_for(&mut self, next: &Arc<Chart>, host: &mut impl Host) {
        // These have the ids of the old chart.
        while let Some(intervention) = self.observer.intervention() {
            self.intervene(intervention);
        }
        Step::new(self.begin(), host, Nanos::ZERO).exit_what_is_gone(next);
        let snapshot = self.snapshot().translate_active(&self.chart, next);
        (self.chart, self.data) = (Arc::clone(next), MachineData::new(next));
        self.data.copy_from(next, &snapshot);
        if self.life() == Life::Done && !self.data.has_finished(next, StateId::ROOT) {
            self.data.memory.life = Life::Running;
        }
        self.observer.chart_changed();
        self.begin();
    }

    /// Completes the active states. `host` has the code of the new chart.
    pub(crate) fn enter_reloaded(&mut self, host: &mut impl Host) {
        if matches!(self.life(), Life::Running | Life::Done) {
            Scratch::with(|scratch| Step::new(self.begin(), host, Nanos::ZERO).enter_what_is_missing(scratch));
        }
    }
}

impl<H: Host, O: Observer> Step<'_, H, O> {
    fn active_states(&self) -> Vec<StateId> {
        self.writer.data.states(0..self.writer.data.slots.len()).collect()
    }

    fn exit_what_is_gone(&mut self, next: &Chart) {
        let (chart, active) = (self.writer.chart, self.active_states());
        let survivors = survivors(chart, next, &active);
        let keeps_tasks = |state: StateId, survivor| save::has_same_nodes((chart, state), (next, survivor));
        let mut changed = active.into_iter().zip(survivors).rev().collect::<Vec<_>>();
        changed.retain(|&(state, survivor)| survivor.is_none_or(|survivor| !keeps_tasks(state, survivor)));
        if changed.is_empty() {
            return;
        }
        self.begin(Record::Reload);
        for (state, survivor) in changed {
            let slot = usize::from(chart.row(state).slot);
            if survivor.is_some() {
                self.halt_tasks(state);
            } else {
                self.exit_all(slot..slot + 1, None);
            }
        }
        self.release();
        self.end();
    }

    fn enter_what_is_missing(&mut self, scratch: &mut Scratch) {
        let chart = self.writer.chart;
        self.begin(Record::Reload);
        for state in self.active_states().into_iter().filter(|&state| !chart.is_leaf(state)) {
            if chart.is_parallel(state) {
                for region in chart.substates(state) {
                    if !self.is_active(region) {
                        self.enter_by_default(scratch, region);
                    }
                }
            } else if !chart.substates(state).any(|child| self.is_active(child)) {
                scratch.entries.clear();
                scratch.planner.plan(chart, self.memory(), state, &[], &mut scratch.entries);
                self.enter_all(&scratch.entries, None, None);
            }
        }
        self.run_rounds(scratch);
        self.end_step();
        self.end();
    }
}

/// For each of the `active` states, which are in chart order, the state of `next` that it can stay active as.
fn survivors(chart: &Chart, next: &Chart, active: &[StateId]) -> Vec<Option<StateId>> {
    let mut survivors: Vec<Option<StateId>> = Vec::new();
    let mut has_child = rustc_hash::FxHashSet::default();
    for &state in active {
        let survivor = chart.parent(state).map_or(Some(StateId::ROOT), |parent| {
            let position = active.binary_search_by_key(&chart.order(parent), |&state| chart.order(state)).ok()?;
            let parent = survivors[position]?;
            let is_final = |chart: &Chart, state| chart.row(state).kind == StateKind::Final;
            let same = next.child(parent, chart.state_name(state))?;
            let fits = !next.is_history(same) && is_final(next, same) == is_final(chart, state);
            (fits && (next.is_parallel(parent) || has_child.insert(parent))).then_some(same)
        });
        survivors.push(survivor);
    }
    survivors
}
