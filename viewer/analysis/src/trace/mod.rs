//! A trace, and the ways to get one.

mod clip;
mod input;
mod missing_detail;
mod progress;
mod runs;
mod seen;
pub mod stage;

use std::ops::{Range, RangeInclusive};
use std::sync::{Arc, Mutex, PoisonError};

use statescope_import::TwinWriter;
use statescope_trace::format::{Block, BlockKind, BlockWriter, Charts, Chunk, Damage, Decoder, RunInfo};
use statescope_trace::{Frame, Visitor};

pub use self::clip::clip;
pub use self::input::{InputError, read_text};
pub(crate) use self::missing_detail::first_engines;
pub use self::missing_detail::missing_detail;
pub(crate) use self::progress::Pass;
pub use self::progress::Progress;
pub use self::seen::with_seen_transitions;

/// One run of a game, from a file, a socket or an importer.
///
/// Its blocks stay compressed, and are decoded only to be [replayed](Self::replay). Clones share them.
#[derive(Clone, Debug, Default)]
pub struct Trace {
    /// What it is a trace of.
    pub run: RunInfo,
    /// For a log: how many of its lines matched, in words.
    pub summary: Option<String>,
    charts: Charts,
    data: Vec<Block>,
    /// Where in `data` each segment begins.
    segments: Vec<usize>,
    bytes: usize,
    /// Whether it takes no more blocks.
    closed: bool,
    /// Whether damage follows its last data, which may have been more data.
    ends_in_damage: bool,
    /// Behind a lock, as a replay can find more.
    warnings: Arc<Mutex<Vec<String>>>,
    progress: Progress,
}

impl Trace {
    /// Past this many, further warnings are left out.
    const MOST_WARNINGS: usize = 100;

    /// A trace with no frame yet.
    pub fn new(run: RunInfo) -> Self {
        Self { run, ..Self::default() }
    }

    /// Adds what a splitter found.
    pub fn add(&mut self, chunk: Chunk) {
        self.ends_in_damage |= !self.closed && matches!(chunk, Chunk::Damage(_));
        match chunk {
            Chunk::Block(block) => self.push(block),
            Chunk::Damage(Damage { bytes, at_end: true }) => {
                self.warn(format!("the trace is cut short or damaged from byte {} on", bytes.start));
            }
            Chunk::Damage(Damage { bytes, .. }) => {
                self.warn(format!("bytes {} to {} are damaged and were skipped", bytes.start, bytes.end));
            }
        }
    }

    /// Adds the next block. Data that it has already is dropped, as a game resends its ring to a viewer that reconnects.
    pub fn push(&mut self, block: Block) {
        let header = *block.header();
        let added = match header.kind {
            BlockKind::RUN => block.parse().map(|run: RunInfo| {
                if self.is_empty() || run == self.run {
                    self.run = run;
                } else {
                    self.warn("a second recording follows the first, and is not read");
                }
            }),
            BlockKind::CHART | BlockKind::NAMES if !self.closed => self.charts.add(&block),
            BlockKind::DATA if !self.closed => {
                let last = self.data.last().map(Block::header);
                if last.map_or(header.begins_segment(), |last| last.number < header.number && last.last <= header.first)
                {
                    self.segments.extend(header.begins_segment().then_some(self.data.len()));
                    self.bytes += block.bytes().len();
                    self.data.push(block);
                    self.ends_in_damage = false;
                }
                Ok(())
            }
            kind => {
                self.closed |= kind == BlockKind::END;
                Ok(())
            }
        };
        added.unwrap_or_else(|error| self.warn(error.to_string()));
    }

    /// Says that nothing more will be added, and warns if the recording was not closed.
    fn end_of_input(&mut self) {
        if let Some(frame) = self.unfinished_frame() {
            let cause =
                if self.closed { "the end of the recording is damaged" } else { "the recording was not closed" };
            self.warn(format!("{cause}, so it may lack the end of frame {frame} and what came after"));
        }
    }

