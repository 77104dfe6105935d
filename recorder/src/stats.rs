/// How a recording is going.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Stats {
    /// The records written since the start.
    pub records: u64,
    /// How often the game wrote faster than the worker could keep up with.
    pub gaps: u64,
    /// How much of the ring is in use.
    pub ring_bytes: usize,
}
