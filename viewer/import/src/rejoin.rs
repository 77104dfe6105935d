//! Joins charts to another engine's trace that was recorded without them.
//!
//! The records are turned back into the lines that they came from, so that joining has one implementation.

use std::sync::Arc;

use rustc_hash::FxHashMap;
use serde_json::{Value as Json, json};
use statescope_core::{Chart, Entity, Fate, Loss, Nanos, Record, RuleId, StateId, Value};
use statescope_trace::format::{Block, RunInfo};
use statescope_trace::{Frame, Gap, MachineId, Outline, Replica, SnapshotReason, UnknownMachine, Visitor, World};

use crate::ReadOptions;
use crate::importers::json_lines::{JsonLines, shapes};
use crate::lines::Piece;
use crate::text_decoder::TextDecoder;

/// A [`Visitor`] of a trace of JSON Lines or a log, which gives the blocks of the same trace with charts joined to it.
#[derive(Debug)]
pub struct ChartJoiner {
    decoder: TextDecoder,
    /// The line that the latest records belong to, and its machine.
    line: Json,
    machine: Option<MachineId>,
    /// The active states of that machine, once the line has a change of them.
    active: Option<(Arc<Chart>, Vec<StateId>)>,
    /// The values and shapes of the guard that comes next.
    guard: Json,
    names: FxHashMap<Entity, Arc<str>>,
    has_frames: bool,
}

impl ChartJoiner {
    /// For the trace of this run.
    pub fn new(run: RunInfo, options: ReadOptions) -> Self {
        let mut decoder = TextDecoder::with_importer(JsonLines::default(), options);
        decoder.trace.run = run;
        let (line, machine, active, guard, names, has_frames) = Default::default();
        Self { decoder, line, machine, active, guard, names, has_frames }
    }

    /// The blocks and the warnings, once the whole trace has been visited.
    pub fn finish(mut self) -> (Vec<Block>, Vec<String>) {
        self.flush();
        self.decoder.finish();
        let (blocks, warnings) = self.decoder.take();
        // The lines' numbers are not the user's.
        let without_line = |text: String| match text.split_once(": ") {
            Some((place, why)) if place.starts_with("line ") => why.to_owned(),
            _ => text,
        };
        (blocks, warnings.into_iter().map(without_line).collect())
    }

    fn write(&mut self, line: &Json) {
        self.flush();
        self.decoder.read(Piece::Whole(&format!("{line}\n")));
    }

    fn flush(&mut self) {
        if let Some((chart, states)) = self.active.take() {
            self.line["active"] = states.iter().map(|&state| chart.path(state)).collect();
        }
        if self.machine.take().is_some() {
            let line = self.line.take();
            self.write(&line);
        }
    }

    /// The line of this machine. Its keys take effect in a fixed order, so one that has any of `later` is over.
    fn line_of(&mut self, machine: &Replica, later: &[&str]) -> &mut Json {
        if self.machine != Some(machine.id) || later.iter().any(|key| self.line.get(key).is_some()) {
            self.flush();
            self.line = json!({"machine": *machine.name, "instance": machine.id.0, "chart": machine.chart.name()});
            self.machine = Some(machine.id);
        }
        &mut self.line
    }

    fn candidate(&mut self, machine: &Replica, rule: RuleId, holds: bool) {
        let (chart, mut candidate) = (&machine.chart, self.guard.take());
        let def = chart.rule(rule);
        (candidate["source"], candidate["holds"]) = (chart.path(def.source).into(), holds.into());
        candidate["target"] = def.targets.first().map(|&target| chart.path(target)).into();
        candidate["guard"] = def.guard.clone().into();
        push(&mut self.line_of(machine, &["active", "status"])["candidates"], candidate);
    }

    fn change(&mut self, machine: &Replica, state: StateId, enters: bool) {
        // An exit after an entry begins another transition.
        let has_entered = self.line.get("active").is_some_and(|entered| entered == true);
        self.line_of(machine, if has_entered && !enters { &["active"] } else { &[] })["active"] = enters.into();
        let states = machine.snapshot.states().filter(|&other| other != state).chain(enters.then_some(state));
        self.active = Some((Arc::clone(&machine.chart), states.collect()));
    }

    fn lose(&mut self, id: MachineId, name: &str) {
        self.flush();
        self.decoder.skip(&json!({"machine": name, "instance": id.0}).to_string());
    }
}

fn push(list: &mut Json, item: Json) {
    match list {
        Json::Array(list) => list.push(item),
        _ => *list = json!([item]),
    }
}

fn last(list: &mut Json) -> Option<&mut Json> {
    list.as_array_mut()?.last_mut()
}

fn to_json(chart: &Chart, value: Value) -> Json {
    match value {
        Value::Bool(value) => value.into(),
        Value::Int(value) => value.into(),
        Value::Float(value) if value.is_finite() => value.into(),
        Value::Float(value) => value.to_string().replace("inf", "Infinity").into(),
        Value::Symbol(symbol) => chart.symbol_text(symbol).into(),
        vector => vector.components().into(),
    }
}

impl Visitor for ChartJoiner {
    fn begin_frame(&mut self, frame: Frame, time: Nanos) {
        self.write(&json!({"frame": frame.0, "time": time.as_secs()}));
    }

    fn end_frame(&mut self, _: &World) {
        self.has_frames = true;
    }

