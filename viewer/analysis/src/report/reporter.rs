//! Builds a frame's report from one machine's decoded steps.

use statescope_core::{
    Asker, Callback, CandidateNo, Delivery, EventId, Life, MessageNo, Nanos, Origin, Record, RuleId, Snapshot,
};
use statescope_trace::steps::{self, Cause, NamedEvent, Source, StepDecoder, StepItem, Winner};
use statescope_trace::{Engine, Frame, Replica, SnapshotReason};

use super::guard::Check;
use super::{
    Author, Candidate, Effect, EventReport, FrameReport, GuardReport, Input, PostedEvent, Reading, Request, Round,
    SentEvent, Trial, Tried, Verdict, Write, polls,
};
use crate::Outcome;

/// Takes one machine's records of one frame, and gives its [`FrameReport`].
#[derive(Clone, Debug)]
pub(crate) struct Reporter {
    machine: Replica,
    decoder: StepDecoder,
    builder: ReportBuilder,
}

#[derive(Clone, Debug)]
struct ReportBuilder {
    /// Its machine is brought up to date only for a verdict's words, and at the end.
    report: FrameReport,
    step: StepSoFar,
    /// Of the guard in code that is running.
    readings: Vec<Reading>,
}

#[derive(Clone, Debug, Default)]
struct StepSoFar {
    /// The positions of the step's first check, and of the first since a rule was last tried.
    first_check: usize,
    first_unused_check: usize,
    /// The machine as its polled rules saw it.
    polled: Option<Snapshot>,
    /// The rules without an event that passed their guards, each with whether it was proposed.
    passed: Vec<(RuleId, bool)>,
    /// Writes by an unknown author. They belong to the chain only if more of the step follows them.
    unplaced: Vec<Effect>,
    cycle: Vec<RuleId>,
    /// Whether the record being read is an input from the debugger.
    is_debuggers: bool,
}

impl Reporter {
    /// Begins with the machine as it is at the start of the frame.
    pub fn new(machine: Replica, frame: Frame, time: Nanos) -> Self {
        let report = FrameReport::new(machine.clone(), frame, time);
        let builder = ReportBuilder { report, step: StepSoFar::default(), readings: Vec::new() };
        Self { machine, decoder: StepDecoder::default(), builder }
    }

    /// Takes a snapshot in the middle of the frame.
    pub fn replace(&mut self, machine: Replica, reason: SnapshotReason) {
        if machine.chart_id != self.machine.chart_id {
            let FrameReport { frame, time, .. } = self.builder.report;
            let earlier = std::mem::replace(self, Self::new(machine, frame, time)).finish();
            return self.builder.add_reload(&earlier);
        }
        if reason != SnapshotReason::Keyframe {
            self.end_step();
        }
        if reason == SnapshotReason::Loaded {
            self.builder.add_load(&self.machine, &machine);
        }
        self.machine = machine;
    }

    /// Notes that the machine was destroyed.
    pub fn destroyed(&mut self) {
        self.builder.report.destroyed = true;
    }

    /// Takes the next record.
    pub fn record(&mut self, record: Record) {
        if record.begins_step() {
            self.end_step();
            self.builder.report.steps += 1;
        }
        let Self { machine, decoder, builder } = self;
        decoder.decode(machine, record, &mut |item| builder.add_item(machine, item));
        builder.add_record(machine, record);
        machine.apply(record);
    }

    /// The report, once the frame is over.
    pub fn finish(mut self) -> FrameReport {
        self.end_step();
        let Self { mut machine, mut builder, .. } = self;
        if !machine.engine.is_native() {
            // Another engine's machine runs on the game's clock, also in frames for which it has no line.
            machine.apply(Record::Tick { dt: builder.report.time - machine.snapshot.memory.now() });
        }
        if machine.snapshot.memory.life() == Life::Crashed {
            builder.report.remarks.insert(0, "it has crashed, and takes no more steps".to_owned());
        }
        for sent in builder.report.sent.clone() {
            if machine.snapshot.memory.event(sent.id).is_some() && builder.position(sent.id).is_none() {
                builder.add_event(&machine, sent.id, false);
            }
        }
        if machine.engine == Engine::NativeFormat1 {
            // The machine's own events are raised or scheduled, so any other is the game's.
            let is_games = |sent: &&mut SentEvent| !sent.raised && !sent.scheduled && sent.by.origin == Origin::Unknown;
            for sent in builder.report.sent.iter_mut().filter(is_games) {
                sent.by = Author::outside(Origin::Game);
            }
        }
        FrameReport { machine, ..builder.report }
    }

