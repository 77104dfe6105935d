//! Folds records into transitions, each with its time and cause.

use std::cmp::max_by_key;
use std::fmt;
use std::sync::Arc;

use rustc_hash::FxHashMap;
use statescope_core::def::Trigger;
use statescope_core::{CandidateNo, Chart, EventId, EventKind, Leaves, Nanos, Record, RuleId, StateId};

use crate::{Frame, Gap, MachineId, Replica, Visitor, World};

type Event = (EventId, EventKind);

/// One change of states.
#[derive(Clone, Debug)]
pub struct Transition {
    /// When.
    pub frame: Frame,
    /// The game's time in that frame.
    pub time: Nanos,
    /// Whose.
    pub machine: MachineId,
    /// What the game calls that machine.
    pub name: Arc<str>,
    /// What the ids refer to.
    pub chart: Arc<Chart>,
    /// The deepest states that it exited, in chart order.
    pub from: Leaves,
    /// The deepest states that it entered, in chart order.
    pub to: Leaves,
    /// Why.
    pub cause: Cause,
    /// The event that it answered.
    pub event: Option<(EventId, EventKind)>,
}

/// Why a transition was taken.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cause {
    /// The machine started.
    Start,
    /// The machine was stopped.
    Stop,
    /// A rule won.
    Rule(RuleId),
    /// The code of this state asked for it.
    Request(StateId),
    /// The debugger forced it.
    Forced,
    /// Another engine did not say.
    Untold,
}

impl Transition {
    /// The cause in words: `Damage #89, a rule of Alive`.
    pub fn why(&self) -> String {
        let chart = &self.chart;
        let event = self.event.map(|(id, kind)| format!("{} {id}", chart.event_name(kind).unwrap_or_default()));
        match (self.cause, event) {
            (Cause::Start, _) => "start".to_owned(),
            (Cause::Stop, _) => "stop".to_owned(),
            (Cause::Forced, _) => "forced by the debugger".to_owned(),
            (Cause::Request(source), _) => format!("requested by {}", chart.state_name(source)),
            (Cause::Untold, event) => event.unwrap_or_else(|| "cause not recorded".to_owned()),
            (Cause::Rule(id), event) => {
                let rule = chart.rule(id);
                let guard = rule.guard.as_ref().map(|guard| format!(" [{guard}]")).unwrap_or_default();
                let trigger = event.map_or_else(|| rule.label(), |event| event + &guard);
                match rule.global {
                    true => format!("{trigger}, a global rule"),
                    false => format!("{trigger}, a rule of {}", chart.rule_owner(id)),
                }
            }
        }
    }

    /// The paths of some of its states, or `-` for none.
    pub fn places(&self, states: &[StateId]) -> String {
        let places: Vec<String> = states.iter().map(|&state| self.chart.place(state)).collect();
        if places.is_empty() { "-".to_owned() } else { places.join(", ") }
    }
}

impl Cause {
    /// A state in the domain of its transition.
    fn state(self, chart: &Chart) -> StateId {
        match self {
            Self::Rule(rule) => chart.rule(rule).targets.first().copied().unwrap_or(chart.rule(rule).source),
            Self::Request(source) => source,
            _ => StateId::ROOT,
        }
    }
}

impl fmt::Display for Transition {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (from, to) = (self.places(&self.from), self.places(&self.to));
        write!(f, "{:>6} {:>9.3}s  {}: {from} -> {to}  ({})", self.frame, self.time.as_secs(), self.name, self.why())
    }
}

/// A [`Visitor`] that hands each transition to a closure, in the order in which they began.
pub struct Transitions<F> {
    found: F,
    now: (Frame, Nanos),
    /// This frame's transitions. They are handed over at its end, as machines' steps may interleave.
    list: Vec<Transition>,
    steps: FxHashMap<MachineId, StepSoFar>,
}

#[derive(Default)]
struct StepSoFar {
    offered: Option<Event>,
    candidates: Vec<(CandidateNo, Cause, Option<Event>)>,
    /// The hop's transitions, each as a state in its domain and its position in the list, in chart order.
    open: Vec<(StateId, usize)>,
    entered: bool,
}

impl<F: FnMut(Transition)> Transitions<F> {
    /// Calls `found` with each transition.
    pub fn new(found: F) -> Self {
        Self { found, now: Default::default(), list: Vec::new(), steps: FxHashMap::default() }
    }

