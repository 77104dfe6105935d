//! Writes a file whole or not at all, and decides which existing files may be replaced.

use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, BufWriter, Write};
use std::path::{Path, PathBuf};

use anyhow::Context;

use crate::reproducible::is_reproducible;

/// Which existing file a write may replace.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Overwrite {
    /// Only an empty file, or a picture, export or simulated run that Statescope wrote.
    Reproducible,
    /// Any file. The user has asked for that.
    Force,
}

/// A file was left alone, because replacing it could lose the user's work.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{} exists already, and is not something that this could make again", path.display())]
#[non_exhaustive]
pub struct ProtectedFile {
    /// The file.
    pub path: PathBuf,
}

/// Fails with [`ProtectedFile`] if `path` holds something that may not be replaced.
///
/// [`write_file`] checks this itself. Call it first to refuse before long work.
pub fn check_overwrite(path: &Path, overwrite: Overwrite) -> anyhow::Result<()> {
    let Ok(existing) = path.metadata() else { return Ok(()) };
    anyhow::ensure!(existing.is_file(), "{}: it is a folder or a device", cannot_write(path));
    if overwrite == Overwrite::Force || existing.len() == 0 || is_reproducible(path) {
        Ok(())
    } else {
        Err(ProtectedFile { path: path.to_owned() }.into())
    }
}

/// Writes a file whole or not at all, and returns it. A file that it replaces keeps its permissions.
///
/// A protected file that already has exactly these contents is no error, as nothing would be lost.
pub fn write_file(
    path: &Path,
    overwrite: Overwrite,
    write: impl FnOnce(&mut BufWriter<&File>) -> anyhow::Result<()>,
) -> anyhow::Result<File> {
    check_overwrite(path, Overwrite::Force)?;
    // A symbolic link stays a link, and its target is written.
    let target = path.canonicalize().unwrap_or_else(|_| path.to_owned());
    let fill = || {
        let folder = target.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
        // `File` gives it the permissions of an ordinary new file, and `tempfile` would make it private.
        let temporary = tempfile::Builder::new().make_in(folder, |path| File::create_new(path))?;
        if let Ok(existing) = target.metadata() {
            temporary.as_file().set_permissions(existing.permissions())?;
        }
        let mut buffered = BufWriter::new(temporary.as_file());
        write(&mut buffered)?;
        buffered.into_inner().map_err(|error| error.into_error())?.sync_all()?;
        anyhow::Ok(temporary)
    };
    let temporary = fill().with_context(|| cannot_write(path))?;

    // Checked last, as the file may have appeared while this one was written.
    let persisted = if fs::symlink_metadata(&target).is_err() {
        temporary.persist_noclobber(&target).map_err(|error| error.error)
    } else if let Err(refusal) = check_overwrite(path, overwrite) {
        let is_same = have_same_contents(temporary.path(), &target).unwrap_or(false);
        return if is_same { Ok(File::open(&target)?) } else { Err(refusal) };
    } else {
        // Unlike `persist`, this replaces a file that is open elsewhere on Windows too.
        fs::rename(temporary.path(), &target).map(|()| temporary.into_file())
    };
    persisted.with_context(|| cannot_write(path))
}

/// Writes text with [`write_file`].
pub fn save_text(text: &str, path: &Path, overwrite: Overwrite) -> anyhow::Result<()> {
    save_bytes(text.as_bytes(), path, overwrite)
}

/// Writes a file whole or not at all.
pub fn save_bytes(bytes: &[u8], path: &Path, overwrite: Overwrite) -> anyhow::Result<()> {
    write_file(path, overwrite, |file| Ok(file.write_all(bytes)?)).map(drop)
}

pub(crate) fn cannot_write(path: &Path) -> String {
    format!("cannot write {}", path.display())
}

fn have_same_contents(a: &Path, b: &Path) -> io::Result<bool> {
    let (mut a, mut b) = (BufReader::new(File::open(a)?), BufReader::new(File::open(b)?));
    loop {
        let (left, right) = (a.fill_buf()?, b.fill_buf()?);
        let length = left.len().min(right.len());
        if length == 0 || left[..length] != right[..length] {
            return Ok(left.is_empty() && right.is_empty());
        }
        a.consume(length);
        b.consume(length);
    }
}
