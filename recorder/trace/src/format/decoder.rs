use std::collections::BTreeSet;

use statescope_core::{Chart, Nanos, Record, Snapshot};

use super::number::Number;
use super::ops::{self, SegmentCursor};
use super::outline::get_outline;
use super::records::{BY, END, FACING, POSITION, SET, TICK, Unread, get_record};
use super::wire::{StreamReader, get, get_bytes, get_step, get_text};
use super::{Block, BlockKind, Charts, FormatError, Header};
use crate::{ChartId, Engine, Frame, Gap, MachineId, Replica, SnapshotReason, UnknownMachine, Visitor, World};

/// The variables and nodes that the machines may have at one time, with [`MACHINE_CELLS`] more for each index in use.
/// A few bytes can add a machine, so this is what bounds a reader's memory.
const SEGMENT_CELLS: usize = 1 << 25;
const MACHINE_CELLS: usize = 24;

/// Decodes data blocks, keeps every machine's state, and calls a [`Visitor`].
///
/// It can begin at any segment, and does no I/O.
#[derive(Clone, Debug, Default)]
pub struct Decoder {
    world: World,
    cursor: SegmentCursor,
    /// The header of the last block, unless blocks have been lost since.
    last: Option<Header>,
    in_frame: bool,
    cells: usize,
    replacements: u64,
    skipped: u64,
    /// The Statescope machine that the next snapshot replaces.
    replaced: Option<MachineId>,
    /// The unknown machines that the keyframe after lost blocks has not listed yet.
    unlisted: BTreeSet<MachineId>,
}

impl Decoder {
    /// The frame and the machines, as the blocks so far leave them.
    pub fn world(&self) -> &World {
        &self.world
    }

    /// How many operations of a later release have been skipped.
    pub fn skipped(&self) -> u64 {
        self.skipped
    }

    /// Takes in the next block of a trace that is read in one pass: a chart goes to `charts`, and data is replayed.
    pub fn read(&mut self, block: &Block, charts: &mut Charts, visitor: &mut impl Visitor) -> Result<(), FormatError> {
        if block.header().kind.is_definition() { charts.add(block) } else { self.feed(block, charts, visitor) }
    }

    /// Replays the next block, and passes over any but data.
    ///
    /// If blocks are missing before it, or it is malformed, the visitor gets a gap and nothing
    /// more until the next segment.
    pub fn feed(&mut self, block: &Block, charts: &Charts, visitor: &mut impl Visitor) -> Result<(), FormatError> {
        let header = *block.header();
        if header.kind != BlockKind::DATA {
            return Ok(());
        }
        if self.last.is_some_and(|last| last.number.wrapping_add(1) != header.number) {
            self.lose(visitor);
        }
        if self.last.is_none() && !header.begins_segment() {
            return Ok(());
        }
        if std::mem::replace(&mut self.replacements, charts.replacements()) != charts.replacements() {
            charts.iter().for_each(|(id, chart)| self.world.adopt(id, chart));
        }
        let resumes = self.last.replace(header).is_none();
        let decoded = block.payload().and_then(|payload| {
            let decoded = self.decode(&payload, block, resumes, charts, visitor);
            decoded.ok_or_else(|| {
                FormatError::malformed(format_args!("its data for frame {} cannot be read", self.world.frame))
            })
        });
        decoded.inspect_err(|_| self.lose(visitor))
    }

    /// Tells the visitor that the last frame is over.
    pub fn finish(&mut self, visitor: &mut impl Visitor) {
        if std::mem::take(&mut self.in_frame) {
            visitor.end_frame(&self.world);
        }
    }

    fn lose(&mut self, visitor: &mut impl Visitor) {
        self.last = None;
        self.unlisted.clear();
        self.gap(Gap::Missing, visitor);
    }

    fn gap(&mut self, why: Gap, visitor: &mut impl Visitor) {
        visitor.gap(&self.world, why);
        for machine in self.world.machines() {
            visitor.lost(machine, why);
        }
        self.world.lose_all(why);
        self.cells = MACHINE_CELLS * self.world.replicas.len();
    }

