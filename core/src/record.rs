//! What a machine gives its observer: all its inputs, and all that it decided.

use crate::expr::Cmp;
use crate::{
    Asker, CandidateNo, Entity, EventId, EventKind, MessageNo, Nanos, NodeId, Origin, RuleId, ShapeKind, StateId,
    Symbol, Value, VarId,
};

/// One thing that happened to a machine.
///
/// Applying a machine's records in order to a [`Snapshot`](crate::Snapshot) reproduces the
/// machine. What follows from that state is not recorded: the states that an event passed
/// without a rule, the operands of expressions, and polled rules that gave no candidate.
#[derive(Clone, Copy, Debug, PartialEq)]
#[allow(missing_docs)]
#[non_exhaustive]
pub enum Record {
    /// The step that enters the initial states begins.
    Start,
    /// The clock advances and a step begins.
    Tick { dt: Nanos },
    /// A step begins, with no time passing.
    Step,
    /// The machine stops; the exits follow.
    Stop,
    /// A step of a move to a reloaded chart begins: first, if any, the exits in the old chart, and then the entries in the new.
    Reload,
    /// The call that began with one of the above returns. It is left out if the call made no other record.
    End,
    /// The root has finished.
    Done,
    /// Another engine's machine threw an error, and takes no more steps.
    Crashed { error: Option<Symbol> },
    /// Sets the clock and the next event's id, where a snapshot is written as records.
    Clock { now: Nanos, next_event: EventId },

    /// The machine is this entity of the game.
    Identity { entity: Entity },
    /// Who gives the inputs that follow, up to the next `By` or the `End`. Inputs between calls are the game's.
    ///
    /// The inputs are `Set`, `Weight`, `Requested`, `Sent` and `Posted`. It also precedes an `Answered` that comes from code.
    By { origin: Origin },
    /// A variable changed.
    Set { var: VarId, value: Value },
    /// A layer's weight changed.
    Weight { layer: StateId, weight: f32 },
    /// Code asks for a transition in the next step. A forced one ranks as global.
    Requested { source: StateId, target: StateId, forced: bool },
    /// The debugger, not the game, causes the next `Set`, `Sent` or `Requested`.
    Intervened,

    /// An event is created. A raised one is offered in the chain, any other in the next step.
    Sent { id: EventId, kind: EventKind, raised: bool },
    /// A field of the event just sent.
    Field { name: Symbol, value: Value },
    /// Who sent the event just sent. `message` is its number at the sender, or 0 if the sender's machine did not record it.
    Sender { entity: Entity, message: MessageNo },
    /// The event just sent waits for `delay`.
    Scheduled { delay: Nanos, key: Option<Symbol> },
    /// The event just scheduled is due `early` sooner, as what sent it fell due that long before now.
    Backdated { early: Nanos },
    /// The machine sends an event to another. It gets the next [`MessageNo`], and waits for the game to deliver it.
    Posted { kind: EventKind, to: Entity },
    /// A field of the event just posted.
    PostedField { name: Symbol, value: Value },
    /// The machine would send an event to another, but the entity is absent.
    Unaddressed { kind: EventKind },
    /// A posted event leaves the machine.
    Delivered { no: MessageNo, delivery: Delivery },
    /// Sets how many events the machine has posted, where a snapshot is written as records.
    PostedCount { last: MessageNo },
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
    /// The event is finished with.
    Settled { id: EventId, fate: Fate },

    /// The guard of a rule for the offered event, or for a due timer, was false.
    Refused { rule: RuleId },
    /// Another engine may have tried a rule, and does not say what its guard answered. Unless it `may_have_won`, it was not taken.
    Unsure { rule: RuleId, may_have_won: bool },
    /// A pop was passed over, as the stack has nothing for it.
    NothingToPop { rule: RuleId },
    /// A value that the guard about to be `Checked` looked at.
    Reading { label: Symbol, value: Value },
    /// What the last reading was compared with.
    Threshold { cmp: Cmp, value: Value },
    /// A guard in code answered.
    Checked { guard: Symbol, holds: bool, asker: Asker },

