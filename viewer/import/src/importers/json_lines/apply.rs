//! Writes what one line says of its machine.

use serde_json::Value as Json;
use statescope_core::def::Trigger;
use statescope_core::{Answer, Entity, Fate, Leaves, Loss, Record, RuleId, StateId};

use super::line::{CandidateMember, Detail, Readings};
use super::shapes;
use crate::build::{
    ForeignMachine, GrowingChart, LimitReached, OfferedEvent, RuleAttempt, RuleOutcome, TraceBuilder, VarUpdate,
    flatten, names,
};
use crate::space::vector;

pub(super) fn line(
    machine: &mut ForeignMachine,
    leaves: Option<&[StateId]>,
    detail: Option<&Detail>,
    sender: Option<Entity>,
    to: &mut TraceBuilder,
) -> Result<(), LimitReached> {
    let mut states = leaves.map(|leaves| to[machine.chart].closure(leaves));
    let was_unknown = machine.is_unknown(to);
    machine.advance(to);
    if let Some(vars) = detail.and_then(|detail| detail.vars.as_ref()) {
        machine.set_vars(vars, VarUpdate::Some, to);
    }
    if let Some(detail) = detail {
        machine.place(detail.position.as_ref().and_then(vector), detail.facing.as_ref().and_then(vector), to);
        for record in shapes::records(detail.shapes.as_ref(), false, &mut to[machine.chart]) {
            machine.record(record, to);
        }
    }
    if was_unknown {
        // The states that the line's event met are not known, so only its result is written.
        let Some(states) = states else { return Ok(()) };
        machine.snapshot(&states, to);
    } else {
        // No event can be offered to a machine that has no states yet.
        if let Some(states) = states.take_if(|_| machine.active().is_empty()) {
            machine.activate(&states, to);
        }
        if let Some(detail) = detail {
            causes(machine, detail, sender, to)?;
        }
        if let Some(states) = states {
            match_declared_rules(machine, &states, to);
            machine.activate(&states, to);
        }
    }
    for (path, within) in detail.into_iter().flat_map(|detail| detail.expect.iter().map(|path| (path, detail.within))) {
        let near = machine.active().last().copied().unwrap_or_default();
        let state = named(path, &[], near, &mut to[machine.chart])?;
        machine.record(Record::Expected { state, within }, to);
    }
    Ok(())
}

/// For a change to `states` with no winner: writes the declared rule that made it, or those that may have.
fn match_declared_rules(machine: &mut ForeignMachine, states: &[StateId], to: &mut TraceBuilder) {
    let (chart, active) = (&to[machine.chart], machine.active());
    if !chart.declares_rules || machine.has_winner() || active == states {
        return;
    }
    let entered: Leaves = states.iter().copied().filter(|state| !active.contains(state)).collect();
    let event = machine.cause().map(|kind| chart.event_name(kind));
    let (mut for_event, mut polled) = (Vec::new(), Vec::new());
    for (rule, def) in active.iter().flat_map(|&state| chart.rules_of(state)) {
        let leads_there = |&target: &StateId| entered.iter().any(|&state| chart.contains(target, state));
        match &def.trigger {
            _ if !def.targets.iter().any(leads_there) || machine.has_failed(rule) => {}
            Trigger::On(events)
                if events.iter().any(|name| event.is_some_and(|event| name == event || name == "*")) =>
            {
                for_event.push(rule);
            }
            Trigger::When => polled.push(rule),
            _ => {}
        }
    }
    let is_certain = for_event.len() == 1 && polled.is_empty();
    if !polled.is_empty() {
        // The event may have nothing to do with the change.
        machine.begin_step(Record::Step, to);
    }
    let outcome = if is_certain { RuleOutcome::Won } else { RuleOutcome::Unsure { may_have_won: true } };
    let attempts: Vec<_> = for_event.into_iter().chain(polled).map(|rule| derived(rule, outcome)).collect();
    machine.attempt(&attempts, to);
}

fn derived(rule: RuleId, outcome: RuleOutcome) -> RuleAttempt {
    RuleAttempt { rule, readings: Vec::new(), outcome }
}

