//! A saved picture ends in a checksum, so that one that somebody has edited is not replaced.

use std::path::Path;

use crate::{Overwrite, save_text};

const SIGNATURE: &str = "<!-- Drawn by Statescope, checksum ";

/// Writes a picture that a later one may replace.
pub fn save_svg(svg: &str, path: &Path, overwrite: Overwrite) -> anyhow::Result<()> {
    save_text(&signed(svg), path, overwrite)
}

pub(crate) fn is_unedited(file: &str) -> bool {
    // Git may have changed the line endings.
    let file = file.replace("\r\n", "\n");
    file.rfind(SIGNATURE).is_some_and(|end| signed(&file[..end]) == file)
}

fn signed(svg: &str) -> String {
    format!("{svg}{SIGNATURE}{:08x} -->\n", crc32fast::hash(svg.as_bytes()))
}
