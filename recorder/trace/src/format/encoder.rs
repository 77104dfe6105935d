use std::sync::Arc;

use rustc_hash::FxHashMap;
use statescope_core::{Chart, Nanos, Record, Snapshot};

use super::chart_blocks::ChartBlocks;
use super::charts::extends;
use super::number::Number;
use super::ops::{self, SegmentCursor};
use super::outline::put_outline;
use super::record_writer::{RecordWatch, RecordWriter, move_to};
use super::records::put_record;
use super::wire::{StreamWriter, put, put_step, put_text};
use super::{Block, BlockKind, FormatError, Header};
use crate::{ChartId, Engine, Frame, Gap, MachineId, Outline, Replica, SnapshotReason, UnknownMachine, World};

/// A block is closed once its streams hold this much.
const BLOCK_BYTES: usize = 256 << 10;
/// With a limit on segments, a block is no larger than that, or else than this.
const SMALL_BLOCK_BYTES: usize = 1 << 10;
/// A segment ends with the frame in which it passes this many bytes, before compression...
const SEGMENT_BYTES: usize = 64 << 10;
/// ...and this many times its keyframe, which then takes a small share of the trace.
const KEYFRAME_SHARE: usize = 8;
/// A quiet segment ends after this many frames, so that a damaged block takes little time with it.
const SEGMENT_FRAMES: u64 = 1800;
/// A frame that outgrows a segment this many times over is cut in the middle.
const OVERGROWN: usize = 4;

/// Turns frames and records into blocks. It keeps every machine's state, to write keyframes from.
#[derive(Debug, Default)]
pub struct Encoder {
    world: World,
    indices: FxHashMap<MachineId, usize>,
    charts: ChartBlocks,
    cursor: SegmentCursor,
    out: StreamWriter,
    /// The header of the block being written, once it has an operation.
    header: Option<Header>,
    next_number: u32,
    /// The size of the segment being written, once it has begun.
    segment: Option<SegmentSize>,
    segment_limit: Option<usize>,
    blocks: Vec<Block>,
    /// Those of the snapshot being written. It is kept for its memory.
    snapshot_records: Vec<Record>,
    error: Option<FormatError>,
}

#[derive(Clone, Copy, Debug)]
struct SegmentSize {
    blocks: u32,
    /// The uncompressed bytes of its closed blocks.
    bytes: usize,
    /// The memory that those take. Many small blocks take far more than they hold.
    footprint: usize,
    first: Frame,
    /// Twice its keyframe. Cutting any sooner would write little but keyframes.
    least: usize,
    target: usize,
}

impl Encoder {
    /// An encoder whose segments take about `bytes` at most, if their keyframes allow.
    pub fn with_segment_limit(bytes: usize) -> Self {
        Self { segment_limit: Some(bytes), ..Self::default() }
    }

    /// The frame and the machines, as the records so far leave them.
    pub fn world(&self) -> &World {
        &self.world
    }

    /// Whether anything has been written.
    pub fn has_begun(&self) -> bool {
        self.segment.is_some()
    }

    /// A machine, if its state is known.
    pub fn machine(&self, id: MachineId) -> Option<&Replica> {
        self.world.replicas[*self.indices.get(&id)?].as_ref()
    }

    /// Begins a frame. One that is not later than the present frame continues that instead.
    pub fn frame(&mut self, frame: Frame, time: Nanos) {
        if self.segment.is_some() && frame <= self.world.frame {
            return;
        }
        (self.world.frame, self.world.time) = (frame.max(self.world.frame), time);
        match self.segment {
            Some(segment) if !self.is_past(segment, 1) && !self.is_old(segment) => {
                self.make_room();
                self.put_frame();
            }
            _ => self.cut(),
        }
    }

