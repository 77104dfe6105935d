use std::io::{self, Write};
use std::sync::Arc;

use statescope_trace::format::{Block, BlockKind, BlockWriter, Charts, Decoder, RunInfo};
use statescope_trace::{Frame, Transition, Transitions};

/// The ring at one moment. It shares the ring's blocks.
#[derive(Clone, Debug)]
pub(crate) struct History {
    pub run: RunInfo,
    /// Each with its charts.
    pub segments: Vec<Arc<[Block]>>,
}

impl History {
    pub fn blocks(&self) -> impl DoubleEndedIterator<Item = &Block> {
        self.segments.iter().flat_map(|segment| segment.iter())
    }

    pub fn last_frame(&self) -> Frame {
        self.blocks().next_back().map_or(Frame(0), |block| block.header().last)
    }

    /// Each data block, after the charts and names that came with it.
    pub fn batches(&self) -> impl Iterator<Item = &[Block]> {
        self.segments.iter().flat_map(|segment| segment.split_inclusive(|block| block.header().kind == BlockKind::DATA))
    }

    /// Writes it into a trace that has just been begun, and closes that.
    pub fn write(&self, mut writer: BlockWriter<impl Write>) -> io::Result<()> {
        for block in self.blocks() {
            writer.write(block)?;
        }
        writer.finish().map(drop)
    }

    /// The last `count` transitions that are `wanted`, oldest first.
    pub fn last_transitions(&self, count: usize, wanted: impl Fn(&Transition) -> bool) -> Vec<Transition> {
        let mut reach = 1;
        loop {
            let start = self.segments.len().saturating_sub(reach);
            let (mut last, mut found) = (std::collections::VecDeque::new(), 0);
            let mut transitions = Transitions::new(|transition| {
                if wanted(&transition) {
                    found += 1;
                    last.push_back(transition);
                    last.drain(..last.len().saturating_sub(count));
                }
            });
            let (mut charts, mut replay) = (Charts::default(), Decoder::default());
            for block in self.segments[start..].iter().flat_map(|segment| segment.iter()) {
                // This process wrote them, so they can be read.
                _ = replay.read(block, &mut charts, &mut transitions);
            }
            replay.finish(&mut transitions);
            // One more than asked for, as the first may have begun in the segment before.
            if found > count || start == 0 {
                return last.into();
            }
            reach *= 4;
        }
    }
}
