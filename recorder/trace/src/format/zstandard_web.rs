//! Zstandard frames, by a library in Rust, so that a build for the web needs no C compiler.

use std::io;

use ruzstd::decoding::FrameDecoder;
use ruzstd::encoding::{CompressionLevel, compress_to_vec};

pub(super) fn compress(payload: &[u8]) -> io::Result<Vec<u8>> {
    Ok(compress_to_vec(payload, CompressionLevel::Fastest))
}

/// Fails if the payload is longer than `limit`.
pub(super) fn decompress(frame: &[u8], limit: usize) -> io::Result<Vec<u8>> {
    let mut payload = Vec::with_capacity(limit);
    FrameDecoder::new().decode_all_to_vec(frame, &mut payload).map_err(io::Error::other)?;
    Ok(payload)
}
