//! What XState's inspector sends. Each step of an actor is a frame.

mod config;
mod infer;
mod resends;

use std::sync::Arc;

use rustc_hash::FxHashMap;
use serde::Deserialize;
use serde_json::Value as Json;
use statescope_core::{Fate, Leaves, Nanos, Record, StateId};
use statescope_trace::Engine;

use self::config::Handlers;
use self::resends::Resends;
use super::Importer;
use crate::ReadError;
use crate::build::{ChartIndex, TraceBuilder};
use crate::build::{ForeignMachine, OfferedEvent};
use crate::build::{GrowingChart, LimitReached};
use crate::json::describe;
use crate::lines::each_parsed;

const INIT: &str = "xstate.init";

#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Message {
    #[serde(rename = "type")]
    kind: Kind,
    session_id: String,
    /// Milliseconds since 1970, as text.
    #[serde(default)]
    created_at: Json,
    name: Option<String>,
    parent_id: Option<String>,
    /// JSON in a string.
    #[serde(default)]
    definition: Json,
    #[serde(default)]
    event: Json,
    #[serde(default)]
    snapshot: Json,
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
enum Kind {
    #[serde(rename = "@xstate.actor")]
    Actor,
    #[serde(rename = "@xstate.event")]
    Event,
    #[serde(rename = "@xstate.snapshot")]
    Snapshot,
    #[serde(other)]
    Other,
}

impl Message {
    /// Whether a line may be one. It is cheaper than finding out.
    pub fn is_likely(line: &str) -> bool {
        line.contains("\"@xstate.")
    }
}

#[derive(Debug, Default)]
pub(super) struct XState {
    /// By session.
    actors: FxHashMap<String, Actor>,
    /// By the text of their definition, so that actors of one machine share a chart.
    charts: FxHashMap<String, (ChartIndex, Arc<Handlers>)>,
    /// The first message's time, in milliseconds.
    epoch: Option<f64>,
    resends: Resends,
}

#[derive(Debug)]
struct Actor {
    machine: ForeignMachine,
    handlers: Arc<Handlers>,
    is_child: bool,
    is_done: bool,
    /// The snapshot that came with its definition. It was taken late, so it serves only if no other comes.
    unstarted: Option<(u64, Json)>,
    last_event: Json,
}

impl Importer for XState {
    fn detect(line: &str) -> Option<Result<Self, ReadError>> {
        (Message::is_likely(line) && serde_json::from_str::<Message>(line).is_ok()).then(|| Ok(Self::default()))
    }

    fn read(&mut self, text: &str, line_number: &mut u64, to: &mut TraceBuilder) {
        "XState".clone_into(&mut to.run.game);
        each_parsed(text, line_number, serde_json::from_str, |number, line, message| {
            match message.map(|message| self.apply(number, line, message, to)) {
                Ok(Ok(())) => to.warnings.check_encoding(number, line),
                Ok(Err(limit)) => to.warnings.once(number, limit.0),
                Err(error) => to.warnings.line(number, describe(&error)),
            }
        });
    }

    fn skip(&mut self, _: u64, _: &str, _: &mut TraceBuilder) {}

    /// Tells of the actors that never took a step.
    fn finish(&mut self, to: &mut TraceBuilder) {
        let mut unstarted: Vec<_> = self.actors.values_mut().filter_map(|a| Some((a.unstarted.take()?, a))).collect();
        unstarted.sort_by_key(|((number, _), _)| *number);
        for ((number, snapshot), actor) in unstarted {
            to.next_frame(to.now().1);
            actor.step(Json::Null, &snapshot, to).unwrap_or_else(|limit| to.warnings.once(number, limit.0));
        }
    }

    #[cfg(feature = "listen")]
    fn reconnected(&mut self) {
        self.resends.expect();
    }
}

impl XState {
    fn apply(&mut self, number: u64, line: &str, message: Message, to: &mut TraceBuilder) -> Result<(), LimitReached> {
        let Message { kind, session_id: session, created_at, name, parent_id, definition, event, snapshot } = message;
        let millis = created_at.as_f64().or_else(|| created_at.as_str()?.parse().ok());
        if self.resends.is_repeat(line, millis, kind == Kind::Actor) {
            return Ok(());
        }
        let since_first = millis.map(|millis| Nanos::from_millis(millis - *self.epoch.get_or_insert(millis)));
        let time = since_first.unwrap_or_default().max(to.now().1);
        match kind {
            Kind::Actor => {
                let mut actor =
                    self.actor(name.as_deref().filter(|name| !name.is_empty()).unwrap_or(&session), &definition, to)?;
                (actor.is_child, actor.unstarted) = (parent_id.is_some(), Some((number, snapshot)));
                // Sessions are counted afresh when the app starts again.
                let earlier = self.actors.insert(session, actor).filter(|earlier| earlier.unstarted.is_none());
                earlier.into_iter().for_each(|earlier| earlier.machine.destroyed(to));
            }
            Kind::Event => match self.actors.get_mut(&session) {
                Some(actor) if actor.is_done => actor.miss(&event, time, to)?,
                Some(actor) => actor.last_event = event,
                None => {}
            },
            Kind::Snapshot => {
                if !self.actors.contains_key(&session) {
                    if snapshot["status"] == "stopped" {
                        return Ok(());
                    }
                    let actor = self.actor(&session, &Json::Null, to)?;
                    self.actors.insert(session.clone(), actor);
                }
                let Some(actor) = self.actors.get_mut(&session) else { return Ok(()) };
                to.next_frame(time);
                actor.step(event, &snapshot, to)?;
                to.warn_of_overflow(actor.machine.chart, number);
                if snapshot["status"] == "stopped" || actor.is_done && actor.is_child {
                    self.actors.remove(&session).into_iter().for_each(|actor| actor.machine.destroyed(to));
                }
            }
            Kind::Other => {}
        }
        to.encode_if_due();
        Ok(())
    }

