//! Whether data from outside, a record or a snapshot, fits a chart. What fits is safe to index with.

use rustc_hash::FxHashSet;

use crate::def::StateKind;
use crate::memory::{EventPlace, Life};
use crate::{
    Answer, Asker, Callback, CandidateNo, Chart, Cmp, Delivery, Entity, EventId, EventKind, Fate, Intervention, Loss,
    MessageNo, Nanos, NodeId, Origin, Problem, ProblemKind, Record, RuleId, ShapeKind, Snapshot, StateId, Status,
    Symbol, Value, VarId, Wait, limits,
};

/// A field of a record.
trait Fits: Copy {
    /// Whether `chart` has what it names.
    #[inline(always)]
    fn fits(self, _chart: &Chart) -> bool {
        true
    }
}

macro_rules! fits {
    ($($always:ty),*; $($ty:ty: |$value:pat_param, $chart:ident| $test:expr;)*) => {
        $(impl Fits for $always {})*
        $(impl Fits for $ty {
            #[inline(always)]
            fn fits(self, $chart: &Chart) -> bool {
                let $value = self;
                $test
            }
        })*
    };
}

fits! {
    bool, u8, u16, u32, u64, f32, Nanos, EventId, CandidateNo, Entity, MessageNo, Answer, Wait, Fate, Status, Cmp, Delivery, ShapeKind;
    StateId: |state, chart| state.index() < chart.rows.len();
    RuleId: |rule, chart| rule.index() < chart.rules.len();
    VarId: |var, chart| var.index() < chart.def.vars.len();
    NodeId: |node, chart| node.index() < chart.nodes().len();
    EventKind: |kind, chart| chart.event_name(kind).is_some();
    Symbol: |symbol, chart| chart.symbol_text(symbol).is_some();
    Value: |value, chart| chart.has_value(value);
    Loss: |why, chart| match why {
        Loss::Satisfied(rule) => rule.fits(chart),
        Loss::Locked(state) => state.fits(chart),
        Loss::Said(text) => text.fits(chart),
        Loss::Outranked(_) | Loss::StackFull | Loss::SourceLeft => true,
    };
    Asker: |asker, chart| match asker {
        Asker::Unknown => true,
        Asker::Rule(rule) => rule.fits(chart),
        Asker::Lock(state) | Asker::Action(state) => state.fits(chart),
        Asker::Node(node) => node.fits(chart),
    };
    Callback: |callback, chart| match callback {
        Callback::Enter | Callback::Update | Callback::Exit | Callback::Event => true,
        Callback::Action(name) => name.fits(chart),
        Callback::Task(node) | Callback::Invoke(node) | Callback::Halt(node) => node.fits(chart),
    };
    Origin: |origin, chart| match origin {
        Origin::Unknown | Origin::Game | Origin::Debugger | Origin::Load => true,
        Origin::Code(state, callback) => state.fits(chart) && callback.fits(chart),
        Origin::Rule(rule) => rule.fits(chart),
        Origin::Entry(state) | Origin::Exit(state) | Origin::Initial(state) | Origin::Finished(state) => state.fits(chart),
    };
}

impl<T: Fits> Fits for Option<T> {
    #[inline(always)]
    fn fits(self, chart: &Chart) -> bool {
        self.is_none_or(|value| value.fits(chart))
    }
}

macro_rules! record_fits {
    ($($_tag:literal $_word:literal $name:ident { $($field:ident $_key:literal),* })*) => {
        impl Record {
            /// Whether every id in the record is one that `chart` has.
            #[cfg_attr(not(debug_assertions), inline(always))]
            pub fn fits(&self, chart: &Chart) -> bool {
                match *self {
                    $(Self::$name { $($field),* } => true $(&& $field.fits(chart))*,)*
                }
            }
        }
    };
}

crate::with_records!(record_fits);

impl Intervention {
    /// Whether `chart` has what it names, and its values have the declared types.
    pub fn fits(&self, chart: &Chart) -> bool {
        match *self {
            Self::Send(kind, ref given) => chart.accepts_event(kind, given),
            Self::Set(var, value) => chart.accepts_value(var, value),
            Self::Force(state) => state.index() < chart.rows.len(),
        }
    }
}

