use statescope_core::{Chart, EventId, Fate, Record, StateId, Wait};

/// Where an event stands after a frame, or after one offer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Outcome {
    /// It has not been offered yet.
    Waiting,
    /// This state holds it.
    Held(StateId),
    /// It stays queued for the next step.
    Kept(Wait),
    /// It is finished with.
    Settled(Fate),
}

impl Outcome {
    /// The event and the outcome that a record gives, if it is one that does.
    #[inline]
    pub fn of(record: Record) -> Option<(EventId, Self)> {
        match record {
            Record::Held { id, holder } => Some((id, Self::Held(holder))),
            Record::Kept { id, why } => Some((id, Self::Kept(why))),
            Record::Settled { id, fate } => Some((id, Self::Settled(fate))),
            _ => None,
        }
    }

    /// Whether it ended before the states could answer: it expired, or was dropped.
    pub fn is_cut_short(self) -> bool {
        matches!(self, Self::Settled(fate) if !matches!(fate, Fate::Consumed | Fate::Lost | Fate::Ignored))
            && !self.is_unknown()
    }

    /// Whether another engine does not say what became of it.
    pub fn is_unknown(self) -> bool {
        matches!(self, Self::Settled(Fate::Unknown | Fate::Unanswered))
    }

    /// One word, as in `--json` and in searches.
    pub fn word(self) -> &'static str {
        match self {
            Self::Waiting | Self::Kept(_) => "queued",
            Self::Held(_) => "pending",
            Self::Settled(Fate::Consumed) => "consumed",
            Self::Settled(Fate::Lost) => "lost",
            Self::Settled(Fate::Ignored) => "ignored",
            Self::Settled(Fate::Expired) => "expired",
            Self::Settled(Fate::Unknown | Fate::Unanswered) => "unknown",
            Self::Settled(Fate::Crashed) => "crashed",
            Self::Settled(_) => "dropped",
        }
    }

    /// A few words, with the global rule or the states that consumed the event.
    pub fn describe_with(self, chart: &Chart, by_global: bool, consumers: impl Iterator<Item = StateId>) -> String {
        let names: Vec<&str> = consumers.map(|state| chart.unique_name(state)).collect();
        let consumers = if by_global { "a global rule".to_owned() } else { names.join(", ") };
        match self {
            _ if consumers.is_empty() => self.describe(chart),
            Self::Settled(Fate::Consumed) => format!("consumed by {consumers}"),
            _ => format!("consumed by {consumers}; {}", self.describe(chart)),
        }
    }

    /// A few words.
    pub fn describe(self, chart: &Chart) -> String {
        match self {
            Self::Held(holder) => return format!("held by {}", chart.unique_name(holder)),
            Self::Kept(Wait::Buffer) => "stays in its input buffer",
            Self::Kept(Wait::Lock) => "waits for a lock",
            Self::Kept(Wait::Behind) => "waits behind an earlier event",
            Self::Settled(Fate::Lost) => "lost arbitration",
            Self::Settled(Fate::QueueFull) => "dropped: the queue is full",
            Self::Settled(Fate::Superseded) => "dropped for a newer one",
            Self::Settled(Fate::Cancelled) => "cancelled",
            Self::Settled(Fate::Looped) => "dropped with its loop",
            Self::Settled(Fate::Stopped) => "dropped: the machine has stopped",
            Self::Settled(Fate::Crashed) => "the machine crashed on it",
            Self::Settled(Fate::Unanswered) => {
                "no result followed: the machine crashed on it, or the trace was cut there"
            }
            Self::Settled(Fate::Unknown) => "result unknown",
            _ => self.word(),
        }
        .to_owned()
    }
}
