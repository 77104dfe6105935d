//! The chart: a checked definition, and the tables that make a step cheap.

mod code_uses;
mod compile;

mod compile_actions;
mod constants;
mod describe;
mod enums;
mod find;
pub(crate) mod handlers;
pub(crate) mod logic;

pub(crate) mod plan;
mod precompute;
pub(crate) mod reload;

mod topology;
mod validate;

use std::sync::atomic::AtomicBool;
use std::sync::{Arc, OnceLock};

use rustc_hash::FxHashMap;

pub(crate) use self::code_uses::{CodeUse, Role};

use self::logic::{Features, RuleLogic, StateLogic};
pub use self::logic::{NodeOp, Timer, TreeNode};

pub(crate) use self::topology::StateRow;
use crate::def::{ChartDef, EventDef, RuleDef, StateDef};
use crate::expr::Expr;
use crate::memory::Memory;
use crate::names::NameTable;
use crate::{
    BuildError, EventKind, Literal, NameKey, Nanos, Problem, ProblemKind, RuleId, StateId, Symbol, Type, Value, VarId,
    limits,
};

/// A tree of states and their rules. It never changes, and any number of machines can share it.
///
/// Build one with [`State`](crate::State). Methods that take an id panic if it is from another chart.
#[derive(Debug, Default)]
pub struct Chart {
    pub(crate) def: ChartDef,
    pub(crate) rows: Vec<StateRow>,
    /// With history nodes.
    children: Vec<Vec<StateId>>,
    in_order: Vec<StateId>,
    by_name: FxHashMap<Box<str>, Vec<StateId>>,
    by_id: FxHashMap<Box<str>, StateId>,
    /// By state, each found when it is first asked for. A chart whose names are all different needs none.
    short_paths: OnceLock<Box<[OnceLock<Box<str>>]>>,

    events: NameTable,
    symbols: NameTable,
    vars: NameTable,
    guards: NameTable,
    constants: NameTable,
    enums: NameTable,
    /// By event, the limit of its input buffer. Empty if none has one.
    buffers: Vec<Option<Nanos>>,
    first_values: Vec<Value>,
    /// By event, the fields with their defaults.
    pub(crate) fields: Vec<Vec<(Symbol, Value)>>,

    pub(crate) logic: Vec<StateLogic>,
    pub(crate) rules: Vec<RuleLogic>,
    pub(crate) global_polls: Vec<RuleId>,
    pub(crate) global_handlers: handlers::Handlers,

    nodes: Vec<TreeNode>,
    /// By state, its tree, as every tick asks. Empty if none has one.
    pub(crate) trees: Vec<Option<crate::NodeId>>,
    pub(crate) features: Features,
    pub(crate) reload: reload::ReloadLink,
    /// Whether it has been logged that starting, or a request, falls back to a first child.
    pub(crate) warned_without_rule: AtomicBool,
    /// What handles are checked against: the keys by id, and the ids by key.
    pub(crate) var_keys: Vec<NameKey>,
    pub(crate) event_keys: Vec<NameKey>,
    pub(crate) state_keys: Vec<NameKey>,
    pub(crate) states_by_key: FxHashMap<NameKey, StateId>,
    pub(crate) vars_by_key: FxHashMap<NameKey, VarId>,
    pub(crate) events_by_key: FxHashMap<NameKey, EventKind>,
    pub(crate) warned_of_handle: AtomicBool,
    pub(crate) bindings: crate::typed::Bindings,
}

impl Chart {
    /// Checks a definition and builds its tables.
    pub fn new(def: ChartDef) -> Result<Arc<Self>, BuildError> {
        Self::tree_only(def)?.compile()
    }

    /// The root's name.
    pub fn name(&self) -> &str {
        self.state_name(StateId::ROOT)
    }

    /// A definition that builds this chart with the same ids, without the names that only its machines have met.
    pub fn to_def(&self) -> ChartDef {
        let mut def = self.def.clone();
        let unlisted = self.events.iter().skip(def.events.len());
        def.events.extend(unlisted.map(|name| EventDef { name: name.into(), fields: Vec::new() }));
        def.symbols = self.symbols.iter().map(String::from).collect();
        def
    }

    /// How a state was declared.
    pub fn state(&self, state: StateId) -> &StateDef {
        &self.def.states[state.index()]
    }

    /// A state's own name.
    pub fn state_name(&self, state: StateId) -> &str {
        &self.state(state).name
    }

    /// The expression of a state's lock.
    pub fn lock(&self, state: StateId) -> Option<&Expr> {
        self.logic[state.index()].lock.as_ref()
    }

