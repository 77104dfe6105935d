//! Rules in words, the same in errors, commands and the window.

use std::fmt;

use super::Chart;
use crate::def::{Action, NodeKind, RuleDef, StackOp, Trigger};
use crate::{RuleId, StateId};

impl RuleDef {
    /// A guard as people read it: without the brackets that importers put around a name to tell it from the variable.
    #[doc(hidden)]
    pub fn readable_guard(guard: &str) -> &str {
        let is_name = |text: &&str| !text.is_empty() && text.chars().all(|c| c.is_alphanumeric() || "_.".contains(c));
        guard.strip_prefix('(').and_then(|rest| rest.strip_suffix(')')).filter(is_name).unwrap_or(guard)
    }

    /// What makes the rule a candidate: `Dodge [stamina >= 10]`, `after 400 ms` or `speed > 0.1`.
    pub fn label(&self) -> String {
        let guard = self.guard.as_deref().map(Self::readable_guard);
        let trigger = match (&self.trigger, guard) {
            (Trigger::When, Some(guard)) => return guard.to_owned(),
            (Trigger::When, None) => "each step".to_owned(),
            (Trigger::On(events), _) => events.join(", "),
            (Trigger::Done, _) => "done".to_owned(),
            (Trigger::After(_), _) if let Some(name) = &self.delay_name => format!("after {name}"),
            (Trigger::After(delay), _) => format!("after {delay}"),
            (Trigger::Always, _) => "always".to_owned(),
        };
        match guard {
            Some(guard) => format!("{trigger} [{guard}]"),
            None => trigger,
        }
    }
}

impl Chart {
    /// Whose rule it is: a state's [unique name](Self::unique_name), or `global`.
    pub fn rule_owner(&self, rule: RuleId) -> &str {
        let rule = self.rule(rule);
        if rule.global { "global" } else { self.unique_name(rule.source) }
    }

    /// Where a rule goes: `Roll`, `push Menu` or `pop`. A reaction goes nowhere.
    pub fn rule_goal(&self, rule: RuleId) -> Option<String> {
        let rule = self.rule(rule);
        let names: Vec<String> = rule.targets.iter().map(|&target| self.target_name(target)).collect();
        match rule.stack {
            Some(StackOp::Pop) => Some("pop".to_owned()),
            Some(StackOp::Push) => Some(format!("push {}", names.join(", "))),
            None => rule.moves().then(|| names.join(", ")),
        }
    }

    /// A whole rule: `Attack -> Roll on Dodge [stamina >= 10]`.
    pub fn describe_rule(&self, rule: RuleId) -> String {
        let goal = self.rule_goal(rule).map(|goal| format!(" -> {goal}")).unwrap_or_default();
        let joint = match self.rule(rule) {
            RuleDef { trigger: Trigger::On(_) | Trigger::Done, .. } => "on ",
            RuleDef { trigger: Trigger::When, guard: Some(_), .. } => "when ",
            _ => "",
        };
        format!("{}{goal} {joint}{}", self.rule_owner(rule), self.rule(rule).label())
    }

    /// The event that is raised when a state's children finish.
    pub fn done_event(&self, state: StateId) -> String {
        match (&self.state(state).id, self.named(self.state_name(state))) {
            (Some(id), _) => format!("done.state.{id}"),
            (None, [_]) => format!("done.state.{}", self.state_name(state)),
            (None, _) => format!("done.state.{}", self.place(state)),
        }
    }

    /// The warning for a state that was entered without an `initial`.
    pub fn describe_fallback(&self, rule: Option<RuleId>, state: StateId) -> String {
        let by = rule.map(|rule| format!(" by the rule `{}`", self.describe_rule(rule))).unwrap_or_default();
        let first = self.substates(state).next().map_or("", |child| self.state_name(child));
        format!(
            "{} was entered{by} and has no `initial`, so it fell back to its first child, {first}",
            self.place(state)
        )
    }

    /// The rules of a loop, in order.
    pub fn describe_cycle(&self, rules: &[RuleId]) -> String {
        rules.iter().map(|&rule| self.describe_rule(rule)).collect::<Vec<_>>().join("; ")
    }

