//! Finds entries of states, outcomes of events, and the frames in which a condition becomes true.

mod query;

use std::sync::Arc;

use rustc_hash::FxHashMap;

use statescope_core::{Chart, EventId, Nanos, Problem, Record, StateId};
use statescope_trace::{
    ChartId, Condition, Frame, Gap, GuardValues, MachineId, ReadingLabels, Replica, SnapshotReason, UnknownMachine,
    Visitor, World,
};

pub use self::query::Query;
use crate::coverage::{Coverage, Unseen};
use crate::report::GuardReport;
use crate::{IncrementalDecoder, Link, Outcome, Trace, names};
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

/// The first `most` hits, in frame order. [`Query::check`] says why an expression finds nothing.
///
/// A query for an event or an outcome finds events, and then a state or an expression must hold when the event is offered.
/// Else a query for a state finds its entries and loads, and an expression alone finds the frames in which it becomes true.
pub fn search(trace: &Trace, query: &Query, most: usize) -> Vec<Hit> {
    with_unseen(trace, query, most).0
}

/// The same, and what the trace does not show of the frames and machines that were searched.
pub fn with_unseen(trace: &Trace, query: &Query, most: usize) -> (Vec<Hit>, Vec<Unseen>) {
    let read = |labels| {
        let mut searcher = Searcher::new(query, most, labels);
        // The frame before shows whether a condition held already.
        let frames = query.frames.start().plus(-1)..=*query.frames.end();
        trace.replay_while(frames, &mut searcher, |searcher| searcher.hits.len() < most);
        searcher
    };
    let searcher = read(ReadingLabels::default());
    searcher.test.late_labels().map_or(searcher, read).finish(trace)
}

/// Keeps up with a search of a trace that grows.
#[derive(Default)]
pub struct IncrementalSearch {
    searcher: IncrementalDecoder<Searcher>,
    labels: ReadingLabels,
    /// A trace only gains names, so a query that has made sense need not be checked again.
    makes_sense: bool,
}

impl IncrementalSearch {
    /// What [`with_unseen`] gives, from reading only what is new. Always give it the same trace, query and `most`.
    ///
    /// # Errors
    /// If nothing is found, what [`Query::check`] or [`Query::hint`] says.
    pub fn search(&mut self, trace: &Trace, query: &Query, most: usize) -> Result<(Vec<Hit>, Vec<Unseen>), Problem> {
        let (hits, unseen) = if trace.is_closed() {
            with_unseen(trace, query, most)
        } else {
            self.catch_up(trace, query, most).finish(trace)
        };
        if hits.is_empty() && !self.makes_sense {
            query.check(trace)?;
            query.hint(trace).map_or(Ok(()), Err)?;
        }
        self.makes_sense = true;
        Ok((hits, unseen))
    }

    fn catch_up(&mut self, trace: &Trace, query: &Query, most: usize) -> Searcher {
        let read = |decoder: &mut IncrementalDecoder<_>, labels: &ReadingLabels| {
            decoder.ended(trace, || Searcher::new(query, most, labels.clone()))
        };
        let searcher = read(&mut self.searcher, &self.labels);
        let Some(labels) = searcher.test.late_labels() else { return searcher };
        (self.labels, self.searcher) = (labels, IncrementalDecoder::default());
        read(&mut self.searcher, &self.labels)
    }
}

#[derive(Clone)]
struct Searcher {
    query: Query,
    most: usize,
    test: Test,
    charts: FxHashMap<ChartId, Arc<ResolvedQuery>>,
    machines: FxHashMap<MachineId, SearchedMachine>,
    hits: Vec<Hit>,
    steps: StepDecoders,
    /// The active states of the machine that a snapshot is about to replace.
    replaced: Vec<StateId>,
    coverage: Coverage,
}

impl Searcher {
    fn new(query: &Query, most: usize, labels: ReadingLabels) -> Self {
        let (frame, charts, machines, hits, steps, replaced, coverage) = Default::default();
        let condition = query.condition.as_ref().map(Condition::new);
        let test = Test { condition, values: GuardValues::with_labels(labels), frame };
        Self { query: query.clone(), most, test, charts, machines, hits, steps, replaced, coverage }
    }

    fn finish(mut self, trace: &Trace) -> (Vec<Hit>, Vec<Unseen>) {
        self.hits.truncate(self.most);
        self.coverage.set_ends(trace);
        (self.hits, self.coverage.summary(&self.query.frames, |name| self.query.picks(name)))
    }
}

/// The query's expression, and what guards in code have said in this frame.
#[derive(Clone)]
struct Test {
    condition: Option<Condition>,
    values: GuardValues,
    frame: Frame,
}

