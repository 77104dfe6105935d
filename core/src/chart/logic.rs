//! States, rules and behaviour trees with their names resolved and their expressions parsed.

use std::sync::atomic::AtomicBool;

use super::handlers::Handlers;
use super::plan::PlannedEntry;
use crate::def::{NodeKind, StackOp};
use crate::expr::Expr;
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
    /// Shortest first.
    pub timers: Vec<Timer>,
    pub polls: Vec<RuleId>,
    pub tree: Option<NodeId>,
    pub remembers: bool,
    /// What is raised when its children finish.
    pub done: Option<EventKind>,
    pub initial_actions: Box<[CompiledAction]>,
    pub lock: Option<Expr>,
    pub rules: Vec<RuleId>,
    /// Its polled and `always` rules, global ones too.
    pub watched: Box<[RuleId]>,
}

#[derive(Debug)]
pub(crate) struct Timer {
    pub delay: Nanos,
    pub rules: Vec<RuleId>,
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
    Call(Symbol),
    Raise(EventKind),
    Set(VarId, Expr),
    Send { kind: EventKind, delay: Nanos, key: Option<Symbol> },
    Cancel(Symbol),
    If { branches: Vec<(Expr, Box<[CompiledAction]>)>, otherwise: Box<[CompiledAction]> },
}

/// A node of a behaviour tree, as the chart runs it.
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
}

/// What a leaf of a behaviour tree calls.
#[derive(Debug)]
pub enum NodeOp {
    /// A guard.
    Condition(Expr),
    /// The code bound to this name.
    Task(Symbol),
}
