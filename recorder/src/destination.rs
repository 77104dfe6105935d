use std::io::{self, Write};

use statescope_trace::format::{Block, BlockWriter};

/// Where a trace goes as it is recorded: a file, a socket, or the ring on disk.
pub(crate) trait Destination {
    /// Writes and flushes a batch: a data block after the charts and names that came with it, or a message.
    fn write_batch(&mut self, batch: &[Block]) -> io::Result<()>;

    /// Ends the trace. Only one that `is_whole` is marked as closed.
    fn end(self, is_whole: bool) -> io::Result<()>;
}

impl<W: Write> Destination for BlockWriter<W> {
    fn write_batch(&mut self, batch: &[Block]) -> io::Result<()> {
        for block in batch {
            self.write(block)?;
        }
        self.get_mut().flush()
    }

    fn end(self, is_whole: bool) -> io::Result<()> {
        if is_whole { self.finish().map(drop) } else { Ok(()) }
    }
}

/// Whether a reader can start with this batch.
pub(crate) fn begins_segment(batch: &[Block]) -> bool {
    batch.last().is_some_and(|block| block.header().begins_segment())
}