    fn step(&mut self, machine: &Replica) -> &mut StepSoFar {
        self.steps.entry(machine.id).or_default()
    }

    fn open(&mut self, machine: &Replica, cause: Cause, event: Option<Event>) {
        let ((frame, time), position) = (self.now, self.list.len());
        let (name, chart) = (Arc::clone(&machine.name), Arc::clone(&machine.chart));
        let (open, state) = (&mut self.step(machine).open, cause.state(&chart));
        open.insert(open.partition_point(|&(other, _)| chart.order(other) <= chart.order(state)), (state, position));
        let (from, to) = Default::default();
        self.list.push(Transition { frame, time, machine: machine.id, name, chart, from, to, cause, event });
    }

    fn close(&mut self, machine: &Replica) -> &mut StepSoFar {
        let step = self.step(machine);
        step.open.clear();
        step.entered = false;
        step
    }

    /// Of several winners, which are in different regions, a state belongs to the nearest.
    fn owner(&mut self, machine: &Replica, state: StateId) -> &mut Transition {
        if self.step(machine).open.is_empty() {
            let event = self.step(machine).offered.take();
            self.open(machine, Cause::Untold, event);
        }
        let (chart, open) = (&machine.chart, &self.steps[&machine.id].open);
        let next = open.partition_point(|&(other, _)| chart.order(other) < chart.order(state));
        let nearest = match open[next.saturating_sub(1)..open.len().min(next + 1)] {
            [before, after] => {
                max_by_key(before, after, |&(other, _)| chart.depth(chart.common_ancestor(state, other)))
            }
            ref only => only[0],
        };
        &mut self.list[nearest.1]
    }
}

impl<F: FnMut(Transition)> Visitor for Transitions<F> {
    fn begin_frame(&mut self, frame: Frame, time: Nanos) {
        self.now = (frame, time);
    }

    fn end_frame(&mut self, _: &World) {
        self.steps.clear();
        self.list
            .drain(..)
            .filter(|change| !(change.from.is_empty() && change.to.is_empty()))
            .for_each(&mut self.found);
    }

    fn gap(&mut self, _: &World, _: Gap) {
        self.steps.clear();
    }

    #[inline]
    fn record(&mut self, machine: &Replica, record: Record) {
        let chart = &machine.chart;
        match record {
            Record::Tick { .. } | Record::Step if !self.steps.is_empty() => _ = self.steps.remove(&machine.id),
            Record::Start | Record::Stop => {
                self.steps.remove(&machine.id);
                self.open(machine, if record == Record::Start { Cause::Start } else { Cause::Stop }, None);
            }
            Record::Offered { id } => {
                self.close(machine).offered = machine.snapshot.memory.event(id).map(|event| (id, event.kind));
            }
            Record::Proposed { no, rule: id } if chart.rule(id).moves() => {
                let step = self.close(machine);
                let event = step.offered.filter(|_| matches!(chart.rule(id).trigger, Trigger::On(_) | Trigger::Done));
                step.candidates.push((no, Cause::Rule(id), event));
            }
            Record::Considered { no, source, forced, .. } => {
                self.close(machine).candidates.push((
                    no,
                    if forced { Cause::Forced } else { Cause::Request(source) },
                    None,
                ));
            }
            Record::Won { no } => {
                let candidates = &self.step(machine).candidates;
                if let Ok(index) = candidates.binary_search_by_key(&no, |candidate| candidate.0) {
                    let (_, cause, event) = candidates[index];
                    self.open(machine, cause, event);
                }
            }
            Record::Exit { state } => {
                if self.step(machine).entered {
                    self.close(machine);
                }
                // Exits come in reverse chart order, so a parent follows a state inside it.
                let from = &mut self.owner(machine, state).from;
                if !from.first().is_some_and(|&last| chart.contains(state, last)) {
                    from.insert(0, state);
                }
            }
            Record::Enter { state, .. } => {
                let to = &mut self.owner(machine, state).to;
                if to.last().is_some_and(|&last| chart.contains(last, state)) {
                    to.pop();
                }
                to.push(state);
                self.step(machine).entered = true;
            }
            _ => {}
        }
    }
}
