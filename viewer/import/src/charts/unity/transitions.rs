//! A layer's transitions as polled rules.
//!
//! Entry and Exit nodes are never active, so each way through them becomes one rule from a state to a state.

use statescope_core::def::RuleDef;
use statescope_core::{Action, Nanos, Problem, limits};

use super::asset::{Asset, Object, Yaml};
use super::layer::{Layer, Member};
use super::parameters::{Conditions, Parameters, opposite};
use super::timing::Timing;
use crate::charts::draft::{Draft, all_of};
use crate::charts::over_limit;

/// The ways through Entry and Exit nodes multiply, so the work of following them has a limit of its own.
const MAX_STEPS: usize = 2_000_000;

pub(super) struct RuleWriter<'a, 'd> {
    pub asset: &'a Asset<'a>,
    pub layer: &'a Layer<'a>,
    pub parameters: &'a Parameters<'a>,
    pub timing: Timing<'a>,
    pub draft: &'d mut Draft,
    pub steps: &'d mut usize,
}

/// A transition from a state or from Any State, as far as it has been followed.
#[derive(Clone)]
struct Way<'a> {
    source: Member<'a>,
    first: &'a Object<'a>,
    fade: Nanos,
    conditions: Conditions<'a>,
    /// The terms that must hold for no earlier rule to have been taken.
    known: Vec<String>,
    /// The Entry and Exit nodes passed.
    nodes: usize,
}

