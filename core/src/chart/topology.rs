//! The shape of the tree.
//!
//! A machine keeps its active states in *slots*. Siblings share a slot unless their parent is
//! parallel, so there are only as many slots as states can be active at once, `is_active` is one
//! comparison, and reading the slots from left to right gives chart order.

use super::Chart;
use crate::def::{ChartDef, StateKind};
use crate::error::over_limit;
use crate::{BuildError, Problem, StateId, limits};

/// Where a state stands in the tree.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct StateRow {
    /// The root is its own parent.
    pub parent: StateId,
    /// Its place in chart order, and the first place after its descendants.
    pub order: u16,
    pub order_end: u16,
    /// Its slot, and the first slot that its descendants never use.
    pub slot: u16,
    pub slot_end: u16,
    /// The slot of the active state that follows it in chart order.
    pub next_slot: u16,
    /// Whether it is, or is inside, a child of a parallel state.
    pub in_region: bool,
    pub depth: u8,
    pub kind: StateKind,
}

impl StateRow {
    #[inline]
    pub fn is_leaf(&self) -> bool {
        self.slot + 1 == self.slot_end
    }

    /// The slots of its descendants.
    #[inline]
    pub fn inner_slots(&self) -> std::ops::Range<usize> {
        usize::from(self.slot) + 1..usize::from(self.slot_end)
    }
}

impl Chart {
    /// A chart that knows only its tree, which is enough to resolve names of states.
    pub(crate) fn tree_only(def: ChartDef) -> Result<Self, BuildError> {
        let count = def.states.len();
        over_limit("states", count, limits::STATES)?;
        if def.states.first().is_none_or(|root| root.parent.is_some()) {
            return Err(Problem::new("a chart's first state must be its root").into());
        }
        let mut chart =
            Self { rows: vec![StateRow::default(); count], children: vec![Vec::new(); count], def, ..Self::default() };
        chart.link()?;
        chart.number();
        chart.index_names()?;
        Ok(chart)
    }

    fn link(&mut self) -> Result<(), Problem> {
        for (index, state) in self.def.states.iter().enumerate() {
            self.rows[index].kind = state.kind;
            if index == 0 {
                continue;
            }
            let parent = state.parent.filter(|parent| parent.index() < index);
            let parent =
                parent.ok_or_else(|| Problem::new(format!("the state {:?} must come after its parent", state.name)))?;
            let depth = self.rows[parent.index()].depth + 1;
            over_limit("levels of states", depth.into(), limits::DEPTH)
                .map_err(|problem| problem.at(&state.name, state.position))?;
            self.rows[index] = StateRow { parent, depth, ..self.rows[index] };
            self.children[parent.index()].push(StateId::at(index));
        }
        Ok(())
    }

    /// Parents come before their children, so sizes flow up in one pass and places down in another.
    fn number(&mut self) {
        let count = self.rows.len();
        let (mut sizes, mut widths) = (vec![1u16; count], vec![1u16; count]);
        for index in (1..count).rev() {
            let row = self.rows[index];
            let parent = row.parent.index();
            sizes[parent] += sizes[index];
            widths[parent] = match (row.kind, self.rows[parent].kind) {
                (StateKind::History(_), _) => widths[parent],
                (_, StateKind::Parallel) => widths[parent] + widths[index],
                _ => widths[parent].max(1 + widths[index]),
            };
        }

        // Until a state is visited, `next_slot` holds the slot that follows its whole subtree.
        self.rows[0].next_slot = widths[0];
        self.in_order = vec![StateId::ROOT; count];
        for index in 0..count {
            let row = &mut self.rows[index];
            (row.order_end, row.slot_end) = (row.order + sizes[index], row.slot + widths[index]);
            let parent = *row;
            if !row.is_leaf() {
                row.next_slot = row.slot + 1;
            }
            self.in_order[usize::from(parent.order)] = StateId::at(index);

            let (mut order, mut slot) = (parent.order + 1, parent.slot + 1);
            for child in &self.children[index] {
                let row = &mut self.rows[child.index()];
                (row.order, row.slot, row.next_slot) = (order, slot, parent.next_slot);
                row.in_region = parent.in_region || parent.kind == StateKind::Parallel;
                order += sizes[child.index()];
                if matches!(row.kind, StateKind::History(_)) {
                    row.slot = parent.slot;
                } else if parent.kind == StateKind::Parallel {
                    slot += widths[child.index()];
                    row.next_slot = if slot < parent.slot_end { slot } else { parent.next_slot };
                }
            }
        }
    }

