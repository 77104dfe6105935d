//! An event's way from the leaves to the root, and what becomes of it afterwards.

use super::scratch::{CandidateGoal, CandidateSource, OfferedEvent, Scratch};
use super::step::Step;
use crate::chart::handlers::HandlerKey;
use crate::chart::logic::RuleLogic;
use crate::def::Semantics;
use crate::memory::EventPlace;
use crate::{Answer, Callback, CandidateNo, Chart, EventId, EventKind, Fate, Host, Observer, Record, StateId, Wait};

/// How the states of one region answered.
#[derive(Clone, Copy)]
pub(super) enum RegionAnswer<'a> {
    Ignored,
    Held(StateId),
    /// By code, which has already run.
    Consumed,
    Taken(CandidateNo, &'a RuleLogic),
}

/// The answer of several regions together, with the holder if it is pending.
type CombinedAnswer = (Answer, StateId);
const IGNORED: CombinedAnswer = (Answer::Ignored, StateId::ROOT);

/// What is bubbling: an offered event, or no event, for `always` rules.
#[derive(Clone, Copy)]
pub(super) struct Bubble {
    key: HandlerKey,
    event: Option<EventId>,
    cause: CandidateSource,
}

impl Bubble {
    pub const ALWAYS: Self = Self { key: HandlerKey::ALWAYS, event: None, cause: CandidateSource::Other };

    /// The event at `index` among the offers.
    #[inline(always)]
    pub fn offer(chart: &Chart, id: EventId, kind: EventKind, index: usize) -> Self {
        Self { key: chart.handler_key(kind), event: Some(id), cause: CandidateSource::Offer(index as u16) }
    }
}

impl<'a, H: Host, O: Observer> Step<'a, H, O> {
    #[inline]
    pub fn offer_queued(&mut self, scratch: &mut Scratch) {
        let chart = self.writer.chart;
        if chart.features.defers {
            let now = self.memory().now;
            self.drop_events(Fate::Expired, |event| match event.place {
                EventPlace::Held { holder, since } => {
                    chart.hold_limit(holder, event.kind).is_some_and(|limit| now - since > limit)
                }
                _ => false,
            });
        }
        for event in &self.memory().events {
            if let EventPlace::Queued { carried } = event.place {
                scratch.offers.push(OfferedEvent::new(event.id, event.kind, carried));
                // The chain takes the others, one at a time.
                if chart.def.semantics == Semantics::Scxml {
                    break;
                }
            }
        }
        for index in 0..scratch.offers.len() {
            self.offer(scratch, index);
        }
    }

    /// Routes one of the step's offers. If it meets only reactions, they run at once, and the first is returned.
    pub fn offer(&mut self, scratch: &mut Scratch, index: usize) -> Option<CandidateGoal> {
        let OfferedEvent { id, kind, .. } = scratch.offers[index];
        self.emit(Record::Offered { id });
        if self.writer.chart.def.semantics == Semantics::Scxml {
            let data = &mut *self.writer.data;
            data.last_fields.clear();
            data.last_fields.extend(data.memory.fields_of(id));
        }
        let (first, bubble) = (scratch.candidates.len(), Bubble::offer(self.writer.chart, id, kind, index));
        let (answer, holder) = match self.ask_globals(bubble) {
            RegionAnswer::Ignored => self.bubble(scratch, 0, bubble),
            taken => self.add_answer(scratch, bubble, taken),
        };
        scratch.offers[index].answer = answer;
        match answer {
            Answer::Ignored => {}
            Answer::Pending => self.emit(Record::Held { id, holder }),
            Answer::Consumed if scratch.candidates[first..].iter().all(|taker| taker.domain.is_none()) => {
                scratch.offers[index].effective = true;
                return self.react(scratch, first, id);
            }
            Answer::Consumed => {}
        }
        None
    }

