//! The words in a state's box and on an edge, and the room that they need.

use itertools::Itertools;
use kurbo::{Point, Size};
use statescope_analysis::words::counted;
use statescope_core::def::{Defer, StackOp, StateKind};
use statescope_core::{Chart, Depth, RuleId, StateId};

use super::links::MergedRules;
use super::{Detail, Fold, LabelItem, StateBox};
use crate::Font;
use crate::words::{actions_suffix, state_actions, tree_outline};

pub const LINE_HEIGHT: f64 = 15.0;
const TITLE_HEIGHT: f64 = 26.0;
const LEAF: Size = Size::new(64.0, 34.0);
const PADDING: f64 = 10.0;
const TOGGLE_WIDTH: f64 = 16.0;
const WIDEST_NAME: f64 = 230.0;
const MOST_NODES: usize = 12;
/// Most of the room for a verdict after a rule. The gaps around a label give the rest.
const VERDICT_WIDTH: f64 = 26.0;

/// A small sign before a state's name.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Icon {
    Initial,
    History(Depth),
    Final,
}

impl Icon {
    pub const WIDTH: f64 = 19.0;
}

/// The rules that are written in a state's box, because they have no edge.
pub(super) struct InlineRules {
    pub rules: Vec<RuleId>,
    /// The links from it that have no edge.
    pub departures: Vec<MergedRules>,
    /// How many links without an edge lead to it.
    pub arrivals: usize,
}

/// What is written in a state's box.
#[derive(Clone, Debug, Default)]
pub struct BoxContent {
    pub icons: Vec<Icon>,
    pub name: String,
    /// The name as the box has it.
    pub title: Vec<String>,
    /// After the name, in the label's font.
    pub aside: &'static str,
    pub notes: Vec<LabelItem>,
    pub size: Size,
    title_width: f64,
}

impl BoxContent {
    pub(super) fn new(chart: &Chart, state: StateId, fold: Fold, inline: &InlineRules, detail: Detail) -> Self {
        let def = chart.state(state);
        let icons = [
            is_initial(chart, state).then_some(Icon::Initial),
            match def.kind {
                StateKind::History(depth) => Some(Icon::History(depth)),
                StateKind::Final => Some(Icon::Final),
                StateKind::Plain | StateKind::Parallel => None,
            },
        ];
        let icons: Vec<Icon> = icons.into_iter().flatten().collect();
        let name = Font::NAME.shorten(&def.name, WIDEST_NAME);
        let title = if detail == Detail::Names && fold != Fold::Expanded { stacked(&name) } else { vec![name.clone()] };
        let aside = if chart.is_parallel(state) { "parallel" } else { "" };

        let hidden = chart.subtree(state).len() - 1;
        let size = (fold == Fold::Collapsed).then(|| counted(hidden, "state", "states"));
        let arrivals = (inline.arrivals > 0).then(|| format!("← {} not drawn", inline.arrivals));
        // Without this, a box with no rules in it would seem to lead only where its edges do.
        let departures = (detail == Detail::Names && !inline.departures.is_empty())
            .then(|| format!("→ {} not drawn", inline.departures.len()));
        let facts = [
            def.remember.map(|depth| if depth == Depth::Deep { "remembers, deep" } else { "remembers" }.to_owned()),
            def.lock.as_ref().map(|lock| format!("locked while {lock}")),
            (!def.defer.is_empty()).then(|| format!("defers {}", def.defer.iter().map(deferral).join(", "))),
        ];
        let facts = size
            .into_iter()
            .chain(state_actions(chart, state).chain(facts.into_iter().flatten()).filter(|_| detail == Detail::Rules))
            .chain(arrivals)
            .chain(departures);
        let wrap = if fold == Fold::Expanded { 320.0 } else { 170.0 };
        let fact = |text: String| LabelItem::new(Font::LABEL.wrap(&text, wrap, 3), Vec::new());
        let mut notes: Vec<LabelItem> = facts.map(fact).collect();
        let departure = |MergedRules { target, rules, .. }: &MergedRules| {
            let labels = Font::LABEL.shorten(&rules.iter().map(|&rule| chart.rule(rule).label()).join(", "), 110.0);
            let line = format!("{labels} → {}", Font::LABEL.shorten(chart.state_name(*target), 140.0));
            LabelItem::new(vec![line], rules.clone())
        };
        if detail == Detail::Rules {
            let tree: Vec<_> =
                tree_outline(chart, state, MOST_NODES).iter().map(|line| Font::LABEL.shorten(line, 240.0)).collect();
            notes
                .extend((!tree.is_empty()).then(|| LabelItem { is_outline: true, ..LabelItem::new(tree, Vec::new()) }));
            notes.extend(items(&inline.rules, wrap, |rule| inline_text(chart, rule)));
            notes.extend(inline.departures.iter().map(departure));
        }

        let toggle = if fold == Fold::Leaf || state == StateId::ROOT { 0.0 } else { TOGGLE_WIDTH };
        let aside_width = if aside.is_empty() { 0.0 } else { 8.0 + Font::LABEL.width(aside) };
        let title_width = toggle + icons.len() as f64 * Icon::WIDTH + widest(&title) + aside_width;
        let text = measure(&notes);
        let size =
            Size::new((title_width + 2.0 * PADDING).max(text.width + PADDING), title_height(&title) + text.height);
        let size = match fold {
            Fold::Expanded => size,
            Fold::Leaf | Fold::Collapsed => (size + Size::new(0.0, 6.0)).max(LEAF),
        };
        Self { icons, name, title, aside, notes, size: size.ceil(), title_width }
    }

    /// The width of the name's longest line.
    pub fn name_width(&self) -> f64 {
        widest(&self.title)
    }
}

