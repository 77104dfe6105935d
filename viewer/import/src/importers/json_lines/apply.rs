//! Writes what one line says of its machine.

use smallvec::SmallVec;
use statescope_core::{Answer, Entity, Fate, Leaves, Loss, Record, StateId};

use super::declare::trigger;
use super::line::{CandidateMember, Detail, Readings, Waits};
use super::shapes;
use crate::build::{
    ForeignMachine, GrowingChart, LimitReached, OfferedEvent, RuleAttempt, RuleOutcome, TraceBuilder, VarUpdate,
    flatten, has_names, names,
};
use crate::derive;
use crate::json_value::Json;
use crate::space::vector;

const NO_NODE: LimitReached =
    LimitReached("`nodes` names a node that no active state's tree has, or that several have");

/// What a line's event needs from other lines.
#[derive(Clone, Copy)]
pub(super) struct EventContext<'a> {
    pub sender: Option<Entity>,
    /// The leaves that the machine reports next in this frame, unless another event comes first.
    pub next_leaves: &'a [StateId],
}

pub(super) fn line(
    machine: &mut ForeignMachine,
    leaves: Option<&[StateId]>,
    detail: Option<&Detail>,
    context: EventContext<'_>,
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
            causes(machine, detail, context, to)?;
        }
        if let Some(states) = states {
            if machine.active() != &states[..] {
                derive::explain_change(machine, &states, to);
            }
            machine.activate(&states, to);
        }
    }
    for (key, status) in detail.into_iter().flat_map(|detail| &detail.nodes) {
        let chart = &mut to[machine.chart];
        match chart.node(machine.active(), key) {
            Some(node) => machine.set_node(node, status.map(|status| status.0), to),
            None => chart.overflow = Some(NO_NODE),
        }
    }
    for (path, within) in detail.into_iter().flat_map(|detail| detail.expect.iter().map(|path| (path, detail.within))) {
        let near = machine.active().last().copied().unwrap_or_default();
        let state = named(path, &[], near, &mut to[machine.chart])?;
        machine.record(Record::Expected { state, within }, to);
    }
    Ok(())
}

