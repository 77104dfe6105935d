//! Reading users' files.

use std::fmt::Display;
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use statescope_core::file::MAX_BYTES;
use statescope_import::{FileDecoder, InputErrorKind, ReadError};

use super::runs::Runs;
use crate::{Progress, Trace};

/// A file that cannot be used, and why.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{}: {why}", path.display())]
#[non_exhaustive]
pub struct InputError {
    /// Which file.
    pub path: PathBuf,
    /// What is wrong with it, for a program.
    pub kind: InputErrorKind,
    /// What is wrong with it and where, for a person.
    pub why: String,
}

impl InputError {
    /// For `map_err`: a mistake in a file's content.
    pub fn of<E: Display>(path: &Path) -> impl Fn(E) -> Self {
        move |why| Self { path: path.to_owned(), kind: InputErrorKind::Invalid, why: why.to_string() }
    }

    /// For `map_err`: a file that could not be read.
    pub fn reading<E: Into<ReadError>>(path: &Path) -> impl Fn(E) -> Self {
        move |error| {
            let ReadError { kind, message, .. } = error.into();
            Self { path: path.to_owned(), kind, why: message }
        }
    }
}

/// Reads a text file: UTF-8, or whatever its byte-order mark says.
pub fn read_text(path: &Path) -> Result<String, InputError> {
    let error = |kind, why| InputError { path: path.to_owned(), kind, why };
    let mut bytes = Vec::new();
    File::open(path)
        .and_then(|file| file.take(MAX_BYTES as u64 + 1).read_to_end(&mut bytes))
        .map_err(InputError::reading(path))?;
    if bytes.len() > MAX_BYTES {
        return Err(error(InputErrorKind::TooLarge, format!("it is larger than the limit of {} MiB", MAX_BYTES >> 20)));
    }
    match encoding_rs::UTF_8.decode(&bytes) {
        (text, _, false) => Ok(text.into_owned()),
        (text, _, true) if text.contains('\0') => {
            Err(error(InputErrorKind::NotText, "it is not a text file".to_owned()))
        }
        (text, _, true) => {
            let line = 1 + text.lines().take_while(|line| !line.contains(char::REPLACEMENT_CHARACTER)).count();
            Err(error(
                InputErrorKind::NotText,
                format!("line {line}: it is not UTF-8 text\nhelp: save the file as UTF-8"),
            ))
        }
    }
}

impl Trace {
    /// Opens a trace in any format. Of a damaged one it reads all that it can, and says so in its [warnings](Self::warnings).
    pub fn open(path: impl AsRef<Path>) -> Result<Self, InputError> {
        Self::open_watched(path.as_ref(), &Progress::default())
    }

    /// Opens a trace while another thread watches.
    pub fn open_watched(path: &Path, progress: &Progress) -> Result<Self, InputError> {
        let file = File::open(path).map_err(InputError::reading(path))?;
        let length = file.metadata().map_err(InputError::reading(path))?.len();
        Self::read(file, length, progress).map_err(InputError::reading(path))
    }

    /// Reads a trace in any format, recognised by its content. `length` is only for the progress.
    pub fn read(mut from: impl Read + Send, length: u64, progress: &Progress) -> Result<Self, ReadError> {
        const CHUNK: u64 = 256 << 10;
        /// Text is parsed on all cores, which the end of each chunk holds up.
        const TEXT_CHUNK: u64 = 4 << 20;
        let (mut decoder, mut runs, mut read) = (FileDecoder::default(), Runs::default(), 0);
        let mut fill = |chunk: &mut Vec<u8>, most: u64| {
            chunk.clear();
            from.by_ref().take(most).read_to_end(chunk).map_err(ReadError::from)
        };
        let (mut chunk, mut next) = (Vec::new(), Vec::new());
        fill(&mut chunk, CHUNK)?;
        while !chunk.is_empty() && progress.report(read, length) && !decoder.is_other_binary() {
            let (fed, filled) = match decoder.is_text() {
                true => rayon::join(|| decoder.feed(&chunk), || fill(&mut next, TEXT_CHUNK)),
                false => (decoder.feed(&chunk), fill(&mut next, CHUNK)),
            };
            fed.and(filled)?;
            read += chunk.len() as u64;
            decoder.take_chunks().for_each(|piece| runs.add(piece));
            std::mem::swap(&mut chunk, &mut next);
        }
        decoder.end()?;
        decoder.take_chunks().for_each(|piece| runs.add(piece));
        let mut trace = runs.merge();
        decoder.take_warnings().for_each(|warning| trace.warn(warning));
        trace.end_of_input();
        match read {
            _ if !trace.is_empty() => Ok(trace),
            0 => Err(ReadError::new(InputErrorKind::Empty, "the file is empty")),
            _ => Err(decoder.failure()),
        }
    }
}