impl Snapshot {
    /// Whether a machine of `chart` could be in this state.
    pub fn check(&self, chart: &Chart) -> Result<(), Problem> {
        let memory = &self.memory;
        let misfit = |why: &str| {
            Err(Problem::new(format!("the snapshot does not fit the chart {}: {why}", chart.name()))
                .with_kind(ProblemKind::WrongChart))
        };
        if memory.reloads != chart.def.reloads {
            return misfit("the chart was reloaded in between; `Snapshot::translate` carries a snapshot over");
        }
        let mut fits = memory.nodes.len() == chart.nodes().len();
        self.to_records(|record| fits &= record.fits(chart));
        if !fits {
            return misfit("it mentions states, rules or names that the chart lacks");
        }
        if !memory.vars.iter().map(|value| value.ty()).eq(chart.vars().map(|var| chart.var_type(var))) {
            return misfit("its variables differ");
        }
        if memory.events.len() > limits::EVENTS || memory.stack.len() > limits::STACK {
            return misfit("it has more events or a higher stack than a machine can");
        }
        if self.active.is_empty() != matches!(memory.life, Life::New | Life::Stopped) {
            return misfit("only a started machine has active states");
        }
        if !self.active.is_empty() {
            let leaves: Vec<StateId> = self.leaves(chart).collect();
            if !self.states().eq(chart.closure(StateId::ROOT, &leaves)?) {
                return misfit("its active states are not a whole tree in chart order");
            }
        }
        let ids: FxHashSet<_> = memory.events.iter().map(|event| event.id).collect();
        if ids.len() < memory.events.len() || ids.contains(&memory.next_event) {
            return misfit("two of its events have the same id");
        }
        for (parent, leaves) in memory.history.iter().chain(&memory.stack) {
            chart.closure(*parent, leaves)?;
        }
        let orphan = |place| matches!(place, EventPlace::Held { holder, .. } if !self.is_active(chart, holder));
        if memory.events.iter().any(|event| orphan(event.place)) {
            return misfit("an event is held by a state that is not active");
        }
        Ok(())
    }
}

impl Chart {
    /// Whether the chart has this event, and the `given` fields have the types that it declares.
    pub(crate) fn accepts_event(&self, kind: EventKind, given: &[(Symbol, Value)]) -> bool {
        let mut fields = self.all_fields(kind, given).zip(self.all_fields(kind, &[]));
        kind.fits(self)
            && fields.all(|((name, value), (_, default))| {
                value.ty() == default.ty()
                    && value.fits(self)
                    && self.is_in_enum(value, || self.symbol_text(name).unwrap_or_default())
            })
    }

    /// Whether the chart has this variable, with the value's type.
    #[inline]
    pub(crate) fn accepts_value(&self, var: VarId, value: Value) -> bool {
        self.first_values().get(var.index()).is_some_and(|first| first.ty() == value.ty())
            && value.fits(self)
            && self.is_in_enum(value, || self.var_name(var))
    }

    #[inline]
    fn has_value(&self, value: Value) -> bool {
        if let Value::Symbol(symbol) = value { self.symbol_text(symbol).is_some() } else { true }
    }

    /// The states from `top` down to `leaves` in chart order, if those can be all that is active in it.
    pub fn closure(&self, top: StateId, leaves: &[StateId]) -> Result<Vec<StateId>, Problem> {
        let wrong = |state, why: &str| Err(Problem::new(why).at(self.place(state), None));
        if let Some(&leaf) = leaves.iter().find(|&&leaf| !self.contains(top, leaf)) {
            return wrong(leaf, &format!("it is not inside {}", self.place(top)));
        }
        let mut states: Vec<StateId> =
            leaves.iter().flat_map(|&leaf| self.lineage(leaf).take_while(|&state| state != top)).collect();
        states.push(top);
        states.sort_unstable_by_key(|&state| self.order(state));
        states.dedup();
        for &state in &states {
            let is_active =
                |child: &StateId| states.binary_search_by_key(&self.order(*child), |&state| self.order(state)).is_ok();
            let (children, active) = (self.substates(state).count(), self.substates(state).filter(is_active).count());
            match self.row(state).kind {
                StateKind::History(_) => return wrong(state, "a history node is never active"),
                StateKind::Parallel if active != children => return wrong(state, "not all of its regions are active"),
                StateKind::Plain if active != children.min(1) => {
                    return wrong(state, "it needs exactly one active child");
                }
                _ => {}
            }
        }
        Ok(states)
    }
}