    #[inline]
    pub(crate) fn row(&self, state: StateId) -> &StateRow {
        &self.rows[state.index()]
    }

    /// How many slots a machine has.
    pub(crate) fn slots(&self) -> usize {
        self.row(StateId::ROOT).slot_end.into()
    }

    /// All states and history nodes, in chart order: parents first, siblings as declared.
    pub fn states(&self) -> &[StateId] {
        &self.in_order
    }

    /// A state and all that is inside it, in chart order.
    pub fn subtree(&self, state: StateId) -> &[StateId] {
        let row = self.row(state);
        &self.in_order[row.order.into()..row.order_end.into()]
    }

    /// A state's place in chart order.
    #[inline]
    pub fn order(&self, state: StateId) -> usize {
        self.row(state).order.into()
    }

    /// How many levels a state is below the root.
    pub fn depth(&self, state: StateId) -> usize {
        self.row(state).depth.into()
    }

    /// A state's parent; the root has none.
    #[inline]
    pub fn parent(&self, state: StateId) -> Option<StateId> {
        (state != StateId::ROOT).then(|| self.row(state).parent)
    }

    /// A state's children and history nodes, as declared.
    pub fn children(&self, state: StateId) -> &[StateId] {
        &self.children[state.index()]
    }

    /// A state's children without its history nodes.
    pub fn substates(&self, state: StateId) -> impl DoubleEndedIterator<Item = StateId> {
        self.children(state).iter().copied().filter(|&child| !self.is_history(child))
    }

    /// A state, its parent, and so on up to the root.
    pub fn lineage(&self, state: StateId) -> impl Iterator<Item = StateId> + Clone {
        std::iter::successors(Some(state), |&state| self.parent(state))
    }

    /// Whether `inner` is `outer` or inside it.
    #[inline]
    pub fn contains(&self, outer: StateId, inner: StateId) -> bool {
        let outer = self.row(outer);
        (outer.order..outer.order_end).contains(&self.row(inner).order)
    }

    /// The deepest state that is or contains both.
    pub fn common_ancestor(&self, a: StateId, b: StateId) -> StateId {
        self.lineage(a).find(|&state| self.contains(state, b)).unwrap_or(StateId::ROOT)
    }

    /// The child of `outer` that is or contains `inner`.
    pub fn child_towards(&self, outer: StateId, inner: StateId) -> Option<StateId> {
        self.lineage(inner).find(|&state| self.parent(state) == Some(outer))
    }

    /// Whether a state has no children that can be active.
    pub fn is_leaf(&self, state: StateId) -> bool {
        self.row(state).is_leaf()
    }

    /// Whether all of a state's children are active together.
    #[inline]
    pub fn is_parallel(&self, state: StateId) -> bool {
        self.row(state).kind == StateKind::Parallel
    }

    /// Whether a state is a child of a parallel one.
    pub fn is_region(&self, state: StateId) -> bool {
        self.parent(state).is_some_and(|parent| self.is_parallel(parent))
    }

    /// Whether this is a history node.
    pub fn is_history(&self, state: StateId) -> bool {
        matches!(self.row(state).kind, StateKind::History(_))
    }

    /// The state that a target stands for when asking whether it is active: a history node's parent.
    pub fn stands_for(&self, target: StateId) -> StateId {
        if self.is_history(target) { self.row(target).parent } else { target }
    }
}
