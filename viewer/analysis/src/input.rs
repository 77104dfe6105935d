//! Reading users' files.

use std::fmt::Display;
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use statescope_recorder::format::Splitter;

use crate::{Progress, Trace};

/// The most bytes in a chart, a script or an expectation file.
const TEXT_LIMIT: u64 = 64 << 20;

/// A file that cannot be used, and why.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{}: {why}", path.display())]
pub struct InputError {
    /// Which file.
    pub path: PathBuf,
    /// What is wrong with it, and where.
    pub why: String,
}

impl InputError {
    /// For `map_err`: blames a file for an error.
    pub fn of<E: Display>(path: &Path) -> impl Fn(E) -> Self {
        move |why| Self { path: path.to_owned(), why: why.to_string() }
    }
}

/// Reads a text file: UTF-8, or whatever its byte-order mark says.
pub fn read_text(path: &Path) -> Result<String, InputError> {
    let mut bytes = Vec::new();
    File::open(path)
        .and_then(|file| file.take(TEXT_LIMIT + 1).read_to_end(&mut bytes))
        .map_err(InputError::of(path))?;
    if bytes.len() as u64 > TEXT_LIMIT {
        return Err(InputError::of(path)(format!("it is larger than the limit of {} MiB", TEXT_LIMIT >> 20)));
    }
    match encoding_rs::UTF_8.decode(&bytes) {
        (text, _, false) => Ok(text.into_owned()),
        (text, _, true) => {
            let line = 1 + text.lines().take_while(|line| !line.contains(char::REPLACEMENT_CHARACTER)).count();
            Err(InputError::of(path)(format!("line {line}: it is not UTF-8 text\nhelp: save the file as UTF-8")))
        }
    }
}

impl Trace {
    /// Opens a trace. Of a damaged one it reads all that it can, and says so in its [warnings](Self::warnings).
    pub fn open(path: impl AsRef<Path>) -> Result<Self, InputError> {
        Self::open_watched(path.as_ref(), &Progress::default())
    }

    /// Opens a trace while another thread watches.
    pub fn open_watched(path: &Path, progress: &Progress) -> Result<Self, InputError> {
        let file = File::open(path).map_err(InputError::of(path))?;
        let length = file.metadata().map_err(InputError::of(path))?.len();
        Self::read(file, length, progress).map_err(InputError::of(path))
    }

    /// Reads a trace in the binary format. `length` is only for the progress.
    pub fn read(mut from: impl Read, length: u64, progress: &Progress) -> Result<Self, String> {
        const CHUNK: u64 = 1 << 20;
        let (mut trace, mut splitter, mut chunk) = (Self::default(), Splitter::default(), Vec::new());
        let (mut read, mut looks_right) = (0, false);
        while progress.report(read, length) {
            chunk.clear();
            from.by_ref().take(CHUNK).read_to_end(&mut chunk).map_err(|error| error.to_string())?;
            looks_right |= read == 0 && Splitter::recognises(&chunk);
            read += chunk.len() as u64;
            if chunk.is_empty() {
                splitter.end()
            } else {
                splitter.feed(&chunk)
            }
            while let Some(piece) = splitter.next_piece().map_err(|error| error.to_string())? {
                trace.add(piece);
            }
            // Damage at the start is forgiven, but a film is not searched to its end.
            if chunk.is_empty() || !looks_right && trace.is_empty() {
                break;
            }
        }
        trace.end_of_input();
        match (read, looks_right) {
            _ if !trace.is_empty() => Ok(trace),
            (0, _) => Err("the file is empty".to_owned()),
            (_, true) => {
                Err("the trace ends before its first frame; it was cut short, or nothing was recorded".to_owned())
            }
            (_, false) => Err("this is not a Statescope trace".to_owned()),
        }
    }
}