    /// A state's timers, as [`Record::Spent`](crate::Record::Spent) numbers them: the fixed ones, shortest first, and
    /// then those whose delay is a variable.
    pub fn timers(&self, state: StateId) -> &[Timer] {
        &self.logic[state.index()].timers
    }

    /// The number of the timer that an `after` rule waits for, and its delay in a machine with this memory.
    pub fn rule_timer(&self, memory: &Memory, rule: RuleId) -> Option<(usize, Nanos)> {
        let source = self.rule(rule).source;
        let index = self.timers(source).iter().position(|timer| timer.rules.contains(&rule))?;
        Some((index, self.timers(source)[index].delay_in(memory, source)))
    }

    /// The limit of an event's input buffer, if it has one.
    #[inline]
    pub fn buffer_limit(&self, kind: EventKind) -> Option<Nanos> {
        self.buffers.get(kind.index()).copied().flatten()
    }

    /// The nodes of the tasks that a state invokes.
    pub fn invoked(&self, state: StateId) -> &[crate::NodeId] {
        &self.logic[state.index()].invoked
    }

    /// All rules, in declared order.
    pub fn rules(&self) -> impl ExactSizeIterator<Item = RuleId> + use<> {
        (0..self.def.rules.len()).map(RuleId::at)
    }

    /// The rules whose source is `state`, in declared order. The root's include the global ones.
    pub fn rules_of(&self, state: StateId) -> &[RuleId] {
        &self.logic[state.index()].rules
    }

    /// How a rule was declared.
    pub fn rule(&self, rule: RuleId) -> &RuleDef {
        &self.def.rules[rule.index()]
    }

    /// A rule's guard.
    pub fn guard(&self, rule: RuleId) -> Option<&Expr> {
        self.rules[rule.index()].guard.as_ref()
    }

    /// The nodes of all behaviour trees, by [`NodeId`](crate::NodeId).
    pub fn nodes(&self) -> &[TreeNode] {
        &self.nodes
    }

    /// The top node of a state's behaviour tree.
    pub fn tree(&self, state: StateId) -> Option<crate::NodeId> {
        self.logic[state.index()].tree
    }

    /// All variables.
    pub fn vars(&self) -> impl ExactSizeIterator<Item = VarId> + use<> {
        (0..self.def.vars.len()).map(VarId::at)
    }

    /// A variable's name.
    pub fn var_name(&self, var: VarId) -> &str {
        &self.def.vars[var.index()].0
    }

    /// A variable's type.
    pub fn var_type(&self, var: VarId) -> Type {
        self.first_values[var.index()].ty()
    }

    /// The variable with this name.
    pub fn find_var(&self, name: &str) -> Result<VarId, Problem> {
        let unknown = || Problem::new(format!("there is no variable named {name:?}")).suggest(name, self.vars.iter());
        self.known_var(name).ok_or_else(unknown)
    }

    /// The event with this name, which the chart must mention.
    pub fn find_event(&self, name: &str) -> Result<EventKind, Problem> {
        let unknown =
            || Problem::new(format!("the chart has no event named {name:?}")).suggest(name, self.events.iter());
        self.events.fixed_number(name).map(EventKind::at).ok_or_else(unknown)
    }

    /// The event with this name, whether or not the chart mentions it.
    pub fn any_event(&self, name: &str) -> Result<EventKind, Problem> {
        self.events.intern(name).map(EventKind::at).ok_or_else(|| too_many_late("event names", name))
    }

    /// An event's name, if the chart has such an event.
    #[inline]
    pub fn event_name(&self, kind: EventKind) -> Option<&str> {
        self.events.get(kind.index())
    }

    /// How many event names and symbols the chart knows. Both grow when a machine meets a new name.
    pub fn name_counts(&self) -> (usize, usize) {
        (self.events.len(), self.symbols.len())
    }

    /// The symbol with this text, whether or not the chart mentions it.
    pub fn symbol(&self, text: &str) -> Result<Symbol, Problem> {
        self.symbols.intern(text).map(Symbol::at).ok_or_else(|| too_many_late("symbols", text))
    }

    /// The event with this name, if the chart mentions it or a machine has been sent it.
    pub fn known_event(&self, name: &str) -> Option<EventKind> {
        self.events.number(name).map(EventKind::at)
    }

    /// The symbol with this text, if the chart mentions it or a machine has used it.
    pub fn known_symbol(&self, text: &str) -> Option<Symbol> {
        self.symbols.number(text).map(Symbol::at)
    }

    /// How many event names and symbols the chart itself mentions. The ids after those are of late names.
    pub fn fixed_name_counts(&self) -> (usize, usize) {
        (self.events.fixed_len(), self.symbols.fixed_len())
    }

