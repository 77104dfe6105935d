//! The chain of causes that brought a machine to a state.

use std::rc::Rc;

use statescope_core::def::Trigger;
use statescope_core::memory::EventPlace;
use statescope_core::{EventId, RuleId, Snapshot, StateId};
use statescope_trace::Frame;

use super::history::Happening;
use super::leads::{Heading, Way};
use super::{Cause, Question, Reason};
use crate::Outcome;
use crate::report::{Candidate, FrameReport, Hop, Input, Via};

/// A chain of causes is followed back through this many hops.
const MOST_HOPS: usize = 8;

/// One hop, as it concerns one state.
pub(super) struct Move {
    pub report: Rc<FrameReport>,
    pub index: usize,
    pub state: StateId,
}

impl Move {
    pub fn hop(&self) -> &Hop {
        &self.report.hops[self.index]
    }

    /// Of several winners, which are in different regions, the nearest to the state.
    pub fn winner(&self) -> Option<&Candidate> {
        let chart = self.report.chart();
        let winners = self.hop().winners.iter().map(|&index| &self.report.candidates[index]);
        winners.max_by_key(|winner| {
            let moves = winner.rule().is_none_or(|rule| chart.rule(rule).moves());
            let aim = match winner.via {
                Via::Rule(rule) => chart.rule(rule).targets.first().copied().unwrap_or(winner.source),
                Via::Request { target, .. } => target,
            };
            (moves, chart.depth(chart.common_ancestor(aim, self.state)))
        })
    }

    /// The winner's rule, unless it is a request.
    pub fn rule(&self) -> Option<RuleId> {
        self.winner().and_then(Candidate::rule)
    }

    pub fn event(&self) -> Option<EventId> {
        self.winner().map_or(self.hop().offered, |winner| winner.event.map(|(id, _)| id))
    }

    /// What did it: `Hit -> Move (after 300 ms)`, or `the start`.
    pub fn agent(&self) -> String {
        let event = self.report.events.iter().find(|event| Some(event.id) == self.event());
        match (self.winner(), event) {
            (Some(Candidate { via: Via::Rule(rule), event: None, .. }), _) => {
                format!("`{}`", self.report.chart().describe_rule(*rule))
            }
            (Some(winner), _) => winner.describe(self.report.chart()),
            _ if self.hop().starts_or_stops && self.hop().entered.is_empty() => "the machine's stop".to_owned(),
            _ if self.hop().starts_or_stops && self.report.machine.engine.is_native() => {
                "the machine's start".to_owned()
            }
            _ if self.hop().starts_or_stops => "the machine's first report".to_owned(),
            (None, Some(event)) => event.label(),
            (None, None) => "a change whose cause is not recorded".to_owned(),
        }
    }

    /// What chose the state, once the winner had named its target.
    pub fn way(&self) -> Option<Way> {
        let Self { report, .. } = self;
        if !report.machine.engine.is_native() {
            return None;
        }
        // History is stored by exits, perhaps this frame's, and a pop takes its entry off the stack.
        let (chart, mut memory) = (report.chart(), report.before.memory.clone());
        let exits_later = |parent| report.hops[self.index + 1..].iter().any(|hop| hop.exited.contains(&parent));
        for (parent, leaves) in
            report.machine.snapshot.memory.history().iter().filter(|(parent, _)| !exits_later(*parent))
        {
            for (index, &leaf) in leaves.iter().enumerate() {
                memory.apply(chart, statescope_core::Record::Remembered { parent: *parent, leaf, first: index == 0 });
            }
        }
        let heading = match self.winner().map(|winner| (winner.via, winner.source)) {
            Some((Via::Rule(rule), _)) if chart.rule(rule).targets.is_empty() => return Some(Way::Pop),
            Some((Via::Rule(rule), _)) => Heading::of_rule(chart, &memory, rule)?,
            Some((Via::Request { target, .. }, source)) => Heading::new(chart, &memory, source, &[target], false),
            None => Heading::new(chart, &memory, StateId::ROOT, &[], false),
        };
        heading.way_to(self.state)
    }
}

