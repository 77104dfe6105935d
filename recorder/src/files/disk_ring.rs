//! A run's latest history in a file of bounded size, which is a valid trace whenever the process dies.
//!
//! Blocks are only ever appended. Once the file holds a third of the limit, each block also goes to a spare file.
//! When the two together reach the limit, the spare is renamed over the file, and a new spare is begun.

use std::cmp::Reverse;
use std::fs::{self, File, TryLockError};
use std::io::{self, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};

use statescope_trace::format::{Block, BlockKind, BlockWriter, Chunk, RunInfo, Splitter};

use super::{create_folder, create_new, list, now_micros, ownership, remove_old};
use crate::destination::{Destination, begins_segment};
use crate::error::Error;

const PREFIX: &str = "run-";
const EXTENSION: &str = ".sstrace";
const SPARE_SUFFIX: &str = ".next";
/// How many earlier runs are kept that did not close their recording, and how many that did.
const KEPT_CRASHED_RUNS: usize = 5;
const KEPT_CLOSED_RUNS: usize = 1;
/// Enough for the block that ends a trace.
const END_BYTES: u64 = 128;

pub(crate) struct DiskRing {
    path: PathBuf,
    run: RunInfo,
    /// For both files together.
    limit: u64,
    file: BlockWriter<File>,
    /// Locked, which shows other processes that the run is going on. A lock on the file itself would keep
    /// viewers out on Windows.
    spare: BlockWriter<File>,
    is_spare_in_use: bool,
}

impl DiskRing {
    /// Begins a new file in `folder`, and deletes those of the oldest runs.
    pub fn create(folder: &Path, run: RunInfo, limit: u64) -> Result<Self, Error> {
        let folder = create_folder(folder)?;
        prune(&folder);
        let path = folder.join(format!("{PREFIX}{}{EXTENSION}", now_micros()));
        let file = create_new(&path)?;
        match ownership::begin(file, &run, &path).and_then(|file| Ok((file, create_spare(&path, &run)?))) {
            Ok((file, spare)) => Ok(Self { path, run, limit, file, spare, is_spare_in_use: false }),
            Err(cause) => {
                _ = fs::remove_file(&path);
                Err(Error::writing(&path, cause))
            }
        }
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    fn rotate(&mut self) -> io::Result<()> {
        // Some of Windows' file systems, and Wine, cannot replace a file that is open. This closes it.
        *self.file.get_mut() = self.spare.get_mut().try_clone()?;
        fs::rename(spare_path(&self.path), &self.path)?;
        _ = self.spare.get_mut().unlock();
        self.file = std::mem::replace(&mut self.spare, create_spare(&self.path, &self.run)?);
        self.is_spare_in_use = false;
        Ok(())
    }
}

impl Destination for DiskRing {
    fn write_batch(&mut self, batch: &[Block]) -> io::Result<()> {
        // A file holds charts and names twice.
        let bytes = |block: &Block| (block.bytes().len() << u8::from(block.header().kind.is_definition())) as u64;
        let needed = 2 * batch.iter().map(bytes).sum::<u64>() + END_BYTES;
        if self.is_spare_in_use && length(&mut self.file)? + length(&mut self.spare)? + needed > self.limit {
            self.rotate()?;
        }
        self.is_spare_in_use |= begins_segment(batch) && length(&mut self.file)? >= self.limit / 3;
        self.file.write_batch(batch)?;
        if self.is_spare_in_use { self.spare.write_batch(batch) } else { Ok(()) }
    }

    fn end(self, is_whole: bool) -> io::Result<()> {
        drop(self.spare);
        remove_old(&spare_path(&self.path));
        self.file.end(is_whole)
    }
}

fn length(file: &mut BlockWriter<File>) -> io::Result<u64> {
    file.get_mut().stream_position()
}

fn spare_path(path: &Path) -> PathBuf {
    let mut spare = path.as_os_str().to_owned();
    spare.push(SPARE_SUFFIX);
    spare.into()
}

fn create_spare(path: &Path, run: &RunInfo) -> io::Result<BlockWriter<File>> {
    let spare = File::create_new(spare_path(path))?;
    // Without locks, as on some network drives, recording still works. Nobody locks a file before it has its mark.
    _ = spare.try_lock();
    ownership::begin(spare, run, path)
}

/// Deletes the spares of runs that have ended, and the oldest of those runs. Closed runs never push out a crash.
fn prune(folder: &Path) {
    let time = |name: &str| name.strip_prefix(PREFIX)?.strip_suffix(EXTENSION)?.parse::<u128>().ok();
    let mut running = Vec::new();
    for (time, spare) in list(folder, |name| time(name.strip_suffix(SPARE_SUFFIX)?)) {
        let Ok(file) = File::open(&spare) else { continue };
        let is_own = ownership::own_run(&file, &spare.with_extension("")).is_some();
        // Windows refuses to read a locked file, so one that seems foreign may be in use too.
        match is_own.then(|| file.try_lock_shared()) {
            None | Some(Err(TryLockError::WouldBlock)) => running.push(time),
            Some(_) => remove_old(&spare),
        }
    }
    let mut runs = list(folder, |name| time(name).filter(|time| !running.contains(time)));
    runs.sort_by_key(|(time, _)| Reverse(*time));
    let (mut crashed_left, mut closed_left) = (KEPT_CRASHED_RUNS, KEPT_CLOSED_RUNS);
    for (_, path) in runs {
        let Some(file) = File::open(&path).ok().filter(|file| ownership::own_run(file, &path).is_some()) else {
            continue;
        };
        let left = if is_closed(file).unwrap_or(false) { &mut closed_left } else { &mut crashed_left };
        match left.checked_sub(1) {
            Some(fewer) => *left = fewer,
            None => remove_old(&path),
        }
    }
}

fn is_closed(mut file: File) -> io::Result<bool> {
    let (mut end, mut splitter) = (Vec::new(), Splitter::default());
    file.seek(SeekFrom::End(-(END_BYTES as i64)))?;
    file.read_to_end(&mut end)?;
    splitter.feed(&end);
    splitter.end();
    let last = std::iter::from_fn(|| splitter.next_chunk().ok()?).last();
    Ok(matches!(last, Some(Chunk::Block(block)) if block.header().kind == BlockKind::END))
}
