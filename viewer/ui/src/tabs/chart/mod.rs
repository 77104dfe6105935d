//! The chart view: nested boxes that can be panned, zoomed, collapsed and clicked.

mod editing;
mod layouts;
mod minimap;
pub mod seen;
#[cfg(test)]
pub(super) mod tests;

use std::collections::BTreeSet;
use std::sync::Arc;

use egui::{
    Align, Align2, CursorIcon, Layout as UiLayout, Rect, Response, RichText, Sense, Shape, Ui, UiBuilder, WidgetInfo,
    WidgetType, vec2,
};
use statescope_core::{Chart, StateId};

use self::editing::EditCanvas;
use self::layouts::Layouts;
use crate::action::{Actions, SessionAction, Tab};
use crate::canvas::camera::Camera;
use crate::canvas::{hover, paint};
use crate::model::OpenDraft;
use crate::panels::what_if::LabelDrag;
use crate::theme::Palette;
use crate::view::MarkedChart;
use crate::widgets::{body, tool};
use statescope_picture::{Detail, Fold, Layout, Marks, StateBox, Viewport, containers};

/// A box or label smaller than this, in points, is too small to aim at.
const SMALLEST_TARGET: f32 = 5.0;

/// A chart that would fit only below this scale opens zoomed in: the first if it shows a machine, the second if not.
const CROWDED_SCALE: f64 = 0.45;
const NAMELESS_SCALE: f64 = 0.22;

/// Shows one chart at a time, and remembers how the last few were left.
///
/// A state's accessible label is `state Alive/Hit`, and its control's is `Collapse Alive` or `Expand Alive`.
#[derive(Default)]
pub struct ChartView {
    /// The visible one is last.
    canvases: Vec<ChartCanvas>,
    reveal: Option<StateId>,
}

struct ChartCanvas {
    layouts: Layouts,
    camera: Camera,
    /// The container that was last collapsed or expanded, and where its corner was.
    anchor: Option<(StateId, kurbo::Point)>,
    /// The state to keep legible and in sight once the next layout is there.
    place: Option<StateId>,
    /// Kept here, as the label may move from under the pointer.
    drag: Option<LabelDrag>,
    /// Whether the editor showed it last. There a chart may change its name.
    is_edited: bool,
}

impl ChartView {
    const MOST_CANVASES: usize = 16;

    /// Fills the rest of `ui` with the chart.
    pub fn show(&mut self, ui: &mut Ui, marked: MarkedChart<'_>, out: &mut Actions) {
        self.show_canvas(ui, marked, None, out);
    }

    /// The same with a chart that is being edited.
    pub fn edit(&mut self, ui: &mut Ui, open: &OpenDraft, out: &mut Actions) {
        let selected = open.state.find(open.chart()).ok().filter(|&state| state != StateId::ROOT);
        let marks = Marks { selected, ..Marks::default() };
        self.show_canvas(ui, MarkedChart { chart: open.chart(), marks: &marks, view: None }, Some(open), out);
    }

    fn show_canvas(&mut self, ui: &mut Ui, marked: MarkedChart<'_>, open: Option<&OpenDraft>, out: &mut Actions) {
        let chart = marked.chart;
        // Another version of the last chart takes over its place in the window, so that the picture moves little.
        let earlier = self
            .canvases
            .last()
            .filter(|last| last.layouts.chart().name() == chart.name() || open.is_some() && last.is_edited);
        let (camera, drawn) = earlier.map(|last| (last.camera, last.layouts.drawn())).unzip();
        let known = self.canvases.iter().position(|canvas| Arc::ptr_eq(canvas.layouts.chart(), chart));
        let mut canvas = known.map_or_else(
            || ChartCanvas {
                layouts: Layouts::new(chart.clone(), drawn.flatten()),
                camera: Camera::default(),
                anchor: None,
                place: None,
                drag: None,
                is_edited: false,
            },
            |index| self.canvases.remove(index),
        );
        (canvas.camera, canvas.is_edited) = (camera.unwrap_or(canvas.camera), open.is_some());
        canvas.show(ui, marked, open, &mut self.reveal, out);
        if self.canvases.len() == Self::MOST_CANVASES {
            self.canvases.remove(0);
        }
        self.canvases.push(canvas);
    }

