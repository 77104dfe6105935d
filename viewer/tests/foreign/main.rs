//! Other engines' machines: from files, from sockets, and through the real binary.

mod commands;
mod console;
mod declared;
mod differential;
mod faults;
mod files;
mod follow;
mod joined;
mod listen;
mod logs;
#[path = "../../../core/tests/machine/random.rs"]
mod random;
mod space;
mod tiers;
mod twin;
#[path = "../../../core/tests/support/wait.rs"]
mod wait;
mod xstate;

use std::path::{Path, PathBuf};

use serde_json::Value;
use statescope_analysis::{MachineFilter, Progress, Trace};
use statescope_import::{Feed, FeedEvent, ReadOptions};
use statescope_trace::{Frame, Transitions};

use self::wait::TIMEOUT;

fn try_read(bytes: impl AsRef<[u8]>) -> Result<Trace, String> {
    read_with(bytes, &ReadOptions::default())
}

fn read_with(bytes: impl AsRef<[u8]>, options: &ReadOptions) -> Result<Trace, String> {
    Trace::read_with(bytes.as_ref(), 0, options, &Progress::default()).map_err(|error| error.to_string())
}

/// Reads lines that must give no warning.
fn read(bytes: impl AsRef<[u8]>) -> Trace {
    let trace = try_read(bytes).unwrap();
    assert_eq!(trace.warnings(), [""; 0]);
    trace
}

fn sample(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../sample-traces").join(name)
}

/// A line of the first tier.
fn active(machine: &str, frame: u64, path: &str) -> String {
    format!("{}\n", serde_json::json!({"machine": machine, "frame": frame, "active": path}))
}

/// Each transition as `frame machine: from -> to`, with its cause if it has one.
fn transitions(trace: &Trace) -> Vec<String> {
    let mut list = Vec::new();
    let mut visitor = Transitions::new(|change| {
        let (from, to) = (change.places(&change.from), change.places(&change.to));
        let is_plain = ["start", "stop", "cause not recorded"].contains(&&*change.why());
        let why = if is_plain { String::new() } else { format!(" ({})", change.why()) };
        list.push(format!("{} {}: {from} -> {to}{why}", change.frame, change.name));
    });
    trace.replay(Frame::ALL, &mut visitor);
    list
}

/// What `show --json` prints; null if the machine's state is not known.
fn show(trace: &Trace, machine: &str, frame: u64) -> Value {
    let moments = trace.moments(Frame(frame), &MachineFilter::new(Some(machine)));
    moments.first().and_then(|(_, moment)| moment.report()).map_or(Value::Null, |report| report.to_json())
}

/// What a feed has brought.
#[derive(Default)]
struct Heard {
    runs: Vec<Trace>,
    warnings: Vec<String>,
    status: String,
}

impl Heard {
    fn until(&mut self, feed: &Feed, is_enough: impl Fn(&Self) -> bool) {
        let deadline = std::time::Instant::now() + TIMEOUT;
        while !is_enough(self) {
            match feed.recv_deadline(deadline) {
                Ok(event) => self.add(event),
                Err(error) => panic!("{error}, after {:?} and {:?}", self.transitions(), self.warnings),
            }
        }
    }

    fn add(&mut self, event: FeedEvent) {
        match event {
            FeedEvent::Block(run, block) => {
                let index = self.runs.iter().position(|trace| trace.run == run).unwrap_or(self.runs.len());
                self.runs.resize_with(self.runs.len().max(index + 1), Trace::default);
                self.runs[index].run = run;
                self.runs[index].push(block);
            }
            FeedEvent::Warning(warning) => self.warnings.push(warning),
            FeedEvent::Status(status) => self.status = status,
        }
    }

    fn transitions(&self) -> Vec<Vec<String>> {
        self.runs.iter().map(transitions).collect()
    }

    fn count(&self) -> usize {
        self.transitions().concat().len()
    }
}
