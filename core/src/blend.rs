//! Layer weights and fades, as (leaf, weight) pairs for an animation system.
//!
//! A fade scales all that is inside its domain by its progress, and gives the rest to the leaves
//! that showed there when it began. So the shares of a layer always add up to one.

use crate::memory::{Fade, Memory};
use crate::{Chart, StateId};

/// The weight of a layer: what the game set, else the chart's, else 1.
pub fn weight(chart: &Chart, memory: &Memory, layer: StateId) -> f32 {
    match memory.weights.binary_search_by_key(&layer, |(layer, _)| *layer) {
        Ok(index) => memory.weights[index].1,
        Err(_) => chart.state(layer).weight.unwrap_or(1.0),
    }
}

/// Fills `pairs` with the leaves that show inside `domain` and their shares of it, in chart order.
pub(crate) fn shares(
    chart: &Chart,
    memory: &Memory,
    domain: StateId,
    leaves: impl Iterator<Item = StateId>,
    pairs: &mut Vec<(StateId, f32)>,
) {
    let fades = || memory.fades.iter().filter(|fade| chart.contains(domain, fade.domain));
    let progress = |fade: &Fade| ((memory.now - fade.start).as_secs() / fade.duration.as_secs()).min(1.0) as f32;
    let faded_in = |state: StateId| -> f32 {
        fades().filter(|fade| fade.domain != state && chart.contains(fade.domain, state)).map(progress).product()
    };

    pairs.clear();
    pairs.extend(leaves.map(|leaf| (leaf, faded_in(leaf))));
    for fade in fades() {
        let rest = (1.0 - progress(fade)) * faded_in(fade.domain);
        pairs.extend(fade.outgoing.iter().map(|&(leaf, share)| (leaf, share * rest)));
    }
    pairs.sort_unstable_by_key(|&(leaf, share)| (chart.order(leaf), share.to_bits()));
    pairs.dedup_by(|later, earlier| {
        let same = later.0 == earlier.0;
        earlier.1 += if same { later.1 } else { 0.0 };
        same
    });
}

/// Fills `pairs` with every leaf that shows and its weight, in chart order.
pub(crate) fn weighted(
    chart: &Chart,
    memory: &Memory,
    leaves: impl Iterator<Item = StateId>,
    pairs: &mut Vec<(StateId, f32)>,
) {
    shares(chart, memory, StateId::ROOT, leaves, pairs);
    for (leaf, share) in pairs {
        let layers = chart.lineage(*leaf).filter(|&state| chart.is_region(state));
        *share *= layers.map(|layer| weight(chart, memory, layer)).product::<f32>();
    }
}
