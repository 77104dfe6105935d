use statescope_core::Nanos;
use statescope_trace::Frame;

/// A frame and the game's time in it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[allow(missing_docs)]
pub struct Timestamp {
    pub frame: Frame,
    pub time: Nanos,
}

impl Timestamp {
    /// The time of a frame that the trace skips between this one and `next`, if the game ran evenly.
    pub(crate) fn time_between(self, next: Self, frame: Frame) -> Nanos {
        let [done, all] = [frame, next.frame].map(|frame| u128::from(frame.0 - self.frame.0));
        self.time + Nanos((u128::from((next.time - self.time).0) * done / all) as u64)
    }
}
