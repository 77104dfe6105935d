//! In which frames things happened to one machine, so that an answer needs the reports of only a few.

use std::cell::{OnceCell, RefCell};
use std::rc::Rc;

use rustc_hash::FxHashMap;
use statescope_core::expr::Expr;
use statescope_core::{EventId, EventKind, Record, RuleId, StateId, Symbol, VarId};
use statescope_trace::steps::{StepDecoder, StepItem};
use statescope_trace::{ChartId, Frame, Replica, SnapshotReason};

use crate::Outcome;
use crate::coverage::{Unseen, UnseenCause};
use crate::history::{HistoryItem, MachineHistory};
use crate::report::{EventReport, FrameReport, Via};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Occurrence {
    Entered(StateId),
    Exited(StateId),
    /// The rule was a candidate, or was refused for an event or a timer.
    Tried(RuleId),
    /// The rule was a candidate.
    Proposed(RuleId),
    Set(VarId),
    /// Code asked for this target, or the request went to arbitration.
    Requested(StateId),
}

/// One event's life.
#[derive(Debug)]
pub(super) struct EventLife {
    pub id: EventId,
    pub kind: EventKind,
    /// None if it was sent before the history begins.
    pub sent: Option<Frame>,
    /// The frames with records of it, from its sending on.
    pub frames: Vec<Frame>,
    /// Its last outcome in the history.
    pub outcome: Outcome,
}

/// The events of one name around a frame, as positions among the events.
#[derive(Debug, Default)]
pub(super) struct NearestEvents {
    /// The last frame up to then with a record of one.
    pub latest: Option<Frame>,
    /// Those that it has records of.
    pub last: Vec<usize>,
    /// The first that comes later.
    pub next: Option<usize>,
}

#[derive(Debug)]
pub(super) struct HistoryIndex {
    pub history: Rc<MachineHistory>,
    /// What its ids refer to. It leaves out the frames in which the machine had another chart.
    pub chart: Option<ChartId>,
    /// The frame in which the machine moved to that chart.
    pub reloaded: Option<Frame>,
    earlier: OnceCell<Rc<Self>>,
    pub events: Vec<EventLife>,
    frames: FxHashMap<Occurrence, Vec<Frame>>,
    /// The reasons of one answer refer to the same few frames.
    reports: RefCell<FxHashMap<Frame, Option<Rc<FrameReport>>>>,
}

fn add(frames: &mut Vec<Frame>, frame: Frame) {
    if frames.last() != Some(&frame) {
        frames.push(frame);
    }
}

fn last_by(frames: &[Frame], limit: Frame) -> Option<Frame> {
    frames[..frames.partition_point(|&frame| frame <= limit)].last().copied()
}

impl EventLife {
    pub fn first(&self) -> Frame {
        self.frames.first().copied().unwrap_or_default()
    }

    pub fn last(&self) -> Frame {
        self.frames.last().copied().unwrap_or_default()
    }

    /// The last frame up to `limit` with a record of it. One that still waits then counts as of `limit`.
    pub fn latest(&self, limit: Frame) -> Option<Frame> {
        last_by(&self.frames, limit).map(|frame| if self.is_waiting(limit) { limit } else { frame })
    }

    pub fn is_waiting(&self, frame: Frame) -> bool {
        frame < self.last() || !matches!(self.outcome, Outcome::Settled(_))
    }
}

#[derive(Default)]
struct IndexBuilder {
    events: Vec<EventLife>,
    /// The positions of the events that have not settled.
    open: FxHashMap<EventId, usize>,
    frames: FxHashMap<Occurrence, Vec<Frame>>,
}

impl IndexBuilder {
    fn add(&mut self, occurrence: Occurrence, frame: Frame) {
        add(self.frames.entry(occurrence).or_default(), frame);
    }

    fn begin_event(&mut self, (id, kind): (EventId, EventKind), sent: Option<Frame>, frame: Frame) -> usize {
        self.open.insert(id, self.events.len());
        self.events.push(EventLife { id, kind, sent, frames: vec![frame], outcome: Outcome::Waiting });
        self.events.len() - 1
    }

