//! The calls within one frame, and the machine's clock beside the game's.

use statescope_core::{Life, Nanos, Record};

use super::{FrameReport, Input};

/// One of the game's calls on a machine in a frame that has several.
#[derive(Clone, Debug)]
pub struct TickReport {
    /// What the game called.
    pub call: Call,
    /// What the machine was given since the call before, and what it did in this one.
    pub report: FrameReport,
}

/// A call that takes a step.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Call {
    Start,
    Tick(Nanos),
    /// A `step` or a `dispatch`.
    Step,
    Stop,
    Reload,
}

impl Call {
    pub(crate) fn of(record: Record) -> Option<Self> {
        Some(match record {
            Record::Start => Self::Start,
            Record::Tick { dt } => Self::Tick(dt),
            Record::Step => Self::Step,
            Record::Stop => Self::Stop,
            Record::Reload => Self::Reload,
            _ => return None,
        })
    }

    /// `start`, `tick`, `step`, `stop` or `reload`.
    pub fn word(self) -> &'static str {
        match self {
            Self::Start => "start",
            Self::Tick(_) => "tick",
            Self::Step => "step",
            Self::Stop => "stop",
            Self::Reload => "reload",
        }
    }
}

impl std::fmt::Display for Call {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        if let Self::Tick(dt) = self { write!(f, "tick of {dt}") } else { f.write_str(self.word()) }
    }
}

impl TickReport {
    /// Whether an event was offered, a rule was a candidate, or a state changed.
    pub fn is_eventful(&self) -> bool {
        let report = &self.report;
        report.events.iter().any(|event| event.offered) || !report.candidates.is_empty() || !report.chain.is_empty()
    }

    /// What happened, in a few words.
    pub fn summary(&self) -> String {
        let (report, chart) = (&self.report, self.report.chart());
        let events = report.events.iter().filter(|event| event.offered).take(2);
        let mut parts: Vec<String> =
            events.map(|event| format!("{}: {}", event.label(), event.describe(chart))).collect();
        if report.rounds.iter().any(|round| !round.entered.is_empty()) {
            let leaves = report.machine.snapshot.leaves(chart).take(4).map(|leaf| chart.short_path(leaf));
            parts.push(format!("now in {}", leaves.collect::<Vec<_>>().join(", ")));
        }
        match (parts.is_empty(), self.is_eventful()) {
            (false, _) => parts.join("; "),
            (true, true) => "no state changed".to_owned(),
            (true, false) => "nothing happened".to_owned(),
        }
    }
}

impl FrameReport {
    /// How far the machine's clock advanced.
    pub fn ticked(&self) -> Option<Nanos> {
        let ticks = self.inputs.iter().filter_map(|input| if let Input::Tick(dt) = input { Some(*dt) } else { None });
        ticks.reduce(|sum, dt| sum + dt)
    }

    /// How its clock differs from the game's in this frame, if it does. A machine that is never ticked needs no clock.
    pub fn describe_clock(&self) -> Option<String> {
        let (memory, before) = (&self.machine.snapshot.memory, &self.before.memory);
        let is_running = [memory, before].iter().all(|memory| memory.life() == Life::Running)
            && !self.destroyed
            && !self.is_unfinished;
        let frame =
            self.frame_time.filter(|time| *time > Nanos::ZERO && is_running && self.machine.engine.is_native())?;
        match self.ticked() {
            None => (memory.now() > Nanos::ZERO).then(|| format!("not ticked in this frame of {frame}")),
            Some(ticked) => (ticked.0.abs_diff(frame.0) > frame.0 / 20)
                .then(|| format!("ticked for {ticked} in a frame of {frame}")),
        }
    }
}
