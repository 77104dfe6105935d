//! Finds entries of states, outcomes of events, and the frames in which a condition becomes true.

mod query;

use std::sync::Arc;

use rustc_hash::FxHashMap;
use statescope_core::expr::Expr;
use statescope_core::{Chart, EventId, Nanos, Record, Snapshot, StateId};
use statescope_trace::{ChartId, Frame, Gap, MachineId, Replica, SnapshotReason, Visitor, World};

pub use self::query::Query;
use crate::report::GuardReport;
use crate::{Link, Outcome, Trace, names};
use statescope_trace::steps::{Route, StepDecoders, StepItem};

/// One place that matches.
#[derive(Clone, Debug, PartialEq)]
pub struct Hit {
    /// Where; its label is the machine's name.
    pub link: Link,
    /// What happened there: `enter Alive/Hit`, or `Dodge #7: expired`.
    pub text: String,
    /// The state that was entered.
    pub state: Option<StateId>,
}

/// The first `most` hits, in frame order. [`Query::check`] tells why an expression finds nothing.
///
/// A query for an event or an outcome finds events, and then a state or an expression must hold when the event is offered.
/// Else a query for a state finds its entries, and an expression alone finds the frames in which it becomes true.
pub fn search(trace: &Trace, query: &Query, most: usize) -> Vec<Hit> {
    let (frame, charts, machines, hits, steps) = Default::default();
    let mut seeker = Seeker { query, frame, charts, machines, hits, steps };
    // The frame before tells whether a condition held already.
    let frames = query.frames.start().plus(-1)..=*query.frames.end();
    trace.replay_while(frames, &mut seeker, |seeker| seeker.hits.len() < most);
    seeker.hits.truncate(most);
    seeker.hits
}

struct Seeker<'a> {
    query: &'a Query,
    frame: Frame,
    /// None for a chart that the expression does not fit.
    charts: FxHashMap<ChartId, Option<Arc<Names>>>,
    machines: FxHashMap<MachineId, Sought>,
    hits: Vec<Hit>,
    steps: StepDecoders,
}

/// A chart's names as the query sees them, so that no record needs work on text.
struct Names {
    condition: Option<Expr>,
    /// By state and by event: whether its key matches, and its name in lower case.
    states: Vec<(bool, String)>,
    events: Vec<(bool, String)>,
}

/// A machine that the query may be about.
struct Sought {
    names: Arc<Names>,
    /// The words that its name does not have.
    words: Vec<String>,
    held: bool,
    admitted: Vec<Admitted>,
}

/// An event that met the query when it was offered.
struct Admitted {
    id: EventId,

    outcome: Option<Outcome>,
}

impl Names {
    fn new(query: &Query, chart: &Chart) -> Option<Self> {
        let states = (0..chart.states().len()).map(StateId::at).map(|state| {
            let matches = query.state.as_ref().is_none_or(|pattern| pattern.matches_path(&chart.place(state)));
            (matches, chart.state_name(state).to_lowercase())
        });
        let events = names::events(chart)
            .map(|name| (query.event.as_ref().is_none_or(|pattern| pattern.matches(name)), name.to_lowercase()));
        Some(Self { condition: query.expression(chart).ok()?, states: states.collect(), events: events.collect() })
    }

    fn holds(&self, chart: &Chart, snapshot: &Snapshot, event: Option<EventId>) -> bool {
        self.condition.as_ref().is_none_or(|expr| expr.holds(&mut snapshot.env(chart, StateId::ROOT, event, |_| false)))
    }
}

impl Query {
    fn finds_events(&self) -> bool {
        self.event.is_some() || self.outcome.is_some() || self.state.is_none() && self.condition.is_none()
    }

    fn finds_states(&self) -> bool {
        self.event.is_none() && self.outcome.is_none() && (self.state.is_some() || self.condition.is_none())
    }
}

impl Sought {
    fn admit(&mut self, machine: &Replica, id: EventId) {
        let Replica { chart, snapshot, .. } = machine;
        let named = snapshot.memory.event(id).is_some_and(|event| self.names.events[event.kind.index()].0);
        if named
            && self.admitted.iter().all(|other| other.id != id)
            && (snapshot.states().chain([StateId::ROOT])).any(|state| self.names.states[state.index()].0)
            && self.names.holds(chart, snapshot, Some(id))
        {
            self.admitted.push(Admitted { id, outcome: None });
        }
    }

