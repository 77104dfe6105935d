//! An input is a list of edits to a real trace of either format. Most are made to payloads, whose checksums are then made to fit.

#![no_main]

#[path = "../../core/tests/machine/random.rs"]
mod random;

use std::sync::LazyLock;

use statescope_core::{Machine, Nanos, Record, State, Value, ms};
use statescope_recorder::{Options, Recorder};
use statescope_trace::format::{Block, BlockKind, Charts, Chunk, Decoder, Encoder, Header, Splitter, VERSION};
use statescope_trace::{BreakpointWatcher, Engine, Frame, Gap, MachineId, SnapshotReason, Transitions, When};

/// A block, taken apart.
#[derive(Clone, PartialEq)]
struct OpenBlock {
    version: u16,
    header: Header,
    payload: Vec<u8>,
}

type Trace = Vec<OpenBlock>;

const STORED: [&[u8]; 4] = [
    include_bytes!("../../viewer/analysis/tests/stored/format-1/every-record.sstrace"),
    include_bytes!("../../viewer/analysis/tests/stored/format-1/knight.sstrace"),
    include_bytes!("../../sample-traces/lost-arbitration.sstrace"),
    include_bytes!("../../sample-traces/missed-dodge.sstrace"),
];

static TRACES: LazyLock<Vec<Trace>> = LazyLock::new(|| {
    let traces: Vec<_> = (0..6).map(record).chain(STORED.map(open)).chain([names_and_unknown_machines()]).collect();
    let blocks = || traces.iter().flatten();
    assert!((1..=VERSION).all(|version| blocks().any(|block| block.version == version)));
    assert!(blocks().any(|block| block.header.kind == BlockKind::NAMES));
    traces
});

fn open(bytes: &[u8]) -> Trace {
    let mut blocks = Vec::new();
    split(bytes, usize::MAX, |block| {
        blocks.push(OpenBlock { version: block.version(), header: *block.header(), payload: block.payload().unwrap() });
    });
    blocks.dedup();
    blocks
}

/// What a short run through the recorder lacks: late names, gaps, the extension operations and a second segment.
fn names_and_unknown_machines() -> Trace {
    let chart = State::new("Sign").var("text", "").initial("s1").states([State::new("s1")]).build().unwrap();
    let (mut encoder, mut sign) = (Encoder::default(), Machine::new(&chart));
    sign.start(&mut ());
    for number in 0..6 {
        let id = MachineId(number);
        encoder.frame(Frame(number.into()), Nanos::from(number * ms(16)));
        encoder.snapshot(id, "sign".into(), &chart, Engine::Native, sign.snapshot(), SnapshotReason::Attached);
        let value = Value::Symbol(chart.symbol(&format!("late-{number}")).unwrap());
        assert!(encoder.record(id, Record::Set { var: chart.find_var("text").unwrap(), value }));
        chart.any_event(&format!("Late{number}")).unwrap();
        match number {
            1 => encoder.unknown(id, "sign".into(), Gap::Unreadable),
            2 => encoder.unknown(MachineId(9), "unseen".into(), Gap::Overload),
            3 => encoder.gap(Gap::Overload),
            4 => encoder.cut(),
            _ => encoder.destroyed(MachineId(number / 5)),
        }
        encoder.flush();
    }
    open(&encoder.take_blocks().flat_map(|block| block.bytes().to_vec()).collect::<Vec<_>>())
}

fn record(seed: u64) -> Trace {
    let (case, recorder) =
        (random::Case::new(seed, 24), Recorder::with(Options { lossless: true, ..Options::default() }));
    let mut machines = ["a", "b"].map(|name| Machine::new(&case.chart).observed(recorder.tap(name)));
    for (index, input) in case.inputs.iter().enumerate() {
        recorder.frame(ms(16));
        input.apply(&mut machines[index % 2], &mut { case.host });
        if index % 8 == 7 {
            let snapshot = machines[0].snapshot();
            machines[1].restore(&snapshot).unwrap();
            recorder.note("restored");
            recorder.flush().unwrap();
        }
    }
    drop(machines);
    let mut bytes = Vec::new();
    recorder.dump_into(&mut bytes).unwrap();
    open(&bytes)
}

