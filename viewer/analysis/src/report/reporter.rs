//! Builds a frame's report from one machine's records.

use statescope_core::def::Trigger;
use statescope_core::memory::Place;
use statescope_core::{CandidateNo, Chart, EventId, Fate, Loss, Nanos, Record, RuleId, Snapshot, StateId};
use statescope_recorder::{Frame, Origin, Replica};

use super::guard::Check;
use super::hop::Hops;
use super::{Candidate, EventReport, FrameReport, GuardReport, Input, Link, Reading, Trial, Tried, Verdict, Via};
use crate::{Offer, Outcome};

/// Hears one machine's records of one frame, and gives its [`FrameReport`].
#[derive(Clone, Debug)]
pub struct Reporter {
    /// Its machine follows the records.
    report: FrameReport,
    /// The latest offer, with its position among the report's events.
    offer: Option<(usize, Offer)>,
    readings: Vec<Reading>,
    polls: Option<Polls>,
    /// Whether a winner's effects are being told, so that a write belongs to the chain.
    in_chain: bool,
    intervened: bool,
    cycle: Vec<RuleId>,
    hops: Hops,
}

/// Polled rules that give no candidate leave no record, so they are evaluated again where the machine did it.
#[derive(Clone, Debug)]
struct Polls {
    /// The machine after its queued events were offered.
    snapshot: Snapshot,
    /// Whether a queued event is still on its route, or running its reactions.
    offering: bool,
    first_check: usize,
    /// How many checks there were when arbitration began.
    last_check: Option<usize>,
}

impl Reporter {
    /// Begins with the machine as it is at the start of the frame.
    pub fn new(machine: Replica, frame: Frame, time: Nanos) -> Self {
        let (before, (events, candidates, passed_over, chain, remarks, checks)) =
            (machine.snapshot.clone(), Default::default());
        let report = FrameReport {
            frame,
            time,
            machine,
            before,
            steps: 0,
            events,
            candidates,
            passed_over,
            chain,
            remarks,
            checks,
            hops: Vec::new(),
            inputs: Vec::new(),
            destroyed: false,
        };
        Self {
            report,
            offer: None,
            readings: Vec::new(),
            polls: None,
            in_chain: false,
            intervened: false,
            cycle: Vec::new(),
            hops: Hops::default(),
        }
    }

    /// Takes a whole state that is told in the middle of the frame.
    pub fn restate(&mut self, machine: Replica) {
        self.report.machine = machine;
    }

    /// Hears that the machine was destroyed.
    pub fn depart(&mut self) {
        self.report.destroyed = true;
    }

    /// Hears the next record.
    pub fn record(&mut self, record: Record) {
        if record.begins_step() {
            self.end_step();
            self.report.steps += 1;
        }
        self.follow_polls(record);
        self.follow_rules(record);
        self.follow_chain(record);
        let winner = if let Record::Won { no } = record { self.candidate(no) } else { None };
        self.hops.hear(record, self.report.steps, winner);
        Input::collect(&mut self.report.inputs, &self.report.machine.chart, record);
        if let Some((_, offer)) = &mut self.offer {
            offer.hear(&self.report.machine, record);
        }
        if let Some((id, outcome)) = Outcome::of(record)
            && let Some(index) = self.event(id, false)
        {
            self.report.events[index].outcome = outcome;
        }

        let report = &mut self.report;
        report.machine.apply(record);
        match record {
            Record::Tick { .. } | Record::Step if report.machine.origin == Origin::Native => {
                let snapshot = report.machine.snapshot.clone();
                self.polls =
                    Some(Polls { snapshot, offering: false, first_check: report.checks.len(), last_check: None });
            }
            Record::Offered { id } => {
                self.end_offer();
                self.offer = self.event(id, true).map(|index| (index, Offer::new(&self.report.machine, id)));
            }
            _ => {}
        }
    }

