//! The file that a live game is recorded to.

use std::fs::{self, File};
use std::io::{self, Seek, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, ensure};
use same_file::Handle;
use statescope_analysis::Trace;
use statescope_trace::format::MARKER;

use crate::files::{cannot_write, check_overwrite, write_file};
use crate::{Overwrite, ProtectedFile, format_of, save_marked};

/// Blocks are written as they come, so the recording survives any end of the process.
///
/// Until the first write the file holds only a trace's first bytes, which keeps other commands from taking it. If
/// nothing is ever written, dropping this leaves the path as it was found.
#[derive(Debug)]
pub struct RecordingFile {
    path: PathBuf,
    /// None while the path still holds the file that the first write will replace.
    file: Option<File>,
    was_created: bool,
    has_data: bool,
}

impl RecordingFile {
    /// Reserves `path`. No recording can be made again, so without [`Overwrite::Force`] it must be new or empty.
    pub fn create(path: &Path, overwrite: Overwrite) -> anyhow::Result<Self> {
        check_overwrite(path, Overwrite::Force)?;
        let (file, was_created) = reserve(path).with_context(|| cannot_write(path))?;
        ensure!(file.is_some() || overwrite == Overwrite::Force, ProtectedFile { path: path.to_owned() });
        Ok(Self { path: path.to_owned(), file, was_created, has_data: false })
    }

    /// Ends a recording of this many runs, and converts it to the format that its name asks for.
    ///
    /// Several runs are merged here, so that they need not be each time that the file is opened.
    pub fn finish(mut self, runs: usize) -> anyhow::Result<()> {
        let Some(file) = self.file.as_ref().filter(|_| self.has_data) else { return Ok(()) };
        file.sync_all().with_context(|| cannot_write(&self.path))?;
        ensure!(
            self.is_in_place(),
            "{} was moved, deleted or replaced while it was being recorded",
            self.path.display()
        );
        // Some of Windows' file systems cannot replace a file that is open.
        self.file = None;
        match (runs, format_of(&self.path)) {
            (1, Ok("sstrace")) | (_, Err(_)) => Ok(()),
            _ => save_marked(&Trace::open(&self.path)?, &self.path, Overwrite::Force, false),
        }
    }

    /// Whether the path still names the file that this has open.
    fn is_in_place(&self) -> bool {
        let open = self.file.as_ref().and_then(|file| file.try_clone().and_then(Handle::from_file).ok());
        open.is_some_and(|open| Handle::from_path(&self.path).is_ok_and(|named| named == open))
    }
}

/// The file, unless it has contents, and whether it is new.
fn reserve(path: &Path) -> io::Result<(Option<File>, bool)> {
    let (mut file, was_created) = match File::create_new(path) {
        Ok(file) => (file, true),
        Err(error) if error.kind() != io::ErrorKind::AlreadyExists => return Err(error),
        Err(_) if path.metadata()?.len() > 0 => return Ok((None, false)),
        Err(_) => (File::options().write(true).open(path)?, false),
    };
    // Of two commands that start together, only one may find it empty. Not every file system has locks.
    _ = file.lock();
    if file.metadata()?.len() > 0 {
        return Ok((None, false));
    }
    file.write_all(&MARKER)?;
    file.rewind()?;
    _ = file.unlock();
    Ok((Some(file), was_created))
}

impl Write for RecordingFile {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let file = match &mut self.file {
            Some(file) => file,
            None => self.file.insert(write_file(&self.path, Overwrite::Force, |_| Ok(())).map_err(io::Error::other)?),
        };
        self.has_data = true;
        file.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Drop for RecordingFile {
    fn drop(&mut self) {
        let Some(file) = self.file.as_ref().filter(|_| !self.has_data && self.is_in_place()) else { return };
        // Another program may have written to the same file.
        if file.metadata().is_ok_and(|file| file.len() == MARKER.len() as u64) {
            _ = if self.was_created { fs::remove_file(&self.path) } else { file.set_len(0) };
        }
    }
}
