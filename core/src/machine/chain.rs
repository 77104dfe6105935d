//! What the winners cause in the same step.

use super::route::Bubble;
use super::scratch::{CandidateGoal, OfferedEvent, Scratch};
use super::step::Step;
use crate::def::Semantics;
use crate::memory::EventPlace;
use crate::{Fate, Host, Nanos, Observer, Record, Wait, Waiting, limits};

/// The last rounds before the limit, whose winners name the loop.
const SAMPLED_ROUNDS: usize = 200;

/// What gets a round of the chain when no `always` rule does.
enum ChainInput {
    Event(Waiting),
    /// The timers that fell due at this time.
    Timers(Nanos),
}

impl<H: Host, O: Observer> Step<'_, H, O> {
    /// Whether any round could follow.
    #[inline(always)]
    pub fn has_chain(&self, scratch: &Scratch) -> bool {
        let has_work = self.writer.chart.features.always || !self.memory().events.is_empty();
        has_work || scratch.timers.has_more() || !self.is_running()
    }

    #[inline(never)]
    pub fn run_rounds(&mut self, scratch: &mut Scratch) {
        let mut tries_always = self.writer.chart.features.always;
        // A loop takes no time and no input from the game, so either begins the count of rounds again.
        let (mut round, mut restarts, mut latest_due) = (0, 0, None);
        while round < limits::ROUNDS {
            if !self.is_running() {
                return self.drop_waiting();
            }
            let mut winner = None;
            if tries_always {
                (winner, tries_always) = self.take_always(scratch);
            }
            if winner.is_none() {
                let Some(input) = self.next_input(scratch) else { return };
                let (due, is_queued) = match input {
                    ChainInput::Timers(due)
                    | ChainInput::Event(Waiting { place: EventPlace::Scheduled { due, .. }, .. }) => (Some(due), false),
                    ChainInput::Event(event) => (None, matches!(event.place, EventPlace::Queued { .. })),
                };
                if is_queued || due > latest_due {
                    if restarts == limits::ROUNDS {
                        return;
                    }
                    (round, restarts, latest_due) = (0, restarts + 1, latest_due.max(due));
                }
                self.early = match (due, &input) {
                    (Some(due), _) => self.early_for(due),
                    (None, ChainInput::Event(Waiting { place: EventPlace::Raised, .. })) => self.early,
                    // The game's input counts from the frame that takes it.
                    (None, _) => Nanos::ZERO,
                };
                winner = match input {
                    ChainInput::Event(event) => self.take_event(scratch, event),
                    ChainInput::Timers(due) => self.take_timers(scratch, due),
                };
                tries_always = self.writer.chart.features.always;
            }
            if round + SAMPLED_ROUNDS == limits::ROUNDS {
                scratch.cycle.clear();
            } else if round + SAMPLED_ROUNDS > limits::ROUNDS {
                scratch.cycle.extend(winner.and_then(CandidateGoal::rule).filter(|rule| !scratch.cycle.contains(rule)));
            }
            round += 1;
        }
        self.cut_off(scratch);
    }

    /// Returns the first winner, and whether the round changed the active states or a variable.
    /// If it did not, the same rules would only win again.
    fn take_always(&mut self, scratch: &mut Scratch) -> (Option<CandidateGoal>, bool) {
        self.bubble(scratch, Bubble::ALWAYS);
        if scratch.candidates.is_empty() {
            return (None, false);
        }
        scratch.states_before.clear();
        scratch.states_before.extend(self.writer.data.slots.iter().map(|slot| slot.state));
        scratch.vars_before.clear();
        scratch.vars_before.extend_from_slice(&self.memory().vars);
        let winner = self.decide(scratch);
        let same_states = self.writer.data.slots.iter().map(|slot| &slot.state).eq(&scratch.states_before);
        (winner, !same_states || self.memory().vars[..] != scratch.vars_before)
    }

    /// The oldest raised event, else the oldest released one, else in SCXML the oldest queued one,
    /// else whatever fell due first.
    fn next_input(&self, scratch: &Scratch) -> Option<ChainInput> {
        let memory = self.memory();
        let takes_queued = self.writer.chart.def.semantics == Semantics::Scxml;
        let turn = |event: &Waiting| match event.place {
            EventPlace::Raised => Some((0, None)),
            EventPlace::Released { .. } => Some((1, None)),
            EventPlace::Queued { .. } if takes_queued && event.id < scratch.first_new_event => Some((2, None)),
            EventPlace::Scheduled { due, .. } if due <= memory.now => Some((3, Some(due))),
            _ => None,
        };
        let ready = memory.events.iter().filter_map(|event| Some((turn(event)?, *event)));
        match ready.min_by_key(|(turn, _)| *turn) {
            Some(((_, None), event)) => Some(ChainInput::Event(event)),
            Some(((_, due), event)) => {
                Some(self.next_timers(scratch, due).map_or(ChainInput::Event(event), ChainInput::Timers))
            }
            None => self.next_timers(scratch, None).map(ChainInput::Timers),
        }
    }

    fn take_event(&mut self, scratch: &mut Scratch, event: Waiting) -> Option<CandidateGoal> {
        scratch.offers.clear();
        scratch.offers.push(OfferedEvent::new(event.id, event.kind, false));
        let reaction = self.offer(scratch, 0);
        let winner = self.decide(scratch);
        if matches!(event.place, EventPlace::Released { .. }) && self.is_for_buffer(&scratch.offers[0]) {
            self.emit(Record::Kept { id: event.id, why: Wait::Buffer });
        } else {
            self.settle(&scratch.offers[0]);
        }
        winner.or(reaction)
    }

    #[cold]
    fn cut_off(&mut self, scratch: &mut Scratch) {
        let chart = self.writer.chart;
        if !self.is_running() {
            return self.drop_waiting();
        }
        if !chart.features.always && self.next_input(scratch).is_none() {
            return;
        }
        self.emit(Record::Looped);
        for &rule in &scratch.cycle {
            self.emit(Record::Cycle { rule });
        }
        self.drop_events(Fate::Looped, |event| event.place == EventPlace::Raised);
        let first = self.writer.data.cycle.is_none();
        self.writer.data.cycle.get_or_insert_default().clone_from(&scratch.cycle);
        // A loop usually comes back every frame, and would flood the log.
        if first {
            log::warn!(
                "{}: a chain was cut off after {} rounds of: {}",
                chart.name(),
                limits::ROUNDS,
                chart.describe_cycle(&scratch.cycle)
            );
        }
    }
}
