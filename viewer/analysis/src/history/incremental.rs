use statescope_trace::format::Decoder;
use statescope_trace::{Visitor, World};

use crate::Trace;

/// A replay of a whole trace that goes on as the trace grows, so that a live run is read only once.
#[derive(Debug)]
pub struct IncrementalDecoder<V>(Option<DecodeState<V>>);

#[derive(Debug)]
struct DecodeState<V> {
    version: TraceVersion,
    replay: Decoder,
    visitor: V,
    next_block: usize,
}

/// What a visitor has seen holds for as long as this stays the same.
#[derive(Debug, PartialEq, Eq)]
struct TraceVersion {
    first_block: Option<u32>,
    chart_replacements: u64,
}

impl<V> Default for IncrementalDecoder<V> {
    fn default() -> Self {
        Self(None)
    }
}

impl<V: Visitor> IncrementalDecoder<V> {
    /// Replays what is new. It starts over with a `fresh` visitor if the trace has dropped its start or revised a chart.
    ///
    /// The last frame is left open, as more of it may come: end it on a copy of the visitor.
    pub fn catch_up(&mut self, trace: &Trace, fresh: impl FnOnce() -> V) -> (&V, &World) {
        let first_block = trace.blocks().first().map(|block| block.header().number);
        let version = TraceVersion { first_block, chart_replacements: trace.charts().replacements() };
        self.0.take_if(|earlier| earlier.version != version);
        let begin = || DecodeState { version, replay: Decoder::default(), visitor: fresh(), next_block: 0 };
        let DecodeState { replay, visitor, next_block, .. } = self.0.get_or_insert_with(begin);
        *next_block = trace.replay_through(replay, *next_block, *trace.frames().end(), visitor);
        (visitor, replay.world())
    }

    /// [Catches up](Self::catch_up), and gives a copy of the visitor that has also seen the last frame end.
    pub fn ended(&mut self, trace: &Trace, fresh: impl FnOnce() -> V) -> V
    where
        V: Clone,
    {
        let (visitor, world) = self.catch_up(trace, fresh);
        let mut ended = visitor.clone();
        ended.end_frame(world);
        ended
    }
}
