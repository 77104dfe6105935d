//! Where a state or an event happens most.

use rustc_hash::FxHashMap;
use statescope_core::{Record, StateId};
use statescope_trace::{ChartId, Frame, Replica, Visitor, World};

use super::Point;
use crate::Trace;

/// The cells grow until there are no more than this many.
const MOST_CELLS: usize = 1 << 15;
const FINEST_CELL: f32 = 1.0 / 1024.0;

/// What to count.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum HeatOf {
    /// The frames that machines spend in the state with this path, or tail of one.
    State(String),
    /// The events of this name that machines get.
    Event(String),
}

/// Places, each with how often it happened there over the whole trace.
pub fn heat(trace: &Trace, of: &HeatOf) -> Vec<(Point, f32)> {
    let mut counter = HeatCounter { of, states: FxHashMap::default(), cell: FINEST_CELL, cells: FxHashMap::default() };
    trace.replay(Frame::ALL, &mut counter);
    let middle = |index: i64| (index as f32 + 0.5) * counter.cell;
    let place = |&(x, y, z): &Cell| match z {
        Some(z) => Point::Spatial([x, y, z].map(middle)),
        None => Point::Flat([x, y].map(middle)),
    };
    counter.cells.iter().map(|(cell, count)| (place(cell), *count as f32)).collect()
}

type Cell = (i64, i64, Option<i64>);

struct HeatCounter<'a> {
    of: &'a HeatOf,
    states: FxHashMap<ChartId, Option<StateId>>,
    /// A cell's side.
    cell: f32,
    cells: FxHashMap<Cell, u64>,
}

impl HeatCounter<'_> {
    fn add(&mut self, machine: &Replica, count: u64) {
        let index = |part: f32| (part / self.cell).floor() as i64;
        let cell = match machine.snapshot.memory.position().and_then(Point::of) {
            Some(Point::Flat([x, y])) => (index(x), index(y), None),
            Some(Point::Spatial([x, y, z])) => (index(x), index(y), Some(index(z))),
            None => return,
        };
        let sum = self.cells.entry(cell).or_default();
        *sum = sum.saturating_add(count);
        while self.cells.len() > MOST_CELLS {
            self.cell *= 2.0;
            for ((x, y, z), count) in std::mem::take(&mut self.cells) {
                let sum = self.cells.entry((x >> 1, y >> 1, z.map(|z| z >> 1))).or_default();
                *sum = sum.saturating_add(count);
            }
        }
    }
}

impl Visitor for HeatCounter<'_> {
    fn end_frame(&mut self, world: &World) {
        let HeatOf::State(path) = self.of else { return };
        for machine in world.machines() {
            let state = *self.states.entry(machine.chart_id).or_insert_with(|| machine.chart.find(path).ok());
            if state.is_some_and(|state| machine.snapshot.is_active(&machine.chart, state)) {
                self.add(machine, (world.until.0.saturating_sub(world.frame.0)).saturating_add(1));
            }
        }
    }

    #[inline]
    fn record(&mut self, machine: &Replica, record: Record) {
        if let (Record::Sent { kind, .. }, HeatOf::Event(name)) = (record, self.of)
            && machine.chart.event_name(kind) == Some(name)
        {
            self.add(machine, 1);
        }
    }
}
