//! What a transition exits and enters. Run once at build where the answer is fixed, else when the transition is taken.

use super::Chart;
use super::logic::{DomainKind, RuleLogic};
use crate::def::{Depth, Semantics, StateKind};
use crate::memory::Memory;
use crate::{RuleId, StateId};

/// One part of entering.
#[derive(Clone, Copy, Debug)]
pub(crate) struct PlannedEntry {
    pub kind: EntryKind,
    pub state: StateId,
    /// The child that is entered next.
    pub next: Option<StateId>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum EntryKind {
    /// Enter this state.
    Enter,
    /// Run the actions of this state's `initial`, or of this history node's default.
    Default,
    /// Warn that this state has no `initial`.
    FellBack,
}

impl PlannedEntry {
    pub fn enter(state: StateId, next: Option<StateId>) -> Self {
        Self { kind: EntryKind::Enter, state, next }
    }

    fn note(kind: EntryKind, state: StateId) -> Self {
        Self { kind, state, next: None }
    }
}

impl Chart {
    /// The state below which a rule would exit and enter, in a machine with this memory. A reaction has none.
    pub fn rule_domain(&self, memory: &Memory, rule: RuleId) -> Option<StateId> {
        Planner::default().rule_domain(self, memory, &self.rules[rule.index()])
    }

    /// The same for a request.
    pub fn request_domain(&self, memory: &Memory, source: StateId, target: StateId) -> StateId {
        Planner::default().domain(self, memory, source, &[target], false)
    }

    /// The state below which a transition exits and enters. No target may be a history node.
    pub fn domain(&self, source: StateId, targets: &[StateId], reenter: bool) -> StateId {
        let holds_all = |outer| targets.iter().all(|&target| self.contains(outer, target));
        if holds_all(source) && (!reenter || source == StateId::ROOT) {
            let mut domain = source;
            while self.is_parallel(domain)
                && let Some(region) = targets.first().and_then(|&target| self.child_towards(domain, target))
                && holds_all(region)
            {
                domain = region;
            }
            return domain;
        }
        let exits_parallel = self.def.semantics == Semantics::Scxml;
        let fits = |&above: &StateId| {
            !(exits_parallel && self.is_parallel(above)) && holds_all(above) && !targets.contains(&above)
        };
        self.lineage(source).skip(1).find(fits).unwrap_or(StateId::ROOT)
    }
}

/// Room to work out entries in, kept so that a transition does not allocate.
#[derive(Debug, Default)]
pub(crate) struct Planner {
    /// By slot, the state to enter there. All empty between plans.
    wanted: Vec<Option<StateId>>,
    /// Targets with their history nodes replaced.
    resolved: Vec<StateId>,
    /// What must follow the entry of the state at hand, or of one inside it.
    notes: Vec<(StateId, PlannedEntry)>,
    read_history: bool,
}

impl Planner {
    /// The domain that a rule has now. A reaction has none, and nor has a pop with nowhere to go.
    #[inline]
    pub fn rule_domain(&mut self, chart: &Chart, memory: &Memory, rule: &RuleLogic) -> Option<StateId> {
        match rule.domain_kind {
            DomainKind::Stay => None,
            DomainKind::Within(domain) => Some(domain),
            DomainKind::Pop => memory.return_from(chart, rule.source).map(|index| memory.stack[index].0),
            DomainKind::ToHistory => {
                let def = chart.rule(rule.id);
                Some(self.domain(chart, memory, def.source, &def.targets, def.reenter))
            }
        }
    }

    /// The domain of a transition whose targets may be history nodes.
    pub fn domain(
        &mut self,
        chart: &Chart,
        memory: &Memory,
        source: StateId,
        targets: &[StateId],
        reenter: bool,
    ) -> StateId {
        targets.iter().for_each(|&target| self.resolve(chart, memory, target));
        let domain = chart.domain(source, &self.resolved, reenter);
        self.resolved.clear();
        self.notes.clear();
        domain
    }

