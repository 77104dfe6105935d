//! The worker's end of the queue, which merges all threads' pages into one order.

use std::sync::Arc;

use crossbeam_channel::{Receiver, Sender};
use indexmap::IndexMap;
use ringbuf::HeapCons;
use ringbuf::traits::{Consumer, Observer};
use rustc_hash::{FxBuildHasher, FxHashSet};
use statescope_core::Record;
use statescope_trace::MachineId;

use super::entry::{Control, Entry, LargeEntry, SpanHeader};
use super::lifetimes::Lifetimes;
use super::page::{Page, PageHeader, PageReader};
use super::sink::Sink;
use super::state::{QueueState, ShortFrame};
use super::{FrameStart, Queue};

/// Reads pages frame by frame, in the order in which they were taken, and each machine's spans in its own order.
pub(crate) struct QueueReader {
    frames: HeapCons<FrameStart>,
    taken_pages: Receiver<PageReader>,
    pool: Sender<Page>,
    pages: Vec<OpenPage>,
    machines: MachineTracker,
}

/// A page that is being read.
struct OpenPage {
    reader: PageReader,
    /// The machine of the current span, unless its entries are to be skipped.
    machine: Option<MachineId>,
    /// The frame of its next span, if the trace has not come to that.
    resumes_in: Option<ShortFrame>,
}

/// Why reading a page stopped before a span.
#[derive(Clone, Copy)]
enum Stop {
    LaterFrame,
    /// An earlier span of the machine is still to be read on another page.
    OutOfOrder,
    /// The machine's last span was on another page, and may have entries left.
    Moved(MachineId),
}

/// What is known of the machines, across pages.
struct MachineTracker {
    queue: Arc<Queue>,
    epoch: u32,
    /// The number of the next span of each live machine that has written in this epoch.
    next_spans: IndexMap<MachineId, u32, FxBuildHasher>,
    /// Where among them the machine of the last span is.
    last_index: usize,
    /// The machines of the current spans of the pages that are not being read.
    open_elsewhere: FxHashSet<MachineId>,
    lifetimes: Lifetimes,
}

impl QueueReader {
    pub(super) fn new(
        queue: Arc<Queue>,
        frames: HeapCons<FrameStart>,
        taken_pages: Receiver<PageReader>,
        pool: Sender<Page>,
        lifetimes: Lifetimes,
    ) -> Self {
        let (next_spans, open_elsewhere) = Default::default();
        let machines = MachineTracker { queue, epoch: 0, next_spans, last_index: 0, open_elsewhere, lifetimes };
        Self { frames, taken_pages, pool, pages: Vec::new(), machines }
    }

    /// Passes on all that was written before this call.
    pub fn drain(&mut self, sink: &mut impl Sink) {
        let (state, frames) = self.machines.lifetimes.receive_around(|| {
            // Read before the pages are counted, so that whatever preceded an overflow or a frame's start is counted.
            let before = (self.machines.queue.state(), self.frames.occupied_len());
            for reader in self.taken_pages.try_iter() {
                self.pages.push(OpenPage { reader, machine: None, resumes_in: None });
            }
            for page in &mut self.pages {
                page.reader.count();
            }
            before
        });
        for _ in 0..frames {
            let Some(start) = self.frames.try_pop() else { break };
            self.read_frame(start.state_before, sink);
            sink.begin_frame(start.frame, start.time);
        }
        self.read_frame(state, sink);

        let MachineTracker { queue, epoch, .. } = &self.machines;
        let may_reopen = |state: QueueState| state.epoch() != *epoch && !state.has(QueueState::FRAME_DROPPED);
        if may_reopen(state) {
            queue.update_state(|state| if may_reopen(state) { state.reopened() } else { state });
        }
    }

    /// Reads the sink's current frame, which left the queue in `state`.
    fn read_frame(&mut self, state: QueueState, sink: &mut impl Sink) {
        self.machines.lifetimes.report_created(self.machines.epoch, sink);
        if let Some(outline) = self.machines.queue.outlines.take(sink.current_frame()) {
            sink.outline(&outline);
        }
        self.read_pages(sink);
        let machines = &mut self.machines;
        if state.has(QueueState::OVERFLOWED) && state.epoch() == machines.epoch {
            machines.epoch = state.reopened().epoch();
            machines.next_spans.clear();
            for page in &mut self.pages {
                page.machine = None;
            }
            sink.gap();
            machines.lifetimes.report_gap(sink);
        }
        machines.lifetimes.report_destroyed(machines.epoch, sink);
    }

    /// Reads the entries that belong to the current frame, or came too late for an earlier one.
    fn read_pages(&mut self, sink: &mut impl Sink) {
        loop {
            let (mut has_progressed, mut is_blocked, mut index) = (false, false, 0);
            while index < self.pages.len() {
                let (unread, resumes_in) = (self.pages[index].reader.unread(), self.pages[index].resumes_in);
                if unread > 0 && resumes_in.is_none_or(|frame| !frame.is_after(sink.current_frame())) {
                    is_blocked |= matches!(self.read_page(index, sink), Err(Stop::OutOfOrder));
                    has_progressed |= self.pages[index].reader.unread() != unread;
                }
                if self.pages[index].reader.is_done() {
                    _ = self.pool.try_send(Page::reuse(self.pages.remove(index).reader));
                } else {
                    index += 1;
                }
            }
            if !(has_progressed && is_blocked) {
                return;
            }
        }
    }

