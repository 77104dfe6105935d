//! Checks expectations in one pass over a trace.

use rustc_hash::{FxHashMap, FxHashSet};
use statescope_core::{EventId, Fate, Nanos, Problem, Record, StateId};
use statescope_trace::{Frame, Gap, MachineId, Replica, SnapshotReason, Visitor, World};

use statescope_trace::steps::{Outcome, StepDecoders, StepItem};

use super::bind::Binder;
use super::catalog::Catalog;
use super::file::within_words;
use super::journeys::Journeys;
use super::paths::Paths;
use super::{Compared, Expectation, Match, Mismatch, Results, Standing, Tally};
use crate::{Trace, names};

/// Only this many expectations for machines that do not exist get a suggestion, as each costs a search.
const SUGGESTED: usize = 20;

/// Checks a trace against `expectations` and those that the game recorded. Fails if one names a state that no chart has.
pub fn check(trace: &Trace, expectations: &[Expectation]) -> Result<Results, Problem> {
    expectations.iter().try_for_each(Expectation::validate)?;
    let checker = Checker::over(trace, expectations);
    checker.problem().map_or_else(|| Ok(checker.results()), Err)
}

/// A [`Visitor`] that checks a trace, also while it grows.
#[derive(Clone, Debug)]
pub struct Checker {
    /// A frame whose end may be missing, and which is therefore not judged.
    pub unfinished: Option<Frame>,
    catalog: Catalog,
    /// The expectations about one frame that is still to come, the latest first.
    at_frames: Vec<(Frame, usize)>,
    paths: Paths,
    journeys: Journeys,
    steps: StepDecoders,
    results: Results,
    frame: Frame,
    last_gap: Option<Frame>,
    /// The machines that have not been told of since a gap.
    hidden: FxHashSet<MachineId>,
}

impl Checker {
    /// A checker that has seen nothing yet.
    pub fn new(expectations: &[Expectation]) -> Self {
        let frames = expectations.iter().enumerate().filter_map(|(index, each)| Some((each.frame?, index)));
        let mut at_frames: Vec<_> = frames.collect();
        at_frames.sort_by_key(|&each| std::cmp::Reverse(each));
        let words = expectations.iter().map(Expectation::to_string).chain(["What the game expected".to_owned()]);
        let tallies = words.map(|what| Tally { what, ..Tally::default() }).collect();
        Self {
            unfinished: None,
            catalog: Catalog::new(expectations),
            at_frames,
            paths: Paths::default(),
            journeys: Journeys::default(),
            steps: StepDecoders::default(),
            results: Results { tallies, mismatches: Vec::new() },
            frame: Frame(0),
            last_gap: None,
            hidden: FxHashSet::default(),
        }
    }

    /// A checker that has seen a whole trace.
    pub(super) fn over(trace: &Trace, expectations: &[Expectation]) -> Self {
        let mut checker = Self { unfinished: trace.unfinished_frame(), ..Self::new(expectations) };
        trace.replay(Frame::ALL, &mut checker);
        checker
    }

    /// The first expectation that names a state which none of its machines' charts has.
    pub fn problem(&self) -> Option<Problem> {
        self.catalog.binders.iter().find_map(Binder::problem)
    }

    /// The results so far.
    pub fn results(&self) -> Results {
        let (mut results, mut mistakes) = (self.results.clone(), 0);
        self.open_cases().for_each(|case| results.tallies[case.expectation].undecided += 1);
        results.mismatches.sort_by_key(|mismatch| mismatch.frame);
        for (index, (tally, binder)) in results.tallies.iter_mut().zip(&self.catalog.binders).enumerate() {
            if tally.standing() == Standing::NeverApplied && tally.undecided == 0 {
                let mistake = self.catalog.unmatched(index, mistakes < SUGGESTED).or_else(|| binder.misspelt_event());
                mistakes += usize::from(mistake.is_some());
                tally.hint = Some(mistake.as_ref().map_or_else(|| binder.hint(), names::one_line));
                tally.mistake = mistake.map(|problem| problem.at("", binder.expectation.position));
            }
        }
        // A gap counts against the game's expectations only if it has any.
        results.tallies.pop_if(|game| game.held + game.failed + game.undecided == 0);
        results
    }

