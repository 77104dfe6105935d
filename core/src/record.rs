//! What a machine tells its observer: all its inputs, and all that it decided.

use crate::expr::Cmp;
use crate::{CandidateNo, EventId, EventKind, Nanos, NodeId, Packed, RuleId, StateId, Symbol, VarId};

/// One thing that happened to a machine.
///
/// Applying a machine's records in order to a [`Snapshot`](crate::Snapshot) reproduces the
/// machine. What follows from that state is not recorded: the states that an event passed
/// without a rule, the operands of expressions, and polled rules that gave no candidate.
#[derive(Clone, Copy, Debug, PartialEq)]
#[allow(missing_docs)]
pub enum Record {
    /// The step that enters the initial states begins.
    Start,
    /// The clock advances and a step begins.
    Tick { dt: Nanos },
    /// A step begins, with no time passing.
    Step,
    /// The machine stops; the exits follow.
    Stop,
    /// The root has finished.
    Done,
    /// Sets the clock and the next event's id, where a snapshot is told as records.
    Clock { now: Nanos, next_event: EventId },

    /// A variable changed.
    Set { var: VarId, value: Packed },
    /// A layer's weight changed.
    Weight { layer: StateId, weight: f32 },
    /// Code asks for a transition in the next step. A forced one ranks as global.
    Requested { source: StateId, target: StateId, forced: bool },
    /// The debugger, not the game, causes the next `Set`, `Sent` or `Requested`.
    Intervened,

    /// An event is born. A raised one is offered in the chain, any other in the next step.
    Sent { id: EventId, kind: EventKind, raised: bool },
    /// A field of the event just sent.
    Field { name: Symbol, value: Packed },
    /// The event just sent waits for `delay`.
    Scheduled { delay: Nanos, key: Option<Symbol> },
    /// An event starts on its route. What follows concerns it, up to the next offer or verdict.
    Offered { id: EventId },
    /// A state answered the offered event other than by a rule: in code, or by deferring it.
    /// Other engines' routes list every state, ignoring ones too.
    Answered { state: StateId, answer: Answer },
    /// A state holds the event.
    Held { id: EventId, holder: StateId },
    /// The event's holder exited.
    Released { id: EventId },
    /// The event stays queued for the next step.
    Kept { id: EventId, why: Wait },
    /// The event's life is over.
    Settled { id: EventId, fate: Fate },

    /// The guard of a rule for the offered event, or for a due timer, was false.
    Refused { rule: RuleId },
    /// A pop was passed over, as the stack has nothing for it.
    NothingToPop { rule: RuleId },
    /// A value that the guard about to be `Checked` looked at.
    Reading { label: Symbol, value: Packed },
    /// What the last reading was compared with.
    Threshold { cmp: Cmp, value: Packed },
    /// A guard in code answered.
    Checked { guard: Symbol, holds: bool },

    /// A rule becomes a candidate.
    Proposed { no: CandidateNo, rule: RuleId },
    /// The oldest request becomes a candidate.
    Considered { no: CandidateNo, source: StateId, target: StateId, forced: bool },
    /// A candidate takes effect.
    Won { no: CandidateNo },
    /// A candidate has no effect.
    Lost { no: CandidateNo, why: Loss },
    /// One of a state's timers, numbered shortest first, will not fire again before its next entry.
    Spent { state: StateId, timer: u8 },

    /// A state exits.
    Exit { state: StateId },
    /// A named action runs.
    Called { action: Symbol },
    /// A state is entered. Its time counts from `early` before now.
    Enter { state: StateId, early: Nanos },
    /// A state without an `initial` continued to its first child. Told once for each rule.
    FellBack { rule: Option<RuleId>, state: StateId },
    /// The chain was cut off. The rules that went round follow.
    Looped,
    /// A rule of the loop.
    Cycle { rule: RuleId },

    /// A parent remembers a leaf; the `first` replaces what it remembered before.
    Remembered { parent: StateId, leaf: StateId, first: bool },
    /// The stack gains an entry.
    Pushed { domain: StateId },
    /// The newest entry of the stack gains a leaf.
    Stacked { leaf: StateId },
    /// The entry at `index` from the bottom leaves the stack: popped, or else discarded.
    Unstacked { index: u16, popped: bool },
    /// The fades in `domain` end, and unless `duration` is zero a new one begins.
    Fade { domain: StateId, duration: Nanos },
    /// The newest fade gains an outgoing leaf.
    Fading { leaf: StateId, share: f32 },
    /// A behaviour tree's node changed. `memory` is its count, or its deadline in nanoseconds.
    Node { node: NodeId, status: Option<Status>, memory: u64 },

    /// The game expects `state` to be active at the end of this frame or one of the next `within`.
    Expected { state: StateId, within: u32 },
    /// The game expects `state` next on the event's route.
    ExpectedRoute { id: EventId, state: StateId },
}

const _: () = assert!(size_of::<Record>() == 16);

impl Record {
    /// Whether a step begins here. Candidates are numbered afresh in each.
    pub fn begins_step(&self) -> bool {
        matches!(self, Self::Start | Self::Tick { .. } | Self::Step | Self::Stop)
    }
}

/// What a state says to an event.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Answer {
    /// Its parent is next.
    Ignored,
    /// The state holds it until it exits.
    Pending,
    /// The state took it.
    Consumed,
}

/// Why an event stays queued.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Wait {
    /// A lock stopped its candidate.
    Lock,
    /// An earlier event of the same step changed the states.
    Behind,
}

/// How an event ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Fate {
    /// A rule or code took it, and had its effect.
    Consumed,
    /// Rules took it, and all of them lost.
    Lost,
    /// No state wanted it.
    Ignored,
    /// It was held longer than its holder allows.
    Expired,
    /// The machine had no room for it.
    QueueFull,
    /// A newer event of its name waits for the same lock.
    Superseded,
    /// A `cancel` action dropped it.
    Cancelled,
    /// It was raised in a chain that was cut off.
    Looped,
    /// The machine finished or stopped first.
    Stopped,
}

/// Why a candidate lost.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Loss {
    /// It would exit a state that this earlier winner exits.
    Outranked(CandidateNo),
    /// It would exit a target of this polled rule, which still holds.
    Satisfied(RuleId),
    /// It would exit this state, whose lock holds.
    Locked(StateId),
    /// It is a push, and the stack is full.
    StackFull,
    /// It is a request from a state that has exited.
    SourceLeft,
    /// The reason that another engine gave.
    Said(Symbol),
}

/// What a node of a behaviour tree answered.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize), serde(rename_all = "snake_case"))]
pub enum Status {
    /// It ended well.
    Success,
    /// It ended badly.
    Failure,
    /// It needs more updates.
    Running,
}

impl From<bool> for Status {
    fn from(succeeded: bool) -> Self {
        if succeeded { Self::Success } else { Self::Failure }
    }
}
