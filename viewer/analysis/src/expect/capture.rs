//! Turns what happened into expectations.

use std::ops::RangeInclusive;

use rustc_hash::FxHashSet;
use statescope_core::{Fate, Record, StateId};
use statescope_trace::{Frame, MachineId};

use super::checker::Checker;
use super::{Expectation, Standing};
use crate::history::MachineHistory;
use crate::report::{Effect, EventReport, FrameReport};
use crate::{Outcome, Trace};

/// What a machine did in some frames, as expectations that pass on this trace: its path at both ends and after each
/// transition, and each event's route and consumer. Without its `frame`, one about an event applies to all like it.
pub fn from_range(trace: &Trace, machine: MachineId, frames: RangeInclusive<Frame>) -> Vec<Expectation> {
    from_machines(trace, &[machine], frames)
}

/// The same for several machines, one after the other.
pub fn from_machines(trace: &Trace, machines: &[MachineId], frames: RangeInclusive<Frame>) -> Vec<Expectation> {
    let (first, last) = (*frames.start().max(trace.frames().start()), *frames.end().min(trace.frames().end()));
    let histories = MachineHistory::around(trace, machines.iter().map(|&machine| (machine, first..=last)));
    let (all, mut seen) =
        (histories.values().flat_map(|history| of_history(history, first, last)), FxHashSet::default());
    let mut list: Vec<Expectation> = all.filter(|each| seen.insert((each.machine.clone(), each.to_string()))).collect();

    // Two events of one name may fare differently in one frame, and two machines may share a name.
    let mut tallies = Checker::over(trace, &list, Frame::ALL).results(trace).tallies.into_iter();
    list.retain(|_| tallies.next().is_some_and(|tally| tally.standing() == Standing::Passed));
    list
}

fn of_history(history: &MachineHistory, first: Frame, last: Frame) -> Vec<Expectation> {
    let mut busy = vec![first];
    history.walk(|frame, _, item| {
        busy.extend(
            matches!(item, crate::history::HistoryItem::Record(Record::Enter { .. } | Record::Offered { .. }))
                .then_some(frame),
        );
    });
    busy.push(last);
    busy.retain(|frame| (first..=last).contains(frame));
    busy.dedup();

    let (mut list, mut seen) = (Vec::new(), FxHashSet::default());
    for report in busy.into_iter().filter_map(|frame| history.report(frame)) {
        let base = Expectation {
            machine: Some(report.machine.name.to_string()),
            frame: Some(report.frame),
            ..Expectation::default()
        };
        let mut path = report.paths();
        path.retain(|path| !path.is_empty());
        let moved = report.chain.iter().any(|effect| matches!(effect, Effect::Enter(_)));
        let fresh = report.events.iter().filter(|event| event.offered && seen.insert(event.id));
        list.extend(fresh.map(|event| of_event(&report, event, &base)));
        list.extend(
            (!path.is_empty() && (moved || [first, last].contains(&report.frame)))
                .then_some(Expectation { path, ..base }),
        );
    }
    list
}

fn of_event(report: &FrameReport, event: &EventReport, base: &Expectation) -> Expectation {
    let name = |state: StateId| report.chart().short_path(state);
    let route: Vec<String> = event.route.iter().map(|(state, _)| name(*state)).collect();
    let consumer = event.consumers.first().filter(|_| event.outcome == Outcome::Settled(Fate::Consumed));
    Expectation {
        on: Some(event.name.clone()),
        in_state: route.first().cloned(),
        consumed_by: consumer.map(|&state| name(state)),
        route: Some(route),
        ..base.clone()
    }
}
