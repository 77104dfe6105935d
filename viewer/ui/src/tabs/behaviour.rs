//! A behaviour tree with each node's last answer: from the top down where there is room, else as an outline.

use egui::{ScrollArea, Sense, Ui, WidgetInfo, WidgetType, vec2};
use kurbo::{Point, Rect, Vec2};
use statescope_analysis::report::status_word;
use statescope_core::memory::NodeMemory;
use statescope_core::{Chart, NodeId, Status};

use crate::canvas::camera::Transform;
use crate::canvas::paint::paint;
use crate::theme::Palette;
use crate::view::View;
use crate::widgets::muted;
use statescope_picture::{Colour, Font, LineStyle, Shape};

const PADDING: f64 = 8.0;
/// Room for the longest answer, so that nothing moves during playback.
const STATUS_WIDTH: f64 = 50.0;
const WIDEST_NAME: f64 = 170.0;

const CARD_HEIGHT: f64 = 38.0;
const LEVEL_GAP: f64 = 22.0;
const CARD_GAP: f64 = 10.0;

const ROW_HEIGHT: f64 = 22.0;
const INDENT: f64 = 14.0;

/// A node in its place.
struct PlacedNode {
    node: NodeId,
    rect: Rect,
    /// From its parent.
    line: Vec<Point>,
}

/// The tree of the selected state; else of an active one; else the chart's first.
pub fn show(ui: &mut Ui, view: &View<'_>) {
    let (chart, active) = (view.chart, &view.marks.active);
    let states = view.cursor.state.iter().chain(active).chain(chart.states());
    let Some((state, top)) = states.copied().find_map(|state| Some((state, chart.tree(state)?))) else {
        muted(ui, "This chart has no behaviour tree.");
        return;
    };
    let when = if active.contains(&state) { "after this frame's update" } else { "which is not active in this frame" };
    muted(ui, &format!("The behaviour tree of {}, {when}.", chart.place(state)));
    let memory = view.report().map_or(&[][..], |report| report.machine.snapshot.memory.nodes());
    ScrollArea::vertical().auto_shrink(false).show(ui, |ui| draw(ui, chart, top, memory));
}

/// Draws the tree under `top`. `memory` is by [`NodeId`]. A node's accessible label is `chase: running`.
fn draw(ui: &mut Ui, chart: &Chart, top: NodeId, memory: &[NodeMemory]) {
    let room = f64::from(ui.available_width());
    let mut placed = Vec::new();
    let is_wide = top_down(chart, top, Point::ZERO, &mut placed) <= room;
    if !is_wide {
        placed.clear();
        outline(chart, top, None, room - 1.0, &mut placed);
    }
    let bounds = placed.iter().fold(Rect::ZERO, |bounds, node| bounds.union(node.rect));
    let (area, _) = ui.allocate_exact_size(vec2(room as f32, bounds.height() as f32), Sense::hover());
    let left = f64::from(area.left()) + ((room - bounds.width()) / 2.0).max(0.0);
    let transform = Transform { scale: 1.0, offset: Vec2::new(left, area.top().into()) };

    let (mut lines, mut cards) = (Vec::new(), Vec::new());
    for PlacedNode { node, rect, line } in placed {
        let status = memory.get(node.index()).and_then(|memory| memory.status);
        let word = status.map_or("not run", status_word);
        let colour = match status {
            Some(Status::Running) => Colour::Accent,
            Some(Status::Success) => Colour::Good,
            Some(Status::Failure) => Colour::Bad,
            None => Colour::Muted,
        };
        let running = status == Some(Status::Running);
        let style = if running { LineStyle::solid(colour, 2.0) } else { LineStyle::solid(Colour::Line, 1.0) };
        lines.push((running, Shape::Line { points: line.into(), style }));
        if ui.is_rect_visible(transform.rect(rect)) {
            let name = chart.nodes()[node.index()].kind.to_string();
            cards.extend(card(rect, is_wide, &name, word, colour));
            let response =
                ui.interact(transform.rect(rect), ui.id().with((area.top().to_bits(), node)), Sense::hover());
            response.widget_info(|| WidgetInfo::labeled(WidgetType::Label, true, format!("{name}: {word}")));
            response.on_hover_text(name);
        }
    }
    lines.sort_by_key(|(running, _)| *running);
    let shapes: Vec<_> = lines.into_iter().map(|(_, line)| line).chain(cards).collect();
    paint(ui.painter(), Palette::of(ui), transform, &shapes);
}