    /// A rule becomes a candidate.
    Proposed { no: CandidateNo, rule: RuleId },
    /// The oldest request becomes a candidate.
    Considered { no: CandidateNo, source: StateId, target: StateId, forced: bool },
    /// A candidate takes effect.
    Won { no: CandidateNo },
    /// A candidate has no effect.
    Lost { no: CandidateNo, why: Loss },
    /// One of a state's timers, numbered as in `Chart::timers`, will not fire again before its next entry.
    Spent { state: StateId, timer: u8 },

    /// A state exits.
    Exit { state: StateId },
    /// A named action runs.
    Called { action: Symbol },
    /// A parameter of that action.
    Param { name: Symbol, value: Value },
    /// An action would have stored a symbol that its variable's enum lacks, and stored nothing.
    Rejected { var: VarId, symbol: Symbol },
    /// A state that was just entered read the variable that gives the delay of one of its timers.
    Delay { state: StateId, var: VarId, delay: Nanos },
    /// A state is entered. Its time counts from `early` before now.
    Enter { state: StateId, early: Nanos },
    /// A state without an `initial` continued to its first child. Recorded once for each rule.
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

    /// The game says where the machine is.
    Position { at: Value },
    /// The game says which way it faces.
    Facing { direction: Value },
    /// A [`Shape`](crate::Shape) for this frame. One that is `by_guard` belongs to the guard about to be `Checked`.
    Shape { kind: ShapeKind, size: f32, degrees: f32, by_guard: bool },
    /// Where that shape is, if not at the machine.
    ShapeAt { at: Value },
    /// The end of that line, or the direction of that cone.
    ShapeTo { to: Value },
    /// That shape's text.
    ShapeText { text: Symbol },
    /// The value after that text.
    ShapeValue { value: Value },
}

/// Calls the macro `$then` with a row for each kind of [`Record`]: its tag in a trace, its word in JSON Lines,
/// and its fields with their keys. Everything that stores or checks records is generated from this table.
#[doc(hidden)]
#[macro_export]
macro_rules! with_records {
    ($then:ident) => {
        $then! {
            8 "start" Start {}
            9 "tick" Tick { dt "dt_ns" }
            10 "step" Step {}
            11 "stop" Stop {}
            12 "done" Done {}
            13 "clock" Clock { now "now_ns", next_event "next_event" }
            14 "set" Set { var "var", value "value" }
            15 "weight" Weight { layer "layer", weight "weight" }
            16 "requested" Requested { source "source", target "target", forced "forced" }
            17 "intervened" Intervened {}
            18 "sent" Sent { id "id", kind "event", raised "raised" }
            19 "field" Field { name "name", value "value" }
            20 "scheduled" Scheduled { delay "delay_ns", key "key" }
            21 "offered" Offered { id "id" }
            22 "answered" Answered { state "state", answer "answer" }
            23 "held" Held { id "id", holder "holder" }
            24 "released" Released { id "id" }
            25 "kept" Kept { id "id", why "why" }
            26 "settled" Settled { id "id", fate "fate" }
            27 "refused" Refused { rule "rule" }
            28 "nothing_to_pop" NothingToPop { rule "rule" }
            29 "reading" Reading { label "name", value "value" }
            30 "threshold" Threshold { cmp "op", value "value" }
            31 "checked" Checked { guard "guard", holds "holds", asker "asker" }
            32 "proposed" Proposed { no "candidate", rule "rule" }
            33 "considered" Considered { no "candidate", source "source", target "target", forced "forced" }
            34 "won" Won { no "candidate" }
            35 "lost" Lost { no "candidate", why "why" }
            36 "spent" Spent { state "state", timer "timer" }
            37 "exit" Exit { state "state" }
            38 "called" Called { action "action" }
            39 "enter" Enter { state "state", early "early_ns" }
            40 "fell_back" FellBack { rule "rule", state "state" }
            41 "looped" Looped {}
            42 "cycle" Cycle { rule "rule" }
            43 "remembered" Remembered { parent "parent", leaf "leaf", first "first" }
            44 "pushed" Pushed { domain "domain" }
            45 "stacked" Stacked { leaf "leaf" }
            46 "unstacked" Unstacked { index "index", popped "popped" }
            47 "fade" Fade { domain "domain", duration "duration_ns" }
            48 "fading" Fading { leaf "leaf", share "share" }
            49 "node" Node { node "node", status "status", memory "memory" }
            50 "expected" Expected { state "state", within "within" }
            51 "expected_route" ExpectedRoute { id "id", state "state" }
            52 "return" End {}
            53 "by" By { origin "origin" }
            54 "identity" Identity { entity "entity" }
            55 "sender" Sender { entity "entity", message "message" }
            56 "backdated" Backdated { early "early_ns" }
            57 "unsure" Unsure { rule "rule", may_have_won "may_have_won" }
            58 "crashed" Crashed { error "error" }
            59 "position" Position { at "at" }
            60 "facing" Facing { direction "direction" }
            61 "shape" Shape { kind "kind", size "size", degrees "degrees", by_guard "by_guard" }
            62 "shape_at" ShapeAt { at "at" }
            63 "shape_to" ShapeTo { to "to" }
            64 "shape_text" ShapeText { text "text" }
            65 "shape_value" ShapeValue { value "value" }
            66 "reload" Reload {}
            70 "posted" Posted { kind "event", to "to" }
            71 "posted_field" PostedField { name "name", value "value" }
            72 "unaddressed" Unaddressed { kind "event" }
            73 "delivered" Delivered { no "message", delivery "delivery" }
            74 "posted_count" PostedCount { last "last" }
            75 "param" Param { name "name", value "value" }
            76 "rejected" Rejected { var "var", symbol "value" }
            77 "delay" Delay { state "state", var "var", delay "delay_ns" }
        }
    };
}

