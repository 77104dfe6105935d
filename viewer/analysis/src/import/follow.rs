use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};

use statescope_trace::format::{BlockKind, Chunk, RunInfo};

use super::outlet::{Gone, Outlet};
use super::{Intake, PAUSE, fingerprint};
use crate::{Feed, FeedEvent};

/// Follows a file of any [format](super) that is still being written, or does not exist yet.
///
/// If the file is truncated or replaced, a new run begins.
pub fn follow(path: impl Into<PathBuf>) -> Feed {
    let (path, (outlet, feed)) = (path.into(), Outlet::new());
    let teller = outlet.clone();
    let thread =
        std::thread::Builder::new().name("statescope follow".into()).spawn(move || keep_following(&path, &outlet));
    if let Err(error) = thread {
        _ = teller.send(FeedEvent::Warning(format!("cannot follow the file: {error}")));
    }
    feed
}

fn keep_following(path: &Path, outlet: &Outlet) -> Result<(), Gone> {
    let name = path.file_name().unwrap_or(path.as_os_str()).to_string_lossy();
    let (mut reading, mut status) = (Reading::default(), outlet.status());
    loop {
        // Opened anew each time, which finds a file that was replaced and never keeps a game from replacing it.
        status.set(match File::open(path).and_then(|file| reading.poll(file)) {
            Ok(Poll::Replaced) => {
                _ = reading.intake.end();
                reading.deliver(outlet)?;
                reading = Reading { starts: reading.starts + 1, ..Reading::default() };
                continue;
            }
            Ok(Poll::More) => {
                reading.deliver(outlet)?;
                continue;
            }
            Ok(Poll::AtEnd) if reading.run.is_none() && reading.position > 0 => {
                format!("following {name}, which has no frame yet")
            }
            Ok(Poll::AtEnd) => format!("following {name}"),
            Err(error) if error.kind() == io::ErrorKind::NotFound => format!("waiting for {name}"),
            Err(error) => format!("cannot read {name}: {error}"),
        })?;
        reading.deliver(outlet)?;
        std::thread::sleep(PAUSE);
    }
}

enum Poll {
    More,
    AtEnd,
    Replaced,
}

/// One pass over a file.
#[derive(Default)]
struct Reading {
    intake: Intake,
    position: u64,
    /// The first and the last bytes that were read. While the file still has them, it is the same.
    ends: [Vec<u8>; 2],
    run: Option<RunInfo>,
    /// How many passes came before.
    starts: u64,
}

impl Reading {
    fn poll(&mut self, mut file: File) -> io::Result<Poll> {
        const CHUNK: u64 = 1 << 20;
        const COMPARED: usize = 1 << 10;
        let mut read = |from, length| {
            let mut bytes = Vec::new();
            file.seek(SeekFrom::Start(from))?;
            file.by_ref().take(length).read_to_end(&mut bytes).map(|_| bytes)
        };
        let [first, last] = &mut self.ends;
        if read(0, first.len() as u64)? != *first
            || read(self.position - last.len() as u64, last.len() as u64)? != *last
        {
            return Ok(Poll::Replaced);
        }
        let bytes = read(self.position, CHUNK)?;
        first.extend(bytes.iter().take(COMPARED - first.len()));
        last.extend(&bytes[bytes.len().saturating_sub(COMPARED)..]);
        last.drain(..last.len().saturating_sub(COMPARED));
        self.position += bytes.len() as u64;
        self.intake.feed(&bytes).map_err(io::Error::other)?;
        if bytes.len() as u64 == CHUNK {
            return Ok(Poll::More);
        }
        self.intake.pause().map(|()| Poll::AtEnd).map_err(io::Error::other)
    }

    fn deliver(&mut self, outlet: &Outlet) -> Result<(), Gone> {
        for piece in self.intake.pieces.drain(..) {
            match piece {
                Chunk::Block(block) if block.header().kind == BlockKind::RUN => {
                    let run: RunInfo = block.parse().unwrap_or_default();
                    // A file that is written again may give the same run.
                    let number = if self.starts == 0 { run.run } else { fingerprint((run.run, self.starts)) };
                    self.run = Some(RunInfo { run: number, ..run });
                }
                Chunk::Block(block) if block.header().kind == BlockKind::END && self.run.is_none() => {}
                Chunk::Block(block) => {
                    outlet.send(FeedEvent::Block(self.run.get_or_insert_default().clone(), block))?
                }
                Chunk::Damage(damage) => {
                    let (start, end) = (damage.bytes.start, damage.bytes.end);
                    outlet.send(FeedEvent::Warning(format!("bytes {start} to {end} are damaged and were skipped")))?;
                }
            }
        }
        self.intake.warnings.drain(..).try_for_each(|warning| outlet.send(FeedEvent::Warning(warning)))
    }
}