    fn add_outcome(&mut self, event: (EventId, EventKind), outcome: Outcome, frame: Frame) {
        let index = self.open.get(&event.0).copied().unwrap_or_else(|| self.begin_event(event, None, frame));
        self.events[index].outcome = outcome;
        add(&mut self.events[index].frames, frame);
        if matches!(outcome, Outcome::Settled(_)) {
            self.open.remove(&event.0);
        }
    }

    fn add_item(&mut self, frame: Frame, item: StepItem<'_>) {
        match item {
            StepItem::Entered { state, .. } => self.add(Occurrence::Entered(state), frame),
            StepItem::Exited { state, .. } => self.add(Occurrence::Exited(state), frame),
            StepItem::Set { var, .. } => self.add(Occurrence::Set(var), frame),
            StepItem::Requested { target, .. } => self.add(Occurrence::Requested(target), frame),
            StepItem::Refused { rule, .. } | StepItem::Unsure { rule, .. } | StepItem::NothingToPop { rule, .. } => {
                self.add(Occurrence::Tried(rule), frame)
            }
            StepItem::Candidate(candidate) => match candidate.via {
                Via::Rule(rule) => {
                    self.add(Occurrence::Tried(rule), frame);
                    self.add(Occurrence::Proposed(rule), frame);
                }
                Via::Request { target, .. } => self.add(Occurrence::Requested(target), frame),
            },
            StepItem::Sent { event, .. } => _ = self.begin_event(event, Some(frame), frame),
            StepItem::Offered(event) => self.add_outcome(event, Outcome::Waiting, frame),
            StepItem::Outcome { event, outcome, .. } if outcome != Outcome::Waiting => {
                self.add_outcome(event, outcome, frame);
            }
            _ => {}
        }
    }

    /// A snapshot that replaces a known machine changes states and variables, as a step does.
    fn add_snapshot(
        &mut self,
        frame: Frame,
        before: Option<&Replica>,
        Replica { chart, snapshot, chart_id, .. }: &Replica,
    ) {
        self.open.retain(|id, _| snapshot.memory.event(*id).is_some());
        for event in snapshot.memory.events() {
            if !self.open.contains_key(&event.id) {
                self.begin_event((event.id, event.kind), None, frame);
            }
        }
        let Some(old) = before.filter(|old| old.chart_id == *chart_id).map(|old| &old.snapshot) else { return };
        for state in old.states().filter(|&state| !snapshot.is_active(chart, state)) {
            self.add(Occurrence::Exited(state), frame);
        }
        for active in &snapshot.active {
            if old.get(chart, active.state).is_none_or(|before| before.since != active.since) {
                self.add(Occurrence::Entered(active.state), frame);
            }
        }
        for ((var, from), to) in chart.vars().zip(old.memory.vars()).zip(snapshot.memory.vars()) {
            if from != to {
                self.add(Occurrence::Set(var), frame);
            }
        }
    }
}

impl HistoryIndex {
    /// The index of the chart that the machine has at the end of `frame`.
    pub fn new(history: Rc<MachineHistory>, frame: Frame) -> Self {
        let (chart, reloaded) = history.chart_at(frame).unzip();
        let (mut builder, mut decoder, reloaded) =
            (IndexBuilder::default(), StepDecoder::default(), reloaded.flatten());
        history.walk(|frame, before, item| match (item, before) {
            (HistoryItem::Record(record), Some(machine)) if Some(machine.chart_id) == chart => {
                decoder.decode(machine, *record, &mut |item| builder.add_item(frame, item));
            }
            (HistoryItem::Snapshot(_, SnapshotReason::Keyframe), Some(_)) => {}
            (HistoryItem::Snapshot(machine, _), _) if Some(machine.chart_id) == chart => {
                decoder = StepDecoder::default();
                builder.add_snapshot(frame, before, machine);
            }
            _ => {}
        });
        // The game may have written variables in that frame, before the reload.
        for (frame, write) in reloaded
            .and_then(|frame| history.report(frame))
            .iter()
            .flat_map(|report| report.writes.iter().map(|write| (report.frame, write)))
        {
            let frames = builder.frames.entry(Occurrence::Set(write.var)).or_default();
            if frames.first() != Some(&frame) {
                frames.insert(0, frame);
            }
        }
        let (IndexBuilder { events, frames, .. }, (earlier, reports)) = (builder, Default::default());
        Self { history, chart, reloaded, earlier, events, frames, reports }
    }

