//! What can be done with an edit, above the tabs.

use egui::{Button, ScrollArea, Ui};

use crate::action::{Action, Actions, EditAction, SessionAction, Tab};
use crate::dialogs::{Dialog, modal};
use crate::model::{OpenDraft, ShownChange, Source};
use crate::theme::{Palette, Tone};
use crate::view::View;
use crate::widgets::{arrows, banner, mono, muted, pill, plain, section, text};

pub fn bar(ui: &mut Ui, open: &OpenDraft, view: Option<&View<'_>>, is_editing: bool, out: &mut Actions) {
    let is_recording = view.is_some_and(|view| !matches!(view.source, Source::Chart(_)));
    if !(is_editing || open.draft.is_unsaved() || is_recording && open.is_changed) {
        return;
    }
    banner(ui, Tone::Accent, |ui| {
        ui.horizontal_wrapped(|ui| {
            if is_recording && open.is_changed {
                pill(ui, "WHAT IF", Tone::Warn);
            }
            let standing = match (open.draft.is_unsaved(), open.draft.path()) {
                (true, _) => "edited, not saved",
                (false, Some(_)) => "as in its file",
                (false, None) => "not edited",
            };
            plain(ui, &format!("{}: {standing}", open.chart().name()));
            if open.runnable.is_err() {
                pill(ui, "cannot run", Tone::Bad);
            }
            out.on(ui.add_enabled(open.draft.can_undo(), Button::new("Undo")), EditAction::Undo);
            out.on(ui.add_enabled(open.draft.can_redo(), Button::new("Redo")), EditAction::Redo);
            uses(ui, view.filter(|_| is_recording), open.draft.path().is_none(), out);
            if open.draft.path().is_some() {
                out.on(ui.button("Save as…"), Dialog::SaveChart);
            }
            if open.draft.is_unsaved() || is_recording && open.is_changed {
                out.on(ui.button("Discard the edits"), Action::DiscardEdits);
            }
            let (name, tab) = if is_editing { ("Done", Tab::Chart) } else { ("Edit on", Tab::Edit) };
            out.on(ui.button(name), SessionAction::ShowTab(tab));
        });
    });
}

/// The buttons that take an edit out of the window. `view` is the recording that it is tried on.
pub fn uses(ui: &mut Ui, view: Option<&View<'_>>, asks_path: bool, out: &mut Actions) {
    if view.is_some_and(View::controls_game) {
        let hint = "Its machines move to the edited chart in their next step. The trace records that.";
        out.on(ui.button("Send to game").on_hover_text(hint), EditAction::Send);
    }
    out.on(ui.button(if asks_path { "Save…" } else { "Save" }), Action::SaveChart(None));
    if view.is_some() {
        out.on(
            ui.button("Show the change").on_hover_text("For a chart that is built in code"),
            EditAction::ShowChange(true),
        );
    }
}

pub fn show_change(ui: &Ui, change: &ShownChange, out: &mut Actions) {
    let shown = modal(ui, "change", |ui| {
        let palette = Palette::of(ui);
        ui.set_width(700.0);
        ui.heading("The change to make");
        ScrollArea::vertical().max_height(ui.ctx().content_rect().height() - 200.0).show(ui, |ui| {
            section(ui, "In the builder");
            for line in change.in_builder.lines() {
                let colour = match line.chars().next() {
                    Some('+') => palette.good,
                    Some('-') => palette.bad,
                    _ => palette.muted,
                };
                text(ui, line, mono(), colour);
            }
            section(ui, "In a chart file");
            for line in &change.in_file {
                text(ui, &arrows(line), mono(), palette.text);
            }
            if change.in_file.is_empty() {
                muted(ui, "The chart is as it was.");
            }
        });
        ui.add_space(8.0);
        let buttons = ui.horizontal(|ui| {
            if ui.button("Copy the builder's lines").clicked() {
                ui.ctx().copy_text(change.in_builder.clone());
            }
            ui.button("Close").clicked()
        });
        buttons.inner
    });
    if shown.inner || shown.should_close() {
        out.push(EditAction::ShowChange(false));
    }
}
