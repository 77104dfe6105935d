//! What XState's inspector sends. Each step of an actor is a frame.
//!
//! An event is reported when it is sent, and a snapshot once the step and all that it sent are done. So a child's last
//! snapshot comes after its parent has reacted to it. Steps therefore wait in the order of their events.

mod actor;
mod definition;
mod infer;
mod message;
mod microstep;
mod resends;
mod select;

use std::collections::VecDeque;
use std::mem::take;
use std::sync::Arc;

use compact_str::CompactString;
use rustc_hash::FxHashMap;
use serde_json::Value;
use statescope_core::{Entity, Fate, Leaves, Nanos};
use statescope_trace::{Engine, Gap};

use self::actor::{Actor, InferenceCache, ReceivedEvent};
use self::definition::Definition;
pub(crate) use self::message::Message;
use self::message::MessageKind;
use self::resends::Resends;
use super::Importer;
use crate::build::{ChartIndex, ForeignMachine, GrowingChart, LimitReached, TraceBuilder, kind_of};
use crate::json::describe;
use crate::json_value::Json;
use crate::lines::each_parsed;
use crate::{ReadError, fingerprint};

const INIT: &str = "xstate.init";
/// How long a snapshot is waited for: by the messages' times, and live by the number of pauses with no message.
const SNAPSHOT_TIMEOUT: Nanos = Nanos(1_000_000_000);
const SNAPSHOT_TIMEOUT_PAUSES: u32 = 10;
const MAX_PENDING: usize = 1 << 16;

#[derive(Debug, Default)]
pub(super) struct XState {
    /// By XState's session id, which starts again with the app.
    sessions: FxHashMap<CompactString, Session>,
    actors: FxHashMap<Entity, Actor>,
    actor_count: u64,
    /// By the text of their definition, so that actors of one machine share a chart.
    charts: FxHashMap<String, (ChartIndex, Arc<Definition>)>,
    pending: VecDeque<PendingStep>,
    /// How many steps have left `pending`.
    written: usize,
    /// The actors whose last event was written with no snapshot, each with that event's time.
    unanswered: FxHashMap<Entity, Nanos>,
    /// The time of the last event that began a task of its own, by which all earlier steps had ended.
    last_task: Nanos,
    idle_pauses: u32,
    /// The first message's time, in milliseconds.
    epoch: Option<f64>,
    resends: Resends,
    cache: InferenceCache,
}

/// An actor as the messages so far show it, which may be ahead of what is written.
#[derive(Debug, Default)]
struct Session {
    actor: Option<Entity>,
    name: CompactString,
    parent: Option<CompactString>,
    /// The positions of its steps that lack their snapshots.
    waiting: VecDeque<usize>,
    is_started: bool,
    has_ended: bool,
    /// The line and the snapshot of its definition. That was taken late, so it serves only if no other comes.
    first_snapshot: Option<(u64, Json)>,
}

#[derive(Debug, Default)]
struct PendingStep {
    line: u64,
    time: Nanos,
    /// None for a gap.
    actor: Option<Entity>,
    session: CompactString,
    event: ReceivedEvent,
    result: Option<StepResult>,
    /// The error, if the actor's parent was told that it crashed.
    reported_error: Option<Json>,
    destroys: bool,
}

#[derive(Debug)]
enum StepResult {
    Snapshot(Json),
    /// The actor had ended.
    Dropped,
    Crashed(Json),
    /// Messages of the actor are missing.
    Missing,
    /// No snapshot came, and nothing shows why.
    Unanswered,
    /// The app started again.
    Replaced,
}

impl Importer for XState {
    fn detect(line: &str) -> Option<Result<Self, ReadError>> {
        (Message::is_likely(line) && serde_json::from_str::<Message>(line).is_ok()).then(|| Ok(Self::default()))
    }

    fn read(&mut self, text: &str, line_number: &mut u64, to: &mut TraceBuilder) {
        "XState".clone_into(&mut to.run.game);
        let parse = |line| (fingerprint(line), serde_json::from_str(line));
        each_parsed(text, line_number, parse, |number, line, (key, message)| {
            self.idle_pauses = 0;
            match message.as_mut().map(|message| self.add_message(number, *key, message, to)) {
                Ok(Ok(())) => to.warnings.check_encoding(number, line),
                Ok(Err(limit)) => to.warnings.once(number, limit.0),
                Err(error) => {
                    to.warnings.line(number, describe(error));
                    if line.starts_with('{') || line.contains("\":") || line.contains('\0') {
                        self.skip(number, line, to);
                    }
                }
            }
            self.write_steps(false, to);
        });
    }