    fn end_step(&mut self) {
        let Self { machine, decoder, builder } = self;
        decoder.end_call(&mut |item| builder.add_item(machine, item));
        let (report, chart) = (&mut builder.report, &machine.chart);
        let first_check = report.checks.len();
        let next = StepSoFar { first_check, first_unused_check: first_check, ..StepSoFar::default() };
        let step = std::mem::replace(&mut builder.step, next);
        if !step.cycle.is_empty() {
            report.remarks.push(format!("the loop: {}", chart.describe_cycle(&step.cycle)));
            report.cycle = step.cycle;
        }
        // A machine that has finished still ticks, for its fades, but polls nothing.
        if let Some(polled) = step.polled.filter(|polled| polled.memory.life() == Life::Running) {
            let checks = &report.checks[step.first_check..];
            report.passed_over.extend(polls::passed_over(chart, &polled, checks, &step.passed));
        }
    }
}

impl ReportBuilder {
    fn add_item(&mut self, machine: &Replica, item: StepItem<'_>) {
        let (chart, snapshot) = (&*machine.chart, &machine.snapshot);
        let is_input = matches!(item, StepItem::Set { .. } | StepItem::Sent { .. } | StepItem::Requested { .. });
        let is_refusal = matches!(item, StepItem::Outcome { route: None, .. });
        if !is_input && !is_refusal {
            self.report.chain.append(&mut self.step.unplaced);
        }
        match item {
            StepItem::Set { var, value, by } => {
                let (from, to) = (chart.literal(snapshot.memory.vars()[var.index()]), chart.literal(value));
                match by {
                    Source { in_round: false, .. } => {}
                    Source { origin: Origin::Unknown, .. } => self.step.unplaced.push(Effect::Set(var, to.clone())),
                    _ => self.report.chain.push(Effect::Set(var, to.clone())),
                }
                let rounds_before = self.report.rounds.len();
                self.report.writes.push(Write { var, from, to, by: self.author(by), rounds_before });
            }
            StepItem::Sent { event: (id, kind), raised, by } => {
                if raised {
                    self.report.chain.append(&mut self.step.unplaced);
                    self.report.chain.push(Effect::Raise(chart.event_name(kind).unwrap_or_default().to_owned()));
                }
                self.report.sent.push(SentEvent { id, raised, scheduled: false, by: self.author(by) });
            }
            StepItem::Requested { source, target, by } => {
                self.report.requests.push(Request { source, target, by: self.author(by) });
            }
            StepItem::Offered((id, _)) => {
                self.step.first_unused_check = self.report.checks.len();
                self.add_event(machine, id, true);
            }
            StepItem::Routed(route) => {
                if let Some(index) = self.position(route.event.0) {
                    let event = &mut self.report.events[index];
                    (event.route, event.consumers) = (route.states(chart), route.consumers().collect());
                }
            }
            StepItem::Outcome { event: (id, _), outcome, route } => {
                if route.is_none() {
                    self.add_event(machine, id, false);
                }
                if let Some(index) = self.position(id) {
                    self.report.events[index].outcome = outcome;
                }
            }
            StepItem::Polled => self.step.polled = Some(snapshot.clone()),
            StepItem::Refused { rule, event } => _ = self.add_tried(machine, rule, event, Trial::Refused),
            StepItem::Unsure { rule, event, may_have_won: false } => {
                _ = self.add_tried(machine, rule, event, Trial::NotTaken)
            }
            StepItem::Unsure { rule, event, may_have_won: true } => {
                let guard = self.add_tried(machine, rule, event, Trial::Unsure);
                // No verdict can name this number.
                let (step, no, source, via) =
                    (self.report.steps, CandidateNo(u32::MAX), chart.rule(rule).source, steps::Via::Rule(rule));
                self.report.candidates.push(Candidate { step, no, source, via, event, guard, verdict: None });
            }
            StepItem::NothingToPop { rule, event } => _ = self.add_tried(machine, rule, event, Trial::NothingToPop),
            StepItem::Candidate(steps::Candidate { no, source, via, event }) => {
                let rule = if let steps::Via::Rule(rule) = via { Some(rule) } else { None };
                let guard = rule.and_then(|rule| self.add_tried(machine, rule, event, Trial::Taken));
                let step = self.report.steps;
                self.report.candidates.push(Candidate { step, no, source, via, event, guard, verdict: None });
            }
            StepItem::RoundBegan => self.report.rounds.push(Round { step: self.report.steps, ..Round::default() }),
            StepItem::Won(winner) => {
                if let Some(index) = self.report.candidate(winner.no) {
                    self.report.candidates[index].verdict = Some(Verdict::Won);
                    self.round().winners.push(index);
                }
            }
            StepItem::Lost { candidate, why, .. } => {
                if let Some(index) = self.report.candidate(candidate.no) {
                    self.report.machine.clone_from(machine);
                    let verdict = Verdict::lost(&self.report, &self.report.candidates[index], why);
                    self.report.candidates[index].verdict = Some(verdict);
                }
            }
            StepItem::Exited { state, by } => {
                self.report.chain.push(Effect::Exit(state));
                self.round().exited.push((state, by));
            }
            StepItem::Entered { state, by } => {
                self.report.chain.push(Effect::Enter(state));
                self.round().memory.get_or_insert_with(|| Box::new(snapshot.memory.clone()));
                self.round().entered.push((state, by));
            }
            StepItem::Posted { kind, to, by } => {
                let no = MessageNo(snapshot.memory.last_message().0.wrapping_add(1));
                self.report.posted.extend(to.map(|_| PostedEvent { no, by: self.author(by) }));
                let event = chart.event_name(kind).unwrap_or_default().to_owned();
                self.report.chain.push(Effect::Send { event, to, fields: Vec::new() });
            }
            StepItem::Called(action) => {
                self.report
                    .chain
                    .push(Effect::Call(chart.symbol_text(action).unwrap_or_default().to_owned(), Vec::new()));
            }
            _ => {}
        }
        if let StepItem::Set { by, .. } | StepItem::Sent { by, .. } | StepItem::Requested { by, .. } = item {
            self.step.is_debuggers = by.origin == Origin::Debugger;
        }
    }

