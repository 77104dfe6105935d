//! An actor's definition, as the inspector sends it.
//!
//! It is not a chart file: functions are `{"type": name}`, deep parts are `"[Object]"`, and nobody can fix
//! it. So whatever cannot be understood is left out, and the tree grows later if states were among it.

use rustc_hash::FxHashMap;
use serde_json::Value as Json;
use statescope_core::def::{StateKind, Trigger};
use statescope_core::{Nanos, RuleId, StateId, Symbol, limits};

use crate::build::{GrowingChart, LimitReached};

/// A rule, with what it takes to guess whether it ran.
#[derive(Debug)]
pub(super) struct Handler {
    /// The type of event that it answers, perhaps with a wildcard; none for `always`.
    pub event: Option<String>,
    pub rule: RuleId,
    pub guard: Option<Symbol>,
    pub target: Option<StateId>,
    pub reenter: bool,
}

/// By state, in the order that XState tries them.
pub(super) type Handlers = FxHashMap<StateId, Vec<Handler>>;

struct DefinitionReader<'a> {
    chart: &'a mut GrowingChart,
    /// Each state with its config and XState's id for it.
    nodes: Vec<(StateId, &'a Json, String)>,
    ids: FxHashMap<String, StateId>,
    /// A history node stands for its parent.
    histories: FxHashMap<(StateId, &'a str), StateId>,
    handlers: Handlers,
}

pub(super) fn read<'a>(config: &'a Json, chart: &'a mut GrowingChart) -> Result<Handlers, LimitReached> {
    let (nodes, ids, histories, handlers) = Default::default();
    let mut reader = DefinitionReader { chart, nodes, ids, histories, handlers };
    reader.state(StateId::ROOT, config, config["id"].as_str().unwrap_or("(machine)"))?;
    for (state, config, id) in std::mem::take(&mut reader.nodes) {
        reader.rules_of(state, config, &id)?;
    }
    Ok(reader.handlers)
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

impl<'a> DefinitionReader<'a> {
    /// `path` is the machine's id and the keys down to the state, joined by dots.
    fn state(&mut self, state: StateId, config: &'a Json, path: &str) -> Result<(), LimitReached> {
        let id = config["id"].as_str().unwrap_or(path);
        self.ids.insert(id.to_owned(), state);
        self.nodes.push((state, config, id.to_owned()));
        match config["type"].as_str() {
            Some("parallel") => self.chart.set_kind(state, StateKind::Parallel),
            Some("final") if state != StateId::ROOT => self.chart.set_kind(state, StateKind::Final),
            _ => {}
        }
        // The keys arrive sorted, so the least that can be done for the order is to put the initial state first.
        let initial = config["initial"].as_str().or(config["initial"]["target"].as_str());
        let mut children: Vec<_> = entries(&config["states"]).collect();
        children.sort_by_key(|(name, _)| Some(name.as_str()) != initial);
        for (name, child) in children {
            if child["type"] == "history" || child["history"].is_string() {
                self.histories.insert((state, name), state);
                self.ids.extend(child["id"].as_str().map(|id| (id.to_owned(), state)));
                continue;
            }
            let inner = self.chart.child(state, name)?;
            if initial == Some(name) && self.chart.kind(state) == StateKind::Plain {
                self.chart.set_initial(state, inner);
            }
            self.state(inner, child, &format!("{path}.{name}"))?;
        }
        Ok(())
    }

    fn rules_of(&mut self, state: StateId, config: &Json, id: &str) -> Result<(), LimitReached> {
        let on = |event: &str| Trigger::On(vec![event.to_owned()]);
        // XState tries the exact name first, and then the longest wildcard.
        let mut events: Vec<_> = entries(&config["on"]).collect();
        events.sort_by_key(|(event, _)| event.ends_with('*').then_some(std::cmp::Reverse(event.len())));
        for (event, rules) in events {
            self.rules(state, &on(event), Some(event), rules)?;
        }
        for (index, (delay, rules)) in entries(&config["after"]).enumerate() {
            let millis = delay.parse().ok().filter(|_| index < limits::TIMERS);
            let trigger =
                millis.map_or_else(|| on(&format!("after {delay}")), |ms| Trigger::After(Nanos::from_millis(ms)));
            self.rules(state, &trigger, Some(&format!("xstate.after.{delay}.{id}")), rules)?;
        }
        let done = format!("xstate.done.state.{id}");
        self.rules(state, &on(&done), Some(&done), &config["onDone"])?;
        for (index, invoke) in items(&config["invoke"]).iter().enumerate() {
            let actor = invoke["id"].as_str().map_or_else(|| format!("{index}.{id}"), str::to_owned);
            for (key, kind) in [("onDone", "done.actor"), ("onError", "error.actor"), ("onSnapshot", "snapshot")] {
                let event = format!("xstate.{kind}.{actor}");
                self.rules(state, &on(&event), Some(&event), &invoke[key])?;
            }
        }
        self.rules(state, &Trigger::Always, None, &config["always"])
    }

    fn rules(
        &mut self,
        source: StateId,
        trigger: &Trigger,
        event: Option<&str>,
        rules: &Json,
    ) -> Result<(), LimitReached> {
        for config in items(rules) {
            let spelled = config.as_str().or_else(|| items(&config["target"]).first()?.as_str());
            let target = spelled.filter(|target| !target.is_empty()).map(|target| self.target(source, target));
            if target == Some(None) {
                continue;
            }
            let guard = &config["guard"];
            let name = guard.as_str().or(guard["type"].as_str()).filter(|name| !name.is_empty());
            let guard = (!guard.is_null()).then(|| self.chart.guard(name.unwrap_or("guard"))).transpose()?;
            let (target, reenter) = (target.flatten(), config["reenter"] == true);
            let rule = self.chart.rule(source, trigger.clone(), guard, target)?;
            let handler = Handler { event: event.map(str::to_owned), rule, guard, target, reenter };
            self.handlers.entry(source).or_default().push(handler);
        }
        Ok(())
    }

    /// `sibling.child`, `.child` or `#id.child`.
    fn target(&self, source: StateId, target: &str) -> Option<StateId> {
        let (start, path) = match (target.strip_prefix('#'), target.strip_prefix('.')) {
            (Some(id), _) => {
                let ends = id.match_indices('.').map(|(at, _)| at).chain([id.len()]);
                ends.rev().find_map(|end| Some((*self.ids.get(&id[..end])?, &id[end..])))?
            }
            (_, Some(path)) => (source, path),
            _ => (self.chart.lineage(source).iter().rev().nth(1).copied().unwrap_or(source), target),
        };
        path.split('.').filter(|name| !name.is_empty()).try_fold(start, |parent, name| {
            self.chart.known_child(parent, name).or_else(|| self.histories.get(&(parent, name)).copied())
        })
    }
}