    fn outcome(
        &mut self,
        query: &Query,
        machine: &Replica,
        id: EventId,
        outcome: Outcome,
        route: Option<&Route>,
    ) -> Option<String> {
        // Such an event may not have been offered in the frames searched. Any other was, in the states before its transition.
        if outcome.is_cut_short() {
            self.admit(machine, id);
        }
        let position = self.admitted.iter().position(|other| other.id == id)?;
        let repeated = self.admitted[position].outcome.replace(outcome) == Some(outcome);

        if matches!(outcome, Outcome::Settled(_)) {
            self.admitted.remove(position);
        }
        let kind = machine.snapshot.memory.event(id)?.kind;
        let has = |word: &String| self.names.events[kind.index()].1.contains(word) || outcome.word() == word;
        let found = !repeated && query.outcome.is_none_or(|word| word == outcome.word()) && self.words.iter().all(has);
        found.then(|| {
            let by_global = route.is_some_and(|route| route.global);
            let words = outcome.describe_with(&machine.chart, by_global, route.into_iter().flat_map(Route::consumers));
            format!("{} {id}: {words}", machine.chart.event_name(kind).unwrap_or_default())
        })
    }

    fn entry(&self, query: &Query, machine: &Replica, state: StateId, record: Record) -> Option<String> {
        let (matches, name) = &self.names.states[state.index()];
        // Unless it is asked for by name, a parent adds nothing to its leaf.
        let wanted = query.state.is_some() || !self.words.is_empty() || machine.chart.is_leaf(state);
        let holds = || {
            let mut entered = machine.snapshot.clone();
            entered.apply(&machine.chart, record);
            self.names.holds(&machine.chart, &entered, None)
        };
        (*matches
            && wanted
            && self.words.iter().all(|word| name.contains(word))
            && (query.condition.is_none() || holds()))
        .then(|| format!("enter {}", machine.chart.place(state)))
    }
}

impl Visitor for Seeker<'_> {
    fn begin_frame(&mut self, frame: Frame, _: Nanos) {
        self.frame = frame;
    }

    fn end_frame(&mut self, world: &World) {
        if self.query.finds_events() || self.query.finds_states() {
            return;
        }
        for Replica { id, name, chart, snapshot, .. } in world.machines() {
            let Some(sought) = self.machines.get_mut(id) else { continue };
            let holds = !snapshot.active.is_empty() && sought.names.holds(chart, snapshot, None);
            if !std::mem::replace(&mut sought.held, holds) && holds && self.query.frames.contains(&world.frame) {
                let values = sought.names.condition.iter().map(|expr| GuardReport::of(expr, chart, snapshot).values());
                let text = format!("becomes true: {}", values.collect::<String>());
                self.hits.push(Hit { link: Link::new(&**name, world.frame, *id, None), text, state: None });
            }
        }
    }

    fn snapshot(&mut self, machine: &Replica, arrival: SnapshotReason) {
        if arrival == SnapshotReason::Keyframe && self.machines.contains_key(&machine.id) {
            return;
        }
        let (query, old) = (self.query, self.machines.remove(&machine.id));
        let names =
            self.charts.entry(machine.chart_id).or_insert_with(|| Names::new(query, &machine.chart).map(Arc::new));
        if let Some(names) =
            names.clone().filter(|_| query.machine.as_ref().is_none_or(|pattern| pattern.matches(&machine.name)))
        {
            let name = machine.name.to_lowercase();
            let words = query.words.iter().filter(|word| !name.contains(*word)).cloned().collect();
            self.machines.insert(
                machine.id,
                Sought { names, words, held: old.is_some_and(|old| old.held), admitted: Vec::new() },
            );
        }
    }

    #[inline]
    fn record(&mut self, machine: &Replica, record: Record) {
        let Self { query, frame, machines, hits, steps, .. } = self;
        steps.decode(machine, record, |item| {
            let sought = &mut *machines;
            let (text, state, event) = match item {
                StepItem::Entered { state, .. } if query.finds_states() => (
                    sought.get_mut(&machine.id).and_then(|sought| sought.entry(query, machine, state, record)),
                    Some(state),
                    None,
                ),
                StepItem::Offered((id, _)) if query.finds_events() => {
                    return sought.get_mut(&machine.id).map_or((), |sought| sought.admit(machine, id));
                }
                StepItem::Outcome { event: (id, _), outcome, route } if query.finds_events() => (
                    sought.get_mut(&machine.id).and_then(|sought| sought.outcome(query, machine, id, outcome, route)),
                    None,
                    Some(id),
                ),
                _ => return,
            };
            if let Some(text) = text.filter(|_| query.frames.contains(frame)) {
                hits.push(Hit { link: Link::new(&*machine.name, *frame, machine.id, event), text, state });
            }
        });
    }

    fn destroyed(&mut self, machine: &Replica) {
        self.machines.remove(&machine.id);
        self.steps.forget(machine.id);
    }

    fn lost(&mut self, machine: &Replica, _: Gap) {
        self.destroyed(machine);
    }
}