fn causes(
    machine: &mut ForeignMachine,
    detail: &Detail,
    context: EventContext<'_>,
    to: &mut TraceBuilder,
) -> Result<(), LimitReached> {
    let (chart, event) = (&mut to[machine.chart], given(detail.event.as_deref()));
    let (mut attempts, mut takers) = (Vec::new(), Leaves::new());
    for candidate in &detail.candidates {
        let attempt = attempt(candidate, event, machine.active(), chart)?;
        chart.reported_rules.insert(attempt.rule);
        let (def, waits) = (chart.rule_def(attempt.rule), wait_reason(candidate).is_some());
        let is_replaced = |other| other == attempt.rule || waits && chart.rule_def(other).source == def.source;
        machine.derived.waiting.retain(|&other| !is_replaced(other));
        machine.derived.waiting.extend((waits && attempt.outcome != RuleOutcome::Refused).then_some(attempt.rule));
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

    let active = &Leaves::from_slice(machine.active())[..];
    let fate = detail.status.map_or(Some(Fate::Consumed), |status| status.0);
    let (mut route, mut unasked) = (SmallVec::<[_; 8]>::new(), Leaves::from_slice(active));
    for name in &detail.route {
        // A parent may have its child's name, and is asked after it.
        let state = named(name, &unasked, active.last().copied().unwrap_or_default(), chart)?;
        unasked.retain(|other| *other != state);
        route.push((state, if takers.contains(&state) { Answer::Consumed } else { Answer::Ignored }));
    }
    if let Some((_, answer)) = route.last_mut() {
        match fate {
            None => *answer = Answer::Pending,
            Some(Fate::Consumed | Fate::Lost) if takers.is_empty() => *answer = Answer::Consumed,
            _ => {}
        }
    }
    let offered = OfferedEvent::new(chart.event(event)?, fate);
    machine.derived.event_guard = None;
    if attempts.is_empty() && chart.declares_rules && matches!(fate, Some(Fate::Consumed | Fate::Ignored)) {
        let mut asked: Leaves = route.iter().map(|(state, _)| *state).collect();
        asked.extend(active.iter().rev().copied().filter(|_| route.is_empty()));
        attempts = derive::refusals(machine, (&asked, context.next_leaves), (event, detail.data.as_ref()), to);
        let taker = route.last().filter(|_| fate == Some(Fate::Consumed));
        let winner = taker.and_then(|(state, _)| only_rule(*state, event, machine, to));
        attempts.extend(winner.filter(|winner| attempts.iter().all(|refused| refused.rule != winner.rule)));
    }
    let sender = context.sender;
    machine
        .offer(&OfferedEvent { data: detail.data.as_ref(), sender, route: &route, attempts: &attempts, ..offered }, to);
    Ok(())
}

/// The rule by which a state took an event, if the game has declared just one that it can have been.
fn only_rule(state: StateId, event: &str, machine: &mut ForeignMachine, to: &mut TraceBuilder) -> Option<RuleAttempt> {
    let chart = &to[machine.chart];
    let [rule] = chart
        .rules_of(state)
        .filter(|(_, rule)| chart.takes(rule, event))
        .map(|(rule, _)| rule)
        .collect::<Vec<_>>()[..]
    else {
        return None;
    };
    let readings = machine
        .derived
        .event_guard
        .take_if(|(held, _)| *held == rule)
        .map(|(_, readings)| readings)
        .unwrap_or_default();
    if !readings.is_empty() {
        machine.mark_derived(to);
    }
    Some(RuleAttempt { rule, readings, outcome: RuleOutcome::Won })
}

fn wait_reason(candidate: &CandidateMember) -> Option<String> {
    match candidate.waits.as_ref()? {
        Waits::For(what) => (!what.trim().is_empty()).then(|| format!("it has to wait for {}", what.trim())),
        Waits::Flag(waits) => waits.0.then(|| "it has to wait".to_owned()),
    }
}

fn attempt(
    candidate: &CandidateMember,
    event: Option<&str>,
    active: &[StateId],
    chart: &mut GrowingChart,
) -> Result<RuleAttempt, LimitReached> {
    let leaf = active.last().copied().unwrap_or_default();
    let source = candidate.source.as_ref().map_or(Ok(leaf), |source| named(source, active, leaf, chart))?;
    let target = given(candidate.target.as_deref()).map(|target| named(target, &[], source, chart)).transpose()?;
    let holds = candidate.holds.is_none_or(|holds| holds.0);
    let unnamed = (!holds || candidate.values.is_some() || candidate.shapes.is_some()).then_some("guard");
    let guard = given(candidate.guard.as_deref()).or(unnamed).map(|guard| chart.guard(guard)).transpose()?;

    let mut readings = shapes::records(candidate.shapes.as_ref(), true, chart);
    let mut read = |chart: &mut GrowingChart, name: &str, value: &Json, test: Option<(_, &Json)>| {
        readings.push(Record::Reading { label: chart.text(name), value: chart.value(value) });
        readings.extend(test.map(|(cmp, value)| Record::Threshold { cmp, value: chart.value(value) }));
    };
    match &candidate.values {
        Some(Readings::Named(values)) => values.iter().for_each(|(name, value)| {
            flatten(name, value, &mut |name, value| read(chart, name, value, None));
        }),
        Some(Readings::Listed(listed)) => listed.iter().for_each(|reading| {
            read(chart, &reading.name, &reading.value, reading.comparison().zip(reading.threshold.as_ref()));
        }),
        None => {}
    }

    let reason = given(candidate.reason.as_deref());
    let outcome = if !holds {
        RuleOutcome::Refused
    } else if let Some(reason) = wait_reason(candidate) {
        RuleOutcome::Lost(Loss::Said(chart.text(&reason)))
    } else if candidate.won.map_or(reason.is_none(), |won| won.0) {
        RuleOutcome::Won
    } else {
        RuleOutcome::Lost(Loss::Said(chart.text(reason.unwrap_or("the game gave no reason"))))
    };
    let trigger = trigger(event, candidate.after)?;
    let known =
        |state| chart.find_rule(state, &trigger, guard, target).or_else(|| chart.joined_rule(state, &trigger, target));
    // With no source, it is the known rule of the innermost active state that has one.
    let known =
        if candidate.source.is_some() { known(source) } else { active.iter().rev().find_map(|&state| known(state)) };
    let rule = known.map_or_else(|| chart.add_rule(source, trigger, guard, target), Ok)?;
    Ok(RuleAttempt { rule, readings, outcome })
}

/// Printers write `""` for what they do not have.
pub(super) fn given(text: Option<&str>) -> Option<&str> {
    text.map(str::trim).filter(|text| !text.is_empty())
}

/// The state whose path ends so: the deepest of `likely`, or else the nearest known one, or else a new one.
pub(super) fn named(
    tail: &str,
    likely: &[StateId],
    near: StateId,
    chart: &mut GrowingChart,
) -> Result<StateId, LimitReached> {
    if !has_names(tail) {
        return Ok(StateId::ROOT);
    }
    let fitting = || likely.iter().rev().copied().filter(|&state| chart.ends_in(state, tail));
    // A leading slash tells `/Move` from its child `Move/Move`.
    let is_whole = |state: &StateId| chart.lineage(*state).len() == names(tail).count() + 1;
    let known = tail.starts_with('/').then(|| fitting().find(is_whole)).flatten().or_else(|| fitting().next());
    match known.or_else(|| chart.find(tail, near)) {
        Some(state) => Ok(state),
        None if tail.eq_ignore_ascii_case("root") || tail == chart.name(StateId::ROOT) => Ok(StateId::ROOT),
        None => chart.path(tail),
    }
}
