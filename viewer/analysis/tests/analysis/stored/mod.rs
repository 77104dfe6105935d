//! What users stored with a release opens, whole, in every later one.

mod format_1;
mod format_2;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use statescope_analysis::expect::{Expectations, Standing, check};
use statescope_analysis::{FrameReader, Trace};
use statescope_core::file::ChartFile;
use statescope_core::{Chart, Machine, Saved, ms};
use statescope_trace::{Frame, MachineId, Transitions};

/// The folder of one format's files.
#[derive(Clone, Copy)]
struct Folder(&'static str);

impl Folder {
    fn path(self, name: &str) -> PathBuf {
        Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/stored").join(self.0).join(name)
    }

    fn bytes(self, name: &str) -> Vec<u8> {
        std::fs::read(self.path(name)).unwrap()
    }

    fn text(self, name: &str) -> String {
        String::from_utf8(self.bytes(name)).unwrap()
    }

    fn trace(self, name: &str) -> Trace {
        let trace = Trace::open(self.path(name)).unwrap();
        assert_eq!(trace.warnings(), [""; 0]);
        trace
    }

    fn chart(self, name: &str) -> Arc<Chart> {
        let read = if name.ends_with(".scxml") { ChartFile::from_scxml } else { ChartFile::from_json };
        let file = read(&self.text(name)).unwrap();
        assert_eq!(file.warnings, []);
        file.runnable().unwrap()
    }

    /// A trace's twin, as this build writes it.
    fn twin(self, name: &str) -> String {
        let mut text = Vec::new();
        self.trace(name).write_twin(&mut text).unwrap();
        String::from_utf8(text).unwrap()
    }

    fn assert_unchanged(self, checksums: &[(&str, u32)]) {
        for &(name, checksum) in checksums {
            assert_eq!(crc32fast::hash(&self.bytes(name)), checksum, "{name} must not change; add a migration instead");
        }
        assert_eq!(std::fs::read_dir(self.path("")).unwrap().count(), checksums.len(), "a file has no checksum");
    }

    /// How the trace of this name fares against the expectations beside it.
    fn standings(self, name: &str) -> Vec<Standing> {
        let expectations = Expectations::open(self.path(&format!("{name}.expect.json"))).unwrap();
        let results = check(&self.trace(&format!("{name}.sstrace")), &expectations.list).unwrap();
        results.tallies.iter().map(|tally| tally.standing()).collect()
    }

    /// Loads the save of this name, which is of the first of `frames`, and holds it to the trace's first machine through them.
    fn play_on(self, name: &str, frames: std::ops::Range<u64>) -> Machine {
        let saved: Saved = serde_json::from_slice(&self.bytes(&format!("{name}.saved.json"))).unwrap();
        assert_eq!(postcard::from_bytes::<Saved>(&self.bytes(&format!("{name}.saved.postcard"))).unwrap(), saved);
        let mut machine = Machine::new(&self.chart(&format!("{name}.json")));
        machine.load(&saved).unwrap();
        let (trace, mut reader) = (self.trace(&format!("{name}.sstrace")), FrameReader::default());
        for frame in frames.map(Frame) {
            let (moment, _) = reader.read(&trace, MachineId(0), frame);
            // By names, as a later build may number a chart's parts otherwise.
            let recorded = &moment.report().unwrap().machine;
            let mut copy = Machine::new(&recorded.chart);
            copy.restore(&recorded.snapshot).unwrap();
            assert_eq!(machine.save(), copy.save(), "frame {frame}");
            machine.tick(ms(50), &mut ());
        }
        machine
    }
}

/// The frame and the targets of each transition of the machine with this name.
fn transitions(trace: &Trace, machine: &str) -> Vec<String> {
    let mut log = Vec::new();
    let mut transitions = Transitions::new(|change| {
        if *change.name == *machine {
            log.push(format!("{} {}", change.frame, change.places(&change.to)));
        }
    });
    trace.replay(Frame::ALL, &mut transitions);
    log
}

fn count_kinds_of_line(twin: &str) -> usize {
    let word = |line| serde_json::from_str::<serde_json::Value>(line).unwrap()["record"].as_str().map(str::to_owned);
    twin.lines().filter_map(word).collect::<BTreeSet<_>>().len()
}
