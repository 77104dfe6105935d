//! Reading users' files.

use std::fmt::Display;
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use statescope_core::file::MAX_BYTES;
use statescope_import::{ChartJoiner, FileDecoder, InputErrorKind, ReadError, ReadOptions};
use statescope_trace::{Engine, Frame};

use super::missing_detail::first_engines;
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
        Self::open_with(path, &ReadOptions::default(), progress)
    }

    /// Opens another engine's trace with the charts that its machines run, or a log with a pattern.
    pub fn open_with(path: &Path, options: &ReadOptions, progress: &Progress) -> Result<Self, InputError> {
        let file = File::open(path).map_err(InputError::reading(path))?;
        let length = file.metadata().map_err(InputError::reading(path))?.len();
        Self::read_with(file, length, options, progress).map_err(InputError::reading(path))
    }

    /// Reads a trace in any format, recognised by its content. `length` is only for the progress.
    pub fn read(from: impl Read + Send, length: u64, progress: &Progress) -> Result<Self, ReadError> {
        Self::read_with(from, length, &ReadOptions::default(), progress)
    }

    /// The same, with charts or a pattern.
    pub fn read_with(
        mut from: impl Read + Send,
        length: u64,
        options: &ReadOptions,
        progress: &Progress,
    ) -> Result<Self, ReadError> {
        const CHUNK: u64 = 256 << 10;
        /// Text is parsed on all cores, which the end of each chunk holds up.
        const TEXT_CHUNK: u64 = 4 << 20;
        let (mut decoder, mut runs, mut read) = (FileDecoder::new(options.clone()), Runs::default(), 0);
        let mut fill = |chunk: &mut Vec<u8>, most: u64| {
            chunk.clear();
            from.by_ref().take(most).read_to_end(chunk).map_err(ReadError::from)
        };
        let (mut chunk, mut next) = (Vec::new(), Vec::new());
        fill(&mut chunk, CHUNK)?;
        while !chunk.is_empty() && progress.report(read, length) && !decoder.is_other_binary() {
            let (fed, filled) = if decoder.is_text() {
                rayon::join(|| decoder.feed(&chunk), || fill(&mut next, TEXT_CHUNK))
            } else {
                (decoder.feed(&chunk), fill(&mut next, CHUNK))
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
        trace.summary = decoder.summary();
        match read {
            0 => Err(ReadError::new(InputErrorKind::Empty, "the file is empty")),
            _ if trace.is_empty() => Err(decoder.failure()),
            _ if options.charts.is_empty() || decoder.joins_charts() => Ok(trace),
            _ => Ok(trace.joined(options, progress)),
        }
    }

    /// A trace that was recorded from another engine's lines, with charts joined to it.
    fn joined(self, options: &ReadOptions, progress: &Progress) -> Self {
        if first_engines(&self).iter().any(|&engine| engine != Engine::Foreign) {
            self.warn("it has charts of its own, so none is joined to it");
            return self;
        }
        let mut joiner = ChartJoiner::new(self.run.clone(), options.clone());
        self.watched(progress).replay(Frame::ALL, &mut joiner);
        let ((blocks, warnings), mut joined) = (joiner.finish(), Self::new(self.run.clone()));
        blocks.into_iter().for_each(|block| joined.push(block));
        self.warnings().into_iter().chain(warnings).for_each(|warning| joined.warn(warning));
        if self.charts().iter().any(|(_, chart)| !chart.nodes().is_empty()) {
            joined.warn("the status of its behaviour trees is left out once a chart is joined to a recording");
        }
        Self { closed: self.is_closed(), ..joined }
    }
}
