//! An actor's definition, as the inspector sends it.
//!
//! Functions arrive as `{"type": name}`, keys are sorted, and parts past a depth limit are the text `"[Object]"` or
//! `"[Array]"`. Such a part is *cut*: it may do anything, and states inside it join the chart when they are seen.

use rustc_hash::FxHashMap;
use serde_json::Value as Json;
use statescope_core::def::{StateKind, Trigger};
use statescope_core::{Depth, Nanos, RuleId, StateId, Symbol, limits};

use crate::build::{GrowingChart, LimitReached};

/// What it takes to work out the steps of an actor.
#[derive(Debug, Default)]
pub(super) struct Definition {
    /// By state. States that were first seen later have none.
    pub nodes: Vec<StateNode>,
    pub handlers: Vec<Handler>,
    pub histories: Vec<HistoryNode>,
    /// By XState's id.
    pub ids: FxHashMap<String, Target>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct HandlerId(pub usize);

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct HistoryId(pub usize);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Target {
    State(StateId),
    History(HistoryId),
}

#[derive(Debug, Default)]
pub(super) struct StateNode {
    pub kind: StateKind,
    pub children: Vec<StateId>,
    pub initial: Option<Target>,
    /// The type of the event that its finishing raises.
    pub done_event: String,
    pub handlers: Vec<HandlerId>,
    pub entry: Effects,
    pub exit: Effects,
    /// `on: { Hit: undefined }` forbids an event, and JSON drops the key. So any state with an `on` may forbid any.
    pub may_forbid: bool,
    pub is_cut: bool,
}

#[derive(Debug)]
pub(super) struct HistoryNode {
    pub parent: StateId,
    pub depth: Depth,
    /// Where it leads before it has a value. Empty for the parent's initial states.
    pub default: Vec<Target>,
}

/// One transition of a definition.
#[derive(Debug)]
pub(super) struct Handler {
    pub source: StateId,
    /// The type of event that it answers, perhaps with a wildcard; none for `always`.
    pub event: Option<String>,
    /// None if it is cut.
    pub rule: Option<RuleId>,
    pub guard: Option<Symbol>,
    pub targets: Vec<Target>,
    pub reenter: bool,
    pub effects: Effects,
}

/// What a list of actions may do that shows in a snapshot.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(super) struct Effects {
    pub may_raise: bool,
    pub may_assign: bool,
}

impl Effects {
    fn of(actions: &Json) -> Self {
        items(actions).iter().fold(Self::default(), |effects, action| {
            effects.and(match action["type"].as_str() {
                Some("sendTo" | "log" | "emit" | "cancel" | "stopChild" | "spawnChild") => Self::default(),
                // An inline function has no name, or that of its key.
                Some("assign" | "" | "actions" | "entry" | "exit") => Self { may_raise: false, may_assign: true },
                Some("raise") => Self { may_raise: true, may_assign: false },
                // A name may stand for any action.
                _ => Self { may_raise: true, may_assign: true },
            })
        })
    }

    pub fn and(self, other: Self) -> Self {
        Self { may_raise: self.may_raise || other.may_raise, may_assign: self.may_assign || other.may_assign }
    }
}

impl Handler {
    pub fn may_be_refused(&self) -> bool {
        self.guard.is_some() || self.rule.is_none()
    }

    /// If it answers the event: its rank. XState tries the exact type first, and then the longest wildcard.
    pub fn rank_for(&self, event: &str) -> Option<usize> {
        let pattern = self.event.as_deref()?;
        if pattern == event {
            return Some(0);
        }
        let starts = |start| event.strip_prefix(start).is_some_and(|rest| rest.is_empty() || rest.starts_with('.'));
        (pattern == "*" || pattern.strip_suffix(".*").is_some_and(starts)).then(|| usize::MAX - pattern.len())
    }
}

impl Definition {
    /// Adds the states and rules of `config` to a new chart. Anything but an object counts as cut.
    pub fn read(config: &Json, chart: &mut GrowingChart) -> Result<Self, LimitReached> {
        let (definition, states, histories) = Default::default();
        let mut reader = DefinitionReader { chart, definition, states, histories };
        reader.state(StateId::ROOT, config, config["id"].as_str().unwrap_or("(machine)"))?;
        for index in 0..reader.histories.len() {
            let (parent, _, config) = reader.histories[index];
            let default = items(&config["target"]).iter().map(|target| reader.child(parent, target.as_str()?));
            match default.collect() {
                Some(default) => reader.definition.histories[index].default = default,
                None => reader.definition.nodes[parent.index()].is_cut = true,
            }
        }
        for (state, config, id) in std::mem::take(&mut reader.states) {
            reader.initial(state, config);
            reader.handlers_of(state, config, &id)?;
        }
        Ok(reader.definition)
    }

