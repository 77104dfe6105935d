//! Who wrote a variable or sent an event, and why, through any machine.

use egui::Ui;
use statescope_analysis::why::{CauseChain, Depth};

use crate::action::{Actions, SessionAction};
use crate::theme::Palette;
use crate::widgets::{arrows, body, link, section, text};

const FRAME_WIDTH: f32 = 38.0;
const INDENT: f32 = 9.0;
const DEEPEST_INDENT: usize = 6;

/// Shows chains, and raises `depth` if the user asks for more of them.
pub fn show(ui: &mut Ui, chains: &[CauseChain], depth: &mut Depth, out: &mut Actions) {
    let palette = Palette::of(ui);
    for chain in chains {
        section(ui, &chain.title);
        for cause in &chain.causes {
            ui.horizontal_top(|ui| {
                let frame =
                    ui.link(cause.frame.to_string()).on_hover_text(format!("Go to {} in this frame", cause.name));
                ui.add_space(
                    (FRAME_WIDTH - frame.rect.width()).max(0.0) + INDENT * cause.depth.min(DEEPEST_INDENT) as f32 - 8.0,
                );
                out.on(frame, SessionAction::GoTo(cause.frame, cause.machine, cause.event));
                ui.vertical(|ui| {
                    text(ui, &arrows(&cause.text), body(), if cause.depth == 0 { palette.text } else { palette.muted })
                });
            });
        }
        if chain.has_more && link(ui, "Follow it further back").clicked() {
            depth.0 = depth.0.saturating_add(1);
        }
    }
}
