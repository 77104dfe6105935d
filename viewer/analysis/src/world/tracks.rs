use std::sync::Arc;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use statescope_core::{Nanos, Record, ShapeKind, StateId};
use statescope_trace::replay::GuardReading;
use statescope_trace::{Frame, Gap, MachineId, Outline, Replica, SnapshotReason, UnknownMachine, Visitor};

use super::shape::GuardAnswer;
use super::{ActiveLeaves, DrawnShape, Point, Track};

/// A frame keeps at most this many shapes.
const SHAPES_PER_FRAME: usize = 65_536;

/// A [`Visitor`] that keeps where each machine was, and what was drawn.
#[derive(Debug, Default)]
pub struct Tracks {
    tracks: Vec<Track>,
    positions: FxHashMap<MachineId, usize>,
    /// The position of the track that was changed last.
    current: usize,
    /// In order of their frames.
    shapes: Vec<DrawnShape>,
    outlines: Vec<(Frame, Outline)>,
    /// For the machines that have drawn or reported something in this frame.
    drawing: FxHashMap<MachineId, Drawing>,
    frame: Frame,
    first_shape_of_frame: usize,
    is_spatial: bool,
}

#[derive(Debug, Default)]
struct Drawing {
    /// The position of the machine's last shape, and those of the guard that is running.
    last: Option<usize>,
    of_guard: SmallVec<[usize; 2]>,
    readings: SmallVec<[GuardReading; 4]>,
}

impl Tracks {
    /// Each machine's, in order of appearance.
    pub fn all(&self) -> &[Track] {
        &self.tracks
    }

    /// One machine's.
    pub fn of(&self, machine: MachineId) -> Option<&Track> {
        self.positions.get(&machine).map(|&index| &self.tracks[index])
    }

    /// What was drawn in a frame.
    pub fn shapes(&self, frame: Frame) -> &[DrawnShape] {
        let later = &self.shapes[self.shapes.partition_point(|shape| shape.frame < frame)..];
        &later[..later.partition_point(|shape| shape.frame == frame)]
    }

    /// The level in a frame.
    pub fn outline(&self, frame: Frame) -> Option<&Outline> {
        self.outlines.iter().rfind(|(from, _)| *from <= frame).map(|(_, outline)| outline)
    }

    /// Whether any position is in 3D.
    pub fn is_spatial(&self) -> bool {
        self.is_spatial
    }

    /// `frame` must be before the one being read.
    pub(super) fn forget_before(&mut self, frame: Frame) {
        self.tracks.retain(|track| track.gone.is_none_or(|gone| gone >= frame));
        self.tracks.iter_mut().for_each(|track| track.forget_before(frame));
        self.positions = self.tracks.iter().enumerate().map(|(index, track)| (track.id, index)).collect();
        let forgotten = self.shapes.drain(..self.shapes.partition_point(|shape| shape.frame < frame)).count();
        self.first_shape_of_frame -= forgotten;
        for Drawing { last, of_guard, .. } in self.drawing.values_mut() {
            last.iter_mut().chain(of_guard).for_each(|index| *index -= forgotten);
        }
        self.outlines.drain(..self.outlines.iter().rposition(|(from, _)| *from <= frame).unwrap_or(0));
    }

    #[inline(always)]
    fn track(&mut self, machine: &Replica) -> &mut Track {
        // Records come in runs, and games move their machines in the same order every frame.
        let is_at = |index: usize| self.tracks.get(index).is_some_and(|track| track.id == machine.id);
        if !is_at(self.current) {
            self.current = if is_at(self.current + 1) { self.current + 1 } else { self.find_or_add(machine) };
        }
        &mut self.tracks[self.current]
    }

    fn find_or_add(&mut self, machine: &Replica) -> usize {
        *self.positions.entry(machine.id).or_insert_with(|| {
            self.tracks.push(Track::new(machine.id, Arc::clone(&machine.name)));
            self.tracks.len() - 1
        })
    }

    fn change_leaves(&mut self, machine: &Replica, state: StateId, is_entry: bool) {
        let (frame, chart) = (self.frame, &machine.chart);
        let states = &mut self.track(machine).states;
        let mut leaves = states.last().map(|last| last.leaves.clone()).unwrap_or_default();
        // Another engine may stay in a state that has children.
        leaves.retain(|leaf| !if is_entry { chart.contains(*leaf, state) } else { *leaf == state });
        let stays = chart.parent(state).filter(|&parent| leaves.iter().all(|&leaf| !chart.contains(parent, leaf)));
        if let Some(leaf) = if is_entry { Some(state) } else { stays } {
            leaves.insert(leaves.partition_point(|&other| chart.order(other) < chart.order(leaf)), leaf);
        }
        states.set(frame, ActiveLeaves { chart: Arc::clone(chart), leaves });
    }