    /// Shows the whole chart, and keeps doing so until the user moves it.
    pub fn fit(&mut self) {
        if let Some(canvas) = self.canvases.last_mut() {
            canvas.camera.fit();
        }
    }

    /// Expands what hides a state of the next chart shown, and brings it into view at a legible size.
    pub fn reveal(&mut self, state: StateId) {
        self.reveal = Some(state);
    }
}

impl ChartCanvas {
    fn show(
        &mut self,
        ui: &mut Ui,
        marked: MarkedChart<'_>,
        open: Option<&OpenDraft>,
        reveal: &mut Option<StateId>,
        out: &mut Actions,
    ) {
        let (rect, background) = ui.allocate_exact_size(ui.available_size(), Sense::click_and_drag());
        let ui = &mut ui.new_child(UiBuilder::new().max_rect(rect));
        ui.shrink_clip_rect(rect);
        let palette = Palette::of(ui);
        ui.painter().rect_filled(rect, 0.0, palette.canvas);

        let is_first = self.layouts.drawn().is_none();
        self.layouts.receive();
        if let Some(layout) = self.layouts.current() {
            let (MarkedChart { chart, marks, .. }, bounds) = (marked, bounds(&layout, rect));
            self.camera.keep_fitted(rect, bounds);
            if is_first && self.camera.scale() < if marks.active.is_empty() { NAMELESS_SCALE } else { CROWDED_SCALE } {
                // Fitted, it would be unreadable, so it opens where the machine is or will start.
                let start = marked.active_leaf().and_then(|state| layout.shown(state)).or(layout.boxes().get(1));
                self.camera.bring_into_view(rect, bounds, start.map_or(bounds, StateBox::header));
            }
            if self.layouts.is_settled() {
                self.follow(chart, &layout, rect, reveal);
            }
            self.camera.update(ui, &background, bounds, true);
            let viewport = Viewport { rect: self.camera.seen(rect), scale: self.camera.scale(), controls: true };
            paint::paint(ui.painter(), palette, self.camera.transform(rect), &layout.shapes(chart, marks, viewport));
            match open {
                Some(open) => EditCanvas { ui, open, layout: &layout, transform: self.camera.transform(rect) }
                    .interact(&background, out),
                None => self.interact(ui, marked, &layout, viewport, out),
            }
            self.toggles(ui, chart, &layout, viewport);
            minimap::show(ui, &layout, marks, &mut self.camera);
            self.toolbar(ui, marked, &layout, open.is_some(), out);
        } else if let Some((chart, layout)) = self.layouts.drawn() {
            let viewport = Viewport { rect: self.camera.seen(rect), scale: self.camera.scale(), controls: true };
            paint::paint(
                ui.painter(),
                palette,
                self.camera.transform(rect),
                &layout.shapes(&chart, &Marks::default(), viewport),
            );
        }
        self.layouts.work(ui.ctx(), rect.size());
        self.status(ui);
    }

    /// Keeps the user's place across a new layout, and carries out a [`ChartView::reveal`].
    fn follow(&mut self, chart: &Chart, layout: &Layout, panel: Rect, reveal: &mut Option<StateId>) {
        if let Some((shown, corner)) = self.anchor.take().and_then(|(state, at)| Some((layout.shown(state)?, at))) {
            self.camera.shift(shown.rect.origin() - corner);
            if shown.fold == Fold::Expanded {
                self.camera.bring_into_view(panel, bounds(layout, panel), shown.rect);
            }
        }
        if let Some(shown) = self.place.take().and_then(|state| layout.shown(state)) {
            self.camera.bring_into_view(panel, bounds(layout, panel), shown.header());
        }
        let Some((state, shown)) = reveal.take().and_then(|state| Some((state, layout.shown(state)?))) else { return };
        if shown.state == state {
            self.camera.bring_into_view(panel, bounds(layout, panel), shown.header());
        } else if self.layouts.error().is_none() {
            let above: BTreeSet<StateId> = chart.lineage(state).skip(1).collect();
            self.layouts.request(layout.collapsed() - &above, layout.detail());
            *reveal = Some(state);
        }
    }

