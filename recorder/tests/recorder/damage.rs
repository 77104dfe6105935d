//! Reading a trace that was cut, spoilt, fed in pieces or written by a later version.

use std::ops::Range;
use std::sync::Arc;

use statescope_core::{Record, Snapshot, StateId, limits};
use statescope_recorder::{Options, Recorder};
use statescope_trace::format::{
    Block, BlockKind, Charts, Chunk, Damage, Decoder, Encoder, FormatError, Header, MAX_PAYLOAD, Splitter, VERSION,
};
use statescope_trace::{Engine, Frame, MachineId};

use crate::game::{Game, chart};
use crate::support::{Memory, Trace, split};

/// A short trace with several segments of several blocks.
struct Sample {
    bytes: Vec<u8>,
    blocks: Vec<(Range<usize>, Block)>,
    whole: Trace,
}

impl Sample {
    fn new() -> Self {
        let recorder = Recorder::with(Options { ring_bytes: 8 << 10, lossless: true, ..Options::default() });
        let (file, mut game) = (Memory::default(), Game::new(&recorder, 2));
        recorder.stream_into(file.clone()).unwrap();
        for _ in 0..12 {
            game.play(2);
            recorder.flush().unwrap();
        }
        recorder.close().unwrap();
        let (bytes, mut end) = (file.bytes(), 0);
        let place = |block: Block| {
            end += block.bytes().len();
            (end - block.bytes().len()..end, block)
        };
        let blocks: Vec<_> = split([&bytes[..]]).0.into_iter().map(place).collect();
        assert!(blocks.iter().filter(|(_, block)| block.header().begins_segment()).count() >= 3);
        Self { whole: Trace::read(&bytes), bytes, blocks }
    }

    /// The frames that data blocks concern, of those that are `intact` and follow only such in their segment.
    fn frames(&self, intact: impl Fn(&Range<usize>) -> bool) -> Vec<Frame> {
        let (mut frames, mut readable) = (Vec::new(), true);
        for (place, block) in self.blocks.iter().filter(|(_, block)| block.header().kind == BlockKind::DATA) {
            let header = block.header();
            readable = (readable || header.begins_segment()) && intact(place);
            frames.extend((header.first.0..=header.last.0).map(Frame).filter(|_| readable));
        }
        frames.dedup();
        frames
    }
}

fn span(bytes: &Range<usize>, at_end: bool) -> Damage {
    Damage { bytes: bytes.start as u64..bytes.end as u64, at_end }
}

#[test]
fn a_cut_at_any_byte_gives_all_before_it_and_a_report() {
    let sample = Sample::new();
    for cut in 0..sample.bytes.len() {
        let trace = Trace::read(&sample.bytes[..cut]);
        let torn = sample.blocks.iter().find(|(place, _)| place.start < cut && cut < place.end);
        assert_eq!(trace.damage, Vec::from_iter(torn.map(|(place, _)| span(&(place.start..cut), true))), "{cut}");
        assert!(!trace.is_closed && trace.frames.keys().eq(&sample.frames(|place| place.end <= cut)), "{cut}");
        trace.assert_within(&sample.whole.frames, cut);
    }
}

#[test]
fn a_flipped_bit_takes_only_the_rest_of_its_segment() {
    let sample = Sample::new();
    for bit in 0..8 * sample.bytes.len() {
        // Every bit of the blocks is split; every byte is also replayed.
        let (mut bytes, at) = (sample.bytes.clone(), bit / 8);
        bytes[at] ^= 1 << (bit % 8);
        let (hit, _) = sample.blocks.iter().find(|(place, _)| place.contains(&at)).unwrap();
        let (blocks, damage) = split([&bytes[..]]);
        assert_eq!(damage, [span(hit, hit.end == bytes.len())], "{bit}");
        assert!(blocks.iter().eq(sample.blocks.iter().filter(|(place, _)| place != hit).map(|(_, block)| block)));
        if bit % 8 == 0 {
            let trace = Trace::of(&blocks);
            assert!(trace.frames.keys().eq(&sample.frames(|place| place != hit)), "{bit}");
            trace.assert_within(&sample.whole.frames, bit);
        }
    }
}