    /// Takes what a record says by itself, with no cause to decode.
    fn add_record(&mut self, machine: &Replica, record: Record) {
        let (chart, report) = (&*machine.chart, &mut self.report);
        Input::collect(&mut report.inputs, chart, record);
        if std::mem::take(&mut self.step.is_debuggers) {
            report.remarks.push(format!("by the debugger: {}", crate::log::describe(chart, &machine.snapshot, record)));
        }
        match record {
            Record::Reading { label, value } => self.readings.push(Reading::reported(chart, label, value)),
            Record::Threshold { cmp, value } => {
                if let Some(reading) = self.readings.last_mut() {
                    reading.threshold = Some((cmp, chart.literal(value)));
                }
            }
            Record::Checked { guard, holds, asker } => {
                report.checks.push(Check { guard, asker, holds, readings: std::mem::take(&mut self.readings) });
            }
            Record::Scheduled { .. } => {
                if let Some(sent) = report.sent.last_mut() {
                    sent.scheduled = true;
                }
            }
            Record::Param { name, value } | Record::PostedField { name, value } => {
                if let Some(Effect::Call(_, fields) | Effect::Send { fields, .. }) = report.chain.last_mut() {
                    fields.push((chart.symbol_text(name).unwrap_or_default().to_owned(), chart.literal(value)));
                }
            }
            Record::Delivered { delivery: Delivery::Queued | Delivery::Collected, .. } => {}
            Record::Delivered { .. } | Record::Rejected { .. } => {
                report.remarks.push(crate::log::describe(chart, &machine.snapshot, record))
            }
            Record::FellBack { rule, state } => report.remarks.push(chart.describe_fallback(rule, state)),
            Record::Crashed { error: Some(error) } => {
                report.remarks.push(format!("the error: {}", chart.symbol_text(error).unwrap_or_default()));
            }
            Record::Looped => report.remarks.push("the chain was cut off as a loop".to_owned()),
            Record::Cycle { rule } => self.step.cycle.push(rule),
            _ => {}
        }
    }

    /// A load is a round that leaves and enters states, and writes variables, without running anything.
    fn add_load(&mut self, old: &Replica, new: &Replica) {
        let (chart, by) = (&*new.chart, Winner { cause: Cause::Load, no: None, event: None });
        let left = old.snapshot.states().filter(|&state| !new.snapshot.is_active(chart, state));
        let rounds_before = self.report.rounds.len();
        let author = Author { round: Some(rounds_before), ..Author::outside(Origin::Load) };
        // Rollback restores a machine in most frames. A stay that it leaves as it was still has its own cause.
        let is_new = |active: &&statescope_core::Active| {
            old.snapshot.get(chart, active.state).is_none_or(|before| before.since != active.since)
        };
        self.report.rounds.push(Round {
            step: self.report.steps,
            exited: left.map(|state| (state, by)).collect(),
            entered: new.snapshot.active.iter().filter(is_new).map(|active| (active.state, by)).collect(),
            ..Round::default()
        });
        self.report.chain.push(Effect::Load(new.snapshot.leaves(chart).collect()));
        for ((var, &from), &to) in chart.vars().zip(old.snapshot.memory.vars()).zip(new.snapshot.memory.vars()) {
            if from != to {
                let (from, to) = (chart.literal(from), chart.literal(to));
                self.report.writes.push(Write { var, from, to, by: author, rounds_before });
            }
        }
    }