    fn remove_current(&mut self) -> Option<Replica> {
        let machine = self.world.replicas.get_mut(self.cursor.current)?.take()?;
        self.cells = self.cells.saturating_sub(cells(&machine.chart));
        Some(machine)
    }

    fn decode(
        &mut self,
        payload: &[u8],
        block: &Block,
        resumes: bool,
        charts: &Charts,
        visitor: &mut impl Visitor,
    ) -> Option<()> {
        let (header, mut from) = (block.header(), StreamReader::new(payload)?);
        if header.begins_segment() {
            (self.cursor, self.cells) = (SegmentCursor::default(), 0);
            let framed = from
                .ops
                .split_off_first()
                .filter(|tag| **tag == ops::FRAME)
                .and_then(|_| self.frame(&mut from, header, visitor));
            self.world.replicas.clear();
            framed?;
            // A keyframe of format 1 does not list the machines that are unknown.
            if resumes && block.version() > 1 {
                self.unlisted = self.world.unknown.keys().copied().collect();
            }
        }
        self.cursor.is_format_1 = block.version() == 1;
        while let Some(&byte) = from.ops.split_off_first() {
            if byte & ops::MOVE != 0 {
                self.cursor.current = get_step(&mut from.moves, self.cursor.current as u64)? as usize;
            }
            match byte & !ops::MOVE {
                // With the tag a constant, reading, checking, visiting and applying need no further match.
                TICK => self.record(TICK, &mut from, visitor)?,
                SET => self.record(SET, &mut from, visitor)?,
                POSITION => self.record(POSITION, &mut from, visitor)?,
                FACING => self.record(FACING, &mut from, visitor)?,
                BY => self.record(BY, &mut from, visitor)?,
                END => self.record(END, &mut from, visitor)?,
                tag => self.operation(tag, &mut from, header, charts, visitor)?,
            }
        }
        Some(())
    }

    #[inline(never)]
    fn operation(
        &mut self,
        tag: u8,
        from: &mut StreamReader<'_>,
        header: &Header,
        charts: &Charts,
        visitor: &mut impl Visitor,
    ) -> Option<()> {
        match tag {
            ops::FIRST_RECORD.. => self.record(tag, from, visitor)?,
            ops::FRAME => self.frame(from, header, visitor)?,
            ops::KEYFRAME => visitor.snapshot(self.snapshot(from, charts)?, SnapshotReason::Keyframe),
            ops::SNAPSHOT => {
                let number = if self.cursor.is_format_1 { None } else { Some(get(&mut from.ops)?) };
                let reason = number.and_then(SnapshotReason::from_number).unwrap_or(SnapshotReason::Unrecorded);
                let replaced = self.replaced.take();
                let machine = self.snapshot(from, charts)?;
                // In format 1, only a load replaces a machine that is known.
                let is_load = reason == SnapshotReason::Unrecorded && replaced == Some(machine.id);
                visitor.snapshot(machine, if is_load { SnapshotReason::Loaded } else { reason });
            }
            ops::DESTROYED => visitor.destroyed(&self.remove_current()?),
            ops::REPLACED => {
                let machine = self.remove_current()?;
                self.replaced = Some(machine.id).filter(|_| machine.engine.is_native());
                visitor.replaced(&machine);
            }
            ops::GAP => self.gap(gap_reason(get(&mut from.ops)?), visitor),
            ops::NOTE => visitor.note(get_text(&mut from.ops)?),
            ops::EXTENSION => self.extension(get(&mut from.ops)?, get_bytes(&mut from.ops)?, visitor)?,
        }
        Some(())
    }

