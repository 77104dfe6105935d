//! The chain of causes that brought a machine to a state.

use std::rc::Rc;

use statescope_core::def::Trigger;
use statescope_core::{EventId, Origin, RuleId, Snapshot, StateId, VarId, Wait};
use statescope_trace::Frame;
use statescope_trace::steps::{self, Winner};

use super::entry_plan::{EnteredVia, EntryPlan};
use super::index::{KnownSince, Occurrence};
use super::{Lead, Question, Reason, ReasonKind};
use crate::report::{Candidate, FrameReport, Round, SentEvent, Via, Write};
use crate::{Link, Outcome};

/// A chain of causes is followed back through this many rounds.
const MOST_ROUNDS: usize = 8;

/// What one winner did in one round, as it concerns one state.
pub(super) struct StateChange {
    pub report: Rc<FrameReport>,
    /// The round's position in the report.
    pub index: usize,
    pub state: StateId,
    pub by: Winner,
}

impl StateChange {
    /// The part of a round that did something: the winner with this rule, or that entered or exited this state.
    pub fn within(report: &Rc<FrameReport>, index: usize, origin: Origin, state: StateId) -> Option<Self> {
        let round = report.rounds.get(index)?;
        let winners = || round.winners.iter().map(|&index| &report.candidates[index]);
        let of_candidate =
            |&Candidate { no, source, via, event, .. }| steps::Candidate { no, source, via, event }.into();
        let by = match origin {
            Origin::Rule(rule) => winners().find(|winner| winner.rule() == Some(rule)).map(of_candidate),
            Origin::Entry(state) | Origin::Initial(state) => round.entry_of(state),
            Origin::Exit(state) => round.exit_of(state),
            Origin::Code(state, _) => round.entry_of(state).or(round.exit_of(state)),
            _ => None,
        };
        // Else it is known only if the round has one cause.
        let mut all = winners().map(of_candidate).chain(round.exited.iter().chain(&round.entered).map(|(_, by)| *by));
        let by = by.or_else(|| all.next().filter(|first| all.all(|other| other == *first)))?;
        Some(Self { report: Rc::clone(report), index, state, by })
    }

    pub fn round(&self) -> &Round {
        &self.report.rounds[self.index]
    }

    pub fn winner(&self) -> Option<&Candidate> {
        let mut winners = self.round().winners.iter().map(|&index| &self.report.candidates[index]);
        winners.find(|winner| Some(winner.no) == self.by.no)
    }

    /// The winner's rule, unless it is a request.
    pub fn rule(&self) -> Option<RuleId> {
        self.winner().and_then(Candidate::rule)
    }

    pub fn event(&self) -> Option<EventId> {
        self.by.event.map(|(id, _)| id)
    }

    /// The variables that made the winner's guard hold.
    pub fn deciding_vars(&self) -> Vec<VarId> {
        let (chart, report) = (self.report.chart(), self.winner().and_then(|winner| winner.guard.as_ref()));
        let guard = self.rule().and_then(|rule| chart.guard(rule));
        report.zip(guard).map(|(report, guard)| report.decisive_vars(guard, chart)).unwrap_or_default()
    }

    /// What did it: `Hit -> Idle (after 300 ms)`, or `the start`.
    pub fn describe_cause(&self) -> String {
        let event = self.report.events.iter().find(|event| Some(event.id) == self.event());
        match (self.winner(), event) {
            (Some(Candidate { via: Via::Rule(rule), event: None, .. }), _) => {
                format!("`{}`", self.report.chart().describe_rule(*rule))
            }
            (Some(winner), _) => winner.describe(self.report.chart()),
            _ if self.by.cause == steps::Cause::Load => "a load".to_owned(),
            _ if self.by.cause == steps::Cause::ChartChange => "a reload of its chart".to_owned(),
            _ if self.by.cause == steps::Cause::Stop => "the machine's stop".to_owned(),
            _ if self.by.cause == steps::Cause::Start && self.report.machine.engine.is_native() => {
                "the machine's start".to_owned()
            }
            _ if self.by.cause == steps::Cause::Start => "the machine's first report".to_owned(),
            (None, Some(event)) => event.label(),
            (None, None) => "a change whose cause is not recorded".to_owned(),
        }
    }

