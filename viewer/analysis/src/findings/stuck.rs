//! Machines that stay in a leaf far longer than the others of their chart.

use std::collections::BTreeMap;
use std::ops::Range;

use rustc_hash::FxHashMap;
use statescope_core::StateId;
use statescope_core::def::StateKind;
use statescope_trace::Frame;

use super::{Finding, Kind, Occurrences};
use crate::Link;
use crate::facts::Subject;
use crate::stats::Stats;

/// A stay is compared with those of at least this many other machines.
const PEERS: usize = 4;
/// It must be this many times as long as nine in ten of their longest...
const FACTOR: u64 = 5;
/// ...and this many frames.
const LEAST: u64 = 120;

/// Each machine's longest stay in each leaf.
#[derive(Clone, Default)]
pub(super) struct Stays(FxHashMap<(usize, StateId), Stay>);

#[derive(Clone, Copy, Default)]
struct Stay {
    frames: u64,
    from: Frame,
    /// Whether the machine ever left the leaf. If not, it says little about how long a stay takes.
    left: bool,
}

impl Stays {
    #[inline]
    pub fn add(&mut self, who: &Subject, state: StateId, frames: Range<Frame>, exited: bool) {
        if who.chart.is_leaf(state) && who.chart.state(state).kind != StateKind::Final {
            let (stay, length) = (self.0.entry((who.index, state)).or_default(), frames.end.0 - frames.start.0);
            stay.left |= exited;
            if length >= stay.frames {
                (stay.frames, stay.from) = (length, frames.start);
            }
        }
    }

    pub fn findings(&self, stats: &Stats, picked: impl Fn(&Subject) -> bool) -> Vec<Finding> {
        // By names, as a game may build one chart many times.
        let mut places = FxHashMap::default();
        let mut leaves = BTreeMap::<(&str, String), Vec<(&Subject, StateId, Stay)>>::new();
        for (&(index, state), &stay) in &self.0 {
            let who = &stats.machines[index].0;
            let place = places.entry((who.chart_id, state)).or_insert_with(|| who.chart.short_path(state));
            leaves.entry((who.chart.name(), place.clone())).or_default().push((who, state, stay));
        }
        let mut findings = Vec::new();
        for ((chart, place), mut stays) in leaves {
            stays.sort_by_key(|(who, _, stay)| (std::cmp::Reverse(stay.frames), who.index));
            let usual = stays[stays.len().div_ceil(10).min(stays.len() - 1)].2.frames;
            let is_stuck = |stay: &Stay| stay.frames >= usual.saturating_mul(FACTOR).max(LEAST);
            let (stuck, peers) = stays.split_at(stays.partition_point(|(.., stay)| is_stuck(stay)));
            let Some(&(worst, state, longest)) = stuck.iter().find(|(who, ..)| picked(who)) else { continue };
            if peers.iter().filter(|(.., stay)| stay.left).count() < PEERS {
                continue;
            }
            let mut seen = Occurrences::default();
            for (who, _, stay) in stuck.iter().filter(|(who, ..)| picked(who)) {
                seen.add(|| Link::new(&*who.name, stay.from, who.id, None));
            }
            let detail = format!(
                "{} stayed for {} frames from frame {}. Most of the other {} machines never stayed longer than {usual}.",
                worst.name,
                longest.frames,
                longest.from,
                peers.len(),
            );
            let finding = Finding::new(Kind::Stuck, format!("{chart}: a machine is stuck in {place}"), detail);
            findings.push(Finding { chart: Some(worst.chart_id), state: Some(state), ..finding.seen(seen) });
        }
        findings
    }
}
