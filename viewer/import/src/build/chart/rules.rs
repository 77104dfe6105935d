//! A growing chart's rules and guards.

use rustc_hash::FxHashSet;
use statescope_core::def::{Matching, RuleDef, Trigger};
use statescope_core::{EventKind, RuleId, StateId, Symbol, limits};

use super::{GrowingChart, LimitReached, MAX_RULES, NAMES_FULL, TIMERS_FULL};

impl GrowingChart {
    /// A guard in code with this name or text.
    pub fn guard(&mut self, text: &str) -> Result<Symbol, LimitReached> {
        if self.vars.contains_key(text) || self.is_constant(text) || ["", "true", "false", "elapsed"].contains(&text) {
            return self.guard(&format!("({text})"));
        }
        let symbol = self.symbol(text)?;
        if self.guards.insert(symbol) {
            self.def.guards.push(text.to_owned());
            self.needs_build = true;
        }
        Ok(symbol)
    }

    /// The rule with these parts, which is added if it is new.
    pub fn rule(
        &mut self,
        source: StateId,
        trigger: Trigger,
        guard: Option<Symbol>,
        target: Option<StateId>,
    ) -> Result<RuleId, LimitReached> {
        match self.find_rule(source, &trigger, guard, target) {
            Some(rule) => Ok(rule),
            None => self.add_rule(source, trigger, guard, target),
        }
    }

    pub fn find_rule(
        &self,
        source: StateId,
        trigger: &Trigger,
        guard: Option<Symbol>,
        target: Option<StateId>,
    ) -> Option<RuleId> {
        let label = RuleDef { trigger: trigger.clone(), ..RuleDef::default() }.label();
        self.rules.get(&(source, target, guard, label)).copied()
    }

    /// Adds a rule, even if one with the same parts is there.
    pub fn add_rule(
        &mut self,
        source: StateId,
        trigger: Trigger,
        guard: Option<Symbol>,
        target: Option<StateId>,
    ) -> Result<RuleId, LimitReached> {
        let guard = guard.map(|guard| self.symbol_text(guard).to_owned());
        self.push_rule(RuleDef { source, trigger, guard, targets: Vec::from_iter(target), ..RuleDef::default() })
    }

    /// Its guard must have been added.
    pub(super) fn push_rule(&mut self, rule: RuleDef) -> Result<RuleId, LimitReached> {
        let (source, guard) = (rule.source, rule.guard.as_deref().and_then(|guard| self.symbols.get(guard).copied()));
        let label = RuleDef { trigger: rule.trigger.clone(), ..RuleDef::default() }.label();
        let key = (source, rule.targets.first().copied(), guard, label);
        if self.def.rules.len() == MAX_RULES {
            return Err(NAMES_FULL);
        }
        if let Trigger::After(delay) = rule.trigger {
            let delay_of =
                |(_, rule): (_, &RuleDef)| if let Trigger::After(other) = rule.trigger { Some(other) } else { None };
            if self.rules_of(source).filter_map(delay_of).chain([delay]).collect::<FxHashSet<_>>().len()
                > limits::TIMERS
            {
                return Err(TIMERS_FULL);
            }
        }
        if let Trigger::On(events) = &rule.trigger {
            events.iter().filter(|event| *event != "*").try_for_each(|event| self.event(event).map(drop))?;
        }

        let id = RuleId::at(self.def.rules.len());
        self.rules.insert(key, id);
        self.rules_of[source.index()].push(id);
        self.def.rules.push(rule);
        self.needs_build = true;
        Ok(id)
    }

    pub fn rule_def(&self, rule: RuleId) -> &RuleDef {
        &self.def.rules[rule.index()]
    }

    /// Whether a rule is tried for an event of this name.
    pub fn takes(&self, rule: &RuleDef, event: &str) -> bool {
        let is_prefix = |name: &str| {
            let rest = event.strip_prefix(name.trim_end_matches(".*"));
            self.def.matching == Matching::Prefix && rest.is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
        };
        matches!(&rule.trigger, Trigger::On(names) if names.iter().any(|name| name == event || name == "*" || is_prefix(name)))
    }

    pub fn guard_of(&self, rule: RuleId) -> Option<Symbol> {
        self.symbols.get(self.rule_def(rule).guard.as_deref()?).copied()
    }

    pub fn event_name(&self, kind: EventKind) -> &str {
        &self.def.events[kind.index()].name
    }

    pub fn rules_of(&self, state: StateId) -> impl Iterator<Item = (RuleId, &RuleDef)> {
        self.rules_of[state.index()].iter().map(|&rule| (rule, &self.def.rules[rule.index()]))
    }
}
