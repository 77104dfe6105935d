use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Instant;

use itertools::Itertools;
use statescope_analysis::coverage::{Unseen, UnseenCause};
use statescope_analysis::overview::{Lane, Overview};
use statescope_analysis::{Progress, Trace};
use statescope_core::Chart;
use statescope_trace::format::{Block, Decoder};
use statescope_trace::{Frame, MachineId};

/// One run of a game, with the overview that the window keeps of it.
pub struct Run {
    /// Unique among the runs of this process.
    pub key: u64,
    /// Incremented whenever the run changes.
    pub revision: u64,
    /// When its last block came.
    pub last_block_at: Instant,
    pub trace: Trace,
    pub overview: Overview,
    /// Whether more may come, so that its last frame may be incomplete.
    pub growing: bool,
    /// Whether the source is paused between frames, so that the last frame is complete though the trace is not closed.
    pub between_frames: bool,
    replay: Decoder,
}

impl Run {
    /// Memory is measured only every this many blocks, since that visits every machine.
    const TRIM_EVERY: u64 = 256;

    /// Reads a whole trace once.
    pub fn read(trace: Trace, progress: &Progress) -> Self {
        let overview = Overview::of(&trace.watched(progress));
        Self::new(trace, overview)
    }

    pub fn new(trace: Trace, overview: Overview) -> Self {
        static KEYS: AtomicU64 = AtomicU64::new(0);
        Self {
            key: KEYS.fetch_add(1, Ordering::Relaxed),
            revision: 0,
            last_block_at: Instant::now(),
            trace,
            overview,
            growing: false,
            between_frames: false,
            replay: Decoder::default(),
        }
    }

    /// Adds a block to a run that began empty.
    pub fn push(&mut self, block: Block) {
        let known = self.trace.blocks().len();
        self.trace.push(block);
        for block in &self.trace.blocks()[known..] {
            self.trace.feed(&mut self.replay, block, &mut self.overview);
        }
        self.overview.close_frame();
        self.overview.coverage.set_ends(&self.trace);
        self.last_block_at = Instant::now();
        self.revision += 1;
    }

    /// The trace as it is now, for work on another thread.
    pub fn trace_now(&self) -> Trace {
        let mut trace = self.trace.clone();
        if self.between_frames {
            trace.close();
        }
        trace
    }

    /// About how much memory it takes.
    pub fn bytes(&self) -> usize {
        self.trace.bytes() + self.overview.bytes()
    }

    /// Whether it is time to see if the runs still fit in memory.
    pub fn is_due_for_trim(&self) -> bool {
        self.revision.is_multiple_of(Self::TRIM_EVERY)
    }

    /// Drops its oldest quarter.
    pub fn trim(&mut self) {
        if self.trace.keep_within(self.trace.bytes() / 4 * 3) {
            self.overview.forget_before(self.first());
            self.overview.coverage.set_ends(&self.trace);
            self.revision += 1;
        }
    }

    pub fn first(&self) -> Frame {
        *self.trace.frames().start()
    }

    /// The last frame that is whole.
    pub fn last(&self) -> Frame {
        self.trace.frames().end().plus(-i64::from(self.growing)).max(self.first())
    }

    pub fn lane(&self, machine: Option<MachineId>) -> Option<&Lane> {
        self.overview.lane(machine?)
    }

    /// A machine's chart at the end of a frame.
    pub fn chart(&self, lane: &Lane, frame: Frame) -> Option<&Arc<Chart>> {
        self.trace.charts().get(lane.chart_at(frame))
    }

    /// The machine that has taken this one's place in a frame: the only one of its name there, and of another time.
    pub fn successor(&self, lane: &Lane, frame: Frame) -> Option<&Lane> {
        let is_before = |a: &Lane, b: &Lane| a.gone.is_some_and(|gone| gone <= b.born);
        let namesakes = self.overview.lanes().iter().filter(|other| other.is_alive(frame) && other.name == lane.name);
        namesakes.exactly_one().ok().filter(|other| is_before(lane, other) || is_before(other, lane))
    }

    /// Whether a machine is known not to exist yet. One that first appears after a gap may have been created in it.
    pub fn is_not_yet_created(&self, lane: &Lane, frame: Frame) -> bool {
        let coverage = &self.overview.coverage;
        let is_named = coverage.of_machine(lane.id).iter().any(|unseen| unseen.hides_end_of(frame));
        let hides_creation = |gap: &Unseen| gap.hides_end_of(frame) && gap.frames().end().plus(1) >= lane.born;
        frame < lane.born && !is_named && !coverage.of_any_machine().any(hides_creation)
    }

    /// What the trace does not show of the machines that are `picked`.
    pub fn unseen(&self, picked: impl Fn(&str) -> bool) -> Vec<Unseen> {
        let mut unseen = self.overview.coverage.summary(&Frame::ALL, picked);
        unseen.retain(|unseen| self.is_missing(unseen));
        unseen
    }

    /// Whether unseen frames are missing, and not merely still to come.
    pub fn is_missing(&self, unseen: &Unseen) -> bool {
        unseen.cause != UnseenCause::NotClosed || !(self.growing || self.between_frames)
    }

    /// Where a machine is at the end of a frame, in a few words.
    pub fn describe_state(&self, lane: &Lane, frame: Frame) -> String {
        let states = lane.change_at(frame).map(|index| self.overview.states(lane.changes[index]));
        match (states, self.chart(lane, frame)) {
            _ if self.is_not_yet_created(lane, frame) => "not yet created".to_owned(),
            _ if lane.gone.is_some_and(|gone| gone < frame) => "destroyed".to_owned(),
            (Some(Some([])), _) => "not running".to_owned(),
            (Some(Some(states)), Some(chart)) => {
                // Only the first few fit a row, and a machine may have thousands.
                let is_leaf = |&&state: &&_| !states.iter().any(|&other| chart.parent(other) == Some(state));
                let leaves: Vec<&str> =
                    states.iter().filter(is_leaf).take(8).map(|&leaf| chart.unique_name(leaf)).collect();
                leaves.join(", ")
            }
            _ => "unknown".to_owned(),
        }
    }
}
