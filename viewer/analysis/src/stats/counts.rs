//! What is counted of states, rules and events.

use statescope_core::{Fate, Nanos};

use crate::Outcome;

/// Defines counts that add up field by field.
macro_rules! counts {
    ($(#[$doc:meta])* $name:ident { $($(#[$field_doc:meta])* $field:ident: $ty:ty,)* }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
        pub struct $name {$($(#[$field_doc])* pub $field: $ty,)*}

        impl std::ops::AddAssign for $name {
            fn add_assign(&mut self, other: Self) {
                $(self.$field = self.$field.plus(other.$field);)*
            }
        }
    };
}

/// A sum that stops at its limit, as a trace may claim any frame and any time.
trait Plus {
    fn plus(self, other: Self) -> Self;
}

impl Plus for u64 {
    fn plus(self, other: Self) -> Self {
        self.saturating_add(other)
    }
}

impl Plus for Nanos {
    fn plus(self, other: Self) -> Self {
        self + other
    }
}

counts! {
    /// How much a state was used.
    StateCounts {
        /// Stays in it, with those that were under way when the trace began.
        visits: u64,
        /// Frames from each entry to its exit.
        frames: u64,
        /// The game's time over those frames.
        time: Nanos,
    }
}

counts! {
    /// What came of a rule.
    RuleCounts {
        /// How often it took effect.
        won: u64,
        /// How often it lost arbitration, or met a lock.
        lost: u64,
        /// How often its guard was false for an event or a timer.
        refused: u64,
        /// How often it may have taken effect, where another engine does not say.
        unknown: u64,
    }
}

counts! {
    /// How the events of one name ended.
    EventCounts {
        /// A rule or code took them.
        consumed: u64,
        /// No state wanted them.
        ignored: u64,
        /// Their rules lost arbitration.
        lost: u64,
        /// They were held too long.
        expired: u64,
        /// They were cancelled, superseded or refused, or the machine crashed on them.
        dropped: u64,
        /// Another engine does not say.
        unknown: u64,
        /// How often one was held on the way. This is no ending.
        held: u64,
    }
}

impl EventCounts {
    /// How many ended.
    pub fn total(&self) -> u64 {
        self.consumed + self.ignored + self.lost + self.expired + self.dropped + self.unknown
    }

    pub(super) fn count(&mut self, outcome: Outcome) {
        *match outcome {
            Outcome::Waiting | Outcome::Kept(_) => return,
            Outcome::Held(_) => &mut self.held,
            Outcome::Settled(Fate::Consumed) => &mut self.consumed,
            Outcome::Settled(Fate::Ignored) => &mut self.ignored,
            Outcome::Settled(Fate::Lost) => &mut self.lost,
            Outcome::Settled(Fate::Expired) => &mut self.expired,
            _ if outcome.is_unknown() => &mut self.unknown,
            Outcome::Settled(_) => &mut self.dropped,
        } += 1;
    }
}
