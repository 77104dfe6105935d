//! Numbers and words beside states. The layout keeps no room for them, so each takes the emptiest spot.

use std::collections::BTreeMap;

use kurbo::{Point, Rect, Size};
use statescope_core::{RuleId, StateId};

use super::{RuleMark, SMALLEST_TAG_SCALE, Scene};
use crate::{Colour, Fold, Font, Shape, StateBox};

const TAG_HEIGHT: f64 = Shape::TAG_HEIGHT;
const WIDEST_TAG: f64 = 220.0;
/// More would hide the chart, and each costs a look at all that is near it.
const MOST_TAGS: usize = 200;

impl Scene<'_, '_> {
    pub(super) fn tags(&mut self) {
        let (chart, layout, marks) = (self.chart, self.layout, self.marks);
        let mut numbers: BTreeMap<StateId, Vec<usize>> = BTreeMap::new();
        for (shown, number) in marks.route.iter().zip(1..).filter_map(|(&at, n)| Some((layout.shown(at)?, n))) {
            numbers.entry(shown.state).or_default().push(number);
        }
        let badges: BTreeMap<StateId, Rect> = numbers
            .iter()
            .filter_map(|(&state, numbers)| Some((state, self.badge(layout.shown(state)?, numbers))))
            .collect();

        for (state, verb, colour) in [(marks.consumer, "consumed", Colour::Good), (marks.holder, "held", Colour::Warn)]
        {
            let Some((state, shown)) = state.and_then(|state| Some((state, layout.shown(state)?))) else { continue };
            let text = if shown.state == state {
                format!("{verb} here")
            } else {
                format!("{verb} by {}", chart.state_name(state))
            };
            self.tag(badges.get(&shown.state).copied().unwrap_or(shown.header()), text, colour);
        }
        self.name_innermost(&marks.expected, Some("expected"), Colour::Bad);
        self.name_innermost(&marks.active, None, Colour::Accent);
        self.name_innermost(&marks.stacked, Some("stacked"), Colour::Muted);
        for &(state, weight) in &marks.weights {
            self.tag_state(state, Some(&format!("{:.0}%", weight * 100.0)), Colour::Accent);
        }
        for (rules, verdict) in
            [(&marks.won, RuleMark::Won), (&marks.lost, RuleMark::Lost), (&marks.refused, RuleMark::Refused)]
        {
            for &rule in rules {
                self.hidden_rule(rule, verdict);
            }
        }
    }

    /// A collapsed container has the numbers of all the states in it.
    fn badge(&mut self, shown: &StateBox, numbers: &[usize]) -> Rect {
        let text = match numbers {
            [first, .., last] => format!("{first}–{last}"),
            _ => numbers[0].to_string(),
        };
        let at = if shown.is_framed() {
            Point::new(shown.rect.x1 - 1.0, shown.rect.y0 + 1.0)
        } else {
            Point::new(shown.header().x1 + Shape::BADGE_HEIGHT / 2.0, shown.title_start().y)
        };
        let consumer = self.marks.consumer.and_then(|state| self.layout.shown(state));
        let (rect, shapes) = Shape::badge(at, text, consumer.is_some_and(|consumer| consumer.state == shown.state));
        self.shapes.extend(shapes);
        self.taken.push(rect);
        rect
    }

    /// Tags the states that hold none of the others.
    fn name_innermost(&mut self, states: &[StateId], word: Option<&str>, colour: Colour) {
        let mut states: Vec<StateId> = states.iter().copied().filter(|&at| self.layout.shown(at).is_some()).collect();
        states.sort_by_key(|&state| self.chart.order(state));
        for (index, &state) in states.iter().enumerate() {
            if states.get(index + 1).is_none_or(|&next| !self.chart.contains(state, next)) {
                self.tag_state(state, word, colour);
            }
        }
    }

    /// A hidden state's tag starts with its name.
    fn tag_state(&mut self, state: StateId, word: Option<&str>, colour: Colour) {
        let Some(shown) = self.layout.shown(state) else { return };
        let words: Vec<&str> =
            (shown.state != state).then(|| self.chart.state_name(state)).into_iter().chain(word).collect();
        if !words.is_empty() {
            self.tag(shown.header(), words.join(": "), colour);
        }
    }

