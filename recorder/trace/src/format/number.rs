//! The fields of records as integers.

use statescope_core::{
    Answer, Asker, Callback, CandidateNo, Cmp, Delivery, Entity, EventId, EventKind, Fate, Loss, MessageNo, Nanos,
    NodeId, Origin, RuleId, ShapeKind, StateId, Status, Symbol, VarId, Wait,
};

use crate::{Engine, Gap, SnapshotReason, Up};

/// Something that is stored as one unsigned integer.
pub trait Number: Sized {
    /// Whether it is an event's id, which a trace stores relative to the machine's next one.
    const IS_EVENT_ID: bool = false;

    /// The integer for it.
    fn to_number(self) -> u64;
    /// What the integer stands for, if anything.
    fn from_number(number: u64) -> Option<Self>;
}

macro_rules! numbers {
    ($($ty:ty: $to:expr, $from:expr;)*) => {$(
        impl Number for $ty {
            #[inline(always)]
            fn to_number(self) -> u64 {
                $to(self)
            }

            #[inline(always)]
            fn from_number(number: u64) -> Option<Self> {
                $from(number)
            }
        }
    )*};
}

macro_rules! ids {
    ($($id:ident),*) => {
        numbers!($($id: |id: $id| u64::from(id.0), |number| Number::from_number(number).map($id);)*);
    };
}

macro_rules! listed {
    ($($ty:ident $all:expr;)*) => {
        numbers!($($ty:
            |value| $all.iter().position(|listed| *listed == value).expect("every variant is listed") as u64,
            |number| $all.get(usize::try_from(number).ok()?).copied();
        )*);
    };
}

numbers! {
    u8: u64::from, |number| u8::try_from(number).ok();
    u16: u64::from, |number| u16::try_from(number).ok();
    u32: u64::from, |number| u32::try_from(number).ok();
    u64: u64::from, Some;
    bool: u64::from, |number| Some(number != 0);
    f32: |value: f32| value.to_bits().into(), |number| u32::from_number(number).map(f32::from_bits);
}

ids!(StateId, RuleId, VarId, NodeId, EventKind, CandidateNo, Symbol, Nanos, Entity, MessageNo);

impl Number for EventId {
    const IS_EVENT_ID: bool = true;

    #[inline(always)]
    fn to_number(self) -> u64 {
        self.0.into()
    }

    #[inline(always)]
    fn from_number(number: u64) -> Option<Self> {
        u32::from_number(number).map(Self)
    }
}

// A variant is stored as its position here, whatever the order of its declaration.
listed! {
    Answer [Answer::Ignored, Answer::Pending, Answer::Consumed];
    Wait [Wait::Lock, Wait::Behind, Wait::Buffer];
    Delivery [
        Delivery::Queued, Delivery::Stopped, Delivery::QueueFull, Delivery::WrongFields, Delivery::NoSuchMachine,
        Delivery::Collected, Delivery::OutboxFull,
    ];
    ShapeKind [ShapeKind::Circle, ShapeKind::Line, ShapeKind::Cone, ShapeKind::Label];
    Up [Up::Y, Up::NegativeY, Up::Z];
    Status [Status::Success, Status::Failure, Status::Running];
    Cmp [Cmp::Eq, Cmp::Ne, Cmp::Lt, Cmp::Le, Cmp::Gt, Cmp::Ge];
    Engine [Engine::NativeFormat1, Engine::Foreign, Engine::Inferred, Engine::Native];
    Gap [Gap::Overload, Gap::Missing, Gap::Unreadable, Gap::NotKept];
    SnapshotReason [
        SnapshotReason::Unrecorded, SnapshotReason::Keyframe, SnapshotReason::Attached, SnapshotReason::Loaded,
        SnapshotReason::Resumed, SnapshotReason::ChartChanged,
    ];
    Fate [
        Fate::Consumed, Fate::Lost, Fate::Ignored, Fate::Expired, Fate::QueueFull, Fate::Superseded, Fate::Cancelled,
        Fate::Looped, Fate::Stopped, Fate::Crashed, Fate::Unanswered, Fate::Unknown,
    ];
}

/// Zero for none, else one more than the number.
impl<T: Number> Number for Option<T> {
    #[inline]
    fn to_number(self) -> u64 {
        self.map_or(0, |value| value.to_number() + 1)
    }

