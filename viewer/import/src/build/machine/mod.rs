//! What is known of another engine's machine, written as the records that one of ours would write.

mod step;

use std::sync::Arc;

use rustc_hash::FxHashMap;
use statescope_core::{Entity, EventId, Leaves, Nanos, NodeId, Record, StateId, Status, Value};
use statescope_trace::{Engine, Frame, MachineId};

use self::step::{HeldEvent, StepProgress};
pub(crate) use self::step::{OfferedEvent, RuleAttempt, RuleOutcome};
use super::{ChartIndex, PendingSnapshot, TraceBuilder, VarUpdate, Variables};
use crate::derive::DerivedState;
use crate::json_value::Json;

/// One machine of another engine.
#[derive(Debug)]
pub(crate) struct ForeignMachine {
    pub chart: ChartIndex,
    pub derived: DerivedState,
    id: MachineId,
    name: Arc<str>,
    engine: Engine,
    entity: Option<Entity>,
    /// How many gaps the trace had when this last looked. None until the trace has the machine.
    gaps: Option<u32>,
    is_unknown: bool,
    /// In chart order, the root first.
    active: Leaves,
    vars: Variables,
    position: Option<Value>,
    facing: Option<Value>,
    held: Vec<HeldEvent>,
    next_event: EventId,
    /// The frame of its last step, and its clock.
    last: Option<(Frame, Nanos)>,
    step: StepProgress,
    /// The active states whose entries were seen, if its chart has rules to derive.
    stays: Vec<Stay>,
    /// The number and the frame of its last change of states.
    last_change: (u64, Option<Frame>),
    nodes: FxHashMap<NodeId, Status>,
}

#[derive(Debug)]
struct Stay {
    state: StateId,
    since: Nanos,
    /// The number of the change that began it.
    change: u64,
}

impl ForeignMachine {
    /// Events name their sender by its `entity`.
    pub fn new(
        name: Arc<str>,
        chart: ChartIndex,
        engine: Engine,
        entity: Option<Entity>,
        to: &mut TraceBuilder,
    ) -> Self {
        let (gaps, is_unknown, active, vars, position, facing, held, last, step) = Default::default();
        let (derived, stays, last_change, nodes) = Default::default();
        let (id, next_event) = (to.new_machine(), EventId(1));
        let is_derived = to[chart].joined().is_some() && to[chart].declares_rules;
        let engine = if is_derived { Engine::Inferred } else { engine };
        Self {
            chart,
            derived,
            stays,
            last_change,
            nodes,
            id,
            name,
            engine,
            entity,
            gaps,
            is_unknown,
            active,
            vars,
            position,
            facing,
            held,
            next_event,
            last,
            step,
        }
    }

    /// The active states in chart order, the root first.
    pub fn active(&self) -> &[StateId] {
        &self.active
    }

    pub fn variables(&self) -> &Variables {
        &self.vars
    }

    /// Tells one stay in a state from the next.
    pub fn stay(&self, state: StateId) -> Option<u64> {
        self.stays.iter().find(|stay| stay.state == state).map(|stay| stay.change)
    }

    /// For how long a state has been active, if its entry was seen.
    pub fn elapsed(&self, state: StateId, to: &TraceBuilder) -> Option<Nanos> {
        self.stays.iter().find(|stay| stay.state == state && !to.lacks_times).map(|stay| to.now().1 - stay.since)
    }

    /// Whether it took a transition in this frame.
    pub fn has_just_changed(&self, to: &TraceBuilder) -> bool {
        self.last_change.1 == Some(to.now().0)
    }

    /// Whether the game has reported any event of it.
    pub fn has_events(&self) -> bool {
        self.next_event != EventId(1)
    }

    /// Says that some of its rules and guards are derived, and not reported.
    pub fn mark_derived(&mut self, to: &mut TraceBuilder) {
        if std::mem::replace(&mut self.engine, Engine::Inferred) != Engine::Inferred
            && !to.set_engine(self.id, self.engine)
        {
            let text = format!("from here on, the guards of {} are derived from its chart and variables", self.name);
            to.note(&text);
            to.warnings.add(format_args!("frame {}: {text}", to.now().0));
        }
    }

