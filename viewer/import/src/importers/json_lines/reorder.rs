//! Gives lines their frames, and holds them a while so that those which come late find their place.

use std::collections::BTreeMap;

use statescope_core::Nanos;
use statescope_trace::Frame;

/// What is assumed of a game that gives only its frames, or only its times.
const FRAME_TIME: f64 = 1.0 / 60.0;

/// Where a line belongs. Until the game has named a frame, only `tick` orders them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Position {
    frame: Frame,
    tick: u64,
}

/// The first and the latest place of one machine's lines.
pub(super) type Span = Option<(Position, Position)>;

#[derive(Debug)]
struct Bucket<T> {
    time: Option<Nanos>,
    /// How many pauses there had been at its first line.
    pauses: u64,
    lines: Vec<T>,
}

#[derive(Debug)]
pub(super) struct ReorderBuffer<T> {
    held: BTreeMap<Position, Bucket<T>>,
    lines: usize,
    pauses: u64,
    /// The last line's, if any had a frame or a time.
    last: Option<Position>,
    has_frames: bool,
    /// Counts frames for a game that gives neither.
    count: u64,
    /// The last line that had both.
    anchor: Option<(Frame, Nanos)>,
    /// Added to frames and times after it has started again.
    offset: (u64, Nanos),
    restarted: bool,
    /// The last frame that was released, and the last of them that came with a time.
    released: Option<(Position, Frame, Nanos)>,
    timed: (Frame, Nanos),
}

/// The lines of one frame.
pub(super) struct Released<T> {
    pub frame: Frame,
    pub time: Nanos,
    pub lines: Vec<T>,
    /// Whether they belong to an earlier frame, which has gone.
    pub late: bool,
}

impl<T> Default for ReorderBuffer<T> {
    fn default() -> Self {
        let (held, lines, pauses, last, has_frames, count, anchor, offset, restarted, released, timed) =
            Default::default();
        Self { held, lines, pauses, last, has_frames, count, anchor, offset, restarted, released, timed }
    }
}

impl<T> ReorderBuffer<T> {
    /// How many later lines may come before one that is late.
    pub const WINDOW: usize = 1 << 16;

    /// Where a line with this frame and time belongs.
    pub fn place(&self, frame: Option<Frame>, time: Option<Nanos>) -> Position {
        let in_frame = |frame: u64| Position { frame: Frame(frame.saturating_add(self.offset.0)), tick: 0 };
        match (frame, time, self.anchor) {
            (Some(frame), ..) => in_frame(frame.0),
            (None, Some(time), Some((frame, then))) => {
                let frames = ((time.as_secs() - then.as_secs()) / FRAME_TIME + 1e-3).floor() as i64;
                in_frame(frame.plus(frames.max(0)).0)
            }
            (None, Some(time), None) if !self.has_frames => {
                Position { frame: Frame(0), tick: (time + self.offset.1).0 }
            }
            _ => self.last.unwrap_or(Position { frame: Frame(0), tick: self.count }),
        }
    }

    /// Whether a machine's line at `place` means that the game has started again, and is not only late.
    pub fn goes_back(span: Span, place: Position) -> bool {
        const FRAMES: i64 = 120;
        const TICKS: u64 = 2_000_000_000;
        span.is_some_and(|(first, latest)| {
            let far = place.frame.plus(FRAMES) < latest.frame
                || place.frame == latest.frame && place.tick.saturating_add(TICKS) < latest.tick;
            far || place <= first && first < latest
        })
    }

    /// Lets the next frame or time begin anywhere, and still follow all before. Nothing may be held.
    pub fn restart(&mut self) {
        (self.restarted, self.anchor) = (true, None);
    }

    /// If the game gives neither frames nor times, a frame begins when a machine has another line after its `active`.
    pub fn count(&mut self, last_active: &mut Option<u64>, is_active: bool) {
        self.count += u64::from(*last_active == Some(self.count));
        *last_active = is_active.then_some(self.count);
    }

    pub fn hold(&mut self, frame: Option<Frame>, time: Option<Nanos>, line: T) -> Position {
        let stamped = frame.is_some() || time.is_some();
        if stamped
            && std::mem::take(&mut self.restarted)
            && let Some((_, last, then)) = self.released
        {
            let after = then + Nanos::from_secs(FRAME_TIME);
            self.offset = (
                if frame.is_some_and(|frame| frame <= last) { last.plus(1).0 } else { 0 },
                if time.is_some_and(|time| time <= then) { after } else { Nanos::ZERO },
            );
        }
        let place = self.place(frame, time);
        self.has_frames |= frame.is_some();
        self.anchor = frame.zip(time).or(self.anchor);
        self.last = stamped.then_some(place).or(self.last);

        let bucket = match self.held.last_entry() {
            Some(last) if *last.key() == place => last.into_mut(),
            last => {
                // A frame tends to have as many lines as the one before.
                let lines = Vec::with_capacity(
                    last.filter(|last| *last.key() < place).map_or(0, |last| last.get().lines.len()),
                );
                self.held.entry(place).or_insert(Bucket { time: None, pauses: self.pauses, lines })
            }
        };
        bucket.time = bucket.time.or(time.map(|time| time + self.offset.1));

        bucket.lines.push(line);
        self.lines += 1;
        place
    }

    pub fn len(&self) -> usize {
        self.lines
    }

    /// Whether the first frame has waited since before the last [pause](Self::pause).
    pub fn is_due(&self) -> bool {
        self.held.first_key_value().is_some_and(|(_, bucket)| bucket.pauses < self.pauses)
    }

    pub fn pause(&mut self) {
        self.pauses += 1;
    }

    /// Takes out the lines of the first frame.
    pub fn release(&mut self) -> Option<Released<T>> {
        let (place, Bucket { time, lines, .. }) = self.held.pop_first()?;
        self.lines -= lines.len();
        let frame = match self.released {
            Some((last, frame, time)) if place <= last => {
                return Some(Released { frame, time, lines, late: place < last });
            }
            Some((_, last, _)) if self.has_frames => place.frame.max(last),
            Some((_, last, _)) => last.plus(1),
            None => place.frame,
        };
        self.timed = time.map_or(self.timed, |time| (frame, time));
        let time = time.unwrap_or_else(|| self.estimate(frame));
        self.released = Some((place, frame, time));
        Some(Released { frame, time, lines, late: false })
    }

    /// The time of a frame that came without one: between its neighbours', or else at the usual rate.
    fn estimate(&self, frame: Frame) -> Nanos {
        const LOOK_AHEAD: usize = 16;
        let (before, then) = self.timed;
        let next = self.held.iter().take(LOOK_AHEAD).find_map(|(place, bucket)| Some((place.frame, bucket.time?)));
        let rate = match next {
            Some((after, time)) if after > before => (time - then).as_secs() / (after.0 - before.0) as f64,
            Some(_) => 0.0,
            None => FRAME_TIME,
        };
        then + Nanos::from_secs(rate * frame.0.saturating_sub(before.0) as f64)
    }
}
