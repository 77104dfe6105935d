//! The run as the worker writes it.

mod output;
mod ring;
mod triggers;

use std::io;
use std::sync::Arc;

use statescope_core::{Nanos, Record};
use statescope_trace::format::{Block, BlockKind, Encoder, RunInfo};
use statescope_trace::{BreakpointWatcher, Engine, Frame, Gap, MachineId, Outline, Replica, Visitor};

use self::output::{Backlog, Output};
use self::ring::Ring;
pub(crate) use self::triggers::Triggers;
use crate::destination::Destination;
use crate::error::{BackgroundErrors, Error};
use crate::files::Dumps;
use crate::history::History;
use crate::pacing::WaitPolicy;
use crate::queue::{MachineSnapshot, Sink};
use crate::stats::Stats;

/// A segment takes about this share of the ring at most, so evicting one leaves most of it.
const SEGMENTS: usize = 16;

/// The encoder, and all that gets its blocks or watches its records.
pub(crate) struct Recording {
    pub triggers: Option<Triggers>,
    /// Only the feature `live` adds any.
    pub viewers: Vec<Viewer>,
    encoder: Encoder,
    run: RunInfo,
    waiting: Arc<WaitPolicy>,
    ring: Ring,
    /// Charts and names that wait for their data block.
    batch: Vec<Block>,
    streams: Vec<Stream>,
    stats: Stats,
    errors: BackgroundErrors,
}

/// One connection of a debugger.
#[cfg(feature = "live")]
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct ViewerId(pub u64);

/// A debugger that gets the trace. Unlike a stream, it is never waited for.
pub(crate) struct Viewer {
    #[cfg(feature = "live")]
    pub id: ViewerId,
    pub output: Output,
    pub watcher: BreakpointWatcher,
}

struct Stream {
    /// What errors call it.
    place: String,
    output: Output,
}

/// A stream's name and what it has yet to write.
pub(crate) type StreamBacklog = (String, Arc<Backlog>);

impl Recording {
    pub fn new(run: RunInfo, ring_bytes: usize, waiting: Arc<WaitPolicy>, errors: BackgroundErrors) -> Self {
        let mut encoder = Encoder::with_segment_limit(ring_bytes / SEGMENTS);
        encoder.frame(Frame(0), Nanos::ZERO);
        let (triggers, viewers, batch, streams, stats) = Default::default();
        Self { triggers, viewers, encoder, run, waiting, ring: Ring::new(ring_bytes), batch, streams, stats, errors }
    }

    #[cfg(feature = "live")]
    pub fn encoder(&self) -> &Encoder {
        &self.encoder
    }

    /// Checks the breakpoints and triggers against the frame as it stands. Doing so again finds only what is new.
    pub fn end_frame(&mut self) {
        self.for_each_watcher(|watcher, encoder| watcher.end_frame(encoder.world()));
        if let Some(reason) = self.triggers.as_mut().and_then(Triggers::take_due) {
            self.note(&format!("dumped on: {reason}"));
            let history = self.history();
            if let Some(triggers) = &self.triggers {
                triggers.dump(history, &self.waiting);
            }
        }
    }

    #[inline]
    fn for_each_watcher(&mut self, visit: impl Fn(&mut BreakpointWatcher, &Encoder)) {
        for watcher in watchers(&mut self.triggers, &mut self.viewers) {
            visit(watcher, &self.encoder);
        }
    }

    /// Closes the block being written and hands it on.
    pub fn flush(&mut self) {
        self.encoder.flush();
        self.deliver();
        let streams = self.streams.iter().map(|stream| &stream.output);
        if streams.chain(self.viewers.iter().map(|viewer| &viewer.output)).any(Output::awaits_segment) {
            self.encoder.cut();
            self.encoder.flush();
            self.deliver();
        }
    }

    /// Hands on the blocks that the encoder has closed.
    pub fn deliver(&mut self) {
        for block in self.encoder.take_blocks() {
            let is_data = block.header().kind == BlockKind::DATA;
            self.batch.push(block);
            if !is_data {
                continue;
            }
            self.ring.push(&self.batch);
            self.streams.retain(|stream| !stream.output.has_ended());
            for Stream { place, output } in &self.streams {
                self.waiting.retry(|| (!output.needs_time()).then_some(()));
                if output.send_data(&self.batch) {
                    let cause = io::Error::new(io::ErrorKind::TimedOut, "it does not keep up, so it has a gap");
                    self.errors.add(Error::Write { place: place.clone(), cause });
                }
            }
            for viewer in &self.viewers {
                viewer.output.send_data(&self.batch);
            }
            self.batch.clear();
        }
        if let Some(error) = self.encoder.take_error() {
            self.errors.add(error.into());
        }
    }