    fn skip(&mut self, line: u64, _: &str, _: &mut TraceBuilder) {
        for step in self.pending.iter_mut().filter(|step| step.result.is_none()) {
            step.result = Some(StepResult::Missing);
            if let Some(session) = self.sessions.get_mut(&step.session) {
                session.waiting.clear();
            }
        }
        self.pending.push_back(PendingStep { line, result: Some(StepResult::Missing), ..PendingStep::default() });
    }

    fn pause(&mut self, to: &mut TraceBuilder) {
        self.idle_pauses = self.idle_pauses.saturating_add(1);
        self.write_steps(self.idle_pauses > SNAPSHOT_TIMEOUT_PAUSES, to);
    }

    fn finish(&mut self, to: &mut TraceBuilder) {
        self.write_steps(true, to);
        // A child that never stepped was never started, as its parent left the state again or crashed.
        let roots = self.sessions.values_mut().filter(|session| session.parent.is_none());
        let never_stepped = roots.filter_map(|each| Some((each.first_snapshot.take()?, each.actor)));
        let mut never_stepped: Vec<_> = never_stepped.collect();
        never_stepped.sort_by_key(|((line, _), _)| *line);
        for ((line, snapshot), actor) in never_stepped {
            let result = Some(StepResult::Snapshot(snapshot));
            self.pending.push_back(PendingStep { line, actor, result, ..PendingStep::default() });
        }
        self.write_steps(true, to);
    }

    #[cfg(feature = "listen")]
    fn reconnected(&mut self) {
        self.resends.expect();
    }
}

impl XState {
    fn add_message(
        &mut self,
        line: u64,
        fingerprint: u64,
        message: &mut Message,
        to: &mut TraceBuilder,
    ) -> Result<(), LimitReached> {
        let millis = message.millis();
        if self.resends.is_repeat(fingerprint, millis, message.kind == MessageKind::Actor) {
            return Ok(());
        }
        let time = millis.map(|millis| Nanos::from_millis(millis - *self.epoch.get_or_insert(millis)));
        let step = PendingStep { line, time: time.unwrap_or_default(), ..PendingStep::default() };
        match message.kind {
            MessageKind::Actor => self.add_actor(step, message, to)?,
            MessageKind::Event => self.add_event(step, message),
            MessageKind::Snapshot => self.add_snapshot(step, message, to)?,
            MessageKind::Other => {}
        }
        Ok(())
    }

    fn add_actor(
        &mut self,
        step: PendingStep,
        message: &mut Message,
        to: &mut TraceBuilder,
    ) -> Result<(), LimitReached> {
        let Message { session_id, name, parent_id, definition, snapshot, .. } = message;
        let name = name.take().filter(|name| !name.is_empty()).unwrap_or_else(|| session_id.clone());
        let actor = Some(self.new_actor(&name, definition.as_deref().unwrap_or(&Value::Null), to)?);
        let first_snapshot = Some((step.line, take(snapshot)));
        let session = Session { actor, name, parent: parent_id.take(), first_snapshot, ..Session::default() };
        if let Some(earlier) = self.sessions.insert(take(session_id), session) {
            self.resolve(earlier.waiting, || StepResult::Unanswered);
            let result = Some(StepResult::Replaced);
            self.pending.push_back(PendingStep { actor: earlier.actor, result, destroys: true, ..step });
        }
        Ok(())
    }

    fn new_actor(&mut self, name: &str, definition: &Value, to: &mut TraceBuilder) -> Result<Entity, LimitReached> {
        let mut text = definition.as_str().map_or_else(|| definition.to_string(), str::to_owned);
        // Promises and callbacks have only an id, which may differ for each of them.
        if definition.is_null() || text == format!("{{\"id\":{}}}", Value::from(name)) {
            text = kind_of(name).to_owned();
        }
        if !self.charts.contains_key(&text) {
            let config: Value = serde_json::from_str(&text).unwrap_or_default();
            let mut chart = GrowingChart::new(config["id"].as_str().unwrap_or(kind_of(name)));
            let definition = Arc::new(Definition::read(&config, &mut chart)?);
            self.charts.insert(text.clone(), (to.add_chart(chart), definition));
        }
        let ((chart, definition), entity) =
            (self.charts[&text].clone(), Entity(fingerprint((to.run.run, self.actor_count))));
        let machine = ForeignMachine::new(name.into(), chart, Engine::Inferred, Some(entity), to);
        self.actor_count += 1;
        self.actors.insert(entity, Actor::new(machine, definition));
        Ok(entity)
    }