    /// Appends the entries below `domain` in chart order. Returns whether they are always the same.
    pub fn plan(
        &mut self,
        chart: &Chart,
        memory: &Memory,
        domain: StateId,
        targets: &[StateId],
        entries: &mut Vec<PlannedEntry>,
    ) -> bool {
        self.read_history = false;
        self.wanted.resize(self.wanted.len().max(chart.slots()), None);
        targets.iter().for_each(|&target| self.resolve(chart, memory, target));
        self.want_resolved(chart, domain);
        let mut state = domain;
        loop {
            let row = chart.row(state);
            if !row.is_leaf() {
                self.continue_below(chart, memory, state, state != domain);
            }
            if state == domain && !targets.is_empty() {
                // The actions of `initial` belong to a state's entry, and the domain is not entered.
                self.notes.retain(|(_, note)| note.kind != EntryKind::Default || note.state != domain);
            }
            if state != domain {
                let next = if row.is_leaf() { None } else { self.wanted[usize::from(row.slot) + 1] };
                entries.push(PlannedEntry::enter(state, next));
            }
            entries.extend(self.notes.extract_if(.., |(owner, _)| chart.contains(*owner, state)).map(|(_, note)| note));
            let next = Some(row.next_slot).filter(|&slot| slot < chart.row(domain).slot_end);
            match next.and_then(|slot| self.wanted[usize::from(slot)].take()) {
                Some(next) => state = next,
                None => return !self.read_history,
            }
        }
    }

    /// Chooses the children of `state`, unless a target already has.
    fn continue_below(&mut self, chart: &Chart, memory: &Memory, state: StateId, may_remember: bool) {
        let slot = |child: StateId| usize::from(chart.row(child).slot);
        let targeted = if chart.is_parallel(state) {
            chart.substates(state).any(|region| self.wanted[slot(region)].is_some())
        } else {
            self.wanted[slot(state) + 1].is_some()
        };
        if !targeted {
            let remember = chart.state(state).remember.filter(|_| may_remember);
            if !remember.is_some_and(|depth| self.recall(chart, memory, state, depth)) {
                self.start(chart, memory, state, &chart.state(state).initial);
            }
            self.want_resolved(chart, state);
        }
        if chart.is_parallel(state) {
            chart.substates(state).for_each(|region| self.wanted[slot(region)] = Some(region));
        }
    }

    fn want_resolved(&mut self, chart: &Chart, below: StateId) {
        for target in self.resolved.drain(..) {
            for state in chart.lineage(target).take_while(|&state| state != below) {
                self.wanted[usize::from(chart.row(state).slot)] = Some(state);
            }
        }
    }

    fn resolve(&mut self, chart: &Chart, memory: &Memory, target: StateId) {
        let StateKind::History(depth) = chart.row(target).kind else { return self.resolved.push(target) };
        let parent = chart.row(target).parent;
        if self.recall(chart, memory, parent, depth) {
            return;
        }
        match (&chart.state(target).initial[..], &chart.state(parent).initial[..]) {
            // An `initial` that is this very node would lead round in a circle.
            ([], initial) if initial == [target] => self.start(chart, memory, parent, &[]),
            ([], initial) => self.start(chart, memory, parent, initial),
            (defaults, _) => {
                self.note_default(chart, parent, target);
                defaults.iter().for_each(|&default| self.resolve(chart, memory, default));
            }
        }
    }

    fn recall(&mut self, chart: &Chart, memory: &Memory, parent: StateId, depth: Depth) -> bool {
        self.read_history = true;
        let Some(leaves) = memory.remembered(parent) else { return false };
        match depth {
            Depth::Deep => self.resolved.extend(leaves),
            Depth::Shallow => self.resolved.extend(leaves.iter().filter_map(|&leaf| chart.child_towards(parent, leaf))),
        }
        true
    }

    fn start(&mut self, chart: &Chart, memory: &Memory, parent: StateId, initial: &[StateId]) {
        if !initial.is_empty() {
            self.note_default(chart, parent, parent);
            initial.iter().for_each(|&target| self.resolve(chart, memory, target));
        } else if chart.is_parallel(parent) {
            self.resolved.extend(chart.substates(parent));
        } else {
            self.notes.push((parent, PlannedEntry::note(EntryKind::FellBack, parent)));
            self.resolved.extend(chart.substates(parent).next());
        }
    }

    fn note_default(&mut self, chart: &Chart, after: StateId, of: StateId) {
        if !chart.state(of).initial_actions.is_empty() {
            self.notes.push((after, PlannedEntry::note(EntryKind::Default, of)));
        }
    }
}
