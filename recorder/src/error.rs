use std::collections::VecDeque;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};
use std::{fmt, io};

use statescope_trace::format::FormatError;

/// Why the recorder could not do something. None of these stops the game or the ring.
#[derive(thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A recording would have been overwritten.
    #[error("{} already exists, and a recording is never overwritten; remove it or choose another name", .0.display())]
    Exists(PathBuf),
    /// A file or a stream could not be written, or not fast enough.
    #[error("cannot write {place}: {cause}")]
    Write {
        /// The path, or `the trace`.
        place: String,
        /// What the system said.
        cause: io::Error,
    },
    /// The socket could not be opened.
    #[error("cannot serve on {addr}: {cause}")]
    Serve {
        /// The address asked for.
        addr: std::net::SocketAddr,
        /// What the system said, or what is unsafe about it.
        cause: io::Error,
    },
    /// A chart file could not be read, built or bound.
    #[error("{}: {cause}", path.display())]
    Chart {
        /// The file.
        path: PathBuf,
        /// What is wrong with it.
        cause: Box<dyn std::error::Error + Send + Sync>,
    },
    /// A block had to be left out.
    #[error("part of the trace was left out: {0}")]
    Format(#[from] FormatError),
    /// The system has no thread to spare.
    #[error("cannot start a thread for the recorder: {0}")]
    Thread(io::Error),
    /// The recorder was closed.
    #[error("the recorder is closed")]
    Closed,
}

/// `unwrap` and `?` in `main` print this, so it reads like the message.
impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl Error {
    pub(crate) fn writing(path: &Path, cause: io::Error) -> Self {
        Self::Write { place: path.display().to_string(), cause }
    }
}

/// What went wrong in the background, until the game asks.
#[derive(Clone, Debug, Default)]
pub(crate) struct BackgroundErrors(Arc<Mutex<VecDeque<Error>>>);

impl BackgroundErrors {
    /// The first few say why; the rest would repeat them.
    const MAX_KEPT: usize = 16;

    pub fn add(&self, error: Error) {
        let mut errors = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if errors.len() < Self::MAX_KEPT {
            errors.push_back(error);
        }
    }

    pub fn take(&self) -> Option<Error> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).pop_front()
    }
}