    fn target_name(&self, target: StateId) -> String {
        let name = self.unique_name(self.stands_for(target));
        if self.is_history(target) { format!("{name} (history)") } else { name.to_owned() }
    }
}

/// `hp = hp - 1`, `hit(damage: 20)` or `send Died to boss`.
impl fmt::Display for Action {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let fields = |fields: &[(String, String)]| {
            let fields: Vec<String> = fields.iter().map(|(name, value)| format!("{name}: {value}")).collect();
            if fields.is_empty() { String::new() } else { format!("({})", fields.join(", ")) }
        };
        let list = |actions: &[Action]| actions.iter().map(Action::to_string).collect::<Vec<_>>().join("; ");
        match self {
            Self::Call(name) => f.write_str(name),
            Self::CallWith { name, params } => write!(f, "{name}{}", fields(params)),
            Self::Raise(event) => write!(f, "raise {event}"),
            Self::RaiseWith { event, data } => write!(f, "raise {event}{}", fields(data)),
            Self::Set { var, to } => write!(f, "{var} = {to}"),
            Self::Send { event, delay_name: Some(name), data, .. } => {
                write!(f, "send {event}{} after {name}", fields(data))
            }
            Self::Send { event, delay, data, .. } => write!(f, "send {event}{} after {delay}", fields(data)),
            Self::SendTo { event, to, data } => write!(f, "send {event}{} to {to}", fields(data)),
            Self::Cancel(id) => write!(f, "cancel {id}"),
            Self::If { branches, otherwise } => {
                let branches = branches.iter().map(|(test, actions)| format!("if {test} {{ {} }}", list(actions)));
                let otherwise = (!otherwise.is_empty()).then(|| format!("{{ {} }}", list(otherwise)));
                f.write_str(&branches.chain(otherwise).collect::<Vec<_>>().join(" else "))
            }
        }
    }
}

impl NodeKind {
    /// The kind alone, without its name, time or count.
    pub fn word(&self) -> &'static str {
        match self {
            Self::Sequence => "sequence",
            Self::Selector => "selector",
            Self::ReactiveSequence => "reactive sequence",
            Self::ReactiveSelector => "reactive selector",
            Self::Condition(_) => "if",
            Self::Task(_) => "task",
            Self::Wait(_) => "wait",
            Self::Invert => "invert",
            Self::Succeed => "succeed",
            Self::Fail => "fail",
            Self::Repeat(_) => "repeat",
            Self::Retry(_) => "retry",
            Self::Timeout(_) => "timeout",
            Self::Cooldown(_) => "cooldown",
        }
    }
}

impl fmt::Display for NodeKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let word = self.word();
        match self {
            Self::Task(name) => f.write_str(name),
            Self::Condition(test) => write!(f, "{word} {test}"),
            Self::Wait(time) | Self::Timeout(time) | Self::Cooldown(time) => write!(f, "{word} {time}"),
            Self::Repeat(times) | Self::Retry(times) => write!(f, "{word} {times}"),
            _ => f.write_str(word),
        }
    }
}

impl Chart {
    /// The limit of an event's input buffer: `120 ms`, or `BUFFER = 120 ms`.
    pub fn describe_buffer(&self, kind: crate::EventKind) -> Option<String> {
        let (limit, name) = (self.buffer_limit(kind)?, self.event_name(kind)?);
        let buffer = self.def.buffers.iter().find(|buffer| buffer.event == name);
        Some(match buffer.and_then(|buffer| buffer.limit_name.as_ref()) {
            Some(constant) => format!("{constant} = {limit}"),
            None => limit.to_string(),
        })
    }

    /// The name of the invoked task whose end raises this event.
    pub fn invoked_task(&self, kind: crate::EventKind) -> Option<&str> {
        let node = self.nodes().iter().find(|node| node.invoke.is_some_and(|ends| ends.contains(&kind)))?;
        if let crate::def::NodeKind::Task(name) = &node.kind { Some(name) } else { None }
    }
}
