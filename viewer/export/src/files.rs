use std::fs::File;
use std::io::BufWriter;
use std::path::Path;

use anyhow::Context;

/// Writes a file whole or not at all, replacing one that is there.
pub fn write_atomically(
    path: &Path,
    write: impl FnOnce(&mut BufWriter<&File>) -> anyhow::Result<()>,
) -> anyhow::Result<()> {
    let whole = || {
        let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
        // Made with `File`, so that it gets the permissions of any new file and not a temporary one's.
        let temporary = tempfile::Builder::new().make_in(folder, |path| File::create_new(path))?;
        let mut buffered = BufWriter::new(temporary.as_file());
        write(&mut buffered)?;
        buffered.into_inner().map_err(|error| error.into_error())?.sync_all()?;
        temporary.persist(path).map_err(|error| error.error)?;
        anyhow::Ok(())
    };
    whole().with_context(|| format!("cannot write {}", path.display()))
}