    /// A report has one chart, so of what the frame did in the old one it keeps the words and the writes.
    fn add_reload(&mut self, earlier: &FrameReport) {
        let (report, old) = (&mut self.report, earlier.chart());
        let new = std::sync::Arc::clone(&report.machine.chart);
        (report.before, report.steps) = (earlier.before.translate(old, &new), earlier.steps);
        report.inputs = earlier.inputs.iter().filter(|input| matches!(input, Input::Tick(_))).cloned().collect();
        report.chain.push(Effect::Reload(earlier.chain.iter().map(|effect| effect.describe(earlier)).collect()));
        report.remarks.clone_from(&earlier.remarks);
        let by = if new.is_from_debugger() { "by the debugger: " } else { "" };
        report.remarks.push(format!("{by}its chart was reloaded"));
        for write in &earlier.writes {
            let origin = Some(write.by.origin).filter(|origin| matches!(origin, Origin::Game | Origin::Debugger));
            let by = Author::outside(origin.unwrap_or(Origin::Unknown));
            let var = new.find_var(old.var_name(write.var)).ok();
            report.writes.extend(var.map(|var| Write { var, by, rounds_before: 0, ..write.clone() }));
        }
    }

    fn round(&mut self) -> &mut Round {
        if self.report.rounds.is_empty() {
            self.report.rounds.push(Round::default());
        }
        let last = self.report.rounds.len() - 1;
        &mut self.report.rounds[last]
    }

    fn author(&self, Source { origin, in_round }: Source) -> Author {
        let is_event_code = matches!(origin, Origin::Code(_, Callback::Event));
        let event = is_event_code.then(|| self.report.events.iter().rfind(|event| event.offered)).flatten();
        let round = self.report.rounds.len().checked_sub(1).filter(|_| in_round);
        Author { origin, round, event: event.map(|event| event.id) }
    }

    /// The position of an event's latest report.
    fn position(&self, id: EventId) -> Option<usize> {
        self.report.events.iter().rposition(|event| event.id == id)
    }

    fn add_event(&mut self, Replica { chart, snapshot, .. }: &Replica, id: EventId, offered: bool) {
        let Some(waiting) = snapshot.memory.event(id) else { return };
        let field = |(name, value)| (chart.symbol_text(name).unwrap_or_default().to_owned(), chart.literal(value));
        self.report.events.push(EventReport {
            id,
            kind: waiting.kind,
            name: chart.event_name(waiting.kind).unwrap_or_default().to_owned(),
            sent: None,
            age: snapshot.memory.now() - waiting.born,
            sender: waiting.sender,

            fields: snapshot.memory.fields_of(id).map(field).collect(),
            offered,
            route: Vec::new(),
            tried: Vec::new(),
            consumers: Vec::new(),
            outcome: Outcome::Waiting,
        });
    }

    /// Files a rule under its event, or as passed over. Returns its guard.
    fn add_tried(
        &mut self,
        Replica { chart, snapshot, .. }: &Replica,
        rule: RuleId,
        event: Option<NamedEvent>,
        result: Trial,
    ) -> Option<GuardReport> {
        let first = std::mem::replace(&mut self.step.first_unused_check, self.report.checks.len());
        let id = event.map(|(id, _)| id);
        let site = (Asker::Rule(rule), chart.rule(rule).source, id);
        let guard = chart.guard(rule).map(|guard| match result {
            Trial::Unsure | Trial::NotTaken => {
                GuardReport { text: guard.text().to_owned(), holds: None, readings: Vec::new() }
            }
            _ => GuardReport {
                holds: Some(result != Trial::Refused),
                ..GuardReport::new(guard, chart, snapshot, site, &self.report.checks[first..])
            },
        });
        let tried = Tried { rule, guard: guard.clone(), result };
        match id.and_then(|id| self.position(id)) {
            Some(index) => self.report.events[index].tried.push(tried),
            None if !matches!(result, Trial::Taken | Trial::Unsure) => self.report.passed_over.push(tried),
            None => {}
        }
        if event.is_none() && result != Trial::Refused {
            self.step.passed.push((rule, result == Trial::Taken));
        }
        guard
    }
}
