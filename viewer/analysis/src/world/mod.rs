//! Where everyone was: what the World view draws.

mod changes;
mod heat;
mod point;
mod shape;
mod track;
mod tracks;

use std::ops::{Range, RangeInclusive};

use statescope_trace::Frame;
use statescope_trace::format::Decoder;

pub use self::heat::{HeatOf, heat};
pub use self::point::Point;
pub use self::shape::DrawnShape;
pub use self::track::{ActiveLeaves, Track};
pub use self::tracks::Tracks;
use crate::Trace;
use crate::trace::Pass;

/// Frames before those asked for are kept up to this many, so that stepping back reads nothing.
const KEPT_FRAMES: i64 = 120;

/// Keeps the tracks of some frames, and reads on from there as a cursor moves forward or a trace grows.
#[derive(Debug, Default)]
pub struct WorldReader {
    tracks: Tracks,
    decoder: Decoder,
    /// The first frame that is kept, and the number of the last block that was read.
    read: Option<(Frame, u32)>,
}

impl WorldReader {
    /// What it has read.
    pub fn tracks(&self) -> &Tracks {
        &self.tracks
    }

    /// The blocks that `frames` still need, and whether they go on from what it has.
    fn missing(&self, trace: &Trace, frames: &RangeInclusive<Frame>) -> (Range<usize>, bool) {
        let wanted = trace.blocks_for(frames.clone());
        let next = self.read.filter(|(first, _)| first <= frames.start().max(trace.frames().start()));
        match next.map(|(_, last)| trace.blocks().partition_point(|block| block.header().number <= last)) {
            Some(next) if next > 0 && next >= wanted.start => (next..wanted.end.max(next), true),
            _ => (wanted, false),
        }
    }

    /// How many records [`read`](Self::read) would have to decode. None if it has these frames.
    pub fn work_for(&self, trace: &Trace, frames: &RangeInclusive<Frame>) -> Option<u64> {
        let blocks = &trace.blocks()[self.missing(trace, frames).0];
        (!blocks.is_empty()).then(|| blocks.iter().map(|block| u64::from(block.header().records)).sum())
    }

    /// Makes its tracks hold these frames. Always give one reader the same trace, which may grow.
    pub fn read(&mut self, trace: &Trace, frames: &RangeInclusive<Frame>) {
        let (blocks, continues) = self.missing(trace, frames);
        if !continues {
            *self = Self::default();
        }
        let pass = Pass::of(blocks.len());
        for block in trace.blocks()[blocks].iter().take_while(|_| pass.step(trace.progress())) {
            trace.feed(&mut self.decoder, block, &mut self.tracks);
            self.read = Some((self.read.map_or(block.header().first, |(first, _)| first), block.header().number));
        }
        let needed = *frames.start().min(&self.decoder.world().frame);
        if let Some((first, _)) = self.read.as_mut().filter(|(first, _)| first.plus(2 * KEPT_FRAMES) < needed) {
            *first = needed.plus(-KEPT_FRAMES);
            self.tracks.forget_before(*first);
        }
    }
}