impl Test {
    /// None if that depends on a guard in code which has not run in this frame, or the expression is for another chart.
    fn holds(&mut self, machine: &Replica, event: Option<EventId>) -> Option<bool> {
        let Some(condition) = &mut self.condition else { return Some(true) };
        condition.holds(machine, event, &self.values, self.frame)
    }

    /// The labels so far, if frames were passed over for lack of one.
    fn late_labels(&self) -> Option<ReadingLabels> {
        let labels = &self.values.labels;
        self.condition.as_ref()?.was_asked_too_early(labels).then(|| labels.clone())
    }

    /// The values that make it hold.
    fn describe(&mut self, machine: &Replica) -> Option<String> {
        let expr = self.condition.as_mut()?.parse(machine, &self.values.labels).ok()?;
        Some(GuardReport::of_condition(expr, true, machine, &self.values, self.frame).values())
    }
}

/// A chart's names as the query sees them, so that no record needs work on text.
struct ResolvedQuery {
    /// By state and by event: whether its key matches, and its name in lower case.
    states: Vec<(bool, String)>,
    events: Vec<(bool, String)>,
}

/// A machine that the query may be about.
#[derive(Clone)]
struct SearchedMachine {
    resolved: Arc<ResolvedQuery>,
    /// The words that its name does not have.
    words: Vec<String>,
    /// Whether the condition held at the end of the last frame. None if that is unknown.
    held: Option<bool>,
    matched: Vec<MatchedEvent>,
}

/// An event that met the query when it was offered.
#[derive(Clone)]
struct MatchedEvent {
    id: EventId,
    outcome: Option<Outcome>,
}

