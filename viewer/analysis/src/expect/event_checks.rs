//! The routes that events should take, and who should consume them.

use rustc_hash::FxHashMap;
use statescope_core::memory::EventPlace;
use statescope_core::{Chart, EventId, Fate, Leaves, StateId};
use statescope_trace::{MachineId, Replica};

use super::{Level, Match, Mismatch, Results, align};
use statescope_trace::steps::{Outcome, Route};

#[derive(Clone, Debug, Default)]
pub(super) struct EventChecks {
    events: FxHashMap<(MachineId, EventId), EventCheck>,
    /// The events that have had records in this frame.
    touched: Vec<(MachineId, EventId)>,
}

/// An event between its first offer and the end of the frame in which it settles.
#[derive(Clone, Debug, Default)]
struct EventCheck {
    first: Option<Route>,
    last: Option<Route>,
    /// Whether it was first offered before the frames that are checked, or in unseen ones.
    offered_earlier: bool,
    perhaps_offered_earlier: bool,
    settled: bool,
    /// Whether another engine does not say what came of it, or who consumed it.
    outcome_is_unknown: bool,
    /// What its first route should be, and who should consume it in the end.
    routes: Vec<(Mismatch, Leaves)>,
    consumers: Vec<Mismatch>,
}

impl EventCheck {
    fn was_offered(&self) -> bool {
        self.offered_earlier || self.first.is_some()
    }

    fn cases(&self) -> impl Iterator<Item = &Mismatch> {
        self.routes.iter().map(|(case, _)| case).chain(&self.consumers)
    }
}

impl EventChecks {
    fn touch(&mut self, machine: MachineId, id: EventId) -> &mut EventCheck {
        self.touched.push((machine, id));
        self.events.entry((machine, id)).or_default()
    }

    /// Whether an event is offered for the first time.
    pub fn is_first_offer(&mut self, machine: MachineId, id: EventId) -> bool {
        !self.touch(machine, id).was_offered()
    }

    /// Notes which of a snapshot's events have been offered, though the trace may not show it.
    pub fn add_waiting(&mut self, Replica { id, chart, snapshot, engine, .. }: &Replica) {
        let has_lock = || snapshot.states().any(|state| chart.lock(state).is_some());
        for event in snapshot.memory.events() {
            let (is_sure, is_possible) = match event.place {
                EventPlace::Held { .. } | EventPlace::Released { .. } | EventPlace::Queued { carried: true } => {
                    (true, true)
                }
                // A tick offers every queued event, and a lock keeps one without leaving a mark on it.
                EventPlace::Queued { .. } if engine.is_native() => (event.born < snapshot.memory.now(), has_lock()),
                _ => continue,
            };
            let check = self.events.entry((*id, event.id)).or_default();
            (check.offered_earlier, check.perhaps_offered_earlier) = (is_sure, is_possible);
        }
    }

    /// Whether what looks like an event's first offer may not be.
    pub fn is_first_offer_unsure(&self, machine: MachineId, id: EventId) -> bool {
        self.events.get(&(machine, id)).is_some_and(|check| check.perhaps_offered_earlier)
    }

    /// Whether so many events await the end of the frame that they should be judged before.
    pub fn is_full(&self) -> bool {
        self.touched.len() > 16_384
    }

    /// Drops the events of some machines, and returns their open cases.
    pub fn remove(&mut self, is_removed: impl Fn(MachineId) -> bool) -> Vec<Mismatch> {
        let removed = self.events.extract_if(|(machine, _), _| is_removed(*machine));
        removed.flat_map(|(_, check)| check.routes.into_iter().map(|(case, _)| case).chain(check.consumers)).collect()
    }

    pub fn add_route(&mut self, machine: MachineId, route: &Route) {
        let check = self.touch(machine, route.event.0);
        *if check.first.is_none() { &mut check.first } else { &mut check.last } = Some(route.clone());
    }

