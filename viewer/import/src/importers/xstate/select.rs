//! Every way in which XState may pick transitions, as the guards' results are unknown.

use std::collections::BTreeSet;

use statescope_core::{Answer, StateId};

use super::definition::{Definition, HandlerId};
use crate::build::GrowingChart;

/// With more ways than this, nothing is worked out.
const MAX_SELECTIONS: usize = 256;

/// One way. What is `taken` may still lose a conflict.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Selection {
    pub route: Vec<(StateId, Answer)>,
    pub refused: Vec<HandlerId>,
    pub taken: Vec<HandlerId>,
    /// Whether a state forbade the event, which keeps it from the states above.
    pub is_forbidden: bool,
}

impl Selection {
    fn is_open(&self) -> bool {
        self.taken.is_empty() && !self.is_forbidden
    }

    fn and(&self, other: &Self) -> Self {
        let union = |a: &[HandlerId], b| Vec::from_iter(a.iter().chain(b).copied().collect::<BTreeSet<_>>());
        Self {
            route: [&self.route[..], &other.route].concat(),
            refused: union(&self.refused, &other.refused),
            taken: union(&self.taken, &other.taken),
            is_forbidden: self.is_forbidden || other.is_forbidden,
        }
    }
}

/// Each of `these` with each of `those`.
fn product(these: &[Selection], those: &[Selection]) -> Option<Vec<Selection>> {
    let all: BTreeSet<_> = these.iter().flat_map(|this| those.iter().map(|that| this.and(that))).collect();
    (all.len() <= MAX_SELECTIONS).then(|| Vec::from_iter(all))
}

/// Whether an event crashes an actor in which no state takes it.
pub(super) fn is_error(event: &str) -> bool {
    event.starts_with("xstate.error.actor")
}

/// The active states of one actor.
pub(super) struct Selector<'a> {
    pub chart: &'a GrowingChart,
    pub definition: &'a Definition,
    pub active: &'a BTreeSet<StateId>,
}

impl Selector<'_> {
    /// In each region the event goes up from the leaf, until a state takes it. None if there are too many ways.
    pub fn for_event(&self, event: &str) -> Option<Vec<Selection>> {
        // To forbid an error also keeps it from crashing the actor.
        self.offer(StateId::ROOT, event, is_error(event))
    }

    /// Each leaf takes the first `always` above it that holds.
    pub fn for_always(&self) -> Option<Vec<Selection>> {
        let mut leaves = self.active.iter().filter(|&&state| self.children(state).next().is_none());
        leaves.try_fold(vec![Selection::default()], |all, &leaf| {
            let handlers = self.chart.lineage(leaf).iter().rev().flat_map(|&state| self.definition.handlers_of(state));
            let always = handlers.filter(|(_, handler)| handler.event.is_none()).map(|(id, _)| id);
            product(&all, &self.first_that_holds(always))
        })
    }

    fn children(&self, parent: StateId) -> impl Iterator<Item = StateId> {
        self.active.iter().copied().filter(move |&state| self.chart.parent(state) == Some(parent))
    }

    fn offer(&self, state: StateId, event: &str, is_wanted_above: bool) -> Option<Vec<Selection>> {
        let node = self.definition.node(state);
        let mut ranked: Vec<_> = (self.definition.handlers_of(state))
            .filter_map(|(id, handler)| Some((handler.rank_for(event)?, handler.rule.is_some(), id)))
            .collect();
        // A cut state may have a handler for the exact type.
        let is_cut = node.is_some_and(|node| node.is_cut);
        ranked.sort_by_key(|&(rank, has_rule, id)| (if is_cut && !has_rule { 0 } else { rank }, id));

        let mut own = self.first_that_holds(ranked.iter().map(|&(.., id)| id));
        let is_wanted = is_wanted_above || !ranked.is_empty();
        if node.is_some_and(|node| node.may_forbid) {
            // A key that forbids may be a wildcard, and so come after any handler for the exact type.
            let exact = ranked.iter().filter(|&&(rank, ..)| rank == 0).count();
            let hides_a_handler =
                |each: &&Selection| each.refused.len() >= exact && (is_wanted_above || !each.is_open());
            let forbidden = own.iter().filter(hides_a_handler).map(|each| each.refused.clone()).collect::<Vec<_>>();
            own.extend(forbidden.into_iter().map(|refused| Selection {
                refused,
                is_forbidden: true,
                ..Selection::default()
            }));
        }
        for selection in &mut own {
            selection.route.push((state, if selection.is_open() { Answer::Ignored } else { Answer::Consumed }));
        }

        let below = (self.children(state))
            .try_fold(vec![Selection::default()], |all, child| product(&all, &self.offer(child, event, is_wanted)?))?;
        let (open, mut all): (Vec<_>, Vec<_>) = below.into_iter().partition(Selection::is_open);
        all.extend(product(&open, &own)?);
        Some(all)
    }

    fn first_that_holds(&self, handlers: impl Iterator<Item = HandlerId>) -> Vec<Selection> {
        let (mut all, mut refusing) = (Vec::new(), Selection::default());
        for id in handlers {
            all.push(Selection { taken: vec![id], ..refusing.clone() });
            if !self.definition.handler(id).may_be_refused() {
                return all;
            }
            refusing.refused.push(id);
        }
        all.push(refusing);
        all
    }
}