    /// The event with this name, for a game to send. One that the chart does not mention is logged if it looks misspelt.
    pub(crate) fn event_to_send(&self, name: &str) -> Result<EventKind, Problem> {
        self.known_event(name).map_or_else(|| self.add_late_event(name), Ok)
    }

    #[cold]
    fn add_late_event(&self, name: &str) -> Result<EventKind, Problem> {
        let kind = self.any_event(name)?;
        if let Some(meant) = self.likely_meant(kind) {
            log::warn!("{}: the chart does not mention the event {name:?}; did you mean {meant:?}?", self.name());
        }
        Ok(kind)
    }

    /// If the chart does not mention an event and no rule takes it by prefix, the event that is one slip from it.
    pub fn likely_meant(&self, kind: EventKind) -> Option<&str> {
        let name = self.event_name(kind).filter(|name| self.matching_events(name).next().is_none())?;
        crate::closest(name, self.events.iter())
            .filter(|meant| strsim::osa_distance(&name.to_lowercase(), &meant.to_lowercase()) <= 1)
    }

    /// A symbol's text, if the chart has such a symbol.
    #[inline]
    pub fn symbol_text(&self, symbol: Symbol) -> Option<&str> {
        self.symbols.get(symbol.index())
    }

    /// The names of the guards that code must supply.
    pub fn guard_names(&self) -> impl Iterator<Item = &str> {
        self.guards.iter()
    }

    /// A literal as a value of this chart.
    pub fn value(&self, literal: &Literal) -> Result<Value, Problem> {
        Self::value_with(literal, |text| self.symbol(text))
    }

    /// A literal as a value for `var`, whose type it must fit.
    pub fn value_for(&self, var: VarId, literal: &Literal) -> Result<Value, Problem> {
        self.typed("variable", self.var_name(var), self.var_type(var), literal)
    }

    /// A value with its symbol spelled out.
    pub fn literal(&self, value: Value) -> Literal {
        match value {
            Value::Bool(value) => Literal::Bool(value),
            Value::Int(value) => Literal::Int(value),
            Value::Float(value) => Literal::Float(value),
            Value::Symbol(symbol) => self.symbol_text(symbol).unwrap_or_default().to_owned().into(),
            Value::Vec2(vector) => Literal::Vec2(vector),
            Value::Vec3(vector) => Literal::Vec3(vector),
            Value::Entity(entity) => Literal::Entity(entity),
            Value::NoEntity => Literal::NoEntity,
        }
    }

    pub(crate) fn typed(&self, what: &str, name: &str, ty: Type, literal: &Literal) -> Result<Value, Problem> {
        if !ty.accepts(literal.ty()) {
            return Err(Problem::new(format!("the {what} {name:?} is {ty}, but {literal} is {}", literal.ty()))
                .with_kind(ProblemKind::WrongType));
        }
        if let Literal::Symbol(text) = literal {
            self.check_enum(name, text)?;
        }
        Ok(self.value(literal)?.widened(ty))
    }

    pub(crate) fn value_with(
        literal: &Literal,
        symbol: impl FnOnce(&str) -> Result<Symbol, Problem>,
    ) -> Result<Value, Problem> {
        Ok(match literal {
            Literal::Bool(value) => Value::Bool(*value),
            Literal::Int(value) => Value::Int(*value),
            Literal::Float(value) => Value::Float(*value),
            Literal::Symbol(text) => Value::Symbol(symbol(text)?),
            Literal::Vec2(vector) => Value::Vec2(*vector),
            Literal::Vec3(vector) => Value::Vec3(*vector),
            Literal::Entity(entity) => Value::Entity(*entity),
            Literal::NoEntity => Value::NoEntity,
        })
    }

    pub(crate) fn known_var(&self, name: &str) -> Option<VarId> {
        self.vars.fixed_number(name).map(VarId::at)
    }

    pub(crate) fn has_guard(&self, name: &str) -> bool {
        self.guards.fixed_number(name).is_some()
    }

    pub(crate) fn declared_events(&self) -> &[EventDef] {
        &self.def.events
    }

    pub(crate) fn first_values(&self) -> &[Value] {
        &self.first_values
    }
}

fn too_many_late(what: &str, name: &str) -> Problem {
    Problem::new(format!(
        "no room for {:?}: the limit is {} {what} that the chart does not mention, and {} KiB of them",
        crate::error::brief(name),
        limits::LATE_NAMES,
        limits::LATE_NAME_BYTES >> 10
    ))
    .with_kind(ProblemKind::OverLimit)
    .help("use a number for text that keeps changing")
}
