//! Asks before edits that no file holds are lost.

use egui::{Align, Button, Layout, Ui, ViewportCommand};

use super::Viewer;
use crate::action::{Action, Actions};
use crate::dialogs::modal;
use crate::session::Session;
use crate::widgets::muted;

pub(super) enum Leaving {
    Action(Action),
    Quit,
}

impl Viewer {
    /// Whether a chart has edits that no file holds. A host that embeds the viewer should ask before it drops it.
    pub fn has_unsaved_edits(&self) -> bool {
        self.session.as_ref().is_some_and(|session| session.unsaved_chart().is_some())
    }

    pub(super) fn would_lose_edits(&self, action: &Action) -> bool {
        let ends_session = match action {
            Action::Open(path) => self.session.as_ref().and_then(Session::trace_path) != Some(path),
            Action::Follow(_) | Action::OpenSample(_) | Action::Connect(..) | Action::Listen(..) => true,
            Action::NewChart | Action::Close | Action::DiscardEdits => true,
            _ => false,
        };
        ends_session && self.has_unsaved_edits()
    }

    pub(super) fn ask_about_edits(&mut self, ui: &Ui, out: &mut Actions) {
        let ctx = ui.ctx();
        if self.standalone && self.has_unsaved_edits() && ctx.input(|input| input.viewport().close_requested()) {
            ctx.send_viewport_cmd(ViewportCommand::CancelClose);
            self.leaving = Some(Leaving::Quit);
        }
        if self.leaving.is_none() || self.dialog.is_some() {
            return;
        }
        let chart = self.session.as_ref().and_then(Session::unsaved_chart);
        let goes_on = chart.map_or(Some(true), |chart| ask(ui, chart, out));
        match (self.leaving.take_if(|_| goes_on.is_some()), goes_on) {
            (Some(Leaving::Action(action)), Some(true)) => self.carry_out(ctx, action),
            (Some(Leaving::Quit), Some(true)) => {
                self.session = None;
                ctx.send_viewport_cmd(ViewportCommand::Close);
            }
            _ => {}
        }
    }
}

/// Returns whether to go on without the edits, once the user has said.
fn ask(ui: &Ui, chart: &str, out: &mut Actions) -> Option<bool> {
    let shown = modal(ui, "unsaved", |ui| {
        ui.set_width(420.0);
        ui.heading("Save the edits?");
        muted(ui, &format!("{chart} has edits that no file holds."));
        ui.add_space(8.0);
        let buttons = ui.with_layout(Layout::right_to_left(Align::Min), |ui| {
            out.on(ui.add(Button::new("Save them").selected(true)), Action::SaveChart(None));
            let cancels = ui.button("Cancel").clicked();
            ui.button("Lose them").clicked().then_some(true).or(cancels.then_some(false))
        });
        buttons.inner
    });
    shown.inner.or(shown.should_close().then_some(false))
}
