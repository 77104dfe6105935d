//! What a state or a rule must satisfy, apart from its names and expressions.

use super::Chart;
use crate::def::{RuleDef, StackOp, StateKind, Trigger};
use crate::{Problem, StateId};

fn require(holds: bool, message: &str) -> Result<(), Problem> {
    if holds { Ok(()) } else { Err(Problem::new(message)) }
}

impl Chart {
    pub(super) fn validate_state(&self, state: StateId) -> Result<(), Problem> {
        let def = self.state(state);
        let childless = self.children(state).is_empty();
        match def.kind {
            StateKind::History(_) => {
                require(state != StateId::ROOT && childless, "a history node needs a parent and has no children")?;
                require(!self.is_leaf(self.row(state).parent), "a history node needs states beside it to remember")?;
                let inert = def.entry.is_empty()
                    && def.exit.is_empty()
                    && def.defer.is_empty()
                    && def.tree.is_none()
                    && def.invoke.is_empty();
                require(inert, "a history node is never active, so it can have only a default target")?;
            }
            StateKind::Final => {
                require(state != StateId::ROOT && childless, "a final state needs a parent and has no children")?
            }
            StateKind::Plain | StateKind::Parallel => {}
        }
        require(def.tree.is_none() || childless, "only a leaf can have a behaviour tree")?;
        require(def.remember.is_none() || !childless, "`remember` needs children to remember")?;
        require(def.weight.is_none_or(f32::is_finite), "a weight must be a finite number")?;
        require(
            def.weight.is_none() || self.is_region(state),
            "only a layer, the child of a parallel state, has a weight",
        )?;

        self.validate_targets(&def.initial)?;
        let owner = self.stands_for(state);
        for &target in &def.initial {
            let own_history = self.is_history(state) && self.stands_for(target) == owner;
            if target == owner || !self.contains(owner, target) || own_history {
                let message = format!(
                    "it cannot start at {}, which is no state inside {}",
                    self.place(target),
                    self.place(owner)
                );
                return Err(Problem::new(message));
            }
        }
        Ok(())
    }

    pub(super) fn validate_rule(&self, rule: &RuleDef) -> Result<(), Problem> {
        require(!self.is_history(rule.source), "a history node is never active, so it can have no rules")?;
        require(!rule.global || rule.source == StateId::ROOT, "only the root can have global rules")?;
        let fits_global = matches!(rule.trigger, Trigger::On(_) | Trigger::When);
        require(!rule.global || fits_global, "a global rule is either polled or for an event")?;
        require(
            rule.trigger != Trigger::Done || !self.is_leaf(rule.source),
            "only a state with children is ever done",
        )?;
        require(rule.trigger != Trigger::On(Vec::new()), "it names no event")?;
        match rule.stack {
            Some(StackOp::Push) => require(!rule.targets.is_empty(), "a push needs a target")?,
            Some(StackOp::Pop) => require(rule.targets.is_empty(), "a pop takes no target")?,
            None => {}
        }
        self.validate_targets(&rule.targets)
    }

    fn validate_targets(&self, targets: &[StateId]) -> Result<(), Problem> {
        require(targets.iter().all(|target| target.index() < self.rows.len()), "a target is not in the chart")?;
        let mut sorted: Vec<StateId> = targets.iter().map(|&target| self.stands_for(target)).collect();
        sorted.sort_by_key(|&target| self.order(target));
        for &[a, b] in sorted.array_windows() {
            if self.contains(a, b) || !self.is_parallel(self.common_ancestor(a, b)) {
                return Err(Problem::new(format!("it cannot go to both {} and {}", self.place(a), self.place(b)))
                    .help("several targets must lie in different regions of a parallel state"));
            }
        }
        Ok(())
    }
}
