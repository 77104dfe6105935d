//! States, rules and behaviour trees with their names resolved and their expressions parsed.

use std::sync::atomic::AtomicBool;

use super::handlers::Handlers;
use super::plan::PlannedEntry;
use crate::def::{NodeKind, StackOp};
use crate::expr::Expr;
use crate::memory::Memory;
use crate::{EventKind, Nanos, NodeId, RuleId, StateId, Symbol, VarId};

/// Which parts of a step a chart needs at all.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Features {
    pub polls: bool,
    pub always: bool,
    pub global_events: bool,
    pub defers: bool,
    pub locks: bool,
    pub regions: bool,
    pub fields: bool,
    pub buffers: bool,
    pub invokes: bool,
    pub variable_delays: bool,
    /// Polled rules, timers or `always` rules: what a sleeping machine must watch for.
    pub watches: bool,

    /// History, the stack or fades: what a transition must record before it exits anything.
    pub memories: bool,
}

#[derive(Debug, Default)]
pub(crate) struct StateLogic {
    pub handlers: Handlers,
    pub entry: Box<[CompiledAction]>,
    pub exit: Box<[CompiledAction]>,
    pub timers: Vec<Timer>,
    pub polls: Vec<RuleId>,
    pub tree: Option<NodeId>,
    pub invoked: Box<[NodeId]>,
    pub remembers: bool,
    /// What is raised when its children finish.
    pub done: Option<EventKind>,
    pub initial_actions: Box<[CompiledAction]>,
    pub lock: Option<Expr>,
    pub rules: Vec<RuleId>,
    /// Its polled and `always` rules, global ones too.
    pub watched: Box<[RuleId]>,
}

/// One of a state's timers.
#[derive(Debug)]
pub struct Timer {
    /// Its delay, unless a variable gives that.
    pub delay: Nanos,
    /// The variable that gives its delay, in ms, when the state is entered.
    pub var: Option<VarId>,
    /// The rules that wait for it, in the order in which they are tried.
    pub rules: Vec<RuleId>,
}

impl Timer {
    /// Its delay for the present stay in `state`, whose timer it is.
    #[inline(always)]
    pub fn delay_in(&self, memory: &Memory, state: StateId) -> Nanos {
        self.var.map_or(self.delay, |var| memory.delay(state, var))
    }
}

#[derive(Debug)]
pub(crate) struct RuleLogic {
    pub id: RuleId,
    pub source: StateId,
    pub rank: Rank,
    pub domain_kind: DomainKind,
    pub stack: Option<StackOp>,
    /// Its entries, where no history can change them.
    pub entries: Option<Box<[PlannedEntry]>>,
    /// Whether it has its entries, and its exits involve no lock, history, stack or fade.
    pub direct: bool,
    pub actions: Box<[CompiledAction]>,
    pub guard: Option<Expr>,
    /// Whether it has been logged that it falls back to a first child.
    pub warned: AtomicBool,
}

/// How a rule's domain is found.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum DomainKind {
    /// It has no target.
    Stay,
    Within(StateId),
    /// From what its history targets hold.
    ToHistory,
    Pop,
}

/// A candidate's place in arbitration: global first, then priority, then chart order. Lowest wins.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Rank(u64);

impl Rank {
    pub fn new(global: bool, priority: i32, order: usize) -> Self {
        Self(u64::from(!global) << 48 | u64::from(i32::MAX.abs_diff(priority)) << 16 | order as u64)
    }

    /// Global rules do, and the root's, which is first in chart order.
    pub fn ignores_locks(self) -> bool {
        self.0 >> 48 == 0 || self.0 as u16 == 0
    }
}

#[derive(Debug)]
pub(crate) enum CompiledAction {
    Call(Symbol, Fields),
    Raise(EventKind, Fields),
    Set(VarId, Expr),
    Send { kind: EventKind, delay: Nanos, delay_var: Option<VarId>, key: Option<Symbol>, data: Fields },
    SendTo { kind: EventKind, to: Expr, data: Fields },
    Cancel(Symbol),
    If { branches: Vec<(Expr, Box<[CompiledAction]>)>, otherwise: Box<[CompiledAction]> },
}

/// The parameters of a named action, or the payload of an event.
pub(crate) type Fields = Box<[(Symbol, Expr)]>;

/// A node of a behaviour tree, or a task that a state invokes, as the chart runs it.
#[derive(Debug)]
pub struct TreeNode {
    /// The state whose update it is part of.
    pub state: StateId,
    /// How it was declared.
    pub kind: NodeKind,
    /// What a leaf calls.
    pub op: Option<NodeOp>,
    /// In order.
    pub children: Vec<NodeId>,
    /// For a task that its state invokes, the events that its success and its failure raise.
    pub invoke: Option<[EventKind; 2]>,
}

/// What a leaf of a behaviour tree calls.
#[derive(Debug)]
pub enum NodeOp {
    /// A guard.
    Condition(Expr),
    /// The code bound to this name.
    Task(Symbol),
}
