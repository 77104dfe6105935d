use statescope_core::Problem;
use statescope_trace::{Frame, ReadingLabels, Visitor};

use super::Checker;
use crate::expect::{Expectation, Results};
use crate::{IncrementalDecoder, Trace};

/// Keeps up with a check of a trace that grows.
#[derive(Debug)]
pub struct IncrementalCheck {
    expectations: Vec<Expectation>,
    labels: ReadingLabels,
    decoder: IncrementalDecoder<Checker>,
}

impl IncrementalCheck {
    /// A check that has read nothing yet.
    pub fn new(expectations: Vec<Expectation>) -> Self {
        Self { expectations, labels: ReadingLabels::default(), decoder: IncrementalDecoder::default() }
    }

    /// Reads what is new. Gives the results so far, and the first expectation that does not fit its machines' charts.
    ///
    /// If the trace `is_growing`, its end is still to come, and not missing.
    pub fn results(&mut self, trace: &Trace, is_growing: bool) -> (Results, Option<Problem>) {
        let mut ended = self.catch_up(trace);
        if let Some(labels) = ended.invariants.late_labels() {
            (self.labels, self.decoder) = (labels, IncrementalDecoder::default());
            ended = self.catch_up(trace);
        }
        if let Some(frame) = ended.unfinished.filter(|_| is_growing) {
            ended.frames = Frame(0)..=frame.plus(-1);
        }
        let problem = ended.problem();
        (ended.results(trace), problem)
    }

    /// A copy of the checker that has also seen the last frame end.
    fn catch_up(&mut self, trace: &Trace) -> Checker {
        let (checker, world) = self.decoder.catch_up(trace, || Checker::new(&self.expectations, self.labels.clone()));
        let mut ended = Checker { unfinished: trace.unfinished_frame(), ..checker.clone() };
        ended.end_frame(world);
        ended
    }
}
