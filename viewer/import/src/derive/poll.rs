//! What the polled rules and timers of the active states come to at the end of a frame.

use statescope_core::def::Trigger;
use statescope_core::{Loss, Nanos, Record, RuleId};

use super::values::{GuardContext, evaluate, may_have_changed};
use crate::build::{ForeignMachine, RuleAttempt, RuleOutcome, TraceBuilder};

const NOT_TAKEN: &str = "the game did not take it then, though the chart and the variables allow it";

/// Writes the rules whose answers or values differ from the last that were written in this stay.
///
/// Returns when to call it again even if nothing is reported, as a time in a guard or a timer runs out then.
pub(crate) fn poll(machine: &mut ForeignMachine, to: &mut TraceBuilder) -> Option<Nanos> {
    if !to[machine.chart].declares_rules || machine.is_unknown(to) {
        return None;
    }
    let chart = &to[machine.chart];
    let rules = machine.active().iter().flat_map(|&state| chart.rules_of(state)).filter(|(rule, def)| {
        let is_there = def.targets.iter().all(|&target| machine.active().contains(&chart.stands_for(target)));
        let is_eventless = matches!(def.trigger, Trigger::When | Trigger::Always | Trigger::After(_));
        // A declared rule without a guard may have one that the game cannot name.
        let is_whole = def.guard.is_some() || chart.joined().is_some();
        is_eventless && is_whole && !is_there && !chart.reported_rules.contains(rule)
    });
    let rules: Vec<RuleId> = rules.map(|(rule, _)| rule).collect();

    let (mut before, mut attempts, mut wake) = (std::mem::take(&mut machine.derived.polled), Vec::new(), None::<Nanos>);
    let mut wake_in = |wait: Nanos, now: Nanos| wake = Some(wake.map_or(now + wait, |wake| wake.min(now + wait)));
    for rule in rules {
        let def = to[machine.chart].rule_def(rule);
        let (stay, elapsed, now) = (machine.stay(def.source), machine.elapsed(def.source, to), to.now().1);
        let delay = if let Trigger::After(delay) = def.trigger { Some(delay) } else { None };
        let last = before.remove(&rule).filter(|last| last.stay == stay);
        match (delay, elapsed) {
            (Some(_), None) => continue,
            (Some(delay), Some(elapsed)) if elapsed < delay => {
                wake_in(delay - elapsed, now);
                continue;
            }
            _ => {}
        }
        // A timer has one chance in each stay.
        if last.is_some() && (delay.is_some() || !may_have_changed(rule, machine, &mut to[machine.chart])) {
            machine.derived.polled.extend(last.map(|last| (rule, last)));
            continue;
        }
        let guard = evaluate(rule, machine, GuardContext::default(), to);
        if let Some((limit, elapsed)) = guard.changes_at.zip(elapsed) {
            wake_in(Nanos::from_millis(limit) - elapsed + Nanos(1), now);
        }
        // The values may be those that led here, and the game has had no step in which to act on them.
        if guard.holds == Some(true) && machine.has_just_changed(to) {
            wake_in(Nanos(1), now);
            continue;
        }
        let result = PollResult { stay, holds: guard.holds, readings: guard.readings };
        let outcome = match (result.holds, last) {
            (_, Some(last)) if last == result => None,
            (None, Some(last)) if last.holds.is_none() => None,
            (Some(false), _) => Some(RuleOutcome::Refused),
            (Some(true), _) => Some(RuleOutcome::Lost(Loss::Said(to[machine.chart].text(NOT_TAKEN)))),
            // Of a declared rule, this only keeps what was written before from passing for the present answer.
            (None, last) => (to[machine.chart].joined().is_some() || last.is_some_and(|last| last.holds.is_some()))
                .then_some(RuleOutcome::Unsure { may_have_won: false }),
        };
        attempts.extend(outcome.map(|outcome| RuleAttempt { rule, readings: result.readings.clone(), outcome }));
        machine.derived.polled.insert(rule, result);
    }
    if !attempts.is_empty() {
        machine.mark_derived(to);
        machine.advance(to);
        machine.begin_step(Record::Step, to);
        machine.attempt(&attempts, to);
    }
    wake
}

#[derive(Debug, PartialEq)]
pub(super) struct PollResult {
    /// Which stay of the rule's state it belongs to.
    stay: Option<u64>,
    holds: Option<bool>,
    readings: Vec<Record>,
}
