//! What a picture shows: the states that are not hidden, and their rules merged into links.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;
use statescope_core::{Chart, RuleId, StateId};

use super::content::{BoxContent, InlineRules, is_initial};
use super::thinning::take_undrawn;
use super::{Detail, Fold};

/// The rules from one shown state to another.
#[derive(Clone, Debug)]
pub(crate) struct MergedRules {
    pub source: StateId,
    pub target: StateId,
    pub rules: Vec<RuleId>,
}

/// A shown state. A hidden one is an empty leaf.
#[derive(Default)]
pub(super) struct VisibleState {
    pub fold: Fold,
    pub content: BoxContent,
    /// The initial one first, which is where the layout starts.
    pub children: Vec<StateId>,
    /// The links whose labels lie among its children.
    pub links: Vec<MergedRules>,
    /// How many links pass through its border.
    pub crossings: usize,
}

pub(super) struct VisibleChart {
    /// By state.
    pub parts: Vec<VisibleState>,
    /// By state, itself or the collapsed container that hides it.
    pub shown: Vec<StateId>,
    pub undrawn: Vec<MergedRules>,
    pub detail: Detail,
}

impl VisibleChart {
    pub fn new(chart: &Chart, collapsed: &BTreeSet<StateId>, detail: Detail) -> Self {
        let count = chart.states().len();
        let mut visible =
            Self { parts: Vec::with_capacity(count), shown: Vec::with_capacity(count), undrawn: Vec::new(), detail };
        for state in (0..count).map(StateId::at) {
            let hidden_by = chart.parent(state).filter(|parent| visible.parts[parent.index()].fold != Fold::Expanded);
            visible.shown.push(hidden_by.map_or(state, |parent| visible.shown[parent.index()]));
            let mut part = VisibleState::default();
            if hidden_by.is_none() && !chart.children(state).is_empty() {
                part.fold =
                    if state != StateId::ROOT && collapsed.contains(&state) { Fold::Collapsed } else { Fold::Expanded };
            }
            if part.fold == Fold::Expanded {
                part.children = chart.children(state).to_vec();
                part.children.sort_by_cached_key(|&child| !is_initial(chart, child));
            }
            visible.parts.push(part);
        }
        visible.link(chart);

        let containers = visible.parts.iter_mut().enumerate().filter(|(_, part)| !part.links.is_empty());
        visible.undrawn = containers.flat_map(|(index, part)| take_undrawn(chart, StateId::at(index), part)).collect();
        let arrivals = visible.undrawn.iter().counts_by(|link| link.target);
        let mut departures = visible.undrawn.iter().cloned().into_group_map_by(|link| link.source);
        for state in (0..count).map(StateId::at).filter(|state| visible.shown[state.index()] == *state) {
            let notes = InlineRules {
                rules: chart.rules_of(state).iter().copied().filter(|&id| is_inline(chart, id)).collect(),
                departures: departures.remove(&state).unwrap_or_default(),
                arrivals: arrivals.get(&state).copied().unwrap_or(0),
            };
            let part = &mut visible.parts[state.index()];
            part.content = BoxContent::new(chart, state, part.fold, &notes, detail);
            let ends = part.links.iter().flat_map(|link| [link.source, link.target]);
            for container in ends.flat_map(|end| crossed(chart, state, end)).collect_vec() {
                visible.parts[container.index()].crossings += 1;
            }
        }
        visible
    }

    fn link(&mut self, chart: &Chart) {
        let mut merged: BTreeMap<(StateId, StateId), Vec<RuleId>> = BTreeMap::new();
        for id in chart.rules().filter(|&id| !is_inline(chart, id)) {
            let rule = chart.rule(id);
            let source = self.shown[rule.source.index()];
            for &inner in &rule.targets {
                let target = self.shown[inner.index()];
                let hidden = source == target && (rule.source != source || inner != target);
                if !hidden {
                    let rules = merged.entry((source, target)).or_default();
                    if rules.last() != Some(&id) {
                        rules.push(id);
                    }
                }
            }
        }
        for ((source, target), rules) in merged {
            let beside_target = source == StateId::ROOT || source == target;
            let level = if beside_target { chart.parent(target) } else { Some(chart.common_ancestor(source, target)) };
            self.parts[level.unwrap_or(StateId::ROOT).index()].links.push(MergedRules { source, target, rules });
        }
    }
}

/// The containers whose borders lie between the inside of `level` and `end`.
pub(super) fn crossed(chart: &Chart, level: StateId, end: StateId) -> impl Iterator<Item = StateId> {
    chart.lineage(end).skip(1).take_while(move |&state| chart.depth(state) > chart.depth(level))
}

/// Reactions and pops lead nowhere, and the root has no frame to point at.
fn is_inline(chart: &Chart, rule: RuleId) -> bool {
    let targets = &chart.rule(rule).targets;
    targets.is_empty() || targets.contains(&StateId::ROOT)
}
