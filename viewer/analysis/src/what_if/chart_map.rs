//! The ids of a recorded chart as those of an edited one, matched by name.

use std::sync::Arc;

use smallvec::SmallVec;
use statescope_core::def::NodeKind;
use statescope_core::{
    Callback, Chart, EventKind, Nanos, NodeId, Record, Snapshot, StateId, Symbol, Type, Value, VarId,
};
use statescope_trace::replay::{Call, Input, RecordedCall};

pub(super) struct ChartMap {
    pub old: Arc<Chart>,
    pub new: Arc<Chart>,
    states: Vec<Option<StateId>>,
    vars: Vec<Option<VarId>>,
    /// Only tasks, as no other node reaches the game's code.
    tasks: Vec<Option<NodeId>>,
    /// By variable of the new chart, whether the recording has it.
    is_recorded: Vec<bool>,
}

impl ChartMap {
    pub fn new(old: &Arc<Chart>, new: &Arc<Chart>) -> Self {
        let mut states = vec![None; old.states().len()];
        for &state in old.states() {
            states[state.index()] = old
                .parent(state)
                .map_or(Some(StateId::ROOT), |parent| new.child(states[parent.index()]?, old.state_name(state)));
        }
        let vars: Vec<_> = old
            .vars()
            .map(|var| {
                new.find_var(old.var_name(var)).ok().filter(|&other| new.var_type(other).accepts(old.var_type(var)))
            })
            .collect();
        let mut is_recorded = vec![false; new.vars().len()];
        vars.iter().flatten().for_each(|var| is_recorded[var.index()] = true);

        // A state's tasks of one name pair off in order.
        let mut unused = rustc_hash::FxHashMap::<_, Vec<NodeId>>::default();
        for (index, node) in new.nodes().iter().enumerate().rev() {
            if let NodeKind::Task(name) = &node.kind {
                unused.entry((node.state, name, node.invoke.is_some())).or_default().push(NodeId::at(index));
            }
        }
        let tasks = old.nodes().iter().map(|node| {
            let NodeKind::Task(name) = &node.kind else { return None };
            unused.get_mut(&(states[node.state.index()]?, name, node.invoke.is_some()))?.pop()
        });
        Self { tasks: tasks.collect(), old: Arc::clone(old), new: Arc::clone(new), states, vars, is_recorded }
    }

    pub fn state(&self, state: StateId) -> Option<StateId> {
        self.states[state.index()]
    }

    fn symbol(&self, symbol: Symbol) -> Option<Symbol> {
        self.new.symbol(self.old.symbol_text(symbol)?).ok()
    }

    fn event(&self, kind: EventKind) -> Option<EventKind> {
        self.new.any_event(self.old.event_name(kind)?).ok()
    }

    fn value(&self, value: Value) -> Option<Value> {
        if let Value::Symbol(symbol) = value { self.symbol(symbol).map(Value::Symbol) } else { Some(value) }
    }

    #[inline]
    fn write(&self, var: VarId, value: Value) -> Option<(VarId, Value)> {
        let var = self.vars[var.index()]?;
        match value {
            Value::Int(whole) if self.new.var_type(var) == Type::Float => Some((var, Value::Float(whole as f64))),
            _ => Some((var, self.value(value)?)),
        }
    }

    /// The recorded machine in the new chart.
    pub fn snapshot(&self, recorded: &Snapshot) -> Snapshot {
        recorded.translate(&self.old, &self.new)
    }

    /// What the game could see to differ between a recorded machine and its translation.
    pub fn difference(&self, recorded: &Snapshot, translated: &Snapshot) -> Option<String> {
        let (old, new) = (&*self.old, &*self.new);
        let of_vars = old.vars().zip(recorded.memory.vars()).find_map(|(var, &value)| {
            let name = old.var_name(var);
            let Some((var, value)) = self.write(var, value) else {
                return Some(format!("the variable {name} is gone"));
            };
            let (was, now) =
                (new.literal(value).to_string(), new.literal(translated.memory.vars()[var.index()]).to_string());
            (was != now).then(|| format!("{name} starts as {now}, where the recording has {was}"))
        });
        let is_same = recorded.active.len() == translated.active.len()
            && recorded.states().all(|state| self.state(state).is_some_and(|state| translated.is_active(new, state)));
        if is_same { of_vars } else { Some("the recorded states do not fit the edited chart".to_owned()) }
    }

    /// Whether the game could see this record of the edited machine. It does not know of variables that are new.
    #[inline]
    pub fn is_visible_now(&self, record: Record) -> bool {
        if let Record::Set { var, .. } = record { self.is_recorded[var.index()] } else { is_visible(&self.new, record) }
    }

