//! Reads and changes rules.

use rustc_hash::FxHashSet;
use statescope_core::{Problem, StateId};

use super::json_text::{JsonText, Kind, Node, Splice, object, one_or_many, quoted, scalar};
use super::{Document, RuleField, RuleKey, RuleTrigger, StatePath};
use crate::chart_text::target_text;

impl RuleTrigger {
    /// The state's key for its rules, and the key within that if it has one.
    fn keys(&self) -> (&'static str, Option<&str>) {
        match self {
            Self::Event(event) => ("on", Some(event)),
            Self::After(delay) => ("after", Some(delay)),
            Self::When => ("when", None),
            Self::Always => ("always", None),
            Self::Done => ("onDone", None),
            Self::Global(_) => ("global", None),
        }
    }
}

impl Document {
    /// A field of a rule, as the user would type it.
    pub fn rule_field(&self, rule: &RuleKey, field: RuleField) -> String {
        let (json, Ok(node)) = (&self.json, self.rule_node(rule)) else { return String::new() };
        let plain = |key| node.get(key).map(|value| json.plain(value.get("type").unwrap_or(value)).to_owned());
        let targets = |node: &Node| node.items().iter().filter_map(Node::text).collect::<Vec<_>>().join(", ");
        match field {
            RuleField::Target if plain("pop").as_deref() == Some("true") => Some("pop".to_owned()),
            RuleField::Target if let Some(pushed) = node.get("push") => Some(format!("push {}", targets(pushed))),
            RuleField::Target => Some(targets(node.get("target").unwrap_or(node))),
            RuleField::Guard => plain("guard").or_else(|| plain("cond")),
            RuleField::Actions => node.get("actions").map(|actions| json.actions_text(actions)),
            RuleField::Priority => plain("priority"),
            RuleField::Reenter => {
                rule.find(self.chart()).is_ok_and(|rule| self.chart().rule(rule).reenter).then(|| "true".to_owned())
            }
            RuleField::Fade => plain("fade"),
        }
        .unwrap_or_default()
    }

    fn rule_node(&self, rule: &RuleKey) -> Result<&Node, Problem> {
        let position = self.chart().rule(rule.find(self.chart())?).position;
        let offset = position.and_then(|position| self.json.offset(position));
        let node = offset.and_then(|offset| self.json.root.lineage_of(offset).pop());
        node.ok_or_else(|| Problem::new("the file does not say where this rule is"))
    }

    pub(super) fn add_rule(
        &self,
        source: &StatePath,
        trigger: &RuleTrigger,
        target: Option<&StatePath>,
    ) -> Result<JsonText, Problem> {
        let chart = self.chart();
        let rule = match target {
            Some(target) => quoted(&target_text(chart, source.find(chart)?, target.find(chart)?)),
            None => "{}".to_owned(),
        };
        insert_rule(&self.json, source, trigger, JsonText::new(rule)?)
    }

    pub(super) fn delete_rule(&self, rule: &RuleKey) -> Result<JsonText, Problem> {
        self.json.spliced(self.json.remove_rules([self.rule_node(rule)?.span.start].into_iter().collect()))
    }

    pub(super) fn set_trigger(&self, rule: &RuleKey, trigger: &RuleTrigger) -> Result<JsonText, Problem> {
        let (json, node) = (&self.json, self.rule_node(rule)?);
        // A rule that is alone under its key stays where it is.
        if let ((group, Some(new)), Some((_, key))) = (trigger.keys(), &node.key)
            && let Some(siblings) = json.state(&rule.source)?.get(group)
            && siblings.span.contains(&key.start)
            && siblings.member(new).is_none()
            && !new.is_empty()
        {
            return json.spliced(vec![json.rewrite(key, new)]);
        }
        let moved = JsonText::new(json.source(node).to_owned())?;
        let moved = moved.spliced(moved.remove(&moved.root, |member| matches!(member.name(), "event" | "delay")))?;
        insert_rule(&self.delete_rule(rule)?, &rule.source, trigger, moved)
    }

    pub(super) fn set_rule(&self, rule: &RuleKey, field: RuleField, text: &str) -> Result<JsonText, Problem> {
        let (node, given) = (self.rule_node(rule)?, Some(text).filter(|text| !text.is_empty()));
        // The keys that can say it, and the one that will.
        let (keys, key, value): (&[&str], _, _) = match field {
            RuleField::Target => {
                let (key, value) = self.target_member(rule.source.find(self.chart())?, text)?;
                (&["target", "push", "pop"], key, value)
            }
            RuleField::Guard => {
                (&["guard", "cond"], if node.member("cond").is_some() { "cond" } else { "guard" }, given.map(quoted))
            }
            RuleField::Actions => (&[], "actions", self.json.actions_json(node.get("actions"), text)?),
            RuleField::Priority => (&[], "priority", given.filter(|text| *text != "0").map(scalar)),
            RuleField::Reenter => (&["internal"], "reenter", given.map(scalar)),
            RuleField::Fade => (&[], "fade", given.map(|text| scalar(text.trim_end_matches(" ms")))),
        };
        let is_bare_target = |value: &&String| node.text().is_some() && key == "target" && value.starts_with('"');
        let new = match value.as_ref().filter(is_bare_target) {
            Some(target) => target.clone(),
            None if value.is_none() && node.kind != Kind::Object && field != RuleField::Target => {
                self.json.source(node).to_owned()
            }
            None => {
                let rule = as_object(JsonText::new(self.json.source(node).to_owned())?)?;
                let rule = rule
                    .spliced(rule.remove(&rule.root, |member| member.name() != key && keys.contains(&member.name())))?;
                rule.spliced(rule.set(&rule.root, key, value))?.text
            }
        };
        self.json.spliced(vec![(node.span.clone(), new)])
    }

