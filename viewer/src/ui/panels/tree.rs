use eframe::egui::{Align, Align2, Rect, Stroke, StrokeKind, Ui, pos2, vec2};
use statescope_core::def::StateKind;
use statescope_core::{Chart, StateId};

use crate::picture::Marks;
use crate::ui::action::{Actions, Deed};
use crate::ui::fonts;
use crate::ui::theme::{Palette, SMALL_SIZE, paint_badge};
use crate::ui::widgets::{body, bold, elided, muted, paint_in, row, rows, section, small};

/// The hierarchy, with the active path and the selected event's route on it.
#[derive(Default)]
pub struct Tree {
    /// The state that was last scrolled to.
    revealed: Option<StateId>,
}

impl Tree {
    pub fn show(
        &mut self,
        ui: &mut Ui,
        chart: &Chart,
        marks: &Marks,
        out: &mut Actions,
        menu: impl Fn(&mut Ui, StateId, &mut Actions),
    ) {
        section(ui, "State tree");
        let focus = marks.selected.or(marks.active.last().copied());
        let reveal =
            focus.filter(|_| std::mem::replace(&mut self.revealed, focus) != focus).map(|state| chart.order(state));
        rows(ui, "tree", chart.states().len(), reveal, |ui, index| {
            let state = chart.states()[index];
            let (response, room) = row(ui, &format!("tree {}", chart.place(state)), marks.selected == Some(state));
            let shortened = paint(ui, chart, marks, state, response.rect, room);
            response.context_menu(|ui| menu(ui, state, out));
            let response =
                if shortened { response.on_hover_ui(|ui| _ = muted(ui, &chart.place(state))) } else { response };
            out.on(response, Deed::SelectState(Some(state).filter(|_| marks.selected != Some(state))));
        });
    }
}

/// Returns whether the name was shortened.
fn paint(ui: &Ui, chart: &Chart, marks: &Marks, state: StateId, rect: Rect, mut room: Rect) -> bool {
    let (painter, palette, rect) = (ui.painter(), Palette::of(ui), rect.shrink2(vec2(0.0, 0.5)));
    let active = marks.active.contains(&state);
    if active {
        painter.rect_filled(rect, 2.0, palette.accent_fill);
        painter.rect_filled(rect.with_max_x(rect.min.x + 3.0), 0.0, palette.accent);
    }
    if marks.selected == Some(state) {
        painter.rect_stroke(rect, 2.0, Stroke::new(1.0, palette.text), StrokeKind::Inside);
    }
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
    // Deep states give up their indent before their name.
    room.min.x += (chart.depth(state) as f32 * 14.0).min(rect.width() * 0.4) + 2.0;
    let (font, ink) = if active { (bold(), palette.accent) } else { (body(), palette.text) };
    let shortened = paint_in(painter, &mut room, Align::Min, chart.state_name(state), font, ink);
    let aside = match chart.state(state).kind {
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
