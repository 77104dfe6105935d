//! A recording of several games holds several runs. They are read apart, and merged by frame into one trace.

use std::cmp::Reverse;
use std::collections::{BinaryHeap, VecDeque};
use std::sync::Arc;

use rustc_hash::FxHashMap;
use statescope_core::{Nanos, Record};
use statescope_trace::format::{BlockKind, Chunk, Decoder, Encoder, RunInfo};
use statescope_trace::{Frame, Gap, MachineId, Outline, Replica, SnapshotReason, UnknownMachine, Visitor, World};

use crate::Trace;

/// The runs of one file.
#[derive(Debug, Default)]
pub(crate) struct Runs {
    traces: Vec<Trace>,
    current: usize,
}

impl Runs {
    pub fn add(&mut self, chunk: Chunk) {
        if self.traces.is_empty() {
            self.traces.push(Trace::default());
        } else if let Chunk::Block(block) = &chunk
            && block.header().kind == BlockKind::RUN
            && !self.traces[self.current].closed
            && let Ok(run) = block.parse::<RunInfo>()
        {
            self.current = self.traces.iter().position(|trace| trace.run == run).unwrap_or(self.traces.len());
            self.traces.resize_with(self.traces.len().max(self.current + 1), Trace::default);
        }
        self.traces[self.current].add(chunk);
    }

    /// One trace in which every run keeps its frame numbers. A frame has the time of the first run that has it.
    pub fn merge(mut self) -> Trace {
        if self.traces.len() < 2 {
            return self.traces.pop().unwrap_or_default();
        }
        let (mut merged, mut merger) = (Trace::default(), RunMerger::default());
        let mut games: Vec<&str> =
            self.traces.iter().map(|trace| &*trace.run.game).filter(|game| !game.is_empty()).collect();
        games.dedup();
        merged.run = RunInfo {
            game: statescope_import::shortened(&games.join(", ")).into_owned(),
            run: self.traces[0].run.run,
            simulated: self.traces.iter().any(|trace| trace.run.simulated),
        };

        let mut readers: Vec<RunReader<'_>> = self.traces.iter().map(RunReader::new).collect();
        let mut due: BinaryHeap<_> = (0..readers.len()).map(|run| Reverse((Frame(0), run))).collect();
        while let Some(Reverse((now, run))) = due.pop() {
            while let Some(item) = readers[run].next() {
                if let RunItem::Frame(frame, _) = item
                    && frame > now
                {
                    readers[run].items.queue.push_front(item);
                    due.push(Reverse((frame, run)));
                    break;
                }
                merger.add(run, item);
            }
        }
        merger.encoder.flush();
        merger.encoder.take_blocks().for_each(|block| merged.push(block));
        if self.traces.iter().any(|trace| trace.closed) {
            merged.close();
        }
        let errors = merger.encoder.take_error().map(|error| error.to_string());
        self.traces.iter().flat_map(Trace::warnings).chain(errors).for_each(|warning| merged.warn(warning));
        merged
    }
}

enum RunItem {
    Frame(Frame, Nanos),
    Snapshot(Box<Replica>, SnapshotReason),
    Record(MachineId, Record),
    Destroyed(MachineId),
    Gap(Gap),
    /// With the frame since which it is unknown, unless that is the present one.
    Unknown(MachineId, Arc<str>, Gap, Option<Frame>),
    Note(String),
    Outline(Outline),
}

#[derive(Default)]
struct RunItems {
    queue: VecDeque<RunItem>,
    starts_late: bool,
}

impl Visitor for RunItems {
    fn begin_frame(&mut self, frame: Frame, time: Nanos) {
        self.queue.push_back(RunItem::Frame(frame, time));
        if std::mem::take(&mut self.starts_late) {
            self.queue.push_back(RunItem::Gap(Gap::NotKept));
        }
    }

    fn snapshot(&mut self, machine: &Replica, reason: SnapshotReason) {
        self.queue.push_back(RunItem::Snapshot(Box::new(machine.clone()), reason));
    }

    fn record(&mut self, machine: &Replica, record: Record) {
        self.queue.push_back(RunItem::Record(machine.id, record));
    }

    fn destroyed(&mut self, machine: &Replica) {
        self.queue.push_back(RunItem::Destroyed(machine.id));
    }

    fn gap(&mut self, _: &World, why: Gap) {
        self.queue.push_back(RunItem::Gap(why));
    }

