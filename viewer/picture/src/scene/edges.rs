//! Arrows and their labels.

use std::borrow::Cow;

use kurbo::{Point, Rect};
use statescope_core::StateId;

use super::{RuleMark, Scene};
use crate::{Colour, Detail, Edge, LineStyle, Shape};

const UNMARKED: LineStyle = LineStyle::solid(Colour::Line, 1.1);
/// To or from the selected state.
const SELECTED: LineStyle = LineStyle::solid(Colour::Text, 1.8);
/// A line that has no edge is routed when it is first painted.
const MOST_UNROUTED: usize = 8;

impl<'a> Scene<'a, '_> {
    pub(super) fn edges(&mut self) {
        let seen = |edge: &&Edge| {
            let span = edge.tail.iter().chain(&edge.head).fold(edge.label, |span, &point| span.union_pt(point));
            span.overlaps(self.viewport.rect)
        };
        let mut edges: Vec<_> =
            self.layout.edges().iter().filter(seen).map(|edge| (self.verdict(edge.rules()), edge)).collect();
        let selected = self.marks.selected.and_then(|state| self.layout.shown(state)).map(|shown| shown.state);
        let is_selected = |edge: &Edge| [edge.source, edge.target].map(Some).contains(&selected);
        edges.sort_by_key(|(verdict, edge)| (*verdict, is_selected(edge)));
        for &(verdict, edge) in &edges {
            let style = verdict.map_or(if is_selected(edge) { SELECTED } else { UNMARKED }, RuleMark::style);
            if edge.source == StateId::ROOT {
                self.shapes.push(Shape::circle(edge.tail[0], 2.0 + style.width / 2.0, Some(style.colour), None));
            }
            if !self.viewport.shows_labels() || self.layout.detail() == Detail::Names {
                self.shapes.extend(Shape::arrow([&edge.tail[..], &edge.head].concat(), style));
            } else {
                self.shapes.push(Shape::Line { points: Cow::from(&edge.tail), style });
                self.shapes.extend(Shape::arrow(edge.head.clone(), style));
            }
        }
        self.undrawn_links(selected);
        let requests = self.requests();
        let labelled = if self.viewport.shows_labels() { &edges[..] } else { &[] };
        for (_, edge) in labelled {
            let colour = if is_selected(edge) { SELECTED.colour } else { Colour::Muted };
            self.items(&edge.items, Point::new(edge.label.center().x, edge.label.y0), true, colour);
        }
        for (near, verdict) in requests {
            self.tag(near, format!("request{}", verdict.suffix()), verdict.style().colour);
        }
    }

    /// Draws those links without an edge that were tried, or that leave the selected state.
    fn undrawn_links(&mut self, selected: Option<StateId>) {
        let styles = self
            .layout
            .undrawn
            .iter()
            .filter(|link| link.source != link.target && link.source != StateId::ROOT)
            .filter_map(|link| {
                let verdict = self.verdict(link.rules.iter().copied());
                Some((link, verdict.map(RuleMark::style).or((selected == Some(link.source)).then_some(SELECTED))?))
            });
        for (link, style) in styles.take(MOST_UNROUTED).collect::<Vec<_>>() {
            self.shapes.extend(Shape::arrow(self.layout.line_between(self.chart, link.source, link.target), style));
        }
    }

    /// Draws the transitions that have no rule, and says where each wants its tag.
    fn requests(&mut self) -> Vec<(Rect, RuleMark)> {
        let mut tags = Vec::new();
        for &(source, target, won) in self.marks.requests.iter().take(MOST_UNROUTED) {
            let (Some(source), Some(target)) = (self.layout.shown(source), self.layout.shown(target)) else { continue };
            let verdict = if won { RuleMark::Won } else { RuleMark::Lost };
            if source.state == target.state || !source.is_framed() || !target.is_framed() {
                tags.push((target.header(), verdict));
                continue;
            }
            let points = self.layout.line_between(self.chart, source.state, target.state);
            let pieces = points.windows(2).map(|ends| Rect::from_points(ends[0], ends[1]));
            let longest = pieces.max_by(|a, b| a.size().max_side().total_cmp(&b.size().max_side()));
            tags.extend(longest.map(|piece| (Rect::from_center_size(piece.center(), (2.0, 2.0)), verdict)));
            self.shapes.extend(Shape::arrow(points, verdict.style()));
        }
        tags
    }
}
