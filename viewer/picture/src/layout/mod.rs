//! Where a chart's boxes, edges and labels go.
//!
//! Each container is laid out alone, in whichever direction makes the whole chart fit best, with
//! every rule lifted to the two children that it connects. The ends of rules that reach further in
//! are then routed around what is in their way.

mod alike;
mod arrange;
mod content;
mod elk;
mod flows;
mod folding;
mod links;
mod place;
mod previous;
mod router;
#[cfg(test)]
mod tests;
mod thinning;

use std::collections::{BTreeSet, HashMap};
use std::sync::{Mutex, PoisonError};

use kurbo::{Point, Rect, Size};
use statescope_core::{Chart, RuleId, StateId};

pub use self::content::deferral;
pub(super) use self::content::{BoxContent, Icon, LINE_HEIGHT};
pub use self::folding::{collapsed_for, containers};
use self::links::MergedRules;
pub use self::previous::PreviousLayout;
use self::router::Router;

/// A usual panel, for a picture that is in none.
pub const PANEL: Size = Size::new(800.0, 560.0);

/// Why a chart could not be laid out.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[allow(missing_docs)]
#[non_exhaustive]
pub enum LayoutError {
    #[error("{state} has {count} states directly in it; a picture can show {limit}")]
    TooCrowded { state: String, count: usize, limit: usize },
    #[error("the layout engine failed: {0}")]
    Engine(String),
}

/// The geometry of a chart. It does not depend on what a machine does.
#[derive(Debug)]
pub struct Layout {
    boxes: Vec<StateBox>,
    edges: Vec<Edge>,
    /// By state, its box or that of the collapsed container that hides it.
    shown: Vec<usize>,
    collapsed: BTreeSet<StateId>,
    detail: Detail,
    /// The links that have no edge, and are written in their source states. See [`thinning`].
    pub(super) undrawn: Vec<MergedRules>,
    /// The lines that [`Layout::line_between`] has found.
    lines: Mutex<HashMap<(StateId, StateId), Vec<Point>>>,
}

/// How much a layout has room for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Detail {
    /// Each rule is written on its edge or in its state.
    Rules,
    /// Boxes have only names, and edges no labels, so that more states are legible at once.
    Names,
}

/// Whether a state shows its children.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Fold {
    #[default]
    Leaf,
    Expanded,
    Collapsed,
}

/// A state in a layout.
#[derive(Clone, Debug)]
#[allow(missing_docs)]
pub struct StateBox {
    pub state: StateId,
    pub rect: Rect,
    pub fold: Fold,
    pub(super) content: BoxContent,
}

impl StateBox {
    /// The expanded root is only a title above the chart.
    pub fn is_framed(&self) -> bool {
        self.state != StateId::ROOT || self.fold != Fold::Expanded
    }

    /// Where its name and notes are.
    pub fn header(&self) -> Rect {
        match self.fold {
            Fold::Expanded => Rect::from_origin_size(self.rect.origin(), self.content.size),
            Fold::Leaf | Fold::Collapsed => self.rect,
        }
    }

    /// Where the control that collapses or expands it goes.
    pub fn toggle(&self) -> Option<Rect> {
        (self.fold != Fold::Leaf && self.is_framed())
            .then(|| Rect::from_center_size(self.title_start() - (12.0, 0.0), (20.0, 20.0)))
    }
}

/// All the rules that lead from one box to another.
#[derive(Clone, Debug)]
pub struct Edge {
    /// The root, for a short arrow that starts nowhere.
    pub source: StateId,
    /// Where the arrow points.
    pub target: StateId,
    /// From the source to the label.
    pub tail: Vec<Point>,
    /// From the label to the target.
    pub head: Vec<Point>,
    /// Where the items go, one under another.
    pub label: Rect,
    /// The label's text.
    pub items: Vec<LabelItem>,
}

impl Edge {
    /// The rules that it stands for.
    pub fn rules(&self) -> impl Iterator<Item = RuleId> {
        self.items.iter().flat_map(|item| item.rules.iter().copied())
    }
}

/// One item of a label, or one note in a state.
#[derive(Clone, Debug, PartialEq)]
pub struct LabelItem {
    /// Its text, wrapped and shortened.
    pub lines: Vec<String>,
    /// The rules that it describes.
    pub rules: Vec<RuleId>,
    /// Whether its lines begin under each other.
    pub is_outline: bool,
}

impl LabelItem {
    fn new(lines: Vec<String>, rules: Vec<RuleId>) -> Self {
        Self { lines, rules, is_outline: false }
    }
}

impl Layout {
    /// Lays out a chart, without the insides of the `collapsed` states, in a shape that suits `panel`.
    pub fn new(chart: &Chart, collapsed: &BTreeSet<StateId>, detail: Detail, panel: Size) -> Result<Self, LayoutError> {
        Self::after(&PreviousLayout::default(), chart, collapsed, detail, panel)
    }

    /// The same, with the states as near as they can be to where they were.
    pub fn after(
        previous: &PreviousLayout,
        chart: &Chart,
        collapsed: &BTreeSet<StateId>,
        detail: Detail,
        panel: Size,
    ) -> Result<Self, LayoutError> {
        elk::on_large_stack(|| {
            let visible = links::VisibleChart::new(chart, collapsed, detail);
            let panel = panel.max(Size::new(300.0, 300.0));
            let arrangements = arrange::arrange(chart, &visible, previous, panel.aspect_ratio_width())?;
            let (boxes, edges) = place::best(chart, &visible, previous, &arrangements, panel);
            let mut own = vec![0; chart.states().len()];
            for (index, shown) in boxes.iter().enumerate() {
                own[shown.state.index()] = index;
            }
            let shown = visible.shown.iter().map(|state| own[state.index()]).collect();
            Ok(Self {
                boxes,
                edges,
                shown,
                collapsed: collapsed.clone(),
                detail,
                undrawn: visible.undrawn,
                lines: Mutex::default(),
            })
        })
    }

    /// What everything lies within.
    pub fn bounds(&self) -> Rect {
        self.boxes[0].rect.inflate(10.0, 6.0)
    }

    /// The scale at which it fills a panel.
    pub fn fitted_scale(&self, panel: Size) -> f64 {
        let size = self.bounds().size();
        (panel.width / size.width).min(panel.height / size.height)
    }

    /// The states that are shown, parents first.
    pub fn boxes(&self) -> &[StateBox] {
        &self.boxes
    }

    /// The edges between them.
    pub fn edges(&self) -> &[Edge] {
        &self.edges
    }

    /// The states whose insides were left out.
    pub fn collapsed(&self) -> &BTreeSet<StateId> {
        &self.collapsed
    }

    /// How much it has room for.
    pub fn detail(&self) -> Detail {
        self.detail
    }

    /// A line for a transition that has no edge, between two different states that are shown.
    pub(super) fn line_between(&self, chart: &Chart, source: StateId, target: StateId) -> Vec<Point> {
        let route = || Router::within(chart, self, chart.common_ancestor(source, target)).connect(source, target);
        self.lines.lock().unwrap_or_else(PoisonError::into_inner).entry((source, target)).or_insert_with(route).clone()
    }

    /// A state's box, or that of the collapsed container that hides it.
    pub fn shown(&self, state: StateId) -> Option<&StateBox> {
        self.shown.get(state.index()).map(|&index| &self.boxes[index])
    }
}
