//! Makes a machine that could exist out of the parts of a save that still fit.

use super::read::read_missing_delays;
use crate::def::StateKind;
use crate::memory::{EventPlace, NodeMemory};
use crate::{Active, Chart, Life, Problem, Snapshot, StateId};

pub(super) fn repair(chart: &Chart, snapshot: &mut Snapshot, misfits: &mut Vec<Problem>) {
    if !snapshot.active.is_empty() {
        let saved = std::mem::take(&mut snapshot.active);
        complete(chart, &saved, snapshot, misfits);
    }
    repair_memory(chart, snapshot, misfits);
}

/// Drops or releases what refers to states that are gone or not active.
pub(super) fn repair_memory(chart: &Chart, snapshot: &mut Snapshot, misfits: &mut Vec<Problem>) {
    let Snapshot { active, memory } = snapshot;
    let is_active =
        |state| active.binary_search_by_key(&chart.order(state), |active| chart.order(active.state)).is_ok();
    for (what, entries) in [("a history", &mut memory.history), ("the stack", &mut memory.stack)] {
        entries.retain(|(within, leaves)| {
            chart.closure(*within, leaves).map_err(|problem| misfits.push(problem.within(what))).is_ok()
        });
    }
    for event in &mut memory.events {
        if let EventPlace::Held { holder, since } = event.place
            && !is_active(holder)
        {
            event.place = EventPlace::Released { since };
        }
    }
    for (node, saved) in chart.nodes().iter().zip(&mut memory.nodes) {
        if saved.status.is_some() && !is_active(node.state) {
            *saved = NodeMemory::default();
        }
    }
    read_missing_delays(chart, snapshot);
    // A lost state is named once, however many things referred to it.
    let mut seen = rustc_hash::FxHashSet::default();
    misfits.retain(|problem| seen.insert(problem.to_string()));
}

/// Walks down from the root, keeping the saved states and taking initial ones where the save has none.
fn complete(chart: &Chart, saved: &[Active], snapshot: &mut Snapshot, misfits: &mut Vec<Problem>) {
    let find = |state| {
        saved
            .binary_search_by_key(&chart.order(state), |active| chart.order(active.state))
            .ok()
            .map(|index| saved[index])
    };
    let (mut pending, mut initial) = (vec![StateId::ROOT], Vec::new());
    while let Some(state) = pending.pop() {
        let kept = find(state);
        snapshot.active.push(kept.unwrap_or(Active { state, since: snapshot.memory.now, spent: 0 }));
        let children = || chart.substates(state);
        if kept.is_none() && children().next().is_none() {
            misfits.push(Problem::new(format!(
                "the machine starts in {}, which was not active in the save",
                chart.place(state)
            )));
            if snapshot.memory.life == Life::Done {
                snapshot.memory.life = Life::Running;
            }
        }
        if chart.row(state).kind == StateKind::Parallel {
            pending.extend(children());
            continue;
        }
        let mut saved_children = children().filter(|&child| find(child).is_some());
        let first = saved_children.next();
        for other in saved_children {
            misfits.push(Problem::new("it can no longer be active beside its sibling").at(chart.place(other), None));
        }
        let leads_to =
            |targets: &[StateId]| children().find(|&child| targets.iter().any(|&target| chart.contains(child, target)));
        let child = first.or_else(|| leads_to(&initial)).or_else(|| {
            initial.extend(&chart.def.states[state.index()].initial);
            leads_to(&initial).or_else(|| children().next())
        });
        pending.extend(child);
    }
    snapshot.active.sort_by_key(|active| chart.order(active.state));
}
