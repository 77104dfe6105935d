//! An `AnimationNodeStateMachine` of Godot 3 or 4.

use rustc_hash::{FxHashMap, FxHashSet};
use statescope_core::def::{RuleDef, StateKind, Trigger};
use statescope_core::{Action, Nanos, Problem, StateId, limits};

use super::animation_lengths::lengths;
use super::expression::{condition, negated};
use super::scene::{Scene, Section, SectionId};
use super::value::Value;
use crate::charts::draft::{Draft, all_of, elapsed_at_least};
use crate::charts::over_limit;

/// Values of `switch_mode`.
const SYNC: &str = "1";
const AT_END: &str = "2";
/// Values of `advance_mode`.
const DISABLED: &str = "0";
const AUTO: &str = "2";
/// A value of `state_machine_type`.
const GROUPED: &str = "2";

pub(super) fn is_machine(scene: &Scene<'_>, id: SectionId) -> bool {
    matches!(scene[id].tag, "sub_resource" | "resource") && scene.class(id) == "AnimationNodeStateMachine"
}

pub(super) fn read(
    scene: &Scene<'_>,
    machine: SectionId,
    tree: Option<SectionId>,
    draft: &mut Draft,
) -> Result<(), Problem> {
    let lengths = tree.map(|tree| lengths(scene, tree)).unwrap_or_default();
    let tree = tree.map(|tree| &scene[tree]);
    MachineReader { scene, tree, lengths, secs: FxHashMap::default(), draft, work: 0 }.machine(machine, StateId::ROOT)
}

struct Transition<'a> {
    from: &'a str,
    to: &'a str,
    settings: &'a Section<'a>,
}

struct MachineReader<'a> {
    scene: &'a Scene<'a>,
    tree: Option<&'a Section<'a>>,
    lengths: FxHashMap<String, f64>,
    /// How long each state plays, where that is known.
    secs: FxHashMap<StateId, f64>,
    draft: &'a mut Draft,
    /// The properties and transitions read. One resource can be the node of many states.
    work: usize,
}

impl<'a> MachineReader<'a> {
    /// The draft's limit on levels bounds the recursion.
    fn machine(&mut self, id: SectionId, parent: StateId) -> Result<(), Problem> {
        let (scene, line) = (self.scene, self.scene[id].line);
        let (machine, listed) = (&scene[id], scene[id].get("transitions").list());
        self.work += machine.properties.len() + listed.len();
        over_limit(line, "states and transitions", self.work, limits::RULES)?;
        if machine.get("state_machine_type").text() == GROUPED {
            self.draft.unsupported(parent, line, "a grouped state machine", "a state machine of the type Nested runs");
        }
        let transition = |[from, to, settings]: &'a [_; 3]| {
            let [from, to] = [from, to].map(Value::text);
            Some(Transition { from, to, settings: &scene[scene.resource(settings)?] })
        };
        let mut transitions: Vec<_> = listed.as_chunks().0.iter().filter_map(transition).collect();
        transitions
            .retain(|it| !it.settings.get("disabled").is_true() && it.settings.get("advance_mode").text() != DISABLED);
        // The lowest number wins, and the later of two equals.
        transitions.reverse();
        transitions.sort_by_key(|it| it.settings.get("priority").number().unwrap_or(1.0) as i64);

        let first = self.first_state(machine, &mut transitions);
        let mut states = FxHashMap::default();
        if !scene.is_godot_3() && first == "Start" {
            states.insert("Start", self.draft.add_state(parent, "Start", StateKind::Plain, line)?);
        }
        for (key, value) in &machine.properties {
            let Some(name) = key.strip_prefix("states/").and_then(|key| key.strip_suffix("/node")) else { continue };
            if scene.is_godot_3() || !matches!(name, "Start" | "End") {
                states.insert(name, self.state(name, scene.resource(value), parent, line)?);
            }
        }
        if !scene.is_godot_3() && transitions.iter().any(|it| it.to == "End") {
            states.insert("End", self.draft.add_state(parent, "End", StateKind::Final, line)?);
        }
        self.draft.state(parent).initial.extend(states.get(first));