impl Question<'_> {
    /// The last hop up to `limit` that entered or exited a state, unless a gap lies between.
    pub(super) fn last_move(&self, happening: Happening, limit: Frame) -> Option<Move> {
        let frame = self.history.last(happening, limit).filter(|&frame| frame >= self.history.sight(limit).0)?;
        let report = self.report_of(frame)?;
        let (index, state) = match happening {
            Happening::Entered(state) => (report.hops.iter().rposition(|hop| hop.entered.contains(&state))?, state),
            Happening::Exited(state) => (report.hops.iter().rposition(|hop| hop.exited.contains(&state))?, state),
            _ => return None,
        };
        Some(Move { report, index, state })
    }

    /// From the hop that entered the state back to what the game did.
    pub(super) fn causes(&self) -> Vec<Reason> {
        let Some(mut step) = self.last_move(Happening::Entered(self.state), self.frame) else {
            let since = self.history.sight(self.frame).0;
            let text = format!("it was there already in frame {since}, and the trace cannot tell how it came");
            return vec![Reason::new(Cause::Unknown, text).and_maybe(self.blind_spot())];
        };
        let mut reasons = vec![self.won(&step, true)];
        for _ in 0..MOST_HOPS {
            let Some(earlier) = self.behind(&step, &mut reasons) else { break };
            reasons.push(self.won(&earlier, false));
            step = earlier;
        }
        reasons.extend(self.thinness());
        reasons
    }

    fn won(&self, step: &Move, entered_the_state: bool) -> Reason {
        let (frame, winner) = (step.report.frame, step.winner());
        let cause = match winner.map(|winner| winner.via) {
            Some(Via::Rule(_)) => Cause::Won,
            Some(Via::Request { .. }) => Cause::Requested,
            None if step.hop().starts_or_stops => Cause::Started,
            None if step.event().is_some() => Cause::Won,
            None => Cause::Unknown,
        };
        let guard = winner.and_then(|winner| winner.guard.as_ref()).map(|guard| match step.event() {
            Some(_) => format!(", as `{}` held ({})", guard.text, guard.values()),
            None => format!(", as {}", guard.values()),
        });
        let way = step.way().and_then(|way| way.describe(&self.chart)).filter(|_| entered_the_state);
        let through = way.map(|way| format!(" through {way}")).unwrap_or_default();
        let deed = match (entered_the_state, step.hop().entered.last()) {
            (true, _) => format!("entered it{through}"),
            (false, Some(&leaf)) => format!("entered {}", self.name(leaf)),
            (false, None) => "ran".to_owned(),
        };
        let text = format!("{} {deed} in frame {frame}{}", step.agent(), guard.unwrap_or_default());
        Reason::new(cause, text).link(self.link(step.agent(), frame, step.event())).of_rule(&self.chart, step.rule())
    }

    /// Adds what made a hop's winner a candidate, and returns the hop that did so, if one did.
    fn behind(&self, step: &Move, reasons: &mut Vec<Reason>) -> Option<Move> {
        let (frame, rule) = (step.report.frame, step.rule());
        if let Some((change, name, when)) =
            rule.filter(|_| step.event().is_none()).and_then(|rule| self.last_change(rule, frame))
        {
            let link = self.link(format!("{name} changes"), when, None);
            reasons.push(Reason::new(Cause::Changed, format!("{change} in frame {when}")).link(link));
        }
        if let Some(id) = step.event() {
            return self.engine(step, id, reasons);
        }
        match step.winner().map(|winner| (winner.via, winner.source))? {
            (Via::Request { .. }, _) => None,
            (Via::Rule(rule), source) => match self.chart.rule(rule).trigger {
                Trigger::Always => step
                    .index
                    .checked_sub(1)
                    .filter(|&index| step.report.hops[index].step == step.hop().step)
                    .map(|index| Move { report: step.report.clone(), index, state: source }),
                Trigger::After(_) => self
                    .last_move(Happening::Entered(source), frame.plus(-1))
                    .filter(|earlier| earlier.report.frame < frame),
                _ => None,
            },
        }
    }

    /// The variable of a rule's guard that changed last: `stamina went from 28 to 8`, its name, and when.
    pub(super) fn last_change(&self, rule: RuleId, limit: Frame) -> Option<(String, &str, Frame)> {
        let vars = self.chart.guard(rule)?.vars();
        let (when, var) = vars.filter_map(|var| Some((self.history.last(Happening::Set(var), limit)?, var))).max()?;
        let report = self.history.report(when)?;
        let value =
            |snapshot: &Snapshot| snapshot.memory.vars().get(var.index()).map(|&value| self.chart.literal(value));
        let (old, new, name) = (value(&report.before)?, value(&report.machine.snapshot)?, self.chart.var_name(var));
        (old != new).then(|| (format!("{name} went from {old} to {new}"), name, when))
    }

    fn engine(&self, step: &Move, id: EventId, reasons: &mut Vec<Reason>) -> Option<Move> {
        let journey = self.history.journey(id, step.report.frame)?;
        let (event, stages) = (self.event_name(journey), self.history.stages(journey, step.report.frame));
        let held = stages.iter().rev().find_map(|(report, events)| {
            events.iter().rev().find_map(|event| {
                if let Outcome::Held(holder) = event.outcome { Some((report.frame, holder)) } else { None }
            })
        });
        if let Some((from, holder)) = held {
            let text = format!("{} held {event} from frame {from} until it exited", self.name(holder));
            reasons.push(Reason::new(Cause::Released, text).link(self.link(
                format!("{event} is held"),
                from,
                Some(id),
            )));
        }
        let sent = journey.sent?;
        let (report, _) = stages.into_iter().next()?;
        // A hop also "causes" an event that it releases, but only after the event was offered.
        let by_game = report.inputs.iter().any(|input| matches!(input, Input::Event { id: sent, .. } if *sent == id));
        let scheduled = report
            .machine
            .snapshot
            .memory
            .event(id)
            .is_some_and(|event| matches!(event.place, EventPlace::Scheduled { .. }));
        let maker = report
            .hops
            .iter()
            .position(|hop| hop.caused.contains(&id))
            .filter(|_| !by_game || scheduled || held.is_none());
        let how = match (maker, by_game) {
            (None, true) => format!("the game sent {event}"),
            (None, false) => format!("code raised {event}"),
            (Some(_), true) => format!("the machine scheduled {event}"),
            (Some(_), false) => format!("the machine raised {event}"),
        };
        reasons.push(Reason::new(Cause::Sent, format!("{how} in frame {sent}")).link(self.link(
            format!("{event} is sent"),
            sent,
            Some(id),
        )));
        maker.map(|index| Move { report, index, state: step.state })
    }
}
