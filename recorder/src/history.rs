use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::Path;
use std::sync::Arc;

use crate::Error;
use statescope_trace::format::{Block, BlockWriter, Charts, Decoder, RunInfo};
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

    /// Begins a trace with this history.
    pub fn begin<W: Write>(self, out: W) -> io::Result<BlockWriter<W>> {
        let mut writer = BlockWriter::new(out, &self.run)?;
        self.blocks().try_for_each(|block| writer.write(block))?;
        Ok(writer)
    }

    pub fn write(self, out: impl Write) -> io::Result<()> {
        self.begin(BufWriter::new(out))?.finish().map(drop)
    }

    /// Writes a new file, or leaves none.
    pub fn save(self, path: &Path) -> Result<(), Error> {
        self.write(create_new(path)?).map_err(|cause| {
            _ = fs::remove_file(path);
            Error::writing(path, cause)
        })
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

/// Creates a file that does not exist yet.
pub(crate) fn create_new(path: &Path) -> Result<File, Error> {
    File::create_new(path).map_err(|cause| match cause.kind() {
        io::ErrorKind::AlreadyExists => Error::Exists(path.to_owned()),
        _ => Error::writing(path, cause),
    })
}