        let keeps_position = |it: &&Transition<'_>| {
            it.settings.get("switch_mode").text() == SYNC || it.settings.get("reset").text() == "false"
        };
        for state in transitions.iter().filter(keeps_position).filter_map(|it| states.get(it.to)) {
            self.secs.remove(state);
        }
        let (mut waiting, mut travels) = (FxHashMap::default(), FxHashSet::default());
        for it in &transitions {
            let (Some(&source), Some(&target)) = (states.get(it.from), states.get(it.to)) else {
                let construct = format!("the transition from {:?} to {:?}", it.from, it.to);
                self.draft.unsupported(
                    parent,
                    it.settings.line,
                    &construct,
                    "both must be states of this state machine",
                );
                continue;
            };
            self.transition(it, [parent, source, target], waiting.entry(source).or_default(), &mut travels)?;
        }
        Ok(())
    }

    /// Godot 4 begins in Start. If it leaves that at once, the transitions from there are dropped.
    fn first_state(&self, machine: &'a Section<'a>, transitions: &mut Vec<Transition<'a>>) -> &'a str {
        if self.scene.is_godot_3() {
            return machine.get("start_node").text();
        }
        let best = transitions.iter().find(|it| it.from == "Start" && it.settings.get("advance_mode").text() == AUTO);
        let is_certain = |it: &&Transition<'_>| {
            ["advance_condition", "advance_expression"].iter().all(|key| it.settings.get(key).text().is_empty())
        };
        let Some(first) = best.filter(is_certain).map(|it| it.to) else { return "Start" };
        transitions.retain(|it| it.from != "Start");
        first
    }

    fn state(&mut self, name: &str, node: Option<SectionId>, parent: StateId, line: u32) -> Result<StateId, Problem> {
        let scene = self.scene;
        let state = self.draft.add_state(parent, name, StateKind::Plain, node.map_or(line, |node| scene[node].line))?;
        let Some(node) = node else { return Ok(state) };
        if is_machine(scene, node) {
            self.machine(node, state)?;
        } else if scene.class(node) == "AnimationNodeStateMachine" {
            let message = format!("its states are in {}, and are left out", scene[node].attribute("path").text());
            self.draft.warn(state, scene[node].line, Problem::new(message));
        } else if !scene[node].get("use_custom_timeline").is_true() {
            self.secs.extend(self.lengths.get(scene[node].get("animation").text()).map(|&secs| (state, secs)));
        }
        Ok(state)
    }

    /// The terms that make a transition go by itself, or none if only `travel` takes it.
    fn advance(&mut self, settings: &Section<'_>, parent: StateId, source: StateId) -> Option<Vec<String>> {
        let (name, expression) = (settings.get("advance_condition").text(), settings.get("advance_expression").text());
        if self.scene.is_godot_3() && settings.get("auto_advance").is_true() {
            return Some(Vec::new());
        }
        let advances =
            if self.scene.is_godot_3() { !name.is_empty() } else { settings.get("advance_mode").text() == AUTO };
        if !advances {
            return None;
        }
        let mut terms = Vec::new();
        if !name.is_empty() {
            let scope = if parent == StateId::ROOT { String::new() } else { self.draft.path(parent) + "/" };
            let first =
                self.tree.is_some_and(|tree| tree.get(&format!("parameters/{scope}conditions/{name}")).is_true());
            terms.push(self.draft.variable(&format!("{scope}{name}"), first));
        }
        if !expression.trim().is_empty() {
            terms.push(condition(expression, source, settings.line, self.draft));
        }
        Some(terms)
    }

    /// `waiting` has a term for each better transition of the source that waits for the end, and so holds up the rest.
    fn transition(
        &mut self,
        it: &Transition<'_>,
        [parent, source, target]: [StateId; 3],
        waiting: &mut Vec<String>,
        travels: &mut FxHashSet<StateId>,
    ) -> Result<(), Problem> {
        let (settings, line) = (it.settings, it.settings.line);
        let fade_secs = settings.get("xfade_time").number().unwrap_or_default();
        if fade_secs > 0.0 {
            self.draft.warn_once(source, line, "Godot lets a cross-fade end before the next transition; here the new state's transitions apply at once");
        }
        let rule = RuleDef { source, targets: vec![target], fade: Nanos::from_secs(fade_secs), ..RuleDef::default() };
        let at_end = (settings.get("switch_mode").text() == AT_END && it.from != "Start").then(|| {
            match self.secs.get(&source) {
                Some(secs) => elapsed_at_least(secs - fade_secs),
                None => {
                    let name = format!("{} ends", self.draft.path(source));
                    self.draft.guard_in_code(source, line, &name, "this file does not say when the state ends")
                }
            }
        });

        if let Some(own) = self.advance(settings, parent, source) {
            let terms: Vec<_> = own.iter().chain(&*waiting).chain(&at_end).cloned().collect();
            if at_end.is_some() {
                waiting.push(all_of(&own).map_or("false".to_owned(), |own| negated(&own)));
            }
            return self.draft.add_rule(RuleDef { guard: all_of(&terms), ..rule }, line);
        }
        let message = "a transition that only `travel()` takes waits for the event `travel` with its target's name; \
            longer paths and jumps to other states do not run";
        self.draft.warn_once(source, line, message);
        let trigger = Trigger::On(vec![format!("travel {}", self.draft.path(target))]);
        let Some(at_end) = at_end else { return self.draft.add_rule(RuleDef { trigger, ..rule }, line) };

        let name = format!("travel from {}", self.draft.path(source)).replace('}', ")");
        let (goal, symbol) = (self.draft.variable(&name, ""), format!("'{}'", it.to.replace('\'', "’")));
        if travels.insert(source) {
            self.draft.state(source).exit.push(Action::set(&name, "''"));
            // While a travel waits, Godot tries no other transition. A rule to its own state does nothing but end the list.
            let (guard, targets) = (Some(format!("{goal} != ''")), vec![source]);
            self.draft.add_rule(RuleDef { source, guard, targets, priority: 1, ..RuleDef::default() }, line)?;
        }
        self.draft.add_rule(
            RuleDef { source, trigger, actions: vec![Action::set(name, &symbol)], ..RuleDef::default() },
            line,
        )?;
        self.draft
            .add_rule(RuleDef { guard: Some(format!("{goal} == {symbol} && {at_end}")), priority: 2, ..rule }, line)
    }
}
