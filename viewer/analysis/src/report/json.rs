//! A frame's report as `show --json` prints it.

use serde_json::{Map, Value, json};
use statescope_core::{Answer, Chart, Fate, Life, StateId};
use statescope_trace::Engine;

use super::{Candidate, EventReport, FrameReport, GuardReport, HeldEvent, TickReport, Trial, Tried, Verdict};
use crate::Outcome;

impl FrameReport {
    /// The report with names for ids.
    pub fn to_json(&self) -> Value {
        let (chart, snapshot) = (self.chart(), &self.machine.snapshot);
        let memory = &snapshot.memory;
        let paths = |states: &[StateId]| states.iter().map(|&state| chart.path(state)).collect::<Vec<_>>();
        let vars = self.variables().map(|(name, value)| (name.to_owned(), json!(value)));
        let held = self.held().map(|HeldEvent { id, name, holder, age }| {
            json!({"id": id, "name": name, "holder": chart.state_name(holder), "age_ms": age.as_millis()})
        });
        let nodes = chart.nodes().iter().zip(memory.nodes()).filter(|(node, _)| node.invoke.is_none()).filter_map(
            |(node, memory)| {
                Some(json!({"state": chart.path(node.state), "node": node.kind.to_string(), "status": memory.status?}))
            },
        );
        json!({
            "frame": self.frame,
            "time": self.time.as_secs(),
            "time_is_estimated": self.time_is_estimated,
            "machine": &*self.machine.name,
            "chart": chart.name(),
            "inferred": self.machine.engine == Engine::Inferred,
            "active": self.paths(),
            "crashed": memory.life() == Life::Crashed,
            "events": self.events.iter().map(|event| event.to_json(self)).collect::<Value>(),
            "candidates": self.candidates.iter().map(|candidate| candidate.to_json(chart)).collect::<Value>(),
            "passed_over": self.passed_over.iter().map(|tried| tried.to_json(chart)).collect::<Value>(),
            "chain": self.chain.iter().map(|effect| effect.describe(self)).collect::<Value>(),
            "variables": vars.collect::<Map<_, _>>(),
            "constants": chart.constants().iter().map(|(name, value)| (name.clone(), json!(value))).collect::<Map<_, _>>(),
            "held": held.collect::<Value>(),
            "buffered": self.buffered().map(|event| json!({"id": event.id, "name": event.name, "age_ms": event.age.as_millis()})).collect::<Value>(),
            "tasks": self.invoked().map(|(name, status)| json!({"name": name, "status": status})).collect::<Value>(),
            "stack": memory.stack().iter().map(|(_, leaves)| paths(leaves)).collect::<Value>(),
            "blend": snapshot.blend(chart).into_iter().map(|(leaf, weight)| (chart.path(leaf), json!(weight))).collect::<Map<_, _>>(),
            "tree": nodes.collect::<Value>(),
            "remarks": self.remarks,
            "position": memory.position().map(|at| chart.literal(at)),
            "facing": memory.facing().map(|direction| chart.literal(direction)),
            "ticked_ms": self.ticked().map(|time| time.as_millis()),
            "ticks": self.ticks.iter().map(TickReport::to_json).collect::<Value>(),
        })
    }
}

impl TickReport {
    fn to_json(&self) -> Value {
        const KEYS: [&str; 7] = ["ticked_ms", "active", "events", "candidates", "passed_over", "chain", "variables"];
        let mut whole = self.report.to_json();
        let parts = KEYS.map(|key| (key.to_owned(), whole[key].take()));
        [("call".to_owned(), self.call.word().into())].into_iter().chain(parts).collect::<Map<_, _>>().into()
    }
}

impl EventReport {
    fn to_json(&self, report: &FrameReport) -> Value {
        let chart = report.chart();
        let names =
            |states: &mut dyn Iterator<Item = StateId>| states.map(|state| chart.state_name(state)).collect::<Value>();
        // The status is the states' answer; whether the rule then won is the candidates' business.
        let status = match self.outcome {
            Outcome::Settled(Fate::Lost) => "consumed",
            Outcome::Kept(_) if !self.consumers.is_empty() => "consumed",
            Outcome::Kept(_) if self.route.iter().all(|(_, answer)| *answer == Answer::Ignored) => "ignored",
            outcome => outcome.word(),
        };
        json!({
            "id": self.id,
            "name": self.name,
            "from": self.sender.and_then(|sender| report.entity_name(sender.entity)),
            "route": names(&mut self.route.iter().map(|(state, _)| *state)),
            "status": status,
            "consumed_by": names(&mut self.consumers.iter().copied()),
            "outcome": self.outcome.describe(chart),
            "born": self.sent.map(|sent| sent.time.as_secs()),
            "born_frame": self.sent.map(|sent| sent.frame),
            "age_ms": self.age.as_millis(),
            "payload": self.fields.iter().map(|(name, value)| (name.clone(), json!(value))).collect::<Map<_, _>>(),
            "rules": self.tried.iter().map(|tried| tried.to_json(chart)).collect::<Value>(),
        })
    }
}

impl Candidate {
    fn to_json(&self, chart: &Chart) -> Value {
        let mut json = json!({
            "source": chart.state_name(self.source),
            "won": self.verdict.as_ref().map(|_| self.won()),
            "target": self.goal(chart),
            "trigger": self.trigger(chart),
            "global": self.rule().is_some_and(|rule| chart.rule(rule).global),
            "event": self.event.map(|(id, _)| id),
            "guard": self.guard.as_ref().map(GuardReport::to_json),
        });
        if let Some(Verdict::Lost { reason, to, .. }) = &self.verdict {
            (json["reason"], json["lost_to"]) = (json!(reason), json!(to));
        }
        json
    }
}

impl Tried {
    fn to_json(&self, chart: &Chart) -> Value {
        let result = match self.result {
            Trial::Taken => "candidate",
            Trial::Refused => "guard false",
            Trial::NothingToPop => "nothing to pop",
            Trial::Unsure => "unknown",
            Trial::NotTaken => "not taken",
            Trial::Satisfied => "satisfied",
        };
        json!({
            "source": chart.state_name(chart.rule(self.rule).source),
            "rule": chart.describe_rule(self.rule),
            "result": result,
            "guard": self.guard.as_ref().map(GuardReport::to_json),
        })
    }
}

impl GuardReport {
    /// The guard with each value beside its threshold.
    pub fn to_json(&self) -> Value {
        let values = self.readings.iter().map(|reading| {
            let (op, threshold) = reading.threshold.as_ref().map(|(cmp, threshold)| (cmp.sign(), threshold)).unzip();
            json!({"name": reading.label, "value": reading.value, "op": op, "threshold": threshold})
        });
        json!({"text": self.text, "holds": self.holds, "values": values.collect::<Value>()})
    }
}
