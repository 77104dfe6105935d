use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};

use statescope_trace::format::{BlockKind, Chunk, RunInfo};

use crate::feed::{FeedClosed, FeedSender};
use crate::{FLUSH_INTERVAL, Feed, FeedEvent, FileDecoder, ReadOptions, fingerprint};

/// Follows a file of any format that is still being written, or does not exist yet.
///
/// If the file is truncated or replaced, a new run begins.
pub fn follow(path: impl Into<PathBuf>) -> Feed {
    follow_with(path, ReadOptions::default())
}

/// The same, with charts for its machines or a pattern for its lines.
pub fn follow_with(path: impl Into<PathBuf>, options: ReadOptions) -> Feed {
    let (path, (sender, feed)) = (path.into(), FeedSender::new());
    let error_sender = sender.clone();
    let thread = std::thread::Builder::new()
        .name("statescope follow".into())
        .spawn(move || keep_following(&path, &options, &sender));
    if let Err(error) = thread {
        _ = error_sender.send(FeedEvent::Warning(format!("cannot follow the file: {error}")));
    }
    feed
}

fn keep_following(path: &Path, options: &ReadOptions, sender: &FeedSender) -> Result<(), FeedClosed> {
    let name = path.file_name().unwrap_or(path.as_os_str()).to_string_lossy();
    let new_pass =
        |earlier_passes| FilePass { decoder: FileDecoder::new(options.clone()), earlier_passes, ..FilePass::default() };
    let (mut pass, mut status) = (new_pass(0), sender.status());
    loop {
        // Opened anew each time, which finds a file that was replaced and never keeps a game from replacing it.
        status.set(match File::open(path).and_then(|file| pass.poll(file)) {
            Ok(PollResult::Replaced) => {
                _ = pass.decoder.end();
                pass.deliver(sender)?;
                pass = new_pass(pass.earlier_passes + 1);
                continue;
            }
            Ok(PollResult::More) => {
                pass.deliver(sender)?;
                continue;
            }
            Ok(PollResult::AtEnd) if pass.run.is_none() && pass.position > 0 => {
                format!("following {name}, which has no frame yet")
            }
            Ok(PollResult::AtEnd) if let Some(summary) = pass.decoder.summary() => {
                format!("following {name}: {summary}")
            }
            Ok(PollResult::AtEnd) => format!("following {name}"),
            Err(error) if error.kind() == io::ErrorKind::NotFound => format!("waiting for {name}"),
            Err(error) => format!("cannot read {name}: {error}"),
        })?;
        pass.deliver(sender)?;
        std::thread::sleep(FLUSH_INTERVAL);
    }
}

enum PollResult {
    More,
    AtEnd,
    Replaced,
}

/// One pass over a file.
#[derive(Default)]
struct FilePass {
    decoder: FileDecoder,
    position: u64,
    /// The first and the last bytes that were read. While the file still has them, it is the same.
    ends: [Vec<u8>; 2],
    run: Option<RunInfo>,
    /// How many passes came before.
    earlier_passes: u64,
}

impl FilePass {
    fn poll(&mut self, mut file: File) -> io::Result<PollResult> {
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
            return Ok(PollResult::Replaced);
        }
        let bytes = read(self.position, CHUNK)?;
        first.extend(bytes.iter().take(COMPARED - first.len()));
        last.extend(&bytes[bytes.len().saturating_sub(COMPARED)..]);
        last.drain(..last.len().saturating_sub(COMPARED));
        self.position += bytes.len() as u64;
        self.decoder.feed(&bytes).map_err(io::Error::other)?;
        if bytes.len() as u64 == CHUNK {
            return Ok(PollResult::More);
        }
        self.decoder.pause().map(|()| PollResult::AtEnd).map_err(io::Error::other)
    }

    fn deliver(&mut self, sender: &FeedSender) -> Result<(), FeedClosed> {
        for chunk in self.decoder.take_chunks() {
            match chunk {
                Chunk::Block(block) if block.header().kind == BlockKind::RUN => {
                    let run: RunInfo = block.parse().unwrap_or_default();
                    // A file that is written again may give the same run.
                    let number =
                        if self.earlier_passes == 0 { run.run } else { fingerprint((run.run, self.earlier_passes)) };
                    self.run = Some(RunInfo { run: number, ..run });
                }
                Chunk::Block(block) if block.header().kind == BlockKind::END && self.run.is_none() => {}
                Chunk::Block(block) => {
                    sender.send(FeedEvent::Block(self.run.get_or_insert_default().clone(), block))?
                }
                Chunk::Damage(damage) => {
                    let (start, end) = (damage.bytes.start, damage.bytes.end);
                    sender.send(FeedEvent::Warning(format!("bytes {start} to {end} are damaged and were skipped")))?;
                }
            }
        }
        self.decoder.take_warnings().try_for_each(|warning| sender.send(FeedEvent::Warning(warning)))
    }
}
