use smallvec::SmallVec;
use statescope_core::def::Trigger;
use statescope_core::memory::EventPlace;
use statescope_core::{Asker, Callback, CandidateNo, Chart, EventId, Fate, Loss, Origin, Record, RuleId, StateId};

use super::{Candidate, Cause, NamedEvent, Outcome, Route, Source, StepItem, Via, Winner, answers_events};
use crate::Replica;

/// Folds one machine's records into [`StepItem`]s.
#[derive(Clone, Debug, Default)]
pub struct StepDecoder {
    /// Who the latest `By` record of this call named.
    origin: Option<Origin>,
    is_debugger_next: bool,
    /// Whether a native step has begun, and has not come to its polled rules.
    awaits_poll: bool,
    /// The offers whose events have no outcome yet, oldest first.
    routes: SmallVec<[Route; 1]>,
    /// Whether the last of those is still on its way, and if so the position of its first candidate.
    open_offer: Option<usize>,
    /// The event that another engine offered last, until a change of state is put down to it.
    last_offered: Option<NamedEvent>,
    /// Of this step, by number.
    candidates: SmallVec<[Candidate; 2]>,
    stage: RoundStage,
    /// The winners of this round that exit or enter states, each with its domain, in chart order.
    winners: SmallVec<[(StateId, Winner); 1]>,
}

/// How far the latest round has come.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
enum RoundStage {
    #[default]
    Over,
    /// One event's reactions run, each straight after its verdict.
    Reactions,
    Verdicts,
    Exits,
    Entries,
}

