//! How two charts differ, as calls of the `State` builder.

use statescope_core::def::{Action, Defer, RuleDef, StackOp, StateKind, Trigger};
use statescope_core::{Chart, Literal, Nanos, StateId};

use super::{initial_text, target_text};

/// The builder's calls to remove (`-`) and to add (`+`), under a comment that names their state.
///
/// It covers states, rules, actions, locks, held events, buffers, variables and constants.
pub fn builder_changes(old: &Chart, new: &Chart) -> String {
    let counterpart = |of: &Chart, state: StateId, other: &Chart| {
        let mut lineage: Vec<StateId> = of.lineage(state).collect();
        lineage.pop();
        lineage.into_iter().rev().try_fold(StateId::ROOT, |parent, state| other.child(parent, of.state_name(state)))
    };
    let mut text = String::new();
    for &state in new.states() {
        let mut removed = counterpart(new, state, old).map(|state| calls(old, state)).unwrap_or_default();
        let mut added = calls(new, state);
        added.retain(|call| removed.iter().position(|other| other == call).map(|at| removed.remove(at)).is_none());
        if !removed.is_empty() || !added.is_empty() {
            text += &format!("// {}\n", new.place(state));
            text.extend(removed.iter().map(|call| format!("- {call}\n")));
            text.extend(added.iter().map(|call| format!("+ {call}\n")));
        }
    }
    for &state in old.states() {
        let parent_stays = old.parent(state).is_some_and(|parent| counterpart(old, parent, new).is_some());
        if parent_stays && counterpart(old, state, new).is_none() {
            text += &format!("// {}\n- {}\n", old.place(state), constructor(old, state));
        }
    }
    text
}

fn constructor(chart: &Chart, state: StateId) -> String {
    let name = chart.state_name(state);
    match chart.state(state).kind {
        StateKind::Plain => format!("State::new({name:?})"),
        StateKind::Parallel => format!("State::parallel({name:?})"),
        StateKind::Final => format!("State::finish({name:?})"),
        StateKind::History(depth) => format!("State::history({name:?}, Depth::{depth:?})"),
    }
}

fn calls(chart: &Chart, state: StateId) -> Vec<String> {
    let (def, mut calls) = (chart.state(state), vec![constructor(chart, state)]);
    if state == StateId::ROOT {
        let root = chart.to_def();
        for (method, values) in [("constant", &root.constants), ("var", &root.vars)] {
            calls.extend(values.iter().map(|(name, value)| format!(".{method}({name:?}, {})", literal(value))));
        }
        calls.extend(root.buffers.iter().map(|buffer| hold("buffer", buffer)));
        calls.extend(root.guards.iter().map(|name| format!(".code_guard({name:?})")));
        for event in &root.events {
            let field = |(name, value): &(String, _)| format!(".field({:?}, {name:?}, {})", event.name, literal(value));
            calls.extend(event.fields.iter().map(field));
        }
    }
    calls.extend(def.initial.iter().map(|&target| format!(".initial({:?})", initial_text(chart, state, target))));
    calls.extend(def.remember.map(|depth| format!(".remember(Depth::{depth:?})")));
    calls.extend(def.lock.iter().map(|lock| format!(".lock({lock:?})")));
    calls.extend(def.defer.iter().map(|defer| hold("defer_for", defer)));
    calls.extend(def.entry.iter().map(|each| format!(".entry({})", action(each))));
    calls.extend(def.exit.iter().map(|each| format!(".exit({})", action(each))));
    calls.extend(chart.rules_of(state).iter().flat_map(|&each| rule_calls(chart, chart.rule(each))));
    calls
}

fn literal(value: &Literal) -> String {
    match value {
        Literal::Float(value) => format!("{value:?}"),
        Literal::Symbol(text) => format!("{text:?}"),
        Literal::Vec2(parts) => format!("{parts:?}"),
        Literal::Vec3(parts) => format!("{parts:?}"),
        Literal::Entity(_) | Literal::NoEntity => "Literal::NoEntity".to_owned(),
        _ => value.to_string(),
    }
}