    fn read_page(&mut self, index: usize, sink: &mut impl Sink) -> Result<(), Stop> {
        loop {
            let others = self.pages[..index].iter().chain(&self.pages[index + 1..]);
            self.machines.open_elsewhere.clear();
            self.machines.open_elsewhere.extend(others.filter_map(|page| page.machine));
            let result = self.pages[index].read(&mut self.machines, sink);
            let Err(Stop::Moved(machine)) = result else { return result };
            // All of the machine's last span is on that page by now.
            if let Some(page) = self.pages.iter_mut().find(|page| page.machine == Some(machine)) {
                page.finish_span(&mut self.machines, sink);
            }
        }
    }
}

impl OpenPage {
    #[inline]
    fn read(&mut self, machines: &mut MachineTracker, sink: &mut impl Sink) -> Result<(), Stop> {
        self.resumes_in = None;
        while let Some(header) = machines.read_span(&mut self.reader, self.machine, sink) {
            self.machine = None;
            if header.frame.is_after(sink.current_frame()) {
                self.resumes_in = Some(header.frame);
                return Err(Stop::LaterFrame);
            }
            self.machine = machines.begin_span(header)?;
            self.reader.skip(Entry::span(header).0);
        }
        Ok(())
    }

    /// Reads the rest of the current span, counted or not.
    fn finish_span(&mut self, machines: &mut MachineTracker, sink: &mut impl Sink) {
        let machine = self.machine.take();
        self.reader.uncounted(|reader| _ = machines.read_span(reader, machine, sink));
    }
}

/// The records of a page, up to its next other entry.
struct Records<'a>(&'a mut PageReader);

impl Iterator for Records<'_> {
    type Item = Record;

    #[inline(always)]
    fn next(&mut self) -> Option<Record> {
        let bits = self.0.peek().filter(|&bits| Entry(bits).is_record())?;
        self.0.skip(bits);
        Entry(bits).record()
    }
}

impl MachineTracker {
    /// The machine whose entries follow, or none if they are to be skipped.
    #[inline]
    fn begin_span(&mut self, header: SpanHeader) -> Result<Option<MachineId>, Stop> {
        if header.machine == Queue::NO_MACHINE || header.epoch != self.epoch as u16 {
            return Ok(None);
        }
        // Games tick their machines in the same order every frame, and in a crowd a look-up by hash misses the cache.
        self.last_index = match self.next_spans.get_index(self.last_index + 1) {
            Some((&machine, _)) if machine == header.machine => self.last_index + 1,
            _ => self
                .next_spans
                .get_index_of(&header.machine)
                .unwrap_or_else(|| self.next_spans.insert_full(header.machine, 0).0),
        };
        let next = &mut self.next_spans[self.last_index];
        if *next != header.number {
            return Err(Stop::OutOfOrder);
        } else if self.open_elsewhere.contains(&header.machine) {
            return Err(Stop::Moved(header.machine));
        }
        *next = header.number.wrapping_add(1);
        Ok(Some(header.machine))
    }

    /// Gives the sink the rest of a span of `machine`. Returns the header of the next span, which stays unread.
    #[inline(always)]
    fn read_span(
        &mut self,
        page: &mut PageReader,
        machine: Option<MachineId>,
        sink: &mut impl Sink,
    ) -> Option<SpanHeader> {
        loop {
            let bits = page.peek()?;
            match (Entry(bits).control(), machine) {
                (Some(Control::Span(header)), _) => return Some(header),
                (None, Some(machine)) => {
                    sink.records(machine, Records(page));
                    continue;
                }
                // In a span that a gap has discarded too, or the machine would stay listed as unknown.
                (Some(Control::Destroyed(machine)), _) => {
                    self.next_spans.swap_remove(&machine);
                    sink.destroyed(machine);
                }
                (Some(Control::Large), _) => self.read_large(page.header(), machine, sink),
                (None, None) => {}
            }
            page.skip(bits);
        }
    }

    #[cold]
    fn read_large(&mut self, page: &PageHeader, machine: Option<MachineId>, sink: &mut impl Sink) {
        let Some(entry) = page.take_large() else { return };
        self.queue.release(&entry);
        match (*entry, machine) {
            (LargeEntry::Note(text), _) => sink.note(&text),
            (LargeEntry::Snapshot(snapshot), Some(machine)) => {
                self.lifetimes.snapshot_arrived(machine);
                sink.snapshot(machine, snapshot);
            }
            (LargeEntry::Snapshot(_), None) => {}
        }
    }
}

/// However the worker ends, writers stop, and taps that outlive it do not keep the pool's memory.
impl Drop for QueueReader {
    fn drop(&mut self) {
        let queue = &self.machines.queue;
        queue.update_state(|state| state.with(QueueState::CLOSED));
        queue.pool.try_iter().for_each(drop);
        self.taken_pages.try_iter().for_each(drop);
    }
}