    /// Writes a machine's whole state, which must fit its chart.
    pub fn snapshot(
        &mut self,
        id: MachineId,
        name: Arc<str>,
        chart: &Arc<Chart>,
        engine: Engine,
        snapshot: Snapshot,
        reason: SnapshotReason,
    ) {
        self.make_room();
        self.remove(id, ops::REPLACED);
        self.world.unknown.remove(&id);
        let chart_id = self.chart_id(chart);
        let index = self.world.replicas.len();
        self.indices.insert(id, index);
        self.world.replicas.push(Some(Replica { snapshot, chart: Arc::clone(chart), chart_id, id, name, engine }));
        self.put_snapshot(index, reason);
    }

    /// Adds a machine's next record. Returns false, and adds nothing, if the machine is unknown or the record does not fit its chart.
    pub fn record(&mut self, id: MachineId, record: Record) -> bool {
        self.records(id, std::iter::once(record), None) == 1
    }

    /// Like [`record`](Self::record), for one or more, until the block is full. Returns how many it added.
    ///
    /// `watch` is shown each of those, with the machine as it was just before.
    #[inline]
    pub fn records(
        &mut self,
        id: MachineId,
        mut records: impl Iterator<Item = Record>,
        watch: Option<RecordWatch<'_>>,
    ) -> u64 {
        self.make_room();
        // Records come in runs, and games tick their machines in the same order every frame.
        let is_at = |index: &usize| {
            self.world.replicas.get(*index).is_some_and(|index| index.as_ref().is_some_and(|machine| machine.id == id))
        };
        let index = [self.cursor.current, self.cursor.current + 1]
            .into_iter()
            .find(is_at)
            .or_else(|| self.indices.get(&id).copied());
        let block_bytes = self.block_bytes();
        let Some((index, Some(machine))) = index.map(|index| (index, &mut self.world.replicas[index])) else {
            records.next();
            return 0;
        };
        let mut writer = RecordWriter { machine, index, cursor: &mut self.cursor, out: &mut self.out, watch };
        let mut added = 0;
        for record in records {
            added += u32::from(writer.add_by_variant(record));
            if writer.out.len() >= block_bytes {
                break;
            }
        }
        if added > 0 {
            self.header().records += added;
        }
        added.into()
    }

    /// Writes that a machine was destroyed, whether or not its state was known.
    pub fn destroyed(&mut self, id: MachineId) {
        self.make_room();
        self.remove(id, ops::DESTROYED);
        if self.world.unknown.remove(&id).is_some() {
            self.put_extension(ops::extension::UNKNOWN_DESTROYED, 0, |body| put(body, id.0.into()));
        }
    }

    /// Writes that records are missing. Every machine is unknown until its next [snapshot](Self::snapshot).
    pub fn gap(&mut self, why: Gap) {
        self.make_room();
        self.op(ops::GAP);
        put(&mut self.out.ops, why.to_number());
        self.indices.clear();
        self.world.lose_all(why);
    }

    /// Writes that one machine is unknown until its next [snapshot](Self::snapshot). It need not have had one.
    pub fn unknown(&mut self, id: MachineId, name: Arc<str>, why: Gap) {
        self.unknown_since(UnknownMachine { id, name, since: self.world.frame, why });
    }

    /// As [`unknown`](Self::unknown), for a machine that may have been so since an earlier frame.
    pub fn unknown_since(&mut self, machine: UnknownMachine) {
        self.make_room();
        let id = machine.id;
        if self.world.unknown.contains_key(&id) {
            return;
        }
        let flags = self.indices.remove(&id).map(|index| {
            self.world.replicas[index] = None;
            move_to(index, &mut self.cursor, &mut self.out)
        });
        self.put_unknown(&machine, flags.unwrap_or(0));
        self.world.unknown.insert(id, machine);
    }

    /// Adds a remark to the present frame.
    pub fn note(&mut self, text: &str) {
        self.make_room();
        self.op(ops::NOTE);
        put_text(&mut self.out.ops, text);
    }

    /// Gives the level an outline, in place of the one before.
    pub fn outline(&mut self, outline: &Outline) {
        if self.world.outline.as_ref() != Some(outline) {
            if self.has_begun() {
                self.make_room();
                self.put_extension(ops::extension::OUTLINE, 0, |body| put_outline(outline, body));
            }
            self.world.outline = Some(outline.clone());
        }
    }

