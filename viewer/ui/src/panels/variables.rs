use egui::{Align, Color32, Response, Ui};
use statescope_analysis::report::FrameReport;
use statescope_analysis::what_if::{Change, Setting};
use statescope_core::{Literal, VarId};

use crate::action::{Actions, SessionAction};
use crate::model::Source;
use crate::theme::Palette;
use crate::view::View;
use crate::widgets::{ROW_HEIGHT, body, mono, muted, paint_in, row, rows, section};

/// The height that shows them all.
pub fn wanted_height(view: &View<'_>) -> f32 {
    40.0 + ROW_HEIGHT * (view.chart.vars().len() + view.chart.constants().len()).clamp(1, 99) as f32
}

/// A value short enough for a row: a float gets four significant digits, and a `~` if that changes it.
fn brief(literal: &Literal) -> String {
    let parts = match literal {
        Literal::Vec2(parts) => &parts[..],
        Literal::Vec3(parts) => &parts[..],
        _ => &[],
    };
    if parts.iter().any(|part| format!("{part:.2}").parse() != Ok(*part)) {
        return format!("~[{}]", parts.iter().map(|part| format!("{part:.2}")).collect::<Vec<_>>().join(", "));
    }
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
    let (vars, constants) = (view.chart.vars().len(), view.chart.constants());
    if vars + constants.len() == 0 {
        muted(ui, "This chart has none.");
    }
    rows(ui, "variables", vars + constants.len(), None, |ui, index| {
        if let Some((name, value)) = index.checked_sub(vars).map(|index| &constants[index]) {
            let response = show_row(ui, name, &brief(value), [palette.muted; 2], false);
            let can_tune = view.can_replay() && value.as_number().is_some();
            let hint = if can_tune { "Click to try another value." } else { "" };
            let response = response
                .on_hover_ui(|ui| _ = muted(ui, &format!("{name}: {}\nA constant of the chart. {hint}", exact(value))));
            if can_tune {
                let setting = Setting::Constant(name.clone());
                out.on(
                    response,
                    SessionAction::Tune(Change { to: view.what_if.edit().value(view.chart, &setting), setting }),
                );
            }
            return;
        }
        let var = VarId::at(index);
        let values = view.report().and_then(|report| values(report, var));
        let machine = |value: &Literal| {
            if let Literal::Entity(entity) = *value {
                view.run.overview.lane_of_entity(entity, view.cursor.frame)
            } else {
                None
            }
        };
        let linked = values.as_ref().and_then(|(_, now)| machine(now));
        let spell = |spell: fn(&Literal) -> String| {
            let spell = |value: &Literal| machine(value).map_or_else(|| spell(value), |lane| lane.name.to_string());
            match &values {
                // Too small a change to show in a few digits.
                Some((Some(before), now)) if spell(before) == spell(now) => (format!("→ {}", spell(now)), palette.warn),
                Some((Some(before), now)) => (format!("{} → {}", spell(before), spell(now)), palette.warn),
                Some((None, now)) => (spell(now), if linked.is_some() { palette.accent } else { palette.text }),
                None => ("?".to_owned(), palette.muted),
            }
        };
        let (name, (value, colour)) = (view.chart.var_name(var), spell(brief));
        let response = show_row(ui, name, &value, [palette.text, colour], view.cursor.var == Some(var));
        let click = if linked.is_some() { "Click to go to that machine." } else { "Click to plot it." };
        let response = response.on_hover_ui(|ui| _ = muted(ui, &format!("{name}: {}\n{click}", spell(exact).0)));
        if view.controls_game() || matches!(view.source, Source::Chart(_)) {
            response.context_menu(|ui| out.on(ui.button("Set this variable…"), SessionAction::EditVariable(var)));
        } else if let Some((_, now)) = values.as_ref().filter(|_| view.can_replay()) {
            let menu =
                egui::Popup::context_menu(&response).close_behavior(egui::PopupCloseBehavior::CloseOnClickOutside);
            menu.show(|ui| super::what_if::variable_menu(ui, view, var, now, out));
        }
        out.on(response, linked.map_or(SessionAction::Plot(var), |lane| SessionAction::SelectMachine(lane.id)));
    });
}

fn show_row(ui: &mut Ui, name: &str, value: &str, colours: [Color32; 2], selected: bool) -> Response {
    let (response, mut room) = row(ui, &format!("{name} is {value}"), selected);
    let mut right = room.with_min_x(room.min.x + room.width() * 0.3);
    paint_in(ui.painter(), &mut right, Align::Max, value, mono(), colours[1]);
    room.max.x = right.max.x;
    paint_in(ui.painter(), &mut room, Align::Min, name, body(), colours[0]);
    response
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
