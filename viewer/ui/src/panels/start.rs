//! The pages that show when nothing is open, or nothing has come yet.

use std::path::PathBuf;

use egui::{Align, CentralPanel, Frame, ScrollArea, Ui, UiBuilder, vec2};

use crate::action::{Action, Actions};
use crate::dialogs::Dialog;
use crate::fonts;
use crate::model::{Connection, file_name};
use crate::samples::SAMPLES;
use crate::theme::Palette;
use crate::widgets::{body, bold, muted, paint_in, row, section, text};

const WIDTH: f32 = 660.0;

pub fn show(ui: &mut Ui, recent: &[PathBuf], out: &mut Actions) {
    let palette = Palette::of(ui);
    CentralPanel::no_frame().frame(Frame::new().fill(palette.canvas)).show(ui, |ui| {
        let spare = ui.available_size() - vec2(WIDTH, 460.0);
        ScrollArea::vertical().auto_shrink(false).show(ui, |ui| {
            ui.add_space((spare.y * 0.35).max(12.0));
            let column = ui.available_rect_before_wrap().shrink2(vec2((spare.x / 2.0).max(12.0), 0.0));
            ui.scope_builder(UiBuilder::new().max_rect(column), |ui| contents(ui, recent, out));
        });
    });
}

fn contents(ui: &mut Ui, recent: &[PathBuf], out: &mut Actions) {
    let palette = Palette::of(ui);
    text(ui, "Statescope", fonts::bold(28.0), palette.text);
    muted(ui, "Find out why a state machine did the wrong thing. Drop a trace or a chart here, or attach to a game.");
    ui.add_space(10.0);
    ui.horizontal_wrapped(|ui| {
        ui.spacing_mut().button_padding = vec2(14.0, 6.0);
        out.on(ui.button("Open a trace or a chart…"), Dialog::Open);
        out.on(ui.button("Connect to a game…"), Dialog::Connect);
        out.on(ui.button("Listen for other engines…"), Dialog::Listen);
        out.on(ui.button("New chart"), Action::NewChart);
    });
    let mut entry = |ui: &mut Ui, name: &str, about: &str, action: Action| {
        let (response, room) = row(ui, name, false);
        let (mut left, mut right) = room.split_left_right_at_x(room.min.x + 200.0);
        paint_in(ui.painter(), &mut left, Align::Min, name, bold(), palette.accent);
        paint_in(ui.painter(), &mut right, Align::Min, about, body(), palette.muted);
        out.on(response, action);
    };
    ui.add_space(8.0);
    section(ui, "Samples from the demo game");
    for (index, sample) in SAMPLES.iter().enumerate() {
        entry(ui, sample.name, sample.about, Action::OpenSample(index));
    }
    if !recent.is_empty() {
        section(ui, "Recent");
    }
    for path in recent {
        entry(ui, &file_name(path), &path.parent().unwrap_or(path).to_string_lossy(), Action::Open(path.clone()));
    }
}

/// The placeholder for a source that has no machine to show yet.
pub fn waiting(ui: &mut Ui, connection: &Connection) {
    let (title, advice) = match connection {
        Connection::Waiting(why) => (
            "Waiting for the game",
            format!(
                "{why}.\n\nStart a game that calls `recorder.serve(Serve::default())`, or the demo with `arena --serve`. The window keeps trying."
            ),
        ),
        Connection::Silent => ("Attached", Connection::SILENT.to_owned()),
        Connection::Attached(_) => (
            "Attached",
            "The game has not recorded a machine yet. It must call `recorder.frame(dt)`, and give each machine a tap."
                .to_owned(),
        ),
        Connection::Feeding(status) => (
            "Waiting for a game",
            format!(
                "{status}.\n\nOne line is enough:\n{{\"machine\": \"hero\", \"frame\": 12, \"active\": \"Alive/Move/Run\"}}"
            ),
        ),
        Connection::None => (
            "Nothing to show",
            "The trace has frames but no machine. Give each machine a tap: `.observed(recorder.tap(\"hero\"))`."
                .to_owned(),
        ),
    };
    ui.add_space(ui.available_height() * 0.3);
    ui.vertical_centered(|ui| {
        ui.set_max_width(560.0);
        ui.heading(title);
        muted(ui, &advice);
    });
}
