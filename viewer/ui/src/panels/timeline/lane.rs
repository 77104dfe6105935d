//! One machine's lane: a row of bars for each depth, and a row of events.

use egui::{Align, Painter, Pos2, Rect, Shape, Stroke, pos2, vec2};
use statescope_analysis::Outcome;
use statescope_analysis::overview::{Lag, Lane, Mark};
use statescope_core::{Chart, Fate, StateId};
use statescope_trace::Frame;

use super::axis::Axis;
use crate::model::Run;
use crate::panels::frame::events::tone;
use crate::theme::Palette;
use crate::widgets::{paint_in, small, width_of};

pub const BAR_HEIGHT: f32 = 19.0;
pub const EVENTS_HEIGHT: f32 = 18.0;
/// Marks of one frame stand this far apart.
const MARK_PITCH: f32 = 9.0;
const HATCH_PITCH: f32 = 8.0;

pub struct LanePainter<'a> {
    pub painter: &'a Painter,
    pub palette: &'a Palette,
    pub axis: &'a Axis,
    pub run: &'a Run,
    pub lane: &'a Lane,
}

/// From where to where, with which chart, and in which states unless they are unknown.
type Stretch<'a> = (f32, f32, &'a Chart, Option<&'a [StateId]>);

impl LanePainter<'_> {
    /// Each stretch in sight over which the active states stay the same, of at least two points' width.
    fn stretches(&self) -> Vec<Stretch<'_>> {
        let (lane, axis) = (self.lane, self.axis);
        let end = axis.x(lane.gone.unwrap_or(self.run.last()).plus(1));
        let (mut stretches, mut index) = (Vec::new(), lane.change_at(axis.frame_at(axis.screen.min)).unwrap_or(0));
        while let Some(from) =
            lane.changes.get(index).map(|change| axis.x(change.frame)).filter(|&x| x < axis.screen.max.min(end))
        {
            index = lane.change_at(axis.frame_at(from + 2.0)).unwrap_or(0).max(index);
            let to = lane.changes.get(index + 1).map_or(end, |next| axis.x(next.frame).min(end));
            let chart = self.run.chart(lane, lane.changes[index].frame);
            stretches.extend(chart.map(|chart| (from, to, &**chart, self.run.overview.states(lane.changes[index]))));
            index += 1;
        }
        stretches
    }

    /// Bars are hatched from the frame `unsure_from` on.
    pub fn bars(&self, top: f32, depths: usize, unsure_from: Option<Frame>) {
        let stretches = self.stretches();
        for depth in 1..=depths {
            let y = top + (depth - 1) as f32 * BAR_HEIGHT;
            let at_depth = |&(_, _, chart, states): &Stretch<'_>| -> Option<Vec<StateId>> {
                Some(states?.iter().copied().filter(|&state| chart.depth(state) == depth).take(12).collect())
            };
            for same in stretches.chunk_by(|a, b| std::ptr::eq(a.2, b.2) && at_depth(a) == at_depth(b)) {
                let chart = same[0].2;
                let (from, to) = (same[0].0, same[same.len() - 1].1);
                let rect = Rect::from_x_y_ranges(from..=(to - 1.0).max(from + 1.0), y..=y + BAR_HEIGHT - 2.0);
                let (fill, names) = match at_depth(&same[0]) {
                    Some(states) if states.is_empty() => continue,
                    Some(states) => {
                        (self.palette.state(states[0]), states.iter().map(|&state| chart.state_name(state)).collect())
                    }
                    None if depth == 1 => (self.palette.card, vec!["unknown: gap"]),
                    None => continue,
                };
                self.painter.rect_filled(rect, if rect.width() > 6.0 { 2.0 } else { 0.0 }, fill);
                if let Some(frame) = unsure_from {
                    self.hatch(rect.with_min_x(rect.min.x.max(self.axis.x(frame))));
                }
                let mut room =
                    rect.intersect(Rect::from_x_y_ranges(self.axis.screen, rect.y_range())).shrink2(vec2(4.0, 0.0));
                if room.width() > 20.0 {
                    paint_in(self.painter, &mut room, Align::Min, &names.join(" | "), small(), self.palette.text);
                }
            }
        }
    }

    /// A line through the lane wherever the machine moved to another chart.
    pub fn reloads(&self, top: f32, bottom: f32) {
        for x in self.axis.spread(&self.lane.reloads, 4.0, |(frame, _)| *frame) {
            self.painter.vline(x, top..=bottom, (2.0, self.palette.accent));
            let corners = vec![pos2(x, top), pos2(x + 9.0, top), pos2(x, top + 9.0)];
            self.painter.add(Shape::convex_polygon(corners, self.palette.accent, Stroke::NONE));
        }
    }

    /// Hatches the frames in which the machine's clock fell behind, and says by how much below them.
    pub fn lags(&self, lags: &[Lag], top: f32, bottom: f32) {
        let seen = self.axis.whole_frames();
        let lags = &lags[lags.partition_point(|lag| lag.frames.end() < seen.start())..];
        for lag in lags.iter().take_while(|lag| lag.frames.start() <= seen.end()).take(400) {
            let (from, to) = (self.axis.x(*lag.frames.start()), self.axis.x(lag.frames.end().plus(1)));
            self.hatch(Rect::from_x_y_ranges(from..=to, top..=bottom));
            self.painter.hline(from..=to.max(from + 2.0), bottom, (2.0, self.palette.warn));
            let (words, right) = (lag.describe(), to.min(self.axis.screen.max));
            let width = width_of(self.painter, &words, small()) + 8.0;
            if right - width > from.max(self.axis.screen.min) {
                let mut room = Rect::from_x_y_ranges(right - width..=right, bottom - BAR_HEIGHT + 3.0..=bottom - 1.0);
                self.painter.rect_filled(room, 2.0, self.palette.warn_fill);
                paint_in(self.painter, &mut room, Align::Center, &words, small(), self.palette.warn);
            }
        }
    }

    fn hatch(&self, rect: Rect) {
        let area = rect.intersect(self.painter.clip_rect());
        let (painter, height) = (self.painter.with_clip_rect(area), rect.height());
        let starts = (0..).map(|index| area.min.x - height + index as f32 * HATCH_PITCH);
        for x in starts.take_while(|&x| area.is_positive() && x < area.max.x) {
            painter.line_segment(
                [pos2(x, rect.max.y), pos2(x + height, rect.min.y)],
                (1.5, self.palette.panel.gamma_multiply(0.7)),
            );
        }
    }

    /// The marks in sight that have room, each with its place.
    fn marks(&self, y: f32) -> Vec<(Pos2, Mark)> {
        let (marks, axis) = (&self.lane.marks, self.axis);
        let (mut placed, mut index) =
            (Vec::new(), marks.partition_point(|mark| mark.frame < axis.frame_at(axis.screen.min)));
        while let Some(first) = marks.get(index).filter(|mark| axis.x(mark.frame) < axis.screen.max) {
            let together = marks[index..].iter().take(3).take_while(|mark| mark.frame == first.frame);
            let mut x = axis.x(first.frame) - (together.clone().count() - 1) as f32 * MARK_PITCH / 2.0;
            for mark in together {
                placed.push((pos2(x, y), *mark));
                x += MARK_PITCH;
            }
            let next = axis.frame_at(x - MARK_PITCH + 3.0).max(first.frame);
            index = marks.partition_point(|mark| mark.frame <= next);
        }
        placed
    }

    /// Paints the events, and returns the one that `pointer` is on.
    pub fn events(&self, y: f32, pointer: Option<Pos2>) -> Option<Mark> {
        let (painter, palette, axis) = (self.painter, self.palette, self.axis);
        let marks = self.marks(y);
        let holds = &self.lane.holds[..self.lane.holds.partition_point(|hold| axis.x(hold.from) < axis.screen.max)];
        for hold in holds.iter().rev().take(400) {
            let (from, to) = (axis.x(hold.from), axis.x(hold.to.unwrap_or(self.run.last())));
            if to > axis.screen.min && to - from > 4.0 {
                painter.extend(Shape::dashed_line(
                    &[pos2(from, y), pos2(to, y)],
                    Stroke::new(1.3, palette.warn),
                    3.0,
                    2.0,
                ));
            }
        }
        for (index, &(at, mark)) in marks.iter().enumerate() {
            paint_mark(painter, palette, at, mark.outcome);
            let next = marks.get(index + 1).map_or(axis.screen.max, |(next, _)| next.x);
            self.name(Rect::from_x_y_ranges(at.x + 7.0..=next - 6.0, y - 8.0..=y + 8.0), mark);
        }
        let distance = |at: &Pos2| pointer.map_or(f32::MAX, |pointer| pointer.distance(*at));
        marks
            .into_iter()
            .filter(|(at, _)| distance(at) < 7.0)
            .min_by(|a, b| distance(&a.0).total_cmp(&distance(&b.0)))
            .map(|(_, mark)| mark)
    }

    /// Writes an event's name after its mark, and its outcome unless it was consumed, as far as there is room.
    fn name(&self, mut room: Rect, mark: Mark) {
        // A held event has its dashed line there, and is named where that ends.
        if room.width() < 16.0 || matches!(mark.outcome, Outcome::Held(_)) {
            return;
        }
        let name =
            self.run.trace.charts().get(mark.chart).and_then(|chart| chart.event_name(mark.kind)).unwrap_or_default();
        let is_notable = mark.outcome != Outcome::Settled(Fate::Consumed);
        let colour = if is_notable { self.palette.tone(tone(mark.outcome)).0 } else { self.palette.muted };
        let mut choices =
            is_notable.then(|| format!("{name} {}", mark.outcome.word())).into_iter().chain([name.to_owned()]);
        if let Some(words) = choices.find(|words| width_of(self.painter, words, small()) < room.width()) {
            paint_in(self.painter, &mut room, Align::Min, &words, small(), colour);
        }
    }

    /// The active states of a frame, as paths.
    pub fn describe(&self, frame: Frame) -> String {
        let is_near = |(at, _): &&(Frame, _)| (self.axis.x(*at) - self.axis.x(frame)).abs() < 6.0;
        let reload =
            self.lane.reloads.iter().find(is_near).map(|(at, _)| format!("\nIts chart changed in frame {at}."));
        format!(
            "{}, frame {frame}: {}{}",
            self.lane.name,
            self.run.describe_state(self.lane, frame),
            reload.unwrap_or_default()
        )
    }
}

