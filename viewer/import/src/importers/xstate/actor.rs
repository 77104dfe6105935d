//! Writes the steps of one actor.

use std::sync::Arc;

use compact_str::CompactString;
use rustc_hash::FxHashMap;
use serde::Deserialize;
use smallvec::SmallVec;
use statescope_core::{Entity, Fate, Leaves, Loss, Record, StateId};

use super::INIT;
use super::definition::{Definition, HandlerId, Target};
use super::infer::{HandlerResult, Inference, Observation, infer};
use super::microstep::{HistoryValues, Semantics};
use crate::build::{
    ForeignMachine, GrowingChart, LimitReached, OfferedEvent, RuleAttempt, RuleOutcome, TraceBuilder, VarUpdate,
};
use crate::json_value::Json;

/// Inferences by definition and observation. Games repeat the same few steps, and a search can be long.
#[derive(Debug, Default)]
pub(super) struct InferenceCache(FxHashMap<(usize, Observation), Option<Arc<Inference>>>);

impl InferenceCache {
    fn get(&mut self, semantics: Semantics<'_>, seen: &Observation) -> Option<Arc<Inference>> {
        const MAX_ENTRIES: usize = 4_096;
        if self.0.len() >= MAX_ENTRIES {
            self.0.clear();
        }
        let key = (std::ptr::from_ref(semantics.definition).addr(), seen.clone());
        self.0.entry(key).or_insert_with(|| infer(semantics, seen).map(Arc::new)).clone()
    }
}

/// An event as an actor received it.
#[derive(Debug, Default, Deserialize)]
#[serde(from = "Json")]
pub(super) struct ReceivedEvent {
    pub name: CompactString,
    pub data: Json,
    pub sender: Option<Entity>,
}

impl From<Json> for ReceivedEvent {
    fn from(mut data: Json) -> Self {
        let name = if let Some(Json::String(name)) = data.remove("type") { name } else { CompactString::default() };
        Self { name, data, sender: None }
    }
}

#[derive(Debug)]
pub(super) struct Actor {
    pub machine: ForeignMachine,
    definition: Arc<Definition>,
    /// None if the last snapshot's could not be read.
    history: Option<HistoryValues>,
    context: Json,
    /// Whether its context has changed with no action, so that a change proves nothing.
    has_mutable_context: bool,
    has_ended: bool,
}

impl Actor {
    pub fn new(machine: ForeignMachine, definition: Arc<Definition>) -> Self {
        Self { machine, definition, history: None, context: Json::Null, has_mutable_context: false, has_ended: false }
    }

    /// Writes an event and the snapshot that followed it.
    pub fn step(
        &mut self,
        event: &ReceivedEvent,
        mut snapshot: Json,
        cache: &mut InferenceCache,
        to: &mut TraceBuilder,
    ) -> Result<(), LimitReached> {
        let context = snapshot.take("context").unwrap_or_default();
        let (chart, mut leaves, status) = (self.machine.chart, Leaves::new(), snapshot["status"].as_str());
        // A promise or a callback has no states, so its status stands in.
        find_leaves(snapshot.get("value").unwrap_or(&snapshot["status"]), StateId::ROOT, &mut to[chart], &mut leaves)?;
        let after = to[chart].closure(&leaves);
        let is_event = ![INIT, "xstate.stop", ""].contains(&&*event.name);
        let resumes = self.machine.is_unknown(to) || self.machine.active().is_empty() && is_event;
        if resumes {
            self.machine.snapshot(&after, to);
        }
        self.machine.advance(to);

        let seen = self.history.take().filter(|_| is_event && !resumes).map(|history| Observation {
            event: event.name.clone(),
            before: Leaves::from_slice(self.machine.active()),
            history,
            after: Leaves::from_slice(&after),
            context_changed: context != self.context && !self.has_mutable_context,
            is_done: status == Some("done"),
        });
        let is_machine = snapshot.get("value").is_some();
        let inference = seen.filter(|_| is_machine && status != Some("error"));
        match inference.and_then(|seen| self.infer(seen, cache, &to[chart])) {
            Some(inference) => self.write_inference(event, &inference, &after, to)?,
            None if is_event => {
                let fate = match status {
                    Some("error") => Fate::Crashed,
                    _ if !is_machine && !resumes && self.machine.active() != &after[..] => Fate::Consumed,
                    _ => Fate::Unknown,
                };
                self.offer(event, fate, to)?;
                self.machine.attribute_next_change_to_event();
            }
            None => {}
        }
        self.machine.activate(&after, to);
        self.machine.set_vars(&context, VarUpdate::All, to);
        (self.context, self.history) = (context, self.history_values(&snapshot["historyValue"]));
        match status {
            Some("error") => self.crash(&snapshot["error"], to),
            Some("done") if !std::mem::replace(&mut self.has_ended, true) => self.machine.record(Record::Done, to),
            _ => {}
        }
        Ok(())
    }

    /// Writes an event of which only the fate is known.
    pub fn offer(&mut self, event: &ReceivedEvent, fate: Fate, to: &mut TraceBuilder) -> Result<(), LimitReached> {
        let kind = to[self.machine.chart].event(&event.name)?;
        self.machine.advance(to);
        let (data, sender) = (Some(&event.data), event.sender);
        self.machine.offer(&OfferedEvent { data, sender, ..OfferedEvent::new(kind, Some(fate)) }, to);
        Ok(())
    }

