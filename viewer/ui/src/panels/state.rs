//! The selected state: where its rules lead, with their guards' values at the end of the frame, and what leads to it.

use egui::{CollapsingHeader, Ui};
use statescope_analysis::report::{FrameReport, GuardReport};
use statescope_core::def::RuleDef;
use statescope_core::{Chart, Nanos, RuleId, StateId};

use super::what_if;
use crate::action::{Actions, SessionAction};
use crate::canvas::hover;
use crate::model::Cursor;
use crate::theme::{Palette, Tone};
use crate::view::{MarkedChart, View};
use crate::widgets::{body, bold, card, cross, link, mono, muted, plain, section, text, trailing};
use statescope_analysis::what_if::Setting;
use statescope_analysis::words::counted;
use statescope_picture::words::actions_suffix;

const MOST_RULES: usize = 100;

pub fn show(ui: &mut Ui, marked: MarkedChart<'_>, cursor: &Cursor, out: &mut Actions) {
    let Some(state) = cursor.state.filter(|&state| marked.has(state)) else { return };
    let (chart, palette) = (&**marked.chart, Palette::of(ui));
    section(ui, "Selected state");
    // A live chart may have grown past the one that the frame was read with.
    let report = marked.view.and_then(View::report).filter(|report| {
        report.chart().rules().len() == chart.rules().len() && state.index() < report.chart().states().len()
    });
    let elapsed = report.and_then(|report| {
        Some(report.machine.snapshot.memory.now() - report.machine.snapshot.get(chart, state)?.since)
    });
    card(ui, &format!("selected {}", chart.place(state)), false, |ui| {
        ui.horizontal_wrapped(|ui| {
            out.on(cross(ui, "Deselect the state"), SessionAction::SelectState(None));
            text(ui, chart.unique_name(state), bold(), palette.text);
            if report.is_some() {
                let activity = elapsed.map_or_else(|| "not active".to_owned(), |time| format!("active for {time}"));
                trailing(ui, &activity, body(), palette.muted);
            }
        });
        ui.horizontal_wrapped(|ui| {
            if let Some(parent) = chart.parent(state) {
                muted(ui, "in");
                out.on(link(ui, chart.state_name(parent)), SessionAction::SelectState(Some(parent)));
            }
            if let Some(before) = cursor.previous_state().filter(|&before| marked.has(before)) {
                out.on(
                    link(ui, &format!("Back to {}", chart.state_name(before))).on_hover_text("Backspace"),
                    SessionAction::Back,
                );
            }
        });
        for fact in hover::facts(chart, state) {
            muted(ui, &fact);
        }
        if let Some(lock) = report.and_then(|report| report.lock_now(state)) {
            ui.horizontal_wrapped(|ui| {
                muted(ui, "its lock");
                verdict(ui, &lock);
            });
        }

        if let Some(view) = marked.view {
            what_if::settings(ui, view, Setting::of_state(chart, state), out);
        }
        let rules = chart.rules_of(state);
        list(ui, rules, |ui, rule| {
            ui.horizontal_wrapped(|ui| {
                show_goal(ui, chart, rule, out);
                muted(ui, &chart.rule(rule).label());
                if let Some(report) = report {
                    show_rule_status(ui, report, rule, elapsed);
                }
            });
            if let actions @ [_, ..] = &chart.rule(rule).actions[..] {
                text(ui, actions_suffix(actions).trim_start(), mono(), palette.muted);
            }
            if let Some(view) = marked.view {
                what_if::settings(ui, view, Setting::of_rule(chart, rule), out);
            }
        });
        if rules.is_empty() {
            muted(ui, "It has no rules of its own.");
        }
        show_crossings(ui, marked, state, out);
        if let Some(view) = marked.view {
            ui.add_space(4.0);
            ui.horizontal_wrapped(|ui| {
                ui.spacing_mut().item_spacing.y = 4.0;
                ui.visuals_mut().widgets.inactive.weak_bg_fill = palette.panel;
                view.state_menu(ui, state, out);
            });
        }
    });
}

fn list(ui: &mut Ui, rules: &[RuleId], mut show: impl FnMut(&mut Ui, RuleId)) {
    for &rule in rules.iter().take(MOST_RULES) {
        ui.add_space(2.0);
        show(ui, rule);
    }
    if rules.len() > MOST_RULES {
        muted(ui, &format!("and {} more", rules.len() - MOST_RULES));
    }
}

fn show_goal(ui: &mut Ui, chart: &Chart, rule: RuleId, out: &mut Actions) {
    match (chart.rule_goal(rule), chart.rule(rule).targets.first()) {
        (Some(goal), Some(&target)) => out.on(link(ui, &format!("→ {goal}")), SessionAction::SelectState(Some(target))),
        (goal, _) => _ = plain(ui, goal.as_deref().unwrap_or("reacts")),
    }
}

/// How long a timer has to go, or whether a guard holds.
fn show_rule_status(ui: &mut Ui, report: &FrameReport, rule: RuleId, elapsed: Option<Nanos>) {
    match (report.chart().rule_timer(&report.machine.snapshot.memory, rule), elapsed) {
        (Some((_, delay)), Some(time)) if time < delay => {
            trailing(ui, &format!("due in {}", delay - time), body(), Palette::of(ui).muted);
        }
        _ => {
            if let Some(guard) = report.guard_now(rule) {
                verdict(ui, &guard);
            }
        }
    }
}

fn verdict(ui: &mut Ui, guard: &GuardReport) {
    let tone = guard.holds.map_or(Tone::Muted, |holds| if holds { Tone::Good } else { Tone::Bad });
    let font = if guard.holds == Some(true) { bold() } else { body() };
    trailing(ui, &guard.describe(), font, Palette::of(ui).tone(tone).0);
}

/// The rules of other states that cross this one's border: those of its descendants that leave it, and those that enter it.
fn show_crossings(ui: &mut Ui, MarkedChart { chart, view, .. }: MarkedChart<'_>, state: StateId, out: &mut Actions) {
    for (verb, enters) in [("Left from inside", false), ("Reached", true)] {
        let crosses = |&rule: &RuleId| {
            let RuleDef { source, targets, .. } = chart.rule(rule);
            let is_inside = |other: StateId| chart.contains(state, other);
            *source != state
                && is_inside(*source) != enters
                && targets.iter().any(|&target| is_inside(target) == enters)
        };
        let rules: Vec<RuleId> = chart.rules().filter(crosses).collect();
        if rules.is_empty() {
            continue;
        }
        ui.add_space(4.0);
        // Beside a running machine, the frame's events need the room.
        let header = CollapsingHeader::new(format!("{verb} by {}", counted(rules.len(), "rule", "rules")));
        header.id_salt((verb, view.is_none())).default_open(view.is_none()).show_unindented(ui, |ui| {
            list(ui, &rules, |ui, rule| {
                ui.horizontal_wrapped(|ui| {
                    let words = format!("{}{}", if enters { "← " } else { "" }, chart.rule_owner(rule));
                    out.on(link(ui, &words), SessionAction::SelectState(Some(chart.rule(rule).source)));
                    if !enters {
                        show_goal(ui, chart, rule, out);
                    }
                    muted(ui, &chart.rule(rule).label());
                });
            });
        });
    }
}
