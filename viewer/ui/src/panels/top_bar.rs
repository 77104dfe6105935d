use std::time::Duration;

use egui::{
    Align, ComboBox, CursorIcon, Frame, Layout, Margin, MenuBar, Panel, Sense, Ui, UiBuilder, WidgetInfo, WidgetType,
};
use statescope_analysis::expect::Standing;

use super::transport;
use crate::action::{Actions, Direction, SessionAction, StepTarget, Tab};
use crate::fonts;
use crate::model::{Connection, Run};
use crate::tabs::SearchTab;
use crate::theme::{Palette, Tone};
use crate::view::View;
use crate::widgets::pill;
use crate::widgets::{elided, muted};
use statescope_analysis::words::counted;
use statescope_picture::printable;

/// About what the transport takes, and what must be left to its right.
const TRANSPORT_WIDTH: f32 = 470.0;
const RIGHT_WIDTH: f32 = 210.0;
/// Another engine's game or log may be gone without notice, so it counts as live only this long after its last data.
const LIVE_FOR: Duration = Duration::from_secs(3);

pub fn show(ui: &mut Ui, contents: impl FnOnce(&mut Ui)) {
    let frame = Frame::new().fill(Palette::of(ui).panel).inner_margin(Margin::symmetric(10, 7));
    Panel::top(ui.id().with("top")).frame(frame).show(ui, |ui| {
        ui.spacing_mut().interact_size.y = 24.0;
        let style = ui.style().clone();
        MenuBar::new().ui(ui, |ui| {
            ui.set_style(style);
            contents(ui);
        });
    });
}

/// The source's name, and its status if it is live or simulated.
pub fn title(ui: &mut Ui, name: &str, connection: &Connection, run: Option<&Run>, width: f32) {
    let (state, why) = match connection {
        _ if run.is_some_and(|run| run.trace.run.simulated) => {
            (Some(("simulated", Tone::Accent)), "A chart was run without the game. This is not a recording.")
        }
        Connection::Waiting(why) if run.is_some_and(|run| run.trace.is_closed()) => {
            (Some(("ended", Tone::Muted)), why.as_str())
        }
        Connection::None => (None, name),
        Connection::Waiting(why) => (Some(("not connected", Tone::Bad)), why.as_str()),
        Connection::Silent => (Some(("no answer", Tone::Warn)), Connection::SILENT),
        Connection::Attached(status) if status.paused => {
            (Some(("paused", Tone::Warn)), "A debugger has paused the game.")
        }
        Connection::Attached(_) => (Some(("live", Tone::Good)), "The game is connected. End follows its newest frame."),
        Connection::Feeding(status) if run.is_some_and(|run| run.last_block_at.elapsed() < LIVE_FOR) => {
            ui.ctx().request_repaint_after(LIVE_FOR);
            (Some(("live", Tone::Good)), status.as_str())
        }
        Connection::Feeding(status) => (Some(("waiting", Tone::Muted)), status.as_str()),
    };
    ui.add_space(8.0);
    let room = width - 24.0 - state.map_or(0.0, |(words, _)| words.len() as f32 * 6.5 + 24.0);
    if room > 40.0 {
        ui.label(elided(ui.painter(), name, fonts::bold(14.0), Palette::of(ui).text, room));
    }
    if let Some((words, tone)) = state {
        pill(ui, words, tone).on_hover_ui(|ui| _ = muted(ui, why));
    }
}

pub fn with_run(ui: &mut Ui, name: &str, runs: &[Run], view: &View<'_>, search: &mut SearchTab, out: &mut Actions) {
    let bar = ui.max_rect();
    let transport_at = (bar.center().x - TRANSPORT_WIDTH / 2.0).min(bar.max.x - RIGHT_WIDTH - TRANSPORT_WIDTH);
    let chooser = if runs.len() > 1 { 110.0 } else { 0.0 };
    title(ui, name, view.connection, Some(view.run), transport_at - ui.cursor().min.x - chooser);
    if runs.len() > 1 {
        let position = runs.iter().position(|run| run.key == view.run.key).unwrap_or(0);
        ComboBox::from_id_salt("run")
            .width(0.0)
            .selected_text(format!("Run {} of {}", position + 1, runs.len()))
            .show_ui(ui, |ui| {
                for (index, run) in runs.iter().enumerate().filter(|(_, run)| !run.overview.lanes().is_empty()) {
                    let words =
                        format!("Run {}: {}, frames {} to {}", index + 1, run.trace.run.game, run.first(), run.last());
                    out.on(ui.selectable_label(index == position, printable(&words)), SessionAction::SelectRun(index));
                }
            });
    }
    ui.add_space((transport_at - ui.cursor().min.x).max(0.0));
    transport::show(ui, view, out);
    ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
        verdict(ui, view, out);
        if ui.available_width() > 70.0 {
            search.show_box(ui, (ui.available_width() - 20.0).min(260.0), view, out);
        }
    });
}

/// How the run meets its expectations. A click goes to the next mismatch.
fn verdict(ui: &mut Ui, view: &View<'_>, out: &mut Actions) {
    let results = &view.expected.results;
    let stands = |standing| results.tallies.iter().any(|tally| tally.standing() == standing);
    let (words, tone, action) = match results.failures() {
        0 if results.tallies.iter().any(|tally| tally.mistake.is_some()) => {
            ("bad expectation".to_owned(), Tone::Warn, SessionAction::ShowTab(Tab::Findings))
        }
        0 if stands(Standing::Unseen) => {
            ("gaps hide checks".to_owned(), Tone::Warn, SessionAction::ShowTab(Tab::Findings))
        }
        0 if stands(Standing::Passed) => ("no mismatch".to_owned(), Tone::Good, SessionAction::ShowTab(Tab::Findings)),
        0 => return,
        count => (
            counted(count, "mismatch", "mismatches"),
            Tone::Bad,
            SessionAction::Step(StepTarget::Mismatch, Direction::Forward),
        ),
    };
    let response = ui.scope_builder(UiBuilder::new().sense(Sense::click()), |ui| pill(ui, &words, tone)).response;
    response.widget_info(|| WidgetInfo::labeled(WidgetType::Button, true, "Go to the next mismatch"));
    out.on(response.on_hover_cursor(CursorIcon::PointingHand), action);
}
