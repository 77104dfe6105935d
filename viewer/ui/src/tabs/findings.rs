use egui::{Context, ScrollArea, Ui};
use statescope_analysis::expect::Standing;
use statescope_analysis::findings::{Finding, IncrementalFindings, Severity};

use crate::action::{Actions, SessionAction};
use crate::dialogs::Dialog;
use crate::panels::frame::why::show_links;
use crate::task::CachedQuery;
use crate::theme::{Palette, Tone};
use crate::view::View;
use crate::widgets::pill;
use crate::widgets::{arrows, bold, card, cross, link, muted, plain, section, text, toned};
use statescope_analysis::words::counted;

/// Past this many, the command line is the place to read them.
const MOST_LISTED: usize = 100;

/// What looks wrong with no set-up, and how the expectations fared.
#[derive(Default)]
pub struct FindingsTab(CachedQuery<(), Vec<Finding>, IncrementalFindings>);

impl FindingsTab {
    /// How many there are, once known. This starts the work, so the tab shows the count before it is opened.
    pub fn count(&mut self, ctx: &Context, view: &View<'_>) -> Option<usize> {
        self.0.get_incremental(ctx, view.run, (), |trace, (), finder| finder.findings(trace)).map(Vec::len)
    }

    pub fn show(&mut self, ui: &mut Ui, view: &View<'_>, out: &mut Actions) {
        ScrollArea::vertical().auto_shrink(false).show(ui, |ui| {
            section(ui, "What looks wrong");
            if let Some(findings) = self.0.answer_or_progress(ui, "Reading the trace") {
                if findings.is_empty() {
                    muted(ui, "Nothing: no loop, flapping, stuck machine, lost or unhandled event, dead rule or gap.");
                }
                for finding in findings.iter().take(MOST_LISTED) {
                    show_finding(ui, view, finding, out);
                }
                if findings.len() > MOST_LISTED {
                    muted(ui, "`statescope stats` lists the rest.");
                }
            }
            show_expectations(ui, view, out);
        });
    }
}

fn show_finding(ui: &mut Ui, view: &View<'_>, finding: &Finding, out: &mut Actions) {
    let tone = match finding.severity {
        Severity::Error => Tone::Bad,
        Severity::Warning => Tone::Warn,
        Severity::Note => Tone::Muted,
    };
    let response = card(ui, &format!("finding {}", finding.title), false, |ui| {
        ui.horizontal_wrapped(|ui| {
            pill(ui, finding.severity.word(), tone);
            text(ui, &arrows(&finding.title), bold(), Palette::of(ui).text);
            if finding.count > 1 {
                muted(ui, &counted(finding.count as usize, "time", "times"));
            }
        });
        plain(ui, &arrows(&finding.detail));
        if !finding.links.is_empty() {
            ui.horizontal_wrapped(|ui| show_links(ui, &finding.links, out));
        }
    });
    if response.clicked() {
        // One that comes from the chart alone has no frame, but any machine of that chart can show it.
        let lane = || view.run.overview.lanes().iter().find(|lane| lane.charts().any(|id| Some(id) == finding.chart));
        if let Some(action) =
            finding.links.first().map(SessionAction::from).or_else(|| Some(SessionAction::SelectMachine(lane()?.id)))
        {
            out.push(action);
            out.push(SessionAction::SelectState(finding.state));
        }
    }
    ui.add_space(2.0);
}

fn show_expectations(ui: &mut Ui, view: &View<'_>, out: &mut Actions) {
    section(ui, "Expectations");
    let results = &view.expected.results;
    if results.tallies.is_empty() {
        ui.horizontal_wrapped(|ui| {
            muted(ui, "None. Type one in the panel on the right, or");
            out.on(link(ui, "load a file"), Dialog::Expectations);
        });
    }
    let mut tallies: Vec<_> = results.tallies.iter().enumerate().collect();
    tallies.sort_by_key(|(_, tally)| tally.standing() == Standing::Passed);
    for &(index, tally) in tallies.iter().take(MOST_LISTED) {
        let tone = match tally.standing() {
            Standing::Passed => Tone::Good,
            Standing::Failed => Tone::Bad,
            Standing::Unseen | Standing::NeverApplied => Tone::Warn,
            Standing::Skipped => Tone::Muted,
        };
        ui.horizontal_wrapped(|ui| {
            pill(ui, tally.standing().word(), tone);
            plain(ui, &arrows(&tally.what));
            muted(ui, &tally.counts());
            match (&tally.mistake, &tally.hint) {
                (Some(mistake), _) => _ = toned(ui, &mistake.to_string(), Tone::Bad),
                (None, hint) => {
                    if let Some(hint) = hint {
                        muted(ui, &format!("({hint})"));
                    }
                }
            }
            for mismatch in results
                .mismatches
                .iter()
                .filter(|mismatch| mismatch.expectation == index)
                .take(Finding::LINKS.min(tally.failed))
            {
                out.on(
                    link(ui, &format!("{} (frame {})", mismatch.name, mismatch.frame)),
                    SessionAction::GoTo(mismatch.frame, mismatch.machine, mismatch.event),
                );
            }
            if let Some(typed) = view.expected.typed_position(index) {
                out.on(cross(ui, "Remove this expectation"), SessionAction::RemoveExpectation(typed));
            }
        });
    }
    if tallies.len() > MOST_LISTED {
        muted(ui, "`statescope check` lists the rest.");
    }
}
