//! Writes the files that the commands and the window save, and converts traces for other programs.

mod chrome;
mod files;
#[cfg(feature = "parquet")]
mod parquet;

use std::path::Path;

use anyhow::bail;
use statescope_analysis::Trace;

pub use self::chrome::chrome;
pub use self::files::write_atomically;
#[cfg(feature = "parquet")]
pub use self::parquet::parquet;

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
pub fn save(trace: &Trace, path: &Path) -> anyhow::Result<()> {
    let format = format_of(path)?;
    write_atomically(path, |file| {
        match format {
            "jsonl" => trace.write_twin(file)?,
            "json" => chrome(trace, file)?,
            #[cfg(feature = "parquet")]
            "parquet" => parquet(trace, file)?,
            _ => _ = trace.write(file)?,
        }
        anyhow::ensure!(!trace.is_cancelled(), "it was cancelled");
        Ok(())
    })
}
