use std::ops::RangeInclusive;

use egui::Rangef;
use statescope_trace::Frame;

use crate::model::within;

/// Which frames the timeline shows, and where. A frame begins at its own position.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Axis {
    start: f64,
    span: f64,
    pub screen: Rangef,
}

impl Default for Axis {
    fn default() -> Self {
        Self { start: 0.0, span: 240.0, screen: Rangef::new(0.0, 1.0) }
    }
}

impl Axis {
    const FEWEST_FRAMES: f64 = 8.0;

    pub fn frames(&self) -> RangeInclusive<f64> {
        self.start..=self.start + self.span
    }

    /// The frames that begin in sight.
    pub fn whole_frames(&self) -> RangeInclusive<Frame> {
        Frame(self.start.ceil() as u64)..=Frame((self.start + self.span) as u64)
    }

    /// Where the items in sight go, leaving out any within `apart` points of the last. They are in order of their frames.
    pub fn spread<T>(&self, items: &[T], apart: f32, frame: impl Fn(&T) -> Frame) -> Vec<f32> {
        let (mut rest, mut places) = (within(items, &self.whole_frames(), &frame), Vec::new());
        while let Some(x) = rest.first().map(|item| self.x(frame(item))) {
            places.push(x);
            rest = &rest[rest.partition_point(|item| self.x(frame(item)) <= x + apart)..];
        }
        places
    }

    fn per_point(&self) -> f64 {
        self.span / f64::from(self.screen.span().max(1.0))
    }

    /// A frame's x on the screen, clamped near the visible range so that shapes keep their precision.
    pub fn x(&self, frame: Frame) -> f32 {
        (self.screen.min + ((frame.0 as f64 - self.start) / self.per_point()) as f32)
            .clamp(self.screen.min - 200.0, self.screen.max + 200.0)
    }

    fn position(&self, x: f32) -> f64 {
        self.start + f64::from(x - self.screen.min) * self.per_point()
    }

    /// The frame that is under way at `x`.
    pub fn frame_at(&self, x: f32) -> Frame {
        Frame(self.position(x) as u64)
    }

    /// The frame that begins nearest to `x`.
    pub fn nearest(&self, x: f32) -> Frame {
        Frame(self.position(x).round() as u64)
    }

    pub fn pan(&mut self, points: f32) {
        self.start -= f64::from(points) * self.per_point();
    }

    pub fn zoom(&mut self, factor: f32, x: f32, all: &RangeInclusive<Frame>) {
        let fixed = self.position(x);
        self.span =
            (self.span / f64::from(factor)).clamp(Self::FEWEST_FRAMES, Self::span_of(all).max(Self::default().span));
        self.start += fixed - self.position(x);
    }

    fn span_of(all: &RangeInclusive<Frame>) -> f64 {
        (all.end().0 - all.start().0) as f64 * 1.04 + 2.0
    }

    pub fn fit(&mut self, all: &RangeInclusive<Frame>) {
        self.span = Self::span_of(all).max(Self::FEWEST_FRAMES);
        self.start = f64::MIN;
        self.keep_within(all);
    }

    /// Zooms in on a trace that would leave most of the room empty.
    pub fn fit_short(&mut self, frames: u64) {
        self.span = self.span.min(frames as f64 * 1.1).max(Self::FEWEST_FRAMES);
    }

    /// Scrolls, if need be, so that `frame` is in sight.
    pub fn reveal(&mut self, frame: Frame, following: bool) {
        let share = (frame.0 as f64 - self.start) / self.span;
        if following && share > 0.95 {
            self.start = frame.0 as f64 - self.span * 0.95;
        } else if !(0.0..=0.98).contains(&share) {
            self.start = frame.0 as f64 - self.span / 2.0;
        }
    }

    /// Leaves no more than a margin on either side of the trace.
    pub fn keep_within(&mut self, all: &RangeInclusive<Frame>) {
        let margin = self.span * 0.02;
        self.start = self.start.min(all.end().0 as f64 + 3.0 * margin - self.span).max(all.start().0 as f64 - margin);
    }

    /// Round frames, at least `apart` points from each other.
    pub fn ticks(&self, apart: f32) -> impl Iterator<Item = Frame> {
        let least = (self.per_point() * f64::from(apart)).max(1.0);
        let decade = 10f64.powf(least.log10().floor());
        let step = [1.0, 2.0, 5.0, 10.0]
            .into_iter()
            .map(|factor| factor * decade)
            .find(|step| *step >= least)
            .unwrap_or(least);
        let (first, last) = ((self.start.max(0.0) / step).ceil() as u64, ((self.start + self.span) / step) as u64);
        (first..=last).map(move |index| Frame(index.saturating_mul(step as u64)))
    }
}
