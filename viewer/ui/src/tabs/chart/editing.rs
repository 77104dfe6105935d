//! What the pointer does on the chart in the editor: select, drag out a rule, move a state into another.

use egui::{CursorIcon, Pos2, Rect, Response, Sense, Stroke, StrokeKind, Ui, Vec2, WidgetInfo, WidgetType};
use statescope_analysis::chart_edit::{ChartEdit, RuleField, RuleKey, StateField, StatePath};
use statescope_analysis::chart_text::{initial_text, target_text};
use statescope_core::{Chart, StateId};
use statescope_picture::{Layout, StateBox};

use super::SMALLEST_TARGET;
use crate::action::{Actions, EditAction};
use crate::canvas::camera::Transform;
use crate::canvas::hover;
use crate::model::OpenDraft;
use crate::theme::Palette;
use crate::widgets::small;

const HANDLE_RADIUS: f32 = 5.0;

pub struct EditCanvas<'a> {
    pub ui: &'a Ui,
    pub open: &'a OpenDraft,
    pub layout: &'a Layout,
    pub transform: Transform,
}

impl EditCanvas<'_> {
    pub fn interact(&self, background: &Response, out: &mut Actions) {
        let (ui, chart) = (self.ui, self.open.chart());
        self.respond(background, StateId::ROOT, out);
        let is_in_reach = |rect: Rect| ui.clip_rect().intersects(rect) && rect.height() >= SMALLEST_TARGET;
        let boxes = || self.layout.boxes().iter().filter(|shown| is_in_reach(self.rect(shown)));
        for shown in boxes() {
            // The inside of a container pans, as the background does. Only its name moves it.
            let inside = ui.interact(self.rect(shown), ui.id().with((shown.state, "inside")), Sense::CLICK);
            self.respond(&inside, shown.state, out);
            let name =
                ui.interact(self.transform.rect(shown.header()), ui.id().with(shown.state), Sense::CLICK | Sense::DRAG);
            name.widget_info(|| {
                WidgetInfo::labeled(WidgetType::Button, true, format!("state {}", chart.place(shown.state)))
            });
            self.respond(&name, shown.state, out);
            if name.double_clicked() {
                out.push(EditAction::Rename(self.path(shown.state)));
            }
            self.drag_state(&name, shown.state, out);
        }
        for (index, edge) in self.layout.edges().iter().enumerate() {
            let rect = self.transform.rect(edge.label);
            let keys = || edge.rules().flat_map(|rule| RuleKey::of(chart, rule));
            if !is_in_reach(rect) {
                continue;
            }
            let selected = keys().position(|key| Some(&key) == self.open.rule.as_ref());
            if selected.is_some() {
                ui.painter().rect_stroke(rect.expand(2.0), 4.0, (1.5, Palette::of(ui).accent), StrokeKind::Outside);
            }
            let label = ui
                .interact(rect, ui.id().with((index, "label")), Sense::CLICK | Sense::DRAG)
                .on_hover_ui_at_pointer(|ui| {
                    hover::rules(ui, chart, &edge.rules().collect::<Vec<_>>());
                    ui.weak("Click to edit it. Drag it to another target.");
                });
            // A label of several rules goes through them.
            if let Some(next) =
                keys().nth(selected.map_or(0, |index| index + 1)).or(keys().next()).filter(|_| label.clicked())
            {
                out.push(EditAction::SelectRule(next));
            }
            if let Some((key, target)) = keys().nth(selected.unwrap_or(0)).zip(self.drag_arrow(&label, rect.center())) {
                let is_push = self.open.draft.document().rule_field(&key, RuleField::Target).starts_with("push ");
                let target = target_text(chart, key.source.find(chart).unwrap_or_default(), target);
                out.push(ChartEdit::SetRule(
                    key,
                    RuleField::Target,
                    if is_push { format!("push {target}") } else { target },
                ));
            }
        }
        for shown in boxes().filter(|shown| !chart.is_history(shown.state)) {
            self.handle(shown, out);
        }
    }

    fn path(&self, state: StateId) -> StatePath {
        StatePath::of(self.open.chart(), state)
    }

    fn rect(&self, shown: &StateBox) -> Rect {
        self.transform.rect(if shown.is_framed() { shown.rect } else { shown.header() })
    }

    /// The innermost state under the pointer. Outside all of them is the root.
    fn pointed_at(&self) -> Option<(Pos2, &StateBox)> {
        let at = self.ui.input(|input| input.pointer.latest_pos()).filter(|&at| self.ui.clip_rect().contains(at))?;
        let boxes = self.layout.boxes();
        Some((at, boxes.iter().rfind(|shown| self.rect(shown).contains(at)).unwrap_or(&boxes[0])))
    }

    fn highlight(&self, shown: &StateBox) {
        self.ui.painter().rect_stroke(self.rect(shown), 6.0, (2.0, Palette::of(self.ui).good), StrokeKind::Outside);
    }

    fn respond(&self, response: &Response, state: StateId, out: &mut Actions) {
        if response.clicked() {
            out.push(EditAction::Select(self.path(state)));
        }
        response.context_menu(|ui| menu(ui, self.open.chart(), state, out));
    }

    fn drag_state(&self, response: &Response, state: StateId, out: &mut Actions) {
        let chart = self.open.chart();
        let is_new_parent = |parent| !chart.contains(state, parent) && chart.parent(state) != Some(parent);
        let drop = self.pointed_at().filter(|(_, parent)| is_new_parent(parent.state));
        let Some((at, parent)) = drop.filter(|_| response.dragged() || response.drag_stopped()) else { return };
        self.highlight(parent);
        self.ui.ctx().set_cursor_icon(CursorIcon::Grabbing);
        let words = statescope_picture::printable(&format!(
            "{} into {}",
            chart.state_name(state),
            chart.state_name(parent.state)
        ));
        let (palette, painter) = (Palette::of(self.ui), self.ui.painter());
        let words = painter.layout_no_wrap(words, small(), palette.text);
        let corner = at + Vec2::new(14.0, 14.0);
        painter.rect_filled(Rect::from_min_size(corner, words.size()).expand(4.0), 4.0, palette.good_fill);
        painter.galley(corner, words, palette.text);
        if response.drag_stopped() {
            out.push(ChartEdit::MoveState(self.path(state), self.path(parent.state)));
        }
    }

    /// Draws an arrow while a drag lasts. Returns the state on which it ended.
    fn drag_arrow(&self, response: &Response, from: Pos2) -> Option<StateId> {
        let (at, target) = self.pointed_at().filter(|_| response.dragged() || response.drag_stopped())?;
        let (painter, stroke) = (self.ui.painter(), Stroke::new(2.0, Palette::of(self.ui).accent));
        let head = (at - from).normalized() * 36.0_f32.min(at.distance(from));
        painter.line_segment([from, at], stroke);
        painter.arrow(at - head, head, stroke);
        let target = Some(target).filter(|target| target.state != StateId::ROOT)?;
        self.highlight(target);
        response.drag_stopped().then_some(target.state)
    }

    /// The dot on a state's edge, from which a rule is dragged.
    fn handle(&self, shown: &StateBox, out: &mut Actions) {
        let (ui, state, rect) = (self.ui, shown.state, self.rect(shown));
        let centre = Pos2::new(rect.max.x, self.transform.rect(shown.header()).center().y);
        let handle = ui.interact(
            Rect::from_center_size(centre, Vec2::splat(3.0 * HANDLE_RADIUS)),
            ui.id().with((state, "rule")),
            Sense::DRAG,
        );
        handle.widget_info(|| {
            WidgetInfo::labeled(WidgetType::Button, true, format!("new rule of {}", self.open.chart().place(state)))
        });
        let is_pointed_at = self.pointed_at().is_some_and(|(_, pointed)| pointed.state == state);
        if handle.hovered() || handle.dragged() || is_pointed_at || self.open.state.find(self.open.chart()) == Ok(state)
        {
            ui.painter().circle(centre, HANDLE_RADIUS, Palette::of(ui).accent, (1.5, Palette::of(ui).canvas));
        }
        if let Some(target) = self.drag_arrow(&handle, centre).filter(|_| !handle.contains_pointer()) {
            out.push(EditAction::AddRule(self.path(state), Some(self.path(target))));
        }
        handle.on_hover_cursor(CursorIcon::Crosshair).on_hover_text("Drag to another state to add a rule");
    }
}

fn menu(ui: &mut Ui, chart: &Chart, state: StateId, out: &mut Actions) {
    let path = StatePath::of(chart, state);
    out.on(ui.button("Add a state here"), EditAction::AddState(path.clone()));
    out.on(ui.button("Rename"), EditAction::Rename(path.clone()));
    let Some(parent) = chart.parent(state) else { return };
    if !chart.is_parallel(parent) {
        let first = ChartEdit::SetState(path.parent(), StateField::Initial, initial_text(chart, parent, state));
        out.on(ui.button("Start here"), first);
    }
    if parent != StateId::ROOT {
        out.on(ui.button("Move out of its parent"), ChartEdit::MoveState(path.clone(), path.parent().parent()));
    }
    out.on(ui.button("Delete"), ChartEdit::DeleteState(path));
}
