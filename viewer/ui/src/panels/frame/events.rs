//! The frame's events, each with its route and its consumer.

use egui::Ui;
use statescope_analysis::Outcome;
use statescope_analysis::report::{EventReport, FrameReport, Trial, Tried, describe_answer};
use statescope_core::memory::EventPlace;
use statescope_core::{Answer, Chart, Fate};
use statescope_trace::When;

use crate::action::{Actions, Direction, SessionAction, StepTarget};
use crate::fonts;
use crate::theme::{Palette, Tone};
use crate::view::View;
use crate::widgets::badge;
use crate::widgets::{body, card, cell, link, mono, muted, section, small, text, toned, trailing, trailing_pill};
use statescope_analysis::words::counted;

/// A loop can offer a thousand events in one frame, and a wide chart give a route of as many states.
pub(super) const MOST_SHOWN: usize = 40;
const NAME_WIDTH: f32 = 62.0;

pub(super) fn show_rest(ui: &mut Ui, total: usize) {
    if total > MOST_SHOWN {
        muted(ui, &format!("and {} more; the log has them all", total - MOST_SHOWN));
    }
}

pub fn tone(outcome: Outcome) -> Tone {
    match outcome {
        Outcome::Settled(Fate::Consumed) => Tone::Good,
        Outcome::Settled(Fate::Ignored | Fate::Cancelled | Fate::Unknown) | Outcome::Waiting => Tone::Muted,
        Outcome::Settled(Fate::Lost) | Outcome::Held(_) | Outcome::Kept(_) => Tone::Warn,
        Outcome::Settled(_) => Tone::Bad,
    }
}

pub fn show(ui: &mut Ui, view: &View<'_>, report: &FrameReport, out: &mut Actions) {
    section(ui, "Events in this frame");
    if report.events.is_empty() {
        ui.horizontal_wrapped(|ui| {
            muted(ui, "None.");
            for (direction, words) in [(Direction::Backward, "Previous event"), (Direction::Forward, "Next event")] {
                if view.cursor.next(&view.lane.marks, direction, |mark| mark.frame).is_some() {
                    out.on(link(ui, words), SessionAction::Step(StepTarget::Event, direction));
                }
            }
        });
    }
    for (index, event) in report.events.iter().enumerate().take(MOST_SHOWN) {
        let selected = view.event == Some(index);
        let response = card(ui, &format!("event {}", event.label()), selected, |ui| {
            show_event(ui, view, report, event, selected, out)
        });
        response.context_menu(|ui| {
            out.on(ui.button("Break on this event"), view.breakpoint(When::Event(event.name.clone())));
            crate::panels::what_if::event_menu(ui, view, report, event, out);
        });
        out.on(response, SessionAction::SelectEvent(index));
        ui.add_space(2.0);
    }
    show_rest(ui, report.events.len());
}

fn show_event(
    ui: &mut Ui,
    view: &View<'_>,
    report: &FrameReport,
    event: &EventReport,
    selected: bool,
    out: &mut Actions,
) {
    let (chart, palette) = (report.chart(), Palette::of(ui));
    ui.horizontal_wrapped(|ui| {
        text(ui, &event.name, fonts::bold(14.0), palette.text);
        text(ui, &event.id.to_string(), small(), palette.muted);
        if let Some(sender) = event.sender {
            let words = format!("from {}", report.value_text(&sender.entity.into()));
            let frame = event.sent.map_or(report.frame, |sent| sent.frame);
            match view.run.overview.lane_of_entity(sender.entity, frame) {
                Some(lane) => out.on(link(ui, &words), SessionAction::GoTo(frame, lane.id, None)),
                None => _ = muted(ui, &words),
            }
        }
        trailing_pill(ui, &event.describe(chart), tone(event.outcome));
    });
    let mut facts =
        Vec::from_iter(event.sent.map(|sent| format!("sent in frame {}, at {:.3} s", sent.frame, sent.time.as_secs())));
    match event.sent {
        Some(sent) if sent.frame == report.frame => {}
        Some(_) => facts.push(format!("{} ago", event.age)),
        None => facts.push(format!("sent {} ago", event.age)),
    }
    facts.extend(event.fields.iter().map(|(name, value)| format!("{name} = {}", report.value_text(value))));
    text(ui, &facts.join(", "), small(), palette.muted);

    if let Some(EventPlace::Held { holder, .. }) = report.before.memory.event(event.id).map(|event| event.place) {
        let limit = chart.hold_limit(holder, event.kind).map(|limit| format!(", for {limit} at most"));
        toned(ui, &format!("{} was holding it{}.", chart.state_name(holder), limit.unwrap_or_default()), Tone::Warn);
    }

    for tried in event.tried_at(chart, None) {
        ui.horizontal_wrapped(|ui| {
            cell(ui, "global", body(), palette.text, NAME_WIDTH);
            show_tried(ui, chart, tried);
        });
    }
    for (index, &(state, answer)) in event.route.iter().enumerate().take(MOST_SHOWN) {
        let tried: Vec<&Tried> = event.tried_at(chart, Some(state)).collect();
        let answers_too = tried.last().is_none_or(|last| answer != Answer::Ignored && last.result != Trial::Taken);
        for (line, tried) in tried.into_iter().map(Some).chain(answers_too.then_some(None)).enumerate() {
            ui.horizontal_wrapped(|ui| {
                match (selected, line) {
                    (true, 0) => _ = badge(ui, index + 1, answer == Answer::Consumed),
                    (true, _) => ui.add_space(28.0),
                    (false, _) => {}
                }
                cell(ui, if line == 0 { chart.state_name(state) } else { "" }, body(), palette.text, NAME_WIDTH);
                match tried {
                    Some(tried) => show_tried(ui, chart, tried),
                    None => {
                        _ = toned(
                            ui,
                            describe_answer(&report.machine, answer),
                            [Tone::Muted, Tone::Warn, Tone::Good][answer as usize],
                        )
                    }
                }
            });
        }
    }
    if event.route.len() > MOST_SHOWN {
        muted(ui, &format!("and {} more", counted(event.route.len() - MOST_SHOWN, "state", "states")));
    }
    for tried in event.tried_off_route(chart).take(MOST_SHOWN) {
        ui.horizontal_wrapped(|ui| {
            cell(ui, chart.rule_owner(tried.rule), body(), palette.text, NAME_WIDTH);
            show_tried(ui, chart, tried);
        });
    }
    if event.offered && event.route.is_empty() && event.tried.is_empty() {
        muted(ui, "Its route was not recorded.");
    }
}

fn show_tried(ui: &mut Ui, chart: &Chart, tried: &Tried) {
    let palette = Palette::of(ui);
    let colour = match tried.result {
        Trial::Taken => palette.good,
        Trial::Unsure => palette.muted,
        _ => palette.bad,
    };
    let Some(guard) = &tried.guard else {
        text(ui, &tried.describe(chart), body(), colour);
        return;
    };
    text(ui, &guard.text, mono(), palette.text);
    let values = Some(guard.values()).filter(|values| tried.result == Trial::Taken && !values.is_empty());
    trailing(
        ui,
        &values.map_or_else(|| tried.describe(chart), |values| format!("{values}: {}", tried.describe(chart))),
        body(),
        colour,
    );
}
