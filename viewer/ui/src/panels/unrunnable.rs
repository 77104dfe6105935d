//! The right-hand panel of a chart that can be drawn but not run.

use egui::{ScrollArea, Ui};
use itertools::Itertools;
use statescope_core::Problem;

use super::state;
use crate::action::{Actions, SessionAction};
use crate::model::Cursor;
use crate::view::MarkedChart;
use crate::widgets::{link, muted, plain, section};

/// The most problems shown, and the most places for each. `statescope run` lists them all.
const MOST_LISTED: usize = 30;

pub fn show(ui: &mut Ui, marked: MarkedChart<'_>, cursor: &Cursor, problems: &[Problem], out: &mut Actions) {
    // Each state has its own scroll position, so a newly selected one starts at the top.
    ScrollArea::vertical().id_salt(cursor.state).auto_shrink(false).show(ui, |ui| {
        ui.set_max_width(ui.available_width() - 12.0);
        if cursor.state.is_none() {
            section(ui, "Selected state");
            muted(ui, "None. Click a state to see where its rules lead.");
        }
        state::show(ui, marked, cursor, out);

        section(ui, "This chart can be drawn, but not run");
        muted(ui, "Change these and save the file, and it reloads.");
        let causes = problems.iter().map(|problem| (&problem.message, &problem.help)).unique();
        for (index, (message, help)) in causes.enumerate().take(MOST_LISTED + 1) {
            ui.add_space(6.0);
            if index == MOST_LISTED {
                muted(ui, "`statescope run` lists the rest.");
                break;
            }
            plain(ui, message);
            if let Some(help) = help {
                muted(ui, &format!("help: {help}"));
            }
            let same = problems.iter().filter(|problem| (&problem.message, &problem.help) == (message, help));
            ui.horizontal_wrapped(|ui| show_places(ui, marked, same.collect(), out));
        }
    });
}

fn show_places(ui: &mut Ui, marked: MarkedChart<'_>, problems: Vec<&Problem>, out: &mut Actions) {
    for problem in problems.iter().take(MOST_LISTED) {
        let words =
            problem.position.map_or_else(|| problem.place.clone(), |position| format!("line {}", position.line));
        if problem.place.is_empty() {
            muted(ui, &words);
        } else if link(ui, &words).on_hover_ui(|ui| _ = muted(ui, &problem.place)).clicked() {
            out.push(SessionAction::SelectState(marked.chart.find(&problem.place).ok()));
        }
    }
    if problems.len() > MOST_LISTED {
        muted(ui, &format!("and {} more", problems.len() - MOST_LISTED));
    }
}
