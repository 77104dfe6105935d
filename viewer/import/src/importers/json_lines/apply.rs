//! What one line says of its machine.

use serde_json::Value as Json;
use statescope_core::def::Trigger;
use statescope_core::{Answer, Fate, Leaves, Loss, Record, StateId};

use super::line::{Candidate, Detail, Readings};
use crate::build::TraceBuilder;
use crate::build::{ForeignMachine, OfferedEvent, RuleAttempt};
use crate::build::{GrowingChart, LimitReached, flatten, names};

pub(super) fn line(
    machine: &mut ForeignMachine,
    leaves: Option<&[StateId]>,
    detail: Option<&Detail>,
    to: &mut TraceBuilder,
) -> Result<(), LimitReached> {
    let mut states = leaves.map(|leaves| to[machine.chart].closure(leaves));
    if let Some(states) = states.as_ref().filter(|_| machine.is_lost(to)) {
        machine.snapshot(states, to);
    }
    machine.advance(to);
    if let Some(detail) = detail {
        detail.vars.iter().for_each(|vars| _ = machine.set_vars(vars, to));
        // No event can be offered to a machine that has no states yet.
        states.take_if(|_| machine.active().is_empty()).inspect(|states| machine.activate(states, to));
        causes(machine, detail, to)?;
    }
    states.inspect(|states| machine.activate(states, to));
    for (path, within) in detail.into_iter().flat_map(|detail| detail.expect.iter().map(|path| (path, detail.within))) {
        let near = machine.active().last().copied().unwrap_or_default();
        let state = named(path, &[], near, &mut to[machine.chart])?;
        machine.record(Record::Expected { state, within }, to);
    }
    Ok(())
}

fn causes(machine: &mut ForeignMachine, detail: &Detail, to: &mut TraceBuilder) -> Result<(), LimitReached> {
    let (chart, active, event) = (&mut to[machine.chart], machine.active(), given(&detail.event));
    let (mut attempts, mut takers) = (Vec::new(), Leaves::new());
    for candidate in &detail.candidates {
        let (source, attempt) = attempt(candidate, event, active, chart)?;
        takers.extend(attempt.verdict.map(|_| source));
        attempts.push(attempt);
    }
    let Some(event) = event else {
        machine.attempt(&attempts, to);
        return Ok(());
    };

    let fate = detail.status.map_or(Some(Fate::Consumed), |status| status.0);
    let (mut route, mut unasked) = (Vec::new(), Leaves::from(active));
    for name in &detail.route {
        // A parent may have its child's name, and is asked after it.
        let state = named(name, &unasked, active.last().copied().unwrap_or_default(), chart)?;
        unasked.retain(|other| *other != state);
        route.push((state, if takers.contains(&state) { Answer::Consumed } else { Answer::Ignored }));
    }
    if let Some((state, answer)) = route.last_mut() {
        match fate {
            None => *answer = Answer::Pending,
            Some(Fate::Consumed | Fate::Lost) if takers.is_empty() => *answer = Answer::Consumed,
            _ => {}
        }
        if fate == Some(Fate::Consumed) && attempts.is_empty() {
            attempts.extend(only_rule(*state, event, chart));
        }
    }
    let kind = chart.event(event)?;
    machine.offer(&OfferedEvent { kind, data: detail.data.as_ref(), route: &route, attempts: &attempts, fate }, to);
    Ok(())
}

/// The rule by which a state took an event, if the game has declared just one that it can have been.
fn only_rule(state: StateId, event: &str, chart: &GrowingChart) -> Option<RuleAttempt> {
    let is_for_event = |trigger: &Trigger| matches!(trigger, Trigger::On(events) if events[0] == event);
    let mut rules = chart.rules_of(state).filter(|(_, rule)| is_for_event(&rule.trigger));
    let (rule, _) = rules.next().filter(|_| chart.declares_rules && rules.next().is_none())?;
    Some(RuleAttempt { rule, check: Vec::new(), verdict: Some(Ok(())), reenters: None })
}

/// A candidate's source, and what came of it.
fn attempt(
    candidate: &Candidate,
    event: Option<&str>,
    active: &[StateId],
    chart: &mut GrowingChart,
) -> Result<(StateId, RuleAttempt), LimitReached> {
    let leaf = active.last().copied().unwrap_or_default();
    let source = candidate.source.as_ref().map_or(Ok(leaf), |source| named(source, active, leaf, chart))?;
    let target = given(&candidate.target).map(|target| named(target, &[], source, chart)).transpose()?;
    let holds = candidate.holds.is_none_or(|holds| holds.0);
    let unnamed = (!holds || candidate.values.is_some()).then_some("guard");
    let guard = given(&candidate.guard).or(unnamed).map(|guard| chart.guard(guard)).transpose()?;

    let mut check = Vec::new();
    let mut read = |chart: &mut GrowingChart, name: &str, value: &Json, test: Option<(_, &Json)>| {
        check.push(Record::Reading { label: chart.text(name), value: chart.value(value) });
        check.extend(test.map(|(cmp, value)| Record::Threshold { cmp, value: chart.value(value) }));
    };
    match &candidate.values {
        Some(Readings::Named(values)) => values.iter().for_each(|(name, value)| {
            flatten(&mut name.clone(), value, &mut |name, value| read(chart, name, value, None));
        }),
        Some(Readings::Listed(readings)) => readings.iter().for_each(|reading| {
            read(chart, &reading.name, &reading.value, reading.comparison().zip(reading.threshold.as_ref()));
        }),
        None => {}
    }
    check.extend(guard.map(|guard| Record::Checked { guard, holds, asker: statescope_core::Asker::Unknown }));

    let reason = given(&candidate.reason);
    let verdict = holds.then(|| match candidate.won.map_or(reason.is_none(), |won| won.0) {
        true => Ok(()),
        false => Err(Loss::Said(chart.text(reason.unwrap_or("the game gave no reason")))),
    });
    let rule = chart.rule(source, super::trigger(event), guard, target)?;
    Ok((source, RuleAttempt { rule, check, verdict, reenters: target.filter(|&target| target == source) }))
}

/// Printers write `""` for what they do not have.
pub(super) fn given(text: &Option<String>) -> Option<&str> {
    text.as_deref().map(str::trim).filter(|text| !text.is_empty())
}

/// The state whose path ends so: the deepest of `likely`, or else the nearest known one, or else a new one.
pub(super) fn named(
    tail: &str,
    likely: &[StateId],
    near: StateId,
    chart: &mut GrowingChart,
) -> Result<StateId, LimitReached> {
    if names(tail).next().is_none() {
        return Ok(StateId::ROOT);
    }
    let known = likely.iter().rev().copied().find(|&state| chart.ends_in(state, tail));
    match known.or_else(|| chart.find(tail, near)) {
        Some(state) => Ok(state),
        None if tail.eq_ignore_ascii_case("root") || tail == chart.name(StateId::ROOT) => Ok(StateId::ROOT),
        None => chart.path(tail),
    }
}