    /// Any name of a state will do, such as `Roll` for one that is no sibling.
    fn target_member(&self, source: StateId, text: &str) -> Result<(&'static str, Option<String>), Problem> {
        let chart = self.chart();
        let written = |name: &str| match (chart.find_target(source, name), chart.find_near(name, source)) {
            (Ok(_), _) => Ok(quoted(name)),
            (Err(_), Ok(state)) => Ok(quoted(&target_text(chart, source, state))),
            (Err(problem), Err(_)) if name.starts_with(['.', '#']) => Err(problem),
            (_, Err(problem)) => Err(problem),
        };
        let list = |text: &str| {
            let names = text.split(',').map(str::trim).filter(|name| !name.is_empty());
            written(text).map(|name| vec![name]).or_else(|_| names.map(written).collect()).map(one_or_many)
        };
        match (text, text.strip_prefix("push ")) {
            ("", _) => Ok(("target", None)),
            ("pop", _) if written(text).is_err() => Ok(("pop", Some("true".to_owned()))),
            (_, Some(pushed)) if written(text).is_err() => Ok(("push", list(pushed.trim())?)),
            _ => Ok(("target", list(text)?)),
        }
    }
}

/// A rule that is only a target, or `null`, as an object.
fn as_object(rule: JsonText) -> Result<JsonText, Problem> {
    if rule.root.kind == Kind::Object {
        return Ok(rule);
    }
    JsonText::new(object(rule.root.text().map(|_| ("target", rule.text.clone()))))
}

fn insert_rule(
    json: &JsonText,
    source: &StatePath,
    trigger: &RuleTrigger,
    rule: JsonText,
) -> Result<JsonText, Problem> {
    let (state, (group, name)) = (json.state(source)?, trigger.keys());
    let with = |rule, key, value| as_object(rule).and_then(|rule| rule.spliced(rule.set(&rule.root, key, value)));
    let splices = match (trigger, name, state.get(group)) {
        (RuleTrigger::Event(_), Some(""), _) => return Err(Problem::new("the rule needs an event")),
        (_, Some(""), _) => return Err(Problem::new("the rule needs a time in ms, a constant or a variable")),
        (RuleTrigger::Global(events), ..) => {
            let events = events.split(',').map(str::trim).filter(|event| !event.is_empty()).map(quoted);
            push(json, state, group, &with(rule, "event", one_or_many(events.collect()))?.text)
        }
        (_, None, _) => push(json, state, group, &rule.text),
        (_, Some(name), None) => json.set(state, group, Some(object([(name, rule.text)]))),
        // XState 4 also lists rules that each hold their trigger.
        (_, Some(name), Some(list)) if list.kind == Kind::List => {
            json.append(list, &with(rule, if group == "on" { "event" } else { "delay" }, Some(quoted(name)))?.text)
        }
        (_, Some(name), Some(rules)) => match rules.member(name) {
            // Here `null` is a rule, which consumes its event.
            Some(old) if old.kind == Kind::Null => vec![(old.span.clone(), format!("[{{}}, {}]", rule.text))],
            _ => push(json, rules, name, &rule.text),
        },
    };
    json.spliced(splices)
}

/// Adds a rule to the one or several under a key.
fn push(json: &JsonText, object: &Node, key: &str, rule: &str) -> Vec<Splice> {
    match object.get(key) {
        None => json.set(object, key, Some(rule.to_owned())),
        Some(list) if list.kind == Kind::List => json.append(list, rule),
        Some(only) => vec![(only.span.clone(), format!("[{}, {rule}]", json.source(only)))],
    }
}

impl JsonText {
    /// Removes the values that start at these offsets, and each list of rules, `on` or `after` that is then empty.
    pub(super) fn remove_rules(&self, mut removed: FxHashSet<usize>) -> Vec<Splice> {
        let mut parents = std::collections::BTreeMap::new();
        for offset in removed.clone() {
            let lineage = self.root.lineage_of(offset);
            for (depth, parent) in lineage.iter().enumerate().rev().skip(1) {
                // States are at the even depths of a path that goes through `states` only.
                let is_state =
                    depth % 2 == 0 && lineage[..depth].iter().skip(1).step_by(2).all(|node| node.name() == "states");
                if is_state || !parent.children.iter().all(|item| removed.contains(&item.span.start)) {
                    parents.insert(parent.span.start, *parent);
                    break;
                }
                removed.insert(parent.span.start);
            }
        }
        let kept = parents.into_values().filter(|parent| !removed.contains(&parent.span.start));
        kept.flat_map(|parent| self.remove(parent, |item| removed.contains(&item.span.start))).collect()
    }
}