    /// Notes an event's end. Returns whether it was ever offered.
    pub fn settle(&mut self, machine: &Replica, id: EventId, outcome: Outcome) -> bool {
        let check = self.touch(machine.id, id);
        let has_consumer =
            check.last.as_ref().or(check.first.as_ref()).is_some_and(|route| route.consumers().next().is_some());
        let lacks_consumer =
            !machine.engine.is_native() && outcome == Outcome::Settled(Fate::Consumed) && !has_consumer;
        (check.settled, check.outcome_is_unknown) = (true, outcome.is_unknown() || lacks_consumer);
        check.was_offered()
    }

    /// Adds states to the route that the case's expectation has for an event.
    pub fn expect_route(&mut self, case: Mismatch, id: EventId, states: &[StateId]) {
        let routes = &mut self.touch(case.machine, id).routes;
        let known = routes.iter().position(|(other, _)| other.expectation == case.expectation);
        let position = known.unwrap_or(routes.len());
        routes.extend(known.is_none().then(|| (case, Leaves::new())));
        routes[position].0.wanted = states.last().copied();
        routes[position].1.extend_from_slice(states);
    }

    pub fn expect_consumer(&mut self, case: Mismatch, id: EventId, state: StateId) {
        self.touch(case.machine, id).consumers.push(Mismatch { of_consumer: true, wanted: Some(state), ..case });
    }

    pub fn cases(&self) -> impl Iterator<Item = &Mismatch> {
        self.events.values().flat_map(EventCheck::cases)
    }

    /// Gives up on the events that wait in a machine which is destroyed.
    pub fn abandon(&mut self, machine: &Replica, results: &mut Results) {
        for check in
            machine.snapshot.memory.events().iter().filter_map(|event| self.events.remove(&(machine.id, event.id)))
        {
            check.cases().for_each(|case| results.tallies[case.expectation].undecided += 1);
        }
    }

    /// Judges what a frame has decided, at its end.
    pub fn judge(&mut self, results: &mut Results) {
        for key in self.touched.drain(..) {
            let Some(check) = self.events.get_mut(&key) else { continue };
            let is_unreported = check.outcome_is_unknown;
            let mut judge = |case: Mismatch, levels: Option<Vec<Level>>| {
                if is_unreported && levels.is_some() {
                    results.tallies[case.expectation].unreported += 1;
                } else {
                    results.judge(case, levels);
                }
            };
            if check.first.is_some() || check.settled {
                for (case, expected) in check.routes.drain(..) {
                    let actual = route(check.first.as_ref(), &case.chart);
                    judge(case, (actual[..] != expected[..]).then(|| align(&expected, &actual)));
                }
            }
            if check.settled {
                let offer = check.last.as_ref().or(check.first.as_ref());
                for case in check.consumers.drain(..) {
                    let held = offer.is_some_and(|offer| offer.consumers().any(|state| Some(state) == case.wanted));
                    let levels = (!held).then(|| consumer_levels(&case, &route(offer, &case.chart)));
                    judge(case, levels);
                }
                self.events.remove(&key);
            }
        }
    }
}

fn route(offer: Option<&Route>, chart: &Chart) -> Vec<StateId> {
    offer.into_iter().flat_map(|offer| offer.states(chart)).map(|(state, _)| state).collect()
}

/// The route that would have ended at the wanted consumer, against the actual one.
fn consumer_levels(case: &Mismatch, actual: &[StateId]) -> Vec<Level> {
    let (chart, wanted) = (&case.chart, case.wanted.unwrap_or(StateId::ROOT));
    let leaf = actual.iter().copied().find(|&state| chart.contains(wanted, state)).unwrap_or(wanted);
    let expected: Vec<StateId> = chart.lineage(leaf).take_while(|&state| chart.contains(wanted, state)).collect();
    let mut levels = align(&expected, actual);
    // It may have been visited, but it did not consume.
    levels.iter_mut().filter(|(state, _)| *state == wanted).for_each(|(_, how)| *how = Match::Missing);
    levels
}
