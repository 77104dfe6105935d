//! The expected path or route beside the actual one.

use egui::{Align, Sense, Ui, WidgetInfo, WidgetType, vec2};
use statescope_analysis::MachineFilter;
use statescope_analysis::expect::{Compared, Expectation, Level, Match, align, align_path};
use statescope_core::{Chart, Problem, StateId};

use super::why::MismatchWhyPanel;
use crate::action::{Actions, SessionAction};
use crate::theme::{Palette, Tone};
use crate::view::View;
use crate::widgets::{
    ROW_HEIGHT, arrows, banner, body, bold, cross, entered, field, muted, paint_in, section, small, toned,
};

/// Expected against actual in this frame, and a line to type an expectation in.
#[derive(Default)]
pub struct ExpectationsPanel {
    typed: String,
    /// Whether what is typed is the selected event's route, and not the active path.
    of_route: bool,
    problem: Option<Problem>,
    pub why: MismatchWhyPanel,
}

impl ExpectationsPanel {
    pub fn show(&mut self, ui: &mut Ui, view: &View<'_>, out: &mut Actions) {
        section(ui, "Expected and actual");
        let title = |ui: &mut Ui, out: &mut Actions, tally: usize, words: &str| {
            ui.horizontal_wrapped(|ui| {
                if let Some(typed) = view.expected.typed_position(tally) {
                    out.on(cross(ui, "Remove this expectation"), SessionAction::RemoveExpectation(typed));
                }
                muted(ui, &arrows(words));
            });
        };
        for (index, mismatch) in view.mismatches.iter().enumerate().take(8) {
            title(ui, out, mismatch.expectation, &mismatch.what);
            match &mismatch.condition {
                Some((condition, _)) => banner(ui, Tone::Bad, |ui| _ = toned(ui, &condition.describe(), Tone::Bad)),
                None => show_levels(ui, &mismatch.chart, &mismatch.levels, mismatch.compared),
            }
            if index == 0 {
                // In a scope, so that what follows keeps its ids, and a click on it counts, when the answer comes.
                ui.scope(|ui| self.why.show_mismatch(ui, view, mismatch, out));
            }
            ui.add_space(6.0);
        }
        for (tally, expectation) in
            view.expected.all().enumerate().filter(|(_, each)| each.frame == Some(view.cursor.frame))
        {
            if view.mismatches.iter().all(|mismatch| mismatch.expectation != tally)
                && let Some((levels, compared)) = met(view, expectation)
            {
                title(ui, out, tally, &expectation.to_string());
                show_levels(ui, view.chart, &levels, compared);
                ui.add_space(6.0);
            }
        }
        self.type_in(ui, view, out);
    }

    fn type_in(&mut self, ui: &mut Ui, view: &View<'_>, out: &mut Actions) {
        let event = view.report().zip(view.event).map(|(report, index)| &report.events[index].name);
        self.of_route &= event.is_some();
        ui.horizontal(|ui| {
            ui.spacing_mut().item_spacing.x = 4.0;
            ui.selectable_value(&mut self.of_route, false, "Path");
            ui.add_enabled_ui(event.is_some(), |ui| {
                ui.selectable_value(&mut self.of_route, true, "Route")
                    .on_disabled_hover_text("This frame has no event.")
            });
            let hint = if self.of_route {
                "Type the route that you expected: A, B"
            } else {
                "Type the state that you expected"
            };
            let response = field(ui, &mut self.typed, hint, f32::INFINITY);
            if response.changed() {
                self.problem = None;
            }
            if entered(&response) && !self.typed.trim().is_empty() {
                match parse(&self.typed, view, event.filter(|_| self.of_route)) {
                    Ok(expectation) => {
                        out.push(SessionAction::AddExpectation(Box::new(expectation)));
                        self.typed.clear();
                    }
                    Err(problem) => {
                        self.problem = Some(problem);
                        response.request_focus();
                    }
                }
            }
        });
        if let Some(problem) = &self.problem {
            toned(ui, &problem.to_string(), Tone::Bad);
        }
    }
}

