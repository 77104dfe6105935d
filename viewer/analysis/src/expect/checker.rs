//! Checks expectations in one pass over a trace.

use std::sync::Arc;

use rustc_hash::FxHashMap;
use statescope_core::{Chart, EventId, Fate, Leaves, Nanos, Problem, Record, StateId};
use statescope_recorder::{Arrival, ChartId, Frame, Gap, MachineId, Replica, Visitor, World};

use super::bind::Binder;
use super::file::within_words;
use super::results::{consumer_levels, judge};
use super::{Compared, Expectation, Match, Mismatch, Results, Standing, Tally, align, align_path};
use crate::{Offer, Trace};

/// Checks a trace against `expectations` and those that the game recorded. Fails if one names a state that no chart has.
pub fn check(trace: &Trace, expectations: &[Expectation]) -> Result<Results, Problem> {
    expectations.iter().try_for_each(Expectation::validate)?;
    let mut checker = Checker::new(expectations);
    checker.unfinished = (!trace.is_closed()).then(|| *trace.frames().end());
    trace.replay(Frame::ALL, &mut checker);
    checker.problem().map_or_else(|| Ok(checker.results()), Err)
}

/// A [`Visitor`] that checks a trace, also while it grows.
#[derive(Clone, Debug)]
pub struct Checker {
    /// A frame whose end may be missing, and which is therefore not judged.
    pub unfinished: Option<Frame>,
    binders: Vec<Binder>,
    /// The positions of those that apply in one frame, the latest first; of those about events; and of the `never` ones.
    at_frames: Vec<usize>,
    on_events: FxHashMap<String, FxHashMap<Option<Frame>, Vec<usize>>>,
    nevers: Vec<usize>,
    /// The positions of those that share a `machine`, and the charts that they have been bound to.
    groups: Vec<(Vec<usize>, Vec<ChartId>)>,
    results: Results,
    frame: Frame,
    last_gap: Option<Frame>,
    open_paths: Vec<OpenPath>,
    events: FxHashMap<(MachineId, EventId), Journey>,
    /// The event that each machine offered last.
    offering: FxHashMap<MachineId, EventId>,
    /// The events that were offered or settled in this frame.
    touched: Vec<(MachineId, EventId)>,
    /// The names of the machines seen, and whether a gap hides them now.
    machines: FxHashMap<MachineId, (Arc<str>, bool)>,
}

/// A path that should be reached by a deadline.
#[derive(Clone, Debug)]
struct OpenPath {
    case: Mismatch,
    path: Leaves,
}

/// An event between its first offer and the end of the frame in which it settles.
#[derive(Clone, Debug, Default)]
struct Journey {
    first: Option<Offer>,
    last: Option<Offer>,
    settled: bool,
    /// What its first route should be, and who should consume it in the end.
    routes: Vec<(Mismatch, Leaves)>,
    consumers: Vec<Mismatch>,
}

impl Checker {
    /// A checker that has seen nothing yet.
    pub fn new(expectations: &[Expectation]) -> Self {
        let positions =
            |test: fn(&Expectation) -> bool| (0..expectations.len()).filter(move |&index| test(&expectations[index]));
        let mut at_frames: Vec<usize> = positions(|each| each.frame.is_some()).collect();
        at_frames.sort_by_key(|&index| std::cmp::Reverse((expectations[index].frame, index)));
        let mut on_events = FxHashMap::<_, FxHashMap<_, Vec<_>>>::default();
        let mut groups = FxHashMap::<_, (Vec<_>, _)>::default();
        (0..).zip(expectations).for_each(|(index, each)| groups.entry(&each.machine).or_default().0.push(index));
        for (index, event) in
            expectations.iter().enumerate().filter_map(|(index, each)| Some((index, each.on.clone()?)))
        {
            on_events.entry(event).or_default().entry(expectations[index].frame).or_default().push(index);
        }
        let words = expectations.iter().map(Expectation::to_string).chain(["What the game expected".to_owned()]);
        Self {
            unfinished: None,
            binders: expectations.iter().cloned().map(Binder::new).collect(),
            at_frames,
            on_events,
            nevers: positions(|each| !each.never.is_empty()).collect(),
            groups: groups.into_values().collect(),
            results: Results {
                tallies: words.map(|what| Tally { what, ..Tally::default() }).collect(),
                mismatches: Vec::new(),
            },
            frame: Frame(0),
            last_gap: None,
            open_paths: Vec::new(),
            events: FxHashMap::default(),
            offering: FxHashMap::default(),
            touched: Vec::new(),
            machines: FxHashMap::default(),
        }
    }

