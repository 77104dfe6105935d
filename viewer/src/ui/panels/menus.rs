use std::path::PathBuf;

use eframe::egui::containers::menu::menu_style;
use eframe::egui::containers::panel::PanelState;
use eframe::egui::{Button, Key, KeyboardShortcut, Modifiers, ThemePreference, Ui, ViewportCommand, gui_zoom};

use crate::picture::printable;
use crate::ui::action::{Action, Actions, Deed, Saving, Tab};
use crate::ui::dialogs::Dialog;
use crate::ui::samples::SAMPLES;
use crate::ui::timeline::range_menu;
use crate::ui::view::View;

pub fn show(ui: &mut Ui, recent: &[PathBuf], view: Option<&View<'_>>, out: &mut Actions) {
    ui.scope(|ui| {
        menu_style(ui.style_mut());
        ui.spacing_mut().item_spacing.x = 10.0;
        ui.menu_button("File", |ui| file(ui, recent, view, out));
        ui.menu_button("View", |ui| {
            out.on(ui.add(Button::new("Fit the chart").shortcut_text("F")), Deed::Fit);
            out.on(
                ui.add_enabled(view.is_some(), Button::new("Search").shortcut_text(command(ui, Key::F))),
                Deed::Show(Tab::Search),
            );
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
        });
        ui.menu_button("Help", |ui| {
            out.on(ui.add(Button::new("Keys and mouse").shortcut_text("?")), Dialog::Keys);
            out.on(ui.button("About Statescope"), Dialog::About);
        });
    });
}

fn command(ui: &Ui, key: Key) -> String {
    ui.ctx().format_shortcut(&KeyboardShortcut::new(Modifiers::COMMAND, key))
}

fn file(ui: &mut Ui, recent: &[PathBuf], view: Option<&View<'_>>, out: &mut Actions) {
    out.on(ui.add(Button::new("Open…").shortcut_text(command(ui, Key::O))), Dialog::Open);
    ui.add_enabled_ui(!recent.is_empty(), |ui| {
        ui.menu_button("Open recent", |ui| {
            recent
                .iter()
                .for_each(|path| out.on(ui.button(printable(&path.to_string_lossy())), Action::Open(path.clone())));
        });
    });
    ui.menu_button("Open a sample", |ui| {
        SAMPLES
            .iter()
            .enumerate()
            .for_each(|(index, sample)| out.on(ui.button(sample.name), Action::OpenSample(index)));
    });
    out.on(ui.button("Follow a file that is being written…"), Dialog::Follow);
    out.on(ui.button("Connect to a game…"), Dialog::Connect);
    out.on(ui.button("Listen for other engines…"), Dialog::Listen);
    ui.separator();
    ui.add_enabled_ui(view.is_some(), |ui| {
        out.on(ui.button("Load expectations…"), Dialog::Expectations);
        out.on(ui.button("Compare with another run…"), Dialog::Compare);
        ui.separator();
        out.on(ui.button("Save or export this run…"), Dialog::Save(Saving::Run));
        out.on(ui.button("Save the chart as a picture…"), Dialog::Save(Saving::Picture));
        out.on(ui.button("Save the expectations…"), Dialog::Save(Saving::Expectations));
        ui.menu_button("Selected frames", |ui| view.into_iter().for_each(|view| range_menu(ui, view, out)));
    });
    ui.separator();
    out.on(ui.button("Start page"), Action::Close);
    if ui.button("Quit").clicked() {
        ui.ctx().send_viewport_cmd(ViewportCommand::Close);
    }
}