    fn from_number(number: u64) -> Option<Self> {
        number.checked_sub(1).map_or(Some(None), |number| T::from_number(number).map(Some))
    }
}

/// The reason in the low three bits, and what it names above them.
impl Number for Loss {
    #[inline]
    fn to_number(self) -> u64 {
        match self {
            Self::Outranked(winner) => winner.to_number() << 3,
            Self::Satisfied(rule) => rule.to_number() << 3 | 1,
            Self::Locked(state) => state.to_number() << 3 | 2,
            Self::StackFull => 3,
            Self::SourceLeft => 4,
            Self::Said(text) => text.to_number() << 3 | 5,
            _ => unreachable!("every variant is listed"),
        }
    }

    fn from_number(number: u64) -> Option<Self> {
        match number & 7 {
            0 => Number::from_number(number >> 3).map(Self::Outranked),
            1 => Number::from_number(number >> 3).map(Self::Satisfied),
            2 => Number::from_number(number >> 3).map(Self::Locked),
            3 => Some(Self::StackFull),
            4 => Some(Self::SourceLeft),
            5 => Number::from_number(number >> 3).map(Self::Said),
            _ => None,
        }
    }
}

/// The kind in the low three bits, and what it names above them.
impl Number for Asker {
    #[inline(always)]
    fn to_number(self) -> u64 {
        match self {
            Self::Rule(rule) => rule.to_number() << 3 | 1,
            Self::Lock(state) => state.to_number() << 3 | 2,
            Self::Node(node) => node.to_number() << 3 | 3,
            Self::Action(state) => state.to_number() << 3 | 4,
            _ => 0,
        }
    }

    #[inline]
    fn from_number(number: u64) -> Option<Self> {
        match number & 7 {
            1 => Number::from_number(number >> 3).map(Self::Rule),
            2 => Number::from_number(number >> 3).map(Self::Lock),
            3 => Number::from_number(number >> 3).map(Self::Node),
            4 => Number::from_number(number >> 3).map(Self::Action),
            _ => Some(Self::Unknown),
        }
    }
}

/// The kind in the low four bits, and its state or rule above them. An action's name or a task's node follows a state's 16 bits.
impl Number for Origin {
    #[inline(always)]
    fn to_number(self) -> u64 {
        let (kind, named) = match self {
            Self::Rule(rule) => (1, rule.to_number()),
            Self::Entry(state) => (2, state.to_number()),
            Self::Exit(state) => (3, state.to_number()),
            Self::Initial(state) => (4, state.to_number()),
            Self::Finished(state) => (5, state.to_number()),
            Self::Code(state, callback) => {
                let (kind, name) = match callback {
                    Callback::Enter => (6, 0),
                    Callback::Update => (7, 0),
                    Callback::Exit => (8, 0),
                    Callback::Event => (9, 0),
                    Callback::Action(name) => (10, name.to_number()),
                    Callback::Task(node) => (11, node.to_number()),
                    Callback::Halt(node) => (12, node.to_number()),
                    Callback::Invoke(node) => (13, node.to_number()),
                    _ => unreachable!("every variant is listed"),
                };
                (kind, name << 16 | state.to_number())
            }
            // The other origins follow from where an input stands, and no record names them.
            _ => (0, 0),
        };
        named << 4 | kind
    }

    #[inline(always)]
    fn from_number(number: u64) -> Option<Self> {
        let (named, name) = (number >> 4, number >> 20);
        let code = |callback| Some(Self::Code(StateId(named as u16), callback));
        match number & 15 {
            1 => Number::from_number(named).map(Self::Rule),
            2 => Number::from_number(named).map(Self::Entry),
            3 => Number::from_number(named).map(Self::Exit),
            4 => Number::from_number(named).map(Self::Initial),
            5 => Number::from_number(named).map(Self::Finished),
            6 => code(Callback::Enter),
            7 => code(Callback::Update),
            8 => code(Callback::Exit),
            9 => code(Callback::Event),
            10 => code(Callback::Action(Number::from_number(name)?)),
            11 => code(Callback::Task(Number::from_number(name)?)),
            12 => code(Callback::Halt(Number::from_number(name)?)),
            13 => code(Callback::Invoke(Number::from_number(name)?)),
            _ => Some(Self::Unknown),
        }
    }
}
