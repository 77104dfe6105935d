//! A layout and its marks as a list of shapes, which the window paints and an export writes.

mod edges;
mod states;
mod tags;
#[cfg(test)]
mod tests;

use std::borrow::Cow;

use kurbo::{Point, Rect};
use statescope_core::{Chart, RuleId};

use super::layout::{LINE_HEIGHT, LabelItem};
use super::{Colour, Font, Layout, LineStyle, Marks, Shape};

/// Below this scale a rule's text is unreadable, and is left out.
const SMALLEST_LABEL_SCALE: f64 = 0.6;
/// Below this scale a box has only its name, as large as fits.
pub const DETAIL_SCALE: f64 = 0.65;
const SMALLEST_TAG_SCALE: f64 = 0.28;

/// What part of a layout is seen, and how.
#[derive(Clone, Copy, Debug)]
pub struct Viewport {
    /// Shapes outside it are left out.
    pub rect: Rect,
    /// Points on the screen for each of the layout's units.
    pub scale: f64,
    /// Whether containers show the control that collapses them.
    pub controls: bool,
}

impl Viewport {
    /// Whether edges have their labels.
    pub fn shows_labels(&self) -> bool {
        self.scale >= SMALLEST_LABEL_SCALE
    }

    /// Whether boxes have their signs, controls and notes.
    pub fn shows_details(&self) -> bool {
        self.scale >= DETAIL_SCALE
    }
}

/// What became of a rule. Where several share an edge, the greatest shows.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum RuleMark {
    Refused,
    Lost,
    Won,
}

impl RuleMark {
    fn style(self) -> LineStyle {
        match self {
            Self::Won => LineStyle::solid(Colour::Good, 2.6),
            Self::Lost => LineStyle::dashed(Colour::Warn, 1.6),
            Self::Refused => LineStyle::dashed(Colour::Bad, 1.1),
        }
    }

    fn suffix(self) -> &'static str {
        match self {
            Self::Won => "",
            Self::Lost => ": lost",
            Self::Refused => ": false",
        }
    }
}

struct Scene<'a, 'b> {
    chart: &'b Chart,
    layout: &'a Layout,
    marks: &'b Marks,
    viewport: Viewport,
    shapes: Vec<Shape<'a>>,
    /// Where badges and tags have been put.
    taken: Vec<Rect>,
}

impl Layout {
    /// What to paint, from back to front. `chart` must be the one that was laid out.
    pub fn shapes(&self, chart: &Chart, marks: &Marks, viewport: Viewport) -> Vec<Shape<'_>> {
        let mut scene = Scene { chart, layout: self, marks, viewport, shapes: Vec::new(), taken: Vec::new() };
        scene.states();
        scene.edges();
        scene.tags();
        scene.shapes
    }
}

impl<'a> Scene<'a, '_> {
    fn verdict(&self, rules: impl IntoIterator<Item = RuleId>) -> Option<RuleMark> {
        let Marks { won, lost, refused, .. } = self.marks;
        let of = |rule| {
            let lists = [(won, RuleMark::Won), (lost, RuleMark::Lost), (refused, RuleMark::Refused)];
            lists.into_iter().find(|(list, _)| list.contains(&rule)).map(|(_, verdict)| verdict)
        };
        rules.into_iter().filter_map(of).max()
    }

    /// Writes label items downwards from `top`. Those with no mark get the colour `unmarked`.
    fn items(&mut self, items: &'a [LabelItem], top: Point, centred: bool, unmarked: Colour) {
        let mut at = top + (0.0, LINE_HEIGHT / 2.0);
        for item in items {
            let verdict = self.verdict(item.rules.iter().copied());
            let font = Font::LABEL.with_bold(verdict == Some(RuleMark::Won));
            let colour = verdict.map_or(unmarked, |verdict| verdict.style().colour);
            let guard = self.marks.guards.iter().find(|(rule, _)| item.rules == [*rule]).filter(|_| verdict.is_none());
            if let Some((&(_, holds), line)) = guard.zip(item.lines.first()) {
                let end = at + (font.width(line) * if centred { 0.5 } else { 1.0 } + 7.0, 0.5);
                self.shapes.extend(Shape::truth(end, holds));
            }
            let (indent, centred) = if item.is_outline && centred {
                (item.lines.iter().map(|line| font.width(line)).fold(0.0, f64::max) / 2.0, false)
            } else {
                (0.0, centred)
            };
            // The verdict is on the trigger and the guard, so it goes before any lines of actions.
            let judged = 1 + item.lines.iter().skip(1).take_while(|line| !line.starts_with("/ ")).count();
            for (index, line) in item.lines.iter().enumerate() {
                let mut text = Cow::from(line);
                if let Some(verdict) = verdict {
                    if index + 1 == judged {
                        text.to_mut().insert_str(line.find("] / ").map_or(line.len(), |at| at + 1), verdict.suffix());
                    }
                    // The marked text is wider than the gap in its line.
                    let width = font.width(&text);
                    let middle = if centred { at } else { at + (width / 2.0, 0.0) };
                    let rect = Rect::from_center_size(middle, (width + 6.0, LINE_HEIGHT));
                    self.shapes.push(Shape::Box { rect, radius: 4.0, fill: Some(colour.background()), style: None });
                    self.taken.push(rect);
                }
                self.shapes.push(Shape::Text { at: at - (indent, 0.0), centred, text, font, colour });
                at.y += LINE_HEIGHT;
            }
        }
    }
}