    /// Says that its last frame is whole, as a paused game's is. It takes no more blocks.
    pub fn close(&mut self) {
        self.closed = true;
    }

    /// Adds a warning for the user.
    pub fn warn(&self, warning: impl Into<String>) {
        let (mut warnings, warning) = (self.warnings.lock().unwrap_or_else(PoisonError::into_inner), warning.into());
        if warnings.len() < Self::MOST_WARNINGS && !warnings.contains(&warning) {
            warnings.push(warning);
        }
    }

    /// What could not be read, so far.
    pub fn warnings(&self) -> Vec<String> {
        self.warnings.lock().unwrap_or_else(PoisonError::into_inner).clone()
    }

    /// This trace, with its replays reporting to `progress` and stopping if that is cancelled.
    pub fn watched(&self, progress: &Progress) -> Self {
        Self { progress: progress.clone(), ..self.clone() }
    }

    pub(crate) fn progress(&self) -> &Progress {
        &self.progress
    }

    /// Whether its replays were cancelled, so that what they gave is incomplete.
    pub fn is_cancelled(&self) -> bool {
        self.progress.is_cancelled()
    }

    /// Whether it has no frame.
    pub fn is_empty(&self) -> bool {
        self.data.is_empty()
    }

    /// Whether its recording ended properly, so that its last frame is whole.
    pub fn is_closed(&self) -> bool {
        self.closed && !self.ends_in_damage
    }

    /// Its last frame, if the end of that may be missing.
    pub fn unfinished_frame(&self) -> Option<Frame> {
        (!self.is_closed()).then(|| *self.frames().end())
    }

    /// Its first and last frame.
    pub fn frames(&self) -> RangeInclusive<Frame> {
        let ends = self.data.first().zip(self.data.last());
        ends.map_or(Frame(0)..=Frame(0), |(first, last)| first.header().first..=last.header().last)
    }

    /// Its charts.
    pub fn charts(&self) -> &Charts {
        &self.charts
    }

    /// Its data blocks, in order.
    pub fn blocks(&self) -> &[Block] {
        &self.data
    }

    /// How many records it holds.
    pub fn record_count(&self) -> u64 {
        self.data.iter().map(|block| u64::from(block.header().records)).sum()
    }

    /// The size of its data, compressed.
    pub fn bytes(&self) -> usize {
        self.bytes
    }

    /// Drops its oldest segments until its data fits in `bytes`, but never the last. Returns whether any went.
    pub fn keep_within(&mut self, bytes: usize) -> bool {
        let (mut dropped, mut segments) = (0, 0);
        while self.bytes > bytes
            && let Some(&next) = self.segments.get(segments + 1)
        {
            self.bytes -= self.data[dropped..next].iter().map(|block| block.bytes().len()).sum::<usize>();
            (dropped, segments) = (next, segments + 1);
        }
        self.data.drain(..dropped);
        self.segments.drain(..segments);
        self.segments.iter_mut().for_each(|start| *start -= dropped);
        dropped > 0
    }

    /// Writes it in the binary format. One that is not closed stays so, as its last frame may be half there.
    pub fn write<W: std::io::Write>(&self, mut to: W) -> std::io::Result<W> {
        let mut writer = BlockWriter::new(&mut to, &self.run)?;
        self.charts.blocks().chain(&self.data).try_for_each(|block| writer.write(block))?;
        if self.is_closed() {
            writer.finish()?;
        }
        to.flush().map(|()| to)
    }

    /// Writes it as JSON Lines, in bounded memory. `to` needs no buffer of its own.
    pub fn write_twin(&self, to: impl std::io::Write) -> std::io::Result<()> {
        let mut writer = TwinWriter::new(to, &self.run, &self.charts, self.lacks_first_blocks());
        self.replay(Frame::ALL, &mut writer);
        writer.finish(self.is_closed())
    }