#[test]
fn bytes_that_are_missing_or_added_anywhere_never_give_a_wrong_state() {
    let (sample, mut rng) = (Sample::new(), fastrand::Rng::with_seed(1));
    let data = sample.blocks.iter().find(|(_, block)| block.header().kind == BlockKind::DATA).unwrap().0.start;
    for case in 0..1000 {
        let (mut bytes, start) = (sample.bytes.clone(), rng.usize(data..sample.bytes.len()));
        let removed = start..bytes.len().min(start + rng.usize(1..300));
        bytes.splice(removed.clone(), (0..rng.usize(..100)).map(|_| rng.u8(..)));
        let trace = Trace::read(&bytes);
        let spared = sample.frames(|place| place.end <= removed.start || place.start >= removed.end);
        assert!(spared.iter().all(|frame| trace.frames.contains_key(frame)), "{case}");
        trace.assert_within(&sample.whole.frames, case);
    }
}

#[test]
fn it_does_not_matter_how_the_bytes_are_fed() {
    let mut bytes = Sample::new().bytes;
    for spoil in [None, Some(bytes.len() / 2), Some(3)] {
        spoil.into_iter().for_each(|at| bytes[at] ^= 0x10);
        let whole = split([&bytes[..]]);
        [1, 2, 7, 55, 56, 57, 1000].into_iter().for_each(|size| assert_eq!(split(bytes.chunks(size)), whole, "{size}"));
    }
}

/// A block with a field of its header changed, and the checksum made to fit.
fn forged(payload: &[u8], at: usize, field: &[u8]) -> Vec<u8> {
    let mut bytes = Block::new(Header::of(BlockKind::DATA), payload).unwrap().bytes().to_vec();
    bytes[at..at + field.len()].copy_from_slice(field);
    let checksum = crc32fast::hash(&bytes[..52]);
    bytes[52..56].copy_from_slice(&checksum.to_le_bytes());
    bytes
}

#[test]
fn a_newer_format_is_refused_naming_both_versions() {
    let mut splitter = Splitter::default();
    splitter.feed(&forged(b"", 8, &(VERSION + 1).to_le_bytes()));
    let message = "it has trace format 3, and this build reads up to format 2; update Statescope";
    assert_eq!(splitter.next_chunk().unwrap_err().to_string(), message);
}

#[test]
fn lengths_are_capped_before_anything_is_allocated() {
    for at in [12, 16] {
        let mut splitter = Splitter::default();
        splitter.feed(&forged(b"", at, &(MAX_PAYLOAD as u32 + 1).to_le_bytes()));
        let allocated = allocation_counter::measure(|| assert_eq!(splitter.next_chunk(), Ok(None)));
        assert!(splitter.is_lost() && allocated.bytes_total == 0);
    }
    // It claims 100 bytes, and would inflate to ten million.
    let (bomb, _) = split([&forged(&vec![0; 10_000_000], 16, &100u32.to_le_bytes())[..]]);
    let allocated = allocation_counter::measure(|| assert!(bomb[0].payload().is_err()));
    assert!(allocated.bytes_max < 1000, "{allocated:?}");
}

#[test]
fn headers_that_all_claim_the_same_bytes_do_not_have_them_checked_over_and_over() {
    // Checking each claim would take 600,000 checksums of 16 MB.
    let bytes = forged(b"", 12, &(16u32 << 20).to_le_bytes())[..56].repeat(600_000);
    let mut splitter = Splitter::default();
    splitter.feed(&bytes);
    splitter.end();
    assert_eq!(splitter.next_chunk(), Ok(Some(Chunk::Damage(span(&(0..bytes.len()), true)))));
}

#[test]
fn a_machine_cannot_be_made_to_grow_without_end() {
    let (mut encoder, chart, id) = (Encoder::default(), chart(), MachineId(0));
    encoder.snapshot(
        id,
        Arc::from("glutton"),
        &chart,
        Engine::Native,
        Snapshot::new(&chart),
        statescope_trace::SnapshotReason::Attached,
    );
    let request = Record::Requested { source: StateId::ROOT, target: StateId::ROOT, forced: false };
    assert_eq!((0..5000).filter(|_| encoder.record(id, request)).count(), limits::REQUESTS);
    encoder.flush();
    let (mut charts, mut replay) = (Charts::default(), Decoder::default());
    let blocks: Vec<_> = encoder.take_blocks().collect();
    blocks.iter().for_each(|block| replay.read(block, &mut charts, &mut ()).unwrap());

    let header = Header { number: 1, index: 1, ..*blocks[1].header() };
    let one_more = Block::new(header, &[4, 0, 0, 16, 0, 0, 0]).unwrap();
    assert!(matches!(replay.read(&one_more, &mut charts, &mut ()), Err(FormatError::Malformed(_))));
}
