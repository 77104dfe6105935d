use statescope_core::{Nanos, Record};
use statescope_trace::format::BlockKind;
use statescope_trace::replay::{CallReader, RecordedCall};
use statescope_trace::{Frame, Replica, SnapshotReason, Visitor, World};

use crate::support::{Recording, decode, record};

/// Feeds a new machine the inputs of a trace, and records that.
#[derive(Default)]
struct Replayer {
    reader: CallReader,
    recording: Option<Recording>,
}

impl Replayer {
    fn make(&mut self, call: Option<RecordedCall>) {
        if let Some((call, recording)) = call.zip(self.recording.as_mut()) {
            assert_eq!(call.make(&mut recording.machine, &[]), [], "{call:?}");
        }
    }

    fn finish_call(&mut self) {
        let call = self.reader.finish();
        self.make(call);
    }
}

impl Visitor for Replayer {
    fn begin_frame(&mut self, frame: Frame, _: Nanos) {
        if let Some(recording) = &mut self.recording {
            recording.frame(frame);
        }
    }

    fn end_frame(&mut self, _: &World) {
        self.finish_call();
    }

    fn snapshot(&mut self, machine: &Replica, reason: SnapshotReason) {
        match reason {
            SnapshotReason::Attached => self.recording = Some(Recording::new(&machine.chart)),
            SnapshotReason::Loaded => {
                self.finish_call();
                self.recording.as_mut().unwrap().load(&machine.snapshot);
            }
            _ => {}
        }
    }

    fn record(&mut self, machine: &Replica, record: Record) {
        let call = self.reader.read(machine, record);
        self.make(call);
    }
}

#[derive(Default)]
struct Records(Vec<Record>);

impl Visitor for Records {
    fn record(&mut self, _: &Replica, record: Record) {
        self.0.push(record);
    }
}

#[test]
fn a_machine_fed_only_the_inputs_of_its_trace_writes_that_trace_again() {
    for seed in 0..600 {
        let recorded = record(seed, 120);
        let replayed = decode(&recorded, Replayer::default()).recording.unwrap().finish();
        let [was, now] = [&recorded, &replayed].map(|blocks| decode(blocks, Records::default()).0);
        if let Some(at) = (0..was.len().max(now.len())).find(|&at| was.get(at) != now.get(at)) {
            panic!("seed {seed}: {:?} for {:?} after {:#?}", now.get(at), was.get(at), &was[at.saturating_sub(12)..at]);
        }
        // The replay's chart has all late names from the start, so only their blocks may come earlier.
        let [was, now] =
            [&recorded, &replayed].map(|blocks| blocks.iter().filter(|block| block.header().kind == BlockKind::DATA));
        assert!(was.eq(now), "seed {seed}: the bytes differ");
    }
}
