//! Checks expectations in one pass over a trace.

mod finish;
mod incremental;

use std::collections::BTreeSet;
use std::ops::RangeInclusive;

use rustc_hash::{FxHashMap, FxHashSet};
use statescope_core::{EventId, Fate, Nanos, Problem, Record, StateId};
use statescope_trace::{Frame, Gap, MachineId, ReadingLabels, Replica, SnapshotReason, UnknownMachine, Visitor, World};

use statescope_trace::steps::{Outcome, StepDecoders, StepItem};

pub use self::incremental::IncrementalCheck;
use super::catalog::Catalog;
use super::event_checks::EventChecks;
use super::file::within_words;
use super::invariants::Invariants;
use super::path_checks::PathChecks;
use super::{Compared, Expectation, Match, Mismatch, Results, Tally};
use crate::Trace;
use crate::coverage::Coverage;

/// Checks a trace against `expectations` and those that the game recorded. Fails if one names a state that no chart has.
pub fn check(trace: &Trace, expectations: &[Expectation]) -> Result<Results, Problem> {
    check_frames(trace, expectations, Frame::ALL)
}

/// The same for some frames only. A case that is still open at their end is undecided.
pub fn check_frames(
    trace: &Trace,
    expectations: &[Expectation],
    frames: RangeInclusive<Frame>,
) -> Result<Results, Problem> {
    expectations.iter().try_for_each(Expectation::validate)?;
    let checker = Checker::over(trace, expectations, frames);
    checker.problem().map_or_else(|| Ok(checker.results(trace)), Err)
}

/// A [`Visitor`] that checks a trace, also while it grows.
#[derive(Clone, Debug)]
pub(super) struct Checker {
    /// A frame whose end may be missing, and which is therefore not judged.
    unfinished: Option<Frame>,
    /// The frames that are checked.
    frames: RangeInclusive<Frame>,
    catalog: Catalog,
    /// The expectations about one frame that is still to come, the latest first.
    at_frames: Vec<(Frame, usize)>,
    paths: PathChecks,
    events: EventChecks,
    invariants: Invariants,
    steps: StepDecoders,
    results: Results,
    frame: Frame,
    coverage: Coverage,
    /// The machines that became unknown in this frame. Their cases are dropped together, as a gap may take thousands.
    newly_lost: FxHashSet<MachineId>,
    /// The expectations that had a case open when its machine became unknown, each with that frame.
    interrupted: BTreeSet<(usize, Frame)>,
}

impl Checker {
    /// A checker that has seen nothing yet.
    fn new(expectations: &[Expectation], labels: ReadingLabels) -> Self {
        let frames = expectations.iter().enumerate().filter_map(|(index, each)| Some((each.frame?, index)));
        let mut at_frames: Vec<_> = frames.collect();
        at_frames.sort_by_key(|&each| std::cmp::Reverse(each));
        let words = expectations.iter().map(Expectation::to_string).chain(["What the game expected".to_owned()]);
        let tallies = words.map(|what| Tally { what, ..Tally::default() }).collect();
        Self {
            unfinished: None,
            frames: Frame::ALL,
            catalog: Catalog::new(expectations),
            at_frames,
            paths: PathChecks::default(),
            events: EventChecks::default(),
            invariants: Invariants::new(expectations, labels),
            steps: StepDecoders::default(),
            results: Results { tallies, ..Results::default() },
            frame: Frame(0),
            coverage: Coverage::default(),
            newly_lost: FxHashSet::default(),
            interrupted: BTreeSet::new(),
        }
    }

    /// A checker that has seen a whole trace.
    pub(super) fn over(trace: &Trace, expectations: &[Expectation], frames: RangeInclusive<Frame>) -> Self {
        let read = |labels| {
            let mut checker = Self::new(expectations, labels);
            (checker.unfinished, checker.frames) = (trace.unfinished_frame(), frames.clone());
            trace.replay(Frame::ALL, &mut checker);
            checker
        };
        let checker = read(ReadingLabels::default());
        checker.invariants.late_labels().map_or(checker, read)
    }

    /// The first expectation that names a state or a variable which its machines' charts lack.
    fn problem(&self) -> Option<Problem> {
        let mut binders = self.catalog.binders.iter().enumerate();
        binders.find_map(|(index, binder)| {
            binder.problem().or_else(|| self.invariants.problem(index, &binder.expectation))
        })
    }

    fn is_checking(&self) -> bool {
        self.frames.contains(&self.frame)
    }