    /// The report, once the frame is over.
    pub fn finish(mut self) -> FrameReport {
        self.end_step();
        let known = |id| self.report.before.memory.event(id).is_some();
        let fresh: Vec<EventId> =
            self.report.machine.snapshot.memory.events.iter().map(|event| event.id).filter(|&id| !known(id)).collect();
        for id in fresh {
            if !self.report.events.iter().any(|event| event.id == id) {
                self.event(id, false);
            }
        }
        FrameReport { hops: self.hops.list, ..self.report }
    }

    /// The position of an event's report. It gets a new one with each offer, and once its last has an outcome.
    fn event(&mut self, id: EventId, offered: bool) -> Option<usize> {
        let FrameReport { events, machine: Replica { chart, snapshot, .. }, .. } = &mut self.report;
        let open = events
            .iter()
            .rposition(|event| event.id == id)
            .filter(|&index| !offered && events[index].outcome == Outcome::Waiting);
        open.or_else(|| {
            let waiting = snapshot.memory.event(id)?;
            let field = |(name, value)| (chart.symbol_text(name).unwrap_or_default().to_owned(), chart.literal(value));
            events.push(EventReport {
                id,
                kind: waiting.kind,
                name: chart.event_name(waiting.kind).unwrap_or_default().to_owned(),
                born: waiting.born,
                fields: snapshot.memory.fields_of(id).map(field).collect(),
                offered,
                route: Vec::new(),
                tried: Vec::new(),
                consumers: Vec::new(),
                outcome: Outcome::Waiting,
            });
            Some(events.len() - 1)
        })
    }

    fn end_offer(&mut self) {
        if let Some((index, offer)) = self.offer.take() {
            let event = &mut self.report.events[index];
            (event.route, event.consumers) = (offer.route(&self.report.machine.chart), offer.consumers().collect());
        }
    }

    fn follow_rules(&mut self, record: Record) {
        let chart = &*self.report.machine.chart;
        let step = self.report.steps;
        match record {
            Record::Reading { label, value } => self.readings.push(Reading::reported(chart, label, value.get())),
            Record::Threshold { cmp, value } => {
                self.readings
                    .last_mut()
                    .into_iter()
                    .for_each(|reading| reading.threshold = Some((cmp, chart.literal(value.get()))));
            }
            Record::Checked { guard, holds } => {
                self.report.checks.push(Check { guard, holds, readings: std::mem::take(&mut self.readings) })
            }
            Record::Refused { rule } => _ = self.tried(rule, Trial::Refused),
            Record::NothingToPop { rule } => _ = self.tried(rule, Trial::NothingToPop),
            Record::Proposed { no, rule } => {
                let source = chart.rule(rule).source;
                let (event, guard) = self.tried(rule, Trial::Taken);
                let event = event.map(|index| (self.report.events[index].id, self.report.events[index].kind));
                self.report.candidates.push(Candidate {
                    step,
                    no,
                    source,
                    via: Via::Rule(rule),
                    event,
                    guard,
                    verdict: None,
                });
            }
            Record::Considered { no, source, target, forced } => {
                let via = Via::Request { target, forced };
                self.report.candidates.push(Candidate {
                    step,
                    no,
                    source,
                    via,
                    event: None,
                    guard: None,
                    verdict: None,
                });
            }
            Record::Won { no } | Record::Lost { no, .. } => {
                if let Some(index) = self.candidate(no) {
                    let verdict = if let Record::Lost { why, .. } = record {
                        self.loss(&self.report.candidates[index], why)
                    } else {
                        Verdict::Won
                    };
                    self.report.candidates[index].verdict = Some(verdict);
                }
            }
            _ => {}
        }
    }

    fn candidate(&self, no: CandidateNo) -> Option<usize> {
        self.report.candidates.iter().rposition(|candidate| (candidate.step, candidate.no) == (self.report.steps, no))
    }