    pub fn crash(&mut self, error: &Json, to: &mut TraceBuilder) {
        if !std::mem::replace(&mut self.has_ended, true) {
            // The inspector turns an `Error` into `{}`.
            let text = error.as_str().or(error["message"].as_str());
            let error = text.map(|text| to[self.machine.chart].text(text));
            self.machine.advance(to);
            self.machine.record(Record::Crashed { error }, to);
        }
    }

    fn infer(&mut self, seen: Observation, cache: &mut InferenceCache, chart: &GrowingChart) -> Option<Arc<Inference>> {
        let definition = &*self.definition;
        let is_cut = |state: &StateId| definition.node(*state).is_some_and(|node| node.is_cut);
        let is_defined =
            |state: &StateId| definition.node(*state).is_some() || chart.lineage(*state).iter().any(is_cut);
        if !seen.before.iter().chain(&seen.after).all(is_defined) {
            return None;
        }
        let semantics = Semantics { chart, definition };
        cache.get(semantics, &seen).or_else(|| {
            self.has_mutable_context |= seen.context_changed;
            cache.get(semantics, &Observation { context_changed: false, ..seen })
        })
    }

    fn write_inference(
        &mut self,
        event: &ReceivedEvent,
        inference: &Inference,
        after: &[StateId],
        to: &mut TraceBuilder,
    ) -> Result<(), LimitReached> {
        for (index, round) in inference.rounds.iter().enumerate() {
            let attempts = self.attempts(round.results.iter().copied(), to);
            if let Some(name) = &round.event {
                let offered = OfferedEvent::new(to[self.machine.chart].event(name)?, round.fate);
                let (data, sender) = if index == 0 { (Some(&event.data), event.sender) } else { (None, None) };
                let (route, attempts) = (&round.route[..], &attempts[..]);
                self.machine.offer(&OfferedEvent { data, sender, raised: index > 0, route, attempts, ..offered }, to);
            } else {
                if round.fate.is_none() {
                    self.machine.begin_step(Record::Step, to);
                }
                self.machine.attempt(&attempts, to);
            }
            if round.results.iter().any(|(_, result)| *result == HandlerResult::Won) {
                self.machine.change(round.exits.iter().copied().collect(), round.entries.iter().copied().collect(), to);
            } else if index == 0 && inference.rounds.len() == 1 {
                self.machine.attribute_next_change_to_event();
            }
        }
        self.machine.activate(after, to);
        let refusals = self.attempts(inference.refused_at_end.iter().map(|&id| (id, HandlerResult::Refused)), to);
        self.machine.attempt(&refusals, to);
        Ok(())
    }

    fn attempts(
        &self,
        results: impl Iterator<Item = (HandlerId, HandlerResult)>,
        to: &mut TraceBuilder,
    ) -> SmallVec<[RuleAttempt; 2]> {
        let chart = &mut to[self.machine.chart];
        let attempt = |(id, result)| {
            let handler = self.definition.handler(id);
            let outcome = match result {
                HandlerResult::Won => RuleOutcome::Won,
                HandlerResult::Preempted => RuleOutcome::Lost(Loss::Said(chart.text("another transition went first"))),
                HandlerResult::Refused => RuleOutcome::Refused,
                HandlerResult::MayHaveWon => RuleOutcome::Unsure { may_have_won: true },
                HandlerResult::NotTaken => RuleOutcome::Unsure { may_have_won: false },
            };
            Some(RuleAttempt { rule: handler.rule?, readings: Vec::new(), outcome })
        };
        results.filter_map(attempt).collect()
    }

    /// A snapshot has each history node's states as their definitions.
    fn history_values(&self, json: &Json) -> Option<HistoryValues> {
        let ids = &self.definition.ids;
        let state = |node: &Json| match ids.get(node["id"].as_str()?)? {
            Target::State(state) => Some(*state),
            Target::History(_) => None,
        };
        let value = |(id, nodes): (&str, &Json)| {
            let Target::History(id) = ids.get(id)? else { return None };
            Some((*id, nodes.as_array()?.iter().map(state).collect::<Option<_>>()?))
        };
        match json.as_object() {
            Some(values) => values.iter().map(value).collect(),
            None => self.definition.histories.is_empty().then(HistoryValues::new),
        }
    }
}

/// A state's value is its child's name, or an object of its children and their values.
fn find_leaves(
    value: &Json,
    state: StateId,
    chart: &mut GrowingChart,
    leaves: &mut Leaves,
) -> Result<(), LimitReached> {
    const TOO_DEEP: LimitReached = LimitReached(
        "the inspector cut its states at a depth limit, so they are unknown; raise its `serializationDepthLimit`",
    );
    match value {
        Json::String(name) if name == "[Object]" => return Err(TOO_DEEP),
        Json::String(name) => leaves.push(chart.child(state, name)?),
        Json::Object(children) if children.iter().next().is_some() => {
            for (name, value) in children.iter() {
                let child = chart.child(state, name)?;
                find_leaves(value, child, chart, leaves)?;
            }
        }
        _ => leaves.push(state),
    }
    Ok(())
}