    /// Writes what a node of a behaviour tree answered, if that has changed.
    pub fn set_node(&mut self, node: NodeId, status: Option<Status>, to: &mut TraceBuilder) {
        let before = match status {
            Some(status) => self.nodes.insert(node, status),
            None => self.nodes.remove(&node),
        };
        if before != status {
            self.record(Record::Node { node, status, memory: 0 }, to);
        }
    }

    /// Whether lines of it are missing. Until its next [snapshot](Self::snapshot), its records are left out.
    #[inline]
    pub fn is_unknown(&mut self, to: &mut TraceBuilder) -> bool {
        if self.gaps.is_some_and(|gaps| gaps != to.gaps()) {
            (self.gaps, self.is_unknown) = (Some(to.gaps()), true);
            (self.position, self.facing) = (None, None);
            self.vars.forget(&mut to[self.chart]);
        }
        self.is_unknown
    }

    /// Makes it unknown until its next [snapshot](Self::snapshot), and perhaps each variable until it is set again.
    pub fn mark_unknown(&mut self, with_vars: bool, to: &mut TraceBuilder) {
        if !self.is_unknown(to) {
            self.record_winners(to);
            to.unknown(self.id, Arc::clone(&self.name));
            (self.gaps, self.is_unknown) = (Some(to.gaps()), true);
        }
        if with_vars {
            self.vars.forget(&mut to[self.chart]);
        }
    }

    /// Writes that it is in `states`, without claiming a transition.
    pub fn snapshot(&mut self, states: &[StateId], to: &mut TraceBuilder) {
        let (frame, now) = to.now();
        let mut records = vec![Record::Clock { now, next_event: self.next_event }];
        records.extend(self.entity.map(|entity| Record::Identity { entity }));
        records.extend(self.position.map(|at| Record::Position { at }));
        records.extend(self.facing.map(|direction| Record::Facing { direction }));
        if !states.is_empty() {
            records.push(Record::Start);
        } else if !self.active.is_empty() {
            records.push(Record::Stop);
        }
        records.extend(states.iter().map(|&state| Record::Enter { state, early: Nanos::ZERO }));
        records.extend(self.vars.records());
        self.vars.marked = 0;
        records.extend(self.vars.mark_unreported(&mut to[self.chart]));
        let (id, name, chart, engine) = (self.id, Arc::clone(&self.name), self.chart, self.engine);
        to.snapshot(PendingSnapshot { id, name, chart, engine, records });
        (self.gaps, self.is_unknown) = (Some(to.gaps()), false);
        (self.active, self.last, self.step) = (states.into(), Some((frame, now)), StepProgress::default());
        self.held.clear();
        (self.derived, self.stays, self.nodes) = Default::default();
    }

    /// Brings its clock to the present frame. Call it before anything else that it does in a frame.
    pub fn advance(&mut self, to: &mut TraceBuilder) {
        if self.gaps.is_none() {
            self.snapshot(&[], to);
        }
        let (frame, now) = to.now();
        let Some((_, then)) = self.last.filter(|(last, _)| *last != frame) else { return };
        self.last = Some((frame, now.max(then)));
        self.vars.begin_frame();
        self.begin_step(Record::Tick { dt: now - then }, to);
        for record in self.vars.mark_unreported(&mut to[self.chart]) {
            to.record(self.id, record);
        }
        self.cancel_released_events(to);
    }

    #[inline]
    pub fn record(&self, record: Record, to: &mut TraceBuilder) {
        to.record(self.id, record);
    }

    /// Writes the variables that changed.
    pub fn set_vars(&mut self, vars: &Json, update: VarUpdate, to: &mut TraceBuilder) {
        for record in self.vars.update(vars, update, &mut to[self.chart]) {
            self.record(record, to);
        }
    }

    /// Writes where it is and which way it faces, as far as those are given and have changed.
    pub fn place(&mut self, position: Option<Value>, facing: Option<Value>, to: &mut TraceBuilder) {
        if let Some(at) = position.filter(|&at| self.position.replace(at) != Some(at)) {
            self.record(Record::Position { at }, to);
        }
        if let Some(direction) = facing.filter(|&direction| self.facing.replace(direction) != Some(direction)) {
            self.record(Record::Facing { direction }, to);
        }
    }

    /// Writes that it was destroyed.
    pub fn destroyed(mut self, to: &mut TraceBuilder) {
        self.record_winners(to);
        to.destroyed(self.id);
    }
}
