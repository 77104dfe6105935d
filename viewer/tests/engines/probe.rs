//! Drives an emitter call by call, so that no scenario depends on timing.

use std::io::Write;
use std::process::Stdio;

use crate::tools::{Build, Program};
use crate::wait::{Process, lines, until};

/// Enough for every scenario that does not mean to overflow.
pub const LARGE_BUFFER: usize = 1 << 20;

pub struct Probe {
    process: Process,
    answers: Box<dyn Iterator<Item = String>>,
    /// The emitter's count of dropped lines, and its problem, after the last call.
    pub dropped: u64,
    pub problem: String,
}

impl Probe {
    /// `to` is a port or a file. The hero starts in Idle, in frame 1, with 30 hp.
    pub fn start(build: Build, to: impl ToString, buffer: usize, token: &str) -> Self {
        let mut command = build.command(Program::Probe);
        command.args([&to.to_string(), &buffer.to_string(), token]).stdin(Stdio::piped()).stdout(Stdio::piped());
        let mut process = Process::start(&mut command);
        let answers = Box::new(lines(process.0.stdout.take().unwrap()));
        let mut probe = Self { process, answers, dropped: 0, problem: String::new() };
        probe.call("frame 1, hp 30, active Idle");
        probe
    }

    pub fn call(&mut self, calls: &str) {
        for call in calls.split(", ") {
            writeln!(self.process.0.stdin.as_mut().unwrap(), "{call}").unwrap();
            let answer = self.answers.next().expect("the call returns");
            let (dropped, problem) = answer.split_once(' ').unwrap();
            (self.dropped, self.problem) = (dropped.parse().unwrap(), problem.into());
        }
    }

    fn until(&mut self, what: &str, has_problem: bool) {
        until(what, || {
            self.call("nothing -");
            self.problem.is_empty() != has_problem
        });
    }

    pub fn until_problem(&mut self) {
        self.until("the emitter has a problem", true);
    }

    pub fn until_connected(&mut self) {
        self.until("the emitter connects", false);
    }

    pub fn exit(mut self) {
        self.process.0.stdin = None;
        self.process.succeeds("the probe");
    }
}
