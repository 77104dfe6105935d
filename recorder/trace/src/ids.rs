use serde::{Deserialize, Serialize};

/// A frame of the game. What happens before its first is in frame 0.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Frame(pub u64);

impl Frame {
    /// Every frame there can be.
    pub const ALL: std::ops::RangeInclusive<Self> = Self(0)..=Self(u64::MAX);

    /// The frame `count` later, or earlier if it is negative. Stops at the ends.
    pub fn plus(self, count: i64) -> Self {
        Self(self.0.saturating_add_signed(count))
    }
}

impl std::fmt::Display for Frame {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.0.fmt(f)
    }
}

/// A machine of one run. Names may repeat; ids do not.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(transparent)]
pub struct MachineId(pub u32);

/// A chart of one run.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(transparent)]
pub struct ChartId(pub u32);
