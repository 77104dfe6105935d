//! The strip under the top bar for warnings and for files that were saved.

use egui::{Align, Frame, Layout, Margin, Panel, ScrollArea, Ui};

use crate::action::{Actions, SessionAction};
use crate::theme::{Palette, Tone};
use crate::widgets::{banner, cross, toned};

/// Returns whether the user dismissed them.
pub fn show<'a>(ui: &mut Ui, notices: impl Iterator<Item = &'a String>, done: Option<&str>, out: &mut Actions) -> bool {
    let notices: Vec<(&str, Tone)> = done
        .map(|done| (done, Tone::Good))
        .into_iter()
        .chain(notices.map(|notice| (notice.as_str(), Tone::Warn)))
        .collect();
    let Some(&(_, tone)) = notices.last() else { return false };
    let mut dismissed = false;
    Panel::top(ui.id().with("notices"))
        .frame(Frame::new().fill(Palette::of(ui).panel).inner_margin(Margin::symmetric(8, 4)))
        .show(ui, |ui| {
            banner(ui, tone, |ui| {
                ui.with_layout(Layout::right_to_left(Align::Min), |ui| {
                    dismissed = cross(ui, "Dismiss").clicked();
                    ui.vertical(|ui| {
                        ScrollArea::vertical()
                            .max_height(76.0)
                            .min_scrolled_height(76.0)
                            .auto_shrink([false, true])
                            .show(ui, |ui| {
                                for &(notice, tone) in &notices {
                                    toned(ui, notice, tone);
                                }
                            });
                    });
                });
            });
        });
    if dismissed {
        out.push(SessionAction::Dismiss);
    }
    dismissed
}
