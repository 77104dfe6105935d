//! The routes that events should take, and who should consume them.

use rustc_hash::FxHashMap;
use statescope_core::{Chart, EventId, Leaves, StateId};
use statescope_trace::{MachineId, Replica};

use super::{Level, Match, Mismatch, Results, align};
use statescope_trace::steps::Route;

#[derive(Clone, Debug, Default)]
pub(super) struct Journeys {
    events: FxHashMap<(MachineId, EventId), Journey>,
    /// The events that this frame has told of.
    touched: Vec<(MachineId, EventId)>,
}

/// An event between its first offer and the end of the frame in which it settles.
#[derive(Clone, Debug, Default)]
struct Journey {
    first: Option<Route>,
    last: Option<Route>,
    settled: bool,
    /// What its first route should be, and who should consume it in the end.
    routes: Vec<(Mismatch, Leaves)>,
    consumers: Vec<Mismatch>,
}

impl Journey {
    fn cases(&self) -> impl Iterator<Item = &Mismatch> {
        self.routes.iter().map(|(case, _)| case).chain(&self.consumers)
    }
}

impl Journeys {
    fn touch(&mut self, machine: MachineId, id: EventId) -> &mut Journey {
        self.touched.push((machine, id));
        self.events.entry((machine, id)).or_default()
    }

    /// Whether an event is offered for the first time.
    pub fn is_first_offer(&mut self, machine: MachineId, id: EventId) -> bool {
        self.touch(machine, id).first.is_none()
    }

    pub fn add_route(&mut self, machine: MachineId, route: &Route) {
        let journey = self.touch(machine, route.event.0);
        *if journey.first.is_none() { &mut journey.first } else { &mut journey.last } = Some(route.clone());
    }

    /// Hears of an event's end. Returns whether it was ever offered.
    pub fn settle(&mut self, machine: MachineId, id: EventId) -> bool {
        let journey = self.touch(machine, id);
        journey.settled = true;
        journey.first.is_some()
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
        self.events.values().flat_map(Journey::cases)
    }

    /// Gives up on the events that wait in a machine which is destroyed.
    pub fn abandon(&mut self, machine: &Replica, results: &mut Results) {
        for journey in
            machine.snapshot.memory.events().iter().filter_map(|event| self.events.remove(&(machine.id, event.id)))
        {
            journey.cases().for_each(|case| results.tallies[case.expectation].undecided += 1);
        }
    }

    /// Judges what a frame has decided, at its end.
    pub fn judge(&mut self, results: &mut Results) {
        for key in self.touched.drain(..) {
            let Some(journey) = self.events.get_mut(&key) else { continue };
            if journey.first.is_some() || journey.settled {
                for (case, expected) in journey.routes.drain(..) {
                    let actual = route(journey.first.as_ref(), &case.chart);
                    results.judge(case, (actual[..] != expected[..]).then(|| align(&expected, &actual)));
                }
            }
            if journey.settled {
                let offer = journey.last.as_ref().or(journey.first.as_ref());
                for case in journey.consumers.drain(..) {
                    let held = offer.is_some_and(|offer| offer.consumers().any(|state| Some(state) == case.wanted));
                    let levels = (!held).then(|| consumer_levels(&case, &route(offer, &case.chart)));
                    results.judge(case, levels);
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
