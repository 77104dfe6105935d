//! What a machine's values are predicted from, so that only their differences are stored.

use std::ops::Range;

use statescope_core::{EventId, Nanos};

/// A machine's trends: a few that its guards' readings share, one for each of these, and then one for each variable.
pub(super) const READING_TRENDS: usize = 4;
pub(super) const POSITION_TREND: usize = 4;
pub(super) const FACING_TREND: usize = 5;
pub(super) const SHAPE_AT_TREND: usize = 6;
pub(super) const SHAPE_TO_TREND: usize = 7;
pub(super) const FIRST_VARIABLE_TREND: usize = 8;

/// Predicts a number that changes smoothly, such as a distance.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Trend {
    last: u64,
    change: u64,
}

/// One for each component.
pub(super) type VectorTrend = [Trend; 3];

/// Predicts a value, which may be a number or a vector.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct ValueTrend {
    number: Trend,
    /// One more than its position among the vectors' trends, once it has been a vector. Else zero.
    vector: usize,
}

/// The trends of all machines, in lists of their own so that they share cache lines.
#[derive(Clone, Debug, Default)]
pub(super) struct Trends {
    values: Vec<ValueTrend>,
    vectors: Vec<VectorTrend>,
    /// By machine, for its position and its facing. Most machines that have them change them in every frame.
    placements: Vec<[VectorTrend; 2]>,
}

impl Trends {
    /// How many there are, apart from the few that any machine has.
    pub fn len(&self) -> usize {
        self.values.len() + 3 * self.vectors.len()
    }
}

impl Trend {
    #[inline]
    pub fn predict(self) -> u64 {
        self.last.wrapping_add(self.change)
    }

    #[inline]
    pub fn learn(&mut self, bits: u64) {
        // A step from or to zero says nothing of the next one.
        let change = if self.last == 0 || bits == 0 { 0 } else { bits.wrapping_sub(self.last) };
        (self.last, self.change) = (bits, change);
    }
}

/// What the fields of a record are written relative to.
pub(super) struct FieldContext<'a> {
    pub is_format_1: bool,
    pub next_event: EventId,
    pub now: Nanos,
    pub last_dt: &'a mut Nanos,
    pub trends: &'a mut Trends,
    /// This machine's index in the segment, and its part of the values' trends.
    pub machine: usize,
    pub own: &'a mut Range<usize>,
}

impl FieldContext<'_> {
    #[inline(always)]
    fn value_trend(&mut self, index: usize) -> &mut ValueTrend {
        if index >= self.own.len() {
            grow(&mut self.trends.values, self.own, index + 1);
        }
        &mut self.trends.values[self.own.start + index]
    }

    #[inline(always)]
    pub fn trend(&mut self, index: usize) -> &mut Trend {
        &mut self.value_trend(index).number
    }

    #[inline(always)]
    pub fn vector_trend(&mut self, index: usize) -> &mut VectorTrend {
        if let POSITION_TREND | FACING_TREND = index {
            if self.machine >= self.trends.placements.len() {
                self.trends.placements.resize(self.machine + 1, Default::default());
            }
            return &mut self.trends.placements[self.machine][index - POSITION_TREND];
        }
        if self.value_trend(index).vector == 0 {
            self.trends.vectors.push(VectorTrend::default());
            self.value_trend(index).vector = self.trends.vectors.len();
        }
        let position = self.value_trend(index).vector - 1;
        &mut self.trends.vectors[position]
    }
}

#[cold]
fn grow(trends: &mut Vec<ValueTrend>, own: &mut Range<usize>, mut count: usize) {
    if Range::is_empty(own) {
        *own = trends.len()..trends.len();
    }
    let mut start = own.start;
    if own.end != trends.len() {
        (start, count) = (trends.len(), count.next_power_of_two());
        trends.extend_from_within(own.clone());
    }
    *own = start..start + count;
    trends.resize(own.end, ValueTrend::default());
}
