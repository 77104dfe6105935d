use jsonc_parser::ast::Value;
use jsonc_parser::common::Ranged;

use super::JsonReader;
use super::value::{Members, items};
use crate::def::{StackOp, Trigger};
use crate::file::loader::EventScope;
use crate::{Position, Problem, Rule, State, stay};

const KEYS: &[&str] =
    &["target", "guard", "actions", "push", "pop", "priority", "reenter", "fade", "cond", "in", "internal"];

/// How XState's name for a timer's event starts. The delay and the state's id follow.
pub(super) const AFTER_EVENT: &str = "xstate.after.";

/// A trigger, and the constant or variable that gives its delay.
type NamedTrigger = (Trigger, Option<String>);

const RULE: &str = "a rule, which is a target or an object";

impl JsonReader<'_> {
    pub(super) fn rules(&mut self, state: &mut State, trigger: &Trigger, value: &Value<'_>) -> Result<(), Problem> {
        for rule in items(value) {
            state.rules.push(self.rule(trigger.clone(), rule, None)?);
        }
        Ok(())
    }

    pub(super) fn global(&mut self, state: &mut State, value: &Value<'_>) -> Result<(), Problem> {
        for rule in items(value) {
            let events = self.object("a global rule, which is an object", rule)?.get("event");
            let trigger = events.map(|events| self.texts("an event's name", events).map(Trigger::On));
            state.rules.push(self.rule(trigger.unwrap_or(Ok(Trigger::When))?, rule, Some("event"))?.global());
        }
        Ok(())
    }

    pub(super) fn on(&mut self, state: &mut State, value: &Value<'_>) -> Result<(), Problem> {
        let id = state.def.id.clone().unwrap_or_else(|| state.def.name.clone());
        self.keyed_rules(state, value, "event", |reader, event, at| {
            if let Some(timer) = event.strip_prefix(AFTER_EVENT) {
                match timer.strip_suffix(&format!(".{id}")).filter(|_| reader.is_definition) {
                    Some(delay) => return reader.timer(delay, at),
                    None => reader.loader.unsupported(
                        &format!("the event `{event}`"),
                        "a timer is no event here; use `after`",
                        at,
                    ),
                }
            }
            reader.loader.is_xstate_4 |= event.is_empty();
            if event.ends_with(".*") {
                reader.loader.unsupported(
                    &format!("the partial wildcard `{event}`"),
                    "name each event, or use `*`",
                    at,
                );
            }
            // XState 4 wrote `always` as an event with no name.
            (if event.is_empty() { Trigger::Always } else { Trigger::On(vec![super::invoke::event_name(event)]) }, None)
        })
    }

    pub(super) fn after(&mut self, state: &mut State, value: &Value<'_>) -> Result<(), Problem> {
        self.keyed_rules(state, value, "delay", Self::timer)
    }

    /// A delay that cannot run is drawn as an event.
    fn timer(&mut self, delay: &str, at: Position) -> NamedTrigger {
        let timer = self.delay(delay, at).map(|delay| (Trigger::After(delay.value), delay.name));
        timer.unwrap_or_else(|| (Trigger::On(vec![format!("after {delay}")]), None))
    }

    /// Rules under their triggers, or XState 4's list of rules that each hold theirs in `key`.
    fn keyed_rules(
        &mut self,
        state: &mut State,
        value: &Value<'_>,
        key: &str,
        trigger: impl Fn(&mut Self, &str, Position) -> NamedTrigger,
    ) -> Result<(), Problem> {
        let Value::Array(list) = value else {
            for (name, rules) in self.object(&format!("an object of rules by {key}"), value)?.iter() {
                let ((trigger, delay_name), first) = (trigger(self, name, self.at(rules)), state.rules.len());
                self.rules(state, &trigger, &rules.value)?;
                state.rules[first..].iter_mut().for_each(|rule| rule.def.delay_name.clone_from(&delay_name));
            }
            return Ok(());
        };
        for rule in &list.elements {
            let wanted = format!("a rule with `{key}`");
            let name = self.object(&wanted, rule)?.get(key).ok_or_else(|| self.expected(&wanted, rule))?;
            let (trigger, delay_name) = trigger(self, &self.source_text(name)?, self.at(name));
            let mut rule = self.rule(trigger, rule, Some(key))?;
            rule.def.delay_name = delay_name;
            state.rules.push(rule);
        }
        Ok(())
    }

    fn rule(&mut self, trigger: Trigger, value: &Value<'_>, extra_key: Option<&str>) -> Result<Rule, Problem> {
        let mut rule = stay().at(self.at(value));
        rule.def.trigger = trigger;
        match value {
            Value::NullKeyword(_) => {}
            Value::StringLit(target) => rule.targets.push(target.value.to_string()),
            _ => {
                let members = self.object(RULE, value)?;
                self.check_keys(members, &[KEYS, extra_key.as_slice()].concat());
                rule = self.rule_keys(rule, members)?;
            }
        }
        rule.targets.retain(|target| !target.is_empty());
        Ok(rule)
    }

    fn rule_keys(&mut self, mut rule: Rule, members: Members<'_>) -> Result<Rule, Problem> {
        let events = EventScope::of(&rule.def.trigger);
        // It may be a guard that an export lost, and without one the rule would always be taken.
        if let Some((_, guard)) =
            members.iter().find(|&(key, _)| matches!(key, "guard" | "cond") && members.get(key).is_none())
        {
            self.loader.unsupported("a guard that is null", "write the guard, or leave the key out", self.at(guard));
        }
        for (key, member) in members.present() {
            let value = &member.value;
            self.loader.is_xstate_4 |= matches!(key, "cond" | "in" | "internal");
            if matches!(key, "reenter" | "internal") {
                self.loader.explicit_reentry.extend(rule.def.position);
            }
            match key {
                "pop" if !self.flag(value)? => {}
                "target" | "push" | "pop" if rule.def.stack.is_some() || !rule.targets.is_empty() => {
                    return Err(self.error(member, Problem::new("a rule has only one of `target`, `push` and `pop`")));
                }
                "target" | "push" => {
                    rule.targets = self.texts("a state's name", value)?;
                    rule.def.stack = (key == "push").then_some(StackOp::Push);
                }
                "pop" => rule.def.stack = Some(StackOp::Pop),
                "guard" | "cond" => rule = rule.guard(self.guard(value, &events)?),
                "in" => {
                    let state = self.text("a state's name", value)?;
                    let path = state.trim_start_matches("#(machine).").trim_start_matches('#').replace('.', "/");
                    let test = format!("In('{path}')");
                    rule = rule.guard(self.loader.guard(&test, &events, self.at(value)));
                }
                "actions" => rule.def.actions = self.actions(value, &events)?,
                "priority" => {
                    rule = rule.priority(self.tunable_number::<i32>("a priority, which is a whole number", value)?)
                }
                "reenter" => rule.def.reenter = self.flag(value)?,
                "internal" => rule.def.reenter = !self.flag(value)?,
                "fade" => rule = rule.fade(self.tunable_time(value)?),
                _ => {}
            }
        }
        Ok(rule)
    }

    pub(super) fn guard(&mut self, value: &Value<'_>, events: &EventScope) -> Result<String, Problem> {
        if value.as_object().is_none() {
            return Ok(self.loader.guard(&self.source_text(value)?, events, self.at(value)));
        }
        let name = self.code_name(value)?;
        if name.starts_with("xstate.") {
            self.loader.unsupported(&format!("the guard `{name}`"), "write an expression", self.at(value));
        }
        if let Some(params) = value.as_object().and_then(|guard| guard.get("params")) {
            if params.value.as_null_keyword().is_none()
                && params.value.as_object().is_none_or(|params| !params.properties.is_empty())
            {
                let problem = Problem::new(format!("the code bound to {name:?} does not get these `params`"));
                self.loader.warn(problem.help("use a name for each case, or an expression"), self.at(&params.value));
            }
            let written: String = params.value.text(self.text).split_whitespace().collect();
            // The code does not get them, so it would answer both uses alike.
            if *self.guard_params.entry(name.to_owned()).or_insert_with(|| written.clone()) != written {
                let construct = format!("the guard `{name}` with other `params` than before");
                self.loader.unsupported(&construct, "use a name for each case, or an expression", self.at(params));
            }
        }
        self.guards.push(name.trim().to_owned());
        Ok(self.loader.guard(name, events, self.at(value)))
    }

    /// An expression as it was written: text, or a bare number or bool.
    pub(super) fn source_text(&self, value: &Value<'_>) -> Result<String, Problem> {
        match value {
            Value::NumberLit(number) => Ok(number.value.to_owned()),
            Value::BooleanLit(flag) => Ok(flag.value.to_string()),
            _ => self.text("text, a number or a bool", value).map(str::to_owned),
        }
    }
}
