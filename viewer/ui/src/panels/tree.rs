use std::collections::BTreeSet;
use std::sync::Arc;

use egui::{Align, Align2, Rect, Sense, Shape, Stroke, StrokeKind, Ui, WidgetInfo, WidgetType, pos2, vec2};
use statescope_core::def::StateKind;
use statescope_core::{Chart, StateId};

use crate::action::{Actions, SessionAction};
use crate::fonts;
use crate::theme::{Palette, SMALL_SIZE};
use crate::view::MarkedChart;
use crate::widgets::{
    body, bold, elided, entered, field, fitting_rows, focus, muted, paint_badge, paint_in, row, rows, section, small,
    with_full_text,
};
use statescope_picture::collapsed_for;

/// With no more states than this, the tree needs no folding and no filter.
const FEW_STATES: usize = 24;
const INDENT: f32 = 14.0;

/// The hierarchy, with the active path and the selected event's route on it.
#[derive(Default)]
pub struct TreePanel {
    pub wants_focus: bool,
    filter: String,
    chart: Option<Arc<Chart>>,
    deepest: usize,
    collapsed: BTreeSet<StateId>,
    /// The visible states, or None if they must be listed again.
    rows: Option<Vec<StateId>>,
    /// The marked states that were last uncovered.
    uncovered: Vec<StateId>,
    /// The state that was last scrolled to, and how many rows there was room for.
    revealed: (Option<StateId>, usize),
}

impl TreePanel {
    pub fn is_large(chart: &Chart) -> bool {
        chart.states().len() > FEW_STATES
    }

    pub fn show(&mut self, ui: &mut Ui, marked: MarkedChart<'_>, out: &mut Actions) {
        let MarkedChart { chart, marks, .. } = marked;
        self.update(marked);
        section(ui, "State tree");
        if Self::is_large(chart) || marked.view.is_none() {
            self.find(ui, marked, out);
        }
        let shown = self.rows.take().unwrap_or_else(|| self.list(chart));
        if shown.is_empty() {
            muted(ui, "No state matches.");
        }
        let focus = marks.selected.or(marks.active.last().copied());
        let place = (focus, fitting_rows(ui));
        let moved = std::mem::replace(&mut self.revealed, place) != place;
        let reveal = moved.then(|| shown.iter().position(|&state| Some(state) == focus)).flatten();
        let mut toggled = None;
        rows(ui, "tree", shown.len(), reveal, |ui, index| {
            let (state, path) = (shown[index], chart.place(shown[index]));
            let (response, mut room) = row(ui, &format!("tree {path}"), marks.selected == Some(state));
            paint_background(ui, marked, state, response.rect);
            let is_match = !self.filter.trim().is_empty();
            if !is_match {
                // In a deep chart the indent shrinks, so that names keep their room.
                room.min.x += chart.depth(state) as f32 * INDENT.min(room.width() * 0.3 / self.deepest as f32) + 2.0;
            }
            if !is_match && Self::is_large(chart) && state != StateId::ROOT {
                let sign = room.with_max_x(room.min.x + INDENT).translate(vec2(-6.0, 0.0));
                room.min.x = sign.max.x;
                if !chart.children(state).is_empty() && toggle(ui, sign, &path, self.collapsed.contains(&state)) {
                    toggled = Some(state);
                }
            }
            let shortened = paint(ui, marked, state, room, is_match);
            marked.menu(&response, state, out);
            let chosen = Some(state).filter(|_| marks.selected != Some(state));
            out.on(with_full_text(response, shortened || is_match, &path), SessionAction::SelectState(chosen));
        });
        match toggled {
            Some(state) => self.collapsed = &self.collapsed ^ &BTreeSet::from([state]),
            None => self.rows = Some(shown),
        }
    }

    /// Resets on another chart, and unfolds the parents of marked states.
    fn update(&mut self, marked: MarkedChart<'_>) {
        let MarkedChart { chart, marks, .. } = marked;
        if !self.chart.as_ref().is_some_and(|known| Arc::ptr_eq(known, chart)) {
            *self = Self {
                chart: Some(chart.clone()),
                deepest: marked.deepest(),
                collapsed: if Self::is_large(chart) { collapsed_for(chart, FEW_STATES) } else { BTreeSet::new() },
                ..Self::default()
            };
        }
        let highlighted = [marks.selected.as_slice(), &marks.active, &marks.route, &marks.expected].concat();
        if highlighted != self.uncovered {
            for above in
                highlighted.iter().filter(|&&state| marked.has(state)).flat_map(|&state| chart.lineage(state).skip(1))
            {
                if self.collapsed.remove(&above) {
                    self.rows = None;
                }
            }
            self.uncovered = highlighted;
        }
    }

