//! By how much a press missed: how much later its way would have been free.

use statescope_core::memory::EventPlace;
use statescope_core::{Fate, Nanos, RuleId, StateId};
use statescope_trace::Frame;

use super::index::{EventLife, Occurrence};
use super::{Clause, Question};
use crate::Outcome;
use crate::report::FrameReport;

/// A press that is further off than this many frames did not narrowly miss.
const MOST_FRAMES: i64 = 120;

impl Question<'_> {
    fn clock(&self, frame: Frame) -> Option<Nanos> {
        Some(self.index.report(frame)?.machine.snapshot.memory.now())
    }

    /// For an event that expired: how much longer it would have had to last for this rule.
    pub(super) fn expiry_margin(&self, rule: RuleId, life: &EventLife) -> Option<Clause> {
        let expired = Some(life.last()).filter(|_| life.outcome == Outcome::Settled(Fate::Expired))?;
        let event = *self.index.report(expired)?.before.memory.event(life.id)?;
        let (chance, since, limit) = match event.place {
            EventPlace::Held { holder, since } => (
                self.index.next(Occurrence::Exited(holder), expired.plus(-1))?,
                since,
                self.chart.hold_limit(holder, life.kind)?,
            ),
            // A buffered event is offered in the step after the state's entry.
            _ => {
                let entry = self.index.next(Occurrence::Entered(self.chart.rule(rule).source), expired.plus(-2))?;
                (entry.plus(1), event.born, self.chart.buffer_limit(life.kind)?)
            }
        };
        let margin = self.clock(chance).filter(|_| chance <= expired.plus(MOST_FRAMES))? - since - limit;
        Some((
            format!("it missed its next offer, in frame {chance}, by {margin}"),
            Some(self.link("its next offer", chance, None)),
        ))
    }

    /// For a rule that a lock stopped: how much later the lock ended.
    pub(super) fn lock_margin(&self, report: &FrameReport, locked: StateId) -> Option<Clause> {
        let exit = self.index.next(Occurrence::Exited(locked), report.frame.plus(-1));
        let frames = (1..=MOST_FRAMES).map(|ahead| report.frame.plus(ahead));
        let mut frames =
            frames.take_while(|&frame| exit.is_none_or(|exit| frame <= exit) && self.trace.frames().contains(&frame));
        let is_free = |frame| {
            self.index
                .report(frame)
                .and_then(|report| report.lock_now(locked))
                .is_some_and(|lock| lock.holds == Some(false))
        };
        let (end, words) = frames.find_map(|frame| match exit {
            Some(exit) if exit == frame => Some((frame, format!("{} exited", self.name(locked)))),
            _ => is_free(frame).then(|| (frame, "the lock ended".to_owned())),
        })?;
        let margin = self.clock(end)? - report.machine.snapshot.memory.now();
        Some((format!("{words} {margin} later, in frame {end}"), Some(self.link(words, end, None))))
    }
}
