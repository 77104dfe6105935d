//! The usual dispatch has one event on one route, and at most one candidate, with nothing to
//! arbitrate. It is carried in local variables for as long as that stays so, and else put on the lists.

use super::route::{Bubble, Heard};
use super::step::Step;
use super::work::{Offer, Work};
use crate::chart::logic::Motion;
use crate::{EventId, EventKind, Fate, Host, Observer, Record};

impl<H: Host, O: Observer> Step<'_, H, O> {
    /// Takes a step, given the event that was queued last.
    #[inline(always)]
    pub fn run_for(&mut self, id: EventId, kind: EventKind) {
        let (chart, root) = (self.scribe.chart, self.scribe.live.slots[0]);
        if self.memory().events.len() > 1 || chart.uses.regions && chart.is_parallel(root.tip) {
            return self.apart(|step| step.run());
        }
        self.emit(Record::Offered { id });
        let bubble = Bubble::offer(chart, id, kind, 0);
        let mut heard = match self.ask_globals(bubble) {
            Heard::Ignored => self.climb(root, bubble),
            taken => taken,
        };
        if let Heard::Taken(no, rule) = heard {
            if rule.motion == Motion::Stay {
                self.emit(Record::Won { no });
                self.act(&rule.actions, rule.source, Some(id));
                heard = Heard::Consumed;
            } else if rule.direct && !self.has_rivals() {
                self.emit(Record::Won { no });
                self.hop_directly(rule, Some(id));
                return self.conclude(id, Fate::Consumed);
            }
        }
        match heard {
            Heard::Consumed if !self.has_rivals() => self.conclude(id, Fate::Consumed),
            Heard::Ignored if !self.has_rivals() => self.conclude(id, Fate::Ignored),
            _ => self.apart(move |step| step.enlist(Offer::new(id, kind, false), heard)),
        }
    }

    #[inline(always)]
    fn has_rivals(&self) -> bool {
        self.scribe.chart.uses.polls || !self.memory().requests.is_empty()
    }

    #[inline(always)]
    fn conclude(&mut self, id: EventId, fate: Fate) {
        self.emit(Record::Settled { id, fate });
        if self.has_chain() {
            self.apart(|step| Work::lend(|work| step.run_rounds(work)));
        }
    }

    fn enlist(&mut self, offer: Offer, heard: Heard<'_>) {
        Work::lend(|work| {
            work.offers.push(offer);
            let answer = self.note(work, Bubble::offer(self.scribe.chart, offer.id, offer.kind, 0), heard);
            self.answer(work, 0, 0, answer);
            self.run_after_offers(work);
        });
    }
}