    fn interact(&mut self, ui: &Ui, marked: MarkedChart<'_>, layout: &Layout, viewport: Viewport, out: &mut Actions) {
        let chart = marked.chart;
        let transform = self.camera.transform(ui.max_rect());
        let target = |rect: kurbo::Rect| {
            Some(transform.rect(rect))
                .filter(|on_screen| rect.overlaps(viewport.rect) && on_screen.height() >= SMALLEST_TARGET)
        };
        // Parents come first, so their children are on top.
        for shown in layout.boxes() {
            let Some(rect) = target(if shown.is_framed() { shown.rect } else { shown.header() }) else { continue };
            let state = shown.state;
            let response = ui.interact(rect, ui.id().with(state), Sense::CLICK);
            response
                .widget_info(|| WidgetInfo::labeled(WidgetType::Button, true, format!("state {}", chart.place(state))));
            if response.clicked() {
                out.push(SessionAction::SelectState(Some(state)));
            }
            marked.menu(&response, state, out);
            if response.hover_pos().is_some_and(|at| transform.rect(shown.header()).contains(at)) {
                response.clone().on_hover_ui_at_pointer(|ui| hover::state(ui, chart, state));
            }
            if response.double_clicked() && shown.toggle().is_some() {
                self.fold(layout, shown);
            }
        }
        self.drag.take_if(|drag| !marked.view.is_some_and(|view| drag.follow(ui, view, out)));
        let pointer = ui
            .input(|input| input.pointer.press_origin().or(input.pointer.hover_pos()))
            .filter(|_| viewport.shows_labels());
        let under = |rect| target(rect).filter(|rect| pointer.is_some_and(|at| rect.contains(at)));
        if let Some((edge, rect)) = layout.edges().iter().find_map(|edge| Some((edge, under(edge.label)?))) {
            let drag = marked.view.and_then(|view| LabelDrag::new(view, edge.rules()));
            let (sense, cursor) = if drag.is_some() {
                (Sense::CLICK | Sense::DRAG, CursorIcon::ResizeHorizontal)
            } else {
                (Sense::CLICK, CursorIcon::PointingHand)
            };
            let response =
                ui.interact(rect, ui.id().with("label"), sense).on_hover_cursor(cursor).on_hover_ui_at_pointer(|ui| {
                    hover::rules(ui, chart, &edge.rules().collect::<Vec<_>>());
                    if drag.is_some() {
                        ui.weak("Drag sideways to try another number.");
                    }
                });
            if response.drag_started() {
                self.drag = drag;
            }
            let end = if marked.marks.selected == Some(edge.target) { edge.source } else { edge.target };
            out.on(response, SessionAction::SelectState(Some(end)));
        }
    }

    fn toggles(&mut self, ui: &Ui, chart: &Chart, layout: &Layout, viewport: Viewport) {
        let transform = self.camera.transform(ui.max_rect());
        for shown in layout.boxes().iter().filter(|_| viewport.shows_details()) {
            let rect = shown.toggle().filter(|rect| rect.overlaps(viewport.rect));
            if rect.is_some_and(|rect| toggle(ui, chart, shown, transform.rect(rect)).clicked()) {
                self.fold(layout, shown);
            }
        }
    }

    /// Collapses a container, or expands it.
    fn fold(&mut self, layout: &Layout, shown: &StateBox) {
        self.layouts.request(layout.collapsed() ^ &BTreeSet::from([shown.state]), layout.detail());
        self.anchor = Some((shown.state, shown.rect.origin()));
    }

