//! The selected state: each of its rules, with its guard's values at the end of the frame.

use eframe::egui::Ui;
use statescope_analysis::report::GuardReport;
use statescope_core::StateId;
use statescope_core::def::Trigger;

use super::arbitration::rule_arrow;
use super::events::{MOST_SHOWN, show_rest};
use crate::ui::action::{Actions, Deed};
use crate::ui::theme::Palette;
use crate::ui::view::View;
use crate::ui::widgets::{body, bold, card, cross, muted, plain, section, text, trailing};

pub fn show(ui: &mut Ui, view: &View<'_>, state: StateId, out: &mut Actions) {
    let (chart, palette) = (view.chart, Palette::of(ui));
    section(ui, "Selected state");
    // A live chart may have grown past the one that the frame was read with.
    let report = view.report().filter(|report| {
        report.chart().rules().len() == chart.rules().len() && state.index() < report.chart().states().len()
    });
    let elapsed = report
        .and_then(|report| Some(report.machine.snapshot.memory.now - report.machine.snapshot.get(chart, state)?.since));
    card(ui, &format!("selected {}", chart.place(state)), false, |ui| {
        ui.horizontal_wrapped(|ui| {
            out.on(cross(ui, "Deselect the state"), Deed::SelectState(None));
            text(ui, &chart.place(state), bold(), palette.text);
            trailing(
                ui,
                &elapsed.map_or_else(|| "not active".to_owned(), |time| format!("active for {time}")),
                body(),
                palette.muted,
            );
        });
        let verdict = |ui: &mut Ui, guard: Option<GuardReport>| {
            if let Some(guard) = guard {
                trailing(
                    ui,
                    &guard.describe(),
                    body(),
                    if guard.holds == Some(true) { palette.good } else { palette.muted },
                );
            }
        };
        let rules = chart.rules_of(state);
        for &rule in rules.iter().take(MOST_SHOWN) {
            ui.horizontal_wrapped(|ui| {
                plain(ui, &rule_arrow(chart, rule));
                muted(ui, &chart.rule(rule).label());
                match (&chart.rule(rule).trigger, elapsed) {
                    (Trigger::After(delay), Some(time)) if time < *delay => {
                        _ = trailing(ui, &format!("due in {}", *delay - time), body(), palette.muted)
                    }
                    _ => verdict(ui, report.and_then(|report| report.guard_now(rule))),
                }
            });
        }
        show_rest(ui, rules.len());
        if let Some(lock) = chart.lock(state) {
            ui.horizontal_wrapped(|ui| {
                plain(ui, &format!("locked while {}", lock.text()));
                verdict(ui, report.and_then(|report| report.lock_now(state)));
            });
        }
        ui.add_space(4.0);
        ui.horizontal_wrapped(|ui| {
            ui.spacing_mut().item_spacing.y = 4.0;
            ui.visuals_mut().widgets.inactive.weak_bg_fill = palette.panel;
            view.state_menu(ui, state, out);
        });
    });
}
