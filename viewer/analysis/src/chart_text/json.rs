//! A chart as a JSON chart file.

use serde_json::{Map, Value, json};
use statescope_core::def::{
    Action, ChartDef, Defer, Matching, Node, NodeKind, RuleDef, Semantics, StackOp, StateKind, Trigger,
};
use statescope_core::file::ChartFile;
use statescope_core::{Chart, Depth, Literal, Nanos, StateId};

use super::targets::{initial_text, target_text};

/// The file that loads as this chart, apart from its [losses](json_losses).
pub fn json(chart: &Chart) -> Value {
    let writer = JsonWriter { chart, def: chart.to_def() };
    let ChartDef { vars, constants, enums, buffers, events, guards, .. } = &writer.def;
    let mut root = Map::from_iter([("id".to_owned(), chart.name().into())]);
    let declared = events.iter().filter(|event| !event.fields.is_empty());
    put(&mut root, "constants", values(constants));
    put(&mut root, "enums", enums.iter().map(|(name, values)| (name.clone(), json!(values))).collect());
    put(&mut root, "context", values(vars));
    put(&mut root, "events", declared.map(|event| (event.name.clone(), values(&event.fields))).collect());
    put(&mut root, "guards", json!(guards));
    put(&mut root, "buffer", limits(buffers));
    root.extend(writer.state(StateId::ROOT));
    root.entry("states").or_insert(json!({}));
    root.into()
}

/// What a JSON file cannot say of this chart, each in a sentence.
pub fn json_losses(chart: &Chart) -> Vec<String> {
    let def = chart.to_def();
    let mut losses = Vec::new();
    if def.matching == Matching::Prefix || def.semantics == Semantics::Scxml {
        losses.push("it runs by SCXML's rules, and the JSON file will not: events then match by their whole name, and those of one step compete".to_owned());
    }
    if def.semantics == Semantics::Animator {
        losses.push("it runs by Unity's rules, and the JSON file will not: a transition to the state that is active then does nothing, and leaves its trigger set".to_owned());
    }
    for &state in chart.states().iter().filter(|&&state| chart.is_parallel(state) && initial_matters(chart, state)) {
        let name = chart.unique_name(state);
        losses.push(format!("{name} is parallel, so the JSON file ignores its initial state and the actions of that"));
    }
    let fields = def.events.iter().flat_map(|event| &event.fields);
    for (name, value) in def.vars.iter().chain(&def.constants).chain(fields) {
        if is_written_as_null(value) {
            losses.push(format!("{name} starts as {value}, which is written as null"));
        }
    }
    // A `null` variable takes its type from its use, so only loading the file shows whether it stays an entity.
    let entities: Vec<_> = def.vars.iter().filter(|(_, value)| *value == Literal::NoEntity).collect();
    if !entities.is_empty()
        && let Ok(file) = ChartFile::from_json(&json(chart).to_string())
    {
        let loaded = file.drawing().to_def().vars;
        for (name, _) in entities.into_iter().filter(|var| !loaded.contains(var)) {
            losses.push(format!(
                "{name} is an entity, but no expression uses it as one, so the file gives it another type"
            ));
        }
    }
    losses
}

/// A parallel state enters all of its regions anyway, so naming one as its initial state changes nothing.
fn initial_matters(chart: &Chart, state: StateId) -> bool {
    let def = chart.state(state);
    let is_region = |&target: &StateId| chart.parent(target) == Some(state) && !chart.is_history(target);
    !(chart.is_parallel(state) && def.initial_actions.is_empty() && def.initial.iter().all(is_region))
}

/// Whether JSON cannot say this value.
pub(crate) fn is_written_as_null(value: &Literal) -> bool {
    matches!(value, Literal::Entity(_)) || value.as_number().is_some_and(|number| !number.is_finite())
}

/// Leaves out what is empty.
fn put(object: &mut Map<String, Value>, key: &str, value: Value) {
    if !(value.is_null() || value.as_array().is_some_and(Vec::is_empty) || value.as_object().is_some_and(Map::is_empty))
    {
        object.insert(key.to_owned(), value);
    }
}

/// A list, or its only item.
fn one_or_many(mut items: Vec<Value>) -> Value {
    if items.len() == 1 { items.remove(0) } else { items.into() }
}

fn values(named: &[(String, Literal)]) -> Value {
    let value = |literal: &Literal| match literal {
        Literal::Entity(_) | Literal::NoEntity => Value::Null,
        Literal::Symbol(text) => json!(text),
        // Its text has an `f32`'s own digits.
        Literal::Vec2(_) | Literal::Vec3(_) => literal.to_string().parse().unwrap_or_default(),
        _ => json!(literal),
    };
    named.iter().map(|(name, literal)| (name.clone(), value(literal))).collect()
}