    fn snapshot(&mut self, machine: &Replica, reason: SnapshotReason) {
        let (chart, memory) = (&machine.chart, &machine.snapshot.memory);
        self.names.extend(memory.entity().map(|entity| (entity, Arc::clone(&machine.name))));
        if reason == SnapshotReason::Keyframe && self.has_frames {
            return;
        }
        self.flush();
        let line = self.line_of(machine, &[]);
        for (var, &value) in chart.vars().zip(memory.vars()).filter(|_| !machine.snapshot.active.is_empty()) {
            if !value.as_f64().is_nan() {
                line["vars"][chart.var_name(var)] = to_json(chart, value);
            }
        }
        line["position"] = memory.position().map(|at| to_json(chart, at)).into();
        line["facing"] = memory.facing().map(|direction| to_json(chart, direction)).into();
        line["active"] = machine.snapshot.leaves(chart).map(|leaf| chart.path(leaf)).collect();
        self.flush();
    }

    fn record(&mut self, machine: &Replica, record: Record) {
        const CAUSES: &[&str] = &["event", "candidates", "active"];
        let (chart, memory) = (&*machine.chart, &machine.snapshot.memory);
        let (text, json) = (|symbol| chart.symbol_text(symbol).unwrap_or_default(), |value| to_json(chart, value));
        match record {
            Record::Set { var, value } => self.line_of(machine, CAUSES)["vars"][chart.var_name(var)] = json(value),
            Record::Position { at } => self.line_of(machine, &[])["position"] = json(at),
            Record::Facing { direction } => self.line_of(machine, &[])["facing"] = json(direction),
            Record::Offered { id } | Record::Settled { id, fate: Fate::Expired | Fate::Cancelled } => {
                let Some(event) = memory.event(id) else { return };
                let sender = event.sender.and_then(|sender| self.names.get(&sender.entity)).cloned();
                let line = self.line_of(machine, CAUSES);
                (line["event"], line["from"]) = (chart.event_name(event.kind).into(), sender.as_deref().into());
                line["data"] = memory.fields_of(id).map(|(name, value)| (text(name), json(value))).collect();
                if let Record::Settled { fate, .. } = record {
                    line["status"] = if fate == Fate::Expired { "expired" } else { "dropped" }.into();
                }
            }
            Record::Answered { state, .. } => push(&mut self.line_of(machine, &[])["route"], chart.path(state).into()),
            Record::Held { .. } => self.line_of(machine, &[])["status"] = "pending".into(),
            Record::Settled { fate: Fate::Consumed, .. } => self.line_of(machine, &[])["status"] = "consumed".into(),
            Record::Settled { fate: Fate::Ignored, .. } => self.line_of(machine, &[])["status"] = "ignored".into(),
            Record::Settled { fate: Fate::Lost, .. } => self.line_of(machine, &[])["status"] = "lost".into(),
            Record::Reading { label, value } => {
                push(&mut self.guard["values"], json!({"name": text(label), "value": json(value)}));
            }
            Record::Threshold { cmp, value } if let Some(reading) = last(&mut self.guard["values"]) => {
                (reading["op"], reading["threshold"]) = (cmp.sign().into(), json(value));
            }
            Record::Refused { rule } => self.candidate(machine, rule, false),
            Record::Proposed { rule, no } => {
                self.guard["number"] = no.0.into();
                self.candidate(machine, rule, true);
            }
            Record::Lost { no, why: Loss::Said(reason) } => {
                let mut candidates = self.line.get_mut("candidates").and_then(Json::as_array_mut).into_iter().flatten();
                if let Some(candidate) = candidates.rfind(|candidate| candidate["number"] == no.0) {
                    candidate["reason"] = text(reason).into();
                }
            }
            Record::Exit { state } => self.change(machine, state, false),
            Record::Enter { state, .. } => self.change(machine, state, true),
            Record::Expected { state, within } => {
                let line = self.line_of(machine, &["expect"]);
                (line["expect"], line["within"]) = (chart.path(state).into(), within.into());
            }
            Record::Shape { by_guard: true, .. } => push(&mut self.guard["shapes"], Json::Null),
            Record::Shape { .. } => push(&mut self.line_of(machine, &[])["shapes"], Json::Null),
            _ => {}
        }
        let owner = if self.guard.get("shapes").is_some() { &mut self.guard } else { &mut self.line };
        if let Some(shape) = owner.get_mut("shapes").filter(|_| record.is_shape()).and_then(last) {
            shapes::add_to_json(shape, record, chart);
        }
    }

    fn destroyed(&mut self, machine: &Replica) {
        self.line_of(machine, &[])["destroyed"] = true.into();
        self.flush();
    }

    fn unknown_destroyed(&mut self, machine: &UnknownMachine) {
        self.write(&json!({"machine": *machine.name, "instance": machine.id.0, "destroyed": true}));
    }

    fn gap(&mut self, _: &World, _: Gap) {
        self.flush();
        self.decoder.skip("");
    }

    fn lost(&mut self, machine: &Replica, _: Gap) {
        self.lose(machine.id, &machine.name);
    }

    fn unknown(&mut self, machine: &UnknownMachine) {
        self.lose(machine.id, &machine.name);
    }

    fn note(&mut self, text: &str) {
        self.write(&json!({"note": text}));
    }

    fn outline(&mut self, outline: &Outline) {
        self.write(&json!({"outline": crate::space::outline_lines(outline), "up": outline.up_axis()}));
    }
}
