use std::ops::Range;

use super::block::{MARKER, ReadOutcome};
use super::{Block, FormatError, MAX_PAYLOAD};

/// Cuts bytes into blocks, however they are fed, and finds its way back after damage.
#[derive(Debug)]
pub struct Splitter {
    buffer: Vec<u8>,
    /// How much of the buffer has been dealt with.
    used: usize,
    /// Where the buffer starts in the whole stream.
    offset: u64,
    /// Where the bytes that belong to no block began.
    damage: Option<u64>,
    /// The bytes of payloads whose checksums failed.
    bad_bytes: u64,
    limit: usize,
    ended: bool,
}

/// What a [`Splitter`] finds.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Chunk {
    /// A block whose checksums hold.
    Block(Block),
    /// Bytes that belong to no block.
    Damage(Damage),
}

/// A stretch of bytes that could not be read.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Damage {
    /// Where, counted from the start of the stream.
    pub bytes: Range<u64>,
    /// Whether the stream ends in it, as a file that was cut short does.
    pub at_end: bool,
}

impl Default for Splitter {
    fn default() -> Self {
        Self::with_limit(MAX_PAYLOAD)
    }
}

impl Splitter {
    /// A splitter that takes a block with a longer payload than `limit` for damage.
    pub fn with_limit(limit: usize) -> Self {
        Self {
            buffer: Vec::new(),
            used: 0,
            offset: 0,
            damage: None,
            bad_bytes: 0,
            limit: limit.min(MAX_PAYLOAD),
            ended: false,
        }
    }

    /// Changes that limit, for the blocks still to come.
    pub fn set_limit(&mut self, limit: usize) {
        self.limit = limit.min(MAX_PAYLOAD);
    }

    /// Whether a stream that starts with these bytes starts as a trace does.
    pub fn recognises(start: &[u8]) -> bool {
        !start.is_empty() && (start.starts_with(&MARKER) || MARKER.starts_with(start))
    }

    /// Adds the next bytes of the stream.
    pub fn feed(&mut self, bytes: &[u8]) {
        self.offset += self.used as u64;
        self.buffer.drain(..std::mem::take(&mut self.used));
        self.buffer.extend_from_slice(bytes);
    }

    /// Says that no more bytes will come, so that an incomplete block counts as damage.
    pub fn end(&mut self) {
        self.ended = true;
    }

    /// Whether the latest bytes belong to no block. Damage is reported only once it is over.
    pub fn is_lost(&self) -> bool {
        self.damage.is_some()
    }

    /// The next chunk, or none until more is fed. Fails only for a newer format.
    pub fn next_chunk(&mut self) -> Result<Option<Chunk>, FormatError> {
        loop {
            let (rest, here) = (&self.buffer[self.used..], self.offset + self.used as u64);
            let damage = |start, at_end| Chunk::Damage(Damage { bytes: start..here, at_end });
            match Block::read(rest, self.limit)? {
                ReadOutcome::Whole(_) if let Some(start) = self.damage.take() => return Ok(Some(damage(start, false))),
                ReadOutcome::Whole(block) => {
                    self.used += block.bytes().len();
                    return Ok(Some(Chunk::Block(block)));
                }
                ReadOutcome::Incomplete if !self.ended => return Ok(None),
                ReadOutcome::Incomplete if rest.is_empty() => {
                    return Ok(self.damage.take().map(|start| damage(start, true)));
                }
                // A good block may begin inside a torn one. But headers that all claim the same bytes
                // must not have them checked over and over.
                ReadOutcome::BadChecksum { length } if self.bad_bytes > 4 * (here + length as u64) => {
                    self.damage.get_or_insert(here);
                    self.used += length;
                }
                unread => {
                    if let ReadOutcome::BadChecksum { length } = unread {
                        self.bad_bytes += length as u64;
                    }
                    self.damage.get_or_insert(here);
                    self.used += memchr::memchr(MARKER[0], &rest[1..]).map_or(rest.len(), |at| at + 1);
                }
            }
        }
    }
}