    /// The index of the chart before this one, and the last frame that ends in that.
    pub fn earlier(&self) -> Option<(Rc<Self>, Frame)> {
        let last = self.reloaded.filter(|&frame| frame > Frame(0))?.plus(-1);
        Some((Rc::clone(self.earlier.get_or_init(|| Rc::new(Self::new(Rc::clone(&self.history), last)))), last))
    }

    /// The frames up to `limit` in which something happened.
    pub fn all(&self, occurrence: Occurrence, limit: Frame) -> &[Frame] {
        let frames = self.frames.get(&occurrence).map_or(&[][..], Vec::as_slice);
        &frames[..frames.partition_point(|&frame| frame <= limit)]
    }

    /// The report of a frame, unless the machine had another chart then.
    pub fn report(&self, frame: Frame) -> Option<Rc<FrameReport>> {
        let read =
            || self.history.report(frame).filter(|report| Some(report.machine.chart_id) == self.chart).map(Rc::new);
        self.reports.borrow_mut().entry(frame).or_insert_with(read).clone()
    }

    /// The last frame up to `limit` in which something happened.
    pub fn last(&self, occurrence: Occurrence, limit: Frame) -> Option<Frame> {
        self.all(occurrence, limit).last().copied()
    }

    /// The first frame after `frame` in which something happens.
    pub fn next(&self, occurrence: Occurrence, frame: Frame) -> Option<Frame> {
        let frames = self.frames.get(&occurrence)?;
        frames.get(frames.partition_point(|&other| other <= frame)).copied()
    }

    /// For each name of an event, those nearest to `frame`.
    pub fn nearest(&self, frame: Frame) -> FxHashMap<EventKind, NearestEvents> {
        let mut kinds = FxHashMap::<_, NearestEvents>::default();
        for (index, life) in self.events.iter().enumerate() {
            let (nearest, latest) = (kinds.entry(life.kind).or_default(), life.latest(frame));
            match latest {
                None => _ = nearest.next.get_or_insert(index),
                _ if latest > nearest.latest => (nearest.latest, nearest.last) = (latest, vec![index]),
                _ if latest == nearest.latest => nearest.last.push(index),
                _ => {}
            }
        }
        kinds
    }

    /// The life of the event that has this id in this frame. Ids come again after a rollback.
    pub fn life(&self, id: EventId, frame: Frame) -> Option<&EventLife> {
        self.events.iter().rfind(|life| life.id == id && life.first() <= frame)
    }

    /// An event's offers and its end, up to `limit`. Of a long wait for a lock, the middle is left out.
    pub fn stages(&self, life: &EventLife, limit: Frame) -> Vec<(Rc<FrameReport>, Vec<EventReport>)> {
        const ENDS: usize = 4;
        let frames = &life.frames[..life.frames.partition_point(|&frame| frame <= limit)];
        let kept = frames.iter().enumerate().filter(|(index, _)| *index < ENDS || index + ENDS >= frames.len());
        let reports = kept.filter_map(|(_, &frame)| self.report(frame));
        reports
            .map(|report| {
                let events = report.events.iter().filter(|event| event.id == life.id).cloned().collect();
                (report, events)
            })
            .collect()
    }

