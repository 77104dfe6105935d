//! The changes with which the machine would have reached a state. They take one row until they are wanted.

use std::ops::RangeInclusive;

use egui::{Align, Response, Ui};
use itertools::Itertools;
use statescope_analysis::chart_edit::RuleKey;
use statescope_analysis::expect::Mismatch;
use statescope_analysis::report::Trial;
use statescope_analysis::what_if::{Fix, fixes};
use statescope_analysis::why::{ReasonKind, Why};
use statescope_analysis::words::counted;
use statescope_core::{Chart, StateId};
use statescope_trace::{Frame, MachineId};

use crate::action::{Actions, EditAction, SessionAction, Tab};
use crate::task::CachedQuery;
use crate::theme::{Palette, Tone};
use crate::view::View;
use crate::widgets::{arrows, body, bold, card, link, muted, paint_in, pill, row, text, toned};

/// A state that the selected machine should be in at the end of one of some frames.
pub struct Goal<'a> {
    pub frames: RangeInclusive<Frame>,
    pub state: StateId,
    /// Whether the machine is known to miss it.
    pub is_missed: bool,
    /// The explanation, once there is one.
    pub why: Option<&'a Why>,
}

#[derive(Default)]
pub struct FixesPanel {
    search: CachedQuery<(MachineId, RangeInclusive<Frame>, StateId), Vec<Fix>>,
    is_open: bool,
}

impl FixesPanel {
    /// Returns whether it shows fixes that can be tried.
    pub fn show(&mut self, ui: &mut Ui, view: &View<'_>, goal: &Goal<'_>, out: &mut Actions) -> bool {
        if !view.can_replay() {
            let is_format_1 = view.report().is_some_and(|report| report.machine.engine.is_native());
            if is_format_1 && goal.is_missed && heading(ui, "No fix can be tried", &mut self.is_open) {
                muted(ui, "This trace is in format 1, which lacks the game's inputs. Record it again.");
            }
            return false;
        }
        let (name, question) = (view.lane.name.clone(), (view.lane.id, goal.frames.clone(), goal.state));
        self.search.get(ui.ctx(), view.run, question, move |trace, (machine, frames, state)| {
            fixes(trace, (machine, &name), frames, state)
        });
        let Some(fixes) = self.search.answer_or_progress(ui, "Looking for a fix") else { return false };
        if fixes.is_empty() {
            if goal.is_missed && heading(ui, "No fix was found", &mut self.is_open) {
                show_no_fix(ui, view, goal, out);
            }
            return false;
        }
        let title = format!("{} would have worked", counted(fixes.len(), "change", "changes"));
        if !heading(ui, &title, &mut self.is_open) {
            return false;
        }
        if goal.why.is_some_and(|why| why.reasons.iter().any(|reason| reason.cause == ReasonKind::Undelivered)) {
            toned(ui, "None of them delivers the missing event. They only make up for it.", Tone::Warn);
        }
        for fix in fixes {
            show_fix(ui, view, fix, out);
        }
        true
    }
}

/// For a wrong route, which the search does not mend: opens the editor on the rule that took the event.
pub fn offer_rule_edit(ui: &mut Ui, view: &View<'_>, mismatch: &Mismatch, out: &mut Actions) {
    let events = view.report().filter(|_| view.can_tune()).map_or(&[][..], |report| &report.events);
    let Some(event) = events.iter().find(|event| Some(event.id) == mismatch.event) else { return };
    let Some(taken) = event.tried.iter().find(|tried| tried.result == Trial::Taken) else { return };
    let keys = RuleKey::all_of(view.chart, view.chart.rule(taken.rule).source);
    if let Some((key, _)) = keys.into_iter().find(|(_, rule)| *rule == taken.rule)
        && offer(ui, &format!("Try changing the rule that took {}", event.name), "Edit").clicked()
    {
        out.push(SessionAction::ShowTab(Tab::Edit));
        out.push(EditAction::SelectRule(key));
    }
}

/// A row that opens and closes what follows. Returns whether that is open.
fn heading(ui: &mut Ui, title: &str, is_open: &mut bool) -> bool {
    *is_open ^= offer(ui, title, if *is_open { "Hide" } else { "Show" }).clicked();
    *is_open
}

fn offer(ui: &mut Ui, title: &str, verb: &str) -> Response {
    ui.add_space(6.0);
    let ((response, mut room), palette) = (row(ui, title, true), Palette::of(ui));
    paint_in(ui.painter(), &mut room, Align::Max, verb, body(), palette.accent);
    paint_in(ui.painter(), &mut room, Align::Min, title, bold(), palette.text);
    response
}

fn show_fix(ui: &mut Ui, view: &View<'_>, fix: &Fix, out: &mut Actions) {
    let edit = view.what_if.edit();
    let is_tried = edit.is_of(view.chart) && edit.changes == fix.changes;
    let response = card(ui, &format!("try {}", fix.title()), is_tried, |ui| {
        text(ui, &arrows(&fix.title()), bold(), Palette::of(ui).text);
        muted(ui, &fix.detail());
        ui.add_space(2.0);
        if is_tried {
            pill(ui, "Trying", Tone::Accent);
        } else {
            out.on(
                ui.add(egui::Button::new("Try").small().fill(Palette::of(ui).panel)),
                SessionAction::TryChanges(fix.changes.clone()),
            );
        }
    });
    out.on(response, SessionAction::TryChanges(fix.changes.clone()));
    ui.add_space(2.0);
}

fn show_no_fix(ui: &mut Ui, view: &View<'_>, goal: &Goal<'_>, out: &mut Actions) {
    if let Some(names) = goal.why.and_then(|why| code_in_false_guard(view.chart, why)) {
        let words = format!("The guard calls the game's code: {names}. Only a new recording can prove a change there.");
        toned(ui, &words, Tone::Warn);
    }
    muted(ui, "The search tries numbers, priorities and deep history. It adds and removes no rule.");
    out.on(link(ui, "Try an edit of your own"), SessionAction::ShowTab(Tab::Edit));
}

/// The names of the guards in code that are part of the first reason's guard.
fn code_in_false_guard(chart: &Chart, why: &Why) -> Option<String> {
    let reason = why.reasons.first().filter(|reason| reason.cause == ReasonKind::GuardFalse)?;
    let guard = chart.guard(reason.rule.filter(|rule| rule.index() < chart.rules().len())?)?;
    let names = guard.guards().filter_map(|name| chart.symbol_text(name)).unique().map(|name| format!("`{name}`"));
    Some(names.format(", ").to_string()).filter(|names| !names.is_empty())
}
