//! The findings that follow from a chart, and from what its machines never did.

use rustc_hash::{FxHashMap, FxHashSet};
use statescope_core::def::{StackOp, Trigger};
use statescope_core::{Chart, RuleId, StateId};

use super::resets::missing_resets;
use super::{Finding, Kind};
use crate::stats::Usage;

/// A guard that was never true is a finding once it has refused this many events or timers...
const REFUSALS: u64 = 3;
/// ...or was polled for this many frames.
const POLLED_FRAMES: u64 = 120;

/// `requested` are the states that code was seen to ask for.
pub(super) fn findings(usage: &Usage, requested: impl Iterator<Item = StateId>) -> Vec<Finding> {
    let chart = &*usage.chart;
    let mut findings = shadowed(chart);
    findings.retain(|finding| finding.rule.is_none_or(|rule| !usage.rules.contains_key(&rule)));
    let shadowed: FxHashSet<_> = findings.iter().filter_map(|finding| finding.rule).collect();
    findings.extend(chart.rules().filter(|rule| !shadowed.contains(rule)).filter_map(|rule| never_true(usage, rule)));
    findings.extend(missing_resets(chart).iter().map(|reset| reset.finding(chart)));

    for rule in chart.rules() {
        let lacks_initial = |&&target: &&StateId| {
            let def = chart.state(target);
            !(chart.is_leaf(target) || chart.is_parallel(target) || chart.is_history(target)) && def.initial.is_empty()
        };
        findings.extend(
            chart.rule(rule).targets.iter().filter(lacks_initial).map(|&to| parent_only(chart, Some(rule), to)),
        );
    }

    let reached = reachable(chart, usage.states.keys().copied(), requested);
    for &state in chart.states().iter().filter(|&&state| !chart.is_history(state)) {
        if !reached[state.index()] && chart.parent(state).is_some_and(|parent| reached[parent.index()]) {
            let title = format!("{}: {} is unreachable", chart.name(), chart.path(state));
            let detail = "No rule or `initial` leads there from the start, and no code asked for it in this trace.";
            findings.push(Finding { state: Some(state), ..Finding::new(Kind::Unreachable, title, detail) });
        }
    }
    findings
}

/// A global rule is left out, as it is for what seldom happens.
fn never_true(usage: &Usage, rule: RuleId) -> Option<Finding> {
    let (chart, def) = (&*usage.chart, usage.chart.rule(rule));
    let (guard, counts) = (chart.guard(rule)?, usage.rules.get(&rule).copied().unwrap_or_default());
    let (frames, place) = (usage.states.get(&def.source)?.frames, chart.short_path(def.source));
    let tries = match def.trigger {
        _ if def.global || counts.won + counts.lost > 0 || def.stack == Some(StackOp::Pop) => return None,
        // One that holds while its target is active leaves no record.
        Trigger::When | Trigger::Always => {
            let was_there = def.targets.iter().any(|&target| usage.states.contains_key(&chart.stands_for(target)));
            (frames >= POLLED_FRAMES && !was_there)
                .then(|| format!("whenever it was tried in {frames} frames of {place}"))?
        }
        _ => (counts.refused >= REFUSALS).then(|| format!("all {} times that it was tried", counts.refused))?,
    };
    let title = format!("{}: the guard of `{}` was never true", chart.name(), chart.describe_rule(rule));
    let detail = format!("`{}` was false {tries}.", guard.text());
    Some(Finding { state: Some(def.source), rule: Some(rule), ..Finding::new(Kind::NeverTrue, title, detail) })
}

pub(super) fn parent_only(chart: &Chart, rule: Option<RuleId>, state: StateId) -> Finding {
    let by =
        rule.map_or_else(|| "the start or a request".to_owned(), |rule| format!("`{}`", chart.describe_rule(rule)));
    let (place, first) =
        (chart.short_path(state), chart.substates(state).next().map_or("", |child| chart.state_name(child)));
    let title = format!("{}: {by} enters {place}, which has no `initial`", chart.name());
    let detail =
        format!("It falls back to its first child, {first}. Name a child in the target, or give {place} an `initial`.");
    Finding { state: Some(state), rule, ..Finding::new(Kind::ParentOnly, title, detail) }
}

