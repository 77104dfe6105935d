//! A small game, and a trace read into plain values.

use std::collections::BTreeMap;
use std::io::{self, Write};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use statescope_core::{Nanos, Record, Snapshot};
use statescope_recorder::format::{Block, Charts, Damage, Kind, Piece, Replay, Splitter};
use statescope_recorder::{Frame, Gap, MachineId, Options, Recorder, Replica, Visitor, World};

pub const DT: Duration = Duration::from_millis(16);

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

#[derive(Debug, Default, PartialEq)]
pub struct Trace {
    /// The known machines at the end of each frame.
    pub frames: BTreeMap<Frame, Machines>,
    pub times: BTreeMap<Frame, Nanos>,
    pub records: Vec<(Frame, MachineId, Record)>,
    pub names: BTreeMap<MachineId, String>,
    pub departures: Vec<(Frame, MachineId)>,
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

    pub fn of(blocks: &[Block]) -> Self {
        let mut trace = Self::default();
        replay(blocks, &mut trace);
        Self { is_closed: blocks.last().is_some_and(|block| block.header().kind == Kind::END), ..trace }
    }
}

pub fn split<'a>(parts: impl IntoIterator<Item = &'a [u8]>) -> (Vec<Block>, Vec<Damage>) {
    let (mut splitter, mut blocks, mut damage) = (Splitter::default(), Vec::new(), Vec::new());
    for part in parts.into_iter().map(Some).chain([None]) {
        match part {
            Some(part) => splitter.feed(part),
            None => splitter.end(),
        }
        while let Some(piece) = splitter.next_piece().unwrap() {
            match piece {
                Piece::Block(block) => blocks.push(block),
                Piece::Damage(lost) => damage.push(lost),
            }
        }
    }
    (blocks, damage)
}

pub fn replay(blocks: &[Block], visitor: &mut impl Visitor) {
    let (mut charts, mut replay) = (Charts::default(), Replay::default());
    blocks.iter().for_each(|block| replay.read(block, &mut charts, visitor).unwrap());
    replay.finish(visitor);
}

impl Visitor for Trace {
    fn begin_frame(&mut self, frame: Frame, time: Nanos) {
        self.now = frame;
        self.times.insert(frame, time);
    }

    fn end_frame(&mut self, world: &World) {
        self.frames.insert(world.frame, world.machines().map(|one| (one.id, one.snapshot.clone())).collect());
    }

    fn arrive(&mut self, machine: &Replica, _: statescope_recorder::Arrival) {
        self.names.insert(machine.id, machine.name.to_string());
    }

    fn record(&mut self, machine: &Replica, record: Record) {
        self.records.push((self.now, machine.id, record));
    }

    fn depart(&mut self, machine: &Replica) {
        self.departures.push((self.now, machine.id));
    }

    fn gap(&mut self, _: &World, why: Gap) {
        self.gaps.push((self.now, why));
    }

    fn note(&mut self, text: &str) {
        self.notes.push((self.now, text.to_owned()));
    }
}
