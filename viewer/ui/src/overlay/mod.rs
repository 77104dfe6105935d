//! A small display of one machine, for a playtest build.

mod tracker;

use std::sync::Arc;

use egui::mutex::Mutex;
use egui::{Align2, Area, Context, Frame, Grid, Id, Label, Rect, RichText, Ui, Vec2, vec2};
use statescope_picture::printable;
use statescope_recorder::Recorder;
use statescope_recorder::live::Access;

use self::tracker::{MachineStatus, Summary};

const MARGIN: f32 = 8.0;

/// Shows a machine's active states and its last transitions, in the host's own style. It cannot change the game.
///
/// A thread follows the recorder for as long as the overlay exists, so a UI frame replays nothing.
pub struct Overlay {
    machine: String,
    summary: Arc<Mutex<Summary>>,
}

impl Overlay {
    /// Follows the machine with this name, which need not exist yet. Of several, it is the newest.
    pub fn new(recorder: &Recorder, machine: impl Into<String>) -> Self {
        let machine = machine.into();
        Self { summary: tracker::spawn(recorder.link(Access::Watch), machine.clone()), machine }
    }

    /// Floats it in a corner of `area`, such as `ctx.content_rect()`. Clicks go through to what is behind.
    pub fn show(&self, ctx: &Context, area: Rect, corner: Align2) {
        let floating = Area::new(Id::new(("statescope-overlay", &self.machine))).interactable(false);
        floating.constrain_to(area.shrink(MARGIN)).anchor(corner, Vec2::ZERO).show(ctx, |ui| {
            Frame::popup(ui.style()).multiply_with_opacity(0.9).show(ui, |ui| self.ui(ui));
        });
    }

    /// Draws it in `ui`.
    pub fn ui(&self, ui: &mut Ui) {
        let mut summary = self.summary.lock();
        summary.repaint = Some(ui.ctx().clone());
        let Summary { status, transitions, .. } = summary.clone();
        drop(summary);

        let label = |ui: &mut Ui, text: RichText| _ = ui.add(Label::new(text).extend().selectable(false));
        let text = |text: &str| RichText::new(printable(text));
        label(ui, text(&self.machine).strong());
        match status {
            MachineStatus::Active(paths) => {
                for path in paths {
                    label(ui, text(&path).monospace().strong());
                }
            }
            MachineStatus::Inactive(why) => label(ui, text(&why).color(ui.visuals().warn_fg_color)),
        }
        Grid::new(("statescope-transitions", &self.machine)).min_col_width(0.0).spacing(vec2(12.0, 0.0)).show(
            ui,
            |ui| {
                for row in &transitions {
                    label(ui, text(&row.frame.to_string()).monospace());
                    label(ui, text(&row.change).monospace());
                    label(ui, text(&row.cause));
                    ui.end_row();
                }
            },
        );
    }
}
