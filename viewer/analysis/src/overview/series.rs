use statescope_core::{Nanos, Record, Value};
use statescope_trace::{Frame, Gap, MachineId, Replica, SnapshotReason, Visitor};

use crate::{IncrementalDecoder, Trace};

/// Of a threshold that keeps changing, only this many values are kept.
const MOST_THRESHOLDS: usize = 4;

/// One machine's variable, or a value that its guards in code report, over a whole trace.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Series {
    /// The value from each frame on in which it changed. It is none where it is unknown, or was not reported.
    pub points: Vec<(Frame, Option<Value>)>,
    /// What the guards compared a reported value with.
    pub thresholds: Vec<f64>,
}

/// Keeps up with one series of a trace that grows.
#[derive(Default)]
pub struct IncrementalSeries(IncrementalDecoder<SeriesCollector>);

impl IncrementalSeries {
    /// The variable with this name, or else the values that guards in code report under this label.
    ///
    /// It reads only what is new, so always give it the same trace, machine and name.
    pub fn series(&mut self, trace: &Trace, machine: MachineId, name: &str) -> Series {
        let (name, series) = (name.to_owned(), Series::default());
        let fresh = || SeriesCollector { machine, name, frame: Frame(0), follows_reading: false, series };
        self.0.catch_up(trace, fresh).0.series.clone()
    }
}

struct SeriesCollector {
    machine: MachineId,
    name: String,
    frame: Frame,
    follows_reading: bool,
    series: Series,
}

impl SeriesCollector {
    fn add(&mut self, frame: Frame, value: Option<Value>) {
        let points = &mut self.series.points;
        while points.pop_if(|(later, _)| *later >= frame).is_some() {}
        if points.last().is_none_or(|(_, last)| *last != value) {
            points.push((frame, value));
        }
    }

    fn read(&mut self, Replica { chart, .. }: &Replica, record: Record) {
        let follows_reading = std::mem::take(&mut self.follows_reading);
        match record {
            Record::Set { var, value } if chart.var_name(var) == self.name => self.add(self.frame, Some(value)),
            Record::Reading { label, value }
                if chart.symbol_text(label) == Some(&self.name)
                    && chart.vars().all(|var| chart.var_name(var) != self.name) =>
            {
                self.add(self.frame, Some(value));
                self.add(self.frame.plus(1), None);
                self.follows_reading = true;
            }
            Record::Threshold { value, .. } if follows_reading && value.ty().is_number() => {
                let thresholds = &mut self.series.thresholds;
                if thresholds.len() < MOST_THRESHOLDS && !thresholds.contains(&value.as_f64()) {
                    thresholds.push(value.as_f64());
                }
            }
            _ => {}
        }
    }
}

impl Visitor for SeriesCollector {
    fn begin_frame(&mut self, frame: Frame, _: Nanos) {
        self.frame = frame;
    }

    fn snapshot(&mut self, Replica { id, chart, snapshot, .. }: &Replica, reason: SnapshotReason) {
        if *id == self.machine {
            let var = chart.vars().find(|&var| chart.var_name(var) == self.name);
            if var.is_some() || reason != SnapshotReason::Keyframe {
                self.add(self.frame, var.and_then(|var| snapshot.memory.vars().get(var.index()).copied()));
            }
        }
    }

    #[inline]
    fn record(&mut self, machine: &Replica, record: Record) {
        if machine.id == self.machine {
            self.read(machine, record);
        }
    }

    fn lost(&mut self, machine: &Replica, _: Gap) {
        if machine.id == self.machine {
            self.add(self.frame, None);
        }
    }
}
