//! From ids to names.

use super::{
    Path, Saved, SavedActive, SavedEvent, SavedFade, SavedLeaves, SavedNode, SavedPlace, SavedRequest, SavedTree,
    SavedValue, Version, shapes,
};
use crate::memory::{self, NodeMemory};
use crate::{Chart, RuleId, Snapshot, StateId, Symbol, Waiting};

pub(super) fn saved(chart: &Chart, Snapshot { active, memory }: &Snapshot) -> Saved {
    let names = NameResolver { chart, memory };
    let request = |&memory::Request { source, target, forced }| SavedRequest {
        source: names.path(source),
        target: names.path(target),
        forced,
    };
    let vars = chart.vars().map(|var| (chart.var_name(var).to_owned(), names.value(memory.vars[var.index()])));
    Saved {
        version: Version,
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
        }
    }

    fn active(&self, &crate::Active { state, since, spent }: &crate::Active) -> SavedActive {
        let spent = self.chart.delays(state).enumerate().filter(|(timer, _)| spent >> timer & 1 == 1);
        SavedActive { state: self.path(state), since_ns: since, spent_ns: spent.map(|(_, delay)| delay).collect() }
    }

    fn event(&self, &Waiting { id, kind, born, place, .. }: &Waiting) -> SavedEvent {
        SavedEvent {
            id,
            name: self.chart.event_name(kind).unwrap_or_default().to_owned(),
            born_ns: born,
            fields: self.memory.fields_of(id).map(|(name, value)| (self.text(name), self.value(value))).collect(),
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
