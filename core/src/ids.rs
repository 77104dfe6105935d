//! Dense ids. Names are resolved to these once, when a chart is built.

macro_rules! id {
    ($(#[$doc:meta])* $name:ident($int:ty)) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize), serde(transparent))]
        pub struct $name(pub $int);

        impl $name {
            /// The id as a position in a list.
            #[inline]
            pub const fn index(self) -> usize {
                self.0 as usize
            }

            /// The id of the item at `index`, which the limits on charts keep in range.
            #[inline]
            pub const fn at(index: usize) -> Self {
                Self(index as $int)
            }
        }
    };
}

id! {
    /// A state of a chart.
    StateId(u16)
}
id! {
    /// A rule of a chart.
    RuleId(u32)
}
id! {
    /// A variable of a chart.
    VarId(u16)
}
id! {
    /// A node of one of a chart's behaviour trees.
    NodeId(u16)
}
id! {
    /// The name of an event, such as `Dodge`.
    EventKind(u16)
}
id! {
    /// One event that one machine received. Ids count up from 1.
    EventId(u32)
}
id! {
    /// A candidate, numbered from 0 within its step in order of collection.
    CandidateNo(u32)
}
id! {
    /// A piece of text known to a chart: a symbol value, or the name of a field, action or guard.
    Symbol(u16)
}

id! {
    /// One of the events that one machine has sent to others. Numbers count up from 1.
    MessageNo(u32)
}

/// Something in the game, by the game's own number for it. A machine may be one; see [`Machine::set_entity`](crate::Machine::set_entity).
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize), serde(transparent))]
pub struct Entity(pub u64);

impl std::fmt::Display for Entity {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "entity({})", self.0)
    }
}

impl StateId {
    /// The state that contains all others.
    pub const ROOT: Self = Self(0);
}

impl EventId {
    #[inline]
    pub(crate) fn next(self) -> Self {
        Self(self.0.wrapping_add(1))
    }
}

impl std::fmt::Display for EventId {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "#{}", self.0)
    }
}
