use std::path::PathBuf;

use egui::containers::menu::menu_style;
use egui::containers::panel::PanelState;
use egui::{Button, ThemePreference, Ui, ViewportCommand, gui_zoom};

use crate::action::{Action, Actions, SaveKind, SessionAction, Tab};
use crate::dialogs::Dialog;
use crate::keys;
use crate::model::Source;
use crate::panels::timeline::range_menu;
use crate::samples::SAMPLES;
use crate::view::View;
use statescope_picture::printable;

/// The menu bar, with what it needs from the viewer.
#[derive(Clone, Copy)]
pub struct Menus<'a> {
    pub recent: &'a [PathBuf],
    /// Whether to offer what affects the whole window, which an embedded viewer leaves to its host.
    pub standalone: bool,
}

impl Menus<'_> {
    pub fn show(self, ui: &mut Ui, source: Option<&Source>, view: Option<&View<'_>>, out: &mut Actions) {
        ui.scope(|ui| {
            menu_style(ui.style_mut());
            ui.spacing_mut().item_spacing.x = 10.0;
            ui.menu_button("File", |ui| {
                file(ui, self.recent, source, view, out);
                if self.standalone && ui.button("Quit").clicked() {
                    ui.ctx().send_viewport_cmd(ViewportCommand::Close);
                }
            });
            ui.menu_button("View", |ui| {
                menu_item(ui, "Fit the chart", has_chart(source, view), SessionAction::Fit, out);
                menu_item(ui, "Show all frames", view.is_some(), SessionAction::FitTimeline, out);
                menu_item(ui, "Hide or show the panels", has_chart(source, view), SessionAction::Maximise, out);
                menu_item(ui, "Edit the chart", has_chart(source, view), SessionAction::ShowTab(Tab::Edit), out);
                menu_item(ui, "Search", has_chart(source, view), SessionAction::ShowTab(Tab::Search), out);
                if self.standalone {
                    appearance(ui);
                }
            });
            ui.menu_button("Help", |ui| {
                menu_item(ui, "Keys and mouse", true, Dialog::Keys, out);
                out.on(ui.button("About Statescope"), Dialog::About);
            });
        });
    }
}

fn appearance(ui: &mut Ui) {
    ui.separator();
    let theme = ui.ctx().options(|options| options.theme_preference);
    for (choice, name) in [
        (ThemePreference::System, "The system's theme"),
        (ThemePreference::Dark, "Dark"),
        (ThemePreference::Light, "Light"),
    ] {
        if ui.radio(theme == choice, name).clicked() {
            ui.ctx().set_theme(choice);
        }
    }
    ui.separator();
    gui_zoom::zoom_menu_buttons(ui);
    if ui.button("Reset the panels").clicked() {
        ui.ctx().data_mut(|data| data.remove_by_type::<PanelState>());
    }
}

fn has_chart(source: Option<&Source>, view: Option<&View<'_>>) -> bool {
    view.is_some() || matches!(source, Some(Source::Chart(_)))
}

/// A menu's item that has a key too.
fn menu_item(ui: &mut Ui, name: &str, enabled: bool, action: impl Into<Action>, out: &mut Actions) {
    let action = action.into();
    out.on(ui.add_enabled(enabled, Button::new(name).shortcut_text(keys::of(ui.ctx(), &action))), action);
}

fn file(ui: &mut Ui, recent: &[PathBuf], source: Option<&Source>, view: Option<&View<'_>>, out: &mut Actions) {
    out.on(ui.button("New chart"), Action::NewChart);
    menu_item(ui, "Open…", true, Dialog::Open, out);
    ui.add_enabled_ui(!recent.is_empty(), |ui| {
        ui.menu_button("Open recent", |ui| {
            for path in recent {
                out.on(ui.button(printable(&path.to_string_lossy())), Action::Open(path.clone()));
            }
        });
    });
    ui.menu_button("Open a sample", |ui| {
        for (index, sample) in SAMPLES.iter().enumerate() {
            out.on(ui.button(sample.name), Action::OpenSample(index));
        }
    });
    menu_item(ui, "Read the trace again", matches!(source, Some(Source::Recording(Some(_)))), Action::Reload, out);
    out.on(ui.button("Open a log with a pattern…"), Dialog::OpenLog);
    out.on(ui.button("Follow a file that is being written…"), Dialog::Follow);
    out.on(ui.button("Connect to a game…"), Dialog::Connect);
    out.on(ui.button("Listen for other engines…"), Dialog::Listen);
    ui.separator();
    ui.add_enabled_ui(view.is_some(), |ui| {
        if view.is_some_and(|view| view.run.trace.is_of_other_engine()) {
            out.on(ui.button("Join a chart…"), Dialog::JoinChart);
        }
        out.on(ui.button("Load expectations…"), Dialog::Expectations);
        out.on(ui.button("Compare with another run…"), Dialog::Compare);
        ui.separator();
        out.on(ui.button("Save or export this run…"), Dialog::Save(SaveKind::Run));
        out.on(ui.button("Save the expectations…"), Dialog::Save(SaveKind::Expectations));
        ui.menu_button("Selected frames", |ui| {
            if let Some(view) = view {
                range_menu(ui, view, out);
            }
        });
    });
    out.on(
        ui.add_enabled(has_chart(source, view), Button::new("Save the chart as a picture…")),
        Dialog::Save(SaveKind::Picture),
    );
    ui.separator();
    out.on(ui.button("Start page"), Action::Close);
}
