//! A [journal](super::Journal) holds several runs. They are read apart, and merged by frame into one trace.

use std::cmp::Reverse;
use std::collections::{BinaryHeap, VecDeque};
use std::sync::Arc;

use rustc_hash::FxHashMap;
use statescope_core::{Nanos, Record};
use statescope_trace::format::{BlockKind, Chunk, Decoder, Encoder, RunInfo};
use statescope_trace::{Frame, Gap, MachineId, Replica, SnapshotReason, Visitor, World};

use crate::Trace;

/// The runs of one file.
#[derive(Debug, Default)]
pub(crate) struct Runs {
    traces: Vec<Trace>,
    current: usize,
}

impl Runs {
    pub fn add(&mut self, piece: Chunk) {
        if self.traces.is_empty() {
            self.traces.push(Trace::default());
        } else if let Chunk::Block(block) = &piece
            && block.header().kind == BlockKind::RUN
            && !self.traces[self.current].is_closed()
            && let Ok(run) = block.parse::<RunInfo>()
        {
            self.current = self.traces.iter().position(|trace| trace.run == run).unwrap_or(self.traces.len());
            self.traces.resize_with(self.traces.len().max(self.current + 1), Trace::default);
        }
        self.traces[self.current].add(piece);
    }

    /// One trace in which every run keeps its frame numbers. A frame has the time of the first run that has it.
    pub fn merge(mut self) -> Trace {
        if self.traces.len() < 2 {
            return self.traces.pop().unwrap_or_default();
        }
        let (mut merged, mut mixer) = (Trace::default(), Mixer::default());
        let mut games: Vec<&str> =
            self.traces.iter().map(|trace| &*trace.run.game).filter(|game| !game.is_empty()).collect();
        games.dedup();
        merged.run = RunInfo { game: super::brief(&games.join(", ")).into_owned(), run: self.traces[0].run.run };

        let mut players: Vec<Player<'_>> = self.traces.iter().map(Player::new).collect();
        let mut due: BinaryHeap<_> = (0..players.len()).map(|run| Reverse((Frame(0), run))).collect();
        while let Some(Reverse((now, run))) = due.pop() {
            while let Some(item) = players[run].next() {
                if let Item::Frame(frame, _) = item
                    && frame > now
                {
                    players[run].items.0.push_front(item);
                    due.push(Reverse((frame, run)));
                    break;
                }
                mixer.play(run, item);
            }
        }
        mixer.encoder.flush();
        mixer.encoder.take_blocks().for_each(|block| merged.push(block));
        if self.traces.iter().any(Trace::is_closed) {
            merged.close();
        }
        let errors = mixer.encoder.take_error().map(|error| error.to_string());
        self.traces.iter().flat_map(Trace::warnings).chain(errors).for_each(|warning| merged.warn(warning));
        merged
    }
}

enum Item {
    Frame(Frame, Nanos),
    Arrive(Box<Replica>, SnapshotReason),
    Record(MachineId, Record),
    Depart(MachineId),
    Gap(Gap),
    Note(String),
}

#[derive(Default)]
struct Items(VecDeque<Item>);

impl Visitor for Items {
    fn begin_frame(&mut self, frame: Frame, time: Nanos) {
        self.0.push_back(Item::Frame(frame, time));
    }

    fn snapshot(&mut self, machine: &Replica, arrival: SnapshotReason) {
        self.0.push_back(Item::Arrive(Box::new(machine.clone()), arrival));
    }

    fn record(&mut self, machine: &Replica, record: Record) {
        self.0.push_back(Item::Record(machine.id, record));
    }

    fn destroyed(&mut self, machine: &Replica) {
        self.0.push_back(Item::Depart(machine.id));
    }

    fn gap(&mut self, _: &World, why: Gap) {
        self.0.push_back(Item::Gap(why));
    }

    fn note(&mut self, text: &str) {
        self.0.push_back(Item::Note(text.to_owned()));
    }
}

/// Replays a run a block at a time.
struct Player<'a> {
    trace: &'a Trace,
    played: usize,
    replay: Decoder,
    items: Items,
}

impl<'a> Player<'a> {
    fn new(trace: &'a Trace) -> Self {
        Self { trace, played: 0, replay: Decoder::default(), items: Items::default() }
    }

    fn next(&mut self) -> Option<Item> {
        while self.items.0.is_empty() {
            self.trace.feed(&mut self.replay, self.trace.blocks().get(self.played)?, &mut self.items);
            self.played += 1;
        }
        self.items.0.pop_front()
    }
}

#[derive(Default)]
struct Mixer {
    encoder: Encoder,
    /// By run and its own id.
    ids: FxHashMap<(usize, MachineId), MachineId>,
    /// By merged id.
    run_of: Vec<usize>,
    /// The run that had each name first.
    owners: FxHashMap<Arc<str>, usize>,
}

impl Mixer {
    fn play(&mut self, run: usize, item: Item) {
        match item {
            Item::Frame(frame, time) => self.encoder.frame(frame, time.max(self.encoder.world().time)),
            Item::Record(id, record) => _ = self.ids.get(&(run, id)).map(|&id| self.encoder.record(id, record)),
            Item::Depart(id) => _ = self.ids.remove(&(run, id)).map(|id| self.encoder.destroyed(id)),
            Item::Note(text) => self.encoder.note(&text),
            Item::Arrive(mut machine, arrival) => {
                machine.id = *self.ids.entry((run, machine.id)).or_insert_with(|| {
                    self.run_of.push(run);
                    MachineId(self.run_of.len() as u32 - 1)
                });
                if *self.owners.entry(Arc::clone(&machine.name)).or_insert(run) != run {
                    machine.name = format!("{} (game {})", machine.name, run + 1).into();
                }
                if arrival != SnapshotReason::Keyframe || self.encoder.machine(machine.id).is_none() {
                    self.state(*machine, arrival);
                }
            }
            // The other runs have lost nothing.
            Item::Gap(why) => {
                let others =
                    self.encoder.world().machines().filter(|machine| self.run_of[machine.id.0 as usize] != run);
                let others: Vec<Replica> = others.cloned().collect();
                self.encoder.gap(why);
                others.into_iter().for_each(|machine| self.state(machine, SnapshotReason::Keyframe));
            }
        }
    }

    fn state(&mut self, Replica { id, name, chart, engine, snapshot, .. }: Replica, reason: SnapshotReason) {
        self.encoder.snapshot(id, name, &chart, engine, snapshot, reason);
    }
}
