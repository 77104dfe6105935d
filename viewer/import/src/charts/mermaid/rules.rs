//! A diagram's arrows as rules.

use rustc_hash::FxHashSet;
use statescope_core::def::{RuleDef, StateKind, Trigger};
use statescope_core::{Action, Nanos, Problem, StateId};

use super::Extra;
use super::diagram::{Arrow, Diagram};
use super::states::States;
use super::text::{Label, unescape};
use crate::charts::draft::Draft;
use crate::charts::syntax_error;

pub(super) fn add(diagram: &Diagram<'_>, states: &States<'_>, draft: &mut Draft) -> Result<(), Problem> {
    let finals =
        draft.def.states.iter().filter(|state| state.kind == StateKind::Final).filter_map(|state| state.parent);
    let mut finishing = FxHashSet::default();
    for parent in finals {
        let is_parallel = |state: &StateId| draft.def.states[state.index()].kind == StateKind::Parallel;
        finishing.extend(draft.lineage(parent).skip(1).take_while(is_parallel).chain([parent]));
    }
    let names = draft.def.vars.iter().chain(&draft.def.constants).map(|(name, _)| name.clone()).collect();
    let mut writer = RuleWriter { diagram, states, draft, finishing, names };

    let mut extras = diagram.extras.iter().peekable();
    for count in 0..=diagram.arrows.len() {
        let has_rule = count > 0 && writer.arrow(&diagram.arrows[count - 1])?;
        while let Some((extra, line, _)) = extras.next_if(|(.., arrows)| *arrows == count) {
            writer.extra(extra, *line, has_rule)?;
        }
    }
    Ok(())
}

struct RuleWriter<'a> {
    diagram: &'a Diagram<'a>,
    states: &'a States<'a>,
    draft: &'a mut Draft,
    /// The states that can be done.
    finishing: FxHashSet<StateId>,
    /// The variables and constants, which can be delays.
    names: FxHashSet<String>,
}

impl RuleWriter<'_> {
    /// Returns whether the arrow is a rule.
    fn arrow(&mut self, arrow: &Arrow<'_>) -> Result<bool, Problem> {
        let (Some(from), Some(target)) = (arrow.from, self.states.target(arrow, self.draft)) else { return Ok(false) };
        let (source, label) = (self.states.of_node(from), Label::parse(arrow.label));
        let actions = label.action.iter().map(Action::call).collect();
        let mut rule =
            RuleDef { source, targets: vec![target], guard: label.guard.clone(), actions, ..RuleDef::default() };
        let delay_name = label.trigger.strip_prefix("after ").map(unescape).filter(|name| self.names.contains(name));
        rule.trigger = match label.trigger {
            _ if !self.diagram.nodes[from].stereotype.is_empty() => {
                let text = rule.guard.take().unwrap_or_else(|| unescape(label.trigger));
                let guard = text.strip_prefix("if ").unwrap_or(&text);
                // `else` goes last, wherever it is written.
                if guard.is_empty() || guard.eq_ignore_ascii_case("else") {
                    rule.priority = -1;
                } else {
                    rule.guard = Some(guard.to_owned());
                }
                Trigger::Always
            }
            "" | "done" if self.finishing.contains(&source) && (label.trigger == "done" || label.guard.is_none()) => {
                Trigger::Done
            }
            "" if label.guard.is_some() => Trigger::When,
            "" => {
                let message = "an arrow with no label waits for the event `to` with its target's name, as in `to Idle`";
                self.draft.warn_once(source, arrow.line, message);
                Trigger::On(vec![format!("to {}", self.draft.name(target))])
            }
            "each step" => Trigger::When,
            "always" => Trigger::Always,
            _ if delay_name.is_some() => {
                rule.delay_name = delay_name;
                Trigger::After(Nanos::ZERO)
            }
            _ if let Some(delay) = label.delay() => Trigger::After(delay),
            events => Trigger::On(events.split(',').map(unescape).collect()),
        };
        self.draft.add_rule(rule, arrow.line).map(|()| true)
    }

    fn extra(&mut self, extra: &Extra, line: u32, follows_rule: bool) -> Result<(), Problem> {
        let rules = &mut self.draft.def.rules;
        match (extra, &mut rules[..]) {
            (Extra::Rule(rule), _) => {
                let source = self.states.numbered(rule.source, line)?;
                self.draft.add_rule(RuleDef { source, targets: Vec::new(), ..rule.clone() }, line)?;
            }
            (Extra::Arrow(extra), [.., rule]) if follows_rule => {
                let RuleDef { source, trigger, delay_name, guard, targets, position, .. } = std::mem::take(rule);
                let trigger = if extra.trigger == Trigger::default() { trigger } else { extra.trigger.clone() };
                *rule = RuleDef { source, trigger, delay_name, guard, targets, position, ..extra.clone() };
            }
            (Extra::SameRule, [.., rule, same]) if follows_rule => {
                rule.targets.append(&mut same.targets);
                rules.pop();
            }
            (Extra::Arrow(_) | Extra::SameRule, _) => {
                return Err(
                    syntax_error(line, "this comment belongs to an arrow that is gone").help("delete the comment")
                );
            }
            (Extra::Name(_) | Extra::Chart(_) | Extra::State(..), _) => {}
        }
        Ok(())
    }
}
