//! Zstandard frames, by the reference library.

use std::cell::RefCell;
use std::io;

thread_local! {
    // Setting up a context takes longer than a small block does.
    static COMPRESSOR: RefCell<zstd::bulk::Compressor<'static>> = RefCell::default();
    static DECOMPRESSOR: RefCell<zstd::bulk::Decompressor<'static>> = RefCell::default();
}

pub(super) fn compress(payload: &[u8]) -> io::Result<Vec<u8>> {
    COMPRESSOR.with_borrow_mut(|zstd| zstd.compress(payload))
}

/// Fails if the payload is longer than `limit`.
pub(super) fn decompress(frame: &[u8], limit: usize) -> io::Result<Vec<u8>> {
    DECOMPRESSOR.with_borrow_mut(|zstd| zstd.decompress(frame, limit))
}