    pub fn node(&self, state: StateId) -> Option<&StateNode> {
        self.nodes.get(state.index())
    }

    pub fn handler(&self, id: HandlerId) -> &Handler {
        &self.handlers[id.0]
    }

    pub fn handlers_of(&self, state: StateId) -> impl Iterator<Item = (HandlerId, &Handler)> {
        self.node(state).into_iter().flat_map(|node| &node.handlers).map(|&id| (id, self.handler(id)))
    }
}

struct DefinitionReader<'a> {
    chart: &'a mut GrowingChart,
    definition: Definition,
    /// Each state with its config and XState's id for it.
    states: Vec<(StateId, &'a Json, String)>,
    /// By id: the parent, the key and the config.
    histories: Vec<(StateId, &'a str, &'a Json)>,
}

fn entries(json: &Json) -> impl Iterator<Item = (&String, &Json)> {
    json.as_object().into_iter().flatten()
}

fn items(json: &Json) -> &[Json] {
    match json {
        Json::Array(list) => list,
        Json::Null => &[],
        one => std::slice::from_ref(one),
    }
}

fn initial_of(config: &Json) -> Option<&str> {
    config["initial"].as_str().or(config["initial"]["target"].as_str())
}

impl<'a> DefinitionReader<'a> {
    /// `path` is the machine's id and the keys down to the state, joined by dots.
    fn state(&mut self, state: StateId, config: &'a Json, path: &str) -> Result<(), LimitReached> {
        let id = config["id"].as_str().unwrap_or(path);
        self.definition.ids.insert(id.to_owned(), Target::State(state));
        self.states.push((state, config, id.to_owned()));
        let kind = match config["type"].as_str() {
            Some("parallel") => StateKind::Parallel,
            Some("final") if state != StateId::ROOT => StateKind::Final,
            _ => StateKind::Plain,
        };
        self.chart.set_kind(state, kind);
        let has_cut_part = [&config["states"], &config["on"], &config["after"]].into_iter().any(Json::is_string)
            || items(&config["invoke"]).iter().any(Json::is_string)
            || entries(&config["states"]).any(|(_, child)| child.is_string());
        self.definition.nodes.resize_with(self.definition.nodes.len().max(state.index() + 1), StateNode::default);
        self.definition.nodes[state.index()] = StateNode {
            kind,
            done_event: format!("xstate.done.state.{id}"),
            entry: Effects::of(&config["entry"]).and(Effects::of(&config["initial"]["actions"])),
            exit: Effects::of(&config["exit"]),
            may_forbid: config["on"].is_object(),
            is_cut: has_cut_part || !config.is_object(),
            ..StateNode::default()
        };

        // The declared order is lost, so the initial state goes first.
        let mut children: Vec<_> = entries(&config["states"]).collect();
        children.sort_by_key(|(name, _)| Some(name.as_str()) != initial_of(config));
        for (name, child) in children {
            let path = format!("{path}.{name}");
            if child["type"] == "history" || child["history"].is_string() || child["history"] == true {
                let (id, history) = (child["id"].as_str().unwrap_or(&path), HistoryId(self.histories.len()));
                let depth = if child["history"] == "deep" { Depth::Deep } else { Depth::Shallow };
                self.definition.ids.insert(id.to_owned(), Target::History(history));
                self.definition.histories.push(HistoryNode { parent: state, depth, default: Vec::new() });
                self.histories.push((state, name, child));
            } else {
                let inner = self.chart.child(state, name)?;
                self.definition.nodes[state.index()].children.push(inner);
                self.state(inner, child, &path)?;
            }
        }
        Ok(())
    }

    fn initial(&mut self, state: StateId, config: &Json) {
        let initial = initial_of(config).and_then(|name| self.child(state, name));
        let node = &mut self.definition.nodes[state.index()];
        if node.kind != StateKind::Plain || node.children.is_empty() {
            return;
        }
        node.initial = initial;
        node.is_cut |= initial.is_none();
        // With a history node, the initial state is not the only one that an entry can lead to.
        let has_history = self.histories.iter().any(|(parent, ..)| self.chart.contains(*parent, state));
        if let Some(Target::State(child)) = initial.filter(|_| !has_history) {
            self.chart.set_initial(state, child);
        }
    }