    /// Drops the open cases of some machines, and returns their expectations.
    fn remove_cases(&mut self, is_removed: impl Fn(MachineId) -> bool) -> Vec<usize> {
        let cases = self.paths.remove(&is_removed).into_iter().chain(self.events.remove(&is_removed));
        cases.map(|case| case.expectation).collect()
    }

    fn drop_lost_cases(&mut self) {
        if !self.newly_lost.is_empty() {
            let lost = std::mem::take(&mut self.newly_lost);
            for index in self.remove_cases(|machine| lost.contains(&machine)) {
                self.interrupted.insert((index, self.frame));
            }
        }
    }

    fn open_cases(&self) -> impl Iterator<Item = &Mismatch> {
        self.paths.cases().chain(self.events.cases())
    }

    /// The position of the tally of the game's own expectations.
    fn game(&self) -> usize {
        self.catalog.binders.len()
    }

    fn first_offer(&mut self, machine: &Replica, id: EventId) {
        let Replica { chart, snapshot, .. } = machine;
        let Some(name) = snapshot.memory.event(id).and_then(|event| chart.event_name(event.kind)) else { return };
        for index in self.catalog.on_event(machine.id, name, self.frame) {
            let binder = &mut self.catalog.binders[index];
            let within = binder.expectation.within.unwrap_or(0);
            let Some(bound) = binder.bind(machine) else { continue };
            if bound.in_state.is_some_and(|state| !snapshot.is_active(chart, state)) {
                continue;
            }
            if self.events.is_first_offer_unsure(machine.id, id) {
                self.results.tallies[index].unsure += 1;
                continue;
            }
            let case = |compared| Mismatch::case(index, machine, self.frame, Some(id), compared);
            if let Some(route) = &bound.route {
                self.events.expect_route(case(Compared::Route), id, route);
            }
            if let Some(state) = bound.consumed_by {
                self.events.expect_consumer(case(Compared::Route), id, state);
            }
            if !bound.path.is_empty() {
                self.paths.open(case(Compared::Path), bound.path.clone(), within);
            }
        }
    }

    /// `entering` counts as active.
    fn check_nevers(&mut self, machine: &Replica, frame: Frame, entering: Option<StateId>) {
        for index in self.catalog.nevers(machine.id) {
            let Some(bound) = self.catalog.binders[index].bind(machine) else { continue };
            let is_active =
                |&state: &StateId| Some(state) == entering || machine.snapshot.is_active(&machine.chart, state);
            if entering.is_none_or(|state| bound.never.contains(&state)) && bound.never.iter().all(is_active) {
                let levels = bound.never.iter().map(|&state| (state, Match::Extra)).collect();
                self.results.judge(Mismatch::case(index, machine, frame, None, Compared::Path), Some(levels));
            } else if entering.is_none() {
                self.results.tallies[index].held += 1;
            }
        }
    }

    /// Applies an expectation about `frame`, whose machines are those at the end of frame `now`.
    fn open_frame(&mut self, (frame, index): (Frame, usize), now: Frame, machines: &FxHashMap<MachineId, &Replica>) {
        if frame < now || !self.frames.contains(&frame) {
            return;
        }
        for id in self.catalog.machines(index) {
            let binder = &mut self.catalog.binders[index];
            let (within, is_of_event) = (binder.expectation.within.unwrap_or(0), binder.expectation.on.is_some());
            if let Some(machine) = machines.get(&id).filter(|_| !is_of_event)
                && let Some(bound) = binder.bind(machine)
            {
                self.paths.open(
                    Mismatch::case(index, machine, frame, None, Compared::Path),
                    bound.path.clone(),
                    within,
                );
            }
        }
    }

    fn game_case(&self, machine: &Replica, event: Option<EventId>, compared: Compared, what: String) -> Mismatch {
        Mismatch { what, ..Mismatch::case(self.game(), machine, self.frame, event, compared) }
    }
}

impl Visitor for Checker {
    fn begin_frame(&mut self, frame: Frame, time: Nanos) {
        self.drop_lost_cases();
        self.frame = frame;
        self.coverage.begin_frame(frame, time);
    }