/// Parses states separated by commas or arrows: a route of `event`, or else the states that should be active.
fn parse(text: &str, view: &View<'_>, event: Option<&String>) -> Result<Expectation, Problem> {
    let list = text.replace("->", ",");
    let names = list.split([',', '，', '>', '→']).map(str::trim).filter(|name| !name.is_empty());
    let states = view
        .chart
        .find(text)
        .map(|state| vec![state])
        .or_else(|_| names.map(|name| view.chart.find(name)).collect())?;
    let here = Expectation {
        machine: Some(view.lane.name.to_string()),
        frame: Some(view.cursor.frame),
        ..Expectation::default()
    };
    let expectation = match event {
        Some(event) => Expectation {
            on: Some(event.clone()),
            route: Some(states.iter().map(|&state| view.chart.short_path(state)).collect()),
            ..here
        },
        None => Expectation { path: states.iter().map(|&state| view.chart.place(state)).collect(), ..here },
    };
    expectation.validate().map(|()| expectation)
}

/// The levels of an expectation about this very frame, if the selected machine meets it here.
fn met(view: &View<'_>, expectation: &Expectation) -> Option<(Vec<Level>, Compared)> {
    let report =
        view.report().filter(|_| MachineFilter::new(expectation.machine.as_deref()).matches(&view.lane.name))?;
    let chart = report.chart();
    let (levels, compared) = match &expectation.route {
        Some(route) => {
            let event = report.events.iter().find(|event| Some(&event.name) == expectation.on.as_ref())?;
            let expected: Vec<StateId> = route.iter().map(|name| chart.find(name).ok()).collect::<Option<_>>()?;
            (align(&expected, &event.route.iter().map(|(state, _)| *state).collect::<Vec<_>>()), Compared::Route)
        }
        None => (
            align_path(chart, chart.find(expectation.path.first()?).ok()?, report.machine.snapshot.leaves(chart)),
            Compared::Path,
        ),
    };
    levels.iter().all(|(_, how)| *how == Match::Same).then_some((levels, compared))
}

fn show_levels(ui: &mut Ui, chart: &Chart, levels: &[Level], compared: Compared) {
    let palette = Palette::of(ui);
    let line = |ui: &mut Ui, height, fill, [expected, actual, verdict]: [&str; 3], colour| {
        let (rect, response) = ui.allocate_exact_size(vec2(ui.available_width(), height), Sense::hover());
        ui.painter().rect_filled(rect, 4.0, fill);
        let mut room = rect.shrink2(vec2(10.0, 0.0));
        let (font, text) = if verdict.is_empty() { (small(), palette.muted) } else { (body(), palette.text) };
        paint_in(ui.painter(), &mut room.clone(), Align::Max, verdict, bold(), colour);
        room.max.x -= 60.0;
        let (mut left, mut right) = room.split_left_right_at_fraction(0.5);
        left.max.x -= 6.0;
        paint_in(ui.painter(), &mut left, Align::Min, expected, font.clone(), text);
        paint_in(ui.painter(), &mut right, Align::Min, actual, font, text);
        response
    };
    ui.scope(|ui| {
        ui.spacing_mut().item_spacing.y = 2.0;
        let titles = if compared == Compared::Path {
            ["expected path", "actual path", ""]
        } else {
            ["expected route", "actual route", ""]
        };
        line(ui, 16.0, palette.panel, titles, palette.muted);
        for &(state, how) in levels {
            let name = chart.state_name(state);
            let (tone, expected, actual) = match how {
                Match::Same => (Tone::Good, name, name),
                Match::Missing => (Tone::Bad, name, ""),
                Match::Extra => (Tone::Warn, "", name),
            };
            let (colour, fill) = palette.tone(tone);
            let response = line(ui, ROW_HEIGHT, fill, [expected, actual, how.word()], colour);
            response.widget_info(|| WidgetInfo::labeled(WidgetType::Label, true, format!("{name}: {}", how.word())));
        }
    });
}