    /// From which frame the history shows the machine without a break, and what precedes that.
    pub fn known_since(&self, frame: Frame) -> (Frame, KnownSince) {
        let history = &self.history;
        let is_back = |unseen: &&Unseen| unseen.last.is_some_and(|back| back <= frame);
        let gap = history.unseen().iter().rfind(is_back).and_then(|gap| Some((gap.last?, KnownSince::Gap(gap.cause))));
        let shortened = history.last_shortened_frame(frame).map(|shortened| (shortened, KnownSince::LargeFrame));
        let reloaded =
            self.reloaded.filter(|&reloaded| reloaded <= frame).map(|reloaded| (reloaded, KnownSince::Reloaded));
        let latest = [reloaded, shortened, gap].into_iter().flatten().max_by_key(|(since, _)| *since);
        latest.unwrap_or_else(|| match history.first() {
            Some((first, machine, reason)) if !machine.snapshot.active.is_empty() => {
                let gap = history.coverage().of_any_machine().find(|gap| gap.last == Some(first));
                let since = match gap.map(|gap| gap.cause) {
                    Some(cause @ UnseenCause::Gap(_)) => KnownSince::Gap(cause),
                    None if first == Frame(0) => KnownSince::Whole,
                    None if reason == SnapshotReason::Attached => KnownSince::Attached,
                    _ => KnownSince::Joined,
                };
                (first, since)
            }
            first => (first.map_or(frame, |(first, ..)| first), KnownSince::Whole),
        })
    }

    /// The frame nearest to `frame` in which a rule's guard holds. Guards in code count only where they were run.
    pub fn nearest_hold(
        &self,
        guard: &Expr,
        source: StateId,
        takes: impl Fn(EventKind) -> bool,
        frame: Frame,
    ) -> Option<Frame> {
        let (mut nearest, mut answers, mut offered) = (None::<Frame>, Vec::<(Symbol, bool)>::new(), None);
        let needs_event = guard.reads_event();
        let chart = self.report(frame)?.machine.chart_id;
        let mut consider = |now: Frame, machine: &Replica, answers: &[(Symbol, bool)], offered: Option<EventId>| {
            let holds = |unknown| {
                let answer =
                    |name| answers.iter().rfind(|(other, _)| *other == name).map_or(unknown, |(_, holds)| *holds);
                guard.holds(&mut machine.snapshot.env(&machine.chart, source, offered, answer))
            };
            if machine.chart_id == chart
                && now != frame
                && nearest.is_none_or(|best| now.0.abs_diff(frame.0) < best.0.abs_diff(frame.0))
                && (offered.is_some() || !needs_event)
                && holds(false)
                && holds(true)
            {
                nearest = Some(now);
            }
        };
        // The frame of the last record, if the guard is to be judged on the machine after it.
        let (mut due, mut is_starting) = (None, false);
        self.history.walk(|now, machine, item| {
            let Some(machine) = machine else { return due = None };
            if let Some(then) = due.take() {
                consider(then, machine, &answers, offered);
            }
            match *item {
                HistoryItem::Record(Record::Checked { guard, holds, .. }) => answers.push((guard, holds)),
                HistoryItem::Record(Record::Offered { id }) => {
                    offered = machine.snapshot.memory.event(id).filter(|event| takes(event.kind)).map(|_| id);
                }
                // No rule sees the first values before the entry actions have run.
                HistoryItem::Record(Record::Start) => return is_starting = true,
                HistoryItem::Record(Record::End) if std::mem::take(&mut is_starting) => {}
                HistoryItem::Record(record) if record.begins_step() => (offered, _) = (None, answers.clear()),
                _ => return,
            }
            due = Some(now);
        });
        if let Some(last) = due.and_then(|then| self.report(then)) {
            consider(last.frame, &last.machine, &answers, offered);
        }
        nearest
    }
}

/// How much of a machine's life before a frame is known.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum KnownSince {
    Whole,
    /// It was running already when the trace, or the part of it that is searched, begins.
    Joined,
    /// It was running already when the game began to record it.
    Attached,
    /// Records are missing before.
    Gap(UnseenCause),
    /// The frame is so large that its start was left out of the history.
    LargeFrame,
    /// It had another chart before.
    Reloaded,
}
