//! Behaviour trees.

use jsonc_parser::ast::Value;

use super::JsonReader;
use super::value::items;
use crate::def::{NodeKind, Trigger};
use crate::file::loader::EventScope;
use crate::{Nanos, Node, Problem, Tunable};

const FORMS: &[&[&str]] = &[
    &["sequence"],
    &["selector"],
    &["reactiveSequence"],
    &["reactiveSelector"],
    &["condition"],
    &["task"],
    &["wait"],
    &["invert"],
    &["succeed"],
    &["fail"],
    &["repeat", "do"],
    &["retry", "do"],
    &["timeout", "do"],
    &["cooldown", "do"],
];

impl JsonReader<'_> {
    pub(super) fn node(&mut self, value: &Value<'_>) -> Result<Node, Problem> {
        if let Value::StringLit(task) = value {
            return Ok(Node::task(&*task.value));
        }
        let members = self.object("a node, which is a task's name or an object", value)?;
        let Some((form, subject)) = self.form(members, FORMS)? else {
            let key = members.iter().map(|(key, _)| key).find(|key| *key != "do").unwrap_or_default();
            let problem = Problem::new(format!("{key:?} is no kind of node"));
            return Err(self.error(value, problem.suggest(key, FORMS.iter().map(|keys| keys[0]))));
        };
        let (inside, decorated) = (Some(subject), members.get("do"));
        let (mut time, mut count) = (Tunable::from(Nanos::ZERO), Tunable::from(0_u32));
        match form {
            "timeout" | "cooldown" | "wait" => time = self.tunable_time(subject)?,
            "repeat" | "retry" => count = self.tunable_number("a count", subject)?,
            _ => {}
        }
        let (kind, children) = match form {
            "sequence" => (NodeKind::Sequence, inside),
            "selector" => (NodeKind::Selector, inside),
            "reactiveSequence" => (NodeKind::ReactiveSequence, inside),
            "reactiveSelector" => (NodeKind::ReactiveSelector, inside),
            "invert" => (NodeKind::Invert, inside),
            "succeed" => (NodeKind::Succeed, inside),
            "fail" => (NodeKind::Fail, inside),
            "repeat" => (NodeKind::Repeat(count.value), decorated),
            "retry" => (NodeKind::Retry(count.value), decorated),
            "timeout" => (NodeKind::Timeout(time.value), decorated),
            "cooldown" => (NodeKind::Cooldown(time.value), decorated),
            "wait" => (NodeKind::Wait(time.value), None),
            "condition" => (NodeKind::Condition(self.guard(subject, &EventScope::of(&Trigger::When))?), None),
            _ => (NodeKind::Task(self.text("a task's name", subject)?.to_owned()), None),
        };
        let children = children.into_iter().flat_map(items).map(|child| self.node(child));
        Ok(Node { number_name: time.name.or(count.name), kind, children: children.collect::<Result<_, _>>()? })
    }
}