    fn extension(&mut self, kind: u64, mut body: &[u8], visitor: &mut impl Visitor) -> Option<()> {
        match kind {
            ops::extension::UNKNOWN => {
                let id = MachineId(u32::from_number(get(&mut body)?)?);
                let (since, why) = (Frame(get(&mut body)?), gap_reason(get(&mut body)?));
                let machine = UnknownMachine { id, name: get_text(&mut body)?.into(), since, why };
                self.unlisted.remove(&id);
                if matches!(self.world.replicas.get(self.cursor.current), Some(Some(current)) if current.id == id) {
                    visitor.lost(&self.remove_current()?, why);
                } else if !self.world.unknown.contains_key(&id) {
                    visitor.unknown(&machine);
                }
                (self.world.unknown.len() < SEGMENT_CELLS / MACHINE_CELLS).then_some(())?;
                self.world.unknown.entry(id).or_insert(machine);
            }
            ops::extension::UNKNOWN_DESTROYED => {
                if let Some(machine) = self.world.unknown.remove(&MachineId(u32::from_number(get(&mut body)?)?)) {
                    visitor.unknown_destroyed(&machine);
                }
            }
            ops::extension::OUTLINE => visitor.outline(self.world.outline.insert(get_outline(body)?)),
            _ => self.skipped += 1,
        }
        Some(())
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn record(&mut self, tag: u8, from: &mut StreamReader<'_>, visitor: &mut impl Visitor) -> Option<()> {
        let machine = self.world.replicas.get_mut(self.cursor.current)?.as_mut()?;
        match next_record(tag, from, &mut self.cursor, machine) {
            Ok(record) => {
                visitor.record(machine, record);
                machine.apply(record);
            }
            Err(Unread::Skipped) => self.skipped += 1,
            Err(Unread::Malformed) => return None,
        }
        Some(())
    }

    fn frame(&mut self, from: &mut StreamReader<'_>, header: &Header, visitor: &mut impl Visitor) -> Option<()> {
        let frame = Frame(self.cursor.frame.0.checked_add(get(&mut from.ops)?)?);
        let time = Nanos(get_step(&mut from.ops, self.cursor.predicted_time())?);
        if frame < self.world.frame || !(header.first..=header.last).contains(&frame) {
            return None;
        }
        // A keyframe lists every machine, so any other was destroyed in the blocks that are lost.
        while let Some(id) = self.unlisted.pop_first() {
            if let Some(machine) = self.world.unknown.remove(&id) {
                visitor.unknown_destroyed(&machine);
            }
        }
        self.cursor.advance(frame, time);
        if !self.in_frame || frame != self.world.frame {
            self.world.until = frame.plus(-1);
            self.finish(visitor);
            (self.world.frame, self.world.until, self.world.time, self.in_frame) = (frame, frame, time, true);
            visitor.begin_frame(frame, time);
        }
        Some(())
    }

    #[inline(never)]
    fn snapshot(&mut self, from: &mut StreamReader<'_>, charts: &Charts) -> Option<&Replica> {
        let id = MachineId(u32::from_number(get_step(&mut from.ops, self.cursor.last_added.0.into())?)?);
        let chart_id = ChartId(u32::from_number(get(&mut from.ops)?)?);
        let engine = Engine::from_number(get(&mut from.ops)?)?;
        let (name, chart) = (get_text(&mut from.ops)?.into(), charts.get(chart_id)?.clone());
        self.cells = Some(self.cells + MACHINE_CELLS + cells(&chart))
            .filter(|cells| self.cursor.trends.len().max(*cells) <= SEGMENT_CELLS)?;
        let mut machine = Replica { snapshot: Snapshot::new(&chart), chart, chart_id, id, name, engine };
        self.cursor.add_machine(id);
        for _ in 0..get(&mut from.ops)? {
            match next_record(*from.ops.split_off_first()?, from, &mut self.cursor, &machine) {
                Ok(record) => machine.apply(record),
                Err(Unread::Skipped) => self.skipped += 1,
                Err(Unread::Malformed) => return None,
            }
        }
        self.world.unknown.remove(&id);
        self.unlisted.remove(&id);
        self.world.replicas.push(Some(machine));
        self.world.replicas.last()?.as_ref()
    }
}

fn cells(chart: &Chart) -> usize {
    chart.vars().len() + chart.nodes().len()
}

#[inline(always)]
fn next_record(
    tag: u8,
    from: &mut StreamReader<'_>,
    cursor: &mut SegmentCursor,
    machine: &Replica,
) -> Result<Record, Unread> {
    let record = get_record(tag, from, &mut cursor.context(machine))?;
    if machine.admits(record) { Ok(record) } else { Err(Unread::Malformed) }
}

/// A reason that a later release added still means that records are missing.
fn gap_reason(number: u64) -> Gap {
    Gap::from_number(number).unwrap_or(Gap::Missing)
}
