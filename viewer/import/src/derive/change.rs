//! Which rules of a chart took an event, or made a change of state, where the game does not say.

use statescope_core::def::{RuleDef, Trigger};
use statescope_core::{Leaves, Nanos, Record, RuleId, StateId};

use super::values::{GuardContext, evaluate};
use crate::build::{ForeignMachine, GrowingChart, RuleAttempt, RuleOutcome, TraceBuilder};
use crate::json_value::Json;

/// By how much a game's timer may seem early, as entries and exits are seen only at frames.
const TIMER_TOLERANCE: Nanos = Nanos(50_000_000);

/// A rule that leads to where the machine went.
struct PossibleRule {
    rule: RuleId,
    readings: Vec<Record>,
    /// Whether its guard held and its timer was due.
    was_open: Option<bool>,
    is_for_event: bool,
    /// Whether a variable or a timer, and not only the chart, speaks for it.
    is_confirmed: bool,
}

/// For an event with no candidates: the rules of the `asked` states whose guards are false.
///
/// `next` are the leaves that the machine reports after the event, in the same frame.
pub(crate) fn refusals(
    machine: &mut ForeignMachine,
    (asked, next): (&[StateId], &[StateId]),
    (event, data): (&str, Option<&Json>),
    to: &mut TraceBuilder,
) -> Vec<RuleAttempt> {
    let chart = &to[machine.chart];
    let rules = asked.iter().flat_map(|&state| chart.rules_of(state)).filter(|(_, def)| chart.takes(def, event));
    let rules: Vec<RuleId> = rules.map(|(rule, _)| rule).filter(|_| chart.declares_rules).collect();
    let mut refused = Vec::new();
    for rule in rules {
        let guard = evaluate(rule, machine, GuardContext { data, ..GuardContext::default() }, to);
        let chart = &to[machine.chart];
        let entered: Leaves = next.iter().copied().filter(|leaf| !machine.active().contains(leaf)).collect();
        // The event stops at a rule that holds, and may at one that is unknown or that leads where the machine goes.
        if guard.holds != Some(false) || leads_to(chart.rule_def(rule), &entered, chart) {
            machine.derived.event_guard = (guard.holds == Some(true)).then_some((rule, guard.readings));
            break;
        }
        machine.mark_derived(to);
        refused.push(RuleAttempt { rule, readings: guard.readings, outcome: RuleOutcome::Refused });
    }
    refused
}

/// For a change to `states` with no winner: writes the rules that made it, or those that may have.
pub(crate) fn explain_change(machine: &mut ForeignMachine, states: &[StateId], to: &mut TraceBuilder) {
    if machine.derived.waiting.is_empty() && !to[machine.chart].declares_rules {
        return;
    }
    let waiting = std::mem::take(&mut machine.derived.waiting);
    let (chart, active) = (&to[machine.chart], Leaves::from_slice(machine.active()));
    let entered: Leaves = states.iter().copied().filter(|state| !active.contains(state)).collect();
    let (mut over, waiting): (Vec<_>, _) =
        waiting.into_iter().partition(|&rule| leads_to(chart.rule_def(rule), &entered, chart));
    machine.derived.waiting = waiting;
    over.retain(|rule| !machine.is_winner(*rule));
    if !over.is_empty() && !machine.has_winner() {
        machine.begin_step(Record::Step, to);
    }
    machine.attempt(&over.into_iter().map(|rule| attempt(rule, RuleOutcome::Won)).collect::<Vec<_>>(), to);

    let chart = &to[machine.chart];
    if !chart.declares_rules || machine.has_winner() {
        return;
    }
    // Each region that changed has a rule of its own.
    let tops = entered.iter().filter(|&&state| chart.parent(state).is_none_or(|parent| !entered.contains(&parent)));
    let regions = tops.map(|&top| {
        let inside: Leaves = entered.iter().copied().filter(|&state| chart.contains(top, state)).collect();
        let rules = active.iter().flat_map(|&state| chart.rules_of(state));
        rules.filter(|(_, def)| leads_to(def, &inside, chart)).map(|(rule, _)| rule).collect::<Vec<_>>()
    });
    let (is_whole, regions) = (chart.joined().is_some(), regions.collect::<Vec<_>>());

    let (mut attempts, mut needs_step, mut has_event_won) = (Vec::<RuleAttempt>::new(), false, false);
    for rules in regions {
        let mut possible: Vec<_> = rules.into_iter().filter_map(|rule| possible_rule(rule, machine, to)).collect();
        // If the values speak against all of them, the game saw others, or changed the state in code.
        if possible.iter().any(|rule| rule.was_open != Some(false)) {
            possible.retain(|rule| rule.was_open != Some(false));
        }
        let is_alone = possible.len() == 1;
        for PossibleRule { rule, readings, was_open, is_for_event, is_confirmed } in possible {
            let has_won = is_alone && was_open != Some(false) && (is_for_event || is_confirmed || is_whole);
            needs_step |= !is_for_event;
            has_event_won |= has_won && is_for_event;
            if has_won && is_confirmed {
                machine.mark_derived(to);
            }
            if attempts.iter().all(|other| other.rule != rule) {
                let outcome = if has_won { RuleOutcome::Won } else { RuleOutcome::Unsure { may_have_won: true } };
                attempts.push(RuleAttempt { rule, readings, outcome });
            }
        }
    }
    if needs_step && !has_event_won {
        // The event may have nothing to do with the change.
        machine.begin_step(Record::Step, to);
    }
    machine.attempt(&attempts, to);
}

