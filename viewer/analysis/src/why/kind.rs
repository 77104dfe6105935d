use serde::Serialize;

/// The sorts of reason. Of those that keep a machine out of a state, the earlier got further.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum ReasonKind {
    /// A chain went round through the state until it was cut off.
    Looped,
    /// The state was entered, and left again in the same frame.
    PassedThrough,
    /// The state was active, and was left.
    Left,
    /// Its parent was entered, but `initial`, history or a pop chose another child.
    Diverted,
    /// The rule was a candidate, and lost.
    Lost,
    /// The rule was a candidate, and a lock stopped it.
    Locked,
    /// The rule is a pop, and the stack had nothing for it.
    NothingToPop,
    /// The rule was tried, and its guard was false.
    GuardFalse,
    /// Another state or an earlier rule took the event, or ended the list.
    ConsumedFirst,
    /// The event was held for too long.
    Expired,
    /// The event is held.
    Held,
    /// The event waits for a step, or for its time.
    Queued,
    /// The event was refused or cancelled.
    Dropped,
    /// Another machine sent the event, and it did not arrive.
    Undelivered,
    /// The rule's state was entered again, which restarted its timer.
    Restarted,
    /// The rule's timer is not due.
    NotDue,
    /// The rule waits for the next step.
    NotTried,
    /// The rule's event did not come.
    NoEvent,
    /// The rule's state was not active.
    SourceInactive,
    /// No rule leads to the state, or takes the event.
    NoRule,
    /// The machine does not exist, has not started, or has ended.
    NotRunning,
    /// The trace cannot tell.
    Unknown,

    /// The machine started.
    Started,
    /// The game loaded a save, or restored a snapshot.
    Loaded,
    /// A rule won.
    Won,
    /// Code or the debugger asked for it.
    Requested,

    /// The event was sent, raised or scheduled.
    Sent,
    /// The event had been held.
    Released,
    /// A variable of the guard changed.
    Changed,
}

impl ReasonKind {
    /// One or two words, for a badge.
    pub fn label(self) -> &'static str {
        match self {
            Self::Looped => "loop",
            Self::Undelivered => "never arrived",
            Self::Restarted => "restarted",
            Self::PassedThrough => "passed through",
            Self::Left => "left",
            Self::Diverted => "diverted",
            Self::Lost => "lost",
            Self::Locked => "locked",
            Self::NothingToPop => "nothing to pop",
            Self::GuardFalse => "guard false",
            Self::ConsumedFirst => "consumed first",
            Self::Expired => "expired",
            Self::Held => "held",
            Self::Queued => "queued",
            Self::Dropped => "dropped",
            Self::NotDue => "not due",
            Self::NotTried => "not tried",
            Self::NoEvent => "no event",
            Self::SourceInactive => "not active",
            Self::NoRule => "no rule",
            Self::NotRunning => "not running",
            Self::Unknown => "cannot tell",
            Self::Started => "started",
            Self::Loaded => "loaded",
            Self::Won => "won",
            Self::Requested => "requested",
            Self::Sent => "sent",
            Self::Released => "released",
            Self::Changed => "changed",
        }
    }
}
