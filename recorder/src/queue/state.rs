use statescope_trace::Frame;

/// All that a writer must know at the start of a call, in one word: the frame, the epoch, and whether to write at all.
///
/// An epoch is the time between two gaps. Each machine writes a snapshot before its first record of an epoch.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct QueueState(pub u64);

impl QueueState {
    /// Something could not be queued. Nobody writes until the worker has recorded the gap.
    pub const OVERFLOWED: u64 = 1;
    /// The start of this frame could not be queued, so the next epoch must wait for a later frame.
    pub const FRAME_DROPPED: u64 = 2;
    /// The worker has ended.
    pub const CLOSED: u64 = 4;
    /// Only in a tap's copy: the worker does not have its machine's state.
    pub const NEEDS_SNAPSHOT: u64 = 8;
    const FLAG_BITS: u32 = 4;

    #[inline]
    pub fn frame(self) -> ShortFrame {
        ShortFrame((self.0 >> 32) as u32)
    }

    #[inline]
    pub fn epoch(self) -> u32 {
        self.0 as u32 >> Self::FLAG_BITS
    }

    pub fn has(self, flags: u64) -> bool {
        self.0 & flags != 0
    }

    pub fn is_open(self) -> bool {
        !self.has(Self::OVERFLOWED | Self::CLOSED)
    }

    #[inline]
    pub fn differs_only_in_frame(self, other: Self) -> bool {
        self.0 as u32 == other.0 as u32
    }

    pub fn with(self, flags: u64) -> Self {
        Self(self.0 | flags)
    }

    pub fn in_frame(self, frame: Frame, is_queued: bool) -> Self {
        let moved = Self(frame.0 << 32 | u64::from(self.0 as u32) & !Self::FRAME_DROPPED);
        if is_queued { moved } else { moved.with(Self::OVERFLOWED | Self::FRAME_DROPPED) }
    }

    /// The same frame, open, in the next epoch.
    pub fn reopened(self) -> Self {
        Self(self.0 >> 32 << 32 | u64::from((self.epoch() + 1) << Self::FLAG_BITS))
    }
}

/// The low bits of a frame's number, which are enough to order frames that are in the queue together.
#[derive(Clone, Copy, Debug)]
pub(crate) struct ShortFrame(pub(super) u32);

impl ShortFrame {
    /// How many frames later than `other` it is.
    pub fn since(self, other: Self) -> i32 {
        self.0.wrapping_sub(other.0) as i32
    }

    #[inline]
    pub fn is_after(self, frame: Frame) -> bool {
        self.since(Self(frame.0 as u32)) > 0
    }
}
