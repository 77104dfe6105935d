//! Why the machine is, or is not, in a state.

use egui::Ui;
use statescope_analysis::Link;
use statescope_analysis::expect::Mismatch;
use statescope_analysis::why::{self, Reason, Why};
use statescope_core::{EventId, StateId};
use statescope_trace::{Frame, MachineId};

use super::events::{MOST_SHOWN, show_rest};
use crate::action::{Actions, SessionAction};
use crate::task::CachedQuery;
use crate::theme::{Palette, Tone};
use crate::view::View;
use crate::widgets::pill;
use crate::widgets::{arrows, bold, card, cross, link, muted, plain, section, text};

/// The answer to the user's own question. It stays while they follow its links.
#[derive(Default)]
pub struct WhyPanel(CachedQuery<(MachineId, Frame, StateId), Why>);

impl WhyPanel {
    pub fn show(&mut self, ui: &mut Ui, view: &View<'_>, out: &mut Actions) {
        let Some((state, frame)) = view.cursor.why else { return };
        self.0.get(ui.ctx(), view.run, (view.lane.id, frame, state), |trace, (machine, frame, state)| {
            why::why(trace, machine, frame, state)
        });
        section(ui, "Why");
        card(ui, "why", false, |ui| {
            ui.horizontal_wrapped(|ui| {
                out.on(cross(ui, "Close the answer"), SessionAction::Why(None));
                muted(ui, &format!("{} in", view.chart.place(state)));
                out.on(link(ui, &format!("frame {frame}")), SessionAction::Seek(frame));
            });
            if let Some(why) = self.0.answer_or_progress(ui, "Looking for the cause") {
                text(ui, &arrows(&why.headline), bold(), Palette::of(ui).text);
                for reason in why.reasons.iter().take(MOST_SHOWN) {
                    show_reason(ui, why, reason, out);
                }
                show_rest(ui, why.reasons.len());
            }
        });
    }
}

/// The explanation of the frame's first mismatch, which is shown without being asked for.
#[derive(Default)]
pub struct MismatchWhyPanel(CachedQuery<(String, MachineId, Frame, Option<EventId>), Why>);

impl MismatchWhyPanel {
    pub fn show_mismatch(&mut self, ui: &mut Ui, view: &View<'_>, mismatch: &Mismatch, out: &mut Actions) {
        let (question, asked) =
            ((mismatch.what.clone(), mismatch.machine, mismatch.frame, mismatch.event), mismatch.clone());
        self.0.get(ui.ctx(), view.run, question, move |trace, _| why::mismatch(trace, &asked));
        if let Some(why) = self.0.answer_or_progress(ui, "Looking for the cause") {
            plain(ui, &arrows(&why.headline));
            ui.horizontal_wrapped(|ui| {
                if let Some(reason) = why.reasons.first() {
                    show_links(ui, &reason.links, out);
                }
                if mismatch.wanted.is_some() {
                    out.on(link(ui, "Every way there"), SessionAction::Why(mismatch.wanted));
                }
            });
        }
    }
}

fn show_reason(ui: &mut Ui, why: &Why, reason: &Reason, out: &mut Actions) {
    ui.add_space(6.0);
    ui.horizontal_wrapped(|ui| {
        pill(ui, reason.cause.label(), Tone::Accent);
        muted(ui, &arrows(&reason.title));
    });
    if !why.headline.contains(&reason.text) {
        plain(ui, &arrows(&reason.text));
    }
    if !reason.links.is_empty() {
        ui.horizontal_wrapped(|ui| show_links(ui, &reason.links, out));
    }
}

/// In a wrapping line: each link, with its frame.
pub fn show_links(ui: &mut Ui, links: &[Link], out: &mut Actions) {
    for place in links {
        out.on(link(ui, &format!("{} (frame {})", place.label, place.frame)), SessionAction::from(place));
    }
}
