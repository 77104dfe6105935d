use std::io;

/// What is wrong with an input.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum InputErrorKind {
    /// It could not be opened or read.
    Io(io::ErrorKind),
    /// It has no bytes.
    Empty,
    /// It is larger than a stated limit.
    TooLarge,
    /// It should be text, and is binary or in an encoding that is not read.
    NotText,
    /// It is in none of the formats.
    UnknownFormat,
    /// A later release wrote it.
    NewerFormat,
    /// It is a trace, but ends before its first frame.
    NoFrames,
    /// Its content has a mistake, which the message names.
    Invalid,
}

/// Why some bytes gave no trace.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
#[non_exhaustive]
pub struct ReadError {
    /// The cause, for a program.
    pub kind: InputErrorKind,
    /// The cause and its place, for a person.
    pub message: String,
}

impl ReadError {
    /// An error of this kind.
    pub fn new(kind: InputErrorKind, message: impl Into<String>) -> Self {
        Self { kind, message: message.into() }
    }
}

impl From<io::Error> for ReadError {
    fn from(error: io::Error) -> Self {
        Self::new(InputErrorKind::Io(error.kind()), error.to_string())
    }
}