fn split(bytes: &[u8], piece: usize, mut found: impl FnMut(Block)) {
    let mut splitter = Splitter::default();
    for part in bytes.chunks(piece).map(Some).chain([None]) {
        match part {
            Some(part) => splitter.feed(part),
            None => splitter.end(),
        }
        while let Ok(Some(piece)) = splitter.next_chunk() {
            if let Chunk::Block(block) = piece {
                found(block);
            }
        }
    }
}

/// Each edit is what to do, to which block, where, and with what byte.
fn edited(mut trace: Trace, edits: &[[u8; 5]]) -> Vec<u8> {
    let (mut after_checksums, count) = (Vec::new(), trace.len());
    for &[how, which, low, high, byte] in edits {
        let (which, at) = (usize::from(which) % count, usize::from(u16::from_le_bytes([low, high])));
        let OpenBlock { version, header, payload } = &mut trace[which];
        let within = at % payload.len().max(1);
        match how % 16 {
            0..7 => {
                if let Some(old) = payload.get_mut(within) {
                    *old = byte;
                }
            }
            7 => *version = u16::from(byte) % (VERSION + 2),
            8 => payload.insert(within, byte),
            9 => _ = payload.drain(within..payload.len().min(within + usize::from(byte))),
            // A number in a chart or in names, so that it is still JSON.
            10 | 11 => {
                if let Some(old) = payload[within..].iter_mut().find(|old| old.is_ascii_digit()) {
                    *old = b'0' + byte % 10;
                }
            }
            12 => (header.number, header.index, header.kind) = (low.into(), high.into(), BlockKind((byte % 9).into())),
            13 => (header.first.0, header.last.0) = (low.into(), u64::MAX >> (byte % 64)),
            14 => trace.swap(which, at % count),
            _ => after_checksums.push((at, byte)),
        }
    }
    let mut bytes = Vec::new();
    for OpenBlock { version, header, payload } in trace {
        bytes.extend(Block::new(header, &payload).unwrap().with_version(version).bytes());
    }
    let length = bytes.len();
    for (at, byte) in after_checksums {
        bytes[at % length] = byte;
    }
    bytes
}

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let [which, piece, rest @ ..] = input else { return };
    let mut trace = TRACES[usize::from(*which) % TRACES.len()].clone();
    let bytes = if *which < 128 {
        edited(trace, rest.as_chunks().0)
    } else {
        // Or the input is the operations of a block of its own, after the real first one, with zeros for numbers.
        let first = trace.iter().position(|block| block.header.kind == BlockKind::DATA).unwrap();
        trace.truncate(first + 1);
        let OpenBlock { version, header, .. } = trace[first];
        let header = Header { number: header.number + 1, index: 1, last: Frame(u64::MAX), ..header };
        let lengths = [rest.len() as u8 | 0x80, (rest.len() >> 7) as u8, 4, 100];
        trace.push(OpenBlock { version, header, payload: [&lengths[..], rest, &[1, 2, 1, 0], &[0; 100]].concat() });
        edited(trace, &[])
    };

    let kinds =
        [When::Enter("s1".into()), When::Event("a".into()), When::Condition("n > 2".into()), When::MissedExpectation];
    let mut watcher = BreakpointWatcher::new(kinds.map(Into::into).to_vec());
    let mut transitions = Transitions::new(|transition| drop(transition.to_string()));
    let (mut charts, mut decoder, mut visitor) =
        (Charts::default(), Decoder::default(), (&mut watcher, &mut transitions));
    split(&bytes, 64 + usize::from(*piece), |block| _ = decoder.read(&block, &mut charts, &mut visitor));
    decoder.finish(&mut visitor);
    for machine in decoder.world().machines() {
        drop(machine.snapshot.blend(&machine.chart));
    }
});