impl StepDecoder {
    /// Decodes the machine's next record. `machine` is as it was just before that.
    #[inline(always)]
    pub fn decode(&mut self, machine: &Replica, record: Record, emit: &mut impl FnMut(StepItem<'_>)) {
        match record {
            Record::Tick { .. } | Record::Step => {
                self.end_call(emit);
                self.awaits_poll = machine.engine.is_native();
            }
            Record::Set { var, value } => {
                let by = self.source(machine, emit);
                emit(StepItem::Set { var, value, by });
            }
            Record::Position { .. } | Record::Facing { .. } => {}
            _ => self.decode_rest(machine, record, emit),
        }
    }

    /// Ends the call under way, as its last record does. Format 1 and other engines have no such record, so call this after a frame.
    #[inline]
    pub fn end_call(&mut self, emit: &mut impl FnMut(StepItem<'_>)) {
        if !self.is_idle() {
            self.end_offer(emit);
            for route in &self.routes {
                emit(StepItem::Outcome { event: route.event, outcome: Outcome::Waiting, route: Some(route) });
            }
            *self = Self { awaits_poll: self.awaits_poll, ..Self::default() };
        }
        self.poll(emit);
    }

    /// Whether a new decoder would read the next records alike, apart from [`StepItem::Polled`].
    #[inline]
    pub(super) fn is_idle(&self) -> bool {
        self.origin.is_none()
            && !self.is_debugger_next
            && self.stage == RoundStage::Over
            && self.last_offered.is_none()
            && self.routes.is_empty()
            && self.candidates.is_empty()
    }

    fn decode_rest(&mut self, machine: &Replica, record: Record, emit: &mut impl FnMut(StepItem<'_>)) {
        let chart = &*machine.chart;
        match record {
            Record::End => self.end_call(emit),
            Record::Start | Record::Stop | Record::Reload => {
                self.end_call(emit);
                self.begin_round(RoundStage::Verdicts, emit);
                let cause = match record {
                    Record::Start => Cause::Start,
                    Record::Stop => Cause::Stop,
                    _ => Cause::ChartChange,
                };
                self.winners.push((StateId::ROOT, Winner { cause, no: None, event: None }));
            }
            Record::Intervened => self.is_debugger_next = true,
            Record::By { origin } => {
                self.origin = Some(origin);
                let is_update = matches!(origin, Origin::Code(_, Callback::Update | Callback::Task(_)))
                    || matches!(origin, Origin::Code(_, Callback::Halt(_))) && self.stage != RoundStage::Exits;
                if is_update {
                    self.leave_offers_and_round(emit);
                }
            }
            Record::Sent { id, kind, raised } => {
                let by = self.source(machine, emit);
                emit(StepItem::Sent { event: (id, kind), raised, by });
            }
            Record::Requested { source, target, .. } => {
                let by = self.source(machine, emit);
                emit(StepItem::Requested { source, target, by });
            }
            Record::Posted { kind, to } => {
                let by = self.source(machine, emit);
                emit(StepItem::Posted { kind, to: Some(to), by });
            }
            Record::Unaddressed { kind } => {
                let by = self.source(machine, emit);
                emit(StepItem::Posted { kind, to: None, by });
            }
            // A task that a state invokes first runs as part of its entry.
            Record::Node { node, .. }
                if self.stage == RoundStage::Entries && chart.nodes()[node.index()].invoke.is_some() => {}
            Record::Weight { .. } => _ = self.source(machine, emit),
            Record::Offered { id } => self.offer(machine, id, emit),
            Record::Answered { state, answer } => {
                if let Some(route) = self.open_route() {
                    route.add_answer(state, answer);
                }
            }
            Record::Checked { asker: Asker::Rule(rule), .. } => _ = self.try_rule(chart, rule, emit),
            // A lock may be asked between two verdicts of one round.
            Record::Checked { asker: Asker::Lock(_), .. } => self.leave_offers(emit),
            Record::Checked { asker: Asker::Node(_), .. } | Record::Node { status: Some(_), .. } | Record::Looped => {
                self.leave_offers_and_round(emit)
            }
            Record::Refused { rule } => {
                let event = self.try_rule(chart, rule, emit);
                emit(StepItem::Refused { rule, event });
            }
            Record::Unsure { rule, may_have_won } => {
                let event = self.try_rule(chart, rule, emit);
                emit(StepItem::Unsure { rule, event, may_have_won });
            }
            Record::NothingToPop { rule } => {
                let event = self.try_rule(chart, rule, emit);
                emit(StepItem::NothingToPop { rule, event });
            }
            Record::Proposed { no, rule } => {
                let event = self.try_rule(chart, rule, emit);
                if let Some(route) = self.open_route() {
                    route.add_rule(chart, rule);
                }
                self.add(Candidate { no, source: chart.rule(rule).source, via: Via::Rule(rule), event }, emit);
            }
            Record::Considered { no, source, target, forced } => {
                self.leave_offers_and_round(emit);
                self.add(Candidate { no, source, via: Via::Request { target, forced }, event: None }, emit);
            }
            Record::Won { no } => self.win(machine, no, emit),
            Record::Lost { no, why } => {
                self.leave_offers(emit);
                let to = if let Loss::Outranked(winner) = why { self.candidate(winner) } else { None };
                if let Some(candidate) = self.candidate(no) {
                    emit(StepItem::Lost { candidate, why, to });
                }
            }
            Record::Exit { state } => {
                let by = self.winner_of(chart, state, RoundStage::Exits, emit);
                emit(StepItem::Exited { state, by });
            }
            Record::Enter { state, .. } => {
                let by = self.winner_of(chart, state, RoundStage::Entries, emit);
                emit(StepItem::Entered { state, by });
            }
            Record::Called { action } => emit(StepItem::Called(action)),
            _ => {
                if let Some((id, outcome)) = Outcome::of(record) {
                    self.outcome(machine, id, outcome, emit);
                }
            }
        }
    }

    /// Who gives the next input.
    #[inline(always)]
    fn source(&mut self, machine: &Replica, emit: &mut impl FnMut(StepItem<'_>)) -> Source {
        let origin = match self.origin {
            _ if std::mem::take(&mut self.is_debugger_next) => Origin::Debugger,
            Some(origin) => origin,
            None if machine.engine.records_origins() => Origin::Game,
            None => Origin::Unknown,
        };
        if matches!(origin, Origin::Game | Origin::Debugger) {
            self.end_call(emit);
        } else if self.open_offer.is_none() && self.stage == RoundStage::Over {
            self.poll(emit);
        }
        Source { origin, in_round: self.stage != RoundStage::Over }
    }

    #[inline]
    fn poll(&mut self, emit: &mut impl FnMut(StepItem<'_>)) {
        if std::mem::take(&mut self.awaits_poll) {
            emit(StepItem::Polled);
        }
    }

    fn open_route(&mut self) -> Option<&mut Route> {
        self.open_offer.and(self.routes.last_mut())
    }

    fn end_offer(&mut self, emit: &mut impl FnMut(StepItem<'_>)) {
        if let Some(route) = self.open_offer.take().and(self.routes.last()) {
            emit(StepItem::Routed(route));
        }
    }

    /// For a record that comes only after the queued events' offers and reactions.
    fn leave_offers(&mut self, emit: &mut impl FnMut(StepItem<'_>)) {
        self.end_offer(emit);
        self.poll(emit);
    }

    fn leave_offers_and_round(&mut self, emit: &mut impl FnMut(StepItem<'_>)) {
        self.leave_offers(emit);
        self.stage = RoundStage::Over;
    }

    fn offer(&mut self, machine: &Replica, id: EventId, emit: &mut impl FnMut(StepItem<'_>)) {
        self.end_offer(emit);
        self.stage = RoundStage::Over;
        let Some(waiting) = machine.snapshot.memory.event(id) else { return };
        if !matches!(waiting.place, EventPlace::Queued { .. }) {
            self.poll(emit);
        }
        let event = (id, waiting.kind);
        self.routes.push(Route::new(machine, event));
        self.open_offer = Some(self.candidates.len());
        self.last_offered = Some(event).filter(|_| !machine.engine.is_native());
        emit(StepItem::Offered(event));
    }

    /// A rule is tried. Returns the event that it is tried for.
    fn try_rule(&mut self, chart: &Chart, rule: RuleId, emit: &mut impl FnMut(StepItem<'_>)) -> Option<NamedEvent> {
        self.stage = RoundStage::Over;
        if answers_events(chart, rule) {
            return self.open_route().map(|route| route.event).or(self.last_offered);
        }
        // Another engine's event may still be on its way.
        if self.last_offered.is_none() || chart.rule(rule).trigger != Trigger::When {
            self.leave_offers(emit);
        }
        None
    }

    fn add(&mut self, candidate: Candidate, emit: &mut impl FnMut(StepItem<'_>)) {
        // Numbers start again in each step, whose beginning another engine may leave out.
        self.candidates.truncate(self.candidates.partition_point(|earlier| earlier.no < candidate.no));
        self.candidates.push(candidate);
        emit(StepItem::Candidate(candidate));
    }

    fn candidate(&self, no: CandidateNo) -> Option<Candidate> {
        self.candidates.binary_search_by_key(&no, |candidate| candidate.no).ok().map(|index| self.candidates[index])
    }

    fn begin_round(&mut self, stage: RoundStage, emit: &mut impl FnMut(StepItem<'_>)) {
        self.stage = stage;
        self.winners.clear();
        emit(StepItem::RoundBegan);
    }

    fn win(&mut self, machine: &Replica, no: CandidateNo, emit: &mut impl FnMut(StepItem<'_>)) {
        let Some(candidate) = self.candidate(no) else { return };
        let (chart, memory) = (&*machine.chart, &machine.snapshot.memory);
        let is_reaction = |taker: &Candidate| taker.rule().is_some_and(|rule| !chart.rule(rule).moves());
        let is_of_last_offer =
            candidate.event.is_some() && candidate.event == self.routes.last().map(|last| last.event);
        let takers = self.open_offer.and_then(|first| self.candidates.get(first..));
        if is_of_last_offer && takers.is_some_and(|takers| takers.iter().all(is_reaction)) {
            self.end_offer(emit);
            self.begin_round(RoundStage::Reactions, emit);
        } else if !(is_of_last_offer && self.stage == RoundStage::Reactions) {
            self.leave_offers(emit);
            if self.stage != RoundStage::Verdicts {
                self.begin_round(RoundStage::Verdicts, emit);
            }
        }
        let domain = match candidate.via {
            Via::Rule(rule) => chart.rule_domain(memory, rule),
            Via::Request { target, .. } => Some(chart.request_domain(memory, candidate.source, target)),
        };
        if let Some(domain) = domain {
            let position = self.winners.partition_point(|(other, _)| chart.order(*other) <= chart.order(domain));
            self.winners.insert(position, (domain, candidate.into()));
        }
        emit(StepItem::Won(candidate));
    }

    /// The winner whose domain holds a state that exits or is entered.
    fn winner_of(
        &mut self,
        chart: &Chart,
        state: StateId,
        stage: RoundStage,
        emit: &mut impl FnMut(StepItem<'_>),
    ) -> Winner {
        // Only another engine changes state with no winner before.
        if self.stage == RoundStage::Over || (self.stage, stage) == (RoundStage::Entries, RoundStage::Exits) {
            self.leave_offers(emit);
            self.begin_round(stage, emit);
        }
        self.stage = stage;
        if self.winners.is_empty() {
            let event = self.last_offered.take();
            self.winners.push((StateId::ROOT, Winner { cause: Cause::Unknown, no: None, event }));
        }
        if let [(_, only)] = self.winners[..] {
            return only;
        }
        // Winners' domains do not overlap, except that of a leaf which targets itself and so exits nothing.
        let of = |domain| {
            let first = self.winners.partition_point(|(other, _)| chart.order(*other) < chart.order(domain));
            self.winners.get(first).filter(|(other, _)| *other == domain).map(|(_, winner)| *winner)
        };
        chart.lineage(state).skip(1).find_map(of).unwrap_or(Winner { cause: Cause::Unknown, no: None, event: None })
    }

    fn outcome(&mut self, machine: &Replica, id: EventId, outcome: Outcome, emit: &mut impl FnMut(StepItem<'_>)) {
        let position = self.routes.iter().position(|route| route.event.0 == id);
        match outcome {
            // An action can cancel an event, and a full queue can refuse one, at any point.
            Outcome::Settled(Fate::Expired | Fate::Superseded | Fate::Cancelled | Fate::QueueFull | Fate::Stopped)
                if position.is_none() => {}
            Outcome::Held(_) => self.end_offer(emit),
            _ => {
                self.leave_offers(emit);
                // Another engine may settle an event before it reports the change of state.
                if machine.engine.is_native() || self.stage != RoundStage::Verdicts {
                    self.stage = RoundStage::Over;
                }
            }
        }
        if position == Some(self.routes.len().wrapping_sub(1)) {
            self.end_offer(emit);
        }
        let route = position.map(|position| self.routes.remove(position));
        if let Some(waiting) = machine.snapshot.memory.event(id) {
            emit(StepItem::Outcome { event: (id, waiting.kind), outcome, route: route.as_ref() });
        }
    }
}
