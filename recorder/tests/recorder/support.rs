//! A trace read into plain values.

use std::collections::BTreeMap;
use std::io::{self, Write};
use std::sync::{Arc, Mutex};

use statescope_core::{Machine, Nanos, Record, Snapshot};
use statescope_recorder::{Options, Recorder, Tap};
use statescope_trace::format::{Block, BlockKind, Charts, Chunk, Damage, Decoder, Splitter};
use statescope_trace::{Frame, Gap, MachineId, Replica, SnapshotReason, UnknownMachine, Visitor, World};

pub use crate::game::DT;

pub fn lossless() -> Recorder {
    Recorder::with(Options { lossless: true, ..Options::default() })
}

pub fn dump(recorder: &Recorder) -> Vec<u8> {
    let mut bytes = Vec::new();
    recorder.dump_into(&mut bytes).unwrap();
    bytes
}

/// A file in memory.
#[derive(Clone, Default)]
pub struct Memory(pub Arc<Mutex<Vec<u8>>>);

impl Memory {
    pub fn bytes(&self) -> Vec<u8> {
        self.0.lock().unwrap().clone()
    }
}

impl Write for Memory {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.lock().unwrap().write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

pub type Machines = BTreeMap<MachineId, Snapshot>;

pub fn states<'a>(machines: impl IntoIterator<Item = &'a Machine<Tap>>) -> Machines {
    machines.into_iter().map(|one| (one.observer().id().unwrap(), one.snapshot())).collect()
}

#[derive(Debug, Default, PartialEq)]
pub struct Trace {
    /// The known machines at the end of each frame.
    pub frames: BTreeMap<Frame, Machines>,
    pub times: BTreeMap<Frame, Nanos>,
    pub records: Vec<(Frame, MachineId, Record)>,
    pub names: BTreeMap<MachineId, String>,
    /// The unknown machines at the end of the last frame.
    pub unknown: Vec<String>,
    /// Every snapshot but those of keyframes.
    pub snapshots: Vec<(Frame, MachineId, SnapshotReason)>,
    pub destroyed: Vec<(Frame, MachineId)>,
    pub notes: Vec<(Frame, String)>,
    pub gaps: Vec<(Frame, Gap)>,
    pub damage: Vec<Damage>,
    pub is_closed: bool,
    now: Frame,
}

impl Trace {
    pub fn read(bytes: &[u8]) -> Self {
        let (blocks, damage) = split([bytes]);
        Self { damage, ..Self::of(&blocks) }
    }

    pub fn open(path: &std::path::Path) -> Self {
        Self::read(&std::fs::read(path).unwrap())
    }

    pub fn last_frame(&self) -> Frame {
        self.frames.keys().next_back().copied().unwrap_or_default()
    }

    pub fn notes(&self) -> Vec<(u64, &str)> {
        self.notes.iter().map(|(frame, note)| (frame.0, note.as_str())).collect()
    }

    /// Asserts that each machine that it shows, in any frame, is as in `truth`.
    #[track_caller]
    pub fn assert_within(&self, truth: &BTreeMap<Frame, Machines>, context: impl std::fmt::Debug) {
        for (frame, machines) in self.frames.iter().filter(|(frame, _)| frame.0 > 0) {
            for (id, shown) in machines {
                assert_eq!(Some(shown), truth[frame].get(id), "{context:?}: {id:?} in {frame:?}");
            }
        }
    }

    pub fn of(blocks: &[Block]) -> Self {
        let mut trace = Self::default();
        replay(blocks, &mut trace);
        Self { is_closed: blocks.last().is_some_and(|block| block.header().kind == BlockKind::END), ..trace }
    }
}

pub fn split<'a>(parts: impl IntoIterator<Item = &'a [u8]>) -> (Vec<Block>, Vec<Damage>) {
    let (mut splitter, mut blocks, mut damage) = (Splitter::default(), Vec::new(), Vec::new());
    for part in parts.into_iter().map(Some).chain([None]) {
        match part {
            Some(part) => splitter.feed(part),
            None => splitter.end(),
        }
        while let Some(piece) = splitter.next_chunk().unwrap() {
            match piece {
                Chunk::Block(block) => blocks.push(block),
                Chunk::Damage(lost) => damage.push(lost),
            }
        }
    }
    (blocks, damage)
}

pub fn replay(blocks: &[Block], visitor: &mut impl Visitor) {
    let (mut charts, mut replay) = (Charts::default(), Decoder::default());
    blocks.iter().for_each(|block| replay.read(block, &mut charts, visitor).unwrap());
    replay.finish(visitor);
}

impl Visitor for Trace {
    fn begin_frame(&mut self, frame: Frame, time: Nanos) {
        self.now = frame;
        self.times.insert(frame, time);
    }

    fn end_frame(&mut self, world: &World) {
        self.unknown = world.unknown_machines().map(|one| one.name.to_string()).collect();
        self.frames.insert(world.frame, world.machines().map(|one| (one.id, one.snapshot.clone())).collect());
    }

    fn snapshot(&mut self, machine: &Replica, reason: SnapshotReason) {
        if reason != SnapshotReason::Keyframe {
            self.snapshots.push((self.now, machine.id, reason));
        }
        self.names.insert(machine.id, machine.name.to_string());
    }

    fn record(&mut self, machine: &Replica, record: Record) {
        self.records.push((self.now, machine.id, record));
    }

    fn destroyed(&mut self, machine: &Replica) {
        self.destroyed.push((self.now, machine.id));
    }

    fn unknown(&mut self, machine: &UnknownMachine) {
        self.names.insert(machine.id, machine.name.to_string());
    }

    fn unknown_destroyed(&mut self, machine: &UnknownMachine) {
        self.destroyed.push((self.now, machine.id));
    }

    fn gap(&mut self, _: &World, why: Gap) {
        self.gaps.push((self.now, why));
    }

    fn note(&mut self, text: &str) {
        self.notes.push((self.now, text.to_owned()));
    }
}
