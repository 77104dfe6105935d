//! Writes the files that the commands and the window save, and converts traces for other programs.

mod chrome;
mod files;
#[cfg(feature = "parquet")]
mod parquet;
mod recording;
mod reproducible;
mod svg;

use std::path::Path;

use anyhow::bail;
use statescope_analysis::Trace;

pub use self::chrome::chrome;
use self::files::write_file;
pub use self::files::{Overwrite, ProtectedFile, check_overwrite, save_bytes, save_text};
#[cfg(feature = "parquet")]
pub use self::parquet::parquet;
pub use self::recording::RecordingFile;
pub use self::svg::save_svg;

/// The extensions that [`save`] knows, each with its format's name.
pub const EXTENSIONS: &[(&str, &str)] = &[
    ("sstrace", "Statescope trace"),
    ("jsonl", "JSON Lines"),
    ("json", "Chrome and Perfetto trace"),
    #[cfg(feature = "parquet")]
    ("parquet", "Parquet"),
];

/// Fails if [`save`] does not know the format of a file of this name. Else returns its extension.
pub fn format_of(path: &Path) -> anyhow::Result<&'static str> {
    let extension = path.extension().unwrap_or_default();
    let known = EXTENSIONS.iter().map(|(known, _)| *known);
    match known.clone().find(|known| extension.eq_ignore_ascii_case(known)) {
        Some(known) => Ok(known),
        None => {
            let known = known.collect::<Vec<_>>().join(", .");
            bail!("cannot tell a format from the name {}\nhelp: end it in one of .{known}", path.display())
        }
    }
}

/// Writes a trace whole or not at all, in the format that the file's extension names.
pub fn save(trace: &Trace, path: &Path, overwrite: Overwrite) -> anyhow::Result<()> {
    save_marked(trace, path, overwrite, true)
}

/// An export that is the only copy of a recording lacks the mark by which a later command may replace it.
fn save_marked(trace: &Trace, path: &Path, overwrite: Overwrite, is_reproducible: bool) -> anyhow::Result<()> {
    let format = format_of(path)?;
    write_file(path, overwrite, |file| {
        match format {
            "jsonl" => trace.write_twin(file)?,
            "json" => {
                std::io::Write::write_all(file, if is_reproducible { b"" } else { b"\n" })?;
                chrome(trace, file)?
            }
            #[cfg(feature = "parquet")]
            "parquet" => self::parquet::write(trace, file, is_reproducible)?,
            _ => _ = trace.write(file)?,
        }
        anyhow::ensure!(!trace.is_cancelled(), "it was cancelled");
        Ok(())
    })?;
    Ok(())
}
