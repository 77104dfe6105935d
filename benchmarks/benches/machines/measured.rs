use std::time::Duration;

use benchmarks::{Amount, show};
use cpu_time::{ProcessTime, ThreadTime};
use statescope_recorder::Recorder;

/// A recorder with its default settings, and the CPU time of all threads but the game's since it was made.
pub struct TimedRecorder {
    pub recorder: Recorder,
    start: (ProcessTime, ThreadTime),
}

impl TimedRecorder {
    pub fn new() -> Self {
        Self { recorder: Recorder::new(), start: (ProcessTime::now(), ThreadTime::now()) }
    }

    /// Waits for the worker, as the rest of a game's frame would.
    pub fn catch_up(&self) {
        assert_eq!(self.recorder.stats().unwrap().gaps, 0, "records were dropped");
    }

    pub fn worker_time(&self) -> Duration {
        self.start.0.elapsed() - self.start.1.elapsed()
    }

    pub fn report_worker(&self, items: usize) {
        self.catch_up();
        show("  the worker's CPU time; nothing dropped", Amount::each(self.worker_time(), items));
    }
}
