//! An input is a list of edits to a real trace. Most are made to payloads, whose checksums are then made to fit.

#![no_main]

#[path = "../../core/tests/machine/random.rs"]
mod random;

use std::sync::LazyLock;

use statescope_core::{Machine, ms};
use statescope_trace::format::{Block, Charts, Header, BlockKind, Chunk, Decoder, Splitter};
use statescope_recorder::{Options, Recorder};
use statescope_trace::{Transitions, BreakpointWatcher, When};

type Trace = Vec<(Header, Vec<u8>)>;

static TRACES: LazyLock<Vec<Trace>> = LazyLock::new(|| (0..16).map(record).collect());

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
    let (mut bytes, mut blocks) = (Vec::new(), Vec::new());
    recorder.dump_into(&mut bytes).unwrap();
    split(&bytes, usize::MAX, |block| blocks.push((*block.header(), block.payload().unwrap())));
    blocks.dedup();
    blocks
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
    let (mut late, count) = (Vec::new(), trace.len());
    for &[how, which, low, high, byte] in edits {
        let (which, at) = (usize::from(which) % count, usize::from(u16::from_le_bytes([low, high])));
        let (header, payload) = &mut trace[which];
        let within = at % payload.len().max(1);
        match how % 16 {
            0..8 => payload.iter_mut().skip(within).take(1).for_each(|old| *old = byte),
            8 => payload.insert(within, byte),
            9 => _ = payload.drain(within..payload.len().min(within + usize::from(byte))),
            // A number in a chart, so that it is still JSON.
            10 | 11 => payload
                .iter_mut()
                .skip(within)
                .find(|old| old.is_ascii_digit())
                .map_or((), |old| *old = b'0' + byte % 10),
            12 => (header.number, header.index, header.kind) = (low.into(), high.into(), BlockKind(u16::from(byte % 4))),
            13 => (header.first.0, header.last.0) = (low.into(), u64::MAX >> (byte % 64)),
            14 => trace.swap(which, at % count),
            _ => late.push((at, byte)),
        }
    }
    let sealed = trace.into_iter().map(|(header, payload)| Block::new(header, &payload).unwrap());
    let mut bytes: Vec<u8> = sealed.flat_map(|block| block.bytes().to_vec()).collect();
    let length = bytes.len();
    late.into_iter().for_each(|(at, byte)| bytes[at % length] = byte);
    bytes
}

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let [which, piece, rest @ ..] = input else { return };
    let mut trace = TRACES[usize::from(*which) % TRACES.len()].clone();
    let bytes = if *which < 128 {
        edited(trace, rest.as_chunks().0)
    } else {
        // Or the input is the operations of a block of its own, after the real first one, with zeros for numbers.
        let first = trace.iter().position(|(header, ..)| header.kind == BlockKind::DATA).unwrap();
        trace.truncate(first + 1);
        let header = Header { number: 1, index: 1, last: statescope_trace::Frame(u64::MAX), ..trace[first].0 };
        let lengths = [rest.len() as u8 | 0x80, (rest.len() >> 7) as u8, 4, 100];
        trace.push((header, [&lengths[..], rest, &[1, 2, 1, 0], &[0; 100]].concat()));
        edited(trace, &[])
    };

    let kinds =
        [When::Enter("s1".into()), When::Event("a".into()), When::Condition("n > 2".into()), When::MissedExpectation];
    let mut watch = BreakpointWatcher::new(kinds.map(Into::into).to_vec());
    let mut transitions = Transitions::new(|transition| drop(transition.to_string()));
    let (mut charts, mut replay, mut visitor) = (Charts::default(), Decoder::default(), (&mut watch, &mut transitions));
    split(&bytes, 64 + usize::from(*piece), |block| _ = replay.read(&block, &mut charts, &mut visitor));
    replay.finish(&mut visitor);
    replay.world().machines().for_each(|machine| drop(machine.snapshot.blend(&machine.chart)));
});
