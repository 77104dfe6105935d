//! What the winners cause in the same step.

use super::route::Bubble;
use super::scratch::{CandidateGoal, OfferedEvent, Scratch};
use super::step::Step;
use crate::memory::EventPlace;
use crate::{Fate, Host, Observer, Record, Waiting, limits};

/// The last rounds before the limit, whose winners name the loop.
const SAMPLED_ROUNDS: usize = 200;

impl<H: Host, O: Observer> Step<'_, H, O> {
    /// Whether any round could follow.
    #[inline(always)]
    pub fn has_chain(&self) -> bool {
        self.writer.chart.features.always || !self.memory().events.is_empty() || !self.is_running()
    }

    #[inline(never)]
    pub fn run_rounds(&mut self, scratch: &mut Scratch) {
        for round in 0..limits::ROUNDS {
            if !self.is_running() {
                return self.drop_waiting();
            }
            let winner = match self.take_always(scratch) {
                None => match self.next_event() {
                    Some(event) => self.take_event(scratch, event),
                    None => return,
                },
                winner => winner,
            };
            if round + SAMPLED_ROUNDS == limits::ROUNDS {
                scratch.cycle.clear();
            } else if round + SAMPLED_ROUNDS > limits::ROUNDS {
                scratch.cycle.extend(winner.and_then(CandidateGoal::rule).filter(|rule| !scratch.cycle.contains(rule)));
            }
        }
        self.cut_off(scratch);
    }

    fn take_always(&mut self, scratch: &mut Scratch) -> Option<CandidateGoal> {
        if self.writer.chart.features.always {
            self.bubble(scratch, 0, Bubble::ALWAYS);
        }
        self.decide(scratch)
    }

    /// The oldest raised event, else the oldest released one, else the earliest that is due.
    fn next_event(&self) -> Option<Waiting> {
        let memory = self.memory();
        let turn = |event: &Waiting| match event.place {
            EventPlace::Raised => Some((0, None)),
            EventPlace::Released { .. } => Some((1, None)),
            EventPlace::Scheduled { due, .. } if due <= memory.now => Some((2, Some(due))),
            _ => None,
        };
        let ready = memory.events.iter().filter_map(|event| Some((turn(event)?, *event)));
        ready.min_by_key(|(turn, _)| *turn).map(|(_, event)| event)
    }

    fn take_event(&mut self, scratch: &mut Scratch, event: Waiting) -> Option<CandidateGoal> {
        scratch.offers.clear();
        scratch.offers.push(OfferedEvent::new(event.id, event.kind, false));
        let reaction = self.offer(scratch, 0);
        let winner = self.decide(scratch);
        self.settle(&scratch.offers[0]);
        winner.or(reaction)
    }

    #[cold]
    fn cut_off(&mut self, scratch: &mut Scratch) {
        let chart = self.writer.chart;
        if !self.is_running() {
            return self.drop_waiting();
        }
        if !chart.features.always && self.next_event().is_none() {
            return;
        }
        self.emit(Record::Looped);
        scratch.cycle.iter().for_each(|&rule| self.emit(Record::Cycle { rule }));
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
