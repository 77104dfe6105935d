use std::fmt;
use std::ops::RangeInclusive;
use std::sync::Arc;

use serde_json::{Value, json};
use statescope_core::Nanos;
use statescope_trace::{Frame, Gap};

/// Frames of which records may be missing.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Unseen {
    /// The first of them. What happened early in it may be known.
    pub first: Frame,
    /// The last, at whose end the trace knows the state again. None if it never does.
    pub last: Option<Frame>,
    /// Why they are missing.
    pub cause: UnseenCause,
    /// The machine whose records they are, if it is only one.
    pub machine: Option<Arc<str>>,
    /// The game's time at which the trace shows the loss.
    pub time: Nanos,
}

/// Why records may be missing.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum UnseenCause {
    /// The trace lacks the start of its run, as when a ring has wrapped.
    LateStart,
    /// Records were lost on the way.
    Gap(Gap),
    /// The recording was cut off, or its end is damaged.
    NotClosed,
}

impl From<Gap> for UnseenCause {
    fn from(why: Gap) -> Self {
        if why == Gap::NotKept { Self::LateStart } else { Self::Gap(why) }
    }
}

impl UnseenCause {
    /// The cause in a few words.
    pub fn describe(self) -> &'static str {
        match self {
            Self::LateStart => Gap::NotKept.describe(),
            Self::Gap(why) => why.describe(),
            Self::NotClosed => "the recording was not closed",
        }
    }

    /// The cause as `--json` has it.
    pub fn word(self) -> &'static str {
        match self {
            Self::LateStart => "late_start",
            Self::Gap(Gap::Overload) => "overload",
            Self::Gap(Gap::Unreadable) => "unreadable",
            Self::Gap(_) => "damage",
            Self::NotClosed => "not_closed",
        }
    }
}

impl Unseen {
    /// The frames, up to the last that there can be if the trace never recovers.
    pub fn frames(&self) -> RangeInclusive<Frame> {
        self.first..=self.last.unwrap_or(*Frame::ALL.end())
    }

    /// Whether any of `frames` may lack records.
    pub fn overlaps(&self, frames: &RangeInclusive<Frame>) -> bool {
        self.first.max(*frames.start()) <= *self.frames().end().min(frames.end())
    }

    /// Whether the state at the end of `frame` is unknown.
    pub fn hides_end_of(&self, frame: Frame) -> bool {
        self.first <= frame && self.last.is_none_or(|last| frame < last)
    }

    /// As `--json` has it.
    pub fn to_json(&self) -> Value {
        json!({"first": self.first, "last": self.last, "cause": self.cause.word(), "machine": self.machine.as_deref()})
    }
}

/// `records of hero are missing in frames 10 to 50: a line was lost or could not be read`.
impl fmt::Display for Unseen {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let first = self.first;
        let whose = self.machine.as_ref().map(|name| format!(" of {name}")).unwrap_or_default();
        match (self.cause, self.last) {
            (UnseenCause::LateStart, Some(last)) if whose.is_empty() => write!(f, "the trace starts in frame {last}")?,
            (UnseenCause::NotClosed, _) => write!(f, "the trace breaks off in frame {first}")?,
            (_, None) => write!(f, "records{whose} are missing from frame {first} on")?,
            (_, Some(last)) if last == first => write!(f, "records{whose} are missing in frame {first}")?,
            (_, Some(last)) => write!(f, "records{whose} are missing in frames {first} to {last}")?,
        }
        write!(f, ": {}", self.cause.describe())
    }
}

/// Joins those that overlap and have the same cause, and puts them in order of their first frames.
pub(crate) fn merge<'a>(all: impl IntoIterator<Item = &'a Unseen>) -> Vec<Unseen> {
    let mut all: Vec<&Unseen> = all.into_iter().collect();
    all.sort_by_key(|unseen| (unseen.cause.word(), unseen.first));
    let mut merged = Vec::<Unseen>::new();
    for next in all {
        match merged.last_mut().filter(|last| last.cause == next.cause && last.frames().contains(&next.first)) {
            Some(joined) => {
                joined.last = joined.last.zip(next.last).map(|(a, b)| a.max(b));
                joined.machine.take_if(|name| Some(&*name) != next.machine.as_ref());
            }
            None => merged.push(next.clone()),
        }
    }
    merged.sort_by_key(|unseen| unseen.first);
    merged
}

/// The longest run of `frames` that none of `unseen` overlaps, if there is any.
pub(crate) fn longest_whole_range<'a>(
    frames: RangeInclusive<Frame>,
    unseen: impl IntoIterator<Item = &'a Unseen>,
) -> Option<RangeInclusive<Frame>> {
    let mut unseen: Vec<_> = unseen.into_iter().filter(|unseen| unseen.overlaps(&frames)).collect();
    unseen.sort_by_key(|unseen| unseen.first);
    let (mut ranges, mut next) = (Vec::new(), Some(*frames.start()));
    for each in unseen {
        let Some(start) = next else { break };
        if start < each.first {
            ranges.push(start..=each.first.plus(-1));
        }
        next = each.last.and_then(|last| last.0.checked_add(1)).map(|after| start.max(Frame(after)));
    }
    ranges.extend(next.map(|start| start..=*frames.end()).filter(|rest| !rest.is_empty()));
    ranges.into_iter().max_by_key(|range| range.end().0 - range.start().0)
}
