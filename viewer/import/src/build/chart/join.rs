//! A chart from a file, as part of a growing one.

use std::sync::Arc;

use rustc_hash::FxHashMap;
use statescope_core::def::{Node, NodeKind, RuleDef, Trigger};
use statescope_core::{Chart, RuleId, StateId};

use super::{GrowingChart, LimitReached, names};

#[derive(Debug)]
pub(super) struct Joined {
    file: Arc<Chart>,
    /// By the file's state, the growing chart's.
    states: Vec<StateId>,
    /// The paths as the game spells them.
    spelled: FxHashMap<Box<str>, StateId>,
}

/// The states of a file's chart that a game may mean by a path. It may leave out levels, or begin above the root.
pub(crate) fn states_meant(file: &Chart, path: &str) -> Vec<StateId> {
    let fitting = |given: Vec<&str>| {
        let is_known = |name: &str| file.states()[1..].iter().any(|&state| file.state_name(state) == name);
        let given = &given[given.iter().position(|name| is_known(name))?..];
        let fits = |&&state: &&StateId| {
            let mut above = file.lineage(state).map(|state| file.state_name(state));
            given.last() == Some(&file.state_name(state))
                && !file.is_history(state)
                && given.iter().rev().all(|name| above.any(|other| other == *name))
        };
        let found: Vec<StateId> = file.states()[1..].iter().filter(fits).copied().collect();
        let whole = found.iter().find(|&&state| file.depth(state) == given.len());
        Some(whole.map_or_else(|| found.clone(), |&state| vec![state])).filter(|found| !found.is_empty())
    };
    let dotted = || fitting(names(path).flat_map(|name| name.split(['.', ':'])).filter(|n| !n.is_empty()).collect());
    fitting(names(path).collect()).or_else(dotted).unwrap_or_default()
}

impl GrowingChart {
    /// The file's chart, if one was joined.
    pub fn joined(&self) -> Option<&Arc<Chart>> {
        self.joined.as_ref().map(|joined| &joined.file)
    }

    /// Adds a file's states and rules. Its variables and actions are left out, as only the game knows what they came to.
    pub fn join(&mut self, file: &Arc<Chart>) -> Result<(), LimitReached> {
        let mut states = vec![StateId::ROOT; file.states().len()];
        for &state in &file.states()[1..] {
            let parent = states[file.parent(state).unwrap_or_default().index()];
            states[state.index()] = self.child(parent, file.state_name(state))?;
        }
        let own = |list: &[StateId]| list.iter().map(|state| states[state.index()]).collect::<Vec<_>>();
        for &state in file.states() {
            let (def, index) = (file.state(state), states[state.index()].index());
            let lock = def.lock.as_ref().map(|lock| self.file_guard(file, lock)).transpose()?;
            let target = &mut self.def.states[index];
            (target.kind, target.initial, target.remember, target.lock) =
                (def.kind, own(&def.initial), def.remember, lock);
        }
        for rule in file.rules().map(|rule| file.rule(rule)) {
            let RuleDef { global, stack, priority, reenter, .. } = *rule;
            let (mut trigger, mut guard) = (rule.trigger.clone(), rule.guard.clone());
            if let Some(var) = rule.delay_name.as_ref().filter(|name| file.constant(name).is_none()) {
                let rest = guard.map(|guard| format!(" && ({guard})")).unwrap_or_default();
                (trigger, guard) = (Trigger::When, Some(format!("elapsed >= {var}{rest}")));
            }
            let guard = guard.map(|guard| self.file_guard(file, &guard)).transpose()?;
            let (source, targets) = (states[rule.source.index()], own(&rule.targets));
            self.push_rule(RuleDef {
                source,
                global,
                trigger,
                guard,
                targets,
                stack,
                priority,
                reenter,
                ..RuleDef::default()
            })?;
        }
        for &state in file.states() {
            if let Some(tree) = &file.state(state).tree {
                let tree = self.file_node(file, tree)?;
                self.add_tree(states[state.index()], tree, Vec::new())?;
            }
        }
        let is_free = |name: &str| !self.is_taken(name) && !self.vars.contains_key(name);
        let constants = file.constants().iter().filter(|(name, value)| value.ty().is_number() && is_free(name));
        self.def.constants = constants.cloned().collect();
        self.def.matching = file.to_def().matching;
        (self.declares_states, self.declares_rules, self.needs_build) = (true, file.rules().len() > 0, true);
        self.joined = Some(Joined { file: Arc::clone(file), states, spelled: FxHashMap::default() });
        Ok(())
    }

    /// Adds a guard, under a name that leaves the file's variables theirs.
    fn file_guard(&mut self, file: &Chart, text: &str) -> Result<String, LimitReached> {
        let symbol = if file.find_var(text).is_ok() { self.guard(&format!("({text})")) } else { self.guard(text) }?;
        Ok(self.symbol_text(symbol).to_owned())
    }

    fn file_node(&mut self, file: &Chart, node: &Node) -> Result<Node, LimitReached> {
        let kind = match &node.kind {
            NodeKind::Condition(text) => NodeKind::Condition(self.file_guard(file, text)?),
            kind => kind.clone(),
        };
        let children = node.children.iter().map(|child| self.file_node(file, child)).collect::<Result<_, _>>()?;
        Ok(Node { kind, children, number_name: None })
    }

    /// The state that an `active` names. Once the states are listed, a tail will do.
    pub fn active_state(&mut self, path: &str) -> Result<StateId, LimitReached> {
        let Some(joined) = &self.joined else {
            let known = self.declares_states.then(|| self.find(path, StateId::ROOT));
            return known.flatten().map_or_else(|| self.path(path), Ok);
        };
        if let Some(&state) = joined.spelled.get(path) {
            return Ok(state);
        }
        let (file, shown) = (Arc::clone(&joined.file), crate::shortened(path));
        let state = match states_meant(&file, path)[..] {
            [state] => joined.states[state.index()],
            [first, second, ..] => {
                let (first, second) = (file.path(first), file.path(second));
                self.remarks.push(format!("{shown:?} may be {first} or {second}, so it is shown apart from both"));
                self.path(path)?
            }
            [] => {
                self.remarks.push(format!(
                    "the chart {} has no state {shown:?}; if it is another machine's chart, give it as MACHINE=FILE",
                    file.name()
                ));
                self.path(path)?
            }
        };
        if let Some(joined) = self.joined.as_mut().filter(|joined| joined.spelled.len() < joined.states.len() * 4) {
            joined.spelled.insert(path.into(), state);
        }
        Ok(state)
    }

    /// The only rule of the file that a game's candidate can be, whatever the game calls its guard.
    pub fn joined_rule(&self, source: StateId, trigger: &Trigger, target: Option<StateId>) -> Option<RuleId> {
        let fits = |rule: &RuleDef| match trigger {
            Trigger::On(events) => self.takes(rule, &events[0]),
            _ => !matches!(rule.trigger, Trigger::On(_)),
        };
        let mut rules = self.rules_of(source).filter(|(_, rule)| fits(rule) && rule.targets.first() == target.as_ref());
        rules.next().filter(|_| self.joined.is_some() && rules.next().is_none()).map(|(rule, _)| rule)
    }
}