impl ResolvedQuery {
    fn new(query: &Query, chart: &Chart) -> Self {
        let states = (0..chart.states().len()).map(StateId::at).map(|state| {
            let matches = query.state.as_ref().is_none_or(|pattern| pattern.matches_path(&chart.place(state)));
            (matches, chart.state_name(state).to_lowercase())
        });
        let events = names::events(chart)
            .map(|name| (query.event.as_ref().is_none_or(|pattern| pattern.matches(name)), name.to_lowercase()));
        Self { states: states.collect(), events: events.collect() }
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

impl SearchedMachine {
    fn match_event(&mut self, test: &mut Test, machine: &Replica, id: EventId) {
        let snapshot = &machine.snapshot;
        let named = snapshot.memory.event(id).is_some_and(|event| self.resolved.events[event.kind.index()].0);
        if named
            && self.matched.iter().all(|other| other.id != id)
            && (snapshot.states().chain([StateId::ROOT])).any(|state| self.resolved.states[state.index()].0)
            && test.holds(machine, Some(id)) == Some(true)
        {
            self.matched.push(MatchedEvent { id, outcome: None });
        }
    }

    fn outcome(
        &mut self,
        (query, test): (&Query, &mut Test),
        machine: &Replica,
        id: EventId,
        outcome: Outcome,
        route: Option<&Route>,
    ) -> Option<String> {
        // Such an event may not have been offered in the frames searched. Any other was, in the states before its transition.
        if outcome.is_cut_short() {
            self.match_event(test, machine, id);
        }
        let position = self.matched.iter().position(|other| other.id == id)?;
        let repeated = self.matched[position].outcome.replace(outcome) == Some(outcome);

        if matches!(outcome, Outcome::Settled(_)) {
            self.matched.remove(position);
        }
        let kind = machine.snapshot.memory.event(id)?.kind;
        let has = |word: &String| self.resolved.events[kind.index()].1.contains(word) || outcome.word() == word;
        let found = !repeated && query.outcome.is_none_or(|word| word == outcome.word()) && self.words.iter().all(has);
        found.then(|| {
            let by_global = route.is_some_and(|route| route.global);
            let words = outcome.describe_with(&machine.chart, by_global, route.into_iter().flat_map(Route::consumers));
            format!("{} {id}: {words}", machine.chart.event_name(kind).unwrap_or_default())
        })
    }

    /// Whether the query asks for a state that becomes active.
    fn wants(&self, query: &Query, chart: &Chart, state: StateId) -> bool {
        let (matches, name) = &self.resolved.states[state.index()];
        // Unless it is asked for by name, a parent adds nothing to its leaf.
        let wanted = query.state.is_some() || !self.words.is_empty() || chart.is_leaf(state);
        *matches && wanted && self.words.iter().all(|word| name.contains(word))
    }

    fn entry(
        &self,
        (query, test): (&Query, &mut Test),
        machine: &Replica,
        state: StateId,
        record: Record,
    ) -> Option<String> {
        let mut holds = || {
            let mut entered = machine.clone();
            entered.apply(record);
            test.holds(&entered, None) == Some(true)
        };
        (self.wants(query, &machine.chart, state) && (query.condition.is_none() || holds()))
            .then(|| format!("enter {}", machine.chart.place(state)))
    }
}

impl Visitor for Searcher {
    fn begin_frame(&mut self, frame: Frame, time: Nanos) {
        self.coverage.begin_frame(frame, time);
        self.test.frame = frame;
        self.hits.truncate(self.most);
    }

    fn end_frame(&mut self, world: &World) {
        if self.query.condition.is_none() || self.query.finds_events() || self.query.finds_states() {
            return;
        }
        for machine in world.machines() {
            let Some(searched) = self.machines.get_mut(&machine.id) else { continue };
            let holds = if machine.snapshot.active.is_empty() { Some(false) } else { self.test.holds(machine, None) };
            let held = std::mem::replace(&mut searched.held, holds);
            if holds == Some(true)
                && held != Some(true)
                && self.query.frames.contains(&world.frame)
                && let Some(values) = self.test.describe(machine)
            {
                let change = if held.is_some() { "becomes true" } else { "is true, and was unknown before" };
                let link = Link::new(&*machine.name, world.frame, machine.id, None);
                self.hits.push(Hit { link, text: format!("{change}: {values}"), state: None });
            }
        }
    }

    fn replaced(&mut self, machine: &Replica) {
        self.steps.forget(machine.id);
        self.replaced = machine.snapshot.states().collect();
    }

    fn snapshot(&mut self, machine: &Replica, reason: SnapshotReason) {
        self.coverage.snapshot(machine, reason);
        let (query, Replica { id, name, chart, snapshot, .. }) = (&self.query, machine);
        let before = std::mem::take(&mut self.replaced);
        if reason == SnapshotReason::Keyframe && self.machines.contains_key(id) {
            return;
        }
        let old = self.machines.remove(id);
        if !query.picks(name) {
            return;
        }
        self.test.values.forget(*id);
        let resolved =
            self.charts.entry(machine.chart_id).or_insert_with(|| Arc::new(ResolvedQuery::new(query, chart)));
        let (resolved, frame) = (Arc::clone(resolved), self.test.frame);
        let lower = name.to_lowercase();
        let words = query.words.iter().filter(|word| !lower.contains(*word)).cloned().collect();
        let held = old.map_or(snapshot.active.is_empty().then_some(false), |old| old.held);
        let searched = SearchedMachine { resolved, words, held, matched: Vec::new() };
        if reason == SnapshotReason::Loaded
            && query.finds_states()
            && query.frames.contains(&frame)
            && self.test.holds(machine, None) == Some(true)
        {
            for state in
                snapshot.states().filter(|state| !before.contains(state) && searched.wants(query, chart, *state))
            {
                let text = format!("load {}", chart.place(state));
                self.hits.push(Hit { link: Link::new(&**name, frame, *id, None), text, state: Some(state) });
            }
        }
        self.machines.insert(*id, searched);
    }

    #[inline]
    fn record(&mut self, machine: &Replica, record: Record) {
        let Self { query, test, machines, hits, steps, .. } = self;
        let frame = test.frame;
        if test.condition.is_some() {
            test.values.record(frame, machine, record);
        }
        steps.decode(machine, record, |item| {
            let searched = &mut *machines;
            let (text, state, event) = match item {
                StepItem::Entered { state, .. } if query.finds_states() => (
                    searched
                        .get_mut(&machine.id)
                        .and_then(|searched| searched.entry((query, test), machine, state, record)),
                    Some(state),
                    None,
                ),
                StepItem::Offered((id, _)) if query.finds_events() => {
                    return searched
                        .get_mut(&machine.id)
                        .map_or((), |searched| searched.match_event(test, machine, id));
                }
                StepItem::Outcome { event: (id, _), outcome, route } if query.finds_events() => (
                    searched
                        .get_mut(&machine.id)
                        .and_then(|searched| searched.outcome((query, test), machine, id, outcome, route)),
                    None,
                    Some(id),
                ),
                _ => return,
            };
            if let Some(text) = text.filter(|_| query.frames.contains(&frame)) {
                hits.push(Hit { link: Link::new(&*machine.name, frame, machine.id, event), text, state });
            }
        });
    }

    fn destroyed(&mut self, machine: &Replica) {
        self.machines.remove(&machine.id);
        self.test.values.forget(machine.id);
        self.steps.forget(machine.id);
    }

    fn gap(&mut self, world: &World, why: Gap) {
        self.coverage.gap(world, why);
    }

    fn lost(&mut self, machine: &Replica, why: Gap) {
        self.coverage.lost(machine, why);
        self.destroyed(machine);
    }

    fn unknown(&mut self, machine: &UnknownMachine) {
        self.coverage.unknown(machine);
    }

    fn unknown_destroyed(&mut self, machine: &UnknownMachine) {
        self.coverage.unknown_destroyed(machine);
    }
}
