//! Input buffers: a sent event that had no effect stays queued for a while.

use super::step::Step;
use crate::memory::EventPlace;
use crate::{Fate, Host, Observer, Record, Waiting};

impl<H: Host, O: Observer> Step<'_, H, O> {
    /// Before a step's offers, drops the buffered events that are too old or have been replaced.
    #[inline(never)]
    pub fn prune_buffers(&mut self) {
        let mut index = 0;
        while let Some(&event) = self.memory().events.get(index) {
            match self.buffered_fate(event, &self.memory().events[index + 1..]) {
                Some(fate) => self.emit(Record::Settled { id: event.id, fate }),
                None => index += 1,
            }
        }
    }

    /// An event that has not been offered yet always gets its first offer, however long the frame.
    fn buffered_fate(&self, event: Waiting, later: &[Waiting]) -> Option<Fate> {
        let limit = self
            .writer
            .chart
            .buffer_limit(event.kind)
            .filter(|_| event.place == EventPlace::Queued { carried: true })?;
        if self.memory().now - event.born > limit {
            return Some(Fate::Expired);
        }
        let is_newer = |other: &Waiting| other.kind == event.kind && matches!(other.place, EventPlace::Queued { .. });
        later.iter().any(is_newer).then_some(Fate::Superseded)
    }
}
