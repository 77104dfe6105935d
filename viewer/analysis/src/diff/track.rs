use statescope_trace::Frame;

/// A value that stands until it changes, and what happened in each frame.
#[derive(Debug, Default)]
pub(super) struct Track {
    points: Vec<Point>,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Point {
    frame: Frame,
    /// From the end of the frame on; [`ABSENT`] and [`UNKNOWN`] are special.
    pub standing: u32,
    passing: u32,
}

pub(super) const ABSENT: u32 = 0;
pub(super) const UNKNOWN: u32 = u32::MAX;

impl Track {
    #[inline]
    pub fn at(&mut self, frame: Frame) -> &mut Point {
        if self.points.last().is_none_or(|last| last.frame != frame) {
            let standing = self.points.last().map_or(ABSENT, |last| last.standing);
            self.points.push(Point { frame, standing, passing: 0 });
        }
        let last = self.points.len() - 1;
        &mut self.points[last]
    }

    fn value(&self, frame: Frame) -> (u32, u32) {
        let point = self.points[..self.points.partition_point(|point| point.frame <= frame)].last();
        point.map_or((ABSENT, 0), |point| (point.standing, if point.frame == frame { point.passing } else { 0 }))
    }

    /// The first of `frames` in which both are known and differ. `gaps` are those of either trace, in order.
    pub fn first_difference(&self, other: &Self, frames: (Frame, Frame), gaps: &[(Frame, Frame)]) -> Option<Frame> {
        let differs = |&frame: &Frame| {
            let ((a, passed_a), (b, passed_b)) = (self.value(frame), other.value(frame));
            let near_gap = || gaps.iter().any(|&(from, to)| (from..=to).contains(&frame));
            // A trace may begin, or come back, in the middle of a frame; and in a gap, a machine may be born unseen.
            let unsure = |track: &Self| track.value(frame.plus(-1)).0 == UNKNOWN;
            a != UNKNOWN
                && b != UNKNOWN
                && (a != b && (a != ABSENT && b != ABSENT || !near_gap())
                    || passed_a != passed_b && !(near_gap() || unsure(self) || unsure(other)))
        };
        let first = |track: &Self| {
            track
                .points
                .iter()
                .map(|point| point.frame)
                .filter(|frame| (frames.0..=frames.1).contains(frame))
                .find(differs)
        };
        [Some(frames.0).filter(differs), first(self), first(other)].into_iter().flatten().min()
    }

    /// Forgets what is not needed to compare the frames after `frame`.
    pub fn forget_through(&mut self, frame: Frame) {
        self.points =
            self.points.split_off(self.points.partition_point(|point| point.frame <= frame).saturating_sub(1));
    }

    /// Whether the machine exists, as far as is known, in any of `frames`.
    pub fn shows_in(&self, frames: (Frame, Frame)) -> bool {
        let during =
            self.points.iter().any(|point| (frames.0..=frames.1).contains(&point.frame) && point.standing != UNKNOWN);
        during || ![ABSENT, UNKNOWN].contains(&self.value(frames.0).0)
    }
}

impl Point {
    #[inline]
    pub fn pass(&mut self, hash: u32) {
        self.passing = mix(self.passing, hash.into());
    }
}

#[inline]
pub(super) fn mix(seed: u32, bits: u64) -> u32 {
    let product = u128::from(bits ^ u64::from(seed).rotate_left(17) ^ 0x243f_6a88_85a3_08d3) * 0x9e37_79b9_7f4a_7c15;
    let folded = (product >> 64) as u64 ^ product as u64;
    (folded >> 32) as u32 ^ folded as u32
}