    fn actor(&mut self, name: &str, definition: &Json, to: &mut TraceBuilder) -> Result<Actor, LimitReached> {
        let text = match definition {
            Json::Null => name.to_owned(),
            Json::String(text) => text.clone(),
            other => other.to_string(),
        };
        if !self.charts.contains_key(&text) {
            let config: Json = serde_json::from_str(&text).unwrap_or_default();
            let mut chart = GrowingChart::new(config["id"].as_str().unwrap_or(name));
            let handlers = Arc::new(config::read(&config, &mut chart)?);
            self.charts.insert(text.clone(), (to.add_chart(chart), handlers));
        }
        let (chart, handlers) = self.charts[&text].clone();
        let machine = ForeignMachine::new(name.into(), chart, Engine::Inferred, to);
        Ok(Actor { machine, handlers, is_child: false, is_done: false, unstarted: None, last_event: Json::Null })
    }
}

impl Actor {
    fn step(&mut self, event: Json, snapshot: &Json, to: &mut TraceBuilder) -> Result<(), LimitReached> {
        // An inspector that is called by hand tells the event apart from its snapshot.
        let told = std::mem::take(&mut self.last_event);
        let mut event = if event["type"].as_str().is_none_or(str::is_empty) { told } else { event };
        let name = event.as_object_mut().and_then(|event| event.shift_remove("type"));
        let name = name.as_ref().and_then(Json::as_str).unwrap_or(INIT);

        // A promise or a callback has no states, so its status stands in.
        let value = snapshot.get("value").unwrap_or(&snapshot["status"]);
        let (machine, mut leaves) = (&mut self.machine, Leaves::new());
        find_leaves(value, StateId::ROOT, &mut to[machine.chart], &mut leaves)?;
        let after = to[machine.chart].closure(&leaves);
        let joins_late = machine.active().is_empty() && name != INIT;
        if joins_late {
            machine.snapshot(&after, to);
        }
        self.unstarted = None;
        machine.advance(to);
        let context_changed = machine.set_vars(&snapshot["context"], to) && !joins_late;

        if name != INIT && name != "xstate.stop" {
            let (chart, before, handlers) = (&to[machine.chart], machine.active(), &*self.handlers);
            let step = infer::Step { chart, handlers, event: name, before, after: &after, context_changed };
            let (mut route, attempts) = if joins_late { Default::default() } else { step.infer() };
            let taken = attempts.iter().any(|attempt| attempt.verdict.is_some());
            let had_effect = context_changed || before != &after[..];
            // Where no known rule explains what happened, no route is better than a wrong one.
            if !taken && (had_effect || handlers.is_empty()) {
                route.clear();
            }
            let fate = Some(if taken || had_effect { Fate::Consumed } else { Fate::Ignored });
            let kind = to[machine.chart].event(name)?;
            machine.offer(&OfferedEvent { kind, data: Some(&event), route: &route, attempts: &attempts, fate }, to);
        }
        machine.activate(&after, to);
        if matches!(snapshot["status"].as_str(), Some("done" | "error")) && !std::mem::replace(&mut self.is_done, true)
        {
            machine.record(Record::Done, to);
        }
        Ok(())
    }

    /// An event for an actor that has finished.
    fn miss(&mut self, event: &Json, time: Nanos, to: &mut TraceBuilder) -> Result<(), LimitReached> {
        let kind = to[self.machine.chart].event(event["type"].as_str().unwrap_or_default())?;
        to.next_frame(time);
        self.machine.advance(to);
        self.machine
            .offer(&OfferedEvent { kind, data: None, route: &[], attempts: &[], fate: Some(Fate::Stopped) }, to);
        Ok(())
    }
}

/// A state's value is its child's name, or an object of its children and their values.
fn find_leaves(
    value: &Json,
    state: StateId,
    chart: &mut GrowingChart,
    leaves: &mut Leaves,
) -> Result<(), LimitReached> {
    match value {
        Json::String(name) if name != "[Object]" => leaves.push(chart.child(state, name)?),
        Json::Object(children) if !children.is_empty() => {
            for (name, value) in children {
                let child = chart.child(state, name)?;
                find_leaves(value, child, chart, leaves)?;
            }
        }
        _ => leaves.push(state),
    }
    Ok(())
}