    /// What chose the state, once the winner had named its target.
    pub fn way(&self) -> Option<EnteredVia> {
        let Self { report, .. } = self;
        if !report.machine.engine.is_native() || self.by.cause == steps::Cause::ChartChange {
            return None;
        }
        let (chart, memory) = (report.chart(), self.round().memory.as_deref()?);
        let plan = match self.winner().map(|winner| (winner.via, winner.source)) {
            Some((Via::Rule(rule), _)) if chart.rule(rule).targets.is_empty() => return Some(EnteredVia::Pop),
            Some((Via::Rule(rule), _)) => EntryPlan::of_rule(chart, memory, rule)?,
            Some((Via::Request { target, .. }, source)) => EntryPlan::new(chart, memory, source, &[target], false),
            None => EntryPlan::new(chart, memory, StateId::ROOT, &[], false),
        };
        plan.via(self.state)
    }
}

impl Question<'_> {
    /// The last round up to `limit` that entered or exited a state, unless a gap lies between.
    pub(super) fn last_state_change(&self, occurrence: Occurrence, limit: Frame) -> Option<StateChange> {
        let frame = self.index.last(occurrence, limit).filter(|&frame| frame >= self.index.known_since(limit).0)?;
        let report = self.index.report(frame)?;
        let mut rounds = report.rounds.iter().enumerate().rev();
        let (index, state, by) = rounds.find_map(|(index, round)| match occurrence {
            Occurrence::Entered(state) => Some((index, state, round.entry_of(state)?)),
            Occurrence::Exited(state) => Some((index, state, round.exit_of(state)?)),
            _ => None,
        })?;
        Some(StateChange { report, index, state, by })
    }

    /// From the round that entered the state back to what the game did.
    pub(super) fn causes(&self) -> Vec<Reason> {
        self.causes_of_entry(true)
    }

    /// The same. Unless the state `is_asked_about`, the reasons name it.
    pub(super) fn causes_of_entry(&self, is_asked_about: bool) -> Vec<Reason> {
        let Some(mut step) = self.last_state_change(Occurrence::Entered(self.state), self.frame) else {
            let (since, known) = self.index.known_since(self.frame);
            if known == KnownSince::Reloaded
                && let Some(earlier) = self.before_reload().filter(|earlier| earlier.is_active(earlier.state))
            {
                // These have the ids of the old chart.
                let reasons =
                    earlier.causes().into_iter().map(|reason| Reason { rule: None, leads: Vec::new(), ..reason });
                let stay = Reason::new(
                    ReasonKind::Loaded,
                    format!("it stayed there as its chart was reloaded in frame {since}"),
                );
                return reasons.chain([stay.link(self.link("the reload", since, None))]).collect();
            }
            let text = format!("it was there already in frame {since}, and the trace cannot tell how it came");
            return vec![Reason::new(ReasonKind::Unknown, text).and_maybe(self.missing_before())];
        };
        let mut reasons = vec![self.won(&step, is_asked_about)];
        let lacks_rule = step.winner().is_none() && self.possible_rules(&step.report, step.round().step).is_none();
        for _ in 0..MOST_ROUNDS {
            let Some(earlier) = self.add_earlier_cause(&step, &mut reasons) else { break };
            reasons.push(self.won(&earlier, false));
            step = earlier;
        }
        reasons.extend(self.missing_detail().filter(|_| lacks_rule));
        reasons
    }

    fn won(&self, step: &StateChange, entered_the_state: bool) -> Reason {
        let (frame, winner) = (step.report.frame, step.winner());
        let possible =
            self.possible_rules(&step.report, step.round().step).filter(|_| step.by.cause == steps::Cause::Unknown);
        let cause = match winner.map(|winner| winner.via) {
            Some(Via::Rule(_)) => ReasonKind::Won,
            Some(Via::Request { .. }) => ReasonKind::Requested,
            None if matches!(step.by.cause, steps::Cause::Load | steps::Cause::ChartChange) => ReasonKind::Loaded,
            None if step.round().starts_or_stops() => ReasonKind::Started,
            None if step.event().is_some() && possible.is_none() => ReasonKind::Won,
            None => ReasonKind::Unknown,
        };
        let guard = winner.and_then(|winner| winner.guard.as_ref()).map(|guard| match step.event() {
            Some(_) => format!(", as `{}` held ({})", guard.text, guard.values()),
            None => format!(", as {}", guard.values()),
        });
        let way = step.way().and_then(|way| way.describe(&self.chart)).filter(|_| entered_the_state);
        let through = way.map(|way| format!(" through {way}")).unwrap_or_default();
        let what = match (entered_the_state, step.round().entered.iter().rfind(|(_, by)| *by == step.by)) {
            (true, _) if step.by.cause == steps::Cause::Load => "put it there".to_owned(),
            (true, _) => format!("entered it{through}"),
            (false, Some(&(leaf, _))) => format!("entered {}", self.name(leaf)),
            (false, None) => "ran".to_owned(),
        };
        let text = format!("{} {what} in frame {frame}{}", step.describe_cause(), guard.unwrap_or_default());
        Reason::new(cause, text)
            .link(self.link(step.describe_cause(), frame, step.event()))
            .of_rule(&self.chart, step.rule())
            .and_maybe(possible)
            .and_maybe(self.timer_not_restarted(step))
            .and_leads(step.deciding_vars().into_iter().map(|var| Lead::Variable(var, frame)))
    }

    /// Adds what made a round's winner a candidate, and returns the round that did so, if one did.
    fn add_earlier_cause(&self, step: &StateChange, reasons: &mut Vec<Reason>) -> Option<StateChange> {
        let (frame, rule) = (step.report.frame, step.rule());
        if let Some((change, name, when)) =
            rule.filter(|_| step.event().is_none()).and_then(|rule| self.last_change(rule, frame))
        {
            let link = self.link(format!("{name} changes"), when, None);
            reasons.push(Reason::new(ReasonKind::Changed, format!("{change} in frame {when}")).link(link));
        }
        if let Some(id) = step.event() {
            return self.sending(step, id, reasons);
        }
        match step.winner().map(|winner| (winner.via, winner.source))? {
            (Via::Request { target, .. }, source) => {
                // It was made in this frame before the step, or else in the last frame that made one.
                let frames = [Some(frame), self.index.last(Occurrence::Requested(target), frame.plus(-1))];
                frames.into_iter().flatten().filter_map(|frame| self.index.report(frame)).find_map(|report| {
                    let is_before = |round: usize| report.frame < frame || round < step.index;
                    let request = *report.requests.iter().find(|request| {
                        (request.source, request.target) == (source, target) && request.by.round.is_none_or(is_before)
                    })?;
                    if request.by.origin != Origin::Unknown {
                        let (who, frame) = (request.by.origin.describe(&self.chart), report.frame);
                        let text = format!("{who} asked for {} in frame {frame}", self.name(target));
                        reasons.push(Reason::new(ReasonKind::Requested, text).link(self.link(
                            "the request",
                            frame,
                            None,
                        )));
                    }
                    let round = request.by.round.filter(|_| request.by.origin != Origin::Unknown);
                    Some(round.and_then(|index| StateChange::within(&report, index, request.by.origin, source)))
                })?
            }
            (Via::Rule(rule), source) => match self.chart.rule(rule).trigger {
                Trigger::Always => step
                    .index
                    .checked_sub(1)
                    .filter(|&index| step.report.rounds[index].step == step.round().step)
                    .and_then(|index| StateChange::within(&step.report, index, Origin::Entry(source), source)),
                Trigger::After(_) => {
                    let entry = self.last_state_change(Occurrence::Entered(source), frame.plus(-1))?;
                    let timer = self.chart.rule_timer(&step.report.before.memory, rule);
                    if let Some((timer, delay)) = timer
                        && let Some(var) = self.chart.timers(source)[timer].var
                    {
                        let text = format!(
                            "its timer took {delay} from {} in frame {}",
                            self.chart.var_name(var),
                            entry.report.frame
                        );
                        reasons.push(Reason::new(ReasonKind::Changed, text).link(self.link(
                            "the timer starts",
                            entry.report.frame,
                            None,
                        )));
                    }
                    Some(entry)
                }
                _ => None,
            },
        }
    }

    /// The variable of a rule's guard that changed last: `stamina went from 28 to 8`, its name, and when.
    pub(super) fn last_change(&self, rule: RuleId, limit: Frame) -> Option<(String, &str, Frame)> {
        let vars = self.chart.guard(rule)?.vars();
        let (when, var) = vars.filter_map(|var| Some((self.index.last(Occurrence::Set(var), limit)?, var))).max()?;
        let report = self.index.report(when)?;
        let writes = || report.writes.iter().filter(|write| write.var == var);
        let (Write { from, .. }, Write { to, by, .. }) = (writes().next()?, writes().next_back()?);
        let name = self.chart.var_name(var);
        let by = Some(by.origin).filter(|origin| !matches!(origin, Origin::Unknown | Origin::Game));
        let by = by.map(|origin| format!(", by {},", origin.describe(&self.chart))).unwrap_or_default();
        (from != to).then(|| (format!("{name} went from {from} to {to}{by}"), name, when))
    }

    /// Adds how an event came to be offered, and returns the round that sent it, if one did.
    fn sending(&self, step: &StateChange, id: EventId, reasons: &mut Vec<Reason>) -> Option<StateChange> {
        let life = self.index.life(id, step.report.frame)?;
        let (event, stages) = (self.event_name(life), self.index.stages(life, step.report.frame));
        let held = stages.iter().rev().find_map(|(report, events)| {
            events.iter().rev().find_map(|event| {
                if let Outcome::Held(holder) = event.outcome { Some((report.frame, holder)) } else { None }
            })
        });
        if let Some((from, holder)) = held {
            let text = format!("{} held {event} from frame {from} until it exited", self.name(holder));
            reasons.push(Reason::new(ReasonKind::Released, text).link(self.link(
                format!("{event} is held"),
                from,
                Some(id),
            )));
        }
        let buffered =
            stages.iter().find(|(_, events)| events.iter().any(|event| event.outcome == Outcome::Kept(Wait::Buffer)));
        if let (Some((first, _)), Some(limit)) = (buffered, self.chart.describe_buffer(life.kind)) {
            let text =
                format!("{event} had no effect in frame {}, and its input buffer of {limit} kept it", first.frame);
            reasons.push(Reason::new(ReasonKind::Released, text).link(self.link(
                format!("{event} is kept"),
                first.frame,
                Some(id),
            )));
        }
        let behind =
            stages.iter().find(|(_, events)| events.iter().any(|event| event.outcome == Outcome::Kept(Wait::Behind)));
        if let Some((first, _)) = behind {
            let leaves = |snapshot: &Snapshot| {
                snapshot.leaves(&self.chart).map(|leaf| self.name(leaf)).collect::<Vec<_>>().join(", ")
            };
            let text = format!(
                "{event} was sent in {}, where it had no effect; as an earlier event changed the states in frame {}, it was \
                 offered again in {}",
                leaves(&first.before),
                first.frame,
                leaves(&step.report.before),
            );
            reasons.push(Reason::new(ReasonKind::Released, text).link(self.link(
                format!("{event} waits"),
                first.frame,
                Some(id),
            )));
        }
        let sent = life.sent?;
        if let Some(sender) = stages.iter().flat_map(|(_, events)| events).find_map(|event| event.sender) {
            let machine = self.messages.entities.machine(sender.entity, sent).cloned();
            let who = machine.as_ref().map_or_else(|| sender.entity.to_string(), |(_, name)| name.to_string());
            let link = machine.map(|(machine, _)| Link::new(&who, sent, machine, None));
            let text = format!("{who} sent {event}, which arrived in frame {sent}");
            reasons.push(
                Reason::new(ReasonKind::Sent, text)
                    .link(self.link(format!("{event} arrives"), sent, Some(id)))
                    .and_links(link)
                    .and_leads([Lead::Event(id, sent)]),
            );
            return None;
        }
        let (report, _) = stages.into_iter().next()?;
        let SentEvent { raised, scheduled, by, .. } = *report.sent.iter().rfind(|sent| sent.id == id)?;
        let verb = if scheduled {
            "scheduled"
        } else if raised {
            "raised"
        } else {
            "sent"
        };
        let who = match by.origin {
            Origin::Unknown if scheduled => "the machine".to_owned(),
            Origin::Unknown if raised => "the machine or its code".to_owned(),
            Origin::Unknown if self.is_native() => "the game".to_owned(),
            Origin::Finished(_) if let Some(task) = self.chart.invoked_task(life.kind) => {
                format!("the end of the task {task}")
            }
            Origin::Unknown => return None,
            origin => origin.describe(&self.chart),
        };
        let link = self.link(format!("{event} is sent"), sent, Some(id));
        reasons.push(Reason::new(ReasonKind::Sent, format!("{who} {verb} {event} in frame {sent}")).link(link));
        // With no origin, a raise after a round may also be by `update` code, whose event waits for the next step.
        let in_same_step =
            |index: &usize| report.frame == step.report.frame && report.rounds[*index].step == step.round().step;
        let round = by.round.filter(|index| by.origin != Origin::Unknown || scheduled || raised && in_same_step(index));
        StateChange::within(&report, round?, by.origin, step.state)
    }
}
