//! What a step may skip: worked out once, from the whole chart.

use super::Chart;
use super::logic::{DomainKind, Features};
use super::plan::Planner;
use crate::def::{RuleDef, Trigger};
use crate::memory::Memory;
use crate::{Nanos, RuleId, StateId};

/// A rule's entries are stored only if its domain is this narrow, which keeps the tables linear.
const STORED_ENTRIES: usize = 64;

impl Chart {
    pub(super) fn precompute(&mut self) {
        for index in 0..self.rows.len() {
            self.logic[index].watched = self.watched(StateId::at(index));
        }
        self.features = self.find_features();
        if self.logic.iter().any(|logic| logic.tree.is_some()) {
            self.trees = self.logic.iter().map(|logic| logic.tree).collect();
        }
        self.plan_rules();
    }

    fn find_features(&self) -> Features {
        let any_rule = |test: fn(&RuleDef) -> bool| self.def.rules.iter().any(test);
        Features {
            polls: any_rule(|rule| matches!(rule.trigger, Trigger::When | Trigger::After(_))),
            always: any_rule(|rule| rule.trigger == Trigger::Always),
            global_events: any_rule(|rule| rule.global && rule.trigger != Trigger::When),
            defers: self.def.states.iter().any(|state| !state.defer.is_empty()),
            locks: self.def.states.iter().any(|state| state.lock.is_some()),
            regions: self.rows.iter().any(|row| row.in_region),
            fields: self.fields.iter().any(|fields| !fields.is_empty()),
            buffers: !self.def.buffers.is_empty(),
            invokes: self.logic.iter().any(|logic| !logic.invoked.is_empty()),
            variable_delays: self.logic.iter().flat_map(|logic| &logic.timers).any(|timer| timer.var.is_some()),
            watches: any_rule(|rule| !matches!(rule.trigger, Trigger::On(_) | Trigger::Done)),

            memories: any_rule(|rule| rule.stack.is_some() || rule.fade > Nanos::ZERO)
                || self.logic.iter().any(|logic| logic.remembers),
        }
    }

    fn watched(&self, state: StateId) -> Box<[RuleId]> {
        let rules = self.rules_of(state).iter().copied();
        rules.filter(|&rule| matches!(self.rule(rule).trigger, Trigger::When | Trigger::Always)).collect()
    }

    fn plan_rules(&mut self) {
        // By state, whether exiting the states below it has to ask a lock or record history, the stack or a fade.
        let mut needs_preparation = vec![false; self.rows.len()];
        for rule in self.rules().filter(|&rule| self.rule(rule).stack.is_some() || self.rule(rule).fade > Nanos::ZERO) {
            let RuleDef { source, ref targets, .. } = *self.rule(rule);
            // Its domain contains its source, unless it narrows from a parallel source to a region.
            self.lineage(source).for_each(|state| needs_preparation[state.index()] = true);
            for &target in targets.iter().filter(|_| self.is_parallel(source)) {
                let reach = if self.is_history(target) { self.subtree(source) } else { &[] };
                self.lineage(target)
                    .chain(reach.iter().copied())
                    .for_each(|state| needs_preparation[state.index()] = true);
            }
        }
        for (index, logic) in self.logic.iter().enumerate().skip(1).rev() {
            needs_preparation[self.rows[index].parent.index()] |=
                needs_preparation[index] || logic.remembers || logic.lock.is_some();
        }

        let (mut planner, memory) = (Planner::default(), Memory::default());
        for id in self.rules() {
            let DomainKind::Within(domain) = self.rules[id.index()].domain_kind else { continue };
            let (exits, mut entries) = (self.row(domain).inner_slots(), Vec::new());
            if exits.len() <= STORED_ENTRIES
                && planner.plan(self, &memory, domain, &self.rule(id).targets, &mut entries)
            {
                let rule = &mut self.rules[id.index()];
                (rule.entries, rule.direct) = (Some(entries.into()), !needs_preparation[domain.index()]);
            }
        }
    }
}
