//! A trace reduced to hashes of names, so that runs of two builds of a game can be compared.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};
use statescope_core::{Chart, Nanos, Record, StateId, Symbol, Value, VarId};
use statescope_trace::{ChartId, Frame, Gap, MachineId, Replica, SnapshotReason, UnknownMachine, Visitor};

use super::track::{ABSENT, Track, UNKNOWN, mix};
use crate::{Trace, names};

/// One machine's life.
#[derive(Debug)]
pub(super) struct Digest {
    pub id: MachineId,
    pub name: Arc<str>,
    /// Its active states, and the order of its exits and entries.
    pub states: Track,
    /// Its variables, and the events, ticks and answers that the game gave it.
    pub inputs: Track,
    names: Arc<NameHashes>,
}

/// The hashes of a chart's names, by id. A variable that the other trace lacks has none.
#[derive(Debug, Default)]
struct NameHashes {
    states: Vec<u32>,
    events: Vec<u32>,
    symbols: Vec<u32>,
    vars: Vec<Option<u32>>,
}

fn hash(text: &str) -> u32 {
    let mut hasher = DefaultHasher::new();
    text.hash(&mut hasher);
    hasher.finish() as u32
}

impl NameHashes {
    fn new(chart: &Chart, shared: &FxHashSet<&str>) -> Self {
        let (_, symbols) = chart.name_counts();
        Self {
            states: (0..chart.states().len()).map(|state| hash(&chart.path(StateId::at(state)))).collect(),
            events: names::events(chart).map(hash).collect(),
            symbols: (0..symbols).filter_map(|symbol| chart.symbol_text(Symbol::at(symbol))).map(hash).collect(),
            vars: chart
                .vars()
                .map(|var| Some(chart.var_name(var)).filter(|name| shared.contains(name)).map(hash))
                .collect(),
        }
    }

    fn symbol(&self, symbol: Symbol) -> u32 {
        self.symbols.get(symbol.index()).copied().unwrap_or_default()
    }

    #[inline]
    fn value(&self, name: u32, value: Value) -> u32 {
        mix(
            name,
            if let Value::Symbol(symbol) = value {
                self.symbol(symbol).into()
            } else {
                if value.ty().is_number() {
                    value.as_f64().to_bits()
                } else {
                    (value.to_bits() >> 64) as u64 ^ value.to_bits() as u64
                }
            },
        )
    }

    #[inline]
    fn var(&self, var: VarId, value: Value) -> u32 {
        self.vars[var.index()].map_or(0, |name| self.value(name, value))
    }
}

/// All machines of one trace.
#[derive(Debug, Default)]
pub(super) struct Digests<'a> {
    pub machines: Vec<Digest>,
    index: FxHashMap<MachineId, usize>,
    charts: FxHashMap<ChartId, Arc<NameHashes>>,
    shared: FxHashSet<&'a str>,
    frame: Frame,
}

impl<'a> Digests<'a> {
    /// No machines yet. Only the variables that `other` has too are hashed.
    pub fn new(other: &'a Trace) -> Self {
        let shared = other.charts().iter().flat_map(|(_, chart)| chart.vars().map(|var| chart.var_name(var))).collect();
        Self { shared, ..Self::default() }
    }

    fn digest(&mut self, id: MachineId, name: &Arc<str>) -> &mut Digest {
        let index = *self.index.entry(id).or_insert(self.machines.len());
        if index == self.machines.len() {
            let (states, inputs, names) = Default::default();
            self.machines.push(Digest { id, name: Arc::clone(name), states, inputs, names });
        }
        &mut self.machines[index]
    }

    fn set_values(&mut self, id: MachineId, name: &Arc<str>, states: u32, inputs: u32) -> &mut Digest {
        let frame = self.frame;
        let digest = self.digest(id, name);
        (digest.states.at(frame).value, digest.inputs.at(frame).value) = (states, inputs);
        digest
    }
}

impl Visitor for Digests<'_> {
    fn begin_frame(&mut self, frame: Frame, _: Nanos) {
        self.frame = frame;
    }

    fn snapshot(&mut self, machine: &Replica, reason: SnapshotReason) {
        let Replica { id, name, chart, chart_id, snapshot, .. } = machine;
        let names =
            Arc::clone(self.charts.entry(*chart_id).or_insert_with(|| Arc::new(NameHashes::new(chart, &self.shared))));
        let states = snapshot.states().fold(1, |sum: u32, state| sum.wrapping_add(names.states[state.index()]));
        let vars = chart.vars().zip(snapshot.memory.vars());
        let inputs = vars.fold(1, |sum: u32, (var, &value)| sum.wrapping_add(names.var(var, value)));
        let frame = self.frame;
        let digest = self.set_values(*id, name, states, inputs);
        digest.names = names;
        if reason == SnapshotReason::Loaded {
            digest.inputs.at(frame).add_activity(states);
        }
    }

    #[inline]
    fn record(&mut self, machine: &Replica, record: Record) {
        let Some(&index) = self.index.get(&machine.id) else { return };
        let Digest { states, inputs, names, .. } = &mut self.machines[index];
        let input = match record {
            Record::Enter { state, .. } | Record::Exit { state } => {
                let (point, hash) = (states.at(self.frame), names.states[state.index()]);
                let change = if matches!(record, Record::Exit { .. }) { hash.wrapping_neg() } else { hash };
                point.value = point.value.wrapping_add(change);
                return point.add_activity(change);
            }
            Record::Set { var, value } => {
                let (point, old) = (inputs.at(self.frame), machine.snapshot.memory.vars()[var.index()]);
                let change = names.var(var, value).wrapping_sub(names.var(var, old));
                return point.value = point.value.wrapping_add(change);
            }
            Record::Tick { dt } => mix(0, dt.0),
            Record::Sent { kind, raised: false, .. } => names.events.get(kind.index()).copied().unwrap_or_default(),
            Record::Field { name, value } => names.value(names.symbol(name), value),
            Record::Checked { guard, holds, .. } => mix(names.symbol(guard), holds.into()),
            Record::Requested { target, .. } => names.states[target.index()],
            _ => return,
        };
        inputs.at(self.frame).add_activity(input);
    }

    fn destroyed(&mut self, machine: &Replica) {
        self.set_values(machine.id, &machine.name, ABSENT, ABSENT);
    }

    fn lost(&mut self, machine: &Replica, _: Gap) {
        self.set_values(machine.id, &machine.name, UNKNOWN, UNKNOWN);
    }

    fn unknown(&mut self, machine: &UnknownMachine) {
        self.set_values(machine.id, &machine.name, UNKNOWN, UNKNOWN);
    }

    fn unknown_destroyed(&mut self, machine: &UnknownMachine) {
        self.set_values(machine.id, &machine.name, ABSENT, ABSENT);
    }
}
