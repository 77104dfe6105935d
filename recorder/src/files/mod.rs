//! The files that the recorder creates. It overwrites none, and deletes only those that it can show are its own.

mod disk_ring;
mod dumps;
mod ownership;

use std::fs::{self, File};
use std::io::{self, BufWriter};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

pub(crate) use self::disk_ring::DiskRing;
pub(crate) use self::dumps::DumpReason;
pub use self::dumps::Dumps;
use crate::error::Error;

/// Creates a file that does not exist yet.
pub(crate) fn create_new(path: &Path) -> Result<File, Error> {
    File::create_new(path).map_err(|cause| match cause.kind() {
        io::ErrorKind::AlreadyExists => Error::Exists(path.to_owned()),
        _ => Error::writing(path, cause),
    })
}

/// Writes a new file, or leaves none.
pub(crate) fn write_new(path: &Path, write: impl FnOnce(BufWriter<File>) -> io::Result<()>) -> Result<(), Error> {
    write(BufWriter::new(create_new(path)?)).map_err(|cause| {
        _ = fs::remove_file(path);
        Error::writing(path, cause)
    })
}

/// Creates a folder if need be. Returns its absolute path, as the game may change its directory later.
pub(crate) fn create_folder(folder: &Path) -> Result<PathBuf, Error> {
    let created = fs::create_dir_all(folder).and_then(|()| std::path::absolute(folder));
    created.map_err(|cause| Error::writing(folder, cause))
}

/// The time for a file's name.
fn now_micros() -> u128 {
    SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_micros()
}

/// Deletes an old file of the recorder's. One that stays costs only space, so that is no failure of the new one.
fn remove_old(path: &Path) {
    if let Err(error) = fs::remove_file(path)
        && error.kind() != io::ErrorKind::NotFound
    {
        log::warn!("cannot delete {}: {error}", path.display());
    }
}

/// The files in a folder whose names `parse` accepts.
fn list<T>(folder: &Path, parse: impl Fn(&str) -> Option<T>) -> Vec<(T, PathBuf)> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    let files = entries.filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_file()));
    files.filter_map(|entry| Some((parse(entry.file_name().to_str()?)?, entry.path()))).collect()
}