    /// Files a rule under its event, or as passed over. Returns that event's position, and the guard.
    fn tried(&mut self, rule: RuleId, result: Trial) -> (Option<usize>, Option<GuardReport>) {
        let FrameReport { machine: Replica { chart, snapshot, .. }, checks, events, passed_over, .. } =
            &mut self.report;
        let offer = self.offer.as_ref().filter(|_| Offer::concerns(chart, rule));
        let site = (chart.rule(rule).source, offer.map(|(_, offer)| offer.id));
        let guard = chart.guard(rule).map(|guard| GuardReport {
            holds: Some(result != Trial::Refused),
            ..GuardReport::new(guard, chart, snapshot, site, checks)
        });
        let tried = Tried { rule, guard: guard.clone(), result };
        match offer {
            Some((index, _)) => events[*index].tried.push(tried),
            None if result != Trial::Taken => passed_over.push(tried),
            None => {}
        }
        (offer.map(|(index, _)| *index), guard)
    }

    fn loss(&self, loser: &Candidate, why: Loss) -> Verdict {
        let chart = self.report.chart();
        let (reason, to) = match why {
            Loss::Outranked(no) => {
                let winner = self.candidate(no).map(|index| &self.report.candidates[index]);
                (
                    winner.map_or("outranked", |winner| precedence(chart, winner, loser)).to_owned(),
                    winner.map(|winner| winner.describe(chart)),
                )
            }
            Loss::Satisfied(rule) => ("a higher rule still holds".to_owned(), Some(chart.describe_rule(rule))),
            Loss::Locked(state) => {
                let lock =
                    self.report.lock_now(state).map(|lock| format!("its lock `{}` ({})", lock.text, lock.values()));
                (format!("{} is locked", chart.state_name(state)), lock)
            }
            Loss::StackFull => ("the stack is full".to_owned(), None),
            Loss::SourceLeft => ("its state had exited".to_owned(), None),
            Loss::Said(text) => (chart.symbol_text(text).unwrap_or_default().to_owned(), None),
        };
        Verdict::Lost { why, reason, to }
    }

    fn follow_chain(&mut self, record: Record) {
        let FrameReport { machine: Replica { chart, snapshot, .. }, chain, remarks, .. } = &mut self.report;
        if std::mem::replace(&mut self.intervened, record == Record::Intervened) {
            remarks.push(format!("by the debugger: {}", crate::log::describe(chart, snapshot, record)));
        }
        let event_name = |kind| chart.event_name(kind).unwrap_or_default().to_owned();
        match record {
            Record::Won { .. } | Record::Start | Record::Stop => self.in_chain = true,
            Record::Settled { .. } | Record::Kept { .. } | Record::Node { .. } | Record::Intervened => {
                self.in_chain = false
            }
            Record::Exit { state } => chain.push(Link::Exit(state)),
            Record::Enter { state, .. } => chain.push(Link::Enter(state)),
            Record::Called { action } => {
                chain.push(Link::Call(chart.symbol_text(action).unwrap_or_default().to_owned()))
            }
            Record::Sent { kind, raised: true, .. } => chain.push(Link::Raise(event_name(kind))),
            Record::Set { var, value } if self.in_chain => chain.push(Link::Set(var, chart.literal(value.get()))),
            Record::FellBack { rule, state } => remarks.push(chart.describe_fallback(rule, state)),
            Record::Looped => remarks.push("the chain was cut off as a loop".to_owned()),
            Record::Cycle { rule } => self.cycle.push(rule),
            _ => {}
        }
    }

    fn follow_polls(&mut self, record: Record) {
        if self.polls.as_ref().is_none_or(|polls| polls.last_check.is_some()) {
            return;
        }
        let is_reaction = |no| {
            let (chart, candidates) = (self.report.chart(), &self.report.candidates);
            let event = self.candidate(no).and_then(|index| candidates[index].event);
            let mut takers = candidates.iter().filter(|taker| taker.step == self.report.steps && taker.event == event);
            event.is_some() && takers.all(|taker| taker.rule().is_some_and(|rule| !chart.rule(rule).moves()))
        };
        let snapshot = &self.report.machine.snapshot;
        let queued = |id| snapshot.memory.event(id).is_some_and(|event| matches!(event.place, Place::Queued { .. }));
        let polled = match record {
            Record::Won { no } => !is_reaction(no),
            Record::Offered { id } => !queued(id),
            Record::Settled { fate, .. } => !matches!(fate, Fate::Expired | Fate::Cancelled | Fate::QueueFull),
            Record::Lost { why, .. } => why != Loss::SourceLeft,
            _ => matches!(record, Record::Kept { .. }),
        };
        let Some(polls) = &mut self.polls else { return };
        if polls.offering && (polled || matches!(record, Record::Held { .. })) {
            (polls.snapshot, polls.offering) = (snapshot.clone(), false);
        }
        polls.offering |= matches!(record, Record::Offered { .. });
        polls.last_check = polled.then_some(self.report.checks.len());
    }

