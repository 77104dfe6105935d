use statescope_trace::Frame;

use crate::coverage::{Unseen, UnseenCause};

/// A value that holds until it changes, and what happened in each frame.
#[derive(Debug, Default)]
pub(super) struct Track {
    points: Vec<Point>,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Point {
    frame: Frame,
    /// From the end of the frame on; [`ABSENT`] and [`UNKNOWN`] are special.
    pub value: u32,
    /// A hash of what happened in the frame, in order.
    activity: u32,
}

pub(super) const ABSENT: u32 = 0;
pub(super) const UNKNOWN: u32 = u32::MAX;

impl Track {
    #[inline]
    pub fn at(&mut self, frame: Frame) -> &mut Point {
        if self.points.last().is_none_or(|last| last.frame != frame) {
            let value = self.points.last().map_or(ABSENT, |last| last.value);
            self.points.push(Point { frame, value, activity: 0 });
        }
        let last = self.points.len() - 1;
        &mut self.points[last]
    }

    fn value(&self, frame: Frame) -> (u32, u32) {
        let point = self.points[..self.points.partition_point(|point| point.frame <= frame)].last();
        point.map_or((ABSENT, 0), |point| (point.value, if point.frame == frame { point.activity } else { 0 }))
    }

    /// The first of `frames` in which both are known and differ. `unseen` is what either trace lacks of the machine.
    pub fn first_difference<'a>(
        &self,
        other: &Self,
        frames: (Frame, Frame),
        unseen: impl Iterator<Item = &'a Unseen> + Clone,
    ) -> Option<Frame> {
        let differs = |&frame: &Frame| {
            let ((a, activity_a), (b, activity_b)) = (self.value(frame), other.value(frame));
            let is_whole = || !unseen.clone().any(|unseen| unseen.frames().contains(&frame));
            let is_cut_off =
                || unseen.clone().any(|unseen| unseen.cause == UnseenCause::NotClosed && unseen.first <= frame);
            // In a frame that lacks records, only the states at its end can be compared.
            a != UNKNOWN
                && b != UNKNOWN
                && (a, activity_a) != (b, activity_b)
                && (a != b && a != ABSENT && b != ABSENT || is_whole())
                && !is_cut_off()
        };
        let after_unseen = unseen.clone().filter_map(|unseen| Some(unseen.last?.plus(1)));
        let after_unseen = after_unseen.filter(|frame| (frames.0..=frames.1).contains(frame)).filter(differs).min();
        let first = |track: &Self| {
            track
                .points
                .iter()
                .map(|point| point.frame)
                .filter(|frame| (frames.0..=frames.1).contains(frame))
                .find(differs)
        };
        [Some(frames.0).filter(differs), after_unseen, first(self), first(other)].into_iter().flatten().min()
    }

    /// Forgets what is not needed to compare the frames after `frame`.
    pub fn forget_through(&mut self, frame: Frame) {
        self.points =
            self.points.split_off(self.points.partition_point(|point| point.frame <= frame).saturating_sub(1));
    }

    /// Whether the machine exists in any of `frames`, whether or not its state is known.
    pub fn exists_in(&self, frames: (Frame, Frame)) -> bool {
        self.value(frames.0).0 != ABSENT || self.points.iter().any(|point| (frames.0..=frames.1).contains(&point.frame))
    }
}

impl Point {
    #[inline]
    pub fn add_activity(&mut self, hash: u32) {
        self.activity = mix(self.activity, hash.into());
    }
}

#[inline]
pub(super) fn mix(seed: u32, bits: u64) -> u32 {
    let product = u128::from(bits ^ u64::from(seed).rotate_left(17) ^ 0x243f_6a88_85a3_08d3) * 0x9e37_79b9_7f4a_7c15;
    let folded = (product >> 64) as u64 ^ product as u64;
    (folded >> 32) as u32 ^ folded as u32
}
