//! Proof that the recorder created a file where it now lies, and so may delete it.
//!
//! A name is no proof: a tester's dump that was copied into the folder has the same kind of name. So such a file's
//! second block holds a checksum of the path that it was created at.

use std::fs::File;
use std::io::{self, Read, Write};
use std::path::Path;

use statescope_trace::format::{Block, BlockKind, BlockWriter, Chunk, Header, RunInfo, Splitter};

/// Enough for the run's block, with the longest name of a game, and the mark.
const START_BYTES: u64 = 16 << 10;

/// Begins a trace that is marked as created at `path`.
pub(super) fn begin<W: Write>(out: W, run: &RunInfo, path: &Path) -> io::Result<BlockWriter<W>> {
    let mut writer = BlockWriter::new(out, run)?;
    writer.write(&Block::new(mark(path)?, &[]).map_err(io::Error::other)?)?;
    Ok(writer)
}

/// The run in `file`, if that is marked as created at `path`.
pub(super) fn own_run(file: &File, path: &Path) -> Option<RunInfo> {
    let (mut start, mut splitter) = (Vec::new(), Splitter::default());
    file.take(START_BYTES).read_to_end(&mut start).ok()?;
    splitter.feed(&start);
    match (splitter.next_chunk().ok()??, splitter.next_chunk().ok()??) {
        (Chunk::Block(run), Chunk::Block(second)) if *second.header() == mark(path).ok()? => run.parse().ok(),
        _ => None,
    }
}

fn mark(path: &Path) -> io::Result<Header> {
    let folder = path.parent().unwrap_or(path).canonicalize()?;
    let checksum = crc32fast::hash(folder.join(path.file_name().unwrap_or_default()).as_os_str().as_encoded_bytes());
    Ok(Header { number: checksum, ..Header::of(BlockKind::OWNER) })
}
