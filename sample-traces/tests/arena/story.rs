//! Reads a trace into what the tests compare.

use std::path::Path;
use std::sync::Arc;

use statescope_analysis::Trace;
use statescope_core::{Chart, Nanos, Record};
use statescope_trace::{Frame, Gap, Replica, SnapshotReason, Visitor, World};

/// All that a trace tells, whatever its blocks and keyframes.
#[derive(Default)]
pub struct Story {
    pub records: Vec<(Frame, Arc<str>, Record)>,
    pub arrivals: Vec<(Frame, Arc<str>, Arc<Chart>)>,
    pub departures: Vec<(Frame, Arc<str>)>,
    pub last_frame: Frame,
}

impl Story {
    pub fn of_file(path: &Path) -> Self {
        Self::of(&Trace::open(path).unwrap())
    }

    pub fn of(trace: &Trace) -> Self {
        let mut story = Self::default();
        trace.replay(trace.frames(), &mut story);
        assert_eq!(trace.warnings(), [""; 0]);
        story
    }

    pub fn chart_of(&self, machine: &str) -> &Arc<Chart> {
        &self.arrivals.iter().find(|(_, name, _)| **name == *machine).unwrap().2
    }
}

impl Visitor for Story {
    fn begin_frame(&mut self, frame: Frame, _: Nanos) {
        self.last_frame = frame;
    }

    fn snapshot(&mut self, machine: &Replica, arrival: SnapshotReason) {
        if arrival != SnapshotReason::Keyframe {
            self.arrivals.push((self.last_frame, machine.name.clone(), machine.chart.clone()));
        }
    }

    fn record(&mut self, machine: &Replica, record: Record) {
        self.records.push((self.last_frame, machine.name.clone(), record));
    }

    fn destroyed(&mut self, machine: &Replica) {
        self.departures.push((self.last_frame, machine.name.clone()));
    }

    fn gap(&mut self, world: &World, why: Gap) {
        panic!("records are missing in frame {}: {why:?}", world.frame);
    }
}