fn attempt(rule: RuleId, outcome: RuleOutcome) -> RuleAttempt {
    RuleAttempt { rule, readings: Vec::new(), outcome }
}

fn leads_to(rule: &RuleDef, entered: &[StateId], chart: &GrowingChart) -> bool {
    rule.targets.iter().any(|&target| entered.iter().any(|&state| chart.contains(chart.stands_for(target), state)))
}

/// None if the trace rules it out.
fn possible_rule(rule: RuleId, machine: &ForeignMachine, to: &mut TraceBuilder) -> Option<PossibleRule> {
    let chart = &to[machine.chart];
    let (def, event) = (chart.rule_def(rule), machine.cause().map(|kind| chart.event_name(kind)));
    let is_for_event = event.is_some_and(|event| chart.takes(def, event));
    let needs_event = matches!(def.trigger, Trigger::On(_));
    if machine.has_failed(rule) || needs_event && !is_for_event && machine.has_events() {
        return None;
    }
    let delay = if let Trigger::After(delay) = def.trigger { Some(delay) } else { None };
    let is_due = delay.zip(machine.elapsed(def.source, to)).map(|(delay, time)| time + TIMER_TOLERANCE >= delay);

    let now = GuardContext::default();
    let mut guard = evaluate(rule, machine, now, to);
    if let Some((_, readings)) = machine.derived.event_guard.as_ref().filter(|(held, _)| is_for_event && *held == rule)
    {
        (guard.holds, guard.readings) = (Some(true), readings.clone());
    } else if guard.holds == Some(false) {
        // The transition itself may have changed what its guard read.
        guard = evaluate(rule, machine, GuardContext { is_before_frame: true, ..now }, to);
        if guard.holds != Some(true) {
            let mut a_little_later = |is_before_frame| {
                evaluate(rule, machine, GuardContext { is_before_frame, extra_time: TIMER_TOLERANCE, ..now }, to).holds
            };
            guard.holds = Some(a_little_later(false) == Some(true) || a_little_later(true) == Some(true));
            guard.readings.clear();
        }
    }
    let was_open = if is_due == Some(false) { Some(false) } else { guard.holds };
    let is_confirmed = was_open == Some(true) && (is_due.is_some() || !guard.readings.is_empty());
    let readings = if guard.holds == Some(true) { guard.readings } else { Vec::new() };
    Some(PossibleRule { rule, readings, was_open, is_for_event, is_confirmed })
}
