//! The debugger inside the game's window. This file is all that it asks of a game.

use eframe::egui::{Align2, Context, Panel, Ui, Vec2, ViewportCommand, vec2};
use statescope_recorder::Recorder;
use statescope_ui::{Overlay, Viewer};

const PANEL_WIDTH: f32 = 1100.0;
/// Room for the panels beside the game.
const WIDE_WINDOW: Vec2 = vec2(1760.0, 900.0);

#[derive(Default)]
pub struct Debugger {
    viewer: Option<Viewer>,
    overlay: Option<Overlay>,
    /// The panels take the keys while the pointer is over them.
    pub has_keys: bool,
}

impl Debugger {
    /// Closing the panels drops them, which resumes a game that they had paused.
    pub fn toggle_panels(&mut self, context: &Context, recorder: &Recorder) {
        if self.viewer.take().is_none() {
            self.viewer.insert(Viewer::default()).attach(context, recorder);
            let screen = context.input(|input| input.viewport().monitor_size).unwrap_or(WIDE_WINDOW);
            let size = context.viewport_rect().size().max(WIDE_WINDOW.min(screen));
            context.send_viewport_cmd(ViewportCommand::InnerSize(size));
        }
    }

    pub fn toggle_overlay(&mut self, recorder: &Recorder) {
        if self.overlay.take().is_none() {
            self.overlay = Some(Overlay::new(recorder, "hero"));
        }
    }

    /// Takes the right side of `ui`, if the panels are open.
    pub fn show_panels(&mut self, ui: &mut Ui) {
        self.has_keys = self.viewer.as_mut().is_some_and(|viewer| {
            let panel = Panel::right("debugger").frame(Default::default()).default_size(PANEL_WIDTH);
            let shown = panel.show(ui, |ui| viewer.ui(ui));
            let pointer = ui.input(|input| input.pointer.hover_pos());
            ui.ctx().text_edit_focused() || pointer.is_some_and(|at| shown.response.rect.contains(at))
        });
    }

    pub fn show_overlay(&self, ui: &Ui) {
        if let Some(overlay) = &self.overlay {
            overlay.show(ui.ctx(), ui.max_rect(), Align2::LEFT_TOP);
        }
    }
}
