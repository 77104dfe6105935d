//! Trying an edit on the recording: its numbers, the fixes that are proposed, and what it changes.

mod bar;
mod changes;
mod fixes;
mod inputs;
mod sweep;

use egui::{DragValue, Ui};
use statescope_analysis::what_if::{Change, Setting, Site};
use statescope_core::{Chart, RuleId};

pub use self::bar::bar;
pub use self::changes::ChangesPanel;
pub use self::fixes::{FixesPanel, Goal, offer_rule_edit};
pub use self::inputs::{event_menu, variable_menu};
use crate::action::{Actions, SessionAction};
use crate::theme::Palette;
use crate::view::View;
use crate::widgets::{arrows, muted};

/// A number of the selected machine's chart, which can be dragged or typed.
pub fn setting(ui: &mut Ui, view: &View<'_>, setting: &Setting, out: &mut Actions) {
    let mut to = view.what_if.edit().value(view.chart, setting);
    let (name, decimals) = (setting.describe(view.chart), setting.decimals(view.chart));
    let response = if matches!(setting, Setting::DeepHistory(_)) {
        let mut is_deep = to > 0.0;
        let response = ui.checkbox(&mut is_deep, "deep");
        to = f64::from(u8::from(is_deep));
        response
    } else {
        let speed = drag_speed(setting, view.chart);
        let least = if setting.is_time() { 0.0 } else { f64::MIN };
        ui.add(
            DragValue::new(&mut to)
                .speed(speed)
                .max_decimals(decimals)
                .range(least..=f64::MAX)
                .suffix(if setting.is_time() { " ms" } else { "" }),
        )
    };
    ui.ctx().accesskit_node_builder(response.id, |node| node.set_label(format!("tune {name}")));
    if response.on_hover_ui(|ui| _ = muted(ui, &format!("Drag to try another value of {}", arrows(&name)))).changed() {
        out.push(SessionAction::Tune(Change { setting: setting.clone(), to }));
    }
}

/// A line of these numbers, each with a word on what it is.
pub fn settings(ui: &mut Ui, view: &View<'_>, settings: Vec<Setting>, out: &mut Actions) {
    if settings.is_empty() || !view.can_tune() {
        return;
    }
    ui.horizontal_wrapped(|ui| {
        ui.visuals_mut().widgets.inactive.weak_bg_fill = Palette::of(ui).panel;
        ui.spacing_mut().item_spacing.x = 4.0;
        for each in &settings {
            ui.add_space(8.0);
            muted(
                ui,
                match each {
                    Setting::Constant(name) => name,
                    Setting::Number(Site::Guard(_), _) => "guard",
                    Setting::Number(Site::Lock(_), _) => "lock",
                    Setting::Number(Site::Action(..), _) => "action",
                    Setting::Priority(_) => "priority",
                    Setting::HoldLimit(..) => "holds for",
                    _ => "delay",
                },
            );
            setting(ui, view, each, out);
        }
    });
}

/// How much a setting changes for each point that the pointer moves.
fn drag_speed(setting: &Setting, chart: &Chart) -> f64 {
    (setting.value(chart).abs() / 150.0).max(0.1_f64.powi(setting.decimals(chart) as i32) / 10.0)
}

/// A drag of a rule's label on the chart, which tunes the first number in it.
pub struct LabelDrag {
    setting: Setting,
    from: f64,
}

impl LabelDrag {
    /// Nothing if the rules have no number to tune.
    pub fn new(view: &View<'_>, rules: impl Iterator<Item = RuleId>) -> Option<Self> {
        let mut settings = rules
            .filter(|rule| view.can_tune() && rule.index() < view.chart.rules().len())
            .flat_map(|rule| Setting::of_rule(view.chart, rule));
        let setting =
            settings.find(|setting| !matches!(setting, Setting::Priority(_) | Setting::Number(Site::Action(..), _)))?;
        Some(Self { from: view.what_if.edit().value(view.chart, &setting), setting })
    }

    /// Follows the pointer. Returns whether the drag goes on.
    pub fn follow(&self, ui: &Ui, view: &View<'_>, out: &mut Actions) -> bool {
        let Some(by) = ui.input(|input| Some(input.pointer.latest_pos()?.x - input.pointer.press_origin()?.x)) else {
            return false;
        };
        let to = self.setting.round(view.chart, self.from + f64::from(by) * drag_speed(&self.setting, view.chart));
        let to = if self.setting.is_time() { to.max(0.0) } else { to };
        if to != view.what_if.edit().value(view.chart, &self.setting) {
            out.push(SessionAction::Tune(Change { setting: self.setting.clone(), to }));
        }
        true
    }
}