    /// Whether its run has blocks before its first, as when a ring has wrapped.
    pub fn lacks_first_blocks(&self) -> bool {
        self.data.first().is_some_and(|block| block.header().number != 0)
    }

    /// Replays the segments that hold `frames`. The visitor may get frames on either side too.
    pub fn replay(&self, frames: RangeInclusive<Frame>, visitor: &mut impl Visitor) {
        self.replay_blocks(self.blocks_for(frames), visitor);
    }

    /// Replays some of its [blocks](Self::blocks), from the first of them that begins a segment.
    pub fn replay_blocks(&self, blocks: Range<usize>, visitor: &mut impl Visitor) {
        self.replay_share(blocks.clone(), &Pass::of(blocks.len()), visitor, |_| true);
    }

    /// Replays the segments that hold `frames`, but stops after a block if `go_on` says so.
    pub fn replay_while<V: Visitor>(&self, frames: RangeInclusive<Frame>, visitor: &mut V, go_on: impl Fn(&V) -> bool) {
        let blocks = self.blocks_for(frames);
        self.replay_share(blocks.clone(), &Pass::of(blocks.len()), visitor, go_on);
    }

    /// Replays some of the blocks that `pass` counts.
    pub(crate) fn replay_share<V: Visitor>(
        &self,
        blocks: Range<usize>,
        pass: &Pass,
        visitor: &mut V,
        go_on: impl Fn(&V) -> bool,
    ) {
        let mut replay = Decoder::default();
        for block in &self.data[blocks] {
            if !(pass.step(&self.progress) && go_on(visitor)) {
                return;
            }
            self.feed(&mut replay, block, visitor);
        }
        replay.finish(visitor);
    }

    /// Takes a replay of the whole trace on from block `next`, until `frame` is whole. Returns the block to go on from.
    pub(crate) fn replay_through(
        &self,
        replay: &mut Decoder,
        next: usize,
        frame: Frame,
        visitor: &mut impl Visitor,
    ) -> usize {
        let end = self.data.len().min(self.data.partition_point(|block| block.header().last <= frame) + 1);
        let blocks = (next..end).take_while(|&index| self.progress.report(index as u64, self.data.len() as u64));
        next + blocks.map(|index| self.feed(replay, &self.data[index], visitor)).count()
    }

    /// Feeds one of its blocks to a replay that goes on while the trace grows.
    pub fn feed(&self, replay: &mut Decoder, block: &Block, visitor: &mut impl Visitor) {
        replay.feed(block, &self.charts, visitor).unwrap_or_else(|error| self.warn(error.to_string()));
        if replay.skipped() > 0 {
            self.warn("records of a newer Statescope were skipped; update to see them");
        }
    }

    /// The blocks that must be replayed to know `frames`, from the start of a segment.
    pub fn blocks_for(&self, frames: RangeInclusive<Frame>) -> Range<usize> {
        let header = |index: usize| self.data[index].header();
        let mut first = self.data.partition_point(|block| block.header().last < *frames.start());
        // A frame that was skipped has the state of the one before.
        if first == self.data.len() || header(first).first > *frames.start() {
            first = first.saturating_sub(1);
        }
        let segment = self.segments.partition_point(|&start| start <= first).saturating_sub(1);
        let start = self.segments.get(segment).copied().unwrap_or(0);
        let end = self.data.partition_point(|block| block.header().first <= *frames.end()).max(start);
        // Only the block after shows that some are missing, or that the last frame stands for longer.
        let unsure =
            |next: usize| header(next - 1).number + 1 != header(next).number || header(next - 1).last < *frames.end();
        start..end + usize::from(end > start && end < self.data.len() && unsure(end))
    }

    /// The blocks of each segment.
    pub fn segments(&self) -> impl Iterator<Item = Range<usize>> {
        let ends = self.segments.iter().skip(1).copied().chain([self.data.len()]);
        self.segments.iter().zip(ends).map(|(&start, end)| start..end)
    }
}