    fn handlers_of(&mut self, state: StateId, config: &Json, id: &str) -> Result<(), LimitReached> {
        let on = |event: &str| Trigger::On(vec![event.to_owned()]);
        // A cut state may have any handler, before those that are known.
        if self.definition.nodes[state.index()].is_cut {
            for event in [Some("*"), None] {
                self.add(cut_handler(state, event));
            }
        }
        for (event, handlers) in entries(&config["on"]) {
            self.handlers(state, &on(event), Some(event), handlers)?;
        }
        for (index, (delay, handlers)) in entries(&config["after"]).enumerate() {
            let (event, millis) = (format!("xstate.after.{delay}.{id}"), delay.parse().ok());
            let timer = millis.filter(|_| index < limits::TIMERS).map(|ms| Trigger::After(Nanos::from_millis(ms)));
            self.handlers(state, &timer.unwrap_or_else(|| on(&event)), Some(&event), handlers)?;
        }
        let done = format!("xstate.done.state.{id}");
        self.handlers(state, &on(&done), Some(&done), &config["onDone"])?;
        for (index, invoke) in items(&config["invoke"]).iter().enumerate() {
            let actor = invoke["id"].as_str().map_or_else(|| format!("{index}.{id}"), str::to_owned);
            for (key, kind) in [("onDone", "done.actor"), ("onError", "error.actor"), ("onSnapshot", "snapshot")] {
                let event = format!("xstate.{kind}.{actor}");
                self.handlers(state, &on(&event), Some(&event), &invoke[key])?;
            }
        }
        self.handlers(state, &Trigger::Always, None, &config["always"])
    }

    fn handlers(
        &mut self,
        source: StateId,
        trigger: &Trigger,
        event: Option<&str>,
        handlers: &Json,
    ) -> Result<(), LimitReached> {
        for config in items(handlers) {
            let spelled = items(if config.is_string() { config } else { &config["target"] });
            let targets = spelled.iter().filter(|target| *target != "");
            let Some(targets) = targets.map(|target| self.target(source, target.as_str()?)).collect::<Option<Vec<_>>>()
            else {
                self.add(cut_handler(source, event));
                continue;
            };
            let guard = &config["guard"];
            let name = guard.as_str().or(guard["type"].as_str()).filter(|name| !["", "[Object]"].contains(name));
            let guard = (!guard.is_null()).then(|| self.chart.guard(name.unwrap_or("guard"))).transpose()?;
            let shown = targets.first().map(|target| match *target {
                Target::State(state) => state,
                Target::History(history) => self.definition.histories[history.0].parent,
            });
            let rule = Some(self.chart.add_rule(source, trigger.clone(), guard, shown)?);
            let (reenter, effects) = (config["reenter"] == true, Effects::of(&config["actions"]));
            self.add(Handler { source, event: event.map(str::to_owned), rule, guard, targets, reenter, effects });
        }
        Ok(())
    }

    fn add(&mut self, handler: Handler) {
        self.definition.nodes[handler.source.index()].handlers.push(HandlerId(self.definition.handlers.len()));
        self.definition.handlers.push(handler);
    }

    /// `sibling.child`, `.child` or `#id.child`.
    fn target(&self, source: StateId, target: &str) -> Option<Target> {
        match target.strip_prefix('.') {
            Some(path) => self.child(source, path),
            None => self.child(self.chart.parent(source).unwrap_or(source), target),
        }
    }

    /// `child.grandchild` from `parent`, or `#id.child`.
    fn child(&self, parent: StateId, path: &str) -> Option<Target> {
        let (start, path) = match path.strip_prefix('#') {
            Some(id) => {
                let ends = id.match_indices('.').map(|(at, _)| at).chain([id.len()]);
                ends.rev().find_map(|end| Some((*self.definition.ids.get(&id[..end])?, &id[end..])))?
            }
            None => (Target::State(parent), path),
        };
        path.split('.').filter(|name| !name.is_empty()).try_fold(start, |above, name| {
            let Target::State(parent) = above else { return None };
            let history = || self.histories.iter().position(|&(of, key, _)| (of, key) == (parent, name));
            let state = self.chart.known_child(parent, name).map(Target::State);
            state.or_else(|| history().map(|index| Target::History(HistoryId(index))))
        })
    }
}

fn cut_handler(source: StateId, event: Option<&str>) -> Handler {
    let (rule, guard, targets, reenter, effects) = Default::default();
    Handler { source, event: event.map(str::to_owned), rule, guard, targets, reenter, effects }
}