fn widest(title: &[String]) -> f64 {
    title.iter().map(|line| Font::NAME.width(line)).fold(0.0, f64::max)
}

fn title_height(title: &[String]) -> f64 {
    TITLE_HEIGHT + (title.len() - 1) as f64 * LINE_HEIGHT
}

/// A name on a few short lines, if its words allow.
fn stacked(name: &str) -> Vec<String> {
    let mut tries = [104.0, 150.0].into_iter().map(|width| Font::NAME.break_name(name, width, 3));
    tries.find(|lines| !lines.concat().ends_with('…')).unwrap_or_else(|| vec![name.to_owned()])
}

impl StateBox {
    /// The middle of the left edge of the icons and name.
    pub(crate) fn title_start(&self) -> Point {
        let toggle = if self.fold == Fold::Leaf || !self.is_framed() { 0.0 } else { TOGGLE_WIDTH };
        let x = match self.fold {
            Fold::Expanded => self.rect.x0 + PADDING,
            Fold::Leaf | Fold::Collapsed => self.rect.center().x - self.content.title_width / 2.0,
        };
        let y = match self.fold {
            Fold::Leaf if self.content.notes.is_empty() => self.rect.center().y,
            _ => self.rect.y0 + title_height(&self.content.title) / 2.0 + 1.0,
        };
        Point::new(x + toggle, y)
    }

    /// The top of the notes: their left edge in an expanded state, else their middle.
    pub(crate) fn notes_start(&self) -> Point {
        let x = if self.fold == Fold::Expanded { self.rect.x0 + PADDING } else { self.rect.center().x };
        Point::new(x, self.rect.y0 + title_height(&self.content.title) - 1.0)
    }
}

/// Whether an entry of its parent, or of a state further up, continues to it.
pub(super) fn is_initial(chart: &Chart, state: StateId) -> bool {
    let Some(parent) = chart.parent(state).filter(|&parent| !chart.is_parallel(parent)) else { return false };
    match &chart.state(parent).initial[..] {
        [] => chart.substates(parent).next() == Some(state),
        initial => initial.iter().any(|&inner| chart.contains(state, inner)),
    }
}

/// `Dodge`, or `Dodge for 250 ms`.
pub fn deferral(defer: &Defer) -> String {
    defer.limit.map_or_else(|| defer.event.clone(), |limit| format!("{} for {limit}", defer.event))
}

/// The label of an edge.
pub(super) fn label(chart: &Chart, rules: &[RuleId], wrap: f64, detail: Detail) -> Vec<LabelItem> {
    if detail == Detail::Names {
        return vec![LabelItem::new(Vec::new(), rules.into())];
    }
    items(rules, wrap, |id| {
        let rule = chart.rule(id);
        let owner = if rule.source == StateId::ROOT { format!("{}: ", chart.rule_owner(id)) } else { String::new() };
        let push = if rule.stack == Some(StackOp::Push) { " (push)" } else { "" };
        (format!("{owner}{}{push}", rule.label()), actions_suffix(&rule.actions))
    })
}

/// The size of label items, one under another.
fn measure(items: &[LabelItem]) -> Size {
    let scored = items.iter().filter(|item| !item.rules.is_empty()).filter_map(|item| item.lines.last());
    let width = scored.map(|line| Font::LABEL.width(line) + VERDICT_WIDTH).fold(text_width(items) + 8.0, f64::max);
    let lines: usize = items.iter().map(|item| item.lines.len()).sum();
    Size::new(width.ceil(), lines as f64 * LINE_HEIGHT)
}

/// The room for an edge's label. One with no text still needs a little, from which the edge's halves set out.
pub(super) fn label_size(items: &[LabelItem]) -> Size {
    measure(items).max(Size::new(8.0, 8.0))
}

/// The width of the longest line.
pub(super) fn text_width(items: &[LabelItem]) -> f64 {
    items.iter().flat_map(|item| &item.lines).map(|line| Font::LABEL.width(line)).fold(0.0, f64::max)
}

/// An item for each of the first few rules, and one for all the rest. `text` gives a rule's condition and its actions.
fn items(rules: &[RuleId], wrap: f64, text: impl Fn(RuleId) -> (String, String)) -> Vec<LabelItem> {
    const MOST: usize = 4;
    let (first, rest) = rules.split_at(if rules.len() > MOST { MOST - 1 } else { rules.len() });
    // Among several, a second line would read as another rule.
    let most_lines = if rules.len() > 1 { 1 } else { 3 };
    let own = |&rule: &RuleId| {
        let (condition, actions) = text(rule);
        let whole = format!("{condition}{actions}");
        let lines = if actions.is_empty() || Font::LABEL.width(&whole) <= wrap {
            Font::LABEL.wrap(&whole, wrap, most_lines)
        } else {
            // Actions begin with a slash, so a line of them does not read as another rule.
            [
                Font::LABEL.wrap(&condition, wrap, most_lines),
                Font::LABEL.wrap(&actions, wrap.max(150.0), most_lines.min(2)),
            ]
            .concat()
        };
        LabelItem::new(lines, vec![rule])
    };
    let more = (!rest.is_empty()).then(|| LabelItem::new(vec![format!("{} more", rest.len())], rest.into()));
    first.iter().map(own).chain(more).collect()
}

/// `Resume → pop`, or `Pickup / heal`.
fn inline_text(chart: &Chart, id: RuleId) -> (String, String) {
    let rule = chart.rule(id);
    let label = if rule.global { format!("global: {}", rule.label()) } else { rule.label() };
    match chart.rule_goal(id) {
        Some(goal) => (format!("{label} → {goal}"), actions_suffix(&rule.actions)),
        None if rule.actions.is_empty() => (format!("{label} / stay"), String::new()),
        None => (label, actions_suffix(&rule.actions)),
    }
}
