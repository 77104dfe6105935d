//! Builds a frame's report from one machine's records.

use statescope_core::{EventId, Nanos, Record, RuleId};
use statescope_trace::{Frame, Replica};

use super::guard::Check;
use super::hop::Hops;
use super::polls::Polls;
use super::{Candidate, Effect, EventReport, FrameReport, GuardReport, Input, Reading, Trial, Tried, Verdict, Via};
use crate::{Offer, Outcome};

/// Hears one machine's records of one frame, and gives its [`FrameReport`].
#[derive(Clone, Debug)]
pub(crate) struct Reporter {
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

impl Reporter {
    /// Begins with the machine as it is at the start of the frame.
    pub fn new(machine: Replica, frame: Frame, time: Nanos) -> Self {
        Self {
            report: FrameReport::new(machine, frame, time),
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
    pub fn destroyed(&mut self) {
        self.report.destroyed = true;
    }

    /// Hears the next record.
    pub fn record(&mut self, record: Record) {
        if record.begins_step() {
            self.end_step();
            self.report.steps += 1;
        }
        self.polls.iter_mut().for_each(|polls| polls.hear(&self.report, record));
        self.follow_rules(record);
        self.follow_chain(record);
        let winner = if let Record::Won { no } = record { self.report.candidate(no) } else { None };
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
            Record::Tick { .. } | Record::Step if report.machine.engine.is_native() => {
                self.polls = Some(Polls::new(report));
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
        let fresh: Vec<EventId> = self
            .report
            .machine
            .snapshot
            .memory
            .events()
            .iter()
            .map(|event| event.id)
            .filter(|&id| !known(id))
            .collect();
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
        let last = if offered { None } else { events.iter().rposition(|event| event.id == id) };
        let open = last.filter(|&index| events[index].outcome == Outcome::Waiting);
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
            Record::Reading { label, value } => self.readings.push(Reading::reported(chart, label, value)),
            Record::Threshold { cmp, value } => {
                self.readings
                    .last_mut()
                    .into_iter()
                    .for_each(|reading| reading.threshold = Some((cmp, chart.literal(value))));
            }
            Record::Checked { guard, holds, .. } => {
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
                if let Some(index) = self.report.candidate(no) {
                    self.report.candidates[index].verdict = Some(match record {
                        Record::Lost { why, .. } => Verdict::lost(&self.report, &self.report.candidates[index], why),
                        _ => Verdict::Won,
                    });
                }
            }
            _ => {}
        }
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
            Record::Exit { state } => chain.push(Effect::Exit(state)),
            Record::Enter { state, .. } => chain.push(Effect::Enter(state)),
            Record::Called { action } => {
                chain.push(Effect::Call(chart.symbol_text(action).unwrap_or_default().to_owned()))
            }
            Record::Sent { kind, raised: true, .. } => chain.push(Effect::Raise(event_name(kind))),
            Record::Set { var, value } if self.in_chain => chain.push(Effect::Set(var, chart.literal(value))),
            Record::FellBack { rule, state } => remarks.push(chart.describe_fallback(rule, state)),
            Record::Looped => remarks.push("the chain was cut off as a loop".to_owned()),
            Record::Cycle { rule } => self.cycle.push(rule),
            _ => {}
        }
    }

    fn end_step(&mut self) {
        self.end_offer();
        self.in_chain = false;
        if !self.cycle.is_empty() {
            let cycle = self.report.chart().describe_cycle(&std::mem::take(&mut self.cycle));
            self.report.remarks.push(format!("the loop: {cycle}"));
        }
        if let Some(polls) = self.polls.take() {
            self.report.passed_over.extend(polls.passed_over(&self.report));
        }
    }
}
