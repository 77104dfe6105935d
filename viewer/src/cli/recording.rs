//! The file that `connect` and `listen` record to. Blocks go there as they come, so it survives any end of the process.

use std::fs::File;
use std::path::Path;

use anyhow::{Context, ensure};
use statescope_analysis::Trace;

use statescope_export as export;

/// Fails if there is something to lose. An empty file, such as `mktemp` makes, is no recording.
pub fn require_new(path: &Path) -> anyhow::Result<()> {
    ensure!(
        !path.metadata().is_ok_and(|file| file.len() > 0),
        "{} exists already, and a recording is never overwritten\nhelp: delete it, or record to another file",
        path.display()
    );
    Ok(())
}

pub fn create(path: &Path) -> anyhow::Result<File> {
    require_new(path)?;
    File::options().append(true).create(true).open(path).with_context(|| cannot_write(path))
}

pub fn cannot_write(path: &Path) -> String {
    format!("cannot write {}", path.display())
}

/// Puts a finished recording in the format that its name asks for. Several runs are merged once here, and not each
/// time that the file is opened.
pub fn finish(path: &Path, runs: usize) -> anyhow::Result<()> {
    match (runs, export::format_of(path)) {
        (1, Ok("sstrace")) | (_, Err(_)) => Ok(()),
        _ => export::save(&Trace::open(path)?, path),
    }
}