    fn add_event(&mut self, step: PendingStep, message: &mut Message) {
        let session_id = take(&mut message.session_id);
        let source_id = message.source_id.take().filter(|source| *source != session_id);
        let sender = source_id.as_ref().and_then(|source| self.sessions.get(source)?.actor);
        let event = ReceivedEvent { sender, ..take(&mut message.event) };
        if source_id.is_none() {
            self.last_task = self.last_task.max(step.time);
        }
        if let Some(source) = source_id {
            self.note_error(&step, &source, &session_id, &event);
        }
        let Some(session) = self.sessions.get_mut(&session_id) else { return };
        session.is_started |= event.name == INIT;
        // Until an actor starts, its events wait in its mailbox. Their snapshots name them again.
        if !session.is_started {
            return;
        }
        if !session.has_ended {
            session.waiting.push_back(self.written + self.pending.len());
        }
        let result = session.has_ended.then_some(StepResult::Dropped);
        self.pending.push_back(PendingStep { actor: session.actor, session: session_id, event, result, ..step });
    }

    /// If a child tells its parent that it crashed, puts that before the parent's step.
    fn note_error(&mut self, step: &PendingStep, child: &str, parent: &str, event: &ReceivedEvent) {
        let Some(session) = self.sessions.get_mut(child) else { return };
        let is_own = event.name.strip_prefix("xstate.error.actor.").is_some_and(|id| id == session.name || id == child);
        if !is_own || session.parent.as_deref() != Some(parent) || session.has_ended {
            return;
        }
        let error = event.data["error"].clone();
        if let Some(position) = session.waiting.front() {
            // Its snapshot may still come.
            self.pending[position - self.written].reported_error = Some(error);
        } else {
            let (actor, result) = (session.actor, Some(StepResult::Crashed(error)));
            self.pending.push_back(PendingStep {
                line: step.line,
                time: step.time,
                actor,
                result,
                ..Default::default()
            });
            session.has_ended = true;
        }
    }

    fn add_snapshot(
        &mut self,
        step: PendingStep,
        message: &mut Message,
        to: &mut TraceBuilder,
    ) -> Result<(), LimitReached> {
        let (session_id, event, snapshot) =
            (take(&mut message.session_id), take(&mut message.event), take(&mut message.snapshot));
        let status = snapshot["status"].as_str().unwrap_or("active");
        if !self.sessions.contains_key(&session_id) && status != "stopped" {
            let actor = Some(self.new_actor(&session_id, &Value::Null, to)?);
            self.sessions.insert(session_id.clone(), Session { actor, ..Session::default() });
        }
        let Some(session) = self.sessions.get_mut(&session_id) else { return Ok(()) };
        (session.is_started, session.first_snapshot, session.has_ended) = (true, None, status != "active");
        let (actor, destroys) = (session.actor, status == "stopped" || session.has_ended && session.parent.is_some());

        // An inspector that is called by hand gives a snapshot no event.
        let is_its_event =
            |position: &usize| ["", &self.pending[position - self.written].event.name].contains(&&*event.name);
        let index = session.waiting.iter().position(is_its_event);
        let skipped: Vec<_> = session.waiting.drain(..index.unwrap_or(0)).collect();
        let position = index.and_then(|_| session.waiting.pop_front());
        let dropped = if session.has_ended { take(&mut session.waiting) } else { VecDeque::new() };
        self.resolve(skipped, || StepResult::Missing);
        self.resolve(dropped, || StepResult::Dropped);
        let position = position.unwrap_or_else(|| {
            self.pending.push_back(PendingStep { actor, event, ..step });
            self.written + self.pending.len() - 1
        });
        let step = &mut self.pending[position - self.written];
        (step.result, step.destroys) = (Some(StepResult::Snapshot(snapshot)), destroys);
        if destroys {
            self.sessions.remove(&session_id);
        }
        Ok(())
    }

    fn resolve(&mut self, positions: impl IntoIterator<Item = usize>, result: impl Fn() -> StepResult) {
        for position in positions {
            self.pending[position - self.written].result = Some(result());
        }
    }