fn card(rect: Rect, is_wide: bool, name: &str, word: &'static str, colour: Colour) -> [Shape<'static>; 3] {
    let (middle, has_run) = (rect.center(), colour != Colour::Muted);
    let (name_at, word_at, room) = if is_wide {
        (middle - (0.0, 8.0), middle + (0.0, 8.0), WIDEST_NAME)
    } else {
        (
            Point::new(rect.x0 + PADDING, middle.y),
            Point::new(rect.x1 - PADDING - STATUS_WIDTH / 2.0, middle.y),
            rect.width() - STATUS_WIDTH - 2.0 * PADDING,
        )
    };
    let text = Font::LABEL.shorten(name, room).into();
    let style = LineStyle::solid(if has_run { colour } else { Colour::Border }, 1.0);
    [
        Shape::Box { rect, radius: 5.0, fill: Some(colour.background()), style: is_wide.then_some(style) },
        Shape::Text {
            at: name_at,
            centred: is_wide,
            text,
            font: Font::LABEL,
            colour: if has_run { Colour::Text } else { colour },
        },
        Shape::label(word_at, word, Font::TAG.with_bold(has_run), colour),
    ]
}

/// Places a node above its children, to the right of `corner`, and last in `placed`. Returns the width of them all.
fn top_down(chart: &Chart, node: NodeId, corner: Point, placed: &mut Vec<PlacedNode>) -> f64 {
    let def = &chart.nodes()[node.index()];
    let width = Font::LABEL.width(&def.kind.to_string()).clamp(STATUS_WIDTH, WIDEST_NAME) + 2.0 * PADDING;
    let (first, mut children, mut below) = (placed.len(), Vec::new(), -CARD_GAP);
    for &child in &def.children {
        below += CARD_GAP + top_down(chart, child, corner + (below + CARD_GAP, CARD_HEIGHT + LEVEL_GAP), placed);
        children.push(placed.len() - 1);
    }
    let shift = Vec2::new((width - below).max(0.0) / 2.0, 0.0);
    for inner in &mut placed[first..] {
        inner.rect = inner.rect + shift;
        for point in &mut inner.line {
            *point += shift;
        }
    }
    let rect = Rect::from_origin_size(corner + ((below - width).max(0.0) / 2.0, 0.0), (width, CARD_HEIGHT));
    for child in children {
        let (from, to, bar) = (rect.center().x, placed[child].rect.center().x, rect.y1 + LEVEL_GAP / 2.0);
        placed[child].line =
            [(from, rect.y1), (from, bar), (to, bar), (to, rect.y1 + LEVEL_GAP)].map(Point::from).into();
    }
    placed.push(PlacedNode { node, rect, line: Vec::new() });
    width.max(below)
}

/// Places a node on the next row, and its children under it.
fn outline(chart: &Chart, node: NodeId, parent: Option<Rect>, right: f64, placed: &mut Vec<PlacedNode>) {
    let top = placed.len() as f64 * (ROW_HEIGHT + 3.0);
    let left = parent.map_or(0.0, |parent| (parent.x0 + INDENT).min(right / 2.0));
    let rect = Rect::new(left, top, right, top + ROW_HEIGHT);
    let (trunk, middle) = (left - INDENT / 2.0, rect.center().y);
    let line = parent.iter().flat_map(|parent| [(trunk, parent.y1), (trunk, middle), (left, middle)]).map(Point::from);
    placed.push(PlacedNode { node, rect, line: line.collect() });
    for &child in &chart.nodes()[node.index()].children {
        outline(chart, child, Some(rect), right, placed);
    }
}

#[cfg(test)]
mod tests {
    use egui_kittest::kittest::Queryable;
    use itertools::Itertools;
    use statescope_core::{Node, State, StateId, ms};

    use super::*;
    use crate::tabs::chart::tests::harness;

    #[test]
    fn every_node_shows_its_answer_in_a_wide_or_a_narrow_panel() {
        let attack = Node::sequence([Node::task("chase"), Node::task("strike")]);
        let tree = Node::reactive_selector([attack.invert(), Node::wait(ms(500))]);
        let chart = State::new("Goblin").states([State::new("Fight").tree(tree)]).build().unwrap();
        let top = chart.tree(StateId(1)).unwrap();
        let answer = |kind: String| match &*kind {
            "chase" => Some(Status::Success),
            "strike" => Some(Status::Failure),
            "wait 500 ms" => None,
            _ => Some(Status::Running),
        };
        let memory: Vec<_> =
            chart.nodes().iter().map(|node| NodeMemory { status: answer(node.kind.to_string()), memory: 0 }).collect();
        for width in [700.0, 200.0] {
            let mut harness = harness((), |ui, ()| draw(ui, &chart, top, &memory));
            harness.set_size(vec2(width, 400.0)).run();
            let labels =
                ["chase: success", "strike: failure", "wait 500 ms: not run", "sequence: running", "invert: running"];
            let rects = labels.map(|label| harness.get_by_label(label).rect());
            assert!(rects.iter().all(|rect| rect.right() <= width));
            assert!(rects.iter().array_combinations().all(|[a, b]| !a.intersects(*b)));
            assert_eq!(rects[0].top() == rects[1].top(), width > 300.0, "siblings are side by side only with room");
        }
    }
}