    #[inline(always)]
    pub fn ask_globals(&mut self, bubble: Bubble) -> RegionAnswer<'a> {
        let chart = self.writer.chart;
        if chart.features.global_events
            && let Some(global) = chart.global_handlers.get(bubble.key)
            && let Some((no, rule)) = self.first_of(&global.rules, bubble.event, bubble.cause)
        {
            return RegionAnswer::Taken(no, rule);
        }
        RegionAnswer::Ignored
    }

    /// Offers to the region in `slot`: its inner regions first, then its own states.
    pub fn bubble(&mut self, scratch: &mut Scratch, slot: u16, bubble: Bubble) -> CombinedAnswer {
        let chart = self.writer.chart;
        let (top, innermost) =
            (self.writer.data.slots[usize::from(slot)].state, self.writer.data.innermost(chart, slot));
        if chart.is_parallel(innermost) {
            let answers = chart.substates(innermost).map(|inner| self.bubble(scratch, chart.row(inner).slot, bubble));
            let best = answers.fold(IGNORED, |best, outcome| if outcome.0 > best.0 { outcome } else { best });
            if best != IGNORED {
                return best;
            }
        }
        let region_answer = self.ask_states(innermost, top, bubble);
        self.add_answer(scratch, bubble, region_answer)
    }

    /// Notes a region's answer in its offer, or as a candidate.
    #[inline(always)]
    pub fn add_answer(
        &mut self,
        scratch: &mut Scratch,
        bubble: Bubble,
        region_answer: RegionAnswer<'_>,
    ) -> CombinedAnswer {
        match (region_answer, bubble.cause) {
            (RegionAnswer::Ignored, _) => return IGNORED,
            (RegionAnswer::Held(holder), _) => return (Answer::Pending, holder),
            (RegionAnswer::Taken(no, rule), cause) => self.add(scratch, no, rule, cause),
            (RegionAnswer::Consumed, CandidateSource::Offer(index)) => {
                scratch.offers[usize::from(index)].effective = true
            }
            (RegionAnswer::Consumed, _) => {}
        }
        (Answer::Consumed, StateId::ROOT)
    }

    /// Asks the states of one region, from the deepest up.
    #[inline(always)]
    pub fn ask_states(&mut self, mut state: StateId, top: StateId, bubble: Bubble) -> RegionAnswer<'a> {
        let chart = self.writer.chart;
        loop {
            let handler = chart.logic[state.index()].handlers.get(bubble.key);
            if let Some(handler) = handler
                && let Some((no, rule)) = self.first_of(&handler.rules, bubble.event, bubble.cause)
            {
                return RegionAnswer::Taken(no, rule);
            }
            match self.ask_code(state, bubble.event, handler.is_some_and(|handler| handler.defer.is_some())) {
                RegionAnswer::Ignored if state != top => state = chart.row(state).parent,
                region_answer => return region_answer,
            }
        }
    }

    #[inline(always)]
    fn ask_code(&mut self, state: StateId, event: Option<EventId>, defers: bool) -> RegionAnswer<'a> {
        if event.is_none() {
            return RegionAnswer::Ignored;
        }
        let answer = self.call(state, Callback::Event, event, |host, cx| {
            let answer = host.event(cx);
            if answer != Answer::Ignored {
                cx.record_origin();
            }
            answer
        });
        let (answer, region_answer) = match answer {
            Answer::Consumed => (Answer::Consumed, RegionAnswer::Consumed),
            Answer::Ignored if !defers => return RegionAnswer::Ignored,
            Answer::Ignored | Answer::Pending => (Answer::Pending, RegionAnswer::Held(state)),
        };
        self.emit(Record::Answered { state, answer });
        region_answer
    }

    /// Settles the step's queued events, or keeps those that only lost to timing.
    #[inline]
    pub fn settle_queued(&mut self, scratch: &Scratch) {
        let mut behind = false;
        for (index, offer) in scratch.offers.iter().enumerate() {
            let id = offer.id;
            if offer.effective || offer.answer == Answer::Pending || !(offer.locked || behind && !offer.carried) {
                self.settle(offer);
            } else if !offer.locked {
                self.emit(Record::Kept { id, why: Wait::Behind });
            } else if scratch.offers[index + 1..]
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
    pub fn settle(&mut self, offer: &OfferedEvent) {
        if offer.answer != Answer::Pending {
            let unused = if offer.answer == Answer::Ignored { Fate::Ignored } else { Fate::Lost };
            self.emit(Record::Settled { id: offer.id, fate: if offer.effective { Fate::Consumed } else { unused } });
        }
    }
}
