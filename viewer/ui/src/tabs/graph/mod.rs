//! The graph view: states as nodes, drawn by `egui_graphs`.

mod display;
mod layout;
#[cfg(test)]
mod tests;

use std::collections::{BTreeMap, HashSet};
use std::sync::Arc;

use egui::{
    Align, Frame as Padded, Layout, Margin, Rect, Response, Sense, Shape, Ui, UiBuilder, WidgetInfo, WidgetType,
};
use egui_graphs::{GraphChange, MetadataFrame, SettingsInteraction, SettingsNavigation};
use statescope_analysis::Trace;
use statescope_core::{Chart, StateId};
use statescope_trace::{Frame, MachineId, Transition, Transitions};

use self::display::{FixedLayout, Graph, GraphEdge, RouteRole};
use self::layout::GraphLayout;
use crate::action::{Actions, SessionAction};
use crate::canvas::camera::Camera;
use crate::canvas::hover;
use crate::theme::Palette;
use crate::view::MarkedChart;
use crate::widgets::tool;
use statescope_picture::Marks;

/// A transition's source and target, and how often it was taken.
pub type TransitionCount = (StateId, StateId, u32);

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
enum GraphMode {
    #[default]
    Tree,
    Taken,
}

/// Shows the state tree with the route on it, or the transitions taken.
///
/// A state's accessible label is `node Alive/Hit`.
#[derive(Default)]
pub struct GraphTab {
    mode: GraphMode,
    shown: Option<CachedGraph>,
    camera: Camera,
    /// The state whose menu is open.
    menu: Option<StateId>,
}

/// A layout, and what it was made from.
struct CachedGraph {
    chart: Arc<Chart>,
    mode: GraphMode,
    taken: Vec<TransitionCount>,
    layout: GraphLayout,
    /// How it was last drawn, and how full the glyph atlas was.
    last_shapes: Option<(RenderKey, f32, Vec<Shape>)>,
}

/// All that a layout's shapes depend on.
#[derive(PartialEq)]
struct RenderKey {
    marks: Marks,
    camera: Camera,
    panel: Rect,
    palette: &'static Palette,
}

impl GraphTab {
    /// Fills the rest of `ui` with the graph.
    pub fn show(&mut self, ui: &mut Ui, marked: MarkedChart<'_>, taken: &[TransitionCount], out: &mut Actions) {
        let chart = marked.chart;
        self.toolbar(ui);
        let panel = ui.available_rect_before_wrap();

        let taken = if self.mode == GraphMode::Taken { taken } else { &[] };
        let same = self.shown.take().filter(|shown| Arc::ptr_eq(&shown.chart, chart) && shown.mode == self.mode);
        let is_new = same.is_none();
        let mut shown = same.filter(|shown| shown.taken == taken).unwrap_or_else(|| {
            let layout =
                if self.mode == GraphMode::Tree { GraphLayout::tree(chart) } else { GraphLayout::taken(chart, taken) };
            CachedGraph { chart: chart.clone(), mode: self.mode, taken: taken.to_vec(), layout, last_shapes: None }
        });
        if is_new {
            self.camera.fit();
            if let Some(node) = marked.active_leaf().and_then(|state| shown.layout.rect(state)) {
                self.camera.bring_into_view(panel, shown.layout.bounds, node);
            }
        }
        if shown.layout.graph.node_count() == 0 {
            ui.centered_and_justified(|ui| ui.weak("This machine has taken no transition."));
        } else {
            let ui = &mut ui.new_child(UiBuilder::new().max_rect(panel));
            ui.shrink_clip_rect(panel);
            self.draw(ui, marked, &mut shown, out);
        }
        ui.advance_cursor_after_rect(panel);
        self.shown = Some(shown);
    }

    /// Shows the whole graph, and keeps doing so until the user moves it.
    pub fn fit(&mut self) {
        self.camera.fit();
    }

    fn toolbar(&mut self, ui: &mut Ui) {
        Padded::new().inner_margin(Margin::symmetric(8, 4)).show(ui, |ui| {
            ui.horizontal(|ui| {
                ui.selectable_value(&mut self.mode, GraphMode::Tree, "Tree and route");
                ui.selectable_value(&mut self.mode, GraphMode::Taken, "Transitions taken");
                if ui.with_layout(Layout::right_to_left(Align::Center), |ui| ui.add(tool("Fit"))).inner.clicked() {
                    self.fit();
                }
            });
        });
    }

