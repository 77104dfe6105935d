use egui::{Align, Ui};
use statescope_analysis::report::FrameReport;
use statescope_core::{Literal, VarId};

use crate::action::{Actions, SessionAction};
use crate::model::Source;
use crate::theme::Palette;
use crate::view::View;
use crate::widgets::{ROW_HEIGHT, body, mono, muted, paint_in, row, rows, section};

/// The height that shows them all, up to a few.
pub fn wanted_height(view: &View<'_>) -> f32 {
    40.0 + ROW_HEIGHT * view.chart.vars().len().clamp(1, 6) as f32
}

/// A value short enough for a row: a float gets four significant digits, and a `~` if that changes it.
fn brief(literal: &Literal) -> String {
    let Literal::Float(value) = *literal else { return literal.to_string() };
    let rounded = format!("{value:.3e}").parse().unwrap_or(value);
    if rounded == value || value.is_nan() || value.fract() == 0.0 { exact(literal) } else { format!("~{rounded:?}") }
}

/// A value with all its digits.
fn exact(literal: &Literal) -> String {
    if let Literal::Float(value) = literal { format!("{value:?}") } else { literal.to_string() }
}

/// A variable at the frame's end, and at its start if that differs.
fn values(report: &FrameReport, var: VarId) -> Option<(Option<Literal>, Literal)> {
    let now = *report.machine.snapshot.memory.vars().get(var.index())?;
    let before = report.before.memory.vars().get(var.index()).filter(|&&before| before != now);
    Some((before.map(|&before| report.chart().literal(before)), report.chart().literal(now)))
}

/// The values in this frame, with the changes marked.
pub fn show(ui: &mut Ui, view: &View<'_>, out: &mut Actions) {
    section(ui, "Variables");
    let palette = Palette::of(ui);
    if view.chart.vars().len() == 0 {
        muted(ui, "This chart has none.");
    }
    rows(ui, "variables", view.chart.vars().len(), None, |ui, index| {
        let var = VarId::at(index);
        let spell = |spell: fn(&Literal) -> String| match view.report().and_then(|report| values(report, var)) {
            // Too small a change to show in a few digits.
            Some((Some(before), now)) if spell(&before) == spell(&now) => (format!("→ {}", spell(&now)), palette.warn),
            Some((Some(before), now)) => (format!("{} → {}", spell(&before), spell(&now)), palette.warn),
            Some((None, now)) => (spell(&now), palette.text),
            None => ("?".to_owned(), palette.muted),
        };
        let (name, (value, colour)) = (view.chart.var_name(var), spell(brief));
        let (response, mut room) = row(ui, &format!("{name} is {value}"), view.cursor.var == Some(var));
        let mut right = room.with_min_x(room.min.x + room.width() * 0.3);
        paint_in(ui.painter(), &mut right, Align::Max, &value, mono(), colour);
        room.max.x = right.max.x;
        paint_in(ui.painter(), &mut room, Align::Min, name, body(), palette.text);
        let response =
            response.on_hover_ui(|ui| _ = muted(ui, &format!("{name}: {}\nClick to plot it.", spell(exact).0)));
        if view.controls_game() || matches!(view.source, Source::Chart(_)) {
            response.context_menu(|ui| out.on(ui.button("Set this variable…"), SessionAction::EditVariable(var)));
        }
        out.on(response, SessionAction::Plot(var));
    });
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_rounded_value_says_so() {
        let shown = [0.25, f64::from(0.1f32), 1_700_000_128.0].map(|value| brief(&Literal::Float(value)));
        assert_eq!(shown, ["0.25", "~0.1", "1700000128.0"]);
    }
}
