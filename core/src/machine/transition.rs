//! The winners' exits, actions and entries.

use std::sync::atomic::Ordering;

use super::data::Slot;
use super::scratch::{CandidateGoal, CandidateSource, PlannedTransition, Scratch};
use super::step::Step;
use crate::chart::logic::{DomainKind, RuleLogic};
use crate::chart::plan::{EntryKind, PlannedEntry};
use crate::def::{StackOp, StateKind};
use crate::host::StateHook;
use crate::memory::EventPlace;
use crate::{Callback, EventId, Fate, Host, Loss, Nanos, Observer, Origin, Record, RuleId, StateId, blend};

impl<H: Host, O: Observer> Step<'_, H, O> {
    pub fn start(&mut self, scratch: &mut Scratch) {
        self.begin(Record::Start);
        self.enter_by_default(scratch, StateId::ROOT);
        self.run_rounds(scratch);
        self.end_step();
        self.end();
    }

    /// Enters a state, and what that continues to when no target says otherwise.
    pub fn enter_by_default(&mut self, scratch: &mut Scratch, state: StateId) {
        scratch.entries.clear();
        scratch.planner.plan(self.writer.chart, self.memory(), state, &[], &mut scratch.entries);
        let first = scratch.entries.iter().find(|entry| entry.kind == EntryKind::Enter);
        scratch.entries.insert(0, PlannedEntry::enter(state, first.map(|entry| entry.state)));
        self.enter_all(&scratch.entries, None, None);
    }

    pub fn stop(&mut self) {
        self.begin(Record::Stop);
        self.remember(StateId::ROOT);
        self.discard_stack(StateId::ROOT, true);
        if !self.memory().fades.is_empty() {
            self.emit(Record::Fade { domain: StateId::ROOT, duration: Nanos::ZERO });
        }
        self.exit_all(0..self.writer.data.slots.len(), None);
        self.drop_waiting();
        self.end();
    }

    /// Drops what waits for a step that will not come.
    pub fn drop_waiting(&mut self) {
        self.drop_events(Fate::Stopped, |_| true);
        while let Some((no, _)) = self.consider_request() {
            self.emit(Record::Lost { no, why: Loss::SourceLeft });
        }
    }

    #[inline]
    pub fn execute_transitions(&mut self, scratch: &mut Scratch) {
        let chart = self.writer.chart;
        let ready = |goal: CandidateGoal| goal.rule().and_then(|rule| chart.rules[rule.index()].entries.as_deref());
        if scratch.moves.len() > 1 {
            scratch.moves.sort_unstable_by_key(|winner| chart.order(winner.domain));
            // A leaf that targets itself exits nothing, so it can win inside another winner's domain.
            scratch.moves.dedup_by(|inner, outer| chart.contains(outer.domain, inner.domain));
        }
        scratch.entries.clear();
        for index in 0..scratch.moves.len() {
            let unplanned = ready(scratch.moves[index].goal).is_none();
            let direct = scratch.moves[index].goal.rule().is_some_and(|rule| chart.rules[rule.index()].direct);
            if unplanned || chart.features.memories && !direct {
                self.prepare(scratch, index, unplanned);
            }
        }

        let before = self.early;
        for winner in scratch.moves.iter().rev() {
            self.early = winner.early;
            self.exit_all(chart.row(winner.domain).inner_slots(), winner.event);
        }
        self.release();
        for winner in &scratch.candidates {
            let event = if let CandidateSource::Offer(offer) = winner.cause {
                Some(scratch.offers[usize::from(offer)].id)
            } else {
                None
            };
            self.early = self.early_of(scratch, winner.cause, before);
            self.run_actions(winner.goal, event);
        }
        for winner in &scratch.moves {
            let entries = ready(winner.goal).unwrap_or_else(|| &scratch.entries[winner.entries.clone()]);
            self.early = winner.early;
            self.enter_all(entries, winner.goal.rule(), winner.event);
        }
        // What follows in the chain cannot have happened before any of the winners.
        let winners = scratch.candidates.iter().map(|winner| self.early_of(scratch, winner.cause, before));
        self.early = winners.min().unwrap_or(before);
    }

    /// Executes a direct rule that is the only winner.
    #[inline]
    pub fn execute_direct(&mut self, rule: &RuleLogic, event: Option<EventId>) {
        if let DomainKind::Within(domain) = rule.domain_kind {
            self.exit_all(self.writer.chart.row(domain).inner_slots(), event);
        }
        self.release();
        self.act(&rule.actions, Origin::Rule(rule.id), rule.source, event);
        self.enter_all(rule.entries.as_deref().unwrap_or_default(), Some(rule.id), event);
    }

    /// Records all that depends on the states about to exit, and then plans the entries.
    #[inline(never)]
    fn prepare(&mut self, scratch: &mut Scratch, index: usize, unplanned: bool) {
        let chart = self.writer.chart;
        let PlannedTransition { domain, goal, .. } = scratch.moves[index];
        let def = goal.rule().map(|rule| chart.rule(rule));
        let exits = chart.row(domain).inner_slots();
        self.remember(domain);

        let duration = def.map_or(Nanos::ZERO, |def| def.fade);
        let fading = self.memory().fades.iter().any(|fade| chart.contains(domain, fade.domain));
        if !exits.is_empty() && (fading || duration > Nanos::ZERO) {
            blend::shares(chart, self.memory(), domain, self.writer.data.leaves(chart, domain), &mut scratch.shares);
            self.emit(Record::Fade { domain, duration });
            for &(leaf, share) in scratch.shares.iter().filter(|(_, share)| *share > 0.0 && duration > Nanos::ZERO) {
                self.emit(Record::Fading { leaf, share });
            }
        }

        let stack = def.and_then(|def| def.stack);
        let popped =
            def.filter(|_| stack == Some(StackOp::Pop)).and_then(|def| self.memory().return_from(chart, def.source));
        if unplanned {
            let targets = match (&goal, popped) {
                (_, Some(entry)) => &self.memory().stack[entry].1[..],
                (CandidateGoal::Rule(rule), _) => &chart.rule(*rule).targets,
                (CandidateGoal::Request(target), _) => std::slice::from_ref(target),
            };
            let start = scratch.entries.len();
            scratch.planner.plan(chart, self.memory(), domain, targets, &mut scratch.entries);
            scratch.moves[index].entries = start..scratch.entries.len();
        }
        if let Some(entry) = popped {
            self.emit(Record::Unstacked { index: entry as u16, popped: true });
        }
        if stack == Some(StackOp::Push) {
            self.emit(Record::Pushed { domain });
            self.record_leaves(domain, |leaf, _| Record::Stacked { leaf });
        } else {
            self.discard_stack(domain, false);
        }
    }

    /// Stores the history of the states below `domain`.
    fn remember(&mut self, domain: StateId) {
        let chart = self.writer.chart;
        for slot in chart.row(domain).inner_slots() {
            if let Some(parent) =
                self.writer.data.slots[slot].active_state().filter(|state| chart.logic[state.index()].remembers)
            {
                self.record_leaves(parent, |leaf, first| Record::Remembered { parent, leaf, first });
            }
        }
    }

    /// Emits a record for each active leaf at or below `state`, saying whether it is the first.
    fn record_leaves(&mut self, state: StateId, record: impl Fn(StateId, bool) -> Record) {
        let chart = self.writer.chart;
        let (row, mut first) = (chart.row(state), true);
        for slot in row.slot..row.slot_end {
            if let Some(leaf) =
                self.writer.data.slots[usize::from(slot)].active_state().filter(|&state| chart.is_leaf(state))
            {
                self.emit(record(leaf, std::mem::take(&mut first)));
            }
        }
    }

    /// Discards the entries whose domain exits, or all of them.
    fn discard_stack(&mut self, below: StateId, all: bool) {
        for index in (0..self.memory().stack.len()).rev() {
            let domain = self.memory().stack[index].0;
            if all || domain != below && self.writer.chart.contains(below, domain) && self.is_active(domain) {
                self.emit(Record::Unstacked { index: index as u16, popped: false });
            }
        }
    }

    #[inline]
    pub fn exit_all(&mut self, slots: std::ops::Range<usize>, event: Option<EventId>) {
        for slot in slots.rev() {
            let Some(state) = self.writer.data.slots[slot].active_state() else { continue };
            let logic = &self.writer.chart.logic[state.index()];
            self.emit(Record::Exit { state });
            self.halt_tasks(state);
            self.call_hook(state, StateHook::Exit, event, |host, cx| host.exit(cx));
            self.act(&logic.exit, Origin::Exit(state), state, event);
            // The rule's actions may still read `elapsed`, so `since` stays.
            let slot = &mut self.writer.data.slots[slot];
            (slot.state, slot.due) = (Slot::NO_STATE, Nanos::NEVER);
        }
    }

    /// Halts a state's tree and the tasks that it invoked.
    #[inline(always)]
    pub fn halt_tasks(&mut self, state: StateId) {
        let logic = &self.writer.chart.logic[state.index()];
        if let Some(tree) = logic.tree {
            self.halt_node(tree);
        }
        for &node in &logic.invoked {
            self.cancel_invoked(node);
        }
    }

    #[inline]
    pub fn release(&mut self) {
        for index in 0..self.memory().events.len() {
            let event = self.memory().events[index];
            if matches!(event.place, EventPlace::Held { holder, .. } if !self.is_active(holder)) {
                self.emit(Record::Released { id: event.id });
            }
        }
    }

    #[inline]
    pub fn enter_all(&mut self, entries: &[PlannedEntry], rule: Option<RuleId>, event: Option<EventId>) {
        let resumed = rule.is_some_and(|rule| self.writer.chart.rules[rule.index()].domain_kind == DomainKind::Pop);
        for entry in entries {
            match entry.kind {
                EntryKind::Enter => self.enter(entry, event, resumed),
                EntryKind::Default => {
                    let actions = &self.writer.chart.logic[entry.state.index()].initial_actions;
                    self.act(actions, Origin::Initial(entry.state), entry.state, event);
                }
                EntryKind::FellBack => self.warn_of_fallback(rule, entry.state),
            }
        }
    }

    #[inline(always)]
    fn enter(&mut self, entry: &PlannedEntry, event: Option<EventId>, resumed: bool) {
        let (chart, state, early) = (self.writer.chart, entry.state, self.early);
        let row = chart.row(state);
        self.writer.data.slots[usize::from(row.slot)] = Slot { state, since: self.memory().now - early, ..Slot::EMPTY };
        self.emit(Record::Enter { state, early });
        self.act(&chart.logic[state.index()].entry, Origin::Entry(state), state, event);
        self.call_hook(state, StateHook::Enter, event, |host, cx| {
            (cx.next_child, cx.resumed) = (entry.next, resumed);
            host.enter(cx);
        });
        if chart.features.variable_delays {
            self.read_delays(state);
        }
        if !chart.timers(state).is_empty() {
            let data = &mut *self.writer.data;
            data.slots[usize::from(row.slot)].update_due(chart, &data.memory);
        }
        for &node in &chart.logic[state.index()].invoked {
            self.run_invoked(node, Callback::Invoke(node));
        }
        if row.kind == StateKind::Final {
            self.finish(state);
        }
    }

    /// Raises the done event of each state that entering a final state has finished.
    #[inline(never)]
    fn finish(&mut self, final_state: StateId) {
        let chart = self.writer.chart;
        for (level, state) in chart.lineage(final_state).skip(1).enumerate() {
            if level > 0 && !chart.is_parallel(state) || !self.writer.data.has_finished(chart, state) {
                break;
            }
            if state == StateId::ROOT {
                self.emit(Record::Done);
            } else if let Some(done) = chart.logic[state.index()].done {
                self.emit(Record::By { origin: Origin::Finished(state) });
                _ = self.writer.send(done, &[], true, None);
            }
        }
    }

    #[cold]
    fn warn_of_fallback(&mut self, rule: Option<RuleId>, state: StateId) {
        let chart = self.writer.chart;
        if self.memory().warned.contains(&rule) {
            return;
        }
        self.emit(Record::FellBack { rule, state });
        let warned = rule.map_or(&chart.warned_without_rule, |rule| &chart.rules[rule.index()].warned);
        if !warned.swap(true, Ordering::Relaxed) {
            log::warn!("{}: {}", chart.name(), chart.describe_fallback(rule, state));
        }
    }
}