    fn end_frame(&mut self, world: &World) {
        self.drop_lost_cases();
        let (first, last) = (*self.frames.start(), *self.frames.end());
        if self.unfinished == Some(world.frame) || world.frame > last {
            return;
        }
        // The first frame that is checked begins with the states that this one leaves.
        if world.frame < first && first <= world.until.plus(1) {
            for machine in world.machines() {
                self.check_nevers(machine, first, None);
            }
        }
        if !self.invariants.is_empty() && first <= world.until.max(world.frame) {
            // Before its start, a machine is in no state for an expression to ask about.
            for machine in world.machines().filter(|machine| !machine.snapshot.active.is_empty()) {
                for index in self.catalog.invariants(machine.id) {
                    self.invariants.judge(index, machine, world.frame.max(first), &mut self.results);
                }
            }
        }
        self.events.judge(&mut self.results);
        let is_due = |&(frame, _): &(Frame, usize)| frame <= world.until;
        if self.at_frames.last().is_some_and(is_due) || !self.paths.is_empty() {
            let machines = world.machines().map(|machine| (machine.id, machine)).collect();
            while let Some(due) = self.at_frames.pop_if(|next| is_due(next)) {
                self.open_frame(due, world.frame, &machines);
            }
            self.paths.judge(&machines, world.until.min(last), &mut self.results);
        }
    }

    fn snapshot(&mut self, machine: &Replica, reason: SnapshotReason) {
        self.drop_lost_cases();
        let was_unknown = self.coverage.is_unknown(machine.id);
        self.coverage.snapshot(machine, reason);
        if reason == SnapshotReason::ChartChanged {
            self.invariants.forget(machine.id);
            // Its open cases name states of the old chart.
            for index in self.remove_cases(|other| other == machine.id) {
                self.results.tallies[index].undecided += 1;
            }
        }
        if self.catalog.add_machine(machine) || was_unknown || reason != SnapshotReason::Keyframe {
            self.events.add_waiting(machine);
            if self.is_checking() {
                self.check_nevers(machine, self.frame, None);
            }
        }
    }

    #[inline]
    fn record(&mut self, machine: &Replica, record: Record) {
        if self.frame > *self.frames.end() {
            return;
        }
        if record.begins_step() && self.events.is_full() {
            self.events.judge(&mut self.results);
        }
        self.invariants.record(self.frame, machine, record);
        let mut first_offer = None;
        self.steps.decode(machine, record, |item| match item {
            StepItem::Offered((id, _)) if self.events.is_first_offer(machine.id, id) => first_offer = Some(id),
            StepItem::Routed(route) => self.events.add_route(machine.id, route),
            StepItem::Outcome { event: (id, _), outcome: outcome @ Outcome::Settled(fate), .. } => {
                let was_offered = self.events.settle(machine, id, outcome);
                if !was_offered && matches!(fate, Fate::QueueFull | Fate::Stopped) {
                    first_offer = Some(id);
                }
            }
            _ => {}
        });
        if !self.is_checking() {
            return;
        }
        if let Some(id) = first_offer {
            self.first_offer(machine, id);
        }
        match record {
            Record::Enter { state, .. } => self.check_nevers(machine, self.frame, Some(state)),
            Record::Expected { state, within } => {
                let what = format!("The game expected {}{}", machine.chart.place(state), within_words(within));
                let case = self.game_case(machine, None, Compared::Path, what);
                self.paths.open(case, [state].into_iter().collect(), within);
            }
            Record::ExpectedRoute { id, state } => {
                let what = format!("The game expected this route for the event {id}");
                self.events.expect_route(self.game_case(machine, Some(id), Compared::Route, what), id, &[state]);
            }
            _ => {}
        }
    }

    fn replaced(&mut self, machine: &Replica) {
        self.steps.forget(machine.id);
    }

    fn lost(&mut self, machine: &Replica, why: Gap) {
        self.coverage.lost(machine, why);
        self.invariants.forget(machine.id);
        self.steps.forget(machine.id);
        if self.frame <= *self.frames.end() {
            self.newly_lost.insert(machine.id);
        }
    }

    fn unknown(&mut self, machine: &UnknownMachine) {
        self.coverage.unknown(machine);
        self.catalog.add_unknown(&machine.name);
    }

    fn unknown_destroyed(&mut self, machine: &UnknownMachine) {
        self.coverage.unknown_destroyed(machine);
        self.catalog.forget(machine.id);
    }

    fn destroyed(&mut self, machine: &Replica) {
        self.steps.forget(machine.id);
        self.invariants.forget(machine.id);
        self.events.abandon(machine, &mut self.results);
        self.catalog.forget(machine.id);
    }

    fn gap(&mut self, world: &World, why: Gap) {
        self.coverage.gap(world, why);
    }
}