    /// The first expectation that names a state which none of its machines' charts has.
    pub fn problem(&self) -> Option<Problem> {
        self.binders.iter().find_map(Binder::problem)
    }

    /// How often expectations have failed so far.
    pub fn failures(&self) -> usize {
        self.results.failures()
    }

    /// The results so far.
    pub fn results(&self) -> Results {
        let mut results = self.results.clone();
        self.open_cases().for_each(|case| results.tallies[case.expectation].undecided += 1);
        results.mismatches.sort_by_key(|mismatch| mismatch.frame);
        let mut names: Vec<&str> = self.machines.values().map(|(name, _)| &**name).collect();
        names.sort_unstable();
        let mut unmatched = FxHashMap::default();
        for (tally, binder) in results.tallies.iter_mut().zip(&self.binders) {
            if tally.standing() == Standing::NeverApplied && tally.undecided == 0 {
                let problem = unmatched
                    .entry(&binder.expectation.machine)
                    .or_insert_with(|| binder.machines.require(&names).err());
                tally.hint = Some(binder.hint(problem.clone()));
            }
        }
        // A gap counts against the game's expectations only if it has any.
        results.tallies.pop_if(|game| game.held + game.failed + game.undecided == 0);
        results
    }

    fn open_cases(&self) -> impl Iterator<Item = &Mismatch> {
        let of_events = self
            .events
            .values()
            .flat_map(|journey| journey.routes.iter().map(|(case, _)| case).chain(&journey.consumers));
        self.open_paths.iter().map(|open| &open.case).chain(of_events)
    }

    /// A mismatch to be, which lacks its levels.
    fn case(
        &self,
        expectation: usize,
        machine: &Replica,
        event: Option<EventId>,
        compared: Compared,
        wanted: Option<StateId>,
    ) -> Mismatch {
        let (name, chart, what) = (Arc::clone(&machine.name), Arc::clone(&machine.chart), String::new());
        Mismatch {
            expectation,
            what,
            machine: machine.id,
            name,
            chart,
            frame: self.frame,
            deadline: self.frame,
            event,
            compared,
            of_consumer: false,
            wanted,
            levels: Vec::new(),
        }
    }

    fn open_path(&mut self, case: Mismatch, path: Leaves, within: u32) {
        self.open_paths.push(OpenPath { case: Mismatch { deadline: case.frame.plus(within.into()), ..case }, path });
    }

    fn first_offer(&mut self, machine: &Replica, id: EventId) {
        let name = machine.snapshot.memory.event(id).and_then(|event| machine.chart.event_name(event.kind));
        let Some(by_frame) = name.and_then(|name| self.on_events.get(name)) else { return };
        let indexes: Vec<usize> =
            [None, Some(self.frame)].iter().filter_map(|frame| by_frame.get(frame)).flatten().copied().collect();
        for index in indexes {
            let binder = &mut self.binders[index];
            let within = binder.expectation.within.unwrap_or(0);
            let Some(bound) = binder.bind(machine).cloned() else {
                continue;
            };
            if bound.in_state.is_some_and(|state| !machine.snapshot.is_active(&machine.chart, state)) {
                continue;
            }
            let route = bound
                .route
                .map(|route| (self.case(index, machine, Some(id), Compared::Route, route.last().copied()), route));
            let consumer = bound.consumed_by.map(|state| Mismatch {
                of_consumer: true,
                ..self.case(index, machine, Some(id), Compared::Route, Some(state))
            });
            let journey = self.events.entry((machine.id, id)).or_default();
            journey.routes.extend(route);
            journey.consumers.extend(consumer);
            if !bound.path.is_empty() {
                self.open_path(self.case(index, machine, Some(id), Compared::Path, None), bound.path, within);
            }
        }
    }