    fn toolbar(&mut self, ui: &mut Ui, marked: MarkedChart<'_>, layout: &Layout, is_editing: bool, out: &mut Actions) {
        let corner = UiBuilder::new().max_rect(ui.max_rect().shrink2(vec2(8.0, 4.0)));
        let ui = &mut ui.new_child(corner.layout(UiLayout::right_to_left(Align::Min)));
        ui.spacing_mut().item_spacing.x = 4.0;
        let backing = ui.painter().add(Shape::Noop);
        let panels = ui.add(tool("Panels")).on_hover_text("Hide or show the panels around the chart (M)");
        out.on(panels, SessionAction::Maximise);
        // Another engine's chart is only what its trace shows, so there is nothing to save or to run.
        if !is_editing
            && marked.view.is_none_or(|view| view.report().is_some_and(|report| report.machine.engine.is_native()))
        {
            out.on(ui.add(tool("Edit")).on_hover_text("Edit this chart (E)"), SessionAction::ShowTab(Tab::Edit));
        }
        let mut button = |text| ui.add(tool(text)).clicked();
        if button("Fit") {
            self.camera.fit();
        }
        let (text, other) = match layout.detail() {
            Detail::Rules => ("Hide rules", Detail::Names),
            Detail::Names => ("Show rules", Detail::Rules),
        };
        if button(text) {
            self.layouts.request(layout.collapsed().clone(), other);

            self.camera.fit();
            self.place = marked.marks.selected.or(marked.active_leaf());
        }
        let any = |fold| layout.boxes()[1..].iter().any(|shown| shown.fold == fold);
        let collapse = (any(Fold::Expanded) && button("Collapse all")).then(|| containers(marked.chart));
        let expand = (any(Fold::Collapsed) && button("Expand all")).then(BTreeSet::new);
        if let Some(states) = collapse.or(expand) {
            self.layouts.request(states, layout.detail());
            self.camera.fit();
        }
        // A background, so that a box that is panned under the buttons does not show through them.
        let rect = ui.min_rect().expand(4.0);
        ui.painter()
            .set(backing, Shape::rect_filled(rect | rect.translate(vec2(12.0, -12.0)), 6.0, Palette::of(ui).canvas));
    }

    fn status(&self, ui: &mut Ui) {
        let (palette, rect) = (Palette::of(ui), ui.max_rect().shrink(10.0));
        if let Some(error) = self.layouts.error() {
            let text = format!("Cannot draw this: {error}. The state tree still shows every state.");
            let ui = &mut ui.new_child(UiBuilder::new().max_rect(rect).layout(UiLayout::bottom_up(Align::Min)));
            ui.label(RichText::new(text).color(palette.bad).background_color(palette.bad_fill));
        } else if !self.layouts.is_settled() {
            let place = if self.layouts.drawn().is_some() { Align2::LEFT_BOTTOM } else { Align2::CENTER_CENTER };
            ui.painter().text(place.pos_in_rect(&rect), place, "Laying out…", body(), palette.muted);
        }
    }
}

/// What to fit into a panel: the layout, and enough above it that its first boxes stay clear of the buttons.
fn bounds(layout: &Layout, panel: Rect) -> kurbo::Rect {
    const BUTTONS: f64 = 28.0;
    let scale = layout.fitted_scale(kurbo::Size::new(panel.width().into(), panel.height().into())).max(1e-4);
    let (mut bounds, below_title) = (layout.bounds(), layout.boxes()[0].header().y1 + 6.0);
    bounds.y0 = bounds.y0.min(below_title - BUTTONS / scale);
    bounds
}

/// The control that collapses or expands a container. Its sign is part of the picture.
fn toggle(ui: &Ui, chart: &Chart, shown: &StateBox, rect: Rect) -> Response {
    let response = ui.interact(rect, ui.id().with((shown.state, "toggle")), Sense::CLICK);
    let verb = if shown.fold == Fold::Expanded { "Collapse" } else { "Expand" };
    response
        .widget_info(|| WidgetInfo::labeled(WidgetType::Button, true, format!("{verb} {}", chart.place(shown.state))));
    if response.hovered() {
        ui.painter().rect_filled(rect, 4.0, Palette::of(ui).muted.gamma_multiply(0.25));
    }
    response.on_hover_text(verb)
}
