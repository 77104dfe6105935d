use std::sync::Arc;

use statescope_core::{Chart, Entity, Intervention, Machine, Nanos, Record, Snapshot, Value};
use statescope_trace::format::{Block, Charts, Decoder, Encoder};
use statescope_trace::{Engine, Frame, MachineId, SnapshotReason, Visitor};

use crate::random::Case;

pub const MACHINE: MachineId = MachineId(0);

/// Encodes what one machine does.
pub struct Recording {
    pub machine: Machine<Vec<Record>>,
    pub encoder: Encoder,
}

impl Recording {
    pub fn new(chart: &Arc<Chart>) -> Self {
        let mut recording = Self { machine: Machine::new(chart).observed(Vec::new()), encoder: Encoder::default() };
        recording.snapshot(SnapshotReason::Attached);
        recording
    }

    fn snapshot(&mut self, reason: SnapshotReason) {
        let (chart, snapshot) = (self.machine.chart(), self.machine.snapshot());
        self.encoder.snapshot(MACHINE, "m".into(), chart, Engine::Native, snapshot, reason);
    }

    pub fn encode(&mut self) {
        for record in self.machine.observer_mut().drain(..) {
            assert!(self.encoder.record(MACHINE, record));
        }
    }

    pub fn frame(&mut self, frame: Frame) {
        self.encode();
        self.encoder.frame(frame, Nanos(frame.0));
    }

    pub fn load(&mut self, snapshot: &Snapshot) {
        self.encode();
        self.machine.restore(snapshot).unwrap();
        self.snapshot(SnapshotReason::Loaded);
    }

    pub fn finish(mut self) -> Vec<Block> {
        self.encode();
        self.encoder.flush();
        self.encoder.take_blocks().collect()
    }
}

/// The trace of a random case, with loads, senders and a debugger besides.
pub fn record(seed: u64, inputs: usize) -> Vec<Block> {
    let (mut case, mut rng) = (Case::new(seed, inputs), fastrand::Rng::with_seed(seed));
    let mut recording = Recording::new(&case.chart);
    let mut saved = recording.machine.snapshot();
    for (index, input) in case.inputs.iter().enumerate() {
        recording.frame(Frame(index as u64 / 3));
        input.apply(&mut recording.machine, &mut case.host);
        let (machine, state) = (&mut recording.machine, *rng.choice(case.chart.states()).unwrap());
        match rng.u8(..60) {
            0 => saved = machine.snapshot(),
            1 => recording.load(&saved),
            2 => machine.intervene(Intervention::Force(state)),
            3 => machine.intervene(Intervention::Set(case.chart.find_var("n").unwrap(), Value::Int(3))),
            4 => machine.intervene(Intervention::Send(case.chart.any_event("hit").unwrap(), Vec::new())),
            5 => _ = machine.send_from(Entity(rng.u64(..)), "hit", &[("damage", 7.into())]),
            6 => machine.set_entity(Entity(seed)),
            7 => machine.expect_path(state, 2).unwrap(),
            _ => {}
        }
    }
    recording.finish()
}

pub fn decode<V: Visitor>(blocks: &[Block], mut visitor: V) -> V {
    let (mut charts, mut decoder) = (Charts::default(), Decoder::default());
    for block in blocks {
        decoder.read(block, &mut charts, &mut visitor).unwrap();
    }
    decoder.finish(&mut visitor);
    visitor
}