    /// `entering` counts as active.
    fn check_nevers(&mut self, machine: &Replica, entering: Option<StateId>) {
        for position in 0..self.nevers.len() {
            let index = self.nevers[position];
            let Some(bound) = self.binders[index].bind(machine) else { continue };
            let is_active =
                |&state: &StateId| Some(state) == entering || machine.snapshot.is_active(&machine.chart, state);
            if entering.is_none_or(|state| bound.never.contains(&state)) && bound.never.iter().all(is_active) {
                let levels = bound.never.iter().map(|&state| (state, Match::Extra)).collect();
                let case = self.case(index, machine, None, Compared::Path, None);
                judge(&mut self.results, case, Some(levels));
            } else if entering.is_none() {
                self.results.tallies[index].held += 1;
            }
        }
    }

    fn judge_events(&mut self) {
        for key in self.touched.drain(..) {
            let Some(journey) = self.events.get_mut(&key) else { continue };
            let route = |offer: Option<&Offer>, chart: &Chart| -> Vec<StateId> {
                offer.map(|offer| offer.route(chart)).into_iter().flatten().map(|(state, _)| state).collect()
            };
            if journey.first.is_some() || journey.settled {
                for (case, expected) in journey.routes.drain(..) {
                    let actual = route(journey.first.as_ref(), &case.chart);
                    judge(&mut self.results, case, (actual[..] != expected[..]).then(|| align(&expected, &actual)));
                }
            }
            if journey.settled {
                let offer = journey.last.as_ref().or(journey.first.as_ref());
                for case in journey.consumers.drain(..) {
                    let held = offer.is_some_and(|offer| offer.consumers().any(|state| Some(state) == case.wanted));
                    let levels = (!held).then(|| consumer_levels(&case, &route(offer, &case.chart)));
                    judge(&mut self.results, case, levels);
                }
                self.events.remove(&key);
            }
        }
        self.offering.clear();
    }

    fn open_frame_paths(&mut self, world: &World) {
        while let Some(index) =
            self.at_frames.pop_if(|index| self.binders[*index].expectation.frame <= Some(world.until))
        {
            let Expectation { frame, within, ref on, .. } = self.binders[index].expectation;
            let is_event = on.is_some();
            let Some(frame) =
                frame.filter(|&frame| frame >= world.frame || self.last_gap.is_some_and(|gap| gap <= frame))
            else {
                continue;
            };
            // Lost blocks take whole frames with them.
            if frame < world.frame {
                self.results.tallies[index].unseen += 1;
                continue;
            }
            for machine in world.machines().filter(|_| !is_event) {
                if let Some(path) = self.binders[index].bind(machine).map(|bound| bound.path.clone()) {
                    self.open_path(
                        Mismatch { frame, ..self.case(index, machine, None, Compared::Path, None) },
                        path,
                        within.unwrap_or(0),
                    );
                }
            }
            let hidden =
                self.machines.values().filter(|(name, hidden)| *hidden && self.binders[index].machines.matches(name));
            self.results.tallies[index].unseen += hidden.count();
        }
    }

    fn judge_paths(&mut self, world: &World) {
        let machines: FxHashMap<MachineId, &Replica> = world.machines().map(|machine| (machine.id, machine)).collect();
        for OpenPath { mut case, path } in std::mem::take(&mut self.open_paths) {
            let Some(Replica { snapshot, chart, .. }) = machines.get(&case.machine) else {
                self.results.tallies[case.expectation].undecided += 1;
                continue;
            };
            let Some(&missing) = path.iter().find(|&&state| !snapshot.is_active(chart, state)) else {
                judge(&mut self.results, case, None);
                continue;
            };
            if case.wanted.is_none() {
                (case.wanted, case.levels) = (Some(missing), align_path(chart, missing, snapshot.leaves(chart)));
                case.chart = Arc::clone(chart);
            }
            if case.deadline <= world.until {
                let levels = std::mem::take(&mut case.levels);
                judge(&mut self.results, case, Some(levels));
            } else {
                self.open_paths.push(OpenPath { case, path });
            }
        }
    }

    fn game_case(&self, machine: &Replica, event: Option<EventId>, compared: Compared, what: String) -> Mismatch {
        Mismatch { what, ..self.case(self.binders.len(), machine, event, compared, None) }
    }

