//! Recognises, by their contents, the files that Statescope could make again.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use statescope_trace::format::{BlockKind, Chunk, RunInfo, Splitter};

use crate::{chrome, svg};

/// Enough for the first line or block of any such file.
const HEAD_BYTES: u64 = 64 << 10;

/// Whether it is one of our pictures, unedited; one of our exports; or a simulated run. An unreadable file is not.
pub(crate) fn is_reproducible(path: &Path) -> bool {
    recognise(path).unwrap_or(false)
}

fn recognise(path: &Path) -> io::Result<bool> {
    let (file, mut head) = (File::open(path)?, Vec::new());
    (&file).take(HEAD_BYTES).read_to_end(&mut head)?;
    #[cfg(feature = "parquet")]
    if crate::parquet::is_export(&head, &file) {
        return Ok(true);
    }
    Ok(head.starts_with(chrome::PREFIX.as_bytes())
        || is_simulated_binary(&head)
        || is_simulated_text(&head)
        || head.starts_with(b"<svg ") && svg::is_unedited(&std::fs::read_to_string(path)?))
}

fn is_simulated_binary(head: &[u8]) -> bool {
    let mut splitter = Splitter::default();
    splitter.feed(head);
    let Ok(Some(Chunk::Block(first))) = splitter.next_chunk() else { return false };
    first.header().kind == BlockKind::RUN && first.parse::<RunInfo>().is_ok_and(|run| run.simulated)
}

fn is_simulated_text(head: &[u8]) -> bool {
    let first_line = head.split(|&byte| byte == b'\n').next().unwrap_or_default();
    serde_json::from_slice::<serde_json::Value>(first_line)
        .is_ok_and(|header| header["statescope"].is_u64() && header["simulated"] == true)
}