    fn read_drawing(&mut self, machine: &Replica, record: Record) {
        let (drawing, memory) = (self.drawing.entry(machine.id).or_default(), &machine.snapshot.memory);
        let is_full = self.shapes.len() - self.first_shape_of_frame >= SHAPES_PER_FRAME;
        match (record, drawing.last.map(|index| &mut self.shapes[index])) {
            (Record::Shape { .. }, _) if is_full => drawing.last = None,
            (Record::Shape { kind, size, degrees, by_guard }, _) => {
                drawing.last = Some(self.shapes.len());
                drawing.of_guard.extend(drawing.last.filter(|_| by_guard));
                let at = memory.position().and_then(Point::of);
                let to = memory.facing().and_then(Point::of).filter(|_| kind == ShapeKind::Cone);
                let (frame, chart, (text, value, guard)) = (self.frame, Arc::clone(&machine.chart), Default::default());
                let machine = machine.id;
                self.shapes.push(DrawnShape { frame, machine, kind, size, degrees, at, to, chart, text, value, guard });
            }
            (Record::ShapeAt { at }, Some(shape)) => shape.at = Point::of(at),
            (Record::ShapeTo { to }, Some(shape)) => shape.to = Point::of(to),
            (Record::ShapeText { text }, Some(shape)) => shape.text = Some(text),
            (Record::ShapeValue { value }, Some(shape)) => shape.value = Some(value),
            (Record::Reading { label, value }, _) => drawing.readings.push((label, value, None)),
            (Record::Threshold { cmp, value }, _) if let Some(reading) = drawing.readings.last_mut() => {
                reading.2 = Some((cmp, value));
            }
            (Record::Checked { guard, holds, .. }, _) => {
                let readings = std::mem::take(&mut drawing.readings);
                let has_failed =
                    |(_, value, test): &&GuardReading| test.is_some_and(|(cmp, to)| !cmp.holds(*value, to));
                let reading = readings.iter().find(has_failed).filter(|_| !holds).or(readings.last()).copied();
                for index in drawing.of_guard.drain(..) {
                    self.shapes[index].guard = Some(GuardAnswer { name: guard, holds, reading });
                }
            }
            _ => {}
        }
    }
}

impl Visitor for Tracks {
    fn begin_frame(&mut self, frame: Frame, _: Nanos) {
        (self.frame, self.first_shape_of_frame) = (frame, self.shapes.len());
        self.drawing.clear();
    }

    fn snapshot(&mut self, machine: &Replica, _: SnapshotReason) {
        let (frame, Replica { chart, snapshot, .. }) = (self.frame, machine);
        let [position, facing] =
            [snapshot.memory.position(), snapshot.memory.facing()].map(|at| at.and_then(Point::of));
        self.is_spatial |= matches!(position, Some(Point::Spatial(_)));
        let track = self.track(machine);
        track.positions.set(frame, position);
        track.facings.set(frame, facing);
        track.states.set(frame, ActiveLeaves { chart: Arc::clone(chart), leaves: snapshot.leaves(chart).collect() });
    }

    #[inline(always)]
    fn record(&mut self, machine: &Replica, record: Record) {
        let frame = self.frame;
        match record {
            Record::Position { at } => {
                self.is_spatial |= at.components().len() == 3;
                self.track(machine).positions.set(frame, Point::of(at));
            }
            Record::Facing { direction } => self.track(machine).facings.set(frame, Point::of(direction)),
            Record::Enter { state, .. } => self.change_leaves(machine, state, true),
            Record::Exit { state } => self.change_leaves(machine, state, false),
            Record::Reading { .. } | Record::Threshold { .. } | Record::Checked { .. } => {
                self.read_drawing(machine, record)
            }
            _ if record.is_shape() => self.read_drawing(machine, record),
            _ => {}
        }
    }

    fn destroyed(&mut self, machine: &Replica) {
        self.track(machine).gone = Some(self.frame);
    }

    fn lost(&mut self, machine: &Replica, _: Gap) {
        let frame = self.frame;
        self.track(machine).positions.set(frame, None);
    }

    fn unknown_destroyed(&mut self, machine: &UnknownMachine) {
        if let Some(&index) = self.positions.get(&machine.id) {
            self.tracks[index].gone = Some(self.frame);
        }
    }

    fn outline(&mut self, outline: &Outline) {
        if self.outlines.last().is_none_or(|(_, last)| last != outline) {
            self.outlines.push((self.frame, outline.clone()));
        }
    }
}