    /// Writes the steps up to the first that may still get its snapshot, or else `all`.
    fn write_steps(&mut self, all: bool, to: &mut TraceBuilder) {
        loop {
            let (must, last_task) = (all || self.pending.len() > MAX_PENDING, self.last_task);
            let is_overdue = |time: Nanos| time + SNAPSHOT_TIMEOUT < last_task;
            let is_ready = |step: &mut PendingStep| must || step.result.is_some() || is_overdue(step.time);
            let Some(mut step) = self.pending.pop_front_if(is_ready) else { return };
            self.written += 1;
            let result = step.result.take().unwrap_or_else(|| self.give_up_on(&mut step, is_overdue));
            if let Err(limit) = self.write_step(&step, result, to) {
                to.warnings.once(step.line, limit.0);
                if let Some(actor) = step.actor.and_then(|actor| self.actors.get_mut(&actor)) {
                    actor.machine.mark_unknown(true, to);
                }
            }
            if let Some(actor) = step.actor.filter(|_| step.destroys).and_then(|actor| self.actors.remove(&actor)) {
                actor.machine.destroyed(to);
            }
            to.encode_if_due();
        }
    }

    /// What to make of an event that got no snapshot. XState sends none if a guard or an action throws.
    fn give_up_on(&mut self, step: &mut PendingStep, is_overdue: impl Fn(Nanos) -> bool) -> StepResult {
        let Some(session) = self.sessions.get_mut(&step.session) else { return StepResult::Unanswered };
        session.waiting.pop_front();
        if let Some((_, snapshot)) =
            session.first_snapshot.take_if(|(_, snapshot)| snapshot["status"].as_str() == Some("error"))
        {
            step.reported_error = Some(snapshot["error"].clone());
        }
        let earlier = step.actor.and_then(|actor| self.unanswered.get(&actor));
        if step.reported_error.is_none() && !is_overdue(*earlier.unwrap_or(&step.time)) {
            return StepResult::Unanswered;
        }
        session.has_ended = true;
        let dropped = take(&mut session.waiting);
        self.resolve(dropped, || StepResult::Dropped);
        if let Some(session) = self.sessions.get(&step.session) {
            step.destroys = session.parent.is_some();
        }
        if step.destroys {
            self.sessions.remove(&step.session);
        }
        StepResult::Crashed(step.reported_error.take().unwrap_or_default())
    }

    fn write_step(
        &mut self,
        step: &PendingStep,
        result: StepResult,
        to: &mut TraceBuilder,
    ) -> Result<(), LimitReached> {
        let Some(entity) = step.actor else {
            to.next_frame(to.now().1);
            to.gap(Gap::Unreadable);
            return Ok(());
        };
        if matches!(result, StepResult::Replaced) || !self.actors.contains_key(&entity) {
            return Ok(());
        }
        to.next_frame(step.time.max(to.now().1));
        // Where the capture was cut, an actor may have moved on unseen.
        for other in self.unanswered.keys().filter(|other| **other != entity) {
            if let Some(actor) = self.actors.get_mut(other) {
                actor.machine.mark_unknown(false, to);
            }
        }
        let unanswered_since = self.unanswered.remove(&entity);
        let Some(actor) = self.actors.get_mut(&entity) else { return Ok(()) };
        let has_event = ![INIT, ""].contains(&&*step.event.name);
        match result {
            StepResult::Snapshot(snapshot) => actor.step(&step.event, snapshot, &mut self.cache, to)?,
            StepResult::Dropped => actor.offer(&step.event, Fate::Stopped, to)?,
            StepResult::Missing => actor.machine.mark_unknown(true, to),
            StepResult::Unanswered => {
                self.unanswered.insert(entity, unanswered_since.unwrap_or(step.time));
                if has_event {
                    actor.offer(&step.event, Fate::Unanswered, to)?;
                }
            }
            StepResult::Crashed(error) => {
                if unanswered_since.is_some() {
                    // It crashed on that earlier event, and so is as it was then.
                    actor.machine.snapshot(&Leaves::from_slice(actor.machine.active()), to);
                }
                if has_event {
                    actor.offer(
                        &step.event,
                        if unanswered_since.is_some() { Fate::Stopped } else { Fate::Crashed },
                        to,
                    )?;
                }
                actor.crash(&error, to);
            }
            StepResult::Replaced => {}
        }
        to.warn_of_chart(actor.machine.chart, step.line);
        Ok(())
    }
}
