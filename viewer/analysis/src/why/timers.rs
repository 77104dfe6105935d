//! What restarted a timer, and what seemed to and did not.

use statescope_core::def::Trigger;
use statescope_core::{Nanos, StateId};
use statescope_trace::Frame;

use super::index::Occurrence;
use super::present::StateChange;
use super::{Clause, Question, Reason, ReasonKind};

impl Question<'_> {
    /// A timer of `state` that is not due, with the entry that restarted it if one did.
    pub(super) fn timer_not_due(&self, state: StateId, elapsed: Nanos, delay: Nanos) -> Reason {
        let text = format!("{} has been active for {elapsed} of its timer's {delay}", self.name(state));
        let Some(entry) = self.last_state_change(Occurrence::Entered(state), self.frame) else {
            return Reason::new(ReasonKind::NotDue, text);
        };
        let frame = entry.report.frame;
        if entry.round().exit_of(state).is_none() {
            return Reason::new(ReasonKind::NotDue, text).and_maybe(self.slow_clock(frame, elapsed));
        }
        let exits = self.index.all(Occurrence::Exited(state), frame);
        let entries = self.index.all(Occurrence::Entered(state), frame).iter().rev();
        let restarts: Vec<Frame> = entries.copied().take_while(|frame| exits.binary_search(frame).is_ok()).collect();
        let often = match restarts[..] {
            [last, .., first] if last.0 - first.0 + 1 == restarts.len() as u64 => {
                format!(", and it has been restarted in every frame since {first}")
            }
            [_, .., first] => format!(", and it has been restarted in {} frames since {first}", restarts.len()),
            _ => String::new(),
        };
        let cause = entry.describe_cause();
        Reason::new(ReasonKind::Restarted, format!("{text}, as {cause} restarted the timer in frame {frame}{often}"))
            .link(self.link(cause, frame, entry.event()))
    }

    /// The game's time since a frame, if the machine's clock has fallen well behind that.
    fn slow_clock(&self, since: Frame, elapsed: Nanos) -> Option<Clause> {
        let (frame_time, game) = (self.report.frame_time?, self.report.time - self.index.history.time(since));
        (game > elapsed + Nanos(elapsed.0 / 10) + frame_time + frame_time)
            .then(|| (format!("its clock is behind the game's, on which {game} have passed"), None))
    }

    /// For a timer that won: the last rule of that stay which targets its own state, and so looks as if it restarts it.
    pub(super) fn timer_not_restarted(&self, step: &StateChange) -> Option<Clause> {
        let timer = Some(self.chart.rule(step.rule()?)).filter(|def| matches!(def.trigger, Trigger::After(_)))?;
        let (state, frame) = (timer.source, step.report.frame);
        let entered = self.index.last(Occurrence::Entered(state), frame.plus(-1))?;
        let stays = self.chart.rules_of(state).iter().filter(|&&rule| {
            let def = self.chart.rule(rule);
            !def.reenter && def.targets.contains(&state)
        });
        let tries = stays.filter_map(|&rule| Some((self.index.last(Occurrence::Tried(rule), frame)?, rule)));
        let (tried, rule) = tries.max().filter(|(tried, _)| *tried > entered)?;
        let report = self.index.report(tried)?;
        let winner = report.candidates.iter().rfind(|candidate| candidate.rule() == Some(rule) && candidate.won())?;
        let words = winner.describe(&self.chart);
        let text = format!("{words} did not restart the timer in frame {tried}, as that rule lacks `reenter`");
        Some((text, Some(self.link(words, tried, winner.event.map(|(id, _)| id)))))
    }
}