    fn draw(&mut self, ui: &mut Ui, marked: MarkedChart<'_>, shown: &mut CachedGraph, out: &mut Actions) {
        let (panel, chart) = (ui.max_rect(), marked.chart);
        self.camera.keep_fitted(panel, shown.layout.bounds);
        let transform = self.camera.transform(panel);
        let key = RenderKey { marks: marked.marks.clone(), camera: self.camera, panel, palette: Palette::of(ui) };
        let is_idle = ui.input(|input| input.events.is_empty() && !input.pointer.any_down());
        // `egui_graphs` requests a repaint whenever it is shown, so while nothing changes its last shapes are painted
        // instead.
        // They refer to the glyph atlas, which egui rebuilds when it is nearly full.
        let atlas = ui.fonts(|fonts| fonts.font_atlas_fill_ratio());
        let response = match &shown.last_shapes {
            Some((last, filled, shapes)) if is_idle && *last == key && *filled == atlas => {
                let (response, painter) = ui.allocate_painter(ui.available_size(), Sense::click_and_drag());
                painter.extend(shapes.iter().cloned());
                response
            }
            _ => {
                mark(&mut shown.layout.graph, marked.marks, self.mode, key.palette);
                let first = ui.painter().add(Shape::Noop).0;
                let response = self.show_widget(ui, &mut shown.layout.graph, out);
                let shapes = ui.ctx().graphics_mut(|layers| {
                    layers.entry(ui.layer_id()).all_entries().skip(first).map(|entry| entry.shape.clone()).collect()
                });
                shown.last_shapes = Some((key, atlas, shapes));
                response
            }
        };
        let graph = &shown.layout.graph;
        self.camera.update(ui, &response, shown.layout.bounds, graph.dragged_node().is_none());

        for (_, node) in graph.nodes_iter() {
            let (rect, state) = (transform.rect(node.display().rect()), node.payload().state);
            if panel.intersects(rect) {
                let label = || WidgetInfo::labeled(WidgetType::Button, true, format!("node {}", chart.place(state)));
                ui.interact(rect, ui.id().with(state), Sense::empty()).widget_info(label);
            }
        }
        let hovered = graph.hovered_node().and_then(|node| Some(graph.node(node)?.payload().state));
        if let Some(state) = hovered {
            response.clone().on_hover_ui_at_pointer(|ui| hover::state(ui, chart, state));
        }
        if response.secondary_clicked() {
            self.menu = hovered;
        }
        if let Some(state) = self.menu.filter(|&state| marked.has(state)) {
            marked.menu(&response, state, out);
        }
    }

    fn show_widget(&self, ui: &mut Ui, graph: &mut Graph, out: &mut Actions) -> Response {
        // The camera is ours, so that the wheel does what it does in the chart view.
        let (panel, id) = (ui.max_rect(), Some(format!("{:?}", ui.id())));
        let transform = self.camera.transform(panel);
        let mut frame = MetadataFrame::new(id.clone()).load(ui);
        (frame.zoom, frame.pan) = (transform.length(1.0), transform.point(kurbo::Point::ZERO) - panel.min);
        frame.save(ui);

        let shown = egui_graphs::GraphView::<FixedLayout, FixedLayout>::new()
            .with_id(id)
            .with_navigations(
                &SettingsNavigation::new().with_fit_to_screen_enabled(false).with_zoom_and_pan_enabled(false),
            )
            .with_interactions(&SettingsInteraction::new().with_dragging_enabled(true).with_node_clicking_enabled(true))
            .show(ui, graph);
        for change in &shown.changes {
            if let GraphChange::NodeClicked { node } = change {
                out.push(SessionAction::SelectState(graph.node(*node).map(|node| node.payload().state)));
            }
        }
        shown.response
    }
}

/// How often a machine went from each leaf to each other.
pub fn taken(trace: &Trace, machine: MachineId) -> Vec<TransitionCount> {
    let mut counts = BTreeMap::new();
    let count = |transition: Transition| {
        for &to in transition.to.iter().filter(|_| transition.machine == machine) {
            let nearness = |&&from: &&StateId| transition.chart.depth(transition.chart.common_ancestor(from, to));
            if let Some(&from) = transition.from.iter().max_by_key(nearness) {
                *counts.entry((from, to)).or_insert(0) += 1;
            }
        }
    };
    trace.replay(Frame::ALL, &mut Transitions::new(count));
    counts.into_iter().map(|((from, to), count)| (from, to, count)).collect()
}

fn mark(graph: &mut Graph, marks: &Marks, mode: GraphMode, palette: &'static Palette) {
    // Among counts, the numbers of a route would read as more counts.
    let route = if mode == GraphMode::Tree { &marks.route[..] } else { &[] };
    let active: HashSet<StateId> = marks.active.iter().copied().collect();
    for node in graph.g_mut().node_weights_mut() {
        let node = node.payload_mut();
        let state = node.state;
        node.palette = palette;
        node.active = active.contains(&state);
        node.selected = marks.selected == Some(state);
        node.expected = marks.expected.contains(&state);
        node.number = route.iter().position(|&at| at == state).map(|index| index + 1);
        node.role = [(marks.consumer, RouteRole::Consumer), (marks.holder, RouteRole::Holder)]
            .into_iter()
            .find_map(|(at, role)| (at == Some(state)).then_some(role));
    }
    for edge in graph.g_mut().edge_weights_mut() {
        if let GraphEdge::Branch { parent, child, on_route } = edge.payload_mut() {
            *on_route = marks.route.contains(parent) && marks.route.contains(child);
        }
    }
}
