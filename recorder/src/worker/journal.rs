use std::io::{self, Write};

use std::sync::Arc;

use statescope_core::{Chart, Nanos, Record, Snapshot};

use super::outlet::{Backlog, Outlet};
use super::ring::Ring;
use crate::dumps::Triggers;
use crate::error::Errors;
use crate::history::History;
use crate::{Error, Options, Stats};
use statescope_trace::format::{Block, BlockKind, Encoder, RunInfo};
use statescope_trace::{BreakpointWatcher, Engine, Frame, Gap, MachineId, Visitor};

/// A segment takes about this share of the ring at most, so evicting one leaves most of it.
const SEGMENTS: usize = 16;

/// The run as it is written: the encoder, and all that gets its blocks or watches its records.
pub(crate) struct Journal {
    pub encoder: Encoder,
    pub triggers: Option<Triggers>,
    #[cfg(feature = "live")]
    pub viewers: Vec<crate::live::Viewer>,
    run: RunInfo,
    lossless: bool,
    ring: Ring,
    /// Charts that wait for their data block.
    batch: Vec<Block>,
    streams: Vec<Stream>,
    stats: Stats,
    errors: Errors,
}

struct Stream {
    place: String,
    outlet: Outlet,
}

/// A stream's name and what it has yet to write.
pub(crate) type Unwritten = (String, Arc<Backlog>);

impl Journal {
    pub fn new(options: &Options, run: RunInfo, errors: Errors) -> Self {
        let mut encoder = Encoder::with_segment_limit(options.ring_bytes / SEGMENTS);
        encoder.frame(Frame(0), Nanos::ZERO);
        Self {
            encoder,
            triggers: None,
            #[cfg(feature = "live")]
            viewers: Vec::new(),
            run,
            lossless: options.lossless,
            ring: Ring::new(options.ring_bytes),
            batch: Vec::new(),

            streams: Vec::new(),
            stats: Stats::default(),
            errors,
        }
    }

    #[inline]
    pub fn now(&self) -> Frame {
        self.encoder.world().frame
    }

    pub fn frame(&mut self, frame: Frame, time: Nanos) {
        self.end_frame();
        self.encoder.frame(frame, time);
        self.tell(|watch, _| watch.begin_frame(frame, time));
        self.deliver();
    }

    /// Judges the frame as it stands. Doing so again finds only what has happened since.
    pub fn end_frame(&mut self) {
        self.tell(|watch, encoder| watch.end_frame(encoder.world()));
        if let Some(reason) = self.triggers.as_mut().and_then(Triggers::due) {
            self.note(&format!("dumped on: {reason}"));
            let history = self.history();
            self.triggers.iter().for_each(|triggers| triggers.dump(history.clone(), self.lossless));
        }
    }

    pub fn snapshot(
        &mut self,
        id: MachineId,
        name: Arc<str>,
        chart: &Arc<Chart>,
        snapshot: Snapshot,
        reason: statescope_trace::SnapshotReason,
    ) {
        self.encoder.snapshot(id, name, chart, Engine::Native, snapshot, reason);
    }

    #[inline]
    pub fn record(&mut self, id: MachineId, record: Record) {
        if BreakpointWatcher::is_relevant(record) {
            self.tell(|watch, encoder| {
                encoder.machine(id).into_iter().for_each(|machine| watch.record(machine, record))
            });
        }
        self.stats.records += u64::from(self.encoder.record(id, record));
    }

    pub fn destroyed(&mut self, id: MachineId) {
        self.tell(|watch, encoder| encoder.machine(id).into_iter().for_each(|machine| watch.destroyed(machine)));
        self.encoder.destroyed(id);
    }

    pub fn note(&mut self, text: &str) {
        self.encoder.note(text);
    }

    pub fn gap(&mut self) {
        self.tell(|watch, encoder| encoder.world().machines().for_each(|machine| watch.lost(machine, Gap::Overload)));
        self.encoder.gap(Gap::Overload);
        self.stats.gaps += 1;
    }

    #[inline]
    fn tell(&mut self, tell: impl Fn(&mut BreakpointWatcher, &Encoder)) {
        self.triggers.iter_mut().for_each(|triggers| tell(&mut triggers.watch, &self.encoder));
        #[cfg(feature = "live")]
        self.viewers.iter_mut().for_each(|viewer| tell(&mut viewer.watch, &self.encoder));
    }

    /// Closes the block being written and hands it on.
    pub fn flush(&mut self) {
        self.encoder.flush();
        self.deliver();
        let outlets = self.streams.iter().map(|stream| &stream.outlet);
        #[cfg(feature = "live")]
        let outlets = outlets.chain(self.viewers.iter().map(|viewer| &viewer.outlet));
        if { outlets }.any(Outlet::awaits_segment) {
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
            self.streams.retain(|stream| !stream.outlet.has_ended());
            for Stream { place, outlet } in &self.streams {
                if self.lossless {
                    outlet.wait_for_room();
                }
                if outlet.send_data(&self.batch) {
                    let cause = io::Error::new(io::ErrorKind::TimedOut, "it does not keep up, so it has a gap");
                    self.errors.add(Error::Write { place: place.clone(), cause });
                }
            }
            #[cfg(feature = "live")]
            self.viewers.iter().for_each(|viewer| _ = viewer.outlet.send_data(&self.batch));
            self.batch.clear();
        }
        self.encoder.take_error().into_iter().for_each(|error| self.errors.add(error.into()));
    }

    pub fn history(&mut self) -> History {
        self.flush();
        History { run: self.run.clone(), segments: self.ring.segments() }
    }

    pub fn stats(&self) -> Stats {
        Stats { ring_bytes: self.ring.bytes(), ..self.stats }
    }

    /// Writes the history to `out`, and then all that follows.
    pub fn stream(&mut self, place: String, out: impl Write + Send + 'static) -> Result<(), Error> {
        let (errors, failed) = (self.errors.clone(), place.clone());
        let ended = move |result: io::Result<()>| {
            result.unwrap_or_else(|cause| errors.add(Error::Write { place: failed, cause }));
        };
        let outlet = Outlet::open("statescope-file", out, self.history(), ended)?;
        self.streams.push(Stream { place, outlet });
        Ok(())
    }

    pub fn is_streaming(&self) -> bool {
        !self.streams.is_empty()
    }

    pub fn unwritten(&mut self) -> Vec<Unwritten> {
        self.flush();
        self.streams.iter().map(|stream| (stream.place.clone(), stream.outlet.backlog())).collect()
    }

    pub fn close_streams(&mut self) -> Vec<Unwritten> {
        self.flush();
        self.streams.drain(..).map(|stream| (stream.place, stream.outlet.close())).collect()
    }
}
