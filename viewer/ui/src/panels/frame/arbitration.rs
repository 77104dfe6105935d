//! Which transition won, why the others lost, and what the chain did.

use egui::Ui;
use statescope_analysis::report::{Candidate, FrameReport, Trial, Verdict};
use statescope_core::def::Trigger;
use statescope_core::{Chart, RuleId};
use statescope_trace::Engine;

use super::events::{MOST_SHOWN, show_rest};
use crate::theme::{Palette, Tone};
use crate::widgets::{arrows, body, bold, cell, mono, muted, section, small, text, trailing, trailing_pill};

const RULE_WIDTH: f32 = 112.0;

/// `Alive → Hit`, or the owner alone for a reaction.
fn arrow(owner: &str, goal: Option<String>) -> String {
    goal.map_or_else(|| format!("{owner} reacts"), |goal| format!("{owner} → {goal}"))
}

fn rule_arrow(chart: &Chart, rule: RuleId) -> String {
    arrow(chart.rule_owner(rule), chart.rule_goal(rule))
}

pub fn show(ui: &mut Ui, report: &FrameReport) {
    section(ui, "Arbitration");
    // The guards that stayed false are listed once, under the last call.
    let ticks =
        report.ticks.iter().enumerate().filter(|(index, tick)| tick.is_eventful() || index + 1 == report.ticks.len());
    for (index, tick) in ticks.take(MOST_SHOWN) {
        text(ui, &format!("Call {}: {}", index + 1, tick.call), bold(), Palette::of(ui).muted);
        show_steps(ui, &tick.report);
        ui.add_space(4.0);
    }
    if report.ticks.is_empty() {
        show_steps(ui, report);
    }
    let has_guard = |candidate: &Candidate| candidate.guard.is_some();
    if report.machine.engine.is_native() && (!report.passed_over.is_empty() || report.candidates.iter().any(has_guard))
    {
        text(ui, "Guards' values are derived from the recorded variables.", small(), Palette::of(ui).muted);
    }
}

fn show_steps(ui: &mut Ui, report: &FrameReport) {
    let (chart, palette) = (report.chart(), Palette::of(ui));
    if report.candidates.is_empty() {
        muted(
            ui,
            match (report.machine.engine, report.steps) {
                (Engine::Native, 0) if report.is_unfinished => "The trace ends before any step of this frame.",
                (Engine::Native, 0) => "The machine took no step in this frame.",
                (Engine::Native, _) => "No rule was a candidate.",
                _ => "No candidates were recorded.",
            },
        );
    }
    for candidate in report.candidates.iter().take(MOST_SHOWN) {
        show_candidate(ui, chart, candidate);
    }
    show_rest(ui, report.candidates.len());

    for tried in report.passed_over.iter().take(MOST_SHOWN) {
        let polled = chart.rule(tried.rule).trigger == Trigger::When;
        let line = ui.horizontal_wrapped(|ui| {
            cell(ui, &rule_arrow(chart, tried.rule), body(), palette.muted, RULE_WIDTH);
            text(ui, &chart.rule(tried.rule).label(), if polled { mono() } else { body() }, palette.muted);
            let colour = if tried.result == Trial::Refused { palette.bad } else { palette.muted };
            trailing(ui, &tried.describe(chart), body(), colour);
        });
        line.response.on_hover_text("This rule gave no candidate.");
    }
    show_rest(ui, report.passed_over.len());

    if !report.chain.is_empty() {
        ui.add_space(4.0);
        let links: Vec<String> = report.chain.iter().take(MOST_SHOWN).map(|effect| effect.describe(report)).collect();
        text(ui, &links.join(", "), mono(), palette.text);
        show_rest(ui, report.chain.len());
    }
}

fn show_candidate(ui: &mut Ui, chart: &Chart, candidate: &Candidate) {
    let palette = Palette::of(ui);
    let mut details: Vec<String> =
        candidate.guard.iter().filter(|_| candidate.event.is_none()).map(|guard| guard.values()).collect();
    let (verdict, tone) = match &candidate.verdict {
        Some(Verdict::Won) => ("won".to_owned(), Tone::Good),
        Some(Verdict::Lost { reason, to, .. }) => {
            details.extend(to.as_ref().map(|to| format!("lost to {}", arrows(to))));
            (format!("lost: {reason}"), Tone::Warn)
        }
        None => ("may have won".to_owned(), Tone::Muted),
    };
    ui.horizontal_wrapped(|ui| {
        cell(
            ui,
            &arrow(candidate.owner(chart), candidate.goal(chart)),
            if candidate.won() { bold() } else { body() },
            palette.text,
            RULE_WIDTH,
        );
        muted(ui, &candidate.trigger(chart));
        trailing_pill(ui, &verdict, tone);
    });
    details.retain(|detail| !detail.is_empty());
    if !details.is_empty() {
        ui.add_space(-4.0);
        ui.horizontal_wrapped(|ui| trailing(ui, &details.join("; "), small(), palette.muted));
    }
}