    /// The same for the recorded machine. That a variable is gone is told once, by [`difference`](Self::difference).
    #[inline]
    pub fn was_visible(&self, record: Record) -> bool {
        if let Record::Set { var, .. } = record {
            self.vars[var.index()].is_some()
        } else {
            is_visible(&self.old, record)
        }
    }

    /// Whether two visible records, a recorded one and one of the edited machine, look alike to the game.
    #[inline]
    pub fn is_alike(&self, was: Record, now: Record) -> bool {
        let translated = || {
            Some(match was {
                Record::Enter { state, .. } => Record::Enter { state: self.state(state)?, early: Nanos::ZERO },
                Record::Exit { state } => Record::Exit { state: self.state(state)? },
                Record::Set { var, value } => self.write(var, value).map(|(var, value)| Record::Set { var, value })?,
                Record::Called { action } => Record::Called { action: self.symbol(action)? },
                Record::Param { name, value } => Record::Param { name: self.symbol(name)?, value: self.value(value)? },
                Record::Posted { kind, to } => Record::Posted { kind: self.event(kind)?, to },
                Record::PostedField { name, value } => {
                    Record::PostedField { name: self.symbol(name)?, value: self.value(value)? }
                }
                Record::Node { node, status, .. } => {
                    Record::Node { node: self.tasks[node.index()]?, status, memory: 0 }
                }
                _ => was,
            })
        };
        let now = match now {
            Record::Enter { state, .. } => Record::Enter { state, early: Nanos::ZERO },
            Record::Node { node, status, .. } => Record::Node { node, status, memory: 0 },
            _ => now,
        };
        // As text, a NaN equals itself.
        translated().is_some_and(|was| was == now || format!("{was:?}") == format!("{now:?}"))
    }

    /// Returns whether the new chart has what the call is about.
    pub fn translate_call(&self, RecordedCall { call, code, guards, tasks }: &mut RecordedCall) -> bool {
        code.retain_mut(|run| {
            run.inputs.retain_mut(|input| self.translate_input(input).is_some());
            run.event = run.event.and_then(|kind| self.event(kind));
            self.state(run.state).zip(self.callback(run.callback)).map(|new| (run.state, run.callback) = new).is_some()
        });
        guards.retain_mut(|run| {
            let threshold =
                |threshold: Option<(_, Value)>| threshold.and_then(|(cmp, value)| Some((cmp, self.value(value)?)));
            run.readings.retain_mut(|reading| {
                self.symbol(reading.0)
                    .zip(self.value(reading.1))
                    .map(|(label, value)| *reading = (label, value, threshold(reading.2)))
                    .is_some()
            });
            self.symbol(run.guard).zip(self.state(run.state)).map(|new| (run.guard, run.state) = new).is_some()
        });
        tasks.retain_mut(|(node, _)| self.tasks[node.index()].map(|new| *node = new).is_some());
        match call {
            Call::Input(input) | Call::Debugger(input) => self.translate_input(input).is_some(),
            Call::ExpectPath(state, _) | Call::ExpectRoute(_, state) => {
                self.state(*state).map(|new| *state = new).is_some()
            }
            _ => true,
        }
    }

    fn callback(&self, callback: Callback) -> Option<Callback> {
        Some(match callback {
            Callback::Action(name) => Callback::Action(self.symbol(name)?),
            Callback::Task(node) => Callback::Task(self.tasks[node.index()]?),
            Callback::Invoke(node) => Callback::Invoke(self.tasks[node.index()]?),
            Callback::Halt(node) => Callback::Halt(self.tasks[node.index()]?),
            other => other,
        })
    }

    #[inline]
    fn translate_input(&self, input: &mut Input) -> Option<()> {
        match input {
            Input::Set(var, value) => (*var, *value) = self.write(*var, *value)?,
            Input::Weight(state, _) | Input::Request(state) => *state = self.state(*state)?,
            Input::Event { kind, fields, .. } => {
                *kind = self.event(*kind)?;
                let named = fields
                    .iter()
                    .filter_map(|&(name, value)| Some((self.old.symbol_text(name)?, self.old.literal(value))));
                *fields =
                    named.filter_map(|field| self.new.payload(*kind, &[field]).ok()).flatten().collect::<SmallVec<_>>();
            }
            Input::Message { kind, fields, .. } => {
                *kind = self.event(*kind)?;
                *fields = fields.iter().filter_map(|&(name, value)| self.symbol(name).zip(self.value(value))).collect();
            }
            _ => {}
        }
        Some(())
    }
}

#[inline]
fn is_visible(chart: &Chart, record: Record) -> bool {
    match record {
        Record::Enter { .. }
        | Record::Exit { .. }
        | Record::Called { .. }
        | Record::Param { .. }
        | Record::Posted { .. }
        | Record::PostedField { .. }
        | Record::Done => true,
        Record::Node { node, .. } => matches!(chart.nodes()[node.index()].kind, NodeKind::Task(_)),
        _ => false,
    }
}
