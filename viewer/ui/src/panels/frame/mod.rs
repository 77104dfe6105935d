//! The right-hand panel: all about the selected machine in the selected frame.

mod arbitration;
mod breakpoints;
mod causes;
mod control;
pub mod events;
mod expectations;
mod memory;
mod reload;
mod ticks;
pub mod why;

use egui::{Response, ScrollArea, Ui, UiBuilder};
use statescope_analysis::expect::Compared;
use statescope_analysis::missing_detail;
use statescope_trace::Engine;

use super::state;
use super::what_if::{ChangesPanel, FixesPanel, Goal, offer_rule_edit};
use crate::action::{Actions, SessionAction};
use crate::task::CachedQuery;
use crate::theme::Tone;
use crate::view::View;
use crate::widgets::{banner, link, muted, plain, section, toned};

/// What the panel keeps between UI frames, which is mostly text being typed.
#[derive(Default)]
pub struct FramePanel {
    pub control: control::ControlPanel,
    expectations: expectations::ExpectationsPanel,
    breakpoints: breakpoints::BreakpointsPanel,
    why: why::WhyPanel,
    reload: reload::ReloadBanner,
    fixes: FixesPanel,
    changes: ChangesPanel,
    missing: CachedQuery<(), Option<String>>,
}

impl FramePanel {
    pub fn show(&mut self, ui: &mut Ui, view: &View<'_>, out: &mut Actions) {
        ScrollArea::vertical().auto_shrink(false).show(ui, |ui| {
            ui.set_max_width(ui.available_width() - 10.0);
            let panel_id = ui.id();
            self.control.show(ui, view, out);
            // What comes and goes here must not change the ids of what follows, or a drag would end.
            let lists_fixes = ui.scope(|ui| {
                self.expectations.why.show_lost_events(ui, view, out);
                self.show_fixes(ui, view, out)
            });
            close_gap_if_empty(ui, &lists_fixes.response);
            // What an edit changes comes right after the place where it is likely to be made.
            let mut changes = |ui: &mut Ui, out: &mut Actions, is_here: bool| {
                let id = panel_id.with(("changes", is_here));
                let part =
                    ui.scope_builder(UiBuilder::new().id(id), |ui| is_here.then(|| self.changes.show(ui, view, out)));
                close_gap_if_empty(ui, &part.response);
            };
            changes(ui, out, lists_fixes.inner);
            self.why.show(ui, view, out);
            state::show(ui, view.marked(), view.cursor, out);
            changes(ui, out, !lists_fixes.inner);
            match view.report() {
                Some(report) => {
                    if report.machine.engine == Engine::Inferred {
                        ui.add_space(8.0);
                        banner(ui, Tone::Muted, |ui| {
                            _ = muted(
                                ui,
                                "Rules and guards are inferred from the chart and from what the game reports.",
                            )
                        });
                    }
                    for remark in &report.remarks {
                        ui.add_space(4.0);
                        banner(ui, Tone::Warn, |ui| _ = toned(ui, remark, Tone::Warn));
                    }
                    self.reload.show(ui, view);
                    ticks::show(ui, view, out);
                    // With no event, the mismatch is what there is to see.
                    let leads = report.events.is_empty() && !view.mismatches.is_empty();
                    let mut expectations = |ui: &mut Ui, out: &mut Actions| {
                        ui.scope_builder(UiBuilder::new().id(panel_id.with("expectations")), |ui| {
                            self.expectations.show(ui, view, out)
                        });
                    };
                    if leads {
                        expectations(ui, out);
                    }
                    events::show(ui, view, report, out);
                    arbitration::show(ui, report);
                    if !leads {
                        expectations(ui, out);
                    }
                    memory::show(ui, report);
                }
                None => absent(ui, view, out),
            }
            self.breakpoints.show(ui, view, out);
            if view.report().is_some_and(|report| !report.machine.engine.is_native()) {
                self.show_missing(ui, view);
            }
            ui.add_space(10.0);
        });
    }

    /// For the state that the user asked about, or else for the frame's first mismatch. Returns whether it lists any.
    fn show_fixes(&mut self, ui: &mut Ui, view: &View<'_>, out: &mut Actions) -> bool {
        let asked = view.cursor.why.filter(|(machine, ..)| *machine == view.lane.id).map(|(_, frame, state)| {
            let why = self.why.answer(view);
            Goal { frames: frame..=frame, state, is_missed: why.is_some_and(|why| why.active == Some(false)), why }
        });
        let of_mismatch = || {
            let mut paths = view.mismatches.iter().filter(|mismatch| mismatch.compared == Compared::Path);
            paths.find_map(|mismatch| {
                let (frames, why) = (mismatch.frame..=mismatch.deadline, self.expectations.why.answer(mismatch));
                Some(Goal { frames, state: mismatch.wanted?, is_missed: true, why })
            })
        };
        let goal = asked.or_else(of_mismatch).filter(|goal| view.lane.chart_at(*goal.frames.end()) == view.chart_id());
        if let Some(goal) = goal {
            return self.fixes.show(ui, view, &goal, out);
        }
        if let Some(mismatch) = view.mismatches.iter().find(|mismatch| mismatch.compared == Compared::Route) {
            offer_rule_edit(ui, view, mismatch, out);
        }
        false
    }

    /// Says what a trace from another engine could show if it had more kinds of line.
    fn show_missing(&mut self, ui: &mut Ui, view: &View<'_>) {
        if let Some(Some(missing)) = self.missing.get(ui.ctx(), view.run, (), |trace, ()| missing_detail(trace)) {
            section(ui, "To see more");
            muted(ui, missing);
        }
    }
}

/// A scope is followed by spacing even if nothing is in it.
fn close_gap_if_empty(ui: &mut Ui, scope: &Response) {
    if scope.rect.height() <= 0.0 {
        ui.add_space(-ui.spacing().item_spacing.y);
    }
}

fn absent(ui: &mut Ui, view: &View<'_>, out: &mut Actions) {
    let (lane, frame) = (view.lane, view.cursor.frame);
    section(ui, "This frame");
    let (why, go) = match lane.gone.filter(|&gone| gone < frame) {
        _ if view.run.is_not_yet_created(lane, frame) => {
            (format!("{} has not been created yet.", lane.name), Some(lane.born))
        }
        Some(gone) => (format!("{} was destroyed.", lane.name), Some(gone)),
        None => {
            let later = &lane.changes[lane.change_at(frame).map_or(0, |index| index + 1)..];
            let known = later.iter().find(|change| view.run.overview.states(**change).is_some());
            let unseen = view.run.overview.coverage.hiding(lane.id, frame);
            let cause = unseen.map(|unseen| format!(": {}", unseen.cause.describe())).unwrap_or_default();
            (
                format!("The trace has a gap, so the state of {} is unknown here{cause}.", lane.name),
                known.map(|change| change.frame),
            )
        }
    };
    plain(ui, &why);
    if let Some(frame) = go {
        out.on(link(ui, &format!("Go to frame {frame}")), SessionAction::Seek(frame));
    }
}