impl Record {
    /// Whether a step begins here. Candidates are numbered afresh in each.
    pub fn begins_step(&self) -> bool {
        matches!(self, Self::Start | Self::Tick { .. } | Self::Step | Self::Stop | Self::Reload)
    }

    /// Whether it is part of a shape.
    pub fn is_shape(&self) -> bool {
        use Record::{Shape, ShapeAt, ShapeText, ShapeTo, ShapeValue};
        matches!(self, Shape { .. } | ShapeAt { .. } | ShapeTo { .. } | ShapeText { .. } | ShapeValue { .. })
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
#[non_exhaustive]
pub enum Wait {
    /// A lock stopped its candidate.
    Lock,
    /// An earlier event of the same step changed the states.
    Behind,
    /// It had no effect, and its name has an input buffer.
    Buffer,
}

/// What came of an event that a machine sent to another.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Delivery {
    /// It is in the other machine's queue.
    Queued,
    /// The other machine has finished or was stopped.
    Stopped,
    /// The other machine has no room for it.
    QueueFull,
    /// The other machine's chart lacks one of its fields, or gives that another type.
    WrongFields,
    /// None of the machines that the game delivered to is that entity.
    NoSuchMachine,
    /// The game took it to deliver later, as before it destroys the sender.
    Collected,
    /// Too many of the sender's events were waiting for delivery.
    OutboxFull,
}

impl Delivery {
    /// In words that can follow the event's name.
    pub fn describe(self) -> &'static str {
        match self {
            Self::Queued => "was delivered",
            Self::Stopped => "was refused, as its receiver had stopped",
            Self::QueueFull => "was refused, as its receiver's queue was full",
            Self::WrongFields => "was refused, as its receiver's chart lacks a field of it or gives that another type",
            Self::NoSuchMachine => "was not delivered, as no machine was that entity",
            Self::Collected => "was collected for a later delivery",
            Self::OutboxFull => "was dropped, as too many events were waiting for delivery",
        }
    }
}

/// How an event ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Fate {
    /// A rule or code took it, and had its effect.
    Consumed,
    /// Rules took it, and all of them lost.
    Lost,
    /// No state wanted it.
    Ignored,
    /// It was held longer than its holder allows, or outlasted its input buffer.
    Expired,
    /// The machine had no room for it.
    QueueFull,
    /// A newer event of its name waits for the same lock, or took its place in the input buffer.
    Superseded,
    /// A `cancel` action dropped it.
    Cancelled,
    /// It was raised in a chain that was cut off.
    Looped,
    /// The machine finished or stopped first.
    Stopped,
    /// Another engine's machine crashed on it.
    Crashed,
    /// Another engine reported nothing more of the machine: it crashed on the event, or the trace was cut there.
    Unanswered,
    /// Another engine does not say.
    Unknown,
}

/// Why a candidate lost.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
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