impl<'a> RuleWriter<'a, '_> {
    pub fn write(mut self) -> Result<(), Problem> {
        let top = self.layer.members[0];
        for &member in &self.layer.members {
            self.set_initial(member)?;
            // Any State belongs to the whole layer, whichever state machine lists the transition.
            let (source, key) =
                if member.is_machine() { (top, "m_AnyStateTransitions") } else { (member, "m_Transitions") };
            for transition in self.in_use(member.object.get(key))? {
                self.start(source, transition)?;
            }
        }
        Ok(())
    }

    fn count_steps(&mut self, line: u32, steps: usize) -> Result<(), Problem> {
        *self.steps += steps;
        over_limit(line, "steps through transitions, Entry and Exit nodes", *self.steps, MAX_STEPS)
    }

    /// The transitions of a list that are not muted, and only the soloed ones if it has any.
    fn in_use(&mut self, list: &Yaml<'_>) -> Result<Vec<&'a Object<'a>>, Problem> {
        self.count_steps(self.layer.members[0].object.line, list.list().len())?;
        let mut transitions: Vec<_> = list.list().iter().filter_map(|reference| self.asset.find(reference)).collect();
        let has_solo = transitions.iter().any(|transition| transition.get("m_Solo").is_set());
        transitions
            .retain(|transition| !transition.get("m_Mute").is_set() && transition.get("m_Solo").is_set() == has_solo);
        Ok(transitions)
    }

    fn set_initial(&mut self, machine: Member<'a>) -> Result<(), Problem> {
        let entries = self.in_use(machine.object.get("m_EntryTransitions"))?;
        let taken = entries.into_iter().find(|entry| self.parameters.hold_at_first(entry));
        let first = taken.and_then(|entry| self.layer.destination(entry));
        let first = first.or_else(|| self.layer.find(machine.object.get("m_DefaultState"))).map(|first| first.state);
        let inside = first.filter(|&first| first != machine.state && self.draft.contains(machine.state, first));
        self.draft.state(machine.state).initial.extend(inside);
        Ok(())
    }

    fn start(&mut self, source: Member<'a>, transition: &'a Object<'a>) -> Result<(), Problem> {
        let mut conditions = self.parameters.conditions(transition, source.state, self.draft);
        let has_conditions = !conditions.terms.is_empty();
        if transition.get("m_HasExitTime").is_set() {
            conditions.terms.push(self.timing.exit_time(source, transition, has_conditions, self.draft));
        } else if !has_conditions {
            let problem = Problem::new("a transition with no condition and no exit time is ignored, as it is by Unity");
            self.draft.warn(source.state, transition.line, problem);
            return Ok(());
        }
        let fade = self.timing.fade(source, transition, self.draft);
        self.follow(
            Way { source, first: transition, fade, conditions, known: Vec::new(), nodes: 0 },
            transition,
            source.parent.unwrap_or(0),
        )
    }

    /// Follows a transition that is drawn in the state machine with the index `within`.
    fn follow(&mut self, way: Way<'a>, transition: &Object<'_>, within: usize) -> Result<(), Problem> {
        match self.layer.destination(transition) {
            Some(destination) => self.enter(way, destination),
            None if transition.get("m_IsExit").is_set() => self.exit(way, self.layer.members[within]),
            None => {
                self.draft.warn(
                    way.source.state,
                    transition.line,
                    Problem::new("a transition that leads nowhere is left out"),
                );
                Ok(())
            }
        }
    }

    fn enter(&mut self, way: Way<'a>, target: Member<'a>) -> Result<(), Problem> {
        if !target.is_machine() {
            return self.add_rule(way, target);
        }
        let index = self.layer.index_of(target);
        let Some(way) = self.branch(way, target.object.get("m_EntryTransitions"), index)? else { return Ok(()) };
        match self.layer.find(target.object.get("m_DefaultState")) {
            Some(default) if !default.is_machine() => self.add_rule(way, default),
            _ => self.add_rule(way, target),
        }
    }

    fn exit(&mut self, way: Way<'a>, machine: Member<'a>) -> Result<(), Problem> {
        let Some(index) = machine.parent else { return self.enter(way, machine) };
        let (parent, line) = (self.layer.members[index], way.first.line);
        let lists = parent.object.get("m_StateMachineTransitions");
        self.count_steps(line, lists.pairs().count())?;
        let onward = lists.pairs().find(|(from, _)| from.reference() == Some(machine.object.id));
        let rest = match onward {
            Some((_, list)) => self.branch(way, list, index)?,
            None => Some(way),
        };
        let Some(way) = rest else { return Ok(()) };
        let message = "Unity's manual does not say where Exit leads when no transition of the sub-state machine holds; \
            here it leads to the Entry of the state machine around it";
        self.draft.warn_once(machine.state, line, message);
        self.enter(way, parent)
    }

    /// Follows each transition of an Entry or Exit node. Returns the way that is left if none of them holds.
    fn branch(&mut self, mut way: Way<'a>, list: &Yaml<'_>, within: usize) -> Result<Option<Way<'a>>, Problem> {
        way.nodes += 1;
        over_limit(way.first.line, "Entry and Exit nodes on one transition's way", way.nodes, limits::NESTING)?;
        for transition in self.in_use(list)? {
            let later = self.parameters.conditions(transition, way.source.state, self.draft);
            let before = way.conditions.terms.len();
            self.count_steps(
                transition.line,
                (before + way.known.len() + later.terms.len()) * (1 + later.terms.len()),
            )?;
            let Some(conditions) = way.conditions.and(later, &way.known) else { continue };
            let added = conditions.terms[before..].to_vec();
            self.follow(Way { conditions, ..way.clone() }, transition, within)?;
            match &added[..] {
                [] => return Ok(None),
                [only] => way.known.push(opposite(only)),
                _ => {}
            }
        }
        Ok(Some(way))
    }

    fn add_rule(&mut self, way: Way<'a>, target: Member<'a>) -> Result<(), Problem> {
        let Way { source, first, fade, conditions: Conditions { mut terms, mut triggers }, .. } = way;
        self.count_steps(first.line, terms.len())?;
        if source.is_machine() && first.get("m_CanTransitionToSelf").text() == "0" {
            terms.push(format!("!{}", self.draft.is_active(target.state)));
        }
        triggers.sort_unstable();
        triggers.dedup();
        let rule = RuleDef {
            source: source.state,
            guard: all_of(&terms),
            targets: vec![target.state],
            actions: triggers.into_iter().map(|trigger| Action::set(trigger, "false")).collect(),
            reenter: source.state == target.state && !source.is_machine(),
            fade,
            ..RuleDef::default()
        };
        self.draft.add_rule(rule, first.line)
    }
}
