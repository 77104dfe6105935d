//! What the winners cause in the same step.

use super::route::Bubble;
use super::step::Step;
use super::work::{Goal, Offer, Work};
use crate::memory::Place;
use crate::{Fate, Host, Observer, Record, Waiting, limits};

/// The last rounds before the limit, whose winners name the loop.
const WATCHED_ROUNDS: usize = 200;

impl<H: Host, O: Observer> Step<'_, H, O> {
    /// Whether any round could follow.
    #[inline(always)]
    pub fn has_chain(&self) -> bool {
        self.scribe.chart.uses.always || !self.memory().events.is_empty() || !self.is_running()
    }

    #[inline(never)]
    pub fn run_rounds(&mut self, work: &mut Work) {
        for round in 0..limits::ROUNDS {
            if !self.is_running() {
                return self.abandon();
            }
            let winner = match self.take_always(work) {
                None => match self.next_event() {
                    Some(event) => self.take_event(work, event),
                    None => return,
                },
                winner => winner,
            };
            if round + WATCHED_ROUNDS == limits::ROUNDS {
                work.cycle.clear();
            } else if round + WATCHED_ROUNDS > limits::ROUNDS {
                work.cycle.extend(winner.and_then(Goal::rule).filter(|rule| !work.cycle.contains(rule)));
            }
        }
        self.cut_off(work);
    }

    fn take_always(&mut self, work: &mut Work) -> Option<Goal> {
        if self.scribe.chart.uses.always {
            self.bubble(work, 0, Bubble::ALWAYS);
        }
        self.decide(work)
    }

    /// The oldest raised event, else the oldest released one, else the earliest that is due.
    fn next_event(&self) -> Option<Waiting> {
        let memory = self.memory();
        let turn = |event: &Waiting| match event.place {
            Place::Raised => Some((0, None)),
            Place::Released { .. } => Some((1, None)),
            Place::Scheduled { due, .. } if due <= memory.now => Some((2, Some(due))),
            _ => None,
        };
        let ready = memory.events.iter().filter_map(|event| Some((turn(event)?, *event)));
        ready.min_by_key(|(turn, _)| *turn).map(|(_, event)| event)
    }

    fn take_event(&mut self, work: &mut Work, event: Waiting) -> Option<Goal> {
        work.offers.clear();
        work.offers.push(Offer::new(event.id, event.kind, false));
        let reaction = self.offer(work, 0);
        let winner = self.decide(work);
        self.settle(&work.offers[0]);
        winner.or(reaction)
    }

    #[cold]
    fn cut_off(&mut self, work: &mut Work) {
        let chart = self.scribe.chart;
        if !self.is_running() {
            return self.abandon();
        }
        if !chart.uses.always && self.next_event().is_none() {
            return;
        }
        self.emit(Record::Looped);
        work.cycle.iter().for_each(|&rule| self.emit(Record::Cycle { rule }));
        self.drop_events(Fate::Looped, |event| event.place == Place::Raised);
        let first = self.scribe.live.cycle.is_none();
        self.scribe.live.cycle.get_or_insert_default().clone_from(&work.cycle);
        // A loop usually comes back every frame, and would flood the log.
        if first {
            log::warn!(
                "{}: a chain was cut off after {} rounds of: {}",
                chart.name(),
                limits::ROUNDS,
                chart.describe_cycle(&work.cycle)
            );
        }
    }
}
