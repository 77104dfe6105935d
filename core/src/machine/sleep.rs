//! Most ticks of most machines change nothing. A machine that can tell so beforehand sleeps through
//! their steps: until a time, or until a variable crosses a number that an active guard compares it with.

use super::step::Step;
use crate::chart::logic::Watch;
use crate::chart::routes::RoutesFrom;
use crate::memory::Place;
use crate::{Host, Nanos, Observer, RuleId, Value};

/// The values of a variable for which every active guard keeps its answer.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Band {
    low: f64,
    high: f64,
}

impl Band {
    pub const ALL: Self = Self { low: f64::NEG_INFINITY, high: f64::INFINITY };

    #[inline]
    pub fn holds(self, value: Value) -> bool {
        self.low <= value.as_f64() && value.as_f64() <= self.high
    }

    /// Keeps only the values on the same side of `edge` as `value`.
    fn narrow(&mut self, value: f64, edge: f64) {
        if edge < value {
            self.low = self.low.max(edge.next_up());
        } else if edge > value {
            self.high = self.high.min(edge.next_down());
        } else {
            *self = Self { low: value, high: value };
        }
    }
}

impl<H: Host, O: Observer> Step<'_, H, O> {
    /// After a step, works out until when the next ones would do nothing and record nothing.
    pub fn doze(&mut self) {
        self.scribe.live.wake = self.next_stir().unwrap_or(Nanos::ZERO);
        let (chart, live) = (self.scribe.chart, &mut *self.scribe.live);
        live.used = live.slots.iter().rposition(|slot| slot.occupant().is_some()).map_or(0, |last| last as u16 + 1);
        let alone = live.is_asleep() && live.memory.events.is_empty();
        live.routes = if alone { chart.routes.from(live.tip(chart, 0)) } else { RoutesFrom::NOWHERE };
    }

    /// Nothing if the very next step may have work to do.
    fn next_stir(&mut self) -> Option<Nanos> {
        let (chart, live) = (self.scribe.chart, &*self.scribe.live);
        if !self.is_running()
            || !live.memory.requests.is_empty()
            || chart.uses.restless && live.walk(chart).any(|slot| chart.logic[slot.state.index()].watch.restless)
        {
            return None;
        }
        let mut wake = Nanos(u64::MAX);
        for event in &live.memory.events {
            wake = wake.min(match event.place {
                Place::Scheduled { due, .. } => due,
                Place::Held { holder, since } => {
                    chart.hold_limit(holder, event.kind).map_or(wake, |limit| since + limit)
                }
                Place::Queued { .. } | Place::Raised | Place::Released { .. } => return None,
            });
        }

        if !chart.uses.watches {
            return Some(wake);
        }
        self.scribe.live.bands.fill(Band::ALL);
        let mut index = 0;
        while let Some(&slot) = self.scribe.live.slots.get(index) {
            let logic = &chart.logic[slot.state.index()];
            self.keep_watch(&logic.watch)?;
            let timer = logic.timers.get(slot.spent.trailing_ones() as usize);
            wake = timer.map_or(wake, |timer| wake.min(slot.since + timer.delay));
            index = chart.row(slot.state).next_slot.into();
        }
        Some(wake)
    }

    fn keep_watch(&mut self, watch: &Watch) -> Option<()> {
        let live = &mut *self.scribe.live;
        for &(var, edge) in &watch.edges {
            live.bands[var.index()].narrow(live.memory.vars[var.index()].as_f64(), edge);
        }
        let stirs =
            |&rule: &RuleId| self.passes(&self.scribe.chart.rules[rule.index()], None) && !self.is_satisfied(rule);
        (!watch.rules.iter().any(stirs)).then_some(())
    }
}
