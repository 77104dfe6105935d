//! A thread that writes blocks to one file or viewer, so that it alone waits when that is slow.

use std::io::{self, Write};
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicUsize};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use crossbeam_channel::{Receiver, Sender, bounded};

use super::ring::begins_segment;
use crate::history::History;
use crate::{Error, spawn};
use statescope_trace::format::Block;

/// How far behind an outlet may fall before it loses blocks.
const BEHIND_BYTES: usize = 8 << 20;
const BEHIND_BATCHES: usize = 2048;
const NAP: Duration = Duration::from_millis(1);

/// The worker's end of such a thread.
pub(crate) struct Outlet {
    batches: Sender<Vec<Block>>,
    backlog: Arc<Backlog>,
}

/// What an outlet has yet to write.
#[derive(Debug, Default)]
pub(crate) struct Backlog {
    bytes: AtomicUsize,
    /// Blocks were dropped, so the rest of their segment is of no use.
    skipping: AtomicBool,
    ended: AtomicBool,
    /// When the write that is under way began.
    writing: Mutex<Option<Instant>>,
}

impl Outlet {
    /// Writes `history` and then all that it is sent. `ended` hears how that went.
    pub fn open(
        name: &str,
        out: impl Write + Send + 'static,
        history: History,
        ended: impl FnOnce(io::Result<()>) + Send + 'static,
    ) -> Result<Self, Error> {
        let (batches, to_write) = bounded(BEHIND_BATCHES);
        // One byte stands for the history.
        let backlog = Arc::new(Backlog { bytes: AtomicUsize::new(1), ..Backlog::default() });
        let out = Timed { out, backlog: Arc::clone(&backlog) };
        spawn(name, move || {
            let backlog = Arc::clone(&out.backlog);
            ended(write_all(out, history, &to_write, &backlog));
            backlog.ended.store(true, Relaxed);
        })?;
        Ok(Self { batches, backlog })
    }

    pub fn backlog(&self) -> Arc<Backlog> {
        Arc::clone(&self.backlog)
    }

    pub fn has_ended(&self) -> bool {
        self.backlog.ended.load(Relaxed)
    }

    /// Whether it has caught up after losing blocks, and needs a keyframe to go on from.
    pub fn awaits_segment(&self) -> bool {
        self.backlog.skipping.load(Relaxed) && self.backlog.bytes.load(Relaxed) == 0
    }

    /// Waits until another batch fits.
    pub fn wait_for_room(&self) {
        while self.is_full() && !self.has_ended() {
            std::thread::sleep(NAP);
        }
    }

    /// Sends a data block and its charts. Returns true if they are the first of a stretch that has to be dropped.
    pub fn send_data(&self, batch: &[Block]) -> bool {
        let was_skipping = self.backlog.skipping.load(Relaxed);
        let skipping = was_skipping && !begins_segment(batch) || !self.send(batch);
        self.backlog.skipping.store(skipping, Relaxed);
        skipping && !was_skipping
    }

    /// Returns whether there was room.
    pub fn send(&self, batch: &[Block]) -> bool {
        let has_room = !self.is_full();
        if has_room {
            self.backlog.bytes.fetch_add(footprint(batch), Relaxed);
            _ = self.batches.try_send(batch.to_vec());
        }
        has_room
    }

    /// Lets the thread write what it has and end the trace.
    pub fn close(self) -> Arc<Backlog> {
        // This byte stands for the end.
        self.backlog.bytes.fetch_add(1, Relaxed);
        self.backlog
    }

    fn is_full(&self) -> bool {
        self.batches.is_full() || self.backlog.bytes.load(Relaxed) >= BEHIND_BYTES
    }
}

impl Backlog {
    /// Waits until all is written, or writing has failed. Returns false if it gives up first:
    /// at the deadline, or once a single write has taken longer than `stall`.
    pub fn wait(&self, stall: Duration, deadline: Option<Instant>) -> bool {
        while self.bytes.load(Relaxed) > 0 && !self.ended.load(Relaxed) {
            let writing = *self.writing.lock().unwrap_or_else(PoisonError::into_inner);
            if writing.is_some_and(|since| since.elapsed() > stall) || deadline.is_some_and(|at| Instant::now() > at) {
                return false;
            }
            std::thread::sleep(NAP);
        }
        true
    }
}

fn write_all(out: impl Write, history: History, batches: &Receiver<Vec<Block>>, backlog: &Backlog) -> io::Result<()> {
    let (mut writer, mut written) = (history.begin(out)?, 1);
    loop {
        writer.get_mut().flush()?;
        backlog.bytes.fetch_sub(written, Relaxed);
        let Ok(batch) = batches.recv() else { break };
        batch.iter().try_for_each(|block| writer.write(block))?;
        written = footprint(&batch);
    }
    // No later block would show a reader that the last ones are missing, so the trace must look cut.
    if backlog.skipping.load(Relaxed) { Ok(()) } else { writer.finish().map(drop) }
}

fn footprint(batch: &[Block]) -> usize {
    batch.iter().map(Block::footprint).sum()
}

/// Shows others how long a write has taken so far.
struct Timed<W> {
    out: W,
    backlog: Arc<Backlog>,
}

impl<W> Timed<W> {
    fn timed<T>(&mut self, write: impl FnOnce(&mut W) -> T) -> T {
        let mark = |since| *self.backlog.writing.lock().unwrap_or_else(PoisonError::into_inner) = since;
        mark(Some(Instant::now()));
        let result = write(&mut self.out);
        mark(None);
        result
    }
}

impl<W: Write> Write for Timed<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.timed(|out| out.write(bytes))
    }

    fn flush(&mut self) -> io::Result<()> {
        self.timed(W::flush)
    }
}
