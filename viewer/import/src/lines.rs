//! Splits bytes into lines, and parses many lines in parallel.

use encoding_rs::{Decoder, UTF_8};
use rayon::prelude::*;

/// What [`LineSplitter`] finds.
pub(crate) enum Piece<'a> {
    /// One or more lines, each with its line break.
    Whole(&'a str),
    /// One line that is past the limit.
    TooLong(usize),
}

/// Cuts a stream into lines, however it is fed. It is UTF-8, or whatever its byte-order mark says.
pub(crate) struct LineSplitter {
    decoder: Decoder,
    /// The line that has not ended yet.
    text: String,
    limit: usize,
    skipping: bool,
}

impl LineSplitter {
    pub fn new(limit: usize) -> Self {
        Self { decoder: UTF_8.new_decoder(), text: String::new(), limit, skipping: false }
    }

    pub fn feed(&mut self, bytes: &[u8], mut found: impl FnMut(Piece<'_>)) {
        let searched = self.text.len();
        self.text.reserve(self.decoder.max_utf8_buffer_length(bytes.len()).unwrap_or_default());
        _ = self.decoder.decode_to_string(bytes, &mut self.text, false);

        let first_end = self.text[searched..].find('\n').map(|at| searched + at + 1);
        if self.skipping || first_end.unwrap_or(self.text.len()) > self.limit {
            if !self.skipping {
                found(Piece::TooLong(self.limit));
            }
            self.skipping = first_end.is_none();
            self.text.drain(..first_end.unwrap_or(self.text.len()));
        }
        if let Some(end) = first_end.and_then(|_| self.text.rfind('\n')) {
            found(Piece::Whole(&self.text[..=end]));
            self.text.drain(..=end);
        }
    }

    pub fn is_utf16(&self) -> bool {
        self.decoder.encoding() != UTF_8
    }

    /// What follows the last line break.
    pub fn rest(&self) -> &str {
        &self.text
    }

    pub fn take_rest(&mut self) -> String {
        std::mem::take(&mut self.text)
    }
}

/// The lines of a text, without their line breaks, the space around them, or the byte-order marks of joined files.
pub(crate) fn split(text: &str) -> impl Iterator<Item = &str> {
    let mut start = 0;
    let unfinished = (!text.is_empty() && !text.ends_with('\n')).then_some(text.len());
    memchr::memchr_iter(b'\n', text.as_bytes()).chain(unfinished).map(move |end| {
        let line = text[std::mem::replace(&mut start, end + 1)..end].trim_ascii();
        let line = line.strip_prefix('\u{feff}').unwrap_or(line);
        // So that a JSON list with one object a line reads too.
        match line.as_bytes() {
            [b'[' | b']'] => "",
            [.., b'}', b','] => &line[..line.len() - 1],
            _ => line,
        }
    })
}

/// Parses pieces of whole lines on other threads, while those before are applied in order.
pub(crate) fn pipeline<'a, T: Send>(
    text: &'a str,
    parse: impl Fn(&'a str) -> T + Sync,
    mut apply: impl FnMut(T) + Send,
) {
    // Large enough that the threads seldom wait for each other, as waking one is slow.
    const PIECE: usize = 32 << 10;
    const AT_ONCE: usize = 32;
    if text.len() <= 4 * PIECE {
        return apply(parse(text));
    }
    let (mut pieces, mut rest) = (Vec::new(), text);
    while !rest.is_empty() {
        let end = rest.as_bytes().get(PIECE..).and_then(|tail| memchr::memchr(b'\n', tail));
        let piece;
        (piece, rest) = rest.split_at(end.map_or(rest.len(), |end| PIECE + end + 1));
        pieces.push(piece);
    }
    rayon::scope(|_| {
        let mut parsed: Vec<T> = Vec::new();
        for batch in pieces.chunks(AT_ONCE).chain([&[][..]]) {
            let next = || batch.par_iter().map(|piece| parse(piece)).collect();
            (_, parsed) = rayon::join(|| parsed.into_iter().for_each(&mut apply), next);
        }
    });
}

/// Parses the lines that are not blank on all cores, and applies them in order. `number` counts the lines.
pub(crate) fn each_parsed<'a, T: Send>(
    text: &'a str,
    number: &mut u64,
    parse: impl Fn(&'a str) -> T + Sync,
    mut apply: impl FnMut(u64, &'a str, &mut T) + Send,
) {
    // A parsed line is large, so it is written once and then lent, and not moved.
    let piece = |text: &'a str| {
        let mut lines = Vec::with_capacity(memchr::memchr_iter(b'\n', text.as_bytes()).count() + 1);
        lines.extend(split(text).map(|line| (line, (!line.is_empty()).then(|| parse(line)))));
        lines
    };
    pipeline(text, piece, |mut lines| {
        for (line, parsed) in &mut lines {
            *number += 1;
            if let Some(parsed) = parsed {
                apply(*number, line, parsed);
            }
        }
    });
}
