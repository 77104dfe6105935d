use egui::{Align, Ui};
use statescope_analysis::log::{self, Query, Row, Topic};
use statescope_trace::Frame;

use crate::action::{Actions, SessionAction};
use crate::task::CachedQuery;
use crate::theme::Palette;
use crate::view::View;
use crate::widgets::{arrows, body, column, field, mono, muted, paint_in, row, rows, small, with_full_text};
use statescope_analysis::words::grouped;

/// The rows of about this many records are listed at a time, around the cursor.
const PAGE_RECORDS: u64 = 100_000;
const MOST_ROWS: usize = 200_000;

/// Every record as a readable row.
pub struct LogTab {
    topics: Vec<Topic>,
    all_machines: bool,
    text: String,
    rows: CachedQuery<Query, Vec<Row>>,
    /// The frame that was last scrolled to, and how many rows there were.
    revealed: Option<(Frame, usize)>,
}

impl Default for LogTab {
    fn default() -> Self {
        let topics = vec![Topic::States, Topic::Events, Topic::Rules, Topic::Variables, Topic::Notices];
        Self { topics, all_machines: false, text: String::new(), rows: CachedQuery::default(), revealed: None }
    }
}

impl LogTab {
    pub fn show(&mut self, ui: &mut Ui, view: &View<'_>, out: &mut Actions) {
        self.filters(ui);
        let (frame, palette) = (view.cursor.frame, Palette::of(ui));
        let machines = if self.all_machines { view.run.overview.lanes().len() as u64 } else { 1 };
        let page = (PAGE_RECORDS / 8 / machines).max(1).next_power_of_two();
        let start = frame.0 / page * page;
        let frames = Frame(start.saturating_sub(page))..=Frame(start.saturating_add(2 * page - 1));
        if *frames.start() > view.run.first() || *frames.end() < view.run.last() {
            let (first, last) = (frames.start().max(&view.run.first()).0, frames.end().min(&view.run.last()).0);
            muted(ui, &format!("Frames {} to {}, around the cursor.", grouped(first), grouped(last)));
        }
        let machine = (!self.all_machines).then_some(view.lane.id);
        let query =
            Query { frames, machine, topics: self.topics.clone(), text: self.text.trim().to_owned(), most: MOST_ROWS };
        self.rows.get(ui.ctx(), view.run, query, |trace, query| log::rows(trace, &query));
        let Some(list) = self.rows.answer_or_progress(ui, "Reading the records") else { return };
        if list.is_empty() {
            muted(ui, "No record matches.");
        }

        let place = Some((frame, list.len()));
        let moved = std::mem::replace(&mut self.revealed, place) != place;
        let reveal =
            moved.then(|| list.partition_point(|row| *row.frames.start() < frame).min(list.len().saturating_sub(1)));
        rows(ui, "log", list.len(), reveal, |ui, index| {
            let entry = &list[index];
            let first = *entry.frames.start();
            let (response, mut room) = row(ui, &format!("{first}: {}", entry.text), first == frame);
            let number =
                if index > 0 && *list[index - 1].frames.start() == first { String::new() } else { first.to_string() };
            paint_in(ui.painter(), &mut column(&mut room, 56.0), Align::Max, &number, mono(), palette.muted);
            if self.all_machines {
                let name = entry.machine.as_ref().map_or("", |(_, name)| name);
                paint_in(ui.painter(), &mut column(&mut room, 100.0), Align::Min, name, body(), palette.muted);
            }
            let colour = match entry.topic {
                Topic::States => palette.accent,
                Topic::Events | Topic::Rules => palette.text,
                Topic::Notices => palette.warn,
                Topic::Variables | Topic::Trees | Topic::World | Topic::Steps => palette.muted,
            };
            let shortened = paint_in(ui.painter(), &mut room, Align::Min, &arrows(&entry.text), body(), colour);
            if entry.count > 1 {
                let last = entry.last.as_ref().map(|last| format!(": {last}")).unwrap_or_default();
                paint_in(
                    ui.painter(),
                    &mut room,
                    Align::Max,
                    &format!("×{}, to frame {}{last}", entry.count, entry.frames.end()),
                    small(),
                    palette.muted,
                );
            }
            let response = with_full_text(response, shortened, &entry.text);
            out.on(
                response,
                entry.machine.as_ref().map_or(SessionAction::Seek(first), |(machine, _)| {
                    SessionAction::GoTo(first, *machine, entry.event)
                }),
            );
        });
    }

    fn filters(&mut self, ui: &mut Ui) {
        ui.horizontal_wrapped(|ui| {
            field(ui, &mut self.text, "Filter the log", 120.0);
            for topic in Topic::ALL {
                let mut on = self.topics.contains(&topic);
                if ui.checkbox(&mut on, format!("{topic:?}")).changed() {
                    self.topics.retain(|other| *other != topic);
                    self.topics.extend(on.then_some(topic));
                }
            }
            ui.checkbox(&mut self.all_machines, "All machines");
        });
    }
}
