//! Whether data from outside, a record or a snapshot, fits a chart. What fits is safe to index with.

use rustc_hash::FxHashSet;

use crate::def::StateKind;
use crate::memory::{Life, Place};
use crate::{Chart, Intervention, Loss, Packed, Problem, Record, RuleId, Snapshot, StateId, Symbol, Value, limits};

impl Record {
    /// Whether every id in the record is one that `chart` has.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn fits(&self, chart: &Chart) -> bool {
        let is_state = |state: StateId| state.index() < chart.rows.len();
        let is_rule = |rule: RuleId| rule.index() < chart.rules.len();
        let is_symbol = |symbol: Symbol| chart.symbol_text(symbol).is_some();
        let is_value = |value: Packed| chart.has_value(value.get());
        match *self {
            Self::Start | Self::Tick { .. } | Self::Step | Self::Stop | Self::Done | Self::Clock { .. } => true,
            Self::Intervened
            | Self::Offered { .. }
            | Self::Released { .. }
            | Self::Kept { .. }
            | Self::Settled { .. } => true,
            Self::Won { .. } | Self::Looped | Self::Unstacked { .. } => true,
            Self::Set { var, value } => var.index() < chart.def.vars.len() && is_value(value),
            Self::Sent { kind, .. } => chart.event_name(kind).is_some(),
            Self::Field { name, value } | Self::Reading { label: name, value } => is_symbol(name) && is_value(value),
            Self::Threshold { value, .. } => is_value(value),
            Self::Scheduled { key, .. } => key.is_none_or(is_symbol),
            Self::Checked { guard: name, .. } | Self::Called { action: name } => is_symbol(name),
            Self::Refused { rule }
            | Self::NothingToPop { rule }
            | Self::Proposed { rule, .. }
            | Self::Cycle { rule } => is_rule(rule),
            Self::FellBack { rule, state } => rule.is_none_or(is_rule) && is_state(state),
            Self::Node { node, .. } => node.index() < chart.nodes().len(),
            Self::Requested { source: a, target: b, .. }
            | Self::Considered { source: a, target: b, .. }
            | Self::Remembered { parent: a, leaf: b, .. } => is_state(a) && is_state(b),
            Self::Lost { why, .. } => match why {
                Loss::Satisfied(rule) => is_rule(rule),
                Loss::Locked(state) => is_state(state),
                Loss::Said(text) => is_symbol(text),
                Loss::Outranked(_) | Loss::StackFull | Loss::SourceLeft => true,
            },
            Self::Weight { layer: state, .. }
            | Self::Answered { state, .. }
            | Self::Held { holder: state, .. }
            | Self::Spent { state, .. }
            | Self::Exit { state }
            | Self::Enter { state, .. }
            | Self::Pushed { domain: state }
            | Self::Stacked { leaf: state }
            | Self::Fade { domain: state, .. }
            | Self::Fading { leaf: state, .. }
            | Self::Expected { state, .. }
            | Self::ExpectedRoute { state, .. } => is_state(state),
        }
    }
}

impl Intervention {
    /// Whether `chart` has what it names, and its values have the declared types.
    pub fn fits(&self, chart: &Chart) -> bool {
        let is_value = |value| chart.has_value(value);
        match *self {
            Self::Send(kind, ref given) => {
                let mut fields = chart.all_fields(kind, given).zip(chart.all_fields(kind, &[]));
                chart.event_name(kind).is_some()
                    && fields.all(|((_, value), (_, default))| value.ty() == default.ty() && is_value(value))
            }
            Self::Set(var, value) => {
                chart.first_values().get(var.index()).is_some_and(|first| first.ty() == value.ty()) && is_value(value)
            }
            Self::Force(state) => state.index() < chart.rows.len(),
        }
    }
}

impl Snapshot {
    /// Whether a machine of `chart` could be in this state.
    pub fn check(&self, chart: &Chart) -> Result<(), Problem> {
        let memory = &self.memory;
        let misfit =
            |why: &str| Err(Problem::new(format!("the snapshot does not fit the chart {}: {why}", chart.name())));
        let mut fits = memory.nodes.len() == chart.nodes().len();
        self.restate(|record| fits &= record.fits(chart));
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
        let orphan = |place| matches!(place, Place::Held { holder, .. } if !self.is_active(chart, holder));
        match memory.events.iter().any(|event| orphan(event.place)) {
            true => misfit("an event is held by a state that is not active"),
            false => Ok(()),
        }
    }
}

impl Chart {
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
