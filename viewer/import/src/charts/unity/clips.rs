//! The lengths of animation clips. A controller gives exit times as fractions of them, and names each by a GUID.

use std::collections::{HashMap, HashSet};
use std::fs::File;
use std::io::{BufRead, BufReader, Read};
use std::path::Path;

use statescope_core::file::MAX_BYTES;
use walkdir::WalkDir;

/// What exit times need of an animation clip.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Clip {
    /// Its length at speed 1.
    pub secs: f64,
    /// Whether it has Loop Time.
    pub loops: bool,
}

/// Clips by their GUID.
pub type Clips = HashMap<String, Clip>;

/// Reads the `.anim` files with these GUIDs, from the `Assets` folder that a controller is in.
///
/// A clip that is not found or not text is left out, as are those inside models.
pub fn project_clips(controller: &Path, guids: &[&str]) -> Clips {
    let controller = std::path::absolute(controller).unwrap_or_default();
    let Some(assets) = controller.ancestors().find(|folder| folder.ends_with("Assets")) else { return Clips::new() };
    let wanted: HashSet<&str> = guids.iter().copied().collect();
    let files = WalkDir::new(assets).into_iter().flatten().filter(|entry| entry.file_type().is_file());
    let metas = files.filter(|entry| entry.file_name().as_encoded_bytes().ends_with(b".anim.meta"));
    let clips = metas.filter_map(|meta| {
        let guid = lines(meta.path()).find_map(|line| Some(line.strip_prefix("guid:")?.trim().to_owned()))?;
        let clip = wanted.contains(guid.as_str()).then(|| read_clip(&meta.path().with_extension("")))??;
        Some((guid, clip))
    });
    clips.take(wanted.len()).collect()
}

fn lines(path: &Path) -> impl Iterator<Item = String> {
    let file = path.is_file().then(|| File::open(path).ok()).flatten();
    file.into_iter().flat_map(|file| BufReader::new(file.take(MAX_BYTES as u64)).lines().map_while(Result::ok))
}

/// Only the settings are read, as the curves around them can run to many megabytes.
fn read_clip(path: &Path) -> Option<Clip> {
    let from_settings = lines(path).skip_while(|line| line.trim() != "m_AnimationClipSettings:").skip(1);
    let settings: Vec<String> = from_settings.take_while(|line| line.starts_with("    ")).collect();
    let number = |key| settings.iter().find_map(|line| line.trim().strip_prefix(key)?.trim().parse::<f64>().ok());
    let secs = number("m_StopTime:")? - number("m_StartTime:")?;
    (secs > 0.0 && secs.is_finite()).then(|| Clip { secs, loops: number("m_LoopTime:") == Some(1.0) })
}