    fn end_step(&mut self) {
        self.end_offer();
        self.in_chain = false;
        let FrameReport { machine: Replica { chart, .. }, candidates, passed_over, checks, steps, remarks, .. } =
            &mut self.report;
        if !self.cycle.is_empty() {
            remarks.push(format!("the loop: {}", chart.describe_cycle(&std::mem::take(&mut self.cycle))));
        }
        let Some(Polls { snapshot, first_check, last_check, .. }) = self.polls.take() else { return };
        // Without an arbitration to mark the end of the polls, a guard's first run is the poll's.
        let checks: Vec<Check> = match last_check {
            Some(last) => checks[first_check..last].to_vec(),
            None => checks[first_check..].iter().rev().cloned().collect(),
        };
        for list in
            [chart.global_polled_rules()].into_iter().chain(snapshot.states().map(|state| chart.polled_rules(state)))
        {
            for &rule in list {
                let def = chart.rule(rule);
                if candidates.iter().any(|candidate| candidate.step == *steps && candidate.via == Via::Rule(rule)) {
                    if def.moves() { break } else { continue }
                }
                // One guard in code may have answered several rules. Unless it is satisfied, this rule got a no.
                let is_there = def.targets.iter().all(|&target| snapshot.is_active(chart, chart.stands_for(target)));
                let guard = chart.guard(rule).map(|guard| {
                    let by = |count| GuardReport::new(guard, chart, &snapshot, (def.source, None), &checks[..count]);
                    let counts = (1..=checks.len()).rev().filter(|_| !is_there && guard.guards().next().is_some());
                    counts.map(by).find(|report| report.holds == Some(false)).unwrap_or_else(|| by(checks.len()))
                });
                let holds = guard.as_ref().is_none_or(|guard| guard.holds == Some(true));
                if !holds || !def.targets.is_empty() {
                    passed_over.push(Tried {
                        rule,
                        guard,
                        result: if holds { Trial::Satisfied } else { Trial::Refused },
                    });
                    if holds {
                        break;
                    }
                }
            }
        }
    }
}

/// Which key of the arbiter's order put `winner` before `loser`.
fn precedence(chart: &Chart, winner: &Candidate, loser: &Candidate) -> &'static str {
    let keys = |candidate: &Candidate| match candidate.via {
        Via::Rule(rule) => (chart.rule(rule).global, chart.rule(rule).priority),
        Via::Request { forced, .. } => (forced, 0),
    };
    let is_timer = |candidate: &Candidate| {
        candidate.rule().is_some_and(|rule| matches!(chart.rule(rule).trigger, Trigger::After(_)))
    };
    match (keys(winner), keys(loser)) {
        _ if matches!(winner.via, Via::Request { forced: true, .. }) => "the debugger outranks all",
        ((true, _), (false, _)) => "global outranks all",
        ((_, higher), (_, lower)) if higher > lower => "lower priority",
        _ if winner.source == loser.source => match (winner.event, loser.event) {
            (Some(_), Some(_)) => "an earlier event won",
            (Some(_), None) => "events go first",
            _ if is_timer(winner) && is_timer(loser) => "a shorter timer won",
            _ => "the other was collected first",
        },
        _ if winner.source == StateId::ROOT => "root outranks child",
        _ if chart.contains(winner.source, loser.source) => "parent outranks child",
        _ => "an earlier region won",
    }
}