    pub fn history(&mut self) -> History {
        self.flush();
        History { run: self.run.clone(), segments: self.ring.segments() }
    }

    pub fn stats(&self) -> Stats {
        Stats { ring_bytes: self.ring.bytes(), ..self.stats }
    }

    /// Replaces the triggers. It keeps `dumps` for as long as they apply.
    pub fn set_triggers(&mut self, dumps: Arc<Dumps>) -> Result<(), Error> {
        self.triggers = Some(Triggers::start(dumps, self.encoder.world(), self.errors.clone())?);
        Ok(())
    }

    /// Writes the history to what `open` returns, and then all that follows.
    pub fn add_stream<D: Destination>(
        &mut self,
        place: String,
        open: impl FnOnce() -> io::Result<D> + Send + 'static,
    ) -> Result<(), Error> {
        let (errors, failed) = (self.errors.clone(), place.clone());
        let on_end = move |result: io::Result<()>| {
            if let Err(cause) = result {
                errors.add(Error::Write { place: failed, cause });
            }
        };
        let output = Output::start("statescope-file", open, self.history(), on_end)?;
        self.streams.push(Stream { place, output });
        Ok(())
    }

    /// Like [`add_stream`](Self::add_stream), for a debugger's socket.
    #[cfg(feature = "live")]
    pub fn add_viewer(&mut self, id: ViewerId, socket: impl io::Write + Send + 'static) -> Result<(), Error> {
        let run = self.run.clone();
        let open = move || statescope_trace::format::BlockWriter::new(socket, &run);
        let output = Output::start("statescope-send", open, self.history(), drop)?;
        self.viewers.push(Viewer { id, output, watcher: BreakpointWatcher::default() });
        Ok(())
    }

    pub fn is_streaming(&self) -> bool {
        !self.streams.is_empty()
    }

    pub fn flush_streams(&mut self) -> Vec<StreamBacklog> {
        self.flush();
        self.streams.iter().map(|stream| (stream.place.clone(), stream.output.backlog())).collect()
    }

    pub fn close_streams(&mut self, ended_properly: bool) -> Vec<StreamBacklog> {
        self.flush();
        self.streams.drain(..).map(|stream| (stream.place, stream.output.close(ended_properly))).collect()
    }
}

fn watchers<'a>(
    triggers: &'a mut Option<Triggers>,
    viewers: &'a mut [Viewer],
) -> impl Iterator<Item = &'a mut BreakpointWatcher> {
    let of_viewers = viewers.iter_mut().map(|viewer| &mut viewer.watcher);
    triggers.iter_mut().map(|triggers| &mut triggers.watcher).chain(of_viewers)
}

impl Sink for Recording {
    #[inline]
    fn current_frame(&self) -> Frame {
        self.encoder.world().frame
    }

    fn begin_frame(&mut self, frame: Frame, time: Nanos) {
        self.end_frame();
        self.encoder.frame(frame, time);
        self.for_each_watcher(|watcher, _| watcher.begin_frame(frame, time));
        self.deliver();
    }

    fn snapshot(&mut self, id: MachineId, MachineSnapshot { name, chart, snapshot, reason }: MachineSnapshot) {
        self.encoder.snapshot(id, name, &chart, Engine::Native, snapshot, reason);
        self.for_each_watcher(|watcher, encoder| {
            if let Some(machine) = encoder.machine(id) {
                watcher.snapshot(machine, reason);
            }
        });
    }

    #[inline(never)]
    fn records(&mut self, id: MachineId, records: impl Iterator<Item = Record>) {
        let Self { encoder, triggers, viewers, stats, .. } = self;
        let is_watched = triggers.is_some() || !viewers.is_empty();
        let mut watch = |machine: &Replica, record| {
            if BreakpointWatcher::is_relevant(record) {
                watchers(triggers, viewers).for_each(|watcher| watcher.record(machine, record));
            }
        };
        stats.records += encoder.records(id, records, if is_watched { Some(&mut watch) } else { None });
    }

    fn destroyed(&mut self, id: MachineId) {
        self.for_each_watcher(|watcher, encoder| {
            if let Some(machine) = encoder.machine(id) {
                watcher.destroyed(machine);
            }
        });
        self.encoder.destroyed(id);
    }

    fn note(&mut self, text: &str) {
        self.encoder.note(text);
    }

    fn outline(&mut self, outline: &Outline) {
        self.encoder.outline(outline);
    }

    fn gap(&mut self) {
        self.for_each_watcher(|watcher, encoder| {
            for machine in encoder.world().machines() {
                watcher.lost(machine, Gap::Overload);
            }
        });
        self.encoder.gap(Gap::Overload);
        self.stats.gaps += 1;
    }

    fn unknown(&mut self, id: MachineId, name: Arc<str>) {
        self.encoder.unknown(id, name, Gap::Overload);
    }
}