/// Each outcome has a shape as well as a colour.
fn paint_mark(painter: &Painter, palette: &Palette, at: Pos2, outcome: Outcome) {
    let colour = palette.tone(tone(outcome)).0;
    let polygon = |corners: &[(f32, f32)]| {
        Shape::convex_polygon(corners.iter().map(|&(x, y)| at + vec2(x, y)).collect(), colour, Stroke::NONE)
    };
    painter.add(match outcome {
        Outcome::Settled(Fate::Consumed) => Shape::circle_filled(at, 4.0, colour),
        Outcome::Settled(Fate::Ignored | Fate::Cancelled) | Outcome::Waiting => {
            Shape::circle_stroke(at, 3.4, (1.5, colour))
        }
        Outcome::Settled(Fate::Lost) => polygon(&[(0.0, -5.0), (5.0, 0.0), (0.0, 5.0), (-5.0, 0.0)]),
        Outcome::Held(_) | Outcome::Kept(_) => polygon(&[(-3.5, -3.5), (3.5, -3.5), (3.5, 3.5), (-3.5, 3.5)]),
        Outcome::Settled(_) => Shape::Vec(
            [3.5, -3.5].map(|y| Shape::line_segment([at - vec2(3.5, y), at + vec2(3.5, y)], (2.0, colour))).into(),
        ),
    });
}
