//! The transitions of another engine's machines that no known rule made, as rules to draw.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use statescope_core::def::RuleDef;
use statescope_core::{Chart, EventKind, StateId};
use statescope_trace::steps::Cause;
use statescope_trace::{Frame, Transition, Transitions};

use crate::Trace;

/// How many events a label names.
const NAMED_EVENTS: usize = 3;

/// One of a trace's charts, with a rule labelled `seen` for each change of state that none of its rules can have made.
///
/// It is only for drawing. All ids of `chart` stay. None if there is no such change.
pub fn with_seen_transitions(trace: &Trace, chart: &Chart) -> Option<Arc<Chart>> {
    if !trace.is_of_other_engine() {
        return None;
    }
    let mut seen = BTreeMap::<(StateId, StateId), BTreeSet<EventKind>>::new();
    let add = |change: Transition| {
        let has = |state: &StateId| state.index() < chart.states().len();
        if change.cause != Cause::Unknown || change.chart.name() != chart.name() {
            return;
        }
        for &to in change.to.iter().filter(|state| has(state)) {
            let nearness = |&&from: &&StateId| chart.depth(chart.common_ancestor(from, to));
            if let Some(&from) = change.from.iter().filter(|state| has(state)).max_by_key(nearness) {
                seen.entry((from, to)).or_default().extend(change.event.map(|(_, kind)| kind));
            }
        }
    };
    trace.replay(Frame::ALL, &mut Transitions::new(add));
    seen.retain(|&(from, to), _| {
        let mut targets =
            chart.lineage(from).flat_map(|state| chart.rules_of(state)).flat_map(|&rule| &chart.rule(rule).targets);
        !targets.any(|&target| chart.contains(chart.stands_for(target), to))
    });

    let mut def = Some(chart).filter(|_| !seen.is_empty())?.to_def();
    for ((source, target), events) in seen {
        let mut names: Vec<&str> =
            events.iter().take(NAMED_EVENTS).filter_map(|&kind| chart.event_name(kind)).collect();
        names.extend((events.len() > NAMED_EVENTS).then_some("…"));
        // The label is a guard's name, which no variable may have too.
        let label = if names.is_empty() { "(only seen)".to_owned() } else { format!("{} (seen)", names.join(", ")) };
        if !def.guards.contains(&label) {
            def.guards.push(label.clone());
        }
        def.rules.push(RuleDef { source, targets: vec![target], guard: Some(label), ..RuleDef::default() });
    }
    Chart::new(def).ok()
}
