//! Gives a log's transitions their frames and times.

use statescope_core::Nanos;
use statescope_trace::Frame;

use super::stamp::{DAY, Time};
use crate::build::TraceBuilder;

/// What is assumed of a log that has no times.
const FRAMES_A_SECOND: f64 = 60.0;

/// Turns time stamps into the trace's time.
#[derive(Debug, Default)]
pub(crate) struct Clock {
    /// The first time of day, from which the others count, and the latest.
    wall: Option<(Nanos, Nanos)>,
    /// Added for each midnight that has passed.
    days: Nanos,
    /// Added to times and frames once they have gone back.
    offset: (Nanos, u64),
    /// The last line's frame, if it had one, and its time.
    place: (Option<Frame>, Option<Nanos>),
}

impl Clock {
    /// A number with no unit is in nanoseconds.
    pub fn convert(&mut self, time: Time) -> Nanos {
        match time {
            Time::Steady(time) | Time::Fractional(time) => time,
            Time::Whole(time) => Nanos(time),
            Time::Wall(time) => {
                let (first, latest) = self.wall.get_or_insert((time, time));
                if *latest < DAY && time + Nanos(DAY.0 / 2) < *latest {
                    self.days = self.days + DAY;
                }
                *latest = time;
                time + self.days - *first
            }
        }
    }

    /// Whether a time is earlier than the last, as one that lost its last digits is.
    pub(super) fn goes_back(&self, time: Nanos, to: &TraceBuilder) -> bool {
        time + self.offset.0 < to.now().1
    }

    /// Moves to a line's frame and time.
    pub(super) fn set(&mut self, number: u64, frame: Option<u64>, time: Option<Time>, to: &mut TraceBuilder) {
        let time = time.map(|time| self.convert(time));
        if let Some(time) = time.filter(|&time| self.goes_back(time, to)) {
            self.offset.0 = to.now().1 - time;
            to.warnings.line(number, "the clock goes back; times go on from the line before");
        }
        if let Some(frame) = frame.filter(|frame| frame.saturating_add(self.offset.1) < to.now().0.0) {
            self.offset.1 = to.now().0.plus(1).0 - frame;
            to.warnings.line(number, "the frame goes back; frames go on from the line before");
        }
        let frame = frame.map(|frame| Frame(frame.saturating_add(self.offset.1)));
        self.place = (frame, time.map(|time| time + self.offset.0).or(self.place.1));
        to.lacks_times = self.place.1.is_none();
    }

    /// Begins the line's frame. If it has none, each call begins another.
    pub(super) fn begin_frame(&self, to: &mut TraceBuilder) {
        let frame = self.place.0.unwrap_or(to.now().0.plus(to.has_begun().into()));
        to.frame(frame, self.place.1.unwrap_or_else(|| Nanos::from_secs(frame.0 as f64 / FRAMES_A_SECOND)));
    }
}
