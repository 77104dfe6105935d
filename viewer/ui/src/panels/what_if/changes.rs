//! The moments that an edit changes, the expectations that it fixes or breaks, and how sure that is.

use egui::Ui;
use statescope_analysis::what_if::MachineChanges;
use statescope_analysis::words::counted;

use super::sweep::SweepPlot;
use crate::action::{Actions, SessionAction};
use crate::model::WhatIfResult;
use crate::theme::Tone;
use crate::view::View;
use crate::widgets::{arrows, link, muted, plain, section, toned};

const MOST_SHOWN: usize = 12;

#[derive(Default)]
pub struct ChangesPanel {
    sweep: SweepPlot,
}

impl ChangesPanel {
    pub fn show(&mut self, ui: &mut Ui, view: &View<'_>, out: &mut Actions) {
        if view.what_if.edit().is_empty() {
            return;
        }
        section(
            ui,
            if view.what_if.is_working() { "What this edit changes (updating)" } else { "What this edit changes" },
        );
        match &view.what_if.result {
            None => _ = muted(ui, "Running the recording again…"),
            Some(Err(why)) => _ = toned(ui, why, Tone::Bad),
            Some(Ok(result)) if result.is_preview => {
                muted(ui, "So far, for this machine in the frames in view:");
                show_moments(ui, view, result, out);
            }
            Some(Ok(result)) => {
                show_expectations(ui, result, out);
                show_moments(ui, view, result, out);
                show_certainty(ui, &result.machines, out);
                self.sweep.show(ui, view, out);
            }
        }
    }
}

fn show_expectations(ui: &mut Ui, result: &WhatIfResult, out: &mut Actions) {
    for (list, verb, tone) in
        [(&result.fixed, "fixes the mismatch", Tone::Good), (&result.broken, "breaks an expectation", Tone::Bad)]
    {
        for mismatch in list.iter().take(MOST_SHOWN) {
            ui.horizontal_wrapped(|ui| {
                toned(ui, verb, tone).on_hover_ui(|ui| _ = muted(ui, &arrows(&mismatch.what)));
                out.on(
                    link(ui, &format!("of {} in frame {}", mismatch.name, mismatch.frame)),
                    SessionAction::GoTo(mismatch.frame, mismatch.machine, None),
                );
            });
        }
        if list.len() > MOST_SHOWN {
            muted(ui, &format!("and {} more", list.len() - MOST_SHOWN));
        }
    }
}

fn show_moments(
    ui: &mut Ui,
    view: &View<'_>,
    WhatIfResult { machines, is_preview, .. }: &WhatIfResult,
    out: &mut Actions,
) {
    let mut moments: Vec<_> =
        machines.iter().flat_map(|machine| machine.moments.iter().map(move |moment| (machine, moment))).collect();
    moments.sort_by_key(|(_, moment)| moment.frame);
    // Those around the cursor.
    let next = moments.partition_point(|(_, moment)| moment.last < view.cursor.frame);
    let first = next.saturating_sub(MOST_SHOWN / 2).min(moments.len().saturating_sub(MOST_SHOWN));
    let leaves =
        |paths: &[String]| paths.iter().filter_map(|path| path.rsplit('/').next()).collect::<Vec<_>>().join(", ");
    for (machine, moment) in moments.iter().skip(first).take(MOST_SHOWN) {
        ui.horizontal_wrapped(|ui| {
            out.on(link(ui, &moment.frame.to_string()), SessionAction::GoTo(moment.frame, machine.id, None));
            muted(ui, &machine.name);
            let words = if moment.was == moment.now {
                moment.detail.clone()
            } else {
                format!("{} → {}", leaves(&moment.was), leaves(&moment.now))
            };
            plain(ui, &words).on_hover_ui(|ui| _ = muted(ui, &moment.detail));
            if !moment.is_exact {
                toned(ui, "unless its code does otherwise", Tone::Warn);
            }
        });
    }
    match moments.len() {
        0 if !is_preview && machines.iter().all(MachineChanges::is_same) => _ = muted(ui, "Nothing in this recording."),
        count if count > MOST_SHOWN => {
            _ = muted(ui, &format!("{} in all; these are around the cursor.", counted(count, "moment", "moments")))
        }
        _ => {}
    }
}

fn show_certainty(ui: &mut Ui, machines: &[MachineChanges], out: &mut Actions) {
    let questions =
        machines.iter().flat_map(|machine| machine.questions.iter().map(move |question| (machine, question)));
    for (machine, question) in questions.take(MOST_SHOWN) {
        toned(ui, &format!("{}: {}.", machine.name, question.describe()), Tone::Warn);
        if let Some(guard) = &question.guard {
            ui.horizontal_wrapped(|ui| {
                for holds in [true, false] {
                    out.on(
                        ui.selectable_label(question.assumed == Some(holds), format!("Assume {holds}")),
                        SessionAction::Assume(guard.clone(), holds),
                    );
                }
            });
        }
    }
    let unseen = |machine: &MachineChanges| {
        machine.unseen_from.map(|frame| format!("{} has no records from frame {frame}.", machine.name))
    };
    let refused =
        |machine: &MachineChanges| machine.refusal.map(|why| format!("{} cannot run again: {why}.", machine.name));
    for words in machines.iter().filter_map(|machine| refused(machine).or_else(|| unseen(machine))).take(MOST_SHOWN) {
        toned(ui, &words, Tone::Warn);
    }
    ui.add_space(4.0);
    muted(
        ui,
        "Exact up to each change, and in its frame. After it the game would have reacted, so hatched frames use inputs that might have differed.",
    );
    if machines.iter().any(|machine| machine.assumes_from.is_some()) {
        muted(ui, MachineChanges::ASSUMPTION);
    }
}