    /// The filter. Enter selects each match in turn.
    fn find(&mut self, ui: &mut Ui, marked: MarkedChart<'_>, out: &mut Actions) {
        let response = field(ui, &mut self.filter, "Find a state", f32::INFINITY);
        if std::mem::take(&mut self.wants_focus) {
            focus(&response, 0..self.filter.chars().count());
        }
        if response.changed() {
            (self.rows, self.revealed) = Default::default();
        }
        if entered(&response) && !self.filter.trim().is_empty() {
            let matches = self.list(marked.chart);
            let later = matches.iter().skip_while(|&&state| Some(state) != marked.marks.selected).nth(1);
            if let Some(&state) = later.or(matches.first()) {
                out.push(SessionAction::SelectState(Some(state)));
            }
            if matches.len() > 1 {
                response.request_focus();
            }
        }
    }

    /// The states that match the filter by name, or by path if it has a slash; else those that are not folded away.
    fn list(&self, chart: &Chart) -> Vec<StateId> {
        let filter = self.filter.trim().to_lowercase();
        let is_listed = |&state: &StateId| match &*filter {
            "" => !chart.lineage(state).skip(1).any(|above| self.collapsed.contains(&above)),
            path if path.contains('/') => chart.place(state).to_lowercase().contains(path),
            name => chart.state_name(state).to_lowercase().contains(name),
        };
        chart.states().iter().copied().filter(is_listed).collect()
    }
}

/// The triangle that folds a row. Returns whether it was clicked.
fn toggle(ui: &Ui, rect: Rect, path: &str, collapsed: bool) -> bool {
    let response = ui.interact(rect.expand2(vec2(3.0, 0.0)), ui.id().with(path), Sense::CLICK);
    let verb = if collapsed { "Unfold" } else { "Fold" };
    response.widget_info(|| WidgetInfo::labeled(WidgetType::Button, true, format!("{verb} {path}")));
    let corners = [vec2(-2.0, -4.0), vec2(3.0, 0.0), vec2(-2.0, 4.0)];
    let corners = corners.map(|corner| rect.center() + if collapsed { corner } else { -corner.rot90() });
    let colour = if response.hovered() { Palette::of(ui).text } else { Palette::of(ui).muted };
    ui.painter().add(Shape::convex_polygon(corners.into(), colour, Stroke::NONE));
    response.clicked()
}

fn paint_background(ui: &Ui, MarkedChart { marks, .. }: MarkedChart<'_>, state: StateId, rect: Rect) {
    let (painter, palette, rect) = (ui.painter(), Palette::of(ui), rect.shrink2(vec2(0.0, 0.5)));
    if marks.active.contains(&state) {
        painter.rect_filled(rect, 2.0, palette.accent_fill);
        painter.rect_filled(rect.with_max_x(rect.min.x + 3.0), 0.0, palette.accent);
    }
    if marks.selected == Some(state) {
        painter.rect_stroke(rect, 2.0, Stroke::new(1.0, palette.text), StrokeKind::Inside);
    }
}

/// Paints a state's row, and returns whether it was shortened. A match of the filter has no indent, so it names its
/// parent.
fn paint(
    ui: &Ui,
    MarkedChart { chart, marks, .. }: MarkedChart<'_>,
    state: StateId,
    mut room: Rect,
    is_match: bool,
) -> bool {
    let (painter, palette, active) = (ui.painter(), Palette::of(ui), marks.active.contains(&state));
    if let Some(stop) = marks.route.iter().position(|&other| other == state) {
        paint_badge(painter, palette, pos2(room.max.x - 7.0, room.center().y), stop + 1, marks.consumer == Some(state));
        room.max.x -= 22.0;
    }
    if marks.expected.contains(&state) {
        let galley = elided(painter, "expected", fonts::bold(SMALL_SIZE), palette.bad, f32::INFINITY);
        let pill = Align2::RIGHT_CENTER.align_size_within_rect(galley.size() + vec2(12.0, 1.0), room);
        painter.rect_filled(pill, 9.0, palette.bad_fill);
        painter.galley(pill.center() - galley.size() / 2.0, galley, palette.bad);
        room.max.x = pill.min.x - 4.0;
    }
    let (font, colour) = if active { (bold(), palette.accent) } else { (body(), palette.text) };
    let shortened = paint_in(painter, &mut room, Align::Min, chart.state_name(state), font, colour);
    let aside = match chart.state(state).kind {
        _ if is_match => chart.parent(state).map_or("", |parent| chart.state_name(parent)),
        _ if marks.holder == Some(state) => "holds it",
        _ if marks.stacked.contains(&state) => "stacked",
        StateKind::Parallel => "parallel",
        StateKind::Final => "final",
        StateKind::History(_) => "history",
        StateKind::Plain => return shortened,
    };
    if room.width() > 44.0 {
        paint_in(painter, &mut room, Align::Min, aside, small(), palette.muted);
    }
    shortened
}
