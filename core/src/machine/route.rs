//! An event's way from the leaves to the root, and what becomes of it afterwards.

use super::step::Step;
use super::work::{Cause, Goal, Offer, Work};
use crate::chart::handlers::Topic;
use crate::memory::Place;
use crate::{Answer, EventId, Fate, Host, Observer, Record, StateId, Wait};

/// The answer of a region, with the state that gave it.
type Heard = (Answer, StateId);
const UNHEARD: Heard = (Answer::Ignored, StateId::ROOT);

/// What is bubbling: an offered event, or the nameless one for `always` rules.
#[derive(Clone, Copy)]
pub(super) struct Bubble {
    pub topic: Topic,
    pub event: Option<EventId>,
    pub cause: Cause,
}

impl<H: Host, O: Observer> Step<'_, H, O> {
    #[inline]
    pub fn offer_queued(&mut self, work: &mut Work) {
        let chart = self.scribe.chart;
        if chart.uses.defers {
            let now = self.memory().now;
            self.drop_events(Fate::Expired, |event| match event.place {
                Place::Held { holder, since } => {
                    chart.hold_limit(holder, event.kind).is_some_and(|limit| now - since > limit)
                }
                _ => false,
            });
        }
        work.offers.clear();
        for event in &self.memory().events {
            if let Place::Queued { carried } = event.place {
                work.offers.push(Offer::new(event.id, event.kind, carried));
            }
        }
        for index in 0..work.offers.len() {
            self.offer(work, index);
        }
    }

    /// Routes one of the work's offers. If it meets only reactions, they run at once, and the first is returned.
    #[inline]
    pub fn offer(&mut self, work: &mut Work, index: usize) -> Option<Goal> {
        let chart = self.scribe.chart;
        let Offer { id, kind, .. } = work.offers[index];
        self.emit(Record::Offered { id });
        let first = work.candidates.len();
        let bubble = Bubble { topic: chart.topic(kind), event: Some(id), cause: Cause::Offer(index as u16) };

        let global = if chart.uses.global_events { chart.handlers.global(bubble.topic) } else { None };
        let (answer, state) =
            match global.is_some_and(|global| self.first_of(work, &global.rules, bubble.event, bubble.cause)) {
                true => (Answer::Consumed, StateId::ROOT),
                false => self.bubble(work, 0, bubble),
            };
        work.offers[index].answer = answer;
        match answer {
            Answer::Ignored => {}
            Answer::Pending => self.emit(Record::Held { id, holder: state }),
            Answer::Consumed if work.candidates[first..].iter().all(|taker| taker.domain.is_none()) => {
                work.offers[index].effective = true;
                return self.react(work, first, id);
            }
            Answer::Consumed => {}
        }
        None
    }

    /// Offers to the region in `slot`: its inner regions first, then its states from the deepest up.
    #[inline]
    pub fn bubble(&mut self, work: &mut Work, slot: u16, bubble: Bubble) -> Heard {
        let chart = self.scribe.chart;
        let region = self.scribe.live.slots[usize::from(slot)];
        let mut state = region.tip;
        if chart.is_parallel(state)
            && let heard @ (Answer::Consumed | Answer::Pending, _) = self.bubble_regions(work, state, bubble)
        {
            return heard;
        }
        loop {
            let handler = chart.handlers.nearest(state, bubble.topic);
            let stop = handler.map_or(region.state, |handler| handler.state);
            // The states on the way there have only code. For a host without any, this loop compiles away.
            for _ in chart.row(stop).depth..chart.row(state).depth {
                if let heard @ (Answer::Consumed | Answer::Pending, _) = self.ask_code(work, state, bubble, false) {
                    return heard;
                }
                state = chart.rows.get(state.index()).map_or(state, |row| row.parent);
            }
            if handler.is_some_and(|handler| self.first_of(work, &handler.rules, bubble.event, bubble.cause)) {
                return (Answer::Consumed, stop);
            }
            let heard = self.ask_code(work, stop, bubble, handler.is_some_and(|handler| handler.defer.is_some()));
            if heard.0 != Answer::Ignored || stop == region.state {
                return heard;
            }
            state = chart.row(stop).parent;
        }
    }

    #[inline(never)]
    fn bubble_regions(&mut self, work: &mut Work, parallel: StateId, bubble: Bubble) -> Heard {
        let chart = self.scribe.chart;
        let answers = chart.substates(parallel).map(|region| self.bubble(work, chart.row(region).slot, bubble));
        answers.fold(UNHEARD, |best, heard| if heard.0 > best.0 { heard } else { best })
    }

    #[inline(always)]
    fn ask_code(&mut self, work: &mut Work, state: StateId, bubble: Bubble, defers: bool) -> Heard {
        let Cause::Offer(index) = bubble.cause else { return UNHEARD };
        let answer = self.call(state, bubble.event, |host, cx| host.event(cx));
        let answer = answer.max(if defers { Answer::Pending } else { Answer::Ignored });
        if answer != Answer::Ignored {
            work.offers[usize::from(index)].effective |= answer == Answer::Consumed;
            self.emit(Record::Answered { state, answer });
        }
        (answer, state)
    }

    /// Settles the step's queued events, or keeps those that only lost to timing.
    #[inline]
    pub fn settle_queued(&mut self, work: &Work) {
        let mut behind = false;
        for (index, offer) in work.offers.iter().enumerate() {
            let id = offer.id;
            if offer.effective || offer.answer == Answer::Pending || !(offer.locked || behind && !offer.carried) {
                self.settle(offer);
            } else if !offer.locked {
                self.emit(Record::Kept { id, why: Wait::Behind });
            } else if work.offers[index + 1..]
                .iter()
                .any(|later| later.kind == offer.kind && later.locked && !later.effective)
            {
                self.emit(Record::Settled { id, fate: Fate::Superseded });
            } else {
                self.emit(Record::Kept { id, why: Wait::Lock });
            }
            behind |= offer.moved;
        }
    }

    #[inline]
    pub fn settle(&mut self, offer: &Offer) {
        if offer.answer != Answer::Pending {
            let unused = if offer.answer == Answer::Ignored { Fate::Ignored } else { Fate::Lost };
            self.emit(Record::Settled { id: offer.id, fate: if offer.effective { Fate::Consumed } else { unused } });
        }
    }
}