    fn hidden_rule(&mut self, id: RuleId, verdict: RuleMark) {
        let Some(rule) = (id.index() < self.chart.rules().len()).then(|| self.chart.rule(id)) else { return };
        let Some(shown) = self.layout.shown(rule.source).filter(|shown| shown.fold == Fold::Collapsed) else { return };
        let noted = shown.content.notes.iter().any(|note| note.rules.contains(&id));
        if !noted
            && !self.layout.edges().iter().any(|edge| edge.source == shown.state && edge.rules().any(|at| at == id))
        {
            let label = Font::TAG.shorten(&rule.label(), WIDEST_TAG - 50.0);
            self.tag(shown.rect, format!("{label}{}", verdict.suffix()), verdict.style().colour);
        }
    }

    /// Puts a word on a soft fill beside `near`.
    pub(super) fn tag(&mut self, near: Rect, text: String, colour: Colour) {
        let around = near.inflate(WIDEST_TAG + 20.0, 5.0 * TAG_HEIGHT);
        if self.viewport.scale < SMALLEST_TAG_SCALE
            || !around.overlaps(self.viewport.rect)
            || self.taken.len() > MOST_TAGS
        {
            return;
        }
        let text = Font::TAG.shorten(&text, WIDEST_TAG);
        let size = Shape::tag_size(&text);
        let (occupied, bounds) = (self.occupied(around), self.layout.bounds());
        let cost = |spot: Rect| {
            let covered: f64 = occupied.iter().map(|(rect, weight)| spot.intersect(*rect).area() * weight).sum();
            covered + 4.0 * (spot.area() - spot.intersect(bounds).area())
        };
        let spots =
            spots(near, size).into_iter().zip(0..).map(|(spot, rank)| (cost(spot) + 6.0 * f64::from(rank), spot));
        let Some((_, rect)) = spots.min_by(|a, b| a.0.total_cmp(&b.0)) else { return };
        self.shapes.extend(Shape::tag(rect, text, colour));
        self.taken.push(rect);
    }

    /// What is drawn in an area, with how bad it is to cover each part of it.
    fn occupied(&self, area: Rect) -> Vec<(Rect, f64)> {
        let (boxes, edges) = (self.layout.boxes(), self.layout.edges());
        let texts = boxes.iter().map(|shown| shown.header().inset(-3.0)).chain(edges.iter().map(|edge| edge.label));
        let pieces = edges.iter().flat_map(|edge| edge.tail.windows(2).chain(edge.head.windows(2)));
        let lines = pieces.map(|ends| Rect::from_points(ends[0], ends[1]).inflate(2.0, 2.0));
        let arrowheads = edges.iter().filter_map(|edge| Some(Rect::from_center_size(*edge.head.last()?, (16.0, 16.0))));
        let weighted = texts.map(|rect| (rect, 4.0)).chain(lines.chain(arrowheads).map(|rect| (rect, 1.0)));
        weighted.chain(self.taken.iter().map(|&rect| (rect, 12.0))).filter(|(rect, _)| rect.overlaps(area)).collect()
    }
}

/// The places for a tag around a box, the most natural first.
fn spots(near: Rect, size: Size) -> Vec<Rect> {
    let (centre, half) = (near.center(), size.to_vec2() / 2.0);
    let (left, right) = (near.x0 - half.x - 2.0, near.x1 + half.x + 2.0);
    let row = |y: f64| {
        [centre.x, near.x1 - half.x, near.x0 + half.x, centre.x + half.x + 6.0, centre.x - half.x - 6.0].map(|x| (x, y))
    };
    let ring = |out: f64| row(near.y1 + half.y + out).into_iter().chain(row(near.y0 - half.y - out));
    let beside =
        [0.0, -TAG_HEIGHT, TAG_HEIGHT].into_iter().flat_map(|down| [right, left].map(|x| (x, centre.y + down)));
    let further = (1..4).flat_map(|rows| ring(1.0 + f64::from(rows) * (TAG_HEIGHT + 1.0)));
    let middles: Vec<_> = if near.height() > Shape::BADGE_HEIGHT + 1.0 {
        ring(1.0).chain(beside).chain(further).collect()
    } else {
        beside.chain(ring(1.0)).chain(further).collect()
    };
    middles.into_iter().map(|middle| Rect::from_center_size(middle, size)).collect()
}
