//! A chart as plain data: what the builder and the file loaders produce, and what a trace stores.
//!
//! Ids are positions in these lists. A definition that only gains items at the ends of its lists
//! keeps all its ids, which lets a tree grow as another engine reveals its states.
//!
//! Where a `_name` field names a constant, building the chart stores its value in the field beside it.

use crate::{Literal, Nanos, Position, StateId};

/// Derives what every part of a definition needs. Keys at their default are left out of a trace.
macro_rules! data {
    ($(#[$meta:meta])* pub struct $name:ident {
        $($(#[doc = $doc:literal])* $([$($serde:tt)*])? pub $field:ident: $ty:ty,)*
    }) => {
        $(#[$meta])*
        #[derive(Clone, Debug, Default, PartialEq)]
        #[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize), serde(default))]
        pub struct $name {$(
            $(#[doc = $doc])*
            #[cfg_attr(feature = "serde", serde(skip_serializing_if = "is_default" $(, $($serde)*)?))]
            pub $field: $ty,
        )*}
    };
    ($(#[$meta:meta])* pub enum $($rest:tt)*) => {
        #[derive(Clone, Debug, PartialEq)]
        #[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize), serde(rename_all = "snake_case"))]
        $(#[$meta])*
        pub enum $($rest)*
    };
}

#[cfg(feature = "serde")]
fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

data! {
    /// A whole chart. [`Chart::new`](crate::Chart::new) checks it and makes it runnable.
    pub struct ChartDef {
        /// The root first, and each parent before its children. The root's name is the chart's.
        pub states: Vec<StateDef>,
        /// In declared order.
        pub rules: Vec<RuleDef>,
        /// The variables, with their first values. A symbol that is a constant's name stands for that constant.
        pub vars: Vec<(String, Literal)>,
        /// Tuning values. A name stands wherever a number or a time does; a time is in ms.
        pub constants: Vec<(String, Literal)>,
        /// The values that the variable, and the fields of events, with each name may take.
        pub enums: Vec<(String, Vec<String>)>,
        /// The sent events that stay queued while they have no effect, each up to its limit.
        pub buffers: Vec<Defer>,
        /// Events. Those that rules or actions mention need no entry.
        pub events: Vec<EventDef>,
        /// The names of guards written in code.
        pub guards: Vec<String>,
        /// Symbols. Those that the chart mentions need no entry.
        pub symbols: Vec<String>,
        /// How rules match events.
        pub matching: Matching,
        /// Whose rules decide, where another engine's differ from ours.
        pub semantics: Semantics,
        /// How many [reloads](crate::Chart::reload) lie between the chart that the game built and this one.
        pub reloads: u32,
        /// Whether the last of those was a debugger's doing.
        pub sent_by_debugger: bool,
    }
}

data! {
    /// How a rule's event names match an event.
    #[derive(Copy, Default, Eq)]
    pub enum Matching {
        /// The whole name. Rules for `*` come after the named ones.
        #[default]
        Exact,
        /// As in SCXML: `hit` also matches `hit.head`, and all rules keep their declared order.
        Prefix,
    }
}

data! {
    /// Whose rules a chart runs by.
    #[derive(Copy, Default, Eq)]
    #[non_exhaustive]
    pub enum Semantics {
        /// Those of the manual.
        #[default]
        Native,
        /// As in SCXML: each queued event finishes its chain before the next is offered, an event's fields can be read
        /// until the next event, and a transition between regions exits their parallel state.
        Scxml,
        /// As in Unity's Animator: a polled rule whose target is active already is taken, and restarts it.
        Animator,
    }
}

data! {
    /// An event, and the fields of its payload.
    pub struct EventDef {
        /// The event's name.
        pub name: String,
        /// Each field with the value it has when the sender gives none.
        pub fields: Vec<(String, Literal)>,
    }
}

data! {
    /// A state, or a history node.
    pub struct StateDef {
        /// Unique among its siblings.
        pub name: String,
        /// Absent only for the root.
        pub parent: Option<StateId>,
        /// A second name, unique in the chart, for targets such as `#id`.
        pub id: Option<String>,
        /// What sort of state it is.
        pub kind: StateKind,
        /// Where an entry continues to; for a history node, its default.
        pub initial: Vec<StateId>,
        /// Run when `initial` is used.
        pub initial_actions: Vec<Action>,
        /// Whether a plain entry restores the states that were last active.
        pub remember: Option<Depth>,
        /// Run on entry.
        pub entry: Vec<Action>,
        /// Run on exit.
        pub exit: Vec<Action>,
        /// Events that the state holds until it exits.
        pub defer: Vec<Defer>,
        /// While this expression holds, only global and root rules can exit the state.
        pub lock: Option<String>,
        /// A layer's first weight.
        pub weight: Option<f32>,
        /// The constant that gives `weight`.
        pub weight_name: Option<String>,
        /// The tasks that run from its entry until they end or it exits.
        pub invoke: Vec<InvokeDef>,
        /// Run as the state's update.
        pub tree: Option<Node>,
        /// Where a file declares it.
        [skip] pub position: Option<Position>,
    }
}

data! {
    /// A task that a state invokes.
    pub struct InvokeDef {
        /// The name that the task's code is bound to.
        pub src: String,
        /// Unique in the chart. The task's end raises `done.invoke.ID` or `error.invoke.ID`.
        pub id: String,
    }
}

impl InvokeDef {
    /// The events that the task's success and its failure raise.
    pub fn events(&self) -> [String; 2] {
        ["done", "error"].map(|how| format!("{how}.invoke.{}", self.id))
    }
}

data! {
    /// What sort of state a state is.
    #[derive(Copy, Default, Eq)]
    pub enum StateKind {
        /// A leaf, or a parent with one active child.
        #[default]
        Plain,
        /// All its children are active together.
        Parallel,
        /// Entering it finishes its parent.
        Final,
        /// Never active: a target that stands for what its parent remembers.
        History(Depth),
    }
}

data! {
    /// How much a parent remembers.
    #[derive(Copy, Eq)]
    pub enum Depth {
        /// Its active child.
        Shallow,
        /// Its active leaves.
        Deep,
    }
}

data! {
    /// An event that a state holds, or that has an input buffer.
    pub struct Defer {
        /// The event's name, or `*`.
        pub event: String,
        /// How long it may be held.
        [rename = "limit_ns"] pub limit: Option<Nanos>,
        /// The constant that gives `limit`.
        pub limit_name: Option<String>,
    }
}

data! {
    /// When to do something, and where to go.
    pub struct RuleDef {
        /// The state that has the rule; the root for a global rule.
        pub source: StateId,
        /// Whether it goes before all states' rules.
        pub global: bool,
        /// What makes it a candidate.
        pub trigger: Trigger,
        /// The constant that gives the delay of an `After` trigger, or the variable that does so at each entry.
        pub delay_name: Option<String>,
        /// An expression, or the name of a guard in code.
        pub guard: Option<String>,
        /// Where it goes. Several must lie in different regions.
        pub targets: Vec<StateId>,
        /// What it does to the stack.
        pub stack: Option<StackOp>,
        /// Run between the exits and the entries.
        pub actions: Vec<Action>,
        /// Higher goes first.
        pub priority: i32,
        /// The constant that gives `priority`.
        pub priority_name: Option<String>,
        /// Whether it leaves its source even when the targets are inside it.
        pub reenter: bool,
        /// How long the leaves it exits keep a share of their layer's weight.
        [rename = "fade_ns"] pub fade: Nanos,
        /// The constant that gives `fade`.
        pub fade_name: Option<String>,
        /// Where a file declares it.
        [skip] pub position: Option<Position>,
    }
}

impl RuleDef {
    /// Whether the rule is a transition, and not only a reaction.
    pub fn moves(&self) -> bool {
        !self.targets.is_empty() || self.stack == Some(StackOp::Pop)
    }
}

data! {
    /// What makes a rule a candidate.
    #[derive(Default, Eq)]
    pub enum Trigger {
        /// Any of these events; `*` is every event.
        On(Vec<String>),
        /// Its source's children have finished.
        Done,
        /// This long after its source's entry.
        #[cfg_attr(feature = "serde", serde(rename = "after_ns"))]
        After(Nanos),
        /// Polled once a step.
        #[default]
        When,
        /// Tried in every round of a chain.
        Always,
    }
}

data! {
    /// What a rule does to the stack.
    #[derive(Copy, Eq)]
    pub enum StackOp {
        /// Stacks the leaves that it leaves.
        Push,
        /// Returns to the newest stacked leaves.
        Pop,
    }
}

data! {
    /// Something done on entry, on exit or by a rule.
    #[allow(missing_docs)]
    #[non_exhaustive]
    pub enum Action {
        /// Calls the code bound to this name.
        Call(String),
        /// Calls the code bound to this name, which can read these parameters. Each is an expression.
        CallWith { name: String, params: Vec<(String, String)> },
        /// Raises an event, which is offered later in the same chain.
        Raise(String),
        /// Raises an event with a payload of expressions.
        RaiseWith { event: String, data: Vec<(String, String)> },
        /// Sends an event to the entity that the expression `to` gives, with a payload of expressions.
        SendTo { event: String, to: String, data: Vec<(String, String)> },
        /// Stores the value of an expression.
        Set { var: String, to: String },
        /// Schedules an event for this machine.
        Send {
            event: String,
            #[cfg_attr(feature = "serde", serde(rename = "delay_ns"))]
            delay: Nanos,
            id: Option<String>,
            /// The constant that gives `delay`, or the variable that does so when the action runs.
            #[cfg_attr(feature = "serde", serde(default, skip_serializing_if = "is_default"))]
            delay_name: Option<String>,
            /// A payload of expressions.
            #[cfg_attr(feature = "serde", serde(default, skip_serializing_if = "is_default"))]
            data: Vec<(String, String)>,
        },
        /// Drops the scheduled events with this id.
        Cancel(String),
        /// Runs the actions of the first branch whose expression holds, else `otherwise`.
        If { branches: Vec<(String, Vec<Action>)>, otherwise: Vec<Action> },
    }
}

data! {
    /// A node of a behaviour tree.
    pub struct Node {
        /// What the node does.
        pub kind: NodeKind,
        /// None for a leaf, one for a decorator.
        pub children: Vec<Node>,
        /// The constant that gives its time or its count.
        pub number_name: Option<String>,
    }
}

data! {
    /// What a node of a behaviour tree does.
    #[derive(Default)]
    pub enum NodeKind {
        /// Runs its children in order until one fails, resuming at the one that is running.
        #[default]
        Sequence,
        /// Runs its children in order until one succeeds, resuming at the one that is running.
        Selector,
        /// A sequence that starts from its first child in every update.
        ReactiveSequence,
        /// A selector that starts from its first child in every update.
        ReactiveSelector,
        /// Succeeds if the guard holds.
        Condition(String),
        /// Calls the task bound to this name.
        Task(String),
        /// Runs for this long, then succeeds.
        #[cfg_attr(feature = "serde", serde(rename = "wait_ns"))]
        Wait(Nanos),
        /// Swaps its child's success and failure.
        Invert,
        /// Succeeds when its child ends.
        Succeed,
        /// Fails when its child ends.
        Fail,
        /// Runs its child until it has succeeded this often, once an update.
        Repeat(u32),
        /// Runs its child until it has failed this often, once an update.
        Retry(u32),
        /// Halts its child and fails once it has run this long.
        #[cfg_attr(feature = "serde", serde(rename = "timeout_ns"))]
        Timeout(Nanos),
        /// Fails for this long after its child succeeded.
        #[cfg_attr(feature = "serde", serde(rename = "cooldown_ns"))]
        Cooldown(Nanos),
    }
}