    /// Replaces a chart, also in the machines that run it, by one that only adds to the ends of its lists.
    pub fn revise(&mut self, earlier: &Arc<Chart>, later: &Arc<Chart>) -> Result<(), FormatError> {
        if !extends(later, earlier) {
            return Err(FormatError::malformed("a chart's revision drops parts of the one before"));
        }
        if let Some(id) = self.charts.revise(earlier, later) {
            self.world.adopt(id, later);
        }
        Ok(())
    }

    /// Closes the block being written, however little it holds.
    pub fn flush(&mut self) {
        let (Some(header), Some(segment)) = (self.header.take(), &mut self.segment) else { return };
        (segment.blocks, segment.bytes) = (segment.blocks + 1, segment.bytes + self.out.len());
        self.next_number = self.next_number.wrapping_add(1);
        let first_added = self.blocks.len();
        if let Err(error) = self.charts.add_missing(&mut self.blocks) {
            self.error = Some(error);
        }
        // Cutting cannot shed the names that a segment begins with, but it can those of charts that come and go.
        if !header.begins_segment() {
            let names = self.blocks[first_added..].iter().filter(|block| block.header().kind == BlockKind::NAMES);
            segment.footprint += names.map(Block::footprint).sum::<usize>();
        }
        match Block::new(header, &self.out.take_payload()) {
            Ok(block) => {
                segment.footprint += block.footprint();
                self.blocks.push(block);
            }
            Err(error) => self.error = Some(error),
        }
    }

    /// Ends the segment here and begins the next with a keyframe. This also happens by itself.
    pub fn cut(&mut self) {
        self.flush();
        self.charts.begin_segment();
        self.cursor = SegmentCursor::default();
        self.segment =
            Some(SegmentSize { blocks: 0, bytes: 0, footprint: 0, first: self.world.frame, least: 0, target: 0 });
        self.put_frame();
        if let Some(outline) = self.world.outline.clone() {
            self.put_extension(ops::extension::OUTLINE, 0, |body| put_outline(&outline, body));
        }
        if self.world.replicas.len() != self.indices.len() {
            self.world.replicas.retain(Option::is_some);
            self.indices.extend(self.world.machines().map(|machine| machine.id).zip(0..));
        }
        for index in 0..self.world.replicas.len() {
            if self.out.len() >= self.block_bytes() {
                self.flush();
            }
            self.put_snapshot(index, SnapshotReason::Keyframe);
        }
        let unknown = std::mem::take(&mut self.world.unknown);
        for machine in unknown.values() {
            if self.out.len() >= self.block_bytes() {
                self.flush();
            }
            self.put_unknown(machine, 0);
        }
        self.world.unknown = unknown;
        if let Some(segment) = &mut self.segment {
            let keyframe = segment.bytes + self.out.len();
            // The limit is on memory, so it shortens a crowd's segments only by their compressed size.
            let usual = SEGMENT_BYTES.min(self.segment_limit.unwrap_or(usize::MAX));
            (segment.least, segment.target) = (2 * keyframe, usual.max(KEYFRAME_SHARE * keyframe));
        }
    }

