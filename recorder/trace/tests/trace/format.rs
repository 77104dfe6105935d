use statescope_core::{Record, State, Value, VarId};
use statescope_trace::format::{Block, BlockKind, BlockWriter, Charts, Chunk, Decoder, RunInfo, Splitter};
use statescope_trace::{Frame, Gap, MachineId, Replica, UnknownMachine, Visitor};

use crate::support::{MACHINE, Recording, decode};

fn recording() -> Recording {
    let chart = State::new("Hero").var("n", 0).var("line", "none").initial("Idle").states([State::new("Idle")]);
    Recording::new(&chart.build().unwrap())
}

#[derive(Default)]
struct Log(Vec<String>);

impl Visitor for Log {
    fn record(&mut self, machine: &Replica, record: Record) {
        if let Record::Set { value, .. } = record {
            self.0.push(machine.chart.literal(value).to_string());
        }
    }

    fn lost(&mut self, machine: &Replica, why: Gap) {
        self.0.push(format!("lost {}: {why:?}", machine.name));
    }

    fn unknown(&mut self, machine: &UnknownMachine) {
        self.0.push(format!("{} is unknown since {}", machine.name, machine.since));
    }

    fn unknown_destroyed(&mut self, machine: &UnknownMachine) {
        self.0.push(format!("{} is destroyed", machine.name));
    }
}

#[test]
fn late_names_are_written_once_and_every_segment_can_be_read_alone() {
    let (mut recording, count) = (recording(), 4000);
    let line = |index: u64| format!("{:020x}", index.wrapping_mul(0x9e37_79b9_7f4a_7c15));
    for index in 0..count {
        recording.machine.set_named("line", line(index)).unwrap();
        recording.frame(Frame(index + 1));
        if index % 100 == 99 { recording.encoder.cut() } else { recording.encoder.flush() }
    }
    let blocks = recording.finish();
    let mut writer = BlockWriter::new(Vec::new(), &RunInfo::default()).unwrap();
    for block in &blocks {
        writer.write(block).unwrap();
    }
    let (bytes, mut splitter) = (writer.finish().unwrap(), Splitter::default());
    // Here every name has a block of its own, which is written twice, and a data block.
    assert!(bytes.len() < 700 * count as usize, "{} bytes", bytes.len());

    splitter.feed(&bytes);
    let chunks = std::iter::from_fn(|| splitter.next_chunk().unwrap());
    let written: Vec<Block> =
        chunks.filter_map(|chunk| if let Chunk::Block(block) = chunk { Some(block) } else { None }).collect();
    assert_eq!(written.iter().filter(|block| block.header().kind == BlockKind::CHART).count(), 2);
    let quoted = |index| format!("'{}'", line(index));
    assert_eq!(decode(&written, Log::default()).0, Vec::from_iter((0..count).map(quoted)));

    let charts: Vec<usize> = (0..blocks.len()).filter(|&at| blocks[at].header().kind == BlockKind::CHART).collect();
    assert_eq!(decode(&blocks[charts[charts.len() - 2]..], Log::default()).0.last(), Some(&quoted(count - 1)));
}

#[test]
fn an_unknown_machine_is_named_in_every_keyframe_until_it_is_destroyed() {
    let mut recording = recording();
    recording.frame(Frame(3));
    recording.encoder.unknown(MACHINE, "m".into(), Gap::Unreadable);
    recording.encoder.unknown(MachineId(9), "stranger".into(), Gap::Overload);
    recording.frame(Frame(4));
    recording.encoder.cut();
    recording.encoder.destroyed(MACHINE);
    let blocks = recording.finish();
    assert_eq!(
        decode(&blocks, Log::default()).0,
        ["lost m: Unreadable", "stranger is unknown since 3", "m is destroyed"]
    );
    let last_segment = decode(&blocks[blocks.len() - 1..], Log::default()).0;
    assert_eq!(last_segment, ["m is unknown since 3", "stranger is unknown since 3", "m is destroyed"]);
}

#[test]
fn a_reader_skips_operations_and_values_of_a_later_release() {
    let mut recording = recording();
    recording.encoder.flush();
    for value in [1, 2] {
        recording.encoder.record(MACHINE, Record::Set { var: VarId(0), value: Value::Int(value) });
    }
    let mut blocks = recording.finish();
    let last = blocks.pop().unwrap();
    let mut payload = last.payload().unwrap();
    // An extension of kind 99 with three bytes, and a payload's field with a value of type 40 in two.
    let later = [7, 99, 3, 1, 2, 3, 19, 0, 40, 2, 8, 8];
    payload[0] += later.len() as u8;
    payload.splice(6..6, later);
    blocks.push(Block::new(*last.header(), &payload).unwrap());

    let (mut charts, mut decoder, mut log) = (Charts::default(), Decoder::default(), Log::default());
    for block in &blocks {
        decoder.read(block, &mut charts, &mut log).unwrap();
    }
    assert_eq!((log.0, decoder.skipped()), (vec!["1".to_owned(), "2".to_owned()], 2));
}
