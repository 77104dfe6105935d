//! An event's way from the leaves to the root, and what becomes of it afterwards.

use super::scratch::{CandidateGoal, CandidateSource, OfferedEvent, Scratch};
use super::step::Step;
use crate::chart::handlers::HandlerKey;
use crate::def::Semantics;
use crate::host::StateHook;
use crate::memory::EventPlace;
use crate::order::Router;
use crate::{Answer, Callback, Chart, EventId, EventKind, Fate, Host, Observer, Origin, Record, RuleId, StateId, Wait};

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

impl<H: Host, O: Observer> Step<'_, H, O> {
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
        if chart.features.buffers {
            self.prune_buffers();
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
        self.offered = Some(id);
        if self.writer.chart.def.semantics == Semantics::Scxml {
            let data = &mut *self.writer.data;
            data.last_event = Some(kind);
            data.last_fields.clear();
            data.last_fields.extend(data.memory.fields_of(id));
        }
        let (first, bubble) = (scratch.candidates.len(), Bubble::offer(self.writer.chart, id, kind, index));
        let (answer, holder) = self.bubble(scratch, bubble);
        scratch.offers[index].answer = answer;
        match answer {
            Answer::Ignored => {}
            Answer::Pending => self.emit(Record::Held { id, holder: holder.unwrap_or(StateId::ROOT) }),
            Answer::Consumed if scratch.candidates[first..].iter().all(|taker| taker.domain.is_none()) => {
                scratch.offers[index].effective = true;
                return self.react(scratch, first, id);
            }
            Answer::Consumed => {}
        }
        None
    }

    /// Asks the global rules, and then the states. Returns their answer, and the first state that wants to hold the event.
    #[inline]
    pub fn bubble(&mut self, scratch: &mut Scratch, bubble: Bubble) -> (Answer, Option<StateId>) {
        let chart = self.writer.chart;
        let mut router = StepRouter { step: self, scratch, bubble, holder: None };
        let global = chart.features.global_events.then(|| chart.global_handlers.get(bubble.key)).flatten();
        if global.is_some_and(|global| router.try_rules(&global.rules)) {
            return (Answer::Consumed, None);
        }
        (chart.bubble(StateId::ROOT, &mut router), router.holder)
    }

    /// Settles the step's queued events, or keeps those that only lost to timing.
    #[inline]
    pub fn settle_queued(&mut self, scratch: &Scratch) {
        let mut behind = false;
        for (index, offer) in scratch.offers.iter().enumerate() {
            let id = offer.id;
            if self.is_for_buffer(offer) {
                // If a newer one took effect, this press is not owed as well.
                let is_replaced = scratch.offers[index + 1..].iter().any(|later| later.kind == offer.kind);
                self.emit(if is_replaced {
                    Record::Settled { id, fate: Fate::Superseded }
                } else {
                    Record::Kept { id, why: Wait::Buffer }
                });
            } else if offer.effective || offer.answer == Answer::Pending || !(offer.locked || behind && !offer.carried)
            {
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

    /// Whether a sent event had no effect, and has an input buffer.
    #[inline]
    pub fn is_for_buffer(&self, offer: &OfferedEvent) -> bool {
        !offer.effective && offer.answer != Answer::Pending && self.writer.chart.buffer_limit(offer.kind).is_some()
    }

    #[inline]
    pub fn settle(&mut self, offer: &OfferedEvent) {
        if offer.answer != Answer::Pending {
            let unused = if offer.answer == Answer::Ignored { Fate::Ignored } else { Fate::Lost };
            self.emit(Record::Settled { id: offer.id, fate: if offer.effective { Fate::Consumed } else { unused } });
        }
    }
}

struct StepRouter<'r, 'a, H, O> {
    step: &'r mut Step<'a, H, O>,
    scratch: &'r mut Scratch,
    bubble: Bubble,
    holder: Option<StateId>,
}

impl<H: Host, O: Observer> StepRouter<'_, '_, H, O> {
    /// Makes the first rule whose guard holds a candidate. Returns whether there was one.
    #[inline(always)]
    fn try_rules(&mut self, rules: &[RuleId]) -> bool {
        let Bubble { event, cause, .. } = self.bubble;
        let Some((no, rule)) = self.step.first_of(rules, event, cause) else { return false };
        self.step.add(self.scratch, no, rule, cause);
        true
    }
}

impl<H: Host, O: Observer> Router for StepRouter<'_, '_, H, O> {
    #[inline(always)]
    fn innermost(&self, top: StateId) -> StateId {
        let chart = self.step.writer.chart;
        self.step.writer.data.innermost(chart, chart.row(top).slot)
    }

    #[inline(always)]
    fn ask(&mut self, state: StateId) -> Answer {
        let handler = self.step.writer.chart.logic[state.index()].handlers.get(self.bubble.key);
        if handler.is_some_and(|handler| self.try_rules(&handler.rules)) {
            return Answer::Consumed;
        }
        let CandidateSource::Offer(index) = self.bubble.cause else { return Answer::Ignored };
        let answer = self.step.call_hook(state, StateHook::Event, self.bubble.event, |host, cx| host.event(cx));
        let answer = match answer.unwrap_or(Answer::Ignored) {
            Answer::Ignored if handler.is_some_and(|handler| handler.defer.is_some()) => Answer::Pending,
            Answer::Ignored => return Answer::Ignored,
            answer => {
                self.step.emit(Record::By { origin: Origin::Code(state, Callback::Event) });
                answer
            }
        };
        self.step.emit(Record::Answered { state, answer });
        if answer == Answer::Consumed {
            self.scratch.offers[usize::from(index)].effective = true;
        } else {
            self.holder.get_or_insert(state);
        }
        answer
    }
}