    fn expect_route(&mut self, machine: &Replica, id: EventId, state: StateId) {
        let case = self.game_case(
            machine,
            Some(id),
            Compared::Route,
            format!("The game expected this route for the event {id}"),
        );
        let routes = &mut self.events.entry((machine.id, id)).or_default().routes;
        let position =
            routes.iter().position(|(other, _)| other.expectation == case.expectation).unwrap_or(routes.len());
        if position == routes.len() {
            routes.push((case, Leaves::new()));
        }
        routes[position].0.wanted = Some(state);
        routes[position].1.push(state);
        self.touched.push((machine.id, id));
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
        self.judge_events();
        self.open_frame_paths(world);
        if !self.open_paths.is_empty() {
            self.judge_paths(world);
        }
    }

    fn arrive(&mut self, machine: &Replica, arrival: Arrival) {
        let known = self.machines.insert(machine.id, (Arc::clone(&machine.name), false));
        if known.is_none() {
            for (group, charts) in &mut self.groups {
                if !charts.contains(&machine.chart_id) && self.binders[group[0]].machines.matches(&machine.name) {
                    charts.push(machine.chart_id);
                    group.iter().for_each(|&index| _ = self.binders[index].bind(machine));
                }
            }
        }
        if arrival == Arrival::Stated || known.is_none_or(|(_, hidden)| hidden) {
            self.check_nevers(machine, None);
        }
    }

    #[inline]
    fn record(&mut self, machine: &Replica, record: Record) {
        match record {
            Record::Offered { id } => {
                let journey = self.events.entry((machine.id, id)).or_default();
                let first = journey.first.is_none();
                *if first { &mut journey.first } else { &mut journey.last } = Some(Offer::new(machine, id));
                self.offering.insert(machine.id, id);
                self.touched.push((machine.id, id));
                if first {
                    self.first_offer(machine, id);
                }
            }
            Record::Answered { .. } | Record::Proposed { .. } => {
                let journey = self.offering.get(&machine.id).and_then(|&id| self.events.get_mut(&(machine.id, id)));
                journey
                    .and_then(|journey| journey.last.as_mut().or(journey.first.as_mut()))
                    .into_iter()
                    .for_each(|offer| offer.hear(machine, record));
            }
            Record::Settled { id, fate } => {
                let journey = self.events.entry((machine.id, id)).or_default();
                journey.settled = true;
                self.touched.push((machine.id, id));
                if journey.first.is_none() && matches!(fate, Fate::QueueFull | Fate::Stopped) {
                    self.first_offer(machine, id);
                }
            }
            Record::Enter { state, .. } => self.check_nevers(machine, Some(state)),
            Record::Expected { state, within } => {
                let what = format!("The game expected {}{}", machine.chart.place(state), within_words(within));
                self.open_path(
                    self.game_case(machine, None, Compared::Path, what),
                    [state].into_iter().collect(),
                    within,
                );
            }
            Record::ExpectedRoute { id, state } => self.expect_route(machine, id, state),
            _ => {}
        }
    }

    fn depart(&mut self, machine: &Replica) {
        for event in &machine.snapshot.memory.events {
            let Some(journey) = self.events.remove(&(machine.id, event.id)) else { continue };
            journey
                .routes
                .iter()
                .map(|(case, _)| case)
                .chain(&journey.consumers)
                .for_each(|case| self.results.tallies[case.expectation].undecided += 1);
        }
        // A few names are enough to suggest one; a long run's machines must not pile up.
        if self.machines.len() > 1000 {
            self.machines.remove(&machine.id);
        }
    }

    fn gap(&mut self, world: &World, _: Gap) {
        let mut blinded: Vec<usize> = self.open_cases().map(|case| case.expectation).collect();
        for (index, binder) in self.binders.iter_mut().enumerate() {
            // Even a machine that was born and died in the gap may have broken it.
            let Expectation { frame, on, .. } = &binder.expectation;
            if frame.is_none() || on.is_some() && *frame == Some(world.frame) {
                blinded.push(index);
            }
        }
        blinded.push(self.binders.len());
        blinded.into_iter().for_each(|index| self.results.tallies[index].unseen += 1);
        self.last_gap = Some(world.frame);
        self.open_paths.clear();
        self.events.clear();
        world.machines().for_each(|machine| _ = self.machines.insert(machine.id, (Arc::clone(&machine.name), true)));
    }
}