fn time(time: Nanos, name: Option<&String>) -> Value {
    match name {
        Some(name) => json!(name),
        None if time.0.is_multiple_of(1_000_000) => json!(time.0 / 1_000_000),
        None => json!(time.as_millis()),
    }
}

/// A time's name if it has one, and else its ms.
pub(crate) fn time_text(value: Nanos, name: Option<&String>) -> String {
    name.cloned().unwrap_or_else(|| time(value, None).to_string())
}

fn limits(defers: &[Defer]) -> Value {
    defers
        .iter()
        .map(|defer| (defer.event.clone(), json!(defer.limit.map(|limit| time(limit, defer.limit_name.as_ref())))))
        .collect()
}

fn depth(depth: Depth) -> Value {
    json!(if depth == Depth::Deep { "deep" } else { "shallow" })
}

fn expressions(named: &[(String, String)]) -> Value {
    named.iter().map(|(name, text)| (name.clone(), json!(text))).collect()
}

struct JsonWriter<'a> {
    chart: &'a Chart,
    def: ChartDef,
}

impl JsonWriter<'_> {
    fn state(&self, state: StateId) -> Map<String, Value> {
        let (chart, def, mut object) = (self.chart, self.chart.state(state), Map::new());
        put(&mut object, "id", json!(def.id.as_ref().filter(|_| state != StateId::ROOT)));
        let first = one_or_many(def.initial.iter().map(|&target| initial_text(chart, state, target).into()).collect());
        match def.kind {
            StateKind::Plain => {}
            StateKind::Parallel => put(&mut object, "type", json!("parallel")),
            StateKind::Final => put(&mut object, "type", json!("final")),
            StateKind::History(deep) => {
                object.extend([("type".to_owned(), json!("history")), ("history".to_owned(), depth(deep))]);
            }
        }
        match (chart.is_history(state), def.initial_actions.is_empty()) {
            (true, _) => put(&mut object, "target", first),
            _ if !initial_matters(chart, state) => {}
            (false, true) => put(&mut object, "initial", first),
            (false, false) => {
                put(&mut object, "initial", json!({"target": first, "actions": self.actions(&def.initial_actions)}))
            }
        }
        put(&mut object, "remember", json!(def.remember.map(depth)));
        put(&mut object, "entry", self.actions(&def.entry));
        put(&mut object, "exit", self.actions(&def.exit));
        put(&mut object, "lock", json!(def.lock));
        put(&mut object, "defer", limits(&def.defer));
        put(
            &mut object,
            "weight",
            def.weight_name.as_ref().map_or_else(
                || json!(def.weight.map(|weight| weight.to_string().parse::<Value>().ok())),
                |name| json!(name),
            ),
        );
        put(
            &mut object,
            "invoke",
            one_or_many(def.invoke.iter().map(|invoke| json!({"src": invoke.src, "id": invoke.id})).collect()),
        );
        self.add_rules(state, &mut object);
        put(&mut object, "tree", json!(def.tree.as_ref().map(node)));
        put(
            &mut object,
            "states",
            chart
                .children(state)
                .iter()
                .map(|&child| (chart.state_name(child).to_owned(), Value::from(self.state(child))))
                .collect(),
        );
        object
    }

    fn add_rules(&self, state: StateId, object: &mut Map<String, Value>) {
        // By the state's key, and then by event or delay.
        let mut groups = indexmap::IndexMap::<&str, indexmap::IndexMap<String, Vec<Value>>>::new();
        for rule in self.chart.rules_of(state).iter().map(|&rule| self.chart.rule(rule)) {
            let (key, names) = match &rule.trigger {
                _ if rule.global => ("global", vec![String::new()]),
                Trigger::On(events) => ("on", events.clone()),
                Trigger::After(delay) => ("after", vec![time_text(*delay, rule.delay_name.as_ref())]),
                Trigger::Done => ("onDone", vec![String::new()]),
                Trigger::Always => ("always", vec![String::new()]),
                _ => ("when", vec![String::new()]),
            };
            names
                .into_iter()
                .for_each(|name| groups.entry(key).or_default().entry(name).or_default().push(self.rule(rule)));
        }
        for (key, rules) in groups {
            let mut rules = rules.into_iter().map(|(name, rules)| (name, one_or_many(rules)));
            object.insert(
                key.to_owned(),
                if matches!(key, "on" | "after") { rules.collect() } else { rules.next().unwrap_or_default().1 },
            );
        }
    }

    fn rule(&self, rule: &RuleDef) -> Value {
        let mut object = Map::new();
        if let (true, Trigger::On(events)) = (rule.global, &rule.trigger) {
            put(&mut object, "event", one_or_many(events.iter().map(|event| json!(event)).collect()));
        }
        put(&mut object, "guard", json!(rule.guard));
        let targets = one_or_many(
            rule.targets.iter().map(|&target| target_text(self.chart, rule.source, target).into()).collect(),
        );
        put(&mut object, if rule.stack == Some(StackOp::Push) { "push" } else { "target" }, targets);
        put(&mut object, "pop", json!((rule.stack == Some(StackOp::Pop)).then_some(true)));
        put(&mut object, "actions", self.actions(&rule.actions));
        put(
            &mut object,
            "priority",
            rule.priority_name
                .as_ref()
                .map_or_else(|| json!((rule.priority != 0).then_some(rule.priority)), |name| json!(name)),
        );
        put(&mut object, "reenter", json!(rule.reenter.then_some(true)));
        put(
            &mut object,
            "fade",
            json!(
                (rule.fade > Nanos::ZERO || rule.fade_name.is_some()).then(|| time(rule.fade, rule.fade_name.as_ref()))
            ),
        );
        match object.get("target") {
            Some(target @ Value::String(_)) if object.len() == 1 && !rule.global => target.clone(),
            _ => object.into(),
        }
    }

    fn actions(&self, actions: &[Action]) -> Value {
        one_or_many(actions.iter().map(|action| self.action(action)).collect())
    }

    fn action(&self, action: &Action) -> Value {
        let with_data = |mut action: Value, data: &[(String, String)]| {
            if !data.is_empty() {
                action["data"] = expressions(data);
            }
            action
        };
        match action {
            Action::CallWith { name, params } => {
                // A text that uses none of the chart's names would be passed as text.
                let param = |text: &String| {
                    text.parse().ok().filter(|value: &Value| !value.is_string()).unwrap_or_else(|| json!(text))
                };
                json!({"type": name, "params": params.iter().map(|(name, text)| (name.clone(), param(text))).collect::<Value>()})
            }
            Action::Raise(event) => json!({"raise": event}),
            Action::RaiseWith { event, data } => with_data(json!({"raise": event}), data),
            Action::SendTo { event, to, data } => with_data(json!({"send": event, "to": to}), data),
            Action::Set { var, to } => json!({"set": {var: to}}),
            Action::Send { event, delay, delay_name, id, data } => {
                let mut send = json!({"send": event, "delay": time(*delay, delay_name.as_ref())});
                if id.as_ref() != Some(event) {
                    // Without an id it could be cancelled by its event's name.
                    send["id"] = json!(id.as_deref().unwrap_or(""));
                }
                with_data(send, data)
            }
            Action::Cancel(id) => json!({"cancel": id}),
            Action::If { branches, otherwise } => {
                branches.iter().rev().fold(self.actions(otherwise), |otherwise, (test, actions)| {
                    let mut object = Map::from_iter([("if".to_owned(), json!(test))]);
                    put(&mut object, "then", self.actions(actions));
                    put(&mut object, "else", otherwise);
                    object.into()
                })
            }
            Action::Call(name) => json!(name),
            other => json!(other.to_string()),
        }
    }
}

fn node(def: &Node) -> Value {
    let (children, name) = (def.children.iter().map(node).collect::<Vec<_>>(), def.number_name.as_ref());
    let count = |count: &u32| name.map_or_else(|| json!(count), |name| json!(name));
    match &def.kind {
        NodeKind::Task(task) => json!(task),
        NodeKind::Condition(test) => json!({"condition": test}),
        NodeKind::Wait(wait) => json!({"wait": time(*wait, name)}),
        NodeKind::Sequence => json!({"sequence": children}),
        NodeKind::Selector => json!({"selector": children}),
        NodeKind::ReactiveSequence => json!({"reactiveSequence": children}),
        NodeKind::ReactiveSelector => json!({"reactiveSelector": children}),
        NodeKind::Repeat(times) | NodeKind::Retry(times) => {
            json!({def.kind.word(): count(times), "do": one_or_many(children)})
        }
        NodeKind::Timeout(limit) | NodeKind::Cooldown(limit) => {
            json!({def.kind.word(): time(*limit, name), "do": one_or_many(children)})
        }
        kind => json!({kind.word(): one_or_many(children)}),
    }
}
