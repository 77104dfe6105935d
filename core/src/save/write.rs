//! From ids to names.

use super::{
    Path, SavedActive, SavedDelay, SavedEvent, SavedFade, SavedLeaves, SavedMachine, SavedMessage, SavedNode,
    SavedPlace, SavedRequest, SavedTree, SavedValue, shapes,
};
use crate::memory::{self, NodeMemory};
use crate::{Active, Chart, Message, Nanos, RuleId, Snapshot, StateId, Symbol, VarId, Waiting};

pub(super) fn saved(chart: &Chart, Snapshot { active, memory }: &Snapshot) -> SavedMachine {
    let names = NameResolver { chart, memory };
    let request = |&memory::Request { source, target, forced }| SavedRequest {
        source: names.path(source),
        target: names.path(target),
        forced,
    };
    let vars = chart.vars().map(|var| (chart.var_name(var).to_owned(), names.value(memory.vars[var.index()])));
    SavedMachine {
        #[cfg(feature = "serde")]
        version: super::version::Version,
        life: memory.life,
        now_ns: memory.now,
        next_event: memory.next_event,
        active: active.iter().map(|active| names.active(active)).collect(),
        vars: vars.collect(),
        events: memory.events.iter().map(|event| names.event(event)).collect(),
        requests: memory.requests.iter().map(request).collect(),
        history: names.leaves(&memory.history),
        stack: names.leaves(&memory.stack),
        weights: names.shares(&memory.weights),
        fades: memory.fades.iter().map(|fade| names.fade(fade)).collect(),
        trees: chart.nodes().chunk_by(|a, b| a.state == b.state).filter_map(|tree| names.tree(tree[0].state)).collect(),
        warned: memory.warned.iter().map(|rule| rule.map(|rule| names.rule(rule))).collect(),
        entity: memory.entity,
        senders: memory
            .events
            .iter()
            .filter_map(|event| event.sender.map(|sender| (event.id, sender.entity, sender.message)))
            .collect(),
        delays: memory.delays.iter().map(|&((state, var), delay)| names.delay(active, state, var, delay)).collect(),
        last_message: memory.last_message,
        outbox: memory.outbox.iter().map(|message| names.message(message)).collect(),
    }
}

struct NameResolver<'a> {
    chart: &'a Chart,
    memory: &'a memory::Memory,
}

impl NameResolver<'_> {
    fn path(&self, state: StateId) -> Path {
        self.chart.names_to(state).into_iter().map(String::from).collect()
    }

    fn text(&self, symbol: Symbol) -> String {
        self.chart.symbol_text(symbol).unwrap_or_default().to_owned()
    }

    fn value(&self, value: crate::Value) -> SavedValue {
        match value {
            crate::Value::Bool(value) => SavedValue::Bool(value),
            crate::Value::Int(value) => SavedValue::Int(value),
            crate::Value::Float(value) if value.is_finite() => SavedValue::Float(value),
            crate::Value::Float(value) => SavedValue::FloatBits(value.to_bits()),
            crate::Value::Symbol(symbol) => SavedValue::Symbol(self.text(symbol)),
            crate::Value::Vec2(vector) if vector.iter().all(|part| part.is_finite()) => SavedValue::Vec2(vector),
            crate::Value::Vec3(vector) if vector.iter().all(|part| part.is_finite()) => SavedValue::Vec3(vector),
            crate::Value::Vec2(vector) => SavedValue::Vec2Bits(vector.map(f32::to_bits)),
            crate::Value::Vec3(vector) => SavedValue::Vec3Bits(vector.map(f32::to_bits)),
            crate::Value::Entity(_) | crate::Value::NoEntity => SavedValue::Entity(value.entity()),
        }
    }

    fn active(&self, &Active { state, since, spent }: &Active) -> SavedActive {
        let timers = self.chart.timers(state).iter().enumerate();
        let spent = timers.filter(|(index, timer)| spent >> index & 1 == 1 && timer.var.is_none());
        SavedActive {
            state: self.path(state),
            since_ns: since,
            spent_ns: spent.map(|(_, timer)| timer.delay).collect(),
        }
    }

    fn delay(&self, active: &[Active], state: StateId, var: VarId, delay_ns: Nanos) -> SavedDelay {
        let timer = self.chart.timers(state).iter().position(|timer| timer.var == Some(var));
        let spent = active
            .iter()
            .find(|active| active.state == state)
            .zip(timer)
            .is_some_and(|(active, timer)| active.spent >> timer & 1 == 1);
        SavedDelay { state: self.path(state), var: self.chart.var_name(var).to_owned(), delay_ns, spent }
    }

    fn message(&self, &Message { no, kind, to }: &Message) -> SavedMessage {
        let name = self.chart.event_name(kind).unwrap_or_default().to_owned();
        SavedMessage { no, name, to, fields: self.fields(self.memory.message_fields(no)) }
    }

    fn fields(&self, fields: impl Iterator<Item = (Symbol, crate::Value)>) -> Vec<(String, SavedValue)> {
        fields.map(|(name, value)| (self.text(name), self.value(value))).collect()
    }

    fn event(&self, &Waiting { id, kind, born, place, .. }: &Waiting) -> SavedEvent {
        SavedEvent {
            id,
            name: self.chart.event_name(kind).unwrap_or_default().to_owned(),
            born_ns: born,
            fields: self.fields(self.memory.fields_of(id)),
            place: match place {
                memory::EventPlace::Queued { carried } => SavedPlace::Queued { carried },
                memory::EventPlace::Raised => SavedPlace::Raised,
                memory::EventPlace::Held { holder, since } => {
                    SavedPlace::Held { holder: self.path(holder), since_ns: since }
                }
                memory::EventPlace::Released { since } => SavedPlace::Released { since_ns: since },
                memory::EventPlace::Scheduled { due, key } => {
                    SavedPlace::Scheduled { due_ns: due, key: key.map(|key| self.text(key)) }
                }
            },
        }
    }

    fn leaves(&self, entries: &[(StateId, memory::Leaves)]) -> Vec<SavedLeaves> {
        let named = entries.iter().map(|(within, leaves)| SavedLeaves {
            within: self.path(*within),
            leaves: leaves.iter().map(|&leaf| self.path(leaf)).collect(),
        });
        named.collect()
    }

    fn shares(&self, shares: &[(StateId, f32)]) -> Vec<(Path, f32)> {
        shares.iter().map(|&(state, share)| (self.path(state), share)).collect()
    }

    fn fade(&self, fade: &memory::Fade) -> SavedFade {
        let outgoing = self.shares(&fade.outgoing);
        SavedFade { domain: self.path(fade.domain), start_ns: fade.start, duration_ns: fade.duration, outgoing }
    }

    /// Nothing for a tree that has nothing to remember.
    fn tree(&self, state: StateId) -> Option<SavedTree> {
        let nodes = shapes(self.chart, state).map(|(id, shape)| {
            let NodeMemory { status, memory } = self.memory.nodes[id.index()];
            SavedNode { shape, status, memory }
        });
        let tree = SavedTree { state: self.path(state), nodes: nodes.collect() };
        tree.nodes.iter().any(|node| node.status.is_some() || node.memory != 0).then_some(tree)
    }

    fn rule(&self, rule: RuleId) -> (Path, u32) {
        let source = self.chart.rule(rule).source;
        (self.path(source), self.chart.rules_of(source).partition_point(|&other| other < rule) as u32)
    }
}
