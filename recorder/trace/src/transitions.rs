//! Each change of states, with its time and cause.

use std::collections::VecDeque;
use std::fmt;
use std::sync::Arc;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use statescope_core::{CandidateNo, Chart, EventId, EventKind, Leaves, Nanos, Record, StateId};

use crate::steps::{Cause, StepDecoders, StepItem, Winner};
use crate::{Frame, Gap, MachineId, Replica, SnapshotReason, Visitor, World};

/// One change of states.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Transition {
    /// The frame in which it was taken.
    pub frame: Frame,
    /// The game's time in that frame.
    pub time: Nanos,
    /// The machine that made the transition.
    pub machine: MachineId,
    /// What the game calls that machine.
    pub name: Arc<str>,
    /// What the ids refer to.
    pub chart: Arc<Chart>,
    /// The deepest states that it exited, in chart order.
    pub from: Leaves,
    /// The deepest states that it entered, in chart order.
    pub to: Leaves,
    /// What made it.
    pub cause: Cause,
    /// The event that it answered.
    pub event: Option<(EventId, EventKind)>,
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
            (Cause::Load, _) => "a load".to_owned(),
            (Cause::ChartChange, _) => "a change of chart".to_owned(),
            (Cause::Unknown, event) => event.unwrap_or_else(|| "cause not recorded".to_owned()),
            (Cause::Rule(id), event) => {
                let rule = chart.rule(id);
                let guard = rule.guard.as_ref().map(|guard| format!(" [{guard}]")).unwrap_or_default();
                let trigger = event.map_or_else(|| rule.label(), |event| event + &guard);
                if rule.global {
                    format!("{trigger}, a global rule")
                } else {
                    format!("{trigger}, a rule of {}", chart.rule_owner(id))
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

impl fmt::Display for Transition {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (from, to) = (self.places(&self.from), self.places(&self.to));
        write!(f, "{:>6} {:>9.3}s  {}: {from} -> {to}  ({})", self.frame, self.time.as_secs(), self.name, self.why())
    }
}

/// A [`Visitor`] that hands each transition to a closure, in the order in which they began.
pub struct Transitions<F> {
    found: F,
    steps: StepDecoders,
    pending: PendingTransitions,
    /// The leaves of the machine that a snapshot is about to replace.
    replaced: Option<(MachineId, Leaves)>,
}

/// Transitions wait here until those before them are complete, as machines' steps may interleave.
#[derive(Default)]
struct PendingTransitions {
    now: (Frame, Nanos),
    /// Each with whether it is complete.
    list: VecDeque<(Transition, bool)>,
    /// How many have left the list.
    first: usize,
    /// For each machine, the positions of its latest round's transitions, sorted by their candidates.
    open: FxHashMap<MachineId, OpenTransitions>,
}

type OpenTransitions = SmallVec<[(Option<CandidateNo>, usize); 2]>;

impl PendingTransitions {
    /// The transition of a winner of the machine's latest round.
    fn of(&mut self, machine: &Replica, Winner { cause, no, event }: Winner) -> &mut Transition {
        let open = self.open.entry(machine.id).or_default();
        let index = open.binary_search_by_key(&no, |(no, _)| *no).unwrap_or_else(|index| {
            open.insert(index, (no, self.first + self.list.len()));
            let ((frame, time), (from, to)) = (self.now, Default::default());
            let (name, chart) = (Arc::clone(&machine.name), Arc::clone(&machine.chart));
            self.list.push_back((
                Transition { frame, time, machine: machine.id, name, chart, from, to, cause, event },
                false,
            ));
            index
        });
        &mut self.list[open[index].1 - self.first].0
    }

    fn end_round(&mut self, machine: MachineId, found: &mut impl FnMut(Transition)) {
        for (_, position) in self.open.remove(&machine).unwrap_or_default() {
            self.list[position - self.first].1 = true;
        }
        self.hand_over(false, found);
    }

    fn hand_over(&mut self, all: bool, found: &mut impl FnMut(Transition)) {
        while let Some((transition, _)) = self.list.pop_front_if(|(_, is_complete)| all || *is_complete) {
            self.first += 1;
            if !(transition.from.is_empty() && transition.to.is_empty()) {
                found(transition);
            }
        }
    }
}

impl<F: FnMut(Transition)> Transitions<F> {
    /// Calls `found` with each transition.
    pub fn new(found: F) -> Self {
        Self { found, steps: StepDecoders::default(), pending: PendingTransitions::default(), replaced: None }
    }

    fn forget(&mut self, machine: MachineId) {
        self.steps.forget(machine);
        self.pending.end_round(machine, &mut self.found);
    }
}

impl<F: FnMut(Transition)> Visitor for Transitions<F> {
    fn begin_frame(&mut self, frame: Frame, time: Nanos) {
        self.pending.now = (frame, time);
    }

    fn end_frame(&mut self, _: &World) {
        self.pending.open.clear();
        self.pending.hand_over(true, &mut self.found);
    }

    fn replaced(&mut self, machine: &Replica) {
        self.forget(machine.id);
        self.replaced = Some((machine.id, machine.snapshot.leaves(&machine.chart).collect()));
    }

    fn snapshot(&mut self, machine: &Replica, reason: SnapshotReason) {
        let from = self.replaced.take().filter(|(id, _)| *id == machine.id).map(|(_, leaves)| leaves);
        if reason != SnapshotReason::Loaded {
            return;
        }
        let to: Leaves = machine.snapshot.leaves(&machine.chart).collect();
        // Rollback restores a machine in most frames, and mostly to the states that it is in.
        if from.as_ref() != Some(&to) {
            let load = self.pending.of(machine, Winner { cause: Cause::Load, no: None, event: None });
            (load.from, load.to) = (from.unwrap_or_default(), to);
            self.pending.end_round(machine.id, &mut self.found);
        }
    }

    fn lost(&mut self, machine: &Replica, _: Gap) {
        self.forget(machine.id);
    }

    fn destroyed(&mut self, machine: &Replica) {
        self.forget(machine.id);
    }

    #[inline]
    fn record(&mut self, machine: &Replica, record: Record) {
        let Self { found, steps, pending, .. } = self;
        steps.decode(machine, record, |item| match item {
            StepItem::RoundBegan => pending.end_round(machine.id, found),
            StepItem::Won(candidate) => _ = pending.of(machine, candidate.into()),
            StepItem::Exited { state, by } => {
                // Exits come in reverse chart order, so a parent follows a state inside it.
                let from = &mut pending.of(machine, by).from;
                if !from.first().is_some_and(|&last| machine.chart.contains(state, last)) {
                    from.insert(0, state);
                }
            }
            StepItem::Entered { state, by } => {
                let to = &mut pending.of(machine, by).to;
                if to.last().is_some_and(|&last| machine.chart.contains(last, state)) {
                    to.pop();
                }
                to.push(state);
            }
            _ => {}
        });
    }
}