fn time(time: Nanos, name: Option<&String>) -> String {
    match name {
        Some(name) => format!("{name:?}"),
        None if time.0.is_multiple_of(1_000_000) => format!("ms({})", time.0 / 1_000_000),
        None => format!("Nanos({})", time.0),
    }
}

fn hold(method: &str, Defer { event, limit, limit_name }: &Defer) -> String {
    limit.map_or_else(
        || format!(".defer({event:?})"),
        |limit| format!(".{method}({event:?}, {})", time(limit, limit_name.as_ref())),
    )
}

fn rule_calls(chart: &Chart, def: &RuleDef) -> Vec<String> {
    let guarded = rule(chart, def, def.guard.as_ref());
    match &def.trigger {
        Trigger::On(events) => {
            let method = if def.global { "global_on" } else { "on" };
            events.iter().map(|event| format!(".{method}({event:?}, {guarded})")).collect()
        }
        Trigger::When if def.global => vec![format!(".global({guarded})")],
        Trigger::When => {
            vec![format!(".when({:?}, {})", def.guard.as_deref().unwrap_or("true"), rule(chart, def, None))]
        }
        Trigger::After(delay) => vec![format!(".after({}, {guarded})", time(*delay, def.delay_name.as_ref()))],
        Trigger::Done => vec![format!(".on_done({guarded})")],
        Trigger::Always => vec![format!(".always({guarded})")],
    }
}

fn rule(chart: &Chart, def: &RuleDef, guard: Option<&String>) -> String {
    let mut targets = def.targets.iter().map(|&target| target_text(chart, def.source, target));
    let mut text = match (def.stack, targets.next()) {
        (Some(StackOp::Pop), _) => "pop()".to_owned(),
        (Some(StackOp::Push), Some(target)) => format!("push({target:?})"),
        (None, Some(target)) => format!("to({target:?})"),
        (_, None) => "stay()".to_owned(),
    };
    text.extend(targets.map(|target| format!(".and({target:?})")));
    text.extend(guard.map(|guard| format!(".guard({guard:?})")));
    text.extend(def.actions.iter().map(|each| match each {
        Action::Set { var, to } => format!(".set({var:?}, {to:?})"),
        _ => format!(".run({})", action(each)),
    }));
    let priority = def.priority_name.as_ref().map(|name| format!("{name:?}"));
    let priority = priority.or_else(|| (def.priority != 0).then(|| def.priority.to_string()));
    text.extend(priority.map(|priority| format!(".priority({priority})")));
    text.extend(def.reenter.then_some(".reenter()"));
    let fades = def.fade > Nanos::ZERO || def.fade_name.is_some();
    text.extend(fades.then(|| format!(".fade({})", time(def.fade, def.fade_name.as_ref()))));
    text
}

fn action(def: &Action) -> String {
    let with = |start: String, fields: &[(String, String)]| {
        fields.iter().fold(start, |text, (name, value)| format!("{text}.with({name:?}, {value:?})"))
    };
    let list = |actions: &[Action]| {
        let actions: Vec<String> = actions.iter().map(|each| format!("Action::from({})", action(each))).collect();
        format!("vec![{}]", actions.join(", "))
    };
    match def {
        Action::Call(name) => format!("{name:?}"),
        Action::CallWith { name, params } => with(format!("Action::call({name:?})"), params),
        Action::Raise(event) => format!("Action::raise({event:?})"),
        Action::RaiseWith { event, data } => with(format!("Action::raise({event:?})"), data),
        Action::SendTo { event, to, data } => with(format!("Action::send_to({event:?}, {to:?})"), data),
        Action::Set { var, to } => format!("Action::set({var:?}, {to:?})"),
        Action::Send { event, delay, delay_name, data, .. } => {
            with(format!("Action::send({event:?}, {})", time(*delay, delay_name.as_ref())), data)
        }
        Action::Cancel(id) => format!("Action::Cancel({id:?}.into())"),
        Action::If { branches, otherwise } => {
            let branches: Vec<_> =
                branches.iter().map(|(test, then)| format!("({test:?}.into(), {})", list(then))).collect();
            format!("Action::If {{ branches: vec![{}], otherwise: {} }}", branches.join(", "), list(otherwise))
        }
        other => format!("/* {other} */"),
    }
}
