//! The envelope: a checksummed header and a compressed payload.

use std::sync::Arc;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::zstandard;
use crate::Frame;

/// The format version that this build writes, and the newest that it reads.
pub const VERSION: u16 = 2;
/// The most bytes in a payload, stored or decompressed.
pub const MAX_PAYLOAD: usize = 64 << 20;

/// The first bytes of every block, and so of every trace.
pub const MARKER: [u8; 8] = *b"\x89SSTRC\r\n";
pub(super) const HEADER_LEN: usize = 56;
const CHECKED_LEN: usize = HEADER_LEN - 4;

/// Why a trace, or a part of one, cannot be read or written.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum FormatError {
    /// A later Statescope wrote it.
    #[error("it has trace format {0}, and this build reads up to format {VERSION}; update Statescope")]
    Newer(u16),
    /// A payload is past [`MAX_PAYLOAD`].
    #[error("a block of {0} bytes is past the limit of {MAX_PAYLOAD}")]
    TooLarge(usize),
    /// A block's checksum holds, but its content makes no sense.
    #[error("a block is malformed: {0}")]
    Malformed(String),
}

impl FormatError {
    pub(super) fn malformed(why: impl ToString) -> Self {
        Self::Malformed(why.to_string())
    }
}

/// What a block holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct BlockKind(pub u16);

impl BlockKind {
    /// A [`RunInfo`].
    pub const RUN: Self = Self(0);
    /// A chart.
    pub const CHART: Self = Self(1);
    /// Frames and records.
    pub const DATA: Self = Self(2);
    /// The recording was closed properly.
    pub const END: Self = Self(3);
    /// A message from a game to a viewer.
    pub const STATUS: Self = Self(4);
    /// A message from a viewer to a game.
    pub const COMMAND: Self = Self(5);
    /// Event names and symbols that a chart does not mention, and that turned up in the run.
    pub const NAMES: Self = Self(6);
    /// A checksum of the path at which a recorder created the file, which lets it delete the file later.
    pub const OWNER: Self = Self(7);

    /// Whether it holds a chart or names, which data blocks refer to.
    pub fn is_definition(self) -> bool {
        matches!(self, Self::CHART | Self::NAMES)
    }
}

/// What a trace is of.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct RunInfo {
    /// The game's name.
    pub game: String,
    /// Tells one start of the game from another.
    pub run: u64,
    /// Whether a chart was run without the game, so that this is no record of what the game did.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub simulated: bool,
}

/// What can be known of a block without decompressing it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Header {
    /// What it holds.
    pub kind: BlockKind,
    /// The id of the chart that it defines or adds names to, or a data block's place in its run.
    pub number: u32,
    /// A chart's revision, how many names the chart has with those added, or a data block's place in its segment.
    pub index: u32,
    /// The first frame that its data concerns.
    pub first: Frame,
    /// The last one.
    pub last: Frame,
    /// How many records it holds, without those of snapshots.
    pub records: u32,
}

impl Header {
    /// A header that says only what its block holds.
    pub fn of(kind: BlockKind) -> Self {
        Self { kind, number: 0, index: 0, first: Frame(0), last: Frame(0), records: 0 }
    }

    /// Whether the block begins a segment.
    pub fn begins_segment(&self) -> bool {
        self.kind == BlockKind::DATA && self.index == 0
    }
}

/// One block, as it is stored. Clones share their bytes.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Block {
    header: Header,
    bytes: Arc<[u8]>,
}

impl Block {
    /// Compresses a payload into a block.
    pub fn new(header: Header, payload: &[u8]) -> Result<Self, FormatError> {
        let stored = zstandard::compress(payload).map_err(FormatError::malformed)?;
        if payload.len().max(stored.len()) > MAX_PAYLOAD {
            return Err(FormatError::TooLarge(payload.len()));
        }
        let mut bytes = Vec::with_capacity(HEADER_LEN + stored.len());
        bytes.extend(MARKER);
        bytes.extend([VERSION, header.kind.0].map(u16::to_le_bytes).as_flattened());
        let words = [stored.len() as u32, payload.len() as u32, crc32fast::hash(&stored), header.number, header.index];
        bytes.extend(words.map(u32::to_le_bytes).as_flattened());
        bytes.extend([header.first.0, header.last.0].map(u64::to_le_bytes).as_flattened());
        bytes.extend(header.records.to_le_bytes());
        bytes.extend(crc32fast::hash(&bytes).to_le_bytes());
        bytes.extend(stored);
        Ok(Self { header, bytes: bytes.into() })
    }

