//! The graph view: states as nodes, drawn by `egui_graphs`.

mod display;
mod plan;
#[cfg(test)]
mod tests;

use std::collections::HashSet;
use std::sync::Arc;

use eframe::egui::{Align, Layout, Margin, Response, RichText, Sense, Ui, UiBuilder, WidgetInfo, WidgetType};
use egui_graphs::{GraphChange, MetadataFrame, SettingsInteraction, SettingsNavigation};
use statescope_core::{Chart, StateId};

use self::display::{Fixed, Graph, Link, Role};
use self::plan::Plan;
use super::chart::camera::Camera;
use super::chart::{ChartAction, active_leaf, hover};
use super::theme::Palette;
use crate::picture::Marks;

/// A transition's source and target, and how often it was taken.
type Taken = (StateId, StateId, u32);

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
enum Mode {
    #[default]
    Tree,
    Taken,
}

/// Shows the state tree with the route on it, or the transitions taken.
///
/// `egui_graphs` repaints for as long as it is shown, so a test must use `run_steps`.
/// A state's accessible label is `node Alive/Hit`.
#[derive(Default)]
pub struct GraphView {
    mode: Mode,
    shown: Option<Shown>,
    camera: Camera,
    /// The state whose menu is open.
    menu: Option<StateId>,
}

/// A plan, and what it was made from.
struct Shown {
    chart: Arc<Chart>,
    mode: Mode,
    taken: Vec<Taken>,
    plan: Plan,
}

impl GraphView {
    /// Fills the rest of `ui` with the graph.
    pub fn show(&mut self, ui: &mut Ui, chart: &Arc<Chart>, marks: &Marks, taken: &[Taken]) -> Option<ChartAction> {
        let palette = Palette::of(ui);
        ui.painter().rect_filled(ui.available_rect_before_wrap(), 0.0, palette.canvas);
        self.toolbar(ui);
        let panel = ui.available_rect_before_wrap();

        let taken = if self.mode == Mode::Taken { taken } else { &[] };
        let same = self.shown.take().filter(|shown| Arc::ptr_eq(&shown.chart, chart) && shown.mode == self.mode);
        let is_new = same.is_none();
        let mut shown = same.filter(|shown| shown.taken == taken).unwrap_or_else(|| {
            let plan = if self.mode == Mode::Tree { Plan::tree(chart) } else { Plan::taken(chart, taken) };
            Shown { chart: chart.clone(), mode: self.mode, taken: taken.to_vec(), plan }
        });
        if is_new {
            self.camera.fit();
            if let Some(node) = active_leaf(chart, marks).and_then(|state| shown.plan.rect(state)) {
                self.camera.bring_into_view(panel, shown.plan.bounds, node);
            }
        }
        let action = if shown.plan.graph.node_count() == 0 {
            ui.centered_and_justified(|ui| ui.weak("This machine has taken no transition."));
            None
        } else {
            mark(&mut shown.plan.graph, marks, self.mode, palette);
            let ui = &mut ui.new_child(UiBuilder::new().max_rect(panel));
            ui.shrink_clip_rect(panel);
            self.draw(ui, chart, &mut shown.plan)
        };
        ui.advance_cursor_after_rect(panel);
        self.shown = Some(shown);
        action
    }

    /// Shows the whole graph, and keeps doing so until the user moves it.
    pub fn fit(&mut self) {
        self.camera.fit();
    }

    fn toolbar(&mut self, ui: &mut Ui) {
        eframe::egui::Frame::new().inner_margin(Margin::symmetric(8, 4)).show(ui, |ui| {
            ui.horizontal(|ui| {
                ui.selectable_value(&mut self.mode, Mode::Tree, "Tree and route");
                ui.selectable_value(&mut self.mode, Mode::Taken, "Transitions taken");
                if ui
                    .with_layout(Layout::right_to_left(Align::Center), |ui| ui.button(RichText::new("Fit").small()))
                    .inner
                    .clicked()
                {
                    self.fit();
                }
            });
        });
    }

    fn draw(&mut self, ui: &mut Ui, chart: &Chart, plan: &mut Plan) -> Option<ChartAction> {
        // The camera is ours, so that the wheel does what it does in the chart view.
        let (panel, id) = (ui.max_rect(), Some(format!("{:?}", ui.id())));
        self.camera.keep_fitted(panel, plan.bounds);
        let view = self.camera.view(panel);
        let mut frame = MetadataFrame::new(id.clone()).load(ui);
        (frame.zoom, frame.pan) = (view.length(1.0), view.point(kurbo::Point::ZERO) - panel.min);
        frame.save(ui);

        let shown = egui_graphs::GraphView::<Fixed, Fixed>::new()
            .with_id(id)
            .with_navigations(
                &SettingsNavigation::new().with_fit_to_screen_enabled(false).with_zoom_and_pan_enabled(false),
            )
            .with_interactions(&SettingsInteraction::new().with_dragging_enabled(true).with_node_clicking_enabled(true))
            .show(ui, &mut plan.graph);
        let graph = &plan.graph;
        self.camera.update(ui, &shown.response, plan.bounds, graph.dragged_node().is_none());

        for (_, node) in graph.nodes_iter() {
            let (rect, state) = (view.rect(node.display().rect()), node.payload().state);
            if panel.intersects(rect) {
                let label = || WidgetInfo::labeled(WidgetType::Button, true, format!("node {}", chart.place(state)));
                ui.interact(rect, ui.id().with(state), Sense::empty()).widget_info(label);
            }
        }
        let state = |node| Some(graph.node(node)?.payload().state);
        let clicked = shown.changes.iter().find_map(|change| match change {
            GraphChange::NodeClicked { node } => state(*node),
            _ => None,
        });
        self.explain(&shown.response, chart, graph.hovered_node().and_then(state)).or(clicked.map(ChartAction::Select))
    }

    /// The tooltip and the menu.
    fn explain(&mut self, response: &Response, chart: &Chart, hovered: Option<StateId>) -> Option<ChartAction> {
        if let Some(state) = hovered {
            response.clone().on_hover_ui_at_pointer(|ui| hover::state(ui, chart, state));
        }
        if response.secondary_clicked() {
            self.menu = hovered;
        }
        let (state, mut action) = (self.menu?, None);
        response.context_menu(|ui| action = ChartAction::menu(ui, state));
        action
    }
}

fn mark(graph: &mut Graph, marks: &Marks, mode: Mode, palette: &'static Palette) {
    // Among counts, the numbers of a route would read as more counts.
    let route = if mode == Mode::Tree { &marks.route[..] } else { &[] };
    let active: HashSet<StateId> = marks.active.iter().copied().collect();
    for node in graph.g_mut().node_weights_mut() {
        let node = node.payload_mut();
        let state = node.state;
        node.palette = palette;
        node.active = active.contains(&state);
        node.selected = marks.selected == Some(state);
        node.expected = marks.expected.contains(&state);
        node.number = route.iter().position(|&at| at == state).map(|index| index + 1);
        node.role = [(marks.consumer, Role::Consumer), (marks.holder, Role::Holder)]
            .into_iter()
            .find_map(|(at, role)| (at == Some(state)).then_some(role));
    }
    for edge in graph.g_mut().edge_weights_mut() {
        if let Link::Branch { parent, child, on_route } = edge.payload_mut() {
            *on_route = marks.route.contains(parent) && marks.route.contains(child);
        }
    }
}
