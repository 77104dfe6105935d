use crate::StateId;

/// What a tick needs of a machine's slots. It is small enough to keep in the machine, where a crowd finds it in the cache.
#[derive(Clone, Copy, Debug)]
pub(crate) struct ActiveSummary {
    /// The last active state, and its slot.
    pub last: StateId,
    pub last_slot: u16,
    /// What the first slots hold.
    pub first: [StateId; 6],
}

impl ActiveSummary {
    /// What an empty slot holds.
    pub const NO_STATE: StateId = StateId(u16::MAX);

    #[inline]
    pub fn of(slots: impl DoubleEndedIterator<Item = StateId> + ExactSizeIterator + Clone) -> Self {
        let last = slots.clone().enumerate().rfind(|&(_, state)| state != Self::NO_STATE);
        let ((last_slot, last), mut slots) = (last.unwrap_or((0, StateId::ROOT)), slots);
        Self {
            last,
            last_slot: last_slot as u16,
            first: std::array::from_fn(|_| slots.next().unwrap_or(Self::NO_STATE)),
        }
    }
}