    /// The same block, marked as written in another format version. For tests of readers.
    #[doc(hidden)]
    pub fn with_version(&self, version: u16) -> Self {
        let mut bytes = self.bytes.to_vec();
        bytes[8..10].copy_from_slice(&version.to_le_bytes());
        let checksum = crc32fast::hash(&bytes[..CHECKED_LEN]);
        bytes[CHECKED_LEN..HEADER_LEN].copy_from_slice(&checksum.to_le_bytes());
        Self { header: self.header, bytes: bytes.into() }
    }

    /// A block whose payload is JSON.
    pub fn json(header: Header, value: &impl Serialize) -> Result<Self, FormatError> {
        Self::new(header, &serde_json::to_vec(value).map_err(FormatError::malformed)?)
    }

    /// What can be known without decompressing.
    pub fn header(&self) -> &Header {
        &self.header
    }

    /// The format version that it was written in.
    pub fn version(&self) -> u16 {
        field(&self.bytes, 8, u16::from_le_bytes)
    }

    /// The header and the stored payload.
    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    /// The memory that keeping it takes.
    pub fn footprint(&self) -> usize {
        size_of::<Self>() + 2 * size_of::<usize>() + self.bytes.len()
    }

    /// The length of the payload once decompressed.
    pub fn payload_len(&self) -> usize {
        field(&self.bytes, 16, u32::from_le_bytes) as usize
    }

    /// Decompresses the payload, to no more than the length that the header gives.
    pub fn payload(&self) -> Result<Vec<u8>, FormatError> {
        zstandard::decompress(&self.bytes[HEADER_LEN..], self.payload_len()).map_err(FormatError::malformed)
    }

    /// Reads a payload that is JSON.
    pub fn parse<T: DeserializeOwned>(&self) -> Result<T, FormatError> {
        serde_json::from_slice(&self.payload()?).map_err(FormatError::malformed)
    }

    /// Reads the block at the start of `bytes`, if its payload is at most `limit` long.
    pub(super) fn read(bytes: &[u8], limit: usize) -> Result<ReadOutcome, FormatError> {
        if !MARKER.starts_with(&bytes[..bytes.len().min(MARKER.len())]) {
            return Ok(ReadOutcome::Garbage);
        }
        if bytes.len() < HEADER_LEN {
            return Ok(ReadOutcome::Incomplete);
        }
        let word = |at| field(bytes, at, u32::from_le_bytes);
        if crc32fast::hash(&bytes[..CHECKED_LEN]) != word(CHECKED_LEN) {
            return Ok(ReadOutcome::Garbage);
        }
        match field(bytes, 8, u16::from_le_bytes) {
            version if version > VERSION => return Err(FormatError::Newer(version)),
            _ if word(12).max(word(16)) as usize > limit => return Ok(ReadOutcome::Garbage),
            _ => {}
        }
        let Some(whole) = bytes.get(..HEADER_LEN + word(12) as usize) else { return Ok(ReadOutcome::Incomplete) };
        if crc32fast::hash(&whole[HEADER_LEN..]) != word(20) {
            return Ok(ReadOutcome::BadChecksum { length: whole.len() });
        }
        let frame = |at| Frame(field(bytes, at, u64::from_le_bytes));
        let kind = BlockKind(field(bytes, 10, u16::from_le_bytes));
        let header =
            Header { kind, number: word(24), index: word(28), first: frame(32), last: frame(40), records: word(48) };
        Ok(ReadOutcome::Whole(Self { header, bytes: whole.into() }))
    }
}

pub(super) enum ReadOutcome {
    Whole(Block),
    Incomplete,
    /// The header holds, but not the payload that it claims.
    BadChecksum {
        length: usize,
    },
    Garbage,
}

fn field<T, const N: usize>(header: &[u8], at: usize, from_bytes: fn([u8; N]) -> T) -> T {
    from_bytes(std::array::from_fn(|offset| header[at + offset]))
}
