//! A chart as a Mermaid state diagram.

use std::fmt::Write;

use rustc_hash::FxHashSet;
use statescope_core::def::{ChartDef, RuleDef, StateDef, StateKind, Trigger};
use statescope_core::{Chart, StateId};
use statescope_import::charts::mermaid::{Extra, HISTORY_SUFFIX, escape, label};

/// Its states and transitions. The rest is in comments, so the text loads as the same chart.
pub fn mermaid(chart: &Chart) -> String {
    let mut text = String::from("stateDiagram-v2\n");
    let at_root = |rule: &RuleDef| rule.targets.iter().any(|target| [rule.source, *target].contains(&StateId::ROOT));
    // A diagram has no arrows or regions of its own.
    if chart.rules().any(|rule| at_root(chart.rule(rule))) || chart.is_parallel(StateId::ROOT) {
        state(chart, StateId::ROOT, 1, &mut text)
    } else {
        inside(chart, StateId::ROOT, 1, &mut text)
    }
    for rule in chart.rules() {
        arrows(chart, chart.rule(rule), &mut text);
    }

    // That is the name of a chart whose file gives none.
    let name = (chart.name() != "Chart").then(|| Extra::Name(chart.name().to_owned()));
    let states = chart.states().iter().filter_map(|&id| state_extra(chart, id));
    for extra in name.into_iter().chain(chart_extra(chart)).chain(states) {
        comment(&extra, &mut text);
    }
    text
}

fn comment(extra: &Extra, text: &mut String) {
    _ = writeln!(text, "    {}", extra.comment());
}

fn state(chart: &Chart, id: StateId, depth: usize, text: &mut String) {
    let (indent, number) = ("    ".repeat(depth), id.index());
    let history = if chart.is_history(id) { HISTORY_SUFFIX } else { "" };
    _ = writeln!(text, "{indent}state \"{}{history}\" as s{number}", escape(chart.state_name(id)));
    if !chart.children(id).is_empty() {
        _ = writeln!(text, "{indent}state s{number} {{");
        inside(chart, id, depth + 1, text);
        _ = writeln!(text, "{indent}}}");
    }
}

fn inside(chart: &Chart, parent: StateId, depth: usize, text: &mut String) {
    let indent = "    ".repeat(depth);
    for (index, &child) in chart.children(parent).iter().enumerate() {
        if index > 0 && chart.is_parallel(parent) {
            _ = writeln!(text, "{indent}--");
        }
        state(chart, child, depth, text);
        if chart.state(child).kind == StateKind::Final {
            _ = writeln!(text, "{indent}s{} --> [*]", child.index());
        }
    }
    if let Some(child) = drawn_initial(chart, parent) {
        _ = writeln!(text, "{indent}[*] --> s{}", child.index());
    }
}

/// An arrow to a deeper state would make Mermaid move that state up beside it.
fn drawn_initial(chart: &Chart, parent: StateId) -> Option<StateId> {
    let &[first] = &chart.state(parent).initial[..] else { return None };
    (chart.parent(first) == Some(parent) && !chart.is_parallel(parent)).then_some(first)
}

fn arrows(chart: &Chart, rule: &RuleDef, text: &mut String) {
    if rule.targets.is_empty() {
        return comment(&Extra::Rule(rule.clone()), text);
    }
    // The label `done` is read as an event unless the source has a final child.
    let has_final = chart.children(rule.source).iter().any(|&child| chart.state(child).kind == StateKind::Final);
    let trigger = if rule.trigger == Trigger::Done && !has_final { Trigger::Done } else { Trigger::default() };
    let (source, targets, delay_name, guard, position) = Default::default();
    let rest = RuleDef { source, trigger, targets, delay_name, guard, position, ..rule.clone() };
    for (index, target) in rule.targets.iter().enumerate() {
        _ = writeln!(text, "    s{} --> s{} : {}", rule.source.index(), target.index(), label(rule));
        if index > 0 {
            comment(&Extra::SameRule, text);
        } else if rest != RuleDef::default() {
            comment(&Extra::Arrow(rest.clone()), text);
        }
    }
}

fn state_extra(chart: &Chart, id: StateId) -> Option<Extra> {
    let mut rest = StateDef { name: String::new(), parent: None, position: None, ..chart.state(id).clone() };
    // XState gives this id to a root that has none.
    rest.id.take_if(|name| id == StateId::ROOT && name == "(machine)");
    if drawn_initial(chart, id).is_some() {
        rest.initial.clear();
    }
    let kind_is_drawn = match rest.kind {
        StateKind::Parallel => chart.children(id).len() > 1,
        StateKind::Final => chart.rules_of(id).is_empty(),
        _ => false,
    };
    if kind_is_drawn {
        rest.kind = StateKind::default();
    }
    (rest != StateDef::default()).then_some(Extra::State(id, rest))
}

fn chart_extra(chart: &Chart) -> Option<Extra> {
    let (states, rules, symbols, reloads, sent_by_debugger) = Default::default();
    let mut rest = ChartDef { states, rules, symbols, reloads, sent_by_debugger, ..chart.to_def() };
    let events_of = |rule| if let Trigger::On(events) = &chart.rule(rule).trigger { &events[..] } else { &[] };
    let in_rules: FxHashSet<&String> = chart.rules().flat_map(events_of).collect();
    let is_implied = |name: &String| in_rules.contains(name) || *name == chart.done_event(StateId::ROOT);
    rest.events.retain(|event| !event.fields.is_empty() || !is_implied(&event.name));
    (rest != ChartDef::default()).then_some(Extra::Chart(rest))
}