    fn lost(&mut self, machine: &Replica, why: Gap) {
        self.queue.push_back(RunItem::Unknown(machine.id, Arc::clone(&machine.name), why, None));
    }

    fn unknown(&mut self, machine: &UnknownMachine) {
        self.queue.push_back(RunItem::Unknown(machine.id, Arc::clone(&machine.name), machine.why, Some(machine.since)));
    }

    fn unknown_destroyed(&mut self, machine: &UnknownMachine) {
        self.queue.push_back(RunItem::Destroyed(machine.id));
    }

    fn note(&mut self, text: &str) {
        self.queue.push_back(RunItem::Note(text.to_owned()));
    }

    fn outline(&mut self, outline: &Outline) {
        self.queue.push_back(RunItem::Outline(outline.clone()));
    }
}

/// Replays a run a block at a time.
struct RunReader<'a> {
    trace: &'a Trace,
    blocks_read: usize,
    replay: Decoder,
    items: RunItems,
    /// Whether a gap must follow its last block.
    ends_in_damage: bool,
}

impl<'a> RunReader<'a> {
    fn new(trace: &'a Trace) -> Self {
        Self {
            trace,
            blocks_read: 0,
            ends_in_damage: trace.ends_in_damage,
            replay: Decoder::default(),
            items: RunItems { starts_late: trace.lacks_first_blocks(), ..RunItems::default() },
        }
    }

    fn next(&mut self) -> Option<RunItem> {
        while self.items.queue.is_empty() {
            let Some(block) = self.trace.blocks().get(self.blocks_read) else {
                return std::mem::take(&mut self.ends_in_damage).then_some(RunItem::Gap(Gap::Missing));
            };
            self.trace.feed(&mut self.replay, block, &mut self.items);
            self.blocks_read += 1;
        }
        self.items.queue.pop_front()
    }
}

#[derive(Default)]
struct RunMerger {
    encoder: Encoder,
    /// By run and its own id.
    ids: FxHashMap<(usize, MachineId), MachineId>,
    /// By merged id.
    run_of: Vec<usize>,
    /// The run that had each name first.
    owners: FxHashMap<Arc<str>, usize>,
}

impl RunMerger {
    fn add(&mut self, run: usize, item: RunItem) {
        match item {
            RunItem::Frame(frame, time) => self.encoder.frame(frame, time.max(self.encoder.world().time)),
            RunItem::Record(id, record) => {
                if let Some(&id) = self.ids.get(&(run, id)) {
                    self.encoder.record(id, record);
                }
            }
            RunItem::Destroyed(id) => {
                if let Some(id) = self.ids.remove(&(run, id)) {
                    self.encoder.destroyed(id);
                }
            }
            RunItem::Outline(outline) => self.encoder.outline(&outline),
            RunItem::Note(text) => self.encoder.note(&text),
            RunItem::Unknown(id, name, why, since) => {
                let ((id, name), since) = (self.merged(run, id, name), since.unwrap_or(self.encoder.world().frame));
                self.encoder.unknown_since(UnknownMachine { id, name, since, why });
            }
            RunItem::Snapshot(mut machine, reason) => {
                (machine.id, machine.name) = self.merged(run, machine.id, Arc::clone(&machine.name));
                if reason != SnapshotReason::Keyframe || self.encoder.machine(machine.id).is_none() {
                    self.snapshot(*machine, reason);
                }
            }
            // The other runs have lost nothing.
            RunItem::Gap(why) => {
                let others =
                    self.encoder.world().machines().filter(|machine| self.run_of[machine.id.0 as usize] != run);
                let others: Vec<Replica> = others.cloned().collect();
                self.encoder.gap(why);
                others.into_iter().for_each(|machine| self.snapshot(machine, SnapshotReason::Keyframe));
            }
        }
    }

    /// A machine's id and name in the merged trace.
    fn merged(&mut self, run: usize, id: MachineId, name: Arc<str>) -> (MachineId, Arc<str>) {
        let id = *self.ids.entry((run, id)).or_insert_with(|| {
            self.run_of.push(run);
            MachineId(self.run_of.len() as u32 - 1)
        });
        let is_first = *self.owners.entry(Arc::clone(&name)).or_insert(run) == run;
        (id, if is_first { name } else { format!("{name} (game {})", run + 1).into() })
    }

    fn snapshot(&mut self, Replica { id, name, chart, engine, snapshot, .. }: Replica, reason: SnapshotReason) {
        self.encoder.snapshot(id, name, &chart, engine, snapshot, reason);
    }
}
