use std::io::{self, Write};

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Block, BlockKind, Header, RunInfo};

/// Writes blocks to a file or a socket.
///
/// An [`Encoder`](super::Encoder) repeats its charts and names before every segment; this writes them only when they are new.
#[derive(Debug)]
pub struct BlockWriter<W> {
    out: W,
    /// The ids and revisions met since the last segment began, and in the segment before.
    charts: [FxHashSet<(u32, u32)>; 2],
    /// By chart, how many names it has with those written so far.
    names: FxHashMap<u32, u32>,
}

impl<W: Write> BlockWriter<W> {
    /// Begins a trace.
    pub fn new(mut out: W, run: &RunInfo) -> io::Result<Self> {
        out.write_all(Block::json(Header::of(BlockKind::RUN), run).map_err(io::Error::other)?.bytes())?;
        Ok(Self { out, charts: Default::default(), names: FxHashMap::default() })
    }

    /// Writes the next block.
    pub fn write(&mut self, block: &Block) -> io::Result<()> {
        let header = block.header();
        if header.begins_segment() {
            self.charts = [FxHashSet::default(), std::mem::take(&mut self.charts[0])];
        } else if header.kind == BlockKind::CHART {
            let revision = (header.number, header.index);
            if !self.charts[0].insert(revision) || self.charts[1].contains(&revision) {
                return Ok(());
            }
        } else if header.kind == BlockKind::NAMES {
            let written = self.names.entry(header.number).or_default();
            if *written >= header.index {
                return Ok(());
            }
            *written = header.index;
        }
        if header.kind.is_definition() {
            // A second copy, as every later segment depends on it.
            self.out.write_all(block.bytes())?;
        }
        self.out.write_all(block.bytes())
    }

    /// What is written to.
    pub fn get_mut(&mut self) -> &mut W {
        &mut self.out
    }

    /// Marks the trace as properly closed, and flushes it.
    pub fn finish(mut self) -> io::Result<W> {
        self.write(&Block::new(Header::of(BlockKind::END), &[]).map_err(io::Error::other)?)?;
        self.out.flush().map(|()| self.out)
    }
}
