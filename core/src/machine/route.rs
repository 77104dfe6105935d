//! An event's way from the leaves to the root, and what becomes of it afterwards.

use super::step::Step;
use super::work::{Cause, Goal, Offer, Work};
use crate::chart::handlers::Topic;
use crate::chart::logic::RuleLogic;
use crate::memory::Place;
use crate::{Answer, CandidateNo, Chart, EventId, EventKind, Fate, Host, Observer, Record, StateId, Wait};

/// How the states of one region answered.
#[derive(Clone, Copy)]
pub(super) enum Heard<'a> {
    Ignored,
    Held(StateId),
    /// With its effect already had.
    Consumed,
    Taken(CandidateNo, &'a RuleLogic),
}

/// The answer of several regions together, with the holder if it is pending.
type Outcome = (Answer, StateId);
const UNHEARD: Outcome = (Answer::Ignored, StateId::ROOT);

/// What is bubbling: an offered event, or the nameless one for `always` rules.
#[derive(Clone, Copy)]
pub(super) struct Bubble {
    topic: Topic,
    event: Option<EventId>,
    cause: Cause,
}

impl Bubble {
    pub const ALWAYS: Self = Self { topic: Topic::ALWAYS, event: None, cause: Cause::Other };

    /// The event at `index` among the offers.
    #[inline(always)]
    pub fn offer(chart: &Chart, id: EventId, kind: EventKind, index: usize) -> Self {
        Self { topic: chart.topic(kind), event: Some(id), cause: Cause::Offer(index as u16) }
    }
}

impl<'a, H: Host, O: Observer> Step<'a, H, O> {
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
    pub fn offer(&mut self, work: &mut Work, index: usize) -> Option<Goal> {
        let Offer { id, kind, .. } = work.offers[index];
        self.emit(Record::Offered { id });
        let (first, bubble) = (work.candidates.len(), Bubble::offer(self.scribe.chart, id, kind, index));
        let outcome = match self.ask_globals(bubble) {
            Heard::Ignored => self.bubble(work, 0, bubble),
            taken => self.note(work, bubble, taken),
        };
        self.answer(work, index, first, outcome)
    }

    /// Ends an offer, whose candidates are those from `first` on.
    #[inline]
    pub fn answer(&mut self, work: &mut Work, index: usize, first: usize, (answer, holder): Outcome) -> Option<Goal> {
        let id = work.offers[index].id;
        work.offers[index].answer = answer;
        match answer {
            Answer::Ignored => {}
            Answer::Pending => self.emit(Record::Held { id, holder }),
            Answer::Consumed if work.candidates[first..].iter().all(|taker| taker.domain.is_none()) => {
                work.offers[index].effective = true;
                return self.react(work, first, id);
            }
            Answer::Consumed => {}
        }
        None
    }

    #[inline(always)]
    pub fn ask_globals(&mut self, bubble: Bubble) -> Heard<'a> {
        let chart = self.scribe.chart;
        if chart.uses.global_events
            && let Some(global) = chart.global_handlers.get(bubble.topic)
            && let Some((no, rule)) = self.first_of(&global.rules, bubble.event, bubble.cause)
        {
            return Heard::Taken(no, rule);
        }
        Heard::Ignored
    }

    /// Offers to the region in `slot`: its inner regions first, then its own states.
    pub fn bubble(&mut self, work: &mut Work, slot: u16, bubble: Bubble) -> Outcome {
        let chart = self.scribe.chart;
        let (top, tip) = (self.scribe.live.slots[usize::from(slot)].state, self.scribe.live.tip(chart, slot));
        if chart.is_parallel(tip) {
            let answers = chart.substates(tip).map(|inner| self.bubble(work, chart.row(inner).slot, bubble));
            let best = answers.fold(UNHEARD, |best, outcome| if outcome.0 > best.0 { outcome } else { best });
            if best != UNHEARD {
                return best;
            }
        }
        let heard = self.climb(tip, top, bubble);
        self.note(work, bubble, heard)
    }

    /// Puts a region's answer on the lists.
    #[inline(always)]
    pub fn note(&mut self, work: &mut Work, bubble: Bubble, heard: Heard<'_>) -> Outcome {
        match (heard, bubble.cause) {
            (Heard::Ignored, _) => return UNHEARD,
            (Heard::Held(holder), _) => return (Answer::Pending, holder),
            (Heard::Taken(no, rule), cause) => self.add(work, no, rule, cause),
            (Heard::Consumed, Cause::Offer(index)) => work.offers[usize::from(index)].effective = true,
            (Heard::Consumed, _) => {}
        }
        (Answer::Consumed, StateId::ROOT)
    }

    /// Asks the states of one region, from the deepest up.
    #[inline(always)]
    pub fn climb(&mut self, mut state: StateId, top: StateId, bubble: Bubble) -> Heard<'a> {
        let chart = self.scribe.chart;
        loop {
            let handler = chart.logic[state.index()].handlers.get(bubble.topic);
            if let Some(handler) = handler
                && let Some((no, rule)) = self.first_of(&handler.rules, bubble.event, bubble.cause)
            {
                return Heard::Taken(no, rule);
            }
            match self.ask_code(state, bubble.event, handler.is_some_and(|handler| handler.defer.is_some())) {
                Heard::Ignored if state != top => state = chart.row(state).parent,
                heard => return heard,
            }
        }
    }

    /// Asks this many states, from `state` up, which have only code.
    #[inline(always)]
    pub fn pass(&mut self, mut state: StateId, count: u8, event: Option<EventId>) -> Heard<'a> {
        // Nothing here can panic, so for a host that answers no events it all compiles away.
        for _ in 0..count {
            match self.ask_code(state, event, false) {
                Heard::Ignored => state = self.scribe.chart.rows.get(state.index()).map_or(state, |row| row.parent),
                heard => return heard,
            }
        }
        Heard::Ignored
    }

    #[inline(always)]
    fn ask_code(&mut self, state: StateId, event: Option<EventId>, defers: bool) -> Heard<'a> {
        if event.is_none() {
            return Heard::Ignored;
        }
        let answer = self.call(state, event, |host, cx| host.event(cx));
        let (answer, heard) = match answer {
            Answer::Consumed => (Answer::Consumed, Heard::Consumed),
            Answer::Ignored if !defers => return Heard::Ignored,
            Answer::Ignored | Answer::Pending => (Answer::Pending, Heard::Held(state)),
        };
        self.emit(Record::Answered { state, answer });
        heard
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
