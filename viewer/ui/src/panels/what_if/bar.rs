//! The edit that is being tried, above the tabs.

use egui::{ScrollArea, Ui};
use statescope_analysis::what_if::{Change, Setting};

use crate::action::{Actions, SessionAction};
use crate::theme::Tone;
use crate::view::View;
use crate::widgets::{arrows, banner, cross, muted, pill, plain};

pub fn bar(ui: &mut Ui, view: &View<'_>, out: &mut Actions) {
    let edit = view.what_if.edit();
    if edit.changes.is_empty() && edit.inputs.is_empty() {
        return;
    }
    banner(ui, Tone::Accent, |ui| {
        ui.horizontal_wrapped(|ui| {
            pill(ui, "WHAT IF", Tone::Warn);
            if let Some(chart) = &edit.chart {
                for (index, change) in edit.changes.iter().enumerate() {
                    if edit.is_of(view.chart) {
                        plain(ui, &arrows(&change.setting.describe(chart)));
                        super::setting(ui, view, &change.setting, out);
                        if !matches!(change.setting, Setting::DeepHistory(_)) {
                            muted(ui, &format!("was {}", change.setting.value(chart)));
                        }
                    } else {
                        plain(ui, &arrows(&format!("{}: {}", chart.name(), change.describe(chart))));
                    }
                    out.on(cross(ui, "Take this change back"), SessionAction::RemoveChange(index));
                }
            }
            for (index, (words, _)) in edit.inputs.iter().enumerate() {
                plain(ui, words);
                out.on(cross(ui, "Take this input back"), SessionAction::RemoveInputEdit(index));
            }
            if view.can_tune() {
                ui.menu_button("Add an edit", |ui| {
                    ScrollArea::vertical().max_height(360.0).show(ui, |ui| add_menu(ui, view, out))
                });
            }
            if edit.chart.as_ref().is_some_and(|chart| chart.name() == view.chart.name()) && !edit.changes.is_empty() {
                crate::panels::editor::uses(ui, Some(view), true, out);
            }
            out.on(ui.button("Discard"), SessionAction::TryChanges(Vec::new()));
        });
    });
}

/// The chart's constants, and the numbers of the active states.
fn add_menu(ui: &mut Ui, view: &View<'_>, out: &mut Actions) {
    let chart = view.chart;
    let of_state = |&state| {
        chart
            .rules_of(state)
            .iter()
            .flat_map(|&rule| Setting::of_rule(chart, rule))
            .chain(Setting::of_state(chart, state))
    };
    let of_active = view.marks.active.iter().filter(|state| view.marked().has(**state)).flat_map(of_state);
    for setting in Setting::constants(chart)
        .into_iter()
        .chain(of_active.filter(|setting| !matches!(setting, Setting::Constant(_))))
        .take(200)
    {
        let to = view.what_if.edit().value(chart, &setting);
        out.on(ui.button(arrows(&setting.describe(chart))), SessionAction::Tune(Change { setting, to }));
    }
}