    /// Takes the closed blocks. Each segment's charts come before the data that needs them.
    pub fn take_blocks(&mut self) -> std::vec::Drain<'_, Block> {
        self.blocks.drain(..)
    }

    /// Why a block had to be left out, if one had. Readers see a gap there.
    pub fn take_error(&mut self) -> Option<FormatError> {
        self.error.take()
    }

    #[inline]
    fn block_bytes(&self) -> usize {
        self.segment_limit.unwrap_or(BLOCK_BYTES).clamp(SMALL_BLOCK_BYTES, BLOCK_BYTES)
    }

    fn is_past(&self, segment: SegmentSize, times: usize) -> bool {
        segment.bytes + self.out.len() >= segment.target * times
            || self
                .segment_limit
                .is_some_and(|limit| segment.footprint >= limit.saturating_mul(times).max(segment.least))
    }

    fn is_old(&self, segment: SegmentSize) -> bool {
        self.world.frame.0 - segment.first.0 >= SEGMENT_FRAMES && segment.bytes + self.out.len() >= segment.least
    }

    #[inline]
    fn make_room(&mut self) {
        match self.segment {
            Some(_) if self.out.len() < self.block_bytes() && self.header.is_some() => {}
            Some(segment) if !self.is_past(segment, OVERGROWN) => self.flush(),
            _ => self.cut(),
        }
    }

    #[inline]
    fn header(&mut self) -> &mut Header {
        let (frame, index) = (self.world.frame, self.segment.map_or(0, |segment| segment.blocks));
        let fresh =
            || Header { kind: BlockKind::DATA, number: self.next_number, index, first: frame, last: frame, records: 0 };
        self.header.get_or_insert_with(fresh)
    }

    fn op(&mut self, tag: u8) {
        self.header().last = self.world.frame;
        self.out.ops.push(tag);
    }

    fn put_frame(&mut self) {
        let World { frame, time, .. } = self.world;
        self.op(ops::FRAME);
        put(&mut self.out.ops, frame.0 - self.cursor.frame.0);
        put_step(&mut self.out.ops, self.cursor.predicted_time(), time.0);
        self.cursor.advance(frame, time);
    }

    fn chart_id(&mut self, chart: &Arc<Chart>) -> ChartId {
        let (id, is_new) = self.charts.id(chart);
        if is_new && let Some(segment) = &mut self.segment {
            // An estimate, as its block is not written yet. A game that keeps building charts must get new segments too.
            segment.footprint += 512 + 32 * (chart.states().len() + chart.rules().len());
        }
        id
    }

    fn put_extension(&mut self, kind: u64, flags: u8, write: impl FnOnce(&mut Vec<u8>)) {
        let mut body = Vec::new();
        write(&mut body);
        self.op(ops::EXTENSION | flags);
        put(&mut self.out.ops, kind);
        put(&mut self.out.ops, body.len() as u64);
        self.out.ops.append(&mut body);
    }

    fn put_unknown(&mut self, machine: &UnknownMachine, flags: u8) {
        self.put_extension(ops::extension::UNKNOWN, flags, |body| {
            put(body, machine.id.0.into());
            put(body, machine.since.0);
            put(body, machine.why.to_number());
            put_text(body, &machine.name);
        });
    }

    fn put_snapshot(&mut self, index: usize, reason: SnapshotReason) {
        if reason == SnapshotReason::Keyframe {
            self.op(ops::KEYFRAME);
        } else {
            self.op(ops::SNAPSHOT);
            put(&mut self.out.ops, reason.to_number());
        }
        let (Some(machine), records) = (&mut self.world.replicas[index], &mut self.snapshot_records) else { return };
        self.charts.mark_used(machine.chart_id);
        machine.snapshot.to_records(|record| records.push(record));
        machine.snapshot.reset(&machine.chart);
        let ops = &mut self.out.ops;
        put_step(ops, self.cursor.last_added.0.into(), machine.id.0.into());
        put(ops, machine.chart_id.0.into());
        put(ops, machine.engine.to_number());
        put_text(ops, &machine.name);
        put(ops, records.len() as u64);
        self.cursor.add_machine(machine.id);
        // Rebuilt record by record, as the reader will, so that both code each one against the same state.
        for record in records.drain(..) {
            put_record(record, 0, &mut self.out, &mut self.cursor.context(machine));
            machine.apply(record);
        }
    }

    fn remove(&mut self, id: MachineId, tag: u8) {
        if let Some(index) = self.indices.remove(&id) {
            let flags = move_to(index, &mut self.cursor, &mut self.out);
            self.op(tag | flags);
            self.world.replicas[index] = None;
        }
    }
}
