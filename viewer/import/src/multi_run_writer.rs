use std::io::{self, Write};

use statescope_trace::format::{Block, BlockKind, BlockWriter, Header, RunInfo};

/// Writes the blocks of several runs to one file as they come, so that a crash loses none of them.
///
/// A run's block marks each change of run. Opening the file merges the runs by frame.
#[derive(Debug)]
pub struct MultiRunWriter<W> {
    to: W,
    /// The one that wrote last is last.
    runs: Vec<(RunInfo, BlockWriter<Vec<u8>>)>,
}

impl<W: Write> MultiRunWriter<W> {
    /// Writes nothing yet.
    pub fn new(to: W) -> Self {
        Self { to, runs: Vec::new() }
    }

    /// Writes a run's next block.
    pub fn write(&mut self, run: &RunInfo, block: &Block) -> io::Result<()> {
        // The end of one run is not the end of the file.
        if block.header().kind == BlockKind::END {
            return Ok(());
        }
        match self.runs.iter().rposition(|(known, _)| known == run) {
            None => self.runs.push((run.clone(), BlockWriter::new(Vec::new(), run)?)),
            Some(index) if index + 1 == self.runs.len() => {}
            Some(index) => {
                self.runs[index].1.write(&Block::json(Header::of(BlockKind::RUN), run).map_err(io::Error::other)?)?;
                self.runs[index..].rotate_left(1);
            }
        }
        let Some((_, writer)) = self.runs.last_mut() else { return Ok(()) };
        writer.write(block)?;
        self.to.write_all(&std::mem::take(writer.get_mut()))
    }

    /// How many runs it has had.
    pub fn run_count(&self) -> usize {
        self.runs.len()
    }

    /// Marks the trace as properly closed, unless it is empty.
    pub fn finish(mut self) -> io::Result<W> {
        if let Some((_, writer)) = self.runs.pop() {
            self.to.write_all(&writer.finish()?)?;
        }
        self.to.flush().map(|()| self.to)
    }
}
