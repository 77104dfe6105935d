use std::time::Duration;

use statescope_core::Nanos;
use statescope_trace::Frame;

/// The longest that a frame is taken to last when the game's clock goes back in it.
const MAX_RESET_STEP: Duration = Duration::from_millis(100);

/// How the game gives a frame's time.
#[derive(Clone, Copy)]
pub(crate) enum FrameTime {
    /// This long after the last frame.
    After(Duration),
    /// By the game's own clock, which may go back.
    At(Duration),
}

/// The frame, and the trace's time. That never goes back, so that durations stay right when the game's clock does.
#[derive(Default)]
pub(super) struct Clock {
    pub frame: Frame,
    pub time: Nanos,
    /// How long the last frame took.
    pub step: Nanos,
    game_time: Nanos,
    is_going_back: bool,
}

impl Clock {
    /// Moves to the next frame. Returns a note for the trace if the game's clock has begun to go back.
    pub fn advance(&mut self, time: FrameTime) -> Option<String> {
        let (before, was_going_back) = (self.game_time, self.is_going_back);
        self.game_time = match time {
            FrameTime::After(step) => before + step.into(),
            FrameTime::At(time) => time.into(),
        };
        self.is_going_back = self.game_time < before;
        // The game has not said how long such a frame took, so it counts as long as the one before.
        self.step = if self.is_going_back { self.step.min(MAX_RESET_STEP.into()) } else { self.game_time - before };
        (self.frame, self.time) = (self.frame.plus(1), self.time + self.step);
        (self.is_going_back && !was_going_back).then(|| {
            let [from, to] = [before, self.game_time].map(|time| time.as_millis() / 1000.0);
            format!("the game's clock went back from {from:.3} s to {to:.3} s; the trace's time runs on")
        })
    }
}
