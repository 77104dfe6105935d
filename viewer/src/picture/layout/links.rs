//! What a picture shows: the states that are not hidden, and their rules merged into links.

use std::collections::{BTreeMap, BTreeSet};

use statescope_core::{Chart, RuleId, StateId};

use super::Fold;
use super::content::{Content, is_initial};

/// The rules from one shown state to another.
pub(super) struct Link {
    pub source: StateId,
    pub target: StateId,
    pub rules: Vec<RuleId>,
}

/// A shown state. A hidden one is an empty leaf.
pub(super) struct Part {
    pub fold: Fold,
    pub content: Content,
    /// The initial one first, which is where the layout starts.
    pub children: Vec<StateId>,
    /// The links whose labels lie among its children.
    pub links: Vec<Link>,
}

pub(super) struct Outline {
    /// By state.
    pub parts: Vec<Part>,
    /// By state, itself or the collapsed container that hides it.
    pub shown: Vec<StateId>,
}

impl Outline {
    pub fn new(chart: &Chart, collapsed: &BTreeSet<StateId>) -> Self {
        let count = chart.states().len();
        let mut outline = Self { parts: Vec::with_capacity(count), shown: Vec::with_capacity(count) };
        for state in (0..count).map(StateId::at) {
            let hider = chart.parent(state).filter(|parent| outline.parts[parent.index()].fold != Fold::Expanded);
            outline.shown.push(hider.map_or(state, |parent| outline.shown[parent.index()]));
            let mut part = Part { fold: Fold::Leaf, content: Content::default(), children: vec![], links: vec![] };
            if hider.is_none() {
                if !chart.children(state).is_empty() {
                    let closed = state != StateId::ROOT && collapsed.contains(&state);
                    part.fold = if closed { Fold::Collapsed } else { Fold::Expanded };
                }
                if part.fold == Fold::Expanded {
                    part.children = chart.children(state).to_vec();
                    part.children.sort_by_cached_key(|&child| !is_initial(chart, child));
                }
                let inline: Vec<_> = chart.rules_of(state).iter().copied().filter(|&id| is_inline(chart, id)).collect();
                part.content = Content::new(chart, state, part.fold, &inline);
            }
            outline.parts.push(part);
        }
        outline.link(chart);
        outline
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
            self.parts[level.unwrap_or(StateId::ROOT).index()].links.push(Link { source, target, rules });
        }
    }
}

/// Reactions and pops lead nowhere, and the root has no frame to point at.
fn is_inline(chart: &Chart, rule: RuleId) -> bool {
    let targets = &chart.rule(rule).targets;
    targets.is_empty() || targets.contains(&StateId::ROOT)
}