fn causes(
    machine: &mut ForeignMachine,
    detail: &Detail,
    sender: Option<Entity>,
    to: &mut TraceBuilder,
) -> Result<(), LimitReached> {
    let (chart, event) = (&mut to[machine.chart], given(&detail.event));
    let (mut attempts, mut takers) = (Vec::new(), Leaves::new());
    for candidate in &detail.candidates {
        let attempt = attempt(candidate, event, machine.active(), chart)?;
        let def = chart.rule_def(attempt.rule);
        takers.extend((attempt.outcome != RuleOutcome::Refused).then_some(def.source));
        if attempt.outcome == RuleOutcome::Won && def.targets == [def.source] {
            machine.reenter(def.source);
        }
        attempts.push(attempt);
    }
    let Some(event) = event else {
        machine.attempt(&attempts, to);
        return Ok(());
    };

    let active = machine.active();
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
    let offered = OfferedEvent::new(chart.event(event)?, fate);
    machine
        .offer(&OfferedEvent { data: detail.data.as_ref(), sender, route: &route, attempts: &attempts, ..offered }, to);
    Ok(())
}

/// The rule by which a state took an event, if the game has declared just one that it can have been.
fn only_rule(state: StateId, event: &str, chart: &GrowingChart) -> Option<RuleAttempt> {
    let is_for_event = |trigger: &Trigger| matches!(trigger, Trigger::On(events) if events[0] == event);
    let mut rules = chart.rules_of(state).filter(|(_, rule)| is_for_event(&rule.trigger));
    let (rule, _) = rules.next().filter(|_| chart.declares_rules && rules.next().is_none())?;
    Some(derived(rule, RuleOutcome::Won))
}

fn attempt(
    candidate: &CandidateMember,
    event: Option<&str>,
    active: &[StateId],
    chart: &mut GrowingChart,
) -> Result<RuleAttempt, LimitReached> {
    let leaf = active.last().copied().unwrap_or_default();
    let mut source = candidate.source.as_ref().map_or(Ok(leaf), |source| named(source, active, leaf, chart))?;
    let target = given(&candidate.target).map(|target| named(target, &[], source, chart)).transpose()?;
    let holds = candidate.holds.is_none_or(|holds| holds.0);
    let unnamed = (!holds || candidate.values.is_some() || candidate.shapes.is_some()).then_some("guard");
    let guard = given(&candidate.guard).or(unnamed).map(|guard| chart.guard(guard)).transpose()?;

    let mut readings = shapes::records(candidate.shapes.as_ref(), true, chart);
    let mut read = |chart: &mut GrowingChart, name: &str, value: &Json, test: Option<(_, &Json)>| {
        readings.push(Record::Reading { label: chart.text(name), value: chart.value(value) });
        readings.extend(test.map(|(cmp, value)| Record::Threshold { cmp, value: chart.value(value) }));
    };
    match &candidate.values {
        Some(Readings::Named(values)) => values.iter().for_each(|(name, value)| {
            flatten(&mut name.clone(), value, &mut |name, value| read(chart, name, value, None));
        }),
        Some(Readings::Listed(listed)) => listed.iter().for_each(|reading| {
            read(chart, &reading.name, &reading.value, reading.comparison().zip(reading.threshold.as_ref()));
        }),
        None => {}
    }

    let reason = given(&candidate.reason);
    let outcome = if !holds {
        RuleOutcome::Refused
    } else if candidate.won.map_or(reason.is_none(), |won| won.0) {
        RuleOutcome::Won
    } else {
        RuleOutcome::Lost(Loss::Said(chart.text(reason.unwrap_or("the game gave no reason"))))
    };
    let trigger = super::trigger(event);
    // With no source, it is the known rule of the innermost active state that has one.
    if candidate.source.is_none() {
        let owner = active.iter().rev().find(|&&state| chart.find_rule(state, &trigger, guard, target).is_some());
        source = owner.copied().unwrap_or(source);
    }
    Ok(RuleAttempt { rule: chart.rule(source, trigger, guard, target)?, readings, outcome })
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
