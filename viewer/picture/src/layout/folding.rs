//! What a large chart hides when it is first shown.

use std::collections::{BTreeSet, VecDeque};

use itertools::{Itertools, iproduct};
use kurbo::Size;
use statescope_core::{Chart, StateId};

use super::{Detail, Layout, LayoutError};

/// How many boxes to try showing, until the result is legible.
const BUDGETS: [usize; 6] = [60, 44, 32, 24, 18, 12];
/// Fewer boxes than this many with their rules tell less than more without.
const FEWEST_WITH_RULES: usize = 24;
/// A rule's text is then nine points high.
const LEGIBLE_SCALE: f64 = 0.75;

/// The states that can be collapsed.
pub fn containers(chart: &Chart) -> BTreeSet<StateId> {
    chart.states()[1..].iter().copied().filter(|&state| !chart.children(state).is_empty()).collect()
}

impl Layout {
    /// Lays out as much of a chart, from the top down, as is legible in `panel`: with its rules, or else without.
    pub fn overview(chart: &Chart, panel: Size) -> Result<Self, LayoutError> {
        let tries = iproduct!([Detail::Rules, Detail::Names], BUDGETS)
            .filter(|&(detail, budget)| detail == Detail::Names || budget >= FEWEST_WITH_RULES)
            .map(|(detail, budget)| (collapsed_for(chart, budget), detail));
        let layouts = tries.dedup().map(|(collapsed, detail)| Self::new(chart, &collapsed, detail, panel));
        let is_final =
            |layout: &Result<Self, _>| !layout.as_ref().is_ok_and(|layout| layout.fitted_scale(panel) < LEGIBLE_SCALE);
        layouts.find_or_last(is_final).expect("there are budgets")
    }
}

/// The states to collapse so that about `budget` are left to see.
pub fn collapsed_for(chart: &Chart, budget: usize) -> BTreeSet<StateId> {
    let mut collapsed = containers(chart);
    let mut shown = chart.children(StateId::ROOT).len();
    let mut queue = VecDeque::from([StateId::ROOT]);
    // Siblings open together or not at all, so that like states look alike.
    while let Some(parent) = queue.pop_front() {
        let siblings = chart.children(parent);
        let more: usize = siblings.iter().map(|&state| chart.children(state).len()).sum();
        // A single collapsed box would show nothing, so it always opens.
        if shown + more <= budget || shown == chart.depth(parent) + 1 {
            collapsed.retain(|state| chart.parent(*state) != Some(parent));
            shown += more;
            queue.extend(siblings.iter().filter(|&&state| !chart.children(state).is_empty()));
        }
    }
    collapsed
}