    fn open_cases(&self) -> impl Iterator<Item = &Mismatch> {
        self.paths.cases().chain(self.journeys.cases())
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
            let case = |compared| Mismatch::case(index, machine, self.frame, Some(id), compared);
            if let Some(route) = &bound.route {
                self.journeys.expect_route(case(Compared::Route), id, route);
            }
            if let Some(state) = bound.consumed_by {
                self.journeys.expect_consumer(case(Compared::Route), id, state);
            }
            if !bound.path.is_empty() {
                self.paths.open(case(Compared::Path), bound.path.clone(), within);
            }
        }
    }

    /// `entering` counts as active.
    fn check_nevers(&mut self, machine: &Replica, entering: Option<StateId>) {
        for index in self.catalog.nevers(machine.id) {
            let Some(bound) = self.catalog.binders[index].bind(machine) else { continue };
            let is_active =
                |&state: &StateId| Some(state) == entering || machine.snapshot.is_active(&machine.chart, state);
            if entering.is_none_or(|state| bound.never.contains(&state)) && bound.never.iter().all(is_active) {
                let levels = bound.never.iter().map(|&state| (state, Match::Extra)).collect();
                self.results.judge(Mismatch::case(index, machine, self.frame, None, Compared::Path), Some(levels));
            } else if entering.is_none() {
                self.results.tallies[index].held += 1;
            }
        }
    }

    /// Applies an expectation about `frame`, whose machines are those at the end of frame `now`.
    fn open_frame(&mut self, (frame, index): (Frame, usize), now: Frame, machines: &FxHashMap<MachineId, &Replica>) {
        let unseen = &mut self.results.tallies[index].unseen;
        if frame < now {
            // Lost blocks take whole frames with them.
            return *unseen += usize::from(self.last_gap.is_some_and(|gap| gap <= frame));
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
            *unseen += usize::from(self.hidden.contains(&id));
        }
    }

    fn game_case(&self, machine: &Replica, event: Option<EventId>, compared: Compared, what: String) -> Mismatch {
        Mismatch { what, ..Mismatch::case(self.game(), machine, self.frame, event, compared) }
    }
}

impl Checker {
    /// Records are missing from `now` on, so what they could have broken is unseen.
    fn count_as_unseen(&mut self, now: Frame) {
        // Even a machine that was born and died in the gap may have broken one that is about no frame, or this one.
        let is_blinded = |&index: &usize| {
            let Expectation { frame, on, .. } = &self.catalog.binders[index].expectation;
            frame.is_none() || on.is_some() && *frame == Some(now)
        };
        let open = self.open_cases().map(|case| case.expectation);
        let blinded: Vec<usize> = open.chain((0..self.game()).filter(is_blinded)).chain([self.game()]).collect();
        blinded.into_iter().for_each(|index| self.results.tallies[index].unseen += 1);
        (self.paths, self.journeys, self.last_gap) = (Paths::default(), Journeys::default(), Some(now));
    }
}

impl Visitor for Checker {
    fn begin_frame(&mut self, frame: Frame, _: Nanos) {
        self.frame = frame;
    }

    fn end_frame(&mut self, world: &World) {
        if self.unfinished == Some(world.frame) {
            return;
        }
        self.journeys.judge(&mut self.results);
        let is_due = |&(frame, _): &(Frame, usize)| frame <= world.until;
        if self.at_frames.last().is_some_and(is_due) || !self.paths.is_empty() {
            let machines = world.machines().map(|machine| (machine.id, machine)).collect();
            while let Some(due) = self.at_frames.pop_if(|next| is_due(next)) {
                self.open_frame(due, world.frame, &machines);
            }
            self.paths.judge(&machines, world.until, &mut self.results);
        }
    }

    fn snapshot(&mut self, machine: &Replica, arrival: SnapshotReason) {
        let (is_new, was_hidden) = (self.catalog.meet(machine), self.hidden.remove(&machine.id));
        if is_new || was_hidden || arrival != SnapshotReason::Keyframe {
            self.check_nevers(machine, None);
        }
    }

    #[inline]
    fn record(&mut self, machine: &Replica, record: Record) {
        let mut first_offer = None;
        self.steps.decode(machine, record, |item| match item {
            StepItem::Offered((id, _)) if self.journeys.is_first_offer(machine.id, id) => first_offer = Some(id),
            StepItem::Routed(route) => self.journeys.add_route(machine.id, route),
            StepItem::Outcome { event: (id, _), outcome: Outcome::Settled(fate), .. } => {
                let was_offered = self.journeys.settle(machine.id, id);
                if !was_offered && matches!(fate, Fate::QueueFull | Fate::Stopped) {
                    first_offer = Some(id);
                }
            }
            _ => {}
        });
        if let Some(id) = first_offer {
            self.first_offer(machine, id);
        }
        match record {
            Record::Enter { state, .. } => self.check_nevers(machine, Some(state)),
            Record::Expected { state, within } => {
                let what = format!("The game expected {}{}", machine.chart.place(state), within_words(within));
                let case = self.game_case(machine, None, Compared::Path, what);
                self.paths.open(case, [state].into_iter().collect(), within);
            }
            Record::ExpectedRoute { id, state } => {
                let what = format!("The game expected this route for the event {id}");
                self.journeys.expect_route(self.game_case(machine, Some(id), Compared::Route, what), id, &[state]);
            }
            _ => {}
        }
    }

    fn replaced(&mut self, machine: &Replica) {
        self.steps.forget(machine.id);
    }

    fn lost(&mut self, machine: &Replica, _: Gap) {
        self.steps.forget(machine.id);
        if self.last_gap != Some(self.frame) {
            self.count_as_unseen(self.frame);
        }
        self.hidden.insert(machine.id);
    }

    fn destroyed(&mut self, machine: &Replica) {
        self.steps.forget(machine.id);
        self.journeys.abandon(machine, &mut self.results);
        self.catalog.forget(machine.id);
    }

    fn gap(&mut self, world: &World, _: Gap) {
        self.count_as_unseen(world.frame);
    }
}