/// By state, whether it was `visited`, or any way leads there from one that was.
fn reachable(
    chart: &Chart,
    visited: impl Iterator<Item = StateId>,
    requested: impl Iterator<Item = StateId>,
) -> Vec<bool> {
    // A state that is only passed on the way down does not continue to its `initial`.
    let (mut reached, mut targeted) = (vec![false; chart.states().len()], vec![false; chart.states().len()]);
    let mut work: Vec<(StateId, bool)> = visited.map(|state| (state, false)).collect();
    work.extend(requested.chain([StateId::ROOT]).map(|target| (target, true)));
    while let Some((state, is_target)) = work.pop() {
        if is_target && !std::mem::replace(&mut targeted[state.index()], true) {
            match &chart.state(state).initial[..] {
                [] if chart.is_history(state) => work.push((chart.stands_for(state), true)),
                [] => work.extend(chart.substates(state).next().map(|first| (first, true))),
                initial => work.extend(initial.iter().map(|&next| (next, true))),
            }
        }
        if !std::mem::replace(&mut reached[state.index()], true) {
            // Shallow history and a new round of regions enter a child with no word on where it goes on to.
            let remembers = |parent| {
                chart.state(parent).remember.is_some()
                    || chart.children(parent).iter().any(|&child| chart.is_history(child))
            };
            let restarts = chart.parent(state).is_some_and(|parent| chart.is_parallel(parent) || remembers(parent));
            work.extend(chart.parent(state).map(|parent| (parent, false)));
            work.extend(restarts.then_some((state, true)));
            work.extend(chart.substates(state).filter(|_| chart.is_parallel(state)).map(|region| (region, true)));
            work.extend(chart.rules_of(state).iter().flat_map(|&rule| &chart.rule(rule).targets).map(|&to| (to, true)));
        }
    }
    reached
}

/// The rules that another always keeps from being tried.
fn shadowed(chart: &Chart) -> Vec<Finding> {
    // By state, whether global, and trigger: the first rule of that list with each guard.
    let mut firsts = FxHashMap::<(StateId, bool, String, Option<&str>), RuleId>::default();
    let mut rules: Vec<RuleId> = chart.rules().collect();
    rules.sort_by_key(|&rule| (!chart.rule(rule).global, std::cmp::Reverse(chart.rule(rule).priority)));
    let mut findings = Vec::new();
    for rule in rules {
        let def = chart.rule(rule);
        let triggers = match &def.trigger {
            Trigger::On(names) => names.iter().map(|name| format!("on {name}")).collect(),
            other => vec![format!("{other:?}")],
        };
        let before = |trigger: &String| {
            let own = [None, def.guard.as_deref()].map(|guard| (def.source, def.global, trigger.clone(), guard));
            let global = matches!(def.trigger, Trigger::On(_)).then(|| (StateId::ROOT, true, trigger.clone(), None));
            own.iter().chain(&global).find_map(|key| firsts.get(key).copied())
        };
        if let Some(&[first, ..]) = triggers.iter().map(before).collect::<Option<Vec<_>>>().as_deref() {
            let title = format!("{}: `{}` is shadowed", chart.name(), chart.describe_rule(rule));
            let detail = format!("`{}` is tried before it, and holds whenever it does.", chart.describe_rule(first));
            findings.push(Finding {
                state: Some(def.source),
                rule: Some(rule),
                ..Finding::new(Kind::Shadowed, title, detail)
            });
        }
        // A pop may be passed over, and a polled reaction does not end its list.
        if def.stack != Some(StackOp::Pop) && (def.moves() || def.trigger != Trigger::When) {
            for trigger in triggers {
                firsts.entry((def.source, def.global, trigger, def.guard.as_deref())).or_insert(rule);
            }
        }
    }
    findings
}
